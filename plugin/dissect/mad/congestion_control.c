/* Congestion control: what switches mark, how adapters slow down, and the logs of both.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#define DATA_OFFSET 64U
/* The log alone also uses the bytes that are reserved before the data. */
#define LOG_OFFSET 32U
#define CONGESTION_LOG 0x0013

enum {
    SWITCH_LOG = 1,
    ADAPTER_LOG
};

typedef struct {
    field_value type;
} log_values;

static const field_row header_rows[] = {
    {192, 64, "CC_Key", "cc_key", AS_HEX, .secret = true},
    END_OF_ROWS,
};

static const field_row info_rows[] = {
    {0, 16, "CongestionInfo", "congestion_info", AS_HEX},
    {16, 8, "ControlTableCap", "control_table_cap", AS_DEC},
    END_OF_ROWS,
};

static const field_row key_info_rows[] = {
    {0, 64, "CC_Key", "cc_key", AS_HEX, .secret = true},
    {64, 1, "CC_KeyProtectBit", "cc_key_protect_bit", AS_BOOL},
    {80, 16, "CC_KeyLeasePeriod", "cc_key_lease_period", AS_DEC},
    {96, 16, "CC_KeyViolations", "cc_key_violations", AS_DEC},
    END_OF_ROWS,
};

static const value_string log_types[] = {
    {SWITCH_LOG, "Switch"}, {ADAPTER_LOG, "Channel adapter"}, {0, NULL}};

static const field_row log_rows[] = {
    {0, 8, "LogType", "log_type", AS_ENUM(log_types), KEEP(log_values, type)},
    {8, 8, "CongestionFlags", "congestion_flags", AS_HEX},
    END_OF_ROWS,
};

static const field_row switch_event_rows[] = {
    {0, 16, "SLID", "slid", AS_DEC},
    {16, 16, "DLID", "dlid", AS_DEC},
    {32, 4, "SL", "sl", AS_DEC},
    {64, 32, "Timestamp", "timestamp", AS_DEC},
    END_OF_ROWS,
};

static const field_row switch_log_rows[] = {
    {16, 16, "LogEventsCounter", "log_events_counter", AS_DEC},
    {32, 32, "CurrentTimeStamp", "current_timestamp", AS_DEC},
    {64, 256, "PortMap", "port_map", AS_BYTES},
    {320, 96, "Event", "event", AS_GROUP(switch_event_rows), .count = 15},
    END_OF_ROWS,
};

static const field_row adapter_event_rows[] = {
    {0, 24, "Local QP", "local_qp", AS_HEX},         {24, 4, "SL", "sl", AS_DEC},
    {28, 4, "Service type", "service_type", AS_DEC}, {32, 24, "Remote QP", "remote_qp", AS_HEX},
    {64, 16, "Local LID", "local_lid", AS_DEC},      {80, 16, "Remote LID", "remote_lid", AS_DEC},
    {96, 32, "Timestamp", "timestamp", AS_DEC},      END_OF_ROWS,
};

/* As libibmad has it. opensm's ib_types.h orders an event's fields otherwise. */
static const field_row adapter_log_rows[] = {
    {16, 16, "ThresholdEventCounter", "threshold_event_counter", AS_DEC},
    {32, 16, "ThresholdCongestionEventMap", "threshold_congestion_event_map", AS_HEX},
    {64, 32, "CurrentTimeStamp", "current_timestamp", AS_DEC},
    {96, 128, "Event", "event", AS_GROUP(adapter_event_rows), .count = 13},
    END_OF_ROWS,
};

static const field_row switch_setting_rows[] = {
    {0, 32, "Control_Map", "control_map", AS_HEX},
    {32, 256, "Victim_Mask", "victim_mask", AS_BYTES},
    {288, 256, "Credit_Mask", "credit_mask", AS_BYTES},
    {544, 4, "Threshold", "threshold", AS_DEC},
    {552, 8, "Packet_Size", "packet_size", AS_DEC},
    {560, 4, "CS_Threshold", "cs_threshold", AS_DEC},
    {576, 16, "CS_ReturnDelay", "cs_return_delay", AS_HEX},
    {592, 16, "Marking_Rate", "marking_rate", AS_DEC},
    END_OF_ROWS,
};

static const field_row port_element_rows[] = {
    {0, 1, "Valid", "valid", AS_BOOL},          {1, 1, "Control_Type", "control_type", AS_DEC},
    {4, 4, "Threshold", "threshold", AS_DEC},   {8, 8, "Packet_Size", "packet_size", AS_DEC},
    {16, 16, "Cong_Parm", "cong_parm", AS_DEC}, END_OF_ROWS,
};

