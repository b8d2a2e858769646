/* Reads /sys and /proc: the name of the adapter behind a device node, and the locked-memory state.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "system.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "next.h"
#include "rdmadump/ring.h"

/* PROC_USER_INIT_INO in the kernel. */
#define FIRST_USER_NAMESPACE 0xeffffffdU

uint64_t system_take_number(const char **text)
{
    uint64_t number = 0;

    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (uint64_t)(**text - '0');
    *text += **text != '\0';
    return number;
}

/* Goes through the next library, because a simulator there may have a /sys of its own. */
static bool read_text(const char *path, char *text, size_t size)
{
    ssize_t length = -1;
    int cancel_state;

    /* open and read are cancellation points, and the program's own call may not be one. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int fd = NEXT(open)(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        length = NEXT(read)(fd, text, size - 1);
        NEXT(close)(fd);
    }
    pthread_setcancelstate(cancel_state, NULL);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

static bool read_attribute(const char *root, const char *class, const char *node,
                           const char *attribute, char *text, size_t size)
{
    char path[512];

    snprintf(path, sizeof path, "%s/class/%s/%s/%s", root, class, node, attribute);
    if (!read_text(path, text, size))
        return false;
    text[strcspn(text, "\n")] = '\0';
    return true;
}

static bool describe_node(const char *node, struct device *device)
{
    bool named = false;

    if (strncmp(node, "uverbs", strlen("uverbs")) == 0) {
        const char *root = getenv("SYSFS_PATH"); /* as libibverbs does */

        device->kind = DEVICE_UVERBS;
        named = read_attribute(root ? root : "/sys", "infiniband_verbs", node, "ibdev",
                               device->name, sizeof device->name);
    } else if (strncmp(node, "umad", strlen("umad")) == 0) {
        char port[16];

        device->kind = DEVICE_UMAD;
        named = read_attribute("/sys", "infiniband_mad", node, "ibdev", device->name,
                               sizeof device->name);
        if (read_attribute("/sys", "infiniband_mad", node, "port", port, sizeof port))
            device->port = (uint32_t)system_take_number(&(const char *){port});
        else
            device->port = UINT32_MAX;
    } else if (strcmp(node, "rdma_cm") == 0) {
        device->kind = DEVICE_CM;
    } else {
        return false;
    }
    if (!named)
        snprintf(device->name, sizeof device->name, "%.64s", node);
    return true;
}

static bool describe_link(const char *path, struct device *device)
{
    char target[128];
    ssize_t length = readlink(path, target, sizeof target - 1);

    if (length < 0)
        return false;
    target[length] = '\0';
    const char *folder = strstr(target, "/infiniband/");
    return folder && describe_node(folder + strlen("/infiniband/"), device);
}

bool system_describe_path(const char *path, struct device *device)
{
    if (strncmp(path, DEVICE_FOLDER, strlen(DEVICE_FOLDER)) == 0)
        return describe_node(path + strlen(DEVICE_FOLDER), device);
    return describe_link(path, device);
}

bool system_describe_descriptor(int fd, struct device *device)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return describe_link(path, device);
}

/* The kernel asks for the capability in the first user namespace: a container's root lacks it. */
static bool may_lock_without_limit(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    uint64_t users = namespace_id("/proc/self/ns/user");

    return syscall(SYS_capget, &header, sets) == 0 && (sets[0].effective & 1U << CAP_IPC_LOCK) &&
           (users == 0 || users == FIRST_USER_NAMESPACE);
}

/* Takes the file line by line, since that of the groups, which comes first, has no limit. */
static uint64_t find_pinned(int fd)
{
    static const char label[] = "VmPin:";
    char chunk[1024], line[48] = "";
    size_t length = 0;

    for (ssize_t count; (count = NEXT(read)(fd, chunk, sizeof chunk)) > 0;) {
        for (const char *at = chunk; at < chunk + count; at++) {
            if (*at != '\n') {
                if (length < sizeof line - 1 && *at != ' ' && *at != '\t')
                    line[length++] = *at;
                continue;
            }
            line[length] = '\0';
            length = 0;
            if (strncmp(line, label, strlen(label)) == 0)
                return system_take_number(&(const char *){line + strlen(label)}) * 1024;
        }
    }
    return RECORD_NOT_KNOWN;
}

static uint64_t pinned_bytes(void)
{
    uint64_t pinned = RECORD_NOT_KNOWN;
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int fd = NEXT(open)("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        pinned = find_pinned(fd);
        NEXT(close)(fd);
    }
    pthread_setcancelstate(cancel_state, NULL);
    return pinned;
}

struct record_memlock system_memlock_limit(void)
{
    struct record_memlock memlock = {RECORD_NOT_KNOWN, RECORD_NOT_KNOWN, 0,
                                     (uint32_t)getpagesize()};
    struct rlimit limit;

    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        memlock.limit = limit.rlim_cur == RLIM_INFINITY ? RECORD_UNLIMITED : limit.rlim_cur;
    if (may_lock_without_limit())
        memlock.flags |= RECORD_CAP_IPC_LOCK;
    return memlock;
}

struct record_memlock system_memlock(void)
{
    struct record_memlock memlock = system_memlock_limit();

    memlock.pinned = pinned_bytes();
    return memlock;
}
