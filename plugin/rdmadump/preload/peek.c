/* Reads the program's memory without trusting its pointers.
 *
 * libibverbs keeps nearly every buffer in its callers' stack frames, which are readable for as
 * long as we are called from them, so the usual call costs no system call. Any other page is
 * tried by the kernel first. process_vm_readv would cost several times as much, and sandboxes
 * refuse it or kill for it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "peek.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "next.h"

/* No page is smaller, and every page size is a multiple. */
#define BLOCK ((uintptr_t)4096)
#define MAX_STACK_DEPTH ((uintptr_t)8 << 20)

/* The part of this thread's own stack that has been seen to be readable without a gap. */
static THREAD_LOCAL struct {
    uintptr_t low, high;
    bool at_guard;
} stack;

/* Compares a word and then wakes and moves no waiters: a read with no other effect. */
static bool readable(uintptr_t block)
{
    static uint32_t unused;

    return syscall(SYS_futex, block, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &unused, 0) >= 0 ||
           errno == EAGAIN;
}

/* pthread_getattr_np would say, but it allocates and so cannot be used in a signal handler.
 * The kernel puts its random bytes above the first stack, and libc a thread's descriptor above
 * that thread's. */
static uintptr_t stack_top(void)
{
    return syscall(SYS_gettid) == getpid() ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self();
}

void peek_start(struct peek *peek)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

    if (!stack.high) {
        uintptr_t top = stack_top();

        stack.low = top & ~(BLOCK - 1);
        atomic_signal_fence(memory_order_seq_cst);
        stack.high = top;
    }
    /* On a coroutine's or a signal's stack we are too far away, or a guard page is between. */
    while (frame < stack.low && stack.high - frame < MAX_STACK_DEPTH && !stack.at_guard) {
        uintptr_t below = stack.low - BLOCK;

        if (readable(below))
            stack.low = below;
        else
            stack.at_guard = true;
    }
    bool on_stack = frame >= stack.low && frame < stack.high;
    *peek = (struct peek){frame, on_stack ? stack.high : frame, 1};
}

static size_t readable_length(struct peek *peek, uintptr_t from, size_t length)
{
    if (from >= peek->stack_low && from < peek->stack_high && length <= peek->stack_high - from)
        return length;

    size_t good = 0;
    while (good < length) {
        uintptr_t block = (from + good) & ~(BLOCK - 1);

        if (block != peek->block && !readable(block))
            return good;
        peek->block = block;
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
