/* Finds the objects that a call names, by handle or otherwise.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "objects_private.h"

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

bool call_makes(const verbs_call *call, verbs_type type)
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

verbs_object *objects_add(const verbs_step *step, verbs_type type, uint32_t handle)
{
    const verbs_context *context = step->frame->context;
    verbs_object *object = wmem_new(step->objects->scope, verbs_object);
    map_key key = handle_key(context, type, handle);

    *object = (verbs_object){type, handle, ++step->objects->lives[type], .context = context};
    keymap_put(step->objects->by_handle, &key, object);
    return object;
}

verbs_object *objects_find(const verbs_step *step, verbs_type type, uint32_t handle)
{
    map_key key = handle_key(step->frame->context, type, handle);

    return keymap_get(step->objects->by_handle, &key);
}

void objects_list(const verbs_step *step, verbs_object *object)
{
    if (!object || object->listed_in == step->now)
        return;
    object->listed_in = step->now;
    step->frame->objects[step->frame->object_count++] = object;
}

static void use_handle(const verbs_step *step, verbs_type type, uint32_t handle)
{
    verbs_object *object = objects_find(step, type, handle);

    /* The kernel knew the handle, so it belongs to an object whose creation was missed. */
    if (object && object->gone && step->frame->outcome == OUTCOME_SUCCEEDED)
        object = NULL;

    /* get_context may have made the event descriptor, which tells a reader nothing anyway. */
    if (!object && type != VERBS_ASYNC_EVENT)
        object = objects_add(step, type, handle);
    objects_list(step, object);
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
    return call->handle[type].seen && !call_makes(call, type);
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
        objects_list(step, object);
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
    objects_list(step, named_indirectly(step));
    use_number(step, VERBS_PD, &call->devx.pd);
    use_number(step, VERBS_CQ, &call->devx.send_cq);
    use_number(step, VERBS_CQ, &call->devx.recv_cq);
    use_number(step, VERBS_SRQ, &call->devx.srq);
    use_number(step, VERBS_UMEM, &call->devx.umem);
}
