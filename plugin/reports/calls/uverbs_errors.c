/* -z uverbs,errors: each call that failed or never returned, and each error event, with its cause.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_reports.h"

#include "base/keymap.h"

typedef struct {
    const uverbs_origin *origin;
    const char *verb, *device, *arguments;
    verbs_outcome outcome;
    int32_t error;
    bool event;
    uint32_t frame_number;
    uint64_t count; /* 0 once an unfinished call has returned */
    verbs_finding *findings;
} problem;

typedef struct {
    wmem_allocator_t *scope;
    wmem_tree_t *seen;  /* all that a row shows: a retry loop makes one row */
    keymap *running;    /* frame: its unfinished call */
    wmem_array_t *rows; /* problem *, in frame order */
} error_report;

const report_column uverbs_error_columns[] = {
    {"Frame", true}, {"Host", false},   {"Process", false}, {"Device", false},
    {"Times", true}, {"Result", false}, {"Call", false},    {0},
};

static void *create(wmem_allocator_t *scope)
{
    error_report *report = wmem_new(scope, error_report);

    *report = (error_report){scope, wmem_tree_new(scope), keymap_new(scope),
                             wmem_array_new(scope, sizeof(problem *))};
    return report;
}

static problem *add_problem(error_report *report, const uverbs_origin *origin,
                            uint32_t frame_number, const verbs_tapped *tapped)
{
    wmem_allocator_t *scope = report->scope;
    const verbs_call *call = &tapped->call;
    problem *row = wmem_new(scope, problem);

    *row = (problem){
        .origin = origin,
        .verb = wmem_strdup(scope, call->name ? call->name : "unknown"),
        .device = wmem_strdup(scope, tapped->frame->context->device->name),
        .arguments = wmem_strdup(scope, call->arguments ? call->arguments : ""),
        .outcome = tapped->frame->outcome,
        .error = call->error,
        .event = verbs_waits_for_event(call),
        .frame_number = frame_number,
    };
    verbs_finding **end = &row->findings;
    for (const verbs_finding *from = tapped->frame->findings; from; from = from->next) {
        *end = wmem_memdup(scope, from, sizeof *from);
        (*end)->text = wmem_strdup(scope, from->text);
        end = &(*end)->next;
    }
    wmem_array_append_one(report->rows, row);
    return row;
}

static void count_problem(error_report *report, const uverbs_origin *origin, uint32_t frame_number,
                          const verbs_tapped *tapped)
{
    const verbs_call *call = &tapped->call;
    GString *key = g_string_new(NULL);

    g_string_printf(key, "%u\n%u\n%d\n%s\n%s", origin->number,
                    tapped->frame->context->device->number, call->error,
                    call->name ? call->name : "", call->arguments ? call->arguments : "");
    for (const verbs_finding *finding = tapped->frame->findings; finding; finding = finding->next)
        g_string_append_printf(key, "\n%s", finding->text);

    problem *row = wmem_tree_lookup_string(report->seen, key->str, 0);
    if (!row) {
        row = add_problem(report, origin, frame_number, tapped);
        wmem_tree_insert_string(report->seen, key->str, row, 0);
    }
    row->count++;
    g_string_free(key, true);
}

static void packet(void *state, const uverbs_origin *origin, uint32_t frame_number,
                   const verbs_tapped *tapped)
{
    error_report *report = state;
    const verbs_frame *frame = tapped->frame;
    problem *running = keymap_get(report->running, KEY(frame->started_in));

    if (running)
        running->count = 0;
    if (frame->outcome == OUTCOME_UNFINISHED) {
        running = add_problem(report, origin, frame_number, tapped);
        running->count = 1;
        keymap_put(report->running, KEY(frame_number), running);
    } else if (frame->outcome == OUTCOME_FAILED || frame->findings) {
        count_problem(report, origin, frame_number, tapped);
    }
}

static const char *result_text(wmem_allocator_t *scope, const problem *row)
{
    if (row->outcome == OUTCOME_UNFINISHED)
        return "unfinished";
    if (row->error)
        return verbs_errno_name(scope, row->error);
    return row->event ? "event" : "accepted";
}

