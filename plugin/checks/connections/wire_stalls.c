/* Connections that ended, or were still stuck when the capture did, with requests that were sent
 * again and again and never acknowledged.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire_checks.h"

#define V_EXPECTED_PSN VALUE("expected_psn", "%u")
#define V_LAST_ANSWER VALUE("last_answer", "%u")
#define V_PSN VALUE("psn", "%u")
#define V_SILENT_FOR TIME("silent_for")

/* One retry at the end of a capture may be about to succeed. */
#define MIN_RETRIES 2
/* If the tap sees each retry answered, the last answer may have arrived. */
#define MIN_ANSWERED_RETRIES 3

/* A capture of one direction shows retries and no answers, but a requester that moves on, or that
 * completes a handshake, is hearing its peer. */
static bool answers_are_out_of_sight(const wire_case *whole, const direction *way)
{
    const flow *requests = way->main, *opposite = way->requester->inbound;

    if (flows_reverse_path(whole->flows, requests->path))
        return may_have_stray_answers(whole, requests);
    return requests->moved_on || requests->stall.fresh || (opposite && opposite->responses) ||
           end_connection(way->requester)->established_in;
}

static bool is_stalled(const wire_case *whole, const direction *way)
{
    const flow *requests = way->main;
    const flow_stall *stall = &requests->stall;

    if (!stall->timeouts || !stall->retries || answers_are_out_of_sight(whole, way))
        return false;
    if (stall->answered == stall->timeouts)
        return stall->answered >= MIN_ANSWERED_RETRIES;
    /* After a single retry, the capture must go on for longer than another would have taken. */
    return stall->retries >= MIN_RETRIES ||
           requests->tap->last_time - stall->last_time > 2 * stall->last_wait + SECONDS(1);
}

static bool nak_is_open(const flow *requests)
{
    return requests->nak_in && psn_distance(requests->nak_psn, requests->acked_to) >= 0;
}

static bool has_shorter_after(const flow *requests, int length)
{
    for (uint32_t psn = requests->nak_psn + 1; psn != requests->next_psn; psn++) {
        int later = flow_request_length(requests, psn);

        if (later < length)
            return later >= 0;
    }
    return false;
}

/* The NAK proves that a later packet arrived. Before the narrow place, a tap sees the missing one
 * go out at full size, larger than any that was ever acknowledged. Behind it, a tap sees only the
 * ends of messages. */
static bool is_black_hole(const flow *requests)
{
    if (!nak_is_open(requests) || psn_distance(requests->nak_psn, requests->next_psn) >= 0)
        return false;

    int length = flow_request_length(requests, requests->nak_psn);
    if (length < 0)
        return requests->has_last_packets && !requests->has_full_packets;
    return requests->longest_psn == requests->nak_psn && length > 0 &&
           has_shorter_after(requests, length);
}

static void raise_black_hole(const wire_case *whole, wmem_array_t *group)
{
    const flow *requests =
        ((const direction *)((sufferer *)wmem_array_index(group, 0))->subject)->main;
    int length = flow_request_length(requests, requests->nak_psn);
    finding *found = raise_for_sufferers(whole, FINDING_MTU_BLACK_HOLE, group, "Short packets");

    if (length < 0)
        finding_append(found, " arrived, and the full ones before them never did");
    else
        finding_append(
            found, " arrived, and those with " VALUE("payload", "%d") " bytes of payload never did",
            length);
    finding_append(found, ", in " COUNTED("retries") ".",
                   OF(requests->stall.retries, "retry", "retries"));
    finding_add_frame(found, requests->stall.last_in);
}

static void word_one_stall(const wire_case *whole, finding *found, const direction *way)
{
    const flow *requests = way->main;
    const frame_log *frames = whole->known->frames;
    bool answered_somewhere = false;

    FOR_EACH_TAP (at_tap, way)
        answered_somewhere |= at_tap->stall.retries && at_tap->stall.answered;
    if (answered_somewhere) {
        finding_append(found, " They arrived, and their answers were lost on the way back.");
    } else if (nak_is_open(requests) && flow_request_length(requests, requests->nak_psn) < 0) {
        finding_append(found,
                       " The responder asks for PSN " V_EXPECTED_PSN
                       ", and the requester's start at " V_PSN ".",
                       psn_on_wire(requests->nak_psn), psn_on_wire(requests->stall.psn));
    } else if (requests->last_progress_in) {
        finding_append(
            found,
            " It had worked until frame " V_LAST_ANSWER ", " V_SILENT_FOR " before the last retry.",
            requests->last_progress_in,
            LASTING(whole->scope, requests->stall.last_time -
                                      frame_log_time(frames, requests->last_progress_in)));
        finding_add_frame(found, requests->last_progress_in);
    } else if (!flows_reverse_path(whole->flows, requests->path)) {
        finding_append(found, " Nothing at all came back: the peer was never reached, or the "
                              "capture holds one direction.");
    } else {
        finding_append(found,
                       " This QP was never answered, though its peer's host sent other packets.");
    }
}

static void raise_no_answer(const wire_case *whole, wmem_array_t *group)
{
    const sufferer *all = wmem_array_get_raw(group);
    const direction *first = all->subject;
    uint64_t retries = 0;

    for (unsigned i = 0; i < wmem_array_get_count(group); i++) {
        const direction *way = all[i].subject;

        retries += way->main->stall.retries;
        if (way->main->stall.first_in < first->main->stall.first_in)
            first = way;
    }

    finding *found = raise_for_sufferers(whole, FINDING_NO_ANSWER, group, "Requests");
    finding_append(found, " got no answer in " COUNTED("retries") ".",
                   OF(retries, "retry", "retries"));
    word_one_stall(whole, found, first);
    FOR_EACH_TAP (other, first) {
        if (other->requests && psn_distance(first->main->stall.psn, other->next_psn) >= 0) {
            finding_append(found,
                           " They passed the tap with frame.interface_id " V_TAP
                           ", and not that with " V_OTHER_TAP ".",
                           first->main->tap->interface, other->tap->interface);
            break;
        }
    }
}

void check_stalls(const wire_case *whole)
{
    wmem_array_t *black_holes = sufferers_new(whole), *silences = sufferers_new(whole);

    FOR_EACH_DIRECTION (way, whole) {
        if (way->failed || !is_stalled(whole, way))
            continue;

        bool black_hole = is_black_hole(way->main);
        sufferer one = sufferer_of(way, black_hole ? way->main->nak_in : way->main->stall.first_in);
        wmem_array_append_one(black_hole ? black_holes : silences, one);
        way->failed = true;
    }
    if (wmem_array_get_count(black_holes))
        raise_black_hole(whole, black_holes);
    split_sufferers(whole, silences, raise_no_answer);
}
