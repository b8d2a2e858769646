/* Finds the function, file and line of an address in a program or a library.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SYMBOLS_H
#define RDMADUMP_SYMBOLS_H

#include "rdmadump/handover.h"

#define MOST_INLINED 8

/* What is not known is NULL or 0. The texts last until the next call of symbols_find. */
struct source_place {
    const char *function, *file;
    int line;
};

struct symbols;

/* NULL if the file cannot be read, or is no longer the one that the process loaded. */
struct symbols *symbols_open(const struct code_file *file);

/* Fills in the functions that hold the address, innermost first. Returns how many: at least one. */
unsigned symbols_find(struct symbols *symbols, uint64_t offset,
                      struct source_place places[MOST_INLINED]);

#endif
