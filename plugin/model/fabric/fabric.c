/* Nodes, ports and links.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include "abi/aggregation_node.h"
#include "base/text.h"

#include <inttypes.h>

static void set_name(const fabric_model *fabric, fabric_node *node, const char *name)
{
    node_naming naming = {node, name};

    wmem_array_append_one(fabric->namings, naming);
    node->naming = wmem_array_get_count(fabric->namings);
    node->name = name;
    if (name)
        node->label = name;
}

static fabric_node *add_node(fabric_model *fabric, const char *label, const char *name)
{
    fabric_node *node = wmem_new0(fabric->graph_scope, fabric_node);

    node->id = fabric_node_count(fabric);
    node->label = label;
    set_name(fabric, node, name);
    wmem_array_append(fabric->nodes, (const void *)&node, 1);
    return node;
}

fabric_node *node_new_unidentified(fabric_model *fabric, char *label)
{
    if (fabric->unidentified >= MAX_UNIDENTIFIED_NODES) {
        wmem_free(fabric->scope, label);
        return NULL;
    }
    fabric->unidentified++;
    return add_node(fabric, label, NULL);
}

fabric_node *node_new(fabric_model *fabric, uint64_t guid)
{
    const char *name = keymap_get(fabric->names, KEY(guid));
    fabric_node *node = add_node(
        fabric, name ? NULL : wmem_strdup_printf(fabric->scope, "0x%016" PRIx64, guid), name);

    node->guid = guid;
    node->identified = true;
    return node;
}

static void set_description(const fabric_model *fabric, fabric_node *node, const char *description)
{
    node->description = description;
    if (description[0] && !(node->identified && keymap_get(fabric->names, KEY(node->guid))))
        set_name(fabric, node, description);
    if (!node->identified || node->name != description)
        return;

    fabric_node *first = wmem_map_lookup(fabric->by_description, description);
    node->name_repeats = first && first != node && g_str_equal(first->name, description);
    if (node->name_repeats)
        first->name_repeats = true;
    else
        wmem_map_insert(fabric->by_description, description, node);
}

void node_describe(fabric_model *fabric, fabric_node *node, const field_value *description)
{
    char *text = text_from_bytes(NULL, description->bytes, description->length);

    /* Earlier frames keep pointing at the old text. */
    if (!node->description || strcmp(text, node->description) != 0)
        set_description(fabric, node, wmem_strdup(fabric->scope, text));
    wmem_free(NULL, text);
}

fabric_node *node_resolve(fabric_node *node)
{
    return node && node->same_as ? node->same_as : node;
}

