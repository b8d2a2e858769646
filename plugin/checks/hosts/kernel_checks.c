/* Judges the kernel's own failures, and says what rdmadump -p and --all do not see.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "kernel_checks.h"

#include "abi/verbs_abi.h"
#include "checks/verdict.h"

#include <inttypes.h>
#include <string.h>

#define V_OPCODE VALUE("opcode", "0x%" PRIx64)
#define V_STATUS VALUE("status", "0x%" PRIx64)
#define V_SYNDROME VALUE("syndrome", "0x%" PRIx64)

/* A real recording lacks a few things at most. */
#define MAX_MISSING 16

struct kernel_checks {
    bool attached;
    const char *missing[MAX_MISSING];
    unsigned missing_count;
    wmem_array_t *failures; /* of finding * */
};

struct kernel_checks *kernel_checks_new(wmem_allocator_t *scope)
{
    struct kernel_checks *checks = wmem_new0(scope, struct kernel_checks);

    checks->failures = wmem_array_new(scope, sizeof(finding *));
    return checks;
}

static void note_missing(struct kernel_checks *checks, wmem_allocator_t *scope, const char *text)
{
    for (unsigned i = 0; i < checks->missing_count; i++) {
        if (strcmp(checks->missing[i], text) == 0)
            return;
    }
    if (checks->missing_count < MAX_MISSING)
        checks->missing[checks->missing_count++] = wmem_strdup(scope, text);
}

/* The kernel failed to move a QP of its own. Moving it to the error state is only tidying up. */
static finding *check_change(finding_list *list, const kernel_record *record, uint32_t frame)
{
    const field_value *state = &record->change.qp.qp_state;

    if (!record->error || (state->seen && state->number == QPS_ERR))
        return NULL;

    finding *found = finding_raise(
        list, FINDING_KERNEL_FAILURE, frame,
        "The kernel's " VALUE_TEXT("owner", "%s") " could not modify its "
                                                  "QP: " VALUE_TEXT("errno", "%s") ".",
        record->owner, record->error);
    found->severity = SEVERITY_ERROR;
    return found;
}

/* The firmware failed a command. Drivers and tools find out what it supports by asking, so a
 * failed query is only a note. */
static finding *check_firmware(finding_list *list, const firmware_failure *failure, uint32_t frame)
{
    const char *name = failure->opcode_name ? failure->opcode_name : "an unknown command";

    if (!failure->syndrome.seen)
        return NULL;

    finding *found =
        finding_raise(list, FINDING_KERNEL_FAILURE, frame,
                      "An mlx5 adapter's firmware failed %s (" V_OPCODE ") with %s (" V_STATUS
                      ") and syndrome " V_SYNDROME ".",
                      name, failure->opcode.number,
                      failure->status_name ? failure->status_name : "an unknown status",
                      failure->status.number, failure->syndrome.number);
    if (g_str_has_prefix(name, "QUERY_") || strcmp(name, "ACCESS_REG") == 0)
        found->severity = SEVERITY_NOTE;
    return found;
}

void kernel_check(const analysis *known, const kernel_record *record, uint32_t frame)
{
    struct kernel_checks *checks = known->kernel_checks;
    wmem_allocator_t *scope = finding_list_scope(known->findings);
    finding *found = NULL;

    checks->attached = true;
    for (const char **text = record->missing; text && *text; text++)
        note_missing(checks, scope, *text);
    if (record->kind == RECORD_KERNEL_QP)
        found = check_change(known->findings, record, frame);
    if (record->kind == RECORD_FIRMWARE_FAILURE)
        found = check_firmware(known->findings, &record->firmware, frame);
    if (!found)
        return;

    const field_value *qpn = &record->change.qp.qpn;
    finding_add_place(
        found,
        &(finding_place){.host = wmem_strdup(scope, record->host),
                         .device = record->device[0] ? wmem_strdup(scope, record->device) : NULL,
                         .qpn = {(uint32_t)qpn->number, qpn->seen}});
    wmem_array_append_one(checks->failures, found);
}

void judge_kernel(const analysis *known, verdict *result)
{
    const struct kernel_checks *checks = known->kernel_checks;
    const char *unseen = "Completions are not seen by a recording made with -p or --all.";

    if (!checks->attached)
        return;
    if (result->topics[TOPIC_COMPLETIONS].judged)
        verdict_add_caveat(result, TOPIC_COMPLETIONS, "%s", unseen);
    else
        verdict_not_judged(result, TOPIC_COMPLETIONS, unseen, NULL);
    for (unsigned i = 0; i < checks->missing_count; i++)
        verdict_add_caveat(result, TOPIC_CAPTURE, "Not recorded: %s.", checks->missing[i]);
    for (unsigned i = 0; i < wmem_array_get_count(checks->failures); i++) {
        const finding *found = *(finding **)wmem_array_index(checks->failures, i);

        finding_tally(result->findings, found, found->text);
    }
}
