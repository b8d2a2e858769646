/* Why a connection could not be set up, and what an asynchronous error means.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include "dissect/mad/cm_summary.h"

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
     cm_reject_reasons},
    {CM_UNREACHABLE, FINDING_UNREACHABLE, "The request to", "failed", connect_errors,
     cm_lookup_statuses},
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
