/* What comparing two cablings hands to the code that groups the differences by their cause.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CABLING_GROUPS_H
#define RDMASHARK_CABLING_GROUPS_H

#include "cabling_regions.h"

typedef struct {
    wmem_allocator_t *scope;
    const cabling *before;
    cabling_comparison result;
    wmem_array_t *kept, *broken, *fresh; /* of cable: not known to be gone; gone; new */
    keymap *fresh_at;                    /* by port */
    keymap *grouped;                     /* by a cable's first end, and whether it is new */
    region_map regions;
    wmem_map_t *hosts; /* by name: host_cables */
} comparer;

static inline const cable *earlier_at(const comparer *compare, const fabric_port *port)
{
    return keymap_get(compare->result.earlier, KEY((uintptr_t)port));
}

/* Makes the result's changes of the broken and the fresh cables. */
void group_cable_changes(comparer *compare);

#endif
