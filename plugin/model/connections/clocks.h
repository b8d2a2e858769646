/* How far the hosts' clocks can be apart, as the capture itself shows it.
 *
 * A QP can be connected only to one that exists. So each connection between two hosts bounds the
 * difference of their clocks from both sides, whether or not the hosts keep time together. Where
 * both kernels say that they do, their own estimate of the error narrows that.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CLOCKS_H
#define RDMASHARK_CLOCKS_H

#include "model/frame_log.h"
#include "qps.h"

/* A frame, whose time is that of its host's clock. */
typedef struct {
    const verbs_host *host;
    uint32_t in;
} moment;

/* How long after one moment another came, in nanoseconds. It is negative when that came first. */
typedef struct {
    int64_t shown; /* by the two clocks */
    bool bounded;
    int64_t least, most; /* in truth */
} time_gap;

typedef struct host_clocks host_clocks;

/* `peers` has each QP's peer or NULL, by the QP's index. */
host_clocks *clocks_compare(const qp_model *model, const recorded_qp *const *peers,
                            const frame_log *frames, wmem_allocator_t *scope);
time_gap clocks_gap(const host_clocks *clocks, moment from, moment to);

static inline moment qp_moment(const recorded_qp *qp, uint32_t in)
{
    return (moment){qp->process->host, in};
}

static inline bool gap_is_positive(time_gap gap)
{
    return gap.bounded && gap.least >= 0;
}

static inline bool gap_is_negative(time_gap gap)
{
    return gap.bounded && gap.most < 0;
}

#endif
