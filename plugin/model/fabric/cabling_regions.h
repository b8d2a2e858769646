/* The parts into which broken cables divide a fabric.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CABLING_REGIONS_H
#define RDMASHARK_CABLING_REGIONS_H

#include "cabling.h"

/* Switches and adapters' ports that cables still join. An adapter does not join its own ports. */
typedef struct fabric_region {
    struct fabric_region *joined; /* the region that this one has become part of */
    uint32_t answered_in;         /* the last answer from any of its nodes */
    uint32_t broken_in;           /* the last frame that shows a cable of it to be broken */
    bool has_switch;
    bool open; /* it may have cables that the capture does not show */
    cable_change *cut_off, *moved;
} fabric_region;

typedef struct {
    wmem_allocator_t *scope;
    keymap *regions;
    bool complete; /* the cables are all that there should be */
} region_map;

/* What stands for the port in a map of regions. */
static inline uintptr_t region_member(const fabric_port *port)
{
    return port->node->type == NODE_SWITCH ? (uintptr_t)port->node : (uintptr_t)port;
}

fabric_region *region_of(region_map *map, const fabric_port *port);
void regions_join(region_map *map, const cable *wire);
/* It has switches and a broken cable, and none of its nodes has answered since that was seen. */
bool region_is_lost(const fabric_region *region);

/* "gpu040" for the adapter "gpu040 mlx5_2". NULL for a switch, and for an adapter that still has
 * the description that it left the factory with. */
const char *node_host_name(wmem_allocator_t *scope, const fabric_node *node);

#endif
