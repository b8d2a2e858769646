/* Keeps each queue's outstanding work requests, in the order in which they were posted.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "outstanding.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "abi/verbs_abi.h"
#include "next.h"
#include "process.h"
#include "watch.h"

enum {
    BUCKETS = 1024,
    FIRST_CAPACITY = 4,
    /* Deeper than adapters allow. It bounds a queue whose completions we never see. */
    MOST_REQUESTS = 1 << 15,
    /* How far from the oldest request a successful receive is looked for. */
    RECEIVE_WINDOW = 256,
};

struct work_queue {
    struct work_queue *next;
    struct bucket *bucket;
    const struct lib_context *context;
    enum queue_kind kind;
    uint32_t number;
    uint32_t srq; /* in a QP's send queue: the handle of the SRQ that it receives from */
    struct posted *ring;
    uint32_t capacity, oldest, count, batch;
};

static struct bucket {
    _Atomic pid_t holder; /* a process, so that a child of fork can tell its parent's lock */
    struct work_queue *queues;
} buckets[BUCKETS];

static THREAD_LOCAL bool holding;

static struct work_queue *lock_queue(const struct lib_context *context, enum queue_kind kind,
                                     uint32_t number, bool create)
{
    struct bucket *bucket = &buckets[((uintptr_t)context / 64 + number * 3ULL + kind) % BUCKETS];
    pid_t self = process_self()->pid;

    if (holding)
        return NULL;
    holding = true;
    while (atomic_exchange(&bucket->holder, self) == self)
        sched_yield();

    struct work_queue *queue = bucket->queues;
    while (queue && (queue->context != context || queue->kind != kind || queue->number != number))
        queue = queue->next;
    if (!queue && create && (queue = malloc(sizeof *queue))) {
        *queue = (struct work_queue){bucket->queues, bucket, context,
                                     kind,           number, .srq = RECORD_NO_NUMBER};
        bucket->queues = queue;
    }
    if (!queue)
        outstanding_unlock(&(struct work_queue){.bucket = bucket});
    return queue;
}

struct work_queue *outstanding_lock(const struct lib_context *context, enum queue_kind kind,
                                    uint32_t number)
{
    return lock_queue(context, kind, number, true);
}

void outstanding_unlock(struct work_queue *queue)
{
    atomic_store(&queue->bucket->holder, 0);
    holding = false;
}

static struct posted *at(const struct work_queue *queue, uint32_t index)
{
    return &queue->ring[(queue->oldest + index) % queue->capacity];
}

static void drop_oldest(struct work_queue *queue, uint32_t count)
{
    queue->oldest = (queue->oldest + count) % queue->capacity;
    queue->count -= count;
    queue->batch = queue->batch < queue->count ? queue->batch : queue->count;
}

static bool grow(struct work_queue *queue)
{
    uint32_t capacity = queue->capacity ? queue->capacity * 2 : FIRST_CAPACITY;
    struct posted *ring = capacity <= MOST_REQUESTS ? malloc(capacity * sizeof *ring) : NULL;

    if (!ring)
        return false;
    for (uint32_t i = 0; i < queue->capacity; i++)
        ring[i] = *at(queue, i);
    free(queue->ring);
    queue->ring = ring;
    queue->capacity = capacity;
    queue->oldest = 0;
    return true;
}

void outstanding_add(struct work_queue *queue, const struct posted *posted)
{
    if (queue->count == queue->capacity && !grow(queue)) {
        if (!queue->capacity)
            return;
        drop_oldest(queue, 1);
    }
    *at(queue, queue->count++) = *posted;
    queue->batch++;
}

struct posted *outstanding_last(struct work_queue *queue)
{
    return queue->batch ? at(queue, queue->count - 1) : NULL;
}

void outstanding_end_batch(struct work_queue *queue, bool accepted)
{
    queue->count -= accepted ? 0 : queue->batch;
    queue->batch = 0;
}

static void forget(const struct lib_context *context, enum queue_kind kind, uint32_t number)
{
    struct work_queue *queue = lock_queue(context, kind, number, false);

    if (!queue)
        return;

    struct work_queue **link = &queue->bucket->queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    outstanding_unlock(queue);
    free(queue->ring);
    free(queue);
}

static void forget_qp(const struct lib_context *context, uint32_t qp_num)
{
    forget(context, SEND_QUEUE, qp_num);
    forget(context, RECEIVE_QUEUE, qp_num);
}

void outstanding_follow_qp(const struct lib_qp *qp)
{
    struct lib_srq srq;
    struct peek peek;

    if (qp->state == QPS_RESET)
        forget_qp(qp->context, qp->qp_num);

    /* The kinds of QP that cannot have an SRQ keep whatever the program left in that member. */
    peek_start(&peek);
    if (!qp->srq || !peek_guess(&peek, &srq, (uintptr_t)qp->srq, sizeof srq))
        return;

    struct work_queue *queue = outstanding_lock(qp->context, SEND_QUEUE, qp->qp_num);
    if (queue) {
        queue->srq = srq.handle;
        outstanding_unlock(queue);
    }
}

