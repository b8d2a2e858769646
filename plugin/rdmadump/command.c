/* Starts the command with the library preloaded, and stands in for it until it ends.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "command.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* How long a command that Wireshark stops has, before it is killed. */
#define STOP_SECONDS 2

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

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
    char alias[48];

    if (library_fd >= 0) {
        snprintf(alias, sizeof alias, "/proc/%d/fd/%d", (int)writer, library_fd);
        library = alias;
    }
    others = others ? others : "";
    set_variable("LD_PRELOAD", "%s%s%s", library, *others ? ":" : "", others);
    set_variable(RING_VARIABLE, "%d:%" PRIx64, recording->segment, recording->ring->token);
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

static void block_signals(sigset_t *signals)
{
    sigemptyset(signals);
    sigaddset(signals, SIGCHLD);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
        sigaddset(signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, signals, NULL);
}

struct command command_prepare(const struct recording *recording, const char *library)
{
    int library_fd = needs_alias(library) ? open(library, O_RDONLY | O_CLOEXEC) : -1;
    /* If it is ignored, the kernel throws a child's exit status away. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    int gate[2];
    pid_t pid;

    if (pipe2(gate, O_CLOEXEC) != 0 || (pid = fork()) < 0)
        err(EXIT_OWN_ERROR, "cannot start a process");
    if (pid == 0) {
        pid_t writer;

        close(gate[1]);
        if (read(gate[0], &writer, sizeof writer) != sizeof writer)
            _exit(EXIT_OWN_ERROR);
        signal(SIGCHLD, on_child);
        set_environment(recording, library, library_fd, writer);
        become_command(recording);
    }
    sigset_t signals;

    block_signals(&signals);
    close(gate[0]);
    return (struct command){pid, gate[1]};
}

struct watch {
    const struct recording *recording;
    pid_t command, writer; /* 0 once ended */
    int status;
    bool writer_failed;
    bool stopping;
};

static void reap(struct watch *watch)
{
    int status;

    if (watch->command && waitpid(watch->command, &watch->status, WNOHANG) > 0)
        watch->command = 0;
    if (watch->writer && waitpid(watch->writer, &status, WNOHANG) > 0) {
        watch->writer = 0;
        watch->writer_failed = status != 0;
        watch->recording->ring->closed = true;
    }
}

static void pass_on(struct watch *watch, const siginfo_t *signal)
{
    if (watch->recording->options->extcap) {
        prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that we can wait for the shell's children */
        kill(-watch->command, watch->stopping ? SIGKILL : SIGTERM);
        watch->stopping = true;
        alarm(STOP_SECONDS);
        return;
    }
    /* What the terminal or the command sends to the whole job has reached the command already. */
    bool typed =
        signal->si_code == SI_KERNEL && (signal->si_signo == SIGINT || signal->si_signo == SIGQUIT);
    if (!typed && signal->si_pid != watch->command)
        kill(watch->command, signal->si_signo);
}

/* The shell has gone; what it started must not be left running unseen. */
static void end_group(pid_t group)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + STOP_SECONDS * NS_PER_S;
    pid_t ended;

    while ((ended = waitpid(-group, NULL, WNOHANG)) >= 0) {
        if (clock_ns(CLOCK_MONOTONIC) > deadline)
            kill(-group, SIGKILL);
        if (!ended)
            usleep(10000);
        /* One that hangs in the kernel cannot be killed. */
        if (clock_ns(CLOCK_MONOTONIC) > deadline + NS_PER_S)
            return;
    }
}

static void wait_for_command(struct watch *watch, const sigset_t *signals)
{
    pid_t group = watch->command;
    siginfo_t signal;

    for (reap(watch); watch->command; reap(watch))
        if (sigwaitinfo(signals, &signal) > 0 && signal.si_signo != SIGCHLD &&
            !(signal.si_signo == WRITER_STAYS && signal.si_pid == watch->writer))
            pass_on(watch, &signal);
    alarm(0);
    if (watch->stopping)
        end_group(group);
}

/* The writer may be stuck on its reader: after a signal, it is given only a little longer. */
static void wait_for_writer(struct watch *watch, const sigset_t *signals)
{
    siginfo_t signal;
    bool impatient = false;

    watch->recording->ring->command_status = watch->status;
    watch->recording->ring->command_ended = true;
    ring_wake_writer(watch->recording->ring);
    for (reap(watch); watch->writer; reap(watch)) {
        struct timespec patience = {STOP_SECONDS, 0};
        int number = sigtimedwait(signals, &signal, &patience);

        if (number == WRITER_STAYS && signal.si_pid == watch->writer)
            return;
        if (number < 0 && errno == EAGAIN && impatient) {
            warnx("not waiting for the capture's reader; process %d goes on writing to it",
                  (int)watch->writer);
            return;
        }
        impatient |= number > 0 && number != SIGCHLD;
    }
}

int command_run(const struct recording *recording, struct command command, pid_t writer)
{
    struct watch watch = {recording, command.pid, .writer = writer};
    sigset_t signals;

    block_signals(&signals);
    close(command.gate);

    wait_for_command(&watch, &signals);
    wait_for_writer(&watch, &signals);
    if (watch.writer_failed)
        warnx("the writing process was killed: the capture is incomplete, and at least %" PRIu64
              " records are lost",
              (uint64_t)recording->ring->lost);
    return watch.stopping ? 0 : watch.status;
}

void command_imitate(int status)
{
    if (WIFSIGNALED(status)) {
        int number = WTERMSIG(status);
        sigset_t just_it;

        /* A core of ours would replace the command's. */
        prctl(PR_SET_DUMPABLE, 0);
        signal(number, SIG_DFL);
        sigemptyset(&just_it);
        sigaddset(&just_it, number);
        sigprocmask(SIG_UNBLOCK, &just_it, NULL);
        raise(number);
        _exit(128 + number);
    }
    _exit(WEXITSTATUS(status));
}
