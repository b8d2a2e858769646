/* What the explanations share. Each one names a check that the kernel makes, and speaks only when
 * the call's errno is the one that the check gives and the capture holds the values checked.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_EXPLAIN_H
#define RDMASHARK_EXPLAIN_H

#include "call_checks.h"
#include "model/objects/verbs_text.h"

/* A call that is being checked. */
typedef struct {
    const verbs_call *call;
    const verbs_frame *frame;
    const verbs_step *step;
    const analysis *known;
    wmem_allocator_t *scope, *scratch; /* for the file, and for this frame */
    call_cause *causes;
} call_review;

/* Adds a cause that rests on the call itself and on the frame `evidence_in`, which may be 0. The
 * text holds no frame number, so that merging captures leaves it the same. Calls of one verb that
 * get their cause from the same `format` count as one mistake. */
call_cause *explain(call_review *review, finding_kind kind, uint32_t evidence_in,
                    const char *format, ...) G_GNUC_PRINTF(4, 5);
void explain_also_from(call_cause *cause, uint32_t evidence_in);
/* Ends `uverbs.why` with advice: the kind's own if this is NULL. */
call_cause *explain_advice(call_cause *cause, const char *advice);
/* Makes it a different mistake from those that differ in this text. */
call_cause *explain_apart(call_cause *cause, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Says what would be needed to tell more, unless a cause is found. */
void explain_lacking(call_review *review, const char *what);
bool has_cause(const call_review *review);

void explain_failure(call_review *review);
void explain_registration(call_review *review);
void explain_queue_memory(call_review *review);
void explain_sizes(call_review *review);
void explain_transition(call_review *review);
void explain_address(call_review *review);
void explain_path_mtu(call_review *review);
void explain_cm_failure(call_review *review);
void explain_event(call_review *review);
void explain_wait(call_review *review);

static inline bool call_creates(const verbs_call *call, verbs_type type)
{
    return call->verb == VERB_CREATE && call->subject == type;
}

static inline bool call_sets(const verbs_call *call, uint32_t qp_attribute)
{
    return call->verb == VERB_MODIFY_QP && HAS_BITS(call->qp.attr_mask, qp_attribute);
}

#endif
