/* -z uverbs,errors: each mistake in a call, each call that never returned and each error event,
 * with its cause. A later frame may show that a failure was a probe, so rows are made only at the
 * end.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_reports.h"

#include "reports/verdict_report.h"

typedef struct {
    const uverbs_origin *origin;
    uint32_t frame_number;
    const char *arguments;
    bool event;
    /* Set in a row */
    const verbs_frame *frame;
    const checked_call *checked; /* NULL for a record that is cut short */
    uint64_t count;
} problem;

typedef struct {
    wmem_allocator_t *scope;
    wmem_array_t *problems; /* in frame order */
} error_report;

const report_column uverbs_error_columns[] = {
    {"Frame", true}, {"Host", false},   {"Process", false}, {"Device", false},
    {"Times", true}, {"Result", false}, {"Call", false},    {0},
};

static void *create(wmem_allocator_t *scope)
{
    error_report *report = wmem_new(scope, error_report);

    *report = (error_report){scope, wmem_array_new(scope, sizeof(problem))};
    return report;
}

static void packet(void *state, const uverbs_origin *origin, uint32_t frame_number,
                   const verbs_tapped *tapped)
{
    error_report *report = state;
    const verbs_call *call = &tapped->call;
    verbs_outcome outcome = tapped->frame->outcome;

    if (!tapped->checked && outcome != OUTCOME_FAILED && outcome != OUTCOME_UNFINISHED)
        return;

    problem found = {origin, frame_number,
                     wmem_strdup(report->scope, call->arguments ? call->arguments : ""),
                     verbs_waits_for_event(call), .count = MAX(call->library.count, 1)};
    wmem_array_append_one(report->problems, found);
}

static const call_cause *causes_of(const problem *row)
{
    return row->checked ? row->checked->causes : NULL;
}

/* One mistake is one row, whichever buffers and objects the calls name. Where the cause is unknown
 * or is the memory limit, the sizes are what the reader needs, so they make rows of their own. */
static const char *row_key(wmem_allocator_t *scope, const problem *found)
{
    const verbs_frame *frame = found->frame;
    const checked_call *checked = found->checked;
    wmem_strbuf_t *key = wmem_strbuf_new(scope, "");
    bool by_arguments = !checked || checked->unexplained;

    wmem_strbuf_append_printf(key, "%u %u %d %s %s", found->origin->number,
                              frame->context->device->number, frame->error, frame->verb,
                              frame->caller ? frame->caller : "");
    for (const call_cause *cause = causes_of(found); cause; cause = cause->next) {
        wmem_strbuf_append_printf(key, "\n%s", cause->key);
        by_arguments |= cause->found && cause->found->kind == FINDING_MEMLOCK;
    }
    if (by_arguments && checked)
        wmem_strbuf_append_printf(key, "\n%u %" PRIx64, frame->context->number, checked->digest);
    if (frame->outcome == OUTCOME_UNFINISHED)
        wmem_strbuf_append_printf(key, "\n%u", found->frame_number);
    return wmem_strbuf_get_str(key);
}

/* Returns problem *, in frame order. */
static wmem_array_t *make_rows(const error_report *report, wmem_allocator_t *scope)
{
    const problem *problems = wmem_array_get_raw(report->problems);
    wmem_array_t *rows = wmem_array_new(scope, sizeof(problem *));
    wmem_map_t *seen = wmem_map_new(scope, wmem_str_hash, g_str_equal);

    for (unsigned i = 0; i < wmem_array_get_count(report->problems); i++) {
        problem found = problems[i];

        found.frame = call_in_frame(file_analysis.objects, found.frame_number);
        found.checked = checked_call_in(file_analysis.call_checks, found.frame_number);
        if (found.frame->returned_in || (found.checked && found.checked->was_probe))
            continue;

        const char *key = row_key(scope, &found);
        problem *row = wmem_map_lookup(seen, key);
        if (row) {
            row->count += found.count;
        } else {
            row = wmem_memdup(scope, &found, sizeof found);
            wmem_map_insert(seen, key, row);
            wmem_array_append(rows, (const void *)&row, 1);
        }
    }
    return rows;
}

static const char *result_text(wmem_allocator_t *scope, const problem *row)
{
    if (row->frame->outcome == OUTCOME_UNFINISHED)
        return "unfinished";
    if (row->frame->outcome == OUTCOME_FAILED)
        return verbs_failure_name(scope, row->frame->error);
    return row->event ? "event" : "accepted";
}

static const char *evidence_text(wmem_allocator_t *scope, const call_cause *cause)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");
    unsigned count;
    const uint32_t *frames = call_cause_evidence(cause, &count);

    for (unsigned i = 0; i < count; i++) {
        const char *lead = plurality(count, " See frame ", " See frames ");
        wmem_strbuf_append_printf(text, "%s%u", i ? ", " : lead, frames[i]);
    }
    wmem_strbuf_append(text, count ? "." : "");
    return wmem_strbuf_get_str(text);
}

