/* The way into the decoder of calls.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CALL_RECORD_H
#define RDMASHARK_CALL_RECORD_H

#include "decoding.h"

void call_record_register(int proto);
/* Decodes the record whose envelope is in `d`, and fills d->summary.call. */
void call_record_dissect(decoding *d);

#endif
