/* Why modify_qp refused a state change, a set of attributes or a path MTU.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include "model/objects/qp_rules.h"

#include <string.h>

#define V_ACTIVE_MTU VALUE("active_mtu", "%u")
#define V_PATH_MTU VALUE("path_mtu", "%u")

/* These drivers do not call ib_modify_qp_is_ok(). */
#define OWN_RULES (BY_CXGB3 | BY_CXGB4 | BY_NES | BY_USNIC | BY_SIW | BY_MANA)
/* Few drivers look at the path MTU at all. bnxt_re compares it with the port's in newer kernels. */
#define CHECKS_MTU_CODE (BY_MLX5 | BY_MLX4 | BY_MTHCA | BY_QEDR | BY_OCRDMA | BY_HNS)
#define CHECKS_PORT_MTU (BY_HNS | BY_BNXT_RE | BY_HFI1 | BY_QIB)
#define PRIVILEGED_QKEY 0x80000000

/* What the kernel allows of later bits, such as the rate limit, depends on its version. */
#define NAMED_ATTRIBUTES (2 * QP_DEST_QPN - 1)

static const char *mask_text(wmem_allocator_t *scope, uint32_t mask)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");

    for (const field_flag *flag = verbs_qp_attribute_flags; flag->name; flag++) {
        if (mask & (1U << flag->bit))
            wmem_strbuf_append_printf(text, "%sIBV_QP_%s", wmem_strbuf_get_len(text) ? " | " : "",
                                      flag->name);
    }
    return wmem_strbuf_get_str(text);
}

static const char *successors_text(wmem_allocator_t *scope, uint32_t type, uint32_t from)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");

    for (uint32_t to = QPS_INIT; to < QPS_COUNT; to++) {
        if (to != from && qp_rule_for(type, from, to).legal)
            wmem_strbuf_append_printf(text, "%s%s", wmem_strbuf_get_len(text) ? ", " : "",
                                      verbs_qp_state_name(scope, to));
    }
    if (from != QPS_RESET)
        wmem_strbuf_append(text, wmem_strbuf_get_len(text) ? " or RESET" : "RESET");
    return wmem_strbuf_get_str(text);
}

static void check_rule(call_review *review, const verbs_object *qp, verbs_fact from, uint32_t to)
{
    wmem_allocator_t *scope = review->scratch;
    uint32_t mask = (uint32_t)review->call->qp.attr_mask.number;
    qp_rule rule = qp_rule_for(qp->qp_type.value, from.value, to);
    uint32_t missing = rule.required & ~mask, forbidden = mask & ~rule.allowed & NAMED_ATTRIBUTES;
    const char *name = object_words(review, qp);
    const char *from_name =
        wmem_strdup_printf(scope, WORD("from"), verbs_qp_state_name(scope, from.value));
    const char *to_name = wmem_strdup_printf(scope, WORD("to"), verbs_qp_state_name(scope, to));
    const char *hint = mask & QP_STATE ? "" : " The mask lacks IBV_QP_STATE.";
    call_cause *cause;

    if (!rule.legal) {
        cause = explain(review, FINDING_ILLEGAL_TRANSITION, from.in,
                        "%s cannot go from %s to %s; from %s it can move to %s.%s", name, from_name,
                        to_name, from_name, successors_text(scope, qp->qp_type.value, from.value),
                        hint);
        explain_apart(cause, "%u %u", from.value, to);
        return;
    }
    if (missing) {
        cause = explain(review, FINDING_MISSING_ATTRIBUTES, from.in,
                        "To go from %s to %s, %s also needs " WORD("attributes") " in the mask.",
                        from_name, to_name, name, mask_text(scope, missing));
        explain_apart(cause, "%u %x", to, missing);
    }
    if (forbidden) {
        cause =
            explain(review, FINDING_FORBIDDEN_ATTRIBUTES, from.in,
                    "To go from %s to %s, %s must not have " WORD("attributes") " in the mask.%s",
                    from_name, to_name, name, mask_text(scope, forbidden), hint);
        explain_apart(cause, "%u %x", to, forbidden);
    }
}

/* irdma applies the rules only in RoCE mode, and only to a change of state. */
static bool applies_rules(const call_review *review)
{
    if (!driver_in(review, BY_IRDMA))
        return !driver_in(review, OWN_RULES);
    for (unsigned index = 0; index < VERBS_GID_INDEXES; index++) {
        if (gid_of_call(review, 1, index).type == GID_TYPE_ROCE_V2)
            return call_sets(review->call, QP_STATE);
    }
    return false;
}

