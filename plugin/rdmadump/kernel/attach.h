/* Loads the probes into the kernel, as many of them as it has hooks for.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_ATTACH_H
#define RDMADUMP_ATTACH_H

#include <stddef.h>

#include "events.h"

#define MAX_MISSING 16

struct probes {
    volatile struct probe_state *state; /* nothing is recorded until it is `on` */
    int events, watched, calling;       /* maps */
    /* Each says what is not recorded, and why. */
    char *missing[MAX_MISSING];
    size_t missing_count;
};

/* With `everyone`, the kernel's own RDMA too. If it returns false it has said why. */
bool probes_attach(struct probes *probes, bool everyone);

/* The records dropped so far: for want of room, or since a probe was still busy on that CPU. */
uint64_t probes_lost(const struct probes *probes);

#endif
