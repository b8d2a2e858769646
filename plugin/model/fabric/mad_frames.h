/* What the first pass learned about each frame. Later passes only read it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MAD_FRAMES_H
#define RDMASHARK_MAD_FRAMES_H

#include "fabric.h"

typedef struct {
    int64_t delay; /* a response: nanoseconds since the request */
    fabric_node *node;
    const char *name;   /* the node's, as known then */
    uint32_t partner;   /* a request's response; a response's or a timeout's request */
    uint32_t first_try; /* of the transaction; 0 when this frame is in none */
    uint32_t capture_point;
    link_status link;
    uint16_t port;
    uint16_t request_attribute;
    uint8_t request_method;
    bool noted : 1;
    bool identified : 1; /* the node's GUID was known then */
    bool has_status : 1; /* `link` is set */
    bool over_limit : 1;
    bool repeated : 1; /* it is a copy of the frame in `partner` */
} mad_frame;

/* All zeros for a frame that holds no MAD. */
const mad_frame *mad_frame_of(const fabric_model *fabric, uint32_t frame);
/* For the model, which fills it in. */
mad_frame *mad_frame_add(fabric_model *fabric, uint32_t frame);
/* The name that the node had then, or failing that one learned since; NULL when it has none. */
const char *frame_node_name(const mad_frame *frame);
/* The frame that answered a request or any other try of it; 0 when none has. */
uint32_t frame_response(const fabric_model *fabric, const mad_frame *request);

#endif
