/* The verdict on connections and completions: a cause for each failure, then the mismatches that
 * no failure has shown.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

#include "base/text.h"

static uint32_t status_of_nak(uint8_t syndrome)
{
    return syndrome == NAK_INVALID_REQUEST    ? WC_REM_INV_REQ_ERR
           : syndrome == NAK_REMOTE_ACCESS    ? WC_REM_ACCESS_ERR
           : syndrome == NAK_REMOTE_OPERATION ? WC_REM_OP_ERR
                                              : 0;
}

static symptom symptom_of(const inquiry *in, const recorded_qp *qp)
{
    const refused_request *refused = qp->end ? end_current(qp->end)->refused : NULL;
    const recorded_qp *peer = peer_of(in, qp);
    uint32_t event = peer && peer->error_event.in ? peer->error_event.value : EVENT_QP_FATAL;
    symptom trouble = {0};

    if (qp->failure)
        trouble = (symptom){SHOWN_BY_COMPLETION, qp->failure->in, qp->process->host,
                            qp->failure->status, qp->failure->request};
    else if (refused && status_of_nak(refused->syndrome))
        trouble = (symptom){SHOWN_BY_PACKETS, refused->nak_in,
                            .status = status_of_nak(refused->syndrome)};
    else if (event == EVENT_QP_ACCESS_ERR || event == EVENT_QP_REQ_ERR)
        trouble =
            (symptom){SHOWN_BY_PEER_EVENT, peer->error_event.in, peer->process->host,
                      .status = event == EVENT_QP_REQ_ERR ? WC_REM_INV_REQ_ERR : WC_REM_ACCESS_ERR};

    /* The packet shows the request as the peer saw it, without --data-path. */
    if (refused && refused->operation && trouble.status == status_of_nak(refused->syndrome)) {
        trouble.request.operation = refused->operation;
        if (refused->has_key) {
            trouble.request.ambiguous = false;
            trouble.request.has_remote = trouble.request.has_length = true;
            trouble.request.remote =
                (memory_range){refused->address, refused->length, refused->rkey};
            trouble.request.length = refused->length;
        }
    }
    return trouble;
}

static bool was_refused(const symptom *trouble)
{
    return trouble->request.operation != OPERATION_RECEIVE &&
           (trouble->status == WC_REM_INV_REQ_ERR || trouble->status == WC_REM_ACCESS_ERR ||
            trouble->status == WC_REM_OP_ERR || trouble->status == WC_RNR_RETRY_EXC_ERR);
}

/* A refusal puts both QPs in the error state, so it accounts for the peer's failure too. */
static void judge_refusal(const inquiry *in, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(in, qp);
    const qp_notes *notes = notes_on(in, qp);
    diagnosis cause;

    if (notes->finding || !was_refused(&notes->trouble))
        return;
    explain_refusal(in, qp, &cause);

    finding *found = record_diagnosis(in, qp, &cause, true);
    if (peer && !notes_on(in, peer)->finding && notes->trouble.status != WC_RNR_RETRY_EXC_ERR)
        account_for(in, found, peer);
}

static void judge_other_failure(const inquiry *in, const recorded_qp *qp)
{
    const qp_notes *notes = notes_on(in, qp);
    diagnosis cause;

    if (notes->finding || !notes->trouble.source)
        return;
    if (notes->trouble.status != WC_RETRY_EXC_ERR)
        explain_local_failure(in, qp, &cause);
    else if (!explain_unreachable(in, qp, &cause))
        return;
    record_diagnosis(in, qp, &cause, true);
}

/* A flush came while the QP was connected, and before the call that ended it had begun. */
static bool flushed_unasked(const inquiry *in, const recorded_qp *qp)
{
    const frame_log *frames = in->known->frames;
    int64_t flushed = frame_log_time(frames, qp->flushed_in);

    return qp->flushed_in && recorded_whole(in, qp, qp->first_in) &&
           flushed > frame_log_time(frames, qp->rtr_in) &&
           (!qp->ending.in || flushed < frame_log_time(frames, qp->ending.in) - qp->ending_took);
}

/* A QP is in the error state, its program did not put it there, and no failure says why. */
static void judge_error_state(const inquiry *in, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(in, qp);
    bool flushed = flushed_unasked(in, qp);
    uint32_t seen_in = qp->seen_in_error_in ? qp->seen_in_error_in : flushed ? qp->flushed_in : 0;

    if (!seen_in || notes_on(in, qp)->finding || qp->moved_by_kernel || qp->error_event.in)
        return;
    if (peer && notes_on(in, peer)->finding) {
        account_for(in, notes_on(in, peer)->finding, qp);
        return;
    }

    diagnosis cause = {
        FINDING_FAILED_COMPLETION,
        .outlook = qp->listed ? "is in the error state"
                              : "is in the error state, though its program did not move it there",
        .candidates = qp->listed ? "A request failed, or its owner is closing the connection."
                                 : "So the connection failed: one of its requests did, or it "
                                   "refused one of its peer's.",
        .only_note = qp->listed,
        .culprit = qp,
        .variant = qp->listed ? "listed in error" : "in error",
        .in = seen_in};
    if (flushed && qp->context && qp->context->driver == DRIVER_ID_RXE)
        cause.candidates = say(
            in, "%s Newer soft-RoCE reports a send with a wrong lkey or buffer only as flushed.",
            cause.candidates);

    finding *found = record_diagnosis(in, qp, &cause, false);
    /* A snapshot is taken of a job that hangs, for which this is the likely reason. */
    found->severity = MAX(found->severity, SEVERITY_WARNING);
    notes_on(in, qp)->finding = found;
}

