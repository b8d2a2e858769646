/* What the user asks of the rdmashark command, from its command line.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_REQUEST_H
#define RDMASHARK_REQUEST_H

#include <glib.h>

#include <stdbool.h>

/* The exit statuses of a Nagios plugin. */
enum {
    EXIT_OK,
    EXIT_WARNING,
    EXIT_ERROR,
    EXIT_NO_VERDICT
};

/* Every array is of strings. */
typedef struct {
    GPtrArray *files;
    char **command;              /* NULL when there is none */
    bool records;                /* it has a command, or an option such as --sweep */
    GPtrArray *recorder_options; /* passed on to rdmadump */
    GPtrArray *preferences;      /* "name:value", passed on to tshark */
    const char *keep_as;         /* -w */
    bool json;
} request;

/* Exits after --help, and when the command line is wrong. */
request request_parse(int argc, char **argv);

#endif
