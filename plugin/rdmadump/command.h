/* Starts the command, and stands in for it until it ends.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_COMMAND_H
#define RDMADUMP_COMMAND_H

#include "writer.h"

struct command {
    pid_t pid;
    int gate; /* the command starts when the writer's pid is sent here, and never if it closes */
};

/* Forks a process that waits at the gate, since a file's name may hold its pid. From then on the
 * signals that are meant for the command are blocked, until command_run passes them on. */
struct command command_prepare(const struct recording *recording, const char *library);

/* Passes on signals, and waits for it and the writer. Returns its wait status. */
int command_run(const struct recording *recording, struct command command, pid_t writer);

/* Ends in the same way as the command did. */
_Noreturn void command_imitate(int status);

#endif
