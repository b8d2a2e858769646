/* What the sniffer did to the capture. The ends of the connections noticed none of it, so it says
 * nothing about the network.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire_checks.h"

#define V_BAD_ICRC COUNTED("bad_icrc")
#define V_MAX_STREAMS VALUE("max_streams", "%u")
#define V_OVER_LIMIT COUNTED("over_limit")
#define V_UNSEEN_UC COUNTED("unseen_uc")

/* All the sniffer's gaps are one finding, with a sentence for each sort. */
static finding *extend(const wire_case *whole, finding **gaps, const event_count *events)
{
    if (*gaps) {
        finding_append(*gaps, " ");
        finding_add_frame(*gaps, events->first_in);
        (*gaps)->count += events->count;
    } else {
        *gaps = finding_raise(whole->result->findings, FINDING_CAPTURE_GAPS, events->first_in, "%s",
                              "");
        (*gaps)->count = events->count;
    }
    return *gaps;
}

/* A packet that the network lost is asked for and sent again. One that nobody missed was lost by
 * the sniffer, except on UC, where nobody would say. */
static void check_unseen(const wire_case *whole, finding **gaps)
{
    event_count unseen = {0}, unreliable = {0};

    FOR_EACH_DIRECTION (way, whole) {
        const flow *requests = way->main;
        int32_t beyond = psn_distance(requests->acked_to, requests->next_psn);
        bool is_recovering = (requests->nak_in || requests->stall.retries) &&
                             psn_distance(requests->gap_to, requests->acked_to) > 0;

        if (way->failed || is_recovering || !requests->requests)
            continue;
        count_events(end_connection(way->responder)->transport == TRANSPORT_UC ? &unreliable
                                                                               : &unseen,
                     requests->unseen.count, requests->unseen.first_in);
        if (beyond > 0 && !requests->open_read)
            count_events(&unseen, (uint64_t)beyond, requests->last_progress_in);
        if (!requests->stall.last_in && !requests->late_answers.count)
            count_events(&unseen, requests->unseen_answers.count,
                         requests->unseen_answers.first_in);
    }
    if (unseen.count)
        finding_append(extend(whole, gaps, &unseen),
                       "The capture lacks " COUNTED("unseen") " that no receiver missed.",
                       OF(unseen.count, "packet", "packets"));
    if (unreliable.count)
        finding_append(extend(whole, gaps, &unreliable),
                       "It lacks " V_UNSEEN_UC
                       " of UC, which reports no loss, so the network may have dropped them.",
                       OF(unreliable.count, "packet", "packets"));
}

static void check_directions(const wire_case *whole, finding **gaps)
{
    event_count one_way = {0}, unpaired = {0};

    FOR_EACH_DIRECTION (way, whole) {
        const flow *requests = way->main;

        if (way->failed || end_connection(way->responder)->transport == TRANSPORT_UC)
            continue;
        if (may_have_stray_answers(whole, requests))
            count_events(&unpaired, 1, requests->first_in);
        else if (!requests->requests)
            count_events(&one_way, 1, requests->last_response_in);
        else if (!flows_reverse_path(whole->flows, requests->path))
            count_events(&one_way, 1, requests->first_in);
    }
    if (one_way.count)
        finding_append(extend(whole, gaps, &one_way),
                       "For " COUNTED("one_direction") ", the capture holds one direction only.",
                       OF(one_way.count, "QP", "QPs"));
    if (unpaired.count)
        finding_append(
            extend(whole, gaps, &unpaired),
            "For " COUNTED("unpaired") ", it does not show which answers belong to the requests.",
            OF(unpaired.count, "QP", "QPs"));
}

/* A receiver drops a packet with a wrong ICRC, so one that was never sent again was right on the
 * wire. Some adapters show their packets to a sniffer before they fill it in. */
static void check_icrcs(const wire_case *whole, finding **gaps)
{
    event_count wrong = {0};

    for (unsigned i = 0; i < wmem_array_get_count(whole->flows->paths); i++)
        count_events(&wrong, path_at(whole->flows, i)->bad_icrcs.count,
                     path_at(whole->flows, i)->bad_icrcs.first_in);
    FOR_EACH_DIRECTION (way, whole) {
        if (way->corrupted)
            return;
    }
    if (wrong.count)
        finding_append(extend(whole, gaps, &wrong),
                       V_BAD_ICRC
                       " a wrong ICRC in the capture, and no receiver is seen to refuse one.",
                       OF(wrong.count, "packet has", "packets have"));
}

static void check_copies(const wire_case *whole)
{
    event_count copies = {0};

    for (unsigned i = 0; i < wmem_array_get_count(whole->flows->paths); i++)
        count_events(&copies, path_at(whole->flows, i)->copies.count,
                     path_at(whole->flows, i)->copies.first_in);
    if (!copies.count)
        return;

    finding *found = finding_raise(
        whole->result->findings, FINDING_DUPLICATES, copies.first_in,
        COUNTED("copies") " of the packet before, made by the sniffer or by the network.",
        OF(copies.count, "packet is a copy", "packets are copies"));
    found->count = copies.count;
}

/* These leave packets unjudged, so the verdict cannot be clean. */
static void check_limits(const wire_case *whole)
{
    const flow_model *flows = whole->flows;
    finding_list *findings = whole->result->findings;

    if (flows->over_limit.count) {
        finding *found = finding_raise(
            findings, FINDING_RECORDS_LOST, flows->over_limit.first_in,
            V_OVER_LIMIT " not followed: the limit is " V_MAX_STREAMS " streams.",
            OF(flows->over_limit.count, "packet was", "packets were"), flows->max_streams);
        found->count = flows->over_limit.count;
        found->advice = "Cut the capture down to the hosts in question, or raise the preference "
                        "rdma.max_streams.";
    }
    if (flows->cut_answers.count) {
        finding *found = finding_raise(
            findings, FINDING_RECORDS_LOST, flows->cut_answers.first_in,
            "A snap length cut off what " COUNTED("cut_short") ".",
            OF(flows->cut_answers.count, "acknowledgement says", "acknowledgements say"));
        found->count = flows->cut_answers.count;
        found->advice = "Capture at least 128 bytes of each packet, and 400 for CM.";
    }
}

void check_sniffer(const wire_case *whole)
{
    finding *gaps = NULL;

    check_unseen(whole, &gaps);
    check_directions(whole, &gaps);
    check_icrcs(whole, &gaps);
    check_copies(whole);
    check_limits(whole);
}
