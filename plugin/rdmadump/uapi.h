/* The kernel's interface, as far as the recorder needs it.
 *
 * The structures come from the system's headers. Numbers that old headers lack are given here,
 * so that rdmadump builds on the long-lived distributions that cluster nodes run.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_UAPI_H
#define RDMADUMP_UAPI_H

#include <rdma/ib_user_mad.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdbool.h>
#include <stdint.h>

#include "abi/uapi_objects.h"

enum {
    METHOD_INVOKE_WRITE = 0,
    ATTR_CORE_IN = 0,
    ATTR_CORE_OUT = 1,
    ATTR_WRITE_CMD = 2,
    /* Objects, methods and attributes from here on mean something else to each driver. */
    DRIVER_NAMESPACE = 0x1000,
    ATTR_UHW_IN = 0x1000,
    ATTR_UHW_OUT = 0x1001,
    DRIVER_MLX5 = 1,
    /* An input up to this long is in the attribute itself. */
    INLINE_LENGTH = 8,
};

/* rdma_cm's QUERY answers with a count, then that many paths or service records. */
enum {
    CM_QUERY_IB_SERVICE = 3,
    CM_LIST_HEADER = 8,
    CM_SERVICE_RECORD = 176
};

/* Commands that are newer than many systems' headers. */
enum {
    CM_RESOLVE_IB_SERVICE = 23,
    CM_WRITE_CM_EVENT = 24
};

/* mlx5's DEVX hands a command to the firmware. */
enum {
    DEVX_OBJECT = 0x1001,
    DEVX_QUERY_HCA_CAP = 0x0100
};

/* What the recorder must know of a MAD to split a long table and to see a failure. */
enum {
    MAD_CLASS_AT = 1,
    MAD_STATUS_AT = 4,
    MAD_TID_AT = 8,
    MAD_ATTRIBUTE_AT = 16,
    MAD_CLASS_SA = 0x03,
    MAD_CLASS_CM = 0x07,
    CM_REJECT = 0x0012,
    SA_RECORD_WORDS_AT = 44,
    SA_HEADER_LENGTH = 56,
    /* Of an SA table in one frame, with room to spare for the other sections. */
    SA_MAX_PART = 256000,
};

/* Every general management packet carries it, so it is no secret. */
#define GSI_QKEY 0x80010000U

/* Adapters do these without the kernel; software drivers call it for every message. */
static inline bool is_data_path(uint32_t command)
{
    return command == IB_USER_VERBS_CMD_POST_SEND || command == IB_USER_VERBS_CMD_POST_RECV ||
           command == IB_USER_VERBS_CMD_POST_SRQ_RECV || command == IB_USER_VERBS_CMD_POLL_CQ ||
           command == IB_USER_VERBS_CMD_PEEK_CQ || command == IB_USER_VERBS_CMD_REQ_NOTIFY_CQ;
}

#endif
