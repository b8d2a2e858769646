/* The node-name-map file of infiniband-diags.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_NAME_MAP_H
#define RDMASHARK_FABRIC_NAME_MAP_H

#include "base/keymap.h"

/* Returns the names by GUID, and tells the user of bad lines. "" gives no names. */
keymap *name_map_load(wmem_allocator_t *scope, const char *path);

#endif
