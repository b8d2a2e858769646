/* The `rdma` subtree of a frame, and the findings in it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FINDING_TREE_H
#define RDMASHARK_FINDING_TREE_H

#include "checks/verdict.h"

#include <epan/expert.h>

/* Call it once every protocol that has a kind's expert field is registered. */
void finding_tree_register(int proto);

/* The frame's `rdma` subtree, which the first call adds to `root`. NULL when `root` is. */
proto_tree *rdma_subtree(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root);

expert_field *finding_expert(finding_kind kind);

/* Adds what the first pass raised in this frame, and the findings of `whole`, which may be NULL,
 * that it is evidence for. */
void finding_tree_add(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                      const finding_list *first_pass, const verdict *whole);

static inline proto_item *generated(proto_item *item)
{
    proto_item_set_generated(item);
    return item;
}

static inline void add_nanoseconds(proto_tree *tree, int hf, tvbuff_t *tvb, int64_t nanoseconds)
{
    nstime_t time = {(time_t)(nanoseconds / SECONDS(1)), (int)(nanoseconds % SECONDS(1))};

    generated(proto_tree_add_time(tree, hf, tvb, 0, 0, &time));
}

#endif
