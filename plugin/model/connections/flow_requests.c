/* Follows a flow's requests. RC recovers by going back: the requester sends everything again from
 * the first packet that was not acknowledged. One such pass is a retry.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

#include "abi/infiniband.h"

/* A READ takes a PSN for each packet of its response. */
static uint32_t psns_of_read(uint32_t length, uint32_t mtu)
{
    return length ? MIN((length - 1) / mtu + 1, MAX_PSN_JUMP) : 1;
}

static uint32_t psns_taken(const flow *requests, const packet_summary *packet)
{
    if (packet->operation != OPERATION_READ || !packet->has_range)
        return 1;

    uint32_t mtu = requests->mtu ? requests->mtu : ib_mtu_bytes(MTU_4096);
    return psns_of_read(packet->range.length, mtu);
}

/* Plays the responder: it takes requests in order, and answers the first that it skips with a NAK.
 * One below what it expects is a duplicate. */
static void deliver(flow_step *step)
{
    flow *requests = step->flow;
    int32_t ahead = psn_distance(step->psn, requests->expected_psn);

    if (ahead < 0) {
        step->note->marks |= MARK_DUPLICATE_REQUEST;
    } else if (ahead == 0) {
        requests->expected_psn += psns_taken(requests, step->packet);
    } else if (!requests->has_skipped || requests->skipped_psn != requests->expected_psn) {
        requests->has_skipped = true;
        requests->skipped_psn = requests->expected_psn;

        sent_packet *missed = window_enter(step->model->scope, requests, requests->expected_psn);
        if (!(missed->flags & SENT_NAKED))
            missed->flags |= SENT_MISSED;
    }
}

/* Where the open READ would end, with this MTU. So far it has been given the largest. */
static uint32_t end_of_read(const flow *requests, uint32_t mtu)
{
    return requests->next_psn - psns_of_read(requests->open_read, ib_mtu_bytes(MTU_4096)) +
           psns_of_read(requests->open_read, mtu);
}

static void close_read(flow *requests, uint32_t end)
{
    if (requests->expected_psn == requests->next_psn)
        requests->expected_psn = end;
    if (requests->last_psn + 1 == requests->next_psn)
        requests->last_psn = end - 1;
    requests->next_psn = end;
    requests->open_read = 0;
}

void learn_mtu(flow *requests, const packet_summary *packet)
{
    unsigned length = packet->payload_length;

    if (packet->traits & ENDS_MESSAGE || length < ib_mtu_bytes(MTU_256) ||
        length > ib_mtu_bytes(MTU_4096))
        return;
    requests->mtu = length;
    if (requests->open_read)
        close_read(requests, end_of_read(requests, length));
}

/* Until the MTU is known, the request after a READ shows how many PSNs that took. */
static void close_read_before(flow *requests, uint32_t psn)
{
    for (unsigned code = MTU_256; code <= MTU_4096 && requests->open_read; code++) {
        if (psn == end_of_read(requests, ib_mtu_bytes(code)))
            close_read(requests, psn);
    }
}

static void advance(flow_step *step)
{
    flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    uint32_t skipped = step->psn - requests->next_psn;

    if (skipped) {
        if (psn_distance(requests->acked_to, requests->gap_to) >= 0)
            requests->gap_from = requests->next_psn;
        requests->gap_to = step->psn;
        requests->gap_time = packet->time;
        count_events(&requests->unseen, skipped, packet->frame);
        step->note->marks |= MARK_AFTER_GAP;
        step->note->unseen = skipped;
    }
    if (requests->requests)
        ids_learn(requests, packet);
    requests->next_psn = step->psn + psns_taken(requests, packet);
    requests->open_read = packet->operation == OPERATION_READ && packet->has_range && !requests->mtu
                              ? packet->range.length
                              : 0;
    if (packet->payload_length > requests->longest) {
        requests->longest = packet->payload_length;
        requests->longest_psn = step->psn;
    }
    requests->stall.fresh++;
    step->note->marks |= MARK_NEW_DATA;
}

