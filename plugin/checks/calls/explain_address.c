/* Why modify_qp or create_ah refused an address: the checks of rdma_fill_sgid_attr() and
 * ib_resolve_eth_dmac(), and the port numbers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include <string.h>

#define V_ATTRIBUTES WORD("attributes")
#define V_DGID WORD("dgid")
#define V_ENTRIES VALUE("entries", "%u")
#define V_OWN_PORT VALUE("port", "%u")
#define V_QP_PORT VALUE("qp_port", "%u")
#define V_SGID_INDEX NUMBER("sgid_index")

#define GIDS_TO_SUGGEST 4
#define CHANGES_TO_CITE 8

/* Returns true if the port does not exist. */
static bool check_port(call_review *review, const char *name, const field_value *port_num)
{
    /* libmlx5 refuses an address on a port that it lacks without setting errno. */
    bool silent = review->call->library.refused && !review->call->error;

    if ((review->call->error != EINVAL && !silent) || !port_num->seen)
        return false;
    if (port_num->number == 0)
        return explain(review, FINDING_BAD_PORT, 0,
                       "%s is " VALUE("port", "0") ", and ports are numbered from 1.", name);

    known_limits limits = limits_of(review);
    const field_value *ports = &limits.caps->phys_port_cnt;
    if (limits.in && ports->seen && port_num->number > ports->number)
        return explain(review, FINDING_BAD_PORT, limits.in,
                       "%s is " V_PORT ", and %s reports phys_port_cnt " NUMBER("ports") ".", name,
                       port_num->number, device_name(review), ports->number);
    return false;
}

/* uverbs wants the address of a QP that goes to RTR to name the QP's own port. */
static void check_same_port(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_object *qp = verbs_object_of(review->frame, VERBS_QP);

    if (call->error == EINVAL && call_sets(call, QP_STATE) &&
        VALUE_IS(call->qp.qp_state, QPS_RTR) && qp &&
        verbs_unbroken_since(review->step, qp->port.in) &&
        qp->port.value != call->address.port_num.number)
        explain(review, FINDING_BAD_PORT, qp->port.in,
                "ah_attr.port_num is " V_PORT ", and %s was put on port " V_QP_PORT ".",
                call->address.port_num.number, object_words(review, qp), qp->port.value);
}

static bool is_roce(const verbs_port *port)
{
    return port->link_layer.value == LINK_LAYER_ETHERNET;
}

static void explain_no_grh(call_review *review, const verbs_port *port)
{
    if (!port->link_layer.in)
        explain_lacking(review, "whether the port is RoCE, where is_global must be 1 (query_port)");
    else if (is_roce(port) || (port->flags.value & PORT_GRH_REQUIRED))
        explain_advice(explain(review, FINDING_NO_GRH, port->link_layer.in,
                               "is_global is 0, and port " V_PORT " of %s %s a GRH.",
                               review->call->address.port_num.number, device_name(review),
                               is_roce(port) ? "is RoCE, where every address needs" : "requires"),
                       NULL);
}

static const char *gids_in_use(const call_review *review, uint64_t port_num, uint64_t but)
{
    wmem_strbuf_t *filled = wmem_strbuf_new(review->scratch, "");
    unsigned count = 0;

    for (unsigned index = 0; index < VERBS_GID_INDEXES && count < GIDS_TO_SUGGEST; index++) {
        verbs_gid_slot slot = gid_of_call(review, port_num, index);
        if (slot.in && !slot.empty && index != but)
            wmem_strbuf_append_printf(filled, "%s%u (%s)", count++ ? ", " : "", index,
                                      verbs_gid_text(review->scratch, slot.gid));
    }
    return count ? wmem_strdup_printf(review->scratch, " Seen in use: " WORD("in_use") ".",
                                      wmem_strbuf_get_str(filled))
                 : "";
}

/* An address that is taken off an interface and put back may come back at another index. */
static void explain_empty_gid(call_review *review, const verbs_gid_slot *slot)
{
    uint64_t port_num = review->call->address.port_num.number;
    uint64_t index = review->call->address.sgid_index.number;
    wmem_array_t *changes = gid_changes_since(review, port_num, slot->held_in);
    unsigned change_count = slot->held_in ? wmem_array_get_count(changes) : 0;
    wmem_strbuf_t *history = wmem_strbuf_new(review->scratch, "");

    if (slot->held_in)
        wmem_strbuf_append_printf(history, " It held " WORD("gid") " earlier%s",
                                  verbs_gid_text(review->scratch, slot->gid),
                                  change_count ? "" : ".");
    if (change_count)
        wmem_strbuf_append_printf(
            history, ", and the table has changed since (" VALUE("events", "%u") " GID_CHANGE %s).",
            change_count, plurality(change_count, "event", "events"));

    call_cause *cause =
        explain(review, FINDING_EMPTY_GID, slot->empty ? slot->in : 0,
                "sgid_index is " V_SGID_INDEX ", and port " V_PORT " of %s has no GID there.%s%s",
                index, port_num, device_name(review), wmem_strbuf_get_str(history),
                gids_in_use(review, port_num, index));
    explain_apart(cause, "%" PRIu64, index);
    explain_also_from(cause, slot->held_in);
    for (unsigned i = 0; i < MIN(change_count, CHANGES_TO_CITE); i++)
        explain_also_from(cause, *(uint32_t *)wmem_array_index(changes, i));
}

