/* What the uverbs reports share: who made the calls, what the capture lacks, and the JSON frame.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_reports.h"

#include "base/keymap.h"

#include <string.h>

enum {
    DEVICES,
    CALLS,
    SITES,
    BUFFERS,
    ERRORS,
    OBJECTS,
    LEAKS,
    PART_COUNT
};

static const uverbs_part *const all_parts[PART_COUNT] = {
    &uverbs_devices, &uverbs_calls,   &uverbs_sites, &uverbs_buffers,
    &uverbs_errors,  &uverbs_objects, &uverbs_leaks};

typedef struct {
    const char *name;
    uint64_t calls, lost;
} host_tally;

struct uverbs_roster {
    wmem_allocator_t *scope;
    wmem_tree_t *hosts; /* by name */
    keymap *origins;
    uint64_t calls, lost, incomplete;
    uint32_t host_count, process_count;
    bool filtered, recorder_filtered;
    const uverbs_part *const *parts;
    unsigned part_count;
    void *states[PART_COUNT];
};

void *uverbs_new_kept_calls(wmem_allocator_t *scope)
{
    return wmem_array_new(scope, sizeof(kept_call));
}

void uverbs_keep_call(wmem_array_t *kept, const uverbs_origin *origin, uint32_t frame_number)
{
    wmem_array_append(kept, &(kept_call){origin, frame_number}, 1);
}

bool uverbs_roster_is_filtered(const uverbs_roster *roster)
{
    return roster->filtered;
}

const char *uverbs_roster_text(const uverbs_roster *roster, wmem_allocator_t *scope)
{
    return wmem_strdup_printf(scope, "%s by %s on %s",
                              text_count(scope, roster->calls, "call", "calls"),
                              text_count(scope, roster->process_count, "process", "processes"),
                              text_count(scope, roster->host_count, "host", "hosts"));
}

bool uverbs_roster_has_gaps(const uverbs_roster *roster)
{
    return roster->lost || roster->incomplete || roster->recorder_filtered;
}

