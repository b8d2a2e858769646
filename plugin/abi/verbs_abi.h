/* The kernel's numbers that the state and the explanations test for. They describe the recorded
 * host, so they cannot come from the headers of the machine that reads the capture.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_VERBS_ABI_H
#define RDMASHARK_VERBS_ABI_H

enum {
    ACCESS_LOCAL_WRITE = 1 << 0,
    ACCESS_REMOTE_WRITE = 1 << 1,
    ACCESS_REMOTE_ATOMIC = 1 << 3,
    ACCESS_MW_BIND = 1 << 4,
    ACCESS_ON_DEMAND = 1 << 6,
};

enum {
    REREG_TRANSLATION = 1 << 0,
    REREG_PD = 1 << 1,
    REREG_ACCESS = 1 << 2
};

enum {
    QPS_RESET,
    QPS_INIT,
    QPS_RTR,
    QPS_RTS,
    QPS_SQD,
    QPS_SQE,
    QPS_ERR,
    QPS_COUNT
};

enum {
    QPT_RC = 2,
    QPT_UC,
    QPT_UD,
    QPT_RAW_PACKET = 8,
    QPT_XRC_INI,
    QPT_XRC_TGT,
    QPT_COUNT,
    QPT_DRIVER = 0xff,
};

enum {
    QP_STATE = 1 << 0,
    QP_CUR_STATE = 1 << 1,
    QP_EN_SQD_ASYNC_NOTIFY = 1 << 2,
    QP_ACCESS_FLAGS = 1 << 3,
    QP_PKEY_INDEX = 1 << 4,
    QP_PORT = 1 << 5,
    QP_QKEY = 1 << 6,
    QP_AV = 1 << 7,
    QP_PATH_MTU = 1 << 8,
    QP_TIMEOUT = 1 << 9,
    QP_RETRY_CNT = 1 << 10,
    QP_RNR_RETRY = 1 << 11,
    QP_RQ_PSN = 1 << 12,
    QP_MAX_QP_RD_ATOMIC = 1 << 13,
    QP_ALT_PATH = 1 << 14,
    QP_MIN_RNR_TIMER = 1 << 15,
    QP_SQ_PSN = 1 << 16,
    QP_MAX_DEST_RD_ATOMIC = 1 << 17,
    QP_PATH_MIG_STATE = 1 << 18,
    QP_CAP = 1 << 19,
    QP_DEST_QPN = 1 << 20,
};

enum {
    SRQ_MAX_WR = 1 << 0
};
enum {
    MTU_256 = 1,
    MTU_4096 = 5
};
enum {
    LINK_LAYER_ETHERNET = 2
};
enum {
    PORT_GRH_REQUIRED = 1 << 0
};
enum {
    PORT_DOWN = 1
};
enum {
    GID_TYPE_IB,
    GID_TYPE_ROCE_V1,
    GID_TYPE_ROCE_V2
};
enum {
    ODP_SUPPORT = 1 << 0,
    ODP_SUPPORT_IMPLICIT = 1 << 1
};

enum {
    EVENT_CQ_ERR,
    EVENT_QP_FATAL,
    EVENT_QP_REQ_ERR,
    EVENT_QP_ACCESS_ERR,
    EVENT_PATH_MIG_ERR = 7,
    EVENT_DEVICE_FATAL,
    EVENT_PORT_ACTIVE,
    EVENT_PORT_ERR,
    EVENT_SRQ_ERR = 14,
    EVENT_SRQ_LIMIT_REACHED,
    EVENT_QP_LAST_WQE_REACHED,
    EVENT_GID_CHANGE = 18,
    EVENT_WQ_FATAL,
};

enum {
    CM_ADDR_ERROR = 1,
    CM_ROUTE_ERROR = 3,
    CM_CONNECT_REQUEST,
    CM_CONNECT_ERROR = 6,
    CM_UNREACHABLE,
    CM_REJECTED,
    CM_DEVICE_REMOVAL = 11,
    CM_MULTICAST_ERROR = 13,
};

/* Sets of enum rdma_driver_id. */
enum {
    BY_MLX5 = 1 << 1,
    BY_MLX4 = 1 << 2,
    BY_CXGB3 = 1 << 3,
    BY_CXGB4 = 1 << 4,
    BY_BNXT_RE = 1 << 6,
    BY_NES = 1 << 8,
    BY_IRDMA = 1 << 9,
    BY_VMW_PVRDMA = 1 << 10,
    BY_QEDR = 1 << 11,
    BY_HNS = 1 << 12,
    BY_USNIC = 1 << 13,
    BY_RXE = 1 << 14,
    BY_EFA = 1 << 17,
    BY_SIW = 1 << 18,
    BY_ERDMA = 1 << 19,
    BY_MANA = 1 << 20,
};

#define DRIVER_IN(driver, set) ((driver) < 32 && (((unsigned)(set) >> (driver)) & 1))

#endif
