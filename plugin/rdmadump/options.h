/* rdmadump's command line.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_OPTIONS_H
#define RDMADUMP_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* As env and timeout have them, so that they are unlikely to be the command's own. */
enum {
    EXIT_OWN_ERROR = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

struct options {
    char **command;              /* NULL when a source runs in its place */
    bool attached;               /* that source records running processes, through the kernel */
    bool own_command;            /* a source chose the command, which is a part of rdmadump */
    size_t own_arguments_length; /* the bytes of argv that come before the command */
    const char *input;           /* a capture to rewrite; "-" for standard input */
    const char *file;            /* may hold %h and %p; NULL for standard output */
    const char *host;
    bool host_chosen;
    bool redact;
    bool quiet;
    int status_fd;       /* where to tell how the command ended; -1 for nowhere */
    uint64_t file_size;  /* 0 for no rotation */
    unsigned file_count; /* 0 to keep them all */
    unsigned max_stall_ms;
    bool extcap;         /* Wireshark started us, and will stop us */
    bool host_interface; /* it chose the interface that needs no command */
    const char *log;     /* where the command's output then goes */
};

/* Exits after an error, or after an option that only asks for information. */
void options_parse(int argc, char **argv, struct options *options);

/* For a source's options. Each says what is wrong and exits with 125. A number whose `max` is above
 * 32 bits may end in K, M or G. */
_Noreturn void usage_error(const char *message);
uint64_t parse_number(const char *name, const char *text, uint64_t min, uint64_t max);

#endif