void explain_transition(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_object *qp = verbs_object_of(review->frame, VERBS_QP);

    if (call->verb != VERB_MODIFY_QP || call->error != EINVAL || !qp || !call->qp.attr_mask.seen ||
        !applies_rules(review))
        return;
    if (!verbs_unbroken_since(review->step, qp->qp_state.in) || !qp->qp_type.in) {
        explain_lacking(review, qp->qp_type.in ? "the QP's state before this call"
                                               : "the QP's creation, which gives its type");
        return;
    }

    /* Drivers believe the program when it states the current state. */
    verbs_fact from = qp->qp_state;
    if (call_sets(call, QP_CUR_STATE))
        from.value = (uint32_t)call->qp.cur_qp_state.number;
    uint32_t to = call_sets(call, QP_STATE) ? (uint32_t)call->qp.qp_state.number : from.value;
    if (qp_rules_cover(qp->qp_type.value) && from.value < QPS_COUNT && to < QPS_COUNT)
        check_rule(review, qp, from, to);
}

/* A QP that is connected to its own port sends nothing on the link. */
static bool stays_on_port(const call_review *review)
{
    const verbs_address *target = &review->call->address;
    verbs_gid_slot own = gid_of_call(review, target->port_num.number, target->sgid_index.number);

    return target->is_global.number && own.held_in &&
           memcmp(own.gid, target->dgid, sizeof own.gid) == 0;
}

static void check_port_mtu(call_review *review)
{
    const verbs_call *call = review->call;
    uint64_t mtu = call->qp.path_mtu.number;
    verbs_fact active = port_of_call(review, call->address.port_num.number).active_mtu;

    if (!active.in || !ib_mtu_bytes(active.value) || mtu <= active.value)
        return;

    call_cause *cause =
        explain(review, FINDING_PATH_MTU, active.in,
                "The path MTU is " V_PATH_MTU ", and port " V_PORT
                " of %s has an active MTU of " V_ACTIVE_MTU ".%s",
                ib_mtu_bytes(mtu), call->address.port_num.number, device_name(review),
                ib_mtu_bytes(active.value),
                call->error ? "" : " The driver accepted it, but longer packets may be dropped.");
    if (!call->error)
        cause->found->severity = stays_on_port(review) ? SEVERITY_NOTE : SEVERITY_WARNING;
}

/* Also for a call that succeeded: most drivers accept an MTU that the port cannot carry. */
void explain_path_mtu(call_review *review)
{
    const verbs_call *call = review->call;
    uint64_t mtu = call->qp.path_mtu.number;

    if (!call_sets(call, QP_PATH_MTU) || !call->qp.path_mtu.seen ||
        (call->error && call->error != EINVAL))
        return;
    if (!ib_mtu_bytes(mtu)) {
        /* rxe checks only the upper bound. */
        if (call->error && driver_in(review, CHECKS_MTU_CODE | (mtu ? BY_RXE : 0)))
            explain(review, FINDING_PATH_MTU, 0,
                    "path_mtu is " NUMBER("path_mtu") ", which is no enum ibv_mtu: IBV_MTU_256 is "
                                                      "1 and IBV_MTU_4096 is 5.",
                    mtu);
    } else if (call_sets(call, QP_AV) && call->address.port_num.seen &&
               (!call->error || driver_in(review, CHECKS_PORT_MTU))) {
        check_port_mtu(review);
    }
}

void explain_privilege(call_review *review)
{
    const verbs_call *call = review->call;

    if (call->error != EPERM)
        return;
    if (call_creates(call, VERBS_QP) && VALUE_IS(call->qp.qp_type, QPT_RAW_PACKET))
        explain(review, FINDING_NEEDS_PRIVILEGE, 0, "A raw packet QP needs CAP_NET_RAW.");
    /* The text leaves the key out, since it may be a secret. A redacted key is not seen. */
    if (call_sets(call, QP_QKEY) && (!call->qp.qkey.seen || call->qp.qkey.number & PRIVILEGED_QKEY))
        explain_advice(explain(review, FINDING_NEEDS_PRIVILEGE, 0,
                               "%s Q_Key has its top bit set, which needs CAP_NET_RAW.",
                               call->qp.qkey.seen ? "The" : "Probably the"),
                       "Use a Q_Key below 0x80000000.");
}
