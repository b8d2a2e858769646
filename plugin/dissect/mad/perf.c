/* Performance management: ClassPortInfo and the port counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#define DATA_OFFSET 64U
/* A Get names the port and the counters. */
#define SELECT_SIZE 4U

static const field_row class_port_info_rows[] = {
    {0, 8, "BaseVersion", "base_version", AS_DEC},
    {8, 8, "ClassVersion", "class_version", AS_DEC},
    {16, 16, "CapabilityMask", "capability_mask", AS_HEX},
    {32, 27, "CapabilityMask2", "capability_mask2", AS_HEX},
    {59, 5, "RespTimeValue", "resp_time_value", AS_DEC},
    {64, 128, "RedirectGID", "redirect_gid", AS_GID},
    {192, 8, "RedirectTC", "redirect_tc", AS_DEC},
    {200, 4, "RedirectSL", "redirect_sl", AS_DEC},
    {204, 20, "RedirectFL", "redirect_fl", AS_HEX},
    {224, 16, "RedirectLID", "redirect_lid", AS_DEC},
    {240, 16, "RedirectP_Key", "redirect_p_key", AS_HEX},
    {264, 24, "RedirectQP", "redirect_qp", AS_HEX},
    {288, 32, "RedirectQ_Key", "redirect_q_key", AS_HEX},
    {320, 128, "TrapGID", "trap_gid", AS_GID},
    {448, 8, "TrapTC", "trap_tc", AS_DEC},
    {456, 4, "TrapSL", "trap_sl", AS_DEC},
    {460, 20, "TrapFL", "trap_fl", AS_HEX},
    {480, 16, "TrapLID", "trap_lid", AS_DEC},
    {496, 16, "TrapP_Key", "trap_p_key", AS_HEX},
    {512, 8, "TrapHL", "trap_hl", AS_DEC},
    {520, 24, "TrapQP", "trap_qp", AS_HEX},
    {544, 32, "TrapQ_Key", "trap_q_key", AS_HEX},
    END_OF_ROWS,
};

/* What the masks' bits mean in this class. */
static const field_row perf_capability_rows[] = {
    {23, 1, "AllPortSelect", "all_port_select", AS_BOOL},
    {22, 1, "IsExtendedWidthSupported", "extended_width", AS_BOOL},
    {21, 1, "IsExtendedWidthSupportedNoIETF", "extended_width_no_ietf", AS_BOOL},
    {20, 1, "IsSamplesOnlySupported", "samples_only", AS_BOOL},
    {19, 1, "PortCountersXmitWaitSupported", "xmit_wait", AS_BOOL,
     KEEP(perf_class_values, xmit_wait)},
    {17, 1, "IsRSFECCountersSupported", "rs_fec", AS_BOOL},
    {16, 1, "IsQP1DropSupported", "qp1_drop", AS_BOOL},
    {58, 1, "IsPMKeySupported", "pm_key", AS_BOOL},
    {57, 1, "IsAdditionalPortCountersExtendedSupported", "additional_counters_ext", AS_BOOL,
     KEEP(perf_class_values, additional_counters)},
    END_OF_ROWS,
};

static const field_row perf_class_info_rows[] = {
    {0, 576, AS_GROUP(class_port_info_rows)},
    {0, 64, "Performance capabilities", "perf", AS_GROUP(perf_capability_rows), KEEP_ROWS},
    END_OF_ROWS,
};

#define ERRORS(counter) AS_DEC, KEEP(counter_values, errors[COUNTER_##counter])

