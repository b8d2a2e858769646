/* Which of the process's descriptors lead to RDMA devices.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_DESCRIPTORS_H
#define RDMADUMP_DESCRIPTORS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum device_kind {
    DEVICE_NONE,
    DEVICE_UVERBS,
    DEVICE_CM,
    DEVICE_EVENTS,
    DEVICE_UMAD
};

struct device {
    uint64_t context;
    uint64_t user;  /* the last process that made a call on it */
    uint64_t inode; /* to notice a number that was closed and reused behind our back */
    uint32_t driver;
    uint32_t port;
    uint8_t kind;
    uint8_t watched; /* enum record_watched, once the verbs library's tables are wrapped */
    bool duplicated;
    bool pkey_header; /* umad: MADs come behind the longer of the two headers */
    char name[65];
};

enum {
    DESCRIPTOR_CHUNK = 512,
    DESCRIPTOR_CHUNKS = 8192
};

extern struct device *_Atomic descriptor_chunks[DESCRIPTOR_CHUNKS];

/* All that a read or write of any other file pays. */
static inline struct device *descriptor_find(int fd)
{
    unsigned index = (unsigned)fd / DESCRIPTOR_CHUNK;

    if (index >= DESCRIPTOR_CHUNKS)
        return NULL;
    struct device *chunk = atomic_load_explicit(&descriptor_chunks[index], memory_order_acquire);
    if (__builtin_expect(!chunk, 1))
        return NULL;
    struct device *device = &chunk[(unsigned)fd % DESCRIPTOR_CHUNK];
    return device->kind == DEVICE_NONE ? NULL : device;
}

/* These change errno. */
struct device *descriptor_set(int fd, const struct device *device);
void descriptor_copy(int from, int to);

/* False, and the descriptor is forgotten, if it now leads to some other file. */
bool descriptor_verify(int fd, struct device *device);

/* Forgets a descriptor. True if that ends this process's use of a context, left in *closed. */
bool descriptor_forget(int fd, struct device *closed);

/* The first device descriptor from `first` to `last`, or -1. */
int descriptor_next(unsigned first, unsigned last);

#endif
