/* The writer: a process apart from the launcher, in a session of its own, so that it completes the
 * capture when the whole job is killed, and can stay behind for a daemon.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "writer.h"

#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/shm.h>

#include "drain.h"
#include "output.h"
#include "summary.h"

/* The command's children often end a moment after it does. */
#define GRACE_NS (250 * NS_PER_MS)

static volatile sig_atomic_t told_to_stop;

static void on_stop(int signal)
{
    (void)signal;
    told_to_stop = 1;
}

static void close_standard(int fd)
{
    int null = open("/dev/null", O_RDWR);

    dup2(null, fd);
    close(null);
}

/* Ours are all close-on-exec. The rest were meant for the command, and somebody may be waiting
 * for them to close. */
static void close_inherited(void)
{
    DIR *folder = opendir("/proc/self/fd");

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    closedir(folder);
}

/* Batch systems signal every process of a job. The program may catch that and go on calling. */
static void detach(void)
{
    sigset_t all;

    setsid();
    prctl(PR_SET_NAME, "rdmadump-writer");
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    close_standard(STDIN_FILENO);
    close_standard(STDOUT_FILENO);
    close_inherited();
}

static bool launcher_lives(const struct recording *recording)
{
    return getppid() == recording->launcher;
}

static bool others_attached(const struct recording *recording)
{
    unsigned ours = launcher_lives(recording) ? 2 : 1;
    struct shmid_ds status;

    return shmctl(recording->segment, IPC_STAT, &status) == 0 && status.shm_nattch > ours;
}

static bool others_in_exec(struct ring *ring)
{
    for (unsigned i = 0; i < RING_EXECS; i++) {
        pid_t pid = atomic_load(&ring->execs[i]);
        char path[32], target;

        if (!pid)
            continue;
        /* Unlike kill, this does not take a zombie for a live process. */
        snprintf(path, sizeof path, "/proc/%d/exe", (int)pid);
        if (readlink(path, &target, sizeof target) > 0)
            return true;
        atomic_compare_exchange_strong(&ring->execs[i], &pid, 0);
    }
    return false;
}

/* A process that has just come through exec is in neither place when each is asked once. */
static bool others_remain(const struct recording *recording)
{
    return others_attached(recording) || others_in_exec(recording->ring) ||
           others_attached(recording);
}

/* Sleeps only if the doorbell has not rung since the last time that this returned. */
static void drain_and_sleep(const struct recording *recording, uint64_t longest)
{
    static uint32_t doorbell;
    struct ring *ring = recording->ring;
    bool busy = drain(recording, false);

    futex_wait(&ring->doorbell, doorbell,
               clock_ns(CLOCK_MONOTONIC) + (busy ? BUSY_POLL_NS : longest));
    doorbell = atomic_load(&ring->doorbell);
}

/* Wireshark started the command, and if Wireshark is gone nobody else will stop it. */
static bool wireshark_left(const struct recording *recording)
{
    struct pollfd pipe = {output_main()->fd, 0, 0};

    return recording->options->extcap && poll(&pipe, 1, 0) > 0;
}

static void follow_command(const struct recording *recording)
{
    bool stop_sent = false;

    while (launcher_lives(recording) && !recording->ring->command_ended) {
        drain_and_sleep(recording, IDLE_POLL_NS);
        summary_warn_once(recording);
        if (!stop_sent && wireshark_left(recording))
            stop_sent = kill(recording->launcher, SIGTERM) == 0;
    }
}

static void stay_behind(const struct recording *recording)
{
    sigset_t stop;

    drain(recording, false);
    if (launcher_lives(recording)) {
        summary_print(recording, true);
        recording->ring->writer_stays = true;
        kill(recording->launcher, SIGCHLD);
    }
    /* Whoever reads our messages through a pipe must not be kept waiting for a daemon. */
    close_standard(STDERR_FILENO);

    signal(SIGTERM, SIG_IGN); /* discards one that was meant for the job */
    signal(SIGTERM, on_stop);
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    while (!told_to_stop && !output_main()->reader_left && others_remain(recording))
        drain_and_sleep(recording, IDLE_POLL_NS);
}

void writer_run(const struct recording *recording, int gate)
{
    pid_t self = getpid();

    detach();
    close(recording->options->status_fd);
    sources_start(recording);
    if (write(gate, &self, sizeof self) != sizeof self)
        warn("cannot start the command");
    close(gate);
    follow_command(recording);

    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + GRACE_NS;
    while (others_remain(recording) && clock_ns(CLOCK_MONOTONIC) < deadline)
        drain_and_sleep(recording, BUSY_POLL_NS);
    if (others_remain(recording))
        stay_behind(recording);

    recording->ring->closed = true;
    drain(recording, true);
    sources_stop(recording);
    output_flush();
    /* A program of ours that could not begin has said why, and leaves no empty capture. */
    if (recording->options->own_command && recording->ring->command_status &&
        !output_summarise().total.finished) {
        output_discard();
    } else {
        output_tidy();
        summary_print(recording, false);
    }
    _exit(EXIT_SUCCESS);
}