static const field_row counter_rows[] = {
    {8, 8, "PortSelect", "port_select", AS_DEC, KEEP(counter_values, port)},
    {16, 16, "CounterSelect", "counter_select", AS_HEX},
    {32, 16, "SymbolErrorCounter", "symbol_error_counter", ERRORS(SYMBOL_ERRORS)},
    {48, 8, "LinkErrorRecoveryCounter", "link_error_recovery_counter", ERRORS(LINK_RECOVERIES)},
    {56, 8, "LinkDownedCounter", "link_downed_counter", ERRORS(LINK_DOWNED)},
    {64, 16, "PortRcvErrors", "port_rcv_errors", ERRORS(RCV_ERRORS)},
    {80, 16, "PortRcvRemotePhysicalErrors", "port_rcv_remote_physical_errors",
     ERRORS(REMOTE_PHYSICAL_ERRORS)},
    {96, 16, "PortRcvSwitchRelayErrors", "port_rcv_switch_relay_errors", ERRORS(RELAY_ERRORS)},
    {112, 16, "PortXmitDiscards", "port_xmit_discards", ERRORS(XMIT_DISCARDS)},
    {128, 8, "PortXmitConstraintErrors", "port_xmit_constraint_errors",
     ERRORS(XMIT_CONSTRAINT_ERRORS)},
    {136, 8, "PortRcvConstraintErrors", "port_rcv_constraint_errors",
     ERRORS(RCV_CONSTRAINT_ERRORS)},
    {144, 8, "CounterSelect2", "counter_select2", AS_HEX},
    {152, 4, "LocalLinkIntegrityErrors", "local_link_integrity_errors",
     ERRORS(LINK_INTEGRITY_ERRORS)},
    {156, 4, "ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors",
     ERRORS(BUFFER_OVERRUNS)},
    {160, 16, "QP1Dropped", "qp1_dropped", AS_DEC},
    {176, 16, "VL15Dropped", "vl15_dropped", ERRORS(VL15_DROPPED)},
    {192, 32, "PortXmitData", "port_xmit_data", AS_DEC, .blurb = "In units of 4 bytes"},
    {224, 32, "PortRcvData", "port_rcv_data", AS_DEC, .blurb = "In units of 4 bytes"},
    {256, 32, "PortXmitPkts", "port_xmit_pkts", AS_DEC, KEEP(counter_values, xmit_packets)},
    {288, 32, "PortRcvPkts", "port_rcv_pkts", AS_DEC},
    {320, 32, "PortXmitWait", "port_xmit_wait", AS_DEC, KEEP(counter_values, xmit_wait)},
    END_OF_ROWS,
};

static const field_row extended_counter_rows[] = {
    {8, 8, "PortSelect", "port_select", AS_DEC, KEEP(counter_values, port)},
    {16, 16, "CounterSelect", "counter_select", AS_HEX},
    {32, 32, "CounterSelect2", "counter_select2", AS_HEX},
    {64, 64, "PortXmitData", "port_xmit_data", AS_DEC, .blurb = "In units of 4 bytes"},
    {128, 64, "PortRcvData", "port_rcv_data", AS_DEC, .blurb = "In units of 4 bytes"},
    {192, 64, "PortXmitPkts", "port_xmit_pkts", AS_DEC, KEEP(counter_values, xmit_packets)},
    {256, 64, "PortRcvPkts", "port_rcv_pkts", AS_DEC},
    {320, 64, "PortUnicastXmitPkts", "port_unicast_xmit_pkts", AS_DEC},
    {384, 64, "PortUnicastRcvPkts", "port_unicast_rcv_pkts", AS_DEC},
    {448, 64, "PortMulticastXmitPkts", "port_multicast_xmit_pkts", AS_DEC},
    {512, 64, "PortMulticastRcvPkts", "port_multicast_rcv_pkts", AS_DEC},
    /* Reserved, and so zero, without IsAdditionalPortCountersExtendedSupported. */
    {576, 64, "SymbolErrorCounter", "symbol_error_counter", ERRORS(SYMBOL_ERRORS)},
    {640, 64, "LinkErrorRecoveryCounter", "link_error_recovery_counter", ERRORS(LINK_RECOVERIES)},
    {704, 64, "LinkDownedCounter", "link_downed_counter", ERRORS(LINK_DOWNED)},
    {768, 64, "PortRcvErrors", "port_rcv_errors", ERRORS(RCV_ERRORS)},
    {832, 64, "PortRcvRemotePhysicalErrors", "port_rcv_remote_physical_errors",
     ERRORS(REMOTE_PHYSICAL_ERRORS)},
    {896, 64, "PortRcvSwitchRelayErrors", "port_rcv_switch_relay_errors", ERRORS(RELAY_ERRORS)},
    {960, 64, "PortXmitDiscards", "port_xmit_discards", ERRORS(XMIT_DISCARDS)},
    {1024, 64, "PortXmitConstraintErrors", "port_xmit_constraint_errors",
     ERRORS(XMIT_CONSTRAINT_ERRORS)},
    {1088, 64, "PortRcvConstraintErrors", "port_rcv_constraint_errors",
     ERRORS(RCV_CONSTRAINT_ERRORS)},
    {1152, 64, "LocalLinkIntegrityErrors", "local_link_integrity_errors",
     ERRORS(LINK_INTEGRITY_ERRORS)},
    {1216, 64, "ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors",
     ERRORS(BUFFER_OVERRUNS)},
    {1280, 64, "VL15Dropped", "vl15_dropped", ERRORS(VL15_DROPPED)},
    {1344, 64, "PortXmitWait", "port_xmit_wait", AS_DEC, KEEP(counter_values, xmit_wait)},
    {1408, 64, "QP1Dropped", "qp1_dropped", AS_DEC},
    END_OF_ROWS,
};

