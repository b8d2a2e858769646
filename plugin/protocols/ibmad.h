/* The protocols `ibmad` and `umad`, as the rest of the plugin sees them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MAD_IBMAD_H
#define RDMASHARK_MAD_IBMAD_H

#include "model/fabric/mad_frames.h"

void ibmad_register(void);

#define IBMAD_TAP "ibmad"

/* What each MAD with a whole header queues on the tap. */
typedef struct {
    const frame_state *frame;
    mad_role role;
    attribute_kind kind;
    uint8_t mgmt_class;
    uint16_t attr_id, status;
} ibmad_tapped;

/* "SMP", "PortInfo", "Get"; an unknown code is given as its number. */
const char *ibmad_class_name(wmem_allocator_t *scope, unsigned mgmt_class);
const char *ibmad_attribute_name(wmem_allocator_t *scope, unsigned mgmt_class, unsigned id);
const char *ibmad_method_name(wmem_allocator_t *scope, unsigned method);

#endif
