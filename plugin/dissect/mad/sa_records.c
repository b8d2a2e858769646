/* The subnet administrator's records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

static const value_string selectors[] = {
    {0, "Greater than"}, {1, "Less than"}, {2, "Exactly"}, {3, "Best available"}, {0, NULL},
};

/* The attributes inside a record keep their own fields, so one filter finds them in an SMP too. */
static const field_row node_record_rows[] = {
    {0, 16, "LID", "noderecord.lid", AS_DEC, KEEP(node_record_values, lid)},
    {32, 320, NULL, "nodeinfo", AS_GROUP(node_info_rows), KEEP(node_record_values, node)},
    {352, 512, NULL, "nodedesc", AS_GROUP(node_description_rows), KEEP(node_record_values, node)},
    END_OF_ROWS,
};

static const field_row port_record_rows[] = {
    {0, 16, "EndportLID", "portinforecord.endport_lid", AS_DEC, KEEP(port_record_values, lid)},
    {16, 8, "PortNum", "portinforecord.port_num", AS_DEC, KEEP(port_record_values, number)},
    {24, 8, "Options", "portinforecord.options", AS_HEX},
    {32, 512, NULL, "portinfo", AS_GROUP(port_info_rows), KEEP(port_record_values, port)},
    END_OF_ROWS,
};

static const field_row link_record_rows[] = {
    {0, 16, "FromLID", "from_lid", AS_DEC, KEEP(link_record_values, from_lid)},
    {16, 8, "FromPort", "from_port", AS_DEC, KEEP(link_record_values, from_port)},
    {24, 8, "ToPort", "to_port", AS_DEC, KEEP(link_record_values, to_port)},
    {32, 16, "ToLID", "to_lid", AS_DEC, KEEP(link_record_values, to_lid)},
    END_OF_ROWS,
};

static const field_row path_record_rows[] = {
    {0, 64, "ServiceID", "service_id", AS_HEX},
    {64, 128, "DGID", "dgid", AS_GID},
    {192, 128, "SGID", "sgid", AS_GID},
    {320, 16, "DLID", "dlid", AS_DEC},
    {336, 16, "SLID", "slid", AS_DEC},
    {352, 1, "RawTraffic", "raw_traffic", AS_BOOL},
    {356, 20, "FlowLabel", "flow_label", AS_HEX},
    {376, 8, "HopLimit", "hop_limit", AS_DEC},
    {384, 8, "TClass", "tclass", AS_DEC},
    {392, 1, "Reversible", "reversible", AS_BOOL},
    {393, 7, "NumbPath", "numb_path", AS_DEC},
    {400, 16, "P_Key", "p_key", AS_HEX},
    {416, 12, "QoSClass", "qos_class", AS_DEC},
    {428, 4, "SL", "sl", AS_DEC},
    {432, 2, "MTUSelector", "mtu_selector", AS_ENUM(selectors)},
    {434, 6, "MTU", "mtu", AS_ENUM(ib_mtu_names)},
    {440, 2, "RateSelector", "rate_selector", AS_ENUM(selectors)},
    {442, 6, "Rate", "rate", AS_ENUM(ib_rate_names)},
    {448, 2, "PacketLifeTimeSelector", "packet_life_time_selector", AS_ENUM(selectors)},
    {450, 6, "PacketLifeTime", "packet_life_time", AS_DEC},
    {456, 8, "Preference", "preference", AS_DEC},
    END_OF_ROWS,
};

static const field_flag join_states[] = {
    {0, "FullMember", "full_member"},
    {1, "NonMember", "non_member"},
    {2, "SendOnlyNonMember", "send_only_non_member"},
    {3, "SendOnlyFullMember", "send_only_full_member"},
    {0},
};

static const field_row member_record_rows[] = {
    {0, 128, "MGID", "mgid", AS_GID},
    {128, 128, "PortGID", "port_gid", AS_GID},
    {256, 32, "Q_Key", "q_key", AS_HEX},
    {288, 16, "MLID", "mlid", AS_HEX},
    {304, 2, "MTUSelector", "mtu_selector", AS_ENUM(selectors)},
    {306, 6, "MTU", "mtu", AS_ENUM(ib_mtu_names)},
    {312, 8, "TClass", "tclass", AS_DEC},
    {320, 16, "P_Key", "p_key", AS_HEX},
    {336, 2, "RateSelector", "rate_selector", AS_ENUM(selectors)},
    {338, 6, "Rate", "rate", AS_ENUM(ib_rate_names)},
    {344, 2, "PacketLifeTimeSelector", "packet_life_time_selector", AS_ENUM(selectors)},
    {346, 6, "PacketLifeTime", "packet_life_time", AS_DEC},
    {352, 4, "SL", "sl", AS_DEC},
    {356, 20, "FlowLabel", "flow_label", AS_HEX},
    {376, 8, "HopLimit", "hop_limit", AS_DEC},
    {384, 4, "Scope", "scope", AS_DEC},
    {388, 4, "JoinState", "join_state", AS_FLAGS(join_states)},
    {392, 1, "ProxyJoin", "proxy_join", AS_BOOL},
    END_OF_ROWS,
};

static layout node_record_layout = {"ibmad", .rows = node_record_rows};
static layout port_record_layout = {"ibmad", .rows = port_record_rows};
static layout link_record_layout = {"ibmad.linkrecord", .rows = link_record_rows};
static layout path_record_layout = {"ibmad.pathrecord", .rows = path_record_rows};
static layout member_record_layout = {"ibmad.mcmemberrecord", .rows = member_record_rows};

const mad_attribute sa_attributes[] = {
    {0x0001, "ClassPortInfo", .table = &class_port_info_layout},
    {0x0002, "Notice", &notice_layout, .explain = explain_notice},
    {0x0003, .name = "InformInfo"},
    {0x0011, "NodeRecord", &node_record_layout, .kind = ATTRIBUTE_NODE_RECORD},
    {0x0012, "PortInfoRecord", &port_record_layout, .kind = ATTRIBUTE_PORT_RECORD},
    {0x0013, .name = "SLtoVLMappingTableRecord"},
    {0x0014, .name = "SwitchInfoRecord"},
    {0x0015, .name = "LinearForwardingTableRecord"},
    {0x0017, .name = "MulticastForwardingTableRecord"},
    {0x0018, .name = "SMInfoRecord"},
    {0x0020, "LinkRecord", &link_record_layout, .kind = ATTRIBUTE_LINK_RECORD},
    {0x0030, .name = "GUIDInfoRecord"},
    {0x0031, .name = "ServiceRecord"},
    {0x0033, .name = "P_KeyTableRecord"},
    {0x0035, "PathRecord", .table = &path_record_layout},
    {0x0036, .name = "VLArbitrationTableRecord"},
    {0x0038, "MCMemberRecord", .table = &member_record_layout},
    {0x0039, .name = "TraceRecord"},
    {0x003a, .name = "MultiPathRecord"},
    {0x003b, .name = "ServiceAssociationRecord"},
    {0x00f3, .name = "InformInfoRecord"},
    {0},
};
