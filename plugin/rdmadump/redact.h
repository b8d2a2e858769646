/* Blanks the secrets in a record, so that a capture can be shared.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_REDACT_H
#define RDMADUMP_REDACT_H

#include "call.h"

void redact(struct call *call);

#endif
