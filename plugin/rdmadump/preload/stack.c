/* Unwinds the stack, and finds the file that each return address lies in.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "stack.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "next.h"

/* How long fork waits for the other threads to leave the loader's list. */
#define FORK_PATIENCE_NS NS_PER_S

/* The loader's list has a lock that fork does not reset. A child forked while one of our walks held
 * it would hang in its next dlopen, so fork waits for the walks, and none starts meanwhile. */
static _Atomic int walkers, forks;
static THREAD_LOCAL bool walking;

static void before_fork(void)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + FORK_PATIENCE_NS;

    forks++;
    while (walkers > walking && clock_ns(CLOCK_MONOTONIC) < deadline)
        sched_yield();
}

static void after_fork_in_parent(void)
{
    forks--;
}

static void after_fork_in_child(void)
{
    forks = 0;
    walkers = walking;
}

__attribute__((constructor)) static void guard_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static void end_walk(void)
{
    walkers--;
    walking = false;
}

/* False in a signal handler that has interrupted a walk, and during a fork. */
static bool begin_walk(void)
{
    if (walking)
        return false;
    walking = true;
    walkers++;
    if (!forks)
        return true;
    end_walk();
    return false;
}

static bool code_around(const struct dl_phdr_info *file, uintptr_t address,
                        struct code_range *range)
{
    for (unsigned i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        uintptr_t start = file->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            address - start < segment->p_memsz) {
            *range = (struct code_range){start, start + segment->p_memsz};
            return true;
        }
    }
    return false;
}

static int find_range(struct dl_phdr_info *file, size_t size, void *argument)
{
    struct code_range *range = argument;

    (void)size;
    return code_around(file, range->start, range);
}

bool stack_code_around(uintptr_t address, struct code_range *range)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + FORK_PATIENCE_NS;

    while (!begin_walk()) {
        if (walking || clock_ns(CLOCK_MONOTONIC) > deadline)
            return false;
        sched_yield();
    }
    range->start = address;
    bool found = dl_iterate_phdr(find_range, range);
    end_walk();
    return found;
}

/* NULL if the file has none. */
static const ElfW(Nhdr) * find_build_id(const struct dl_phdr_info *file)
{
    for (unsigned i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &file->dlpi_phdr[i];
        uintptr_t at = file->dlpi_addr + segment->p_vaddr;
        uintptr_t end = at + segment->p_memsz;

        while (segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;

            at += sizeof *note + ((note->n_namesz + 3ULL) & ~3ULL) +
                  ((note->n_descsz + 3ULL) & ~3ULL);
            if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU")
                return note;
        }
    }
    return NULL;
}

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static void write_path(struct code_file *to, const char *name)
{
    size_t length = 0;

    if (!*name) {
        ssize_t count = readlink("/proc/self/exe", to->path, sizeof to->path - 1);
        to->path[count > 0 ? count : 0] = '\0';
        return;
    }
    if (*name != '/' && getcwd(to->path, sizeof to->path - 1)) {
        length = strlen(to->path);
        to->path[length++] = '/';
    }
    if (length + strlen(name) >= sizeof to->path)
        length = 0;
    strncpy(to->path + length, name, sizeof to->path - 1 - length);
}

/* The file's place in the ring's table, which all processes share, or CODE_FILES if that is full.
 */
static unsigned enter_file(struct ring *ring, const struct dl_phdr_info *file, uint64_t process)
{
    const ElfW(Nhdr) *note = find_build_id(file);
    const uint8_t *build_id = note ? (const uint8_t *)(note + 1) + sizeof "GNU" : NULL;
    size_t length =
        note && note->n_descsz <= sizeof ring->code_files->build_id ? note->n_descsz : 0;
    uint64_t key = hash_bytes(length || *file->dlpi_name ? UINT64_C(0xcbf29ce484222325) : process,
                              file->dlpi_name, strlen(file->dlpi_name));

    key = hash_bytes(key, build_id, length) | 1;
    for (unsigned step = 0; step < CODE_FILES; step++) {
        unsigned index = (unsigned)((key >> 32) + step) % CODE_FILES;
        struct code_file *entry = &ring->code_files[index];
        uint64_t found = atomic_load(&entry->key);

        /* While it is being filled in, an entry has an even key, which is nobody's. */
        if (!found && atomic_compare_exchange_strong(&entry->key, &found, key - 1)) {
            entry->build_id_length = (uint8_t)length;
            if (length)
                memcpy(entry->build_id, build_id, length);
            write_path(entry, file->dlpi_name);
            atomic_store(&entry->key, key);
            return index;
        }
        if (found == key)
            return index;
    }
    return CODE_FILES;
}

struct walk {
    const struct entry *entry;
    void *addresses[STACK_DEPTH];
    uint64_t frames[STACK_DEPTH];
    int depth, placed;
};

static int place_frames(struct dl_phdr_info *file, size_t size, void *argument)
{
    struct walk *walk = argument;
    struct code_range range;
    unsigned index = UINT_MAX;

    (void)size;
    for (int i = 0; i < walk->depth; i++) {
        uintptr_t address = (uintptr_t)walk->addresses[i];

        if (!address || !code_around(file, address - 1, &range))
            continue;
        if (index == UINT_MAX)
            index = enter_file(walk->entry->ring, file, walk->entry->process);
        walk->frames[i] = STACK_FRAME(index, STACK_OFFSET((uint64_t)address - file->dlpi_addr));
        walk->addresses[i] = NULL;
        walk->placed++;
    }
    return walk->placed == walk->depth;
}

void stack_add(struct entry *entry)
{
    struct walk walk = {.entry = entry};
    int cancel_state;

    if (!(entry->ring->switches & CALLERS_OF_FAILURES) || !begin_walk())
        return;
    /* The first backtrace loads the unwinder. That is at the probe with which libibverbs opens a
     * device, where it is loading libraries itself. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    walk.depth = backtrace(walk.addresses, STACK_DEPTH);
    for (int i = 0; i < walk.depth; i++)
        walk.frames[i] = STACK_FRAME(CODE_FILES, 0);
    dl_iterate_phdr(place_frames, &walk);
    pthread_setcancelstate(cancel_state, NULL);
    end_walk();
    entry_add(entry, HANDOVER_STACK, walk.frames, (size_t)walk.depth * sizeof *walk.frames);
    entry->has_stack = true;
}

void stack_add_before(struct entry *entry, bool always)
{
    if (always || (entry->ring->switches & CALLERS_OF_ALL))
        stack_add(entry);
}

/* An empty GID slot and an event that has not come are no failures, and there are thousands. */
void stack_add_after(struct entry *entry)
{
    int error = entry->header->error;

    if (error && error != ENODATA && error != EAGAIN && !entry->has_stack)
        stack_add(entry);
}
