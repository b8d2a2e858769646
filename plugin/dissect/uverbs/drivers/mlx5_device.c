/* mlx5: its parts of get_context and query_device.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "dissect/uverbs/call_info.h"
#include "mlx5.h"

#define CONTEXT_MASK_AT 36
#define CONTEXT_LENGTH_AT 40
#define CONTEXT_SIZE 72

static const field_flag context_flags[] = {
    {0, "DEVX", "devx"},
    {0},
};

static const field_flag library_caps[] = {
    {0, "4K_UAR", "uar_4k"},
    {1, "DYN_UAR", "dyn_uar"},
    {0},
};

static const field_flag context_mask[] = {
    {0, "CORE_CLOCK_OFFSET", "core_clock_offset"},
    {1, "DUMP_FILL_MKEY", "dump_fill_mkey"},
    {2, "ECE", "ece"},
    {3, "SQD2RTS", "sqd2rts"},
    {4, "REAL_TIME_TS", "real_time_ts"},
    {5, "MKEY_UPDATE_TAG", "mkey_update_tag"},
    {0},
};

static const field_flag proposed_context_mask[] = {
    {0, "CORE_CLOCK_OFFSET", "core_clock_offset"},
    {1, "DUMP_FILL_MKEY", "dump_fill_mkey"},
    {2, "DC_ODP_CAPS", "dc_odp_caps"},
    {0},
};

static const field_flag flow_action_flags[] = {
    {0, "ESP_AES_GCM", "esp_aes_gcm"},
    {1, "ESP_AES_GCM_REQ_METADATA", "esp_aes_gcm_req_metadata"},
    {2, "ESP_AES_GCM_SPI_STEERING", "esp_aes_gcm_spi_steering"},
    {3, "ESP_AES_GCM_FULL_OFFLOAD", "esp_aes_gcm_full_offload"},
    {4, "ESP_AES_GCM_TX_IV_IS_ESN", "esp_aes_gcm_tx_iv_is_esn"},
    {0},
};

static const field_flag commands_with_part[] = {
    {0, "QUERY_DEVICE", "query_device"},
    {1, "CREATE_AH", "create_ah"},
    {0},
};

static const value_string inline_modes[] = {
    {0, "NA"}, {1, "NONE"}, {2, "L2"}, {3, "IP"}, {4, "TCP_UDP"}, {0, NULL},
};

const field_flag mlx5_cqe_formats[] = {
    {0, "HASH", "hash"},
    {1, "CSUM", "csum"},
    {2, "CSUM_STRIDX", "csum_stridx"},
    {0},
};

static const field_flag pacing_flags[] = {
    {0, "BURST", "burst"},
    {0},
};

static const field_flag multi_packet_flags[] = {
    {1, "ALLOW_MPW", "allow_mpw"},
    {2, "SUPPORT_EMPW", "support_empw"},
    {0},
};

static const field_flag device_flags[] = {
    {0, "CQE_128B_COMP", "cqe_128b_comp"},
    {1, "CQE_128B_PAD", "cqe_128b_pad"},
    {2, "PACKET_BASED_CREDIT_MODE", "packet_based_credit_mode"},
    {3, "SCAT2CQE_DCT", "scat2cqe_dct"},
    {4, "OOO_DP", "ooo_dp"},
    {0},
};

static const field_flag parsing_flags[] = {
    {0, "SW_PARSING", "sw_parsing"},
    {1, "CSUM", "csum"},
    {2, "LSO", "lso"},
    {0},
};

static const field_flag tunnel_flags[] = {
    {0, "VXLAN", "vxlan"},       {1, "GRE", "gre"},           {2, "GENEVE", "geneve"},
    {3, "MPLS_GRE", "mpls_gre"}, {4, "MPLS_UDP", "mpls_udp"}, {0},
};

/* clang-format off */
/* struct mlx5_ib_alloc_ucontext_req_v2 */
payload mlx5_context_request = {32, "uverbs.mlx5.context", ROWS(
    {AT(0, 4), "BlueFlame registers wanted", "total_num_bfregs", AS_DEC},
    {AT(4, 4), "Low-latency registers wanted", "num_low_latency_bfregs", AS_DEC},
    {AT(8, 4), "Flags", "flags", AS_FLAGS(context_flags)},
    {AT(12, 4), "Compatibility mask", "req_comp_mask", AS_HEX},
    {AT(16, 1), "Max CQE version", "max_cqe_version", AS_DEC},
    {AT(24, 8), "Library's capabilities", "lib_caps", AS_FLAGS(library_caps)})};

