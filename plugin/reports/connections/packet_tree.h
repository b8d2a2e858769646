/* Shows what the analysis says of a packet: rdma.analysis.*, expert info, and a mark in Info.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_PACKET_TREE_H
#define RDMASHARK_PACKET_TREE_H

#include "model/connections/pauses.h"

void packet_tree_register(int proto);

/* `tree` is the frame's rdma subtree, and may be NULL. */
void packet_tree_add(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, const frame_log *frames,
                     const packet_summary *packet, const packet_note *note);
void packet_tree_add_pause(tvbuff_t *tvb, proto_tree *tree, const pause_model *pauses,
                           const pause_summary *pause);

#endif
