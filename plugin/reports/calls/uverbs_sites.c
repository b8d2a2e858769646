/* The tables that group calls by call site and size: where the time went and which buffers were
 * registered again, in -z uverbs,calls, and what leaked, in -z uverbs,objects.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_reports.h"

#include "model/objects/call_sites.h"

/* The text names this many of the largest groups; JSON has them all. */
#define GROUPS_TO_SHOW 10

/* Those calls of one site, or for one buffer, that passed the report's filter. */
typedef struct {
    const uverbs_origin *origin;
    const call_site *site;
    uint64_t start;
    uint32_t first_in;
    uint64_t count, nanoseconds;
} call_group;

typedef enum {
    BY_TIME,
    BY_BUFFER,
    BY_LEAK
} grouping;

static void packet(void *state, const uverbs_origin *origin, uint32_t frame_number,
                   const verbs_tapped *tapped)
{
    const verbs_frame *frame = tapped->frame;

    if (frame->made || (frame->site && frame->caller))
        uverbs_keep_call(state, origin, frame_number);
}

/* Returns false for a call that is in no group. */
static bool group_number(grouping by, const verbs_frame *frame, uint32_t *number)
{
    const verbs_object *made = frame->made;

    *number = by == BY_BUFFER && frame->buffer ? frame->buffer->number : frame->site->number;
    if (by == BY_BUFFER)
        return frame->buffer && frame->buffer->times > 1;
    if (by == BY_LEAK)
        return made && !made->destroyed_in && !made->displaced && !verbs_is_descriptor(made->type);
    return frame->site->bytes || frame->site->entries || frame->caller;
}

static int compare_times(const void *left, const void *right)
{
    const call_group *a = left, *b = right;

    return a->nanoseconds != b->nanoseconds ? COMPARE(b->nanoseconds, a->nanoseconds)
                                            : COMPARE(a->first_in, b->first_in);
}

static int compare_counts(const void *left, const void *right)
{
    const call_group *a = left, *b = right;
    uint64_t a_bytes = a->count * a->site->bytes, b_bytes = b->count * b->site->bytes;

    if (a_bytes != b_bytes)
        return COMPARE(b_bytes, a_bytes);
    return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->first_in, b->first_in);
}

/* Returns call_group, the largest first. */
static wmem_array_t *make_groups(wmem_array_t *kept, grouping by, wmem_allocator_t *scope)
{
    const kept_call *calls = wmem_array_get_raw(kept);
    wmem_array_t *groups = wmem_array_new(scope, sizeof(call_group));
    keymap *indexes = keymap_new(scope); /* a group's number: one more than its index */

    for (unsigned i = 0; i < wmem_array_get_count(kept); i++) {
        const verbs_frame *frame = call_in_frame(file_analysis.objects, calls[i].frame_number);
        uint32_t number;

        if (!group_number(by, frame, &number))
            continue;

        unsigned index = GPOINTER_TO_UINT(keymap_get(indexes, KEY(number)));
        if (!index) {
            call_group group = {calls[i].origin, frame->site,
                                frame->buffer ? frame->buffer->start : 0,
                                .first_in = calls[i].frame_number};
            wmem_array_append_one(groups, group);
            index = wmem_array_get_count(groups);
            keymap_put(indexes, KEY(number), GUINT_TO_POINTER(index));
        }
        call_group *group = wmem_array_index(groups, index - 1);
        group->count++;
        group->nanoseconds += frame->duration;
    }
    wmem_array_sort(groups, by == BY_TIME ? compare_times : compare_counts);
    return groups;
}

static const char *size_text(wmem_allocator_t *scope, const call_site *site)
{
    if (site->bytes)
        return verbs_size_text(scope, site->bytes);
    return site->entries ? text_count(scope, site->entries, "entry", "entries") : "-";
}

