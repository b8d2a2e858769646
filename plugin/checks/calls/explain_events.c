/* Why a connection could not be set up, and what an asynchronous error means.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

/* The reason in an InfiniBand CM REJ, which RoCE uses too. */
static const value_string reject_reasons[] = {
    {1, "the peer has no QP available"},
    {2, "the peer has no EE context available"},
    {3, "the peer is out of resources"},
    {4, "the peer timed out, or gave up before the connection was made"},
    {5, "the peer does not support the request"},
    {6, "invalid communication ID"},
    {7, "invalid communication instance"},
    {8, "invalid service ID, so nothing listens on that address and port"},
    {9, "invalid transport type"},
    {10, "stale connection, so the peer still has a connection to this QP number"},
    {11, "the reliable datagram channel does not exist"},
    {12, "invalid GID"},
    {13, "invalid LID"},
    {14, "invalid service level"},
    {15, "invalid traffic class"},
    {16, "invalid hop limit"},
    {17, "invalid packet rate"},
    {18, "invalid alternate GID"},
    {19, "invalid alternate LID"},
    {20, "invalid alternate service level"},
    {21, "invalid alternate traffic class"},
    {22, "invalid alternate hop limit"},
    {23, "invalid alternate packet rate"},
    {24, "redirected to another port and CM"},
    {25, "redirected to another port"},
    {26, "invalid path MTU"},
    {27, "too few responder resources"},
    {28, "consumer defined, so the program there refused it or dropped the request"},
    {29, "invalid RNR retry count"},
    {30, "duplicate local communication ID"},
    {31, "unsupported class version"},
    {32, "invalid flow label"},
    {33, "invalid alternate flow label"},
    {35, "a vendor option is not supported"},
    {0, NULL},
};

/* The status in the answer to a datagram service's look-up (SIDR). */
static const value_string lookup_statuses[] = {
    {1, "the service is not supported, so nothing listens on that address and port"},
    {2, "the program there refused it"},
    {3, "the peer has no QP available"},
    {4, "redirected"},
    {5, "unsupported class version"},
    {0, NULL},
};

static const value_string resolve_errors[] = {
    {ENODEV, "the route leads through an interface that has no RDMA device"},
    {ENETUNREACH, "there is no IP route"},
    {EHOSTUNREACH, "the host cannot be reached"},
    {ETIMEDOUT, "nothing answered in time"},
    {0, NULL},
};

static const value_string connect_errors[] = {
    {ETIMEDOUT, "the peer's connection manager never answered"},
    {ECONNREFUSED, "nothing listens there, or the program there refused it"},
    {0, NULL},
};

static const value_string bind_errors[] = {
    {EADDRINUSE, "another rdma_cm ID has that port"},
    {EADDRNOTAVAIL, "it is not an address of this host"},
    {ENODEV, "its interface has no RDMA device"},
    {EACCES, "a port below 1024 needs CAP_NET_BIND_SERVICE"},
    {0, NULL},
};

static const value_string async_errors[] = {
    {EVENT_CQ_ERR, "is in error, usually from an overrun: more completions than it has room for"},
    {EVENT_QP_FATAL, "met an error that it could not report as a completion"},
    {EVENT_QP_REQ_ERR, "received an invalid request from its peer"},
    {EVENT_QP_ACCESS_ERR, "refused its peer's access: check the rkey, range and access flags"},
    {EVENT_PATH_MIG_ERR, "could not migrate to its alternate path"},
    {EVENT_DEVICE_FATAL, "failed or was removed"},
    {EVENT_PORT_ERR, "is no longer active"},
    {EVENT_SRQ_ERR, "is in error"},
    {EVENT_WQ_FATAL, "is in error"},
    {0, NULL},
};

static const struct cm_error {
    uint32_t event;
    finding_kind why;
    const char *before, *after;         /* the peer's address goes between */
    const value_string *errors, *codes; /* for a status below and above 0 */
} cm_errors[] = {
    {CM_ADDR_ERROR, FINDING_UNRESOLVED, "The address of", "did not resolve", resolve_errors, NULL},
    {CM_ROUTE_ERROR, FINDING_UNRESOLVED, "The path to", "did not resolve", resolve_errors, NULL},
    {CM_REJECTED, FINDING_REJECTED, "The connection to", "was rejected", connect_errors,
     reject_reasons},
    {CM_UNREACHABLE, FINDING_UNREACHABLE, "The request to", "failed", connect_errors,
     lookup_statuses},
    {CM_CONNECT_ERROR, FINDING_ERROR_EVENT, "The connection to", "failed", connect_errors, NULL},
};

