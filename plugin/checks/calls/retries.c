/* Failures that the program then gets past. Libraries find out what an adapter can do by trying,
 * so a failure is a fault only if the program has no other way.
 *
 * A task is what a thread is trying to get done: to register one buffer, to move one QP to one
 * state, to make an object of one type, or to bind an ID. A failure is got past when the thread
 * succeeds at the same task before it turns to other work.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include <string.h>

/* In place of an address: whether the adapter has on-demand paging or DMA-BUF can be tried on any
 * buffer. */
#define ANY_BUFFER UINT64_MAX

static uint64_t thread_of(const verbs_step *step)
{
    return (uint64_t)step->frame->process->number << 32 | step->call->tid;
}

static bool registers(const verbs_call *call)
{
    return call->verb == VERB_REG_MR || call_creates(call, VERBS_UMEM) ||
           (call_creates(call, VERBS_MR) && !call->devx.opcode.seen);
}

static map_key task_key(const verbs_step *step, verbs_verb verb, verbs_type type, uint64_t target)
{
    /* Each rdma_cm ID may have a channel of its own. */
    uint64_t context = step->call->rdma_cm ? 0 : step->frame->context->number;

    return (map_key){{thread_of(step), context << 32 | (uint64_t)verb << 16 | type, target}};
}

/* Returns false for a call that no other can stand in for. */
static bool task_of(const verbs_step *step, map_key *task)
{
    const verbs_call *call = step->call;
    const verbs_object *qp = verbs_object_of(step->frame, VERBS_QP);

    if (registers(call)) {
        bool special = HAS_BITS(call->mr.access_flags, ACCESS_ON_DEMAND) || call->mr.fd.seen;
        uint64_t buffer = call->mr.start.seen ? call->mr.start.number : call->mr.iova.number;

        *task =
            task_key(step, VERB_REG_MR, VERBS_NONE, special && call->error ? ANY_BUFFER : buffer);
    } else if (call->verb == VERB_MODIFY_QP && qp) {
        *task = task_key(step, call->verb, VERBS_QP,
                         (uint64_t)qp->life << 32 | (uint32_t)call->qp.qp_state.number);
    } else if (call->verb == VERB_CREATE || call->verb == VERB_CM_BIND) {
        *task = task_key(step, call->verb, call->subject,
                         call->subject == VERBS_DEVX ? call->devx.opcode.number : 0);
    } else if (call->verb == VERB_OTHER) {
        *task = task_key(step, call->verb, VERBS_NONE,
                         (uintptr_t)step->frame->verb + call->devx.opcode.number);
    } else {
        return false;
    }
    return true;
}

/* A program may well ask for more than there is, to see what it gets. Nothing is learnt from a
 * mask or a flag that no adapter takes. */
static bool could_be_probe(const checked_call *failed)
{
    for (const call_cause *cause = failed->causes; cause; cause = cause->next) {
        switch (cause->found ? cause->found->kind : FINDING_FAILED_CALL) {
        case FINDING_ABOVE_LIMIT:
        case FINDING_INLINE_SIZE:
        case FINDING_REFUSED_BY_LIBRARY:
        case FINDING_NO_ODP:
        case FINDING_CANNOT_PIN:
        case FINDING_NEEDS_PRIVILEGE:
        case FINDING_FIRMWARE:
        case FINDING_CANNOT_BIND:
        case FINDING_FAILED_CALL:
            break;
        default:
            return false;
        }
    }
    return true;
}

/* The QP then works, but lacks what the program wanted of it, such as an alternate path. */
static bool does_without_attributes(const checked_call *failed)
{
    return failed->causes->found && failed->causes->found->kind == FINDING_FORBIDDEN_ATTRIBUTES;
}

static void lower(const call_cause *cause, finding_severity severity, const char *sentence)
{
    for (; cause; cause = cause->next) {
        if (cause->found) {
            cause->found->severity = MIN(cause->found->severity, severity);
            finding_append(cause->found, " %s", sentence);
        }
    }
}

static void get_past(checked_call *failed, uint32_t success_in, bool same_arguments)
{
    failed->got_past_in = success_in;
    failed->was_probe = !same_arguments && could_be_probe(failed);
    if (failed->was_probe)
        checked_call_withdraw(failed);
    else if (same_arguments)
        lower(failed->unexplained ? failed->unexplained : failed->causes, SEVERITY_WARNING,
              "The same call then succeeded.");
    else if (does_without_attributes(failed))
        lower(failed->causes, SEVERITY_WARNING, "The program then did without.");
    else
        lower(failed->causes, SEVERITY_NOTE, "The program then got past it with other arguments.");
}

static bool is_wildcard(const verbs_socket_address *address)
{
    static const uint8_t zeros[VERBS_GID_LENGTH];

    return memcmp(address->ip, zeros, sizeof zeros) == 0;
}

void retries_note_failure(call_checks *checks, const verbs_step *step, checked_call *failed)
{
    const verbs_call *call = step->call;
    uint32_t bound_in =
        GPOINTER_TO_UINT(keymap_get(checks->bound, KEY(step->frame->process->number)));
    map_key task;

    /* libfabric binds to every interface in turn, with no port, to see which have an adapter. The
     * one that has may come first. */
    if (call->verb == VERB_CM_BIND && bound_in && call->cm.source.family && !call->cm.source.port &&
        (call->error == ENODEV || call->error == EADDRNOTAVAIL)) {
        get_past(failed, bound_in, false);
    } else if (task_of(step, &task)) {
        failed->failed_before = keymap_get(checks->failing, &task);
        keymap_put(checks->failing, &task, failed);
    }
}

static void finish_task(call_checks *checks, const verbs_step *step, const map_key *task)
{
    const verbs_call *call = step->call;
    checked_call *failed = keymap_get(checks->failing, task);

    if (!failed)
        return;

    uint32_t since = call->verb == VERB_MODIFY_QP || call->verb == VERB_CM_BIND
                         ? 0
                         : GPOINTER_TO_UINT(keymap_get(checks->moved_on, KEY(thread_of(step))));
    /* The summary does not hold the arguments of every verb. */
    bool comparable = call->verb != VERB_OTHER && !call->devx.opcode.seen;
    uint64_t digest = call_arguments_digest(call);

    for (; failed && failed->number > since; failed = failed->failed_before)
        get_past(failed, step->now,
                 comparable && failed->digest == digest &&
                     failed->frame->verb == step->frame->verb);
    keymap_remove(checks->failing, task);
}

void retries_note_success(call_checks *checks, const verbs_step *step)
{
    const verbs_call *call = step->call;
    map_key task;

    /* librdmacm binds to AF_IB's wildcard, to see whether the kernel has that family. */
    if (call->verb == VERB_CM_BIND && call->cm.source.family == FAMILY_IB &&
        is_wildcard(&call->cm.source))
        return;
    if (call->verb == VERB_CM_BIND)
        keymap_put(checks->bound, KEY(step->frame->process->number), GUINT_TO_POINTER(step->now));
    if (call->verb == VERB_GET_CONTEXT || call->verb == VERB_MODIFY_QP)
        keymap_put(checks->moved_on, KEY(thread_of(step)), GUINT_TO_POINTER(step->now));
    if (!wmem_array_get_count(checks->calls))
        return;
    if (task_of(step, &task))
        finish_task(checks, step, &task);
    if (registers(call)) {
        task = task_key(step, VERB_REG_MR, VERBS_NONE, ANY_BUFFER);
        finish_task(checks, step, &task);
    }
}
