/* The subnet as one discovery found it, and the steps of a sweep that read more of it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SUBNET_H
#define RDMADUMP_SUBNET_H

#include <infiniband/ibnetdisc.h>

#include "channel.h"

/* PortInfo's PortState. */
#define STATE_ACTIVE 4

/* What has a LID and agents of its own: a switch, or one port of any other node. */
struct end_port {
    ibnd_node_t *node;
    ibnd_port_t *port; /* of a switch: port 0 */
    struct agent sma;  /* reached by a directed route, which needs no subnet manager */
};

struct subnet {
    const struct sweep_options *options;
    const struct local_port *local;
    ibnd_fabric_t *fabric;
    struct end_port *ends; /* nearest first */
    size_t end_count, switch_count;
    /* For each LID: the forwarding tables lack a route to it from here, or back. It outlasts a
     * discovery. */
    bool unrouted[IB_MAX_UCAST_LID + 1];
};

/* Reads nodes, ports and links. Exits if it fails. */
void subnet_discover(struct subnet *subnet);
void subnet_forget(struct subnet *subnet);

/* Zeroed memory. Exits if there is none. */
void *allocate(size_t count, size_t size);

static inline bool is_switch(const ibnd_node_t *node)
{
    return node->type == IB_NODE_SWITCH;
}

static inline bool is_active(ibnd_port_t *port)
{
    return port && mad_get_field(port->info, 0, IB_PORT_STATE_F) == STATE_ACTIVE;
}

/* `bits` are of PortInfo's CapabilityMask. */
static inline bool advertises(const struct end_port *end, uint32_t bits)
{
    return mad_get_field(end->port->info, 0, IB_PORT_CAPMASK_F) & bits;
}

/* read_settings.c */
void read_managers(struct subnet *subnet);
void read_partitions(struct subnet *subnet);
void read_lanes(struct subnet *subnet);

/* read_forwarding.c. False if the subnet manager may have been rewriting the tables. */
bool read_forwarding(struct subnet *subnet);

/* read_by_lid.c. These need routes, so they read nothing where no manager has ever run. */
void read_counters(struct subnet *subnet, unsigned reading);
void read_firmware(struct subnet *subnet);

#endif
