/* With --data-path, notes the work requests that a program builds with ibv_wr_send and its kin.
 * One call starts a request, and the next gives it its data.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>

#include "abi/verbs_abi.h"
#include "outstanding.h"
#include "watch.h"

static void begin(const struct lib_qp *qp, uint32_t opcode, uint32_t rkey, uint64_t remote_addr)
{
    int error = errno;
    struct work_queue *queue = outstanding_lock(qp->context, SEND_QUEUE, qp->qp_num);
    struct posted posted = {.request = {
                                .wr_id = qp->wr_id,
                                .remote_addr = remote_addr,
                                .rkey = rkey,
                                .flags = RECORD_REQUEST_ADDRESSES,
                                .opcode = opcode,
                                .send_flags = qp->wr_flags,
                                .qp_num = qp->qp_num,
                                .qp_handle = qp->handle,
                                .srq_handle = RECORD_NO_NUMBER,
                            }};

    if (queue) {
        outstanding_add(queue, &posted);
        outstanding_unlock(queue);
    }
    errno = error;
}

/* An operation that has no wrapper here may have been begun, and its data is not for the last
 * request that we know. */
static void add_data(const struct lib_qp *qp, struct record_sge sge, bool first, bool is_inline)
{
    int error = errno;
    struct work_queue *queue = outstanding_lock(qp->context, SEND_QUEUE, qp->qp_num);
    struct posted *posted = queue ? outstanding_last(queue) : NULL;

    if (posted && posted->request.wr_id == qp->wr_id && first == (posted->request.num_sge == 0)) {
        if (posted->request.num_sge < POSTED_SGES)
            posted->sges[posted->request.num_sge] = sge;
        posted->request.num_sge++;
        posted->request.length += sge.length;
        posted->request.send_flags |= is_inline ? LIB_SEND_INLINE : 0;
    }
    if (queue)
        outstanding_unlock(queue);
    errno = error;
}

void builders_end_batch(const struct lib_qp *qp, bool accepted)
{
    int error = errno;
    struct work_queue *queue = outstanding_lock(qp->context, SEND_QUEUE, qp->qp_num);

    if (queue) {
        outstanding_end_batch(queue, accepted);
        outstanding_unlock(queue);
    }
    errno = error;
}

#define DEFINE_BUILDER(name, opcode, key, address, parameters, ...)                                \
    DEFINE_WRAPPER(void, name, parameters, __VA_ARGS__)                                            \
    {                                                                                              \
        begin(qp, opcode, key, address);                                                           \
        CALL(name)(__VA_ARGS__);                                                                   \
    }

/* clang-format off */
DEFINE_BUILDER(wr_send, WR_SEND, 0, 0, (struct lib_qp *qp), qp)
DEFINE_BUILDER(wr_send_imm, WR_SEND_WITH_IMM, 0, 0, (struct lib_qp *qp, uint32_t imm), qp, imm)
DEFINE_BUILDER(wr_send_inv, WR_SEND_WITH_INV, 0, 0, (struct lib_qp *qp, uint32_t key), qp, key)
DEFINE_BUILDER(wr_read, WR_RDMA_READ, rkey, remote,
    (struct lib_qp *qp, uint32_t rkey, uint64_t remote), qp, rkey, remote)
DEFINE_BUILDER(wr_write, WR_RDMA_WRITE, rkey, remote,
    (struct lib_qp *qp, uint32_t rkey, uint64_t remote), qp, rkey, remote)
DEFINE_BUILDER(wr_write_imm, WR_RDMA_WRITE_WITH_IMM, rkey, remote,
    (struct lib_qp *qp, uint32_t rkey, uint64_t remote, uint32_t imm), qp, rkey, remote, imm)
DEFINE_BUILDER(wr_fetch_add, WR_ATOMIC_FETCH_AND_ADD, rkey, remote,
    (struct lib_qp *qp, uint32_t rkey, uint64_t remote, uint64_t add), qp, rkey, remote, add)
DEFINE_BUILDER(wr_cmp_swp, WR_ATOMIC_CMP_AND_SWP, rkey, remote,
    (struct lib_qp *qp, uint32_t rkey, uint64_t remote, uint64_t compare, uint64_t swap),
    qp, rkey, remote, compare, swap)

DEFINE_WRAPPER(void, wr_set_sge,
    (struct lib_qp *qp, uint32_t lkey, uint64_t addr, uint32_t length), qp, lkey, addr, length)
{
    add_data(qp, (struct record_sge){addr, length, lkey}, true, false);
    CALL(wr_set_sge)(qp, lkey, addr, length);
}

/* A provider refuses a list that is too long without reading it, so it may not all be there. */
DEFINE_WRAPPER(void, wr_set_sge_list,
    (struct lib_qp *qp, size_t count, const struct record_sge *list), qp, count, list)
{
    int error = errno;
    struct record_sge sge;
    struct peek peek;

    peek_start(&peek);
    for (size_t i = 0; i < count && peek_guess(&peek, &sge, (uintptr_t)&list[i], sizeof sge); i++)
        add_data(qp, sge, i == 0, false);
    errno = error;
    CALL(wr_set_sge_list)(qp, count, list);
}

DEFINE_WRAPPER(void, wr_set_inline, (struct lib_qp *qp, void *addr, size_t length), qp, addr, length)
{
    add_data(qp, (struct record_sge){(uintptr_t)addr, (uint32_t)length, 0}, true, true);
    CALL(wr_set_inline)(qp, addr, length);
}

DEFINE_WRAPPER(void, wr_set_inline_list,
    (struct lib_qp *qp, size_t count, const struct lib_data_buf *list), qp, count, list)
{
    int error = errno;
    struct lib_data_buf buf;
    struct peek peek;

    peek_start(&peek);
    for (size_t i = 0; i < count && peek_guess(&peek, &buf, (uintptr_t)&list[i], sizeof buf); i++)
        add_data(qp, (struct record_sge){(uintptr_t)buf.addr, (uint32_t)buf.length, 0}, i == 0, true);
    errno = error;
    CALL(wr_set_inline_list)(qp, count, list);
}

DEFINE_WRAPPER(void, wr_abort, (struct lib_qp *qp), qp)
{
    builders_end_batch(qp, false);
    CALL(wr_abort)(qp);
}
/* clang-format on */

void builders_watch_qp(struct lib_qp *qp)
{
    static struct wrappers *const builders[WR_OP_COUNT] = {
        [WR_OP_CMP_SWP] = &wr_cmp_swp_wrappers,
        [WR_OP_FETCH_ADD] = &wr_fetch_add_wrappers,
        [WR_OP_READ] = &wr_read_wrappers,
        [WR_OP_WRITE] = &wr_write_wrappers,
        [WR_OP_WRITE_IMM] = &wr_write_imm_wrappers,
        [WR_OP_SEND] = &wr_send_wrappers,
        [WR_OP_SEND_IMM] = &wr_send_imm_wrappers,
        [WR_OP_SEND_INV] = &wr_send_inv_wrappers,
        [WR_OP_SET_INLINE] = &wr_set_inline_wrappers,
        [WR_OP_SET_INLINE_LIST] = &wr_set_inline_list_wrappers,
        [WR_OP_SET_SGE] = &wr_set_sge_wrappers,
        [WR_OP_SET_SGE_LIST] = &wr_set_sge_list_wrappers,
        [WR_OP_ABORT] = &wr_abort_wrappers,
    };

    for (unsigned op = 0; op < WR_OP_COUNT; op++)
        if (builders[op])
            wrap(builders[op], &qp->wr_ops[op]);
}