/* Where the port is in the node's list, or where it belongs. */
static unsigned port_index(const fabric_node *node, unsigned number)
{
    unsigned low = 0;
    unsigned high = node->ports_used;

    if (number < high && node->ports[number]->number == number)
        return number;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (node->ports[middle]->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

fabric_port *node_find_port(const fabric_node *node, unsigned number)
{
    unsigned index = port_index(node, number);

    return index < node->ports_used && node->ports[index]->number == number ? node->ports[index]
                                                                            : NULL;
}

static fabric_port *insert_port(fabric_model *fabric, fabric_node *node, fabric_port *port)
{
    unsigned index = port_index(node, port->number);
    unsigned used = node->ports_used++;

    /* The list is full whenever its length is a power of two. */
    if ((used & (used - 1)) == 0)
        node->ports =
            wmem_realloc(fabric->graph_scope, node->ports, MAX(used * 2, 1) * sizeof(void *));
    memmove(node->ports + index + 1, node->ports + index, (used - index) * sizeof(void *));
    node->ports[index] = port;
    port->node = node;
    return port;
}

fabric_port *node_port(fabric_model *fabric, fabric_node *node, unsigned number)
{
    fabric_port *port = node_find_port(node, number);

    if (port)
        return port;
    port = wmem_new0(fabric->graph_scope, fabric_port);
    port->number = (uint16_t)number;
    port->id = fabric->port_count++;
    return insert_port(fabric, node, port);
}

static void merge_port(const mad_update *update, fabric_port *from, fabric_port *into)
{
    if (!into->peer && from->peer) {
        into->peer = from->peer;
        into->linked = from->linked;
    }
    if (from->peer && from->peer->peer == from)
        from->peer->peer = into;
    if (!into->counters)
        into->counters = from->counters;
    if (!into->pkeys)
        into->pkeys = from->pkeys;
    if (!into->lid_clash)
        into->lid_clash = from->lid_clash;
    into->silent_behind |= from->silent_behind;
    /* The table of LIDs may still point here. */
    from->node = into->node;
    from->lid_settled = false;
    change_add(update, &(fabric_change){CHANGE_PORT_MERGED, from, .other = into});
}

void node_merge(const mad_update *update, fabric_node *from, fabric_node *into)
{
    fabric_model *fabric = update->fabric;

    for (unsigned i = 0; i < from->ports_used; i++) {
        fabric_port *port = from->ports[i];

        if (port->number == 0 && into->type != NODE_SWITCH)
            port->number = port->answered_as ? port->answered_as : NO_PORT;

        fabric_port *known = node_find_port(into, port->number);
        if (known)
            merge_port(update, port, known);
        else if (port->number != NO_PORT)
            insert_port(fabric, into, port);
        else
            port->node = into;
    }
    if (from->description && !into->description)
        set_description(fabric, into, from->description);
    if (!into->forwarding)
        into->forwarding = from->forwarding;
    from->ports_used = 0;
    from->same_as = into;
    fabric->unidentified--;
    fabric->revision++;
}

/* An unidentified node may be a second name for any other, so its links serve only to follow
 * routes. They are never taken away, and never displace a link between identified nodes. */
static void point_at(fabric_model *fabric, fabric_port *port, fabric_port *peer, moment now)
{
    fabric_port *old = port->peer;

    if (old && old != peer && old->peer == port && old->node->identified)
        old->peer = NULL;
    /* A route that was followed to its end did not leave by a port with no peer. */
    fabric->revision += old && old != peer;
    port->peer = peer;
    port->linked = now;
}

void ports_link(fabric_model *fabric, fabric_port *from, fabric_port *to, moment now)
{
    point_at(fabric, from, to, now);
    if (from->node->identified || !to->peer || !to->peer->node->identified)
        point_at(fabric, to, from, now);
}

fabric_port *port_peer(const fabric_port *port)
{
    if (port->reading.state == PORT_DOWN && port->read.frame > port->linked.frame)
        return NULL;
    return port->peer;
}

const fabric_port *link_latest_end(const fabric_port *port)
{
    const fabric_port *peer = port->peer;

    return peer && peer->peer == port && peer->read.frame > port->read.frame ? peer : port;
}

bool link_is_down(const fabric_port *port)
{
    const fabric_port *end = link_latest_end(port);

    return end->reading.state == PORT_DOWN && end->reading.phys_state != PHYS_LINK_UP &&
           end->read.frame > end->linked.frame;
}

const capabilities *port_capabilities(const fabric_port *port)
{
    const fabric_node *node = port->node;

    if (node->type == NODE_SWITCH) {
        const fabric_port *management = node_find_port(node, 0);
        return management && management->read.frame ? &management->reading.own : NULL;
    }
    return node->type == NODE_UNKNOWN ? own_capabilities(&port->reading) : &port->reading.own;
}

link_status port_status(const fabric_port *port)
{
    link_status status = link_status_of(&port->reading, port_capabilities(port));

    if (port->node->type == NODE_SWITCH) {
        const fabric_port *management = node_find_port(port->node, 0);
        status.lid = management ? management->reading.lid : 0;
    }
    return status;
}

unsigned port_physical_number(const fabric_port *port)
{
    if (port->number == 0)
        return port->node->type != NODE_SWITCH && port->answered_as ? port->answered_as : NO_PORT;
    return port->number == ALL_PORTS ? NO_PORT : port->number;
}

unsigned node_lid(const fabric_node *node)
{
    for (unsigned i = 0; i < node->ports_used; i++) {
        const fabric_port *port = node->ports[i];

        if (is_unicast_lid(port->reading.lid) &&
            (node->type != NODE_SWITCH || port_physical_number(port) == NO_PORT))
            return port->reading.lid;
    }
    return 0;
}

char *node_title(wmem_allocator_t *scope, const fabric_node *node)
{
    if (!node->name_repeats)
        return wmem_strdup(scope, node->label);
    if (!node_lid(node))
        return wmem_strdup_printf(scope, "%s (0x%016" PRIx64 ")", node->label, node->guid);
    return wmem_strdup_printf(scope, "%s (0x%016" PRIx64 ", LID %u)", node->label, node->guid,
                              node_lid(node));
}

bool is_aggregation_node(const fabric_node *node)
{
    return node->type == NODE_CA && describes_aggregation_node(node->description);
}
