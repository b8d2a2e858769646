/* rdmadump's command line.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_OPTIONS_H
#define RDMADUMP_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* As env and timeout have them, so that they are unlikely to be the command's own. */
enum {
    EXIT_OWN_ERROR = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

struct options {
    char **command;
    const char *file; /* may hold %h and %p; NULL for standard output */
    const char *host;
    bool host_chosen;
    bool redact;
    bool quiet;
    uint64_t file_size;  /* 0 for no rotation */
    unsigned file_count; /* 0 to keep them all */
    unsigned max_stall_ms;
    bool extcap;     /* Wireshark started us, and will stop us */
    const char *log; /* where the command's output then goes */
};

/* Exits after an error, or after an option that only asks for information. */
void options_parse(int argc, char **argv, struct options *options);

#endif
