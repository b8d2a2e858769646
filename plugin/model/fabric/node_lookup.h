/* Finds the ports that a word of the user's stands for.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_NODE_LOOKUP_H
#define RDMASHARK_NODE_LOOKUP_H

#include "fabric.h"

/* People write "leaf01" for "MF0;leaf01:MQM9700/U1", and "node07" for "node07 mlx5_0". Points at
 * that part of the description, and returns its length, or 0 if there is none. */
size_t node_short_name(const fabric_node *node, const char **name);

/* Of fabric_port *: ports with a LID, which for a switch is port 0. The word is a LID, a node's or
 * a port's GUID, or a name in any letter case. The caller frees the array. */
GPtrArray *addressed_ports_named(const fabric_model *fabric, const char *word);

#endif
