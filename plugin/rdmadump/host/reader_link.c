/* Runs the reader of the host's state, and submits its records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "reader_link.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "rdmadump/ring.h"
#include "rdmadump/submit.h"

/* A reading takes milliseconds. An adapter whose firmware hangs must not hold up the job. */
#define SILENCE_SECONDS 10

static pid_t reader;
static int channel = -1;
static bool first_reading_done;

static union {
    struct record_header header;
    uint8_t bytes[RECORD_MAX_FRAME];
} incoming;
static size_t received;

static void submit_incoming(void)
{
    static struct call parsed, call;
    struct record_header header = incoming.header;

    first_reading_done |= !header.kind;
    if (!call_parse(&parsed, &incoming, received))
        return;
    draft_begin(&call, &header);
    for (unsigned i = 0; i < parsed.section_count; i++) {
        const struct record_section *section = parsed.sections[i];
        call_add_section(&call, section->tag, section->index, section + 1, section->length);
    }
    draft_submit(&call);
}

static void hang_up(void)
{
    close(channel);
    channel = -1;
}

/* False when nothing more can be read for now. */
static bool receive(void)
{
    size_t wanted =
        received < sizeof incoming.header ? sizeof incoming.header : incoming.header.length;

    if (wanted <= received || wanted > sizeof incoming) {
        hang_up();
        return false;
    }

    ssize_t count = recv(channel, incoming.bytes + received, wanted - received, MSG_DONTWAIT);
    if (count <= 0) {
        if (count == 0 || (errno != EAGAIN && errno != EINTR))
            hang_up();
        return false;
    }
    received += (size_t)count;
    if (received >= sizeof incoming.header && received == incoming.header.length) {
        submit_incoming();
        received = 0;
    }
    return true;
}

void reader_poll(void)
{
    while (channel >= 0 && receive())
        continue;
}

/* False if the reader fell silent first. */
static bool wait_until(const bool *done)
{
    for (reader_poll(); channel >= 0 && !*done; reader_poll()) {
        if (poll(&(struct pollfd){channel, POLLIN, 0}, 1, SILENCE_SECONDS * 1000) == 0) {
            warnx("an adapter has not answered for %d s; going on without the rest of the host's "
                  "state",
                  SILENCE_SECONDS);
            return false;
        }
    }
    return true;
}

/* Signals that are meant for the job must not end it, and libibverbs' warnings are for the job to
 * print. */
static int spawn(char *program, const char *mode, int end)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;

    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, end, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, end, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

    int error = posix_spawn(&reader, program, &actions, &attributes,
                            (char *[]){program, (char *)mode, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

void reader_start(char *program, const char *mode)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        warn("the host's state is not recorded");
        return;
    }
    channel = ends[0];
    int error = spawn(program, mode, ends[1]);
    close(ends[1]);
    if (error) {
        warnx("the host's state is not recorded: %s: %s", program, strerror(error));
        reader = 0;
        hang_up();
    } else if (wait_until(&first_reading_done) && !first_reading_done) {
        warnx("the host's state is incomplete: %s failed", program);
    }
}

void reader_stop(void)
{
    if (!reader)
        return;
    reader_poll();
    shutdown(channel, SHUT_WR);
    if (first_reading_done && wait_until(&(bool){false}))
        waitpid(reader, NULL, 0);
    else
        kill(reader, SIGKILL);
    submit_flush();
}
