/* Finds congestion: ports that have data and wait for credit, and the node that they wait for.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "counter_judges.h"

#define V_WAITS_PER_SECOND VALUE("waits_per_second", "%.0f")
#define V_WORST VALUE_TEXT("worst", "%s")

/* Waiting at this fraction of the threshold is a note. */
#define NOTED_SHARE 10
/* Over less than this, one burst would be taken for a rate. */
#define LEAST_SECONDS 0.01

typedef struct {
    const fabric_port *port;
    double rate;        /* ticks a second */
    uint64_t timed_out; /* packets */
    uint32_t frame;
} waiting_port;

/* PortXmitWait rises faster than the threshold, or the switch gave up on packets that waited. */
static bool is_waiting(const fabric_port *port, waiting_port *waiting)
{
    port_counter wait = port_wait(port);
    double seconds = counter_seconds(wait);
    const counter_track *queue =
        port_counter_of(port, SERIES_DISCARDS, DISCARD_HEAD_OF_QUEUE).track;
    const counter_track *life =
        port_counter_of(port, SERIES_DISCARDS, DISCARD_SWITCH_LIFETIME).track;

    *waiting = (waiting_port){
        port, seconds < LEAST_SECONDS ? 0 : (double)wait.track->rise / seconds,
        queue->rise + life->rise, MAX(wait.track->rose_in, MAX(queue->rose_in, life->rose_in))};
    return waiting->timed_out ||
           waiting->rate * NOTED_SHARE >= MAX(thresholds[THRESHOLD_WAITS].value, 1);
}

static int compare_waiting(const void *left, const void *right, void *unused _U_)
{
    return COMPARE(((const waiting_port *)right)->rate, ((const waiting_port *)left)->rate);
}

/* Back pressure spreads against the traffic, so a port that waits for a switch leads on to that
 * switch's own worst port. NULL at the end of the chain. */
static const fabric_port *next_to_wait(const keymap *worst_ports, const fabric_port *port)
{
    const fabric_node *next = port->peer ? port->peer->node : NULL;
    const waiting_port *worst = next ? keymap_get(worst_ports, KEY(next->id)) : NULL;

    return worst && next->type == NODE_SWITCH && worst->port != port->peer ? worst->port : NULL;
}

/* A chain that does not end is a ring, for which the member with the lowest id stands. */
static const fabric_port *last_to_wait(const keymap *worst_ports, const fabric_port *port)
{
    const fabric_port *lowest = NULL, *next;

    for (unsigned hops = 0; hops < 2 * MAX_HOPS; hops++, port = next) {
        if (!(next = next_to_wait(worst_ports, port)))
            return port;
        if (hops >= MAX_HOPS && (!lowest || port->id < lowest->id))
            lowest = port;
    }
    return lowest;
}

/* The ports that wait for one node. */
typedef struct {
    finding *found;
    const waiting_port *worst;
    const fabric_port *last;
    bool is_ring;
    unsigned ports;
    uint64_t timed_out;
} backlog;

static void word_backlog(wmem_allocator_t *scope, const backlog *queue)
{
    finding *found = queue->found;
    const fabric_port *target = queue->last->peer;
    finding_end worst = end_at_port(queue->worst->port);

    finding_reword(found, VALUE("ports", "%u") " %s to send", queue->ports,
                   plurality(queue->ports, "port waits", "ports wait"));
    if (queue->is_ring)
        finding_append(found, ", some of them for each other in a ring, as in a credit loop");
    else if (target)
        finding_append(found, ", and the waiting ends at %s %s",
                       target->node->type == NODE_SWITCH ? "the switch" : "the adapter",
                       target->node->label);
    finding_append(found, ".");
    if (queue->worst->rate > 0)
        finding_append(
            found, " PortXmitWait rose by " V_WAITS_PER_SECOND " ticks a second at " V_WORST ".",
            queue->worst->rate, finding_end_text(scope, &worst, NAMES_LATEST));
    if (queue->timed_out)
        finding_append(found, " Switches gave up on " VALUE("timed_out", "%" PRIu64) " packet%s.",
                       queue->timed_out, plurality(queue->timed_out, "", "s"));
    if (queue->worst->rate < thresholds[THRESHOLD_WAITS].value &&
        queue->timed_out < MAX(thresholds[THRESHOLD_DROPS].value, 1))
        found->severity = SEVERITY_NOTE;
    found->weight = queue->worst->rate;
}

static void add_to_backlog(const counter_judge *judge, backlog *queue, const waiting_port *waiting)
{
    finding *discards = keymap_get(judge->errors, KEY(waiting->port->id));

    queue->ports++;
    queue->timed_out += waiting->timed_out;
    finding_add_end(queue->found, end_at_port(waiting->port));
    finding_add_frame(queue->found, waiting->frame);
    if (waiting->timed_out && discards && discards->kind == FINDING_RISING &&
        !discards->withdrawn && only_discards_rose(waiting->port) &&
        port_error(waiting->port, COUNTER_XMIT_DISCARDS).track->rise < 2 * waiting->timed_out)
        finding_absorb(queue->found, discards);
}

static wmem_array_t *list_waiting(const counter_judge *judge)
{
    wmem_array_t *list = wmem_array_new(judge->result->scope, sizeof(waiting_port));
    waiting_port waiting;

    for (unsigned i = 0; i < wmem_array_get_count(judge->ports); i++) {
        const fabric_port *port = judged_port(judge, i);

        /* A busy switch's sum is large though none of its ports waits much. */
        if (port->number != ALL_PORTS && is_waiting(port, &waiting))
            wmem_array_append_one(list, waiting);
    }
    stable_sort(wmem_array_get_raw(list), wmem_array_get_count(list), sizeof waiting,
                compare_waiting, NULL);
    return list;
}

void judge_waiting(counter_judge *judge)
{
    wmem_allocator_t *scope = judge->result->scope;
    wmem_array_t *list = list_waiting(judge);
    waiting_port *waiting = wmem_array_get_raw(list);
    unsigned count = wmem_array_get_count(list), queue_count = 0;
    keymap *worst_ports = keymap_new(scope), *by_target = keymap_new(scope);
    backlog *queues = wmem_alloc_array(scope, backlog, count + 1);

    for (unsigned i = count; i-- > 0;)
        keymap_put(worst_ports, KEY(waiting[i].port->node->id), &waiting[i]);
    for (unsigned i = 0; i < count; i++) {
        const fabric_port *last = last_to_wait(worst_ports, waiting[i].port);
        const map_key *key = KEY(last->peer ? last->peer->node->id : last->id, !last->peer);
        backlog *queue = keymap_get(by_target, key);

        if (!queue) {
            keymap_put(by_target, key, queue = &queues[queue_count++]);
            *queue =
                (backlog){finding_raise(judge->result->findings, FINDING_CONGESTED,
                                        waiting[i].frame, "%s", ""),
                          &waiting[i], last, .is_ring = next_to_wait(worst_ports, last) != NULL};
            finding_add_link(queue->found, last);
        }
        add_to_backlog(judge, queue, &waiting[i]);
    }
    for (unsigned i = 0; i < queue_count; i++)
        word_backlog(scope, &queues[i]);
}
