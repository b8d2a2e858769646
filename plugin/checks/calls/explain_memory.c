/* Why memory could not be registered: the checks of ib_check_mr_access() and ib_umem_get().
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include "abi/record.h"
#include "model/objects/call_sites.h"

#define V_ACCESS HEX("access")
#define V_ALIKE NUMBER("alike")
#define V_IOVA ADDRESS("iova")
#define V_BARE_LENGTH NUMBER("length")
#define V_LENGTH BYTES("length")
#define V_ZERO_LIMIT VALUE("limit", "0")
#define V_REGIONS NUMBER("regions")
#define V_SIZE BYTES("size")

#define SMALLEST_PAGE 4096
/* Fewer live regions than this are not worth a sentence. */
#define MANY_REGIONS 10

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
    const char *limit = wmem_strdup_printf(review->scratch, BYTES("limit"),
                                           WITH_UNIT(review, call->memlock.limit.number));

    if (!pinned_known(call) || !call->memlock.pinned.number)
        return limit;
    return wmem_strdup_printf(review->scratch, "%s, of which " BYTES("pinned") " is pinned already",
                              limit, WITH_UNIT(review, call->memlock.pinned.number));
}

/* A leak reaches any limit in the end, so say what holds the memory. */
static call_cause *name_holders(call_review *review, call_cause *cause)
{
    registered_memory memory = sites_memory_of(review->step->objects, review->frame->process);
    const call_site *site = memory.largest;

    if (memory.regions < MANY_REGIONS || !site->live ||
        !verbs_unbroken_since(review->step, site->first_in))
        return explain_advice(cause, NULL);

    finding_append(cause->found,
                   " " V_REGIONS " regions are live, " V_ALIKE " of them of " V_SIZE "%s%s.",
                   memory.regions, site->live, WITH_UNIT(review, site->bytes),
                   site->caller ? " from " : "", site->caller ? site->caller : "");
    explain_also_from(cause, site->first_in);
    return explain_advice(cause, "Deregister what is no longer used, or raise the limit with "
                                 "ulimit -l, where the job is started.");
}

static void explain_zero_limit(call_review *review)
{
    if (review->call->error == EPERM && limit_binds(review->call) &&
        !review->call->memlock.limit.number)
        explain_advice(explain(review, FINDING_MEMLOCK, 0,
                               "The locked-memory limit is " V_ZERO_LIMIT
                               ", so nothing may be pinned."),
                       NULL);
}

/* The limit is the usual cause of ENOMEM, so it is worth saying when it is not. */
static void rule_out_limit(call_review *review, uint64_t length)
{
    const verbs_call *call = review->call;
    const char *reason = "the process has none";

    if (call->memlock.flags.number & RECORD_CAP_IPC_LOCK)
        reason = "the process has CAP_IPC_LOCK, which lifts it except in a user namespace";
    else if (call->memlock.limit.number != RECORD_UNLIMITED && !pinned_known(call))
        return;
    else if (call->memlock.limit.number < RECORD_NOT_KNOWN)
        reason = wmem_strdup_printf(review->scratch, "it is %s", limit_text(review));
    review->ruled_out =
        wmem_strdup_printf(review->scratch,
                           "The locked-memory limit (memlock) does not account for these " V_LENGTH
                           ": %s. The kernel or the adapter may have run out of memory.",
                           WITH_UNIT(review, length), reason);
}

static void explain_limit(call_review *review, uint64_t start, uint64_t length)
{
    const verbs_call *call = review->call;

    if (!call->memlock.limit.seen || call->memlock.limit.number == RECORD_NOT_KNOWN ||
        !page_size(call)) {
        explain_lacking(review, "the locked-memory limit");
        return;
    }

    uint64_t pages = (start + length - 1) / page_size(call) - start / page_size(call) + 1;
    if (limit_binds(call) && passes_limit(call, pages))
        name_holders(
            review,
            explain(review, FINDING_MEMLOCK, 0,
                    "This needs " BYTES("needed") " pinned, and the locked-memory limit is %s.",
                    WITH_UNIT(review, pages * page_size(call)), limit_text(review)));
    else
        rule_out_limit(review, length);
}

