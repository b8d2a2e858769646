/* Learns nodes and links from NodeInfo and from the subnet administrator's records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include <inttypes.h>

static void set_shape(fabric_node *node, const node_values *info)
{
    node->type = info->type.number <= NODE_ROUTER ? (uint8_t)info->type.number : NODE_UNKNOWN;
    node->port_count = (uint8_t)info->port_count.number;
}

static fabric_node *node_by_guid(const node_values *info)
{
    const map_key *key = KEY(info->guid.number);
    fabric_node *node = keymap_get(fabric.by_guid, key);

    if (!node) {
        node = node_new(info->guid.number);
        set_shape(node, info);
        keymap_put(fabric.by_guid, key, node);
    }
    return node;
}

/* The port that holds the node's LID and port GUID. */
static fabric_port *addressed_port(fabric_node *node, const node_values *info)
{
    return node_port(node, node->type == NODE_SWITCH ? 0 : (unsigned)info->local_port.number);
}

static bool is_node(const fabric_node *node, const node_values *info)
{
    return node && node->identified && node->guid == info->guid.number;
}

/* One port cannot be on two cables at once, nor one node be of two types. */
static bool is_impostor(const sighting *seen, const fabric_node *node, const node_values *info)
{
    const fabric_port *port = node_find_port(node, (unsigned)info->local_port.number);
    const fabric_port *other = port ? port_peer(port) : NULL;
    moment answered = {node->answered_in, seen->now.time};

    if (node->type && node->type != info->type.number)
        return in_this_sweep(seen->view, answered, seen->now);
    return other && other != seen->from && other->node->identified &&
           seen->from->node->identified && in_this_sweep(seen->view, port->linked, seen->now);
}

/* Where to look for a node that its GUID does not single out. */
static finding_end cabled_to(const fabric_node *node, unsigned number)
{
    const fabric_port *port = node_find_port(node, number);

    for (unsigned i = 0; (!port || !port->peer) && i < node->ports_used; i++)
        port = node->ports[i];
    return end_at_port(port ? port->peer : NULL);
}

static char *place_text(finding_end end)
{
    return finding_end_text(NULL, &end, true);
}

/* The second holder of a GUID becomes a node of its own, which only its route leads to. */
static fabric_node *add_twin(const sighting *seen, fabric_node *first, const node_values *info)
{
    unsigned number = (unsigned)info->local_port.number;
    fabric_node *twin = node_new(info->guid.number);
    char *here = place_text(end_at_port(seen->from));
    char *there = place_text(cabled_to(first, number));

    set_shape(twin, info);
    finding_add(seen, FINDING_DUPLICATE_GUID, end_at_port(node_port(twin, number)),
                end_at_node(first),
                DETAIL("GUID 0x%016" PRIx64 " answers both behind %s and behind %s", twin->guid,
                       here, there));
    wmem_free(NULL, here);
    wmem_free(NULL, there);
    return twin;
}

static void check_port_guid(const sighting *seen, fabric_node *node, const node_values *info)
{
    const map_key *key = KEY(info->port_guid.number);
    fabric_port *port = addressed_port(node, info);
    fabric_port *other = keymap_get(fabric.by_port_guid, key);

    if (!info->port_guid.number || other == port)
        return;
    if (other && other->node->guid != node->guid &&
        in_this_sweep(seen->view, (moment){other->node->answered_in, seen->now.time}, seen->now))
        fabric_finding_raise(seen, FINDING_DUPLICATE_GUID, port, other,
                             DETAIL("both have port GUID 0x%016" PRIx64, info->port_guid.number));
    keymap_put(fabric.by_port_guid, key, port);
}

/* What was known of a port's link does not carry over to a new cable. */
static void forget_link(const sighting *seen, fabric_port *port)
{
    static const fabric_finding_kind kinds[] = {FINDING_STUCK, FINDING_DEGRADED, FINDING_LIMITED,
                                                FINDING_MTU_MISMATCH};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        finding_end_here(seen, port->open[kinds[i]]);
    port->lid_settled = false;
    port->readings = 0;
    port->judged = false;
    if (!in_this_sweep(seen->view, port->read, seen->now))
        port->read.frame = 0;
}

