/* Preloaded into tshark by harness.py, so that one start serves many runs. Registering Wireshark's
 * dissectors takes ten times as long as reading a test's capture.
 *
 * tshark runs until epan_init() has registered everything, and then waits on its standard input,
 * which is a socket. Each message there is a command line, with a NUL after each argument. A child
 * enters tshark's main() again with it, and finds the libraries ready. The answer is the child's
 * wait status. Options that act during registration, which are -C and -X, cannot work this way.
 *
 * Wireshark's headers are left out because its booleans changed from int to bool in 4.2. An int
 * carries either.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum {
    MAX_COMMAND_LINE = 1 << 17,
    MAX_SECONDS = 600
};

typedef int main_function(int argc, char **argv, char **environment);

static main_function *tshark_main;
static bool is_child;

/* The C library is told where main() is. tshark does not export it. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini,
                      void *loader_fini, void *stack_end)
{
    tshark_main = main;
    return NEXT(__libc_start_main)(main, argc, argv, init, fini, loader_fini, stack_end);
}

static _Noreturn void run(char *line, size_t length)
{
    static char *argv[MAX_COMMAND_LINE + 1];
    int argc = 0;

    for (size_t at = 0; at < length; at += strlen(line + at) + 1) {
        argv[argc++] = line + at;
    }
    is_child = true;
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    alarm(MAX_SECONDS);

    /* tshark has been through its options once. Wireshark has its own getopt from 3.6 on. */
    int *ws_optind = dlsym(RTLD_DEFAULT, "ws_optind");
    *(ws_optind ? ws_optind : &optind) = 0;
    exit(tshark_main(argc, argv, environ));
}

static _Noreturn void serve(void)
{
    static char line[MAX_COMMAND_LINE];
    ssize_t length;

    while ((length = recv(STDIN_FILENO, line, sizeof line, MSG_TRUNC)) > 0) {
        pid_t child = length <= MAX_COMMAND_LINE ? fork() : -1;
        int status;

        if (child == 0) {
            run(line, (size_t)length);
        }
        if (child < 0 || waitpid(child, &status, 0) < 0) {
            _exit(EXIT_FAILURE);
        }
        send(STDIN_FILENO, &status, sizeof status, 0);
    }
    _exit(EXIT_SUCCESS);
}

void wtap_init(int load_plugins)
{
    if (!is_child) {
        NEXT(wtap_init)(load_plugins);
    }
}

int epan_init(void *progress, void *context, int load_plugins)
{
    if (!is_child) {
        NEXT(epan_init)(progress, context, load_plugins);
        serve();
    }
    return true;
}

/* Freeing what was registered would copy every page of it. */
void epan_cleanup(void)
{
}
