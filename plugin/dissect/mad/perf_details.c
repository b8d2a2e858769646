/* Performance management's optional counters: errors by cause, FEC, and waiting by lane.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

static const field_row select_rows[] = {
    {8, 8, "PortSelect", "port_select", AS_DEC},
    {16, 16, "CounterSelect", "counter_select", AS_HEX},
    END_OF_ROWS,
};

/* A layout that starts as most do. */
#define COUNTERS(prefix, ...)                                                                      \
    {                                                                                              \
        prefix, .rows = (const field_row[])                                                        \
        {                                                                                          \
            {0, 32, AS_GROUP(select_rows)}, __VA_ARGS__, END_OF_ROWS                               \
        }                                                                                          \
    }
#define EACH_VL AS_DEC, .count = 16, .element = "VL"
#define EACH_SL AS_DEC, .count = 16, .element = "SL"
#define EACH_LANE AS_DEC, .count = MAX_LANES, .element = "lane"
#define DISCARDS(reason) AS_DEC, KEEP(discard_values, discards[DISCARD_##reason])

/* clang-format off */
layout rcv_error_layout = COUNTERS("ibmad.rcv_error_details",
    {32, 16, "PortLocalPhysicalErrors", "port_local_physical_errors", AS_DEC},
    {48, 16, "PortMalformedPacketErrors", "port_malformed_packet_errors", AS_DEC},
    {64, 16, "PortBufferOverrunErrors", "port_buffer_overrun_errors", AS_DEC},
    {80, 16, "PortDLIDMappingErrors", "port_dlid_mapping_errors", AS_DEC},
    {96, 16, "PortVLMappingErrors", "port_vl_mapping_errors", AS_DEC},
    {112, 16, "PortLoopingErrors", "port_looping_errors", AS_DEC});

layout discard_layout = COUNTERS("ibmad.xmit_discard_details",
    {32, 16, "PortInactiveDiscards", "port_inactive_discards", DISCARDS(INACTIVE)},
    {48, 16, "PortNeighborMTUDiscards", "port_neighbor_mtu_discards", DISCARDS(NEIGHBOR_MTU)},
    {64, 16, "PortSwLifetimeLimitDiscards", "port_sw_lifetime_limit_discards",
     DISCARDS(SWITCH_LIFETIME)},
    {80, 16, "PortSwHOQLifetimeLimitDiscards", "port_sw_hoq_lifetime_limit_discards",
     DISCARDS(HEAD_OF_QUEUE)});

layout vl_wait_layout = COUNTERS("ibmad.vl_xmit_wait",
    {32, 16, "PortVLXmitWait", "port_vl_xmit_wait", EACH_VL});

layout vl_congestion_layout = COUNTERS("ibmad.sw_port_vl_congestion",
    {32, 16, "SWPortVLCongestion", "sw_port_vl_congestion", EACH_VL,
     .blurb = "Packets discarded because of congestion"});

layout rcv_marked_layout = COUNTERS("ibmad.rcv_con_ctrl",
    {32, 32, "PortPktRcvFECN", "port_pkt_rcv_fecn", AS_DEC},
    {64, 32, "PortPktRcvBECN", "port_pkt_rcv_becn", AS_DEC});

layout sl_fecn_layout = COUNTERS("ibmad.sl_rcv_fecn",
    {32, 32, "PortSLRcvFECN", "port_sl_rcv_fecn", EACH_SL});

layout sl_becn_layout = COUNTERS("ibmad.sl_rcv_becn",
    {32, 32, "PortSLRcvBECN", "port_sl_rcv_becn", EACH_SL});

layout xmit_congested_layout = COUNTERS("ibmad.xmit_con_ctrl",
    {32, 32, "PortXmitTimeCong", "port_xmit_time_cong", AS_DEC});

layout vl_congested_layout = COUNTERS("ibmad.vl_xmit_time_cong",
    {32, 32, "PortVLXmitTimeCong", "port_vl_xmit_time_cong", AS_DEC, .count = 15, .element = "VL"});

layout xmit_sl_layout = COUNTERS("ibmad.xmit_data_sl",
    {32, 32, "PortXmitDataSL", "port_xmit_data_sl", EACH_SL, .blurb = "In units of 4 bytes"});

layout rcv_sl_layout = COUNTERS("ibmad.rcv_data_sl",
    {32, 32, "PortRcvDataSL", "port_rcv_data_sl", EACH_SL, .blurb = "In units of 4 bytes"});
/* clang-format on */

/* The attribute has two forms, and does not say which it is in: that follows from FECModeActive in
 * PortInfoExtended. Each form leaves reserved what only the other uses, so one table shows both. */
static const field_row fec_rows[] = {
    {8, 8, "PortSelect", "port_select", AS_DEC},
    {64, 64, "CounterSelect", "counter_select", AS_HEX},
    {128, 16, "SyncHeaderErrorCounter", "sync_header_error_counter", AS_DEC},
    {144, 16, "UnknownBlockCounter", "unknown_block_counter", AS_DEC},
    {160, 16, "ErrorDetectionCounter", "error_detection_counter", EACH_LANE,
     .blurb = "Reserved under Reed-Solomon FEC"},
    {352, 32, "FECCorrectableCounter", "fec_correctable_counter", EACH_LANE,
     KEEP(fec_values, corrected_lanes),
     .blurb = "Symbols under Reed-Solomon FEC, and otherwise blocks"},
    {736, 32, "FECUncorrectableBlockCounter", "fec_uncorrectable_block_counter", EACH_LANE,
     KEEP(fec_values, uncorrectable_lanes), .blurb = "Reserved under Reed-Solomon FEC"},
    {1120, 32, "PortFECCorrectableBlockCounter", "port_fec_correctable_block_counter", AS_DEC,
     .blurb = "Only under Reed-Solomon FEC"},
    {1152, 32, "PortFECUncorrectableBlockCounter", "port_fec_uncorrectable_block_counter", AS_DEC,
     KEEP(fec_values, uncorrectable_blocks), .blurb = "Only under Reed-Solomon FEC"},
    {1184, 32, "PortFECCorrectedSymbolCounter", "port_fec_corrected_symbol_counter", AS_DEC,
     .blurb = "Only under Reed-Solomon FEC"},
    END_OF_ROWS,
};

layout fec_layout = {"ibmad.ext_speeds_counters", .rows = fec_rows};
