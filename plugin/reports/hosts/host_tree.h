/* What earlier frames add to a record of a host's state.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOST_TREE_H
#define RDMASHARK_HOST_TREE_H

#include "model/hosts/host_states.h"

void host_tree_register(int proto);

/* For a later reading of a port: the first reading, and the counters that have risen since. */
void host_tree_add(tvbuff_t *tvb, const packet_info *pinfo, proto_tree *tree,
                   const host_state_model *model, const host_record *record);

#endif
