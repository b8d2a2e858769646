/* Compares an earlier cabling with the one that the capture last showed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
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

typedef struct {
    unsigned all, broken;
    cable_change *change;
} host_cables;

const fabric_port *live_peer(const fabric_port *port)
{
    const fabric_port *peer = port->peer;
    bool live = peer && peer->peer == port && port->node->identified && peer->node->identified &&
                !link_is_down(port);

    return live ? peer : NULL;
}

cabling cabling_first_seen(const fabric_model *fabric, wmem_allocator_t *scope)
{
    cabling first = {NULL, wmem_array_new(scope, sizeof(cable)), keymap_new(scope),
                     wmem_array_new(scope, sizeof(cabling_complaint))};

    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);

        for (unsigned i = 0; i < node->ports_used; i++) {
            const fabric_port *port = node->ports[i], *peer = port->first_peer;
            cable wire = {{port, peer}, .frame = port->first_linked_in};

            if (peer && peer->first_peer == port && port->id < peer->id)
                wmem_array_append_one(first.cables, wire);
        }
    }
    return first;
}

/* Two nodes with one GUID cannot be told apart, so they count as the same here. */
static bool is_same_end(const fabric_port *a, const fabric_port *b)
{
    return a == b || (a->node->guid && a->node->guid == b->node->guid && a->number == b->number);
}

/* The frame that shows the port no longer to lead to `far`, or 0. */
static uint32_t broken_at(const fabric_port *port, const fabric_port *far)
{
    const fabric_port *peer = live_peer(port);

    if (peer)
        return is_same_end(peer, far) ? 0 : port->linked.frame;
    if (!link_is_down(port))
        return 0;

    uint32_t near = port->outages ? port->outages->seen.frame : 0;
    uint32_t other = far->outages && port->peer == far ? far->outages->seen.frame : 0;
    return near || other ? MAX(near, other) : link_latest_end(port)->read.frame;
}

static void sort_earlier_cables(comparer *compare)
{
    EACH_CABLE (wire, compare->before->cables) {
        uint32_t frame =
            MAX(broken_at(wire->ends[0], wire->ends[1]), broken_at(wire->ends[1], wire->ends[0]));
        cable broken = {{wire->ends[0], wire->ends[1]}, frame, wire->line};

        keymap_put(compare->result.earlier, KEY((uintptr_t)wire->ends[0]), (void *)wire);
        keymap_put(compare->result.earlier, KEY((uintptr_t)wire->ends[1]), (void *)wire);
        wmem_array_append(frame ? compare->broken : compare->kept, frame ? &broken : wire, 1);
    }
}

static const cable *earlier_at(const comparer *compare, const fabric_port *port)
{
    return keymap_get(compare->result.earlier, KEY((uintptr_t)port));
}

/* A cable that the capture shows late is new only if it also shows that it was not there before. */
static bool shows_new_cable(const comparer *compare, const fabric_port *port,
                            const fabric_port *peer)
{
    const cable *earlier = earlier_at(compare, port);

    if (earlier)
        return !is_same_end(cable_far_end(earlier, port), peer);
    if (!compare->before->path)
        return port->first_empty_in;
    return !earlier_at(compare, peer) && !is_aggregation_node(port->node) &&
           !is_aggregation_node(peer->node) &&
           !keymap_get(compare->before->excused, KEY((uintptr_t)port)) &&
           !keymap_get(compare->before->excused, KEY((uintptr_t)peer));
}

static void sort_present_cables(comparer *compare, const fabric_model *fabric)
{
    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);

        for (unsigned i = 0; i < node->ports_used; i++) {
            const fabric_port *port = node->ports[i], *peer = live_peer(port);
            cable wire = {{port, peer}, .frame = port->linked.frame};

            if (!peer || port->id > peer->id)
                continue;
            if (shows_new_cable(compare, port, peer) || shows_new_cable(compare, peer, port))
                wmem_array_append_one(compare->fresh, wire);
            else if (!earlier_at(compare, port))
                wmem_array_append_one(compare->kept, wire);
        }
    }
    EACH_CABLE (wire, compare->fresh) {
        keymap_put(compare->fresh_at, KEY((uintptr_t)wire->ends[0]), (void *)wire);
        keymap_put(compare->fresh_at, KEY((uintptr_t)wire->ends[1]), (void *)wire);
    }
}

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

cabling_comparison cabling_compare(const fabric_model *fabric, const cabling *earlier,
                                   wmem_allocator_t *scope)
{
    comparer compare = {
        scope,
        earlier,
        {wmem_array_new(scope, sizeof(void *)), wmem_array_new(scope, sizeof(cable)),
         keymap_new(scope), keymap_new(scope)},
        .kept = wmem_array_new(scope, sizeof(cable)),
        .broken = wmem_array_new(scope, sizeof(cable)),
        .fresh = wmem_array_new(scope, sizeof(cable)),
        .fresh_at = keymap_new(scope),
        .grouped = keymap_new(scope),
        .regions = {scope, keymap_new(scope), earlier->path != NULL},
        .hosts = wmem_map_new(scope, wmem_str_hash, g_str_equal),
    };

    sort_earlier_cables(&compare);
    sort_present_cables(&compare, fabric);
    if (wmem_array_get_count(compare.broken) || wmem_array_get_count(compare.fresh)) {
        survey(&compare, compare.kept, false);
        survey(&compare, compare.fresh, false);
        survey(&compare, compare.broken, true);
        group_new_cables(&compare);
        group_broken_cables(&compare);
    }
    EACH_CABLE (wire, compare.kept) {
        if (!live_peer(wire->ends[0]) && !port_is_cut_off(&compare.result, wire->ends[0]))
            wmem_array_append(compare.result.unseen, wire, 1);
    }
    return compare.result;
}

bool port_is_cut_off(const cabling_comparison *comparison, const fabric_port *port)
{
    return keymap_get(comparison->lost, KEY(region_member(port))) != NULL;
}
