/* The two files that must meet: the command's program, and our library.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_PROGRAM_H
#define RDMADUMP_PROGRAM_H

#include <stdbool.h>

/* Exits, as a shell would, if the command cannot be run. Warns and returns false if it can be run
 * but not recorded. */
bool program_check(const char *command);

/* The absolute path, to be freed, of a file that is installed with the library. NULL if none. */
char *program_private_file(const char *name);

/* The absolute path of the preload library. Exits if there is none. */
char *program_library(void);

#endif
