/* Scenarios about threads, signals and stacks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <rdma/rdma_user_cm.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "caller.h"

static _Atomic uint32_t *counts;
static _Atomic long calls_left;

static void *call_until_killed(void *argument)
{
    uint32_t who = (uint32_t)(uintptr_t)argument;

    for (uint32_t number = 0;; number++) {
        marked_call(device, who, number, 0);
        counts[who] = number + 1;
        if (--calls_left == 0)
            raise(SIGKILL);
    }
    return NULL;
}

/* THREADS CALLS FILE: dies by SIGKILL in full flow. The file keeps each thread's count. */
void flood(char **arguments)
{
    size_t threads = (size_t)number_argument(arguments, 0);
    size_t size = threads * sizeof *counts;
    int file = open(arguments[2], O_RDWR | O_CREAT | O_TRUNC, 0600);
    pthread_t thread;

    calls_left = number_argument(arguments, 1);
    CHECK(file >= 0 && ftruncate(file, (off_t)size) == 0);
    counts = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(counts != MAP_FAILED);
    for (size_t who = 0; who < threads; who++)
        CHECK(pthread_create(&thread, NULL, call_until_killed, (void *)who) == 0);
    pause();
}

static const struct fake_plan *(*fake_armed)(void);
static volatile sig_atomic_t handled;

static void call_from_handler(int number)
{
    const struct fake_plan *interrupted = fake_armed();
    int saved = errno;

    (void)number;
    marked_call(device, 1, (uint32_t)handled, 0);
    handled++;
    arm(interrupted);
    errno = saved;
}

/* COUNT: calls, with that many more from a handler that interrupts them. Prints both counts. */
void signals(char **arguments)
{
    struct sigaction action = {.sa_handler = call_from_handler};
    struct itimerval often = {{0, 200}, {0, 200}}, never = {0};
    long wanted = number_argument(arguments, 0);
    uint32_t number = 0;

    *(void **)&fake_armed = dlsym(RTLD_DEFAULT, "fake_armed");
    CHECK(sigaction(SIGALRM, &action, NULL) == 0 && setitimer(ITIMER_REAL, &often, NULL) == 0);
    while (handled < wanted)
        marked_call(device, 0, number++, 0);
    CHECK(setitimer(ITIMER_REAL, &never, NULL) == 0);
    printf("%u %d\n", number, (int)handled);
}

static void *block(void *argument)
{
    marked_write(device, 0, (uint32_t)(uintptr_t)argument, FOREVER);
    return NULL;
}

/* Threads that are cancelled inside a call, then one more call. */
void cancel(char **arguments)
{
    (void)arguments;
    for (size_t i = 0; i < 8; i++) {
        pthread_t thread;
        void *result;

        CHECK(pthread_create(&thread, NULL, block, (void *)i) == 0);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        CHECK(result == PTHREAD_CANCELED);
    }
    marked_call(device, 1, 0, 0);
}

static void on_other_stack(void)
{
    marked_call(device, 0, 0, 0);
    marked_write(device, 1, 0, 0);
}

void coroutine(char **arguments)
{
    static uint8_t stack[32768];
    ucontext_t here, there;

    (void)arguments;
    CHECK(getcontext(&there) == 0);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    there.uc_link = &here;
    makecontext(&there, on_other_stack, 0);
    CHECK(swapcontext(&here, &there) == 0);
}

static void *call_in_background(void *argument)
{
    marked_call(device, 1, 0, *(long *)argument);
    return NULL;
}

/* MILLISECONDS [COUNT]: prints its pid, and makes one slow call, with COUNT others meanwhile. */
void hang(char **arguments)
{
    long delay = number_argument(arguments, 0);
    long count = arguments[1] ? number_argument(arguments, 1) : 0;
    pthread_t thread;

    marked_call(device, 0, 0, 0);
    CHECK(pthread_create(&thread, NULL, call_in_background, &delay) == 0);
    printf("%d\n", (int)getpid());
    fflush(stdout);
    for (long i = 0; i < count; i++) {
        marked_call(device, 2, (uint32_t)i, 0);
        usleep(5000);
    }
    if (!count)
        pthread_join(thread, NULL);
}

/* A call whose argument is in a page of the live stack that cannot be read. */
void guarded_stack(char **arguments)
{
    size_t page = (size_t)getpagesize();
    uint8_t room[2 * page];
    uint8_t *guard = room + -(uintptr_t)room % page;

    (void)arguments;
    CHECK(mprotect(guard, page, PROT_NONE) == 0);
    arm(&(struct fake_plan){.result = -EFAULT});
    CHECK(ioctl(device, RDMA_VERBS_IOCTL, guard) < 0 && errno == EFAULT);
    CHECK(mprotect(guard, page, PROT_READ | PROT_WRITE) == 0);
}

static pthread_barrier_t all_started;

static void *wait_for_event(void *channel)
{
    struct {
        struct rdma_ucm_cmd_hdr header;
        struct rdma_ucm_get_event body;
    } command = {{RDMA_USER_CM_CMD_GET_EVENT, sizeof command.body, 0}, {0}};

    pthread_barrier_wait(&all_started);
    arm(&(struct fake_plan){.delay_ms = FOREVER});
    CHECK(write(*(int *)channel, &command, sizeof command) < 0);
    return NULL;
}

/* THREADS: that many wait for a connection, while this one makes 100 calls. */
void waiters(char **arguments)
{
    static int channel;
    unsigned count = (unsigned)number_argument(arguments, 0);
    pthread_attr_t small;
    pthread_t thread;

    channel = open("/dev/infiniband/rdma_cm", O_RDWR);
    pthread_barrier_init(&all_started, NULL, count + 1);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 18);
    for (unsigned i = 0; i < count; i++)
        CHECK(pthread_create(&thread, &small, wait_for_event, &channel) == 0);
    pthread_barrier_wait(&all_started);
    for (uint32_t number = 0; number < 100; number++)
        marked_call(device, 0, number, 5);
}
