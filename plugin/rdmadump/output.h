/* Where records go: one capture, or with %p one for each process.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_OUTPUT_H
#define RDMADUMP_OUTPUT_H

#include "capture.h"

/* Opens the capture of the command's own process. Says why not, if it returns false. */
bool output_open(const struct options *options, pid_t command);

/* For the launcher, once the writer has taken over. */
void output_leave(void);

struct capture *output_main(void);
struct capture *output_for(pid_t pid);
void output_flush(void);

struct output_summary {
    struct tally total; /* `lost` includes what no file could be told of */
    unsigned files;
    int error;
};

struct output_summary output_summarise(void);

/* Removes the command's own file if all the records went to those of its children. */
void output_tidy(void);

/* Removes the capture, if it is a file. */
void output_discard(void);

#endif
