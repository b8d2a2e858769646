/* Response times, for each host, class, attribute and method.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include "dissect/mad/mad_decoder.h"

#include <string.h>

typedef struct {
    uint32_t capture_point;
    uint8_t mgmt_class, method;
    uint16_t attr_id;
    unsigned answers, errors, retries;
    int64_t least, most;
    double total;
    wmem_array_t *requests; /* of uint32_t: the frame of each first try */
} srt_row;

typedef struct {
    wmem_allocator_t *scope;
    void *selection;
    keymap *index;
    wmem_array_t *rows; /* of srt_row * */
} srt_state;

static void *create(wmem_allocator_t *scope, bool filtered _U_)
{
    srt_state *state = wmem_new(scope, srt_state);

    *state = (srt_state){scope, ibmad_selection_new(scope, false), keymap_new(scope),
                         wmem_array_new(scope, sizeof(void *))};
    return state;
}

static srt_row *row_of(srt_state *state, const ibmad_tapped *mad)
{
    const mad_frame *frame = mad->frame;
    /* Directed and LID-routed SMPs share a row. */
    uint8_t mgmt_class = mad->mgmt_class == CLASS_SMP_DIRECTED ? CLASS_SMP_LID : mad->mgmt_class;
    const map_key *key =
        KEY(frame->capture_point, (uint64_t)mgmt_class << 8 | frame->request_method,
            frame->request_attribute);
    srt_row *row = keymap_get(state->index, key);

    if (!row) {
        row = wmem_new(state->scope, srt_row);
        *row = (srt_row){frame->capture_point,
                         mgmt_class,
                         frame->request_method,
                         frame->request_attribute,
                         .least = INT64_MAX,
                         .most = INT64_MIN,
                         .requests = wmem_array_new(state->scope, sizeof(uint32_t))};
        keymap_put(state->index, key, row);
        wmem_array_append(state->rows, (const void *)&row, 1);
    }
    return row;
}

static void packet(void *data, const packet_info *pinfo, const void *tapped)
{
    srt_state *state = data;
    const ibmad_tapped *mad = tapped;
    const mad_frame *frame = mad->frame;

    ibmad_selection_add(state->selection, pinfo, tapped);
    if (frame->repeated)
        return;
    if (mad->role == ROLE_REQUEST && frame->first_try == pinfo->num) {
        wmem_array_append_one(row_of(state, mad)->requests, pinfo->num);
    } else if (mad->role == ROLE_REQUEST) {
        row_of(state, mad)->retries++;
    } else if (mad->role == ROLE_RESPONSE && frame->partner) {
        srt_row *row = row_of(state, mad);
        int64_t delay = frame_delay(file_analysis.frames, pinfo, frame);

        row->answers++;
        row->errors += mad->status != 0;
        row->least = MIN(row->least, delay);
        row->most = MAX(row->most, delay);
        row->total += (double)delay;
    }
}

static int compare_rows(const void *a, const void *b)
{
    const srt_row *x = *(const srt_row *const *)a;
    const srt_row *y = *(const srt_row *const *)b;

    if (x->capture_point != y->capture_point)
        return x->capture_point < y->capture_point ? -1 : 1;
    if (x->mgmt_class != y->mgmt_class)
        return x->mgmt_class - y->mgmt_class;
    return x->attr_id != y->attr_id ? x->attr_id - y->attr_id : x->method - y->method;
}

static const report_column columns[] = {
    {"Host", false},    {"Class", false},  {"Attribute", false}, {"Method", false},
    {"Answered", true}, {"Errors", true},  {"Retries", true},    {"Unanswered", true},
    {"Min ms", true},   {"Mean ms", true}, {"Max ms", true},     {0},
};

static void time_cell(report_page *page, const srt_row *row, double nanoseconds)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    report_cell(page, "%s",
                row->answers ? g_ascii_formatd(number, sizeof number, "%.3f", nanoseconds / 1e6)
                             : "-");
}

static void add_row(report_page *page, const srt_row *row)
{
    wmem_allocator_t *scope = report_scope(page);
    const fabric_model *fabric = file_analysis.fabric;
    unsigned unanswered = 0;

    /* A trap needs no answer. */
    for (unsigned i = 0; row->method != METHOD_TRAP && i < wmem_array_get_count(row->requests);
         i++) {
        uint32_t request = *(uint32_t *)wmem_array_index(row->requests, i);

        unanswered +=
            !frame_response(fabric, mad_frame_of(fabric, request)) &&
            !ibmad_answer_may_be_lost(capture_point_by_id(fabric, row->capture_point), request);
    }
    report_cell(page, "%s",
                ibmad_capture_point_name(capture_point_by_id(fabric, row->capture_point)));
    report_cell(page, "%s", ibmad_class_name(scope, row->mgmt_class));
    report_cell(page, "%s", ibmad_attribute_name(scope, row->mgmt_class, row->attr_id));
    report_cell(page, "%s", ibmad_method_name(scope, row->method));
    report_cell(page, "%u", row->answers);
    report_cell(page, "%u", row->errors);
    report_cell(page, "%u", row->retries);
    report_cell(page, "%u", unanswered);
    time_cell(page, row, (double)row->least);
    time_cell(page, row, row->total / MAX(row->answers, 1));
    time_cell(page, row, (double)row->most);
}

static void fill(void *data, report_page *page)
{
    srt_state *state = data;
    unsigned count = file_analysis.fabric ? wmem_array_get_count(state->rows) : 0;
    srt_row **rows = wmem_array_get_raw(state->rows);
    fabric_listing listing = count ? (fabric_listing){.mads = count}
                                   : ibmad_listing(state->selection, report_scope(page));

    if (!ibmad_begin_page(page, &listing))
        return;
    if (!count) {
        report_line(page, "No requests among the MADs.");
        return;
    }
    qsort(rows, count, sizeof(void *), compare_rows);
    report_table(page, NULL, columns);
    for (unsigned i = 0; i < count; i++) {
        if (rows[i]->capture_point < wmem_array_get_count(file_analysis.fabric->capture_points))
            add_row(page, rows[i]);
    }
}

const report_definition ibmad_srt_report = {
    "ibmad,srt", "MAD Response Times", IBMAD_TAP, create, packet, .fill = fill, .columns = columns,
};
