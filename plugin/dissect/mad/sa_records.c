/* The subnet administrator's records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

static const value_string selectors[] = {
    {SELECT_GREATER, "Greater than"},
    {SELECT_LESS, "Less than"},
    {SELECT_EXACTLY, "Exactly"},
    {SELECT_BEST, "Best available"},
    {0, NULL},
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
    {64, 128, "DGID", "dgid", AS_GID, KEEP(path_values, dgid)},
    {192, 128, "SGID", "sgid", AS_GID, KEEP(path_values, sgid)},
    {320, 16, "DLID", "dlid", AS_DEC, KEEP(path_values, dlid)},
    {336, 16, "SLID", "slid", AS_DEC, KEEP(path_values, slid)},
    {352, 1, "RawTraffic", "raw_traffic", AS_BOOL},
    {356, 20, "FlowLabel", "flow_label", AS_HEX},
    {376, 8, "HopLimit", "hop_limit", AS_DEC},
    {384, 8, "TClass", "tclass", AS_DEC},
    {392, 1, "Reversible", "reversible", AS_BOOL},
    {393, 7, "NumbPath", "numb_path", AS_DEC},
    {400, 16, "P_Key", "p_key", AS_HEX, KEEP(path_values, pkey)},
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
    {0, 128, "MGID", "mgid", AS_GID, KEEP(member_values, mgid)},
    {128, 128, "PortGID", "port_gid", AS_GID, KEEP(member_values, port_gid)},
    {256, 32, "Q_Key", "q_key", AS_HEX, KEEP(member_values, qkey), .secret = true},
    {288, 16, "MLID", "mlid", AS_HEX},
    {304, 2, "MTUSelector", "mtu_selector", AS_ENUM(selectors), KEEP(member_values, mtu_selector)},
    {306, 6, "MTU", "mtu", AS_ENUM(ib_mtu_names), KEEP(member_values, mtu)},
    {312, 8, "TClass", "tclass", AS_DEC},
    {320, 16, "P_Key", "p_key", AS_HEX, KEEP(member_values, pkey)},
    {336, 2, "RateSelector", "rate_selector", AS_ENUM(selectors),
     KEEP(member_values, rate_selector)},
    {338, 6, "Rate", "rate", AS_ENUM(ib_rate_names), KEEP(member_values, rate)},
    {344, 2, "PacketLifeTimeSelector", "packet_life_time_selector", AS_ENUM(selectors)},
    {346, 6, "PacketLifeTime", "packet_life_time", AS_DEC},
    {352, 4, "SL", "sl", AS_DEC},
    {356, 20, "FlowLabel", "flow_label", AS_HEX},
    {376, 8, "HopLimit", "hop_limit", AS_DEC},
    {384, 4, "Scope", "scope", AS_DEC},
    {388, 4, "JoinState", "join_state", AS_FLAGS(join_states), KEEP(member_values, join_state)},
    {392, 1, "ProxyJoin", "proxy_join", AS_BOOL},
    END_OF_ROWS,
};

static const field_row sm_record_rows[] = {
    {0, 16, "LID", "sminforecord.lid", AS_DEC, KEEP(sm_record_values, lid)},
    {32, 168, NULL, "sminfo", AS_GROUP(sm_info_rows), KEEP(sm_record_values, sm)},
    END_OF_ROWS,
};

static const field_row pkey_record_rows[] = {
    {0, 16, "LID", "pkeytablerecord.lid", AS_DEC, KEEP(pkey_record_values, lid)},
    {16, 16, "BlockNum", "pkeytablerecord.block_num", AS_DEC, KEEP(pkey_record_values, block)},
    {32, 8, "PortNum", "pkeytablerecord.port_num", AS_DEC, KEEP(pkey_record_values, port)},
    {64, 512, NULL, "pkeytable", AS_GROUP(pkey_table_rows), KEEP(pkey_record_values, table)},
    END_OF_ROWS,
};

static const field_row service_record_rows[] = {
    {0, 64, "ServiceID", "service_id", AS_HEX},
    {64, 128, "ServiceGID", "service_gid", AS_GID},
    {192, 16, "ServiceP_Key", "service_p_key", AS_HEX},
    {224, 32, "ServiceLease", "service_lease", AS_DEC, .blurb = "In seconds"},
    {256, 128, "ServiceKey", "service_key", AS_BYTES, .secret = true},
    {384, 512, "ServiceName", "service_name", AS_TEXT},
    {896, 512, "ServiceData", "service_data", AS_BYTES, .secret = true},
    END_OF_ROWS,
};

static const field_row inform_info_rows[] = {
    {0, 128, "GID", "gid", AS_GID},
    {128, 16, "LIDRangeBegin", "lid_range_begin", AS_DEC},
    {144, 16, "LIDRangeEnd", "lid_range_end", AS_DEC},
    {176, 8, "IsGeneric", "is_generic", AS_BOOL},
    {184, 8, "Subscribe", "subscribe", AS_BOOL},
    {192, 16, "Type", "type", AS_DEC, .blurb = "65535 stands for all"},
    {208, 16, "TrapNumber or DeviceID", "trap_number", AS_DEC, .blurb = "65535 stands for all"},
    {224, 24, "QPN", "qpn", AS_HEX},
    {251, 5, "RespTimeValue", "resp_time_value", AS_DEC},
    {264, 24, "ProducerType or VendorID", "producer_type", AS_HEX},
    END_OF_ROWS,
};

static const field_row inform_record_rows[] = {
    {0, 128, "SubscriberGID", "informinforecord.subscriber_gid", AS_GID},
    {128, 16, "Enum", "informinforecord.enum", AS_DEC},
    {192, 288, NULL, "informinfo", AS_GROUP(inform_info_rows)},
    END_OF_ROWS,
};

static layout sm_record_layout = {"ibmad", .rows = sm_record_rows};
static layout pkey_record_layout = {"ibmad", .rows = pkey_record_rows};
static layout service_record_layout = {"ibmad.servicerecord", .rows = service_record_rows};
static layout inform_info_layout = {"ibmad.informinfo", .rows = inform_info_rows};
static layout inform_record_layout = {"ibmad", .rows = inform_record_rows};
static layout node_record_layout = {"ibmad", .rows = node_record_rows};
static layout port_record_layout = {"ibmad", .rows = port_record_rows};
static layout link_record_layout = {"ibmad.linkrecord", .rows = link_record_rows};
static layout path_record_layout = {"ibmad.pathrecord", .rows = path_record_rows};
static layout member_record_layout = {"ibmad.mcmemberrecord", .rows = member_record_rows};

const mad_attribute sa_attributes[] = {
    {0x0001, "ClassPortInfo", .table = &class_port_info_layout},
    {0x0002, "Notice", &notice_layout, .explain = explain_notice},
    {0x0003, "InformInfo", .table = &inform_info_layout},
    {0x0011, "NodeRecord", &node_record_layout, .kind = ATTRIBUTE_NODE_RECORD},
    {0x0012, "PortInfoRecord", &port_record_layout, .kind = ATTRIBUTE_PORT_RECORD},
    {0x0013, .name = "SLtoVLMappingTableRecord"},
    {0x0014, .name = "SwitchInfoRecord"},
    {0x0015, .name = "LinearForwardingTableRecord"},
    {0x0017, .name = "MulticastForwardingTableRecord"},
    {0x0018, "SMInfoRecord", &sm_record_layout, .kind = ATTRIBUTE_SM_RECORD},
    {0x0020, "LinkRecord", &link_record_layout, .kind = ATTRIBUTE_LINK_RECORD},
    {0x0030, .name = "GUIDInfoRecord"},
    {0x0031, "ServiceRecord", .table = &service_record_layout},
    {0x0033, "P_KeyTableRecord", &pkey_record_layout, .kind = ATTRIBUTE_PKEY_RECORD},
    {0x0035, "PathRecord", &path_record_layout, .kind = ATTRIBUTE_PATH_RECORD},
    {0x0036, .name = "VLArbitrationTableRecord"},
    {0x0038, "MCMemberRecord", &member_record_layout, .kind = ATTRIBUTE_MEMBER_RECORD},
    {0x0039, .name = "TraceRecord"},
    {0x003a, .name = "MultiPathRecord"},
    {0x003b, .name = "ServiceAssociationRecord"},
    {0x00f3, "InformInfoRecord", .table = &inform_record_layout},
    {0},
};
