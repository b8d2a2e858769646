/* The `umad` protocol: the envelope of a MAD that a program sent or received through libibumad.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad.h"

#include "rdma.h"

#include <string.h>

/* Linux's number, whatever the machine that reads the capture. */
#define STATUS_TIMED_OUT 110

static int proto_umad = UNREGISTERED;
static int ett_umad = UNREGISTERED;
static const envelope_fields *common_fields;
static const field *direction_field;

typedef struct {
    field_value status, retries, lid, port;
} umad_values;

static const value_string directions[] = {{0, "Sent"}, {1, "Received"}, {0, NULL}};
static const value_string statuses[] = {{0, "Success"}, {STATUS_TIMED_OUT, "Timed out"}, {0, NULL}};

/* struct ib_user_mad_hdr */
static const field_row header_rows[] = {
    {AT(0, 4), "Agent", "agent", AS_DEC},
    {AT(4, 4), "Status", "status", AS_ENUM(statuses), KEEP(umad_values, status)},
    {AT(8, 4), "Timeout (ms)", "timeout_ms", AS_DEC},
    {AT(12, 4), "Retries", "retries", AS_DEC, KEEP(umad_values, retries)},
    {AT(16, 4), "Length", "length", AS_DEC},
    {AT(20, 4), "Remote QP", "qpn", AS_DEC, .network = true},
    {AT(24, 4), "Q_Key", "qkey", AS_HEX, .network = true},
    {AT(28, 2), "Remote LID", "lid", AS_DEC, .network = true, KEEP(umad_values, lid)},
    {AT(30, 1), "SL", "sl", AS_DEC},
    {AT(31, 1), "Path bits", "path_bits", AS_DEC},
    {AT(32, 1), "GRH present", "grh_present", AS_BOOL},
    {AT(33, 1), "GID index", "gid_index", AS_DEC},
    {AT(34, 1), "Hop limit", "hop_limit", AS_DEC},
    {AT(35, 1), "Traffic class", "traffic_class", AS_DEC},
    {AT(36, 16), "Remote GID", "gid", AS_GID},
    {AT(52, 4), "Flow label", "flow_label", AS_HEX, .network = true},
    {AT(56, 2), "P_Key index", "pkey_index", AS_DEC},
    END_OF_ROWS,
};

static const field_row port_rows[] = {
    {AT(0, 4), "Local port", "port", AS_DEC, KEEP(umad_values, port)},
    END_OF_ROWS,
};

static layout header_layout = {"umad", .rows = header_rows};
static layout port_layout = {"umad", .rows = port_rows};

static mad_origin decode_origin(tvbuff_t *tvb, proto_tree *tree, const envelope *record)
{
    bool sent = record->header.kind == RECORD_UMAD_SEND;
    const envelope_section *header =
        envelope_find(record, sent ? RECORD_REQUEST : RECORD_OUTPUT, 0);
    const envelope_section *port = envelope_find(record, RECORD_PORT, 0);
    umad_values values = {0};

    field_add_number(direction_field, tree, tvb, offsetof(struct record_header, kind), 2, !sent);
    if (port)
        layout_dissect(&port_layout, &port->span, tree, &values);
    if (header)
        layout_dissect(&header_layout, &header->span, tree, &values);

    /* A request that comes back keeps the address that it was sent to. */
    bool timed_out = !sent && values.status.number == STATUS_TIMED_OUT;
    uint16_t lid = (uint16_t)values.lid.number;
    return (mad_origin){.medium = sent ? SEEN_SENT : SEEN_RECEIVED,
                        .source_lid = sent || timed_out ? 0 : lid,
                        .destination_lid = sent || timed_out ? lid : 0,
                        .host = record->host,
                        .device = record->device,
                        .port = (uint32_t)values.port.number,
                        .process = record->header.process,
                        .context = record->header.context,
                        .retries = (uint32_t)values.retries.number,
                        .timed_out = timed_out,
                        .refusal = sent ? (int)record->header.error : 0};
}

static void set_address_columns(packet_info *pinfo, const mad_origin *origin)
{
    unsigned lid = origin->source_lid | origin->destination_lid;
    const char *remote =
        is_unicast_lid(lid) ? wmem_strdup_printf(pinfo->pool, "LID %u", lid) : "fabric";
    bool sent = origin->medium == SEEN_SENT;

    set_address(sent ? &pinfo->src : &pinfo->dst, AT_STRINGZ, (int)strlen(origin->host) + 1,
                origin->host);
    set_address(sent ? &pinfo->dst : &pinfo->src, AT_STRINGZ, (int)strlen(remote) + 1, remote);
}

static void decode_record(tvbuff_t *tvb, packet_info *pinfo, proto_tree *parent, proto_tree *tree,
                          const envelope *record)
{
    const envelope_section *mad = envelope_find(record, RECORD_MAD, 0);
    mad_origin origin = decode_origin(tvb, tree, record);

    if (origin.refusal)
        origin.refusal_name =
            val_to_str(pinfo->pool, (uint32_t)origin.refusal, errno_names(), "error %u");
    if (tree || pinfo->cinfo)
        set_address_columns(pinfo, &origin);
    col_set_str(pinfo->cinfo, COL_INFO, origin.medium == SEEN_SENT ? "umad_send" : "umad_recv");
    if (mad && mad->span.offset <= tvb_captured_length(tvb)) {
        field_span span = mad->span;

        span.length = MIN(span.length, tvb_captured_length(tvb) - span.offset);
        origin.length = MAX(mad->header.full_length, mad->span.length);
        mad_dissect(&span, pinfo, parent, &origin);
    } else if (!record->incomplete && !record->header.error &&
               !(record->header.flags & RECORD_UNFINISHED)) {
        envelope_mark_malformed(common_fields, pinfo, tree, "The record holds no MAD");
    }
    if (record->header.error)
        col_append_fstr(
            pinfo->cinfo, COL_INFO, " = %s",
            val_to_str(pinfo->pool, (uint32_t)record->header.error, errno_names(), "error %u"));
}

static int dissect_umad(tvbuff_t *tvb, packet_info *pinfo, proto_tree *parent, void *data _U_)
{
    proto_tree *tree = NULL;
    envelope record;

    col_set_str(pinfo->cinfo, COL_PROTOCOL, "UMAD");
    if (parent)
        tree = proto_item_add_subtree(proto_tree_add_item(parent, proto_umad, tvb, 0, -1, ENC_NA),
                                      ett_umad);

    bool readable = envelope_dissect(common_fields, tvb, pinfo, tree, &record);
    bool is_mad = record.header.kind == RECORD_UMAD_SEND || record.header.kind == RECORD_UMAD_RECV;

    rdma_note_record(tvb, pinfo, &record);
    if (readable && is_mad)
        decode_record(tvb, pinfo, parent, tree, &record);
    else if (readable)
        col_add_fstr(pinfo->cinfo, COL_INFO, "Unknown kind of record %u", record.header.kind);
    rdma_finish_frame(tvb, pinfo, parent);
    return (int)tvb_captured_length(tvb);
}

void umad_register(void)
{
    static const field_row direction_row = {AT(0, 1), "Direction", "direction",
                                            AS_ENUM(directions)};
    static int *ett[] = {&ett_umad};

    proto_umad = proto_register_protocol("Userspace MAD access", "UMAD", "umad");
    register_dissector("umad", dissect_umad, proto_umad);
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    common_fields = envelope_register(proto_umad, "umad");
    direction_field = field_register(proto_umad, "umad", &direction_row);
    layout_register(proto_umad, &header_layout);
    layout_register(proto_umad, &port_layout);
}
