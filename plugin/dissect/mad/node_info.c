/* Attributes that describe a whole node: NodeInfo, NodeDescription, SwitchInfo and SMInfo.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#include <inttypes.h>

static const value_string node_types[] = {
    {NODE_CA, "Channel adapter"},
    {NODE_SWITCH, "Switch"},
    {NODE_ROUTER, "Router"},
    {0, NULL},
};

const field_row node_info_rows[] = {
    {0, 8, "BaseVersion", "base_version", AS_DEC},
    {8, 8, "ClassVersion", "class_version", AS_DEC},
    {16, 8, "NodeType", "node_type", AS_ENUM(node_types), KEEP(node_values, type)},
    {24, 8, "NumPorts", "num_ports", AS_DEC, KEEP(node_values, port_count)},
    {32, 64, "SystemImageGUID", "system_image_guid", AS_HEX},
    {96, 64, "NodeGUID", "node_guid", AS_HEX, KEEP(node_values, guid)},
    {160, 64, "PortGUID", "port_guid", AS_HEX, KEEP(node_values, port_guid)},
    {224, 16, "PartitionCap", "partition_cap", AS_DEC, KEEP(node_values, partition_cap)},
    {240, 16, "DeviceID", "device_id", AS_HEX, KEEP(node_values, device_id)},
    {256, 32, "Revision", "revision", AS_HEX},
    {288, 8, "LocalPortNum", "local_port_num", AS_DEC, KEEP(node_values, local_port)},
    {296, 24, "VendorID", "vendor_id", AS_HEX, KEEP(node_values, vendor_id)},
    END_OF_ROWS,
};

const field_row node_description_rows[] = {
    {0, 512, "NodeString", "node_string", AS_TEXT, KEEP(node_values, description)},
    END_OF_ROWS,
};

static const field_row switch_info_rows[] = {
    {0, 16, "LinearFDBCap", "linear_fdb_cap", AS_DEC, KEEP(switch_values, linear_capacity)},
    {16, 16, "RandomFDBCap", "random_fdb_cap", AS_DEC},
    {32, 16, "MulticastFDBCap", "multicast_fdb_cap", AS_DEC},
    {48, 16, "LinearFDBTop", "linear_fdb_top", AS_DEC, KEEP(switch_values, linear_top)},
    {64, 8, "DefaultPort", "default_port", AS_DEC},
    {72, 8, "DefaultMulticastPrimaryPort", "default_multicast_primary_port", AS_DEC},
    {80, 8, "DefaultMulticastNotPrimaryPort", "default_multicast_not_primary_port", AS_DEC},
    {88, 5, "LifeTimeValue", "life_time_value", AS_DEC},
    {93, 1, "PortStateChange", "port_state_change", AS_BOOL},
    {94, 2, "OptimizedSLtoVLMappingProgramming", "optimized_sl_to_vl_mapping_programming", AS_DEC},
    {96, 16, "LIDsPerPort", "lids_per_port", AS_DEC},
    {112, 16, "PartitionEnforcementCap", "partition_enforcement_cap", AS_DEC},
    {128, 1, "InboundEnforcementCap", "inbound_enforcement_cap", AS_BOOL},
    {129, 1, "OutboundEnforcementCap", "outbound_enforcement_cap", AS_BOOL},
    {130, 1, "FilterRawInboundCap", "filter_raw_inbound_cap", AS_BOOL},
    {131, 1, "FilterRawOutboundCap", "filter_raw_outbound_cap", AS_BOOL},
    {132, 1, "EnhancedPort0", "enhanced_port0", AS_BOOL},
    {144, 16, "MulticastFDBTop", "multicast_fdb_top", AS_HEX},
    END_OF_ROWS,
};

const field_row sm_info_rows[] = {
    {0, 64, "GUID", "guid", AS_HEX, KEEP(sm_values, guid)},
    {64, 64, "SM_Key", "sm_key", AS_HEX, .secret = true},
    {128, 32, "ActCount", "act_count", AS_DEC, KEEP(sm_values, activity)},
    {160, 4, "Priority", "priority", AS_DEC, KEEP(sm_values, priority)},
    {164, 4, "SMState", "sm_state", AS_ENUM(ib_sm_state_names), KEEP(sm_values, state)},
    END_OF_ROWS,
};

layout node_info_layout = {"ibmad.nodeinfo", .rows = node_info_rows};
layout node_description_layout = {"ibmad.nodedesc", .rows = node_description_rows};
layout switch_info_layout = {"ibmad.switchinfo", .rows = switch_info_rows};
layout sm_info_layout = {"ibmad.sminfo", .rows = sm_info_rows};

void explain_node_info(mad_decoder *decoder, const field_span *span _U_, proto_tree *tree _U_)
{
    const node_values *info = &decoder->values->node;
    wmem_allocator_t *scope = decoder->pinfo->pool;

    if (info->local_port.seen)
        decoder->remark = wmem_strdup_printf(
            scope, "%s 0x%016" PRIx64 ", by its port %u",
            val_to_str(scope, (uint32_t)info->type.number, node_types, "Unknown type %u"),
            info->guid.number, (unsigned)info->local_port.number);
}

void explain_sm_info(mad_decoder *decoder, const field_span *span _U_, proto_tree *tree _U_)
{
    const sm_values *info = &decoder->values->sm;
    wmem_allocator_t *scope = decoder->pinfo->pool;

    if (info->state.seen)
        decoder->remark = wmem_strdup_printf(
            scope, "%s, 0x%016" PRIx64,
            val_to_str(scope, (uint32_t)info->state.number, ib_sm_state_names, "Unknown state %u"),
            info->guid.number);
}
