/* The structures of libibverbs that its inline functions reach into, from <infiniband/verbs.h>.
 * Programs have them compiled in, so they cannot change. They are repeated here so that rdmadump
 * builds without rdma-core; tests/evidence/layouts.c holds them against the real header.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_VERBS_LIBRARY_H
#define RDMADUMP_VERBS_LIBRARY_H

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/record.h"

/* Any entry of a table of operations. */
typedef void (*operation)(void);

/* Places in struct ibv_context_ops. */
enum {
    OP_CREATE_CQ = 10,
    OP_POLL_CQ = 11,
    OP_CREATE_SRQ = 16,
    OP_DESTROY_SRQ = 19,
    OP_POST_SRQ_RECV = 20,
    OP_CREATE_QP = 21,
    OP_MODIFY_QP = 23,
    OP_DESTROY_QP = 24,
    OP_POST_SEND = 25,
    OP_POST_RECV = 26,
    OP_CREATE_AH = 27,
    OP_COUNT = 32,
};

struct lib_context {
    void *device;
    operation ops[OP_COUNT];
    int cmd_fd, async_fd, num_comp_vectors;
    pthread_mutex_t mutex;
    uintptr_t abi_compat;
};

#define LIB_ABI_IS_EXTENDED UINTPTR_MAX

/* The end of struct verbs_context, which grows at its start. */
struct lib_extended_context {
    operation create_cq_ex;
    operation *priv;
    operation others[6];
    operation create_qp_ex, get_srq_num, create_srq_ex, open_xrcd, close_xrcd;
    uint64_t placeholder;
    size_t sz;
    struct lib_context context;
};

struct lib_pd {
    struct lib_context *context;
    uint32_t handle;
};

struct lib_cq {
    struct lib_context *context;
    void *channel, *cq_context;
    uint32_t handle;
    int cqe;
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    uint32_t comp_events_completed, async_events_completed;

    /* Only an extended CQ goes on. */
    uint32_t comp_mask, status;
    uint64_t wr_id;
    operation start_poll, next_poll, end_poll;
    uint32_t (*read_opcode)(struct lib_cq *);
    uint32_t (*read_vendor_err)(struct lib_cq *);
    operation read_byte_len, read_imm_data;
    uint32_t (*read_qp_num)(struct lib_cq *); /* NULL unless the program asked for it */
};

struct lib_srq {
    struct lib_context *context;
    void *srq_context;
    struct lib_pd *pd;
    uint32_t handle;
};

/* Places in struct ibv_qp_ex. */
enum {
    WR_OP_CMP_SWP,
    WR_OP_FETCH_ADD,
    WR_OP_BIND_MW,
    WR_OP_LOCAL_INV,
    WR_OP_READ,
    WR_OP_WRITE,
    WR_OP_WRITE_IMM,
    WR_OP_SEND,
    WR_OP_SEND_IMM,
    WR_OP_SEND_INV,
    WR_OP_SEND_TSO,
    WR_OP_SET_UD_ADDR,
    WR_OP_SET_XRC_SRQN,
    WR_OP_SET_INLINE,
    WR_OP_SET_INLINE_LIST,
    WR_OP_SET_SGE,
    WR_OP_SET_SGE_LIST,
    WR_OP_START,
    WR_OP_COMPLETE,
    WR_OP_ABORT,
    WR_OP_COUNT,
};

struct lib_qp {
    struct {
        struct lib_context *context;
        void *qp_context;
        struct lib_pd *pd;
        struct lib_cq *send_cq, *recv_cq;
        struct lib_srq *srq;
        uint32_t handle, qp_num, state, qp_type;
        pthread_mutex_t mutex;
        pthread_cond_t cond;
        uint32_t events_completed;
    };

    /* Only an extended QP goes on. */
    uint64_t comp_mask, wr_id;
    unsigned wr_flags;
    operation wr_ops[WR_OP_COUNT];
};

enum {
    LIB_WC_RECEIVE = 1 << 7, /* IBV_WC_RECV */
    LIB_SEND_SIGNALED = 1 << 1,
    LIB_SEND_INLINE = 1 << 3,
    LIB_QP_HAS_PD = 1 << 0,  /* IBV_QP_INIT_ATTR_PD */
    LIB_SRQ_HAS_PD = 1 << 1, /* IBV_SRQ_INIT_ATTR_PD */
};

struct lib_wc {
    uint64_t wr_id;
    uint32_t status, opcode, vendor_err, byte_len, imm_data, qp_num, src_qp, wc_flags;
    uint16_t pkey_index, slid;
    uint8_t sl, dlid_path_bits;
};

/* The start of struct ibv_send_wr. struct ibv_recv_wr ends after num_sge, and struct ibv_sge is
 * struct record_sge. */
struct lib_wr {
    uint64_t wr_id;
    struct lib_wr *next;
    const struct record_sge *sg_list;
    int num_sge;
    uint32_t opcode, send_flags, imm_data;
    uint64_t remote_addr;
    union {
        uint32_t rkey;
        struct {
            uint64_t compare_add, swap;
            uint32_t atomic_rkey;
        };
    };
};

struct lib_data_buf {
    void *addr;
    size_t length;
};

struct lib_qp_init_attr {
    void *qp_context, *send_cq, *recv_cq;
    struct lib_srq *srq;
    uint32_t max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data;
    uint32_t qp_type, sq_sig_all;

    /* Only struct ibv_qp_init_attr_ex goes on. */
    uint32_t comp_mask;
    struct lib_pd *pd;
};

struct lib_srq_init_attr {
    void *srq_context;
    struct {
        uint32_t max_wr, max_sge, srq_limit;
    };

    /* Only struct ibv_srq_init_attr_ex goes on. */
    uint32_t comp_mask, srq_type;
    struct lib_pd *pd;
};

/* Of struct ibv_ah_attr, which is laid out as the kernel's struct ib_uverbs_ah_attr is. */
#define LIB_AH_ATTR_SIZE 32

struct lib_cq_init_attr {
    uint32_t cqe;
    void *cq_context, *channel;
    uint32_t comp_vector;
};

#endif
