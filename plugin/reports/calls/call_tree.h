/* What the models and the checks add to a call's tree.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CALL_TREE_H
#define RDMASHARK_CALL_TREE_H

#include "checks/calls/call_checks.h"

void call_tree_register(int proto);
/* `checked` is NULL for a call that has no findings. */
void call_tree_add(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, const verbs_call *call,
                   const verbs_frame *frame, const checked_call *checked);

#endif
