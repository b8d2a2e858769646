/* What the explanations share. Each one names a check that the kernel makes, and speaks only when
 * the call's errno is the one that the check gives and the capture holds the values checked.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_VERBS_EXPLAIN_H
#define RDMASHARK_VERBS_EXPLAIN_H

#include "model/objects/objects.h"
#include "model/objects/verbs_text.h"

/* Adds a finding that rests on the call itself and on the frame `evidence_in`, which may be 0. */
verbs_finding *explain(const verbs_step *step, verbs_why why, uint32_t evidence_in,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);
void explain_also_from(verbs_finding *finding, uint32_t evidence_in);
/* Says what would be needed to tell more, unless a cause has been found. */
void explain_lacking(const verbs_step *step, const char *what);

void explain_registration(const verbs_step *step);
void explain_queue_memory(const verbs_step *step);
void explain_sizes(const verbs_step *step);
void explain_transition(const verbs_step *step);
void explain_address(const verbs_step *step);
void explain_path_mtu(const verbs_step *step);
void explain_cm_failure(const verbs_step *step);
void explain_event(const verbs_step *step);
void explain_wait(const verbs_step *step);

static inline bool call_creates(const verbs_call *call, verbs_type type)
{
    return call->verb == VERB_CREATE && call->subject == type;
}

static inline bool call_sets(const verbs_call *call, uint32_t qp_attribute)
{
    return call->verb == VERB_MODIFY_QP && HAS_BITS(call->qp.attr_mask, qp_attribute);
}

#endif