static void fill_row(report_page *page, const problem *row)
{
    wmem_allocator_t *scope = report_scope(page);
    const verbs_frame *frame = row->frame;

    report_cell(page, "%u", row->frame_number);
    report_cell(page, "%s", row->origin->host);
    report_cell(page, "%s", row->origin->label);
    report_cell(page, "%s", frame->context->device->name);
    report_cell(page, "%" PRIu64, row->count);
    report_cell(page, "%s", result_text(scope, row));
    report_cell(page, "%s%s%s", frame->verb, row->arguments[0] ? " " : "", row->arguments);
    for (const call_cause *cause = causes_of(row); cause; cause = cause->next)
        report_detail(page, "%s%s", cause->text, evidence_text(scope, cause));
    if (frame->outcome == OUTCOME_UNFINISHED)
        report_detail(page, "No return was recorded: the call hung, or the program ended in it.");
    else if (!causes_of(row))
        report_detail(page, "The capture shows no cause. The kernel's log (dmesg) may.");
    if (row->checked && row->checked->ruled_out)
        report_detail(page, "%s", row->checked->ruled_out);
    if (frame->caller)
        report_detail(page, "Called from %s.", frame->caller);
    if (row->checked && row->checked->got_past_in)
        report_detail(page, "The program got past it in frame %u.", row->checked->got_past_in);
}

/* A program whose every call succeeds can still fail, and only the verdict says why. */
static bool is_beyond_calls(const finding *found)
{
    finding_topic topic = finding_kinds[found->kind].topic;

    return found->severity >= SEVERITY_WARNING &&
           (topic == TOPIC_CALLS || topic == TOPIC_CONNECTIONS || topic == TOPIC_COMPLETIONS ||
            topic == TOPIC_HOSTS) &&
           !(finding_kinds[found->kind].expert &&
             checked_call_in(file_analysis.call_checks, found->frame));
}

static void fill_other_findings(report_page *page, const verdict *whole)
{
    for (unsigned i = 0; i < whole->ranked_count; i++) {
        const finding *found = whole->ranked[i];

        if (is_beyond_calls(found))
            report_line(page, "%s %s, frame %u, %s: %s", severity_name(found->severity),
                        finding_kinds[found->kind].name, found->frame,
                        verdict_places(report_scope(page), found), found->text);
    }
}

static void fill_not_judged(report_page *page, const verdict *whole)
{
    static const finding_topic topics[] = {TOPIC_HOSTS, TOPIC_CONNECTIONS, TOPIC_COMPLETIONS};
    wmem_strbuf_t *names = wmem_strbuf_new(report_scope(page), "");

    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        if (!whole->topics[topics[i]].judged)
            wmem_strbuf_append_printf(names, "%s, ", finding_topics[topics[i]].name);
    }
    report_line(page, "Not judged here: %sthe wire and the fabric. See -z rdma,verdict.",
                wmem_strbuf_get_str(names));
}

static void fill(void *state, const uverbs_totals *totals, report_page *page)
{
    wmem_allocator_t *scope = report_scope(page);
    wmem_array_t *list = make_rows(state, scope);
    problem *const *rows = wmem_array_get_raw(list);
    const verdict *whole = file_verdict();
    uint64_t total = 0, others = 0;

    for (unsigned i = 0; i < wmem_array_get_count(list); i++)
        total += rows[i]->count;
    for (unsigned i = 0; i < whole->ranked_count; i++)
        others += is_beyond_calls(whole->ranked[i]);

    const char *none = others ? "No call failed" : "No errors";
    report_line(page, "%s in %s.", total ? text_count(scope, total, "error", "errors") : none,
                uverbs_totals_text(totals, scope));
    report_table(page, NULL, uverbs_error_columns);
    for (unsigned i = 0; i < wmem_array_get_count(list); i++)
        fill_row(page, rows[i]);
    /* These are about the whole capture, which a filter cannot divide. */
    if (others && uverbs_totals_is_filtered(totals))
        report_line(page, "The whole capture has %s beyond failed calls.",
                    text_count(scope, others, "finding", "findings"));
    else
        fill_other_findings(page, whole);
    fill_not_judged(page, whole);
}

static void dump_cause(json_dumper *json, const call_cause *cause)
{
    unsigned count;
    const uint32_t *frames = call_cause_evidence(cause, &count);

    json_dumper_begin_object(json);
    uverbs_json_string(json, "kind", call_cause_name(cause));
    uverbs_json_string(json, "text", cause->text);
    uverbs_json_begin_array(json, "evidence");
    for (unsigned i = 0; i < count; i++)
        json_dumper_value_anyf(json, "%u", frames[i]);
    json_dumper_end_array(json);
    json_dumper_end_object(json);
}

static void dump(void *state, wmem_allocator_t *scratch, json_dumper *json)
{
    wmem_array_t *list = make_rows(state, scratch);
    problem *const *rows = wmem_array_get_raw(list);

    for (unsigned i = 0; i < wmem_array_get_count(list); i++) {
        const problem *row = rows[i];

        uverbs_json_begin_origin(json, row->origin);
        uverbs_json_string(json, "device", row->frame->context->device->name);
        uverbs_json_number(json, "frame", row->frame_number);
        uverbs_json_number(json, "count", row->count);
        uverbs_json_string(json, "verb", row->frame->verb);
        uverbs_json_string(json, "arguments", row->arguments);
        uverbs_json_string(json, "caller", row->frame->caller);
        uverbs_json_string(json, "result", result_text(scratch, row));
        uverbs_json_number(json, "errno", (uint32_t)row->frame->error);
        uverbs_json_begin_array(json, "findings");
        for (const call_cause *cause = causes_of(row); cause; cause = cause->next)
            dump_cause(json, cause);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
}

const uverbs_part uverbs_errors = {"errors", create, packet, fill, dump};
