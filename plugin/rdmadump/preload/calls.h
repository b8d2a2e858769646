/* Makes a call on an RDMA device and records it. Each leaves errno as the bare call would.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_CALLS_H
#define RDMADUMP_CALLS_H

#include <sys/types.h>

#include "descriptors.h"

/* uverbs_commands.c */
int uverbs_ioctl(int fd, void *argument);
ssize_t uverbs_write(int fd, struct device *device, const void *buffer, size_t count);

/* cm_commands.c */
ssize_t cm_write(int fd, struct device *device, const void *buffer, size_t count);

/* messages.c */
ssize_t umad_write(int fd, struct device *device, const void *buffer, size_t count);
ssize_t message_read(int fd, struct device *device, void *buffer, size_t count);

/* A write() whose header understates its size is still copied this far. A count that is wrong by
 * more than that would only bring unrelated memory into the capture. */
#define MIN_WRITE_COPY 512

static inline size_t write_copy_limit(size_t count, size_t stated)
{
    size_t limit = stated > MIN_WRITE_COPY ? stated : MIN_WRITE_COPY;

    return count < limit ? count : limit;
}

#endif
