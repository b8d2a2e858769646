/* Scenarios about processes and descriptors. Each marked call's first number names its step.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "caller.h"

static void expect_success(pid_t child)
{
    int status;

    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

/* STEP */
void after_exec(char **arguments)
{
    marked_call(device, (uint32_t)number_argument(arguments, 0), 0, 0);
}

/* Children by fork, by a clone that libc does not see, and by exec and spawn with an environment
 * that has lost the recorder. FAKE_KERNEL is all that they are given. */
void family(char **arguments)
{
    char preload[4096];
    char *environment[] = {preload, NULL};
    char *spawned[] = {"caller", "after-exec", "5", NULL};
    pid_t child;

    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", arguments[0]);
    marked_call(device, 0, 0, 0);
    if ((child = fork()) == 0) {
        marked_call(device, 1, 0, 0);
        execle("/proc/self/exe", "caller", "after-exec", "2", NULL, environment);
        _exit(1);
    }
    expect_success(child);
    if ((child = _Fork()) == 0) {
        marked_call(device, 3, 0, 0);
        _exit(0);
    }
    expect_success(child);
    CHECK(clearenv() == 0);
    marked_call(device, 4, 0, 0);
    CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, spawned, environment) == 0);
    expect_success(child);
}

/* The child shares our memory, and closes the device as a spawning library would. */
void vfork_closes(char **arguments)
{
    (void)arguments;
    marked_write(device, 0, 0, 0);
    /* NOLINTBEGIN(clang-analyzer-*fork): this misuse is common, and is what is being tested */
    pid_t child = vfork();
    if (child == 0) {
        dup2(device, STDERR_FILENO);
        close(device);
        execl("/bin/true", "true", NULL);
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-*fork) */
    expect_success(child);
    CHECK(write(STDERR_FILENO, "not a verb\n", 11) == 11);
    marked_write(device, 1, 0, 0);
}

/* FILE: the daemon makes its call once that exists. */
void daemonise(char **arguments)
{
    marked_call(device, 0, 0, 0);
    CHECK(daemon(1, 0) == 0);
    closefrom(3);
    for (int tries = 0; tries < 3000 && access(arguments[0], F_OK) != 0; tries++)
        usleep(10000);
    execl("/proc/self/exe", "caller", "after-exec", "1", NULL);
}

static void expect_plain_file(int fd)
{
    CHECK(write(fd, "a secret of the program's", 25) == 25);
}

void descriptors(char **arguments)
{
    int pipes[2];

    (void)arguments;
    int copies[] = {dup(device), dup2(device, 700), dup3(device, 41, 0),
                    fcntl(device, F_DUPFD, 50)};
    CHECK(close(device) == 0);
    for (uint32_t i = 0; i < 4; i++)
        marked_write(copies[i], i, 0, 0);

    CHECK(pipe(pipes) == 0 && dup2(pipes[1], 41) == 41);
    expect_plain_file(41);
    /* Behind libc's back. */
    CHECK(syscall(SYS_dup3, pipes[1], 50, 0) == 50);
    expect_plain_file(50);

    closefrom(3);
    CHECK((device = open(DEVICE_PATH, O_RDWR)) == 3);
    marked_write(device, 4, 0, 0);
}

/* A filter that kills for the usual way of reading memory safely, then buffers off the stack. */
void sandbox(char **arguments)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};

    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    coroutine(arguments);
}
