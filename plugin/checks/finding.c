/* Lists of findings, and how checks fill them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "finding.h"

#include "base/keymap.h"

#include <inttypes.h>
#include <string.h>

/* What VALUE() and its kin put around a value. */
#define MARK_NAME "\001"
#define MARK_NUMBER "\002"
#define MARK_END "\003"
#define MARK_TEXT "\004"
#define MARK_WORDING "\005"

struct finding_list {
    wmem_allocator_t *scope;
    wmem_array_t *findings; /* of finding * */
    keymap *by_frame;       /* of finding_link */
    uint32_t last_frame;    /* the highest in `by_frame` */
    wmem_map_t *tallies;    /* kind and key: finding */
    wmem_map_t *places;     /* of place_key, for the places beyond each finding's first few */
};

/* Most findings have one or two places, which are searched in turn. */
#define SEARCHED_PLACES 8U

/* One of a finding's places. An array moves as it grows, so a key that is kept has the index. */
typedef struct {
    wmem_array_t *places;
    const finding_place *sought; /* NULL in a key that is kept */
    unsigned index, hash;
} place_key;

static const finding_place *place_of(const place_key *key)
{
    return key->sought ? key->sought : wmem_array_index(key->places, key->index);
}

static unsigned hash_place_key(const void *key)
{
    return ((const place_key *)key)->hash;
}

static gboolean place_keys_equal(const void *left, const void *right)
{
    const place_key *a = left, *b = right;

    return a->hash == b->hash && a->places == b->places &&
           finding_places_equal(place_of(a), place_of(b));
}

finding_list *finding_list_new(wmem_allocator_t *scope)
{
    finding_list *list = wmem_new(scope, finding_list);

    *list = (finding_list){scope, wmem_array_new(scope, sizeof(finding *)), keymap_new(scope),
                           .tallies = wmem_map_new(scope, wmem_str_hash, g_str_equal),
                           .places = wmem_map_new(scope, hash_place_key, place_keys_equal)};
    return list;
}

wmem_allocator_t *finding_list_scope(const finding_list *list)
{
    return list->scope;
}

unsigned finding_list_count(const finding_list *list)
{
    return wmem_array_get_count(list->findings);
}

finding *finding_list_at(const finding_list *list, unsigned index)
{
    return *(finding **)wmem_array_index(list->findings, index);
}

const finding_link *findings_in_frame(const finding_list *list, uint32_t frame)
{
    return frame <= list->last_frame ? keymap_get(list->by_frame, KEY(frame)) : NULL;
}

void finding_show_in(const finding *found, uint32_t frame)
{
    finding_list *list = found->list;
    const finding_link *latest = findings_in_frame(list, frame);

    if (latest && latest->found == found)
        return;

    finding_link *link = wmem_new(list->scope, finding_link);
    *link = (finding_link){found, latest};
    keymap_put(list->by_frame, KEY(frame), link);
    list->last_frame = MAX(list->last_frame, frame);
}

const char *finding_value_named(const finding *found, const char *name)
{
    const finding_value *values = wmem_array_get_raw(found->values);

    for (unsigned i = 0; i < wmem_array_get_count(found->values); i++) {
        if (strcmp(values[i].name, name) == 0)
            return values[i].text;
    }
    return NULL;
}

/* The first value of each name is the one kept. */
static void keep_value(finding *found, const char *name, const char *text, bool is_number)
{
    wmem_allocator_t *scope = found->list->scope;

    if (finding_value_named(found, name))
        return;
    if (is_number && g_str_has_prefix(text, "0x"))
        text = wmem_strdup_printf(scope, "%" PRIu64, (uint64_t)g_ascii_strtoull(text, NULL, 16));
    else
        text = wmem_strdup(scope, text);
    /* The GUI's locale may write a decimal comma. */
    if (is_number)
        g_strdelimit((char *)text, ",", '.');

    finding_value value = {wmem_strdup(scope, name), text, is_number};
    wmem_array_append_one(found->values, value);
}

/* Ends the string at `*rest` at the first of `marks`, moves past that, and returns the mark. */
static char cut_at(char **rest, const char *marks)
{
    char *end = *rest + strcspn(*rest, marks);
    char mark = *end;

    *end = '\0';
    *rest = mark ? end + 1 : end;
    return mark;
}

/* Formats the text, keeps the values that it marks, and returns it without the marks. */
static G_GNUC_PRINTF(2, 0) char *take_values(finding *found, const char *format, va_list arguments)
{
    g_autofree char *marked = g_strdup_vprintf(format, arguments);
    GString *plain = g_string_new(NULL);

    for (char *rest = marked; *rest;) {
        const char *before = rest;
        bool has_value = cut_at(&rest, MARK_NAME);

        g_string_append(plain, before);
        if (!has_value)
            break;

        const char *name = rest;
        bool is_number = cut_at(&rest, MARK_NUMBER MARK_TEXT) == MARK_NUMBER[0];
        const char *value = rest, *wording = rest;
        if (cut_at(&rest, MARK_END MARK_WORDING) == MARK_WORDING[0]) {
            wording = rest;
            cut_at(&rest, MARK_END);
        }
        keep_value(found, name, value, is_number);
        g_string_append(plain, wording);
    }
    return g_string_free(plain, false);
}

