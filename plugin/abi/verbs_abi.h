/* The numbers of Linux's verbs interface, from include/rdma/ib_verbs.h and include/uapi/rdma/.
 * They describe the recorded host, so they cannot come from the headers of the machine that reads
 * the capture. See infiniband.h for how a list is written.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_VERBS_ABI_H
#define RDMASHARK_VERBS_ABI_H

#include "infiniband.h"

/* clang-format off */
/* enum ib_qp_state */
#define VERBS_QP_STATES(X)                                                                         \
    X(QPS_RESET, 0, "RESET")                                                                       \
    X(QPS_INIT, 1, "INIT")                                                                         \
    X(QPS_RTR, 2, "RTR")                                                                           \
    X(QPS_RTS, 3, "RTS")                                                                           \
    X(QPS_SQD, 4, "SQD")                                                                           \
    X(QPS_SQE, 5, "SQE")                                                                           \
    X(QPS_ERR, 6, "ERR")

/* enum ib_uverbs_qp_type */
#define VERBS_QP_TYPES(X)                                                                          \
    X(QPT_RC, 2, "RC")                                                                             \
    X(QPT_UC, 3, "UC")                                                                             \
    X(QPT_UD, 4, "UD")                                                                             \
    X(QPT_RAW_PACKET, 8, "RAW_PACKET")                                                             \
    X(QPT_XRC_INI, 9, "XRC_INI")                                                                   \
    X(QPT_XRC_TGT, 10, "XRC_TGT")                                                                  \
    X(QPT_DRIVER, 255, "DRIVER")

/* enum rdma_link_layer */
#define VERBS_LINK_LAYERS(X)                                                                       \
    X(LINK_LAYER_UNSPECIFIED, 0, "Unspecified")                                                    \
    X(LINK_LAYER_INFINIBAND, 1, "InfiniBand")                                                      \
    X(LINK_LAYER_ETHERNET, 2, "Ethernet")

/* enum ib_uverbs_gid_type */
#define VERBS_GID_TYPES(X)                                                                         \
    X(GID_TYPE_IB, 0, "IB")                                                                        \
    X(GID_TYPE_ROCE_V1, 1, "RoCE v1")                                                              \
    X(GID_TYPE_ROCE_V2, 2, "RoCE v2")

/* enum ib_event_type */
#define VERBS_ASYNC_EVENTS(X)                                                                      \
    X(EVENT_CQ_ERR, 0, "CQ_ERR")                                                                   \
    X(EVENT_QP_FATAL, 1, "QP_FATAL")                                                               \
    X(EVENT_QP_REQ_ERR, 2, "QP_REQ_ERR")                                                           \
    X(EVENT_QP_ACCESS_ERR, 3, "QP_ACCESS_ERR")                                                     \
    X(EVENT_COMM_EST, 4, "COMM_EST")                                                               \
    X(EVENT_SQ_DRAINED, 5, "SQ_DRAINED")                                                           \
    X(EVENT_PATH_MIG, 6, "PATH_MIG")                                                               \
    X(EVENT_PATH_MIG_ERR, 7, "PATH_MIG_ERR")                                                       \
    X(EVENT_DEVICE_FATAL, 8, "DEVICE_FATAL")                                                       \
    X(EVENT_PORT_ACTIVE, 9, "PORT_ACTIVE")                                                         \
    X(EVENT_PORT_ERR, 10, "PORT_ERR")                                                              \
    X(EVENT_LID_CHANGE, 11, "LID_CHANGE")                                                          \
    X(EVENT_PKEY_CHANGE, 12, "PKEY_CHANGE")                                                        \
    X(EVENT_SM_CHANGE, 13, "SM_CHANGE")                                                            \
    X(EVENT_SRQ_ERR, 14, "SRQ_ERR")                                                                \
    X(EVENT_SRQ_LIMIT_REACHED, 15, "SRQ_LIMIT_REACHED")                                            \
    X(EVENT_QP_LAST_WQE_REACHED, 16, "QP_LAST_WQE_REACHED")                                        \
    X(EVENT_CLIENT_REREGISTER, 17, "CLIENT_REREGISTER")                                            \
    X(EVENT_GID_CHANGE, 18, "GID_CHANGE")                                                          \
    X(EVENT_WQ_FATAL, 19, "WQ_FATAL")                                                              \
    X(EVENT_DEVICE_SPEED_CHANGE, 20, "DEVICE_SPEED_CHANGE")

