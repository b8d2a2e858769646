/* CM's handshakes: REQ, REP and RTU to connect, DREQ and DREP to part, and SIDR's look-up of a
 * datagram service. They come from the wire, or from a recording of the kernel's MADs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HANDSHAKES_H
#define RDMASHARK_HANDSHAKES_H

#include "dissect/mad/mad_summary.h"
#include "flows.h"

/* A message that is sent again until it is answered. */
typedef struct {
    uint32_t first_in, last_in;
    uint32_t retries;
    mad_medium medium; /* a host that has both ends sees each attempt sent, and then received */
} cm_attempts;

typedef struct handshake {
    const char *host;   /* that recorded the request; NULL on the wire */
    uint32_t interface; /* only the first tap that shows the request counts retries */
    end_address active, passive;
    connection_end *end; /* the active side's; NULL for a look-up */
    uint32_t active_id;
    uint64_t service_id;
    const char *client, *server; /* "192.0.2.1:7471", or NULL without rdma_cm's header */

    cm_attempts request, reply, disconnect;
    uint32_t delayed_in; /* an MRA */
    uint32_t ready_in;   /* the RTU, or a look-up's good answer */

    uint32_t rejected_in;
    uint16_t reason;
    bool rejected_by_active, parted_by_active;
    bool is_lookup;
    uint8_t reject_data[4]; /* the start of the REJ's private data */
} handshake;

/* One MAD's part in its handshake. */
typedef struct {
    const handshake *exchange;
    uint32_t repeats; /* the frame of the first attempt, if this is a retry */
    uint32_t answers; /* the frame of the message that it answers */
    bool from_active;
} cm_note;

typedef struct handshake_model {
    wmem_allocator_t *scope;
    keymap *by_id, *notes;
    wmem_array_t *all; /* of handshake * */
} handshake_model;

handshake_model *handshake_model_new(wmem_allocator_t *scope);
/* Takes in a CM MAD on the first pass. */
void handshakes_note(handshake_model *model, flow_model *flows, const frame_log *frames,
                     const mad_summary *mad, const cm_values *values);
/* NULL when the capture lacks the MAD's request. */
const cm_note *handshakes_note_of(const handshake_model *model, uint32_t frame);

#endif
