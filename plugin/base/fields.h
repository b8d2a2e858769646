/* Layouts as tables: one row gives a field's place, its names, how it shows, and whether the
 * decoder wants its value.
 *
 *     static const field_row port_info_rows[] = {
 *         {128, 16, "LID", "lid", AS_DEC, KEEP(port_info, lid)},
 *         {496, 4, "LinkSpeedExtActive", "link_speed_ext_active", AS_ENUM(ext_speeds)},
 *         END_OF_ROWS,
 *     };
 *     static layout port_info_layout = {"ibmad.portinfo", .rows = port_info_rows};
 *
 * Rows that come to the same filter name are one field, as wide as the widest of them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FIELDS_H
#define RDMASHARK_FIELDS_H

#include "compat.h"

#include <stddef.h>

/* A row's value, kept for the decoder. Zero the summary that holds these before use. */
typedef struct {
    uint64_t number;      /* signed rows are sign-extended */
    const uint8_t *bytes; /* the field in the frame; valid until the frame's dissection ends */
    uint32_t length;
    bool seen; /* false when the field lies beyond the buffer or the capture */
} field_value;

/* One bit of a mask, which becomes a boolean named <mask>.<abbrev>. A list ends with {0}. */
typedef struct {
    unsigned bit; /* 0 is the least significant */
    const char *name;
    const char *abbrev;
} field_flag;

typedef enum {
    FIELD_END,
    FIELD_DEC,
    FIELD_HEX,
    FIELD_SIGNED,
    FIELD_BOOL,
    FIELD_BYTES,
    FIELD_TEXT,
    FIELD_GID,
    FIELD_IPV4,
    FIELD_MAC,
    FIELD_GROUP,
} field_format;

/* Writes what a number means, in at most `size` bytes. It shows in brackets after the number. */
typedef void field_describer(char *text, size_t size, uint64_t value);

/* Where a row's value goes, and enough of the types to check that it may. See KEEP. */
typedef struct {
    size_t offset;         /* one more than the member's; 0 keeps nothing */
    const char *structure; /* NULL for KEEP_ROWS */
    size_t structure_size, member_size;
    bool member_is_value;
} field_destination;

typedef struct field_row {
    /* In bits. A row that is not 1, 2, 4 or 8 aligned bytes is big-endian, and counts from the
     * most significant bit of the first byte, as the InfiniBand specification does. */
    unsigned offset;
    unsigned bits;
    const char *name;
    const char *abbrev; /* after the layout's prefix; a group with none adds no level */
    field_format format;
    unsigned count; /* an array: the row repeats this often, and is kept as one run of bytes */
    const value_string *names;
    const field_flag *flags;
    const struct field_row *rows;
    field_describer *describe;
    field_destination keep;
    const char *element; /* in an array of numbers or groups, "lane" labels an item "(lane 3)" */
    bool network;        /* big-endian whatever the span's order: the kernel's __be types */
    bool secret;         /* blanked by rdmadump --redact-keys */
    const char *blurb;
} field_row;

/* The first two columns, for structures that are laid out in bytes. */
#define AT(offset, length) (offset) * 8, (length)*8

#define AS_DEC .format = FIELD_DEC
#define AS_HEX .format = FIELD_HEX
#define AS_SIGNED .format = FIELD_SIGNED
#define AS_BOOL .format = FIELD_BOOL
#define AS_ENUM(list) .format = FIELD_DEC, .names = (list)
#define AS_HEX_ENUM(list) .format = FIELD_HEX, .names = (list)
/* Bits that are set and not listed show in <mask>.unknown. */
#define AS_FLAGS(list) .format = FIELD_HEX, .flags = (list)
#define AS_BYTES .format = FIELD_BYTES
#define AS_TEXT .format = FIELD_TEXT
#define AS_GID .format = FIELD_GID
#define AS_IPV4 .format = FIELD_IPV4
#define AS_MAC .format = FIELD_MAC
/* A substructure: a subtree, or with a NULL name just its rows. They are kept only if the group
 * has a KEEP, which names the structure that their own KEEPs refer to. */
#define AS_GROUP(list) .format = FIELD_GROUP, .rows = (list)
#define END_OF_ROWS                                                                                \
    {                                                                                              \
        .format = FIELD_END                                                                        \
    }

/* The plugin refuses to load, and names the row, if the member is not a field_value (for a group,
 * the structure of its rows), or if rows that belong together name different structures. */
/* clang-format off */
#define KEEP(type, member)                                                                         \
    .keep = {offsetof(type, member) + 1, #type, sizeof(type), sizeof(((type *)0)->member),         \
             _Generic(&((type *)0)->member, field_value *: true, default: false)}
/* clang-format on */
/* For a group whose rows keep into the same structure as their neighbours. */
#define KEEP_ROWS .keep = {.offset = 1}

typedef struct field field;

typedef struct {
    const char *prefix;
    const field_row *rows;
    /* Set by layout_register(). */
    unsigned size; /* in bytes, to the end of the last row */
    const field *fields;
    const struct kept_row *kept;
    unsigned kept_count;
    unsigned plain_count, plain_size; /* the kept rows start with plain numbers, in so many bytes */
    size_t summary_size;
} layout;

/* The bytes that a layout is laid over. */
typedef struct {
    tvbuff_t *tvb;
    unsigned offset;
    unsigned length;   /* rows that end beyond this, or beyond the capture, are left out */
    unsigned encoding; /* ENC_BIG_ENDIAN or ENC_LITTLE_ENDIAN */
    bool redacted;     /* secret rows have no value */
    /* All that was captured of `tvb`, if the caller has it at hand. Then only a tree needs `tvb`.
     */
    const uint8_t *bytes;
    unsigned captured;
} field_span;

/* The first `length` bytes of the span, which must have been captured. */
static inline const uint8_t *span_bytes(const field_span *span, unsigned length)
{
    return span->bytes ? span->bytes + span->offset
                       : tvb_get_ptr(span->tvb, (int)span->offset, (int)length);
}

/* Registering a layout again does nothing. */
void layout_register(int proto, layout *table);

/* Adds the rows to `tree` and keeps values in `summary`; either may be NULL. Never throws.
 * Returns how many bytes of the layout were there to read. */
#define layout_dissect(table, span, tree, summary)                                                 \
    layout_dissect_sized(table, span, tree, summary,                                               \
                         _Generic((summary), void *: SIZE_MAX, default: sizeof *(summary)))
unsigned layout_dissect_sized(const layout *table, const field_span *span, proto_tree *tree,
                              void *summary, size_t summary_size);

/* Element `index` of a kept array of big-endian numbers, which have 4, 8, 16, 32 or 64 bits. */
uint64_t field_element(const field_value *array, unsigned bits, unsigned index);

/* One row on its own, for a number whose place is only known while decoding. */
const field *field_register(int proto, const char *prefix, const field_row *row);
/* The bytes to highlight must be in the capture; a length of 0 highlights none. */
proto_item *field_add_number(const field *target, proto_tree *tree, tvbuff_t *tvb, unsigned offset,
                             unsigned length, uint64_t value);
proto_item *field_add_text(const field *target, proto_tree *tree, tvbuff_t *tvb, unsigned offset,
                           unsigned length, const char *text);
proto_item *field_add_gid(const field *target, proto_tree *tree, tvbuff_t *tvb, unsigned offset,
                          unsigned length, const uint8_t *gid);

/* Hands all the fields to epan, once every module has registered its rows. */
void fields_publish(void);

#endif
