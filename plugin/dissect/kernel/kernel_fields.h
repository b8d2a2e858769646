/* Decodes the records of rdmadump -p and --all that are neither calls nor MADs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_KERNEL_FIELDS_H
#define RDMASHARK_KERNEL_FIELDS_H

#include "dissect/record/envelope.h"
#include "kernel_summary.h"

#define KERNEL_PREFIX "rdmakernel"

void kernel_fields_register(int proto);

/* Also sets the Info column. */
void kernel_fields_dissect(const envelope *record, packet_info *pinfo, proto_tree *tree,
                           kernel_record *summary);

#endif
