/* Moves records from the ring to the output, in the order in which things happened.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_DRAIN_H
#define RDMADUMP_DRAIN_H

#include "source.h"

/* A call is written as unfinished once it has been seen to last this long. */
#define HANG_NS NS_PER_S
/* An early call that has not returned holds back the records behind it for at most this long. */
#define HOLD_NS (200 * NS_PER_MS)
/* Between two passes, unless calls come in a flood. */
#define BUSY_POLL_NS (10 * NS_PER_MS)
#define IDLE_POLL_NS (100 * NS_PER_MS)

/* One pass, which polls the other sources too. With `everything`, calls that are still being made
 * are written as unfinished however young they are. True if any call was waiting. */
bool drain(const struct recording *recording, bool everything);

#endif