static const char *status_text(wmem_allocator_t *scope, const struct cm_error *kind, int32_t status)
{
    uint32_t size = status < 0 ? -(uint32_t)status : (uint32_t)status;
    const value_string *meanings = status < 0 ? kind->errors : kind->codes;
    const char *meaning = meanings ? try_val_to_str(size, meanings) : NULL;
    const char *code =
        status < 0
            ? wmem_strdup_printf(scope, WORD("status"), verbs_errno_name(scope, (int32_t)size))
            : wmem_strdup_printf(scope, "reason " VALUE("reason", "%u"), size);

    return meaning ? wmem_strdup_printf(scope, "%s: %s", code, meaning) : code;
}

/* rdma_cm picks the port itself, so the port is to blame only when the host has none that is up. */
static bool explain_no_active_port(call_review *review, const char *peer)
{
    uint32_t down_in = all_ports_down_in(review);

    return down_in &&
           explain(review, FINDING_PORT_DOWN, down_in,
                   "No port of this host is active, so " WORD("peer") " did not resolve.", peer);
}

static void explain_cm_event(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_object *id = verbs_object_of(review->frame, VERBS_CM_ID);
    const char *peer = id && id->peer ? id->peer : "the peer";
    int32_t status = (int32_t)call->cm.status.number;

    for (const struct cm_error *kind = cm_errors; kind < cm_errors + G_N_ELEMENTS(cm_errors);
         kind++) {
        if (kind->event != call->cm.event.number ||
            (kind->why == FINDING_UNRESOLVED && explain_no_active_port(review, peer)))
            continue;
        explain_apart(explain(review, kind->why, id ? id->peer_in : 0,
                              "%s " WORD("peer") " %s, with %s.", kind->before, peer, kind->after,
                              status_text(review->scratch, kind, status)),
                      "%u %d", kind->event, status);
    }
    if (call->cm.event.number == CM_DEVICE_REMOVAL)
        explain(review, FINDING_ERROR_EVENT, 0, "The adapter is being removed.");
    if (call->cm.event.number == CM_MULTICAST_ERROR)
        explain(review, FINDING_ERROR_EVENT, 0,
                "A multicast group failed, with status " VALUE("status", "%d") ".", status);
}

static void explain_async_event(call_review *review)
{
    const verbs_call *call = review->call;
    const char *meaning = try_val_to_str((uint32_t)call->async_event.number, async_errors);
    const verbs_object *object = review->frame->object_count ? review->frame->objects[0] : NULL;
    const char *device = review->frame->context->device->name;
    const char *subject = "An object whose creation is not in this capture";

    if (!meaning)
        return;
    if (object)
        subject = object_words(review, object);
    else if (call->async_event.number == EVENT_DEVICE_FATAL)
        subject = device;
    else if (call->async_event.number == EVENT_PORT_ERR)
        subject = wmem_strdup_printf(review->scratch, "Port " NUMBER("port") " of %s",
                                     call->user_handle.number, device);

    call_cause *cause = explain(review, FINDING_ERROR_EVENT, object ? object->created_in : 0,
                                "%s %s.", subject, meaning);
    const char *event =
        verbs_name_in(review->scratch, call->async_event.number, verbs_async_event_names);
    finding_add_values(explain_apart(cause, "%s", event)->found, WORD("event"), event);
    if (call->async_event.number == EVENT_CQ_ERR)
        cause->found->advice =
            "Give the CQ an entry for each request that its QPs can have outstanding.";
}

void explain_event(call_review *review)
{
    const verbs_call *call = review->call;

    if (call->verb == VERB_CM_GET_EVENT && call->cm.event.seen && call->cm.status.seen)
        explain_cm_event(review);
    if (call->async_event.seen)
        explain_async_event(review);
}

void explain_wait(call_review *review)
{
    const verbs_context *context = review->frame->context;
    const verbs_object *id = context->awaiting;

    if (id && review->call->verb == VERB_CM_GET_EVENT)
        explain(review, FINDING_UNANSWERED, context->awaiting_in,
                "The request to " WORD("peer") " had no answer yet.",
                id->peer ? id->peer : "the peer");
}

void explain_cm_failure(call_review *review)
{
    const verbs_call *call = review->call;
    uint32_t error = (uint32_t)call->error;

    if (!call->cm.address)
        return;
    if (call->verb == VERB_CM_BIND && try_val_to_str(error, bind_errors))
        explain(review, FINDING_CANNOT_BIND, 0, "Cannot bind to " WORD("address") ": %s.",
                call->cm.address, try_val_to_str(error, bind_errors));
    /* resolve_addr binds to its source address first. */
    if (call->verb == VERB_CM_RESOLVE && error == EADDRINUSE)
        explain(review, FINDING_CANNOT_BIND, 0, "Cannot bind to the source address: %s.",
                try_val_to_str(error, bind_errors));
    if (call->verb == VERB_CM_RESOLVE && (error == ENETUNREACH || error == EHOSTUNREACH) &&
        !explain_no_active_port(review, call->cm.address))
        explain(review, FINDING_UNRESOLVED, 0,
                "The address of " WORD("peer") " did not resolve: %s.", call->cm.address,
                try_val_to_str(error, resolve_errors));
}
