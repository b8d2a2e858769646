/* Subnet administration: the RMPP and SA headers, and tables of records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#define RMPP_HEADER_END 36U
#define SA_HEADER_SIZE 20U
#define DATA_OFFSET (RMPP_HEADER_END + SA_HEADER_SIZE)

/* Wireshark gives up on a frame at a million tree items. The reports still see every record. */
#define MAX_SHOWN_RECORDS 30000U
#define MAX_SHOWN_PORT_RECORDS 8000U

enum {
    RMPP_DATA = 1,
    RMPP_ACK
};
enum {
    RMPP_ACTIVE = 1,
    RMPP_FIRST = 2,
    RMPP_LAST = 4
};

typedef struct {
    field_value type, flags, segment, payload_length;
} sa_values;

static int hf_records = UNREGISTERED;
static int hf_reassembled_in = UNREGISTERED;
static int hf_reassembled_length = UNREGISTERED;
static expert_field ei_missing = EI_INIT;
static expert_field ei_repeated = EI_INIT;
static expert_field ei_incomplete = EI_INIT;

static const value_string rmpp_types[] = {
    {0, "Not RMPP"}, {RMPP_DATA, "DATA"}, {RMPP_ACK, "ACK"}, {3, "STOP"}, {4, "ABORT"}, {0, NULL},
};

static const field_flag rmpp_flags[] = {
    {0, "Active", "active"}, {1, "First", "first"}, {2, "Last", "last"}, {0}};

static const value_string rmpp_statuses[] = {
    {0, "Normal"},
    {1, "Resources exhausted"},
    {118, "Total time too long"},
    {119, "Last and PayloadLength disagree"},
    {120, "First and SegmentNumber disagree"},
    {121, "Bad RMPPType"},
    {122, "NewWindowLast too small"},
    {123, "SegmentNumber too big"},
    {124, "Illegal status"},
    {125, "Unsupported version"},
    {126, "Too many retries"},
    {127, "Unspecified"},
    {0, NULL},
};

static const field_row rmpp_rows[] = {
    {192, 8, "RMPPVersion", "version", AS_DEC},
    {200, 8, "RMPPType", "type", AS_ENUM(rmpp_types), KEEP(sa_values, type)},
    {208, 5, "RRespTime", "resp_time", AS_DEC},
    {213, 3, "RMPPFlags", "flags", AS_FLAGS(rmpp_flags), KEEP(sa_values, flags)},
    {216, 8, "RMPPStatus", "status", AS_ENUM(rmpp_statuses)},
    {224, 32, "SegmentNumber", "segment_number", AS_DEC, KEEP(sa_values, segment)},
    END_OF_ROWS,
};

static const field_row data_rows[] = {
    {256, 32, "PayloadLength", "payload_length", AS_DEC, KEEP(sa_values, payload_length)},
    END_OF_ROWS,
};

static const field_row ack_rows[] = {{256, 32, "NewWindowLast", "new_window_last", AS_DEC},
                                     END_OF_ROWS};

static const field_row sa_rows[] = {
    {288, 64, "SM_Key", "sm_key", AS_HEX, .secret = true},
    {352, 16, "AttributeOffset", "attribute_offset", AS_DEC, KEEP(header_values, record_words),
     .blurb = "The distance between records, in units of 8 bytes"},
    {384, 64, "ComponentMask", "component_mask", AS_HEX, KEEP(header_values, component_mask)},
    END_OF_ROWS,
};

static layout rmpp_layout = {"ibmad.rmpp", .rows = rmpp_rows};
static layout data_layout = {"ibmad.rmpp", .rows = data_rows};
static layout ack_layout = {"ibmad.rmpp", .rows = ack_rows};
static layout sa_layout = {"ibmad.sa", .rows = sa_rows};

static bool is_control(const sa_values *values)
{
    return values->flags.number & RMPP_ACTIVE && values->type.number > RMPP_DATA;
}

