/* What a thread's first record tells the writer of its process: its rank and its limit.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_LIFETIME_H
#define RDMADUMP_LIFETIME_H

#include "entry.h"

/* The room that lifetime_introduce needs, or 0 if this thread has nothing to tell. */
size_t lifetime_room(void);
void lifetime_introduce(struct entry *entry);

#endif
