/* Reads sysfs. An attribute that a driver lacks, or cannot give now, is simply not known.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader.h"

int sysfs_folder(int parent, const char *path)
{
    return openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

const char *sysfs_text(int folder, const char *path, char text[SYSFS_TEXT])
{
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, SYSFS_TEXT - 1);

    if (fd >= 0)
        close(fd);
    if (length <= 0)
        return NULL;
    text[length] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return text;
}

bool sysfs_number(int folder, const char *path, uint64_t *number)
{
    char text[SYSFS_TEXT];

    if (!sysfs_text(folder, path, text) || *text < '0' || *text > '9')
        return false;
    *number = strtoull(text, NULL, text[1] == 'x' ? 16 : 10);
    return true;
}

const char *sysfs_link(int folder, const char *path, char text[SYSFS_TEXT])
{
    ssize_t length = readlinkat(folder, path, text, SYSFS_TEXT - 1);

    if (length <= 0)
        return NULL;
    text[length] = '\0';
    return basename(text);
}

static int is_not_hidden(const struct dirent *entry)
{
    return *entry->d_name != '.';
}

int sysfs_list(int folder, struct dirent ***entries)
{
    int count = scandirat(folder, ".", entries, is_not_hidden, versionsort);

    if (count < 0)
        *entries = NULL;
    return count < 0 ? 0 : count;
}

void sysfs_free_list(struct dirent **entries, int count)
{
    while (count > 0)
        free(entries[--count]);
    free(entries);
}

void sysfs_add_text(struct facts *facts, const char *name, int folder, const char *path)
{
    char text[SYSFS_TEXT];

    facts_text(facts, name, sysfs_text(folder, path, text));
}

void sysfs_add_number(struct facts *facts, const char *name, int folder, const char *path)
{
    uint64_t number;

    if (sysfs_number(folder, path, &number))
        facts_number(facts, name, number);
}
