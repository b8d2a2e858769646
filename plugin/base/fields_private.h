/* What registering a row leaves behind for decoding it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FIELDS_PRIVATE_H
#define RDMASHARK_FIELDS_PRIVATE_H

#include "fields.h"

/* One filter name, shared by all the rows that come to it. */
typedef struct {
    int proto;
    const char *abbrev;
    const field_row *row; /* the first to use the name */
    unsigned bits;        /* of the widest row */
    int hf;
    int ett;
    /* Masks only. */
    int **flag_hfs;
    int unknown_hf;
    uint64_t known_bits;
} field_name;

struct field {
    const field_row *row; /* NULL ends a list */
    field_name *name;     /* NULL for a group with no subtree */
    const field *members;
};

/* A row to keep, with its groups' offsets added in. */
struct kept_row {
    const field_row *row;
    unsigned bit_offset;
    size_t summary_offset;
    /* A plain big-endian number has `length` bytes from `start`. It is in the 8 bytes from `word`,
     * `shift` bits from their right. For any other row `length` is 0. */
    unsigned start, length, word, shift;
    uint64_t mask;
};

#endif
