/* Makes, changes and destroys objects as the calls that succeeded did.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_sites.h"
#include "objects_private.h"

#include <string.h>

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
    verbs_object *previous = objects_find(step, type, (uint32_t)call->handle[type].number);
    verbs_object *object = objects_add(step, type, (uint32_t)call->handle[type].number);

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
    objects_list(step, object);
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
        if (call->handle[type].seen && call_makes(call, type))
            make(step, type);
    }
    if (call->verb == VERB_DESTROY)
        frame->destroyed = verbs_subject_of(frame, call);
    if (frame->destroyed) {
        frame->destroyed->destroyed_in = step->now;
        retire(step, frame->destroyed);
    }
}
