/* Records the work requests that a provider refuses. With --data-path, notes those that it takes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <string.h>

#include "abi/verbs_abi.h"
#include "outstanding.h"
#include "process.h"
#include "watch.h"

/* A list that claims to be longer is not added up. No adapter takes as many. */
#define MOST_SGES 1024

#define REFUSAL_TALLIES 1024

/* Where a request is posted: to a QP, or else to an SRQ. */
struct target {
    enum queue_kind kind;
    const struct lib_qp *qp;
    const struct lib_srq *srq;
};

static const struct lib_context *context_of(struct target target)
{
    return target.kind == SHARED_QUEUE ? target.srq->context : target.qp->context;
}

static struct record_work_request request_for(struct target target)
{
    bool shared = target.kind == SHARED_QUEUE;

    return (struct record_work_request){
        .flags = target.kind == SEND_QUEUE ? 0 : RECORD_REQUEST_RECEIVE,
        .qp_num = shared ? RECORD_NO_NUMBER : target.qp->qp_num,
        .qp_handle = shared ? RECORD_NO_NUMBER : target.qp->handle,
        .srq_handle = shared ? target.srq->handle : RECORD_NO_NUMBER,
    };
}

static void describe_send(struct record_work_request *request, const struct lib_wr *wr,
                          bool with_addresses)
{
    bool atomic = wr->opcode == WR_ATOMIC_CMP_AND_SWP || wr->opcode == WR_ATOMIC_FETCH_AND_ADD;

    request->opcode = wr->opcode;
    request->send_flags = wr->send_flags;
    if (with_addresses && (atomic || wr->opcode == WR_RDMA_WRITE ||
                           wr->opcode == WR_RDMA_WRITE_WITH_IMM || wr->opcode == WR_RDMA_READ)) {
        request->remote_addr = wr->remote_addr;
        request->rkey = atomic ? wr->atomic_rkey : wr->rkey;
    }
}

/* Give `peek` for a request that was refused, whose list the provider may never have read. */
static struct posted describe(struct target target, const struct lib_wr *wr, struct peek *peek)
{
    struct posted posted = {.request = request_for(target)};
    struct record_work_request *request = &posted.request;
    bool with_addresses = process_ring()->data_path;
    bool whole = wr->num_sge >= 0 && wr->num_sge <= MOST_SGES;

    request->wr_id = wr->wr_id;
    request->num_sge = (uint32_t)wr->num_sge;
    if (target.kind == SEND_QUEUE)
        describe_send(request, wr, with_addresses);
    for (int i = 0; whole && i < wr->num_sge; i++) {
        struct record_sge sge = {0};

        if (peek)
            whole =
                peek_guess(peek, &sge, (uintptr_t)wr->sg_list + (size_t)i * sizeof sge, sizeof sge);
        else
            sge = wr->sg_list[i];
        request->length += sge.length;
        if (i < POSTED_SGES)
            posted.sges[i] = sge;
    }
    if (!whole)
        request->length = RECORD_NOT_KNOWN;
    else if (with_addresses)
        request->flags |= RECORD_REQUEST_ADDRESSES;
    return posted;
}

/* A healthy program may spin on a full queue. So of the refusals alike only the first, second,
 * fourth and so on are recorded. Returns how many a record is to stand for now, or 0. */
