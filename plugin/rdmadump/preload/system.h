/* What /sys and /proc say about devices and about this process. All of these change errno.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SYSTEM_H
#define RDMADUMP_SYSTEM_H

#include <string.h>

#include "abi/record.h"
#include "descriptors.h"

#define DEVICE_FOLDER "/dev/infiniband/"
/* rdma-core opens a device by its number when it is not under its name. */
#define NUMBER_FOLDER "/dev/char/"

static inline bool system_may_be_device(const char *path)
{
    return strncmp(path, DEVICE_FOLDER, sizeof DEVICE_FOLDER - 1) == 0 ||
           strncmp(path, NUMBER_FOLDER, sizeof NUMBER_FOLDER - 1) == 0;
}

/* Fills in kind, name and port. False if the path is not that of a device that we record. */
bool system_describe_path(const char *path, struct device *device);

/* The same for a descriptor that was not seen to be opened. */
bool system_describe_descriptor(int fd, struct device *device);

/* Reads a decimal number, and steps over it and the character after it. strtoul has a new symbol
 * since glibc 2.38, which a child with an older one would not find. */
uint64_t system_take_number(const char **text);

struct record_memlock system_memlock(void);
/* The same without the pinned bytes, which cost a file to read. */
struct record_memlock system_memlock_limit(void);

#endif
