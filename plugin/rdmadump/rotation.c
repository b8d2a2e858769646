/* Names a capture's full files, and clears away those of an earlier run.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rotation.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"

#define DIGITS 5

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && !strchr(dot, '/') ? dot : path + strlen(path);
}

char *rotation_path(const char *path, unsigned number)
{
    const char *extension = extension_of(path);
    int stem = (int)(extension - path);
    char *name;

    if (asprintf(&name, "%.*s.%0*u%s", stem, path, DIGITS, number, extension) < 0)
        err(EXIT_OWN_ERROR, NULL);
    return name;
}

/* Numbers from 10000 up are left alone, since run.12345.pcap may have been written as run.%p.pcap.
 */
static bool is_rotation_of(const char *name, const char *current)
{
    const char *extension = extension_of(current);
    size_t stem = (size_t)(extension - current);

    return strncmp(name, current, stem) == 0 && name[stem] == '.' && name[stem + 1] == '0' &&
           strspn(name + stem + 1, "0123456789") == DIGITS &&
           strcmp(name + stem + 1 + DIGITS, extension) == 0;
}

static bool starts_with(int folder, const char *name, const void *header, size_t length)
{
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    char found[length];

    if (fd < 0)
        return false;
    bool same = read(fd, found, length) == (ssize_t)length && memcmp(found, header, length) == 0;
    close(fd);
    return same;
}

void rotation_remove_earlier(const char *path, const void *header, size_t length)
{
    const char *slash = strrchr(path, '/');
    char *folder_path = slash ? strndup(path, (size_t)(slash - path) + 1) : strdup(".");
    DIR *folder = folder_path ? opendir(folder_path) : NULL;

    free(folder_path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_rotation_of(entry->d_name, slash ? slash + 1 : path) &&
            starts_with(dirfd(folder), entry->d_name, header, length) &&
            unlinkat(dirfd(folder), entry->d_name, 0) != 0)
            warn("cannot remove %s, which is from an earlier run", entry->d_name);
    closedir(folder);
}
