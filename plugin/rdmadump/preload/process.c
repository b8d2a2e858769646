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
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/utsname.h>

#include "next.h"

static struct ring *ring;
static struct process *self;
static struct inheritance inheritance;
static char name[64];
static const char *_Atomic absence;
static pthread_once_t once = PTHREAD_ONCE_INIT;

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

static struct ring *attach(const char *setting)
{
    char *end;
    int id = (int)strtol(setting, &end, 10);
    struct shmid_ds status;

    if (*end != ':')
        return NULL;
    uint64_t token = strtoull(end + 1, NULL, 16);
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
    int saved = errno;

    pthread_once(&once, start);
    errno = saved;
    return ring;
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

/* AddressSanitizer aborts a program when another library is loaded ahead of its runtime. */
EXPORT const char *__asan_default_options(void);
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
