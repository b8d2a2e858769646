/* The failures that every healthy program has. rdmadump leaves them out under -Z, and the plugin
 * does not count them as errors.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ROUTINE_FAILURES_H
#define RDMASHARK_ROUTINE_FAILURES_H

#include <errno.h>
#include <stdbool.h>
#include <string.h>

/* What a rule may need to know of a call, beside its verb and its error. */
enum call_trait {
    TRAIT_FIRMWARE_QUERY = 1 << 0, /* an mlx5 DEVX command for which firmware_query_is_optional() */
    TRAIT_NO_DESCRIPTOR = 1 << 1,  /* a DMA-BUF registration whose descriptor is -1 */
};

/* libmlx5 and UCX ask for the capabilities, and UCX for the state of bonding, whether or not the
 * adapter can answer. The opcodes are QUERY_HCA_CAP and QUERY_LAG. */
static inline bool firmware_query_is_optional(unsigned opcode)
{
    return opcode == 0x100 || opcode == 0x842;
}

#define ANY_ERROR 0
/* rdma-core tries these verbs as ioctl methods first, and then in the older way. */
#define NO_SUCH_METHOD .errors = {EPROTONOSUPPORT, ENOTTY}

/* `verb` is named as in uverbs.verb, `error` is not 0, and `traits` is a set of enum call_trait. */
static inline bool failure_is_routine(const char *verb, int error, unsigned traits)
{
    static const struct {
        const char *verb;
        int errors[4];
        unsigned traits;
    } rules[] = {
        /* libibverbs finds the GIDs by asking for every slot. */
        {"query_gid_entry", .errors = {ENODATA, EPROTONOSUPPORT, ENOTTY}},
        /* It opens a device with a call that must fail, to see whether the kernel has ioctls. */
        {"probe", .errors = {ANY_ERROR}},
        /* Its extended query_device falls back to the legacy one. */
        {"query_device", .errors = {EOPNOTSUPP, ENOSYS}},
        /* A poll found no event, or a signal ended the wait. */
        {"rdma_get_cm_event", .errors = {EAGAIN, EINTR}},
        {"get_async_event", .errors = {EAGAIN, EINTR}},
        {"mlx5_devx_general_cmd", {ANY_ERROR}, TRAIT_FIRMWARE_QUERY},
        /* UCX and NCCL tell from the error whether the driver has DMA-BUF, and Data Direct. */
        {"reg_dmabuf_mr", {ANY_ERROR}, TRAIT_NO_DESCRIPTOR},
        {"mlx5_get_data_direct_sysfs_path", .errors = {ENODEV, EOPNOTSUPP, EPROTONOSUPPORT}},
        {"get_context", NO_SUCH_METHOD},
        {"query_port", NO_SUCH_METHOD},
        {"query_gid_table", NO_SUCH_METHOD},
        {"reg_mr", NO_SUCH_METHOD},
        {"create_cq", NO_SUCH_METHOD},
        {"create_qp", NO_SUCH_METHOD},
        {"create_srq", NO_SUCH_METHOD},
        {"create_wq", NO_SUCH_METHOD},
        {"mlx5_alloc_uar", NO_SUCH_METHOD},
        {"close_xrcd", NO_SUCH_METHOD},
        {"dealloc_mw", NO_SUCH_METHOD},
        {"dealloc_pd", NO_SUCH_METHOD},
        {"dereg_mr", NO_SUCH_METHOD},
        {"destroy_ah", NO_SUCH_METHOD},
        {"destroy_cq", NO_SUCH_METHOD},
        {"destroy_flow", NO_SUCH_METHOD},
        {"destroy_qp", NO_SUCH_METHOD},
        {"destroy_rwq_ind_table", NO_SUCH_METHOD},
        {"destroy_srq", NO_SUCH_METHOD},
        {"destroy_wq", NO_SUCH_METHOD},
    };

    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++) {
        if (strcmp(rules[i].verb, verb) != 0 || (rules[i].traits & ~traits))
            continue;
        for (const int *listed = rules[i].errors; *listed != ANY_ERROR; listed++) {
            if (*listed == error)
                return true;
        }
        return rules[i].errors[0] == ANY_ERROR;
    }
    return false;
}

#endif
