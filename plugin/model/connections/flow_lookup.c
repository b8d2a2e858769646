/* Finds the flow that a packet belongs to. A packet names only the QP that it is addressed to, so
 * unless CM or recorded calls have paired the ends, the first response that answers a request
 * between the same two addresses does.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

/* Flows that have had no answer are listed by path and by block of PSNs. */
#define PSN_BLOCK_BITS 10
/* These bound the time that a packet takes. */
#define MAX_CANDIDATES 128
#define MAX_TAPS 16
/* The full packets of a first message, if only its short end gets through. */
#define MAX_MISSED_AT_START 256

typedef struct candidate {
    flow *flow;
    struct candidate *next;
} candidate;

connection_end *find_addressee(const flow_step *step)
{
    return connections_find_numbered(step->model->connections, step->path->to_number,
                                     step->packet->qpn, step->path->from_number);
}

flow *flow_at_tap(const connection_end *responder, const wire_tap *tap)
{
    flow *requests = responder->inbound;

    while (requests && requests->tap != tap)
        requests = requests->at_other_tap;
    return requests;
}

static G_GNUC_NO_INLINE connection_end *open_stream(const flow_step *step)
{
    const wire_path *path = step->path;

    if (connections_count(step->model->connections) >= step->model->max_streams) {
        step->note->marks |= MARK_OVER_LIMIT;
        return NULL;
    }
    return connections_open(step->model->connections, &path->to, step->packet->qpn, &path->from,
                            step->packet->frame);
}

static G_GNUC_NO_INLINE flow *open_flow(const flow_step *step, connection_end *responder)
{
    static const connection_transport transports[] = {
        [SERVICE_RC] = TRANSPORT_RC, [SERVICE_UC] = TRANSPORT_UC, [SERVICE_XRC] = TRANSPORT_XRC};
    uint32_t psn = step->packet->psn;
    flow **last = &responder->inbound;

    for (unsigned taps = 1; *last; last = &(*last)->at_other_tap) {
        if (++taps > MAX_TAPS) {
            step->note->marks |= MARK_OVER_LIMIT;
            return NULL;
        }
    }
    *last = wmem_new(step->model->scope, flow);
    **last = (flow){responder,       step->path->tap, .first_psn = psn,
                    .next_psn = psn, .acked_to = psn, .expected_psn = psn,
                    .gap_from = psn, .gap_to = psn,   .mtu = responder->connection->mtu};
    if (!responder->connection->transport)
        responder->connection->transport = transports[OPCODE_SERVICE(step->packet->opcode)];
    return *last;
}

static bool settle(flow_step *step, const connection_end *addressee, flow *requests)
{
    if (!requests)
        return false;
    step->flow = requests;
    step->psn = psn_unwrap(requests, step->packet->psn);
    step->note->end = addressee;
    return true;
}

static map_key block_key(uint32_t requester, uint32_t responder, uint32_t psn)
{
    return (map_key){{requester, responder, psn_on_wire(psn) >> PSN_BLOCK_BITS}};
}

static bool is_unpaired(const flow *requests)
{
    return end_peer(requests->responder)->qpn == QPN_UNKNOWN;
}

static void list_as_unanswered(const flow_step *step)
{
    flow *requests = step->flow;
    uint32_t block = step->packet->psn >> PSN_BLOCK_BITS;

    if (requests->requests && block == requests->listed_block)
        return;

    map_key key = block_key(step->path->from_number, step->path->to_number, step->packet->psn);
    candidate *listed = wmem_new(step->model->scope, candidate);
    *listed = (candidate){requests, keymap_get(step->model->unanswered, &key)};
    keymap_put(step->model->unanswered, &key, listed);
    requests->listed_block = block;
}

bool find_request_flow(flow_step *step)
{
    connection_end *responder = find_addressee(step);
    flow *requests = responder ? flow_at_tap(responder, step->path->tap) : NULL;

    if (!responder || (requests && request_starts_anew(requests, step))) {
        if (requests)
            requests->superseded = true;
        responder = open_stream(step);
        requests = NULL;
    }
    if (!responder || !settle(step, responder, requests ? requests : open_flow(step, responder)))
        return false;
    if (is_unpaired(step->flow))
        list_as_unanswered(step);
    return true;
}

