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

struct uverbs_totals {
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

bool uverbs_totals_is_filtered(const uverbs_totals *totals)
{
    return totals->filtered;
}

const char *uverbs_totals_text(const uverbs_totals *totals, wmem_allocator_t *scope)
{
    return wmem_strdup_printf(scope, "%s by %s on %s",
                              text_count(scope, totals->calls, "call", "calls"),
                              text_count(scope, totals->process_count, "process", "processes"),
                              text_count(scope, totals->host_count, "host", "hosts"));
}

bool uverbs_totals_has_gaps(const uverbs_totals *totals)
{
    return totals->lost || totals->incomplete || totals->recorder_filtered;
}

int uverbs_compare_origins(const uverbs_origin *a, const uverbs_origin *b)
{
    int order = strcmp(a->host, b->host);

    if (order == 0)
        order = (a->pid > b->pid) - (a->pid < b->pid);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static uverbs_totals *totals_new(wmem_allocator_t *scope, bool filtered, unsigned first,
                                 unsigned count)
{
    uverbs_totals *totals = wmem_new(scope, uverbs_totals);

    *totals = (uverbs_totals){scope,
                              wmem_tree_new(scope),
                              keymap_new(scope),
                              .filtered = filtered,
                              .parts = &all_parts[first],
                              .part_count = count};
    for (unsigned i = 0; i < count; i++)
        totals->states[i] = totals->parts[i]->create(scope);
    return totals;
}

static host_tally *host_of(uverbs_totals *totals, const char *name)
{
    host_tally *host = wmem_tree_lookup_string(totals->hosts, name, 0);

    if (!host) {
        host = wmem_new(totals->scope, host_tally);
        *host = (host_tally){.name = wmem_strdup(totals->scope, name)};
        wmem_tree_insert_string(totals->hosts, name, host, 0);
    }
    return host;
}

static const uverbs_origin *origin_of(uverbs_totals *totals, const host_tally *host,
                                      const verbs_process *process)
{
    uverbs_origin *origin = keymap_get(totals->origins, KEY(process->number));

    if (!origin) {
        origin = wmem_new(totals->scope, uverbs_origin);
        *origin = (uverbs_origin){
            .host = host->name,
            .program = wmem_strdup(totals->scope, process->program),
            .label = wmem_strdup_printf(totals->scope, "%s[%u]", process->program, process->pid),
            .pid = process->pid,
            .id = process->id,
            .number = ++totals->process_count,
        };
        keymap_put(totals->origins, KEY(process->number), origin);
    }
    return origin;
}

static void packet(void *state, const packet_info *pinfo, const void *data)
{
    uverbs_totals *totals = state;
    const verbs_tapped *tapped = data;
    const verbs_call *call = &tapped->call;
    host_tally *host = host_of(totals, call->host ? call->host : "");

    if (tapped->frame->outcome == OUTCOME_LOST) {
        host->lost += (uint64_t)call->result;
        totals->lost += (uint64_t)call->result;
        return;
    }

    const uverbs_origin *origin = origin_of(totals, host, tapped->frame->process);
    totals->host_count += host->calls++ == 0;
    totals->calls += !tapped->frame->started_in;
    totals->incomplete += call->incomplete;
    totals->recorder_filtered |= call->filtered;
    for (unsigned i = 0; i < totals->part_count; i++)
        totals->parts[i]->packet(totals->states[i], origin, pinfo->num, tapped);
}

static wmem_bool note_losses(const void *key _U_, void *value, void *page)
{
    const host_tally *host = value;

    if (host->lost)
        report_line(page, "The recorder lost %s on %s, so this report may be incomplete.",
                    text_count(report_scope(page), host->lost, "record", "records"), host->name);
    return false;
}

static void fill(void *state, report_page *page)
{
    const uverbs_totals *totals = state;

    /* The file has been closed. */
    if (!file_analysis.frames)
        return;
    for (unsigned i = 0; totals->process_count && i < totals->part_count; i++)
        totals->parts[i]->fill(totals->states[i], totals, page);
    if (!totals->process_count)
        report_line(page, "No uverbs calls. Record some with: rdmadump -w FILE -- COMMAND");
    wmem_tree_foreach(totals->hosts, note_losses, page);
    if (totals->incomplete)
        report_line(page, "Cut short or malformed: %s.",
                    text_count(report_scope(page), totals->incomplete, "record", "records"));
    if (totals->recorder_filtered)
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

static wmem_bool dump_host(const void *key _U_, void *value, void *json)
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
    const uverbs_totals *totals = state;
    wmem_allocator_t *scratch = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK);
    json_dumper json = {.output_file = out, .flags = JSON_DUMPER_FLAGS_PRETTY_PRINT};

    json_dumper_begin_object(&json);
    json_dumper_set_member_name(&json, "complete");
    json_dumper_value_anyf(&json, "%s", uverbs_totals_has_gaps(totals) ? "false" : "true");
    uverbs_json_begin_array(&json, "hosts");
    wmem_tree_foreach(totals->hosts, dump_host, &json);
    json_dumper_end_array(&json);
    for (unsigned i = 0; i < totals->part_count; i++) {
        uverbs_json_begin_array(&json, totals->parts[i]->json_key);
        totals->parts[i]->dump(totals->states[i], scratch, &json);
        json_dumper_end_array(&json);
    }
    json_dumper_end_object(&json);
    json_dumper_finish(&json);
    wmem_destroy_allocator(scratch);
}

static void *create_devices(wmem_allocator_t *scope, bool filtered)
{
    return totals_new(scope, filtered, DEVICES, 1);
}

static void *create_calls(wmem_allocator_t *scope, bool filtered)
{
    return totals_new(scope, filtered, CALLS, ERRORS - CALLS);
}

static void *create_errors(wmem_allocator_t *scope, bool filtered)
{
    return totals_new(scope, filtered, ERRORS, 1);
}

static void *create_objects(wmem_allocator_t *scope, bool filtered)
{
    return totals_new(scope, filtered, OBJECTS, PART_COUNT - OBJECTS);
}

static void *create_json(wmem_allocator_t *scope, bool filtered)
{
    return totals_new(scope, filtered, 0, PART_COUNT);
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
