/* Tells a signal that was sent to rdmadump alone from one that was sent to the whole job.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_WITNESS_H
#define RDMADUMP_WITNESS_H

#include <signal.h>
#include <stdbool.h>

#define WITNESS_NAME "witness"

/* Every signal must already be blocked. `prepare`, unless it is NULL, runs in the new process, to
 * let go of what that must not hold. */
void witness_start(void (*prepare)(void *data), void *data);

/* True if the job's other processes were sent this signal too. */
bool witness_saw(const siginfo_t *signal);

void witness_stop(void);

#endif