layout class_port_info_layout = {"ibmad.classportinfo", .rows = class_port_info_rows};
static layout perf_class_info_layout = {"ibmad.classportinfo", .rows = perf_class_info_rows};
static layout counter_layout = {"ibmad.portcounters", .rows = counter_rows};
static layout extended_counter_layout = {"ibmad.portcounters_ext", .rows = extended_counter_rows};

const mad_attribute perf_attributes[] = {
    {0x0001, "ClassPortInfo", &perf_class_info_layout, .kind = ATTRIBUTE_PERF_CLASS_INFO},
    {0x0010, .name = "PortSamplesControl"},
    {0x0011, .name = "PortSamplesResult"},
    {0x0012, "PortCounters", &counter_layout, ATTRIBUTE_COUNTERS, .query_length = SELECT_SIZE},
    {0x0015, "PortRcvErrorDetails", &rcv_error_layout, .query_length = SELECT_SIZE},
    {0x0016, "PortXmitDiscardDetails", &discard_layout, ATTRIBUTE_DISCARD_DETAILS,
     .query_length = SELECT_SIZE},
    {0x0017, .name = "PortOpRcvCounters"},
    {0x0018, .name = "PortFlowCtlCounters"},
    {0x0019, .name = "PortVLOpPackets"},
    {0x001a, .name = "PortVLOpData"},
    {0x001b, .name = "PortVLXmitFlowCtlUpdateErrors"},
    {0x001c, "PortVLXmitWaitCounters", &vl_wait_layout, .query_length = SELECT_SIZE},
    {0x001d, "PortCountersExtended", &extended_counter_layout, ATTRIBUTE_COUNTERS_EXTENDED,
     .query_length = SELECT_SIZE},
    {0x001f, "PortExtendedSpeedsCounters", &fec_layout, ATTRIBUTE_FEC_COUNTERS,
     .query_length = SELECT_SIZE},
    {0x0030, "SwPortVLCongestion", &vl_congestion_layout, .query_length = SELECT_SIZE},
    {0x0031, "PortRcvConCtrl", &rcv_marked_layout, .query_length = SELECT_SIZE},
    {0x0032, "PortSLRcvFECN", &sl_fecn_layout, .query_length = SELECT_SIZE},
    {0x0033, "PortSLRcvBECN", &sl_becn_layout, .query_length = SELECT_SIZE},
    {0x0034, "PortXmitConCtrl", &xmit_congested_layout, .query_length = SELECT_SIZE},
    {0x0035, "PortVLXmitTimeCong", &vl_congested_layout, .query_length = SELECT_SIZE},
    {0x0036, "PortXmitDataSL", &xmit_sl_layout, .query_length = SELECT_SIZE},
    {0x0037, "PortRcvDataSL", &rcv_sl_layout, .query_length = SELECT_SIZE},
    {0},
};

/* Every attribute of counters names its port in the same place, in a Get and in a refusal too. */
static const field_row select_rows[] = {
    {8, 8, "PortSelect", "port_select", AS_DEC, KEEP(mad_summary, port_select)},
    END_OF_ROWS,
};

static layout select_layout = {"ibmad.portcounters", .rows = select_rows};

void perf_decode(mad_decoder *decoder)
{
    field_span span = mad_span(decoder, DATA_OFFSET, SELECT_SIZE);

    mad_decode_attribute(decoder, DATA_OFFSET, MAD_SIZE - DATA_OFFSET);
    if (decoder->attribute && decoder->attribute->query_length == SELECT_SIZE)
        layout_dissect(&select_layout, &span, NULL, &decoder->mad);
}

void perf_register(void)
{
    layout_register(proto_ibmad, &select_layout);
}
