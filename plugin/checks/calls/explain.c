/* Picks the explanations for a failed call, and holds those that apply to any kind of object.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#define HOLDERS_TO_NAME 4

static const char *hold_text(wmem_allocator_t *scope, const verbs_hold *hold)
{
    if (hold->holder)
        return verbs_object_text(scope, hold->holder);
    return wmem_strdup_printf(scope, "its attachment to multicast group %s",
                              verbs_gid_text(scope, hold->group));
}

static void explain_busy(call_review *review)
{
    const verbs_object *object = verbs_object_of(review->frame, review->call->subject);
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

    call_cause *cause =
        explain(review, FINDING_IN_USE, 0, "%s is still used by %s, which must go first.",
                verbs_object_text(review->scratch, object), wmem_strbuf_get_str(holders));
    for (unsigned i = 0; i < named; i++)
        explain_also_from(cause, evidence_in[i]);
}

/* Returns true if the call names an object that had been destroyed. */
static bool explain_destroyed(call_review *review)
{
    if (review->call->error != EINVAL && review->call->error != ENOENT)
        return false;
    for (unsigned i = 0; i < review->frame->object_count; i++) {
        const verbs_object *object = review->frame->objects[i];
        if (verbs_unbroken_since(review->step, object->destroyed_in)) {
            explain(review, FINDING_DESTROYED, object->destroyed_in,
                    "%s had already been destroyed.", verbs_object_text(review->scratch, object));
            return true;
        }
    }
    return false;
}

static void explain_open(call_review *review)
{
    const char *device = review->frame->context->device->name;

    if (review->call->error == EACCES)
        explain(review, FINDING_CANNOT_OPEN, 0,
                "This user may not read and write the device file of %s. Check its mode in "
                "/dev/infiniband.",
                device);
    else if (review->call->error == EPERM)
        explain(review, FINDING_CANNOT_OPEN, 0,
                "Something other than its mode forbids opening %s. In a container, check that "
                "the device was granted, and is in the container's network namespace.",
                device);
    else if (review->call->error == ENOENT)
        explain(review, FINDING_CANNOT_OPEN, 0,
                "/dev/infiniband has no device file for %s. Load ib_uverbs and rdma_ucm, or pass "
                "the devices into the container.",
                device);
}

void explain_failure(call_review *review)
{
    const verbs_call *call = review->call;

    if (call->error == EFAULT && call->bad_pointer) {
        explain(review, FINDING_BAD_POINTER, 0,
                "The call points to a buffer that is not in the program's readable memory.");
    } else if (call->error == EREMOTEIO && DRIVER_IN(review->frame->context->driver, BY_MLX5)) {
        explain(review, FINDING_FIRMWARE, 0,
                "The adapter's firmware refused the command. Its status and syndrome are in the "
                "frame's details.");
    } else if (call->verb == VERB_OPEN) {
        explain_open(review);
    } else if (call->verb == VERB_DESTROY && call->error == EBUSY) {
        explain_busy(review);
    } else if (!explain_destroyed(review)) {
        explain_registration(review);
        explain_transition(review);
        explain_address(review);
        explain_path_mtu(review);
        explain_sizes(review);
        explain_queue_memory(review);
        explain_cm_failure(review);
    }
}
