/* The verdict on calls: one finding for each mistake, however many calls and processes made it, and
 * notes on what leaks or is slow.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "checks/verdict.h"
#include "explain.h"
#include "model/objects/call_sites.h"

#define V_FALLEN_PORT VALUE("port", "%u")
#define V_SECONDS VALUE("seconds", "%.3f")
#define V_TIMES NUMBER("times")

#define OBJECTS_OF_A_LEAK 100
#define TIMES_REGISTERED_AGAIN 100
#define SLOW_CALLS_TAKE SECONDS(5)
/* A call can fail before the driver has said that its port is down, or rdmadump has heard it. */
#define EVENT_LAG SECONDS(1)
/* The events of a port that goes down: one for each GID that it loses, and its own. */
#define EVENTS_OF_A_FALL 64

/* The frame that shows the port going down at most EVENT_LAG after the call, or 0. */
static uint32_t fell_just_after(const frame_log *frames, const port_state *port, uint32_t call)
{
    const port_event *events = wmem_array_get_raw(port->events);
    unsigned count = wmem_array_get_count(port->events), first = 0;

    for (unsigned end = count; first < end;) {
        unsigned middle = (first + end) / 2;

        if (events[middle].in < call)
            first = middle + 1;
        else
            end = middle;
    }
    for (unsigned i = first; i < MIN(count, first + EVENTS_OF_A_FALL); i++) {
        if (events[i].type == EVENT_PORT_ERR &&
            frame_log_time(frames, events[i].in) - frame_log_time(frames, call) <= EVENT_LAG)
            return events[i].in;
    }
    return 0;
}

/* An address did not resolve, and its port was reported down straight afterwards. Returns the
 * finding that takes the place of the first pass's, or NULL. */
static finding *blame_late_fall(const analysis *known, finding_list *drafts,
                                const call_cause *cause)
{
    const port_state *port = cause->unless_down;
    uint32_t fell_in = port ? fell_just_after(known->frames, port, cause->found->frame) : 0;

    if (!fell_in)
        return NULL;

    finding *found = finding_copy(drafts, cause->found);
    found->kind = FINDING_PORT_DOWN;
    found->advice = finding_kinds[FINDING_PORT_DOWN].advice;
    found->text = "";
    finding_append(found, "Port " V_FALLEN_PORT " of %s went down within a second of the call.",
                   port->number, port->adapter->name);
    finding_append(found, " That is probably why its address did not resolve.");
    finding_add_frame(found, fell_in);
    return found;
}

static void tally_cause(const analysis *known, verdict *result, finding_list *drafts,
                        const checked_call *call, const call_cause *cause)
{
    if (!cause || !cause->found || cause->found->withdrawn)
        return;

    const verbs_frame *frame = call->frame;
    const char *caller = frame->caller ? frame->caller : "";
    const finding *fall = blame_late_fall(known, drafts, cause);
    const finding *shown = fall ? fall : cause->found;
    /* Whatever fails on a port that is down, the port is the one cause. */
    g_autofree char *key = shown->kind == FINDING_PORT_DOWN
                               ? g_strdup("")
                               : g_strdup_printf("%s %d %d %s %s", frame->verb, frame->error,
                                                 shown->severity, caller, cause->key);
    finding *found = finding_tally(result->findings, shown, key);

    finding_add_frame(found, call->got_past_in);
    /* The call never returned. */
    if (frame->outcome == OUTCOME_UNFINISHED)
        found->severity = finding_kinds[found->kind].severity;
}

/* Ranks of one job do the same, so each note is raised once for all of them. */
static void tally_note(verdict *result, finding *note, const call_site *site, uint32_t last_in)
{
    const verbs_process *process = site->process;
    g_autofree char *key = g_strdup_printf("%s %" PRIu64 " %" PRIu64 " %s", site->verb, site->bytes,
                                           site->entries, site->caller ? site->caller : "");

    finding_add_frame(note, last_in);
    finding_add_place(note, &(finding_place){.host = process->host->name,
                                             .program = process->program,
                                             .pid = process->pid,
                                             .caller = site->caller});
    finding_tally(result->findings, note, key);
}

