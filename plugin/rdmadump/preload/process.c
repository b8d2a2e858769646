/* Attaches a process to the ring, and keeps its identity right across fork.
 *
 * The ring is System V shared memory because that needs no descriptor: there is none for the
 * program to see, close or run out of.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "process.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/utsname.h>

#include "next.h"
#include "system.h"

static struct ring *ring;
static struct process *self;
static struct inheritance inheritance;
static char name[64];
static const char *_Atomic absence;
static uint64_t ring_namespace;

enum {
    NOT_STARTED,
    STARTING,
    STARTED
};
static _Atomic int stage;

static void identify(void)
{
    int saved = errno;
    uint64_t random = 0;
    struct utsname system = {0};

    /* Early in a boot there may be no random numbers yet; the time and the pid then serve. */
    syscall(SYS_getrandom, &random, sizeof random, GRND_NONBLOCK);
    uname(&system);
    memcpy(self->host, ring->host[0] ? ring->host : system.nodename, sizeof self->host - 1);
    self->pid = getpid();
    self->visible = namespace_id("/proc/self/ns/pid") == ring->pid_namespace;
    self->id = (random ^ clock_ns(CLOCK_REALTIME) ^ (uint64_t)self->pid << 40) | 1;
    errno = saved;
}

bool process_is_isolated(void)
{
    uint64_t ours = namespace_id(IPC_NAMESPACE);

    return ours && ring_namespace && ours != ring_namespace;
}

static struct ring *attach(const char *setting)
{
    int id = (int)system_take_number(&setting);
    uint64_t token = system_take_number(&setting);
    struct shmid_ds status;

    ring_namespace = system_take_number(&setting);
    if (process_is_isolated()) {
        absence = "rdmadump: a process in an IPC namespace of its own is not recorded; "
                  "start rdmadump inside it, or use rdmadump --all\n";
        return NULL;
    }
    struct ring *found = shmat(id, NULL, 0);
    if ((intptr_t)found == -1) {
        if (errno == EACCES)
            absence = "rdmadump: a process that runs as another user is not recorded; "
                      "start rdmadump as that user\n";
        else if (errno == ENOMEM)
            absence = "rdmadump: a process is not recorded: its address space is limited\n";
        return NULL;
    }
    if (shmctl(id, IPC_STAT, &status) == 0 && status.shm_segsz == sizeof *found &&
        found->token == token && found->layout == RING_LAYOUT)
        return found;
    shmdt(found);
    return NULL;
}

static void start(void)
{
    const char *setting = getenv(RING_VARIABLE);
    Dl_info library;

    if (!setting || !dladdr(&ring, &library))
        return;
    self = mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (self == MAP_FAILED || !(ring = attach(setting)))
        return;

    /* The program may overwrite its arguments and clear its environment later. */
    snprintf(name, sizeof name, "%s", program_invocation_short_name);
    snprintf(inheritance.ring_setting, sizeof inheritance.ring_setting, RING_VARIABLE "=%s",
             setting);
    inheritance.library = library.dli_fname;

    /* _Fork and clone run no handlers; their children find the page blank. */
    madvise(self, sizeof *self, MADV_WIPEONFORK);
    pthread_atfork(NULL, NULL, identify);
    identify();

    pid_t expected = self->pid;
    atomic_compare_exchange_strong(&ring->execs[self->pid % RING_EXECS], &expected, 0);
    atomic_fetch_add(&ring->loaded, 1);
}

struct ring *process_ring(void)
{
    static THREAD_LOCAL bool starting;
    int expected = NOT_STARTED;

    /* pthread_once is not in the libc of glibc before 2.34. */
    if (stage == STARTED || starting)
        return stage == STARTED ? ring : NULL;

    int saved = errno;
    starting = true;
    if (atomic_compare_exchange_strong(&stage, &expected, STARTING)) {
        start();
        stage = STARTED;
    }
    while (stage != STARTED)
        sched_yield();
    errno = saved;
    return ring;
}

bool process_is_attached(void)
{
    return stage == STARTED && ring;
}

/* Attach at once: later the program may have dropped its privileges. */
__attribute__((constructor)) static void load(void)
{
    next_resolve();
    process_ring();
}

void process_explain_absence(void)
{
    const char *message = atomic_exchange(&absence, NULL);

    if (message)
        syscall(SYS_write, STDERR_FILENO, message, strlen(message));
}

const struct process *process_self(void)
{
    if (!self->id)
        identify();
    return self;
}

pid_t process_thread(void)
{
    static THREAD_LOCAL uint64_t cached_for;
    static THREAD_LOCAL pid_t tid;

    if (cached_for != process_self()->id) {
        tid = (pid_t)syscall(SYS_gettid);
        atomic_signal_fence(memory_order_seq_cst);
        cached_for = self->id;
    }
    return tid;
}

const char *process_name(void)
{
    return name;
}

const struct inheritance *process_inheritance(void)
{
    return &inheritance;
}

uint64_t process_new_context(void)
{
    return process_self()->id + atomic_fetch_add(&ring->opened, 1) + 1;
}

bool process_borrows_memory(void)
{
    return process_self()->pid != getpid();
}
