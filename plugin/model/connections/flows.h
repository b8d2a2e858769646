/* Flows: what became of the requests that one end of a connection sent to the other.
 *
 * A flow is one sequence of PSNs: the requests, and the responses that come back with the same
 * numbers. A connection has one for each direction. Each tap (an interface of the capture) has
 * flows of its own, because two taps share neither a clock nor a view of what was lost.
 *
 * PSNs are kept unwrapped, in 32 bits, and compared with psn_distance().
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FLOWS_H
#define RDMASHARK_FLOWS_H

#include "model/frame_log.h"
#include "streams.h"

/* How often something happened, and where it first did. */
typedef struct {
    uint64_t count;
    uint32_t first_in;
} event_count;

typedef struct {
    uint32_t interface;
    int64_t first_time, last_time; /* of its packets and pause frames */
} wire_tap;

/* All that one tap saw go from one address to another. */
typedef struct wire_path {
    end_address from, to;
    uint32_t from_number, to_number; /* see address_number() */
    wire_tap *tap;
    bool is_roce_v2;
    uint8_t traffic_class; /* of its latest packet that was marked CE */
    uint64_t packets, unjudged, good_icrcs;
    event_count marked, notifications; /* packets with CE or FECN, and CNPs */
    event_count bad_icrcs, copies;
    uint32_t last_in;
    uint32_t last_stray_in; /* its latest response whose request was not found */
} wire_path;

typedef struct sent_packet sent_packet;

/* The latest retries, which all began with the same packet and got nothing acknowledged. */
typedef struct {
    uint32_t psn;
    uint32_t retries; /* 0 once something has been acknowledged */
    uint32_t first_in, last_in;
    uint32_t timeouts;         /* those that nothing prompted */
    uint32_t answered;         /* timeouts after the tap had seen everything acknowledged */
    uint32_t fresh;            /* new requests since the last retry */
    int64_t waited, last_wait; /* nanoseconds */
    int64_t last_time;
} flow_stall;

typedef struct flow {
    connection_end *responder;
    const wire_tap *tap;
    const wire_path *path;     /* that its requests take; NULL until one is seen */
    struct flow *at_other_tap; /* the next in the responder's list */
    sent_packet *window;       /* the recent requests; see flow_window.c */
    uint32_t window_size;
    uint32_t listed_block; /* of PSNs, under which it waits for its first answer */

    /* The requester */
    int64_t last_request_time;
    uint32_t first_in, last_request_in;
    uint32_t first_psn, missed_at_start; /* the first captured, and how many came before it */
    uint32_t next_psn;                   /* one beyond the highest that was sent */
    uint32_t last_psn;  /* the last that the latest request took, unless that came late */
    uint32_t open_read; /* the length of the last request, if that is a READ and the MTU unknown */
    uint32_t mtu;       /* 0 until CM or a full packet gives it */
    uint32_t longest, longest_psn; /* payload, and the first request that was as long */
    uint32_t gap_from, gap_to;     /* the PSNs among which some were skipped lately */
    uint16_t first_id, newest_id;  /* IPv4's Identification; see flow_ids.c */
    uint32_t late_psn, late_in;    /* the latest request that came late */
    int64_t gap_time;
    remote_range range; /* of the message that is being sent */
    uint16_t source_port;
    uint8_t traffic_class, id_trust;
    bool ids_repeat, has_range;
    bool has_full_packets, has_last_packets; /* of messages longer than the MTU */

    /* The responder */
    int64_t last_progress_time;
    uint32_t last_progress_in, last_response_in;
    uint32_t acked_to;     /* all below this has been acknowledged */
    uint32_t expected_psn; /* if it got just what this tap saw */
    uint32_t skipped_psn;  /* the latest that the tap saw it miss, if has_skipped */
    uint32_t answering_in; /* the READ that is being answered */
    uint32_t missing_answer_psn, missing_answer_in; /* a READ response that was skipped */
    struct {
        uint32_t psn;
        uint16_t id;
        uint8_t opcode, syndrome;
    } last_response;

    /* What the requester has been told, and has not acted on yet */
    enum {
        PROMPT_NONE,
        PROMPT_NAK,
        PROMPT_MISSING_ANSWER
    } prompt;
    uint32_t prompted_in;
    uint32_t nak_psn, nak_in; /* the latest sequence NAK */
    uint32_t rnr_psn, rnr_in; /* the latest RNR NAK */
    int64_t waiting_since;    /* 0 unless the requester is waiting after an RNR NAK */
    flow_stall stall;
    uint8_t rnr_timer;

    bool has_skipped;
    bool moved_on;   /* a retry began later than the one before, so answers reach the requester */
    bool superseded; /* another connection has taken its QP number */
    bool damaged_answers; /* the first damaged packet was a response */

    uint64_t requests, responses, resent;
    event_count gaps;           /* that a sequence NAK reported */
    uint64_t gaps_before_tap;   /* those that this tap saw too */
    uint64_t never_came;        /* those whose first transmission never passed this tap */
    event_count overtaken;      /* those whose packet came late */
    event_count lost_answers;   /* READs and atomics that were asked for again */
    event_count timeouts;       /* retries that nothing prompted */
    uint64_t answered_timeouts; /* those whose acknowledgement this tap had seen */
    event_count late;           /* packets that others overtook */
    event_count late_answers;   /* the READ responses among those */
    event_count damaged;        /* packets with a wrong ICRC, where others have a right one */
    event_count damaged_resent; /* those that the peer went on waiting for */
    event_count rnr_naks;
    event_count unseen, unseen_answers; /* PSNs that were skipped and never came */
    int64_t timeout_time, rnr_time;     /* lost, in nanoseconds */
} flow;

