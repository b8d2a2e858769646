/* Follows a QP through its states.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qp_ports.h"

#define FIRST_MULTICAST_LID 0xc000
#define SUBNET_PREFIX_LENGTH 8

const char *qps_keep_caller(qp_model *model, const char *caller)
{
    char *kept = caller ? wmem_map_lookup(model->callers, caller) : NULL;

    if (caller && !kept) {
        kept = wmem_strdup(model->scope, caller);
        wmem_map_insert(model->callers, kept, kept);
    }
    return kept;
}

unsigned qps_count(const qp_model *model)
{
    return wmem_array_get_count(model->qps);
}

const recorded_qp *qps_at(const qp_model *model, unsigned index)
{
    return *(recorded_qp **)wmem_array_index(model->qps, index);
}

recorded_qp *qps_find(const qp_model *model, const verbs_device *device, uint32_t qpn)
{
    return keymap_get(model->by_number, KEY(device->number, qpn));
}

recorded_qp *qps_add(qp_model *model, const verbs_process *process, const verbs_device *device,
                     uint32_t qpn, uint32_t now)
{
    recorded_qp *qp = wmem_new(model->scope, recorded_qp);

    *qp = (recorded_qp){qps_count(model), process,
                        device,           .earlier = qps_find(model, device, qpn),
                        .qpn = qpn,       .first_in = now};
    wmem_array_append(model->qps, (const void *)&qp, 1);
    keymap_put(model->by_number, KEY(device->number, qpn), qp);
    return qp;
}

connection_transport qp_transport(const recorded_qp *qp)
{
    switch (qp->type.in ? qp->type.value : 0) {
    case QPT_RC:
        return TRANSPORT_RC;
    case QPT_UC:
        return TRANSPORT_UC;
    case QPT_XRC_INI:
    case QPT_XRC_TGT:
        return TRANSPORT_XRC;
    default:
        return TRANSPORT_UNKNOWN;
    }
}

void qps_end(qp_model *model, recorded_qp *qp, qp_ending_kind how, const char *caller, uint32_t now)
{
    if (!qp->ending.how)
        qp->ending = (qp_ending){how, now, qps_keep_caller(model, caller)};
    /* rdma_disconnect begins by moving the QP to the error state. */
    if (how == ENDED_DISCONNECTED && qp->ending.how == ENDED_MOVED_TO_ERROR)
        qp->ending.how = how;
}

qp_ending qp_ending_of(const qp_model *model, const recorded_qp *qp)
{
    if (qp->ending.how || !qp->context)
        return qp->ending;

    uint32_t closed_in = GPOINTER_TO_UINT(keymap_get(model->closed, KEY(qp->context->number)));
    return (qp_ending){closed_in ? ENDED_DEVICE_CLOSED : ENDED_NOT, closed_in, NULL};
}

static void take(verbs_fact *fact, const field_value *field, uint32_t now)
{
    if (field->seen)
        *fact = verbs_fact_from(field, now);
}

/* On RoCE, some libraries put a UDP port in dlid; those are all above the unicast LIDs. */
static bool routes_by_lid(const qp_port *port, const verbs_address *to)
{
    if (port->link_layer.in)
        return port->link_layer.value != LINK_LAYER_ETHERNET && to->dlid.number;
    return to->dlid.number && to->dlid.number < FIRST_MULTICAST_LID;
}

static void take_address(const qp_model *model, recorded_qp *qp, const verbs_address *to,
                         uint32_t now)
{
    bool global = to->is_global.number && to->has_dgid;

    if (to->port_num.number)
        take(&qp->port, &to->port_num, now);

    qp_port port = qp_port_of(model, qp);
    port_address source =
        global ? qp_port_gid(model, &port, (uint8_t)to->sgid_index.number) : (port_address){0};
    /* Towards another subnet, dlid is only the router's. */
    bool routed = source.in && memcmp(source.address.gid, to->dgid, SUBNET_PREFIX_LENGTH) != 0;

    if (routes_by_lid(&port, to) && !routed) {
        qp->destination = (end_address){.lid = (uint16_t)to->dlid.number};
        if (!qp->own.lid)
            qp->own = (end_address){.lid = port.lid.in ? (uint16_t)port.lid.value : 0};
    } else if (global) {
        qp->destination = address_of_gid(to->dgid);
        take(&qp->sgid_index, &to->sgid_index, now);
        qp->gid_type = source.type;
        qp->prefix_length = source.prefix_length;
        if (source.in)
            qp->own = source.address;
    }
}

static void take_attributes(recorded_qp *qp, const verbs_call *call, uint32_t now)
{
    if (!VALUE_IS(call->qp.qp_state, QPS_ERR))
        take(&qp->state, &call->qp.qp_state, now);
    take(&qp->port, &call->port_num, now);
    take(&qp->pkey_index, &call->qp.pkey_index, now);
    take(&qp->access, &call->qp.access_flags, now);
    take(&qp->dest_qpn, &call->qp.dest_qp_num, now);
    take(&qp->path_mtu, &call->qp.path_mtu, now);
    take(&qp->rq_psn, &call->qp.rq_psn, now);
    take(&qp->sq_psn, &call->qp.sq_psn, now);
    take(&qp->max_rd_atomic, &call->qp.max_rd_atomic, now);
    take(&qp->max_dest_rd_atomic, &call->qp.max_dest_rd_atomic, now);
    take(&qp->timeout, &call->qp.timeout, now);
    take(&qp->retry_cnt, &call->qp.retry_cnt, now);
    take(&qp->rnr_retry, &call->qp.rnr_retry, now);
    take(&qp->min_rnr_timer, &call->qp.min_rnr_timer, now);
}

static recorded_qp *reset(qp_model *model, recorded_qp *qp, const char *caller, uint32_t now)
{
    if (qp->end || qp->failure) {
        const recorded_qp *before = qp;

        qps_end(model, qp, ENDED_RESET, caller, now);
        qp = qps_add(model, before->process, before->device, before->qpn, now);
        qp->context = before->context;
        qp->pd = before->pd;
        qp->type = before->type;
        qp->by_devx = before->by_devx;
        qp->watched = before->watched;
        qp->created_in = before->created_in;
    }
    qp->state = (verbs_fact){QPS_RESET, now};
    qp->ending = (qp_ending){0};
    return qp;
}

recorded_qp *qps_modify(qp_model *model, recorded_qp *qp, const verbs_call *call, uint32_t now)
{
    const field_value state = call->qp.qp_state;

    if (VALUE_IS(state, QPS_RESET))
        return reset(model, qp, call->caller, now);

    take_attributes(qp, call, now);
    if (call->qp.access_flags.seen)
        qp->init_caller = qps_keep_caller(model, call->caller);
    if (VALUE_IS(state, QPS_RTS) && !qp->rts_in) {
        qp->rts_in = now;
        qp->rts_caller = qps_keep_caller(model, call->caller);
    }
    if (VALUE_IS(state, QPS_ERR))
        qps_end(model, qp, ENDED_MOVED_TO_ERROR, call->caller, now);
    if (call->qp.dest_qp_num.seen && !qp->rtr_in && qp_transport(qp)) {
        qp->rtr_in = now;
        qp->rtr_caller = qps_keep_caller(model, call->caller);
        take_address(model, qp, &call->address, now);
        qps_enter_stream(model, qp, now);
    }
    return qp;
}
