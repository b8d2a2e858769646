/* -z uverbs,calls: how often each process used each verb, with what result and for how long.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_reports.h"

#include "base/keymap.h"

#include <string.h>

typedef struct {
    const uverbs_origin *origin;
    const char *verb;
    uint64_t calls, routine;
    uint64_t total_ns, longest_ns;
    wmem_array_t *open_in; /* frames whose outcome a later frame may change */
} verb_tally;

typedef struct {
    wmem_allocator_t *scope;
    keymap *verbs_of;   /* process: a tree of its tallies, by verb */
    wmem_array_t *rows; /* verb_tally * */
} call_report;

const report_column uverbs_call_columns[] = {
    {"Host", false},
    {"Process", false},
    {"Verb", false},
    {"Calls", true},
    {"Errors", true},
    {"Routine", true},
    {"Unfinished", true},
    {"Total ms", true},
    {"Mean µs", true},
    {"Longest µs", true},
    {0},
};

static void *create(wmem_allocator_t *scope)
{
    call_report *report = wmem_new(scope, call_report);

    *report = (call_report){scope, keymap_new(scope), wmem_array_new(scope, sizeof(verb_tally *))};
    return report;
}

static verb_tally *tally_of(call_report *report, const uverbs_origin *origin, const char *verb)
{
    wmem_tree_t *verbs = keymap_get(report->verbs_of, KEY(origin->number));

    if (!verbs) {
        verbs = wmem_tree_new(report->scope);
        keymap_put(report->verbs_of, KEY(origin->number), verbs);
    }
    verb_tally *tally = wmem_tree_lookup_string(verbs, verb, 0);
    if (!tally) {
        tally = wmem_new(report->scope, verb_tally);
        *tally = (verb_tally){origin, .verb = wmem_strdup(report->scope, verb),
                              .open_in = wmem_array_new(report->scope, sizeof(uint32_t))};
        wmem_tree_insert_string(verbs, verb, tally, 0);
        wmem_array_append_one(report->rows, tally);
    }
    return tally;
}

static void packet(void *state, const uverbs_origin *origin, uint32_t frame_number,
                   const verbs_tapped *tapped)
{
    call_report *report = state;
    const verbs_call *call = &tapped->call;
    verb_tally *tally = tally_of(report, origin, call->name ? call->name : "unknown");
    verbs_outcome outcome = tapped->frame->outcome;

    if (call->unfinished || outcome == OUTCOME_FAILED)
        wmem_array_append_one(tally->open_in, frame_number);
    if (call->unfinished)
        return;
    tally->calls++;
    tally->routine += outcome == OUTCOME_ROUTINE;
    tally->total_ns += call->duration;
    tally->longest_ns = MAX(tally->longest_ns, call->duration);
}

typedef struct {
    uint64_t calls, errors, routine, unfinished;
} outcome_counts;

static outcome_counts outcomes_of(const verb_tally *row)
{
    const uint32_t *frames = wmem_array_get_raw(row->open_in);
    outcome_counts counts = {row->calls, .routine = row->routine};

    for (unsigned i = 0; i < wmem_array_get_count(row->open_in); i++) {
        const verbs_frame *frame = call_in_frame(file_analysis.objects, frames[i]);
        const checked_call *checked = checked_call_in(file_analysis.call_checks, frames[i]);

        if (frame->outcome != OUTCOME_FAILED)
            counts.unfinished += !frame->returned_in;
        else if (checked && checked->was_probe)
            counts.routine++;
        else
            counts.errors++;
    }
    counts.calls += counts.unfinished;
    return counts;
}

/* Within a process, what took longest comes first. */
static int compare_tallies(const void *left, const void *right)
{
    const verb_tally *a = *(verb_tally *const *)left, *b = *(verb_tally *const *)right;
    int order = uverbs_compare_origins(a->origin, b->origin);

    if (order == 0)
        order = (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
    return order ? order : strcmp(a->verb, b->verb);
}

static verb_tally *const *sorted_rows(const call_report *report)
{
    wmem_array_sort(report->rows, compare_tallies);
    return wmem_array_get_raw(report->rows);
}

static void fill(void *state, const uverbs_totals *totals, report_page *page)
{
    const call_report *report = state;
    verb_tally *const *rows = sorted_rows(report);

    report_line(page, "%s.", uverbs_totals_text(totals, report_scope(page)));
    report_table(page, NULL, uverbs_call_columns);
    for (unsigned i = 0; i < wmem_array_get_count(report->rows); i++) {
        const verb_tally *row = rows[i];
        outcome_counts counts = outcomes_of(row);
        uint64_t timed = counts.calls - counts.unfinished;
        report_cell(page, "%s", row->origin->host);
        report_cell(page, "%s", row->origin->label);
        report_cell(page, "%s", row->verb);
        report_cell(page, "%" PRIu64, counts.calls);
        report_cell(page, "%" PRIu64, counts.errors);
        report_cell(page, "%" PRIu64, counts.routine);
        report_cell(page, "%" PRIu64, counts.unfinished);
        report_cell(page, timed ? "%.3f" : "-", (double)row->total_ns / NS_PER_MS);
        report_cell(page, timed ? "%.1f" : "-",
                    (double)row->total_ns / (double)MAX(timed, 1) / NS_PER_US);
        report_cell(page, timed ? "%.1f" : "-", (double)row->longest_ns / NS_PER_US);
    }
}

static void dump(void *state, wmem_allocator_t *scratch _U_, json_dumper *json)
{
    const call_report *report = state;
    verb_tally *const *rows = sorted_rows(report);

    for (unsigned i = 0; i < wmem_array_get_count(report->rows); i++) {
        const verb_tally *row = rows[i];
        outcome_counts counts = outcomes_of(row);
        uverbs_json_begin_origin(json, row->origin);
        uverbs_json_string(json, "verb", row->verb);
        uverbs_json_number(json, "calls", counts.calls);
        uverbs_json_number(json, "errors", counts.errors);
        uverbs_json_number(json, "routine", counts.routine);
        uverbs_json_number(json, "unfinished", counts.unfinished);
        uverbs_json_number(json, "total_ns", row->total_ns);
        uverbs_json_number(json, "longest_ns", row->longest_ns);
        json_dumper_end_object(json);
    }
}

const uverbs_part uverbs_calls = {"calls", create, packet, fill, dump};
