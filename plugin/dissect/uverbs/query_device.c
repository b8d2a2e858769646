/* query_device, legacy and extended.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_info.h"
#include "shared_rows.h"

#define BASE_SIZE 176
#define BASE_FLAGS_AT 60
#define LENGTH_AT 180
#define FLAGS_EX_AT 224
#define PROPOSED_SIZE 232

static const value_string atomic_caps[] = {
    {0, "NONE"},
    {1, "HCA"},
    {2, "GLOB"},
    {0, NULL},
};

/* With the bits that older kernels sent and the uAPI has since retired. */
#define LOW_CAP_FLAGS                                                                              \
    {0, "RESIZE_MAX_WR", "resize_max_wr"}, {1, "BAD_PKEY_CNTR", "bad_pkey_cntr"},                  \
        {2, "BAD_QKEY_CNTR", "bad_qkey_cntr"}, {3, "RAW_MULTI", "raw_multi"},                      \
        {4, "AUTO_PATH_MIG", "auto_path_mig"}, {5, "CHANGE_PHY_PORT", "change_phy_port"},          \
        {6, "UD_AV_PORT_ENFORCE", "ud_av_port_enforce"},                                           \
        {7, "CURR_QP_STATE_MOD", "curr_qp_state_mod"}, {8, "SHUTDOWN_PORT", "shutdown_port"},      \
        {9, "INIT_TYPE", "init_type"}, {10, "PORT_ACTIVE_EVENT", "port_active_event"},             \
        {11, "SYS_IMAGE_GUID", "sys_image_guid"}, {12, "RC_RNR_NAK_GEN", "rc_rnr_nak_gen"},        \
        {13, "SRQ_RESIZE", "srq_resize"}, {14, "N_NOTIFY_CQ", "n_notify_cq"},                      \
        {15, "LOCAL_DMA_LKEY", "local_dma_lkey"}, {17, "MEM_WINDOW", "mem_window"},                \
        {18, "UD_IP_CSUM", "ud_ip_csum"}, {19, "UD_TSO", "ud_tso"}, {20, "XRC", "xrc"},            \
        {21, "MEM_MGT_EXTENSIONS", "mem_mgt_extensions"},                                          \
        {22, "BLOCK_MULTICAST_LOOPBACK", "block_multicast_loopback"},                              \
        {23, "MEM_WINDOW_TYPE_2A", "mem_window_type_2a"},                                          \
        {24, "MEM_WINDOW_TYPE_2B", "mem_window_type_2b"}, {25, "RC_IP_CSUM", "rc_ip_csum"},        \
        {26, "RAW_IP_CSUM", "raw_ip_csum"}, {27, "CROSS_CHANNEL", "cross_channel"},                \
        {29, "MANAGED_FLOW_STEERING", "managed_flow_steering"},                                    \
        {30, "INTEGRITY_HANDOVER", "integrity_handover"},                                          \
    {                                                                                              \
        31, "ON_DEMAND_PAGING", "on_demand_paging"                                                 \
    }

static const field_flag cap_flags[] = {LOW_CAP_FLAGS, {0}};

static const field_flag cap_flags_ex[] = {
    LOW_CAP_FLAGS,
    {32, "SG_GAPS_REG", "sg_gaps_reg"},
    {33, "VIRTUAL_FUNCTION", "virtual_function"},
    {34, "RAW_SCATTER_FCS", "raw_scatter_fcs"},
    {35, "RDMA_NETDEV_OPA", "rdma_netdev_opa"},
    {36, "PCI_WRITE_END_PADDING", "pci_write_end_padding"},
    {37, "ALLOW_USER_UNREG", "allow_user_unreg"},
    {38, "FLUSH_GLOBAL", "flush_global"},
    {39, "FLUSH_PERSISTENT", "flush_persistent"},
    {40, "ATOMIC_WRITE", "atomic_write"},
    {41, "CC_DMA_BOUNCE", "cc_dma_bounce"},
    {0},
};

static const field_flag odp_general_flags[] = {
    {0, "SUPPORT", "support"},
    {1, "SUPPORT_IMPLICIT", "support_implicit"},
    {0},
};

static const field_flag raw_packet_flags[] = {
    {0, "CVLAN_STRIPPING", "cvlan_stripping"},
    {1, "SCATTER_FCS", "scatter_fcs"},
    {2, "IP_CSUM", "ip_csum"},
    {3, "DELAY_DROP", "delay_drop"},
    {0},
};

