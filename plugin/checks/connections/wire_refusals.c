/* Requests that arrived, and that the responder would not take: for good, or not yet.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire_checks.h"

#include "abi/infiniband.h"
#include "diagnosis_values.h"

#define V_REMOTE_LENGTH COUNTED("length")

/* Timers are coarse, so a requester has given up only when it stays silent for this long beyond
 * twice the wait that it was told. */
#define RNR_SLACK SECONDS(1)

static const char *const operation_names[] = {
    [OPERATION_UNKNOWN] = "A request", [OPERATION_SEND] = "A SEND",
    [OPERATION_WRITE] = "A WRITE",     [OPERATION_READ] = "A READ",
    [OPERATION_ATOMIC] = "An atomic",  [OPERATION_FLUSH] = "A FLUSH",
};

static const direction *first_direction(wmem_array_t *group)
{
    return ((const sufferer *)wmem_array_index(group, 0))->subject;
}

static void raise_refusal(const wire_case *whole, wmem_array_t *group)
{
    const refused_request *refused = first_direction(group)->requester->refused;
    finding *found = raise_for_sufferers(
        whole,
        refused->syndrome == NAK_REMOTE_ACCESS ? FINDING_REMOTE_ACCESS : FINDING_REMOTE_ERROR,
        group, operation_names[refused->operation]);

    finding_append(found, " got a NAK: " VALUE_AS("syndrome", "%u", "%s") ".", refused->syndrome,
                   val_to_str(whole->scope, refused->syndrome, nak_names, "unknown code 0x%02x"));
    if (refused->has_key)
        finding_append(found,
                       " It names key " V_RKEY " and " V_REMOTE_LENGTH " at " V_MEMORY_ADDRESS ".",
                       refused->rkey, OF(refused->length, "byte", "bytes"), refused->address);
    finding_add_frame(found, refused->request_in);
}

/* A NAK other than a sequence error ends the connection. Those with the same code, for the same key
 * at the same host, have one cause. */
void check_refusals(const wire_case *whole)
{
    sufferer_groups groups = groups_new(whole);

    FOR_EACH_DIRECTION (way, whole) {
        const refused_request *refused = way->requester->refused;

        if (!refused)
            continue;
        groups_add(&groups,
                   KEY(address_number(whole->known->connections, &way->responder->address),
                       refused->syndrome << 8 | refused->operation, refused->rkey),
                   sufferer_of(way, refused->nak_in));
        way->failed = true;
    }
    for (unsigned i = 0; i < wmem_array_get_count(groups.list); i++)
        raise_refusal(whole, groups_at(&groups, i));
}

/* The tap nearest to the responder sees the most of its NAKs. */
static const flow *with_most_rnr_naks(const direction *way)
{
    const flow *most = way->main;

    FOR_EACH_TAP (at_tap, way) {
        if (at_tap->rnr_naks.count > most->rnr_naks.count)
            most = at_tap;
    }
    return most;
}

static bool gave_up_waiting(const wire_case *whole, const flow *requests)
{
    int64_t silence =
        requests->tap->last_time - frame_log_time(whole->known->frames, requests->rnr_in);

    return flow_is_waiting(requests) && requests->requests &&
           requests->stall.last_in < requests->rnr_in &&
           silence > 2 * (int64_t)rnr_timer_ns(requests->rnr_timer) + RNR_SLACK;
}

static void raise_not_ready(const wire_case *whole, wmem_array_t *group)
{
    uint64_t naks = 0, longest = 0;
    int64_t lost = 0;
    bool waiting = false, gave_up = false;

    for (unsigned i = 0; i < wmem_array_get_count(group); i++) {
        const flow *requests =
            with_most_rnr_naks(((sufferer *)wmem_array_index(group, i))->subject);

        naks += requests->rnr_naks.count;
        longest = MAX(longest, rnr_timer_ns(requests->rnr_timer));
        lost += requests->rnr_time;
        waiting |= flow_is_waiting(requests);
        gave_up |= gave_up_waiting(whole, requests);
    }

    finding *found = raise_for_sufferers(whole, FINDING_RECEIVER_NOT_READY, group, "Messages");
    found->count = naks;
    finding_append(
        found,
        " found no receive posted: " COUNTED("rnr_naks") " for a wait of " TIME("rnr_wait") ".",
        OF(naks, "RNR NAK asked", "RNR NAKs asked"), LASTING(whole->scope, (int64_t)longest));
    if (lost)
        finding_append(found, " Waiting cost " TIME("time_lost") ".", LASTING(whole->scope, lost));
    if (gave_up)
        finding_append(found, " The requester gave up.");
    else if (waiting)
        finding_append(found, " The capture ends before the message got through.");
    if (!gave_up)
        found->severity = SEVERITY_WARNING;
}

/* An RNR NAK says that the responder had no receive. It is an error once the requester has stopped
 * trying, with the message still not accepted. */
void check_receivers(const wire_case *whole)
{
    wmem_array_t *sufferers = sufferers_new(whole);

    FOR_EACH_DIRECTION (way, whole) {
        sufferer one = sufferer_of(way, with_most_rnr_naks(way)->rnr_naks.first_in);

        if (one.frame)
            wmem_array_append_one(sufferers, one);
    }
    split_sufferers(whole, sufferers, raise_not_ready);
}
