/* Turns the stack that the preloaded library took into named callers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_CALLERS_H
#define RDMADUMP_CALLERS_H

#include "rdmadump/call.h"
#include "rdmadump/ring.h"

/* Replaces the record's HANDOVER_STACK, if it has one, with RECORD_CALLER sections. */
void callers_name(struct call *call, const struct ring *ring);

#endif
