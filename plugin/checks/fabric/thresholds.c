/* The thresholds and their defaults. docs/counters.md gives the reasons.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "thresholds.h"

threshold thresholds[THRESHOLD_COUNT] = {
    [THRESHOLD_BIT_ERRORS] =
        {"rising_bit_errors", 10, "Rise in bit errors",
         "Fewer new symbol errors, receive errors or uncorrectable blocks are a note"},
    [THRESHOLD_LINK_EVENTS] =
        {"rising_link_events", 2, "Rise in link events",
         "Fewer new recoveries, downs, integrity errors or buffer overruns are a note"},
    [THRESHOLD_DROPS] = {"rising_drops", 100, "Rise in dropped packets",
                         "Fewer new discards, relay errors or constraint errors are a note"},
    [THRESHOLD_HOURLY] = {"rising_per_hour", 10, "Errors an hour",
                          "Bit errors and dropped packets that rise more slowly are a note"},
    [THRESHOLD_HIGH_BIT_ERRORS] =
        {"high_bit_errors", 1000, "High count of bit errors",
         "A counter of bit errors that has reached this is reported without a second reading"},
    [THRESHOLD_HIGH_LINK_EVENTS] =
        {"high_link_events", 10, "High count of link events",
         "A counter of link events that has reached this is reported without a second reading"},
    [THRESHOLD_HIGH_DROPS] =
        {"high_drops", 10000, "High count of dropped packets",
         "A counter of dropped packets that has reached this is noted without a second reading"},
    [THRESHOLD_RAW_BER] =
        {"fec_per_billion", 10000, "FEC corrections in a billion bits",
         "A link whose FEC corrects this many is reported before it loses anything"},
    [THRESHOLD_WAITS] =
        {"waits_per_second", 10000000, "Ticks of waiting a second",
         "A port whose PortXmitWait rises this fast is congested, and at a tenth of it is noted"},
    [THRESHOLD_SA_REQUESTS] =
        {"sa_requests", 1000, "SA requests in 10 seconds",
         "This many from one client are a storm, and so are ten times as many from all"},
};
