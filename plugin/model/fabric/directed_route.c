/* Finds the node that a MAD is about, by its LID or by walking its directed route.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#define KNOWN_ROUTE_BITS SHORTCUT_BITS(12)

/* A cache of walks to switches. A subnet manager goes round all its switches for each block of
 * their tables, so without it every hop would miss the processor's cache. A collision costs only a
 * hop. */
typedef struct known_route {
    uint64_t route, revision;
    const fabric_node *start;
    fabric_node *node;
    fabric_port *from;
    uint16_t entry;
} known_route;

void routes_init(fabric_model *fabric)
{
    fabric->known_routes = wmem_alloc0_array(fabric->scope, known_route, 1U << KNOWN_ROUTE_BITS);
}

/* A trap is about its sender; any other request is about the node that it goes to. */
static unsigned remote_lid(const mad_summary *mad)
{
    uint64_t method = mad->header.method.number;
    bool from_subject = method == METHOD_TRAP || method & METHOD_RESPONSE;

    return from_subject ? mad->origin.source_lid : mad->origin.destination_lid;
}

/* After a redirect, the requester asks at another LID about the same node. */
static unsigned subject_lid(const mad_update *update)
{
    const mad_summary *mad = update->mad;
    requester *asker = update->asker;
    unsigned lid = remote_lid(mad);

    if (mad->header.mgmt_class.number == asker->redirect.mgmt_class) {
        if (lid == asker->redirect.to_lid)
            return asker->redirect.from_lid;
        if (mad->role == ROLE_REQUEST)
            asker->redirect.to_lid = asker->redirect.from_lid;
    }
    if (is_unicast_lid(mad->redirect_lid)) {
        asker->redirect.mgmt_class = (uint8_t)mad->header.mgmt_class.number;
        asker->redirect.from_lid = (uint16_t)lid;
        asker->redirect.to_lid = mad->redirect_lid;
    }
    return lid;
}

static void go_to_lid(mad_update *update, unsigned lid, bool create)
{
    const fabric_port *port = NULL;

    if (is_unicast_lid(lid)) {
        port =
            create ? lid_owner_or_new(update, lid) : lid_owner(update->fabric, update->subnet, lid);
        update->lid = (uint16_t)lid;
    }
    update->node = port ? port->node : NULL;
    update->entry = port && port->number ? port->number : NO_PORT;
}

static fabric_node *node_at_hop(const mad_update *update, unsigned hops)
{
    wmem_strbuf_t *label = wmem_strbuf_new(update->fabric->scope, "");

    if (update->lid)
        wmem_strbuf_append_printf(label, "LID %u ", update->lid);
    wmem_strbuf_append(label, "path 0");
    for (unsigned i = 1; i <= hops; i++)
        wmem_strbuf_append_printf(label, ",%u", update->mad->path[i]);

    fabric_node *node = node_new_unidentified(update->fabric, wmem_strbuf_finalize(label));
    update->frame->over_limit |= !node;
    return node;
}

/* Crosses one link. Returns false when the route cannot be followed. */
static bool take_hop(mad_update *update, unsigned hop, bool create)
{
    fabric_node *node = update->node;
    unsigned number = update->mad->path[hop];

    if (number == 0 || number == ALL_PORTS)
        return false;
    if (hop > 1 && create && node->type == NODE_UNKNOWN)
        node->type = NODE_SWITCH;
    if (hop > 1 && node->type != NODE_SWITCH)
        return false;

    fabric_port *out =
        create ? node_port(update->fabric, node, number) : node_find_port(node, number);
    if (!out)
        return false;
    update->from = out;
    update->cut_off |= out->reading.state == PORT_DOWN || (node->silent && node->unanswered);

    /* NodeInfo is about to say what is there, so no unidentified node is needed. */
    bool named_now =
        hop == update->mad->header.hop_count.number && update->mad->kind == ATTRIBUTE_NODE_INFO;
    if (!out->peer && create && !named_now) {
        fabric_node *next = node_at_hop(update, hop);
        if (next)
            ports_link(update->fabric, out, node_port(update->fabric, next, NO_PORT), update->now);
    }
    update->node = out->peer ? out->peer->node : NULL;
    update->entry = out->peer ? out->peer->number : NO_PORT;
    return true;
}

/* Follows the first `hops` hops, whose digest is `route`, from the longest start that is known. */
static void walk(mad_update *update, unsigned hops, uint64_t route, bool create)
{
    const fabric_node *start = update->node;
    known_route *known = &update->fabric->known_routes[shortcut_place(route, KNOWN_ROUTE_BITS)];
    bool is_exact = hops <= EXACT_DIGEST_HOPS;

    if (is_exact && start && known->route == route && known->start == start &&
        known->revision == update->fabric->revision) {
        update->node = known->node;
        update->from = known->from;
        update->entry = known->entry;
        return;
    }
    if (hops > 1)
        walk(update, hops - 1, route_digest(update->mad, hops - 1), create);
    if (!update->node || !take_hop(update, hops, create)) {
        update->node = NULL;
        update->from = NULL;
    } else if (is_exact && update->node && update->node->type == NODE_SWITCH && !update->cut_off) {
        *known = (known_route){route,        update->fabric->revision, start, update->node,
                               update->from, (uint16_t)update->entry};
    }
}

void route_follow(mad_update *update, bool create)
{
    const mad_summary *mad = update->mad;
    fabric_subnet *subnet = update->subnet;

    update->node = NULL;
    update->from = NULL;
    update->entry = NO_PORT;
    update->lid = 0;
    update->cut_off = false;
    if (mad->header.mgmt_class.number != CLASS_SMP_DIRECTED) {
        go_to_lid(update, subject_lid(update), create);
        return;
    }
    if (!mad->path)
        return;

    /* A directed route may have a LID-routed part at either end. */
    if (is_unicast_lid(mad->header.dr_dlid.number)) {
        go_to_lid(update, (unsigned)mad->header.dr_dlid.number, create);
        return;
    }
    if (is_unicast_lid(mad->header.dr_slid.number)) {
        go_to_lid(update, remote_lid(mad), create);
    } else {
        if (!subnet->root && create)
            subnet->root = node_at_hop(update, 0);
        update->node = subnet->root = node_resolve(subnet->root);
    }

    unsigned hops = (unsigned)mad->header.hop_count.number;
    if (hops) {
        walk(update, hops, mad->route, create);
        update->lid = 0;
    }
}
