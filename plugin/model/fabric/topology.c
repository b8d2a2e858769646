/* Learns nodes and links from NodeInfo and from the subnet administrator's records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include "base/text.h"

static void set_shape(fabric_node *node, const node_values *info)
{
    node->type = info->type.number <= NODE_ROUTER ? (uint8_t)info->type.number : NODE_UNKNOWN;
    node->port_count = (uint8_t)info->port_count.number;
    node->partition_cap = (uint16_t)info->partition_cap.number;
    node->vendor_id = (uint32_t)info->vendor_id.number;
    node->device_id = (uint16_t)info->device_id.number;
}

static fabric_node *node_by_guid(const mad_update *update, const node_values *info)
{
    const map_key *key = KEY(info->guid.number);
    fabric_node *node = keymap_get(update->fabric->by_guid, key);

    if (!node) {
        node = node_new(update->fabric, info->guid.number);
        set_shape(node, info);
        keymap_put(update->fabric->by_guid, key, node);
    }
    return node;
}

/* The port that holds the node's LID and port GUID. */
static fabric_port *addressed_port(const mad_update *update, fabric_node *node,
                                   const node_values *info)
{
    return node_port(update->fabric, node,
                     node->type == NODE_SWITCH ? 0 : (unsigned)info->local_port.number);
}

static bool is_node(const fabric_node *node, const node_values *info)
{
    return node && node->identified && node->guid == info->guid.number;
}

/* One port cannot be on two cables at once, nor one node be of two types. */
static bool is_impostor(const mad_update *update, const fabric_node *node, const node_values *info)
{
    const fabric_port *port = node_find_port(node, (unsigned)info->local_port.number);
    const fabric_port *other = port ? port_peer(port) : NULL;
    moment answered = {node->answered_in, update->now.time};

    if (node->type && node->type != info->type.number)
        return in_this_sweep(update->subnet, answered, update->now);
    return other && other != update->from && other->node->identified &&
           update->from->node->identified &&
           in_this_sweep(update->subnet, port->linked, update->now);
}

/* Where to look for a node that its GUID does not single out. */
static fabric_port *cabled_to(const fabric_node *node, unsigned number)
{
    const fabric_port *port = node_find_port(node, number);

    for (unsigned i = 0; (!port || !port->peer) && i < node->ports_used; i++)
        port = node->ports[i];
    return port ? port->peer : NULL;
}

/* The second holder of a GUID becomes a node of its own, which only its route leads to. */
static fabric_node *add_twin(const mad_update *update, fabric_node *first, const node_values *info)
{
    unsigned number = (unsigned)info->local_port.number;
    fabric_node *twin = node_new(update->fabric, info->guid.number);

    set_shape(twin, info);
    change_add(update,
               &(fabric_change){CHANGE_DUPLICATE_NODE, node_port(update->fabric, twin, number),
                                cabled_to(first, number), .node = first});
    return twin;
}

static void learn_port_guid(const mad_update *update, fabric_node *node, const node_values *info)
{
    const map_key *key = KEY(info->port_guid.number);
    fabric_port *port = addressed_port(update, node, info);
    fabric_port *other = keymap_get(update->fabric->by_port_guid, key);

    port->guid = info->port_guid.number;
    if (!info->port_guid.number || other == port)
        return;
    if (other && other->node->guid != node->guid &&
        in_this_sweep(update->subnet, (moment){other->node->answered_in, update->now.time},
                      update->now))
        change_add(update, &(fabric_change){CHANGE_SHARED_PORT_GUID, port, .other = other});
    keymap_put(update->fabric->by_port_guid, key, port);
}

/* What was known of a port's link does not carry over to a new cable. */
static void forget_link(const mad_update *update, fabric_port *port)
{
    change_add(update, &(fabric_change){CHANGE_UNPLUGGED, .port = port});
    port->lid_settled = false;
    port->readings = 0;
    port->outages = NULL;
    if (!in_this_sweep(update->subnet, port->read, update->now))
        port->read.frame = 0;
}

static void keep_first_cable(const mad_update *update, fabric_port *port, fabric_port *peer)
{
    if (port->first_peer || port->first_empty_in)
        return;
    port->first_peer = peer;
    port->first_linked_in = update->now.frame;
}

static void link_to(const mad_update *update, fabric_port *from, fabric_port *to)
{
    bool known = from->peer == to;

    if (from == to)
        return;
    if (!known && from->peer && from->peer->node->identified && from->peer->number != NO_PORT) {
        forget_link(update, from->peer);
        from->outages = NULL;
    }
    if (!known && to->peer && to->peer->node->identified && from->node->identified)
        forget_link(update, to);
    ports_link(update->fabric, from, to, update->now);
    if (from->node->identified && to->node->identified) {
        keep_first_cable(update, from, to);
        keep_first_cable(update, to, from);
    }
    if (known)
        return;
    /* A subnet manager reads each node's P_Keys as soon as it finds the node. A program that only
     * looks, such as ibdiagnet, finds all the nodes first. */
    update->asker->is_manager |= update->asker->read_pkeys && !update->record;
    from->silent_behind = false;
    change_add(update, &(fabric_change){CHANGE_LINKED, to, .other = from});
}

