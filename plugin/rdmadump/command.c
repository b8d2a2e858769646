/* Starts the command with the library preloaded.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "command.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void set_variable(const char *name, const char *format,
                                                               ...)
{
    va_list arguments;
    char *value;

    va_start(arguments, format);
    if (vasprintf(&value, format, arguments) < 0 || setenv(name, value, 1) != 0)
        err(EXIT_OWN_ERROR, "%s", name);
    va_end(arguments);
    free(value);
}

/* LD_PRELOAD has no way to quote. The writer holds such a library open, and so gives it a name. */
static bool needs_alias(const char *library)
{
    return strpbrk(library, " :$") != NULL;
}

static void set_environment(const struct recording *recording, const char *library, int library_fd,
                            pid_t writer)
{
    const char *others = getenv("LD_PRELOAD");
    const char *asan = getenv("ASAN_OPTIONS");
    char alias[48];

    if (library_fd >= 0) {
        snprintf(alias, sizeof alias, "/proc/%d/fd/%d", (int)writer, library_fd);
        library = alias;
    }
    others = others ? others : "";
    set_variable("LD_PRELOAD", "%s%s%s", library, *others ? ":" : "", others);
    set_variable(RING_VARIABLE, "%d:%" PRIu64 ":%" PRIu64, recording->segment,
                 recording->ring->token, namespace_id(IPC_NAMESPACE));
    set_variable("ASAN_OPTIONS", "%s%s%s", ASAN_SETTING, asan ? ":" : "", asan ? asan : "");
}

static void redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0666);

    if (opened < 0 || dup2(opened, fd) < 0)
        err(EXIT_OWN_ERROR, "%s", path);
    if (opened != fd)
        close(opened);
}

/* Wireshark reads an interface's output only to show it as an error, and a terminal would stop a
 * process group that is not its own. */
static void leave_wireshark(const struct options *options)
{
    setsid();
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, options->log && *options->log ? options->log : "/dev/null",
             O_WRONLY | O_CREAT | O_TRUNC);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

static _Noreturn void become_command(const struct recording *recording)
{
    const struct options *options = recording->options;

    if (options->extcap)
        leave_wireshark(options);
    else if (!options->file && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        redirect(STDOUT_FILENO, "/dev/null", O_WRONLY);

    atomic_store(&recording->ring->execs[getpid() % RING_EXECS], getpid());
    execvp(options->command[0], options->command);
    int error = errno;
    recording->ring->not_started = true;
    warn("cannot run %s", options->command[0]);
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

struct command command_prepare(const struct recording *recording, const char *library)
{
    int library_fd = needs_alias(library) ? open(library, O_RDONLY | O_CLOEXEC) : -1;
    /* If it is ignored, the kernel throws a child's exit status away. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    sigset_t all, before;
    int gate[2];
    pid_t pid;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    if (pipe2(gate, O_CLOEXEC) != 0 || (pid = fork()) < 0)
        err(EXIT_OWN_ERROR, "cannot start a process");
    if (pid == 0) {
        pid_t writer;

        close(gate[1]);
        sigprocmask(SIG_SETMASK, &before, NULL);
        if (read(gate[0], &writer, sizeof writer) != sizeof writer)
            _exit(EXIT_OWN_ERROR);
        signal(SIGCHLD, on_child);
        set_environment(recording, library, library_fd, writer);
        become_command(recording);
    }
    close(gate[0]);
    return (struct command){pid, gate[1]};
}
