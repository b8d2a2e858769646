/* Records the completions that failed, as the program polls them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>

#include "abi/verbs_abi.h"
#include "outstanding.h"
#include "process.h"
#include "watch.h"

/* With --data-path every completion is looked at, to learn which requests are outstanding. */
static bool follows_requests;

/* `count` is above 1 only for flushes. */
static void record_failure(const struct lib_cq *cq, const struct lib_wc *wc, unsigned count)
{
    struct record_completion completion = {wc->wr_id,      wc->status, wc->opcode,
                                           wc->vendor_err, wc->qp_num, .cq_handle = cq->handle};
    bool flushed = wc->status == WC_WR_FLUSH_ERR;
    struct posted failed;
    bool found = follows_requests && !flushed && outstanding_take_failed(cq->context, wc, &failed);
    struct entry entry;

    if (!watch_open_entry(&entry, RECORD_COMPLETION, cq->context,
                          entry_room(sizeof completion) + entry_room(sizeof failed)))
        return;
    entry_add(&entry, RECORD_WC, &completion, sizeof completion);
    if (found)
        entry_add(&entry, RECORD_WORK_REQUEST, &failed, posted_length(&failed));
    watch_close_entry(&entry, count, 0, !flushed);
}

static bool flushed_together(const struct lib_wc *one, const struct lib_wc *other)
{
    return one->status == WC_WR_FLUSH_ERR && other->status == WC_WR_FLUSH_ERR &&
           one->qp_num == other->qp_num;
}

__attribute__((noinline, cold)) static void examine(const struct lib_cq *cq,
                                                    const struct lib_wc *wc, int count)
{
    int error = errno;

    for (int i = 0, run; i < count; i += run) {
        for (run = 1; i + run < count && flushed_together(&wc[i], &wc[i + run]);)
            run++;
        if (wc[i].status)
            record_failure(cq, &wc[i], (unsigned)run);
        else if (follows_requests)
            outstanding_complete(cq->context, &wc[i]);
    }
    errno = error;
}

__attribute__((noinline)) static int look_through(const struct lib_cq *cq, const struct lib_wc *wc,
                                                  int count)
{
    uint32_t failed = follows_requests;

    for (int i = 0; i < count; i++)
        failed |= wc[i].status;
    if (RARELY(failed))
        examine(cq, wc, count);
    return count;
}

DEFINE_WRAPPER(int, poll_cq, (struct lib_cq * cq, int most, struct lib_wc *wc), cq, most, wc)
{
    int count = CALL(poll_cq)(cq, most, wc);

    return RARELY(count > 0) ? look_through(cq, wc, count) : count;
}

/* The readers only look at the entry that the poll has just made current. */
__attribute__((noinline, cold)) static int examine_current(struct lib_cq *cq)
{
    struct lib_wc wc = {
        .wr_id = cq->wr_id,
        .status = cq->status,
        .opcode = cq->read_opcode ? cq->read_opcode(cq) : RECORD_NO_NUMBER,
        .vendor_err = cq->status && cq->read_vendor_err ? cq->read_vendor_err(cq) : 0,
        .qp_num = cq->read_qp_num ? cq->read_qp_num(cq) : RECORD_NO_NUMBER,
    };

    examine(cq, &wc, 1);
    return 0;
}

WRAPPER int after_poll(struct lib_cq *cq, int result)
{
    return RARELY(result == 0 && (cq->status || follows_requests)) ? examine_current(cq) : result;
}

DEFINE_WRAPPER(int, start_poll, (struct lib_cq * cq, void *attributes), cq, attributes)
{
    return after_poll(cq, CALL(start_poll)(cq, attributes));
}

DEFINE_WRAPPER(int, next_poll, (struct lib_cq * cq), cq)
{
    return after_poll(cq, CALL(next_poll)(cq));
}

bool completions_watch_context(struct lib_context *context)
{
    follows_requests = process_ring()->data_path;
    return wrap(&poll_cq_wrappers, &context->ops[OP_POLL_CQ]);
}

/* Nothing marks a CQ as extended. It is one if it has the provider's functions in their places,
 * where another has zeros or the provider's own data. */
void completions_watch_cq(struct lib_cq *cq, const struct lib_context *context)
{
    struct lib_cq copy;
    struct peek peek;

    peek_start(&peek);
    if (peek_guess(&peek, &copy, (uintptr_t)cq, sizeof copy) && copy.context == context &&
        watch_is_code(copy.start_poll) && watch_is_code(copy.next_poll) &&
        watch_is_code(copy.end_poll)) {
        wrap(&start_poll_wrappers, &cq->start_poll);
        wrap(&next_poll_wrappers, &cq->next_poll);
    }
}
