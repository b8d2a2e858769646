/* What the writer tells the user on standard error.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SUMMARY_H
#define RDMADUMP_SUMMARY_H

#include "source.h"

/* Says that records are being lost when that starts, since the job may run for days yet. */
void summary_warn_once(const struct recording *recording);

void summary_print(const struct recording *recording, bool staying);

#endif
