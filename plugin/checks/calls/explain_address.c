/* Why modify_qp or create_ah refused an address: the checks of rdma_fill_sgid_attr() and
 * ib_resolve_eth_dmac(), and the port numbers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include <string.h>

#define GIDS_TO_SUGGEST 4

/* Returns true if the port does not exist. */
static bool check_port(call_review *review, const char *name, const field_value *port_num)
{
    const verbs_device *device = review->frame->context->device;

    if (review->call->error != EINVAL || !port_num->seen)
        return false;
    if (port_num->number == 0)
        return explain(review, FINDING_BAD_PORT, 0, "%s is 0, and ports are numbered from 1.",
                       name);
    if (device->caps_in && device->caps->phys_port_cnt.seen &&
        port_num->number > device->caps->phys_port_cnt.number)
        return explain(review, FINDING_BAD_PORT, device->caps_in,
                       "%s is %" PRIu64 ", and %s reports phys_port_cnt %" PRIu64 ".", name,
                       port_num->number, device->name, device->caps->phys_port_cnt.number);
    return false;
}

static void check_same_port(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_object *qp = verbs_object_of(review->frame, VERBS_QP);

    if (call->error == EINVAL && call_sets(call, QP_STATE) &&
        VALUE_IS(call->qp.qp_state, QPS_RTR) && qp &&
        verbs_unbroken_since(review->step, qp->port.in) &&
        qp->port.value != call->address.port_num.number)
        explain(review, FINDING_BAD_PORT, qp->port.in,
                "ah_attr.port_num is %" PRIu64 ", and %s was put on port %u.",
                call->address.port_num.number, verbs_object_text(review->scratch, qp),
                qp->port.value);
}

static void explain_no_grh(call_review *review, const verbs_port *port)
{
    bool roce = port && port->link_layer.value == LINK_LAYER_ETHERNET;

    if (!port || !port->link_layer.in)
        explain_lacking(review, "whether the port is RoCE, where is_global must be 1 (query_port)");
    else if (roce || (port->flags.value & PORT_GRH_REQUIRED))
        explain(review, FINDING_NO_GRH, port->link_layer.in,
                "is_global is 0, and port %" PRIu64 " of %s %s a GRH. Set is_global, grh.dgid and "
                "grh.sgid_index.",
                review->call->address.port_num.number, review->frame->context->device->name,
                roce ? "is RoCE, where every address needs" : "requires");
}

static void explain_empty_gid(call_review *review, const verbs_port *port, uint32_t evidence_in)
{
    wmem_strbuf_t *filled = wmem_strbuf_new(review->scratch, "");
    unsigned count = 0;

    for (unsigned index = 0; index < VERBS_GID_INDEXES && count < GIDS_TO_SUGGEST; index++) {
        const verbs_gid_slot *slot = hosts_gid(review->known->hosts, port, index);
        if (slot && !slot->empty)
            wmem_strbuf_append_printf(filled, "%s%u (%s)", count++ ? ", " : " Seen in use: ", index,
                                      verbs_gid_text(review->scratch, slot->gid));
    }
    explain(review, FINDING_EMPTY_GID, evidence_in,
            "sgid_index is %" PRIu64 ", and port %" PRIu64 " of %s has no GID there.%s%s",
            review->call->address.sgid_index.number, review->call->address.port_num.number,
            review->frame->context->device->name, wmem_strbuf_get_str(filled), count ? "." : "");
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
    const char *from =
        wmem_strdup_printf(review->scratch, "GID index %" PRIu64, call->address.sgid_index.number);

    if (source)
        from = wmem_strdup_printf(review->scratch, "%s (%s)", from,
                                  verbs_gid_text(review->scratch, source->gid));
    if (call->error == ENETUNREACH || call->error == EHOSTUNREACH)
        explain(review, FINDING_NO_ROUTE, source ? source->in : 0,
                "There is no IP route to %s from %s. Check the GID index and the routes.", to,
                from);
    if (call->error == ETIMEDOUT && port && port->link_layer.value == LINK_LAYER_ETHERNET)
        explain(review, FINDING_NO_ROUTE, source ? source->in : port->link_layer.in,
                "Probably nothing answered ARP or neighbour discovery for %s from %s. Check the "
                "GID index, and ping between the two.",
                to, from);
    if (call->error == EINVAL && source && source->type != GID_TYPE_IB &&
        is_ipv4(source->gid) != is_ipv4(dgid) &&
        (source->type == GID_TYPE_ROCE_V2 || is_ipv4(dgid)))
        explain(review, FINDING_GID_FAMILY, source->in,
                "The destination %s is IPv%d and %s is IPv%d. Use GIDs of one kind at both ends.",
                to, is_ipv4(dgid) ? 4 : 6, from, is_ipv4(dgid) ? 6 : 4);
}

static void explain_grh(call_review *review, const verbs_port *port)
{
    const verbs_call *call = review->call;
    uint64_t index = call->address.sgid_index.number;
    const verbs_gid_slot *source = hosts_gid(review->known->hosts, port, index);
    bool seen_empty = source && source->empty;

    /* Older kernels answer EINVAL; a GID of another network namespace gives ENODEV. */
    if (call->error == ENODATA || (seen_empty && (call->error == EINVAL || call->error == ENODEV)))
        explain_empty_gid(review, port, seen_empty ? source->in : 0);
    else if (call->error == EINVAL && port && port->gid_tbl_len.in &&
             index >= port->gid_tbl_len.value)
        explain(review, FINDING_EMPTY_GID, port->gid_tbl_len.in,
                "sgid_index is %" PRIu64 ", and the port's table has %u entries.", index,
                port->gid_tbl_len.value);
    else if (call->address.has_dgid && !is_multicast(call->address.dgid))
        explain_route(review, port, seen_empty ? NULL : source);
}

void explain_address(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_address *target = &call->address;

    if (call_sets(call, QP_PORT) || call->verb == VERB_QUERY_PORT ||
        call->verb == VERB_QUERY_GID_ENTRY)
        check_port(review, "port_num", &call->port_num);
    if (!call_sets(call, QP_AV) && !call_creates(call, VERBS_AH))
        return;
    if (!target->port_num.seen || check_port(review, "ah_attr.port_num", &target->port_num))
        return;
    check_same_port(review);

    const verbs_port *port =
        hosts_port(review->known->hosts, review->frame->context->device, target->port_num.number);
    if (VALUE_IS(target->is_global, 0) && call->error == EINVAL)
        explain_no_grh(review, port);
    else if (target->is_global.number && target->sgid_index.seen)
        explain_grh(review, port);
}
