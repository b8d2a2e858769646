/* Starts the command with the library preloaded.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_COMMAND_H
#define RDMADUMP_COMMAND_H

#include "source.h"

struct command {
    pid_t pid;
    int gate; /* the command starts when the writer's pid is sent here, and never if it closes */
};

/* Forks a process that waits at the gate, since a file's name may hold its pid. From then on every
 * signal is blocked in the caller. */
struct command command_prepare(const struct recording *recording, const char *library);

#endif