static const char *size_words(wmem_allocator_t *scope, const call_site *site)
{
    if (site->bytes)
        return wmem_strdup_printf(scope, " of " BYTES("size"), site->bytes,
                                  verbs_size_text(scope, site->bytes));
    return site->entries
               ? wmem_strdup_printf(scope, " of " NUMBER("entries") " entries", site->entries)
               : "";
}

static void check_site(verdict *result, finding_list *drafts, const call_site *site)
{
    const char *size = size_words(result->scope, site);

    /* Many programs hold all their queues until they end, so those count only where some were
     * destroyed. Registered memory always does. */
    if (site->live >= OBJECTS_OF_A_LEAK && (site->bytes || site->live < site->calls)) {
        finding *leak = finding_raise(
            drafts, FINDING_LEAK, site->first_in,
            "%s made " NUMBER("made") " %ss%s, and " NUMBER("left") " were never destroyed.",
            site->verb, site->calls, verbs_type_name(site->type), size, site->live);
        if (site->bytes)
            finding_append(leak, " They hold " BYTES("bytes") ".", site->live * site->bytes,
                           verbs_size_text(result->scope, site->live * site->bytes));
        leak->count = site->live;
        tally_note(result, leak, site, site->last_in);
    }
    if (site->nanoseconds >= (uint64_t)SLOW_CALLS_TAKE) {
        finding *slow =
            finding_raise(drafts, FINDING_SLOW_CALLS, site->first_in,
                          "%s%s took " VALUE("seconds", "%.1f") " s in " NUMBER("calls") " %s.",
                          site->verb, size, (double)site->nanoseconds / SECONDS(1), site->calls,
                          plurality(site->calls, "call", "calls"));
        slow->count = site->calls;
        tally_note(result, slow, site, site->last_in);
    }
}

static void check_buffer(verdict *result, finding_list *drafts, const registered_buffer *buffer)
{
    if (buffer->times < TIMES_REGISTERED_AGAIN)
        return;

    finding *again = finding_raise(drafts, FINDING_REGISTERED_AGAIN, buffer->first_in,
                                   "The buffer%s at " V_ADDRESS " was registered " V_TIMES
                                   " times, which took " V_SECONDS " s.",
                                   size_words(result->scope, buffer->site), buffer->start,
                                   buffer->times, (double)buffer->nanoseconds / SECONDS(1));
    again->count = buffer->times;
    tally_note(result, again, buffer->site, buffer->last_in);
}

/* Without every call, an object that seems to be left may have been destroyed. */
static void check_sites(const analysis *known, verdict *result, finding_list *drafts)
{
    const object_model *objects = known->objects;
    const call_site *const *sites = wmem_array_get_raw(objects->sites);
    const registered_buffer *const *buffers = wmem_array_get_raw(objects->buffers);

    for (unsigned i = 0; i < wmem_array_get_count(objects->sites); i++) {
        if (!objects->filtered && sites[i]->first_in > sites[i]->process->host->gap_in)
            check_site(result, drafts, sites[i]);
    }
    for (unsigned i = 0; i < wmem_array_get_count(objects->buffers); i++)
        check_buffer(result, drafts, buffers[i]);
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
    if (objects->devx_qps)
        verdict_add_caveat(result, TOPIC_CALLS,
                           "The completions of %u %s made with DEVX could not be seen: the program "
                           "reads them itself.",
                           objects->devx_qps, plurality(objects->devx_qps, "QP", "QPs"));

    finding_list *drafts = finding_list_new(result->scope);
    for (unsigned i = 0; i < wmem_array_get_count(known->call_checks->calls); i++) {
        for (const call_cause *cause = calls[i]->causes; cause; cause = cause->next)
            tally_cause(known, result, drafts, calls[i], cause);
        tally_cause(known, result, drafts, calls[i], calls[i]->unexplained);
    }
    check_sites(known, result, drafts);
}