static uint32_t tally(struct target target, int error)
{
    static _Atomic uint64_t tallies[REFUSAL_TALLIES];
    struct record_work_request place = request_for(target);
    uint64_t mixed = (process_self()->id ^ (uintptr_t)context_of(target)) +
                     ((uint64_t)(place.qp_num ^ place.srq_handle) << 12) + (uint64_t)error * 4 +
                     target.kind;
    uint64_t key = (mixed * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    _Atomic uint64_t *slot = &tallies[key * REFUSAL_TALLIES >> 32];
    uint64_t before = atomic_load_explicit(slot, memory_order_relaxed);
    uint32_t count = before >> 32 == key ? (uint32_t)before + 1 : 1;

    atomic_store_explicit(slot, key << 32 | count, memory_order_relaxed);
    return count & (count - 1) ? 0 : count - count / 2;
}

/* `bad` is NULL for a batch. Returns `result`, for the wrapper to return. */
__attribute__((noinline, cold)) static int record_refusal(enum queue_kind kind, const void *queue,
                                                          struct lib_wr *const *bad, int result)
{
    struct target target = {kind, queue, queue};
    int saved = errno;
    /* A few providers return -1 and set errno, or return a negative errno. */
    int error = result == -1 ? (saved ? saved : EINVAL) : result < 0 ? -result : result;
    uint32_t count = tally(target, error);
    struct posted refused = {.request = request_for(target)};
    struct entry entry;

    if (count && watch_open_entry(&entry, RECORD_REFUSED_POST, context_of(target),
                                  entry_room(sizeof refused))) {
        size_t length =
            kind == SEND_QUEUE ? sizeof(struct lib_wr) : offsetof(struct lib_wr, opcode);
        struct lib_wr wr = {0};
        uintptr_t address;

        if (peek_guess(&entry.peek, &address, (uintptr_t)bad, sizeof address) &&
            peek_guess(&entry.peek, &wr, address, length))
            refused = describe(target, &wr, &entry.peek);
        else
            refused.request.flags |= RECORD_REQUEST_BATCH;
        entry_add(&entry, RECORD_WORK_REQUEST, &refused, posted_length(&refused));
        watch_close_entry(&entry, count, error, true);
    }
    errno = saved;
    return result;
}

typedef int post_function(void *queue, struct lib_wr *first, struct lib_wr **bad);

WRAPPER int post(operation next, enum queue_kind kind, void *queue, struct lib_wr *first,
                 struct lib_wr **bad)
{
    int result = CALL(post)(queue, first, bad);

    return RARELY(result) ? record_refusal(kind, queue, bad, result) : 0;
}

/* The queue stays locked during the post, so that another thread cannot poll a request's completion
 * before the request has been noted. */
static int post_and_note(operation next, enum queue_kind kind, void *queue, struct lib_wr *first,
                         struct lib_wr **bad)
{
    struct target target = {kind, queue, queue};
    int error = errno;
    struct work_queue *notes = outstanding_lock(
        context_of(target), kind, kind == SHARED_QUEUE ? target.srq->handle : target.qp->qp_num);

    errno = error;
    int result = CALL(post)(queue, first, bad);
    error = errno;
    if (notes) {
        /* A provider that fails without naming a request has taken none. */
        const struct lib_wr *end = result && bad ? *bad : NULL;
        const struct lib_wr *wr = first;

        while (result && wr && wr != end)
            wr = wr->next;
        for (wr = result && !wr ? NULL : first; wr && wr != end; wr = wr->next) {
            struct posted posted = describe(target, wr, NULL);
            outstanding_add(notes, &posted);
        }
        outstanding_end_batch(notes, true);
        outstanding_unlock(notes);
    }
    errno = error;
    return result ? record_refusal(kind, queue, bad, result) : 0;
}

#define DEFINE_POST(name, how, kind)                                                               \
    DEFINE_WRAPPER(int, name, (void *queue, struct lib_wr *first, struct lib_wr **bad), queue,     \
                   first, bad)                                                                     \
    {                                                                                              \
        return how(next, kind, queue, first, bad);                                                 \
    }

DEFINE_POST(post_send, post, SEND_QUEUE)
DEFINE_POST(post_recv, post, RECEIVE_QUEUE)
DEFINE_POST(post_srq_recv, post, SHARED_QUEUE)
DEFINE_POST(note_send, post_and_note, SEND_QUEUE)
DEFINE_POST(note_recv, post_and_note, RECEIVE_QUEUE)
DEFINE_POST(note_srq_recv, post_and_note, SHARED_QUEUE)

bool posts_watch_context(struct lib_context *context)
{
    bool noting = process_ring()->data_path;

    return wrap(noting ? &note_send_wrappers : &post_send_wrappers, &context->ops[OP_POST_SEND]) &&
           wrap(noting ? &note_recv_wrappers : &post_recv_wrappers, &context->ops[OP_POST_RECV]) &&
           wrap(noting ? &note_srq_recv_wrappers : &post_srq_recv_wrappers,
                &context->ops[OP_POST_SRQ_RECV]);
}

DEFINE_WRAPPER(int, wr_complete, (struct lib_qp * qp), qp)
{
    int result = CALL(wr_complete)(qp);

    return RARELY(result) ? record_refusal(SEND_QUEUE, qp, NULL, result) : 0;
}

DEFINE_WRAPPER(int, note_complete, (struct lib_qp * qp), qp)
{
    int result = CALL(note_complete)(qp);

    builders_end_batch(qp, result == 0);
    return result ? record_refusal(SEND_QUEUE, qp, NULL, result) : 0;
}

/* A QP is known to be extended in the same way as a CQ. */
void posts_watch_qp(struct lib_qp *qp)
{
    bool noting = process_ring()->data_path;
    struct lib_qp copy;
    struct peek peek;

    if (noting)
        outstanding_follow_qp(qp);
    peek_start(&peek);
    if (!peek_guess(&peek, &copy, (uintptr_t)qp, sizeof copy) ||
        !watch_is_code(copy.wr_ops[WR_OP_START]) || !watch_is_code(copy.wr_ops[WR_OP_COMPLETE]) ||
        !watch_is_code(copy.wr_ops[WR_OP_ABORT]))
        return;
    wrap(noting ? &note_complete_wrappers : &wr_complete_wrappers, &qp->wr_ops[WR_OP_COMPLETE]);
    if (noting)
        builders_watch_qp(qp);
}
