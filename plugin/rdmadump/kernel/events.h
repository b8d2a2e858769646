/* What the probes in the kernel and rdmadump say to each other.
 *
 * A record travels through the ring buffer as one or more events. Each is a probe_event and then
 * sections as in the capture, of which a long one comes in pieces.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_EVENTS_H
#define RDMADUMP_EVENTS_H

#include <stdbool.h>

#include "abi/record.h"

#define EVENT_RING_SIZE (16 << 20)
#define MAX_CGROUPS 1024

enum event_flag {
    EVENT_FIRST = 1 << 0,   /* of its record */
    EVENT_CALLING = 1 << 1, /* the request is complete, and the call is being made */
    EVENT_LAST = 1 << 2,
    EVENT_DISCARD = 1 << 3, /* the record turned out to be of no interest */
    /* It never waits in the kernel, so it may come in the middle of its thread's call. */
    EVENT_ASIDE = 1 << 4,
    /* Only that the file has gone, so that its address may be used again. */
    EVENT_FORGET = 1 << 5,
};

struct probe_event {
    uint16_t flags;
    uint16_t kind;
    uint32_t driver;
    uint32_t pid, tid;
    int32_t fd;
    uint32_t pid_namespace; /* 0 for the host's own */
    int64_t result;         /* as the kernel returns it, with an error below 0 */
    uint64_t begun, ended;  /* on the monotonic clock */
    uint64_t process;
    uint64_t file; /* an address in the kernel, which must stay out of the capture */
    uint64_t cgroup;
};

enum {
    PIECE_CONTINUES = 1 << 8, /* the section before it */
    /* The name of the process's cgroup or of one above it, the first time that the cgroup is seen.
     */
    PIECE_CGROUP = 0xffff,
};

/* The probes' global variable. */
struct probe_state {
    uint32_t recorder; /* its own calls, and its children's, are left out */
    bool everyone;     /* and not only the processes in the map `watched` */
    bool data_path;
    bool on;
    uint64_t lost;
    uint64_t
        cgroups[MAX_CGROUPS]; /* those whose names have been sent, each at its ID's remainder */
};

/* The value of the map `calling`, by thread. */
struct call_state {
    uint64_t begun;
    bool left_out;
    bool lost;    /* the ring had no room for its request */
    bool faulted; /* a page of its request was not in memory */
};

#endif
