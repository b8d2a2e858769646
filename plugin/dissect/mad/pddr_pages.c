/* The pages of the register PDDR: a port's state, its cable, and why its link went down.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "register_pages.h"

#include "base/text.h"

#include <stdio.h>

static const value_string manager_states[] = {
    {0, "Disabled"},   {1, "Open port"}, {2, "Polling"},    {3, "Active"},
    {4, "Close port"}, {5, "Phy up"},    {7, "Rx disable"}, {0, NULL},
};

static const value_string fec_modes[] = {
    {0, "No FEC"},
    {1, "Firecode"},
    {2, "RS(528,514)"},
    {3, "RS(271,257)"},
    {6, "RS(544,514), interleaved"},
    {7, "RS(544,514)"},
    {11, "RS(544,514), interleaved, with retransmission"},
    {12, "RS(544,514) with retransmission"},
    {13, "RS(271,257) with retransmission"},
    {0, NULL},
};

const field_row operation_rows[] = {
    {8, 4, "Protocol active", "proto_active", AS_FLAGS(register_protocols)},
    {32, 8, "State", "phy_mngr_fsm_state", AS_ENUM(manager_states)},
    {160, 32, "Link active", "link_active", AS_HEX,
     .blurb = "On InfiniBand, PTYS's masks of the width and then of the speed"},
    {224, 16, "FEC active", "fec_mode_active", AS_ENUM(fec_modes)},
    END_OF_ROWS,
};

/* A MAD may end before the message's field does, so explain_troubleshooting() adds the message. */
const field_row troubleshooting_rows[] = {
    {16, 16, "Group of the status", "group_opcode", AS_DEC},
    {32, 32, "Status", "status_opcode", AS_DEC},
    END_OF_ROWS,
};
#define MESSAGE_OFFSET 12U
static int hf_message = UNREGISTERED;

static const value_string cable_types[] = {
    {0, "Unidentified"},
    {1, "Active cable"},
    {2, "Optical module"},
    {3, "Passive copper cable"},
    {4, "Cable unplugged"},
    {5, "Twisted pair"},
    {0, NULL},
};

static const value_string cable_forms[] = {
    {0, "QSFP28"},    {1, "QSFP+"},  {2, "SFP28 or SFP+"}, {3, "QSA"},
    {4, "Backplane"}, {5, "SFP-DD"}, {6, "QSFP-DD"},       {7, "QSFP CMIS"},
    {8, "OSFP"},      {9, "C2C"},    {10, "DSFP"},         {11, "QSFP split cable"},
    {0, NULL},
};

static void describe_temperature(char *text, size_t size, uint64_t value)
{
    snprintf(text, size, "%d °C", (int16_t)value / 256);
}

const field_row module_rows[] = {
    {32, 4, "Cable type", "cable_type", AS_ENUM(cable_types)},
    {40, 8, "Cable length", "cable_length", AS_DEC,
     .blurb = "In metres; a CMIS module has a multiplier in the top two bits"},
    {48, 8, "Form", "cable_identifier", AS_ENUM(cable_forms)},
    {160, 128, "Vendor", "vendor_name", AS_TEXT, KEPT(vendor)},
    {288, 128, "Part number", "vendor_pn", AS_TEXT, KEPT(part)},
    {448, 32, "Module firmware", "fw_version", AS_HEX},
    {480, 128, "Serial number", "vendor_sn", AS_TEXT, KEPT(serial)},
    {608, 16, "Temperature", "temperature", AS_SIGNED, .describe = describe_temperature,
     .blurb = "In units of 1/256 °C"},
    {624, 16, "Voltage", "voltage", AS_DEC, .blurb = "In units of 100 uV"},
    {640, 16, "Power received", "rx_power", EACH_LANE, .blurb = "See module_info_ext for the unit"},
    {768, 16, "Power sent", "tx_power", EACH_LANE, .blurb = "See module_info_ext for the unit"},
    {896, 16, "Laser bias", "tx_bias", EACH_LANE, .blurb = "In units of 2 uA"},
    {1200, 16, "Wavelength", "wavelength", AS_DEC, .blurb = "In nanometres"},
    END_OF_ROWS,
};

