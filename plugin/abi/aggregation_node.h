/* SHARP aggregation nodes.
 *
 * Every Quantum switch, spines included, has one behind an extra port. It looks like an adapter,
 * but it runs no program, and a fat tree need not route from one spine's to another's.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_AGGREGATION_NODE_H
#define RDMASHARK_AGGREGATION_NODE_H

#include <stdbool.h>
#include <string.h>

/* Those of Quantum and Quantum-2 say "Mellanox Technologies Aggregation Node". */
static inline bool describes_aggregation_node(const char *description)
{
    return description && strstr(description, "Aggregation Node");
}

#endif
