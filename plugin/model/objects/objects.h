/* What the calls so far have shown: hosts, processes, adapters and objects.
 *
 * All of it lasts as long as the file, and changes only on the first pass. Later passes read a
 * frame's verbs_frame, and only those members of the rest that never change once set. Members
 * named `in` or `..._in` are frame numbers, with 0 for "not in this capture".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_VERBS_STATE_H
#define RDMASHARK_VERBS_STATE_H

#include "abi/verbs_abi.h"
#include "dissect/uverbs/call_summary.h"

#include <errno.h>

#define VALUE_IS(field, wanted) ((field).seen && (field).number == (wanted))
#define HAS_BITS(field, bits) ((field).seen && ((field).number & (bits)))

/* An address names its source GID in one byte. */
#define VERBS_GID_INDEXES 256

/* A number, and the frame that showed it. */
typedef struct {
    uint32_t value, in;
} verbs_fact;

typedef struct {
    const char *name;
    uint32_t number;
    uint32_t gap_in; /* the last lost or unreadable call: what came before may be out of date */
    wmem_tree_t *devices;
} verbs_host;

typedef struct {
    verbs_host *host;
    const char *program;
    uint32_t number, pid;
    uint64_t id;
} verbs_process;

typedef struct {
    uint32_t in;
    bool empty;
    uint32_t type;
    uint8_t gid[VERBS_GID_LENGTH];
} verbs_gid_slot;

typedef struct {
    uint32_t number;
    verbs_fact link_layer, flags, active_mtu, gid_tbl_len;
    uint32_t gids_changed_in;
} verbs_port;

/* One adapter of one host, as any process there saw it. */
typedef struct {
    const char *name;
    uint32_t number;
    verbs_device_caps *caps; /* NULL until a call shows some */
    uint32_t caps_in, comp_vectors_in;
    uint32_t largest_inline[QPT_UD + 1]; /* that create_qp has accepted, by QP type */
} verbs_device;

typedef struct verbs_object verbs_object;

/* One open of an adapter, or one rdma_cm event channel. */
typedef struct {
    verbs_process *owner;
    verbs_device *device;
    uint32_t number, driver;
    uint32_t awaiting_in;         /* the rdma_cm request that no event has followed yet */
    const verbs_object *awaiting; /* the ID that made it */
} verbs_context;

/* What keeps an object from being destroyed: another object, or a multicast attachment. */
typedef struct verbs_hold {
    verbs_object *held;
    const verbs_object *holder; /* NULL for an attachment to `group` */
    uint8_t group[VERBS_GID_LENGTH];
    uint32_t in;
    GList link;              /* in held->holds */
    struct verbs_hold *next; /* of the same holder */
} verbs_hold;

struct verbs_object {
    verbs_type type;
    uint32_t handle;
    uint32_t life; /* counts the capture's objects of this type, from 1 */
    const verbs_context *context;
    uint32_t created_in, destroyed_in;
    uint32_t listed_in; /* the last frame that named it */
    bool gone;          /* destroyed, or its handle was given to another */
    GQueue holds;
    verbs_hold *holding;

    uint64_t length; /* of a memory region, as first registered */
    verbs_fact qpn, qp_type, qp_state, port;
    bool qpn_shared; /* with a QP of the same process on another adapter */
    verbs_object *connected_qp;
    const char *peer;
    uint32_t peer_in;
};

/* Each is an expert info, uverbs.why.<name>; see present.c. */
typedef enum {
    WHY_MEMLOCK,
    WHY_CANNOT_PIN,
    WHY_BAD_RANGE,
    WHY_NEEDS_LOCAL_WRITE,
    WHY_NO_ODP,
    WHY_ABOVE_LIMIT,
    WHY_INLINE_SIZE,
    WHY_NEEDS_PRIVILEGE,
    WHY_ILLEGAL_TRANSITION,
    WHY_MISSING_ATTRIBUTES,
    WHY_FORBIDDEN_ATTRIBUTES,
    WHY_BAD_PORT,
    WHY_NO_GRH,
    WHY_EMPTY_GID,
    WHY_GID_FAMILY,
    WHY_NO_ROUTE,
    WHY_PATH_MTU,
    WHY_IN_USE,
    WHY_DESTROYED,
    WHY_BAD_POINTER,
    WHY_FIRMWARE,
    WHY_CANNOT_OPEN,
    WHY_CANNOT_BIND,
    WHY_UNRESOLVED,
    WHY_REJECTED,
    WHY_UNREACHABLE,
    WHY_ERROR_EVENT,
    WHY_UNANSWERED,
    WHY_NOT_IN_CAPTURE,
    WHY_COUNT
} verbs_why;

