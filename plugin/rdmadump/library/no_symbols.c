/* In a build without elfutils no file has symbols, and a caller is a library and an offset.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <stddef.h>

#include "symbols.h"

struct symbols *symbols_open(const struct code_file *file)
{
    (void)file;
    return NULL;
}

unsigned symbols_find(struct symbols *symbols, uint64_t offset,
                      struct source_place places[MOST_INLINED])
{
    (void)symbols;
    (void)offset;
    places[0] = (struct source_place){0};
    return 1;
}
