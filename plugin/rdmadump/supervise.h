/* Stands in for the command until it ends.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SUPERVISE_H
#define RDMADUMP_SUPERVISE_H

#include "source.h"

/* Passes on signals, which must all be blocked, and waits for the command and the writer. Returns
 * the command's wait status. */
int supervise(const struct recording *recording, pid_t writer);

/* Ends in the same way as the command did. */
_Noreturn void supervise_imitate(int status);

#endif
