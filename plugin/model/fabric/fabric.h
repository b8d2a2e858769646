/* The fabric as the capture has shown it so far: nodes, ports and links.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_MODEL_H
#define RDMASHARK_FABRIC_MODEL_H

#include "base/keymap.h"
#include "speed_rules.h"

/* Nodes known only by a route or a LID. One subnet has at most 49,151 LIDs. */
#define MAX_UNIDENTIFIED_NODES 131072

/* PerfMgt's number for the sum over a switch's ports. */
#define ALL_PORTS 255
#define NO_PORT 256

/* Worst first. */
typedef enum {
    FINDING_DUPLICATE_GUID,
    FINDING_DUPLICATE_LID,
    FINDING_MULTIPLE_MASTERS,
    FINDING_UNRESPONSIVE,
    FINDING_DOWN,
    FINDING_STUCK,
    FINDING_DEGRADED,
    FINDING_MTU_MISMATCH,
    FINDING_CHANGED,
    FINDING_RISING,
    FINDING_SATURATED,
    FINDING_LIMITED,
    FINDING_SPEED_NOT_ADVERTISED,
    FABRIC_FINDING_KINDS,
} fabric_finding_kind;

typedef struct fabric_finding fabric_finding;
typedef struct fabric_node fabric_node;
typedef struct fabric_port fabric_port;

/* A frame of 0 means "never". */
typedef struct {
    uint32_t frame;
    int64_t time;
} moment;

struct fabric_port {
    fabric_node *node;
    fabric_port *peer; /* kept when the link goes down; see port_peer() */
    uint16_t number;
    uint8_t answered_as; /* port 0 of a node of unknown type: the port that it seems to be */
    bool from_sa;        /* the reading is the subnet administrator's copy */
    bool mlnx_read;
    bool lid_settled;
    bool judged; /* its link's speed and width have been, and nothing has changed since */
    port_reading reading;
    moment read, linked;
    uint32_t reader; /* the requester that made the last reading */
    uint32_t readings;
    uint32_t changed_in; /* the last reading that differed from the one before */
    moment waiting;      /* the first reading in Init or Armed */
    struct counter_history *counters[2];
    fabric_finding *open[FABRIC_FINDING_KINDS];
};

/* What walking a route reads comes first. */
struct fabric_node {
    fabric_port **ports; /* by rising number */
    uint16_t ports_used;
    uint8_t type;
    bool identified;
    unsigned unanswered; /* requests since `answered_in` */
    fabric_finding *silence;
    const char *name; /* from the name map or the description; NULL when neither is known */
    uint32_t answered_in;
    uint32_t id; /* its place in fabric.nodes */
    int64_t first_asked;
    fabric_node *same_as; /* the node that this one turned out to be */
    uint64_t guid;
    uint8_t port_count;
    const char *description; /* NULL until read */
    const char *label;       /* the name, or failing that the GUID, route or LID */
};

typedef struct {
    wmem_array_t *nodes;    /* of fabric_node *, in order of appearance */
    wmem_array_t *findings; /* of finding * */
    wmem_array_t *vantages; /* of vantage * */
    keymap *by_guid, *by_port_guid;
    unsigned unidentified;
    uint64_t revision; /* rises whenever a route may have come to end elsewhere, or be cut off */
    unsigned mads, sm_answers, mixed_mads, cut_mads;
} fabric_model;

/* Lasts as long as the open file. */
extern fabric_model fabric;

void model_reset(void);
void model_close(void);

/* Takes over `label`. NULL past MAX_UNIDENTIFIED_NODES. */
fabric_node *node_new_unidentified(char *label);
fabric_node *node_new(uint64_t guid);
void node_describe(fabric_node *node, const field_value *description);
/* Moves what is known of an unidentified node to the node that it is. */
void node_merge(fabric_node *from, fabric_node *into);
fabric_node *node_resolve(fabric_node *node);

fabric_port *node_find_port(const fabric_node *node, unsigned number);
fabric_port *node_port(fabric_node *node, unsigned number);

/* A route leaves by `from` and arrives by `to`. */
void ports_link(fabric_port *from, fabric_port *to, moment now);
/* The other end, unless the link has gone down. */
fabric_port *port_peer(const fabric_port *port);

/* The masks that govern the port; NULL when they are not known. */
const capabilities *port_capabilities(const fabric_port *port);
link_status port_status(const fabric_port *port);
/* How often the error counters were read. */
unsigned port_counter_readings(const fabric_port *port);
/* The number of the physical port that this is, or NO_PORT. */
unsigned port_physical_number(const fabric_port *port);

#endif
