/* Follows the recorded processes: writes who each is before its first call, and how it ended.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_PROCESSES_H
#define RDMADUMP_PROCESSES_H

#include "rdmadump/source.h"

/* For the operations of a source that have the same names. */
bool processes_take(const struct call *call);
void processes_observe(struct call *call, bool attached);
void processes_poll(const struct recording *recording);

/* The command's end is written even if it made no call, if the host's state was recorded, or if it
 * failed after some other process had made one. */
void processes_stop(const struct recording *recording, bool host_recorded);

#endif