static void fill_groups(wmem_array_t *kept, grouping by, const char *title, report_page *page)
{
    static const report_column columns[] = {
        {"Host", false}, {"Process", false}, {"Verb", false}, {"Size", true},       {"Count", true},
        {"Bytes", true}, {"Total ms", true}, {"Frame", true}, {"Call site", false}, {0},
    };
    wmem_allocator_t *scope = report_scope(page);
    wmem_array_t *list = make_groups(kept, by, scope);
    const call_group *groups = wmem_array_get_raw(list);
    unsigned count = wmem_array_get_count(list);
    bool tells_more = false;

    /* The main table says all there is of single calls from unknown places. */
    for (unsigned i = 0; i < count; i++)
        tells_more |= groups[i].count > 1 || groups[i].site->caller;
    if (!tells_more)
        return;

    report_table(page, title, columns);
    for (const call_group *group = groups; group < groups + MIN(count, GROUPS_TO_SHOW); group++) {
        const call_site *site = group->site;

        report_cell(page, "%s", group->origin->host);
        report_cell(page, "%s", group->origin->label);
        report_cell(page, "%s", site->verb);
        report_cell(page, "%s", size_text(scope, site));
        report_cell(page, "%" PRIu64, group->count);
        report_cell(page, site->bytes ? "%" PRIu64 : "-", group->count * site->bytes);
        report_cell(page, "%.3f", (double)group->nanoseconds / NS_PER_MS);
        report_cell(page, "%u", group->first_in);
        report_cell(page, "%s", site->caller ? site->caller : "-");
    }
    if (count > GROUPS_TO_SHOW)
        report_line(page, "-z uverbs,json has the other %u.", count - GROUPS_TO_SHOW);
}

static void dump_groups(wmem_array_t *kept, grouping by, wmem_allocator_t *scratch,
                        json_dumper *json)
{
    wmem_array_t *list = make_groups(kept, by, scratch);
    const call_group *groups = wmem_array_get_raw(list);

    for (unsigned i = 0; i < wmem_array_get_count(list); i++) {
        const call_site *site = groups[i].site;

        uverbs_json_begin_origin(json, groups[i].origin);
        uverbs_json_string(json, "verb", site->verb);
        uverbs_json_string(json, "caller", site->caller);
        uverbs_json_string(json, "type", verbs_type_abbrev(site->type));
        if (by == BY_BUFFER)
            uverbs_json_string(json, "address",
                               wmem_strdup_printf(scratch, "0x%" PRIx64, groups[i].start));
        uverbs_json_number(json, "size", site->bytes + site->entries);
        uverbs_json_number(json, "count", groups[i].count);
        uverbs_json_number(json, "bytes", groups[i].count * site->bytes);
        uverbs_json_number(json, "total_ns", groups[i].nanoseconds);
        uverbs_json_number(json, "frame", groups[i].first_in);
        json_dumper_end_object(json);
    }
}

static void fill_sites(void *state, const uverbs_totals *totals _U_, report_page *page)
{
    fill_groups(state, BY_TIME, "By call site and size", page);
}

static void fill_buffers(void *state, const uverbs_totals *totals _U_, report_page *page)
{
    fill_groups(state, BY_BUFFER, "Buffers that were registered more than once", page);
}

static void fill_leaks(void *state, const uverbs_totals *totals, report_page *page)
{
    fill_groups(state, BY_LEAK,
                uverbs_totals_has_gaps(totals) ? "Not seen to be destroyed, by call site and size"
                                               : "Never destroyed, by call site and size",
                page);
}

static void dump_sites(void *state, wmem_allocator_t *scratch, json_dumper *json)
{
    dump_groups(state, BY_TIME, scratch, json);
}

static void dump_buffers(void *state, wmem_allocator_t *scratch, json_dumper *json)
{
    dump_groups(state, BY_BUFFER, scratch, json);
}

static void dump_leaks(void *state, wmem_allocator_t *scratch, json_dumper *json)
{
    dump_groups(state, BY_LEAK, scratch, json);
}

const uverbs_part uverbs_sites = {"sites", uverbs_new_kept_calls, packet, fill_sites, dump_sites};
const uverbs_part uverbs_buffers = {"registered_again", uverbs_new_kept_calls, packet, fill_buffers,
                                    dump_buffers};
const uverbs_part uverbs_leaks = {"leaks", uverbs_new_kept_calls, packet, fill_leaks, dump_leaks};
