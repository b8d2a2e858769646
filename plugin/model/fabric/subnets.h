/* Who is asking, and from where.
 *
 * A directed route means something only from its starting port, and a LID only in its subnet, so a
 * merged capture must be taken apart again. A capture point is a port or an interface where MADs
 * were captured. A requester is a program that sent them. A subnet holds the routes and LIDs as
 * they are from one port. Nodes belong to no subnet: a GUID is the same node from anywhere. See
 * docs/fabric.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_SUBNETS_H
#define RDMASHARK_SUBNETS_H

#include "fabric.h"

typedef struct fabric_subnet fabric_subnet;
typedef struct requester requester;

typedef struct {
    uint32_t id;               /* its index in fabric_model.capture_points */
    const char *host, *device; /* NULL on the wire */
    uint32_t port;
    fabric_subnet *current;
    bool interleaved; /* holds several fabrics at once, so `current` proves nothing */
    unsigned requests, responses, timeouts, unanswered;
    unsigned copies;               /* the most times that it has captured one answer */
    struct refused_send *refusals; /* one for each errno and kind of route */
} capture_point;

/* MADs that the kernel would not send. */
typedef struct refused_send {
    int error;
    bool directed, to_own_port;
    const char *error_name;
    const requester *asker; /* of the first */
    wmem_array_t *frames;   /* of uint32_t */
    struct refused_send *next;
} refused_send;

struct fabric_subnet {
    uint32_t id;
    fabric_node *root; /* where directed routes start */
    requester *owner;  /* the first to use a directed route */
    bool aside;        /* made for a requester that could not be placed */
    bool active_seen;  /* some link is Active, so a subnet manager has been at work */
    uint32_t sweep_start;
    const requester *sweeper; /* that began the latest sweep */
    int64_t last_discovery;   /* when that requester last read a NodeInfo */
    moment answered;
    struct subnet_managers *managers; /* NULL until something is known of them */
};

struct requester {
    uint32_t id;
    capture_point *point;
    fabric_subnet *subnet;   /* NULL until its own traffic shows which */
    uint64_t process;        /* on a host */
    struct tid_range *range; /* on the wire */
    uint32_t first_frame, last_frame;
    uint32_t first_block_frame; /* the first forwarding block that it was given */
    uint32_t last_tid;
    struct {
        uint8_t mgmt_class;
        uint16_t from_lid, to_lid;
    } redirect;    /* the latest that it was given */
    bool answered; /* one of its requests has been */
    bool swept_from_root;
    bool read_pkeys; /* in this sweep */
    bool is_manager; /* it configures the fabric, and so sees it half configured */
    bool misplaced;  /* the subnet that was guessed for it turned out to be the wrong one */
};

capture_point *capture_point_of(fabric_model *fabric, const mad_summary *mad);
/* The wire interface numbered `step` from this frame's; NULL when there is none. */
capture_point *capture_point_beside(fabric_model *fabric, const mad_summary *mad, int step);
/* For the first frame seen of a transaction. */
requester *requester_of(fabric_model *fabric, capture_point *point, const mad_summary *mad);
/* NULL when the requester's frames cannot be told from another's. */
fabric_subnet *subnet_of(fabric_model *fabric, requester *asker, const mad_summary *mad);

/* The requester has read the NodeInfo of its own port. Returns its subnet from now on, or NULL. */
fabric_subnet *requester_finds_root(fabric_model *fabric, requester *asker, uint64_t guid,
                                    unsigned port, bool matched);
/* An answer contradicts the requester's subnet. If the subnet was only guessed, gives the
 * requester one of its own and returns it; otherwise the fabric has changed, and returns NULL. */
fabric_subnet *requester_disagrees(fabric_model *fabric, requester *asker);

/* Whether something seen `then` can be taken to hold still. */
bool in_this_sweep(const fabric_subnet *subnet, moment then, moment now);
/* Whether requests without a response say only that the capture lacks a direction. */
bool capture_point_lacks_responses(const capture_point *point);
const capture_point *capture_point_by_id(const fabric_model *fabric, unsigned id);

/* The port that has the LID, whose number may be NO_PORT; NULL when unknown or ambiguous. */
fabric_port *lid_owner(const fabric_model *fabric, const fabric_subnet *subnet, unsigned lid);

#endif
