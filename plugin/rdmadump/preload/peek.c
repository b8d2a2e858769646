/* Reads the program's memory without trusting its pointers.
 *
 * libibverbs keeps nearly every buffer in its callers' stack frames, most often in the page that we
 * are running in. Any other page is tried by the kernel first, since a program may have made even a
 * part of its stack unreadable. process_vm_readv would cost several times as much, and sandboxes
 * refuse it or kill for it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "peek.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No page is smaller, and every page size is a multiple. */
#define BLOCK ((uintptr_t)4096)
#define NO_BLOCK 1

/* Compares a word and then wakes and moves no waiters: a read with no other effect. */
static bool readable(uintptr_t block)
{
    static uint32_t unused;

    return syscall(SYS_futex, block, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &unused, 0) >= 0 ||
           errno == EAGAIN;
}

/* The caller's `peek` is itself on the stack, and a little nearer to the program's buffers. */
void peek_start(struct peek *peek)
{
    *peek = (struct peek){(uintptr_t)peek & ~(BLOCK - 1), {NO_BLOCK, NO_BLOCK}};
}

static size_t readable_length(struct peek *peek, uintptr_t from, size_t length)
{
    size_t good = 0;

    while (good < length) {
        uintptr_t block = (from + good) & ~(BLOCK - 1);

        if (block != peek->frame && block != peek->probed[0] && block != peek->probed[1]) {
            if (!readable(block))
                return good;
            peek->probed[1] = peek->probed[0];
            peek->probed[0] = block;
        }
        good = block + BLOCK - from;
    }
    return length;
}

size_t peek_some(struct peek *peek, void *to, uint64_t from, size_t length)
{
    if (from != (uintptr_t)from)
        return 0;
    length = readable_length(peek, (uintptr_t)from, length);
    if (length)
        memcpy(to, (const void *)(uintptr_t)from, length);
    return length;
}

bool peek_guess(struct peek *peek, void *to, uintptr_t from, size_t length)
{
    if (readable_length(peek, from, length) != length)
        return false;
    for (size_t i = 0; i < length; i++)
        ((uint8_t *)to)[i] = ((const volatile uint8_t *)from)[i];
    return true;
}
