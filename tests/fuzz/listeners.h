/* Runs the plugin's reports for one input. It learns of them as they register, through the linker's
 * --wrap, so that a new report is fuzzed without being listed here.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FUZZ_LISTENERS_H
#define RDMASHARK_FUZZ_LISTENERS_H

#include <stdbool.h>

/* Starts the report that `choice` picks. A filter needs a tree. */
void listeners_start(unsigned choice, bool filtered);
void listeners_stop(void);

#endif
