/* The lists in abi/, as the tables that fields and texts use.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_NUMBER_NAMES_H
#define RDMASHARK_NUMBER_NAMES_H

#include "abi/verbs_abi.h"
#include "fields.h"

/* For a table of one's own: {IB_MTUS(NAME_ROW){0, NULL}}. */
#define NAME_ROW(identifier, number, name) {number, name},

extern const value_string linux_errno_names[];

/* As MADs have them, where the state 0 is NoChange. */
extern const value_string ib_port_state_names[], ib_phys_state_names[];
extern const value_string ib_mtu_names[], ib_rate_names[];
extern const value_string ib_sm_state_names[], ib_sa_status_names[];

/* As the verbs have them. */
extern const value_string verbs_port_state_names[], verbs_rate_names[], verbs_link_layer_names[],
    verbs_gid_type_names[], verbs_qp_state_names[], verbs_qp_type_names[],
    verbs_async_event_names[], verbs_cm_event_names[], verbs_completion_status_names[],
    verbs_request_opcode_names[], verbs_driver_names[];
extern const field_flag verbs_qp_attribute_flags[], verbs_access_flags[], verbs_rereg_flags[];

/* fw_ver as the driver's library prints it; NULL for a driver whose way is not known. */
const char *firmware_version_text(wmem_allocator_t *scope, uint64_t driver, uint64_t fw_ver);

#endif
