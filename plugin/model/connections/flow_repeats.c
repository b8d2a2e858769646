/* Why a request has a PSN that is not new. It may be a retransmission, a copy that the sniffer or
 * the network made, a packet that others overtook, or the start of another connection. IPv4's
 * Identification often tells; without it, the order and the times must.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

#define COPY_TIME MILLISECONDS(1)
/* Longer than any ACK timeout in use; NCCL's is 4 s. */
#define MAX_TIMEOUT SECONDS(30)
/* More packets than go unacknowledged at the start of a connection. */
#define MAX_FIRST_WINDOW 1024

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

static bool is_recovering(const flow_step *step)
{
    const flow *requests = step->flow;

    return requests->nak_in &&
           step->packet->time - frame_log_time(step->frames, requests->nak_in) < LATE_TIME;
}

/* A copy is the same packet again, soon, when nothing has asked for it since. After a NAK that is
 * also how a late packet looks, so there the sniffer must have made copies before. */
bool request_is_copy(const flow_step *step, const sent_packet *entry)
{
    const flow *requests = step->flow;
    const packet_summary *packet = step->packet;

    if (!was_seen(entry) || entry->id != packet->ip_id)
        return false;
    if (ids_show_copy(requests, packet->ip_id, entry->id) || !is_reliable(packet))
        return true;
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
    bool continues_retry = requests->stall.last_in && step->psn == requests->last_psn + 1;
    bool starts_retry = requests->prompt && (requests->prompt != PROMPT_NAK ||
                                             psn_distance(step->psn, requests->nak_psn) <= 0);
    bool acked = psn_distance(requests->acked_to, step->psn) > 0;

    if (continues_retry || starts_retry ||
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
    if (ids_tell_order(requests, packet))
        return id_is_older(packet->ip_id, requests->newest_id);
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
