/* What the files that follow a flow share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FLOW_STEPS_H
#define RDMASHARK_FLOW_STEPS_H

#include "flows.h"

#define MILLISECONDS(count) ((int64_t)(count)*1000000)

/* What comes this soon did not wait for a timeout. Wireshark takes the same for TCP. */
#define LATE_TIME MILLISECONDS(3)

/* No requester has this many packets in flight, so a PSN further off is another connection's. */
#define MAX_PSN_JUMP (1 << 17)

enum {
    SENT_SEEN = 1 << 0, /* without it, the entry only remembers what happened to a missing packet */
    SENT_AGAIN = 1 << 1,
    SENT_HAS_RANGE = 1 << 2,
    SENT_NAKED = 1 << 3,
    SENT_MISSED = 1 << 4, /* it had not passed the tap when a later packet did */
    SENT_LATE = 1 << 5,
    SENT_DAMAGED = 1 << 6,
    SENT_ABSENT = 1 << 7, /* it had never passed the tap when the NAK did */
    SENT_USED = 1 << 8,
};

struct sent_packet {
    remote_range range;
    uint32_t psn;
    uint32_t frame; /* of its latest transmission */
    uint16_t id, length, flags;
    uint8_t opcode, operation;
};

/* One packet on its way through the model. */
typedef struct {
    flow_model *model;
    const frame_log *frames;
    const packet_summary *packet;
    wire_path *path;
    packet_note *note;
    flow *flow;
    uint32_t psn; /* unwrapped */
} flow_step;

/* The PSN nearest to the flow's own that has these low 24 bits. */
static inline uint32_t psn_unwrap(const flow *requests, uint32_t psn)
{
    const unsigned spare = 32 - PSN_BITS;

    return requests->next_psn + (uint32_t)((int32_t)((psn - requests->next_psn) << spare) >> spare);
}

static inline bool is_reliable(const packet_summary *packet)
{
    return OPCODE_SERVICE(packet->opcode) != SERVICE_UC;
}

/* Whether the request has a response of its own, for which no later ACK can stand in. */
static inline bool needs_answer(const packet_summary *packet)
{
    return packet->operation == OPERATION_READ || packet->operation == OPERATION_ATOMIC ||
           packet->operation == OPERATION_FLUSH;
}

static inline bool was_seen(const sent_packet *entry)
{
    return entry && entry->flags & SENT_SEEN;
}

static inline bool is_in_gap(const flow *requests, uint32_t psn)
{
    return psn_distance(psn, requests->gap_from) >= 0 && psn_distance(requests->gap_to, psn) > 0;
}

/* flow_window.c */
sent_packet *window_find(const flow *requests, uint32_t psn);
/* Finds the entry, or makes an empty one. Pointers to other entries do not survive this. */
sent_packet *window_enter(wmem_allocator_t *scope, flow *requests, uint32_t psn);

/* flow_ids.c */
bool ids_show_copy(const flow *requests, uint16_t id, uint16_t earlier_id);
bool ids_tell_order(const flow *requests, const packet_summary *packet);
bool id_is_older(uint16_t id, uint16_t than);
void ids_learn(flow *requests, const packet_summary *packet);

/* flow_lookup.c. These set step->flow, step->psn and the note's end. They return false, and mark
 * the packet, when that would take a stream beyond the limit. */
bool find_request_flow(flow_step *step);
bool find_response_flow(flow_step *step);
/* The end that the packet is addressed to, or NULL. */
connection_end *find_addressee(const flow_step *step);
flow *flow_at_tap(const connection_end *responder, const wire_tap *tap);

/* flow_requests.c */
void follow_request(flow_step *step);
/* If nothing has been acknowledged, a PSN before the first captured shows that the flow began
 * earlier, with packets that had not reached the tap. */
void move_start_back(const flow_step *step);
/* Each packet of a message but its last is as long as the MTU. */
void learn_mtu(flow *requests, const packet_summary *packet);

/* flow_repeats.c. `entry` is the window's for the request's PSN, or NULL. */
bool request_is_copy(const flow_step *step, const sent_packet *entry);
bool request_is_late(const flow_step *step, const sent_packet *entry);
/* Whether the request cannot be one of this flow's, so that its QP number has been reused. */
bool request_starts_anew(const flow *requests, const flow_step *step);

/* flow_responses.c */
void follow_response(flow_step *step);

/* A packet that was reported missing has come after all. */
void count_overtaken(flow *requests, const sent_packet *entry, uint32_t frame);

#endif
