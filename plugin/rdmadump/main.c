/* rdmadump: runs a command and records its RDMA calls. See docs/recording.md.
 *
 * Four processes: this launcher, which stands in for the command; the command, with the library
 * preloaded; the writer, which drains their shared memory into the capture; and the witness, by
 * which the launcher knows the signals that it must pass on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "command.h"
#include "extcap.h"
#include "filter.h"
#include "output.h"
#include "program.h"
#include "rewrite.h"
#include "submit.h"
#include "summary.h"
#include "supervise.h"
#include "witness.h"
#include "writer.h"

/* If one is closed, a file of ours would take its number, and our messages would land in it. The
 * command still finds it closed. */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            err(EXIT_OWN_ERROR, "/dev/null");
}

static void create_ring(struct recording *recording)
{
    const struct options *options = recording->options;

    recording->segment = shmget(IPC_PRIVATE, sizeof(struct ring), IPC_CREAT | 0600);
    if (recording->segment < 0)
        err(EXIT_OWN_ERROR, "cannot create %zu bytes of System V shared memory",
            sizeof(struct ring));

    struct ring *ring = shmat(recording->segment, NULL, 0);
    /* Linux still lets processes attach, and frees it after the last, however they end. */
    shmctl(recording->segment, IPC_RMID, NULL);
    if ((intptr_t)ring == -1)
        err(EXIT_OWN_ERROR, "cannot attach to shared memory");

    ring->token = clock_ns(CLOCK_REALTIME);
    ring->layout = RING_LAYOUT;
    ring->max_stall_ms = options->max_stall_ms;
    ring->pid_namespace = namespace_id("/proc/self/ns/pid");
    ring->data_path = filter_wants_data_path();
    if (options->host_chosen)
        snprintf(ring->host, sizeof ring->host, "%s", options->host);
    recording->ring = ring;
}

struct inherited {
    const struct recording *recording;
    int gate;
};

/* pkill should find the witness when it finds the command, and not when it finds only rdmadump. */
static void prepare_witness(void *data)
{
    const struct inherited *inherited = data;
    const struct options *options = inherited->recording->options;

    close(inherited->gate);
    close(options->status_fd);
    shmdt(inherited->recording->ring);
    memset(program_invocation_name, 0, options->own_arguments_length);
    if (options->own_arguments_length >= sizeof WITNESS_NAME)
        memcpy(program_invocation_name, WITNESS_NAME, sizeof WITNESS_NAME);
}

static _Noreturn void give_up(struct command command)
{
    close(command.gate);
    waitpid(command.pid, NULL, 0);
    witness_stop();
    exit(EXIT_OWN_ERROR);
}

/* Without a command there is nobody to stand in for, and this process is the writer. */
static int record_without_command(const struct options *options)
{
    struct recording recording = {.options = options};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    bool ready = sources_prepare(&recording);
    if (!ready && options->extcap)
        extcap_give_up(options->file);
    if (!ready || !output_open(options, getpid()))
        return EXIT_OWN_ERROR;
    sources_start(&recording);
    int status = sources_run(&recording);
    sources_stop(&recording);
    output_flush();
    output_tidy();
    summary_print(&recording, false);

    int error = output_summarise().error;
    return status || !error || error == EPIPE ? status : EXIT_OWN_ERROR;
}

int main(int argc, char **argv)
{
    static struct options options;

    reserve_standard_descriptors();
    options_parse(argc, argv, &options);
    submit_configure(&options);
    if (options.input)
        return rewrite(&options);
    if (!options.command)
        return record_without_command(&options);

    char *library = program_library();
    struct recording recording = {&options, .launcher = getpid(),
                                  .warned = !program_check(options.command[0])};
    create_ring(&recording);
    if (!sources_prepare(&recording))
        exit(EXIT_OWN_ERROR);
    struct command command = command_prepare(&recording, library);
    recording.command = command.pid;
    free(library);
    if (!options.extcap)
        witness_start(prepare_witness, &(struct inherited){&recording, command.gate});

    /* Only now, so that the command does not inherit it: these two become errors of write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!output_open(&options, command.pid))
        give_up(command);

    pid_t writer = fork();
    if (writer < 0) {
        warn("cannot start a process");
        give_up(command);
    }
    if (writer == 0)
        writer_run(&recording, command.gate);
    output_leave();
    close(command.gate);

    int status = supervise(&recording, writer);
    if (options.status_fd >= 0 && !recording.ring->not_started)
        dprintf(options.status_fd, "%s %d\n", WIFEXITED(status) ? "exited" : "killed",
                WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    if (options.extcap)
        extcap_finish(status);
    supervise_imitate(status);
}
