/* Why modify_qp refused a state change, a set of attributes or a path MTU.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include "model/objects/qp_rules.h"

/* These drivers do not call ib_modify_qp_is_ok(). */
#define OWN_RULES (BY_CXGB3 | BY_CXGB4 | BY_NES | BY_USNIC | BY_SIW | BY_MANA)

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
    const char *name = verbs_object_text(scope, qp);
    const char *from_name = verbs_qp_state_name(scope, from.value);
    const char *to_name = verbs_qp_state_name(scope, to);
    const char *hint = mask & QP_STATE ? "" : " The mask lacks IBV_QP_STATE.";

    if (!rule.legal) {
        explain(review, FINDING_ILLEGAL_TRANSITION, from.in,
                "%s cannot go from %s to %s; from %s it can move to %s.%s", name, from_name,
                to_name, from_name, successors_text(scope, qp->qp_type.value, from.value), hint);
        return;
    }
    if (missing)
        explain(review, FINDING_MISSING_ATTRIBUTES, from.in,
                "To go from %s to %s, %s also needs %s in the mask.", from_name, to_name, name,
                mask_text(scope, missing));
    if (forbidden)
        explain(review, FINDING_FORBIDDEN_ATTRIBUTES, from.in,
                "To go from %s to %s, %s must not have %s in the mask.%s", from_name, to_name, name,
                mask_text(scope, forbidden), hint);
}

void explain_transition(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_object *qp = verbs_object_of(review->frame, VERBS_QP);

    if (call->verb != VERB_MODIFY_QP || call->error != EINVAL || !qp || !call->qp.attr_mask.seen ||
        DRIVER_IN(review->frame->context->driver, OWN_RULES))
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

/* Also for a call that succeeded: most drivers accept an MTU that the port cannot carry. */
void explain_path_mtu(call_review *review)
{
    const verbs_call *call = review->call;
    uint64_t mtu = call->qp.path_mtu.number;

    if (!call_sets(call, QP_PATH_MTU) || !call->qp.path_mtu.seen ||
        (call->error && call->error != EINVAL))
        return;
    if (mtu < MTU_256 || mtu > MTU_4096) {
        if (call->error)
            explain(review, FINDING_PATH_MTU, 0,
                    "path_mtu is %" PRIu64 ", which is no enum ibv_mtu: IBV_MTU_256 is 1 and "
                    "IBV_MTU_4096 is 5.",
                    mtu);
        return;
    }
    if (!call_sets(call, QP_AV) || !call->address.port_num.seen)
        return;

    const verbs_device *device = review->frame->context->device;
    const verbs_port *port =
        hosts_port(review->known->hosts, device, call->address.port_num.number);
    if (port && port->active_mtu.in && port->active_mtu.value && mtu > port->active_mtu.value)
        explain(review, FINDING_PATH_MTU, port->active_mtu.in,
                "The path MTU is %s, and port %" PRIu64 " of %s has an active MTU of %s.%s",
                verbs_mtu_name(review->scratch, mtu), call->address.port_num.number, device->name,
                verbs_mtu_name(review->scratch, port->active_mtu.value),
                call->error ? "" : " The driver accepted it, but longer packets may be dropped.");
}
