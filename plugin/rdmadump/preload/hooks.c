/* The libc functions through which a program opens, uses, duplicates and closes a device.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "calls.h"
#include "entry.h"
#include "next.h"
#include "process.h"
#include "rdmadump/uapi.h"
#include "stack.h"
#include "system.h"

/* CLOSE_RANGE_CLOEXEC, which old headers lack. */
#define ONLY_ON_EXEC 4

EXPORT ssize_t read(int fd, void *buffer, size_t count)
{
    struct device *device = descriptor_find(fd);

    if (device && (device->kind == DEVICE_UMAD || device->kind == DEVICE_EVENTS))
        return message_read(fd, device, buffer, count);
    return NEXT(read)(fd, buffer, count);
}

EXPORT ssize_t write(int fd, const void *buffer, size_t count)
{
    struct device *device = descriptor_find(fd);

    switch (device ? device->kind : DEVICE_NONE) {
    case DEVICE_UVERBS:
        return uverbs_write(fd, device, buffer, count);
    case DEVICE_CM:
        return cm_write(fd, device, buffer, count);
    case DEVICE_UMAD:
        return umad_write(fd, device, buffer, count);
    default:
        return NEXT(write)(fd, buffer, count);
    }
}

/* Whatever its type, the optional argument travels as a word, which is how libc takes it too. */
#define WORD_AFTER(last, word)                                                                     \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, last);                                                                 \
        (word) = va_arg(arguments, void *);                                                        \
        va_end(arguments);                                                                         \
    } while (0)

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    uint32_t code = (uint32_t)request; /* all that the kernel sees */
    void *argument;

    WORD_AFTER(request, argument);
    if (code == RDMA_VERBS_IOCTL && process_ring())
        return uverbs_ioctl(fd, argument);

    int result = NEXT(ioctl)(fd, request, argument);
    if (result == 0 && (code == IB_USER_MAD_ENABLE_PKEY || code == IB_USER_MAD_REGISTER_AGENT2)) {
        struct device *device = descriptor_find(fd);

        if (device)
            device->pkey_header = true;
    }
    return result;
}

/* For a descriptor that is already gone. */
static void forget(int fd)
{
    int saved = errno;
    struct device closed;
    struct entry entry;

    if (descriptor_forget(fd, &closed) && entry_open(&entry, RECORD_CLOSE, fd, &closed, 0))
        entry_instant(&entry, 0, 0);
    errno = saved;
}

static void note_device(const char *path, int fd, int error)
{
    struct device device = {0};
    struct entry entry;

    if (!system_describe_path(path, &device))
        return;
    if (!process_ring()) {
        process_explain_absence();
    } else if (fd >= 0) {
        device.context = process_new_context();
        descriptor_set(fd, &device);
    } else if (entry_open(&entry, RECORD_OPEN, fd, &device, STACK_ROOM)) {
        stack_add(&entry);
        entry_instant(&entry, fd, error);
    }
}

static int opened(const char *path, int fd)
{
    if (descriptor_find(fd))
        forget(fd);
    /* The kernel checks the flags, then reads the path: after any other outcome it is readable. */
    if ((fd >= 0 || (errno != EFAULT && errno != EINVAL)) && system_may_be_device(path)) {
        int error = errno;

        note_device(path, fd, error);
        errno = error;
    }
    return fd;
}

EXPORT int open(const char *path, int flags, ...)
{
    void *mode;

    WORD_AFTER(flags, mode);
    return opened(path, NEXT(open)(path, flags, mode));
}

EXPORT int open64(const char *path, int flags, ...)
{
    void *mode;

    WORD_AFTER(flags, mode);
    return opened(path, NEXT(open64)(path, flags, mode));
}

EXPORT int openat(int folder, const char *path, int flags, ...)
{
    void *mode;

    WORD_AFTER(flags, mode);
    return opened(path, NEXT(openat)(folder, path, flags, mode));
}

EXPORT int openat64(int folder, const char *path, int flags, ...)
{
    void *mode;

    WORD_AFTER(flags, mode);
    return opened(path, NEXT(openat64)(folder, path, flags, mode));
}

/* Closing a context destroys all that is left in it, which can hang like any other call. */
static int close_device(int fd)
{
    int error = errno;
    struct device closed;
    struct entry entry;
    /* Forget first: once it is closed, another thread may be given the number. */
    bool recording =
        descriptor_forget(fd, &closed) && entry_open(&entry, RECORD_CLOSE, fd, &closed, 0);

    if (recording)
        entry_calling(&entry);

    errno = error;
    int result = NEXT(close)(fd);
    error = errno;

    if (recording && entry_returned(&entry, result, error))
        entry_close(&entry);
    errno = error;
    return result;
}

EXPORT int close(int fd)
{
    return descriptor_find(fd) ? close_device(fd) : NEXT(close)(fd);
}

static void forget_range(unsigned first, unsigned last)
{
    for (int fd = descriptor_next(first, last); fd >= 0;
         fd = descriptor_next((unsigned)fd + 1, last))
        forget(fd);
}

/* A program may look these two up at run time, and find ours where its libc has none. */
EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    if (!NEXT(close_range)) {
        errno = ENOSYS;
        return -1;
    }

    int result = next_functions.close_range(first, last, flags);
    if (result == 0 && !(flags & ONLY_ON_EXEC))
        forget_range(first, last);
    return result;
}

EXPORT void closefrom(int first)
{
    first = first < 0 ? 0 : first;
    forget_range((unsigned)first, UINT_MAX);
    if (NEXT(closefrom)) {
        next_functions.closefrom(first);
        return;
    }
    for (long fd = sysconf(_SC_OPEN_MAX) - 1; fd >= first; fd--)
        NEXT(close)((int)fd);
}

static int duplicated(int from, int to)
{
    if (to >= 0 && to != from && (descriptor_find(from) || descriptor_find(to))) {
        int saved = errno;

        forget(to);
        descriptor_copy(from, to);
        errno = saved;
    }
    return to;
}

EXPORT int dup(int fd)
{
    return duplicated(fd, NEXT(dup)(fd));
}

EXPORT int dup2(int from, int to)
{
    return duplicated(from, NEXT(dup2)(from, to));
}

EXPORT int dup3(int from, int to, int flags)
{
    return duplicated(from, NEXT(dup3)(from, to, flags));
}

static int controlled(int fd, int command, int result)
{
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? duplicated(fd, result) : result;
}

EXPORT int fcntl(int fd, int command, ...)
{
    void *argument;

    WORD_AFTER(command, argument);
    return controlled(fd, command, NEXT(fcntl)(fd, command, argument));
}

EXPORT int fcntl64(int fd, int command, ...)
{
    void *argument;

    WORD_AFTER(command, argument);
    return controlled(fd, command, NEXT(fcntl64)(fd, command, argument));
}
