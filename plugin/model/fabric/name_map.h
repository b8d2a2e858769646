/* The node-name-map file of infiniband-diags.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_NAME_MAP_H
#define RDMASHARK_FABRIC_NAME_MAP_H

#include "base/compat.h"

/* Reads the names for the open file, and tells the user of bad lines. "" gives no names. */
void name_map_load(const char *path);
const char *name_map_find(uint64_t guid);

#endif
