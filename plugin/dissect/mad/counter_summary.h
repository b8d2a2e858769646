/* What the decoders keep of a port's counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_COUNTER_SUMMARY_H
#define RDMASHARK_COUNTER_SUMMARY_H

#include "base/fields.h"

/* The widest link. */
#define MAX_LANES 12

typedef enum {
    COUNTER_SYMBOL_ERRORS,
    COUNTER_LINK_RECOVERIES,
    COUNTER_LINK_DOWNED,
    COUNTER_RCV_ERRORS,
    COUNTER_REMOTE_PHYSICAL_ERRORS,
    COUNTER_RELAY_ERRORS,
    COUNTER_XMIT_DISCARDS,
    COUNTER_XMIT_CONSTRAINT_ERRORS,
    COUNTER_RCV_CONSTRAINT_ERRORS,
    COUNTER_LINK_INTEGRITY_ERRORS,
    COUNTER_BUFFER_OVERRUNS,
    COUNTER_VL15_DROPPED,
    ERROR_COUNTERS,
} error_counter;

/* Why a packet was not sent, in the order of PortXmitDiscardDetails. */
typedef enum {
    DISCARD_INACTIVE,
    DISCARD_NEIGHBOR_MTU,
    DISCARD_SWITCH_LIFETIME,
    DISCARD_HEAD_OF_QUEUE,
    DISCARD_REASONS,
} discard_reason;

/* Performance management's ClassPortInfo: which of the optional counters the node has. */
typedef struct {
    field_value xmit_wait, rs_fec, additional_counters;
} perf_class_values;

/* PortCounters or PortCountersExtended. In a Set, the selects say which counters to clear. */
typedef struct {
    field_value port, select, select2, errors[ERROR_COUNTERS], xmit_data, xmit_packets, xmit_wait;
} counter_values;

/* PortExtendedSpeedsCounters. The last three count only under Reed-Solomon FEC. */
typedef struct {
    field_value corrected_lanes, uncorrectable_lanes; /* MAX_LANES counters of 32 bits each */
    field_value corrected_blocks, uncorrectable_blocks, corrected_symbols;
} fec_values;

typedef struct {
    field_value discards[DISCARD_REASONS];
} discard_values;

#endif
