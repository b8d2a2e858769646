/* Why memory could not be registered: the checks of ib_check_mr_access() and ib_umem_get().
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include "abi/record.h"

#define RAISE_LIMIT "Raise it with ulimit -l, where the job is started."

#define SMALLEST_PAGE 4096

/* The drivers whose queues live in the program's memory, pinned like a memory region. */
#define PINS_QUEUES                                                                                \
    (BY_MLX5 | BY_MLX4 | BY_BNXT_RE | BY_VMW_PVRDMA | BY_QEDR | BY_HNS | BY_ERDMA | BY_MANA)

/* Generous sizes of one entry. They only rule out a limit that is far away. */
#define COMPLETION_BYTES 128
#define SEND_REQUEST_BYTES 1024
#define RECEIVE_REQUEST_BYTES 512

static uint64_t page_size(const verbs_call *call)
{
    return call->memlock.page_size.number;
}

static bool limit_binds(const verbs_call *call)
{
    return page_size(call) && call->memlock.limit.number < RECORD_NOT_KNOWN &&
           !(call->memlock.flags.number & RECORD_CAP_IPC_LOCK);
}

static bool pinned_known(const verbs_call *call)
{
    return call->memlock.pinned.number < RECORD_NOT_KNOWN;
}

/* The kernel counts whole pages. */
static bool passes_limit(const verbs_call *call, uint64_t more_pages)
{
    uint64_t limit = call->memlock.limit.number / page_size(call);
    uint64_t pinned = pinned_known(call) ? call->memlock.pinned.number / page_size(call) : 0;

    return pinned > limit || more_pages > limit - pinned;
}

static const char *limit_text(call_review *review)
{
    const verbs_call *call = review->call;
    const char *limit = verbs_size_text(review->scratch, call->memlock.limit.number);

    if (!pinned_known(call) || !call->memlock.pinned.number)
        return limit;
    return wmem_strdup_printf(review->scratch, "%s, of which %s is pinned already", limit,
                              verbs_size_text(review->scratch, call->memlock.pinned.number));
}

static void explain_zero_limit(call_review *review)
{
    if (review->call->error == EPERM && limit_binds(review->call) &&
        !review->call->memlock.limit.number)
        explain(review, FINDING_MEMLOCK, 0,
                "The locked-memory limit is 0, so nothing may be pinned. " RAISE_LIMIT);
}

static void explain_pinning(call_review *review)
{
    const verbs_call *call = review->call;
    uint64_t start = call->mr.start.number, length = call->mr.length.number;
    bool writable = HAS_BITS(call->mr.access_flags, ACCESS_LOCAL_WRITE | ACCESS_REMOTE_WRITE |
                                                        ACCESS_REMOTE_ATOMIC | ACCESS_MW_BIND);

    explain_zero_limit(review);
    if (call->error == ENOMEM && !call->memlock.limit.seen)
        explain_lacking(review, "the locked-memory limit");
    if (call->error == ENOMEM && limit_binds(call) && length && start + length > start) {
        uint64_t pages = (start + length - 1) / page_size(call) - start / page_size(call) + 1;
        if (passes_limit(call, pages))
            explain(review, FINDING_MEMLOCK, 0,
                    "This needs %s pinned, and the locked-memory limit is %s. " RAISE_LIMIT,
                    verbs_size_text(review->scratch, pages * page_size(call)), limit_text(review));
    }
    if (call->error == EFAULT)
        explain(review, FINDING_CANNOT_PIN, 0,
                "The %s at 0x%" PRIx64 " cannot be pinned%s: some of it is unmapped%s, or is not "
                "ordinary memory (GPU memory needs a peer-memory module or a DMA-BUF).",
                verbs_size_text(review->scratch, length), start, writable ? " for writing" : "",
                writable ? ", read-only or a shared mapping of a file" : "");
    if (call->error == EINVAL && start + length < start)
        explain(review, FINDING_BAD_RANGE, 0,
                "%" PRIu64 " bytes at 0x%" PRIx64 " run past the end of the address space.", length,
                start);
    if (call->error == EINVAL && !length && start % SMALLEST_PAGE == 0)
        explain(review, FINDING_BAD_RANGE, 0, "The length is 0.");
}

