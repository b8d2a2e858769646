/* Notice, and the details of each trap that it can carry.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#include <epan/to_str.h>

#define DETAILS_OFFSET 10U
#define DETAILS_SIZE 54U

#define KEPT(member) KEEP(notice_values, member)

static const value_string notice_types[] = {
    {0, "Fatal"},         {1, "Urgent"},   {2, "Security"}, {3, "Subnet management"},
    {4, "Informational"}, {0x7f, "Empty"}, {0, NULL},
};

static const value_string producers[] = {
    {1, "Channel adapter"}, {2, "Switch"}, {3, "Router"}, {4, "Class manager"}, {0, NULL},
};

static const value_string trap_names[] = {
    {64, "Port is in service"},
    {65, "Port is out of service"},
    {66, "Multicast group was created"},
    {67, "Multicast group was deleted"},
    {68, "Paths are no longer valid"},
    {69, "Paths were recomputed"},
    {TRAP_LINK_STATE, "Link state changed on a switch"},
    {TRAP_LINK_INTEGRITY, "Local link integrity threshold reached"},
    {TRAP_BUFFER_OVERRUN, "Excessive buffer overrun threshold reached"},
    {TRAP_FLOW_CONTROL, "Flow control update watchdog expired"},
    {144, "Capabilities or local settings changed"},
    {145, "System image GUID changed"},
    {TRAP_BAD_M_KEY, "Bad M_Key"},
    {TRAP_BAD_P_KEY, "Bad P_Key"},
    {TRAP_BAD_Q_KEY, "Bad Q_Key"},
    {TRAP_SWITCH_BAD_P_KEY, "Bad P_Key at a switch port"},
    {0, NULL},
};

static const field_row notice_rows[] = {
    {0, 1, "IsGeneric", "is_generic", AS_BOOL, KEPT(generic)},
    {1, 7, "Type", "type", AS_ENUM(notice_types)},
    {48, 16, "IssuerLID", "issuer_lid", AS_DEC, KEPT(issuer_lid)},
    {64, 1, "NoticeToggle", "toggle", AS_BOOL},
    {65, 15, "NoticeCount", "count", AS_DEC},
    {80, 432, "DataDetails", "data_details", AS_BYTES, .secret = true},
    {512, 128, "IssuerGID", "issuer_gid", AS_GID},
    END_OF_ROWS,
};

static const field_row generic_rows[] = {
    {8, 24, "ProducerType", "producer_type", AS_ENUM(producers)},
    {32, 16, "TrapNumber", "trap_number", AS_ENUM(trap_names), KEPT(number)},
    END_OF_ROWS,
};

static const field_row vendor_rows[] = {
    {8, 24, "VendorID", "vendor_id", AS_HEX},
    {32, 16, "DeviceID", "device_id", AS_HEX},
    END_OF_ROWS,
};

/* From here on, offsets count from the start of DataDetails. */
static const field_row gid_rows[] = {{48, 128, "GIDADDR", "gid", AS_GID, KEPT(gid)}, END_OF_ROWS};

static const field_row link_state_rows[] = {{0, 16, "LIDADDR", "lid", AS_DEC, KEPT(lid)},
                                            END_OF_ROWS};

static const field_row threshold_rows[] = {
    {16, 16, "LIDADDR", "lid", AS_DEC, KEPT(lid)},
    {32, 8, "PORTNO", "port", AS_DEC, KEPT(port)},
    END_OF_ROWS,
};

static const field_flag change_flags[] = {
    {0, "NodeDescription", "node_description"},
    {1, "LinkWidthEnabled", "link_width_enabled"},
    {2, "LinkSpeedEnabled", "link_speed_enabled"},
    {3, "SM priority", "sm_priority"},
    {4, "HierarchyInfo", "hierarchy_info"},
    {5, "CapabilityMask2", "capability_mask2"},
    {0},
};

static const field_row local_change_rows[] = {
    {16, 16, "LIDADDR", "lid", AS_DEC, KEPT(lid)},
    {47, 1, "OtherLocalChanges", "other_local_changes", AS_BOOL},
    {48, 32, "CAPABILITYMASK", "capability_mask", AS_FLAGS(capability_mask_flags)},
    {80, 16, "ChangeFlags", "change_flags", AS_FLAGS(change_flags)},
    {96, 16, "CAPABILITYMASK2", "capability_mask2", AS_FLAGS(capability_mask2_flags)},
    END_OF_ROWS,
};

static const field_row system_guid_rows[] = {
    {16, 16, "LIDADDR", "lid", AS_DEC, KEPT(lid)},
    {48, 64, "SYSTEMIMAGEGUID", "system_image_guid", AS_HEX},
    END_OF_ROWS,
};

static const field_row bad_m_key_rows[] = {
    {16, 16, "LIDADDR", "lid", AS_DEC, KEPT(lid)},
    {32, 16, "DRSLID", "dr_slid", AS_DEC},
    {48, 8, "METHOD", "method", AS_HEX_ENUM(method_names)},
    {64, 16, "ATTRIBUTEID", "attr_id", AS_HEX},
    {80, 32, "ATTRIBUTEMODIFIER", "attr_mod", AS_HEX},
    {112, 64, "MKEY", "m_key", AS_HEX, .secret = true},
    {184, 1, "DRNotice", "dr_notice", AS_BOOL},
    {185, 1, "DRPathTruncated", "dr_path_truncated", AS_BOOL},
    {186, 6, "DRHopCount", "dr_hop_count", AS_DEC},
    {192, 240, "DRNoticeReturnPath", "dr_return_path", AS_BYTES},
    END_OF_ROWS,
};

