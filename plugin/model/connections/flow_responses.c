/* Follows the acknowledgements and READ responses of a flow. Each one, a NAK too, acknowledges all
 * the requests before its PSN.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

#define MAX_ROUND_TRIP MILLISECONDS(50)

/* A copy is the same response again, with no request in between that could have earned it. */
static bool is_copy(const flow_step *step)
{
    const flow *requests = step->flow;
    const packet_summary *packet = step->packet;

    if (!requests->responses || requests->last_response.psn != packet->psn ||
        requests->last_response.opcode != packet->opcode ||
        requests->last_response.syndrome != packet->syndrome ||
        requests->last_response.id != packet->ip_id)
        return false;
    if (ids_show_copy(requests, packet->ip_id, requests->last_response.id))
        return true;
    /* Each request that is sent again may earn the same ACK. */
    if (SYNDROME_IS_ACK(packet->syndrome))
        return !requests->stall.last_in;
    return requests->requests && requests->last_response_in > requests->last_request_in;
}

static void time_round_trip(const flow_step *step, const sent_packet *request)
{
    sent_counts *sent = &end_current(step->note->end)->sent;
    int64_t took = step->packet->time - frame_log_time(step->frames, request->frame);

    /* The answer to a request that was sent twice could belong to either time. */
    if (request->flags & SENT_AGAIN || took < 0)
        return;
    step->note->marks |= MARK_TIMED;
    if (sent->tap == step->flow->tap->interface) {
        sent->round_trips++;
        sent->round_trip_total += (uint64_t)took;
    }
}

static void acknowledge(const flow_step *step, uint32_t below)
{
    flow *requests = step->flow;

    if (psn_distance(below, requests->acked_to) <= 0)
        return;
    requests->acked_to = below;
    if (psn_distance(below, requests->expected_psn) > 0)
        requests->expected_psn = below;
    /* A requester acts on a NAK within a round trip, so by now it never will. */
    if (requests->prompt &&
        step->packet->time - frame_log_time(step->frames, requests->prompted_in) > MAX_ROUND_TRIP)
        requests->prompt = PROMPT_NONE;
    requests->last_progress_in = step->packet->frame;
    requests->last_progress_time = step->packet->time;
    requests->stall.retries = 0;
    requests->waiting_since = 0;
}

static void note_sequence_nak(const flow_step *step)
{
    flow *requests = step->flow;
    uint32_t frame = step->packet->frame;

    /* A responder that was not ready for one packet takes the next for one out of sequence. */
    if (requests->rnr_in && requests->rnr_psn == step->psn)
        return;
    /* A later acknowledgement has made it obsolete. */
    if (psn_distance(requests->acked_to, step->psn) > 0)
        return;
    requests->nak_psn = step->psn;
    requests->nak_in = requests->prompted_in = frame;
    requests->prompt = PROMPT_NAK;

    sent_packet *entry = window_enter(step->model->scope, requests, step->psn);
    if (entry->flags & SENT_NAKED)
        return;
    entry->flags |= SENT_NAKED;
    count_event(&requests->gaps, frame);
    count_overtaken(requests, entry, frame);
    if (!(entry->flags & SENT_SEEN)) {
        entry->flags |= SENT_ABSENT;
        requests->never_came++;
    }
    if (entry->flags & SENT_MISSED || !(entry->flags & SENT_SEEN))
        requests->gaps_before_tap++;
    else
        requests->expected_psn = step->psn;
}

static void note_rnr_nak(const flow_step *step)
{
    flow *requests = step->flow;

    count_event(&requests->rnr_naks, step->packet->frame);
    requests->rnr_psn = requests->expected_psn = step->psn;
    requests->rnr_in = requests->prompted_in = step->packet->frame;
    requests->rnr_timer = SYNDROME_CODE(step->packet->syndrome);
    if (!requests->waiting_since)
        requests->waiting_since = step->packet->time;
}

static void note_refusal(const flow_step *step, const sent_packet *request)
{
    connection_end *requester = end_current(step->note->end);

    if (requester->refused)
        return;

    refused_request *refused = wmem_new(step->model->scope, refused_request);
    *refused = (refused_request){step->packet->frame, .syndrome = step->packet->syndrome};
    if (request) {
        refused->request_in = request->frame;
        refused->operation = request->operation;
        refused->has_key = request->flags & SENT_HAS_RANGE;
        refused->rkey = request->range.rkey;
        refused->length = request->range.length;
        refused->address = request->range.address;
    }
    requester->refused = refused;
}