static void explain_iova(call_review *review)
{
    const verbs_call *call = review->call;

    if (call->error == EINVAL && call->mr.iova.seen &&
        call->mr.iova.number % SMALLEST_PAGE != call->mr.start.number % SMALLEST_PAGE)
        explain(review, FINDING_BAD_RANGE, 0,
                "The address 0x%" PRIx64 " and the iova 0x%" PRIx64
                " must have the same offset in a page.",
                call->mr.start.number, call->mr.iova.number);
}

static void explain_access(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_device *device = review->frame->context->device;
    uint64_t access = call->mr.access_flags.number;

    if (call->error == EINVAL && (access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC)) &&
        !(access & ACCESS_LOCAL_WRITE))
        explain(review, FINDING_NEEDS_LOCAL_WRITE, 0,
                "The access flags 0x%" PRIx64 " have IBV_ACCESS_REMOTE_%s, which needs "
                "IBV_ACCESS_LOCAL_WRITE too.",
                access, access & ACCESS_REMOTE_WRITE ? "WRITE" : "ATOMIC");

    /* Linux 6.1 answers EINVAL, and 6.12 EOPNOTSUPP. */
    if (!(access & ACCESS_ON_DEMAND) || (call->error != EINVAL && call->error != EOPNOTSUPP))
        return;
    if (!device->caps || !device->caps->odp_general_caps.seen)
        explain_lacking(review, "whether the adapter has on-demand paging (query_device)");
    else if (!(device->caps->odp_general_caps.number & ODP_SUPPORT))
        explain(review, FINDING_NO_ODP, device->caps_in,
                "IBV_ACCESS_ON_DEMAND was asked of %s, which reports no on-demand paging.",
                device->name);
}

void explain_registration(call_review *review)
{
    const verbs_call *call = review->call;
    bool again = call->verb == VERB_REREG_MR;

    if (call->verb == VERB_REG_MR || call_creates(call, VERBS_MR) ||
        (again && HAS_BITS(call->mr.rereg_flags, REREG_ACCESS)))
        explain_access(review);
    if (!call->mr.start.seen || !call->mr.length.seen)
        return;
    if (call->verb == VERB_REG_MR || (again && HAS_BITS(call->mr.rereg_flags, REREG_TRANSLATION))) {
        explain_iova(review);
        if (!HAS_BITS(call->mr.access_flags, ACCESS_ON_DEMAND))
            explain_pinning(review);
    }
}

void explain_queue_memory(call_review *review)
{
    const verbs_call *call = review->call;
    bool queue = call_creates(call, VERBS_CQ) || call_creates(call, VERBS_QP) ||
                 call_creates(call, VERBS_SRQ) || call_creates(call, VERBS_WQ) ||
                 call->verb == VERB_RESIZE_CQ;

    if (!queue || !DRIVER_IN(review->frame->context->driver, PINS_QUEUES) || !limit_binds(call) ||
        has_cause(review))
        return;
    explain_zero_limit(review);

    /* Drivers round a queue up to a power of two, and pin a doorbell page beside it. */
    uint64_t most =
        2 *
        (call->cq.cqe.number * COMPLETION_BYTES + call->qp.max_send_wr.number * SEND_REQUEST_BYTES +
         (call->qp.max_recv_wr.number + call->srq.max_wr.number) * RECEIVE_REQUEST_BYTES);
    if (call->error == ENOMEM && passes_limit(call, most / page_size(call) + 2))
        explain(review, FINDING_MEMLOCK, 0,
                "Probably the locked-memory limit: this adapter's queues are pinned too, and the "
                "limit is %s. " RAISE_LIMIT,
                limit_text(review));
}
