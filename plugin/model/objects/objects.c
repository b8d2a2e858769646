/* Follows each handle from the call that made it to the call that destroyed it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "objects.h"

#include "call_sites.h"

#include <string.h>

/* Beside one of each type, a call may name a second CQ, those that DEVX names by number, and a
 * list. */
#define MAX_SINGLE_HANDLES (VERBS_TYPE_COUNT + 7)

object_model *object_model_new(wmem_allocator_t *scope)
{
    object_model *objects = wmem_new(scope, object_model);

    *objects = (object_model){.scope = scope,
                              .by_handle = keymap_new(scope),
                              .by_cookie = keymap_new(scope),
                              .by_qpn = keymap_new(scope),
                              .by_owner = keymap_new(scope),
                              .by_number = keymap_new(scope),
                              .last_made = keymap_new(scope),
                              .attachments = keymap_new(scope),
                              .searches = keymap_new(scope),
                              .sites = wmem_array_new(scope, sizeof(call_site *)),
                              .buffers = wmem_array_new(scope, sizeof(registered_buffer *)),
                              .site_places = keymap_new(scope),
                              .site_of = keymap_new(scope),
                              .buffer_of = keymap_new(scope),
                              .memory_of = keymap_new(scope),
                              .frames = wmem_array_new(scope, sizeof(numbered_call)),
                              .running = keymap_new(scope),
                              .texts = wmem_map_new(scope, wmem_str_hash, g_str_equal)};
    return objects;
}

verbs_object *objects_find_qp(const object_model *objects, const verbs_process *process,
                              uint32_t qpn)
{
    return keymap_get(objects->by_qpn, KEY(process->number, qpn));
}

verbs_object *verbs_object_of(const verbs_frame *frame, verbs_type type)
{
    for (unsigned i = 0; i < frame->object_count; i++) {
        if (frame->objects[i]->type == type)
            return frame->objects[i];
    }
    return NULL;
}

verbs_object *verbs_subject_of(const verbs_frame *frame, const verbs_call *call)
{
    if (call->subject == VERBS_DEVX && frame->object_count)
        return frame->objects[0];
    return verbs_object_of(frame, call->subject);
}

const verbs_object *objects_namesake(const object_model *objects, const verbs_object *missing)
{
    const verbs_object *other = keymap_get(
        objects->by_owner, KEY(missing->context->owner->number, missing->type, missing->handle));

    return other && !other->gone && other->context != missing->context ? other : NULL;
}

bool verbs_unbroken_since(const verbs_step *step, uint32_t in)
{
    return in > step->frame->process->host->gap_in && !step->call->filtered;
}

static bool makes(const verbs_call *call, verbs_type type)
{
    if (call->verb == VERB_CM_GET_EVENT)
        return type == VERBS_CM_ID && VALUE_IS(call->cm.event, CM_CONNECT_REQUEST);
    if (call->verb == VERB_REG_MR)
        return type == VERBS_MR;
    return (call->verb == VERB_CREATE || call->verb == VERB_GET_CONTEXT) && type == call->subject;
}

/* An rdma_cm ID keeps its number when it moves to another channel of its process. */
static map_key handle_key(const verbs_context *context, verbs_type type, uint32_t handle)
{
    return (map_key){
        {type == VERBS_CM_ID ? context->owner->number : context->number, type, handle}};
}

static verbs_object *new_object(const verbs_step *step, verbs_type type, uint32_t handle)
{
    const verbs_context *context = step->frame->context;
    verbs_object *object = wmem_new(step->objects->scope, verbs_object);
    map_key key = handle_key(context, type, handle);

    *object = (verbs_object){type, handle, ++step->objects->lives[type], .context = context};
    keymap_put(step->objects->by_handle, &key, object);
    return object;
}

static verbs_object *find(const verbs_step *step, verbs_type type, uint32_t handle)
{
    map_key key = handle_key(step->frame->context, type, handle);

    return keymap_get(step->objects->by_handle, &key);
}

static void list_object(const verbs_step *step, verbs_object *object)
{
    if (!object || object->listed_in == step->now)
        return;
    object->listed_in = step->now;
    step->frame->objects[step->frame->object_count++] = object;
}