static void link_to(const sighting *seen, fabric_port *from, fabric_port *to)
{
    bool known = from->peer == to;

    if (from == to)
        return;
    if (!known && from->peer && from->peer->node->identified && from->peer->number != NO_PORT)
        forget_link(seen, from->peer);
    if (!known && to->peer && to->peer->node->identified && from->node->identified)
        forget_link(seen, to);
    ports_link(from, to, seen->now);
    if (known)
        return;
    finding_end_here(seen, from->open[FINDING_UNRESPONSIVE]);
    check_link(seen, to);
}

static fabric_node *learn_across_link(sighting *seen, const node_values *info)
{
    unsigned number = (unsigned)info->local_port.number;
    fabric_node *expected = seen->node;
    fabric_node *node = expected;

    if (!is_node(expected, info) || seen->entry != number) {
        node = node_by_guid(info);
        if (is_impostor(seen, node, info))
            node = add_twin(seen, node, info);
    } else if (!seen->asker->view) {
        seen->asker->view = seen->view;
    }
    if (expected && !expected->identified && expected != seen->from->node)
        node_merge(expected, node);
    if (number != 0 && number != ALL_PORTS)
        link_to(seen, seen->from, node_port(node, number));
    return node;
}

static bool starts_at_root(const mad_summary *mad)
{
    return mad->path && !is_unicast_lid(mad->header.dr_slid.number) &&
           !is_unicast_lid(mad->header.dr_dlid.number);
}

static fabric_node *learn_root(sighting *seen, const node_values *info)
{
    fabric_view *view = requester_finds_root(seen->asker, info->guid.number,
                                             (unsigned)info->local_port.number, seen->matched);
    if (!view)
        return NULL;

    fabric_node *node = node_by_guid(info);
    view->root = node_resolve(view->root);
    if (view->root && !view->root->identified)
        node_merge(view->root, node);
    view->root = node;
    view->sweep_start = seen->now.frame;
    seen->view = view;
    return node;
}

static fabric_node *learn_elsewhere(sighting *seen, const node_values *info)
{
    route_follow(seen, true);
    if (seen->node && seen->node->identified && !is_node(seen->node, info) && seen->from) {
        fabric_view *own = requester_disagrees(seen->asker);
        if (own) {
            seen->view = own;
            route_follow(seen, true);
        }
    }
    if (seen->from) {
        /* A port's queries to itself never reach the wire, so there a sweep starts one hop out. */
        if (seen->from->node == seen->view->root && !seen->view->root->identified)
            seen->view->sweep_start = seen->now.frame;
        return learn_across_link(seen, info);
    }

    fabric_node *node = is_node(seen->node, info) ? seen->node : node_by_guid(info);
    if (seen->lid)
        lid_identify(seen, seen->lid, addressed_port(node, info));
    return node;
}

void learn_node_info(sighting *seen)
{
    const mad_summary *mad = seen->mad;
    const node_values *info = &mad->values->node;
    bool at_root = starts_at_root(mad) && mad->header.hop_count.number == 0;

    seen->node = at_root ? learn_root(seen, info) : learn_elsewhere(seen, info);
    if (!seen->node)
        return;
    seen->entry = (unsigned)info->local_port.number;
    check_port_guid(seen, seen->node, info);
}

void learn_node_record(const sighting *seen, const node_record_values *record)
{
    fabric_node *node = node_by_guid(&record->node);

    node_describe(node, &record->node.description);
    if (is_unicast_lid(record->lid.number))
        lid_identify(seen, (unsigned)record->lid.number, addressed_port(node, &record->node));
}

static fabric_port *record_port(const sighting *seen, const field_value *lid,
                                const field_value *number)
{
    if (!is_unicast_lid(lid->number) || number->number == 0 || number->number == ALL_PORTS)
        return NULL;

    const fabric_port *owner = lid_owner_or_new(seen, (unsigned)lid->number);
    return owner ? node_port(owner->node, (unsigned)number->number) : NULL;
}

void learn_link_record(const sighting *seen, const link_record_values *record)
{
    fabric_port *from = record_port(seen, &record->from_lid, &record->from_port);
    fabric_port *to = record_port(seen, &record->to_lid, &record->to_port);

    /* The administrator's copy may be older than what the fabric itself has said. */
    if (from && to && !from->peer && !to->peer)
        link_to(seen, from, to);
}
