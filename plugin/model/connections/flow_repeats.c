/* Why a request has a PSN that is not new. It may be a retransmission, a copy that the sniffer or
 * the network made, a packet that others overtook, or the start of another connection. IPv4's
 * Identification often tells; without it, the order and the times must.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

/* How soon a copy follows its original, where only that tells them apart, and at the latest. */
#define COPY_TIME MILLISECONDS(1)
#define MAX_COPY_DELAY MILLISECONDS(200)
/* Longer than any ACK timeout in use; NCCL's is 4 s. */
#define MAX_TIMEOUT SECONDS(30)
/* More packets than go unacknowledged at the start of a connection. */
#define MAX_FIRST_WINDOW 1024

static int64_t silence_before(const flow *requests, const packet_summary *packet)
{
    return packet->time - requests->last_request_time;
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
    if (silence_before(requests, packet) > MAX_TIMEOUT &&
        (psn_distance(requests->acked_to, psn) > 0 || !is_reliable(packet)))
        return true;
    /* After a pause, it starts again from the beginning, which was acknowledged long ago. */
    return psn == requests->first_psn && psn_distance(requests->acked_to, psn) > MAX_FIRST_WINDOW &&
           silence_before(requests, packet) >= LATE_TIME;
}

static bool is_recovering(const flow_step *step)
{
    const flow *requests = step->flow;

    return requests->nak_in &&
           step->packet->time - frame_log_time(step->frames, requests->nak_in) < LATE_TIME;
}

static bool continues_retry(const flow_step *step)
{
    return step->flow->stall.last_in && step->psn == step->flow->last_psn + 1;
}

/* When two ends' captures are merged into one interface, the one with the later clock trails the
 * other, perhaps by more than the window holds. It repeats what was acknowledged, while the
 * connection goes on and no timer can have run out. */
static bool trails(const flow_step *step, const sent_packet *entry)
{
    const flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    bool is_forgotten = !entry && !is_in_gap(requests, step->psn);

    if (psn_distance(requests->acked_to, step->psn) <= 0 || requests->prompt ||
        continues_retry(step) || !(is_forgotten || was_seen(entry)))
        return false;
    if (is_forgotten &&
        (step->path->copies.count || (step->psn == requests->first_psn &&
                                      ids_show_copy(requests, packet->ip_id, requests->first_id))))
        return true;
    /* An answer that was lost may be asked for again at once. */
    return !requests->nak_in && !requests->stall.last_in && !needs_answer(packet) &&
           (is_forgotten || entry->id == packet->ip_id) &&
           silence_before(requests, packet) < COPY_TIME;
}

/* An adapter that derives IP's number from the PSN repeats it in a retransmission. */
static bool is_due_again(const flow_step *step, const sent_packet *entry)
{
    const flow *requests = step->flow;

    if (step->path->copies.count || psn_distance(requests->acked_to, step->psn) > 0)
        return false;
    return continues_retry(step) ||
           (entry->frame < requests->prompted_in && step->psn == requests->acked_to) ||
           silence_before(requests, step->packet) > MAX_COPY_DELAY;
}

/* A copy is the same packet again, soon, when nothing has asked for it since. After a NAK that is
 * also how a late packet looks, so there the sniffer must have made copies before. */
bool request_is_copy(const flow_step *step, const sent_packet *entry)
{
    const flow *requests = step->flow;
    const packet_summary *packet = step->packet;

    if (trails(step, entry))
        return true;
    if (!was_seen(entry) || entry->id != packet->ip_id)
        return false;
    if (!is_reliable(packet))
        return true;
    if (ids_show_copy(requests, packet->ip_id, entry->id))
        return !is_due_again(step, entry);
    return entry->frame > requests->prompted_in && entry->frame >= requests->stall.last_in &&
           packet->time - frame_log_time(step->frames, entry->frame) < COPY_TIME &&
           (step->path->copies.count || !is_recovering(step));
}

/* A retry comes in order, and starts where the NAK says. A packet that fills a gap otherwise, and
 * sooner than a timeout could, is the first transmission. */
static bool fills_gap_late(const flow_step *step)
{
    const flow *requests = step->flow;
    const packet_summary *packet = step->packet;
    bool starts_retry = requests->prompt && (requests->prompt != PROMPT_NAK ||
                                             psn_distance(step->psn, requests->nak_psn) <= 0);
    bool acked = psn_distance(requests->acked_to, step->psn) > 0;

    if (continues_retry(step) || starts_retry ||
        !(is_in_gap(requests, step->psn) || psn_distance(step->psn, requests->first_psn) < 0))
        return false;
    return (acked && packet->operation != OPERATION_READ) ||
           packet->time - requests->gap_time < LATE_TIME;
}

/* A packet is late if it was sent before one that has already passed the tap. */
bool request_is_late(const flow_step *step, const sent_packet *entry)
{
    const flow *requests = step->flow;
    const packet_summary *packet = step->packet;

    if (!is_reliable(packet))
        return true;
    if (ids_tell_order(requests, packet) && id_is_older(packet->ip_id, requests->newest_id))
        return true;
    if (ids_tell_order(requests, packet) && id_is_older(requests->newest_id, packet->ip_id))
        return false;
    if (!was_seen(entry))
        return fills_gap_late(step);

    /* It has been sent again, and now comes once more by itself, though nothing asked for it. */
    bool is_asked_for = requests->prompt && psn_distance(step->psn, requests->nak_psn) >= 0 &&
                        psn_distance(step->psn, requests->acked_to) <= 0;
    bool follows_late = requests->late.count && step->psn == requests->late_psn + 1 &&
                        requests->late_in > requests->last_request_in;
    return entry->flags & SENT_AGAIN && psn_distance(step->psn, requests->last_psn) <= 0 &&
           !is_asked_for && !follows_late && is_recovering(step) &&
           packet->operation != OPERATION_READ;
}