static bool is_ipv4(const uint8_t *gid)
{
    static const uint8_t prefix[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

    return memcmp(gid, prefix, sizeof prefix) == 0;
}

static bool is_multicast(const uint8_t *gid)
{
    return gid[0] == 0xff || (is_ipv4(gid) && gid[12] >> 4 == 0xe);
}

/* RoCE finds the destination's MAC address through the IP stack. */
static void explain_route(call_review *review, const verbs_port *port, const verbs_gid_slot *source)
{
    const verbs_call *call = review->call;
    const uint8_t *dgid = call->address.dgid;
    const char *to = verbs_gid_text(review->scratch, dgid);
    const char *from = wmem_strdup_printf(review->scratch, "GID index " V_SGID_INDEX,
                                          call->address.sgid_index.number);

    if (source)
        from = wmem_strdup_printf(review->scratch, "%s (" WORD("sgid") ")", from,
                                  verbs_gid_text(review->scratch, source->gid));
    if (call->error == ENETUNREACH || call->error == EHOSTUNREACH)
        explain_advice(explain(review, FINDING_NO_ROUTE, source ? source->in : 0,
                               "There is no IP route to " V_DGID " from %s.", to, from),
                       "Check the GID index and the routes.");
    if (call->error == ETIMEDOUT && is_roce(port))
        explain_advice(explain(review, FINDING_NO_ROUTE, source ? source->in : port->link_layer.in,
                               "Probably nothing answered ARP or neighbour discovery for " V_DGID
                               " from %s.",
                               to, from),
                       "Check the GID index, and ping between the two.");
    if (call->error == EINVAL && source && source->type != GID_TYPE_IB &&
        is_ipv4(source->gid) != is_ipv4(dgid) &&
        (source->type == GID_TYPE_ROCE_V2 || is_ipv4(dgid)))
        explain_advice(explain(review, FINDING_GID_FAMILY, source->in,
                               "The destination " V_DGID " is IPv%d and %s is IPv%d.", to,
                               is_ipv4(dgid) ? 4 : 6, from, is_ipv4(dgid) ? 6 : 4),
                       NULL);
}

/* An interface that is down has no routes, and one that was taken down has no GIDs either.
 * InfiniBand takes an address whatever the port's state. */
static bool fits_port_down(int32_t error, const verbs_port *port, bool gid_may_be_gone)
{
    return is_roce(port) &&
           (error == ENETUNREACH || error == EHOSTUNREACH || error == ETIMEDOUT || gid_may_be_gone);
}

static void explain_port_down(call_review *review, const verbs_port *port)
{
    explain(review, FINDING_PORT_DOWN, port->state.in,
            "Port " V_PORT " of %s is " WORD("state") ", so no address on it resolves.",
            review->call->address.port_num.number, device_name(review),
            verbs_name_in(review->scratch, port->state.value, verbs_port_state_names));
}

static void explain_grh(call_review *review, const verbs_port *port)
{
    const verbs_call *call = review->call;
    uint64_t index = call->address.sgid_index.number;
    verbs_gid_slot source = gid_of_call(review, call->address.port_num.number, index);
    bool seen_empty = source.in && source.empty;
    /* Older kernels answer EINVAL; a GID of another network namespace gives ENODEV. */
    bool no_gid =
        call->error == ENODATA || (seen_empty && (call->error == EINVAL || call->error == ENODEV));
    bool may_be_down = fits_port_down(call->error, port, no_gid);

    if (may_be_down && port->state.in && port->state.value < PORT_ACTIVE) {
        explain_port_down(review, port);
        return;
    }
    if (call->error == EINVAL && port->gid_tbl_len.in && index >= port->gid_tbl_len.value)
        explain(review, FINDING_EMPTY_GID, port->gid_tbl_len.in,
                "sgid_index is " V_SGID_INDEX ", and the port's table has " V_ENTRIES " entries.",
                index, port->gid_tbl_len.value);
    else if (no_gid)
        explain_empty_gid(review, &source);
    else if (call->address.has_dgid && !is_multicast(call->address.dgid))
        explain_route(review, port, source.in && !source.empty ? &source : NULL);
    for (call_cause *cause = review->causes; may_be_down && cause; cause = cause->next)
        cause->unless_down = recorded_port(review, call->address.port_num.number);
}

/* _ib_modify_qp() takes an alternate path only on InfiniBand. */
static void check_alternate_path(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_object *qp = verbs_object_of(review->frame, VERBS_QP);

    if (call->error != EINVAL || !call_sets(call, QP_ALT_PATH) || !qp || !qp->port.in)
        return;

    verbs_port port = port_of_call(review, qp->port.value);
    if (is_roce(&port))
        explain(review, FINDING_FORBIDDEN_ATTRIBUTES, port.link_layer.in,
                "The mask has " V_ATTRIBUTES ", and port " V_OWN_PORT
                " of %s is RoCE, which has no alternate path.",
                "IBV_QP_ALT_PATH", qp->port.value, device_name(review));
}

void explain_address(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_address *target = &call->address;

    if (call_sets(call, QP_PORT) || call->verb == VERB_QUERY_PORT ||
        call->verb == VERB_QUERY_GID_ENTRY)
        check_port(review, "port_num", &call->port_num);
    check_alternate_path(review);
    if (!call_sets(call, QP_AV) && !call_creates(call, VERBS_AH))
        return;
    if (!target->port_num.seen || check_port(review, "ah_attr.port_num", &target->port_num))
        return;
    check_same_port(review);

    verbs_port port = port_of_call(review, target->port_num.number);
    if (VALUE_IS(target->is_global, 0) && call->error == EINVAL)
        explain_no_grh(review, &port);
    else if (target->is_global.number && target->sgid_index.seen)
        explain_grh(review, &port);
}
