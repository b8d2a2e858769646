/* The recorded process: its link to the writer, and who it is.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_PROCESS_H
#define RDMADUMP_PROCESS_H

#include "rdmadump/ring.h"

struct process {
    uint64_t id; /* record_header.process */
    pid_t pid;
    char host[HOST_SIZE];
    bool visible; /* the writer sees our thread IDs as we do */
};

/* What a child needs in its environment to be recorded too. */
struct inheritance {
    const char *library;
    char ring_setting[80];
};

/* NULL when this process is not being recorded. */
struct ring *process_ring(void);

/* The same question, for code that may run before the libraries that attaching needs are ready. */
bool process_is_attached(void);

/* Says on standard error, once, why a process that uses RDMA is not being recorded. */
void process_explain_absence(void);

/* The rest may be called only when there is a ring. */
const struct process *process_self(void);
pid_t process_thread(void);
const char *process_name(void);
const struct inheritance *process_inheritance(void);
uint64_t process_new_context(void);

/* True if a program started from here could not attach to the ring. */
bool process_is_isolated(void);

/* A child of vfork has its own descriptors but its parent's memory, which it must leave alone. */
bool process_borrows_memory(void);

#endif
