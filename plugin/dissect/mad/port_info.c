/* PortInfo, PortInfoExtended and MlnxExtPortInfo.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const field_flag capability_mask_flags[] = {
    {1, "IsSM", "sm"},
    {2, "IsNoticeSupported", "notice"},
    {3, "IsTrapSupported", "trap"},
    {4, "IsOptionalIPDSupported", "optional_ipd"},
    {5, "IsAutomaticMigrationSupported", "automatic_migration"},
    {6, "IsSLMappingSupported", "sl_mapping"},
    {7, "IsMKeyNVRAM", "m_key_nvram"},
    {8, "IsPKeyNVRAM", "p_key_nvram"},
    {9, "IsLEDInfoSupported", "led_info"},
    {10, "IsSMDisabled", "sm_disabled"},
    {11, "IsSystemImageGUIDSupported", "system_image_guid"},
    {12, "IsPKeySwitchExternalPortTrapSupported", "p_key_switch_external_port_trap"},
    {13, "IsCableInfoSupported", "cable_info"},
    {14, "IsExtendedSpeedsSupported", "extended_speeds"},
    {15, "IsCapabilityMask2Supported", "capability_mask2"},
    {16, "IsCommunicationManagementSupported", "communication_management"},
    {17, "IsSNMPTunnelingSupported", "snmp_tunneling"},
    {18, "IsReinitSupported", "reinit"},
    {19, "IsDeviceManagementSupported", "device_management"},
    {20, "IsVendorClassSupported", "vendor_class"},
    {21, "IsDRNoticeSupported", "dr_notice"},
    {22, "IsCapabilityMaskNoticeSupported", "capability_mask_notice"},
    {23, "IsBootManagementSupported", "boot_management"},
    {24, "IsLinkRoundTripLatencySupported", "link_round_trip_latency"},
    {25, "IsClientReregistrationSupported", "client_reregistration"},
    {26, "IsOtherLocalChangesNoticeSupported", "other_local_changes_notice"},
    {27, "IsLinkSpeedWidthPairsTableSupported", "link_speed_width_pairs_table"},
    {28, "IsVendorSpecificMadsTableSupported", "vendor_specific_mads_table"},
    {29, "IsMulticastPKeyTrapSuppressionSupported", "multicast_p_key_trap_suppression"},
    {30, "IsMulticastFDBTopSupported", "multicast_fdb_top"},
    {31, "IsHierarchyInfoSupported", "hierarchy_info"},
    {0},
};

const field_flag capability_mask2_flags[] = {
    {0, "IsSetNodeDescriptionSupported", "set_node_description"},
    {1, "IsPortInfoExtendedSupported", "port_info_extended"},
    {2, "IsVirtualizationSupported", "virtualization"},
    {3, "IsSwitchPortStateTableSupported", "switch_port_state_table"},
    {4, "IsLinkWidth2xSupported", "link_width_2x"},
    {5, "IsLinkSpeedHDRSupported", "link_speed_hdr"},
    {6, "IsMKeyProtectBitsExtSupported", "m_key_protect_bits_ext"},
    {7, "IsEnhancedTrap128Supported", "enhanced_trap128"},
    {8, "IsPartitionTopSupported", "partition_top"},
    {9, "IsEnhancedQoSArbiterSupported", "enhanced_qos_arbiter"},
    {10, "IsLinkSpeedNDRSupported", "link_speed_ndr"},
    {11, "IsExtendedSpeeds2Supported", "extended_speeds2"},
    {12, "IsLinkSpeedXDRSupported", "link_speed_xdr"},
    {0},
};

/* Each list is in the order of size, which for widths is not that of their codes. */
static const value_string widths[] = {{1, "1x"}, {16, "2x"}, {2, "4x"},
                                      {4, "8x"}, {8, "12x"}, {0, NULL}};
static const value_string speeds[] = {{1, "SDR"}, {2, "DDR"}, {4, "QDR"}, {0, "None"}, {0, NULL}};
static const value_string ext_speeds[] = {{1, "FDR"}, {2, "EDR"},  {4, "HDR"},
                                          {8, "NDR"}, {0, "None"}, {0, NULL}};
static const value_string ext2_speeds[] = {{1, "XDR"}, {0, "None"}, {0, NULL}};
static const value_string mlnx_speeds[] = {{1, "FDR10"}, {0, NULL}};

static void describe_set(char *text, size_t size, uint64_t value, const value_string *names)
{
    for (; names->value; names++) {
        if (value & names->value) {
            g_strlcat(text, text[0] ? ", " : "", size);
            g_strlcat(text, names->strptr, size);
        }
        value &= ~(uint64_t)names->value;
    }

    size_t used = strlen(text);
    if (value)
        snprintf(text + used, size - used, "%sunknown 0x%" PRIx64, used ? ", " : "", value);
}

static void describe_widths(char *text, size_t size, uint64_t value)
{
    if (value == 255)
        g_strlcpy(text, "all supported", size);
    else
        describe_set(text, size, value, widths);
}

