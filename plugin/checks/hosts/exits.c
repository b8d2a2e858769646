/* A program that failed never has a clean verdict, even when its RDMA was faultless.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_checks.h"

#include <inttypes.h>

/* As Linux numbers them. */
enum {
    HANG_UP = 1,
    INTERRUPT = 2,
    KILL = 9,
    BROKEN_PIPE = 13,
    TERMINATE = 15
};

static bool was_asked_to_stop(const process_state *process)
{
    uint64_t number = process->exit.signal.number;

    return number == HANG_UP || number == INTERRUPT || number == BROKEN_PIPE || number == TERMINATE;
}

/* When one rank fails, its launcher stops the others and then fails itself. So the end that tells
 * most is a crash, then an error, then a request to stop, and only then the launcher's. */
static int telling(const process_state *process)
{
    if (!process->id)
        return 0;
    if (was_asked_to_stop(process))
        return 1;
    return process->exit.signal.seen ? 3 : 2;
}

static bool is_about(const finding *found, const process_state *process)
{
    const finding_place *places = wmem_array_get_raw(found->places);

    for (unsigned i = 0; i < wmem_array_get_count(found->places); i++) {
        if (places[i].pid == process->pid && g_strcmp0(places[i].host, process->host->name) == 0)
            return true;
    }
    return false;
}

/* Any error may be what made a program fail, since ranks fail for one another's faults. So may a
 * call of its own that failed, though that is only a warning because many programs get past it. */
static bool is_accounted_for(const finding_list *findings, const process_state *process)
{
    for (unsigned i = 0; i < finding_list_count(findings); i++) {
        const finding *found = finding_list_at(findings, i);
        bool failed_call = found->kind == FINDING_QUEUE_FULL ||
                           found->kind == FINDING_FAILED_CALL ||
                           finding_kinds[found->kind].severity == SEVERITY_ERROR;

        if (!found->withdrawn &&
            (found->severity == SEVERITY_ERROR ||
             (found->severity == SEVERITY_WARNING && failed_call && is_about(found, process))))
            return true;
    }
    return false;
}

static finding_place place_of(const process_state *process)
{
    return (finding_place){
        .host = process->host->name,
        .program = process->program,
        .pid = process->pid,
        .rank = {(uint32_t)process->facts.rank.number, process->facts.rank.seen},
    };
}

static void raise_failure(verdict *result, const process_state *chief, wmem_array_t *failed,
                          bool only_stopped)
{
    const exit_facts *end = &chief->exit;
    unsigned others = wmem_array_get_count(failed) - 1;
    finding *found = finding_raise(result->findings, FINDING_PROGRAM_FAILED, chief->exit_in,
                                   "The %s %s%s.", end->is_command.number ? "command" : "process",
                                   process_end_text(result->scope, chief),
                                   chief->id ? "" : ", and made no RDMA call itself");
    finding_place place = place_of(chief);

    if (end->signal.seen)
        finding_add_values(found, VALUE("signal", "%" PRIu64), end->signal.number);
    else
        finding_add_values(found, VALUE("status", "%" PRIu64), end->status.number);
    if (others)
        finding_append(found, " " VALUE("others", "%u") " other %s failed too.", others,
                       plurality(others, "process", "processes"));
    if (end->signal.number == KILL)
        found->advice = "Look in dmesg for the out-of-memory killer, and in the scheduler's log.";
    if (only_stopped)
        found->severity = SEVERITY_NOTE;
    finding_add_place(found, &place);
    FOR_EACH_IN (const process_state, process, failed) {
        place = place_of(process);
        finding_add_place(found, &place);
        if (process != chief)
            finding_recurs(found, process->exit_in);
    }
}

void check_exits(const host_review *review)
{
    wmem_array_t *failed = wmem_array_new(review->result->scope, sizeof(const process_state *));
    const process_state *chief = NULL;
    bool only_stopped = true, command_succeeded = false;

    for (unsigned i = 0; i < host_states_count(review->states); i++) {
        FOR_EACH_IN (const process_state, process, host_states_at(review->states, i)->processes) {
            if (!process_failed(process)) {
                command_succeeded |= process->exit.is_command.number != 0;
                continue;
            }
            wmem_array_append(failed, (const void *)&process, 1);
            only_stopped &= was_asked_to_stop(process) && !process->exit.is_command.number;
            if (!chief || telling(process) > telling(chief) ||
                (telling(process) == telling(chief) && process->exit_in < chief->exit_in))
                chief = process;
        }
    }
    if (chief && !is_accounted_for(review->result->findings, chief))
        raise_failure(review->result, chief, failed, only_stopped && command_succeeded);
}
