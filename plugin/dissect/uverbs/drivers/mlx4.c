/* mlx4: its part of query_device.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "dissect/uverbs/shared_rows.h"

static const field_flag comp_mask[] = {
    {0, "CORE_CLOCK_OFFSET", "core_clock_offset"},
    {0},
};

/* clang-format off */
/* struct mlx4_uverbs_ex_query_device_resp */
static payload device = {48, "uverbs.mlx4", RESPONSE_LENGTH_AT(4),
    ROWS(
        {AT(0, 4), "Compatibility mask", "comp_mask", AS_FLAGS(comp_mask)},
        {AT(4, 4), RESPONSE_LENGTH},
        {AT(16, 4), "Max inline receive", "max_inl_recv_sz", AS_DEC},
        {AT(24, 16), RSS_CAPS},
        {AT(40, 8), TSO_CAPS}),
    PARTS({IF_BIT(0, 4, 0), ROW(AT(8, 8), "Core clock offset", "hca_core_clock_offset", AS_HEX)})};
/* clang-format on */

static const driver_part parts[] = {
    {"query_device", .response = &device},
    {0},
};

const driver mlx4_driver = {DRIVER_ID_MLX4, .parts = parts};
