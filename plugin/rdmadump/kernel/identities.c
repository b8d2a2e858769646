/* Numbers for processes and open files, and the IDs of containers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "identities.h"

#include <ctype.h>
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rdmadump/options.h"
#include "rdmadump/ring.h"

/* Docker, containerd, CRI-O and Podman all put this many hexadecimal digits in a cgroup's name. */
#define CONTAINER_DIGITS 64

struct open_file {
    uint64_t address, context;
};

static void *open_files;

static struct {
    uint64_t id;
    char container[CONTAINER_DIGITS + 1];
} cgroups[MAX_CGROUPS];

/* Keeps the numbers of two recordings apart when their captures are merged. */
static uint64_t salt(void)
{
    static uint64_t value;

    if (!value)
        value = clock_ns(CLOCK_REALTIME) * UINT64_C(0x9e3779b97f4a7c15);
    return value;
}

uint64_t identity_of_process(uint64_t process)
{
    return (process ^ salt()) | 1;
}

static int compare_files(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint64_t));
}

uint64_t identity_of_file(uint64_t address)
{
    static uint64_t opened;
    struct open_file **found = tfind(&address, &open_files, compare_files);

    if (found)
        return (*found)->context;

    struct open_file *file = malloc(sizeof *file);
    if (!file)
        err(EXIT_OWN_ERROR, NULL);
    *file = (struct open_file){address, salt() + ++opened};
    if (!tsearch(file, &open_files, compare_files))
        err(EXIT_OWN_ERROR, NULL);
    return file->context;
}

void identity_forget_file(uint64_t address)
{
    struct open_file **found = tfind(&address, &open_files, compare_files);
    struct open_file *file = found ? *found : NULL;

    tdelete(&address, &open_files, compare_files);
    free(file);
}

void identity_learn_cgroup(uint64_t id, const char *name, size_t length)
{
    char *container = cgroups[id % MAX_CGROUPS].container;
    size_t digits = 0;

    if (cgroups[id % MAX_CGROUPS].id != id)
        *container = '\0';
    cgroups[id % MAX_CGROUPS].id = id;
    for (size_t i = 0; i < length && !*container; i++) {
        digits = isxdigit((uint8_t)name[i]) ? digits + 1 : 0;
        if (digits == CONTAINER_DIGITS)
            memcpy(container, name + i + 1 - digits, digits);
    }
}

const char *identity_of_container(const struct probe_event *event)
{
    static char namespace[24];
    size_t place = event->cgroup % MAX_CGROUPS;

    if (cgroups[place].id == event->cgroup && *cgroups[place].container)
        return cgroups[place].container;
    if (!event->pid_namespace)
        return "";
    /* As /proc/PID/ns/pid and lsns show it. */
    snprintf(namespace, sizeof namespace, "pid:[%u]", event->pid_namespace);
    return namespace;
}
