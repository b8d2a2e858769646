/* A scenario that counts the signals which it is sent.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <signal.h>
#include <unistd.h>

#include "caller.h"

static void tell(int number)
{
    uint8_t byte = (uint8_t)number;

    if (write(STDOUT_FILENO, &byte, 1) != 1)
        _exit(99);
}

/* Writes a zero byte when it is ready, then each signal's number as a byte. Exits with 3 when its
 * input ends. */
void count_signals(char **arguments)
{
    struct sigaction action = {.sa_handler = tell, .sa_flags = SA_RESTART};
    char ignored;

    (void)arguments;
    sigfillset(&action.sa_mask);
    for (int number = 1; number <= SIGRTMAX; number++)
        sigaction(number, &action, NULL);
    tell(0);
    CHECK(read(STDIN_FILENO, &ignored, 1) == 0);
    exit(3);
}
