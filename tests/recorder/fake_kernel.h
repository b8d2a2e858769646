/* Tells the stand-in for the kernel what to do in this thread's next ioctl, read or write.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef FAKE_KERNEL_H
#define FAKE_KERNEL_H

#include <stddef.h>

struct fake_store {
    void *to;
    const void *from;
    size_t length;
};

struct fake_plan {
    long result; /* -errno to fail */
    long delay_ms;
    size_t store_count;
    struct fake_store stores[8];
};

typedef void fake_arm_function(const struct fake_plan *plan);

#endif
