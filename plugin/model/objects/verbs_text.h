/* How explanations and reports spell the kernel's numbers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_VERBS_TEXT_H
#define RDMASHARK_VERBS_TEXT_H

#include "base/number_names.h"
#include "objects.h"

/* "QP" and "qp". */
const char *verbs_type_name(verbs_type type);
const char *verbs_type_abbrev(verbs_type type);

/* The rest return text that lasts at least as long as `scope`. */
const char *verbs_name_in(wmem_allocator_t *scope, uint64_t number, const value_string *names);
const char *verbs_errno_name(wmem_allocator_t *scope, int32_t error);
/* The same for a call that failed, which a library may do without setting errno. */
const char *verbs_failure_name(wmem_allocator_t *scope, int32_t error);
const char *verbs_qp_state_name(wmem_allocator_t *scope, uint64_t state);
const char *verbs_qp_type_name(wmem_allocator_t *scope, uint64_t type);
const char *verbs_mtu_name(wmem_allocator_t *scope, uint64_t code);
const char *verbs_gid_text(wmem_allocator_t *scope, const uint8_t *gid);
/* "ibv_reg_mr" for reg_mr, "rdma_connect", "mlx5dv_devx_obj_create". */
const char *verbs_function_name(wmem_allocator_t *scope, const verbs_call *call);
/* Exact: "64 KiB", or "4097 bytes". */
const char *verbs_size_text(wmem_allocator_t *scope, uint64_t bytes);
/* "RC QP 0x11", "MR 2 (4 KiB)", "PD 0". The same on every pass. */
const char *verbs_object_text(wmem_allocator_t *scope, const verbs_object *object);

#endif
