/* What the files of the mlx5 driver share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_MLX5_H
#define RDMASHARK_UVERBS_MLX5_H

#include "dissect/uverbs/shared_rows.h"

#define MLX5_PDN "PD number", "mlx5.pdn", AS_DEC

/* mlx5_device.c: the context and query_device */
extern payload mlx5_context_request, mlx5_context_response, mlx5_device_response;
extern const field_flag mlx5_cqe_formats[];
void mlx5_device_register(int proto);

/* mlx5_methods.c */
extern const value_string mlx5_objects[];
extern const method mlx5_methods[];

/* mlx5_devx.c and mlx5_opcodes.c: a command to the firmware, and its answer */
extern payload mlx5_devx_request, mlx5_devx_response;
extern const value_string mlx5_opcodes[], mlx5_statuses[];
void mlx5_devx_register(int proto);

/* mlx5_objects.c: the commands that make and move objects */
void mlx5_objects_register(int proto);
/* Adds the members that it knows, which are not all. */
void mlx5_object_dissect(decoding *d, direction which, const field_span *span, proto_tree *tree);
void mlx5_object_summarise(decoding *d);

#endif
