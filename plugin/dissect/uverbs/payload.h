/* A structure of the uAPI: its rows, the rows that count only under a condition, and how much
 * of it the kernel wrote.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_PAYLOAD_H
#define RDMASHARK_UVERBS_PAYLOAD_H

#include "decoding.h"

typedef struct payload payload;

/* Holds when another member of the structure, under `mask`, lies between `low` and `high`. */
typedef struct {
    unsigned offset, length; /* a length of 0 always holds */
    uint64_t mask, low, high;
    bool negated;
} condition;

#define IF_BIT(offset, length, bit) .when = {offset, length, 1ULL << (bit), 1, UINT64_MAX, false}
#define UNLESS_BIT(offset, length, bit) .when = {offset, length, 1ULL << (bit), 0, 0, false}
#define IF_IN(offset, length, low, high) .when = {offset, length, UINT64_MAX, low, high, false}
#define UNLESS_IN(offset, length, low, high) .when = {offset, length, UINT64_MAX, low, high, true}
#define IF_IS(offset, length, value) IF_IN(offset, length, value, value)
#define UNLESS_IS(offset, length, value) UNLESS_IN(offset, length, value, value)

/* A row, or a nested structure, with a condition. A list ends with {0}. */
typedef struct {
    condition when;
    field_row rows[2];
    payload *nested;
    unsigned nested_at;
    layout table; /* set by payload_register() */
} payload_part;

#define ROW(...) .rows = {{__VA_ARGS__}}
#define NESTED(offset, structure) .nested = (structure), .nested_at = (offset)

typedef void payload_hook(decoding *d, const field_span *span, proto_tree *tree);

struct payload {
    unsigned size;      /* sizeof, which in a legacy write() is where the driver's part starts */
    const char *prefix; /* "uverbs" when NULL */
    const field_row *rows;
    const char *title; /* of a subtree to hold it all; NULL for none */
    bool secret;       /* rdmadump --redact-keys blanks all of it; needs a title */
    payload_part *parts;
    /* Where response_length ends. The kernel wrote nothing beyond the length that it holds. */
    unsigned length_end;
    /* An array follows, with as many elements as fit, or as the u32 before `count_end` says. */
    payload *element;
    unsigned count_end;
    /* Picks another structure to decode in this one's place, or returns NULL. */
    const payload *(*choose)(const decoding *d, const field_span *span);
    const char *inferred; /* why this layout was chosen, when that is an assumption */
    payload_hook *derive; /* adds what follows from the rows */
    payload_hook *tail;   /* decodes what lies beyond `size`; gets the whole structure */
    /* Set by payload_register(). */
    layout table;
    int ett;
};

#define RESPONSE_LENGTH_AT(offset) .length_end = ((offset) + 4)
#define COUNT_AT(offset) .count_end = ((offset) + 4)
#define ROWS(...) .rows = ((const field_row[]){__VA_ARGS__, END_OF_ROWS})
#define GROUP(...) .format = FIELD_GROUP, ROWS(__VA_ARGS__)
/* Another list of rows, as if it stood here. */
#define INLINE(list) NULL, NULL, AS_GROUP(list), KEEP_ROWS
#define PARTS(...) .parts = ((payload_part[]){__VA_ARGS__, {.nested = NULL}})
/* Structures that are short enough to stand in the table that lists them. */
#define STRUCT(bytes, ...) (&(payload){bytes, ROWS(__VA_ARGS__)})
#define NO_ROWS(bytes) (&(payload){.size = (bytes)})

/* Does nothing for NULL, or a second time. */
void payload_register(int proto, payload *structure);

/* With a NULL structure, shows bytes. */
void payload_dissect(decoding *d, const payload *structure, const field_span *span,
                     proto_tree *tree);

/* Marks a count that overruns the span. Returns the bytes that the elements take. */
unsigned payload_dissect_array(decoding *d, const payload *element, uint64_t count, unsigned stride,
                               const field_span *span, proto_tree *tree);

#endif
