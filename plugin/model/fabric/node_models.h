/* What kind of device a node is.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_NODE_MODELS_H
#define RDMASHARK_NODE_MODELS_H

#include "fabric.h"

/* "ConnectX-7", or its numbers if we have no name for them; NULL when they are not known. */
const char *node_model(wmem_allocator_t *scope, const fabric_node *node);

#endif