/* The kernel hands a program a whole message under its first segment's header, unless the
 * program has asked to run RMPP itself. */
static bool is_segment(const mad_decoder *decoder, const sa_values *values)
{
    uint64_t flags = values->flags.number;

    if (!(flags & RMPP_ACTIVE) || values->type.number != RMPP_DATA || !values->payload_length.seen)
        return false;
    if (decoder->mad.origin.medium == SEEN_ON_WIRE)
        return true;
    return decoder->mad.origin.length == MAD_SIZE && values->segment.number &&
           (values->segment.number > 1 || values->payload_length.number);
}

static sa_values read_rmpp(const mad_decoder *decoder, proto_tree *tree)
{
    field_span span = mad_span(decoder, 0, RMPP_HEADER_END);
    sa_values values = {0};

    layout_dissect(&rmpp_layout, &span, tree, &values);
    layout_dissect(values.type.number == RMPP_ACK ? &ack_layout : &data_layout, &span, tree,
                   &values);
    return values;
}

/* An acknowledgement carries the method of a request or a response, and is neither. */
static void decode_rmpp(mad_decoder *decoder)
{
    sa_values values = read_rmpp(decoder, decoder->tree);
    mad_summary *mad = &decoder->mad;

    if (mad->role == ROLE_TIMEOUT)
        return;
    if (is_control(&values))
        decoder->remark = wmem_strdup_printf(
            decoder->pinfo->pool, "RMPP %s",
            val_to_str(decoder->pinfo->pool, (uint32_t)values.type.number, rmpp_types, "type %u"));
    if (is_control(&values) || !values.flags.seen ||
        (mad->role == ROLE_REQUEST && is_segment(decoder, &values) && values.segment.number > 1))
        mad->role = ROLE_NONE;
}

void vendor_decode(mad_decoder *decoder)
{
    field_span span = mad_span(decoder, RMPP_HEADER_END, decoder->captured);

    decode_rmpp(decoder);
    mad_add_bytes(decoder, &span);
}

void sa_decode(mad_decoder *decoder)
{
    field_span span = mad_span(decoder, 0, DATA_OFFSET);

    decode_rmpp(decoder);
    layout_dissect(&sa_layout, &span, decoder->tree, &decoder->mad.header);
    sa_components_add(decoder);
}

/* The administrator may refuse these, and the reason then lies in what was asked. */
static bool is_question(const mad_summary *mad)
{
    return mad->role == ROLE_REQUEST &&
           (mad->kind == ATTRIBUTE_PATH_RECORD || mad->kind == ATTRIBUTE_MEMBER_RECORD);
}

static void decode_records(mad_decoder *decoder, field_span span, unsigned count)
{
    const mad_summary *mad = &decoder->mad;
    bool is_answer = mad->role == ROLE_RESPONSE;
    bool learn = is_answer && mad->kind && !PINFO_FD_VISITED(decoder->pinfo);
    unsigned shown =
        mad->kind == ATTRIBUTE_PORT_RECORD ? MAX_SHOWN_PORT_RECORDS : MAX_SHOWN_RECORDS;
    unsigned size = decoder->attribute->table->size;

    for (unsigned i = 0; i < count && span.offset < span.captured;
         i++, span.offset += span.length) {
        proto_tree *tree = i < shown ? decoder->tree : NULL;

        if (i > 0 && !tree && !learn)
            break;
        tree = mad_add_attribute(decoder, &span, tree);
        if (span.length < size || span.captured - span.offset < size)
            continue;
        if (is_answer ? mad->kind != ATTRIBUTE_OTHER : is_question(mad))
            decoder->take_record(decoder, tree);
    }
    if (count > shown)
        mad_mark_over_limit(decoder, "records shown from one table", shown);
}

