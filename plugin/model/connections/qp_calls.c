/* Takes recorded calls into the model of QPs, and remembers which QP each frame is about.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qp_ports.h"
#include "regions.h"

#define IWARP_DRIVERS (BY_CXGB3 | BY_CXGB4 | BY_NES | BY_IRDMA | BY_QEDR | BY_SIW | BY_ERDMA)

/* An rdma_cm ID, which is resolved before anything says which QP it will connect. */
typedef struct {
    verbs_socket_address source, destination;
    recorded_qp *qp;
} cm_id;

typedef struct {
    uint32_t frame;
    const recorded_qp *qp;
    const cm_id *id;
} frame_subject;

qp_model *qp_model_new(connection_model *connections)
{
    wmem_allocator_t *scope = connections->scope;
    qp_model *model = wmem_new(scope, qp_model);

    *model = (qp_model){.connections = connections,
                        .scope = scope,
                        .qps = wmem_array_new(scope, sizeof(recorded_qp *)),
                        .by_number = keymap_new(scope),
                        .by_object = wmem_array_new(scope, sizeof(recorded_qp *)),
                        .by_cq = keymap_new(scope),
                        .waiting = keymap_new(scope),
                        .cm_ids = keymap_new(scope),
                        .proposing = keymap_new(scope),
                        .by_sockets = keymap_new(scope),
                        .closed = keymap_new(scope),
                        .callers = wmem_map_new(scope, wmem_str_hash, g_str_equal),
                        .frames = wmem_array_new(scope, sizeof(frame_subject)),
                        .port_errors = wmem_array_new(scope, sizeof(port_error)),
                        .regions = region_model_new(scope)};
    return model;
}

void qps_link_frame(qp_model *model, uint32_t frame, const recorded_qp *qp)
{
    wmem_array_append(model->frames, &(frame_subject){frame, .qp = qp}, 1);
}

static int compare_frames(const void *frame, const void *subject)
{
    return COMPARE(*(const uint32_t *)frame, ((const frame_subject *)subject)->frame);
}

const recorded_qp *qps_in_frame(const qp_model *model, uint32_t frame)
{
    const frame_subject *subject =
        bsearch(&frame, wmem_array_get_raw(model->frames), wmem_array_get_count(model->frames),
                sizeof *subject, compare_frames);

    if (!subject)
        return NULL;
    return subject->qp ? subject->qp : subject->id->qp;
}

/* Where the latest recorded_qp of this object is kept. It moves when a later object comes. */
static recorded_qp **qp_of(qp_model *model, const verbs_object *object)
{
    const recorded_qp *none = NULL;

    while (wmem_array_get_count(model->by_object) <= object->life)
        wmem_array_append(model->by_object, (const void *)&none, 1);
    return wmem_array_index(model->by_object, object->life);
}

static recorded_qp *create_qp(qp_model *model, const verbs_step *step, const verbs_object *object)
{
    recorded_qp *qp =
        qps_add(model, step->frame->process, object->context->device, object->qpn.value, step->now);

    qp->context = object->context;
    qp->by_devx = object->by_devx;
    /* DEVX names a PD by the firmware's number, and not by its handle. */
    qp->pd = qp->by_devx ? NULL : verbs_object_of(step->frame, VERBS_PD);
    qp->created_in = step->now;
    qp->type = object->qp_type;
    qp->state = object->qp_state;
    qp->watched = step->call->library.watches_completions && !qp->by_devx;
    *qp_of(model, object) = qp;
    for (unsigned i = 0; i < step->frame->object_count; i++) {
        verbs_object *cq = step->frame->objects[i];

        if (cq->type == VERBS_CQ)
            keymap_put(model->by_cq, KEY(cq->life),
                       keymap_get(model->by_cq, KEY(cq->life)) ? cq : (void *)object);
    }
    return qp;
}

static void change_qp(qp_model *model, const verbs_step *step, const verbs_object *object,
                      recorded_qp *qp)
{
    const verbs_call *call = step->call;

    if (call->verb == VERB_MODIFY_QP) {
        recorded_qp *after = qps_modify(model, qp, call, step->now);
        if (after != qp)
            *qp_of(model, object) = after;
    }
    if (call->verb == VERB_QUERY_QP && HAS_BITS(call->qp.attr_mask, QP_STATE) &&
        VALUE_IS(call->qp.qp_state, QPS_ERR) && !qp->ending.how && !qp->seen_in_error_in &&
        verbs_unbroken_since(step, qp->first_in))
        qp->seen_in_error_in = step->now;
    if (call->async_event.seen && call->async_event.number <= EVENT_QP_ACCESS_ERR &&
        !qp->error_event.in)
        qp->error_event = verbs_fact_from(&call->async_event, step->now);
    if (step->frame->destroyed == object)
        qps_end(model, qp, ENDED_DESTROYED, call->caller, step->now);
}

static cm_id *cm_id_of(qp_model *model, const verbs_object *object)
{
    cm_id *id = keymap_get(model->cm_ids, KEY(object->life));

    if (!id) {
        id = wmem_new0(model->scope, cm_id);
        keymap_put(model->cm_ids, KEY(object->life), id);
    }
    return id;
}

static map_key sockets_key(qp_model *model, const verbs_socket_address *own,
                           const verbs_socket_address *peer)
{
    end_address from = address_of_gid(own->ip), to = address_of_gid(peer->ip);

    return (map_key){{address_enter(model->connections, &from),
                      address_enter(model->connections, &to),
                      (uint64_t)own->port << 16 | peer->port}};
}

