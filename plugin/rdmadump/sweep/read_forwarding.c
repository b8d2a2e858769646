/* Reads the switches' forwarding tables, and notices when they need a second reading.
 *
 * The subnet manager may rewrite the tables while they are read, and half of the old routes with
 * half of the new look like holes and loops. Reading everything twice would tell the two apart,
 * but the tables are the largest part of a sweep. So the second reading is made only when a route
 * does not arrive or a sample of the tables has changed. What it all means is left to the plugin.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <stdlib.h>
#include <string.h>

#include "abi/aggregation_node.h"
#include "progress.h"
#include "subnet.h"

#define LIDS_IN_BLOCK IB_SMP_DATA_SIZE
#define MAX_BLOCKS ((IB_MAX_UCAST_LID + 1) / LIDS_IN_BLOCK)

struct block {
    uint8_t ports[LIDS_IN_BLOCK];
    bool answered;
};

struct table {
    struct end_port *end;
    unsigned top;        /* the highest LID that the switch forwards */
    bool has_adapters;   /* routes start here */
    struct table **next; /* for each port, the switch that it leads to */
    struct block *blocks, sample;
    /* The LID whose route was last followed through here, and the switch where it started. */
    unsigned followed_lid;
    const struct table *followed_from;
};

struct tables {
    struct table *all; /* by GUID */
    size_t count;
    /* Blocks in which no port has a LID are not read. The others are numbered without gaps. */
    unsigned numbers[MAX_BLOCKS], place[MAX_BLOCKS], block_count;
};

static unsigned last_lid(const ibnd_port_t *port)
{
    unsigned last = port->base_lid + (1U << port->lmc) - 1;

    return port->base_lid && last <= IB_MAX_UCAST_LID ? last : 0;
}

static void choose_blocks(const struct subnet *subnet, struct tables *tables)
{
    bool used[MAX_BLOCKS] = {0};

    for (size_t i = 0; i < subnet->end_count; i++) {
        const ibnd_port_t *port = subnet->ends[i].port;

        for (unsigned lid = port->base_lid; lid && lid <= last_lid(port); lid++)
            used[lid / LIDS_IN_BLOCK] = true;
    }
    for (unsigned number = 0; number < MAX_BLOCKS; number++) {
        if (used[number]) {
            tables->place[number] = tables->block_count;
            tables->numbers[tables->block_count++] = number;
        }
    }
}

static int compare_guid(const void *guid, const void *table)
{
    uint64_t a = *(const uint64_t *)guid, b = ((const struct table *)table)->end->node->guid;

    return (a > b) - (a < b);
}

static int compare_tables(const void *a, const void *b)
{
    return compare_guid(&((const struct table *)a)->end->node->guid, b);
}

static struct table *table_of(const struct tables *tables, const ibnd_node_t *node)
{
    return bsearch(&node->guid, tables->all, tables->count, sizeof *tables->all, compare_guid);
}

static ibnd_port_t *peer_of(const ibnd_node_t *node, int number)
{
    return number <= node->numports && is_active(node->ports[number])
               ? node->ports[number]->remoteport
               : NULL;
}

static bool is_adapter(const ibnd_node_t *node)
{
    return !is_switch(node) && !describes_aggregation_node(node->nodedesc);
}

static void link_table(const struct tables *tables, struct table *table)
{
    const ibnd_node_t *node = table->end->node;

    table->next = allocate(UINT8_MAX + 1, sizeof(struct table *));
    for (int number = 1; number <= node->numports; number++) {
        const ibnd_port_t *peer = peer_of(node, number);

        if (peer && is_switch(peer->node))
            table->next[number] = table_of(tables, peer->node);
        else if (peer && is_adapter(peer->node))
            table->has_adapters = true;
    }
}

static void make_tables(const struct subnet *subnet, struct tables *tables)
{
    choose_blocks(subnet, tables);
    tables->all = allocate(subnet->switch_count, sizeof *tables->all);
    for (size_t i = 0; i < subnet->end_count; i++) {
        struct end_port *end = &subnet->ends[i];

        if (is_switch(end->node))
            tables->all[tables->count++] =
                (struct table){end, mad_get_field(end->node->switchinfo, 0, IB_SW_LINEAR_FDB_TOP_F),
                               .blocks = allocate(tables->block_count, sizeof(struct block))};
    }
    qsort(tables->all, tables->count, sizeof *tables->all, compare_tables);
    for (size_t i = 0; i < tables->count; i++)
        link_table(tables, &tables->all[i]);
}

static void read_block(struct channel *channel, struct table *table, unsigned number,
                       struct block *block)
{
    if (table->top && number <= table->top / LIDS_IN_BLOCK)
        channel_get(channel, (struct get){&table->end->sma, IB_ATTR_LINEARFORWTBL, number,
                                          .answer = block->ports, .answered = &block->answered});
}

