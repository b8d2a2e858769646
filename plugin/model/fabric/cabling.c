/* Compares an earlier cabling with the one that the capture last showed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "cabling_groups.h"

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
    if (wmem_array_get_count(compare.broken) || wmem_array_get_count(compare.fresh))
        group_cable_changes(&compare);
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
