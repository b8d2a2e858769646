/* Reads the program's memory without trusting its pointers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_PEEK_H
#define RDMADUMP_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is known to be readable. It holds for one side of one call: start a new one afterwards. */
struct peek {
    uintptr_t frame;     /* the block of the stack that we are running in */
    uintptr_t probed[2]; /* the last ones that the kernel could read */
};

void peek_start(struct peek *peek);

/* Copies as much of the buffer as can be read, and returns how much that was. Changes errno. */
size_t peek_some(struct peek *peek, void *to, uint64_t from, size_t length);

/* The same as peek_all, for a guess at what lies there, which may run past the end of an object.
 * AddressSanitizer would take a memcpy of that for the program's own mistake. */
bool peek_guess(struct peek *peek, void *to, uintptr_t from, size_t length);

static inline bool peek_all(struct peek *peek, void *to, uint64_t from, size_t length)
{
    return peek_some(peek, to, from, length) == length;
}

#endif
