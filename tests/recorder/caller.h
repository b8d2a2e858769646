/* What the scenarios of the test program share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef CALLER_H
#define CALLER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "fake_kernel.h"

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s (%m)\n", __FILE__, __LINE__, #condition);                   \
            _Exit(99);                                                                             \
        }                                                                                          \
    } while (0)

#define DEVICE_PATH "/dev/infiniband/uverbs0"
#define FOREVER (-1)

extern int device;

/* Does nothing on a real kernel. */
void arm(const struct fake_plan *plan);

/* A query_port whose request and answer both hold the two numbers, so that a record proves itself
 * whole. One goes by INVOKE_WRITE, the other by write(). */
void marked_call(int fd, uint32_t who, uint32_t number, long delay_ms);
void marked_write(int fd, uint32_t who, uint32_t number, long delay_ms);

long number_argument(char **arguments, int index);

typedef void scenario(char **arguments);
scenario bad_pointers;
scenario family, vfork_closes, daemonise, descriptors, after_exec, sandbox;
scenario flood, signals, cancel, coroutine, hang, guarded_stack, waiters;
scenario count_signals;
scenario own_mad, cold_pages;

#endif