static void describe_speeds(char *text, size_t size, uint64_t value)
{
    if (value == 15)
        g_strlcpy(text, "all supported", size);
    else
        describe_set(text, size, value, speeds);
}

static void describe_ext_speeds(char *text, size_t size, uint64_t value)
{
    if (value >= 30)
        g_strlcpy(text, value == 30 ? "none" : "all supported", size);
    else
        describe_set(text, size, value, ext_speeds);
}

static void describe_ext2_speeds(char *text, size_t size, uint64_t value)
{
    describe_set(text, size, value, ext2_speeds);
}

static void describe_mlnx_speeds(char *text, size_t size, uint64_t value)
{
    describe_set(text, size, value, mlnx_speeds);
}

static const value_string down_default_states[] = {
    {0, "NoChange"}, {1, "Sleep"}, {2, "Polling"}, {0, NULL}};
static const value_string vl_ranges[] = {
    {0, "NoChange"}, {1, "VL0"}, {2, "VL0-1"}, {3, "VL0-3"}, {4, "VL0-7"}, {5, "VL0-14"}, {0, NULL},
};

#define AS_SET(describer) AS_DEC, .describe = (describer)
#define KEPT(member) KEEP(port_values, member)

const field_row port_info_rows[] = {
    {0, 64, "M_Key", "m_key", AS_HEX, .secret = true},
    {64, 64, "GIDPrefix", "gid_prefix", AS_HEX},
    {128, 16, "LID", "lid", AS_DEC, KEPT(lid)},
    {144, 16, "MasterSMLID", "master_sm_lid", AS_DEC, KEPT(master_lid)},
    {160, 32, "CapabilityMask", "capability_mask", AS_FLAGS(capability_mask_flags),
     KEPT(capability_mask)},
    {192, 16, "DiagCode", "diag_code", AS_HEX},
    {208, 16, "M_KeyLeasePeriod", "m_key_lease_period", AS_DEC},
    {224, 8, "LocalPortNum", "local_port_num", AS_DEC, KEPT(local_port)},
    {232, 8, "LinkWidthEnabled", "link_width_enabled", AS_SET(describe_widths),
     KEPT(width_enabled)},
    {240, 8, "LinkWidthSupported", "link_width_supported", AS_SET(describe_widths),
     KEPT(width_supported)},
    {248, 8, "LinkWidthActive", "link_width_active", AS_ENUM(widths), KEPT(width_active)},
    {256, 4, "LinkSpeedSupported", "link_speed_supported", AS_SET(describe_speeds),
     KEPT(speed_supported)},
    {260, 4, "PortState", "port_state", AS_ENUM(ib_port_state_names), KEPT(state)},
    {264, 4, "PortPhysicalState", "port_physical_state", AS_ENUM(ib_phys_state_names),
     KEPT(phys_state)},
    {268, 4, "LinkDownDefaultState", "link_down_default_state", AS_ENUM(down_default_states)},
    {272, 2, "M_KeyProtectBits", "m_key_protect_bits", AS_DEC},
    {277, 3, "LMC", "lmc", AS_DEC, KEPT(lmc)},
    {280, 4, "LinkSpeedActive", "link_speed_active", AS_ENUM(speeds), KEPT(speed_active)},
    {284, 4, "LinkSpeedEnabled", "link_speed_enabled", AS_SET(describe_speeds),
     KEPT(speed_enabled)},
    {288, 4, "NeighborMTU", "neighbor_mtu", AS_ENUM(ib_mtu_names), KEPT(mtu)},
    {292, 4, "MasterSMSL", "master_sm_sl", AS_DEC},
    {296, 4, "VLCap", "vl_cap", AS_ENUM(vl_ranges)},
    {300, 4, "InitType", "init_type", AS_HEX},
    {304, 8, "VLHighLimit", "vl_high_limit", AS_DEC},
    {312, 8, "VLArbitrationHighCap", "vl_arbitration_high_cap", AS_DEC},
    {320, 8, "VLArbitrationLowCap", "vl_arbitration_low_cap", AS_DEC},
    {328, 4, "InitTypeReply", "init_type_reply", AS_HEX},
    {332, 4, "MTUCap", "mtu_cap", AS_ENUM(ib_mtu_names)},
    {336, 3, "VLStallCount", "vl_stall_count", AS_DEC},
    {339, 5, "HOQLife", "hoq_life", AS_DEC},
    {344, 4, "OperationalVLs", "operational_vls", AS_ENUM(vl_ranges),
     KEEP(port_values, operational_vls)},
    {348, 1, "PartitionEnforcementInbound", "partition_enforcement_inbound", AS_BOOL},
    {349, 1, "PartitionEnforcementOutbound", "partition_enforcement_outbound", AS_BOOL},
    {350, 1, "FilterRawInbound", "filter_raw_inbound", AS_BOOL},
    {351, 1, "FilterRawOutbound", "filter_raw_outbound", AS_BOOL},
    {352, 16, "M_KeyViolations", "m_key_violations", AS_DEC, KEPT(m_key_violations)},
    {368, 16, "P_KeyViolations", "p_key_violations", AS_DEC, KEPT(p_key_violations)},
    {384, 16, "Q_KeyViolations", "q_key_violations", AS_DEC, KEPT(q_key_violations)},
    {400, 8, "GUIDCap", "guid_cap", AS_DEC},
    {408, 1, "ClientReregister", "client_reregister", AS_BOOL},
    {409, 2, "MulticastPKeyTrapSuppressionEnabled", "multicast_p_key_trap_suppression_enabled",
     AS_DEC},
    {411, 5, "SubnetTimeOut", "subnet_timeout", AS_DEC},
    {419, 5, "RespTimeValue", "resp_time_value", AS_DEC},
    {424, 4, "LocalPhyErrors", "local_phy_errors", AS_DEC},
    {428, 4, "OverrunErrors", "overrun_errors", AS_DEC},
    {432, 16, "MaxCreditHint", "max_credit_hint", AS_DEC},
    {449, 2, "LinkSpeedExtActive2", "link_speed_ext_active2", AS_ENUM(ext2_speeds),
     KEPT(ext2_active)},
    {451, 2, "LinkSpeedExtSupported2", "link_speed_ext_supported2", AS_SET(describe_ext2_speeds),
     KEPT(ext2_supported)},
    {453, 3, "LinkSpeedExtEnabled2", "link_speed_ext_enabled2", AS_SET(describe_ext2_speeds),
     KEPT(ext2_enabled)},
    {456, 24, "LinkRoundTripLatency", "link_round_trip_latency", AS_DEC},
    {480, 16, "CapabilityMask2", "capability_mask2", AS_FLAGS(capability_mask2_flags),
     KEPT(capability_mask2)},
    {496, 4, "LinkSpeedExtActive", "link_speed_ext_active", AS_ENUM(ext_speeds), KEPT(ext_active)},
    {500, 4, "LinkSpeedExtSupported", "link_speed_ext_supported", AS_SET(describe_ext_speeds),
     KEPT(ext_supported)},
    {507, 5, "LinkSpeedExtEnabled", "link_speed_ext_enabled", AS_SET(describe_ext_speeds),
     KEPT(ext_enabled)},
    END_OF_ROWS,
};

