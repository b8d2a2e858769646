/* Runs the explanations on a call, and keeps what they find.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include <string.h>

call_checks *call_checks_new(wmem_allocator_t *scope)
{
    call_checks *checks = wmem_new(scope, call_checks);

    *checks = (call_checks){scope,
                            keymap_new(scope),
                            wmem_array_new(scope, sizeof(checked_call *)),
                            keymap_new(scope),
                            keymap_new(scope),
                            keymap_new(scope)};
    return checks;
}

const checked_call *checked_call_in(const call_checks *checks, uint32_t frame)
{
    return keymap_get(checks->by_frame, KEY(frame));
}

const char *call_cause_name(const call_cause *cause)
{
    return cause->found ? finding_kinds[cause->found->kind].name : "not_in_capture";
}

const uint32_t *call_cause_evidence(const call_cause *cause, unsigned *count)
{
    *count = cause->found ? wmem_array_get_count(cause->found->frames) - 1 : 0;
    return *count ? wmem_array_index(cause->found->frames, 1) : NULL;
}

finding_place call_place(const verbs_frame *frame)
{
    const verbs_process *process = frame->process;
    const verbs_object *qp = verbs_object_of(frame, VERBS_QP);

    return (finding_place){.host = process->host->name,
                           .device = frame->context->device->name,
                           .program = process->program,
                           .pid = process->pid,
                           .qpn = {qp ? qp->qpn.value : 0, qp && qp->qpn.in},
                           .caller = frame->caller};
}

static call_cause *add_cause(call_review *review, finding *found, const char *text)
{
    call_cause *cause = wmem_new(review->scope, call_cause);
    call_cause **end = &review->causes;

    *cause = (call_cause){found, text, .key = ""};
    while (*end)
        end = &(*end)->next;
    return *end = cause;
}

static finding *raise_here(const call_review *review, finding_kind kind, const char *marked)
{
    const verbs_call *call = review->call;
    finding *found = finding_raise(review->known->findings, kind, review->step->now, "%s", marked);
    finding_place place = call_place(review->frame);
    const process_state *process =
        process_state_of(review->known->host_states, place.host, place.pid, call->process);

    if (process && process->facts.rank.seen)
        place.rank = KNOWN((uint32_t)process->facts.rank.number);
    finding_add_place(found, &place);
    found->count = MAX(call->library.count, 1);
    finding_add_values(found, VALUE_TEXT("verb", "%s"), call->name);
    if (call->error)
        finding_add_values(found, VALUE_TEXT("errno", "%s"),
                           verbs_errno_name(review->scratch, call->error));
    return found;
}

call_cause *explain(call_review *review, finding_kind kind, uint32_t evidence_in,
                    const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    finding *found =
        raise_here(review, kind, wmem_strdup_vprintf(review->scratch, format, arguments));
    va_end(arguments);

    call_cause *cause = add_cause(review, found, found->text);
    explain_also_from(cause, evidence_in);
    cause->key = format;
    return cause;
}

void explain_also_from(call_cause *cause, uint32_t evidence_in)
{
    const uint32_t *frames = wmem_array_get_raw(cause->found->frames);

    for (unsigned i = 0; i < wmem_array_get_count(cause->found->frames); i++) {
        if (frames[i] == evidence_in)
            return;
    }
    finding_add_frame(cause->found, evidence_in);
}

call_cause *explain_advice(call_cause *cause, const char *advice)
{
    finding *found = cause->found;

    if (advice)
        found->advice = advice;
    cause->text =
        wmem_strconcat(finding_list_scope(found->list), found->text, " ", found->advice, NULL);
    return cause;
}

call_cause *explain_apart(call_cause *cause, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *more = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    cause->key = wmem_strconcat(finding_list_scope(cause->found->list), cause->key, more, NULL);
    return cause;
}

void explain_lacking(call_review *review, const char *what)
{
    add_cause(review, NULL, wmem_strdup_printf(review->scope, "Not in this capture: %s.", what));
}

bool has_cause(const call_review *review)
{
    const call_cause *cause = review->causes;

    while (cause && !cause->found)
        cause = cause->next;
    return cause != NULL;
}

/* What the capture lacks is of no interest once it has shown a cause. */
static void drop_lacks(call_review *review)
{
    for (call_cause **at = &review->causes; *at;) {
        if ((*at)->found)
            at = &(*at)->next;
        else
            *at = (*at)->next;
    }
}

