/* The fields of rdma.analysis. As with tcp.analysis, each flag is present only where it is true.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "packet_tree.h"

#include "abi/infiniband.h"
#include "base/text.h"
#include "reports/finding_tree.h"

/* These follow from the packet alone, so the model keeps no mark for them. */
enum {
    MARK_NAK = MARK_FIRST_FREE,
    MARK_RNR = MARK_FIRST_FREE << 1,
    MARK_CE = MARK_FIRST_FREE << 2,
    MARK_CNP = MARK_FIRST_FREE << 3,
    MARK_CUT_SHORT = MARK_FIRST_FREE << 4,
};

/* A wrong ICRC or a gap may be the sniffer's doing, so only the verdict can call it a fault. */
static const struct {
    uint32_t marks;
    int level;
    const char *name, *info, *summary;
} flags[] = {
    {MARK_NAK, PI_WARN, "nak", NULL, "NAK"},
    {MARK_RNR, PI_WARN, "rnr", NULL, "RNR NAK: the receiver is not ready"},
    {MARK_RETRANSMISSION, PI_NOTE, "retransmission", "Retransmission",
     "This request was sent before"},
    {MARK_RETRY, PI_NOTE, "retry", NULL, "The requester goes back to here"},
    {MARK_TIMEOUT, PI_NOTE, "timeout", "Timeout", "Nothing in the capture asked for this retry"},
    {MARK_OUT_OF_ORDER, PI_NOTE, "out_of_order", "Out of order", "Later packets overtook this one"},
    {MARK_AFTER_GAP | MARK_ACKS_UNSEEN, PI_NOTE, "unseen", "Unseen packets",
     "Packets before this one are not in the capture so far"},
    {MARK_DUPLICATE_REQUEST, PI_CHAT, "duplicate_request", NULL,
     "A responder that got what the capture shows has had this request already"},
    {MARK_COPY, PI_NOTE, "duplicate", "Duplicate", "A copy of an earlier frame"},
    {MARK_CE, PI_NOTE, "ce", "CE", "A switch marked this packet as congested"},
    {MARK_CNP, PI_NOTE, "cnp", "CNP", "Congestion notification: this QP is to slow down"},
    {MARK_BAD_ICRC, PI_NOTE, "bad_icrc", "Bad ICRC", "The ICRC is wrong"},
    {MARK_CUT_SHORT, PI_NOTE, "cut_short", NULL, "A snap length cut off part of the headers"},
    {MARK_OVER_LIMIT, PI_WARN, "over_limit", "Not followed",
     "Not followed: the capture has more streams than rdma.max_streams"},
};

static expert_field ei_flags[G_N_ELEMENTS(flags)];

static int hf_analysis = UNREGISTERED, hf_flags = UNREGISTERED;
static int hf_acks_frame = UNREGISTERED, hf_ack_rtt = UNREGISTERED, hf_in_flight = UNREGISTERED;
static int hf_previous = UNREGISTERED, hf_delay = UNREGISTERED, hf_unseen_count = UNREGISTERED;
static int hf_psn = UNREGISTERED, hf_payload = UNREGISTERED, hf_new_bytes = UNREGISTERED;
static int hf_nak_code = UNREGISTERED, hf_rnr_wait = UNREGISTERED, hf_good_icrc = UNREGISTERED;
static int hf_pause_priority = UNREGISTERED, hf_pause_time = UNREGISTERED;
static int ett_analysis = UNREGISTERED;

static uint32_t all_marks(const packet_summary *packet, const packet_note *note)
{
    uint32_t marks = note->marks | (packet->congested ? MARK_CE : 0);

    if (packet->payload > packet->captured)
        marks |= MARK_CUT_SHORT;
    if (OPCODE_SERVICE(packet->opcode) == SERVICE_CNP)
        marks |= MARK_CNP;
    if (packet->has_syndrome && !SYNDROME_IS_ACK(packet->syndrome))
        marks |= SYNDROME_IS_RNR(packet->syndrome) ? MARK_RNR : MARK_NAK;
    /* A copy is not another event. */
    if (marks & MARK_COPY)
        marks &= ~(uint32_t)(MARK_NAK | MARK_RNR | MARK_CE);
    return marks;
}

