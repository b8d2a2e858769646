/* -z uverbs,objects: how many objects each process had at once, and which it never destroyed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_reports.h"

#include "model/objects/call_sites.h"

#include <string.h>

/* The text report names this many of a row's leftovers; JSON has them all. */
#define LEFTOVERS_TO_NAME 5

/* The objects of one type that one process has on one device. */
typedef struct {
    const uverbs_origin *origin;
    const char *device;
    verbs_type type;
    uint64_t created, destroyed;
    uint64_t held, peak, held_bytes, peak_bytes; /* closing a context frees what it holds */
    GQueue left;                                 /* never destroyed, though perhaps freed */
    uint64_t bytes_left;
} object_tally;

typedef struct live_object {
    object_tally *tally;
    const verbs_object *object;
    uint64_t bytes;
    bool freed;
    GList link;
    struct live_object *made_before; /* in the same context */
} live_object;

typedef struct {
    wmem_allocator_t *scope;
    keymap *tallies;    /* process, device, type */
    keymap *alive;      /* type, life */
    keymap *last_made;  /* context */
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

static object_tally *tally_of(object_report *report, const uverbs_origin *origin,
                              const verbs_object *object)
{
    const verbs_device *device = object->context->device;
    const map_key *key = KEY(origin->number, device->number, object->type);
    object_tally *tally = keymap_get(report->tallies, key);

    if (!tally) {
        tally = wmem_new(report->scope, object_tally);
        *tally = (object_tally){origin, device->name, .type = object->type};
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

    tally->bytes_left += bytes - live->bytes;
    if (!live->freed)
        tally->held_bytes += bytes - live->bytes;
    tally->peak_bytes = MAX(tally->peak_bytes, tally->held_bytes);
    live->bytes = bytes;
}

static void add_alive(object_report *report, object_tally *tally, const verbs_object *object)
{
    live_object *live = wmem_new(report->scope, live_object);
    const map_key *context = KEY(object->context->number);

    *live = (live_object){tally, object, .link.data = live};
    if (object->type != VERBS_CM_ID) {
        live->made_before = keymap_get(report->last_made, context);
        keymap_put(report->last_made, context, live);
    }
    keymap_put(report->alive, KEY(object->type, object->life), live);
    g_queue_push_tail_link(&tally->left, &live->link);
    tally->created++;
    tally->held++;
    tally->peak = MAX(tally->peak, tally->held);
    resize(live, object->site->bytes);
}

static void set_freed(live_object *live)
{
    if (live->freed)
        return;
    live->freed = true;
    live->tally->held--;
    live->tally->held_bytes -= live->bytes;
}

static void remove_alive(object_report *report, live_object *live)
{
    set_freed(live);
    resize(live, 0);
    g_queue_unlink(&live->tally->left, &live->link);
    keymap_remove(report->alive, KEY(live->object->type, live->object->life));
}

static void close_context(object_report *report, const verbs_context *context)
{
    for (live_object *live = keymap_get(report->last_made, KEY(context->number)); live;
         live = live->made_before)
        set_freed(live);
    keymap_remove(report->last_made, KEY(context->number));
}

/* `origin` is NULL for a frame that the filter left out. */
static void follow(object_report *report, const verbs_frame *frame, const uverbs_origin *origin)
{
    live_object *ended = find_alive(report, frame->made ? frame->displaced : frame->destroyed);
    live_object *resized = find_alive(report, frame->resized);

    if (frame->destroyed && (ended || origin))
        (ended ? ended->tally : tally_of(report, origin, frame->destroyed))->destroyed++;
    if (ended)
        remove_alive(report, ended);
    if (origin && frame->made && !verbs_is_descriptor(frame->made->type))
        add_alive(report, tally_of(report, origin, frame->made), frame->made);
    if (resized)
        resize(resized, frame->new_length);
    if (frame->closes)
        close_context(report, frame->context);
}

static void packet(void *state, const uverbs_origin *origin, uint32_t frame_number,
                   const verbs_tapped *tapped)
{
    if (tapped->frame->made || tapped->frame->destroyed)
        uverbs_keep_call(state, origin, frame_number);
}

static int compare_tallies(const void *left, const void *right)
{
    const object_tally *a = *(object_tally *const *)left, *b = *(object_tally *const *)right;
    int order = uverbs_compare_origins(a->origin, b->origin);

    if (order == 0)
        order = strcmp(a->device, b->device);
    return order ? order : (int)a->type - (int)b->type;
}

/* The filter picks objects by the frames that made them. Their ends count wherever they are.
 * Returns object_tally *. */
static wmem_array_t *make_rows(wmem_array_t *kept, wmem_allocator_t *scope)
{
    object_report report = {scope, keymap_new(scope), keymap_new(scope), keymap_new(scope),
                            wmem_array_new(scope, sizeof(object_tally *))};
    const numbered_call *calls = wmem_array_get_raw(file_analysis.objects->frames);
    const kept_call *passed = wmem_array_get_raw(kept);
    unsigned next = 0;

    for (unsigned i = 0; i < wmem_array_get_count(file_analysis.objects->frames); i++) {
        const uverbs_origin *origin = NULL;

        for (; next < wmem_array_get_count(kept) && passed[next].frame_number <= calls[i].number;
             next++)
            origin = passed[next].origin;
        follow(&report, calls[i].frame, origin);
    }
    wmem_array_sort(report.rows, compare_tallies);
    return report.rows;
}

static const char *leftovers_text(wmem_allocator_t *scope, const object_tally *row)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");
    unsigned named = 0;

    for (const GList *link = row->left.head; link && named < LEFTOVERS_TO_NAME; link = link->next) {
        const live_object *live = link->data;
        const char *lead = link->next ? "from frames " : "from frame ";
        wmem_strbuf_append_printf(text, "%s%u", named++ ? ", " : lead, live->object->created_in);
    }
    if (row->left.length > named)
        wmem_strbuf_append_printf(text, " and %u more", row->left.length - named);
    return wmem_strbuf_get_str(text);
}

static void fill(void *state, const uverbs_totals *totals, report_page *page)
{
    wmem_allocator_t *scope = report_scope(page);
    wmem_array_t *list = make_rows(state, scope);
    object_tally *const *rows = wmem_array_get_raw(list);
    uint64_t created = 0, left = 0;

    for (unsigned i = 0; i < wmem_array_get_count(list); i++) {
        created += rows[i]->created;
        left += rows[i]->left.length;
    }
    report_line(page, "%s created in %s; %" PRIu64 " %s.",
                text_count(scope, created, "object", "objects"), uverbs_totals_text(totals, scope),
                left,
                uverbs_totals_has_gaps(totals) ? "not seen to be destroyed" : "never destroyed");
    report_table(page, NULL, uverbs_object_columns);
    for (unsigned i = 0; i < wmem_array_get_count(list); i++) {
        const object_tally *row = rows[i];
        bool is_memory = row->type == VERBS_MR || row->type == VERBS_UMEM;

        report_cell(page, "%s", row->origin->host);
        report_cell(page, "%s", row->origin->label);
        report_cell(page, "%s", row->device);
        report_cell(page, "%s", verbs_type_name(row->type));
        report_cell(page, "%" PRIu64, row->created);
        report_cell(page, "%" PRIu64, row->destroyed);
        report_cell(page, "%" PRIu64, row->peak);
        report_cell(page, "%u", row->left.length);
        report_cell(page, is_memory ? "%" PRIu64 : "-", row->peak_bytes);
        report_cell(page, is_memory ? "%" PRIu64 : "-", row->bytes_left);
        report_cell(page, "%s", leftovers_text(scope, row));
    }
}

static void dump_leftover(json_dumper *json, wmem_allocator_t *scratch, const live_object *live)
{
    json_dumper_begin_object(json);
    uverbs_json_number(json, "frame", live->object->created_in);
    uverbs_json_number(json, "index", live->object->life);
    uverbs_json_number(json, "handle", live->object->handle);
    uverbs_json_number(json, "bytes", live->bytes);
    uverbs_json_string(json, "text", verbs_object_text(scratch, live->object));
    json_dumper_end_object(json);
}

static void dump(void *state, wmem_allocator_t *scratch, json_dumper *json)
{
    wmem_array_t *list = make_rows(state, scratch);
    object_tally *const *rows = wmem_array_get_raw(list);

    for (unsigned i = 0; i < wmem_array_get_count(list); i++) {
        const object_tally *row = rows[i];
        uverbs_json_begin_origin(json, row->origin);
        uverbs_json_string(json, "device", row->device);
        uverbs_json_string(json, "type", verbs_type_abbrev(row->type));
        uverbs_json_number(json, "created", row->created);
        uverbs_json_number(json, "destroyed", row->destroyed);
        uverbs_json_number(json, "peak", row->peak);
        uverbs_json_number(json, "peak_bytes", row->peak_bytes);
        uverbs_json_begin_array(json, "never_destroyed");
        for (const GList *link = row->left.head; link; link = link->next)
            dump_leftover(json, scratch, link->data);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
}

const uverbs_part uverbs_objects = {"objects", uverbs_new_kept_calls, packet, fill, dump};
