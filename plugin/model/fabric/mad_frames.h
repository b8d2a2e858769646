/* What the first pass learned about each frame. Later passes only read it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_FRAMES_H
#define RDMASHARK_FABRIC_FRAMES_H

#include "fabric.h"

typedef struct {
    int64_t delay; /* a response: nanoseconds since the request */
    fabric_node *node;
    const char *name; /* the node's, as known then */
    fabric_finding *findings;
    uint32_t partner;   /* a request's response; a response's or a timeout's request */
    uint32_t first_try; /* of the transaction; 0 when this frame is in none */
    uint32_t vantage;
    link_status link;
    uint16_t port;
    uint8_t request_method;
    bool noted : 1;
    bool identified : 1; /* the node's GUID was known then */
    bool has_status : 1; /* `link` is set */
    bool over_limit : 1;
} frame_state;

void frames_reset(void);
/* Zeroed when first asked for. */
frame_state *frame_state_of(uint32_t frame);
/* The name that the node had then, or failing that one learned since; NULL when it has none. */
const char *frame_node_name(const frame_state *frame);
/* The frame that answered a request or any other try of it; 0 when none has. */
uint32_t frame_response(const frame_state *request);

#endif