static void follow_nak(const flow_step *step, const sent_packet *request)
{
    flow *requests = step->flow;
    uint8_t syndrome = step->packet->syndrome;
    bool is_ours = psn_distance(requests->next_psn, step->psn) > 0 || !requests->requests;

    if (syndrome == NAK_SEQUENCE)
        move_start_back(step);
    /* A NAK for a PSN that was never sent acknowledges nothing. */
    if (is_ours)
        acknowledge(step, step->psn);
    if (syndrome == NAK_SEQUENCE)
        note_sequence_nak(step);
    else if (SYNDROME_IS_RNR(syndrome))
        note_rnr_nak(step);
    else
        note_refusal(step, request);
}

/* A READ's responses must all arrive, each with the next PSN: no later one stands in for them. */
static void follow_read_response(const flow_step *step, const sent_packet *request)
{
    flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    int32_t ahead = psn_distance(step->psn, requests->acked_to);

    learn_mtu(requests, packet);
    if (packet->traits & STARTS_MESSAGE || request)
        requests->answering_in = request ? request->frame : 0;
    step->note->related_in = requests->answering_in;

    if (ahead > 0 && !(packet->traits & STARTS_MESSAGE) && requests->responses) {
        step->note->marks |= MARK_AFTER_GAP;
        step->note->unseen = (uint32_t)ahead;
        count_events(&requests->unseen_answers, step->note->unseen, packet->frame);
        /* The gap may hide the start of another READ. */
        step->note->related_in = requests->answering_in = 0;
        requests->missing_answer_psn = requests->acked_to;
        requests->missing_answer_in = requests->prompted_in = packet->frame;
        if (!requests->prompt)
            requests->prompt = PROMPT_MISSING_ANSWER;
    } else if (ahead < 0 && requests->missing_answer_in &&
               step->psn == requests->missing_answer_psn) {
        /* It is late if it comes before the requester has asked again, or has an older number. */
        if (requests->stall.last_in < requests->missing_answer_in ||
            id_is_older(packet->ip_id, requests->last_response.id)) {
            step->note->marks |= MARK_OUT_OF_ORDER;
            count_event(&requests->late, packet->frame);
            count_event(&requests->late_answers, packet->frame);
        }
        step->note->marks |= MARK_NEW_DATA;
        requests->missing_answer_in = 0;
    }
    if (ahead >= 0)
        step->note->marks |= MARK_NEW_DATA;

    sent_packet *entry = window_find(requests, step->psn);
    if (entry && entry->flags & SENT_DAMAGED) {
        count_event(&requests->damaged_resent, packet->frame);
        entry->flags &= (uint16_t)~SENT_DAMAGED;
    }
}

static void follow_ack(const flow_step *step, const sent_packet *request)
{
    flow *requests = step->flow;
    bool in_open_read = step->packet->operation == OPERATION_READ && requests->open_read;

    if (step->packet->operation == OPERATION_READ)
        follow_read_response(step, request);
    if (psn_distance(step->psn, requests->acked_to) < 0)
        return;
    if (request)
        time_round_trip(step, request);
    if (!requests->requests)
        requests->next_psn = step->psn;
    else if (psn_distance(step->psn, requests->next_psn) >= 0 && !in_open_read)
        step->note->marks |= MARK_ACKS_UNSEEN;
    acknowledge(step, step->psn + 1);
}

void follow_response(flow_step *step)
{
    flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    bool is_nak = packet->has_syndrome && !SYNDROME_IS_ACK(packet->syndrome);
    const sent_packet *request = window_find(requests, step->psn);

    if (request && !(request->flags & SENT_SEEN))
        request = NULL;
    step->note->related_in = request ? request->frame : 0;
    if (is_copy(step)) {
        step->note->marks |= MARK_COPY;
        return;
    }
    /* Without its AETH, an acknowledgement could be a NAK. */
    if (packet->traits & HAS_AETH && !packet->has_syndrome && packet->operation != OPERATION_READ)
        count_event(&step->model->cut_answers, packet->frame);
    else if (is_nak)
        follow_nak(step, request);
    else if (abs(psn_distance(step->psn, requests->next_psn)) <= MAX_PSN_JUMP ||
             !requests->requests)
        follow_ack(step, request);

    requests->responses++;
    requests->last_response_in = packet->frame;
    requests->last_response.psn = packet->psn;
    requests->last_response.id = packet->ip_id;
    requests->last_response.opcode = packet->opcode;
    requests->last_response.syndrome = packet->syndrome;
}
