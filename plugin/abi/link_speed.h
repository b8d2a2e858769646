/* Link speeds and widths, shared by PortInfo and query_port.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_LINK_SPEED_H
#define RDMASHARK_LINK_SPEED_H

#include <stdint.h>

/* Slowest first. query_port's code for a speed is 1 << (speed - SPEED_SDR). */
typedef enum {
    SPEED_UNKNOWN,
    SPEED_SDR,
    SPEED_DDR,
    SPEED_QDR,
    SPEED_FDR10,
    SPEED_FDR,
    SPEED_EDR,
    SPEED_HDR,
    SPEED_NDR,
    SPEED_XDR,
    SPEED_COUNT,
} link_speed;

/* "NDR", or "unknown". */
const char *link_speed_name(link_speed speed);
link_speed link_speed_from_verbs(uint64_t code);
/* The lanes that a width code stands for; 0 for an unknown code. */
unsigned link_width_lanes(uint64_t code);
/* Gb/s as ibv_devinfo counts them; 0 when the speed or the width is unknown. */
double link_rate(link_speed speed, unsigned lanes);

#endif
