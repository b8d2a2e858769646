/* -z uverbs,objects: how many objects each process had at once, and which it never destroyed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_reports.h"

#include "base/keymap.h"

#include <string.h>

/* The text report names this many of a row's leftovers; JSON has them all. */
#define LEFTOVERS_TO_NAME 5

/* The objects of one type that one process has on one device. */
typedef struct {
    const uverbs_origin *origin;
    const char *device;
    verbs_type type;
    uint64_t created, destroyed, peak;
    uint64_t bytes, peak_bytes;
    GQueue alive;
} object_tally;

typedef struct {
    object_tally *tally;
    verbs_object shown; /* only the members that verbs_object_text() reads */
    uint64_t bytes;
    GList link;
} live_object;

typedef struct {
    wmem_allocator_t *scope;
    keymap *tallies;    /* process, device, type */
    keymap *alive;      /* type, life */
    wmem_array_t *rows; /* object_tally * */
} object_report;

const report_column uverbs_object_columns[] = {
    {"Host", false},
    {"Process", false},
    {"Device", false},
    {"Object", false},
    {"Created", true},
    {"Destroyed", true},
    {"Peak", true},
    {"Left", true},
    {"Peak bytes", true},
    {"Bytes left", true},
    {"Never destroyed", false},
    {0},
};

static void *create(wmem_allocator_t *scope)
{
    object_report *report = wmem_new(scope, object_report);

    *report = (object_report){scope, keymap_new(scope), keymap_new(scope),
                              wmem_array_new(scope, sizeof(object_tally *))};
    return report;
}

static object_tally *tally_of(object_report *report, const uverbs_origin *origin,
                              const verbs_object *object)
{
    const verbs_device *device = object->context->device;
    const map_key *key = KEY(origin->number, device->number, object->type);
    object_tally *tally = keymap_get(report->tallies, key);

    if (!tally) {
        tally = wmem_new(report->scope, object_tally);
        *tally =
            (object_tally){origin, wmem_strdup(report->scope, device->name), .type = object->type};
        keymap_put(report->tallies, key, tally);
        wmem_array_append_one(report->rows, tally);
    }
    return tally;
}

static live_object *find_alive(const object_report *report, const verbs_object *object)
{
    return object ? keymap_get(report->alive, KEY(object->type, object->life)) : NULL;
}

static void resize(live_object *live, uint64_t bytes)
{
    object_tally *tally = live->tally;

    tally->bytes += bytes - live->bytes;
    tally->peak_bytes = MAX(tally->peak_bytes, tally->bytes);
    live->bytes = bytes;
}

static void add_alive(object_report *report, object_tally *tally, const verbs_object *object)
{
    live_object *live = wmem_new(report->scope, live_object);

    *live =
        (live_object){tally,
                      {object->type, object->handle, object->life, .created_in = object->created_in,
                       .length = object->length, .qpn = object->qpn, .qp_type = object->qp_type},
                      .link.data = live};
    keymap_put(report->alive, KEY(object->type, object->life), live);
    g_queue_push_tail_link(&tally->alive, &live->link);
    tally->created++;
    tally->peak = MAX(tally->peak, tally->alive.length);
    /* Implicit on-demand paging registers the whole address space. */
    resize(live, object->length == UINT64_MAX ? 0 : object->length);
}

static void remove_alive(object_report *report, live_object *live)
{
    resize(live, 0);
    g_queue_unlink(&live->tally->alive, &live->link);
    keymap_remove(report->alive, KEY(live->shown.type, live->shown.life));
    wmem_free(report->scope, live);
}

static void packet(void *state, const uverbs_origin *origin, uint32_t frame_number _U_,
                   const verbs_tapped *tapped)
{
    object_report *report = state;
    const verbs_frame *frame = tapped->frame;
    const verbs_call *call = &tapped->call;
    live_object *ended = find_alive(report, frame->made ? frame->displaced : frame->destroyed);

    if (frame->destroyed)
        (ended ? ended->tally : tally_of(report, origin, frame->destroyed))->destroyed++;
    if (ended)
        remove_alive(report, ended);
    if (frame->made && !verbs_is_descriptor(frame->made->type))
        add_alive(report, tally_of(report, origin, frame->made), frame->made);
    if (call->verb == VERB_REREG_MR && frame->outcome == OUTCOME_SUCCEEDED &&
        HAS_BITS(call->mr.rereg_flags, REREG_TRANSLATION) && call->mr.length.seen) {
        live_object *region = find_alive(report, verbs_object_of(frame, VERBS_MR));
        if (region)
            resize(region, call->mr.length.number);
    }
}

