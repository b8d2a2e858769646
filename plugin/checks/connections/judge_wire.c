/* The verdict on packets from the wire.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire_checks.h"

bool may_have_stray_answers(const wire_case *whole, const flow *requests)
{
    const wire_path *back =
        requests->path ? flows_reverse_path(whole->flows, requests->path) : NULL;

    return !requests->responses && back && back->last_stray_in > requests->first_in;
}

static void list_directions(wire_case *whole)
{
    const connection_model *model = whole->known->connections;
    wmem_array_t *list = wmem_array_new(whole->scope, sizeof(direction));

    for (unsigned stream = 0; stream < connections_count(model); stream++) {
        const connection *both = connections_at(model, stream);

        for (unsigned i = 0; i < 2 && !both->joined; i++) {
            direction way = {both->ends[!i], both->ends[i], .main = both->ends[i]->inbound};

            FOR_EACH_TAP (at_tap, &way) {
                if (at_tap->requests > way.main->requests)
                    way.main = at_tap;
            }
            if (way.main)
                wmem_array_append_one(list, way);
            if (way.main && way.main->requests)
                whole->traffic_classes |= UINT64_C(1) << way.main->traffic_class;
        }
    }
    whole->directions = wmem_array_get_raw(list);
    whole->direction_count = wmem_array_get_count(list);
}

static void state_limits(const wire_case *whole)
{
    const flow_model *flows = whole->flows;
    uint64_t unjudged = 0, checked = 0;

    for (unsigned i = 0; i < wmem_array_get_count(flows->paths); i++) {
        unjudged += path_at(flows, i)->unjudged;
        checked += path_at(flows, i)->good_icrcs + path_at(flows, i)->bad_icrcs.count;
    }
    /* Only packets and CM's MADs make paths. */
    if (!flows->packets.count && wmem_array_get_count(flows->paths)) {
        verdict_judged(whole->result, TOPIC_WIRE);
        verdict_add_caveat(whole->result, TOPIC_WIRE,
                           "The capture holds CM's handshakes, and no data.");
    }
    if (!whole->direction_count) {
        if (unjudged)
            verdict_not_judged(whole->result, TOPIC_WIRE,
                               "Its packets are UD or DC, which are counted and not judged.", NULL);
        return;
    }
    verdict_judged(whole->result, TOPIC_WIRE);
    if (unjudged)
        verdict_add_caveat(
            whole->result, TOPIC_WIRE, "%s counted and not judged.",
            text_count(whole->scope, unjudged, "UD or DC packet was", "UD or DC packets were"));
    if (!checked)
        verdict_add_caveat(whole->result, TOPIC_WIRE,
                           "No ICRC was checked, which takes whole packets and the preference "
                           "rdma.check_icrc.");
}

void judge_wire(const analysis *known, verdict *result)
{
    wire_case whole = {known, known->flows, result, .scope = result->scope};

    list_directions(&whole);
    check_handshakes(&whole);
    check_refusals(&whole);
    check_stalls(&whole);
    check_receivers(&whole);
    check_delivery(&whole);
    check_congestion(&whole);
    check_pauses(&whole);
    check_sniffer(&whole);
    state_limits(&whole);
    verdict_add_extent(result, known->flows->packets.count, "packet", "packets");
}
