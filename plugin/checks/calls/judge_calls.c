/* The verdict on calls: one finding for each mistake, however many calls and processes made it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_checks.h"
#include "checks/verdict.h"

static void tally_cause(verdict *result, const checked_call *call, const call_cause *cause)
{
    if (!cause || !cause->found || cause->found->withdrawn)
        return;

    const verbs_frame *frame = call->frame;
    g_autofree char *key = g_strdup_printf("%s %d %s %s", frame->verb, frame->error,
                                           frame->caller ? frame->caller : "", cause->key);
    finding *found = finding_tally(result->findings, cause->found, key);

    /* The call never returned. */
    if (frame->outcome == OUTCOME_UNFINISHED)
        found->severity = finding_kinds[found->kind].severity;
}

void judge_calls(const analysis *known, verdict *result)
{
    const object_model *objects = known->objects;
    const checked_call *const *calls = wmem_array_get_raw(known->call_checks->calls);

    if (!objects->calls)
        return;
    verdict_judged(result, TOPIC_CALLS);
    verdict_add_extent(result, objects->calls, "call", "calls");
    verdict_add_extent(result, objects->processes, "process", "processes");
    if (objects->filtered)
        verdict_add_caveat(result, TOPIC_CALLS, "The recorder was told to leave out some calls.");

    for (unsigned i = 0; i < wmem_array_get_count(known->call_checks->calls); i++) {
        for (const call_cause *cause = calls[i]->causes; cause; cause = cause->next)
            tally_cause(result, calls[i], cause);
        tally_cause(result, calls[i], calls[i]->unexplained);
    }
}
