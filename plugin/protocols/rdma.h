/* The `rdma` protocol: what every kind of frame has in common, which is its part in the verdict.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_RDMA_H
#define RDMASHARK_RDMA_H

#include "checks/analysis.h"
#include "dissect/record/envelope.h"

#include <epan/prefs.h>

extern int proto_rdma;
extern module_t *rdma_preferences;

/* The first of the protocols to register, and the last to finish. */
void rdma_register(void);
void rdma_register_verdict(void);

/* Notes what a record says of the capture itself: that records were lost, or that it is cut. */
void rdma_note_record(tvbuff_t *tvb, packet_info *pinfo, const envelope *record);
/* Each entry point calls this last, once for every frame that holds RDMA. */
void rdma_finish_frame(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root);

#endif
