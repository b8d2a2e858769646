/* From PortInfo's fields to a link's speed and width. See docs/link-speed.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_SPEED_RULES_H
#define RDMASHARK_FABRIC_SPEED_RULES_H

#include "abi/link_speed.h"
#include "dissect/mad/mad_summary.h"

typedef struct {
    uint32_t mask;
    uint16_t mask2;
} capabilities;

/* One of Active, Enabled and Supported, in the codes of each field that holds a part of it. */
typedef struct {
    uint8_t width, speed, ext, ext2, mlnx;
} link_codes;

typedef struct {
    capabilities own;
    link_codes active, enabled, supported;
    uint16_t lid;
    uint8_t lmc, state, phys_state, mtu, operational_vls;
} port_reading;

/* What a reading means. Speed and width are valid only when `up`. */
typedef struct {
    uint16_t lid;
    uint8_t state, phys_state;
    uint8_t speed;    /* a link_speed */
    uint8_t reported; /* the speed if the capability masks are ignored */
    uint8_t lanes;
    bool up : 1;
    bool assumed : 1;
} link_status;

port_reading port_reading_from(const port_values *values);

/* `masks` are those that govern the port, or NULL when they are not in the capture. */
link_status link_status_of(const port_reading *reading, const capabilities *masks);

/* For a port of a node whose type is not known: a switch's external ports report no masks. */
const capabilities *own_capabilities(const port_reading *reading);
/* Whether the answer to a query for port 0 is best read as a switch's management port. */
bool looks_like_switch_port0(const port_reading *reading);

/* Sets of speeds, as 1 << link_speed. */
unsigned speeds_enabled(const port_reading *reading, const capabilities *masks);
unsigned speeds_supported(const port_reading *reading, const capabilities *masks);
link_speed fastest_speed(unsigned speeds);
unsigned most_lanes(unsigned width_codes);

/* For comparing speeds where MlnxExtPortInfo, which tells FDR10 from QDR, may not have been read.
 */
static inline unsigned coarse_speed(unsigned speed)
{
    return speed == SPEED_FDR10 ? SPEED_QDR : speed;
}

/* "4x NDR" */
char *link_text(wmem_allocator_t *scope, unsigned lanes, link_speed speed);

#endif
