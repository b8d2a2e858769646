/* What is known of ports' counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_COUNTERS_H
#define RDMASHARK_COUNTERS_H

#include "fabric.h"

typedef struct counter_history {
    uint64_t last[ERROR_COUNTERS];
    uint64_t rise[ERROR_COUNTERS]; /* over all readings, through resets */
    uint64_t packets;
    unsigned readings;
    unsigned were_zero; /* a bit for each counter, at the reading before the last */
} counter_history;

/* How often the error counters were read. */
unsigned port_counter_readings(const fabric_port *port);

#endif
