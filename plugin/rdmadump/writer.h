/* The process that drains the ring for as long as anything may write to it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_WRITER_H
#define RDMADUMP_WRITER_H

#include <signal.h>

#include "source.h"

/* The writer's word to the launcher that the capture is up to date, and that it stays behind for
 * processes that outlive the command. Otherwise it exits. */
#define WRITER_STAYS SIGUSR1

/* Lets the command start by sending its own pid to `gate`, once the sources have started. */
_Noreturn void writer_run(const struct recording *recording, int gate);

#endif
