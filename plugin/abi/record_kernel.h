/* The sections of the records that tell what the kernel itself did. See docs/kernel.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_RECORD_KERNEL_H
#define RDMASHARK_RECORD_KERNEL_H

#include <stdint.h>

/* The arguments of the kernel's ib_modify_qp. `attr_mask` says which of those after it are set. */
struct record_kernel_qp {
    uint32_t qpn;
    uint32_t type;      /* enum ib_qp_type */
    uint32_t attr_mask; /* enum ib_qp_attr_mask; 0 when the QP is destroyed */
    uint32_t state;
    uint32_t path_mtu;
    uint32_t rq_psn;
    uint32_t sq_psn;
    uint32_t dest_qp_num;
    uint32_t access_flags;
    uint16_t pkey_index;
    uint16_t dlid; /* 0 but on InfiniBand */
    uint8_t port;  /* always set, once the QP has one */
    uint8_t timeout;
    uint8_t retry_cnt;
    uint8_t rnr_retry;
    uint8_t min_rnr_timer;
    uint8_t max_rd_atomic;
    uint8_t max_dest_rd_atomic;
    uint8_t is_global; /* the GIDs are set */
    uint8_t sgid[16];
    uint8_t dgid[16];
    uint32_t sgid_index;
    uint32_t reserved;
};

/* A command that an mlx5 adapter's firmware failed. The header has the driver's errno. */
struct record_firmware_failure {
    uint16_t opcode;
    uint16_t op_mod;
    uint32_t status;
    uint32_t syndrome;
    uint32_t reserved;
};

#endif