/* librdmacm's enum rdma_cm_event_type */
#define VERBS_CM_EVENTS(X)                                                                         \
    X(CM_ADDR_RESOLVED, 0, "ADDR_RESOLVED")                                                        \
    X(CM_ADDR_ERROR, 1, "ADDR_ERROR")                                                              \
    X(CM_ROUTE_RESOLVED, 2, "ROUTE_RESOLVED")                                                      \
    X(CM_ROUTE_ERROR, 3, "ROUTE_ERROR")                                                            \
    X(CM_CONNECT_REQUEST, 4, "CONNECT_REQUEST")                                                    \
    X(CM_CONNECT_RESPONSE, 5, "CONNECT_RESPONSE")                                                  \
    X(CM_CONNECT_ERROR, 6, "CONNECT_ERROR")                                                        \
    X(CM_UNREACHABLE, 7, "UNREACHABLE")                                                            \
    X(CM_REJECTED, 8, "REJECTED")                                                                  \
    X(CM_ESTABLISHED, 9, "ESTABLISHED")                                                            \
    X(CM_DISCONNECTED, 10, "DISCONNECTED")                                                         \
    X(CM_DEVICE_REMOVAL, 11, "DEVICE_REMOVAL")                                                     \
    X(CM_MULTICAST_JOIN, 12, "MULTICAST_JOIN")                                                     \
    X(CM_MULTICAST_ERROR, 13, "MULTICAST_ERROR")                                                   \
    X(CM_ADDR_CHANGE, 14, "ADDR_CHANGE")                                                           \
    X(CM_TIMEWAIT_EXIT, 15, "TIMEWAIT_EXIT")                                                       \
    X(CM_ADDRINFO_RESOLVED, 16, "ADDRINFO_RESOLVED")                                               \
    X(CM_ADDRINFO_ERROR, 17, "ADDRINFO_ERROR")                                                     \
    X(CM_USER_EVENT, 18, "USER")                                                                   \
    X(CM_INTERNAL_EVENT, 19, "INTERNAL")

/* enum ib_wc_status */
#define VERBS_COMPLETION_STATUSES(X)                                                               \
    X(WC_SUCCESS, 0, "SUCCESS")                                                                    \
    X(WC_LOC_LEN_ERR, 1, "LOC_LEN_ERR")                                                            \
    X(WC_LOC_QP_OP_ERR, 2, "LOC_QP_OP_ERR")                                                        \
    X(WC_LOC_EEC_OP_ERR, 3, "LOC_EEC_OP_ERR")                                                      \
    X(WC_LOC_PROT_ERR, 4, "LOC_PROT_ERR")                                                          \
    X(WC_WR_FLUSH_ERR, 5, "WR_FLUSH_ERR")                                                          \
    X(WC_MW_BIND_ERR, 6, "MW_BIND_ERR")                                                            \
    X(WC_BAD_RESP_ERR, 7, "BAD_RESP_ERR")                                                          \
    X(WC_LOC_ACCESS_ERR, 8, "LOC_ACCESS_ERR")                                                      \
    X(WC_REM_INV_REQ_ERR, 9, "REM_INV_REQ_ERR")                                                    \
    X(WC_REM_ACCESS_ERR, 10, "REM_ACCESS_ERR")                                                     \
    X(WC_REM_OP_ERR, 11, "REM_OP_ERR")                                                             \
    X(WC_RETRY_EXC_ERR, 12, "RETRY_EXC_ERR")                                                       \
    X(WC_RNR_RETRY_EXC_ERR, 13, "RNR_RETRY_EXC_ERR")                                               \
    X(WC_LOC_RDD_VIOL_ERR, 14, "LOC_RDD_VIOL_ERR")                                                 \
    X(WC_REM_INV_RD_REQ_ERR, 15, "REM_INV_RD_REQ_ERR")                                             \
    X(WC_REM_ABORT_ERR, 16, "REM_ABORT_ERR")                                                       \
    X(WC_INV_EECN_ERR, 17, "INV_EECN_ERR")                                                         \
    X(WC_INV_EEC_STATE_ERR, 18, "INV_EEC_STATE_ERR")                                               \
    X(WC_FATAL_ERR, 19, "FATAL_ERR")                                                               \
    X(WC_RESP_TIMEOUT_ERR, 20, "RESP_TIMEOUT_ERR")                                                 \
    X(WC_GENERAL_ERR, 21, "GENERAL_ERR")

