/* The Info column, which reads like a call.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_INFO_H
#define RDMASHARK_UVERBS_INFO_H

#include "decoding.h"

/* Adds a word to the arguments, or to the results once the response has begun. */
void info_add(decoding *d, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Values kept up to now are arguments, and later ones are results. */
void info_end_request(decoding *d);
/* Also gives the summary its `arguments`. */
void info_set_columns(decoding *d, const verbs_known *known);

#endif
