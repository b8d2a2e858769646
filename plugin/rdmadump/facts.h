/* Builds a section of facts: lines of a name and a value. See abi/record.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_FACTS_H
#define RDMADUMP_FACTS_H

#include <stddef.h>
#include <stdint.h>

/* Start it as {0}. */
struct facts {
    char *text;
    size_t length, capacity;
};

/* A value that is NULL or empty is not known, and has no line. A value ends at its first line feed.
 */
void facts_text(struct facts *facts, const char *name, const char *value);
void facts_number(struct facts *facts, const char *name, uint64_t value);
void facts_hex(struct facts *facts, const char *name, uint64_t value);
/* Leaves it empty, to be used again. */
void facts_free(struct facts *facts);

#endif
