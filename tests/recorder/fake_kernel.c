/* A stand-in for the kernel's RDMA devices, preloaded behind the recorder. It understands nothing:
 * a device is /dev/null, and a call does what the test planned for it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fake_kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local __attribute__((tls_model("initial-exec"))) const struct fake_plan *armed;

void fake_arm(const struct fake_plan *plan)
{
    armed = plan;
}

const struct fake_plan *fake_armed(void)
{
    return armed;
}

static long perform(int fd)
{
    const struct fake_plan *plan = armed;
    int saved = errno;

    armed = NULL;
    /* One real system call, as the real thing would be, for strace to stop at. */
    syscall(SYS_ioctl, fd, 0, 0);
    errno = saved;
    if (plan->delay_ms && poll(NULL, 0, (int)plan->delay_ms) < 0)
        return -1;
    for (size_t i = 0; i < plan->store_count; i++)
        memcpy(plan->stores[i].to, plan->stores[i].from, plan->stores[i].length);
    if (plan->result >= 0)
        return plan->result;
    errno = (int)-plan->result;
    return -1;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;

    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);

    if (strncmp(path, "/dev/infiniband/", strlen("/dev/infiniband/")) == 0 && !strstr(path, "99"))
        path = "/dev/null";
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    return (int)(armed ? perform(fd) : syscall(SYS_ioctl, fd, request, argument));
}

ssize_t read(int fd, void *buffer, size_t count)
{
    return armed ? perform(fd) : syscall(SYS_read, fd, buffer, count);
}

ssize_t write(int fd, const void *buffer, size_t count)
{
    return armed ? perform(fd) : syscall(SYS_write, fd, buffer, count);
}
