/* Finds the node that a MAD is about, by its LID or by walking its directed route.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#define KNOWN_ROUTE_BITS 12
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* A subnet manager goes round all its switches for each block of their tables, and every hop of
 * every walk would miss the processor's cache. A collision here costs only the walk. */
typedef struct {
    uint64_t path, revision;
    const fabric_node *start;
    fabric_node *node;
    fabric_port *from;
    uint16_t entry;
    uint8_t hops;
} known_route;

static known_route *known_routes;

void routes_reset(void)
{
    known_routes = wmem_alloc0_array(wmem_file_scope(), known_route, 1U << KNOWN_ROUTE_BITS);
}

/* A trap is about its sender; any other request is about the node that it goes to. */
static unsigned remote_lid(const mad_summary *mad)
{
    uint64_t method = mad->header.method.number;
    bool from_subject = method == METHOD_TRAP || method & METHOD_RESPONSE;

    return from_subject ? mad->origin.source_lid : mad->origin.destination_lid;
}

static void go_to_lid(sighting *seen, unsigned lid, bool create)
{
    const fabric_port *port = NULL;

    if (is_unicast_lid(lid)) {
        port = create ? lid_owner_or_new(seen, lid) : lid_owner(seen->view, lid);
        seen->lid = (uint16_t)lid;
    }
    seen->node = port ? port->node : NULL;
    seen->entry = port && port->number ? port->number : NO_PORT;
}

static fabric_node *node_at_hop(const sighting *seen, unsigned hops)
{
    wmem_strbuf_t *label = wmem_strbuf_new(wmem_file_scope(), "");

    if (seen->lid)
        wmem_strbuf_append_printf(label, "LID %u ", seen->lid);
    wmem_strbuf_append(label, "path 0");
    for (unsigned i = 1; i <= hops; i++)
        wmem_strbuf_append_printf(label, ",%u", seen->mad->path[i]);

    fabric_node *node = node_new_unidentified(wmem_strbuf_finalize(label));
    seen->frame->over_limit |= !node;
    return node;
}

/* Crosses one link. Returns false when the route cannot be followed. */
static bool take_hop(sighting *seen, unsigned hop, bool create)
{
    fabric_node *node = seen->node;
    unsigned number = seen->mad->path[hop];

    if (number == 0 || number == ALL_PORTS)
        return false;
    if (hop > 1 && create && node->type == NODE_UNKNOWN)
        node->type = NODE_SWITCH;
    if (hop > 1 && node->type != NODE_SWITCH)
        return false;

    fabric_port *out = create ? node_port(node, number) : node_find_port(node, number);
    if (!out)
        return false;
    seen->from = out;
    seen->cut_off |= out->reading.state == PORT_DOWN || (node->silence && node->unanswered);

    /* NodeInfo is about to say what is there, so a stand-in would be wasted. */
    bool named_now =
        hop == seen->mad->header.hop_count.number && seen->mad->kind == ATTRIBUTE_NODE_INFO;
    if (!out->peer && create && !named_now) {
        fabric_node *next = node_at_hop(seen, hop);
        if (next)
            ports_link(out, node_port(next, NO_PORT), seen->now);
    }
    seen->node = out->peer ? out->peer->node : NULL;
    seen->entry = out->peer ? out->peer->number : NO_PORT;
    return true;
}

static void walk(sighting *seen, unsigned hops, bool create)
{
    for (unsigned hop = 1; hop <= hops; hop++) {
        if (!seen->node || !take_hop(seen, hop, create)) {
            seen->node = NULL;
            seen->from = NULL;
            return;
        }
    }
}

static void walk_or_recall(sighting *seen, unsigned hops, bool create)
{
    uint64_t path = 0;

    if (!seen->node || hops > sizeof path) {
        walk(seen, hops, create);
        return;
    }
    for (unsigned hop = 1; hop <= hops; hop++)
        path = path << 8 | seen->mad->path[hop];

    const fabric_node *start = seen->node;
    known_route *known = &known_routes[path * GOLDEN_RATIO >> (64 - KNOWN_ROUTE_BITS)];
    if (known->path == path && known->start == start && known->hops == hops &&
        known->revision == fabric.revision) {
        seen->node = known->node;
        seen->from = known->from;
        seen->entry = known->entry;
        return;
    }
    walk(seen, hops, create);
    if (seen->node && !seen->cut_off)
        *known = (known_route){path,       fabric.revision,       start,        seen->node,
                               seen->from, (uint16_t)seen->entry, (uint8_t)hops};
}

void route_follow(sighting *seen, bool create)
{
    const mad_summary *mad = seen->mad;
    fabric_view *view = seen->view;

    seen->node = NULL;
    seen->from = NULL;
    seen->entry = NO_PORT;
    seen->lid = 0;
    seen->cut_off = false;
    if (mad->header.mgmt_class.number != CLASS_SMP_DIRECTED) {
        go_to_lid(seen, remote_lid(mad), create);
        return;
    }
    if (!mad->path)
        return;

    /* A directed route may have a LID-routed part at either end. */
    if (is_unicast_lid(mad->header.dr_dlid.number)) {
        go_to_lid(seen, (unsigned)mad->header.dr_dlid.number, create);
        return;
    }
    if (is_unicast_lid(mad->header.dr_slid.number)) {
        go_to_lid(seen, remote_lid(mad), create);
    } else {
        if (!view->root && create)
            view->root = node_at_hop(seen, 0);
        seen->node = view->root = node_resolve(view->root);
    }

    unsigned hops = (unsigned)mad->header.hop_count.number;
    if (hops) {
        walk_or_recall(seen, hops, create);
        seen->lid = 0;
    }
}
