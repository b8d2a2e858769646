/* What the recorder saw between the program and the verbs library.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_LIBRARY_RECORDS_H
#define RDMASHARK_LIBRARY_RECORDS_H

#include "decoding.h"

void library_records_register(int proto);

/* One for each kind of record. */
void failed_completion_dissect(decoding *d);
void refused_post_dissect(decoding *d);
void refused_call_dissect(decoding *d);

/* The sections that any call may have besides its own. */
void library_sections_dissect(decoding *d);

#endif
