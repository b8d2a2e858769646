/* The first pass over a call: sorts out how it ended, explains it, and updates the state.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "objects.h"

#include "base/keymap.h"

#include <epan/proto_data.h>

/* Apart from any data that the decoder keeps under the same protocol. */
#define FRAME_KEY 0x76657262

static int proto_uverbs;
static keymap *unfinished_calls; /* process, call */

typedef struct {
    verbs_frame *frame;
    uint32_t in;
} unfinished_call;

static void reset(void)
{
    places_reset();
    objects_reset();
    unfinished_calls = keymap_new(wmem_file_scope());
}

void verbs_track_register(int proto)
{
    proto_uverbs = proto;
    register_init_routine(reset);
}

/* rdma-core tries these as ioctl methods first, and then the older way. */
static bool has_fallback(const verbs_call *call)
{
    switch (call->verb) {
    case VERB_GET_CONTEXT:
    case VERB_QUERY_PORT:
    case VERB_QUERY_GID_ENTRY:
    case VERB_QUERY_GID_TABLE:
    case VERB_REG_MR:
    case VERB_DESTROY:
        return true;
    case VERB_CREATE:
        return call->subject == VERBS_CQ || call->subject == VERBS_QP ||
               call->subject == VERBS_SRQ || call->subject == VERBS_WQ;
    default:
        return g_strcmp0(call->name, "mlx5_alloc_uar") == 0;
    }
}

static bool is_routine(const verbs_call *call)
{
    /* libmlx5 asks the firmware for capabilities unbidden, and does without an answer. */
    if (call->verb == VERB_PROBE || call->firmware_query)
        return true;
    if (verbs_waits_for_event(call))
        return call->error == EAGAIN || call->error == EINTR;
    if (call->verb == VERB_QUERY_GID_ENTRY && call->error == ENODATA)
        return true;
    /* The extended query_device falls back to the legacy one. */
    if (call->verb == VERB_QUERY_DEVICE)
        return call->error == EOPNOTSUPP || call->error == ENOSYS;
    return (call->error == EPROTONOSUPPORT || call->error == ENOTTY) && has_fallback(call);
}

static verbs_outcome outcome_of(const verbs_step *step)
{
    const verbs_call *call = step->call;
    const verbs_context *context = step->frame->context;
    bool event_due = context->awaiting && verbs_unbroken_since(step, context->awaiting_in);

    if (call->unfinished)
        return verbs_waits_for_event(call) && !event_due ? OUTCOME_WAITING : OUTCOME_UNFINISHED;
    if (!call->error)
        return OUTCOME_SUCCEEDED;
    return is_routine(call) ? OUTCOME_ROUTINE : OUTCOME_FAILED;
}

static void join_records(const verbs_step *step)
{
    const map_key *key = KEY(step->frame->process->number, step->call->call);
    unfinished_call *earlier = keymap_get(unfinished_calls, key);

    if (step->call->unfinished) {
        earlier = wmem_new(wmem_file_scope(), unfinished_call);
        *earlier = (unfinished_call){step->frame, step->now};
        keymap_put(unfinished_calls, key, earlier);
    } else if (earlier) {
        earlier->frame->returned_in = step->now;
        step->frame->started_in = earlier->in;
        keymap_remove(unfinished_calls, key);
    }
}

static void note_awaited_event(const verbs_step *step)
{
    verbs_verb verb = step->call->verb;
    verbs_context *context = step->frame->context;
    const verbs_object *id = verbs_object_of(step->frame, VERBS_CM_ID);

    if (verb == VERB_CM_RESOLVE || verb == VERB_CM_CONNECT) {
        context->awaiting = id;
        context->awaiting_in = step->now;
    } else if ((verb == VERB_CM_GET_EVENT || verb == VERB_DESTROY) && id == context->awaiting) {
        context->awaiting = NULL;
    }
}

static field_value as_field(verbs_fact fact)
{
    return (field_value){fact.value, .seen = fact.in != 0};
}

static void follow(const verbs_step *step)
{
    const verbs_call *call = step->call;
    verbs_frame *frame = step->frame;

    places_locate(step);
    frame->outcome = outcome_of(step);
    frame->known.routine = frame->outcome == OUTCOME_ROUTINE;
    join_records(step);
    objects_resolve(step);

    const verbs_object *qp = verbs_object_of(frame, VERBS_QP);
    if (qp)
        frame->known.qpn = as_field(qp->qpn);
    if (qp && verbs_unbroken_since(step, qp->qp_state.in))
        frame->known.qp_state = as_field(qp->qp_state);

    if (!call->incomplete)
        verbs_explain(step);
    if (!call->incomplete && !call->unfinished)
        places_learn(step);
    if (frame->outcome == OUTCOME_SUCCEEDED) {
        objects_apply(step);
        note_awaited_event(step);
    }
    frame->objects = frame->object_count == 0
                         ? NULL
                         : wmem_memdup(wmem_file_scope(), frame->objects,
                                       frame->object_count * sizeof(verbs_object *));
}

const verbs_frame *verbs_frame_of(packet_info *pinfo)
{
    return p_get_proto_data(wmem_file_scope(), pinfo, proto_uverbs, FRAME_KEY);
}

const verbs_known *verbs_track(packet_info *pinfo, const verbs_call *call)
{
    static const verbs_known nothing;
    const verbs_frame *earlier = verbs_frame_of(pinfo);

    if (earlier || PINFO_FD_VISITED(pinfo))
        return earlier ? &earlier->known : &nothing;

    verbs_step step = {call, wmem_new0(wmem_file_scope(), verbs_frame), pinfo->num, pinfo->pool};
    if (call->verb == VERB_LOST)
        step.frame->outcome = OUTCOME_LOST;
    else
        follow(&step);
    if (call->verb == VERB_LOST || call->incomplete)
        places_host(call)->gap_in = pinfo->num;
    p_add_proto_data(wmem_file_scope(), pinfo, proto_uverbs, FRAME_KEY, step.frame);
    return &step.frame->known;
}
