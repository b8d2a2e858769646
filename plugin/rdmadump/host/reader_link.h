/* Runs the reader of the host's state, and submits its records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_READER_LINK_H
#define RDMADUMP_READER_LINK_H

/* Returns once the first reading has been submitted, or is overdue. */
void reader_start(char *program, const char *mode);
/* Submits what has come, without waiting. */
void reader_poll(void);
/* Asks for the last reading, and waits for it. */
void reader_stop(void);

#endif
