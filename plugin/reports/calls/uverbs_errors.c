/* -z uverbs,errors: each call that failed or never returned, and each error event, with its cause.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_reports.h"

#include "base/keymap.h"

/* A copy of a call_cause. */
typedef struct shown_cause {
    const char *kind, *text;
    const uint32_t *evidence_in;
    unsigned evidence_count;
    struct shown_cause *next;
} shown_cause;

typedef struct {
    const uverbs_origin *origin;
    const char *verb, *device, *arguments;
    verbs_outcome outcome;
    int32_t error;
    bool event;
    uint32_t frame_number;
    uint64_t count; /* 0 once an unfinished call has returned */
    shown_cause *causes;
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

static const call_cause *causes_of(const verbs_tapped *tapped)
{
    return tapped->checked ? tapped->checked->causes : NULL;
}

static shown_cause *copy_cause(wmem_allocator_t *scope, const call_cause *cause)
{
    shown_cause *copy = wmem_new(scope, shown_cause);

    *copy = (shown_cause){call_cause_name(cause), .text = wmem_strdup(scope, cause->text)};
    /* The first frame is the call's own. */
    if (cause->found && wmem_array_get_count(cause->found->frames) > 1) {
        copy->evidence_count = wmem_array_get_count(cause->found->frames) - 1;
        copy->evidence_in = wmem_memdup(scope, wmem_array_index(cause->found->frames, 1),
                                        copy->evidence_count * sizeof(uint32_t));
    }
    return copy;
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
    shown_cause **end = &row->causes;
    for (const call_cause *from = causes_of(tapped); from; from = from->next) {
        *end = copy_cause(scope, from);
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
    for (const call_cause *cause = causes_of(tapped); cause; cause = cause->next)
        g_string_append_printf(key, "\n%s", cause->text);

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
    } else if (frame->outcome == OUTCOME_FAILED || causes_of(tapped)) {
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

static const char *evidence_text(wmem_allocator_t *scope, const shown_cause *cause)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");

    for (unsigned i = 0; i < cause->evidence_count; i++) {
        const char *lead = cause->evidence_count > 1 ? " See frames " : " See frame ";
        wmem_strbuf_append_printf(text, "%s%u", i ? ", " : lead, cause->evidence_in[i]);
    }
    wmem_strbuf_append(text, cause->evidence_count ? "." : "");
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
    for (const shown_cause *cause = row->causes; cause; cause = cause->next)
        report_detail(page, "%s%s", cause->text, evidence_text(scope, cause));
    if (row->outcome == OUTCOME_UNFINISHED)
        report_detail(page, "No return was recorded: the call hung, or the program ended in it.");
    else if (!row->causes)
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

static void dump_cause(json_dumper *json, const shown_cause *cause)
{
    json_dumper_begin_object(json);
    uverbs_json_string(json, "kind", cause->kind);
    uverbs_json_string(json, "text", cause->text);
    uverbs_json_begin_array(json, "evidence");
    for (unsigned i = 0; i < cause->evidence_count; i++)
        json_dumper_value_anyf(json, "%u", cause->evidence_in[i]);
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
        for (const shown_cause *cause = row->causes; cause; cause = cause->next)
            dump_cause(json, cause);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
}

const uverbs_part uverbs_errors = {"errors", create, packet, fill, dump};
