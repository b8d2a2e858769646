/* The process that drains the ring for as long as anything may write to it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_WRITER_H
#define RDMADUMP_WRITER_H

#include "source.h"

/* Lets the command start by sending its own pid to `gate`, once the sources have started. */
_Noreturn void writer_run(const struct recording *recording, int gate);

#endif