static void decode_table(mad_decoder *decoder, field_span span, unsigned stride)
{
    const layout *table = decoder->attribute ? decoder->attribute->table : NULL;

    if (span.length && (stride == 0 || (table && stride < table->size))) {
        mad_mark_malformed(decoder, "AttributeOffset is less than the size of a record");
        mad_add_bytes(decoder, &span);
        return;
    }

    unsigned count = span.length ? span.length / stride : 0;
    proto_item_set_generated(
        proto_tree_add_uint(decoder->tree, hf_records, decoder->tvb, 0, 0, count));
    if (table) {
        span.length = stride;
        decode_records(decoder, span, count);
    } else {
        mad_add_bytes(decoder, &span);
    }
    decoder->remark =
        wmem_strdup_printf(decoder->pinfo->pool, "%u record%s", count, plurality(count, "", "s"));
}

static void decode_payload(mad_decoder *decoder, field_span span, const sa_values *values)
{
    const mad_attribute *attribute = decoder->attribute;
    uint64_t method = decoder->mad.header.method.number;
    unsigned stride = (unsigned)decoder->mad.header.record_words.number * 8;
    bool is_table = method == (METHOD_RESPONSE | METHOD_GET_TABLE) ||
                    method == (METHOD_RESPONSE | METHOD_GET_MULTI);

    if (mad_decode_redirect(decoder, &span))
        return;
    if (is_table && values->flags.number & RMPP_ACTIVE) {
        decode_table(decoder, span, stride);
    } else if (is_table && !decoder->mad.header.status.number) {
        /* With no length to go by, only the first record is certain. */
        span.length = MIN(span.length, stride);
        decode_table(decoder, span, stride);
    } else if (!attribute || !attribute->table || decoder->mad.header.status.number) {
        mad_add_bytes(decoder, &span);
    } else {
        decode_records(decoder, span, 1);
    }
}

static void mark_arrival(mad_decoder *decoder, const rmpp_arrival *arrival, unsigned number)
{
    const rmpp_message *message = arrival->message;
    packet_info *pinfo = decoder->pinfo;

    if (arrival->repeats)
        expert_add_info_format(pinfo, decoder->tree, &ei_repeated,
                               "RMPP segment %u is repeated from frame %u", number,
                               arrival->repeats);
    if (arrival->skipped)
        expert_add_info_format(pinfo, decoder->tree, &ei_missing,
                               "%u RMPP segment%s missing before segment %u", arrival->skipped,
                               plurality(arrival->skipped, " is", "s are"), number);
    if (!PINFO_FD_VISITED(pinfo))
        return;
    if (message->completed_in > pinfo->num)
        proto_item_set_generated(proto_tree_add_uint(decoder->tree, hf_reassembled_in, decoder->tvb,
                                                     0, 0, message->completed_in));
    else if (!message->completed_in && message->latest_frame == pinfo->num)
        expert_add_info(pinfo, decoder->tree, &ei_incomplete);
}

static void reassemble(mad_decoder *decoder, const field_span *span, const sa_values *values)
{
    packet_info *pinfo = decoder->pinfo;
    unsigned number = (unsigned)values->segment.number;

    decoder->remark = wmem_strdup_printf(pinfo->pool, "RMPP segment %u", number);

    rmpp_segment segment = {number, values->flags.number & RMPP_LAST, NULL, span->length};
    if (tvb_bytes_exist(span->tvb, DATA_OFFSET, (int)span->length))
        segment.data = tvb_get_ptr(span->tvb, 0, (int)(DATA_OFFSET + span->length)) + DATA_OFFSET;

    const rmpp_arrival *arrival = decoder->take_segment(decoder, segment.data ? &segment : NULL);
    if (arrival)
        mark_arrival(decoder, arrival, number);
    if (!arrival || arrival->message->completed_in != pinfo->num) {
        mad_add_bytes(decoder, span);
        return;
    }

    unsigned length = arrival->message->length;
    tvbuff_t *whole =
        tvb_new_child_real_data(decoder->tvb, arrival->message->data, length, (int)length);
    add_new_data_source(pinfo, whole, "Reassembled RMPP");
    proto_item_set_generated(
        proto_tree_add_uint(decoder->tree, hf_reassembled_length, decoder->tvb, 0, 0, length));
    decode_payload(decoder,
                   (field_span){whole, 0, length, ENC_BIG_ENDIAN, decoder->redacted,
                                arrival->message->data, length},
                   values);
}

