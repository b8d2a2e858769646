/* The objects that programs make, from PDs to rdma_cm IDs, and what each call did to them.
 *
 * All of it lasts as long as the file, and changes only on the first pass. Later passes read a
 * frame's verbs_frame, and only those members of the rest that never change once set. Members
 * named `in` or `..._in` are frame numbers, with 0 for "not in this capture".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_OBJECTS_H
#define RDMASHARK_OBJECTS_H

#include "base/keymap.h"
#include "model/hosts/hosts.h"

typedef struct call_site call_site;
typedef struct registered_buffer registered_buffer;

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
    bool gone;          /* destroyed, freed with its context, or its handle is another's */
    bool displaced;     /* its handle was given to another, and it was not seen to go */
    bool by_devx;
    call_site *site;           /* NULL if its creation is not in the capture */
    verbs_object *made_before; /* the object that its context made last before it */
    GQueue holds;
    verbs_hold *holding;

    uint64_t length; /* of a memory region or a umem, as first registered */
    verbs_fact qpn, qp_type, qp_state, port;
    uint32_t max_send_sge, max_recv_sge, max_inline_data; /* that create_qp asked the kernel for */
    bool qpn_shared; /* with a QP of the same process on another adapter */
    verbs_object *connected_qp;
    const char *peer;
    uint32_t peer_in;
    uint16_t cm_port; /* the well-known one: that an ID resolved, or else that it was bound to */
};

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
    const char *verb, *caller; /* the caller is NULL when it was not recorded */
    int32_t error;
    const verbs_process *process;
    verbs_context *context;
    verbs_object **objects; /* each one that the call names, once */
    unsigned object_count;
    verbs_object *made, *destroyed;
    const verbs_object *displaced; /* had the handle of `made`, and was not seen to go */
    uint16_t cm_port;              /* of the ID that it names, before the call */
    bool closes;           /* the call closed its context, which frees all that is left in it */
    verbs_object *resized; /* a region that rereg_mr gave `new_length` */
    uint64_t new_length;
    /* Of a call that succeeded */
    const call_site *site;
    const registered_buffer *buffer;
    uint64_t duration;
    uint32_t started_in, returned_in; /* join the two records of a slow call */
} verbs_frame;

typedef struct object_model {
    wmem_allocator_t *scope;
    keymap *by_handle;   /* context, type, handle: the latest, even if it is gone */
    keymap *by_cookie;   /* context, type, user_handle: how asynchronous events name objects */
    keymap *by_qpn;      /* process, QP number: how rdma_cm names a QP */
    keymap *by_owner;    /* process, type, handle: the latest that any of its contexts made */
    keymap *by_number;   /* context, type, the firmware's number: how DEVX names objects */
    keymap *last_made;   /* context */
    keymap *attachments; /* QP, multicast GID */
    uint32_t lives[VERBS_TYPE_COUNT];

    wmem_array_t *frames; /* of numbered_call, in order */
    keymap *running;      /* process, call: the frame of a call that has not returned */
    wmem_map_t *texts;    /* verbs and callers, each kept once */
    uint64_t calls;
    uint32_t processes, devx_qps;
    bool filtered;    /* the recorder was told to leave out some calls */
    keymap *searches; /* process, thread: see size_search.h */

    /* See call_sites.h. */
    wmem_array_t *sites, *buffers; /* of pointers, in order */
    keymap *site_places, *site_of, *buffer_of, *memory_of;
} object_model;

typedef struct {
    uint32_t number;
    verbs_frame *frame;
} numbered_call;

/* A call on the first pass. */
typedef struct {
    const verbs_call *call;
    verbs_frame *frame; /* set by call_begin() */
    uint32_t now;       /* its frame number */
    wmem_allocator_t *scratch;
    host_model *hosts;
    object_model *objects;
} verbs_step;

object_model *object_model_new(wmem_allocator_t *scope);

/* Makes the step's frame: who called, how the call ended, and which objects it names. A record of
 * lost calls gets a frame too, with no process and no context. */
void call_begin(verbs_step *step);
/* Changes the models as the call changed the host. Sets the frame's `made` and `destroyed`. */
void call_end(const verbs_step *step);
/* NULL for a frame that holds no call. */
const verbs_frame *call_in_frame(const object_model *objects, uint32_t number);

/* Equal for two calls of a verb that ask for the same, whichever objects and addresses they name.
 */
uint64_t call_arguments_digest(const verbs_call *call);

/* Sets the frame's objects to those that the call uses. */
void objects_resolve(const verbs_step *step);
/* Makes, changes and destroys objects as a call that succeeded did. */
void objects_apply(const verbs_step *step);
/* The first of the frame's objects that has this type, or NULL. */
verbs_object *verbs_object_of(const verbs_frame *frame, verbs_type type);
/* The object that a VERB_DESTROY names, or NULL. */
verbs_object *verbs_subject_of(const verbs_frame *frame, const verbs_call *call);
/* The QP to which the process last got this number, even if it is gone; or NULL. */
verbs_object *objects_find_qp(const object_model *objects, const verbs_process *process,
                              uint32_t qpn);
/* A live object with the type and handle of `missing`, in another context of its process; or NULL.
 */
const verbs_object *objects_namesake(const object_model *objects, const verbs_object *missing);
/* Whether the capture holds every call since that frame. */
bool verbs_unbroken_since(const verbs_step *step, uint32_t in);

/* Programs close these with close(), which is not recorded. */
static inline bool verbs_is_descriptor(verbs_type type)
{
    return type == VERBS_COMP_CHANNEL || type == VERBS_ASYNC_EVENT || type == VERBS_DMABUF;
}

static inline bool verbs_waits_for_event(const verbs_call *call)
{
    return call->verb == VERB_CM_GET_EVENT || call->verb == VERB_ASYNC_EVENT;
}

#endif
