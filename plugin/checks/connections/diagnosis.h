/* What the checks of connections share.
 *
 * A symptom says that a QP failed. A check looks for its cause and gives a diagnosis, in words
 * that are seen from that QP: "its peer", "the peer's". Recording the two makes a finding, or adds
 * to the one that has the same cause.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_DIAGNOSIS_H
#define RDMASHARK_DIAGNOSIS_H

#include "checks/verdict.h"
#include "diagnosis_values.h"
#include "model/connections/pairing.h"
#include "model/connections/qp_ports.h"

typedef enum {
    SHOWN_BY_NOTHING,
    SHOWN_BY_COMPLETION,
    SHOWN_BY_PACKETS,    /* a NAK, or requests that nothing answered */
    SHOWN_BY_PEER_EVENT, /* the peer's asynchronous event */
} symptom_source;

typedef struct {
    symptom_source source;
    uint32_t in;
    const verbs_host *host; /* whose clock timed it; NULL for a sniffer's */
    uint32_t status;        /* that its completion has, or would have */
    work_request request;
} symptom;

typedef struct {
    finding_kind kind;
    /* A clause that follows "because"; or NULL, when only `candidates` can be given. */
    const char *reason;
    const char *candidates; /* whole sentences */
    bool likely;            /* the evidence does not rule out other causes */
    const char *outlook;    /* without a symptom: "cannot reach its peer" */
    bool only_note;         /* without a symptom, it may do no harm */
    const char *advice;     /* NULL for the kind's own */

    /* The QP at fault, and the call that was. Diagnoses of one kind and `variant` whose calls come
     * from one place in one program have one cause. */
    const recorded_qp *culprit;
    const char *caller, *variant;
    uint32_t in, also_in;
} diagnosis;

/* What is remembered of each QP while the capture is judged. */
typedef struct {
    symptom trouble;
    finding *finding;         /* that accounts for its trouble */
    const finding *placed_in; /* the latest that has it as a place */
    uint64_t blamed;          /* a bit for each kind that has named it as the culprit */
    bool being_traced;        /* see departures.c */
} qp_notes;

typedef struct {
    const analysis *known;
    verdict *result;
    const qp_model *model;
    const qp_pairing *pairing;
    wmem_allocator_t *scratch; /* freed after each QP */
    qp_notes *notes;           /* by a QP's index */
    wmem_map_t *causes;        /* a cause's key: its finding */
    wmem_map_t *senders;       /* see earlier_findings.c */
    keymap *silent_ends;       /* see no_answer.c */
    keymap *routable_gids;     /* see unreachable.c */
} inquiry;

static inline const recorded_qp *peer_of(const inquiry *in, const recorded_qp *qp)
{
    return in->pairing->peers[qp->index];
}

static inline qp_notes *notes_on(const inquiry *in, const recorded_qp *qp)
{
    return &in->notes[qp->index];
}

/* The kinds of connections and completions are listed together, and are fewer than 64. */
static inline uint64_t kind_bit(finding_kind kind)
{
    return UINT64_C(1) << kind % 64;
}

/* Text in the inquiry's scratch memory. */
const char *say(const inquiry *in, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* "; set at app.c:88" with the verb "set", or "" when the caller is not known. */
const char *say_where(const inquiry *in, const char *verb, const char *caller);
/* "655 ms", kept in seconds under `name`. */
const char *say_duration(const inquiry *in, const char *name, int64_t nanoseconds);
const char *say_address(const inquiry *in, const char *name, const end_address *where);
/* "REMOTE_WRITE|REMOTE_READ" */
const char *say_access(const inquiry *in, uint32_t flags);
/* "rank 7 (app[4021] on node3)"; the values' names start with `role`. */
const char *say_process(const inquiry *in, const char *role, const recorded_qp *qp);
/* "The send on QP 0x61 ran out of retries" */
const char *say_symptom(const inquiry *in, const recorded_qp *qp);

/* Whether the capture holds every call that the QP's process made since this frame. */
bool recorded_whole(const inquiry *in, const recorded_qp *qp, uint32_t since);
/* How long after this frame of `other`'s host the QP's symptom came. */
time_gap gap_to_symptom(const inquiry *in, const recorded_qp *other, uint32_t frame,
                        const recorded_qp *qp);

/* `qp` may be NULL. */
void add_qp_place(const inquiry *in, finding *found, const recorded_qp *qp, const char *caller);
/* Makes the finding account for the QP's symptom. */
void account_for(const inquiry *in, finding *found, const recorded_qp *qp);
/* The finding that has been recorded for this cause, or NULL. */
finding *finding_for(const inquiry *in, const diagnosis *cause);
/* With `explains`, the diagnosis is the cause of the QP's symptom. */
finding *record_diagnosis(const inquiry *in, const recorded_qp *qp, const diagnosis *cause,
                          bool explains);

/* Each check returns whether it found something. `from` is the QP whose attribute is looked at,
 * and `qp` the one from which it is told: `from` itself, or its peer. */
typedef bool mismatch_check(const inquiry *in, const recorded_qp *qp, const recorded_qp *from,
                            diagnosis *found);
mismatch_check check_types, check_dest_qpn, check_destination, check_psn, check_path_mtu,
    check_read_depth, check_qp_access, check_readiness;

/* The flag that a QP and a region need for a peer to do this; 0 for a send. */
uint32_t access_needed(rdma_operation operation);

/* The cause of each kind of symptom. */
bool explain_unreachable(const inquiry *in, const recorded_qp *qp, diagnosis *found);
/* The variant of the diagnosis that this port went down. */
const char *port_variant(const inquiry *in, const verbs_device *device, uint32_t port);
bool explain_addresses(const inquiry *in, const recorded_qp *qp, diagnosis *found);
void explain_refusal(const inquiry *in, const recorded_qp *qp, diagnosis *found);
void explain_local_failure(const inquiry *in, const recorded_qp *qp, diagnosis *found);
bool explain_remote_keys(const inquiry *in, const recorded_qp *qp, diagnosis *found);
/* `owner` is `qp`, or its peer when the peer's receive failed. */
bool explain_local_keys(const inquiry *in, const recorded_qp *qp, const recorded_qp *owner,
                        diagnosis *found);

/* Accounts for every QP whose retries ran out and that has no finding yet. */
void trace_departures(const inquiry *in);
void count_silent_ends(const inquiry *in);
/* How long the QP waits for an answer, with all its retries; 0 for ever, or when not known. */
int64_t retry_time(const recorded_qp *qp);
/* `doubt` is a sentence on the peer's end, or NULL. */
finding *record_no_answer(const inquiry *in, const recorded_qp *qp, const char *doubt);
/* " On the QP's port, these counters rose: ...", or "". */
const char *say_counters(const inquiry *in, const recorded_qp *qp);
/* What the adapters counted in a run whose requests all succeeded. */
void check_port_counters(const inquiry *in, unsigned earlier_findings);

/* Symptoms that only earlier judges' findings show, and then one finding for each cause. */
void take_wire_symptoms(const inquiry *in, unsigned earlier_findings);
void merge_earlier_findings(const inquiry *in, unsigned earlier_findings);

#endif
