/* Why the peer refused a request, or why a request failed on its own adapter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

#include "model/connections/regions.h"

#define ATOMIC_ALIGNMENT 8
#define DATA_PATH_ADVICE                                                                           \
    "Record both ends with rdmadump --data-path, which keeps the failed request's addresses, "     \
    "lengths and keys."

static void explain_rnr(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    const recorded_qp *peer = peer_of(in, qp);

    *found = (diagnosis){FINDING_RECEIVER_NOT_READY, "the peer had no receive posted",
                         .culprit = peer, .also_in = qp->rnr_retry.in};
    if (!qp->rnr_retry.in)
        return;
    found->candidates = say(in, "Its rnr_retry is " V_RNR_RETRY ".", qp->rnr_retry.value);
    if (!peer || !peer->min_rnr_timer.in)
        return;

    int64_t wait = (int64_t)rnr_timer_ns(peer->min_rnr_timer.value);
    found->candidates =
        say(in,
            "With rnr_retry " V_RNR_RETRY " and the peer's min_rnr_timer " V_MIN_RNR_TIMER
            " (%s), it gave the peer %s to post one.",
            qp->rnr_retry.value, peer->min_rnr_timer.value, say_duration(in, "rnr_wait", wait),
            say_duration(in, "seconds_waited", wait * (qp->rnr_retry.value % 8)));
    found->advice = "Post receives before the peer sends. An rnr_retry of 7 waits for ever.";
}

/* The receiver says so, or the lengths of the two requests do. `sender` may be NULL. */
static bool check_receive_length(const inquiry *in, const recorded_qp *sender,
                                 const recorded_qp *receiver, diagnosis *found)
{
    const work_request *sent = sender ? &notes_on(in, sender)->trouble.request : NULL;
    const failed_completion *failure = receiver->failure;

    if (!failure || (failure->request.operation && failure->request.operation != OPERATION_RECEIVE))
        return false;

    bool both_lengths = sent && sent->has_length && failure->request.has_length;
    if (both_lengths ? sent->length <= failure->request.length : failure->status != WC_LOC_LEN_ERR)
        return false;

    const char *message =
        both_lengths ? say(in, "the message, of " V_LENGTH " bytes,", sent->length) : "the message";
    *found = (diagnosis){
        FINDING_RECEIVE_TOO_SHORT,
        say(in, "%s is longer than the %sreceive%s", message, sender ? "peer's " : "",
            failure->request.has_length ? say(in, ", of " V_RECEIVE_LENGTH, failure->request.length)
                                        : ""),
        /* A send that is too long for its port gets the same status. */
        .likely = !sender && !failure->request.operation, .culprit = receiver, .in = failure->in};
    return true;
}

static bool explain_invalid(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    const recorded_qp *peer = peer_of(in, qp);
    const work_request *request = &notes_on(in, qp)->trouble.request;
    bool may_read = !request->operation || request->operation == OPERATION_READ ||
                    request->operation == OPERATION_ATOMIC;

    if (request->operation == OPERATION_ATOMIC && request->has_remote &&
        request->remote.address % ATOMIC_ALIGNMENT) {
        *found =
            (diagnosis){FINDING_REMOTE_ERROR,
                        say(in, "its address, " V_MEMORY_ADDRESS ", is not a multiple of eight",
                            request->remote.address),
                        .advice = "Align the target of an atomic operation to 8 bytes.",
                        .culprit = qp, .variant = "alignment"};
        return true;
    }
    if (!peer)
        return false;

    bool one_packet =
        request->has_length &&
        request->length <= ib_mtu_bytes(MIN(qp->path_mtu.value, peer->path_mtu.value));
    if (access_needed(request->operation) && check_qp_access(in, qp, qp, found))
        return true;
    return (!one_packet &&
            (check_path_mtu(in, qp, qp, found) || check_path_mtu(in, qp, peer, found))) ||
           (!request->operation && check_qp_access(in, qp, qp, found)) ||
           (may_read && check_read_depth(in, qp, qp, found));
}

static const char *remote_candidates(const inquiry *in, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(in, qp);
    const symptom *trouble = &notes_on(in, qp)->trouble;

    if (trouble->status == WC_REM_INV_REQ_ERR)
        return "The message may be longer than the peer's receive, the peer's QP may not allow the "
               "operation or so many RDMA reads at once, or the two path MTUs may differ.";
    if (trouble->status == WC_REM_OP_ERR)
        return "The peer's receive could not take the message: it is too short, or names memory "
               "that the peer's QP may not write.";

    const char *text = trouble->request.has_remote
                           ? say(in, "Its rkey " V_RKEY, trouble->request.remote.key)
                           : "Its rkey";
    text = say(in,
               "%s may be wrong or deregistered, its range may lie outside the region, or the "
               "region may not allow the operation.",
               text);
    if (!peer)
        return say(in, "%s The peer is not in the capture.", text);

    uint32_t allowed = regions_of_pd(in->model->regions, peer->pd)->access & ACCESS_ANY_REMOTE;
    return allowed ? say(in, "%s The peer's regions allow %s.", text, say_access(in, allowed))
                   : text;
}

void explain_refusal(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    const recorded_qp *peer = peer_of(in, qp);
    const symptom *trouble = &notes_on(in, qp)->trouble;
    bool is_access = trouble->status == WC_REM_ACCESS_ERR;

    if (trouble->status == WC_RNR_RETRY_EXC_ERR) {
        explain_rnr(in, qp, found);
        return;
    }
    if (is_access ? check_qp_access(in, qp, qp, found) || explain_remote_keys(in, qp, found)
                  : peer && check_receive_length(in, qp, peer, found))
        return;
    if (trouble->status == WC_REM_INV_REQ_ERR && explain_invalid(in, qp, found))
        return;
    if (trouble->status == WC_REM_OP_ERR && peer && explain_local_keys(in, qp, peer, found))
        return;
    *found = (diagnosis){is_access ? FINDING_REMOTE_ACCESS : FINDING_REMOTE_ERROR,
                         .candidates = remote_candidates(in, qp),
                         .advice = peer && trouble->request.has_remote ? NULL : DATA_PATH_ADVICE,
                         .culprit = qp, .variant = say(in, "%u", trouble->status)};
}

void explain_local_failure(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    const failed_completion *failure = qp->failure;
    bool is_protection = failure->status == WC_LOC_PROT_ERR;
    /* Soft-RoCE gives this status for a key that it does not find. */
    bool may_be_key =
        failure->status == WC_LOC_QP_OP_ERR && qp->context && qp->context->driver == DRIVER_ID_RXE;

    if (check_receive_length(in, NULL, qp, found) ||
        ((is_protection || may_be_key) && explain_local_keys(in, qp, qp, found)))
        return;
    *found =
        (diagnosis){is_protection ? FINDING_LOCAL_ACCESS : FINDING_FAILED_COMPLETION, .culprit = qp,
                    .caller = failure->caller, .variant = say(in, "%u", failure->status)};
    if (is_protection || may_be_key) {
        found->candidates = say(in,
                                "Its lkey may be wrong, deregistered or of another PD, its buffer "
                                "may lie outside the region, or the region may lack LOCAL_WRITE.%s",
                                may_be_key ? " Or it was a receive that is too short." : "");
        found->advice = failure->request.local_count ? NULL : DATA_PATH_ADVICE;
    } else {
        found->candidates = say(in, "Its vendor error is " V_VENDOR_ERR ".%s",
                                failure->vendor_error, say_counters(in, qp));
    }
}