static void add_number(proto_tree *tree, int hf, tvbuff_t *tvb, uint32_t value)
{
    generated(proto_tree_add_uint(tree, hf, tvb, 0, 0, value));
}

static void add_values(tvbuff_t *tvb, proto_tree *tree, const frame_log *frames,
                       const packet_summary *packet, const packet_note *note, uint32_t marks)
{
    int64_t since_related = packet->time - frame_log_time(frames, note->related_in);

    if (marks & MARK_SEQUENCED)
        generated(proto_tree_add_int(tree, hf_psn, tvb, 0, 0, (int32_t)note->relative_psn));
    if (packet->payload_length)
        add_number(tree, hf_payload, tvb, packet->payload_length);
    if (packet->payload_length && marks & MARK_NEW_DATA)
        add_number(tree, hf_new_bytes, tvb, packet->payload_length);
    if (note->in_flight)
        add_number(tree, hf_in_flight, tvb, note->in_flight);
    if (note->unseen)
        add_number(tree, hf_unseen_count, tvb, note->unseen);
    if (note->related_in)
        add_number(tree, packet->traits & IS_RESPONSE ? hf_acks_frame : hf_previous, tvb,
                   note->related_in);
    if (marks & MARK_TIMED)
        add_nanoseconds(tree, hf_ack_rtt, tvb, since_related);
    if (marks & MARK_RETRANSMISSION && note->related_in)
        add_nanoseconds(tree, hf_delay, tvb, since_related);
    if (marks & MARK_NAK)
        add_number(tree, hf_nak_code, tvb, packet->syndrome);
    if (marks & MARK_RNR)
        add_nanoseconds(tree, hf_rnr_wait, tvb,
                        (int64_t)rnr_timer_ns(SYNDROME_CODE(packet->syndrome)));
    if (marks & MARK_GOOD_ICRC)
        generated(proto_tree_add_item(tree, hf_good_icrc, tvb, 0, 0, ENC_NA));
}

/* The words for a NAK, which say more than its row does. */
static const char *nak_text(wmem_allocator_t *scope, uint8_t syndrome)
{
    if (SYNDROME_IS_RNR(syndrome))
        return wmem_strdup_printf(
            scope, "RNR NAK: wait %s",
            text_duration(scope, (int64_t)rnr_timer_ns(SYNDROME_CODE(syndrome))));
    return wmem_strdup_printf(scope, "NAK: %s",
                              val_to_str(scope, syndrome, nak_names, "unknown code 0x%02x"));
}

void packet_tree_add(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, const frame_log *frames,
                     const packet_summary *packet, const packet_note *note)
{
    const uint32_t quiet = MARK_TIMED | MARK_NEW_DATA | MARK_SEQUENCED | MARK_GOOD_ICRC;
    uint32_t marks = all_marks(packet, note);
    proto_item *flagged = NULL;

    if (tree) {
        tree = proto_item_add_subtree(
            generated(proto_tree_add_item(tree, hf_analysis, tvb, 0, 0, ENC_NA)), ett_analysis);
        add_values(tvb, tree, frames, packet, note, marks);
    }
    if (!(marks & ~quiet))
        return;
    flagged = generated(proto_tree_add_item(tree, hf_flags, tvb, 0, 0, ENC_NA));
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (!(marks & flags[i].marks))
            continue;

        bool is_nak = flags[i].marks & (MARK_NAK | MARK_RNR);
        const char *info = is_nak ? nak_text(pinfo->pool, packet->syndrome) : flags[i].info;
        expert_add_info_format(pinfo, flagged, &ei_flags[i], "%s",
                               is_nak ? info : flags[i].summary);
        if (info)
            col_prepend_fence_fstr(pinfo->cinfo, COL_INFO, "[%s] ", info);
    }
}

void packet_tree_add_pause(tvbuff_t *tvb, proto_tree *tree, const pause_model *pauses,
                           const pause_summary *pause)
{
    for (unsigned i = 0; i < PAUSE_PRIORITIES && tree; i++) {
        if (!(pause->priorities >> i & 1) || !pause->quanta[i])
            continue;
        if (!pause->whole_link)
            add_number(tree, hf_pause_priority, tvb, i);
        add_nanoseconds(tree, hf_pause_time, tvb, pause_length(pauses, pause->quanta[i]));
    }
}

