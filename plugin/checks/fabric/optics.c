/* Finds links whose FEC repairs so much that they will soon lose packets.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "counter_judges.h"

#define V_FEC_PER_BILLION VALUE("fec_per_billion", "%.0f")
#define V_LANE VALUE("lane", "%u")
#define V_LANE_PERCENT VALUE("lane_percent", "%.0f")

/* Over less than this, a burst would be taken for a rate. */
#define LEAST_SECONDS 0.5

/* FEC corrects more than the threshold's share of the bits that the link carries. Fast links lean
 * on FEC by design, so the count alone means nothing. Each correction is at least one bit, and a
 * link carries bits at its full rate even when idle, so this is a floor for the raw bit error rate.
 */
finding *judge_corrections(const counter_judge *judge, const fabric_port *port, finding *found)
{
    port_counter worst = port_counter_of(port, SERIES_CORRECTED, 0);
    double seconds = counter_seconds(worst), total = 0;
    unsigned worst_lane = 0;

    if (seconds < LEAST_SECONDS || !port->read.frame)
        return found;
    for (unsigned lane = 0; lane < MAX_LANES; lane++) {
        port_counter counter = port_counter_of(port, SERIES_CORRECTED, lane);

        total += (double)counter.track->rise;
        if (counter.track->rise > worst.track->rise) {
            worst = counter;
            worst_lane = lane;
        }
    }

    link_status link = port_status(port);
    double gigabits = link.up ? link_rate(link.speed, link.lanes) * seconds : 0;
    double limit = MAX(thresholds[THRESHOLD_RAW_BER].value, 1);
    if (gigabits <= 0 || total / gigabits < limit)
        return found;

    if (found) {
        finding_append(found, " ");
        finding_add_frame(found, worst.track->rose_in);
    } else {
        found = finding_raise(judge->result->findings, FINDING_RISING, worst.track->rose_in,
                              "No error counter rose in %s, but ",
                              span_text(judge->result->scope, seconds));
        finding_add_link(found, port);
        found->weight = total / gigabits / limit / MAX(seconds, 1);
    }
    finding_append(found,
                   "FEC corrected " V_FEC_PER_BILLION " in each billion bits, and " V_LANE_PERCENT
                   "%% of that was on lane " V_LANE ".",
                   total / gigabits, 100 * (double)worst.track->rise / total, worst_lane);
    found->severity = SEVERITY_WARNING;
    found->advice =
        "Clean or replace the optics before the link starts to lose packets. mstlink -m "
        "-c shows each lane's power and the bit error rate.";
    return found;
}