static const char *evidence_text(wmem_allocator_t *scope, const verbs_finding *finding)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");

    for (unsigned i = 0; i < VERBS_MAX_EVIDENCE && finding->evidence_in[i]; i++) {
        const char *lead = finding->evidence_in[1] ? " See frames " : " See frame ";
        wmem_strbuf_append_printf(text, "%s%u", i ? ", " : lead, finding->evidence_in[i]);
    }
    wmem_strbuf_append(text, finding->evidence_in[0] ? "." : "");
    return wmem_strbuf_get_str(text);
}

static void fill_row(report_page *page, const problem *row)
{
    wmem_allocator_t *scope = report_scope(page);

    report_cell(page, "%u", row->frame_number);
    report_cell(page, "%s", row->origin->host);
    report_cell(page, "%s", row->origin->label);
    report_cell(page, "%s", row->device);
    report_cell(page, "%" PRIu64, row->count);
    report_cell(page, "%s", result_text(scope, row));
    report_cell(page, "%s%s%s", row->verb, row->arguments[0] ? " " : "", row->arguments);
    for (const verbs_finding *finding = row->findings; finding; finding = finding->next)
        report_detail(page, "%s%s", finding->text, evidence_text(scope, finding));
    if (row->outcome == OUTCOME_UNFINISHED)
        report_detail(page, "No return was recorded: the call hung, or the program ended in it.");
    else if (!row->findings)
        report_detail(page, "The capture shows no cause. The kernel's log (dmesg) may.");
}

static void fill(void *state, const uverbs_roster *roster, report_page *page)
{
    const error_report *report = state;
    wmem_allocator_t *scope = report_scope(page);
    problem *const *rows = wmem_array_get_raw(report->rows);
    uint64_t total = 0;

    for (unsigned i = 0; i < wmem_array_get_count(report->rows); i++)
        total += rows[i]->count;
    report_line(page, "%s in %s.",
                total ? uverbs_count_text(scope, total, "error", "errors") : "No errors",
                uverbs_roster_text(roster, scope));
    report_table(page, NULL, uverbs_error_columns);
    for (unsigned i = 0; i < wmem_array_get_count(report->rows); i++) {
        if (rows[i]->count)
            fill_row(page, rows[i]);
    }
}

static void dump_finding(json_dumper *json, const verbs_finding *finding)
{
    json_dumper_begin_object(json);
    uverbs_json_string(json, "kind", verbs_why_name(finding->why));
    uverbs_json_string(json, "text", finding->text);
    uverbs_json_begin_array(json, "evidence");
    for (unsigned i = 0; i < VERBS_MAX_EVIDENCE && finding->evidence_in[i]; i++)
        json_dumper_value_anyf(json, "%u", finding->evidence_in[i]);
    json_dumper_end_array(json);
    json_dumper_end_object(json);
}

static void dump(void *state, wmem_allocator_t *scratch, json_dumper *json)
{
    const error_report *report = state;
    problem *const *rows = wmem_array_get_raw(report->rows);

    for (unsigned i = 0; i < wmem_array_get_count(report->rows); i++) {
        const problem *row = rows[i];
        if (!row->count)
            continue;
        uverbs_json_begin_origin(json, row->origin);
        uverbs_json_string(json, "device", row->device);
        uverbs_json_number(json, "frame", row->frame_number);
        uverbs_json_number(json, "count", row->count);
        uverbs_json_string(json, "verb", row->verb);
        uverbs_json_string(json, "arguments", row->arguments);
        uverbs_json_string(json, "result", result_text(scratch, row));
        uverbs_json_number(json, "errno", (uint32_t)row->error);
        uverbs_json_begin_array(json, "findings");
        for (const verbs_finding *finding = row->findings; finding; finding = finding->next)
            dump_finding(json, finding);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
}

const uverbs_part uverbs_errors = {"errors", create, packet, fill, dump};
