/* Reads a layout's rows from a frame, into the tree and into the decoder's summary.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fields_private.h"

#include "text.h"

/* The part of a span that is in the capture. */
typedef struct {
    const field_span *span;
    const uint8_t *bytes;
    unsigned bits;
} window;

static bool is_number(const field_row *row)
{
    return row->format <= FIELD_BOOL;
}

static unsigned byte_length(unsigned bit_offset, unsigned bits)
{
    return (bit_offset % 8 + bits + 7) / 8;
}

static uint64_t read_number(const window *part, const field_row *row, unsigned bit_offset)
{
    unsigned length = byte_length(bit_offset, row->bits);
    unsigned spare = (64 - row->bits) % 64;
    uint64_t value = 0;

    /* The row goes to the top of the word, and then down with or without its sign. */
    memcpy(&value, part->bytes + bit_offset / 8, length);
    value = GUINT64_FROM_BE(value) << bit_offset % 8;
    if (part->span->encoding == ENC_LITTLE_ENDIAN && !row->network && length * 8 == row->bits &&
        (length & (length - 1)) == 0)
        value = GUINT64_SWAP_LE_BE(value) << spare;
    return row->format == FIELD_SIGNED ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

static proto_item *add_unsigned(proto_tree *tree, int hf, unsigned bits, tvbuff_t *tvb, int offset,
                                int length, uint64_t value)
{
    if (bits > 32)
        return proto_tree_add_uint64(tree, hf, tvb, offset, length, value);
    return proto_tree_add_uint(tree, hf, tvb, offset, length, (uint32_t)value);
}

static void add_flags(const field *mask, proto_item *item, tvbuff_t *tvb, int offset, int length,
                      uint64_t value)
{
    const field_name *name = mask->name;
    proto_tree *tree = proto_item_add_subtree(item, name->ett);

    for (unsigned i = 0; mask->row->flags[i].name; i++) {
        const field_flag *flag = &mask->row->flags[i];
        if (flag->bit >= mask->row->bits)
            continue;
        add_boolean64(tree, name->flag_hfs[i], tvb, offset, length, value);
        if (value >> flag->bit & 1)
            proto_item_append_text(item, ", %s", flag->name);
    }

    uint64_t unknown = value & ~name->known_bits;
    if (!unknown)
        return;
    proto_item *rest =
        add_unsigned(tree, name->unknown_hf, name->bits, tvb, offset, length, unknown);
    for (unsigned bit = 0; bit < 64; bit++) {
        if (unknown >> bit & 1) {
            proto_item_append_text(item, ", unknown bit %u", bit);
            proto_item_append_text(rest, ", bit %u", bit);
        }
    }
}

proto_item *field_add_number(const field *target, proto_tree *tree, tvbuff_t *tvb, unsigned offset,
                             unsigned length, uint64_t value)
{
    const field_row *row = target->row;
    const field_name *name = target->name;
    int start = (int)offset;
    int size = (int)length;
    proto_item *item;

    if (!tree)
        return NULL;
    if (row->format == FIELD_BOOL)
        item = proto_tree_add_boolean(tree, name->hf, tvb, start, size, value != 0);
    else if (row->format != FIELD_SIGNED)
        item = add_unsigned(tree, name->hf, name->bits, tvb, start, size, value);
    else if (name->bits > 32)
        item = proto_tree_add_int64(tree, name->hf, tvb, start, size, (int64_t)value);
    else
        item = proto_tree_add_int(tree, name->hf, tvb, start, size, (int32_t)value);

    if (row->flags)
        add_flags(target, item, tvb, start, size, value);
    if (row->describe) {
        char text[ITEM_LABEL_LENGTH] = "";
        row->describe(text, sizeof text, value);
        if (text[0])
            proto_item_append_text(item, " (%s)", text);
    }
    return item;
}

static void add_rows(const window *part, const field *fields, unsigned bit_offset,
                     proto_tree *tree);

/* A structure may end in the middle of a group, whose first rows then still show. */
static proto_item *add_group(const window *part, const field *group, unsigned bit_offset,
                             proto_tree *tree)
{
    proto_item *item = NULL;

    if (bit_offset >= part->bits)
        return NULL;
    if (group->name) {
        unsigned bits = MIN(group->row->bits, part->bits - bit_offset);
        item = proto_tree_add_item(tree, group->name->hf, part->span->tvb,
                                   (int)(part->span->offset + bit_offset / 8),
                                   (int)byte_length(bit_offset, bits), ENC_NA);
        tree = proto_item_add_subtree(item, group->name->ett);
    }
    add_rows(part, group->members, bit_offset, tree);
    return item;
}

static proto_item *add_leaf(const window *part, const field *leaf, unsigned bit_offset,
                            proto_tree *tree)
{
    const field_row *row = leaf->row;
    tvbuff_t *tvb = part->span->tvb;
    unsigned offset = part->span->offset + bit_offset / 8;
    unsigned length = byte_length(bit_offset, row->bits);

    if (bit_offset + row->bits > part->bits)
        return NULL;
    if (is_number(row) && !(row->secret && part->span->redacted))
        return field_add_number(leaf, tree, tvb, offset, length,
                                read_number(part, row, bit_offset));
    if (row->secret && part->span->redacted) {
        proto_tree_add_subtree_format(tree, tvb, (int)offset, (int)length, 0, NULL, "%s: redacted",
                                      row->name);
    } else if (row->format == FIELD_TEXT) {
        char *text = text_from_bytes(NULL, part->bytes + bit_offset / 8, length);
        proto_tree_add_string(tree, leaf->name->hf, tvb, (int)offset, (int)length, text);
        wmem_free(NULL, text);
    } else {
        proto_tree_add_item(tree, leaf->name->hf, tvb, (int)offset, (int)length, ENC_NA);
    }
    return NULL;
}

static G_GNUC_NO_INLINE void add_rows(const window *part, const field *fields, unsigned bit_offset,
                                      proto_tree *tree)
{
    for (const field *current = fields; current->row; current++) {
        const field_row *row = current->row;

        for (unsigned i = 0; i < MAX(row->count, 1); i++) {
            unsigned at = bit_offset + row->offset + i * row->bits;
            proto_item *item = row->format == FIELD_GROUP ? add_group(part, current, at, tree)
                                                          : add_leaf(part, current, at, tree);
            if (item && row->element)
                proto_item_append_text(item, " (%s %u)", row->element, i);
        }
    }
}

static field_value *value_in(void *summary, const struct kept_row *kept)
{
    return (field_value *)((char *)summary + kept->summary_offset);
}

/* One load and no look at the row: there are some twenty of these in every MAD. */
static void keep_plain_rows(const uint8_t *bytes, const layout *table, void *summary)
{
    const struct kept_row *last = table->kept + table->plain_count;

    for (const struct kept_row *kept = table->kept; kept < last; kept++) {
        field_value *value = value_in(summary, kept);
        uint64_t word;

        memcpy(&word, bytes + kept->word, sizeof word);
        value->number = GUINT64_FROM_BE(word) >> kept->shift & kept->mask;
        value->bytes = bytes + kept->start;
        value->length = kept->length;
        value->seen = true;
    }
}

static G_GNUC_NO_INLINE void keep_rows_from(const window *part, const layout *table, unsigned first,
                                            void *summary)
{
    for (unsigned i = first; i < table->kept_count; i++) {
        const struct kept_row *kept = &table->kept[i];
        const field_row *row = kept->row;
        unsigned bits = row->bits * MAX(row->count, 1);

        if (kept->bit_offset + bits > part->bits || (row->secret && part->span->redacted))
            continue;
        *value_in(summary, kept) = (field_value){
            .number = is_number(row) && !row->count ? read_number(part, row, kept->bit_offset) : 0,
            .bytes = part->bytes + kept->bit_offset / 8,
            .length = byte_length(kept->bit_offset, bits),
            .seen = true,
        };
    }
}

static void keep_rows(const window *part, const layout *table, void *summary)
{
    unsigned done = 0;

    if (part->span->encoding == ENC_BIG_ENDIAN && part->bits / 8 >= table->plain_size) {
        keep_plain_rows(part->bytes, table, summary);
        done = table->plain_count;
    }
    if (done < table->kept_count)
        keep_rows_from(part, table, done, summary);
}

uint64_t field_element(const field_value *array, unsigned bits, unsigned index)
{
    field_span span = {.encoding = ENC_BIG_ENDIAN};
    window whole = {&span, array->bytes, array->length * 8};

    DISSECTOR_ASSERT((index + 1) * bits <= whole.bits);
    return read_number(&whole, &(field_row){.bits = bits}, index * bits);
}

unsigned layout_dissect_sized(const layout *table, const field_span *span, proto_tree *tree,
                              void *summary, size_t summary_size)
{
    DISSECTOR_ASSERT(summary_size >= table->summary_size);

    unsigned captured = span->bytes ? span->captured : tvb_captured_length(span->tvb);
    if (span->offset >= captured)
        return 0;

    unsigned length = MIN(MIN(span->length, captured - span->offset), table->size);
    window part = {span, span_bytes(span, length), length * 8};

    if (summary)
        keep_rows(&part, table, summary);
    if (tree)
        add_rows(&part, table->fields, 0, tree);
    return length;
}

proto_item *field_add_text(const field *target, proto_tree *tree, tvbuff_t *tvb, unsigned offset,
                           unsigned length, const char *text)
{
    return proto_tree_add_string(tree, target->name->hf, tvb, (int)offset, (int)length, text);
}

proto_item *field_add_gid(const field *target, proto_tree *tree, tvbuff_t *tvb, unsigned offset,
                          unsigned length, const uint8_t *gid)
{
    return proto_tree_add_ipv6(tree, target->name->hf, tvb, (int)offset, (int)length,
                               (const ws_in6_addr *)gid);
}