static int compare_tallies(const void *left, const void *right)
{
    const object_tally *a = *(object_tally *const *)left, *b = *(object_tally *const *)right;
    int order = uverbs_compare_origins(a->origin, b->origin);

    if (order == 0)
        order = strcmp(a->device, b->device);
    return order ? order : (int)a->type - (int)b->type;
}

static object_tally *const *sorted_rows(const object_report *report)
{
    wmem_array_sort(report->rows, compare_tallies);
    return wmem_array_get_raw(report->rows);
}

static const char *leftovers_text(wmem_allocator_t *scope, const object_tally *row)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");
    unsigned named = 0;

    for (const GList *link = row->alive.head; link && named < LEFTOVERS_TO_NAME;
         link = link->next) {
        const live_object *live = link->data;
        const char *lead = link->next ? "from frames " : "from frame ";
        wmem_strbuf_append_printf(text, "%s%u", named++ ? ", " : lead, live->shown.created_in);
    }
    if (row->alive.length > named)
        wmem_strbuf_append_printf(text, " and %u more", row->alive.length - named);
    return wmem_strbuf_get_str(text);
}

static void fill(void *state, const uverbs_roster *roster, report_page *page)
{
    const object_report *report = state;
    wmem_allocator_t *scope = report_scope(page);
    object_tally *const *rows = sorted_rows(report);
    uint64_t created = 0, left = 0;

    for (unsigned i = 0; i < wmem_array_get_count(report->rows); i++) {
        created += rows[i]->created;
        left += rows[i]->alive.length;
    }
    report_line(page, "%s created in %s; %" PRIu64 " %s.",
                uverbs_count_text(scope, created, "object", "objects"),
                uverbs_roster_text(roster, scope), left,
                uverbs_roster_has_gaps(roster) ? "not seen to be destroyed" : "never destroyed");
    report_table(page, NULL, uverbs_object_columns);
    for (unsigned i = 0; i < wmem_array_get_count(report->rows); i++) {
        const object_tally *row = rows[i];
        report_cell(page, "%s", row->origin->host);
        report_cell(page, "%s", row->origin->label);
        report_cell(page, "%s", row->device);
        report_cell(page, "%s", verbs_type_name(row->type));
        report_cell(page, "%" PRIu64, row->created);
        report_cell(page, "%" PRIu64, row->destroyed);
        report_cell(page, "%" PRIu64, row->peak);
        report_cell(page, "%u", row->alive.length);
        report_cell(page, row->type == VERBS_MR ? "%" PRIu64 : "-", row->peak_bytes);
        report_cell(page, row->type == VERBS_MR ? "%" PRIu64 : "-", row->bytes);
        report_cell(page, "%s", leftovers_text(scope, row));
    }
}

static void dump_leftover(json_dumper *json, wmem_allocator_t *scratch, const live_object *live)
{
    json_dumper_begin_object(json);
    uverbs_json_number(json, "frame", live->shown.created_in);
    uverbs_json_number(json, "index", live->shown.life);
    uverbs_json_number(json, "handle", live->shown.handle);
    uverbs_json_number(json, "bytes", live->bytes);
    uverbs_json_string(json, "text", verbs_object_text(scratch, &live->shown));
    json_dumper_end_object(json);
}

static void dump(void *state, wmem_allocator_t *scratch, json_dumper *json)
{
    const object_report *report = state;
    object_tally *const *rows = sorted_rows(report);

    for (unsigned i = 0; i < wmem_array_get_count(report->rows); i++) {
        const object_tally *row = rows[i];
        uverbs_json_begin_origin(json, row->origin);
        uverbs_json_string(json, "device", row->device);
        uverbs_json_string(json, "type", verbs_type_abbrev(row->type));
        uverbs_json_number(json, "created", row->created);
        uverbs_json_number(json, "destroyed", row->destroyed);
        uverbs_json_number(json, "peak", row->peak);
        uverbs_json_number(json, "peak_bytes", row->peak_bytes);
        uverbs_json_begin_array(json, "never_destroyed");
        for (const GList *link = row->alive.head; link; link = link->next)
            dump_leftover(json, scratch, link->data);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
}

const uverbs_part uverbs_objects = {"objects", create, packet, fill, dump};
