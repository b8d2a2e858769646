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
    field_value xmit_wait, additional_counters;
} perf_class_values;

/* PortCounters or PortCountersExtended */
typedef struct {
    field_value port, errors[ERROR_COUNTERS], xmit_packets, xmit_wait;
} counter_values;

/* PortExtendedSpeedsCounters */
typedef struct {
    field_value corrected_lanes, uncorrectable_lanes; /* MAX_LANES counters of 32 bits each */
    field_value uncorrectable_blocks;                 /* only under Reed-Solomon FEC */
} fec_values;

typedef struct {
    field_value discards[DISCARD_REASONS];
} discard_values;

/* One number of a kept array, whose numbers have `size` bytes each. */
static inline uint32_t array_item(const field_value *array, size_t size, size_t index)
{
    uint32_t value = 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | array->bytes[index * size + i];
    return value;
}

#endif
