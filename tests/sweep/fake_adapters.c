/* Preloaded, it shows a program the adapters in the folder FAKE_ROOT and none of the machine's.
 * Opening a device file fails with FAKE_ERRNO, as it cannot be made to for root otherwise.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool is_under(const char *path, const char *prefix)
{
    return strncmp(path, prefix, strlen(prefix)) == 0;
}

static const char *moved(const char *path)
{
    static char fake[PATH_MAX];

    if (!is_under(path, "/sys/class/infiniband") && !is_under(path, "/dev/infiniband"))
        return path;
    snprintf(fake, sizeof fake, "%s%s", getenv("FAKE_ROOT"), path);
    return fake;
}

int open(const char *path, int flags, ...)
{
    const char *error = getenv("FAKE_ERRNO");
    va_list arguments;

    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (error && is_under(path, "/dev/infiniband")) {
        errno = (int)strtol(error, NULL, 10);
        return -1;
    }
    return NEXT(open)(moved(path), flags, mode);
}

int stat(const char *path, struct stat *file)
{
    return fstatat(AT_FDCWD, moved(path), file, 0);
}

DIR *opendir(const char *path)
{
    return NEXT(opendir)(moved(path));
}

int scandir(const char *path, struct dirent ***names, int (*wanted)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **))
{
    return NEXT(scandir)(moved(path), names, wanted, compare);
}
