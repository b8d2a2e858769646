/* The `uverbs` protocol: one call to the kernel, with its answer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_H
#define RDMASHARK_UVERBS_H

void uverbs_register(void);
void uverbs_handoff(void);

#endif
