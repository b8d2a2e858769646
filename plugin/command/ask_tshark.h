/* Gets the verdict from tshark.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ASK_TSHARK_H
#define RDMASHARK_ASK_TSHARK_H

#include "inputs.h"

/* Exits unless tshark has the plugin and takes the request's preferences. A long job should not
 * run only to learn that it cannot be judged. */
void tshark_check(const request *asked);

/* Prints the verdict, or one line on why there is none, and returns the exit status. */
int tshark_print_verdict(const request *asked, const capture_file *capture);

#endif
