/* Takes a call into the models: sorts out who made it and how it ended, then applies it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "objects.h"

#include "abi/routine_failures.h"
#include "call_sites.h"
#include "size_search.h"

uint64_t call_arguments_digest(const verbs_call *call)
{
    const field_value *const arguments[] = {
        &call->port_num,
        &call->gid_index,
        &call->mr.length,
        &call->mr.access_flags,
        &call->cq.cqe,
        &call->cq.comp_vector,
        &call->srq.max_wr,
        &call->srq.max_sge,
        &call->qp.qp_type,
        &call->qp.max_send_wr,
        &call->qp.max_recv_wr,
        &call->qp.max_send_sge,
        &call->qp.max_recv_sge,
        &call->qp.max_inline_data,
        &call->qp.comp_mask,
        &call->qp.attr_mask,
        &call->qp.qp_state,
        &call->qp.path_mtu,
        &call->qp.pkey_index,
        &call->qp.qkey,
        &call->qp.max_rd_atomic,
        &call->qp.max_dest_rd_atomic,
        &call->address.is_global,
        &call->address.port_num,
        &call->address.sgid_index,
        &call->devx.opcode,
    };
    uint64_t digest = call->cm.address ? g_str_hash(call->cm.address) : 0;

    /* This is FNV-1a, taken a word at a time. */
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        digest = (digest ^ arguments[i]->number) * UINT64_C(0x100000001b3);
    return digest;
}

static bool is_routine(const verbs_call *call)
{
    unsigned traits = (call->firmware_query ? TRAIT_FIRMWARE_QUERY : 0) |
                      (VALUE_IS(call->mr.fd, UINT64_MAX) ? TRAIT_NO_DESCRIPTOR : 0);

    return failure_is_routine(call->name, call->error, traits);
}

static verbs_outcome outcome_of(const verbs_step *step)
{
    const verbs_call *call = step->call;
    const verbs_context *context = step->frame->context;
    bool event_due = context->awaiting && verbs_unbroken_since(step, context->awaiting_in);

    if (call->unfinished)
        return verbs_waits_for_event(call) && !event_due ? OUTCOME_WAITING : OUTCOME_UNFINISHED;
    if (!call->error && !call->library.refused)
        return OUTCOME_SUCCEEDED;
    return is_routine(call) || call->library.recorders_own || size_search_explains(step)
               ? OUTCOME_ROUTINE
               : OUTCOME_FAILED;
}

/* A slow call has two records: one while it runs, and one when it has returned. */
static void join_records(const verbs_step *step)
{
    const map_key *key = KEY(step->frame->process->number, step->call->call);
    numbered_call *earlier = keymap_get(step->objects->running, key);

    if (step->call->unfinished) {
        earlier = wmem_new(step->objects->scope, numbered_call);
        *earlier = (numbered_call){step->now, step->frame};
        keymap_put(step->objects->running, key, earlier);
    } else if (earlier) {
        earlier->frame->returned_in = step->now;
        step->frame->started_in = earlier->number;
        keymap_remove(step->objects->running, key);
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

static void locate(const verbs_step *step, verbs_host *host)
{
    const verbs_call *call = step->call;
    verbs_process *process =
        hosts_add_process(step->hosts, host, call->process, call->pid, call->program);

    if (!call->library.recorders_own) {
        step->objects->processes += !process->has_called;
        process->has_called = true;
    }
    step->frame->process = process;
    step->frame->context = hosts_add_context(step->hosts, process, call);
    if (call->verb == VERB_GET_CONTEXT && !call->error)
        step->frame->context->opened_in = step->now;
    if (call->driver)
        step->frame->context->driver = call->driver;
}

static const char *keep_text(const object_model *objects, const char *text)
{
    char *kept = text ? wmem_map_lookup(objects->texts, text) : NULL;

    if (text && !kept) {
        kept = wmem_strdup(objects->scope, text);
        wmem_map_insert(objects->texts, kept, kept);
    }
    return kept;
}

void call_begin(verbs_step *step)
{
    object_model *objects = step->objects;
    verbs_host *host = hosts_add_host(step->hosts, step->call->host);
    verbs_frame *frame = step->frame = wmem_new0(objects->scope, verbs_frame);
    numbered_call entry = {step->now, frame};

    wmem_array_append_one(objects->frames, entry);
    if (step->call->verb == VERB_LOST) {
        frame->outcome = OUTCOME_LOST;
        host->gap_in = step->now;
        return;
    }
    locate(step, host);
    frame->verb = keep_text(objects, step->call->name);
    frame->caller = keep_text(objects, step->call->caller);
    frame->error = step->call->error;
    frame->outcome = outcome_of(step);
    frame->known.routine = frame->outcome == OUTCOME_ROUTINE;
    join_records(step);
    objects->calls += !frame->started_in && !step->call->library.recorders_own;
    objects->filtered |= step->call->filtered;
    objects_resolve(step);

    const verbs_object *qp = verbs_object_of(frame, VERBS_QP);
    const verbs_object *id = verbs_object_of(frame, VERBS_CM_ID);
    if (id)
        frame->cm_port = id->cm_port;
    if (qp)
        frame->known.qpn = as_field(qp->qpn);
    if (qp && verbs_unbroken_since(step, qp->qp_state.in))
        frame->known.qp_state = as_field(qp->qp_state);
}

void call_end(const verbs_step *step)
{
    const verbs_call *call = step->call;
    verbs_frame *frame = step->frame;

    if (frame->outcome == OUTCOME_LOST)
        return;
    if (!call->incomplete && !call->unfinished)
        hosts_learn(step->hosts, frame->context->device, call, step->now);
    if (frame->outcome == OUTCOME_SUCCEEDED) {
        objects_apply(step);
        sites_count_call(step);
        size_search_follow(step);
        note_awaited_event(step);
    }
    if (call->incomplete)
        frame->process->host->gap_in = step->now;
    /* Until now the list was in the frame's scratch memory, with room to spare. */
    frame->objects = frame->object_count == 0
                         ? NULL
                         : wmem_memdup(step->objects->scope, frame->objects,
                                       frame->object_count * sizeof(verbs_object *));
}

static int compare_numbers(const void *number, const void *entry)
{
    return COMPARE(*(const uint32_t *)number, ((const numbered_call *)entry)->number);
}

const verbs_frame *call_in_frame(const object_model *objects, uint32_t number)
{
    const numbered_call *entry =
        bsearch(&number, wmem_array_get_raw(objects->frames), wmem_array_get_count(objects->frames),
                sizeof *entry, compare_numbers);

    return entry ? entry->frame : NULL;
}
