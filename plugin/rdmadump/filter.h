/* Which calls the user wants.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_FILTER_H
#define RDMADUMP_FILTER_H

#include "call.h"

/* Takes names or patterns, parted by commas. Exits if one of them matches no verb. */
void filter_add_verbs(const char *list, bool wanted);
void filter_settle(bool failures_only, bool data_path);

bool filter_wants_data_path(void);

/* True if control-path calls are being left out. */
bool filter_is_active(void);

/* True if the call failed, other than by design, or hangs, or tells of an error. */
bool filter_is_failure(const struct call *call);

bool filter_accepts(const struct call *call);

#endif