static void explain_pinning(call_review *review)
{
    const verbs_call *call = review->call;
    uint64_t start = call->mr.start.number, length = call->mr.length.number;
    bool writable = HAS_BITS(call->mr.access_flags, ACCESS_LOCAL_WRITE | ACCESS_REMOTE_WRITE |
                                                        ACCESS_REMOTE_ATOMIC | ACCESS_MW_BIND);

    explain_zero_limit(review);
    if (call->error == ENOMEM && start + length > start)
        explain_limit(review, start, length);
    if (call->error == EFAULT)
        explain(review, FINDING_CANNOT_PIN, 0,
                "The " V_LENGTH " at " V_ADDRESS
                " cannot be pinned%s: some of it is unmapped%s, or is not ordinary memory (GPU "
                "memory needs a peer-memory module or a DMA-BUF).",
                WITH_UNIT(review, length), start, writable ? " for writing" : "",
                writable ? ", read-only or a shared mapping of a file" : "");
    if (call->error == EINVAL && start + length < start)
        explain(review, FINDING_BAD_RANGE, 0,
                V_BARE_LENGTH " bytes at " V_ADDRESS " run past the end of the address space.",
                length, start);
    if (call->error == EINVAL && !length && start % SMALLEST_PAGE == 0)
        explain(review, FINDING_BAD_RANGE, 0, "The length is " VALUE("length", "0") ".");
}

static void explain_iova(call_review *review)
{
    const verbs_call *call = review->call;

    if (call->error == EINVAL && call->mr.iova.seen &&
        call->mr.iova.number % SMALLEST_PAGE != call->mr.start.number % SMALLEST_PAGE)
        explain(review, FINDING_BAD_RANGE, 0,
                "The address " V_ADDRESS " and the iova " V_IOVA
                " must have the same offset in a page.",
                call->mr.start.number, call->mr.iova.number);
}

static void explain_access(call_review *review)
{
    const verbs_call *call = review->call;
    uint64_t access = call->mr.access_flags.number;

    if (call->error == EINVAL && (access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC)) &&
        !(access & ACCESS_LOCAL_WRITE))
        explain(review, FINDING_NEEDS_LOCAL_WRITE, 0,
                "The access flags " V_ACCESS
                " have IBV_ACCESS_REMOTE_%s, which needs IBV_ACCESS_LOCAL_WRITE too.",
                access, access & ACCESS_REMOTE_WRITE ? "WRITE" : "ATOMIC");

    /* Linux 6.1 answers EINVAL, and 6.12 EOPNOTSUPP. */
    if (!(access & ACCESS_ON_DEMAND) || (call->error != EINVAL && call->error != EOPNOTSUPP))
        return;

    known_limits limits = limits_of(review);
    if (!limits.caps->odp_general_caps.seen)
        explain_lacking(review, "whether the adapter has on-demand paging (query_device)");
    else if (!(limits.caps->odp_general_caps.number & ODP_SUPPORT))
        explain(review, FINDING_NO_ODP, limits.in,
                "IBV_ACCESS_ON_DEMAND was asked of %s, which reports no on-demand paging.",
                device_name(review));
}

void explain_registration(call_review *review)
{
    const verbs_call *call = review->call;
    bool again = call->verb == VERB_REREG_MR;

    if (call->verb == VERB_REG_MR || call_creates(call, VERBS_MR) ||
        call_creates(call, VERBS_UMEM) || (again && HAS_BITS(call->mr.rereg_flags, REREG_ACCESS)))
        explain_access(review);
    if (!call->mr.start.seen || !call->mr.length.seen)
        return;
    /* A DMA-BUF is pinned by its exporter, and does not count against the limit. */
    if (call_creates(call, VERBS_UMEM) && !call->mr.fd.seen)
        explain_pinning(review);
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
        name_holders(
            review,
            explain(
                review, FINDING_MEMLOCK, 0,
                "Probably the locked-memory limit: this adapter's queues are pinned too, and the "
                "limit is %s.",
                limit_text(review)));
}