/* struct mlx5_ib_alloc_ucontext_resp, all but the meaning of its comp_mask */
static payload context = {CONTEXT_SIZE, "uverbs.mlx5.context",
    ROWS(
        {AT(0, 4), "QP table size", "qp_tab_size", AS_DEC},
        {AT(4, 4), "BlueFlame register size", "bf_reg_size", AS_DEC},
        {AT(8, 4), "BlueFlame registers", "tot_bfregs", AS_DEC},
        {AT(12, 4), "Cache line size", "cache_line_size", AS_DEC},
        {AT(16, 2), "Max send descriptor", "max_sq_desc_sz", AS_DEC, CALL(device.max_sq_desc_sz)},
        {AT(18, 2), "Max receive descriptor", "max_rq_desc_sz", AS_DEC,
            CALL(device.max_rq_desc_sz)},
        {AT(20, 4), "Max send WQE blocks", "max_send_wqebb", AS_DEC, CALL(device.max_send_wqebb)},
        {AT(24, 4), "Max receive WRs", "max_recv_wr", AS_DEC},
        {AT(28, 4), "Max WRs in an SRQ", "max_srq_recv_wr", AS_DEC},
        {AT(32, 2), "Ports", "num_ports", AS_DEC},
        {AT(34, 2), "Flow actions", "flow_action_flags", AS_FLAGS(flow_action_flags)},
        {AT(CONTEXT_LENGTH_AT, 4), RESPONSE_LENGTH},
        {AT(44, 1), "CQE version", "cqe_version", AS_DEC},
        {AT(45, 1), "Commands with a driver's part", "cmds_supp_uhw", AS_FLAGS(commands_with_part)},
        {AT(46, 1), "Min Ethernet inline", "eth_min_inline", AS_ENUM(inline_modes)},
        {AT(47, 1), "Clock info versions", "clock_info_versions", AS_HEX},
        {AT(56, 4), "Log2 of the UAR size", "log_uar_size", AS_DEC},
        {AT(60, 4), "UARs in a page", "num_uars_per_page", AS_DEC},
        {AT(64, 4), "Dynamic BlueFlame registers", "num_dyn_bfregs", AS_DEC}),
    PARTS(
        {IF_BIT(CONTEXT_MASK_AT, 4, 0),
            ROW(AT(48, 8), "Core clock offset", "hca_core_clock_offset", AS_HEX)},
        {IF_BIT(CONTEXT_MASK_AT, 4, 1),
            ROW(AT(68, 4), "Dump and fill key", "dump_fill_mkey", AS_HEX, .secret = true)})};
/* clang-format on */

static void derive_dc_odp(decoding *d, const field_span *span _U_, proto_tree *tree _U_)
{
    if (d->summary.call.device.dc_odp_caps.seen)
        info_add(d, "dc_odp=0x%" PRIx64, d->summary.call.device.dc_odp_caps.number);
}

/* clang-format off */
static payload proposed_context = {80, "uverbs.mlx5", RESPONSE_LENGTH_AT(CONTEXT_LENGTH_AT),
    .derive = derive_dc_odp,
    .inferred = "Read as the proposed dc_odp_caps, since the response is longer than mainline's, "
                "where its comp_mask bit means ECE",
    PARTS(
        {NESTED(0, &context)},
        {ROW(AT(CONTEXT_MASK_AT, 4), "Compatibility mask", "context.proposed_comp_mask",
            AS_FLAGS(proposed_context_mask))},
        {ROW(AT(CONTEXT_SIZE, 4), "ODP for DC", "dc_odp_caps", AS_FLAGS(odp_flags),
            CALL(device.dc_odp_caps))})};
/* clang-format on */

