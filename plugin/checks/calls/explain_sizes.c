/* Why an object could not be made: its sizes, against the limits that its driver applies.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain_sizes.h"

/* These refuse every size with EINVAL, so their ENOMEM means that something ran out. */
#define REFUSES_WITH_EINVAL (BY_EFA | BY_RXE | BY_IRDMA | BY_BNXT_RE)
/* Only these drivers' kernel halves can be the first to refuse an inline size. libirdma and libefa
 * check it before they call, and mlx5's kernel half never looks at it. */
#define CHECKS_INLINE                                                                              \
    (BY_RXE | BY_SIW | BY_BNXT_RE | BY_ERDMA | BY_QEDR | BY_CXGB4 | BY_OCRDMA | BY_MTHCA)
#define CHECKS_REGION_SIZE (BY_IRDMA | BY_BNXT_RE | BY_VMW_PVRDMA | BY_ERDMA)
#define BNXT_RE_MAX_INLINE 96

bool check_size(size_check *check, const char *name, const field_value *size,
                const char *limit_name, const field_value *limit)
{
    call_review *review = check->review;

    if (!size->seen || !limit->seen)
        return false;
    if (size->number > limit->number)
        explain_apart(explain(review, check->kind, check->limits.in,
                              WORD("size") " is " V_ASKED ", and %s reports %s " V_LIMIT ".", name,
                              size->number, device_name(review), limit_name, limit->number),
                      "%s", name);
    return size->number <= limit->number;
}

/* No query reports the largest inline size, so it can only be suspected. */
static void suspect_inline(const size_check *check)
{
    call_review *review = check->review;
    const verbs_call *call = review->call;
    uint64_t type = call->qp.qp_type.number, size = call->qp.max_inline_data.number;

    if (call->error != EINVAL || type < QPT_RC || type > QPT_UD ||
        !driver_in(review, CHECKS_INLINE) ||
        (driver_in(review, BY_BNXT_RE) && size <= BNXT_RE_MAX_INLINE))
        return;
    if (size > review->frame->context->device->largest_inline[type])
        explain_advice(
            explain(review, FINDING_INLINE_SIZE, check->limits.in,
                    "Suspect max_inline_data " V_ASKED
                    ": every other size is within what %s reports, and no query gives this limit.",
                    size, device_name(review)),
            "Try a smaller one.");
}

bool check_qp_sizes(size_check *check)
{
    const call_review *review = check->review;
    const verbs_call *call = review->call;
    const verbs_device_caps *caps = check->limits.caps;
    bool receives =
        !verbs_object_of(review->frame, VERBS_SRQ) && !VALUE_IS(call->qp.qp_type, QPT_XRC_INI);
    bool fits = true;

    if (VALUE_IS(call->qp.qp_type, QPT_XRC_TGT))
        return false;
    /* query_device gives the smaller of the two queues' limits, and efa's differ widely. */
    if (driver_in(review, BY_EFA)) {
        fits &= CHECK_SIZE(qp, max_send_wr, max_sq_wr);
        fits &= CHECK_SIZE(qp, max_send_sge, max_sq_sge);
        fits &= CHECK_SIZE(qp, max_recv_wr, max_rq_wr);
        fits &= CHECK_SIZE(qp, max_recv_sge, max_rq_sge);
        return fits;
    }
    /* mlx5 takes more entries than it reports, as long as the request fits a descriptor. */
    bool counts_entries = !driver_in(review, BY_MLX5);
    fits &= CHECK_SIZE(qp, max_send_wr, max_qp_wr);
    fits &= !counts_entries || CHECK_SIZE(qp, max_send_sge, max_sge);
    fits &= !receives || CHECK_SIZE(qp, max_recv_wr, max_qp_wr);
    fits &= !receives || !counts_entries || CHECK_SIZE(qp, max_recv_sge, max_sge);
    return fits;
}

void check_queue_sizes(size_check *check)
{
    call_review *review = check->review;
    const verbs_call *call = review->call;
    const verbs_device_caps *caps = check->limits.caps;

    if (call_creates(call, VERBS_CQ) || call->verb == VERB_RESIZE_CQ)
        CHECK_SIZE(cq, cqe, max_cqe);
    if (call_creates(call, VERBS_SRQ))
        CHECK_SIZE(srq, max_sge, max_srq_sge);
    if (call_creates(call, VERBS_SRQ) ||
        (call->verb == VERB_MODIFY_SRQ && HAS_BITS(call->srq.attr_mask, SRQ_MAX_WR)))
        CHECK_SIZE(srq, max_wr, max_srq_wr);
}

static void check_sizes(size_check *check)
{
    const call_review *review = check->review;
    const verbs_call *call = review->call;
    const verbs_device_caps *caps = check->limits.caps;

    /* libirdma has checked a QP's sizes by now, and rounded them up past what is reported. */
    if (call_creates(call, VERBS_QP) && !driver_in(review, BY_IRDMA) && check_qp_sizes(check))
        suspect_inline(check);
    check_queue_sizes(check);
    if (call->verb == VERB_REG_MR && driver_in(review, CHECKS_REGION_SIZE))
        CHECK_SIZE(mr, length, max_mr_size);
    /* bnxt_re lowers this one to its limit. */
    if (call_sets(call, QP_MAX_QP_RD_ATOMIC) && !driver_in(review, BY_BNXT_RE))
        CHECK_SIZE(qp, max_rd_atomic, max_qp_init_rd_atom);
    if (call_sets(call, QP_MAX_DEST_RD_ATOMIC))
        CHECK_SIZE(qp, max_dest_rd_atomic, max_qp_rd_atom);
}

static void check_vector(call_review *review)
{
    const verbs_device *device = review->frame->context->device;
    const field_value *vector = &review->call->cq.comp_vector;

    if (vector->seen && device->comp_vectors_in &&
        vector->number >= device->caps->num_comp_vectors.number)
        explain(review, FINDING_ABOVE_LIMIT, device->comp_vectors_in,
                "comp_vector is " V_ASKED ", and %s has " V_LIMIT " vectors, numbered from 0.",
                vector->number, device->name, device->caps->num_comp_vectors.number);
}

void check_empty_queue(call_review *review)
{
    if (review->call->error == EINVAL && VALUE_IS(review->call->cq.cqe, 0))
        explain(review, FINDING_EMPTY_QUEUE, 0,
                "cqe is " VALUE("asked", "0") ", and a CQ needs at least one entry.");
}

void explain_sizes(call_review *review)
{
    const verbs_call *call = review->call;

    if (call->error == EINVAL)
        check_vector(review);
    check_empty_queue(review);

    /* Some drivers answer ENOMEM for a queue that is too long, and bnxt_re for such a region. */
    bool may_be_size =
        call->error == EINVAL ||
        (call->error == ENOMEM && call->verb == VERB_CREATE &&
         !driver_in(review, REFUSES_WITH_EINVAL)) ||
        (call->error == ENOMEM && call->verb == VERB_REG_MR && driver_in(review, BY_BNXT_RE));
    if (!may_be_size)
        return;

    size_check check = {review, FINDING_ABOVE_LIMIT, limits_of(review)};
    if (check.limits.in)
        check_sizes(&check);
    else if (call->cq.cqe.seen || call->qp.max_send_wr.seen || call->srq.max_wr.seen)
        explain_lacking(review, "the adapter's limits (record ibv_devinfo on the same host first)");
}
