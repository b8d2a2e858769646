/* What ComponentMask's bits mean for each record: the fields that a client asked by. Each field of
 * a record has the next bit, reserved fields included. The source is opensm's ib_types.h.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

static const field_flag node_components[] = {
    {0, "LID", "lid"},
    {2, "BaseVersion", "base_version"},
    {3, "ClassVersion", "class_version"},
    {4, "NodeType", "node_type"},
    {5, "NumPorts", "num_ports"},
    {6, "SystemImageGUID", "system_image_guid"},
    {7, "NodeGUID", "node_guid"},
    {8, "PortGUID", "port_guid"},
    {9, "PartitionCap", "partition_cap"},
    {10, "DeviceID", "device_id"},
    {11, "Revision", "revision"},
    {12, "LocalPortNum", "local_port_num"},
    {13, "VendorID", "vendor_id"},
    {14, "NodeDescription", "node_description"},
    {0},
};

/* Only the first of PortInfo's own fields have names here. */
static const field_flag port_components[] = {
    {0, "EndportLID", "endport_lid"},
    {1, "PortNum", "port_num"},
    {2, "Options", "options"},
    {3, "M_Key", "m_key"},
    {4, "GIDPrefix", "gid_prefix"},
    {5, "LID", "lid"},
    {6, "MasterSMLID", "master_sm_lid"},
    {7, "CapabilityMask", "capability_mask"},
    {0},
};

static const field_flag sm_components[] = {
    {0, "LID", "lid"},
    {2, "GUID", "guid"},
    {3, "SM_Key", "sm_key"},
    {4, "ActCount", "act_count"},
    {5, "Priority", "priority"},
    {6, "SMState", "sm_state"},
    {0},
};

static const field_flag link_components[] = {
    {0, "FromLID", "from_lid"},
    {1, "FromPort", "from_port"},
    {2, "ToPort", "to_port"},
    {3, "ToLID", "to_lid"},
    {0},
};

static const field_flag service_components[] = {
    {0, "ServiceID", "service_id"},
    {1, "ServiceGID", "service_gid"},
    {2, "ServiceP_Key", "service_p_key"},
    {4, "ServiceLease", "service_lease"},
    {5, "ServiceKey", "service_key"},
    {6, "ServiceName", "service_name"},
    {0},
};

static const field_flag pkey_components[] = {
    {0, "LID", "lid"},
    {1, "BlockNum", "block_num"},
    {2, "PortNum", "port_num"},
    {0},
};

static const field_flag path_components[] = {
    {0, "ServiceID8MSB", "service_id_msb"},
    {1, "ServiceID56LSB", "service_id_lsb"},
    {PATH_DGID, "DGID", "dgid"},
    {PATH_SGID, "SGID", "sgid"},
    {PATH_DLID, "DLID", "dlid"},
    {PATH_SLID, "SLID", "slid"},
    {6, "RawTraffic", "raw_traffic"},
    {8, "FlowLabel", "flow_label"},
    {9, "HopLimit", "hop_limit"},
    {10, "TClass", "tclass"},
    {11, "Reversible", "reversible"},
    {12, "NumbPath", "numb_path"},
    {PATH_P_KEY, "P_Key", "p_key"},
    {14, "QoSClass", "qos_class"},
    {15, "SL", "sl"},
    {16, "MTUSelector", "mtu_selector"},
    {17, "MTU", "mtu"},
    {18, "RateSelector", "rate_selector"},
    {19, "Rate", "rate"},
    {20, "PacketLifeTimeSelector", "packet_life_time_selector"},
    {21, "PacketLifeTime", "packet_life_time"},
    {0},
};

static const field_flag member_components[] = {
    {MEMBER_MGID, "MGID", "mgid"},
    {1, "PortGID", "port_gid"},
    {MEMBER_Q_KEY, "Q_Key", "q_key"},
    {3, "MLID", "mlid"},
    {MEMBER_MTU_SELECTOR, "MTUSelector", "mtu_selector"},
    {MEMBER_MTU, "MTU", "mtu"},
    {6, "TClass", "tclass"},
    {MEMBER_P_KEY, "P_Key", "p_key"},
    {MEMBER_RATE_SELECTOR, "RateSelector", "rate_selector"},
    {MEMBER_RATE, "Rate", "rate"},
    {10, "PacketLifeTimeSelector", "packet_life_time_selector"},
    {11, "PacketLifeTime", "packet_life_time"},
    {12, "SL", "sl"},
    {13, "FlowLabel", "flow_label"},
    {14, "HopLimit", "hop_limit"},
    {15, "Scope", "scope"},
    {16, "JoinState", "join_state"},
    {17, "ProxyJoin", "proxy_join"},
    {0},
};

#define MASK_OFFSET 48U
#define COMPONENTS(record, list)                                                                   \
    {                                                                                              \
        0, 64, "Components", record ".components", AS_FLAGS(list)                                  \
    }

static struct {
    uint16_t attribute;
    field_row row;
    const field *mask;
} records[] = {
    {0x0011, .row = COMPONENTS("noderecord", node_components)},
    {0x0012, .row = COMPONENTS("portinforecord", port_components)},
    {0x0018, .row = COMPONENTS("sminforecord", sm_components)},
    {0x0020, .row = COMPONENTS("linkrecord", link_components)},
    {0x0031, .row = COMPONENTS("servicerecord", service_components)},
    {0x0033, .row = COMPONENTS("pkeytablerecord", pkey_components)},
    {0x0035, .row = COMPONENTS("pathrecord", path_components)},
    {0x0038, .row = COMPONENTS("mcmemberrecord", member_components)},
};

void sa_components_add(const mad_decoder *decoder)
{
    const header_values *header = &decoder->mad.header;

    if (!decoder->tree || !header->component_mask.number)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        if (records[i].attribute == header->attr_id.number)
            field_add_number(records[i].mask, decoder->tree, decoder->tvb, MASK_OFFSET,
                             header->component_mask.length, header->component_mask.number);
    }
}

void sa_components_register(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        records[i].mask = field_register(proto_ibmad, "ibmad", &records[i].row);
}
