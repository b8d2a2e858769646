/* All that is known of the open file: its models, and what the checks have found in them so far.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ANALYSIS_H
#define RDMASHARK_ANALYSIS_H

#include "finding.h"
#include "model/frame_log.h"

/* Each protocol's entry point makes its own members when a file is opened, and passes them on. */
typedef struct {
    frame_log *frames;
    const char *cut_short; /* the preference rdma.cut_short */
    struct fabric_model *fabric;
    struct host_model *hosts;
    struct host_state_model *host_states;
    struct object_model *objects;
    struct connection_model *connections;
    struct flow_model *flows;
    struct pause_model *pauses;
    struct handshake_model *handshakes;

    /* What the checks raised during the first pass, and what they remember between frames. */
    finding_list *findings;
    struct fabric_checks *fabric_checks;
    struct call_checks *call_checks;
    struct kernel_checks *kernel_checks;
} analysis;

/* For entry points and reports. Models and checks are handed what they need. */
extern analysis file_analysis;

#endif
