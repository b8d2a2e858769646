/* Where a call came from, as places in programs and libraries. The writer gives them their names.
 * All of these change errno.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_STACK_H
#define RDMADUMP_STACK_H

#include "entry.h"

#define STACK_ROOM entry_room(STACK_DEPTH * sizeof(uint64_t))

/* Adds this thread's stack, unless the user wants no callers. */
void stack_add(struct entry *entry);

/* For a system call: the first before entry_calling, so that a call that hangs has its caller too,
 * and the second after entry_returned. `always` is for a call whose mistakes show only later. */
void stack_add_before(struct entry *entry, bool always);
void stack_add_after(struct entry *entry);

struct code_range {
    uintptr_t start, end;
};

/* The executable segment that holds an address. */
bool stack_code_around(uintptr_t address, struct code_range *range);

#endif