/* 0 if the response cannot be this flow's. Some adapters use one UDP source port in both
 * directions, which is the best sign. A NAK may name a packet that never reached the tap. */
static unsigned fitness(const flow *requests, const packet_summary *packet)
{
    uint32_t psn = psn_unwrap(requests, packet->psn);
    int32_t before_first = packet->syndrome == NAK_SEQUENCE ? MAX_MISSED_AT_START : 0;

    if (psn_distance(requests->first_psn, psn) > before_first ||
        psn_distance(requests->next_psn, psn) <= 0)
        return 0;
    return 1U + (flow_request_length(requests, psn) >= 0) +
           2U * (requests->source_port == packet->source_port);
}

/* Libraries that start every QP at PSN 0 leave several flows that fit equally well. The response
 * then stays unpaired, until a later one fits only one. */
static G_GNUC_NO_INLINE flow *find_unanswered(const flow_step *step, uint32_t block_psn)
{
    map_key key = block_key(step->path->to_number, step->path->from_number, block_psn);
    candidate *listed = keymap_get(step->model->unanswered, &key);
    flow *best = NULL;
    unsigned best_fit = 0;
    bool tied = false;

    for (unsigned tried = 0; listed && tried < MAX_CANDIDATES; tried++) {
        flow *requests = listed->flow;
        bool waits = is_unpaired(requests) && !requests->superseded;

        if (!waits && listed->next) {
            *listed = *listed->next;
            continue;
        }

        unsigned fit = waits ? fitness(requests, step->packet) : 0;
        if (fit > best_fit) {
            best = requests;
            best_fit = fit;
            tied = false;
        } else if (fit && fit == best_fit && requests->responder != best->responder) {
            tied = true;
        }
        listed = listed->next;
    }
    /* Among those that were not tried, only a port could not fit as well. */
    return tied || (listed && best_fit <= 2) ? NULL : best;
}

/* A tap that has one interface for each direction shows the requests at another. */
static flow *flow_for_response(const connection_end *requester, const wire_tap *tap)
{
    const connection_end *responder = end_peer(requester);
    flow *requests = flow_at_tap(responder, tap);

    return requests ? requests : responder->inbound;
}

static bool is_far(const flow *requests, uint32_t psn)
{
    return abs(psn_distance(psn_unwrap(requests, psn), requests->next_psn)) > MAX_PSN_JUMP;
}

static G_GNUC_NO_INLINE connection_end *pair_ends(const flow_step *step, connection_end *requester,
                                                  flow *requests)
{
    connection_end *responder = end_current(requests->responder);

    if (!requester || end_peer(requester)->qpn != QPN_UNKNOWN) {
        connections_name_end(step->model->connections, end_peer(responder), step->packet->qpn);
        return end_peer(responder);
    }
    connections_join(requester, responder);
    return requester;
}

bool find_response_flow(flow_step *step)
{
    connection_end *requester = find_addressee(step);
    flow *requests = requester ? flow_for_response(requester, step->path->tap) : NULL;

    /* A paired end may be left over from an earlier connection with the same QP number. */
    if (!requests || !requests->requests || is_far(requests, step->packet->psn) ||
        requests->superseded) {
        flow *answered = find_unanswered(step, step->packet->psn);

        if (!answered && step->packet->syndrome == NAK_SEQUENCE)
            answered = find_unanswered(step, step->packet->psn + MAX_MISSED_AT_START);
        if (answered) {
            requester = pair_ends(step, requester, answered);
            return settle(step, requester, flow_for_response(requester, step->path->tap));
        }
    }
    if (!requester && !(requester = open_stream(step)))
        return false;
    if (!requests)
        requests = open_flow(step, end_peer(requester));
    if (requests && !requests->requests)
        step->path->last_stray_in = step->packet->frame;
    return settle(step, requester, requests);
}
