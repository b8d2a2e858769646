/* Groups the cables that are gone and those that are new by their cause.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "cabling_groups.h"

typedef struct {
    unsigned all, broken;
    cable_change *change;
} host_cables;

/* NULL for a node that is no adapter of a named host. */
static host_cables *host_of(comparer *compare, const fabric_node *node)
{
    const char *name = node_host_name(compare->scope, node);
    host_cables *host = name ? wmem_map_lookup(compare->hosts, name) : NULL;

    if (name && !host) {
        host = wmem_new0(compare->scope, host_cables);
        wmem_map_insert(compare->hosts, name, host);
    }
    return host;
}

static void survey(comparer *compare, wmem_array_t *cables, bool broken)
{
    EACH_CABLE (wire, cables) {
        if (!broken)
            regions_join(&compare->regions, wire);
        for (unsigned end = 0; end < 2; end++) {
            host_cables *host = host_of(compare, wire->ends[end]->node);
            fabric_region *region = region_of(&compare->regions, wire->ends[end]);

            if (host) {
                host->all++;
                host->broken += broken;
            }
            if (broken)
                region->broken_in = MAX(region->broken_in, wire->frame);
        }
    }
}

/* Makes the change that `*group` stands for, unless there is one. */
static cable_change *change_for(comparer *compare, cable_change **group, cable_change_kind kind,
                                uint32_t frame)
{
    wmem_allocator_t *scope = compare->scope;

    if (group && *group)
        return *group;

    cable_change *change = wmem_new(scope, cable_change);
    *change = (cable_change){kind, frame, wmem_array_new(scope, sizeof(cable)),
                             wmem_array_new(scope, sizeof(cable)),
                             .nodes = wmem_array_new(scope, sizeof(void *))};
    wmem_array_append(compare->result.changes, (const void *)&change, 1);
    if (group)
        *group = change;
    return change;
}

/* Returns false if it is in a group already. */
static bool claim(comparer *compare, const cable *wire, bool is_new)
{
    const map_key *key = KEY((uintptr_t)wire->ends[0], is_new);

    if (keymap_get(compare->grouped, key))
        return false;
    keymap_put(compare->grouped, key, (void *)wire);
    return true;
}

/* Follows new and old cables in turn, from the port and for as long as they share one. */
static void follow_chain(comparer *compare, const fabric_port *port, cable_change *change)
{
    for (bool is_new = false;; is_new = !is_new) {
        const cable *wire = is_new ? keymap_get(compare->fresh_at, KEY((uintptr_t)port))
                                   : earlier_at(compare, port);

        if (!wire || !claim(compare, wire, is_new))
            return;
        wmem_array_append(is_new ? change->come : change->gone, wire, 1);
        port = cable_far_end(wire, port);
    }
}

/* The cables that a switch had are one change when another has taken its place. */
static cable_change **replaced_switch(comparer *compare, const cable *wire)
{
    for (unsigned end = 0; end < 2; end++) {
        const cable *earlier = earlier_at(compare, wire->ends[end]);
        fabric_region *region =
            earlier ? region_of(&compare->regions, cable_far_end(earlier, wire->ends[end])) : NULL;

        if (region && region_is_lost(region))
            return &region->moved;
    }
    return NULL;
}

/* A new switch or a new host is one change, and so is all that the user's file leaves out. */
static cable_change **newcomer(comparer *compare, const cable *wire, cable_change **unlisted)
{
    const fabric_port *port = wire->ends[wire->ends[0]->first_empty_in != 0];
    host_cables *host = host_of(compare, port->node);

    if (compare->before->path)
        return unlisted;
    if (port->first_empty_in)
        return NULL;
    if (host)
        return &host->change;

    const map_key *key = KEY((uintptr_t)port->node, 2);
    if (!keymap_get(compare->grouped, key))
        keymap_put(compare->grouped, key, (void *)wmem_new0(compare->scope, cable_change *));
    return (cable_change **)keymap_get(compare->grouped, key);
}

static void group_new_cables(comparer *compare)
{
    cable_change *unlisted = NULL;

    EACH_CABLE (wire, compare->fresh) {
        if (!claim(compare, wire, true))
            continue;

        cable_change *change =
            earlier_at(compare, wire->ends[0]) || earlier_at(compare, wire->ends[1])
                ? change_for(compare, replaced_switch(compare, wire), CABLES_MOVED, wire->frame)
                : change_for(compare, newcomer(compare, wire, &unlisted), CABLES_ADDED,
                             wire->frame);
        wmem_array_append(change->come, wire, 1);
        follow_chain(compare, wire->ends[0], change);
        follow_chain(compare, wire->ends[1], change);
    }
}

static void add_lost_node(comparer *compare, cable_change *change, const fabric_node *node)
{
    const map_key *key = KEY((uintptr_t)node, (uintptr_t)change);

    if (!keymap_get(compare->grouped, key))
        wmem_array_append(change->nodes, (const void *)&node, 1);
    keymap_put(compare->grouped, key, change);
}

/* Returns the change that has cut the cable's end off, if one has. */
static cable_change *note_if_lost(comparer *compare, const fabric_port *port)
{
    fabric_region *region = region_of(&compare->regions, port);

    if (!region_is_lost(region))
        return NULL;
    keymap_put(compare->result.lost, KEY(region_member(port)), region);
    if (region->cut_off)
        add_lost_node(compare, region->cut_off, port->node);
    return region->cut_off;
}

static cable_change *cause_of_break(comparer *compare, const cable *wire)
{
    for (unsigned end = 0; end < 2; end++) {
        fabric_region *region = region_of(&compare->regions, wire->ends[end]);

        if (region_is_lost(region)) {
            change_for(compare, &region->cut_off, CABLES_CUT_OFF, wire->frame);
            return note_if_lost(compare, wire->ends[end]);
        }
    }
    for (unsigned end = 0; end < 2; end++) {
        const fabric_node *node = wire->ends[end]->node;
        host_cables *host = host_of(compare, node);

        if (host && host->all > 1 && host->broken == host->all && node->answered_in < wire->frame) {
            change_for(compare, &host->change, CABLES_CUT_OFF, wire->frame)->host =
                node_host_name(compare->scope, node);
            add_lost_node(compare, host->change, node);
            return host->change;
        }
    }
    return change_for(compare, NULL, CABLES_MISSING, wire->frame);
}

static void group_broken_cables(comparer *compare)
{
    EACH_CABLE (wire, compare->broken) {
        if (claim(compare, wire, false))
            wmem_array_append(cause_of_break(compare, wire)->gone, wire, 1);
    }
    EACH_CABLE (wire, compare->broken) {
        note_if_lost(compare, wire->ends[0]);
        note_if_lost(compare, wire->ends[1]);
    }
    EACH_CABLE (wire, compare->kept) {
        note_if_lost(compare, wire->ends[0]);
        note_if_lost(compare, wire->ends[1]);
    }
}

void group_cable_changes(comparer *compare)
{
    survey(compare, compare->kept, false);
    survey(compare, compare->fresh, false);
    survey(compare, compare->broken, true);
    group_new_cables(compare);
    group_broken_cables(compare);
}