static void use_handle(const verbs_step *step, verbs_type type, uint32_t handle)
{
    verbs_object *object = find(step, type, handle);

    /* The kernel knew the handle, so it belongs to an object whose creation was missed. */
    if (object && object->gone && step->frame->outcome == OUTCOME_SUCCEEDED)
        object = NULL;

    /* get_context may have made the event descriptor, which tells a reader nothing anyway. */
    if (!object && type != VERBS_ASYNC_EVENT)
        object = new_object(step, type, handle);
    list_object(step, object);
}

/* write() commands have room for both CQs, even for the queues that a QP does not have. */
static bool has_receive_queue(const verbs_call *call)
{
    return !call->handle[VERBS_RWQ_IND_TBL].seen && !VALUE_IS(call->qp.qp_type, QPT_XRC_INI);
}

static bool uses(const verbs_call *call, verbs_type type)
{
    if (type == VERBS_CQ && call->handle[VERBS_RWQ_IND_TBL].seen && !call->qp.max_send_wr.number)
        return false;
    return call->handle[type].seen && !makes(call, type);
}

static verbs_type event_subject(uint64_t event)
{
    if (event == EVENT_CQ_ERR)
        return VERBS_CQ;
    if (event <= EVENT_PATH_MIG_ERR || event == EVENT_QP_LAST_WQE_REACHED)
        return VERBS_QP;
    if (event == EVENT_SRQ_ERR || event == EVENT_SRQ_LIMIT_REACHED)
        return VERBS_SRQ;
    return event == EVENT_WQ_FATAL ? VERBS_WQ : VERBS_NONE;
}

/* The object that the call names by something other than a handle. */
static verbs_object *named_indirectly(const verbs_step *step)
{
    const verbs_call *call = step->call;
    const verbs_context *context = step->frame->context;
    const verbs_object *id = verbs_object_of(step->frame, VERBS_CM_ID);
    verbs_object *object = id ? id->connected_qp : NULL;

    if (call->async_event.seen && call->user_handle.seen) {
        verbs_type type = event_subject(call->async_event.number);
        object = keymap_get(step->objects->by_cookie,
                            KEY(context->number, type, call->user_handle.number));
    } else if (call->cm.qp_num.seen &&
               (call->verb == VERB_CM_CONNECT || call->verb == VERB_CM_ACCEPT)) {
        object = objects_find_qp(step->objects, context->owner, (uint32_t)call->cm.qp_num.number);
        if (object && object->qpn_shared)
            return NULL;
    }
    return object && !object->gone ? object : NULL;
}

static void use_number(const verbs_step *step, verbs_type type, const field_value *number)
{
    verbs_object *object = number->seen
                               ? keymap_get(step->objects->by_number,
                                            KEY(step->frame->context->number, type, number->number))
                               : NULL;

    if (object && !object->gone)
        list_object(step, object);
}

void objects_resolve(const verbs_step *step)
{
    const verbs_call *call = step->call;

    step->frame->objects =
        wmem_alloc_array(step->scratch, verbs_object *, MAX_SINGLE_HANDLES + call->list_length);
    for (verbs_type type = VERBS_PD; type < VERBS_TYPE_COUNT; type++) {
        if (uses(call, type))
            use_handle(step, type, (uint32_t)call->handle[type].number);
    }
    if (call->recv_cq.seen && has_receive_queue(call))
        use_handle(step, VERBS_CQ, (uint32_t)call->recv_cq.number);
    for (unsigned i = 0; call->list_type != VERBS_NONE && i < call->list_length; i++)
        use_handle(step, call->list_type, call->list[i]);
    list_object(step, named_indirectly(step));
    use_number(step, VERBS_PD, &call->devx.pd);
    use_number(step, VERBS_CQ, &call->devx.send_cq);
    use_number(step, VERBS_CQ, &call->devx.recv_cq);
    use_number(step, VERBS_SRQ, &call->devx.srq);
    use_number(step, VERBS_UMEM, &call->devx.umem);
}

