/* With --data-path, the work requests that have been posted and have not completed, so that a
 * failed completion can be recorded with its request. All of these change errno.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_OUTSTANDING_H
#define RDMADUMP_OUTSTANDING_H

#include <stdbool.h>

#include "verbs_library.h"

#define POSTED_SGES 4

/* A RECORD_WORK_REQUEST section. */
struct posted {
    struct record_work_request request;
    struct record_sge sges[POSTED_SGES];
};

static inline size_t posted_length(const struct posted *posted)
{
    const struct record_work_request *request = &posted->request;
    size_t sges = request->num_sge < POSTED_SGES ? request->num_sge : POSTED_SGES;

    return sizeof *request +
           (request->flags & RECORD_REQUEST_ADDRESSES ? sges * sizeof *posted->sges : 0);
}

enum queue_kind {
    SEND_QUEUE,
    RECEIVE_QUEUE,
    SHARED_QUEUE
};

struct work_queue;

/* Finds or makes a queue, and locks it. `number` is a QP's number or an SRQ's handle. NULL if there
 * is no memory, or if a signal handler has interrupted this thread while it held a queue. */
struct work_queue *outstanding_lock(const struct lib_context *context, enum queue_kind kind,
                                    uint32_t number);
void outstanding_unlock(struct work_queue *queue);

/* These take a locked queue. A request belongs to the queue's open batch, until that is ended. */
void outstanding_add(struct work_queue *queue, const struct posted *posted);
/* The last request of the batch, or NULL. */
struct posted *outstanding_last(struct work_queue *queue);
void outstanding_end_batch(struct work_queue *queue, bool accepted);

/* Call after modify_qp. */
void outstanding_follow_qp(const struct lib_qp *qp);
void outstanding_complete(const struct lib_context *context, const struct lib_wc *wc);
bool outstanding_take_failed(const struct lib_context *context, const struct lib_wc *wc,
                             struct posted *failed);

/* So that a queue is forgotten when it is destroyed. */
void outstanding_watch_context(struct lib_extended_context *extended);

#endif