/* The switch that comes next, or NULL at the route's end. A route that meets a block that could
 * not be read counts as arrived: asking again would not help. */
static struct table *step(const struct tables *tables, const struct table *table, unsigned lid,
                          const ibnd_node_t *destination, bool *arrived)
{
    const struct block *block = &table->blocks[tables->place[lid / LIDS_IN_BLOCK]];
    uint8_t out = block->ports[lid % LIDS_IN_BLOCK];

    *arrived = table->end->node == destination || (lid <= table->top && !block->answered);
    if (*arrived || lid > table->top)
        return NULL;
    if (!table->next[out]) {
        const ibnd_port_t *peer = peer_of(table->end->node, out);

        *arrived = peer && peer->node == destination;
    }
    return table->next[out];
}

/* It stops at a switch through which an earlier route to this LID has arrived. */
static bool arrives(const struct tables *tables, struct table *from, unsigned lid,
                    const ibnd_port_t *destination)
{
    struct table *table = from;
    bool arrived = false;

    while (table && table->followed_lid != lid) {
        table->followed_lid = lid;
        table->followed_from = from;
        table = step(tables, table, lid, destination->node, &arrived);
    }
    return table ? table->followed_from != from : arrived;
}

static bool lacks_route(const struct tables *tables, const ibnd_port_t *from, const ibnd_port_t *to)
{
    const ibnd_port_t *first = is_switch(from->node) ? from : from->remoteport;
    const struct table *table = first ? table_of(tables, first->node) : NULL;
    bool arrived = !table || !last_lid(to);

    for (size_t hops = 0; table && !arrived && hops <= tables->count; hops++)
        table = step(tables, table, to->base_lid, to->node, &arrived);
    return !arrived;
}

/* Up/down engines leave some switches without a route from some hosts. To ask them by LID would
 * only cost timeouts, and make a sound node look mute. */
static void mark_unrouted(struct subnet *subnet, const struct tables *tables)
{
    const ibnd_port_t *own = subnet->fabric->from_node->ports[subnet->fabric->from_portnum];

    for (size_t i = 0; own && i < subnet->end_count; i++) {
        const ibnd_port_t *port = subnet->ends[i].port;

        if (last_lid(port))
            subnet->unrouted[port->base_lid] =
                port != own && (lacks_route(tables, own, port) || lacks_route(tables, port, own));
    }
}

static bool all_arrive(const struct subnet *subnet, const struct tables *tables)
{
    unsigned previous = 0;

    for (size_t i = 0; i < subnet->end_count; i++) {
        ibnd_port_t *port = subnet->ends[i].port;

        /* The planes of a port share its LID. */
        if (!is_adapter(port->node) || !is_active(port) || port->base_lid == previous)
            continue;
        previous = port->base_lid;
        for (unsigned lid = port->base_lid; lid && lid <= last_lid(port); lid++) {
            for (size_t from = 0; from < tables->count; from++) {
                struct table *table = &tables->all[from];

                if (table->has_adapters && table->followed_lid != lid &&
                    !arrives(tables, table, lid, port))
                    return false;
            }
        }
    }
    return true;
}

/* The sample is the block that was read first, and so has had the longest time to change. */
static bool sample_is_unchanged(struct channel *channel, const struct tables *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        read_block(channel, &tables->all[i], tables->numbers[0], &tables->all[i].sample);
    channel_wait(channel);
    for (size_t i = 0; i < tables->count; i++) {
        const struct table *table = &tables->all[i];

        if (table->sample.answered && table->blocks[0].answered &&
            memcmp(table->sample.ports, table->blocks[0].ports, LIDS_IN_BLOCK) != 0)
            return false;
    }
    return true;
}

bool read_forwarding(struct subnet *subnet)
{
    struct tables tables = {0};
    struct channel channel;

    progress_step("reading the forwarding tables of %zu switch%s", subnet->switch_count,
                  subnet->switch_count == 1 ? "" : "es");
    make_tables(subnet, &tables);
    channel_open(&channel, IB_SMI_DIRECT_CLASS, subnet->local, subnet->options);
    /* One block of every switch, then the next: all hops of a route are read at nearly the same
     * time, and no switch gets more than its share of the MADs in flight. */
    for (unsigned place = 0; place < tables.block_count; place++) {
        progress_part(place, tables.block_count);
        for (size_t i = 0; i < tables.count; i++)
            read_block(&channel, &tables.all[i], tables.numbers[place],
                       &tables.all[i].blocks[place]);
    }
    channel_wait(&channel);

    bool settled = !tables.block_count ||
                   (sample_is_unchanged(&channel, &tables) && all_arrive(subnet, &tables));
    channel_close(&channel);
    if (tables.block_count)
        mark_unrouted(subnet, &tables);
    for (size_t i = 0; i < tables.count; i++) {
        free(tables.all[i].next);
        free(tables.all[i].blocks);
    }
    free(tables.all);
    return settled;
}
