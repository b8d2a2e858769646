/* Counts flushed completions. After one failure every outstanding request of a QP completes as
 * flushed, and so it does at a healthy disconnect: only their number says anything.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_FLUSHES_H
#define RDMADUMP_FLUSHES_H

#include "rdmadump/call.h"

bool is_flush(const struct call *call);

/* True if the record is a flush, and has been counted. Any other record of the same process first
 * has the counts written, so that they keep their place in the capture. */
bool flushes_take(const struct call *call);

/* Writes one record for each QP that has been counted. */
void flushes_write(void);

#endif