/* The IP addresses and ports of rdma_cm name a connection on any link layer. Under iWARP, whose
 * QPs never learn each other's numbers, nothing else does. */
static void pair_by_sockets(qp_model *model, const cm_id *id)
{
    if (!id->source.port || !id->destination.port || id->qp->peer)
        return;

    map_key mirrored = sockets_key(model, &id->destination, &id->source);
    map_key own = sockets_key(model, &id->source, &id->destination);
    recorded_qp *peer = keymap_get(model->by_sockets, &mirrored);

    if (peer && !peer->peer && peer != id->qp && peer->moved_by_kernel) {
        keymap_remove(model->by_sockets, &mirrored);
        qps_pair(peer, id->qp);
    } else {
        keymap_put(model->by_sockets, &own, id->qp);
    }
}

static void connect_id(qp_model *model, const verbs_step *step, cm_id *id, recorded_qp *qp)
{
    bool on_infiniband = qp_port_of(model, qp).link_layer.value == LINK_LAYER_INFINIBAND;

    id->qp = qp;
    qp->by_rdma_cm = true;
    qp->moved_by_kernel = DRIVER_IN(qp->context->driver, IWARP_DRIVERS);
    if (qp->rtr_in || !qp_transport(qp))
        return;
    if (!on_infiniband) {
        qp->own = address_of_gid(id->source.ip);
        qp->destination = address_of_gid(id->destination.ip);
    }
    if (qp->moved_by_kernel)
        pair_by_sockets(model, id);
    qps_enter_stream(model, qp, step->now);
}

static void learn_cm(qp_model *model, const verbs_step *step, cm_id *id, recorded_qp *qp)
{
    const verbs_call *call = step->call;

    if (call->cm.source.family && call->cm.source.family != FAMILY_IB)
        id->source = call->cm.source;
    if (call->cm.destination.family && call->cm.destination.family != FAMILY_IB)
        id->destination = call->cm.destination;
    if (qp && !id->qp && (call->verb == VERB_CM_CONNECT || call->verb == VERB_CM_ACCEPT))
        connect_id(model, step, id, qp);
    if (!id->qp)
        return;
    if (call->verb == VERB_CM_DISCONNECT || VALUE_IS(call->cm.event, CM_DISCONNECTED))
        qps_end(model, id->qp, ENDED_DISCONNECTED, call->caller, step->now);
    if (VALUE_IS(call->cm.event, CM_REJECTED) || VALUE_IS(call->cm.event, CM_UNREACHABLE) ||
        VALUE_IS(call->cm.event, CM_CONNECT_ERROR))
        qps_end(model, id->qp, ENDED_UNCONNECTED, call->caller, step->now);
    if (VALUE_IS(call->cm.event, CM_ESTABLISHED) && !id->qp->rts_in && id->qp->moved_by_kernel)
        id->qp->state = (verbs_fact){QPS_RTS, step->now};
}

/* librdmacm asks the kernel for a QP's attributes, and sets them at once. That is the only sign,
 * before it accepts, of which ID a server's QP belongs to, and so of the QP's own address. */
static void take_proposed_address(const qp_model *model, const verbs_step *step, recorded_qp *qp)
{
    const cm_id *id =
        keymap_get(model->proposing, KEY(step->frame->process->number, step->call->tid));
    end_address destination = address_of_gid(step->call->address.dgid);

    if (id && step->call->address.has_dgid && !address_is_known(&qp->own) &&
        memcmp(id->destination.ip, destination.gid, sizeof destination.gid) == 0)
        qp->own = address_of_gid(id->source.ip);
}

void qps_learn(qp_model *model, const verbs_step *step)
{
    const verbs_call *call = step->call;
    const verbs_frame *frame = step->frame;

    if (frame->outcome == OUTCOME_LOST)
        return;

    const verbs_object *object = verbs_object_of(frame, VERBS_QP);
    const verbs_object *id_object = verbs_object_of(frame, VERBS_CM_ID);
    recorded_qp *qp = object ? *qp_of(model, object) : NULL;
    cm_id *id = id_object ? cm_id_of(model, id_object) : NULL;

    if (call->library.completion.status.seen) {
        qp = qps_complete(model, step);
    } else if (frame->outcome == OUTCOME_SUCCEEDED) {
        if (object && object == frame->made && object->qpn.in)
            qp = create_qp(model, step, object);
        if (qp && call->verb == VERB_MODIFY_QP)
            take_proposed_address(model, step, qp);
        if (qp)
            change_qp(model, step, object, qp);
        if (id)
            learn_cm(model, step, id, qp);
        if (id && call->verb == VERB_CM_INIT_QP_ATTR)
            keymap_put(model->proposing, KEY(frame->process->number, call->tid), id);
        if (qp && qp->ending.in == step->now)
            qp->ending_took = (int64_t)MIN(call->duration, INT64_MAX / 2);
        if (frame->closes)
            keymap_put(model->closed, KEY(frame->context->number), GUINT_TO_POINTER(step->now));
        if (VALUE_IS(call->async_event, EVENT_PORT_ERR))
            wmem_array_append(model->port_errors,
                              &(port_error){frame->context->device,
                                            (uint32_t)call->user_handle.number, step->now},
                              1);
        regions_learn(model->regions, step);
    }
    if (qp || id)
        wmem_array_append(model->frames, &(frame_subject){step->now, qp, id}, 1);
}