static const value_string blames[] = {
    {0, "Unknown"}, {1, "Local phy"}, {2, "Remote phy"}, {0, NULL}};

static const value_string down_reasons[] = {
    {0, "No link down indication"},
    {1, "Unknown reason"},
    {2, "High SER or high BER"},
    {3, "Block lock loss"},
    {4, "Alignment loss"},
    {5, "FEC sync loss"},
    {6, "PLL lock loss"},
    {7, "FIFO overflow"},
    {8, "False SKIP condition"},
    {9, "Minor error threshold exceeded"},
    {10, "Physical layer retransmission timeout"},
    {11, "Heartbeat errors"},
    {12, "Link layer credit monitoring watchdog"},
    {13, "Link layer integrity threshold exceeded"},
    {14, "Link layer buffer overrun"},
    {15, "Down by outband command with healthy link"},
    {16, "Down by outband command for link with high BER"},
    {17, "Down by inband command with healthy link"},
    {18, "Down by inband command for link with high BER"},
    {19, "Down by verification GW"},
    {20, "Received remote fault"},
    {21, "Received TS1"},
    {22, "Down by management command"},
    {23, "Cable was unplugged"},
    {24, "Cable access issue"},
    {25, "Thermal shutdown"},
    {26, "Current issue"},
    {27, "Power budget"},
    {0, NULL},
};

const field_row link_down_rows[] = {
    {28, 4, "Receiver that took the link down", "down_blame", AS_ENUM(blames)},
    {56, 8, "Local reason", "local_reason_opcode", AS_ENUM(down_reasons), KEPT(reason)},
    {88, 8, "Remote reason", "remote_reason_opcode", AS_ENUM(down_reasons)},
    {120, 8, "End-to-end reason", "e2e_reason_opcode", AS_DEC,
     .blurb = "A local reason, or a remote one plus 100"},
    END_OF_ROWS,
};

void explain_troubleshooting(register_page *page)
{
    const field_span *span = &page->span;
    unsigned start = span->offset + MESSAGE_OFFSET;
    unsigned end = span->offset + span->length;

    if (start >= end || end > tvb_captured_length(span->tvb))
        return;

    int length = (int)(end - start);
    const char *text =
        text_from_bytes(page->scope, tvb_get_ptr(span->tvb, (int)start, length), end - start);
    proto_tree_add_string(page->tree, hf_message, span->tvb, (int)start, length, text);
    wmem_strbuf_append_printf(page->remark, ": %s", text);
}

static const char *trimmed(const register_page *page, const field_value *text)
{
    return g_strstrip(text_from_bytes(page->scope, text->bytes, text->length));
}

void explain_module(register_page *page)
{
    const register_values *values = &page->values;

    if (values->serial.seen)
        wmem_strbuf_append_printf(page->remark, ": %s %s, serial number %s",
                                  trimmed(page, &values->vendor), trimmed(page, &values->part),
                                  trimmed(page, &values->serial));
}

void explain_link_down(register_page *page)
{
    if (page->values.reason.seen)
        wmem_strbuf_append_printf(page->remark, ": %s",
                                  val_to_str(page->scope, (uint32_t)page->values.reason.number,
                                             down_reasons, "unknown reason %u"));
}

void pddr_pages_register(void)
{
    static hf_register_info hf[] = {
        {&hf_message,
         {"Message", "ibmad.pddr.status_message", FT_STRING, BASE_NONE, NULL, 0,
          "The firmware's words for the status, as far as the MAD holds them", HFILL}},
    };

    proto_register_field_array(proto_ibmad, hf, G_N_ELEMENTS(hf));
}