static struct work_queue *lock_receives(const struct lib_context *context, uint32_t qp_num)
{
    struct work_queue *sends = lock_queue(context, SEND_QUEUE, qp_num, false);
    uint32_t srq = sends ? sends->srq : RECORD_NO_NUMBER;

    if (sends)
        outstanding_unlock(sends);
    return srq == RECORD_NO_NUMBER ? lock_queue(context, RECEIVE_QUEUE, qp_num, false)
                                   : lock_queue(context, SHARED_QUEUE, srq, false);
}

/* The place of the oldest request with this wr_id and all these flags, or `limit`. */
static uint32_t find(const struct work_queue *queue, uint64_t wr_id, uint32_t send_flags,
                     uint32_t limit)
{
    uint32_t index = 0;

    while (index < limit && (at(queue, index)->request.wr_id != wr_id ||
                             (at(queue, index)->request.send_flags & send_flags) != send_flags))
        index++;
    return index;
}

/* Sends complete in order, and one completion stands for the unsignaled sends before it. On a QP
 * that signals every send, none need have the flag. */
static void complete_send(struct work_queue *queue, uint64_t wr_id)
{
    uint32_t index = find(queue, wr_id, 0, queue->count);

    if (index == queue->count)
        return;
    if (!(at(queue, index)->request.send_flags & LIB_SEND_SIGNALED)) {
        uint32_t signaled = find(queue, wr_id, LIB_SEND_SIGNALED, queue->count);
        index = signaled < queue->count ? signaled : index;
    }
    drop_oldest(queue, index + 1);
}

/* The receives of an SRQ complete in any order, so older ones may still be outstanding. */
static void complete_receive(struct work_queue *queue, uint64_t wr_id)
{
    uint32_t limit = queue->count < RECEIVE_WINDOW ? queue->count : RECEIVE_WINDOW;
    uint32_t index = find(queue, wr_id, 0, limit);

    if (index == limit)
        return;
    for (; index > 0; index--)
        *at(queue, index) = *at(queue, index - 1);
    drop_oldest(queue, 1);
}

void outstanding_complete(const struct lib_context *context, const struct lib_wc *wc)
{
    bool received = wc->opcode & LIB_WC_RECEIVE;
    struct work_queue *queue = received ? lock_receives(context, wc->qp_num)
                                        : lock_queue(context, SEND_QUEUE, wc->qp_num, false);

    if (!queue)
        return;
    if (received)
        complete_receive(queue, wc->wr_id);
    else
        complete_send(queue, wc->wr_id);
    outstanding_unlock(queue);
}

/* Copies the oldest request with this wr_id, and unlocks the queue. If that request is an
 * unsignaled send it may have succeeded, and a later one with the same wr_id failed. */
static bool copy_oldest(struct work_queue *queue, uint64_t wr_id, struct posted *copy)
{
    if (!queue)
        return false;

    uint32_t index = find(queue, wr_id, 0, queue->count);
    bool found = index < queue->count;
    if (found)
        *copy = *at(queue, index);
    if (found && queue->kind == SEND_QUEUE && !(copy->request.send_flags & LIB_SEND_SIGNALED)) {
        bool differs = false;

        for (uint32_t i = index + 1; i < queue->count && !differs; i++)
            differs = at(queue, i)->request.wr_id == wr_id &&
                      memcmp(at(queue, i), copy, sizeof *copy) != 0;
        copy->request.flags |= differs ? RECORD_REQUEST_AMBIGUOUS : 0;
    }
    outstanding_unlock(queue);
    return found;
}

/* A failed completion does not say which queue it is from, but only a send hears from the peer. */
bool outstanding_take_failed(const struct lib_context *context, const struct lib_wc *wc,
                             struct posted *failed)
{
    bool only_sends = wc->status == WC_BAD_RESP_ERR ||
                      (wc->status >= WC_REM_ACCESS_ERR && wc->status <= WC_RNR_RETRY_EXC_ERR);
    struct posted receive;
    bool sent = copy_oldest(lock_queue(context, SEND_QUEUE, wc->qp_num, false), wc->wr_id, failed);
    bool received =
        !only_sends && copy_oldest(lock_receives(context, wc->qp_num), wc->wr_id, &receive);

    if (sent && received)
        failed->request.flags |= RECORD_REQUEST_AMBIGUOUS;
    else if (received)
        *failed = receive;
    return sent || received;
}

DEFINE_WRAPPER(int, destroy_qp, (struct lib_qp * qp), qp)
{
    int error = errno;

    /* Afterwards another thread may already have a QP with this number. */
    forget_qp(qp->context, qp->qp_num);
    errno = error;
    return CALL(destroy_qp)(qp);
}

DEFINE_WRAPPER(int, destroy_srq, (struct lib_srq * srq), srq)
{
    int error = errno;

    forget(srq->context, SHARED_QUEUE, srq->handle);
    errno = error;
    return CALL(destroy_srq)(srq);
}

void outstanding_watch_context(struct lib_extended_context *extended)
{
    wrap_private(&destroy_qp_wrappers, extended, OP_DESTROY_QP);
    wrap_private(&destroy_srq_wrappers, extended, OP_DESTROY_SRQ);
}
