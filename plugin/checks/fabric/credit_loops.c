/* Finds a cycle of links in which each can wait for the next one's buffers.
 *
 * A link depends on another if some route takes one after the other. The survey has noted these
 * turns at each switch.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "route_checks.h"

typedef enum {
    UNSEEN,
    ON_PATH,
    CLEARED
} search_state;

typedef struct {
    search_state state;
    unsigned next;            /* the turn to try next */
    const route_link *parent; /* the link by which the search came */
} link_mark;

/* The link that follows by way of this turn; NULL if no route turns so. */
static const route_link *follower(const route_link *link, unsigned turn)
{
    return *route_turn(link->to, link->back, turn) ? &link->to->links[turn] : NULL;
}

/* A depth-first search, without recursion, since a path can be as long as the fabric has links. */
static const route_link *search_from(link_mark *marks, const route_link *link)
{
    while (link && marks[link->id].state != CLEARED) {
        link_mark *mark = &marks[link->id];

        mark->state = ON_PATH;
        if (mark->next == link->to->trunk_count) {
            mark->state = CLEARED;
            link = mark->parent;
            continue;
        }

        const route_link *next = follower(link, mark->next++);
        if (next && marks[next->id].state == ON_PATH)
            return next;
        if (next && marks[next->id].state == UNSEEN) {
            marks[next->id].parent = link;
            link = next;
        }
    }
    return NULL;
}

static const route_link *link_on_a_cycle(wmem_allocator_t *scope, const route_island *island)
{
    link_mark *marks = wmem_alloc0_array(scope, link_mark, island->trunk_count);
    const route_link *found = NULL;

    for (unsigned i = 0; i < island->switch_count && !found; i++) {
        for (unsigned trunk = 0; trunk < island->switches[i]->trunk_count && !found; trunk++)
            found = search_from(marks, &island->switches[i]->links[trunk]);
    }
    return found;
}

/* The shortest cycle through `first`, which is the easiest to read. The search is breadth-first. */
static void list_cycle(wmem_allocator_t *scope, const route_island *island, const route_link *first,
                       GQueue *cycle)
{
    const route_link **parents = wmem_alloc0_array(scope, const route_link *, island->trunk_count);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();

    g_ptr_array_add(queue, (void *)first);
    for (unsigned i = 0; !parents[first->id]; i++) {
        const route_link *link = g_ptr_array_index(queue, i);

        for (unsigned turn = 0; turn < link->to->trunk_count; turn++) {
            const route_link *next = follower(link, turn);

            if (next && !parents[next->id]) {
                parents[next->id] = link;
                g_ptr_array_add(queue, (void *)next);
            }
        }
    }
    for (const route_link *link = parents[first->id]; link != first; link = parents[link->id])
        g_queue_push_head(cycle, (void *)link);
    g_queue_push_head(cycle, (void *)first);
}

/* The frame of the entry that makes a route take `link` after `before`. */
static uint32_t frame_of_turn(const route_link *before, const route_link *link)
{
    return route_step_at(link->from, *route_turn(link->from, before->back, link->index)).frame;
}

/* A cycle deadlocks only within one lane. Which SL each route has is known to the subnet manager
 * alone. `seen` has a bit for each kind of port_lanes on the cycle. */
static void weigh_lanes(finding *found, unsigned seen)
{
    if (seen == 1U << LANES_ONE) {
        finding_append(found, " Each has one data lane, so they can deadlock under load.");
    } else if (seen & 1U << LANES_BY_INPUT) {
        found->severity = SEVERITY_NOTE;
        found->advice = "No change is needed if the routing engine is torus-2QoS.";
        finding_append(found, " The switches change lanes by input port, as an engine does that "
                              "breaks such cycles with lanes. Whether it succeeds was not judged.");
    } else {
        found->severity = SEVERITY_WARNING;
        finding_append(
            found,
            " They can deadlock under load, unless the routing engine (lash, dfsssp, "
            "nue, torus-2QoS) puts these routes on different lanes. %s",
            seen & 1U << LANES_UNKNOWN
                ? "The capture does not show the lanes in use."
                : "There are several lanes, and the capture does not show each route's SL.");
    }
}

/* Links form a cycle in which some route between adapters follows each with the next. */
finding *check_credit_loop(verdict *result, const route_island *island)
{
    const route_link *first = link_on_a_cycle(result->scope, island);
    GQueue cycle = G_QUEUE_INIT;
    unsigned lanes = 0;

    if (!first)
        return NULL;
    list_cycle(result->scope, island, first, &cycle);

    const route_link *before = g_queue_peek_tail(&cycle);
    finding *found =
        finding_raise(result->findings, FINDING_CREDIT_LOOP, frame_of_turn(before, first),
                      "The links that leave these " VALUE("links", "%u") " ports", cycle.length);

    finding_append(found, " form a cycle: some route takes each after the one before.");
    for (const route_link *link; (link = g_queue_pop_head(&cycle)); before = link) {
        finding_add_end(found, end_at_port(link->port));
        finding_add_frame(found, frame_of_turn(before, link));
        lanes |= 1U << port_lanes_of(link->port);
    }
    weigh_lanes(found, lanes);
    return found;
}