static void decode_segment(mad_decoder *decoder, const sa_values *values)
{
    field_span span = mad_span(decoder, DATA_OFFSET, RMPP_SEGMENT_DATA);
    uint64_t number = values->segment.number;
    /* It counts the SA header of each segment that it covers: all of them in the first. */
    uint64_t payload = values->payload_length.number;
    bool last = values->flags.number & RMPP_LAST;

    if (number == 0 || (number == 1) != ((values->flags.number & RMPP_FIRST) != 0)) {
        mad_mark_malformed(decoder, "RMPP's First flag and SegmentNumber disagree");
    } else if (last && (payload < SA_HEADER_SIZE || payload > SA_HEADER_SIZE + RMPP_SEGMENT_DATA)) {
        mad_mark_malformed(decoder, "the last RMPP segment's PayloadLength does not fit it");
    } else if (number > RMPP_MAX_SEGMENTS ||
               (number == 1 &&
                payload / (SA_HEADER_SIZE + RMPP_SEGMENT_DATA) > RMPP_MAX_SEGMENTS)) {
        mad_mark_over_limit(decoder, "bytes in an RMPP message", RMPP_MAX_MESSAGE);
    } else {
        span.length = last ? (unsigned)payload - SA_HEADER_SIZE : span.length;
        if (last && number == 1)
            decode_payload(decoder, span, values);
        else
            reassemble(decoder, &span, values);
        return;
    }
    mad_add_bytes(decoder, &span);
}

void sa_finish(mad_decoder *decoder)
{
    sa_values values = read_rmpp(decoder, NULL);

    if (!decoder->mad.header.component_mask.seen || is_control(&values) ||
        decoder->mad.origin.timed_out)
        return;
    if (is_segment(decoder, &values))
        decode_segment(decoder, &values);
    else
        decode_payload(
            decoder,
            mad_span(decoder, DATA_OFFSET, mad_full_length(&decoder->mad.origin) - DATA_OFFSET),
            &values);
}

void sa_register(void)
{
    static hf_register_info hf[] = {
        {&hf_records,
         {"Records", "ibmad.sa.records", FT_UINT32, BASE_DEC, NULL, 0,
          "How many records the table holds", HFILL}},
        {&hf_reassembled_in,
         {"Reassembled in", "ibmad.rmpp.reassembled_in", FT_FRAMENUM, BASE_NONE, NULL, 0, NULL,
          HFILL}},
        {&hf_reassembled_length,
         {"Reassembled length", "ibmad.rmpp.reassembled_length", FT_UINT32, BASE_DEC, NULL, 0, NULL,
          HFILL}},
    };
    static ei_register_info ei[] = {
        {&ei_missing,
         {"ibmad.rmpp.missing", PI_SEQUENCE, PI_WARN, "RMPP segments are missing before this one",
          EXPFILL}},
        {&ei_repeated,
         {"ibmad.rmpp.repeated", PI_SEQUENCE, PI_NOTE, "The RMPP segment is repeated", EXPFILL}},
        {&ei_incomplete,
         {"ibmad.rmpp.incomplete", PI_REASSEMBLE, PI_WARN,
          "The RMPP message is never completed, so its records are not decoded", EXPFILL}},
    };

    proto_register_field_array(proto_ibmad, hf, G_N_ELEMENTS(hf));
    expert_register_field_array(expert_register_protocol(proto_ibmad), ei, G_N_ELEMENTS(ei));
    layout_register(proto_ibmad, &rmpp_layout);
    layout_register(proto_ibmad, &data_layout);
    layout_register(proto_ibmad, &ack_layout);
    layout_register(proto_ibmad, &sa_layout);
    sa_components_register();
}
