/* Tells a signal that was sent to rdmadump alone from one that was sent to the whole job.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_WITNESS_H
#define RDMADUMP_WITNESS_H

#include <signal.h>

#include "source.h"

/* Every signal must already be blocked. The witness closes its copy of the command's `gate`. */
void witness_start(const struct recording *recording, int gate);

/* True if the job's other processes were sent this signal too. */
bool witness_saw(const siginfo_t *signal);

void witness_stop(void);

#endif
