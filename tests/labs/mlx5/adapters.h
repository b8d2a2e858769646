/* What the stand-in's two invented adapters answer. Adapter 0 has every capability that the
 * samples are about, and adapter 1 has none of them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef STANDIN_ADAPTERS_H
#define STANDIN_ADAPTERS_H

#include <rdma/irdma-abi.h>
#include <rdma/mlx5-abi.h>
#include <stddef.h>
#include <stdint.h>

#define ADAPTERS 2

struct mlx5_ib_alloc_ucontext_resp adapter_context(void);
struct irdma_alloc_ucontext_resp adapter_irdma_context(void);
struct ib_uverbs_ex_query_device_resp adapter_device(int adapter);
struct mlx5_ib_query_device_resp adapter_mlx5_device(int adapter);
struct ib_uverbs_query_port_resp_ex adapter_port(int adapter);

/* Runs a firmware command. Returns the firmware's status, which is also in `out`. */
int adapter_command(int adapter, const uint8_t *in, uint8_t *out, size_t out_length);

#endif
