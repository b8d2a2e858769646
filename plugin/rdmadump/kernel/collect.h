/* Reads the probes' ring buffer, and writes the records in the order in which things happened.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_COLLECT_H
#define RDMADUMP_COLLECT_H

#include "attach.h"
#include "rdmadump/options.h"

void collect_start(const struct probes *probes, const struct options *options);

/* Waits a little for events, and writes what it can. */
void collect_some(void);

/* Once the probes are off, writes the rest. It may wait a second for a call to return. */
void collect_finish(void);

#endif
