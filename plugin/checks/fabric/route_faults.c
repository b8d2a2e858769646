/* Words the holes and loops that the survey found.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "route_checks.h"

#include <inttypes.h>

#define PORT VALUE("port", "%u")

static void append_wrong_port(finding *found, const route_fault *fault)
{
    if (fault->step.link)
        finding_append(found, "sends it by port " PORT " to " VALUE_TEXT("reaches", "%s") ".",
                       fault->step.port, fault->step.link->peer->node->label);
    else
        finding_append(found, "takes it for its own.");
}

static unsigned loop_length(const route_fault *fault)
{
    const route_switch *at = fault->at;
    unsigned length = 0;

    do {
        at = route_step_at(at, fault->lid).link->to;
        length++;
    } while (at != fault->at);
    return length;
}

static void append_cause(finding *found, const route_fault *fault)
{
    finding_append(found, VALUE_TEXT("switch", "%s") " ", fault->at->node->label);
    switch (fault->fate) {
    case ROUTE_NO_ENTRY:
        finding_append(found, "has no entry for it.");
        break;
    case ROUTE_ABOVE_TOP:
        finding_append(found, "forwards no LID above " VALUE("linear_fdb_top", "%u") ".",
                       fault->at->table->top);
        break;
    case ROUTE_DEAD_PORT:
        finding_append(found, "sends it to port " PORT ", which has no Active link.",
                       fault->step.port);
        break;
    case ROUTE_WRONG_PORT:
        append_wrong_port(found, fault);
        break;
    default:
        finding_append(found,
                       "sends it by port " PORT
                       " into a loop of " VALUE("loop_length", "%u") " switches.",
                       fault->step.port, loop_length(fault));
    }
}

static void append_extent(finding *found, const route_fault *leader, unsigned places)
{
    finding_append(found, " This breaks " VALUE("routes", "%" PRIu64) " route%s between adapters",
                   leader->routes, plurality(leader->routes, "", "s"));
    if (leader->lids > 1)
        finding_append(found, ", to " VALUE("lids", "%u") " LIDs", leader->lids);
    else
        finding_add_values(found, VALUE("lids", "%u"), leader->lids);
    if (places > 1 && leader->fate != ROUTE_LOOPS)
        finding_append(found, ", at " VALUE("places", "%u") " places", places);
    finding_append(found, ".");
}

/* A route between adapters ends anywhere but at its destination, or never ends. */
finding *check_route_fault(verdict *result, const route_fault *leader)
{
    finding_kind kind = leader->fate == ROUTE_LOOPS ? FINDING_ROUTE_LOOP : FINDING_ROUTE_HOLE;
    finding *found = finding_raise(
        result->findings, kind, leader->step.frame,
        "LID " VALUE("lid", "%u") " (" VALUE_TEXT("destination", "%s") ") is not reached: ",
        leader->lid, leader->destination->node->label);
    unsigned places = 0;

    for (const route_fault *fault = leader; fault; fault = fault->next) {
        unsigned port = fault->step.port == NO_ROUTE ? NO_PORT : fault->step.port;

        finding_add_end(found, (finding_end){fault->at->node, .port = port});
        finding_add_frame(found, fault->step.frame);
        places++;
    }
    append_cause(found, leader);
    append_extent(found, leader, places);
    return found;
}
