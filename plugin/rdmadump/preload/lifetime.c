/* Tells the writer who a process is, and how the children that it waits for ended. Only a parent
 * learns of the signal that killed a process.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "lifetime.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "next.h"
#include "process.h"
#include "system.h"

/* Each thread tells it, since any thread's record may be the first to reach the writer. */
static THREAD_LOCAL uint64_t introduced;

size_t lifetime_room(void)
{
    bool due = introduced != process_self()->id && (process_ring()->switches & WATCH_PROCESSES);

    return due ? entry_room(sizeof(struct identity)) : 0;
}

void lifetime_introduce(struct entry *entry)
{
    static const char *const variables[] = {RANK_VARIABLES};
    struct identity identity = {system_memlock_limit(), RECORD_NO_NUMBER, process_self()->visible};

    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (identity.rank == RECORD_NO_NUMBER)
            identity.rank = rank_from_text(getenv(variables[i]));
    entry_add(entry, HANDOVER_IDENTITY, &identity, sizeof identity);
    introduced = process_self()->id;
}

/* It is no call of the program's, so it never waits for room, and is not counted if there is none.
 */
static void tell_of_child(pid_t child, int status)
{
    struct ring *ring = process_ring();
    struct reaped reaped = {child, status};
    struct entry entry;
    int error = errno;

    if (ring && ring->opened && (ring->switches & WATCH_PROCESSES) &&
        (WIFEXITED(status) || WIFSIGNALED(status)) &&
        entry_open_waiting(&entry, RECORD_EXIT, -1, &(struct device){0},
                           entry_room(sizeof reaped))) {
        entry_add(&entry, HANDOVER_REAPED, &reaped, sizeof reaped);
        entry_instant(&entry, 0, 0);
    }
    errno = error;
}

/* `status` is the program's, or ours if the program does not want it. */
static pid_t waited(pid_t child, const int *status)
{
    if (child > 0)
        tell_of_child(child, *status);
    return child;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
EXPORT pid_t waitpid(pid_t pid, int *status, int options)
{
    int ours;

    status = status ? status : &ours;
    return waited(NEXT(waitpid)(pid, status, options), status);
}

EXPORT pid_t wait(int *status)
{
    int ours;

    status = status ? status : &ours;
    return waited(NEXT(wait)(status), status);
}

/* Where time_t has grown, these two have a second name and another struct rusage. */
#if __TIMESIZE == 64
EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
    int ours;

    status = status ? status : &ours;
    return waited(NEXT(wait3)(status, options, usage), status);
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    int ours;

    status = status ? status : &ours;
    return waited(NEXT(wait4)(pid, status, options, usage), status);
}
#endif

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *child, int options)
{
    int result = NEXT(waitid)(type, id, child, options);

    if (result != 0 || !child || child->si_pid <= 0)
        return result;
    if (child->si_code == CLD_EXITED)
        tell_of_child(child->si_pid, W_EXITCODE(child->si_status, 0));
    else if (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED)
        tell_of_child(child->si_pid, W_EXITCODE(0, child->si_status));
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
