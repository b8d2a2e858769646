/* Finds the ports that a word of the user's stands for.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_NODE_LOOKUP_H
#define RDMASHARK_NODE_LOOKUP_H

#include "fabric.h"

/* Of fabric_port *: ports with a LID, which for a switch is port 0. The word is a LID, a node's or
 * a port's GUID, or a name in any letter case. The caller frees the array. */
GPtrArray *addressed_ports_named(const fabric_model *fabric, const char *word);

#endif