static const field_flag tag_matching_flags[] = {
    {0, "RC", "rc"},
    {0},
};

#define DEVICE(member) CALL(device.member)

/* clang-format off */
/* struct ib_uverbs_query_device_resp */
static const field_row base_rows[] = {
    {AT(0, 8), "Firmware version", "fw_ver", AS_HEX, DEVICE(fw_ver)},
    {AT(8, 8), "Node GUID", "node_guid", AS_HEX, .network = true, DEVICE(node_guid)},
    {AT(16, 8), "System image GUID", "sys_image_guid", AS_HEX, .network = true,
        DEVICE(sys_image_guid)},
    {AT(24, 8), "Max MR size", "max_mr_size", AS_HEX, DEVICE(max_mr_size)},
    {AT(32, 8), "Page sizes", "page_size_cap", AS_HEX, DEVICE(page_size_cap)},
    {AT(40, 4), "Vendor ID", "vendor_id", AS_HEX, DEVICE(vendor_id)},
    {AT(44, 4), "Vendor part ID", "vendor_part_id", AS_DEC, DEVICE(vendor_part_id)},
    {AT(48, 4), "Hardware version", "hw_ver", AS_HEX, DEVICE(hw_ver)},
    {AT(52, 4), "Max QPs", "max_qp", AS_DEC, DEVICE(max_qp)},
    {AT(56, 4), "Max WRs in a QP", "max_qp_wr", AS_DEC, DEVICE(max_qp_wr)},
    {AT(BASE_FLAGS_AT, 4), "Capabilities", "device_cap_flags", AS_FLAGS(cap_flags),
        DEVICE(device_cap_flags)},
    {AT(64, 4), "Max SGEs", "max_sge", AS_DEC, DEVICE(max_sge)},
    {AT(68, 4), "Max SGEs in a read", "max_sge_rd", AS_DEC},
    {AT(72, 4), "Max CQs", "max_cq", AS_DEC, DEVICE(max_cq)},
    {AT(76, 4), "Max entries in a CQ", "max_cqe", AS_DEC, DEVICE(max_cqe)},
    {AT(80, 4), "Max MRs", "max_mr", AS_DEC, DEVICE(max_mr)},
    {AT(84, 4), "Max PDs", "max_pd", AS_DEC, DEVICE(max_pd)},
    {AT(88, 4), "Max reads and atomics into a QP", "max_qp_rd_atom", AS_DEC,
        DEVICE(max_qp_rd_atom)},
    {AT(92, 4), "Max reads and atomics into an EE context", "max_ee_rd_atom", AS_DEC},
    {AT(96, 4), "Max reads and atomics into the device", "max_res_rd_atom", AS_DEC},
    {AT(100, 4), "Max reads and atomics from a QP", "max_qp_init_rd_atom", AS_DEC,
        DEVICE(max_qp_init_rd_atom)},
    {AT(104, 4), "Max reads and atomics from an EE context", "max_ee_init_rd_atom", AS_DEC},
    {AT(108, 4), "Atomics", "atomic_cap", AS_ENUM(atomic_caps), DEVICE(atomic_cap)},
    {AT(112, 4), "Max EE contexts", "max_ee", AS_DEC},
    {AT(116, 4), "Max RD domains", "max_rdd", AS_DEC},
    {AT(120, 4), "Max MWs", "max_mw", AS_DEC, DEVICE(max_mw)},
    {AT(124, 4), "Max raw IPv6 QPs", "max_raw_ipv6_qp", AS_DEC},
    {AT(128, 4), "Max raw Ethertype QPs", "max_raw_ethy_qp", AS_DEC},
    {AT(132, 4), "Max multicast groups", "max_mcast_grp", AS_DEC, DEVICE(max_mcast_grp)},
    {AT(136, 4), "Max QPs in a multicast group", "max_mcast_qp_attach", AS_DEC},
    {AT(140, 4), "Max QPs in all multicast groups", "max_total_mcast_qp_attach", AS_DEC},
    {AT(144, 4), "Max AHs", "max_ah", AS_DEC, DEVICE(max_ah)},
    {AT(148, 4), "Max FMRs", "max_fmr", AS_DEC},
    {AT(152, 4), "Max maps of an FMR", "max_map_per_fmr", AS_DEC},
    {AT(156, 4), "Max SRQs", "max_srq", AS_DEC, DEVICE(max_srq)},
    {AT(160, 4), "Max WRs in an SRQ", "max_srq_wr", AS_DEC, DEVICE(max_srq_wr)},
    {AT(164, 4), "Max SGEs in an SRQ", "max_srq_sge", AS_DEC, DEVICE(max_srq_sge)},
    {AT(168, 2), "Max P_Keys", "max_pkeys", AS_DEC, DEVICE(max_pkeys)},
    {AT(170, 1), "Local ACK delay", "local_ca_ack_delay", AS_DEC},
    {AT(171, 1), "Ports", "phys_port_cnt", AS_DEC, DEVICE(phys_port_cnt)},
    END_OF_ROWS,
};

