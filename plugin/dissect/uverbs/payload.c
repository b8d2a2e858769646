/* Lays a structure of the uAPI over a buffer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "payload.h"

/* In every versioned structure, comp_mask and response_length were added together. */
#define VERSION_MEMBERS 8

static bool is_part(const payload_part *part)
{
    return part && (part->nested || part->rows[0].format != FIELD_END);
}

void payload_register(int proto, payload *structure)
{
    static const field_row no_rows[] = {END_OF_ROWS};

    if (!structure || structure->table.fields)
        return;

    const char *prefix = structure->prefix ? structure->prefix : "uverbs";
    structure->table = (layout){prefix, .rows = structure->rows ? structure->rows : no_rows};
    layout_register(proto, &structure->table);
    if (structure->title) {
        int *ett = &structure->ett;
        *ett = UNREGISTERED;
        proto_register_subtree_array(&ett, 1);
    }
    payload_register(proto, structure->element);
    for (payload_part *part = structure->parts; is_part(part); part++) {
        payload_register(proto, part->nested);
        part->table = (layout){prefix, .rows = part->rows};
        layout_register(proto, &part->table);
    }
}

static bool holds(const condition *when, const field_span *span)
{
    if (!when->length)
        return true;

    field_value member = span_number(span, when->offset, when->length);
    uint64_t value = member.number & when->mask;
    return member.seen && (value >= when->low && value <= when->high) != when->negated;
}

static unsigned written_length(decoding *d, unsigned length_end, const field_span *span,
                               proto_tree *tree)
{
    field_value length = span_number(span, length_end - 4, 4);
    unsigned unversioned = length_end - MIN(length_end, VERSION_MEMBERS);

    /* A kernel from before response_length leaves the library's zero there. */
    if (length.number == 0)
        return unversioned;
    if (length.number < length_end) {
        mark_malformed(d, tree, "A response_length of %" PRIu64 " ends before itself",
                       length.number);
        return unversioned;
    }
    if (length.number > span->length)
        mark_malformed(d, tree, "A response_length of %" PRIu64 " in a buffer of %u bytes",
                       length.number, span->length);
    return (unsigned)length.number;
}

static void dissect_parts(decoding *d, const payload *structure, const field_span *span,
                          proto_tree *tree)
{
    for (const payload_part *part = structure->parts; is_part(part); part++) {
        if (!holds(&part->when, span))
            continue;
        if (part->nested) {
            field_span inner = span_slice(span, part->nested_at, part->nested->size);
            payload_dissect(d, part->nested, &inner, tree);
        } else {
            layout_dissect(&part->table, span, tree, &d->summary);
        }
    }
}

static void dissect_rest(decoding *d, const payload *structure, const field_span *span,
                         proto_tree *tree)
{
    field_span rest = span_from(span, structure->size);
    const payload *element = structure->element;

    if (structure->tail) {
        structure->tail(d, span, tree);
    } else if (element) {
        uint64_t count = structure->count_end
                             ? span_number(span, structure->count_end - 4, 4).number
                             : rest.length / element->size;
        payload_dissect_array(d, element, count, element->size, &rest, tree);
    } else {
        add_undecoded(tree, &rest);
    }
}

void payload_dissect(decoding *d, const payload *structure, const field_span *span,
                     proto_tree *tree)
{
    if (!structure) {
        add_undecoded(tree, span);
        return;
    }

    const payload *chosen = structure->choose ? structure->choose(d, span) : NULL;
    field_span valid = *span;

    if (chosen)
        structure = chosen;
    if (structure->length_end)
        valid = span_slice(span, 0, written_length(d, structure->length_end, span, tree));
    if (!span_captured(&valid))
        return;
    if (structure->secret && valid.redacted) {
        add_redacted(tree, &valid, structure->title);
        return;
    }
    if (structure->title)
        tree =
            proto_tree_add_subtree(tree, valid.tvb, (int)valid.offset, (int)span_captured(&valid),
                                   structure->ett, NULL, structure->title);
    layout_dissect(&structure->table, &valid, tree, &d->summary);
    dissect_parts(d, structure, &valid, tree);
    if (structure->derive)
        structure->derive(d, &valid, tree);
    if (structure->inferred)
        add_remark(d, tree, REMARK_LAYOUT_INFERRED, "%s", structure->inferred);
    dissect_rest(d, structure, &valid, tree);
}

unsigned payload_dissect_array(decoding *d, const payload *element, uint64_t count, unsigned stride,
                               const field_span *span, proto_tree *tree)
{
    if (count == 0)
        return 0;
    if (stride < element->size) {
        mark_malformed(d, tree, "Elements of %u bytes, where each needs %u", stride, element->size);
        return span->length;
    }
    if (count > span->length / stride) {
        mark_malformed(d, tree, "%" PRIu64 " elements of %u bytes, where %u bytes remain", count,
                       stride, span->length);
        count = span->length / stride;
    }
    for (uint64_t i = 0; i < count; i++) {
        field_span one = span_slice(span, i * stride, stride);
        payload_dissect(d, element, &one, tree);
    }
    return (unsigned)count * stride;
}