/* enum ib_uverbs_wr_opcode */
#define VERBS_REQUEST_OPCODES(X)                                                                   \
    X(WR_RDMA_WRITE, 0, "RDMA_WRITE")                                                              \
    X(WR_RDMA_WRITE_WITH_IMM, 1, "RDMA_WRITE_WITH_IMM")                                            \
    X(WR_SEND, 2, "SEND")                                                                          \
    X(WR_SEND_WITH_IMM, 3, "SEND_WITH_IMM")                                                        \
    X(WR_RDMA_READ, 4, "RDMA_READ")                                                                \
    X(WR_ATOMIC_CMP_AND_SWP, 5, "ATOMIC_CMP_AND_SWP")                                              \
    X(WR_ATOMIC_FETCH_AND_ADD, 6, "ATOMIC_FETCH_AND_ADD")                                          \
    X(WR_LOCAL_INV, 7, "LOCAL_INV")                                                                \
    X(WR_BIND_MW, 8, "BIND_MW")                                                                    \
    X(WR_SEND_WITH_INV, 9, "SEND_WITH_INV")                                                        \
    X(WR_TSO, 10, "TSO")                                                                           \
    X(WR_RDMA_READ_WITH_INV, 11, "RDMA_READ_WITH_INV")                                             \
    X(WR_MASKED_ATOMIC_CMP_AND_SWP, 12, "MASKED_ATOMIC_CMP_AND_SWP")                               \
    X(WR_MASKED_ATOMIC_FETCH_AND_ADD, 13, "MASKED_ATOMIC_FETCH_AND_ADD")                           \
    X(WR_FLUSH, 14, "FLUSH")                                                                       \
    X(WR_ATOMIC_WRITE, 15, "ATOMIC_WRITE")

/* The lists of bits call X(NAME, bit, name in a filter). */

/* enum ib_qp_attr_mask */
#define VERBS_QP_ATTRIBUTES(X)                                                                     \
    X(STATE, 0, "state")                                                                           \
    X(CUR_STATE, 1, "cur_state")                                                                   \
    X(EN_SQD_ASYNC_NOTIFY, 2, "en_sqd_async_notify")                                               \
    X(ACCESS_FLAGS, 3, "access_flags")                                                             \
    X(PKEY_INDEX, 4, "pkey_index")                                                                 \
    X(PORT, 5, "port")                                                                             \
    X(QKEY, 6, "qkey")                                                                             \
    X(AV, 7, "av")                                                                                 \
    X(PATH_MTU, 8, "path_mtu")                                                                     \
    X(TIMEOUT, 9, "timeout")                                                                       \
    X(RETRY_CNT, 10, "retry_cnt")                                                                  \
    X(RNR_RETRY, 11, "rnr_retry")                                                                  \
    X(RQ_PSN, 12, "rq_psn")                                                                        \
    X(MAX_QP_RD_ATOMIC, 13, "max_qp_rd_atomic")                                                    \
    X(ALT_PATH, 14, "alt_path")                                                                    \
    X(MIN_RNR_TIMER, 15, "min_rnr_timer")                                                          \
    X(SQ_PSN, 16, "sq_psn")                                                                        \
    X(MAX_DEST_RD_ATOMIC, 17, "max_dest_rd_atomic")                                                \
    X(PATH_MIG_STATE, 18, "path_mig_state")                                                        \
    X(CAP, 19, "cap")                                                                              \
    X(DEST_QPN, 20, "dest_qpn")                                                                    \
    X(RATE_LIMIT, 25, "rate_limit")

/* enum ib_uverbs_access_flags */
#define VERBS_ACCESS_FLAGS(X)                                                                      \
    X(LOCAL_WRITE, 0, "local_write")                                                               \
    X(REMOTE_WRITE, 1, "remote_write")                                                             \
    X(REMOTE_READ, 2, "remote_read")                                                               \
    X(REMOTE_ATOMIC, 3, "remote_atomic")                                                           \
    X(MW_BIND, 4, "mw_bind")                                                                       \
    X(ZERO_BASED, 5, "zero_based")                                                                 \
    X(ON_DEMAND, 6, "on_demand")                                                                   \
    X(HUGETLB, 7, "hugetlb")                                                                       \
    X(FLUSH_GLOBAL, 8, "flush_global")                                                             \
    X(FLUSH_PERSISTENT, 9, "flush_persistent")                                                     \
    X(RELAXED_ORDERING, 20, "relaxed_ordering")

