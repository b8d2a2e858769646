/* The fabric as the capture has shown it so far: nodes, ports and links.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_H
#define RDMASHARK_FABRIC_H

#include "base/keymap.h"
#include "speed_rules.h"

/* Nodes known only by a route or a LID. One subnet has at most 49,151 LIDs. */
#define MAX_UNIDENTIFIED_NODES 131072

/* PerfMgt's number for the sum over a switch's ports. */
#define ALL_PORTS 255
#define NO_PORT 256

typedef struct fabric_node fabric_node;
typedef struct fabric_port fabric_port;

/* A frame of 0 means "never". */
typedef struct {
    uint32_t frame;
    int64_t time;
} moment;

/* A time at which a link was found to have gone down. */
typedef struct link_outage {
    moment seen;
    uint32_t trap_in;  /* the switch's trap that led to the reading, or 0 */
    bool between_runs; /* one recorded program found it up, and another found it down */
    const struct link_outage *earlier;
} link_outage;

struct fabric_port {
    fabric_node *node;
    fabric_port *peer; /* kept when the link goes down; see port_peer() */
    uint16_t number;
    uint8_t answered_as; /* port 0 of a node of unknown type: the port that it seems to be */
    bool from_sa;        /* the reading is the subnet administrator's copy */
    bool mlnx_read;
    bool lid_settled;   /* it is in service, and its LID is not being changed */
    bool silent_behind; /* its link is up, and no node has answered through it */
    uint32_t id;        /* below fabric_model.port_count, and never used again */
    port_reading reading;
    moment read, linked;
    uint32_t reader; /* the requester that made the last reading */
    uint32_t readings;
    uint32_t changed_in;  /* the last reading whose speed or width differed from the one before */
    moment waiting;       /* the first of a run of readings in Init or Armed */
    uint32_t rerouted_in; /* the last change that calls for new routes: see forwarding.c */
    moment training;      /* the first reading in training since its link was last up */
    uint64_t guid;        /* 0 until a NodeInfo has come through it; a switch's is on port 0 */
    /* Its cabling when the capture first showed it: the peer, or that it had none. */
    fabric_port *first_peer;
    uint32_t first_linked_in, first_empty_in;
    const link_outage *outages; /* that were seen at this end of its cable, latest first */
    struct lid_clash *lid_clash;
    struct port_counters *counters;
    struct pkey_table *pkeys;
};

/* Every MAD walks a route, so the members that every MAD touches come first, close together. */
struct fabric_node {
    fabric_port **ports; /* by rising number */
    uint16_t ports_used;
    uint8_t type;
    bool identified;     /* its GUID is known */
    unsigned unanswered; /* requests since `answered_in` */
    bool silent;         /* it has stopped answering by its directed route at some time */
    bool lid_silent;     /* it has stopped answering SMPs that are sent to its LID */
    uint32_t naming;     /* its latest in fabric_model.namings, counted from 1 */
    uint32_t answered_in;
    uint32_t id;          /* its index in fabric_model.nodes */
    fabric_node *same_as; /* the node that this one turned out to be */
    struct forwarding_table *forwarding;
    moment answered_direct; /* its last answer by a directed route */
    int64_t first_asked;
    uint64_t guid;
    uint8_t port_count;
    uint16_t partition_cap; /* the size of its ports' P_Key tables */
    bool name_repeats;      /* another node has had its description */
    uint32_t vendor_id;
    uint16_t device_id;
    const char *firmware, *psid; /* NULL until read; the PSID names the board */
    uint32_t firmware_in;
    uint32_t link_traps,
        link_trap_in;        /* how often it has said that a link changed state, and when last */
    const char *description; /* NULL until read */
    const char *name;        /* from the name map or the description; NULL when neither is known */
    const char *label;       /* the name, or failing that the GUID, route or LID */
};

/* A node, and the name that it had for a time. */
typedef struct {
    fabric_node *node;
    const char *name;
} node_naming;

typedef struct fabric_model {
    wmem_allocator_t *scope;       /* of everything in the model but nodes and ports */
    wmem_allocator_t *graph_scope; /* keeps those close together, for the sake of walks */
    wmem_array_t *nodes;           /* of fabric_node *, in order of appearance */
    wmem_array_t *namings;         /* of node_naming */
    wmem_array_t *capture_points;  /* of capture_point * */
    keymap *by_guid, *by_port_guid;
    wmem_map_t *by_description;          /* the first node that had each */
    keymap *names;                       /* the user's node name map */
    const struct cabling_file *expected; /* the cabling that the user intends, or NULL */
    uint32_t port_count;
    unsigned unidentified;
    uint64_t revision; /* rises whenever a route may have come to end elsewhere, or be cut off */
    uint64_t naming_revision; /* rises whenever a LID may have got another owner or name */
    unsigned mads, sm_answers, mixed_mads, cut_mads;
    unsigned repeated_mads; /* copies that a mirror port or a second tap made */
    uint32_t first_repeat;

    /* Each of these belongs to the file that declares its type. */
    struct frame_pages *frames;
    struct subnet_index *subnets;
    struct transaction_table *transactions;
    struct known_route *known_routes;
    struct rmpp_table *rmpp;
    struct block_history *block_histories;
    struct counter_model *counters;
    struct manager_model *managers;
    keymap *lid_owners;
    GArray *changes;
} fabric_model;

static inline unsigned fabric_node_count(const fabric_model *fabric)
{
    return wmem_array_get_count(fabric->nodes);
}

/* One whose `same_as` is set has been merged into another, and has no ports. */
static inline fabric_node *fabric_node_at(const fabric_model *fabric, unsigned id)
{
    return *(fabric_node **)wmem_array_index(fabric->nodes, id);
}

/* Takes over `label`. NULL past MAX_UNIDENTIFIED_NODES. */
fabric_node *node_new_unidentified(fabric_model *fabric, char *label);
fabric_node *node_new(fabric_model *fabric, uint64_t guid);
void node_describe(fabric_model *fabric, fabric_node *node, const field_value *description);
/* The node that this one turned out to be, or itself. Takes NULL. */
fabric_node *node_resolve(fabric_node *node);

fabric_port *node_find_port(const fabric_node *node, unsigned number);
/* Adds the port if the node lacks it. */
fabric_port *node_port(fabric_model *fabric, fabric_node *node, unsigned number);

/* A route leaves by `from` and arrives by `to`. */
void ports_link(fabric_model *fabric, fabric_port *from, fabric_port *to, moment now);
/* The other end, unless the link has gone down. */
fabric_port *port_peer(const fabric_port *port);

static inline bool port_has_lid(const fabric_port *port, unsigned lid)
{
    return port->reading.lid && lid - port->reading.lid < 1U << port->reading.lmc;
}

/* Of the port and its peer, the one that was read last. */
const fabric_port *link_latest_end(const fabric_port *port);
/* Whether the last that is known of the port's link, from either end, is that it is down. */
bool link_is_down(const fabric_port *port);

/* The masks that govern the port; NULL when they are not known. */
const capabilities *port_capabilities(const fabric_port *port);
link_status port_status(const fabric_port *port);
/* Its label, with its GUID and LID if other nodes have the same, as factory names do. */
char *node_title(wmem_allocator_t *scope, const fabric_node *node);
/* Of a switch, or of an adapter's first port that has one; 0 when not known. */
unsigned node_lid(const fabric_node *node);
/* A switch's own endpoint for in-network reductions, which has no cable and is no host. */
bool is_aggregation_node(const fabric_node *node);
/* The number of the physical port that this is, or NO_PORT. */
unsigned port_physical_number(const fabric_port *port);

#endif
