/* irdma: the limits that it gives its library with each context.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "dissect/uverbs/shared_rows.h"

/* clang-format off */
/* struct irdma_alloc_ucontext_resp */
static payload context = {64, "uverbs.irdma.context", ROWS(
    {AT(12, 1), "Kernel's ABI version", "kernel_ver", AS_DEC},
    {AT(16, 8), "Features", "feature_flags", AS_HEX},
    {AT(32, 4), "Max SGEs", "max_hw_wq_frags", AS_DEC},
    {AT(36, 4), "Max SGEs of a read", "max_hw_read_sges", AS_DEC},
    {AT(40, 4), "Max inline data", "max_hw_inline", AS_DEC, CALL(device.max_inline_data)},
    {AT(44, 4), "Max receive queue quanta", "max_hw_rq_quanta", AS_DEC},
    {AT(48, 4), "Max send queue quanta", "max_hw_wq_quanta", AS_DEC},
    {AT(52, 4), "Min CQ size", "min_hw_cq_size", AS_DEC},
    {AT(56, 4), "Max CQ size", "max_hw_cq_size", AS_DEC},
    {AT(60, 2), "Max send queue chunk", "max_hw_sq_chunk", AS_DEC},
    {AT(62, 1), "Hardware generation", "hw_rev", AS_DEC})};
/* clang-format on */

static const driver_part parts[] = {
    {"get_context", .response = &context},
    {0},
};

const driver irdma_driver = {DRIVER_ID_IRDMA, .parts = parts};
