/* Tells the user how far a sweep has come, on standard error.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_PROGRESS_H
#define RDMADUMP_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

void progress_init(bool quiet);

/* On a terminal each step replaces the one before. Elsewhere it is a line of its own. */
void progress_step(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* How much of the current step is done. Only a terminal shows it. */
void progress_part(size_t done, size_t total);

/* Makes room for a message, or for the prompt. */
void progress_clear(void);

#endif
