/* The tables of names for the lists in abi/.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "number_names.h"

#include "abi/linux_errnos.h"

#define ERRNO_ROW(name, number) {number, #name},
#define FLAG_ROW(name, bit, filter) {bit, #name, filter},

/* clang-format off */
const value_string linux_errno_names[] = {{0, "Success"}, LINUX_ERRNOS(ERRNO_ROW) {0, NULL}};

const value_string ib_port_state_names[] = {{0, "NoChange"}, IB_PORT_STATES(NAME_ROW) {0, NULL}};
const value_string ib_phys_state_names[] = {
    {0, "NoChange"}, IB_PHYSICAL_STATES(NAME_ROW) {0, NULL}};
const value_string ib_mtu_names[] = {IB_MTUS(NAME_ROW) {0, NULL}};
const value_string ib_sm_state_names[] = {IB_SM_STATES(NAME_ROW) {0, NULL}};
const value_string ib_sa_status_names[] = {IB_SA_STATUSES(NAME_ROW) {0, NULL}};
const value_string ib_rate_names[] = {IB_RATES(NAME_ROW) {0, NULL}};

const value_string verbs_port_state_names[] = {
    {0, "NOP"}, IB_PORT_STATES(NAME_ROW) {PORT_ACTIVE_DEFER, "ActiveDefer"}, {0, NULL}};
const value_string verbs_rate_names[] = {{0, "The port's rate"}, IB_RATES(NAME_ROW) {0, NULL}};
const value_string verbs_link_layer_names[] = {VERBS_LINK_LAYERS(NAME_ROW) {0, NULL}};
const value_string verbs_gid_type_names[] = {VERBS_GID_TYPES(NAME_ROW) {0, NULL}};
const value_string verbs_qp_state_names[] = {VERBS_QP_STATES(NAME_ROW) {0, NULL}};
const value_string verbs_qp_type_names[] = {VERBS_QP_TYPES(NAME_ROW) {0, NULL}};
const value_string verbs_async_event_names[] = {VERBS_ASYNC_EVENTS(NAME_ROW) {0, NULL}};
const value_string verbs_cm_event_names[] = {VERBS_CM_EVENTS(NAME_ROW) {0, NULL}};
const value_string verbs_completion_status_names[] = {
    VERBS_COMPLETION_STATUSES(NAME_ROW) {0, NULL}};
const value_string verbs_request_opcode_names[] = {VERBS_REQUEST_OPCODES(NAME_ROW) {0, NULL}};
const value_string verbs_driver_names[] = {VERBS_DRIVERS(NAME_ROW) {0, NULL}};

const field_flag verbs_qp_attribute_flags[] = {VERBS_QP_ATTRIBUTES(FLAG_ROW) {0}};
const field_flag verbs_access_flags[] = {VERBS_ACCESS_FLAGS(FLAG_ROW) {0}};
const field_flag verbs_rereg_flags[] = {VERBS_REREG_FLAGS(FLAG_ROW) {0}};
/* clang-format on */

/* Each driver packs its version in its own way. These are the ways of rdma-core's providers. */
const char *firmware_version_text(wmem_allocator_t *scope, uint64_t driver, uint64_t fw_ver)
{
    if (DRIVER_IN(driver, BY_MLX5 | BY_MLX4 | BY_RXE)) {
        int digits = driver == DRIVER_ID_MLX5 ? 4 : driver == DRIVER_ID_MLX4 ? 3 : 1;
        return wmem_strdup_printf(scope, "%u.%u.%0*u", (uint16_t)(fw_ver >> 32),
                                  (uint16_t)(fw_ver >> 16), digits, (uint16_t)fw_ver);
    }
    if (DRIVER_IN(driver, BY_BNXT_RE | BY_EFA))
        return wmem_strdup_printf(scope, "%u.%u.%u.%u", (uint8_t)fw_ver, (uint8_t)(fw_ver >> 8),
                                  (uint8_t)(fw_ver >> 16), (uint8_t)(fw_ver >> 24));
    if (driver == DRIVER_ID_IRDMA)
        return wmem_strdup_printf(scope, "%u.%u", (uint16_t)(fw_ver >> 32), (uint16_t)fw_ver);
    return NULL;
}
