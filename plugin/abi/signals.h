/* Linux's signals, from include/uapi/asm-generic/signal.h. x86, Arm, POWER and s390 number them
 * alike. They describe the recorded host, so they cannot come from the reader's own headers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_SIGNALS_H
#define RDMASHARK_SIGNALS_H

#include <stddef.h>
#include <stdint.h>

/* "SIGKILL", or NULL for a number without a name. */
static inline const char *signal_name(uint64_t number)
{
    static const char *const names[] = {
        NULL,        "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",
        "SIGFPE",    "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM",
        "SIGSTKFLT", "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",
        "SIGXCPU",   "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS",
    };

    return number < sizeof names / sizeof *names ? names[number] : NULL;
}

#endif
