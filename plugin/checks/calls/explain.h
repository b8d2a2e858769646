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
    const char *ruled_out; /* a sentence on a usual cause, for a failure that gets none */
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

/* call_facts.c: what the program's own queries or the host's state show, whichever came later. */
typedef struct {
    const verbs_device_caps *caps; /* never NULL; its members may be absent */
    uint32_t in;                   /* 0 when neither has the adapter's limits */
} known_limits;

known_limits limits_of(const call_review *review);
/* As rdmadump read it; NULL if it did not. */
const port_state *recorded_port(const call_review *review, uint64_t port_num);
/* Only `state`, `link_layer`, `flags`, `active_mtu` and `gid_tbl_len` are set. */
verbs_port port_of_call(const call_review *review, uint64_t port_num);
/* `in` is 0 when nothing shows the slot, or the table has changed since. */
verbs_gid_slot gid_of_call(const call_review *review, uint64_t port_num, uint64_t index);
/* The frames of a port's GID_CHANGE events after `since`, as uint32_t. */
wmem_array_t *gid_changes_since(const call_review *review, uint64_t port_num, uint32_t since);
/* A frame that shows a port of the host down, if none of its ports is active; or 0. */
uint32_t all_ports_down_in(const call_review *review);

/* retries.c */
void retries_note_failure(call_checks *checks, const verbs_step *step, checked_call *failed);
void retries_note_success(call_checks *checks, const verbs_step *step);
void checked_call_withdraw(const checked_call *earlier);

void explain_failure(call_review *review);
void explain_registration(call_review *review);
void explain_queue_memory(call_review *review);
void explain_sizes(call_review *review);
void explain_library_refusal(call_review *review);
void explain_post(call_review *review);
void explain_privilege(call_review *review);
void explain_transition(call_review *review);
void explain_address(call_review *review);
void explain_path_mtu(call_review *review);
void explain_cm_failure(call_review *review);
void explain_event(call_review *review);
void explain_wait(call_review *review);

/* These put a number in a text and in the finding's values. */
#define NUMBER(name) VALUE(name, "%" PRIu64)
#define HEX(name) VALUE(name, "0x%" PRIx64)
#define ADDRESS(name) VALUE_TEXT(name, "0x%" PRIx64)
#define WORD(name) VALUE_TEXT(name, "%s")
#define BYTES(name) VALUE_AS(name, "%" PRIu64, "%s")
#define WITH_UNIT(review, bytes) (uint64_t)(bytes), verbs_size_text((review)->scratch, bytes)
#define V_ADDRESS ADDRESS("address")
#define V_ASKED NUMBER("asked")
#define V_LIMIT NUMBER("limit")
#define V_PORT NUMBER("port")

/* As verbs_object_text(), with its numbers marked as values. */
const char *object_words(const call_review *review, const verbs_object *object);

static inline bool driver_in(const call_review *review, unsigned drivers)
{
    return DRIVER_IN(review->frame->context->driver, drivers);
}

static inline const char *device_name(const call_review *review)
{
    return review->frame->context->device->name;
}

static inline bool call_creates(const verbs_call *call, verbs_type type)
{
    return call->verb == VERB_CREATE && call->subject == type;
}

static inline bool call_sets(const verbs_call *call, uint32_t qp_attribute)
{
    return call->verb == VERB_MODIFY_QP && HAS_BITS(call->qp.attr_mask, qp_attribute);
}

#endif