#define FIELD(hf, name, abbrev, type, display, strings, blurb)                                     \
    {                                                                                              \
        &(hf),                                                                                     \
        {                                                                                          \
            name, "rdma.analysis" abbrev, type, display, strings, 0, blurb, HFILL                  \
        }                                                                                          \
    }

void packet_tree_register(int proto)
{
    static hf_register_info fields[] = {
        FIELD(hf_analysis, "Transport analysis", "", FT_NONE, BASE_NONE, NULL, NULL),
        FIELD(hf_flags, "Flags", ".flags", FT_NONE, BASE_NONE, NULL,
              "The packet has one of the analysis flags"),
        FIELD(hf_psn, "Relative PSN", ".psn", FT_INT32, BASE_DEC, NULL,
              "A request's PSN, counted from the first one captured; it does not wrap"),
        FIELD(hf_payload, "Payload bytes", ".bytes", FT_UINT32, BASE_DEC, NULL,
              "As the headers give it, whatever the snap length"),
        FIELD(hf_new_bytes, "New payload bytes", ".new_bytes", FT_UINT32, BASE_DEC, NULL,
              "Payload that was not sent before; its sum over time is the goodput"),
        FIELD(hf_in_flight, "Packets in flight", ".in_flight", FT_UINT32, BASE_DEC, NULL,
              "PSNs sent and not yet acknowledged, as this tap sees them"),
        FIELD(hf_unseen_count, "PSNs skipped", ".unseen_count", FT_UINT32, BASE_DEC, NULL, NULL),
        FIELD(hf_acks_frame, "Answers the request in", ".acks_frame", FT_FRAMENUM, BASE_NONE,
              FRAMENUM_TYPE(FT_FRAMENUM_ACK), NULL),
        FIELD(hf_ack_rtt, "Round-trip time", ".ack_rtt", FT_RELATIVE_TIME, BASE_NONE, NULL,
              "From the request to this answer, unless the request was sent twice"),
        FIELD(hf_previous, "Seen before in", ".previous_frame", FT_FRAMENUM, BASE_NONE,
              FRAMENUM_TYPE(FT_FRAMENUM_RETRANS_PREV), NULL),
        FIELD(hf_delay, "Time since it was last sent", ".rto", FT_RELATIVE_TIME, BASE_NONE, NULL,
              NULL),
        FIELD(hf_nak_code, "NAK", ".nak_code", FT_UINT8, BASE_HEX, VALS(nak_names),
              "The AETH's syndrome"),
        FIELD(hf_rnr_wait, "RNR wait", ".rnr_wait", FT_RELATIVE_TIME, BASE_NONE, NULL,
              "How long the requester must wait before it tries again"),
        FIELD(hf_good_icrc, "The ICRC is right", ".good_icrc", FT_NONE, BASE_NONE, NULL, NULL),
        FIELD(hf_pause_priority, "Paused priority", ".pause_priority", FT_UINT8, BASE_DEC, NULL,
              NULL),
        FIELD(hf_pause_time, "Pause", ".pause", FT_RELATIVE_TIME, BASE_NONE, NULL,
              "Assuming the speed in the preference rdma.link_speed"),
    };
    static ei_register_info experts[G_N_ELEMENTS(flags)];
    static int *const subtrees[] = {&ett_analysis};

    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        ei_flags[i] = (expert_field)EI_INIT;
        experts[i] = (ei_register_info){
            &ei_flags[i],
            {wmem_strconcat(wmem_epan_scope(), "rdma.analysis.", flags[i].name, NULL), PI_SEQUENCE,
             flags[i].level, flags[i].summary, EXPFILL}};
    }
    proto_register_field_array(proto, fields, G_N_ELEMENTS(fields));
    proto_register_subtree_array(subtrees, G_N_ELEMENTS(subtrees));
    expert_register_field_array(expert_register_protocol(proto), experts, G_N_ELEMENTS(experts));
}
