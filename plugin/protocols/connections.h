/* Connections: the entry point.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CONNECTIONS_H
#define RDMASHARK_CONNECTIONS_H

#include "model/connections/qps.h"

void connections_register(void);

/* Marks the frame as part of the connection that has this end, which may be NULL. Call it on every
 * pass, with or without a tree, before rdma_finish_frame(). */
void connections_show(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                      const connection_end *end);

/* The same for a frame of calls or of a snapshot, which the model of QPs has taken in. */
void connections_show_qp(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root);

/* The open file's model of QPs, ready to take in a frame. */
qp_model *connections_qps(void);

#endif