static void judge_attributes(const inquiry *in, const recorded_qp *qp)
{
    static mismatch_check *const checks[] = {check_types,     check_dest_qpn, check_destination,
                                             check_psn,       check_path_mtu, check_read_depth,
                                             check_qp_access, check_readiness};
    diagnosis cause;

    for (size_t i = 0; qp->end && i < G_N_ELEMENTS(checks); i++) {
        if (checks[i](in, qp, qp, &cause) &&
            !(notes_on(in, cause.culprit)->blamed & kind_bit(cause.kind)))
            record_diagnosis(in, qp, &cause, false);
    }
}

static void for_each_qp(const inquiry *in, void (*judge)(const inquiry *, const recorded_qp *))
{
    for (unsigned i = 0; i < qps_count(in->model); i++) {
        judge(in, qps_at(in->model, i));
        wmem_free_all(in->scratch);
    }
}

static void note_symptom(const inquiry *in, const recorded_qp *qp)
{
    notes_on(in, qp)->trouble = symptom_of(in, qp);
}

static void state_coverage(const inquiry *in)
{
    unsigned paired = 0, alone = 0, watched = 0, unwatched = 0, listed = 0;

    for (unsigned i = 0; i < qps_count(in->model); i++) {
        const recorded_qp *qp = qps_at(in->model, i), *peer = peer_of(in, qp);

        paired += peer && peer->index >= i;
        alone += !peer && qp->rtr_in;
        listed += peer && qp->listed;
        watched += qp->watched;
        /* The verdict on calls speaks of those that were made with DEVX. */
        unwatched +=
            !qp->watched && !qp->by_devx && qp->state.value != QPS_RESET && qp_transport(qp);
    }
    if (paired)
        verdict_judged(in->result, TOPIC_CONNECTIONS);
    else if (alone && !in->result->topics[TOPIC_CONNECTIONS].judged)
        verdict_not_judged(in->result, TOPIC_CONNECTIONS,
                           "The capture has only one end of each connection.",
                           "rdmadump -w %h.pcap -- COMMAND on each host, then rdmashark *.pcap");
    if (paired && alone)
        verdict_add_caveat(in->result, TOPIC_CONNECTIONS, "The peers of %s are not in the capture.",
                           text_count(in->scratch, alone, "QP", "QPs"));
    if (listed)
        verdict_add_caveat(in->result, TOPIC_CONNECTIONS,
                           "A snapshot shows no MTUs, first PSNs or access flags to compare.");

    if (watched)
        verdict_judged(in->result, TOPIC_COMPLETIONS);
    else if (unwatched)
        verdict_not_judged(in->result, TOPIC_COMPLETIONS,
                           "The recorder did not see this program's completions.", NULL);
    if (watched && unwatched)
        verdict_add_caveat(in->result, TOPIC_COMPLETIONS,
                           "The completions of %s could not be seen.",
                           text_count(in->scratch, unwatched, "QP", "QPs"));
}

static void count_connections(const inquiry *in)
{
    const connection_model *model = in->known->connections;
    unsigned count = 0;

    for (unsigned stream = 0; stream < connections_count(model); stream++)
        count += !connections_at(model, stream)->joined && in->pairing->streams[stream] == stream;
    verdict_add_extent(in->result, count, "connection", "connections");
}

void judge_connections(const analysis *known, verdict *result)
{
    const qp_model *model = known->connections->qps;
    unsigned earlier_findings = finding_list_count(result->findings);
    inquiry in = {known,
                  result,
                  model,
                  pairing_make(model, known->frames, result->scope),
                  wmem_allocator_new(WMEM_ALLOCATOR_BLOCK_FAST),
                  wmem_alloc0_array(result->scope, qp_notes, qps_count(model) + 1),
                  wmem_map_new(result->scope, wmem_str_hash, g_str_equal),
                  wmem_map_new(result->scope, wmem_str_hash, g_str_equal),
                  keymap_new(result->scope),
                  keymap_new(result->scope)};

    for_each_qp(&in, note_symptom);
    take_wire_symptoms(&in, earlier_findings);
    for_each_qp(&in, judge_refusal);
    for_each_qp(&in, judge_other_failure);
    trace_departures(&in);
    for_each_qp(&in, judge_error_state);
    for_each_qp(&in, judge_attributes);
    check_port_counters(&in, earlier_findings);
    merge_earlier_findings(&in, earlier_findings);
    count_connections(&in);
    state_coverage(&in);
    wmem_destroy_allocator(in.scratch);
}