static const field_row port_setting_rows[] = {
    {0, 32, "Port", "port", AS_GROUP(port_element_rows), .count = 32,
     .blurb = "One for each port, from 32 times the attribute's modifier"},
    END_OF_ROWS,
};

static const field_row adapter_entry_rows[] = {
    {0, 16, "CCTI_Timer", "ccti_timer", AS_DEC},
    {16, 8, "CCTI_Increase", "ccti_increase", AS_DEC},
    {24, 8, "Trigger_Threshold", "trigger_threshold", AS_DEC},
    {32, 8, "CCTI_Min", "ccti_min", AS_DEC},
    END_OF_ROWS,
};

static const field_row adapter_setting_rows[] = {
    {0, 16, "Port_Control", "port_control", AS_HEX},
    {16, 16, "Control_Map", "control_map", AS_HEX},
    {32, 64, "Entry", "entry", AS_GROUP(adapter_entry_rows), .count = 16, .element = "SL"},
    END_OF_ROWS,
};

static const field_row delay_rows[] = {
    {0, 2, "CCT_Shift", "cct_shift", AS_DEC},
    {2, 14, "CCT_Multiplier", "cct_multiplier", AS_DEC},
    END_OF_ROWS,
};

static const field_row table_rows[] = {
    {0, 16, "CCTI_Limit", "ccti_limit", AS_DEC},
    {32, 16, AS_GROUP(delay_rows), .count = 64},
    END_OF_ROWS,
};

static const field_row timestamp_rows[] = {{0, 32, "Timestamp", "timestamp", AS_DEC}, END_OF_ROWS};

static layout header_layout = {"ibmad", .rows = header_rows};
static layout info_layout = {"ibmad.cc.info", .rows = info_rows};
static layout key_info_layout = {"ibmad.cc.key_info", .rows = key_info_rows};
static layout log_layout = {"ibmad.cc.log", .rows = log_rows};
static layout switch_log_layout = {"ibmad.cc.log", .rows = switch_log_rows};
static layout adapter_log_layout = {"ibmad.cc.log", .rows = adapter_log_rows};
static layout switch_setting_layout = {"ibmad.cc.switch", .rows = switch_setting_rows};
static layout port_setting_layout = {"ibmad.cc.switch", .rows = port_setting_rows};
static layout adapter_setting_layout = {"ibmad.cc.ca", .rows = adapter_setting_rows};
static layout table_layout = {"ibmad.cc.table", .rows = table_rows};
static layout timestamp_layout = {"ibmad.cc", .rows = timestamp_rows};

static void explain_log(mad_decoder *decoder, const field_span *span, proto_tree *tree)
{
    field_span whole = mad_span(decoder, span->offset, MAD_SIZE - span->offset);
    log_values values = {0};

    layout_dissect(&log_layout, span, NULL, &values);
    if (values.type.number == SWITCH_LOG)
        layout_dissect(&switch_log_layout, &whole, tree, NULL);
    else if (values.type.number == ADAPTER_LOG)
        layout_dissect(&adapter_log_layout, &whole, tree, NULL);
    else
        mad_add_bytes(decoder, &whole);
}

const mad_attribute congestion_attributes[] = {
    {0x0001, "ClassPortInfo", .table = &class_port_info_layout},
    {0x0011, "CongestionInfo", .table = &info_layout},
    {0x0012, "CongestionKeyInfo", .table = &key_info_layout},
    {CONGESTION_LOG, "CongestionLog", &log_layout, .explain = explain_log},
    {0x0014, "SwitchCongestionSetting", .table = &switch_setting_layout},
    {0x0015, "SwitchPortCongestionSetting", .table = &port_setting_layout},
    {0x0016, "CACongestionSetting", .table = &adapter_setting_layout},
    {0x0017, "CongestionControlTable", .table = &table_layout},
    {0x0018, "Timestamp", .table = &timestamp_layout},
    {0},
};

void congestion_decode(mad_decoder *decoder)
{
    unsigned offset =
        decoder->mad.header.attr_id.number == CONGESTION_LOG ? LOG_OFFSET : DATA_OFFSET;
    field_span span = mad_span(decoder, 0, LOG_OFFSET);

    layout_dissect(&header_layout, &span, decoder->tree, NULL);
    /* What is not known may start early, as the log does. Redaction blanks the whole class. */
    span = mad_span(decoder, LOG_OFFSET, MAD_SIZE - LOG_OFFSET);
    if (!decoder->attribute || decoder->redacted)
        mad_add_bytes(decoder, &span);
    else
        mad_decode_attribute(decoder, offset, MAD_SIZE - offset);
}

void congestion_register(void)
{
    layout_register(proto_ibmad, &header_layout);
    layout_register(proto_ibmad, &switch_log_layout);
    layout_register(proto_ibmad, &adapter_log_layout);
}