static verbs_hold *add_hold(const verbs_step *step, verbs_object *held, verbs_object *holder)
{
    verbs_hold *hold = wmem_new(step->objects->scope, verbs_hold);

    *hold = (verbs_hold){held, holder, .in = step->now, .link.data = hold};
    g_queue_push_tail_link(&held->holds, &hold->link);
    if (holder) {
        hold->next = holder->holding;
        holder->holding = hold;
    }
    return hold;
}

static void release_holds(verbs_object *holder)
{
    for (; holder->holding; holder->holding = holder->holding->next)
        g_queue_unlink(&holder->holding->held->holds, &holder->holding->link);
}

static void retire(const verbs_step *step, verbs_object *object)
{
    if (!object->gone)
        sites_release(step->objects, object);
    object->gone = true;
    release_holds(object);
}

static void start_qp(const verbs_step *step, verbs_object *qp)
{
    const verbs_call *call = step->call;

    qp->qpn = verbs_fact_from(&call->qp.qpn, step->now);
    qp->qp_type = verbs_fact_from(&call->qp.qp_type, step->now);
    qp->max_send_sge = (uint32_t)call->qp.max_send_sge.number;
    qp->max_recv_sge = (uint32_t)call->qp.max_recv_sge.number;
    qp->max_inline_data = (uint32_t)call->qp.max_inline_data.number;
    /* open_qp, which gives no sizes, shares a QP that is in any state; an XRC target may be
     * moved through another process's handle. */
    if (call->qp.max_send_wr.seen && qp->qp_type.value != QPT_XRC_TGT)
        qp->qp_state = (verbs_fact){QPS_RESET, step->now};
    if (qp->qpn.in) {
        const map_key *key = KEY(qp->context->owner->number, qp->qpn.value);
        const verbs_object *other = keymap_get(step->objects->by_qpn, key);
        qp->qpn_shared = other && !other->gone && other->context->device != qp->context->device;
        keymap_put(step->objects->by_qpn, key, qp);
    }
}

/* Enters the object under each of the other names that later calls may know it by. */
static void enter_names(const verbs_step *step, verbs_object *object)
{
    object_model *objects = step->objects;
    const verbs_call *call = step->call;
    const verbs_context *context = object->context;

    if (call->user_handle.seen)
        keymap_put(objects->by_cookie, KEY(context->number, object->type, call->user_handle.number),
                   object);
    if (call->devx.number.seen)
        keymap_put(objects->by_number, KEY(context->number, object->type, call->devx.number.number),
                   object);
    /* One call destroys any DEVX object, and does not say of which type. */
    if (object->by_devx)
        keymap_put(objects->by_handle, KEY(context->number, VERBS_DEVX, object->handle), object);
    keymap_put(objects->by_owner, KEY(context->owner->number, object->type, object->handle),
               object);
    /* An rdma_cm ID may move to another channel, and outlive this one. */
    if (object->type != VERBS_CM_ID) {
        object->made_before = keymap_get(objects->last_made, KEY(context->number));
        keymap_put(objects->last_made, KEY(context->number), object);
    }
}

static void close_context(const verbs_step *step)
{
    const map_key *key = KEY(step->frame->context->number);

    step->frame->closes = true;
    for (verbs_object *left = keymap_get(step->objects->last_made, key); left;
         left = left->made_before)
        retire(step, left);
    keymap_remove(step->objects->last_made, key);
}

static void make(const verbs_step *step, verbs_type type)
{
    const verbs_call *call = step->call;
    verbs_frame *frame = step->frame;
    verbs_object *previous = find(step, type, (uint32_t)call->handle[type].number);
    verbs_object *object = new_object(step, type, (uint32_t)call->handle[type].number);

    object->created_in = step->now;
    object->by_devx = call->devx.opcode.seen;
    step->objects->devx_qps += object->by_devx && type == VERBS_QP;
    if (previous && !previous->gone) {
        retire(step, previous);
        previous->displaced = true;
        frame->displaced = previous;
    }
    for (unsigned i = 0; i < frame->object_count; i++) {
        if (!verbs_is_descriptor(frame->objects[i]->type))
            add_hold(step, frame->objects[i], object);
    }
    enter_names(step, object);
    if (type == VERBS_MR || type == VERBS_UMEM)
        object->length = call->mr.length.number;
    if (type == VERBS_QP)
        start_qp(step, object);
    frame->made = object;
    list_object(step, object);
}

