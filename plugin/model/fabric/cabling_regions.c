/* Finds the parts into which broken cables divide a fabric, by union and find.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "cabling_regions.h"

#include <string.h>

static bool may_have_unknown_cables(const fabric_node *node)
{
    for (unsigned number = 1; number <= node->port_count; number++) {
        const fabric_port *port = node_find_port(node, number);

        if (!port || (!port->first_peer && port->reading.state != PORT_DOWN && !live_peer(port)))
            return true;
    }
    return false;
}

fabric_region *region_of(region_map *map, const fabric_port *port)
{
    const fabric_node *node = port->node;
    fabric_region *region = keymap_get(map->regions, KEY(region_member(port)));

    if (!region) {
        bool is_switch = node->type == NODE_SWITCH;

        region = wmem_new(map->scope, fabric_region);
        /* An adapter with two ports may have answered by the other. */
        *region =
            (fabric_region){.answered_in = is_switch ? node->answered_in : port->linked.frame,
                            .has_switch = is_switch,
                            .open = is_switch && !map->complete && may_have_unknown_cables(node)};
        keymap_put(map->regions, KEY(region_member(port)), region);
    }
    while (region->joined) {
        if (region->joined->joined)
            region->joined = region->joined->joined;
        region = region->joined;
    }
    return region;
}

void regions_join(region_map *map, const cable *wire)
{
    fabric_region *into = region_of(map, wire->ends[0]);
    fabric_region *from = region_of(map, wire->ends[1]);

    if (from == into)
        return;
    from->joined = into;
    into->answered_in = MAX(into->answered_in, from->answered_in);
    into->has_switch |= from->has_switch;
    into->open |= from->open;
}

bool region_is_lost(const fabric_region *region)
{
    return region->has_switch && !region->open && region->answered_in < region->broken_in;
}

const char *node_host_name(wmem_allocator_t *scope, const fabric_node *node)
{
    if (node->type == NODE_SWITCH || !node->name || strstr(node->name, "Mellanox Technologies"))
        return NULL;
    return wmem_strndup(scope, node->name, strcspn(node->name, " "));
}
