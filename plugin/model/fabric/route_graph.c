/* Makes the graph that routes are followed through.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "route_graph.h"

static bool is_known_switch(const fabric_node *node)
{
    return node->type == NODE_SWITCH && node->identified && !node->same_as;
}

static bool is_out_of_service(const fabric_port *port)
{
    return port && port->read.frame && port->reading.state != PORT_ACTIVE;
}

/* Not a switch's own port 0, nor one that a merge of two nodes has left over. */
static bool is_external(const fabric_port *port)
{
    return port->number > 0 && port->number < ALL_PORTS &&
           node_find_port(port->node, port->number) == port;
}

/* The other end, if data can cross the link and both ends agree on it. */
static const fabric_port *working_peer(const route_graph *graph, const fabric_port *port)
{
    const fabric_port *peer = port_peer(port);

    if (!peer || port_peer(peer) != port || is_out_of_service(port) || is_out_of_service(peer))
        return NULL;
    if (!is_external(port) || !peer->node->identified)
        return NULL;
    /* The graph must have the same link from the other side. */
    if (peer->node->type == NODE_SWITCH)
        return graph->by_node[peer->node->id] && is_external(peer) ? peer : NULL;
    return is_unicast_lid(peer->reading.lid) ? peer : NULL;
}

bool leads_to_adapter(const route_link *link)
{
    return !link->to && !is_aggregation_node(link->peer->node);
}

static void add_links(const route_graph *graph, route_switch *from, bool trunks)
{
    for (unsigned i = 0; i < from->node->ports_used; i++) {
        const fabric_port *port = from->node->ports[i], *peer = working_peer(graph, port);

        if (!peer || (peer->node->type == NODE_SWITCH) != trunks)
            continue;

        link_status status = port_status(port->read.frame ? port : peer);
        route_link *link = &from->links[from->link_count];
        *link = (route_link){
            from, graph->by_node[peer->node->id], port,
            peer, .index = from->link_count,      .rate = link_rate(status.speed, status.lanes)};
        from->link_of[port->number] = ++from->link_count;
        from->trunk_count += trunks;
        from->adapter_count += leads_to_adapter(link);
    }
}

static bool is_dead(const fabric_port *port)
{
    return port && (is_out_of_service(port) || is_out_of_service(port_peer(port)));
}

static void sum_ports(route_island *island, const route_switch *member)
{
    for (unsigned number = 1; number <= member->node->port_count; number++) {
        const fabric_port *port = node_find_port(member->node, number);

        if (port)
            island->links_changed = MAX(island->links_changed, port->rerouted_in);
        if (member->link_of[number]) {
            const route_link *link = &member->links[member->link_of[number] - 1];
            island->links_changed = MAX(island->links_changed, link->peer->rerouted_in);
        } else if (!port || !port->read.frame) {
            island->unread_ports++;
        } else if (!is_dead(port)) {
            island->silent_ports++;
        }
    }
}

static void sum_tables(route_island *island)
{
    uint32_t last_frame = 0;

    for (unsigned i = 0; i < island->switch_count; i++) {
        const forwarding_table *table = island->switches[i]->table;

        if (!table || !table->last_frame)
            continue;
        island->has_blocks = true;
        if (table->outdates > island->outdated) {
            island->outdated = table->outdates;
            island->changed_in = table->changed_in;
        }
        if (table->last_frame > last_frame) {
            last_frame = table->last_frame;
            island->fits_links_of = table->fits_links_of;
        }
        if (table->rewritten.frame > island->rewritten.frame)
            island->rewritten = table->rewritten;
    }
}

static bool is_lost(const route_island *island)
{
    uint32_t answered_in = 0, broken_in = 0;

    for (unsigned i = 0; i < island->switch_count; i++) {
        const fabric_node *node = island->switches[i]->node;

        answered_in = MAX(answered_in, node->answered_in);
        for (unsigned index = 0; index < node->ports_used; index++) {
            const fabric_port *peer = node->ports[index]->peer;

            if (is_out_of_service(peer))
                broken_in = MAX(broken_in, peer->rerouted_in);
        }
    }
    return broken_in > answered_in;
}

