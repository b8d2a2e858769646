/* Words symptoms, and turns diagnoses into findings.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

#include "base/text.h"
#include "model/objects/verbs_text.h"

const char *say(const inquiry *in, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = wmem_strdup_vprintf(in->scratch, format, arguments);
    va_end(arguments);
    return text;
}

const char *say_where(const inquiry *in, const char *verb, const char *caller)
{
    if (!caller)
        return "";

    /* Of "connect_qp (app.c:88)", the finding's place has the whole. */
    const char *file = g_strrstr(caller, " (");
    if (file && strchr(file, ':') && g_str_has_suffix(file, ")"))
        caller = wmem_strndup(in->scratch, file + 2, strlen(file) - 3);
    return say(in, "; %s at " V_CALLER, verb, caller);
}

const char *say_duration(const inquiry *in, const char *name, int64_t nanoseconds)
{
    return say(in, VALUE_AS("%s", "%.9f", "%s"), name, (double)nanoseconds / (double)SECONDS(1),
               text_duration(in->scratch, nanoseconds));
}

const char *say_address(const inquiry *in, const char *name, const end_address *where)
{
    if (where->lid)
        return say(in, "LID " VALUE("%s", "%u"), name, where->lid);
    return say(in, VALUE_TEXT("%s", "%s"), name,
               address_is_known(where) ? end_address_text(in->scratch, where) : "::");
}

const char *say_access(const inquiry *in, uint32_t flags)
{
    const char *text = NULL;

    for (const field_flag *flag = verbs_access_flags; flag->name; flag++) {
        if (flags >> flag->bit & 1)
            text = text ? say(in, "%s|%s", text, flag->name) : flag->name;
    }
    return text ? text : "nothing";
}

const char *say_process(const inquiry *in, const char *role, const recorded_qp *qp)
{
    const process_state *state = qp_process_state(in->model, qp);
    const verbs_process *process = qp->process;
    const char *text = say(in, "%s[" VALUE("%s_pid", "%u") "] on " VALUE_TEXT("%s_host", "%s"),
                           process->program, role, process->pid, role, process->host->name);

    if (!state || !state->facts.rank.seen)
        return text;
    return say(in, "rank " VALUE("%s_rank", "%" PRIu64) " (%s)", role, state->facts.rank.number,
               text);
}

static const char *request_words(const symptom *trouble)
{
    static const char *const words[] = {
        [OPERATION_SEND] = "The send",      [OPERATION_WRITE] = "The RDMA write",
        [OPERATION_READ] = "The RDMA read", [OPERATION_ATOMIC] = "The atomic operation",
        [OPERATION_FLUSH] = "The flush",    [OPERATION_RECEIVE] = "The receive"};

    if (trouble->request.operation)
        return words[trouble->request.operation];
    /* Only what is posted to the send queue is ever retried. */
    if (trouble->status == WC_RETRY_EXC_ERR || trouble->status == WC_RNR_RETRY_EXC_ERR)
        return words[OPERATION_SEND];
    return "A work request";
}

const char *say_symptom(const inquiry *in, const recorded_qp *qp)
{
    static const value_string effects[] = {
        {WC_LOC_LEN_ERR, "got a local length error"},
        {WC_LOC_PROT_ERR, "got a local protection error"},
        {WC_REM_INV_REQ_ERR, "was refused as invalid"},
        {WC_REM_ACCESS_ERR, "got a remote access error"},
        {WC_REM_OP_ERR, "got a remote operation error"},
        {WC_RETRY_EXC_ERR, "ran out of retries"},
        {WC_RNR_RETRY_EXC_ERR, "ran out of RNR retries"},
        {0, NULL},
    };
    const symptom *trouble = &notes_on(in, qp)->trouble;
    const char *effect = try_val_to_str(trouble->status, effects);

    if (trouble->source == SHOWN_BY_PACKETS && trouble->status == WC_RETRY_EXC_ERR)
        effect = "got no answer";
    if (!effect)
        effect = say(in, "failed with status " V_STATUS " (%s)", trouble->status,
                     val_to_str_const(trouble->status, verbs_completion_status_names, "unknown"));
    if (qp->qpn == QPN_UNKNOWN)
        return say(in, "%s, on a QP that its CQ does not name, %s", request_words(trouble), effect);
    return say(in, "%s on QP " V_QPN " %s", request_words(trouble), qp->qpn, effect);
}

bool recorded_whole(const inquiry *in, const recorded_qp *qp, uint32_t since)
{
    return qp->created_in && since > qp->process->host->gap_in && !in->known->objects->filtered;
}

