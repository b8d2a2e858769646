/* What the decoder tells the model about an RMPP segment, and what it hears back.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_RMPP_SUMMARY_H
#define RDMASHARK_RMPP_SUMMARY_H

#include "base/compat.h"

/* Ten times the NodeRecords of a full subnet. */
#define RMPP_MAX_MESSAGE (64U << 20)
/* What an SA segment carries after its headers. */
#define RMPP_SEGMENT_DATA 200U
#define RMPP_MAX_SEGMENTS (RMPP_MAX_MESSAGE / RMPP_SEGMENT_DATA)

typedef struct {
    uint32_t id;
    uint32_t received, highest;
    uint32_t last; /* the number of the last segment; 0 until it is seen */
    uint32_t latest_frame;
    int64_t latest_time;
    uint32_t completed_in;
    uint32_t transaction;
    const uint8_t *data; /* once complete */
    uint32_t length;
} rmpp_message;

/* What one frame did to its message. */
typedef struct {
    const rmpp_message *message;
    uint32_t repeats; /* the frame that first brought this segment */
    uint32_t skipped; /* how many segments are missing just before this one */
} rmpp_arrival;

typedef struct {
    uint32_t number; /* 1 to RMPP_MAX_SEGMENTS */
    bool last;
    const uint8_t *data;
    unsigned length; /* RMPP_SEGMENT_DATA, except in the last */
} rmpp_segment;

#endif