static const field_flag extended_capabilities[] = {{0, "IsFECModeSupported", "fec_mode"}, {0}};

static const value_string fec_modes[] = {
    {0, "No FEC"},
    {1, "Fire code"},
    {2, "Reed-Solomon"},
    {3, "Low-latency Reed-Solomon"},
    {4, "Reed-Solomon, second mode"},
    {0, NULL},
};

static const field_row port_info_extended_rows[] = {
    {0, 32, "CapabilityMask", "capability_mask", AS_FLAGS(extended_capabilities)},
    {32, 16, "FECModeActive", "fec_mode_active", AS_ENUM(fec_modes)},
    {48, 16, "FDRFECModeSupported", "fdr_fec_mode_supported", AS_HEX},
    {64, 16, "FDRFECModeEnabled", "fdr_fec_mode_enabled", AS_HEX},
    {80, 16, "EDRFECModeSupported", "edr_fec_mode_supported", AS_HEX},
    {96, 16, "EDRFECModeEnabled", "edr_fec_mode_enabled", AS_HEX},
    {112, 16, "HDRFECModeSupported", "hdr_fec_mode_supported", AS_HEX},
    {128, 16, "HDRFECModeEnabled", "hdr_fec_mode_enabled", AS_HEX},
    {144, 16, "NDRFECModeSupported", "ndr_fec_mode_supported", AS_HEX},
    {160, 16, "NDRFECModeEnabled", "ndr_fec_mode_enabled", AS_HEX},
    END_OF_ROWS,
};

static const field_row mlnx_port_info_rows[] = {
    {24, 8, "StateChangeEnable", "state_change_enable", AS_HEX},
    {56, 8, "LinkSpeedSupported", "link_speed_supported", AS_SET(describe_mlnx_speeds),
     KEEP(mlnx_values, supported)},
    {88, 8, "LinkSpeedEnabled", "link_speed_enabled", AS_SET(describe_mlnx_speeds),
     KEEP(mlnx_values, enabled)},
    {120, 8, "LinkSpeedActive", "link_speed_active", AS_SET(describe_mlnx_speeds),
     KEEP(mlnx_values, active)},
    END_OF_ROWS,
};

layout port_info_layout = {"ibmad.portinfo", .rows = port_info_rows};
layout port_info_extended_layout = {"ibmad.portinfo_ext", .rows = port_info_extended_rows};
layout mlnx_port_info_layout = {"ibmad.mlnx_ext_portinfo", .rows = mlnx_port_info_rows};
