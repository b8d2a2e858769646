/* The witness: an idle process in the job's process group, to which nobody sends a signal alone.
 *
 * The kernel does not say whether a signal was aimed at one process or at its group. In the second
 * case the command already has it, and passing it on would deliver it twice. So the launcher asks
 * the witness whether it has the same signal pending. The kernel signals a group's newest member
 * first, which means that the witness has it before the launcher can ask.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "witness.h"

#include <err.h>
#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Slurm and systemd signal a job's processes one by one, and may come to the witness last. */
#define GRACE_NS 20000000L

struct question {
    int number;
    pid_t sender;
    long grace;
};

static pid_t witness;
static int channel = -1;

static bool take_pending(int number, long wait_ns, siginfo_t *signal)
{
    sigset_t just_it;
    int taken;

    sigemptyset(&just_it);
    sigaddset(&just_it, number);
    do
        taken = sigtimedwait(&just_it, signal, &(struct timespec){0, wait_ns});
    while (taken < 0 && errno == EINTR);
    return taken == number;
}

static _Noreturn void answer_questions(int fd)
{
    struct question question;
    siginfo_t signal;

    while (read(fd, &question, sizeof question) == sizeof question) {
        bool seen = false;

        while (!seen && take_pending(question.number, question.grace, &signal))
            seen = signal.si_pid == question.sender;
        if (write(fd, &seen, sizeof seen) != sizeof seen)
            break;
    }
    _exit(0);
}

void witness_start(void (*prepare)(void *data), void *data)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0 ||
        (witness = fork()) < 0) {
        warn("cannot start a process, so a signal to the whole job may arrive twice");
        return;
    }
    if (witness == 0) {
        close(ends[0]);
        prctl(PR_SET_NAME, WITNESS_NAME);
        if (prepare)
            prepare(data);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    channel = ends[0];
}

static bool ask(const siginfo_t *signal, long grace)
{
    struct question question = {signal->si_signo, signal->si_pid, grace};
    bool seen = false;

    return send(channel, &question, sizeof question, MSG_NOSIGNAL) == sizeof question &&
           read(channel, &seen, sizeof seen) == sizeof seen && seen;
}

bool witness_saw(const siginfo_t *signal)
{
    siginfo_t again;

    if (!ask(signal, GRACE_NS))
        return false;
    /* Standard signals do not queue, so two in quick succession may be one for the witness and two
     * for us. They count as one, as they may for any process. */
    while (signal->si_signo < SIGRTMIN && take_pending(signal->si_signo, 0, &again))
        ask(&again, 0);
    return true;
}

void witness_stop(void)
{
    if (witness > 0) {
        kill(witness, SIGKILL);
        waitpid(witness, NULL, 0);
    }
}