/* What the analysis says of one packet. */
enum {
    MARK_RETRANSMISSION = 1 << 0,
    MARK_RETRY = 1 << 1, /* the first packet of those that are sent again */
    MARK_TIMEOUT = 1 << 2,
    MARK_OUT_OF_ORDER = 1 << 3,
    MARK_AFTER_GAP = 1 << 4,
    MARK_ACKS_UNSEEN = 1 << 5,
    MARK_DUPLICATE_REQUEST = 1 << 6,
    MARK_COPY = 1 << 7,
    MARK_TIMED = 1 << 8, /* it ends a round trip that began in related_in */
    MARK_NEW_DATA = 1 << 9,
    MARK_SEQUENCED = 1 << 10, /* relative_psn is known */
    MARK_GOOD_ICRC = 1 << 11,
    MARK_BAD_ICRC = 1 << 12,
    MARK_OVER_LIMIT = 1 << 13,
    MARK_FIRST_FREE = 1 << 14,
};

/* Kept for every packet, so it is small. */
typedef struct {
    const connection_end *end; /* that it is addressed to, or NULL */
    uint32_t marks;
    /* A response's request, or a repeated request's earlier transmission; 0 when not captured. */
    uint32_t related_in;
    uint32_t relative_psn;
    uint32_t in_flight; /* 0 when not known */
    uint32_t unseen;
} packet_note;

#define RECENT_PATH_BITS SHORTCUT_BITS(10)

typedef struct {
    wire_path *path;
    uint64_t tails;
    packet_carrier carrier;
} recent_path;

typedef struct flow_model {
    wmem_allocator_t *scope;
    connection_model *connections;
    unsigned max_streams; /* and as many paths */
    keymap *taps_by_interface, *paths_by_key, *unanswered;
    wmem_array_t *taps, *paths; /* of pointers */
    wmem_array_t *note_pages;   /* of packet_note * */
    event_count packets;
    event_count over_limit;
    event_count cut_answers; /* whose AETH a snap length cut off */
    packet_note *open_page;  /* the one that is being filled */
    uint32_t open_page_number;
    recent_path recent_paths[1 << RECENT_PATH_BITS];
} flow_model;

flow_model *flow_model_new(wmem_allocator_t *scope, connection_model *connections,
                           unsigned max_streams);

/* Takes in a packet that is not a MAD, on the first pass. */
const packet_note *flows_note_packet(flow_model *model, const frame_log *frames,
                                     const packet_summary *packet);
/* Never NULL for a frame that was noted. */
const packet_note *flows_note_of(const flow_model *model, uint32_t frame);

/* Counts a packet or a MAD on its path. Returns NULL when the model has too many paths. */
wire_path *flows_enter_path(flow_model *model, const packet_summary *packet);
/* The path back, as the same tap or else any other saw it, or NULL. */
const wire_path *flows_reverse_path(const flow_model *model, const wire_path *path);
wire_tap *flows_enter_tap(flow_model *model, uint32_t interface, int64_t time);

/* The payload length of the request with this PSN, or -1 when the window does not hold it. */
int flow_request_length(const flow *requests, uint32_t psn);

/* Above 0 when `a` comes after `b`. */
static inline int32_t psn_distance(uint32_t a, uint32_t b)
{
    return (int32_t)(a - b);
}

static inline uint32_t psn_on_wire(uint32_t psn)
{
    return psn & ((1U << PSN_BITS) - 1);
}

/* Whether the responder has accepted nothing since it said that it was not ready. */
static inline bool flow_is_waiting(const flow *requests)
{
    return requests->rnr_in && psn_distance(requests->rnr_psn, requests->acked_to) >= 0;
}

static inline void count_events(event_count *events, uint64_t count, uint32_t frame)
{
    if (count && (!events->count || frame < events->first_in))
        events->first_in = frame;
    events->count += count;
}

static inline void count_event(event_count *events, uint32_t frame)
{
    count_events(events, 1, frame);
}

#endif
