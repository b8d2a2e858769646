/* Where a call's buffers are: see ib_uverbs_ioctl, ib_uverbs_write and ucma_write in the kernel.
 * The preloaded library and the probes in the kernel both go by this, and so copy the same bytes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_BUFFERS_H
#define RDMADUMP_BUFFERS_H

#include <linux/errno.h>
#include <stddef.h>

#include "uapi.h"

/* The kernel refuses an ioctl header that, with its attributes, is longer than a page. */
#define MAX_IOCTL_LENGTH 4096U

/* A write() whose header understates its size is still copied this far. A count that is wrong by
 * more than that would only bring unrelated memory into the capture. */
#define MIN_WRITE_COPY 512

/* The kernel refuses a longer option than it could allocate; real ones are a few path records. */
#define MAX_OPTION_COPY 4096U

/* False if the kernel will not look at the attributes. */
static inline bool ioctl_is_well_formed(const struct ib_uverbs_ioctl_hdr *header)
{
    return header->length <= MAX_IOCTL_LENGTH &&
           header->length == sizeof *header + header->num_attrs * sizeof *header->attrs;
}

static inline bool ioctl_wraps_command(const struct ib_uverbs_ioctl_hdr *header)
{
    return header->object_id == OBJECT_DEVICE && header->method_id == METHOD_INVOKE_WRITE;
}

static inline size_t write_copy_limit(size_t count, size_t stated)
{
    size_t limit = stated > MIN_WRITE_COPY ? stated : MIN_WRITE_COPY;

    return count < limit ? count : limit;
}

/* A legacy command with a response starts with that response's address, where an extended one
 * has it in its second header. */
struct write_head {
    struct ib_uverbs_cmd_hdr basic;
    struct ib_uverbs_ex_cmd_hdr extended;
};

static inline size_t write_request_length(const struct write_head *head)
{
    if (!(head->basic.command & IB_USER_VERBS_CMD_FLAG_EXTENDED))
        return (size_t)head->basic.in_words * 4;
    return sizeof *head + ((size_t)head->basic.in_words + head->extended.provider_in_words) * 8;
}

static inline size_t write_response_length(const struct write_head *head)
{
    if (!(head->basic.command & IB_USER_VERBS_CMD_FLAG_EXTENDED))
        return (size_t)head->basic.out_words * 4;
    return ((size_t)head->basic.out_words + head->extended.provider_out_words) * 8;
}

struct cm_head {
    struct rdma_ucm_cmd_hdr header;
    union {
        uint64_t response;
        struct rdma_ucm_create_id create_id;
        struct rdma_ucm_set_option option;
    };
};

/* Where the kernel will write, or 0. BIND_IP has such a field too, which the kernel ignores. */
static inline uint64_t cm_response_address(const struct cm_head *head)
{
    switch (head->header.cmd) {
    case RDMA_USER_CM_CMD_CREATE_ID:
        return head->create_id.response;
    case RDMA_USER_CM_CMD_DESTROY_ID:
    case RDMA_USER_CM_CMD_QUERY_ROUTE:
    case RDMA_USER_CM_CMD_INIT_QP_ATTR:
    case RDMA_USER_CM_CMD_GET_EVENT:
    case RDMA_USER_CM_CMD_JOIN_IP_MCAST:
    case RDMA_USER_CM_CMD_LEAVE_MCAST:
    case RDMA_USER_CM_CMD_MIGRATE_ID:
    case RDMA_USER_CM_CMD_QUERY:
    case RDMA_USER_CM_CMD_JOIN_MCAST:
        return head->response;
    default:
        return 0;
    }
}

static inline size_t cm_option_length(const struct cm_head *head)
{
    return head->header.cmd == RDMA_USER_CM_CMD_SET_OPTION ? head->option.optlen : 0;
}

/* The errors of ib_umem_get and of what it calls. */
static inline bool may_be_memlock(int error)
{
    return error == ENOMEM || error == EPERM || error == EFAULT || error == EAGAIN;
}

/* A read of a MAD or an event that found none. ENOSPC asks for a larger buffer, and the same MAD
 * then comes again. */
static inline bool read_found_nothing(int64_t result, int error)
{
    return result == 0 || (result < 0 && (error == EAGAIN || error == EINTR || error == ENOSPC));
}

#endif
