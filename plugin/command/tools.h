/* Runs the programs that do the work: tshark, mergecap, editcap and rdmadump.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_TOOLS_H
#define RDMASHARK_TOOLS_H

#include "request.h"

/* A new command line that starts with the tool's path. The one beside this program comes first, so
 * that a build tree uses its own. Exits, saying how to install the tool, when there is none. */
GPtrArray *tool_command(const char *name);
/* Adds copies of the words up to NULL. */
void tool_add(GPtrArray *command, ...) G_GNUC_NULL_TERMINATED;

typedef struct {
    bool succeeded, crashed;
    char *complaint; /* what it wrote to standard error; "" for nothing */
} tool_result;

/* Runs the command from the start of the file `input` (-1 for none) into `output`. On a terminal, a
 * long run shows how much of the input, which is called `name`, has been read. */
tool_result tool_run(GPtrArray *command, int input, const char *name, int output);

/* A scratch file with no name, which therefore needs no removal. */
int scratch_file(void);

#endif