/* struct ib_uverbs_ex_query_device_resp, as far as mainline and the VECTOR_CALC patch agree */
static const field_row common_rows[] = {
    {AT(0, BASE_SIZE), INLINE(base_rows)},
    {AT(176, 4), COMP_MASK},
    {AT(LENGTH_AT, 4), RESPONSE_LENGTH},
    {AT(184, 8), "General ODP", "general_odp_caps", AS_FLAGS(odp_general_flags),
        DEVICE(odp_general_caps)},
    {AT(192, 4), "ODP for RC", "rc_odp_caps", AS_FLAGS(odp_flags), DEVICE(rc_odp_caps)},
    {AT(196, 4), "ODP for UC", "uc_odp_caps", AS_FLAGS(odp_flags), DEVICE(uc_odp_caps)},
    {AT(200, 4), "ODP for UD", "ud_odp_caps", AS_FLAGS(odp_flags), DEVICE(ud_odp_caps)},
    {AT(208, 8), "Timestamp mask", "timestamp_mask", AS_HEX},
    {AT(216, 8), "Core clock (kHz)", "hca_core_clock", AS_DEC},
    END_OF_ROWS,
};

static const field_row extended_rows[] = {
    {AT(0, FLAGS_EX_AT), INLINE(common_rows)},
    {AT(FLAGS_EX_AT, 8), "Extended capabilities", "device_cap_flags_ex", AS_FLAGS(cap_flags_ex)},
    {AT(232, 16), "RSS", "rss_caps", GROUP(
        {AT(0, 4), SUPPORTED_QPTS},
        {AT(4, 4), "Max indirection tables", "max_rwq_indirection_tables", AS_DEC},
        {AT(8, 4), "Max size of a table", "max_rwq_indirection_table_size", AS_DEC})},
    {AT(248, 4), "Max receive WQs", "max_wq_type_rq", AS_DEC},
    {AT(252, 4), "Raw packet capabilities", "raw_packet_caps", AS_FLAGS(raw_packet_flags)},
    {AT(256, 24), "Tag matching", "tm_caps", GROUP(
        {AT(0, 4), "Max rendezvous header", "max_rndv_hdr_size", AS_DEC},
        {AT(4, 4), "Max tags", "max_num_tags", AS_DEC},
        {AT(8, 4), "Flags", "flags", AS_FLAGS(tag_matching_flags)},
        {AT(12, 4), "Max list operations", "max_ops", AS_DEC},
        {AT(16, 4), "Max SGEs", "max_sge", AS_DEC})},
    {AT(280, 8), "CQ moderation", "cq_moderation_caps", GROUP(
        {AT(0, 2), "Max count", "max_cq_moderation_count", AS_DEC},
        {AT(2, 2), "Max period (us)", "max_cq_moderation_period", AS_DEC})},
    {AT(288, 8), "Device memory", "max_dm_size", AS_DEC, DEVICE(max_dm_size)},
    {AT(296, 4), "ODP for XRC", "xrc_odp_caps", AS_FLAGS(odp_flags), DEVICE(xrc_odp_caps)},
    END_OF_ROWS,
};
/* clang-format on */

static int hf_firmware = UNREGISTERED;
static int ett_flags2 = UNREGISTERED;
static const field *flags2_field, *vector_calc_field;

