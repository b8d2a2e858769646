/* Follows a flow's requests. RC recovers by going back: the requester sends everything again from
 * the first packet that was not acknowledged. One such pass is a retry.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

#include "abi/infiniband.h"

/* Where IP's Identification does not tell, a packet that comes this soon is no retransmission:
 * timeouts are longer. The second is also Wireshark's threshold for TCP. */
#define COPY_TIME MILLISECONDS(1)
#define LATE_TIME MILLISECONDS(3)
/* Longer than any ACK timeout in use; NCCL's is 4 s. */
#define MAX_TIMEOUT SECONDS(30)
/* More packets than go unacknowledged at the start of a connection. */
#define MAX_FIRST_WINDOW 1024

static bool is_reliable(const packet_summary *packet)
{
    return OPCODE_SERVICE(packet->opcode) != SERVICE_UC;
}

static bool was_seen(const sent_packet *entry)
{
    return entry && entry->flags & SENT_SEEN;
}

bool request_starts_anew(const flow *requests, const flow_step *step)
{
    const packet_summary *packet = step->packet;
    uint32_t psn = psn_unwrap(requests, packet->psn);
    int32_t ahead = psn_distance(psn, requests->next_psn);

    if (abs(ahead) > MAX_PSN_JUMP)
        return true;
    if (ahead >= 0 || !requests->requests)
        return false;

    /* A retransmission has the length that the packet had before. */
    const sent_packet *entry = window_find(requests, psn);
    if (was_seen(entry) &&
        (entry->opcode != packet->opcode || entry->length != packet->payload_length))
        return true;
    if (packet->time - requests->last_request_time > MAX_TIMEOUT &&
        (psn_distance(requests->acked_to, psn) > 0 || !is_reliable(packet)))
        return true;
    /* It starts again from the beginning, long after that was acknowledged. The same number in
     * IP's header is the capture of a second tap, merged without an interface of its own. */
    return psn == requests->first_psn && !was_seen(entry) &&
           (psn_distance(requests->acked_to, psn) > MAX_FIRST_WINDOW ||
            ids_show_copy(requests, packet->ip_id, requests->first_id));
}

/* A copy is the same packet again, which nothing has asked for since. */
static bool is_copy(const flow_step *step, const sent_packet *entry)
{
    const flow *requests = step->flow;
    const packet_summary *packet = step->packet;

    if (!was_seen(entry) || entry->id != packet->ip_id)
        return false;
    if (ids_show_copy(requests, packet->ip_id, entry->id) || !is_reliable(packet))
        return true;
    return entry->frame > requests->prompted_in && entry->frame >= requests->stall.last_in &&
           !(entry->flags & SENT_MISSED && entry->flags & SENT_NAKED &&
             entry->frame != requests->last_request_in) &&
           packet->time - frame_log_time(step->frames, entry->frame) < COPY_TIME;
}

static bool is_in_gap(const flow *requests, uint32_t psn)
{
    return psn_distance(psn, requests->gap_from) >= 0 && psn_distance(requests->gap_to, psn) > 0;
}

/* A packet is late if it was sent before one that has already passed the tap. */
static bool is_late(const flow_step *step, const sent_packet *entry)
{
    const flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    bool acked = psn_distance(requests->acked_to, step->psn) > 0;

    if (!is_reliable(packet))
        return true;
    if (ids_tell_order(requests, packet))
        return id_is_older(packet->ip_id, requests->newest_id);
    /* It fills a gap before anything could have made the requester send it again. */
    if (!was_seen(entry)) {
        bool in_retry = requests->stall.last_in && psn_distance(step->psn, requests->last_psn) > 0;
        return !in_retry && !requests->prompt &&
               (is_in_gap(requests, step->psn) ||
                psn_distance(step->psn, requests->first_psn) < 0) &&
               ((acked && packet->operation != OPERATION_READ) ||
                packet->time - requests->gap_time < LATE_TIME);
    }
    /* It was missed and then sent again, and now it comes once more, though nothing asked. */
    return entry->flags & SENT_MISSED && entry->flags & SENT_NAKED && !(entry->flags & SENT_LATE) &&
           psn_distance(step->psn, requests->last_psn) <= 0 &&
           (!requests->prompt || psn_distance(requests->nak_psn, step->psn) > 0) &&
           packet->time - requests->last_request_time < LATE_TIME;
}

/* A READ takes a PSN for each packet of its response. */
static uint32_t psns_of_read(uint32_t length, uint32_t mtu)
{
    return length ? (length - 1) / mtu + 1 : 1;
}

static uint32_t psns_taken(const flow *requests, const packet_summary *packet)
{
    if (packet->operation != OPERATION_READ || !packet->has_range)
        return 1;

    uint32_t mtu = requests->mtu ? requests->mtu : ib_mtu_bytes(MTU_4096);
    return MIN(psns_of_read(packet->range.length, mtu), MAX_PSN_JUMP);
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

/* Until the MTU is known, the request after a READ shows how many PSNs that took. */
static void close_read(flow_step *step)
{
    flow *requests = step->flow;
    uint32_t length = requests->open_read;
    uint32_t start = requests->next_psn - psns_of_read(length, ib_mtu_bytes(MTU_4096));

    if (psn_distance(step->psn, requests->next_psn) <= 0)
        return;
    for (unsigned code = MTU_256; code <= MTU_4096; code++) {
        bool may_be_mtu = !requests->mtu || requests->mtu == ib_mtu_bytes(code);

        if (may_be_mtu && step->psn == start + psns_of_read(length, ib_mtu_bytes(code))) {
            if (requests->expected_psn == requests->next_psn)
                requests->expected_psn = step->psn;
            requests->next_psn = step->psn;
        }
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
    bool needs_answer = packet->operation == OPERATION_READ ||
                        packet->operation == OPERATION_ATOMIC ||
                        packet->operation == OPERATION_FLUSH;
    /* The answer to a later request shows the requester that this one's is missing. */
    bool is_passed_over =
        needs_answer && psn_distance(requests->acked_to, step->psn) > 0 && wait < LATE_TIME;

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
    } else if (requests->prompt == PROMPT_NAK) {
        /* The gap has been counted. */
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
    bool late = is_late(step, entry);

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

void follow_request(flow_step *step)
{
    flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    bool late = false;

    if (!requests->requests)
        begin(step);
    if (!(packet->traits & ENDS_MESSAGE)) {
        requests->mtu = packet->payload_length;
        requests->has_full_packets = true;
    } else if (!(packet->traits & STARTS_MESSAGE)) {
        requests->has_last_packets = true;
    }
    if (requests->open_read)
        close_read(step);
    if (is_reliable(packet))
        deliver(step);
    step->note->marks |= MARK_SEQUENCED;
    step->note->relative_psn = step->psn - requests->first_psn;

    const sent_packet *entry = window_find(requests, step->psn);
    if (is_copy(step, entry)) {
        step->note->marks |= MARK_COPY;
        step->note->related_in = entry->frame;
        return;
    }
    if (psn_distance(step->psn, requests->next_psn) >= 0)
        advance(step);
    else
        late = repeat(step, entry);
    requests->requests++;
    remember(step);
    if (!late) {
        requests->last_psn = step->psn;
        requests->newest_id = packet->ip_id;
        requests->last_request_in = packet->frame;
        requests->last_request_time = packet->time;
    }
    if (requests->responses)
        step->note->in_flight =
            (uint32_t)MAX(psn_distance(requests->next_psn, requests->acked_to), 0);
}
