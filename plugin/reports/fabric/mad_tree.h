/* What the model adds to a MAD's tree and Info column.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MAD_TREE_H
#define RDMASHARK_MAD_TREE_H

#include "dissect/mad/mad_decoder.h"
#include "model/fabric/mad_frames.h"

/* In a table of PortInfoRecords, a switch's port 0 comes before the external ports that its masks
 * govern. This is the latest such port. */
typedef struct {
    uint64_t lid;
    capabilities masks;
} port_record_masks;

void mad_tree_register(void);
/* Adds the frame's transaction, node, link and findings. */
void mad_tree_add(const mad_decoder *decoder, const mad_frame *frame);
/* Adds to the subtree of the SA record that is in the decoder's values. */
void mad_tree_add_record(const mad_decoder *decoder, proto_tree *tree, port_record_masks *last);

void mad_info_set(const mad_decoder *decoder, const mad_frame *frame);

/* forwarding_tree.c */
void forwarding_tree_register(void);
void forwarding_tree_add(const mad_decoder *decoder);

#endif
