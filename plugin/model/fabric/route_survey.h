/* Follows the route from every adapter to every LID of every other.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ROUTE_SURVEY_H
#define RDMASHARK_ROUTE_SURVEY_H

#include "route_graph.h"

/* Leaves times LIDs. The largest fat tree that one subnet can hold has a third of this. */
#define MAX_SURVEYED (1U << 28)
/* Longer routes are counted with those that cross this many switches. */
#define LONGEST_COUNTED 64

/* A port of a switch at which routes go wrong in one way. */
typedef struct route_fault {
    route_fate fate;
    const route_switch *at;
    route_step step;                /* of the first LID */
    unsigned lid;                   /* the first */
    const fabric_port *destination; /* which has that LID */
    /* Faults of one fate that share a switch or a LID have one cause, and form a group. */
    struct route_fault *leader; /* the group's first; its own for that one */
    struct route_fault *next;   /* in the group */
    unsigned id;
    /* The leader has the sums for its group. */
    unsigned lids;
    uint64_t routes;
} route_fault;

typedef struct {
    route_graph *graph;
    bool over_limit; /* nothing was followed */
    uint64_t routes, fates[ROUTE_FATES];
    uint64_t lengths[LONGEST_COUNTED + 1]; /* routes that arrive, by the switches they cross */
    const route_switch *first_unsure;      /* where the capture first failed to tell */
    wmem_array_t *faults;                  /* of route_fault *: the leaders */
} route_survey;

route_survey *route_survey_make(const fabric_model *fabric, wmem_allocator_t *scope);

static inline uint16_t *route_turn(const route_switch *at, unsigned entering, unsigned leaving)
{
    return &at->turns[entering * at->trunk_count + leaving];
}

#endif
