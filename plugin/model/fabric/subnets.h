/* Who is asking, and from where.
 *
 * A directed route means something only from its starting port, and a LID only in its subnet, so a
 * merged capture must be taken apart again. A vantage is a place where MADs were captured; a
 * requester is a program that sent them; a view holds the routes and LIDs as seen from one port.
 * Nodes belong to no view: a GUID is the same node from anywhere. See docs/fabric.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_VIEWS_H
#define RDMASHARK_FABRIC_VIEWS_H

#include "fabric.h"

typedef struct fabric_view fabric_view;
typedef struct requester requester;

typedef struct {
    uint32_t id;               /* its place in fabric.vantages */
    const char *host, *device; /* NULL on the wire */
    uint32_t port;
    fabric_view *current;
    bool interleaved; /* holds several fabrics at once, so `current` proves nothing */
    unsigned requests, responses, timeouts, unanswered;
} vantage;

struct fabric_view {
    uint32_t id;
    fabric_node *root; /* where directed routes start */
    requester *owner;  /* the first to use a directed route */
    bool aside;        /* made for a requester that could not be placed */
    bool active_seen;  /* some link is Active, so a subnet manager has been at work */
    uint32_t sweep_start;
    moment answered;
    struct {
        uint64_t guid, previous;
        fabric_node *node;
        moment seen;
        fabric_finding *rival;
    } master;
};

struct requester {
    uint32_t id;
    vantage *place;
    fabric_view *view; /* NULL until its own traffic shows which */
    struct tid_range *range;
    uint32_t first_frame, last_frame;
    uint32_t last_tid;
    bool swept_from_root;
    bool is_manager; /* it configures the fabric, and so sees it half configured */
    bool doubtful;   /* it borrowed a view that turned out to be another fabric's */
};

void views_reset(void);
vantage *vantage_of(const mad_summary *mad);
/* The wire interface numbered `step` from this frame's; NULL when there is none. */
vantage *vantage_beside(const mad_summary *mad, int step);
/* For the first frame seen of a transaction. */
requester *requester_of(vantage *place, const mad_summary *mad);
/* NULL when the requester's frames cannot be told from another's. */
fabric_view *view_of(requester *asker, const mad_summary *mad);

/* The requester has read the NodeInfo of its own port. Returns its view from now on, or NULL. */
fabric_view *requester_finds_root(requester *asker, uint64_t guid, unsigned port, bool matched);
/* An answer contradicts the requester's view. If the view was only borrowed, gives the
 * requester one of its own and returns it; otherwise the fabric has changed, and returns NULL. */
fabric_view *requester_disagrees(requester *asker);

/* Whether something seen `then` can be taken to hold still. */
bool in_this_sweep(const fabric_view *view, moment then, moment now);
/* Whether requests without a response say only that the capture lacks a direction. */
bool vantage_lacks_responses(const vantage *place);
const vantage *vantage_by_id(unsigned id);

#endif
