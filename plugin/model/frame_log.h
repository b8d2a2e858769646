/* What is known of the capture as a whole: when each frame of RDMA came, and what it lacks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FRAME_LOG_H
#define RDMASHARK_FRAME_LOG_H

#include "base/compat.h"

/* The recorder's word that records are missing from about this frame. */
typedef struct {
    uint32_t frame;
    uint64_t records;
    const char *host;
} record_loss;

typedef struct {
    wmem_allocator_t *scope;
    uint32_t frames, last_frame; /* those that hold RDMA */
    GPtrArray *time_pages;
    wmem_array_t *losses;           /* of record_loss */
    uint32_t cut_frames, first_cut; /* records and MADs that a snap length cut short */
} frame_log;

frame_log *frame_log_new(wmem_allocator_t *scope);
void frame_log_free(frame_log *log);

/* These take in a frame on the first pass. */
void frame_log_note(frame_log *log, const packet_info *pinfo);
void frame_log_note_loss(frame_log *log, uint32_t frame, uint64_t records, const char *host);
void frame_log_note_cut(frame_log *log, uint32_t frame);

/* Nanoseconds since the epoch; 0 for a frame that holds no RDMA. */
int64_t frame_log_time(const frame_log *log, uint32_t frame);
uint64_t frame_log_lost_records(const frame_log *log);

/* Nanoseconds since the epoch. An absurd time wraps, into half the range, so that the difference
 * of two times cannot overflow. */
static inline int64_t frame_time(const packet_info *pinfo)
{
    return (int64_t)(((uint64_t)pinfo->abs_ts.secs * SECONDS(1) + (uint64_t)pinfo->abs_ts.nsecs) &
                     INT64_MAX >> 1);
}

#endif
