/* Runs rdmadump, and outlives the signal that ends the recording.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ask_rdmadump.h"

#include "rdmadump/witness.h"
#include "tools.h"

#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Those with which users, terminals and batch systems stop or warn a job. */
static const int job_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

static const char *const launchers[] = {"mpirun",  "mpiexec", "mpiexec.hydra", "mpirun.openmpi",
                                        "orterun", "prterun", "oshrun",        "srun",
                                        "jsrun",   "aprun",   "mpirun.mpich",  NULL};

void rdmadump_check(const request *asked)
{
    g_autofree char *program = asked->command ? g_find_program_in_path(asked->command[0]) : NULL;

    g_ptr_array_unref(tool_command("rdmadump"));
    if (asked->command && !program)
        errx(EXIT_NO_VERDICT, "%s is not a program that can be run", asked->command[0]);
}

static GPtrArray *recorder_command(const request *asked, const char *path, int status_fd)
{
    GPtrArray *command = tool_command("rdmadump");
    g_auto(GStrv) parts = g_strsplit(path, "%", -1);
    g_autofree char *literal_path = g_strjoinv("%%", parts);
    g_autofree char *status_option = g_strdup_printf("--status-fd=%d", status_fd);

    tool_add(command, "-w", literal_path, NULL);
    for (unsigned i = 0; i < asked->recorder_options->len; i++)
        tool_add(command, asked->recorder_options->pdata[i], NULL);
    if (asked->command)
        tool_add(command, "-q", status_option, "--", NULL);
    for (char **word = asked->command; word && *word; word++)
        tool_add(command, *word, NULL);
    g_ptr_array_add(command, NULL);
    return command;
}

/* Not g_spawn, which would reset signals that the program is to inherit as they are. */
static pid_t start(char **command, const sigset_t *mask, bool output_to_stderr)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    if (output_to_stderr)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, mask);
    errno = posix_spawn(&pid, command[0], &actions, &attributes, command, environ);
    if (errno)
        err(EXIT_NO_VERDICT, "cannot run %s", command[0]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return pid;
}

static int run_to_end(char **command, bool output_to_stderr)
{
    sigset_t awaited, before;
    siginfo_t signal;
    int ending = 0;

    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(job_signals); i++)
        sigaddset(&awaited, job_signals[i]);
    sigaddset(&awaited, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited, &before);

    pid_t recorder = start(command, &before, output_to_stderr);
    witness_start(NULL, NULL);
    while (waitpid(recorder, &ending, WNOHANG) == 0) {
        /* A signal to the whole job has reached rdmadump already. */
        if (sigwaitinfo(&awaited, &signal) > 0 && signal.si_signo != SIGCHLD &&
            !witness_saw(&signal))
            kill(recorder, signal.si_signo);
    }
    witness_stop();
    /* The signal that ended the recording must not end the verdict too. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ending;
}

bool rdmadump_record(const request *asked, const char *path, int *ending)
{
    int status_file = scratch_file();
    g_autoptr(GPtrArray) command = recorder_command(asked, path, status_file);

    *ending = run_to_end((char **)command->pdata, asked->json);
    /* rdmadump ends as the command did, and writes to this file only if the command ran. */
    bool command_ran = lseek(status_file, 0, SEEK_END) > 0;
    close(status_file);
    return command_ran || !WIFEXITED(*ending) || WEXITSTATUS(*ending) == 0;
}

void describe_ending(const request *asked, int ending)
{
    if (!asked->command)
        return;

    g_autofree char *name = g_path_get_basename(asked->command[0]);
    if (WIFSIGNALED(ending))
        warnx("%s was killed by signal %d (%s)", name, WTERMSIG(ending),
              g_strsignal(WTERMSIG(ending)));
    else
        warnx("%s exited with status %d", name, WEXITSTATUS(ending));
    if (g_strv_contains(launchers, name))
        warnx("only this host was recorded. For every rank, run:\n"
              "  %s [OPTION]... rdmadump -w 'run-%%h-%%p.pcap' -- PROGRAM [ARGUMENT]...\n"
              "  rdmashark run-*.pcap",
              name);
}
