/* What rdmadump records of the kernel itself: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_KERNEL_H
#define RDMASHARK_KERNEL_H

void kernel_register(void);

#endif