static fabric_node *learn_across_link(mad_update *update, const node_values *info)
{
    unsigned number = (unsigned)info->local_port.number;
    fabric_node *expected = update->node;
    fabric_node *node = expected;

    if (!is_node(expected, info) || update->entry != number) {
        node = node_by_guid(update, info);
        if (is_impostor(update, node, info))
            node = add_twin(update, node, info);
    } else if (!update->asker->subnet) {
        update->asker->subnet = update->subnet;
    }
    if (expected && !expected->identified && expected != update->from->node)
        node_merge(update, expected, node);
    if (number != 0 && number != ALL_PORTS)
        link_to(update, update->from, node_port(update->fabric, node, number));
    return node;
}

static bool starts_at_root(const mad_summary *mad)
{
    return mad->path && !is_unicast_lid(mad->header.dr_slid.number) &&
           !is_unicast_lid(mad->header.dr_dlid.number);
}

static void begin_sweep(const mad_update *update)
{
    update->subnet->sweep_start = update->now.frame;
    update->subnet->sweeper = update->asker;
}

static fabric_node *learn_root(mad_update *update, const node_values *info)
{
    fabric_subnet *subnet =
        requester_finds_root(update->fabric, update->asker, info->guid.number,
                             (unsigned)info->local_port.number, update->matched);
    if (!subnet)
        return NULL;

    fabric_node *node = node_by_guid(update, info);
    subnet->root = node_resolve(subnet->root);
    if (subnet->root && !subnet->root->identified)
        node_merge(update, subnet->root, node);
    subnet->root = node;
    update->subnet = subnet;
    begin_sweep(update);
    return node;
}

static fabric_node *learn_elsewhere(mad_update *update, const node_values *info)
{
    route_follow(update, true);
    if (update->node && update->node->identified && !is_node(update->node, info) && update->from) {
        fabric_subnet *own = requester_disagrees(update->fabric, update->asker);
        if (own) {
            update->subnet = own;
            route_follow(update, true);
        }
    }
    if (update->from) {
        /* A port's queries to itself never reach the wire, so there a sweep starts one hop out. */
        if (update->from->node == update->subnet->root && !update->subnet->root->identified)
            begin_sweep(update);
        return learn_across_link(update, info);
    }

    fabric_node *node = is_node(update->node, info) ? update->node : node_by_guid(update, info);
    if (update->lid)
        lid_identify(update, update->lid, addressed_port(update, node, info));
    return node;
}

void learn_node_info(mad_update *update)
{
    const mad_summary *mad = update->mad;
    const node_values *info = &mad->values->node;
    bool at_root = starts_at_root(mad) && mad->header.hop_count.number == 0;

    if (update->asker == update->subnet->sweeper && mad->path)
        update->subnet->last_discovery = update->now.time;
    update->node = at_root ? learn_root(update, info) : learn_elsewhere(update, info);
    if (!update->node)
        return;
    update->entry = (unsigned)info->local_port.number;
    learn_port_guid(update, update->node, info);
}

void learn_node_record(const mad_update *update, const node_record_values *record)
{
    fabric_node *node = node_by_guid(update, &record->node);

    node_describe(update->fabric, node, &record->node.description);
    if (is_unicast_lid(record->lid.number))
        lid_identify(update, (unsigned)record->lid.number,
                     addressed_port(update, node, &record->node));
}

static fabric_port *record_port(const mad_update *update, const field_value *lid,
                                const field_value *number)
{
    if (!is_unicast_lid(lid->number) || number->number == 0 || number->number == ALL_PORTS)
        return NULL;

    const fabric_port *owner = lid_owner_or_new(update, (unsigned)lid->number);
    return owner ? node_port(update->fabric, owner->node, (unsigned)number->number) : NULL;
}

void learn_link_record(const mad_update *update, const link_record_values *record)
{
    fabric_port *from = record_port(update, &record->from_lid, &record->from_port);
    fabric_port *to = record_port(update, &record->to_lid, &record->to_port);

    /* The administrator's copy may be older than what the fabric itself has said. */
    if (from && to && !from->peer && !to->peer)
        link_to(update, from, to);
}

void learn_general_info(const mad_update *update)
{
    const general_values *info = &update->mad->values->general;
    firmware_version version = firmware_version_of(info);
    wmem_allocator_t *scope = update->fabric->scope;
    fabric_node *node = update->node;

    node->firmware =
        wmem_strdup_printf(scope, "%u.%u.%u", version.major, version.minor, version.sub_minor);
    node->psid = text_from_bytes(scope, info->psid.bytes, info->psid.length);
    node->firmware_in = update->now.frame;
}
