/* Gets a recording from rdmadump.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ASK_RDMADUMP_H
#define RDMASHARK_ASK_RDMADUMP_H

#include "request.h"

/* Exits unless rdmadump and the request's command are there to be run. */
void rdmadump_check(const request *asked);

/* Records into `path`, and gives how the command ended, as waitpid does. Returns false if rdmadump
 * itself failed, in which case it has said why. */
bool rdmadump_record(const request *asked, const char *path, int *ending);

/* Says how the command ended, and that a launcher's other hosts were not recorded. */
void describe_ending(const request *asked, int ending);

#endif
