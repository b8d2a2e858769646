/* Takes the kernel's own QPs into the model.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_KERNEL_QPS_H
#define RDMASHARK_KERNEL_QPS_H

#include "dissect/kernel/kernel_summary.h"
#include "qps.h"

void qps_learn_from_kernel(qp_model *model, const kernel_record *record, uint32_t now);

#endif
