/* The table of descriptors that lead to RDMA devices.
 *
 * It takes no lock: the kernel gives a number to one thread at a time, and chunks are never freed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "descriptors.h"

#include <sys/mman.h>

#include "process.h"

#define CHUNK_SIZE (DESCRIPTOR_CHUNK * sizeof(struct device))
#define MAX_DESCRIPTOR ((unsigned)DESCRIPTOR_CHUNK * DESCRIPTOR_CHUNKS - 1)

struct device *_Atomic descriptor_chunks[DESCRIPTOR_CHUNKS];

/* 0 for a descriptor that a simulator made up. */
static uint64_t inode_of(int fd)
{
    struct stat status;

    return file_status(fd, "", &status) ? status.st_ino ^ (uint64_t)status.st_dev << 32 : 0;
}

static struct device *entry_for(int fd)
{
    if ((unsigned)fd > MAX_DESCRIPTOR)
        return NULL;

    struct device *_Atomic *link = &descriptor_chunks[fd / DESCRIPTOR_CHUNK];
    struct device *chunk = atomic_load(link);
    if (!chunk) {
        struct device *fresh =
            mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        if (fresh == MAP_FAILED)
            return NULL;
        if (atomic_compare_exchange_strong(link, &chunk, fresh))
            chunk = fresh;
        else
            munmap(fresh, CHUNK_SIZE);
    }
    return &chunk[fd % DESCRIPTOR_CHUNK];
}

struct device *descriptor_set(int fd, const struct device *device)
{
    struct device *entry = process_borrows_memory() ? NULL : entry_for(fd);

    if (entry) {
        *entry = *device;
        entry->inode = inode_of(fd);
    }
    return entry;
}

void descriptor_copy(int from, int to)
{
    struct device *device = descriptor_find(from);

    if (device) {
        device->duplicated = true;
        descriptor_set(to, device);
    }
}

bool descriptor_verify(int fd, struct device *device)
{
    if (device->inode == inode_of(fd))
        return true;
    if (!process_borrows_memory())
        device->kind = DEVICE_NONE;
    return false;
}

int descriptor_next(unsigned first, unsigned last)
{
    for (unsigned fd = first; fd <= last && fd <= MAX_DESCRIPTOR; fd++) {
        if (!atomic_load(&descriptor_chunks[fd / DESCRIPTOR_CHUNK]))
            fd |= DESCRIPTOR_CHUNK - 1;
        else if (descriptor_find((int)fd))
            return (int)fd;
    }
    return -1;
}

static struct device *find_duplicate(const struct device *device)
{
    for (int fd = descriptor_next(0, UINT_MAX); fd >= 0;
         fd = descriptor_next((unsigned)fd + 1, UINT_MAX)) {
        struct device *other = descriptor_find(fd);

        if (other && other->context == device->context && other->kind == device->kind)
            return other;
    }
    return NULL;
}

bool descriptor_forget(int fd, struct device *closed)
{
    struct device *device = descriptor_find(fd);

    if (!device || process_borrows_memory())
        return false;
    *closed = *device;
    device->kind = DEVICE_NONE;

    /* A child that only tidies away what it inherited has ended nothing. */
    if (closed->user != process_self()->id)
        return false;
    struct device *duplicate = closed->duplicated ? find_duplicate(closed) : NULL;
    if (duplicate)
        duplicate->user = closed->user;
    return !duplicate && (closed->kind == DEVICE_UVERBS || closed->kind == DEVICE_CM);
}
