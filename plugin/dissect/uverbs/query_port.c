/* query_port, and the link's speed, width and rate that follow from it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "abi/link_speed.h"
#include "call_info.h"
#include "shared_rows.h"

#define WIDTH_AT 34
#define SPEED_AT 35
#define SPEED_EX_AT 44

static const value_string virtual_lanes[] = {
    {1, "VL0"}, {2, "VL0-1"}, {3, "VL0-3"}, {4, "VL0-7"}, {5, "VL0-14"}, {0, NULL},
};

static const field_flag cap_flags[] = {
    {1, "SM", "sm"},
    {2, "NOTICE_SUP", "notice_sup"},
    {3, "TRAP_SUP", "trap_sup"},
    {4, "OPT_IPD_SUP", "opt_ipd_sup"},
    {5, "AUTO_MIGR_SUP", "auto_migr_sup"},
    {6, "SL_MAP_SUP", "sl_map_sup"},
    {7, "MKEY_NVRAM", "mkey_nvram"},
    {8, "PKEY_NVRAM", "pkey_nvram"},
    {9, "LED_INFO_SUP", "led_info_sup"},
    {10, "SM_DISABLED", "sm_disabled"},
    {11, "SYS_IMAGE_GUID_SUP", "sys_image_guid_sup"},
    {12, "PKEY_SW_EXT_PORT_TRAP_SUP", "pkey_sw_ext_port_trap_sup"},
    {14, "EXTENDED_SPEEDS_SUP", "extended_speeds_sup"},
    {15, "CAP_MASK2_SUP", "cap_mask2_sup"},
    {16, "CM_SUP", "cm_sup"},
    {17, "SNMP_TUNNEL_SUP", "snmp_tunnel_sup"},
    {18, "REINIT_SUP", "reinit_sup"},
    {19, "DEVICE_MGMT_SUP", "device_mgmt_sup"},
    {20, "VENDOR_CLASS_SUP", "vendor_class_sup"},
    {21, "DR_NOTICE_SUP", "dr_notice_sup"},
    {22, "CAP_MASK_NOTICE_SUP", "cap_mask_notice_sup"},
    {23, "BOOT_MGMT_SUP", "boot_mgmt_sup"},
    {24, "LINK_LATENCY_SUP", "link_latency_sup"},
    {25, "CLIENT_REG_SUP", "client_reg_sup"},
    {26, "IP_BASED_GIDS", "ip_based_gids"},
    {27, "LINK_SPEED_WIDTH_TABLE_SUP", "link_speed_width_table_sup"},
    {28, "VENDOR_SPECIFIC_MADS_TABLE_SUP", "vendor_specific_mads_table_sup"},
    {29, "MCAST_PKEY_TRAP_SUPPRESSION_SUP", "mcast_pkey_trap_suppression_sup"},
    {30, "MCAST_FDB_TOP_SUP", "mcast_fdb_top_sup"},
    {31, "HIERARCHY_INFO_SUP", "hierarchy_info_sup"},
    {0},
};

static const field_flag cap_flags2[] = {
    {0, "SET_NODE_DESC_SUP", "set_node_desc_sup"},
    {1, "INFO_EXT_SUP", "info_ext_sup"},
    {2, "VIRT_SUP", "virt_sup"},
    {3, "SWITCH_PORT_STATE_TABLE_SUP", "switch_port_state_table_sup"},
    {4, "LINK_WIDTH_2X_SUP", "link_width_2x_sup"},
    {5, "LINK_SPEED_HDR_SUP", "link_speed_hdr_sup"},
    {10, "LINK_SPEED_NDR_SUP", "link_speed_ndr_sup"},
    {12, "LINK_SPEED_XDR_SUP", "link_speed_xdr_sup"},
    {0},
};

static const field_flag port_flags[] = {
    {0, "GRH_REQUIRED", "grh_required"},
    {0},
};

static void describe_width(char *text, size_t size, uint64_t code)
{
    if (link_width_lanes(code))
        g_snprintf(text, size, "%ux", link_width_lanes(code));
    else
        g_strlcpy(text, "unknown", size);
}

static void describe_speed(char *text, size_t size, uint64_t code)
{
    g_strlcpy(text, code ? link_speed_name(link_speed_from_verbs(code)) : "not given", size);
}

#define PORT(member) CALL(port.member)

/* clang-format off */
/* struct ib_uverbs_query_port_resp_ex, whose first 40 bytes are the legacy response */
static const field_row port_rows[] = {
    {AT(0, 4), "Capabilities", "port_cap_flags", AS_FLAGS(cap_flags)},
    {AT(4, 4), "Max message size", "max_msg_sz", AS_DEC},
    {AT(8, 4), "Bad P_Keys", "bad_pkey_cntr", AS_DEC},
    {AT(12, 4), "Q_Key violations", "qkey_viol_cntr", AS_DEC},
    {AT(16, 4), "GID table length", "gid_tbl_len", AS_DEC, PORT(gid_tbl_len)},
    {AT(20, 2), "P_Key table length", "pkey_tbl_len", AS_DEC, PORT(pkey_tbl_len)},
    {AT(22, 2), "LID", "lid", AS_DEC, PORT(lid)},
    {AT(24, 2), "SM's LID", "sm_lid", AS_DEC, PORT(sm_lid)},
    {AT(26, 1), "State", "state", AS_ENUM(verbs_port_state_names), PORT(state)},
    {AT(27, 1), "Max MTU", "max_mtu", AS_ENUM(ib_mtu_names), PORT(max_mtu)},
    {AT(28, 1), "Active MTU", "active_mtu", AS_ENUM(ib_mtu_names), PORT(active_mtu)},
    {AT(29, 1), "LMC", "lmc", AS_DEC, PORT(lmc)},
    {AT(30, 1), "Virtual lanes", "max_vl_num", AS_ENUM(virtual_lanes)},
    {AT(31, 1), "SM's SL", "sm_sl", AS_DEC},
    {AT(32, 1), "Subnet timeout", "subnet_timeout", AS_DEC},
    {AT(33, 1), "Init type reply", "init_type_reply", AS_DEC},
    {AT(WIDTH_AT, 1), "Active width", "active_width", AS_DEC, .describe = describe_width,
        PORT(active_width)},
    {AT(SPEED_AT, 1), "Active speed", "active_speed", AS_DEC, .describe = describe_speed,
        PORT(active_speed)},
    {AT(36, 1), "Physical state", "phys_state", AS_ENUM(ib_phys_state_names), PORT(phys_state)},
    {AT(37, 1), "Link layer", "link_layer", AS_ENUM(verbs_link_layer_names), PORT(link_layer)},
    {AT(38, 1), "Flags", "flags", AS_FLAGS(port_flags), PORT(flags)},
    {AT(40, 2), "Capabilities 2", "port_cap_flags2", AS_FLAGS(cap_flags2)},
    {AT(SPEED_EX_AT, 4), "Active speed, extended", "active_speed_ex", AS_DEC,
        .describe = describe_speed, PORT(active_speed_ex)},
    END_OF_ROWS,
};
/* clang-format on */