/* Nothing asked for this retry, so the requester's timer ran out. */
static void note_timeout(flow_step *step, int64_t wait)
{
    flow *requests = step->flow;

    step->note->marks |= MARK_TIMEOUT;
    count_event(&requests->timeouts, step->packet->frame);
    requests->timeout_time += wait;
    requests->stall.timeouts++;
    requests->stall.waited += wait;
    if (psn_distance(requests->acked_to, step->psn) > 0 &&
        psn_distance(requests->acked_to, requests->next_psn) >= 0) {
        requests->answered_timeouts++;
        requests->stall.answered++;
    }
}

static void start_retry(flow_step *step)
{
    flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    int64_t wait =
        MAX(packet->time - MAX(requests->last_request_time, requests->last_progress_time), 0);
    /* The answer to a later request shows the requester that this one's is missing. */
    bool is_passed_over =
        needs_answer(packet) && psn_distance(requests->acked_to, step->psn) > 0 && wait < LATE_TIME;

    step->note->marks |= MARK_RETRY;
    if (!requests->stall.retries || requests->stall.psn != step->psn) {
        requests->moved_on |=
            requests->stall.last_in && psn_distance(step->psn, requests->stall.psn) > 0;
        requests->stall = (flow_stall){step->psn, .first_in = packet->frame};
    }
    requests->stall.retries++;
    requests->stall.last_in = packet->frame;
    requests->stall.last_time = packet->time;
    requests->stall.last_wait = wait;
    requests->stall.fresh = 0;

    if (flow_is_waiting(requests)) {
        if (requests->waiting_since)
            requests->rnr_time += MAX(packet->time - requests->waiting_since, 0);
        requests->waiting_since = packet->time;
    } else if (requests->prompt == PROMPT_NAK || (requests->late_in > requests->last_request_in &&
                                                  requests->nak_in && wait < LATE_TIME)) {
        /* The gap has been counted, though a late packet may have passed for its retry. */
    } else if (requests->prompt == PROMPT_MISSING_ANSWER || is_passed_over) {
        count_event(&requests->lost_answers, packet->frame);
    } else {
        note_timeout(step, wait);
    }
    requests->prompt = PROMPT_NONE;
}

void count_overtaken(flow *requests, const sent_packet *entry, uint32_t frame)
{
    if (entry->flags & SENT_NAKED && entry->flags & SENT_LATE)
        count_event(&requests->overtaken, frame);
}

static void come_late(flow_step *step)
{
    sent_packet *entry = window_enter(step->model->scope, step->flow, step->psn);

    step->note->marks |= MARK_OUT_OF_ORDER;
    step->flow->late_psn = step->psn;
    step->flow->late_in = step->packet->frame;
    count_event(&step->flow->late, step->packet->frame);
    if (!(entry->flags & SENT_LATE)) {
        entry->flags |= SENT_LATE;
        /* This is the first transmission, though the second has passed already. */
        if (entry->flags & SENT_ABSENT) {
            step->flow->never_came--;
            step->note->marks &= ~(uint32_t)MARK_RETRANSMISSION;
        }
        count_overtaken(step->flow, entry, step->packet->frame);
    }
}

/* The request's PSN is below the highest so far. Returns whether it came late. */
static bool repeat(flow_step *step, const sent_packet *entry)
{
    flow *requests = step->flow;
    bool late = request_is_late(step, entry);

    if (was_seen(entry)) {
        step->note->marks |= MARK_RETRANSMISSION;
        step->note->related_in = entry->frame;
    } else if (is_in_gap(requests, step->psn) && step->packet->operation != OPERATION_READ) {
        step->note->marks |= MARK_NEW_DATA;
    }
    if (!was_seen(entry) && is_in_gap(requests, step->psn) && requests->unseen.count)
        requests->unseen.count -= MIN(psns_taken(requests, step->packet), requests->unseen.count);

    if (late) {
        come_late(step);
    } else {
        step->note->marks |= MARK_RETRANSMISSION;
        if (psn_distance(step->psn, requests->last_psn) <= 0)
            start_retry(step);
    }
    requests->resent += (step->note->marks & MARK_RETRANSMISSION) != 0;
    return late;
}