/* Takes every switch that can be reached from `first`. Its list of switches is the queue. */
static void fill_island(route_island *island, route_switch *first)
{
    first->island = island;
    island->switches[island->switch_count++] = first;
    for (unsigned next = 0; next < island->switch_count; next++) {
        route_switch *member = island->switches[next];

        member->index = next;
        for (route_link *link = member->links; link < member->links + member->trunk_count; link++) {
            link->id = island->trunk_count++;
            link->back = (uint8_t)(link->to->link_of[link->peer->number] - 1);
            if (!link->to->island) {
                link->to->island = island;
                island->switches[island->switch_count++] = link->to;
            }
        }
        island->leaf_count += member->adapter_count > 0;
        island->adapter_count += member->adapter_count;
        sum_ports(island, member);
    }
    island->lost = is_lost(island);
    if (!island->lost)
        sum_tables(island);
}

static void find_islands(route_graph *graph, wmem_allocator_t *scope)
{
    route_switch **room = wmem_alloc_array(scope, route_switch *, graph->switch_count + 1);

    graph->islands = wmem_alloc0_array(scope, route_island, graph->switch_count + 1);
    for (unsigned i = 0; i < graph->switch_count; i++) {
        if (graph->switches[i].island)
            continue;

        route_island *island = &graph->islands[graph->island_count++];
        island->switches = room;
        fill_island(island, &graph->switches[i]);
        room += island->switch_count;
    }
}

route_graph *route_graph_make(const fabric_model *fabric, wmem_allocator_t *scope)
{
    route_graph *graph = wmem_new0(scope, route_graph);
    unsigned node_count = fabric_node_count(fabric), room = 1;

    for (unsigned id = 0; id < node_count; id++)
        room += is_known_switch(fabric_node_at(fabric, id));
    graph->switches = wmem_alloc0_array(scope, route_switch, room);
    graph->by_node = wmem_alloc0_array(scope, route_switch *, node_count + 1);
    for (unsigned id = 0; id < node_count; id++) {
        fabric_node *node = fabric_node_at(fabric, id);

        if (!is_known_switch(node))
            continue;
        graph->by_node[id] = &graph->switches[graph->switch_count];
        *graph->by_node[id] =
            (route_switch){node, node->forwarding, .id = graph->switch_count++,
                           .links = wmem_alloc_array(scope, route_link, node->ports_used + 1)};
    }
    for (unsigned i = 0; i < graph->switch_count; i++) {
        add_links(graph, &graph->switches[i], true);
        add_links(graph, &graph->switches[i], false);
    }
    find_islands(graph, scope);
    return graph;
}

static route_fate fate_without_link(const route_switch *at, unsigned number)
{
    if (number == NO_ROUTE)
        return ROUTE_NO_ENTRY;
    if (number == 0)
        return ROUTE_WRONG_PORT;
    if (number > at->node->port_count || is_dead(node_find_port(at->node, number)))
        return ROUTE_DEAD_PORT;
    return ROUTE_UNKNOWN_LINK;
}

route_step route_step_at(const route_switch *at, unsigned lid)
{
    const forwarding_table *table = at->table;
    const forwarding_block *block = forwarding_block_of(table, lid);

    if (table && table->top_frame && lid > table->top && at->island->has_blocks)
        return (route_step){ROUTE_ABOVE_TOP, NO_ROUTE, .frame = table->top_frame};
    if (!block)
        return (route_step){.fate = ROUTE_UNREAD};

    route_step step = {ROUTE_GOES_ON, block->ports[lid % LIDS_IN_BLOCK], .frame = block->frame};
    if (block->frame <= at->island->outdated) {
        step.fate = ROUTE_OUTDATED;
    } else if (!at->link_of[step.port]) {
        step.fate = fate_without_link(at, step.port);
    } else {
        step.link = &at->links[at->link_of[step.port] - 1];
        if (!step.link->to)
            step.fate = port_has_lid(step.link->peer, lid) ? ROUTE_ARRIVES : ROUTE_WRONG_PORT;
    }
    return step;
}
