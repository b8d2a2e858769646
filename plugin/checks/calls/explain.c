/* Runs the explanations, and holds those that apply to any kind of object.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

verbs_finding *explain(const verbs_step *step, verbs_why why, uint32_t evidence_in,
                       const char *format, ...)
{
    verbs_finding *finding = wmem_new0(wmem_file_scope(), verbs_finding);
    verbs_finding **end = &step->frame->findings;
    va_list arguments;

    va_start(arguments, format);
    finding->text = wmem_strdup_vprintf(wmem_file_scope(), format, arguments);
    va_end(arguments);
    finding->why = why;
    finding->evidence_in[0] = evidence_in;
    while (*end)
        end = &(*end)->next;
    return *end = finding;
}

void explain_also_from(verbs_finding *finding, uint32_t evidence_in)
{
    for (unsigned i = 0; i < VERBS_MAX_EVIDENCE; i++) {
        if (!finding->evidence_in[i] || finding->evidence_in[i] == evidence_in) {
            finding->evidence_in[i] = evidence_in;
            return;
        }
    }
}

void explain_lacking(const verbs_step *step, const char *what)
{
    explain(step, WHY_NOT_IN_CAPTURE, 0, "Not in this capture: %s.", what);
}

/* What the capture lacks is of no interest once it has shown a cause. */
static void drop_lacks(verbs_frame *frame)
{
    if (!verbs_has_cause(frame))
        return;
    for (verbs_finding **at = &frame->findings; *at;) {
        if ((*at)->why == WHY_NOT_IN_CAPTURE)
            *at = (*at)->next;
        else
            at = &(*at)->next;
    }
}

static const char *hold_text(wmem_allocator_t *scope, const verbs_hold *hold)
{
    if (hold->holder)
        return verbs_object_text(scope, hold->holder);
    return wmem_strdup_printf(scope, "its attachment to multicast group %s",
                              verbs_gid_text(scope, hold->group));
}

static void explain_busy(const verbs_step *step)
{
    const verbs_object *object = verbs_object_of(step->frame, step->call->subject);
    const GList *first = object ? object->holds.head : NULL;

    if (!first || !verbs_unbroken_since(step, ((const verbs_hold *)first->data)->in)) {
        explain_lacking(step, "what still uses the object");
        return;
    }

    wmem_strbuf_t *holders = wmem_strbuf_new(step->scratch, "");
    verbs_finding evidence = {0};
    unsigned named = 0;
    for (const GList *link = first; link && named < VERBS_MAX_EVIDENCE; link = link->next) {
        const verbs_hold *hold = link->data;
        const char *joint = link->next ? ", " : " and ";
        wmem_strbuf_append_printf(holders, "%s%s", named ? joint : "",
                                  hold_text(step->scratch, hold));
        evidence.evidence_in[named++] = hold->in;
    }
    if (object->holds.length > named)
        wmem_strbuf_append_printf(holders, " and %u more", object->holds.length - named);

    verbs_finding *finding =
        explain(step, WHY_IN_USE, 0, "%s is still used by %s, which must go first.",
                verbs_object_text(step->scratch, object), wmem_strbuf_get_str(holders));
    for (unsigned i = 0; i < named; i++)
        explain_also_from(finding, evidence.evidence_in[i]);
}

/* Returns true if the call names an object that had been destroyed. */
static bool explain_destroyed(const verbs_step *step)
{
    if (step->call->error != EINVAL && step->call->error != ENOENT)
        return false;
    for (unsigned i = 0; i < step->frame->object_count; i++) {
        const verbs_object *object = step->frame->objects[i];
        if (verbs_unbroken_since(step, object->destroyed_in)) {
            explain(step, WHY_DESTROYED, object->destroyed_in, "%s had already been destroyed.",
                    verbs_object_text(step->scratch, object));
            return true;
        }
    }
    return false;
}

static void explain_open(const verbs_step *step)
{
    const char *device = step->frame->context->device->name;

    if (step->call->error == EACCES)
        explain(step, WHY_CANNOT_OPEN, 0,
                "This user may not read and write the device file of %s. Check its mode in "
                "/dev/infiniband.",
                device);
    else if (step->call->error == EPERM)
        explain(step, WHY_CANNOT_OPEN, 0,
                "Something other than its mode forbids opening %s. In a container, check that "
                "the device was granted, and is in the container's network namespace.",
                device);
    else if (step->call->error == ENOENT)
        explain(step, WHY_CANNOT_OPEN, 0,
                "/dev/infiniband has no device file for %s. Load ib_uverbs and rdma_ucm, or pass "
                "the devices into the container.",
                device);
}

static void explain_failure(const verbs_step *step)
{
    const verbs_call *call = step->call;

    if (call->error == EFAULT && call->bad_pointer) {
        explain(step, WHY_BAD_POINTER, 0,
                "The call points to a buffer that is not in the program's readable memory.");
    } else if (call->error == EREMOTEIO && DRIVER_IN(step->frame->context->driver, BY_MLX5)) {
        explain(step, WHY_FIRMWARE, 0,
                "The adapter's firmware refused the command. Its status and syndrome are in the "
                "frame's details.");
    } else if (call->verb == VERB_OPEN) {
        explain_open(step);
    } else if (call->verb == VERB_DESTROY && call->error == EBUSY) {
        explain_busy(step);
    } else if (!explain_destroyed(step)) {
        explain_registration(step);
        explain_transition(step);
        explain_address(step);
        explain_path_mtu(step);
        explain_sizes(step);
        explain_queue_memory(step);
        explain_cm_failure(step);
    }
    drop_lacks(step->frame);
}

void verbs_explain(const verbs_step *step)
{
    if (step->frame->outcome == OUTCOME_FAILED) {
        explain_failure(step);
    } else if (step->frame->outcome == OUTCOME_SUCCEEDED) {
        explain_path_mtu(step);
        explain_event(step);
    } else if (step->frame->outcome == OUTCOME_UNFINISHED) {
        explain_wait(step);
    }
}
