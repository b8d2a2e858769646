/* Reads the subnet managers, and the P_Keys and lanes that they have set.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "advertised.h"
#include "progress.h"
#include "subnet.h"

#define PKEYS_IN_BLOCK 32

static void open_smi(struct channel *channel, const struct subnet *subnet)
{
    channel_open(channel, IB_SMI_DIRECT_CLASS, subnet->local, subnet->options);
}

/* Ports go on naming a master that has died, and its silence is the proof of that. */
static bool is_named_master(const struct subnet *subnet, const struct end_port *end)
{
    unsigned lid = mad_get_field(subnet->ends[0].port->info, 0, IB_PORT_SMLID_F);

    return lid && lid == end->port->base_lid;
}

void read_managers(struct subnet *subnet)
{
    struct channel channel;

    progress_step("reading subnet managers");
    open_smi(&channel, subnet);
    for (size_t i = 0; i < subnet->end_count; i++)
        if (advertises(&subnet->ends[i], PORT_IS_SM) || is_named_master(subnet, &subnet->ends[i]))
            channel_get(&channel, (struct get){&subnet->ends[i].sma, .attribute = IB_ATTR_SMINFO});
    channel_close(&channel);
}

void read_partitions(struct subnet *subnet)
{
    struct channel channel;

    progress_step("reading P_Keys");
    open_smi(&channel, subnet);
    for (size_t i = 0; i < subnet->end_count; i++) {
        struct end_port *end = &subnet->ends[i];
        unsigned keys = mad_get_field(end->node->info, 0, IB_NODE_PARTITION_CAP_F);

        progress_part(i, subnet->end_count);
        if (is_switch(end->node))
            continue;
        for (unsigned block = 0; block * PKEYS_IN_BLOCK < keys; block++)
            channel_get(&channel, (struct get){&end->sma, IB_ATTR_PKEY_TBL, .modifier = block});
    }
    channel_close(&channel);
}

static bool is_linked(const ibnd_node_t *node, int number)
{
    return node->ports[number] && node->ports[number]->remoteport;
}

/* A switch has one table for each pair of ports, of which only those with a link matter. */
static void read_switch_lanes(struct channel *channel, struct end_port *end)
{
    for (int in = 1; in <= end->node->numports; in++)
        for (int out = 1; out <= end->node->numports; out++)
            if (in != out && is_linked(end->node, in) && is_linked(end->node, out))
                channel_get(channel, (struct get){&end->sma, IB_ATTR_SLVL_TABLE,
                                                  .modifier = (unsigned)(in << 8 | out)});
}

void read_lanes(struct subnet *subnet)
{
    struct channel channel;

    progress_step("reading SL-to-VL tables");
    open_smi(&channel, subnet);
    for (size_t i = 0; i < subnet->end_count; i++) {
        struct end_port *end = &subnet->ends[i];

        progress_part(i, subnet->end_count);
        if (!advertises(end, PORT_HAS_SL_MAPPING))
            continue;
        if (is_switch(end->node))
            read_switch_lanes(&channel, end);
        else
            channel_get(&channel, (struct get){&end->sma, .attribute = IB_ATTR_SLVL_TABLE});
    }
    channel_close(&channel);
}
