/* rdmadump -r: filters or redacts a capture that has already been made.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_REWRITE_H
#define RDMADUMP_REWRITE_H

#include "options.h"

/* Returns the exit status. */
int rewrite(const struct options *options);

#endif
