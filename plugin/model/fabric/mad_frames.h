/* What the first pass learned about each frame. Later passes only read it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MAD_FRAMES_H
#define RDMASHARK_MAD_FRAMES_H

#include "fabric.h"
#include "model/frame_log.h"

/* There is one for each MAD, so it is most of the plugin's memory on a large sweep. */
typedef struct {
    uint32_t naming;    /* of the node that it is about; see frame_subject() */
    uint32_t partner;   /* a request's response; a response's or a timeout's request */
    uint32_t first_try; /* of the transaction; 0 when this frame is in none */
    uint32_t capture_point;
    link_status link;
    uint16_t port;
    uint16_t request_attribute;
    uint8_t request_method;
    bool noted : 1;
    bool has_status : 1; /* `link` is set */
    bool over_limit : 1;
    bool repeated : 1; /* it is a copy of the frame in `partner` */
} mad_frame;

/* All zeros for a frame that holds no MAD. */
const mad_frame *mad_frame_of(const fabric_model *fabric, uint32_t frame);
/* For the model, which fills it in. */
mad_frame *mad_frame_add(fabric_model *fabric, uint32_t frame);
/* The node that it is about, and its name as known then. Either may be NULL. */
node_naming frame_subject(const fabric_model *fabric, const mad_frame *frame);
/* Nanoseconds from the request to the response that is being dissected. */
int64_t frame_delay(const frame_log *log, const packet_info *pinfo, const mad_frame *response);
/* The frame that answered a request or any other try of it; 0 when none has. */
uint32_t frame_response(const fabric_model *fabric, const mad_frame *request);

#endif
