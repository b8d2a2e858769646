/* Makes a call on an RDMA device and records it. Each leaves errno as the bare call would.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_CALLS_H
#define RDMADUMP_CALLS_H

#include <sys/types.h>

#include "descriptors.h"
#include "rdmadump/buffers.h"

/* uverbs_commands.c */
int uverbs_ioctl(int fd, void *argument);
ssize_t uverbs_write(int fd, struct device *device, const void *buffer, size_t count);

/* cm_commands.c */
ssize_t cm_write(int fd, struct device *device, const void *buffer, size_t count);

/* messages.c */
ssize_t umad_write(int fd, struct device *device, const void *buffer, size_t count);
ssize_t message_read(int fd, struct device *device, void *buffer, size_t count);

#endif