/* The proposal's bit was then the newest, so any bit above it means a later, mainline kernel. */
static const payload *choose_context(const decoding *d _U_, const field_span *span)
{
    bool longer = span_number(span, CONTEXT_LENGTH_AT, 4).number >= CONTEXT_SIZE + 4;

    return longer && span_number(span, CONTEXT_MASK_AT, 4).number >> 2 == 1 ? &proposed_context
                                                                            : NULL;
}

/* clang-format off */
payload mlx5_context_response = {CONTEXT_SIZE, "uverbs.mlx5.context",
    RESPONSE_LENGTH_AT(CONTEXT_LENGTH_AT), .choose = choose_context,
    PARTS(
        {NESTED(0, &context)},
        {ROW(AT(CONTEXT_MASK_AT, 4), "Compatibility mask", "comp_mask", AS_FLAGS(context_mask))})};
/* clang-format on */

static void describe_max_num(char *text, size_t size, uint64_t max_num)
{
    if (max_num == 0)
        g_strlcpy(text, "unsupported", size);
}

static void derive_device(decoding *d, const field_span *span _U_, proto_tree *tree _U_)
{
    const field_value *max_num = &d->summary.call.device.cqe_comp_max_num;

    if (max_num->number)
        info_add(d, "cqe_comp=%" PRIu64, max_num->number);
    else if (max_num->seen)
        info_add(d, "cqe_comp=unsupported");
}

/* clang-format off */
/* struct mlx5_ib_query_device_resp */
payload mlx5_device_response = {112, "uverbs.mlx5", RESPONSE_LENGTH_AT(4), .derive = derive_device,
    ROWS(
        {AT(0, 4), COMP_MASK},
        {AT(4, 4), RESPONSE_LENGTH},
        {AT(8, 8), TSO_CAPS},
        {AT(16, 16), RSS_CAPS},
        {AT(32, 8), "CQE compression", "cqe_comp_caps", KEEP_ROWS, GROUP(
            {AT(0, 4), "Max CQEs", "max_num", AS_DEC, .describe = describe_max_num,
                CALL(device.cqe_comp_max_num)},
            {AT(4, 4), "Formats", "supported_format", AS_FLAGS(mlx5_cqe_formats),
                CALL(device.cqe_comp_formats)})},
        {AT(40, 16), "Packet pacing", "packet_pacing_caps", GROUP(
            {AT(0, 12), INLINE(packet_pacing_rows)},
            {AT(12, 1), "Flags", "cap_flags", AS_FLAGS(pacing_flags)})},
        {AT(56, 4), "Multi-packet sends", "support_multi_pkt_send_wqes",
            AS_FLAGS(multi_packet_flags)},
        {AT(60, 4), "Flags", "flags", AS_FLAGS(device_flags)},
        {AT(64, 8), "Software parsing", "sw_parsing_caps", GROUP(
            {AT(0, 4), "Offloads", "sw_parsing_offloads", AS_FLAGS(parsing_flags)},
            {AT(4, 4), SUPPORTED_QPTS})},
        {AT(72, 24), "Striding RQ", "striding_rq_caps", GROUP(
            {AT(0, 4), "Log2 of the min stride", "min_single_stride_log_num_of_bytes", AS_DEC},
            {AT(4, 4), "Log2 of the max stride", "max_single_stride_log_num_of_bytes", AS_DEC},
            {AT(8, 4), "Log2 of the min strides in a WQE", "min_single_wqe_log_num_of_strides",
                AS_DEC},
            {AT(12, 4), "Log2 of the max strides in a WQE", "max_single_wqe_log_num_of_strides",
                AS_DEC},
            {AT(16, 4), SUPPORTED_QPTS})},
        {AT(96, 4), "Tunnel offloads", "tunnel_offloads_caps", AS_FLAGS(tunnel_flags)},
        {AT(100, 2), "DCI streams", "dci_streams_caps", GROUP(
            {AT(0, 1), "Log2 of the max concurrent", "max_log_num_concurent", AS_DEC},
            {AT(1, 1), "Log2 of the max in error", "max_log_num_errored", AS_DEC})},
        {AT(104, 8), "Register C0", "reg_c0", GROUP(
            {AT(0, 4), "Value", "value", AS_HEX},
            {AT(4, 4), "Mask", "mask", AS_HEX})})};
/* clang-format on */

void mlx5_device_register(int proto)
{
    payload_register(proto, &proposed_context);
}