static void change_attachment(const verbs_step *step, verbs_object *qp)
{
    const uint8_t *group = step->call->mcast.gid;
    map_key key = {{qp->life}};

    memcpy(&key.words[1], group, VERBS_GID_LENGTH);
    verbs_hold *hold = keymap_get(step->objects->attachments, &key);
    if (!hold && step->call->verb == VERB_ATTACH_MCAST) {
        hold = add_hold(step, qp, NULL);
        memcpy(hold->group, group, VERBS_GID_LENGTH);
        keymap_put(step->objects->attachments, &key, hold);
    } else if (hold && step->call->verb == VERB_DETACH_MCAST) {
        g_queue_unlink(&qp->holds, &hold->link);
        keymap_remove(step->objects->attachments, &key);
    }
}

static void change_qp(const verbs_step *step, verbs_object *qp)
{
    const verbs_call *call = step->call;
    bool state_told = call->verb == VERB_MODIFY_QP || call->verb == VERB_QUERY_QP;

    if (state_told && HAS_BITS(call->qp.attr_mask, QP_STATE))
        qp->qp_state = verbs_fact_from(&call->qp.qp_state, step->now);
    if (call->verb == VERB_MODIFY_QP && HAS_BITS(call->qp.attr_mask, QP_PORT))
        qp->port = verbs_fact_from(&call->port_num, step->now);
    if (call->mcast.has_gid)
        change_attachment(step, qp);
    if (call->async_event.seen && call->async_event.number <= EVENT_QP_ACCESS_ERR)
        qp->qp_state = (verbs_fact){QPS_ERR, step->now};
    if (call->verb == VERB_CM_CONNECT || call->verb == VERB_CM_ACCEPT) {
        verbs_object *id = verbs_object_of(step->frame, VERBS_CM_ID);
        if (id)
            id->connected_qp = qp;
        /* Under iWARP the kernel now moves the QP itself. */
        if (DRIVER_IN(qp->context->driver,
                      BY_CXGB3 | BY_CXGB4 | BY_NES | BY_IRDMA | BY_QEDR | BY_SIW | BY_ERDMA))
            qp->qp_state.in = 0;
    }
}

void objects_apply(const verbs_step *step)
{
    const verbs_call *call = step->call;
    verbs_frame *frame = step->frame;
    verbs_object *qp = verbs_object_of(frame, VERBS_QP);
    verbs_object *id = verbs_object_of(frame, VERBS_CM_ID);
    verbs_object *mr = verbs_object_of(frame, VERBS_MR);
    verbs_object *pd = verbs_object_of(frame, VERBS_PD);

    if (qp)
        change_qp(step, qp);
    if (id && call->verb == VERB_CM_RESOLVE && call->cm.address) {
        id->peer = wmem_strdup(step->objects->scope, call->cm.address);
        id->peer_in = step->now;
    }
    if (id && call->verb == VERB_CM_RESOLVE)
        id->cm_port = call->cm.destination.port;
    else if (id && !id->cm_port)
        id->cm_port = call->cm.source.port;
    if (mr && pd && call->verb == VERB_REREG_MR) {
        release_holds(mr);
        add_hold(step, pd, mr);
    }
    if (mr && call->verb == VERB_REREG_MR && HAS_BITS(call->mr.rereg_flags, REREG_TRANSLATION) &&
        call->mr.length.seen) {
        frame->resized = mr;
        frame->new_length = call->mr.length.number;
    }
    /* A child of fork() closes only its copy of the descriptor. */
    if (call->verb == VERB_CLOSE && frame->context->owner == frame->process)
        close_context(step);
    for (verbs_type type = VERBS_PD; type < VERBS_TYPE_COUNT; type++) {
        if (call->handle[type].seen && makes(call, type))
            make(step, type);
    }
    if (call->verb == VERB_DESTROY)
        frame->destroyed = verbs_subject_of(frame, call);
    if (frame->destroyed) {
        frame->destroyed->destroyed_in = step->now;
        retire(step, frame->destroyed);
    }
}
