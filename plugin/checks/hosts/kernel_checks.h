/* Checks of what the kernel did on its own, and of what a recording through it cannot see.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_KERNEL_CHECKS_H
#define RDMASHARK_KERNEL_CHECKS_H

#include "checks/analysis.h"
#include "dissect/kernel/kernel_summary.h"

struct kernel_checks *kernel_checks_new(wmem_allocator_t *scope);

/* On the first pass. */
void kernel_check(const analysis *known, const kernel_record *record, uint32_t frame);

#endif