static void register_derived(int proto)
{
    static const field_row flags2 = {
        0,
        64,
        "Upper capabilities",
        "device_cap_flags2",
        AS_HEX,
        .blurb = "Device flags 32 to 63, in a layout that was proposed and never merged"};
    static const field_row vector_calc = {0, 1, "VECTOR_CALC", "device_cap_flags2.vector_calc",
                                          AS_BOOL};
    static hf_register_info hf[] = {
        {&hf_firmware,
         {"Firmware", "uverbs.device.firmware", FT_STRING, BASE_NONE, NULL, 0,
          "fw_ver as the driver's library prints it", HFILL}},
    };
    int *ett[] = {&ett_flags2};

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    flags2_field = field_register(proto, "uverbs.device", &flags2);
    vector_calc_field = field_register(proto, "uverbs.device", &vector_calc);
}

static void derive_device(decoding *d, const field_span *span, proto_tree *tree)
{
    const verbs_device_caps *device = &d->summary.call.device;
    const char *text =
        firmware_version_text(d->pinfo->pool, d->summary.call.driver, device->fw_ver.number);
    field_span version_bytes = span_slice(span, 0, 8);

    if (device->fw_ver.seen && text) {
        add_derived_string(tree, hf_firmware, &version_bytes, text);
        info_add(d, "fw=%s", text);
    }
    if (device->max_qp.seen)
        info_add(d, "max_qp=%" PRIu64, device->max_qp.number);
    if (device->odp_general_caps.seen)
        info_add(d, "odp=%s", device->odp_general_caps.number & 1 ? "yes" : "no");
}

static void derive_proposed(decoding *d, const field_span *span, proto_tree *tree)
{
    field_span bytes = span_slice(span, FLAGS_EX_AT, 8);
    uint64_t flags = span_number(&bytes, 0, 8).number;
    proto_item *item = add_number(tree, flags2_field, &bytes, flags);

    derive_device(d, span, tree);
    /* The patch left ON_DEMAND_PAGING a signed 1 << 31, which sets every flag above it. */
    if (flags == UINT32_MAX) {
        add_remark(d, item, REMARK_SIGN_EXTENSION,
                   "Sign extension of ON_DEMAND_PAGING: VECTOR_CALC cannot be told from this");
        return;
    }
    add_number(proto_item_add_subtree(item, ett_flags2), vector_calc_field, &bytes, flags & 1);
    if (flags >> 1)
        proto_item_append_text(item, ", unknown bits 0x%" PRIx64, flags & ~UINT64_C(1));
    d->summary.call.device.vector_calc = (field_value){.number = flags & 1, .seen = true};
    info_add(d, "vector_calc=%" PRIu64, flags & 1);
}

static payload proposed = {PROPOSED_SIZE,
                           "uverbs.device",
                           common_rows,
                           RESPONSE_LENGTH_AT(LENGTH_AT),
                           .derive = derive_proposed,
                           .inferred =
                               "Read as the proposed device_cap_flags2, since it does not repeat "
                               "the base flags as mainline's device_cap_flags_ex does"};

static const payload *choose_layout(const decoding *d _U_, const field_span *span)
{
    field_value flags = span_number(span, FLAGS_EX_AT, 8);

    if (span_number(span, LENGTH_AT, 4).number != PROPOSED_SIZE || !flags.seen)
        return NULL;
    bool upper_only =
        flags.number <= UINT32_MAX && flags.number != span_number(span, BASE_FLAGS_AT, 4).number;
    return upper_only ? &proposed : NULL;
}

static payload legacy = {BASE_SIZE, "uverbs.device", base_rows, .derive = derive_device};
static payload extended = {304,
                           "uverbs.device",
                           extended_rows,
                           RESPONSE_LENGTH_AT(LENGTH_AT),
                           .choose = choose_layout,
                           .derive = derive_device};

/* clang-format off */
static const command commands[] = {
    {1, "QUERY_DEVICE", ROLE("query_device", VERB_QUERY_DEVICE), NO_ROWS(8), &legacy},
    {EXTENDED | 1, "QUERY_DEVICE", ROLE("query_device", VERB_QUERY_DEVICE),
        STRUCT(8, {AT(0, 4), COMP_MASK}), &extended},
    {0},
};
/* clang-format on */

static void register_more(int proto)
{
    payload_register(proto, &proposed);
    register_derived(proto);
}

const family device_family = {commands, .register_more = register_more};