static const field_row offender_rows[] = {
    {16, 16, "LIDADDR1", "lid1", AS_DEC, KEPT(lid)},
    {32, 16, "LIDADDR2", "lid2", AS_DEC, KEPT(other_lid)},
    END_OF_ROWS,
};

static const field_row packet_rows[] = {
    {0, 4, "SL", "sl", AS_DEC},
    {8, 24, "QP1", "qp1", AS_HEX},
    {40, 24, "QP2", "qp2", AS_HEX},
    {64, 128, "GIDADDR1", "gid1", AS_GID},
    {192, 128, "GIDADDR2", "gid2", AS_GID},
    END_OF_ROWS,
};

static const field_row bad_key_rows[] = {
    {0, 48, AS_GROUP(offender_rows), KEEP_ROWS},
    {48, 32, "KEY", "key", AS_HEX, KEPT(key), .secret = true},
    {80, 320, AS_GROUP(packet_rows)},
    END_OF_ROWS,
};

static const field_row switch_bad_key_rows[] = {
    {0, 16, "DataValid", "data_valid", AS_HEX},
    {0, 48, AS_GROUP(offender_rows), KEEP_ROWS},
    {48, 16, "PKEY", "p_key", AS_HEX, KEPT(key)},
    {64, 320, AS_GROUP(packet_rows)},
    {384, 16, "SWLIDADDR", "switch_lid", AS_DEC},
    {400, 8, "PORTNO", "port", AS_DEC},
    END_OF_ROWS,
};

#define NOTICE(list)                                                                               \
    {                                                                                              \
        "ibmad.notice", .rows = (list)                                                             \
    }

layout notice_layout = NOTICE(notice_rows);
static layout generic_layout = NOTICE(generic_rows);
static layout vendor_layout = NOTICE(vendor_rows);

static struct {
    unsigned first, last;
    layout details;
} traps[] = {
    {64, 67, NOTICE(gid_rows)},
    {TRAP_LINK_STATE, TRAP_LINK_STATE, NOTICE(link_state_rows)},
    {TRAP_LINK_INTEGRITY, TRAP_FLOW_CONTROL, NOTICE(threshold_rows)},
    {144, 144, NOTICE(local_change_rows)},
    {145, 145, NOTICE(system_guid_rows)},
    {TRAP_BAD_M_KEY, TRAP_BAD_M_KEY, NOTICE(bad_m_key_rows)},
    {TRAP_BAD_P_KEY, TRAP_BAD_Q_KEY, NOTICE(bad_key_rows)},
    {TRAP_SWITCH_BAD_P_KEY, TRAP_SWITCH_BAD_P_KEY, NOTICE(switch_bad_key_rows)},
};

static const char *trap_text(wmem_allocator_t *scope, const notice_values *values)
{
    unsigned number = (unsigned)values->number.number;
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");

    wmem_strbuf_append_printf(text, "trap %u, %s", number,
                              val_to_str_const(number, trap_names, "unknown"));
    if (values->lid.seen)
        wmem_strbuf_append_printf(text, ", LID %u", (unsigned)values->lid.number);
    if (values->other_lid.seen)
        wmem_strbuf_append_printf(text, " to LID %u", (unsigned)values->other_lid.number);
    if (values->port.seen)
        wmem_strbuf_append_printf(text, " port %u", (unsigned)values->port.number);
    if (values->gid.seen) {
        address gid;
        set_address(&gid, AT_IPv6, (int)values->gid.length, values->gid.bytes);
        wmem_strbuf_append_printf(text, ", %s", address_to_str(scope, &gid));
    }
    return wmem_strbuf_get_str(text);
}

static notice_values read_notice(const field_span *span, proto_tree *tree)
{
    notice_values values = {0};
    field_span details = *span;

    layout_dissect(&notice_layout, span, NULL, &values);
    layout_dissect(values.generic.number ? &generic_layout : &vendor_layout, span, tree, &values);
    if (!values.number.seen)
        return values;

    details.offset += DETAILS_OFFSET;
    details.length =
        span->length > DETAILS_OFFSET ? MIN(span->length - DETAILS_OFFSET, DETAILS_SIZE) : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(traps); i++) {
        if (values.number.number >= traps[i].first && values.number.number <= traps[i].last)
            layout_dissect(&traps[i].details, &details, tree, &values);
    }
    return values;
}

void explain_notice(mad_decoder *decoder, const field_span *span, proto_tree *tree)
{
    notice_values values = read_notice(span, tree);

    if (values.number.seen)
        decoder->remark = trap_text(decoder->pinfo->pool, &values);
}

void notice_keep_details(mad_decoder *decoder, const field_span *span)
{
    /* A TrapRepress only echoes its Trap. */
    if (decoder->mad.header.method.number != METHOD_TRAP)
        decoder->mad.values = NULL;
    if (decoder->mad.values)
        decoder->values->notice = read_notice(span, NULL);
}

void notice_register(void)
{
    layout_register(proto_ibmad, &generic_layout);
    layout_register(proto_ibmad, &vendor_layout);
    for (size_t i = 0; i < G_N_ELEMENTS(traps); i++)
        layout_register(proto_ibmad, &traps[i].details);
}
