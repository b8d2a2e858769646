/* Keeps a child in the recording when its parent gives it an environment of its own, as env -i,
 * a wrapper script that sets LD_PRELOAD and many job launchers do.
 *
 * All is built on the stack, because the caller may be a child of vfork.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "next.h"
#include "process.h"

#define PRELOAD "LD_PRELOAD="
#define ASAN "ASAN_OPTIONS="

/* A larger environment goes on as it is, rather than overflow a small stack. */
#define MAX_VARIABLES 4096
#define MAX_PRELOAD 8192

enum launch_kind {
    BY_PATH,
    BY_SEARCH,
    BY_DESCRIPTOR,
    BY_SPAWN
};

struct launch {
    enum launch_kind kind;
    const char *path;
    char *const *arguments;
    int fd;
    spawn_function *spawn;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

/* Tells the writer not to finish while this process is between two programs. */
static void expect(pid_t pid)
{
    struct ring *ring = process_ring();

    if (ring && process_self()->visible)
        atomic_store(&ring->execs[pid % RING_EXECS], pid);
}

static int start(const struct launch *launch, char *const environment[])
{
    if (launch->kind == BY_SPAWN) {
        pid_t own;
        pid_t *child = launch->child ? launch->child : &own;
        int error = launch->spawn(child, launch->path, launch->actions, launch->attributes,
                                  launch->arguments, environment);

        if (!error)
            expect(*child);
        return error;
    }
    expect(getpid());
    if (launch->kind == BY_DESCRIPTOR)
        return NEXT(fexecve)(launch->fd, launch->arguments, environment);
    if (launch->kind == BY_SEARCH)
        return NEXT(execvpe)(launch->path, launch->arguments, environment);
    return NEXT(execve)(launch->path, launch->arguments, environment);
}

/* Counts a program that will not find the ring, since it cannot tell the writer itself. */
static int run(const struct launch *launch, char *const environment[])
{
    struct ring *ring = process_ring();
    int saved = errno;
    bool isolated = ring && process_is_isolated();

    errno = saved;
    if (isolated)
        atomic_fetch_add(&ring->isolated, 1);
    int result = start(launch, environment);
    if (isolated && result != 0)
        atomic_fetch_sub(&ring->isolated, 1);
    return result;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The first in the list may be another copy of this library, if rdmadump is itself recorded. */
static bool leads(const char *list, const char *library)
{
    const char *name = strrchr(library, '/');
    size_t first = strcspn(list, ": ");
    size_t length = name ? strlen(name) : 0;

    return (first == strlen(library) && starts_with(list, library)) ||
           (name && !starts_with(library, "/proc/") && first >= length &&
            starts_with(list + first - length, name));
}

static int run_recorded(const struct launch *launch, char *const environment[])
{
    if (!process_ring())
        return run(launch, environment);

    const struct inheritance *ours = process_inheritance();
    const char *others = "";
    const char *asan = "";
    bool has_ring = false;
    size_t count = 0;
    for (; environment && environment[count]; count++) {
        if (starts_with(environment[count], PRELOAD))
            others = environment[count] + strlen(PRELOAD);
        if (starts_with(environment[count], ASAN) && !*asan)
            asan = environment[count] + strlen(ASAN);
        has_ring |= starts_with(environment[count], RING_VARIABLE "=");
    }
    bool in_front = leads(others, ours->library);
    bool asan_set = strstr(asan, ASAN_SETTING) != NULL;
    if ((has_ring && in_front && asan_set) || count > MAX_VARIABLES ||
        strlen(others) + strlen(asan) > MAX_PRELOAD)
        return run(launch, environment);

    char preload[sizeof PRELOAD + strlen(ours->library) + 1 + strlen(others)];
    char *end = stpcpy(preload, PRELOAD);
    if (!in_front)
        end = stpcpy(stpcpy(end, ours->library), *others ? ":" : "");
    stpcpy(end, others);

    char sanitizer[sizeof ASAN ASAN_SETTING ":" + strlen(asan)];
    end = stpcpy(sanitizer, ASAN);
    if (!asan_set)
        end = stpcpy(stpcpy(end, ASAN_SETTING), *asan ? ":" : "");
    stpcpy(end, asan);

    const char *mended[count + 4];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!starts_with(environment[i], PRELOAD) && !starts_with(environment[i], ASAN))
            mended[kept++] = environment[i];
    mended[kept++] = preload;
    mended[kept++] = sanitizer;
    if (!has_ring)
        mended[kept++] = ours->ring_setting;
    mended[kept] = NULL;
    return run(launch, (char *const *)mended);
}

static int run_vector(enum launch_kind kind, const char *path, char *const arguments[],
                      char *const environment[])
{
    return run_recorded(&(struct launch){kind, path, .arguments = arguments}, environment);
}

static int run_list(enum launch_kind kind, const char *path, const char *first, va_list list,
                    bool has_environment)
{
    size_t count = 1;
    va_list counting;

    va_copy(counting, list);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    const char *arguments[count];
    arguments[0] = first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(list, const char *);
    return run_vector(kind, path, (char *const *)arguments,
                      has_environment ? va_arg(list, char *const *) : environ);
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return run_vector(BY_PATH, path, arguments, environment);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return run_vector(BY_PATH, path, arguments, environ);
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return run_vector(BY_SEARCH, file, arguments, environment);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    return run_vector(BY_SEARCH, file, arguments, environ);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    return run_recorded(&(struct launch){BY_DESCRIPTOR, .arguments = arguments, .fd = fd},
                        environment);
}

#define LIST_FUNCTION(name, kind, has_environment)                                                 \
    EXPORT int name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, first);                                                                     \
        int result = run_list(kind, path, first, list, has_environment);                           \
        va_end(list);                                                                              \
        return result;                                                                             \
    }

LIST_FUNCTION(execl, BY_PATH, false)
LIST_FUNCTION(execle, BY_PATH, true)
LIST_FUNCTION(execlp, BY_SEARCH, false)

#define SPAWN_FUNCTION(name)                                                                       \
    EXPORT int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,     \
                    const posix_spawnattr_t *attributes, char *const arguments[],                  \
                    char *const environment[])                                                     \
    {                                                                                              \
        struct launch launch = {BY_SPAWN,   path, arguments, -1,                                   \
                                NEXT(name), NULL, actions,   attributes};                          \
        launch.child = child;                                                                      \
        return run_recorded(&launch, environment);                                                 \
    }

SPAWN_FUNCTION(posix_spawn)
SPAWN_FUNCTION(posix_spawnp)