/* enum ib_mr_rereg_flags */
#define VERBS_REREG_FLAGS(X)                                                                       \
    X(TRANSLATION, 0, "translation")                                                               \
    X(PD, 1, "pd")                                                                                 \
    X(ACCESS, 2, "access")

#define QP_ATTRIBUTE_BIT(name, bit, filter) QP_BIT_##name = (bit),
#define QP_ATTRIBUTE_MASK(name, bit, filter) QP_##name = 1 << (bit),
#define ACCESS_MASK(name, bit, filter) ACCESS_##name = 1 << (bit),
#define REREG_MASK(name, bit, filter) REREG_##name = 1 << (bit),

enum { VERBS_QP_STATES(ABI_ENUMERATOR) QPS_COUNT };
enum { VERBS_QP_TYPES(ABI_ENUMERATOR) QPT_COUNT = QPT_XRC_TGT + 1 };
enum { VERBS_LINK_LAYERS(ABI_ENUMERATOR) };
enum { VERBS_GID_TYPES(ABI_ENUMERATOR) };
enum { VERBS_ASYNC_EVENTS(ABI_ENUMERATOR) };
enum { VERBS_CM_EVENTS(ABI_ENUMERATOR) };
enum { VERBS_COMPLETION_STATUSES(ABI_ENUMERATOR) };
enum { VERBS_REQUEST_OPCODES(ABI_ENUMERATOR) };
enum { VERBS_QP_ATTRIBUTES(QP_ATTRIBUTE_BIT) };  /* QP_BIT_STATE and so on */
enum { VERBS_QP_ATTRIBUTES(QP_ATTRIBUTE_MASK) }; /* QP_STATE and so on */
enum { VERBS_ACCESS_FLAGS(ACCESS_MASK) };        /* ACCESS_LOCAL_WRITE and so on */
enum { VERBS_REREG_FLAGS(REREG_MASK) };          /* REREG_TRANSLATION and so on */

/* Single members of other lists */
enum {
    SRQ_MAX_WR = 1 << 0,        /* enum ib_srq_attr_mask */
    PORT_GRH_REQUIRED = 1 << 0, /* enum ib_uverbs_query_port_flags */
    PORT_ACTIVE_DEFER = 5,      /* enum ib_port_state */
    ODP_SUPPORT = 1 << 0,       /* enum ib_odp_general_cap_bits */
    ODP_SUPPORT_IMPLICIT = 1 << 1,
};

/* The address families, as Linux numbers them */
enum {
    FAMILY_UNSPECIFIED = 0,
    FAMILY_INET = 2,
    FAMILY_INET6 = 10,
    FAMILY_IB = 27,
};

/* enum rdma_driver_id, as X(NAME, number, name) */
#define VERBS_DRIVERS(X)                                                                           \
    X(MLX5, 1, "mlx5")                                                                             \
    X(MLX4, 2, "mlx4")                                                                             \
    X(CXGB3, 3, "cxgb3")                                                                           \
    X(CXGB4, 4, "cxgb4")                                                                           \
    X(MTHCA, 5, "mthca")                                                                           \
    X(BNXT_RE, 6, "bnxt_re")                                                                       \
    X(OCRDMA, 7, "ocrdma")                                                                         \
    X(NES, 8, "nes")                                                                               \
    X(IRDMA, 9, "irdma")                                                                           \
    X(VMW_PVRDMA, 10, "vmw_pvrdma")                                                                \
    X(QEDR, 11, "qedr")                                                                            \
    X(HNS, 12, "hns")                                                                              \
    X(USNIC, 13, "usnic")                                                                          \
    X(RXE, 14, "rxe")                                                                              \
    X(HFI1, 15, "hfi1")                                                                            \
    X(QIB, 16, "qib")                                                                              \
    X(EFA, 17, "efa")                                                                              \
    X(SIW, 18, "siw")                                                                              \
    X(ERDMA, 19, "erdma")                                                                          \
    X(MANA, 20, "mana")                                                                            \
    X(IONIC, 21, "ionic")

#define DRIVER_NUMBER(name, number, text) DRIVER_ID_##name = (number),
#define DRIVER_SET(name, number, text) BY_##name = 1 << (number),

enum { VERBS_DRIVERS(DRIVER_NUMBER) }; /* DRIVER_ID_MLX5 and so on */
enum { VERBS_DRIVERS(DRIVER_SET) };    /* sets of drivers: BY_MLX5 | BY_EFA */
/* clang-format on */

#define DRIVER_IN(driver, set) ((driver) < 32 && (((unsigned)(set) >> (driver)) & 1))

#endif
