/* What the checks of packets on the wire share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_WIRE_CHECKS_H
#define RDMASHARK_WIRE_CHECKS_H

#include "base/text.h"
#include "checks/verdict.h"
#include "model/connections/flows.h"

#define V_TAP VALUE("tap", "%u")
#define V_OTHER_TAP VALUE("other_tap", "%u")
#define COUNT(name) VALUE(name, "%" PRIu64)
/* These take the arguments that the macros below them give. */
#define COUNTED(name) COUNT(name) " %s"
#define OF(count, one, many) (uint64_t)(count), plurality(count, one, many)
#define TIME(name) VALUE_AS(name, "%.9f", "%s")
#define LASTING(scope, nanoseconds) (double)(nanoseconds) / 1e9, text_duration(scope, nanoseconds)

/* One direction of a connection, as all the taps together show it. */
typedef struct {
    const connection_end *requester, *responder;
    const flow
        *main;      /* at the tap that saw the most requests, and so is nearest to the requester */
    bool failed;    /* a finding says that its last requests never got through */
    bool corrupted; /* a finding accounts for its wrong ICRCs */
} direction;

typedef struct {
    const analysis *known;
    const flow_model *flows;
    verdict *result;
    wmem_allocator_t *scope;
    direction *directions;
    unsigned direction_count;
    uint64_t traffic_classes; /* a bit for each that a connection uses */
} wire_case;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define FOR_EACH_DIRECTION(way, whole)                                                             \
    for (direction *way = (whole)->directions;                                                     \
         (way) < (whole)->directions + (whole)->direction_count; (way)++)
#define FOR_EACH_TAP(at_tap, way)                                                                  \
    for (const flow *at_tap = (way)->responder->inbound; at_tap; (at_tap) = (at_tap)->at_other_tap)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const wire_path *path_at(const flow_model *flows, unsigned index)
{
    return *(wire_path **)wmem_array_index(flows->paths, index);
}

/* Traffic that suffers from something. */
typedef struct {
    const end_address *from, *to;
    const connection_end *sender; /* NULL when it is not one connection's */
    known_number traffic_class;
    bool either_way; /* the evidence does not tell `from` from `to` */
    uint32_t frame;  /* that shows it */
    const void *subject;
} sufferer;

/* Sufferers that are sorted by their cause. */
typedef struct {
    wmem_allocator_t *scope;
    keymap *by_cause;
    wmem_array_t *list; /* of arrays of sufferers, in the order of their first members */
} sufferer_groups;

/* wire_sufferers.c */
sufferer_groups groups_new(const wire_case *whole);
void groups_add(sufferer_groups *groups, const map_key *cause, sufferer one);
wmem_array_t *groups_at(const sufferer_groups *groups, unsigned index);
wmem_array_t *sufferers_new(const wire_case *whole);
sufferer sufferer_of(const direction *way, uint32_t frame);
/* The same for the responses, which go the other way. */
sufferer sufferer_of_answers(const direction *way, uint32_t frame);
/* Raises one finding, with the places and frames of all. Its text is `lead` and then what they
 * share: "from A to B", "to B from 12 hosts". */
finding *raise_for_sufferers(const wire_case *whole, finding_kind kind, wmem_array_t *sufferers,
                             const char *lead);
/* Calls `raise` once for all if they share a host, and otherwise once for each destination. */
void split_sufferers(const wire_case *whole, wmem_array_t *sufferers,
                     void (*raise)(const wire_case *whole, wmem_array_t *group));

/* In the order in which they run. */
void check_handshakes(const wire_case *whole);
void check_refusals(const wire_case *whole);
void check_stalls(const wire_case *whole);
void check_receivers(const wire_case *whole);
void check_delivery(const wire_case *whole);
void check_congestion(const wire_case *whole);
void check_pauses(const wire_case *whole);
void check_sniffer(const wire_case *whole);

/* Whether responses that fitted no request came the other way, so that some may be this flow's. */
bool may_have_stray_answers(const wire_case *whole, const flow *requests);

#endif
