/* Holds the preloaded library's copies of libibverbs' structures against the real header. It has
 * only to compile.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <infiniband/verbs.h>

#include "rdmadump/preload/verbs_library.h"

#define AT(ours, member, theirs, their_member)                                                     \
    _Static_assert(offsetof(struct ours, member) == offsetof(struct theirs, their_member), #member)
#define SAME(ours, theirs, member) AT(ours, member, theirs, member)
#define OP(place, member) AT(lib_context, ops[place], ibv_context, ops.member)
#define WR_OP(place, member) AT(lib_qp, wr_ops[place], ibv_qp_ex, member)
#define BEFORE_CONTEXT(type, member)                                                               \
    (offsetof(struct type, context) - offsetof(struct type, member))
#define EXTENDED(member)                                                                           \
    _Static_assert(BEFORE_CONTEXT(lib_extended_context, member) ==                                 \
                       BEFORE_CONTEXT(verbs_context, member),                                      \
                   #member)
#define EQUAL(ours, theirs) _Static_assert((long)(ours) == (long)(theirs), #ours)

OP(OP_CREATE_CQ, _compat_create_cq);
OP(OP_POLL_CQ, poll_cq);
OP(OP_CREATE_SRQ, _compat_create_srq);
OP(OP_DESTROY_SRQ, _compat_destroy_srq);
OP(OP_POST_SRQ_RECV, post_srq_recv);
OP(OP_CREATE_QP, _compat_create_qp);
OP(OP_MODIFY_QP, _compat_modify_qp);
OP(OP_DESTROY_QP, _compat_destroy_qp);
OP(OP_POST_SEND, post_send);
OP(OP_POST_RECV, post_recv);
OP(OP_CREATE_AH, _compat_create_ah);
SAME(lib_context, ibv_context, cmd_fd);
SAME(lib_context, ibv_context, abi_compat);
EXTENDED(create_cq_ex);
EXTENDED(priv);
EXTENDED(create_qp_ex);
EXTENDED(create_srq_ex);
EXTENDED(sz);

SAME(lib_pd, ibv_pd, handle);
SAME(lib_srq, ibv_srq, handle);
SAME(lib_cq, ibv_cq, handle);
SAME(lib_cq, ibv_cq_ex, status);
SAME(lib_cq, ibv_cq_ex, wr_id);
SAME(lib_cq, ibv_cq_ex, start_poll);
SAME(lib_cq, ibv_cq_ex, next_poll);
SAME(lib_cq, ibv_cq_ex, end_poll);
SAME(lib_cq, ibv_cq_ex, read_opcode);
SAME(lib_cq, ibv_cq_ex, read_vendor_err);
SAME(lib_cq, ibv_cq_ex, read_qp_num);

SAME(lib_qp, ibv_qp, send_cq);
SAME(lib_qp, ibv_qp, recv_cq);
SAME(lib_qp, ibv_qp, srq);
SAME(lib_qp, ibv_qp, handle);
SAME(lib_qp, ibv_qp, qp_num);
SAME(lib_qp, ibv_qp, state);
SAME(lib_qp, ibv_qp_ex, wr_id);
SAME(lib_qp, ibv_qp_ex, wr_flags);
WR_OP(WR_OP_CMP_SWP, wr_atomic_cmp_swp);
WR_OP(WR_OP_FETCH_ADD, wr_atomic_fetch_add);
WR_OP(WR_OP_READ, wr_rdma_read);
WR_OP(WR_OP_WRITE, wr_rdma_write);
WR_OP(WR_OP_WRITE_IMM, wr_rdma_write_imm);
WR_OP(WR_OP_SEND, wr_send);
WR_OP(WR_OP_SEND_IMM, wr_send_imm);
WR_OP(WR_OP_SEND_INV, wr_send_inv);
WR_OP(WR_OP_SET_INLINE, wr_set_inline_data);
WR_OP(WR_OP_SET_INLINE_LIST, wr_set_inline_data_list);
WR_OP(WR_OP_SET_SGE, wr_set_sge);
WR_OP(WR_OP_SET_SGE_LIST, wr_set_sge_list);
WR_OP(WR_OP_START, wr_start);
WR_OP(WR_OP_COMPLETE, wr_complete);
WR_OP(WR_OP_ABORT, wr_abort);

EQUAL(sizeof(struct lib_wc), sizeof(struct ibv_wc));
SAME(lib_wc, ibv_wc, status);
SAME(lib_wc, ibv_wc, opcode);
SAME(lib_wc, ibv_wc, vendor_err);
SAME(lib_wc, ibv_wc, qp_num);

EQUAL(sizeof(struct record_sge), sizeof(struct ibv_sge));
SAME(record_sge, ibv_sge, length);
SAME(record_sge, ibv_sge, lkey);
SAME(lib_data_buf, ibv_data_buf, length);
SAME(lib_wr, ibv_recv_wr, sg_list);
SAME(lib_wr, ibv_recv_wr, num_sge);
SAME(lib_wr, ibv_send_wr, opcode);
SAME(lib_wr, ibv_send_wr, send_flags);
AT(lib_wr, remote_addr, ibv_send_wr, wr.rdma.remote_addr);
AT(lib_wr, remote_addr, ibv_send_wr, wr.atomic.remote_addr);
AT(lib_wr, rkey, ibv_send_wr, wr.rdma.rkey);
AT(lib_wr, atomic_rkey, ibv_send_wr, wr.atomic.rkey);

SAME(lib_qp_init_attr, ibv_qp_init_attr, srq);
AT(lib_qp_init_attr, max_send_wr, ibv_qp_init_attr, cap.max_send_wr);
AT(lib_qp_init_attr, max_recv_wr, ibv_qp_init_attr, cap.max_recv_wr);
AT(lib_qp_init_attr, max_send_sge, ibv_qp_init_attr, cap.max_send_sge);
AT(lib_qp_init_attr, max_recv_sge, ibv_qp_init_attr, cap.max_recv_sge);
AT(lib_qp_init_attr, max_inline_data, ibv_qp_init_attr, cap.max_inline_data);
SAME(lib_qp_init_attr, ibv_qp_init_attr, qp_type);
SAME(lib_qp_init_attr, ibv_qp_init_attr_ex, comp_mask);
SAME(lib_qp_init_attr, ibv_qp_init_attr_ex, pd);
AT(lib_srq_init_attr, max_wr, ibv_srq_init_attr, attr.max_wr);
AT(lib_srq_init_attr, max_sge, ibv_srq_init_attr, attr.max_sge);
SAME(lib_srq_init_attr, ibv_srq_init_attr_ex, comp_mask);
SAME(lib_srq_init_attr, ibv_srq_init_attr_ex, pd);
SAME(lib_cq_init_attr, ibv_cq_init_attr_ex, comp_vector);

EQUAL(LIB_AH_ATTR_SIZE, sizeof(struct ibv_ah_attr));
SAME(ib_uverbs_ah_attr, ibv_ah_attr, grh.sgid_index);
SAME(ib_uverbs_ah_attr, ibv_ah_attr, dlid);
SAME(ib_uverbs_ah_attr, ibv_ah_attr, is_global);
SAME(ib_uverbs_ah_attr, ibv_ah_attr, port_num);

EQUAL(LIB_WC_RECEIVE, IBV_WC_RECV);
EQUAL(LIB_SEND_SIGNALED, IBV_SEND_SIGNALED);
EQUAL(LIB_SEND_INLINE, IBV_SEND_INLINE);
EQUAL(LIB_QP_HAS_PD, IBV_QP_INIT_ATTR_PD);
EQUAL(LIB_SRQ_HAS_PD, IBV_SRQ_INIT_ATTR_PD);
