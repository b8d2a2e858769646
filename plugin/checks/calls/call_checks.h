/* The checks that run on each call during the first pass, and the causes that they find.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CALL_CHECKS_H
#define RDMASHARK_CALL_CHECKS_H

#include "checks/analysis.h"
#include "model/hosts/host_states.h"
#include "model/objects/objects.h"

/* One thing that explains a call, which the tree shows as `uverbs.why`. */
typedef struct call_cause {
    finding *found; /* NULL when the text says what the capture lacks */
    const char *text;
    const char *key; /* equal for two calls that make the same mistake */
    /* The port, if its going down would have made the call fail in the same way; or NULL. */
    const port_state *unless_down;
    struct call_cause *next;
} call_cause;

/* A call that has findings. */
typedef struct checked_call {
    uint32_t number;
    const verbs_frame *frame;
    call_cause *causes;
    /* Stands in for the causes when there are none: `failed_call` or `unfinished_call`. */
    call_cause *unexplained;
    const char *ruled_out; /* a sentence on a usual cause that does not apply, or NULL */
    uint64_t digest;       /* of its arguments */

    /* A later frame sets these; see retries.c. */
    uint32_t got_past_in;
    bool was_probe;                     /* so the failure is routine, and its findings withdrawn */
    struct checked_call *failed_before; /* at the same task, and not yet got past */
} checked_call;

typedef struct call_checks {
    wmem_allocator_t *scope;
    keymap *by_frame;    /* of checked_call */
    wmem_array_t *calls; /* of checked_call *, in order */
    keymap *failing;     /* thread, task: the latest checked_call that failed at it */
    keymap *moved_on;    /* thread: the frame in which it last turned to other work */
    keymap *bound;       /* process: the frame in which it last bound an address */
} call_checks;

call_checks *call_checks_new(wmem_allocator_t *scope);

/* Call it between call_begin() and call_end(), so that the models are as the call found them. */
void call_check(const analysis *known, const verbs_step *step);

/* NULL for a frame that has no findings. */
const checked_call *checked_call_in(const call_checks *checks, uint32_t frame);

/* The last word of the cause's expert field. */
const char *call_cause_name(const call_cause *cause);
/* The frames that it rests on, beside the call's own. */
const uint32_t *call_cause_evidence(const call_cause *cause, unsigned *count);

/* The host, process and adapter of a call, with its QP if it names one. */
finding_place call_place(const verbs_frame *frame);

#endif
