/* Picks the explanations for a failed call, and holds those that apply to any kind of object.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#define HOLDERS_TO_NAME 4
#define FIRST_UNPRIVILEGED_PORT 1024

const char *object_words(const call_review *review, const verbs_object *object)
{
    const char *text = verbs_object_text(review->scratch, object);

    if (object->qpn.in)
        return wmem_strdup_printf(review->scratch, VALUE_AS("qpn", "%u", "%s"), object->qpn.value,
                                  text);
    return wmem_strdup_printf(review->scratch, VALUE_AS("handle", "%u", "%s"), object->handle,
                              text);
}

static const char *hold_text(wmem_allocator_t *scope, const verbs_hold *hold)
{
    if (hold->holder)
        return verbs_object_text(scope, hold->holder);
    return wmem_strdup_printf(scope, "its attachment to multicast group %s",
                              verbs_gid_text(scope, hold->group));
}

/* The kernel destroys no object that another was made from, or that is attached to a group. */
static void explain_busy(call_review *review)
{
    const verbs_object *object = verbs_subject_of(review->frame, review->call);
    const GList *first = object ? object->holds.head : NULL;

    if (!first || !verbs_unbroken_since(review->step, ((const verbs_hold *)first->data)->in)) {
        explain_lacking(review, "what still uses the object");
        return;
    }

    wmem_strbuf_t *holders = wmem_strbuf_new(review->scratch, "");
    uint32_t evidence_in[HOLDERS_TO_NAME];
    unsigned named = 0;
    for (const GList *link = first; link && named < HOLDERS_TO_NAME; link = link->next) {
        const verbs_hold *hold = link->data;
        const char *joint = link->next ? ", " : " and ";
        wmem_strbuf_append_printf(holders, "%s%s", named ? joint : "",
                                  hold_text(review->scratch, hold));
        evidence_in[named++] = hold->in;
    }
    if (object->holds.length > named)
        wmem_strbuf_append_printf(holders, " and %u more", object->holds.length - named);

    call_cause *cause = explain(review, FINDING_IN_USE, 0,
                                "%s is still used by " WORD("users") ", which must go first.",
                                object_words(review, object), wmem_strbuf_get_str(holders));
    explain_apart(cause, "%u", object->holds.length);
    for (unsigned i = 0; i < named; i++)
        explain_also_from(cause, evidence_in[i]);
}

/* A handle means nothing outside the context that made it. If the capture holds all of this
 * context's life, and it never made the handle while another context did, that is the one meant. */
static const verbs_object *made_elsewhere(const call_review *review, const verbs_object *object)
{
    if (object->created_in || object->type == VERBS_CM_ID || verbs_is_descriptor(object->type) ||
        !verbs_unbroken_since(review->step, object->context->opened_in))
        return NULL;
    return objects_namesake(review->step->objects, object);
}

/* Returns true if the call names an object that its context does not have. */
static bool explain_handles(call_review *review)
{
    if (review->call->error != EINVAL && review->call->error != ENOENT)
        return false;
    for (unsigned i = 0; i < review->frame->object_count; i++) {
        const verbs_object *object = review->frame->objects[i];
        const verbs_object *other = made_elsewhere(review, object);

        if (verbs_unbroken_since(review->step, object->destroyed_in))
            return explain(review, FINDING_DESTROYED, object->destroyed_in,
                           "%s had already been destroyed.", object_words(review, object));
        if (other)
            return explain(review, FINDING_OTHER_CONTEXT, other->created_in,
                           "%s belongs to another context: it was made on another open of %s.",
                           object_words(review, other), other->context->device->name);
    }
    return false;
}

static void explain_open(call_review *review)
{
    const char *device = device_name(review);

    if (review->call->error == EACCES)
        explain_advice(explain(review, FINDING_CANNOT_OPEN, 0,
                               "This user may not read and write the device file of %s.", device),
                       "Check its mode in /dev/infiniband.");
    else if (review->call->error == EPERM)
        explain_advice(explain(review, FINDING_CANNOT_OPEN, 0,
                               "Something other than its mode forbids opening %s.", device),
                       "In a container, check that the device was granted, and is in the "
                       "container's network namespace.");
    else if (review->call->error == ENOENT)
        explain_advice(explain(review, FINDING_CANNOT_OPEN, 0,
                               "/dev/infiniband has no device file for %s.", device),
                       "Load ib_uverbs and rdma_ucm, or pass the devices into the container.");
}

static void explain_firmware(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_object *qp = verbs_object_of(review->frame, VERBS_QP);
    bool numbered = qp && qp->qpn.in;
    wmem_strbuf_t *rest = wmem_strbuf_new(review->scratch, "");

    if (numbered || call->qp.qpn.seen)
        wmem_strbuf_append_printf(rest, " on QP " HEX("qpn"),
                                  numbered ? qp->qpn.value : call->qp.qpn.number);
    if (call->devx.syndrome.seen)
        wmem_strbuf_append_printf(
            rest, ", with status " HEX("status") " (%s) and syndrome " HEX("syndrome"),
            call->devx.status.number, call->devx.status_name ? call->devx.status_name : "unknown",
            call->devx.syndrome.number);

    call_cause *cause = explain(
        review, FINDING_FIRMWARE, 0, "The adapter's firmware refused " WORD("command") "%s.",
        call->devx.command ? call->devx.command : "the command", wmem_strbuf_get_str(rest));
    explain_apart(cause, "%" PRIx64 " %" PRIx64 " %" PRIx64, call->devx.opcode.number,
                  call->devx.status.number, call->devx.syndrome.number);
}

/* ib_safe_file_access() refuses a write() unless the caller still has the credentials with which
 * the file was opened, and fork() copies them. Only a privileged port gives EACCES otherwise. */
static bool has_other_credentials(const verbs_call *call)
{
    uint16_t port = call->cm.source.port;

    return call->error == EACCES && call->by_write && (!port || port >= FIRST_UNPRIVILEGED_PORT) &&
           (call->rdma_cm || call->verb != VERB_MODIFY_QP);
}

static void explain_arguments(call_review *review)
{
    const verbs_call *call = review->call;

    /* The kernel passes a firmware command on without the checks that it makes of a verb. */
    if (call->devx.opcode.seen)
        return;
    if (call->verb == VERB_POST_SEND || call->verb == VERB_POST_RECV) {
        explain_post(review);
    } else if (call->library.refused) {
        explain_library_refusal(review);
    } else {
        explain_registration(review);
        explain_transition(review);
        explain_address(review);
        explain_path_mtu(review);
        explain_privilege(review);
        explain_sizes(review);
        explain_queue_memory(review);
        explain_cm_failure(review);
    }
}

void explain_failure(call_review *review)
{
    const verbs_call *call = review->call;

    if (call->error == EFAULT && call->bad_pointer)
        explain(review, FINDING_BAD_POINTER, 0,
                "The call points to a buffer that is not in the program's readable memory.");
    else if (call->error == EREMOTEIO && driver_in(review, BY_MLX5))
        explain_firmware(review);
    else if (call->verb == VERB_OPEN)
        explain_open(review);
    else if (call->verb == VERB_DESTROY && call->error == EBUSY)
        explain_busy(review);
    else if (has_other_credentials(call))
        explain(review, FINDING_INHERITED_DEVICE, 0,
                "This %s was opened by a parent before fork(), or before a change of user. The "
                "kernel takes commands only from the credentials that opened it.",
                call->rdma_cm ? "rdma_cm channel" : "device");
    else if (!explain_handles(review))
        explain_arguments(review);
}
