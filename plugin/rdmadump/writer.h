/* The process that drains the ring for as long as anything may write to it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_WRITER_H
#define RDMADUMP_WRITER_H

#include <signal.h>

#include "options.h"
#include "ring.h"

/* The writer's word to the launcher that the capture is up to date, and that it stays behind for
 * processes that outlive the command. Otherwise it exits. */
#define WRITER_STAYS SIGUSR1

struct recording {
    const struct options *options;
    struct ring *ring;
    int segment;
    pid_t launcher;
    bool warned; /* the user has been told that the command cannot be recorded */
};

_Noreturn void writer_run(const struct recording *recording);

#endif
