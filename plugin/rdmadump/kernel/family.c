/* Finds a running process's descendants in /proc.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "family.h"

#include <bpf/bpf.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct status {
    pid_t process, parent;
};

static pid_t number_after(const char *line, const char *label, pid_t otherwise)
{
    return strncmp(line, label, strlen(label)) == 0 ? (pid_t)strtol(line + strlen(label), NULL, 10)
                                                    : otherwise;
}

/* All zero for one that has ended. A process whose first thread alone has is a zombie too. */
static struct status status_of(pid_t id)
{
    struct status status = {0};
    char path[32], line[256];
    bool zombie = false;
    pid_t threads = 0;

    snprintf(path, sizeof path, "/proc/%d/status", (int)id);
    FILE *file = fopen(path, "re");
    if (!file)
        return status;
    while (!threads && fgets(line, sizeof line, file)) {
        zombie |= strncmp(line, "State:\tZ", strlen("State:\tZ")) == 0;
        status.process = number_after(line, "Tgid:", status.process);
        status.parent = number_after(line, "PPid:", status.parent);
        threads = number_after(line, "Threads:", 0);
    }
    fclose(file);
    return zombie && threads <= 1 ? (struct status){0} : status;
}

pid_t family_process_of(pid_t id)
{
    return status_of(id).process;
}

static bool adopt(int watched, pid_t pid)
{
    return pid != getpid() && bpf_map_update_elem(watched, &pid, &(bool){true}, BPF_NOEXIST) == 0;
}

/* A child may be listed before its parent, so this goes on until a pass finds no more. */
void family_watch(int watched, pid_t pid)
{
    DIR *folder = opendir("/proc");

    adopt(watched, pid);
    for (bool grew = folder != NULL; grew; rewinddir(folder)) {
        grew = false;
        for (const struct dirent *entry; (entry = readdir(folder));) {
            struct status status = status_of((pid_t)strtol(entry->d_name, NULL, 10));

            if (status.process && bpf_map_lookup_elem(watched, &status.parent, &(bool){0}) == 0)
                grew |= adopt(watched, status.process);
        }
    }
    if (folder)
        closedir(folder);
}

/* The probes remove a process when it exits, unless it did so while we were adding it. */
bool family_lives(int watched)
{
    pid_t pid;

    while (bpf_map_get_next_key(watched, NULL, &pid) == 0) {
        if (family_process_of(pid))
            return true;
        bpf_map_delete_elem(watched, &pid);
    }
    return false;
}
