/* Subnet management packets: the directed route, and the list of attributes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#define DATA_SIZE 64U
#define INITIAL_PATH_OFFSET 128U
#define RETURN_PATH_OFFSET 192U

static int hf_path = UNREGISTERED;
static int hf_return_path = UNREGISTERED;

const mad_attribute smp_attributes[] = {
    {0x0015, "PortInfo", &port_info_layout, .kind = ATTRIBUTE_PORT_INFO},
    {0x0011, "NodeInfo", &node_info_layout, ATTRIBUTE_NODE_INFO, .explain = explain_node_info},
    {0x0010, "NodeDescription", &node_description_layout, .kind = ATTRIBUTE_NODE_DESCRIPTION},
    {0x0016, "P_KeyTable", &pkey_table_layout, .kind = ATTRIBUTE_PKEY_TABLE},
    {0x0019, "LinearForwardingTable", &linear_table_layout, ATTRIBUTE_LINEAR_TABLE,
     .explain = explain_linear_table},
    {0xff90, "MlnxExtPortInfo", &mlnx_port_info_layout, .kind = ATTRIBUTE_MLNX_PORT_INFO},
    {0x0002, "Notice", &notice_layout, ATTRIBUTE_NOTICE, .explain = explain_notice},
    {0x0012, "SwitchInfo", &switch_info_layout, .kind = ATTRIBUTE_SWITCH_INFO},
    {0x0014, "GUIDInfo", .table = &guid_info_layout},
    {0x0017, "SLtoVLMappingTable", &sl_to_vl_layout, .kind = ATTRIBUTE_SL_TO_VL},
    {0x0018, "VLArbitrationTable", .table = &vl_arbitration_layout},
    {0x001a, "RandomForwardingTable", .table = &random_table_layout},
    {0x001b, "MulticastForwardingTable", &multicast_table_layout,
     .explain = explain_multicast_table},
    {0x001c, .name = "LinkSpeedWidthPairsTable"},
    {0x001d, .name = "VendorSpecificMadsTable"},
    {0x001e, .name = "HierarchyInfo"},
    {0x0020, "SMInfo", &sm_info_layout, ATTRIBUTE_SM_INFO, .explain = explain_sm_info},
    {0x0030, .name = "VendorDiag"},
    {0x0031, .name = "LedInfo"},
    {0x0032, .name = "CableInfo"},
    {0x0033, "PortInfoExtended", &port_info_extended_layout, .kind = ATTRIBUTE_PORT_INFO_EXTENDED},
    {0xff52, "AccessRegister", &register_tlv_layout, .explain = explain_register_tlv},
    {0},
};

static const field_row lid_routed_rows[] = {
    {192, 64, "M_Key", "m_key", AS_HEX, .secret = true},
    END_OF_ROWS,
};

static const field_row directed_rows[] = {
    {0, 256, AS_GROUP(lid_routed_rows)},
    {256, 16, "DrSLID", "dr.slid", AS_DEC, KEEP(header_values, dr_slid)},
    {272, 16, "DrDLID", "dr.dlid", AS_DEC, KEEP(header_values, dr_dlid)},
    END_OF_ROWS,
};

static layout lid_routed_layout = {"ibmad", .rows = lid_routed_rows};
static layout directed_layout = {"ibmad", .rows = directed_rows};

/* A path's first byte is not used, and infiniband-diags writes it as 0. */
static const char *path_text(wmem_allocator_t *scope, const uint8_t *path, unsigned hops)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "0");

    for (unsigned i = 1; i <= hops; i++)
        wmem_strbuf_append_printf(text, ",%u", path[i]);
    return wmem_strbuf_get_str(text);
}

const char *smp_route_text(const mad_decoder *decoder)
{
    return path_text(decoder->pinfo->pool, decoder->mad.path,
                     (unsigned)decoder->mad.header.hop_count.number);
}

/* Returns the path, or NULL when it is not all in the capture. */
static const uint8_t *decode_path(const mad_decoder *decoder, int hf, unsigned offset)
{
    unsigned hops = (unsigned)decoder->mad.header.hop_count.number;

    if (decoder->captured < offset + hops + 1)
        return NULL;

    const uint8_t *path = decoder->bytes + offset;
    if (decoder->tree)
        proto_tree_add_string(decoder->tree, hf, decoder->tvb, (int)offset, (int)hops + 1,
                              path_text(decoder->pinfo->pool, path, hops));
    return path;
}

static void decode_route(mad_decoder *decoder)
{
    if (decoder->mad.header.hop_count.number > MAX_HOPS) {
        mad_mark_over_limit(decoder, "hops in a directed route", MAX_HOPS);
        return;
    }
    decoder->mad.path = decode_path(decoder, hf_path, INITIAL_PATH_OFFSET);
    decoder->mad.route = route_digest(&decoder->mad, decoder->mad.header.hop_count.number);
    if (decoder->tree && decoder->mad.role == ROLE_RESPONSE)
        decode_path(decoder, hf_return_path, RETURN_PATH_OFFSET);
}

/* A sweep is nearly all SMPs, so all that this calls is inlined. */
__attribute__((flatten)) void smp_decode(mad_decoder *decoder)
{
    bool directed = decoder->mad.header.mgmt_class.number == CLASS_SMP_DIRECTED;
    field_span span = mad_span(decoder, 0, SMP_DATA_OFFSET);

    layout_dissect(directed ? &directed_layout : &lid_routed_layout, &span, decoder->tree,
                   &decoder->mad.header);
    if (directed)
        decode_route(decoder);
    mad_decode_attribute(decoder, SMP_DATA_OFFSET, DATA_SIZE);
    if (decoder->mad.kind == ATTRIBUTE_NOTICE) {
        span = mad_span(decoder, SMP_DATA_OFFSET, DATA_SIZE);
        notice_keep_details(decoder, &span);
    }
}

void smp_register(void)
{
    static hf_register_info hf[] = {
        {&hf_path,
         {"InitialPath", "ibmad.dr.path", FT_STRING, BASE_NONE, NULL, 0,
          "The port to leave by at each hop, as smpquery -D takes it", HFILL}},
        {&hf_return_path,
         {"ReturnPath", "ibmad.dr.return_path", FT_STRING, BASE_NONE, NULL, 0,
          "The port arrived by at each hop", HFILL}},
    };

    proto_register_field_array(proto_ibmad, hf, G_N_ELEMENTS(hf));
    layout_register(proto_ibmad, &lid_routed_layout);
    layout_register(proto_ibmad, &directed_layout);
}