static void remember(flow_step *step)
{
    flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    sent_packet *entry = window_enter(step->model->scope, requests, step->psn);

    if (packet->traits & STARTS_MESSAGE) {
        requests->has_range = packet->has_range;
        requests->range = packet->range;
    } else if (step->psn != requests->last_psn + 1) {
        requests->has_range = false;
    }
    if (requests->has_range && !(entry->flags & SENT_HAS_RANGE)) {
        entry->flags |= SENT_HAS_RANGE;
        entry->range = requests->range;
    }
    /* The responder did not take the damaged packet, or it would not be waiting for this one. */
    if (entry->flags & SENT_DAMAGED && step->note->marks & MARK_RETRANSMISSION &&
        (entry->flags & SENT_NAKED || step->note->marks & MARK_RETRY ||
         step->psn + 1 == requests->expected_psn)) {
        count_event(&requests->damaged_resent, packet->frame);
        entry->flags &= (uint16_t)~SENT_DAMAGED;
    }
    entry->flags |= SENT_SEEN | (step->note->marks & MARK_RETRANSMISSION ? SENT_AGAIN : 0);
    entry->frame = packet->frame;
    entry->id = packet->ip_id;
    entry->length = (uint16_t)packet->payload_length;
    entry->opcode = packet->opcode;
    entry->operation = (uint8_t)packet->operation;
}

static void begin(flow_step *step)
{
    flow *requests = step->flow;

    requests->path = step->path;
    requests->first_in = step->packet->frame;
    requests->first_id = step->packet->ip_id;
    requests->source_port = step->packet->source_port;
    requests->traffic_class = step->packet->traffic_class;
    requests->first_psn = requests->next_psn = requests->expected_psn = step->psn;
    requests->gap_from = requests->gap_to = step->psn;
    requests->gap_time = step->packet->time;
    if (!requests->responses)
        requests->acked_to = step->psn;
}

void move_start_back(const flow_step *step)
{
    flow *requests = step->flow;

    if (requests->last_progress_in || psn_distance(requests->acked_to, step->psn) <= 0)
        return;
    count_events(&requests->unseen, requests->acked_to - step->psn, step->packet->frame);
    requests->acked_to = requests->expected_psn = requests->gap_from = step->psn;
    requests->missed_at_start = requests->first_psn - step->psn;
    window_enter(step->model->scope, requests, step->psn)->flags |= SENT_MISSED;
}

void follow_request(flow_step *step)
{
    flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    bool late = false;

    if (!requests->requests)
        begin(step);
    if (!(packet->traits & ENDS_MESSAGE))
        requests->has_full_packets = true;
    else if (!(packet->traits & STARTS_MESSAGE))
        requests->has_last_packets = true;
    move_start_back(step);
    learn_mtu(requests, packet);
    close_read_before(requests, step->psn);
    if (is_reliable(packet))
        deliver(step);
    step->note->marks |= MARK_SEQUENCED;
    step->note->relative_psn = step->psn - requests->first_psn;

    bool is_new = psn_distance(step->psn, requests->next_psn) >= 0;
    const sent_packet *entry = is_new ? NULL : window_find(requests, step->psn);
    if (!is_new && request_is_copy(step, entry)) {
        step->note->marks |= MARK_COPY;
        step->note->related_in = entry ? entry->frame : 0;
        return;
    }
    if (was_seen(entry) && entry->id == packet->ip_id)
        requests->ids_repeat = true;
    if (is_new)
        advance(step);
    else
        late = repeat(step, entry);
    requests->requests++;
    remember(step);
    if (!late) {
        requests->last_psn = step->psn + psns_taken(requests, packet) - 1;
        requests->newest_id = packet->ip_id;
        requests->last_request_in = packet->frame;
        requests->last_request_time = packet->time;
    }
    if (requests->responses)
        step->note->in_flight =
            (uint32_t)MAX(psn_distance(requests->next_psn, requests->acked_to), 0);
}
