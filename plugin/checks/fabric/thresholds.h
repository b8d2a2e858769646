/* Where the checks of counters and managers draw their lines. Each is a preference of `ibmad`.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_THRESHOLDS_H
#define RDMASHARK_THRESHOLDS_H

typedef enum {
    THRESHOLD_BIT_ERRORS,
    THRESHOLD_LINK_EVENTS,
    THRESHOLD_DROPS,
    THRESHOLD_HOURLY,
    THRESHOLD_HIGH_BIT_ERRORS,
    THRESHOLD_HIGH_LINK_EVENTS,
    THRESHOLD_HIGH_DROPS,
    THRESHOLD_RAW_BER,
    THRESHOLD_WAITS,
    THRESHOLD_SA_REQUESTS,
    THRESHOLD_COUNT,
} threshold_name;

typedef struct {
    const char *name;
    unsigned value;
    const char *title, *description;
} threshold;

extern threshold thresholds[THRESHOLD_COUNT];

#endif
