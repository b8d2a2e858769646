/* Sections of facts: lines of a name and a value. One row gives a fact's field, how it shows, and
 * where the decoder wants its value. The row's filter name is the fact's name.
 *
 *     static fact_table gid_table = {"rdmahost.gid", FACTS(
 *         {FACT(32), "Type", "type", AS_ENUM(gid_types), KEEP(gid_facts, type)},
 *         {FACT(0), "Interface", "interface", AS_TEXT, KEEP(gid_facts, interface)})};
 *
 * A number is kept in a field_value, a text in a `const char *`, and a GID in 16 bytes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FACT_TABLE_H
#define RDMASHARK_FACT_TABLE_H

#include "envelope.h"

/* The width of a number. A value that does not fit is malformed. */
#define FACT(bits) 0, bits
#define FACTS(...) .rows = ((const field_row[]){__VA_ARGS__, END_OF_ROWS})

typedef struct {
    const char *prefix;
    const field_row *rows;
    /* Set by fact_table_register(). */
    const field **fields;
    const field *unknown;
} fact_table;

/* Reads one section. */
typedef struct {
    const envelope_fields *fields;
    packet_info *pinfo;
    wmem_allocator_t *scope; /* for the texts that are kept */
    field_span rest;
    bool malformed; /* a line was, and has been marked */
} fact_reader;

/* A line. Its texts are printable, and last while the frame is dissected. */
typedef struct {
    const char *name, *value;
    unsigned offset, length;
} fact;

void fact_table_register(int proto, fact_table *table);

/* False at the end of the section, or of the capture: half a value would pass for another. */
bool fact_next(fact_reader *reader, proto_tree *tree, fact *line);
/* False, and the line is marked, unless the text is a number of at most so many bits. */
bool fact_number(fact_reader *reader, proto_tree *tree, const fact *line, const char *text,
                 unsigned bits, uint64_t *number);

/* Adds the rest of the section to `tree`, and keeps values in `summary`. A fact that has no row
 * shows as it is, in <prefix>.unknown. */
void fact_table_dissect(const fact_table *table, fact_reader *reader, proto_tree *tree,
                        void *summary);

#endif
