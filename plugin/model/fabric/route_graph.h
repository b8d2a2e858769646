/* The fabric as a packet meets it: switches, their Active links, and one step along a route.
 *
 * It is a snapshot of the model, made when routes are to be followed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ROUTE_GRAPH_H
#define RDMASHARK_ROUTE_GRAPH_H

#include "forwarding.h"

typedef struct route_switch route_switch;

/* What becomes of a packet at a switch, or in the end. */
typedef enum {
    ROUTE_GOES_ON,
    ROUTE_ARRIVES,
    /* Faults */
    ROUTE_NO_ENTRY,
    ROUTE_ABOVE_TOP,
    ROUTE_DEAD_PORT,  /* the entry names a port with no Active link */
    ROUTE_WRONG_PORT, /* it names the switch itself, or another adapter */
    ROUTE_LOOPS,
    /* The capture cannot tell */
    ROUTE_UNREAD,
    ROUTE_OUTDATED,
    ROUTE_UNKNOWN_LINK,
    ROUTE_FATES,
} route_fate;

/* One direction of a link, away from a switch. */
typedef struct route_link {
    route_switch *from;
    route_switch *to; /* NULL when an adapter is there */
    const fabric_port *port, *peer;
    uint8_t index, back; /* its index in from->links, and that of its reverse in to->links */
    unsigned id;         /* of a trunk: below its island's trunk_count */
    /* From the survey: the LIDs and the routes that arrive by way of it */
    uint32_t destinations;
    uint64_t routes;
    uint32_t frame; /* of an entry that names it */
    double rate;    /* Gb/s; 0 when not known */
} route_link;

/* Switches that links join: a subnet, or one plane of it. */
typedef struct {
    route_switch **switches;
    unsigned switch_count, leaf_count, adapter_count, trunk_count;
    uint32_t outdated, changed_in; /* the latest of its tables' `outdates`, and what showed that */
    uint32_t fits_links_of;        /* that of the table which was seen last */
    uint32_t links_changed;        /* the last frame in which a link or a LID did */
    moment rewritten;
    bool has_blocks;
    bool lost; /* its links to the rest went down, and none of it has answered since */
    unsigned unread_ports, silent_ports; /* of switches: never read; Active with no known peer */
    uint64_t routes, fates[ROUTE_FATES]; /* from the survey */
} route_island;

struct route_switch {
    fabric_node *node;
    const forwarding_table *table;
    route_island *island;
    route_link *links; /* the trunks, which lead to switches, come first */
    uint8_t link_count, trunk_count;
    uint8_t adapter_count; /* a switch that has any is a leaf */
    unsigned id, index;    /* in route_graph.switches, and in its island's */
    /* From the survey: for each pair of trunks, a LID whose route enters by the first and leaves by
     * the second, or 0. */
    uint16_t *turns;
    uint8_t link_of[UINT8_MAX + 1]; /* for each port, one more than its link's index, or 0 */
};

typedef struct {
    route_switch *switches;
    route_island *islands;
    unsigned switch_count, island_count;
    route_switch **by_node; /* by the node's id; NULL for one that is no switch of the graph */
} route_graph;

typedef struct {
    route_fate fate;
    uint8_t port;     /* the entry */
    uint32_t frame;   /* that showed the entry */
    route_link *link; /* NULL unless the entry names one */
} route_step;

static inline bool is_route_fault(route_fate fate)
{
    return fate >= ROUTE_NO_ENTRY && fate <= ROUTE_LOOPS;
}

/* Whether programs send from and to the far end: not so a switch or an aggregation node. */
bool leads_to_adapter(const route_link *link);

route_graph *route_graph_make(const fabric_model *fabric, wmem_allocator_t *scope);
route_step route_step_at(const route_switch *at, unsigned lid);

#endif