time_gap gap_to_symptom(const inquiry *in, const recorded_qp *other, uint32_t frame,
                        const recorded_qp *qp)
{
    const symptom *trouble = &notes_on(in, qp)->trouble;

    if (!trouble->host)
        return (time_gap){.shown = frame_log_time(in->known->frames, trouble->in) -
                                   frame_log_time(in->known->frames, frame)};
    return clocks_gap(in->pairing->clocks, qp_moment(other, frame),
                      (moment){trouble->host, trouble->in});
}

void add_qp_place(const inquiry *in, finding *found, const recorded_qp *qp, const char *caller)
{
    if (!qp || notes_on(in, qp)->placed_in == found)
        return;
    notes_on(in, qp)->placed_in = found;

    const process_state *state = qp_process_state(in->model, qp);
    finding_place place = {.host = qp->process->host->name,
                           .device = qp->device->name,
                           .program = qp->process->program,
                           .pid = qp->process->pid,
                           .qpn = {qp->qpn, qp->qpn != QPN_UNKNOWN},
                           .lid = qp->own.lid,
                           .caller = caller};

    if (!qp->own.lid)
        place.address = end_address_text(in->result->scope, &qp->own);
    if (state && state->facts.rank.seen)
        place.rank = KNOWN((uint32_t)state->facts.rank.number);
    finding_add_place(found, &place);
}

static void take_symptom(const inquiry *in, finding *found, const recorded_qp *qp)
{
    notes_on(in, qp)->finding = found;
    finding_add_frame(found, notes_on(in, qp)->trouble.in);
    finding_add_frame(found, qp->error_event.in);
    finding_add_frame(found, qp->seen_in_error_in);
    finding_add_frame(found, qp->flushed_in);
    if (qp->end && end_current(qp->end)->refused) {
        finding_add_frame(found, end_current(qp->end)->refused->request_in);
        finding_add_frame(found, end_current(qp->end)->refused->nak_in);
    }
}

void account_for(const inquiry *in, finding *found, const recorded_qp *qp)
{
    add_qp_place(in, found, qp, NULL);
    take_symptom(in, found, qp);
}

static finding *raise_finding(const inquiry *in, const recorded_qp *qp, const diagnosis *cause,
                              bool explains)
{
    const symptom *trouble = &notes_on(in, qp)->trouble;
    const char *opening =
        explains ? say_symptom(in, qp) : say(in, "QP " V_QPN " %s", qp->qpn, cause->outlook);
    finding *found = finding_raise(in->result->findings, cause->kind,
                                   cause->in ? cause->in : trouble->in, "%s%s%s.%s%s", opening,
                                   !cause->reason              ? ""
                                   : explains && cause->likely ? ", most likely because "
                                                               : " because ",
                                   cause->reason ? cause->reason : "", cause->candidates ? " " : "",
                                   cause->candidates ? cause->candidates : "");

    if (explains && qp->failure)
        finding_add_values(found, V_STATUS V_VENDOR_ERR, qp->failure->status,
                           qp->failure->vendor_error);
    if (explains && trouble->request.ambiguous)
        finding_append(found,
                       " Several requests had its wr_id, so another may be the one that failed.");
    if (!explains && cause->only_note)
        found->severity = SEVERITY_NOTE;
    if (cause->advice)
        found->advice = cause->advice;
    if (qp->end)
        found->stream = KNOWN(pairing_stream(in->pairing, qp->end));
    return found;
}

static const char *cause_key(const inquiry *in, const diagnosis *cause)
{
    return say(in, "%d\n%s\n%s\n%s", cause->kind, cause->variant ? cause->variant : "",
               cause->culprit ? cause->culprit->process->program : "",
               cause->caller ? cause->caller : "");
}

finding *finding_for(const inquiry *in, const diagnosis *cause)
{
    return wmem_map_lookup(in->causes, cause_key(in, cause));
}

finding *record_diagnosis(const inquiry *in, const recorded_qp *qp, const diagnosis *cause,
                          bool explains)
{
    const recorded_qp *culprit = cause->culprit;
    finding *found = finding_for(in, cause);

    if (found) {
        found->count++;
        if (explains || !cause->only_note)
            found->severity = MAX(found->severity, finding_kinds[cause->kind].severity);
    } else {
        found = raise_finding(in, qp, cause, explains);
        wmem_map_insert(in->causes, wmem_strdup(in->result->scope, cause_key(in, cause)), found);
    }
    finding_add_frame(found, cause->in);
    finding_add_frame(found, cause->also_in);
    add_qp_place(in, found, culprit, cause->caller);
    add_qp_place(in, found, qp, NULL);
    add_qp_place(in, found, peer_of(in, qp), NULL);
    if (culprit)
        notes_on(in, culprit)->blamed |= kind_bit(cause->kind);
    if (explains)
        take_symptom(in, found, qp);
    return found;
}