#define VERBS_MAX_EVIDENCE 4

typedef struct verbs_finding {
    verbs_why why;
    const char *text; /* holds no frame number, so that merging captures leaves it the same */
    uint32_t evidence_in[VERBS_MAX_EVIDENCE]; /* ends at the first 0 */
    struct verbs_finding *next;
} verbs_finding;

typedef enum {
    OUTCOME_SUCCEEDED,
    OUTCOME_FAILED,
    OUTCOME_ROUTINE, /* failed, as in any healthy program */
    OUTCOME_UNFINISHED,
    OUTCOME_WAITING, /* an unfinished wait for an event that nothing had promised */
    OUTCOME_LOST,
} verbs_outcome;

/* All that is kept for one frame. */
typedef struct {
    verbs_known known;
    verbs_outcome outcome;
    const verbs_process *process;
    verbs_context *context;
    verbs_object **objects; /* each one that the call names, once */
    unsigned object_count;
    verbs_object *made, *destroyed;
    const verbs_object *displaced; /* had the handle of `made`, and was not seen to go */
    verbs_finding *findings;
    uint32_t started_in, returned_in; /* join the two records of a slow call */
} verbs_frame;

/* What the "uverbs" tap carries. */
typedef struct {
    const verbs_frame *frame;
    verbs_call call;
} verbs_tapped;

#define VERBS_TAP "uverbs"

/* A call on the first pass. */
typedef struct {
    const verbs_call *call;
    verbs_frame *frame;
    uint32_t now; /* its frame number */
    wmem_allocator_t *scratch;
} verbs_step;

/* track.c */
void verbs_track_register(int proto);
/* NULL for a frame that verbs_track() has not seen. */
const verbs_frame *verbs_frame_of(packet_info *pinfo);

/* places.c */
void places_reset(void);
verbs_host *places_host(const verbs_call *call);
/* Sets the frame's process and context. */
void places_locate(const verbs_step *step);
void places_learn(const verbs_step *step);
/* NULL when the capture has not shown it. */
const verbs_port *places_port(const verbs_device *device, uint64_t port_num);
const verbs_gid_slot *places_gid(const verbs_port *port, uint64_t index);
/* Copies what `from` holds over `into`. Returns false if that was nothing. */
bool verbs_merge_caps(verbs_device_caps *into, const verbs_device_caps *from);

/* objects.c */
void objects_reset(void);
/* Sets the frame's objects to those that the call uses. */
void objects_resolve(const verbs_step *step);
/* Makes, changes and destroys objects as a call that succeeded did. */
void objects_apply(const verbs_step *step);
/* The first of the frame's objects that has this type, or NULL. */
verbs_object *verbs_object_of(const verbs_frame *frame, verbs_type type);
/* Whether the capture holds every call since that frame. */
bool verbs_unbroken_since(const verbs_step *step, uint32_t in);

/* explain.c: sets the frame's findings, from the state before the call. */
void verbs_explain(const verbs_step *step);

/* present.c: the last word of the expert field. */
const char *verbs_why_name(verbs_why why);

/* Programs close these with close(), which is not recorded. */
static inline bool verbs_is_descriptor(verbs_type type)
{
    return type == VERBS_COMP_CHANNEL || type == VERBS_ASYNC_EVENT || type == VERBS_DMABUF;
}

static inline bool verbs_waits_for_event(const verbs_call *call)
{
    return call->verb == VERB_CM_GET_EVENT || call->verb == VERB_ASYNC_EVENT;
}

static inline bool verbs_has_cause(const verbs_frame *frame)
{
    const verbs_finding *finding = frame->findings;

    while (finding && finding->why == WHY_NOT_IN_CAPTURE)
        finding = finding->next;
    return finding != NULL;
}

static inline verbs_fact verbs_fact_from(const field_value *field, uint32_t in)
{
    return (verbs_fact){(uint32_t)field->number, field->seen ? in : 0};
}

#endif
