/* Makes one capture that tshark can read out of the files that the user names.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_INPUTS_H
#define RDMASHARK_INPUTS_H

#include "request.h"

typedef struct {
    int fd;
    const char *name; /* as messages call it */
    bool converted;   /* `fd` is a scratch file, and not the user's */
    bool is_erf;
    /* The names of the files in it that could not be read to their end, or NULL. */
    char *cut_short;
} capture_file;

/* These exit with one line when a file cannot be used. */
capture_file input_open(const char *path);
/* Merges in order of time into the file `keep_as`, or with NULL into a scratch file. */
capture_file inputs_merge(capture_file *inputs, unsigned count, const char *keep_as);

#endif
