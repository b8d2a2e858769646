/* The launcher's work while the command runs: to whoever started rdmadump, it is the command.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "supervise.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "output.h"
#include "witness.h"

/* How long a command that Wireshark stops has, before it is killed. */
#define STOP_SECONDS 2
/* How long a file system may hold up an rdmadump that has been asked to end. */
#define DISK_SECONDS 30

struct watch {
    const struct recording *recording;
    pid_t command, writer; /* 0 once ended */
    int status;
    int suspension; /* the job-control signal that we last received, until SIGCONT */
    bool command_stopped;
    bool writer_failed;
    bool stopping;
};

static bool suspends(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_fatal_by_default(int number)
{
    return !suspends(number) && number != SIGCHLD && number != SIGCONT && number != SIGURG &&
           number != SIGWINCH;
}

static bool is_pending(int number)
{
    sigset_t pending;

    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

/* Has the signal's default action happen to us. */
static void suffer(int number)
{
    sigset_t just_it;

    signal(number, SIG_DFL);
    sigemptyset(&just_it);
    sigaddset(&just_it, number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &just_it, NULL);
    sigprocmask(SIG_BLOCK, &just_it, NULL);
}

static void reap(struct watch *watch)
{
    int status;

    while (watch->command &&
           waitpid(watch->command, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
        watch->command_stopped = WIFSTOPPED(status);
        if (WIFEXITED(status) || WIFSIGNALED(status)) {
            watch->recording->ring->command_end = clock_ns(CLOCK_REALTIME);
            watch->status = status;
            watch->command = 0;
        }
    }
    if (watch->writer && waitpid(watch->writer, &status, WNOHANG) > 0) {
        watch->writer = 0;
        watch->writer_failed = status != 0;
        watch->recording->ring->closed = true;
    }
}

static void stop_for_wireshark(struct watch *watch)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that we can wait for the shell's children */
    kill(-watch->command, watch->stopping ? SIGKILL : SIGTERM);
    watch->stopping = true;
    alarm(STOP_SECONDS);
}

/* A command such as `timeout` makes a process group of its own. Where we lead ours, it would have
 * been the leader in our place, and would have stayed within reach of the group's signals. */
static bool has_left_our_group(pid_t command)
{
    return getpgrp() == getpid() && getpgid(command) != getpid();
}

static void pass_on(struct watch *watch, const siginfo_t *signal)
{
    int number = signal->si_signo;
    bool to_job = witness_saw(signal);

    if (suspends(number) || number == SIGCONT)
        watch->suspension = number == SIGCONT ? 0 : number;
    /* SIGCONT cancels a suspension that is still on its way, the witness's included. */
    if (suspends(number) && is_pending(SIGCONT))
        return;
    if (to_job ? !has_left_our_group(watch->command) : signal->si_pid == watch->command)
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(watch->command, number, signal->si_value);
    else
        kill(watch->command, number);
}

/* The kernel's news of our children, and a SIGPIPE from a message of our own. */
static bool is_our_business(const siginfo_t *signal)
{
    return signal->si_signo == SIGCHLD ? signal->si_code > 0 : signal->si_pid == getpid();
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

    for (reap(watch); watch->command; reap(watch)) {
        /* A shell learns that its job is suspended by seeing us stop. */
        if (watch->suspension && watch->command_stopped && !is_pending(SIGCONT)) {
            suffer(watch->suspension);
            watch->suspension = 0;
        }
        if (sigwaitinfo(signals, &signal) < 0 || is_our_business(&signal))
            continue;
        if (!watch->recording->options->extcap)
            pass_on(watch, &signal);
        else if (is_fatal_by_default(signal.si_signo))
            stop_for_wireshark(watch);
    }
    alarm(0);
    if (watch->stopping)
        end_group(group);
}

/* The writer may be stuck on its reader: after a signal, it is given only a little longer. */
static void wait_for_writer(struct watch *watch, const sigset_t *signals)
{
    struct ring *ring = watch->recording->ring;
    struct timespec patience = {output_main()->regular ? DISK_SECONDS : STOP_SECONDS, 0};
    bool impatient = false;

    ring->command_status = watch->status;
    ring->command_ended = true;
    ring_wake_writer(ring);
    for (reap(watch); watch->writer && !ring->writer_stays; reap(watch)) {
        int number = sigtimedwait(signals, NULL, &patience);

        if (number < 0 && errno == EAGAIN && impatient) {
            warnx("not waiting for the capture's reader; process %d goes on writing to it",
                  (int)watch->writer);
            return;
        }
        impatient |= number > 0 && is_fatal_by_default(number);
    }
}

int supervise(const struct recording *recording, pid_t writer)
{
    struct watch watch = {recording, recording->command, .writer = writer};
    sigset_t signals;

    sigfillset(&signals);
    wait_for_command(&watch, &signals);
    witness_stop();
    wait_for_writer(&watch, &signals);
    if (watch.writer_failed)
        warnx("the writing process was killed: the capture is incomplete, and at least %" PRIu64
              " records are lost",
              (uint64_t)recording->ring->lost);
    return watch.stopping ? 0 : watch.status;
}

void supervise_imitate(int status)
{
    if (WIFSIGNALED(status)) {
        /* A core of ours would replace the command's. */
        prctl(PR_SET_DUMPABLE, 0);
        suffer(WTERMSIG(status));
        _exit(128 + WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}