int uverbs_compare_origins(const uverbs_origin *a, const uverbs_origin *b)
{
    int order = strcmp(a->host, b->host);

    if (order == 0)
        order = (a->pid > b->pid) - (a->pid < b->pid);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static uverbs_roster *roster_new(wmem_allocator_t *scope, bool filtered, unsigned first,
                                 unsigned count)
{
    uverbs_roster *roster = wmem_new(scope, uverbs_roster);

    *roster = (uverbs_roster){scope,
                              wmem_tree_new(scope),
                              keymap_new(scope),
                              .filtered = filtered,
                              .parts = &all_parts[first],
                              .part_count = count};
    for (unsigned i = 0; i < count; i++)
        roster->states[i] = roster->parts[i]->create(scope);
    return roster;
}

static host_tally *host_of(uverbs_roster *roster, const char *name)
{
    host_tally *host = wmem_tree_lookup_string(roster->hosts, name, 0);

    if (!host) {
        host = wmem_new(roster->scope, host_tally);
        *host = (host_tally){.name = wmem_strdup(roster->scope, name)};
        wmem_tree_insert_string(roster->hosts, name, host, 0);
    }
    return host;
}

static const uverbs_origin *origin_of(uverbs_roster *roster, const host_tally *host,
                                      const verbs_process *process)
{
    uverbs_origin *origin = keymap_get(roster->origins, KEY(process->number));

    if (!origin) {
        origin = wmem_new(roster->scope, uverbs_origin);
        *origin = (uverbs_origin){
            .host = host->name,
            .program = wmem_strdup(roster->scope, process->program),
            .label = wmem_strdup_printf(roster->scope, "%s[%u]", process->program, process->pid),
            .pid = process->pid,
            .id = process->id,
            .number = ++roster->process_count,
        };
        keymap_put(roster->origins, KEY(process->number), origin);
    }
    return origin;
}

static void packet(void *state, const packet_info *pinfo, const void *data)
{
    uverbs_roster *roster = state;
    const verbs_tapped *tapped = data;
    const verbs_call *call = &tapped->call;
    host_tally *host = host_of(roster, call->host ? call->host : "");

    if (tapped->frame->outcome == OUTCOME_LOST) {
        host->lost += (uint64_t)call->result;
        roster->lost += (uint64_t)call->result;
        return;
    }

    const uverbs_origin *origin = origin_of(roster, host, tapped->frame->process);
    roster->host_count += host->calls++ == 0;
    roster->calls += !tapped->frame->started_in;
    roster->incomplete += call->incomplete;
    roster->recorder_filtered |= call->filtered;
    for (unsigned i = 0; i < roster->part_count; i++)
        roster->parts[i]->packet(roster->states[i], origin, pinfo->num, tapped);
}

static epan_bool note_losses(const void *key _U_, void *value, void *page)
{
    const host_tally *host = value;

    if (host->lost)
        report_line(page, "The recorder lost %s on %s, so this report may be incomplete.",
                    text_count(report_scope(page), host->lost, "record", "records"), host->name);
    return false;
}

static void fill(void *state, report_page *page)
{
    const uverbs_roster *roster = state;

    /* The file has been closed. */
    if (!file_analysis.frames)
        return;
    for (unsigned i = 0; roster->process_count && i < roster->part_count; i++)
        roster->parts[i]->fill(roster->states[i], roster, page);
    if (!roster->process_count)
        report_line(page, "No uverbs calls. Record some with: rdmadump -w FILE -- COMMAND");
    wmem_tree_foreach(roster->hosts, note_losses, page);
    if (roster->incomplete)
        report_line(page, "Cut short or malformed: %s.",
                    text_count(report_scope(page), roster->incomplete, "record", "records"));
    if (roster->recorder_filtered)
        report_line(page, "The recorder was told to leave out some calls.");
}

void uverbs_json_string(json_dumper *json, const char *key, const char *value)
{
    json_dumper_set_member_name(json, key);
    json_dumper_value_string(json, value);
}

void uverbs_json_number(json_dumper *json, const char *key, uint64_t value)
{
    json_dumper_set_member_name(json, key);
    json_dumper_value_anyf(json, "%" PRIu64, value);
}

void uverbs_json_begin_array(json_dumper *json, const char *key)
{
    json_dumper_set_member_name(json, key);
    json_dumper_begin_array(json);
}

void uverbs_json_begin_origin(json_dumper *json, const uverbs_origin *origin)
{
    json_dumper_begin_object(json);
    uverbs_json_string(json, "host", origin->host);
    uverbs_json_string(json, "program", origin->program);
    uverbs_json_number(json, "pid", origin->pid);
    /* As text, since JSON readers round numbers of this size. */
    json_dumper_set_member_name(json, "process");
    json_dumper_value_anyf(json, "\"0x%016" PRIx64 "\"", origin->id);
}

static epan_bool dump_host(const void *key _U_, void *value, void *json)
{
    const host_tally *host = value;

    json_dumper_begin_object(json);
    uverbs_json_string(json, "host", host->name);
    uverbs_json_number(json, "records", host->calls);
    uverbs_json_number(json, "lost_records", host->lost);
    json_dumper_end_object(json);
    return false;
}

static void print_json(void *state, FILE *out)
{
    const uverbs_roster *roster = state;
    wmem_allocator_t *scratch = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK);
    json_dumper json = {.output_file = out, .flags = JSON_DUMPER_FLAGS_PRETTY_PRINT};

    json_dumper_begin_object(&json);
    json_dumper_set_member_name(&json, "complete");
    json_dumper_value_anyf(&json, "%s", uverbs_roster_has_gaps(roster) ? "false" : "true");
    uverbs_json_begin_array(&json, "hosts");
    wmem_tree_foreach(roster->hosts, dump_host, &json);
    json_dumper_end_array(&json);
    for (unsigned i = 0; i < roster->part_count; i++) {
        uverbs_json_begin_array(&json, roster->parts[i]->json_key);
        roster->parts[i]->dump(roster->states[i], scratch, &json);
        json_dumper_end_array(&json);
    }
    json_dumper_end_object(&json);
    json_dumper_finish(&json);
    wmem_destroy_allocator(scratch);
}

static void *create_devices(wmem_allocator_t *scope, bool filtered)
{
    return roster_new(scope, filtered, DEVICES, 1);
}

static void *create_calls(wmem_allocator_t *scope, bool filtered)
{
    return roster_new(scope, filtered, CALLS, ERRORS - CALLS);
}

static void *create_errors(wmem_allocator_t *scope, bool filtered)
{
    return roster_new(scope, filtered, ERRORS, 1);
}

static void *create_objects(wmem_allocator_t *scope, bool filtered)
{
    return roster_new(scope, filtered, OBJECTS, PART_COUNT - OBJECTS);
}

static void *create_json(wmem_allocator_t *scope, bool filtered)
{
    return roster_new(scope, filtered, 0, PART_COUNT);
}

void uverbs_reports_register(void)
{
    static const report_definition reports[] = {
        {"uverbs,devices", "Devices", VERBS_TAP, create_devices, packet, fill,
         .columns = uverbs_device_columns},
        {"uverbs,calls", "Calls", VERBS_TAP, create_calls, packet, fill,
         .columns = uverbs_call_columns},
        {"uverbs,errors", "Errors", VERBS_TAP, create_errors, packet, fill,
         .columns = uverbs_error_columns},
        {"uverbs,objects", "Objects", VERBS_TAP, create_objects, packet, fill,
         .columns = uverbs_object_columns},
        {"uverbs,json", NULL, VERBS_TAP, create_json, packet, .print = print_json},
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(reports); i++)
        report_register(&reports[i]);
}
