/* Which QP was meant to be whose peer, judged from the whole capture.
 *
 * The first pass pairs the QPs that name each other exactly. This adds those that lack addresses,
 * and those of which one or both name the wrong peer. It changes nothing in the models.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_PAIRING_H
#define RDMASHARK_PAIRING_H

#include "clocks.h"

typedef struct {
    /* By a QP's index. A QP that is connected to itself is its own peer. */
    const recorded_qp **peers;
    /* For a QP without a peer: the one that it names, which is connected to a third. */
    const recorded_qp **taken;
    /* By stream number: the lower stream that holds the other half of the pair, or its own. */
    uint32_t *streams;
    uint32_t stream_count, qp_count;
    host_clocks *clocks;
} qp_pairing;

qp_pairing *pairing_make(const qp_model *model, const frame_log *frames, wmem_allocator_t *scope);

/* The QP's end, or for one that never got a destination, the end that its peer made for it. */
const connection_end *pairing_end(const qp_pairing *pairing, const recorded_qp *qp);
/* The number under which the connection that has this end is shown. */
uint32_t pairing_stream(const qp_pairing *pairing, const connection_end *end);

/* Whether `to` is `qpn` with its bytes in the other order, as 32 bits or as 24. */
bool qpn_is_swapped(uint32_t to, uint32_t qpn);

#endif