static G_GNUC_PRINTF(2, 0) void append(finding *found, const char *format, va_list arguments)
{
    g_autofree char *more = take_values(found, format, arguments);

    found->text = wmem_strconcat(found->list->scope, found->text, more, NULL);
}

static finding *add_to_list(finding_list *list, const finding *contents)
{
    finding *found = wmem_memdup(list->scope, contents, sizeof *contents);

    found->list = list;
    found->frames = wmem_array_new(list->scope, sizeof(uint32_t));
    found->places = wmem_array_new(list->scope, sizeof(finding_place));
    found->values = wmem_array_new(list->scope, sizeof(finding_value));
    wmem_array_append(list->findings, (const void *)&found, 1);
    return found;
}

static finding *raise_unworded(finding_list *list, finding_kind kind, uint32_t frame)
{
    const kind_row *row = &finding_kinds[kind];
    finding *found = add_to_list(list, &(finding){.kind = kind,
                                                  .severity = row->severity,
                                                  .frame = frame,
                                                  .count = 1,
                                                  .text = "",
                                                  .advice = row->advice});

    finding_add_frame(found, frame);
    finding_show_in(found, frame);
    return found;
}

finding *finding_raise(finding_list *list, finding_kind kind, uint32_t frame, const char *format,
                       ...)
{
    finding *found = raise_unworded(list, kind, frame);
    va_list arguments;

    va_start(arguments, format);
    append(found, format, arguments);
    va_end(arguments);
    return found;
}

static void take_wording(finding *into, const finding *from)
{
    into->text = from->text;
    wmem_array_append(into->values, wmem_array_get_raw(from->values),
                      wmem_array_get_count(from->values));
}

finding *finding_raise_like(finding_list *list, const finding *like, uint32_t frame)
{
    finding *found = raise_unworded(list, like->kind, frame);

    take_wording(found, like);
    return found;
}

void finding_append(finding *found, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    append(found, format, arguments);
    va_end(arguments);
}

void finding_reword(finding *found, const char *format, ...)
{
    va_list arguments;

    found->text = "";
    found->values = wmem_array_new(found->list->scope, sizeof(finding_value));
    va_start(arguments, format);
    append(found, format, arguments);
    va_end(arguments);
}

void finding_add_values(finding *found, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_free(take_values(found, format, arguments));
    va_end(arguments);
}

void finding_add_frame(finding *found, uint32_t frame)
{
    if (frame)
        wmem_array_append_one(found->frames, frame);
}

void finding_recurs(finding *found, uint32_t frame)
{
    found->count++;
    finding_add_frame(found, frame);
    finding_show_in(found, frame);
}

void finding_add_place(finding *found, const finding_place *place)
{
    finding_list *list = found->list;
    const finding_place *places = wmem_array_get_raw(found->places);
    unsigned count = wmem_array_get_count(found->places);

    for (unsigned i = 0; i < MIN(count, SEARCHED_PLACES); i++) {
        if (finding_places_equal(&places[i], place))
            return;
    }
    if (count >= SEARCHED_PLACES) {
        place_key key = {found->places, place, count,
                         finding_place_hash(place) ^ g_direct_hash(found->places)};

        if (wmem_map_contains(list->places, &key))
            return;

        place_key *kept = wmem_memdup(list->scope, &key, sizeof key);
        wmem_map_insert(list->places, kept, found);
        kept->sought = NULL;
    }
    wmem_array_append(found->places, place, 1);
}

static void take_evidence(finding *into, const finding *from)
{
    const finding_place *places = wmem_array_get_raw(from->places);

    wmem_array_append(into->frames, wmem_array_get_raw(from->frames),
                      wmem_array_get_count(from->frames));
    for (unsigned i = 0; i < wmem_array_get_count(from->places); i++)
        finding_add_place(into, &places[i]);
    into->severity = MAX(into->severity, from->severity);
}

finding *finding_copy(finding_list *list, const finding *found)
{
    finding *copy = add_to_list(list, found);

    take_evidence(copy, found);
    take_wording(copy, found);
    finding_show_in(copy, copy->frame);
    return copy;
}

finding *finding_tally(finding_list *list, const finding *found, const char *key)
{
    g_autofree char *whole_key = g_strdup_printf("%d %s", found->kind, key);
    finding *tally = wmem_map_lookup(list->tallies, whole_key);

    if (tally) {
        tally->count += found->count;
        take_evidence(tally, found);
    } else {
        tally = finding_copy(list, found);
        wmem_map_insert(list->tallies, wmem_strdup(list->scope, whole_key), tally);
    }
    return tally;
}

void finding_absorb(finding *cause, finding *effect)
{
    take_evidence(cause, effect);
    effect->withdrawn = true;
}
