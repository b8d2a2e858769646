/* Moves records from the ring to the output, in the order in which things happened.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_DRAIN_H
#define RDMADUMP_DRAIN_H

#include "options.h"
#include "ring.h"

/* One pass. With `everything`, calls that are still being made are written as unfinished however
 * young they are. True if any record was waiting. */
bool drain(struct ring *ring, const struct options *options, bool everything);

#endif