static int hf_speed = UNREGISTERED;
static int hf_width = UNREGISTERED;
static int hf_rate = UNREGISTERED;
static int hf_assumed = UNREGISTERED;

static void register_link(int proto)
{
    static hf_register_info hf[] = {
        {&hf_speed,
         {"Link speed", "uverbs.link.speed", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_width,
         {"Link width (lanes)", "uverbs.link.width", FT_UINT8, BASE_DEC, NULL, 0, NULL, HFILL}},
        {&hf_rate,
         {"Link rate (Gb/s)", "uverbs.link.rate", FT_DOUBLE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_assumed,
         {"Speed assumed", "uverbs.link.assumed", FT_BOOLEAN, BASE_NONE, NULL, 0,
          "The legacy response reports every speed above NDR as NDR", HFILL}},
    };

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
}

/* The kernel clamps active_speed to NDR, and puts the true speed in active_speed_ex. */
static void add_link(decoding *d, const field_span *span, proto_tree *tree)
{
    const verbs_port_caps *port = &d->summary.call.port;
    bool extended = port->active_speed_ex.number != 0;
    uint64_t code = extended ? port->active_speed_ex.number : port->active_speed.number;
    field_span speed_bytes =
        extended ? span_slice(span, SPEED_EX_AT, 4) : span_slice(span, SPEED_AT, 1);
    link_speed speed = link_speed_from_verbs(code);
    unsigned lanes = link_width_lanes(port->active_width.number);
    double rate = link_rate(speed, lanes);
    int width_at = (int)span->offset + WIDTH_AT;
    const char *name = speed != SPEED_UNKNOWN
                           ? link_speed_name(speed)
                           : wmem_strdup_printf(d->pinfo->pool, "unknown (%" PRIu64 ")", code);

    if (lanes) {
        proto_item_set_generated(proto_tree_add_uint(tree, hf_width, d->tvb, width_at, 1, lanes));
        info_add(d, "%ux", lanes);
    }
    add_derived_string(tree, hf_speed, &speed_bytes, name);
    info_add(d, "%s%s", name, rate > 0 ? "" : ",");
    if (rate > 0) {
        proto_item_set_generated(proto_tree_add_double(tree, hf_rate, d->tvb, width_at, 2, rate));
        info_add(d, "%g Gb/s,", rate);
    }
    proto_item_set_generated(proto_tree_add_boolean(
        tree, hf_assumed, d->tvb, (int)speed_bytes.offset, (int)speed_bytes.length,
        speed == SPEED_NDR && !port->active_speed_ex.seen));
}

static void derive_port(decoding *d, const field_span *span, proto_tree *tree)
{
    const verbs_port_caps *port = &d->summary.call.port;
    bool whole = span_captured(span) == span->length;

    if (whole && port->active_speed.seen && port->state.number != PORT_DOWN)
        add_link(d, span, tree);
    if (port->state.seen)
        info_add(d, "%s",
                 val_to_str(d->pinfo->pool, (uint32_t)port->state.number, verbs_port_state_names,
                            "unknown state %u"));
}

static payload legacy = {40, "uverbs.port", port_rows, .derive = derive_port};
static payload extended = {48, "uverbs.port", port_rows, .derive = derive_port};

/* clang-format off */
static const command commands[] = {
    {2, "QUERY_PORT", ROLE("query_port", VERB_QUERY_PORT), STRUCT(16, {AT(8, 1), PORT_NUM}),
        &legacy},
    {0},
};

static const method methods[] = {
    {OBJECT_DEVICE, 2, "QUERY_PORT", ROLE("query_port", VERB_QUERY_PORT), ATTRIBUTES(
        {0, "QUERY_PORT_PORT_NUM", IN(4, PORT_NUM)},
        {1, "QUERY_PORT_RESP", OUT_STRUCT(&extended)})},
    {OBJECT_DEVICE, 7, "QUERY_PORT_SPEED", VERB("query_port_speed"), ATTRIBUTES(
        {0, "QUERY_PORT_SPEED_PORT_NUM", IN(4, PORT_NUM)},
        {1, "QUERY_PORT_SPEED_RESP",
            OUT(8, "Effective speed (100 Mb/s)", "port.effective_speed", AS_DEC)})},
    {0},
};
/* clang-format on */

const family port_family = {commands, methods, register_link};
