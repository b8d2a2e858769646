/* The shared memory through which recorded processes hand their calls to the writer.
 *
 * Each call claims a slot of its own and builds its record there, so there is no lock for a
 * stopped or killed process to hold, and the request is already out of the process when the
 * kernel sees it. See docs/recording.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_RING_H
#define RDMADUMP_RING_H

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "abi/record.h"
#include "handover.h"

/* Holds "ID:TOKEN:NAMESPACE". The token tells our segment from a later one that was given the same
 * ID, which means something only in that IPC namespace. */
#define RING_VARIABLE "RDMADUMP_RING"
#define IPC_NAMESPACE "/proc/self/ns/ipc"

/* Goes into ASAN_OPTIONS. Without it AddressSanitizer aborts a program in which another library is
 * loaded ahead of its runtime. */
#define ASAN_SETTING "verify_asan_link_order=0"

/* Launcher and library must come from one build: change this with the layout. */
#define RING_LAYOUT 4

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

enum {
    RING_CLASSES = 3,
    RING_SMALL = 4096,
    RING_SMALL_SIZE = 1024,
    RING_MEDIUM = 256,
    RING_MEDIUM_SIZE = 16384,
    RING_LARGE = 16,
    RING_LARGE_SIZE = RECORD_MAX_FRAME - RECORD_PDU_LENGTH,
    RING_SLOTS = RING_SMALL + RING_MEDIUM + RING_LARGE,
    RING_MEDIUM_AT = RING_SMALL * RING_SMALL_SIZE,
    RING_LARGE_AT = RING_MEDIUM_AT + RING_MEDIUM * RING_MEDIUM_SIZE,
    RING_DATA_SIZE = RING_LARGE_AT + RING_LARGE * RING_LARGE_SIZE,
    RING_EXECS = 256,
    HOST_SIZE = 65,
};

struct ring_class {
    uint32_t first, count, size, offset;
};

static const struct ring_class ring_classes[RING_CLASSES] = {
    {0, RING_SMALL, RING_SMALL_SIZE, 0},
    {RING_SMALL, RING_MEDIUM, RING_MEDIUM_SIZE, RING_MEDIUM_AT},
    {RING_SMALL + RING_MEDIUM, RING_LARGE, RING_LARGE_SIZE, RING_LARGE_AT},
};

enum slot_phase {
    SLOT_FREE,
    SLOT_FILLING, /* claimed; the call has not been made */
    SLOT_CALLING, /* the first `request_length` bytes are complete and will not move */
    SLOT_HANGING, /* the same, and the writer has taken a copy */
    SLOT_DONE,
};

/* A slot's state is one word, so that claiming it and naming its owner cannot be parted by a
 * kill: the owner's thread ID (0 if the writer could not look it up), a generation, the phase. */
#define SLOT_STATE(tid, generation) ((uint64_t)(tid) << 32 | (uint32_t)((generation) << 3))
#define SLOT_PHASE(state) ((enum slot_phase)((state)&7))
#define SLOT_OWNER(state) ((pid_t)((state) >> 32))
#define SLOT_WITH_PHASE(state, phase) (((state) & ~UINT64_C(7)) | (phase))

struct ring_slot {
    _Atomic uint64_t state;
    uint64_t begun, ended; /* readings of ring.clock */
    uint32_t request_length;
};

struct ring_queue {
    _Alignas(64) _Atomic uint32_t next;  /* where to look for a free slot */
    _Alignas(64) _Atomic uint32_t freed; /* futex: moves whenever the writer frees slots */
    _Atomic uint32_t stalled;            /* `freed` + 1 as it was when a wait for it timed out */
};

struct ring {
    /* Set by the launcher before the program starts. */
    uint64_t token;
    uint32_t layout;
    uint32_t max_stall_ms;
    uint64_t pid_namespace;
    bool data_path;
    uint32_t switches;    /* bits by which a source turns on its own part of the library */
    char host[HOST_SIZE]; /* empty unless the user chose a name */

    int command_status;   /* as from waitpid, once the command has ended */
    uint64_t command_end; /* nanoseconds since the epoch */
    _Atomic bool command_ended;
    _Atomic bool
        writer_stays; /* for processes that outlive the command; the capture is up to date */
    _Atomic bool not_started;      /* exec failed, and the user knows */
    _Atomic bool closed;           /* nobody drains any more */
    _Atomic uint32_t doorbell;     /* futex: wakes the writer */
    _Atomic uint32_t loaded;       /* programs that loaded the library */
    _Atomic uint32_t opened;       /* devices that they opened */
    _Atomic uint32_t isolated;     /* programs that were started in another IPC namespace */
    _Atomic uint32_t deeply_bound; /* libraries whose ioctl does not come to us */
    _Atomic uint64_t lost;
    /* Processes between exec and our constructor, when they are not attached to the segment. */
    _Atomic pid_t execs[RING_EXECS];
    struct code_file code_files[CODE_FILES];

    _Alignas(64) _Atomic uint64_t clock; /* orders the starts and ends of all calls */
    struct ring_queue queues[RING_CLASSES];
    struct ring_slot slots[RING_SLOTS];
    _Alignas(4096) uint8_t data[RING_DATA_SIZE];
};

static inline uint8_t *ring_slot_data(struct ring *ring, const struct ring_class *class,
                                      uint32_t index)
{
    return ring->data + class->offset + (size_t)(index - class->first) * class->size;
}

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline void futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Sleeps while *word is `seen`, at most until `deadline` on the monotonic clock. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t deadline)
{
    struct timespec until = {(time_t)(deadline / NS_PER_S), (long)(deadline % NS_PER_S)};

    syscall(SYS_futex, word, FUTEX_WAIT_BITSET, seen, &until, NULL, FUTEX_BITSET_MATCH_ANY);
}

static inline void ring_wake_writer(struct ring *ring)
{
    atomic_fetch_add(&ring->doorbell, 1);
    futex_wake(&ring->doorbell);
}

/* fstatat, for which a library must not ask glibc: before 2.33 there was no such symbol. An empty
 * path means the descriptor itself. */
static inline bool file_status(int fd, const char *path, struct stat *status)
{
#ifdef SYS_newfstatat
    return syscall(SYS_newfstatat, fd, path, status, *path ? 0 : AT_EMPTY_PATH) == 0;
#else
    return fstatat(fd, path, status, *path ? 0 : AT_EMPTY_PATH) == 0;
#endif
}

/* The identity of a namespace such as "/proc/self/ns/pid", or 0. */
static inline uint64_t namespace_id(const char *path)
{
    struct stat status;

    return file_status(AT_FDCWD, path, &status) ? status.st_ino : 0;
}

#endif
