/* Where in the program a call was made.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_CALLER_H
#define RDMASHARK_UVERBS_CALLER_H

#include "decoding.h"

void caller_register(int proto);
/* Adds the record's call stack, if it has one, and sets the summary's caller. */
void caller_dissect(decoding *d);

#endif
