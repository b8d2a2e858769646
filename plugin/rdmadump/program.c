/* Finds the command's program and our library, and tells when the one will not load the other.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "program.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "options.h"

/* 0, or why exec would refuse. */
static int refusal(const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0 || faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0)
        return errno;
    return S_ISREG(status.st_mode) ? 0 : EACCES;
}

/* As execvp searches. */
static int search(const char *command, char path[PATH_MAX])
{
    const char *folders = getenv("PATH");
    int error = ENOENT;

    if (strchr(command, '/') || !*command) {
        snprintf(path, PATH_MAX, "%s", command);
        return refusal(command);
    }
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int length = (int)strcspn(folders, ":");

        snprintf(path, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", command);
        int reason = refusal(path);
        if (!reason)
            return 0;
        if (reason == EACCES && access(path, F_OK) == 0)
            error = reason;
        folders += length;
        if (!*folders)
            return error;
    }
}

static const char *elf_obstacle(int fd)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32))
        return "is built for another word size";
    for (unsigned i = 0; i < header.e_phnum; i++) {
        off_t offset = (off_t)(header.e_phoff + (size_t)i * header.e_phentsize);

        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment ||
            segment.p_type == PT_INTERP)
            return NULL;
    }
    return "is statically linked";
}

/* The dynamic loader ignores LD_PRELOAD in a program that gains privileges. */
static const char *privilege_obstacle(const char *path)
{
    struct stat status;
    struct statvfs mount;

    if (stat(path, &status) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
        (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "is setuid";
    if ((status.st_mode & S_ISGID) && status.st_gid != getgid())
        return "is setgid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

bool program_check(const char *command)
{
    char path[PATH_MAX];
    int error = search(command, path);

    if (error)
        errx(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s", command,
             strerror(error));

    const char *obstacle = privilege_obstacle(path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        obstacle = obstacle ? obstacle : elf_obstacle(fd);
        close(fd);
    }
    if (obstacle)
        warnx("%s %s, so it will not load the recording library: it runs, but its calls cannot be "
              "recorded",
              path, obstacle);
    return !obstacle;
}

char *program_private_file(const char *name)
{
    /* In the build tree, then installed. Being relative, they hold under any prefix. */
    static const char *const folders[] = {".", LIBRARY_FROM_BINARY};
    char *self = realpath("/proc/self/exe", NULL);
    char path[PATH_MAX];

    if (!self)
        err(EXIT_OWN_ERROR, "cannot find my own program through /proc/self/exe");

    const char *home = dirname(self);
    char *found = NULL;
    for (size_t i = 0; !found && i < sizeof folders / sizeof *folders; i++) {
        snprintf(path, sizeof path, "%s/%s/%s", home, folders[i], name);
        found = realpath(path, NULL);
    }
    free(self);
    return found;
}

char *program_library(void)
{
    char *library = program_private_file(LIBRARY_NAME);

    if (!library || faccessat(AT_FDCWD, library, R_OK, AT_EACCESS) != 0)
        err(EXIT_OWN_ERROR, "cannot find the recording library %s in %s, relative to rdmadump",
            LIBRARY_NAME, LIBRARY_FROM_BINARY);
    return library;
}