static call_cause *stand_in(const call_review *review, finding_kind kind, const char *marked)
{
    call_cause *cause = wmem_new(review->scope, call_cause);
    finding *found = raise_here(review, kind, marked);

    *cause = (call_cause){found, found->text, .key = ""};
    return cause;
}

static call_cause *unexplained_failure(call_review *review)
{
    const verbs_call *call = review->call;
    call_cause *failure =
        stand_in(review, FINDING_FAILED_CALL,
                 wmem_strdup_printf(review->scratch, "%s%s%s failed with %s.", call->name,
                                    call->devx.command ? " " : "",
                                    call->devx.command ? call->devx.command : "",
                                    verbs_errno_name(review->scratch, call->error)));

    for (const call_cause *cause = review->causes; cause; cause = cause->next)
        finding_append(failure->found, " %s", cause->text);
    /* An adapter has 128 KiB or so, and UCX asks for some in every process. */
    if (call_creates(call, VERBS_DM) && call->error == ENOMEM) {
        finding_append(failure->found,
                       " The adapter's own memory is used up. UCX does without it.");
        failure->found->severity = SEVERITY_NOTE;
    }
    if (review->ruled_out) {
        size_t length = strlen(failure->found->text);

        finding_append(failure->found, " %s", review->ruled_out);
        /* The finding's text has it without the marks of its values. */
        review->ruled_out = failure->found->text + length + 1;
    }
    return failure;
}

/* A slow call looks the same as one that hangs, until it returns. So its findings start as notes,
 * and the judge raises those that are left at the end. */
static call_cause *check_unfinished(call_review *review)
{
    call_cause *hang = NULL;

    explain_wait(review);
    if (!review->causes)
        hang = stand_in(
            review, FINDING_UNFINISHED_CALL,
            wmem_strdup_printf(review->scratch, "%s had not returned.", review->call->name));
    (hang ? hang : review->causes)->found->severity = SEVERITY_NOTE;
    return hang;
}

void checked_call_withdraw(const checked_call *earlier)
{
    if (!earlier)
        return;
    for (const call_cause *cause = earlier->causes; cause; cause = cause->next) {
        if (cause->found)
            cause->found->withdrawn = true;
    }
    if (earlier->unexplained)
        earlier->unexplained->found->withdrawn = true;
}

/* Returns what stands in for a cause, if the call needs one and has none. */
static call_cause *run_checks(call_review *review)
{
    switch (review->frame->outcome) {
    case OUTCOME_FAILED:
        explain_failure(review);
        if (!has_cause(review))
            return unexplained_failure(review);
        drop_lacks(review);
        return NULL;
    case OUTCOME_SUCCEEDED:
        explain_path_mtu(review);
        explain_event(review);
        return NULL;
    case OUTCOME_UNFINISHED:
        return check_unfinished(review);
    default:
        return NULL;
    }
}

void call_check(const analysis *known, const verbs_step *step)
{
    call_checks *checks = known->call_checks;
    call_review review = {step->call, step->frame,   step,
                          known,      checks->scope, .scratch = step->scratch};

    if (step->frame->started_in)
        checked_call_withdraw(checked_call_in(checks, step->frame->started_in));
    /* What is left of a record may not show that its failure is routine. */
    if (step->call->incomplete)
        return;

    if (step->frame->outcome == OUTCOME_SUCCEEDED)
        retries_note_success(checks, step);

    call_cause *unexplained = run_checks(&review);
    if (!review.causes && !unexplained)
        return;

    checked_call *checked = wmem_new(checks->scope, checked_call);
    *checked = (checked_call){step->now,
                              step->frame,
                              review.causes,
                              unexplained,
                              unexplained ? review.ruled_out : NULL,
                              .digest = call_arguments_digest(step->call)};
    keymap_put(checks->by_frame, KEY(step->now), checked);
    wmem_array_append(checks->calls, (const void *)&checked, 1);
    if (step->frame->outcome == OUTCOME_FAILED)
        retries_note_failure(checks, step, checked);
}
