/* Why an object could not be made: sizes, against the limits that the adapter reported.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

/* Returns true when the size is known to fit. */
static bool check_size(call_review *review, const char *name, const field_value *size,
                       const char *limit_name, const field_value *limit)
{
    const verbs_device *device = review->frame->context->device;

    if (!size->seen || !limit->seen)
        return false;
    if (size->number > limit->number)
        explain(review, FINDING_ABOVE_LIMIT, device->caps_in,
                "%s is %" PRIu64 ", and %s reports %s %" PRIu64 ".", name, size->number,
                device->name, limit_name, limit->number);
    return size->number <= limit->number;
}

#define CHECK(part, size, limit) check_size(review, #size, &call->part.size, #limit, &caps->limit)

/* No query reports the largest inline size, so it can only be suspected. */
static void suspect_inline(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_device *device = review->frame->context->device;
    uint64_t type = call->qp.qp_type.number;

    if (call->error == EINVAL && type >= QPT_RC && type <= QPT_UD &&
        call->qp.max_inline_data.number > device->largest_inline[type])
        explain(review, FINDING_INLINE_SIZE, device->caps_in,
                "Suspect max_inline_data %" PRIu64 ": every other size is within what %s "
                "reports, and no query gives this limit. Try a smaller one.",
                call->qp.max_inline_data.number, device->name);
}

static void check_qp(call_review *review, const verbs_device_caps *caps)
{
    const verbs_call *call = review->call;
    bool fits = true;

    if (VALUE_IS(call->qp.qp_type, QPT_XRC_TGT))
        return;
    fits &= CHECK(qp, max_send_wr, max_qp_wr);
    fits &= CHECK(qp, max_send_sge, max_sge);
    if (!verbs_object_of(review->frame, VERBS_SRQ) && !VALUE_IS(call->qp.qp_type, QPT_XRC_INI)) {
        fits &= CHECK(qp, max_recv_wr, max_qp_wr);
        fits &= CHECK(qp, max_recv_sge, max_sge);
    }
    if (fits)
        suspect_inline(review);
}

static void check_sizes(call_review *review, const verbs_device_caps *caps)
{
    const verbs_call *call = review->call;

    if (call_creates(call, VERBS_QP))
        check_qp(review, caps);
    if (call_creates(call, VERBS_CQ) || call->verb == VERB_RESIZE_CQ)
        CHECK(cq, cqe, max_cqe);
    if (call_creates(call, VERBS_SRQ))
        CHECK(srq, max_sge, max_srq_sge);
    if (call_creates(call, VERBS_SRQ) ||
        (call->verb == VERB_MODIFY_SRQ && HAS_BITS(call->srq.attr_mask, SRQ_MAX_WR)))
        CHECK(srq, max_wr, max_srq_wr);
    if (call->verb == VERB_REG_MR && !HAS_BITS(call->mr.access_flags, ACCESS_ON_DEMAND))
        CHECK(mr, length, max_mr_size);
    if (call_sets(call, QP_MAX_QP_RD_ATOMIC))
        CHECK(qp, max_rd_atomic, max_qp_init_rd_atom);
    if (call_sets(call, QP_MAX_DEST_RD_ATOMIC))
        CHECK(qp, max_dest_rd_atomic, max_qp_rd_atom);
}

static void check_vector(call_review *review, const verbs_device *device)
{
    const field_value *vector = &review->call->cq.comp_vector;

    if (vector->seen && device->comp_vectors_in &&
        vector->number >= device->caps->num_comp_vectors.number)
        explain(review, FINDING_ABOVE_LIMIT, device->comp_vectors_in,
                "comp_vector is %" PRIu64 ", and %s has %" PRIu64 " vectors, numbered from 0.",
                vector->number, device->name, device->caps->num_comp_vectors.number);
}

void explain_sizes(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_device *device = review->frame->context->device;

    if (call->error == EPERM && call_creates(call, VERBS_QP) &&
        VALUE_IS(call->qp.qp_type, QPT_RAW_PACKET))
        explain(review, FINDING_NEEDS_PRIVILEGE, 0, "A raw packet QP needs CAP_NET_RAW.");
    if (call->error == EINVAL)
        check_vector(review, device);

    /* Some drivers answer ENOMEM for a queue that is too long. */
    if (call->error != EINVAL && (call->error != ENOMEM || call->verb != VERB_CREATE))
        return;
    if (device->caps_in)
        check_sizes(review, device->caps);
    else if (call->cq.cqe.seen || call->qp.max_send_wr.seen || call->srq.max_wr.seen)
        explain_lacking(review, "the adapter's limits (record ibv_devinfo on the same host first)");
}
