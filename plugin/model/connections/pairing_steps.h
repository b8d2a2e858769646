/* What the rules that pair QPs share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_PAIRING_STEPS_H
#define RDMASHARK_PAIRING_STEPS_H

#include "pairing.h"
#include "qp_ports.h"

typedef struct {
    const qp_model *model;
    qp_pairing *pairing;
    wmem_allocator_t *scratch;
    GPtrArray *singles; /* QPs with a destination that the first pass did not pair */
    keymap *owners;     /* an address's number: address_owners */
} matcher;

static inline void pair_up(const matcher *m, const recorded_qp *a, const recorded_qp *b)
{
    m->pairing->peers[a->index] = b;
    m->pairing->peers[b->index] = a;
}

static inline bool is_single(const matcher *m, const recorded_qp *qp)
{
    return !m->pairing->peers[qp->index];
}

/* What is asked of the QP that a single one names. */
typedef enum {
    NAMED_AND_ANSWERING, /* it is single, and has the other's number or address */
    NAMED_AND_SINGLE,
    NAMED_AND_TAKEN, /* it has a peer */
} naming;

/* Fills `owners`, which pair_named() needs. */
void find_address_owners(const matcher *m);
void pair_named(const matcher *m, naming wanted);

#endif
