/* NVIDIA's registers that describe a port: its state and cable (PDDR), its bit errors (PPCNT) and
 * its speeds (PTYS). Fields have the names of mstflint's register_access_table.adb.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

#define PTYS 0x5004
#define PPCNT 0x5008
#define PDDR 0x5031
/* PDDR and PPCNT name a port and a page, and the page follows. */
#define PAGE_OFFSET 8U

enum {
    PAGE_OPERATION = 0,
    PAGE_TROUBLESHOOTING = 1,
    PAGE_MODULE = 3,
    PAGE_LINK_DOWN = 6,
    GROUP_PHYSICAL = 0x12,
    GROUP_STATISTICS = 0x16,
};

enum {
    BER_RAW,
    BER_EFFECTIVE,
    BER_SYMBOL,
    BER_KINDS
};

typedef struct {
    field_value port, page, vendor, part, serial, reason;
    field_value coefficient[BER_KINDS], magnitude[BER_KINDS];
} register_values;

#define KEPT(member) KEEP(register_values, member)
#define LOCAL_PORT 8, 8, "Local port", "local_port", AS_DEC, KEPT(port)
#define PORT_HIGH_BITS 18, 2, "Local port, bits 9 and 8", "lp_msb", AS_DEC
#define NUMBERING 16, 2, "Port numbering", "pnat", AS_ENUM(numberings)
#define EACH_LANE AS_DEC, .count = 8, .element = "lane"

static int hf_ber[BER_KINDS] = {UNREGISTERED, UNREGISTERED, UNREGISTERED};

static const value_string numberings[] = {{0, "Local"}, {1, "InfiniBand"}, {0, NULL}};

static const field_flag speeds[] = {
    {0, "SDR", "sdr"},     {1, "DDR", "ddr"}, {2, "QDR", "qdr"},
    {3, "FDR10", "fdr10"}, {4, "FDR", "fdr"}, {5, "EDR", "edr"},
    {6, "HDR", "hdr"},     {7, "NDR", "ndr"}, {0},
};

static const field_flag widths[] = {{0, "1x", "x1"}, {1, "2x", "x2"},   {2, "4x", "x4"},
                                    {3, "8x", "x8"}, {4, "12x", "x12"}, {0}};

static const field_flag protocols[] = {{0, "InfiniBand", "ib"}, {2, "Ethernet", "ethernet"}, {0}};

static const field_row ptys_select_rows[] = {
    {LOCAL_PORT},
    {PORT_HIGH_BITS},
    {29, 3, "Protocols", "proto_mask", AS_FLAGS(protocols)},
    END_OF_ROWS,
};

static const field_row ptys_rows[] = {
    {48, 16, "Data rate", "data_rate_oper", AS_DEC, .blurb = "In units of 100 Mb/s"},
    {128, 16, "Widths supported", "ib_link_width_capability", AS_FLAGS(widths)},
    {144, 16, "Speeds supported", "ib_proto_capability", AS_FLAGS(speeds)},
    {224, 16, "Widths enabled", "ib_link_width_admin", AS_FLAGS(widths)},
    {240, 16, "Speeds enabled", "ib_proto_admin", AS_FLAGS(speeds)},
    {320, 16, "Width active", "ib_link_width_oper", AS_FLAGS(widths)},
    {336, 16, "Speed active", "ib_proto_oper", AS_FLAGS(speeds)},
    END_OF_ROWS,
};

static const value_string page_names[] = {
    {PAGE_OPERATION, "Operational info"},
    {PAGE_TROUBLESHOOTING, "Troubleshooting info"},
    {PAGE_MODULE, "Module info"},
    {PAGE_LINK_DOWN, "Link down info"},
    {0, NULL},
};

static const value_string power_units[] = {{0, "dBm"}, {1, "uW"}, {0, NULL}};

static const field_row pddr_select_rows[] = {
    {LOCAL_PORT},
    {NUMBERING},
    {PORT_HIGH_BITS},
    {33, 2, "Unit of optical power", "module_info_ext", AS_ENUM(power_units)},
    {56, 8, "Page", "page_select", AS_ENUM(page_names), KEPT(page)},
    END_OF_ROWS,
};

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

static const field_row operation_rows[] = {
    {8, 4, "Protocol active", "proto_active", AS_FLAGS(protocols)},
    {32, 8, "State", "phy_mngr_fsm_state", AS_ENUM(manager_states)},
    {160, 32, "Link active", "link_active", AS_HEX,
     .blurb = "On InfiniBand, PTYS's masks of the width and then of the speed"},
    {224, 16, "FEC active", "fec_mode_active", AS_ENUM(fec_modes)},
    END_OF_ROWS,
};

/* A MAD may end before the message's field does, so explain_troubleshooting() adds the message. */
static const field_row troubleshooting_rows[] = {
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

static const field_row module_rows[] = {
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

static const field_row link_down_rows[] = {
    {28, 4, "Receiver that took the link down", "down_blame", AS_ENUM(blames)},
    {56, 8, "Local reason", "local_reason_opcode", AS_ENUM(down_reasons), KEPT(reason)},
    {88, 8, "Remote reason", "remote_reason_opcode", AS_ENUM(down_reasons)},
    {120, 8, "End-to-end reason", "e2e_reason_opcode", AS_DEC,
     .blurb = "A local reason, or a remote one plus 100"},
    END_OF_ROWS,
};

static const value_string group_names[] = {
    {GROUP_PHYSICAL, "Physical layer counters"},
    {GROUP_STATISTICS, "Physical layer statistical counters"},
    {0, NULL},
};

static const field_row ppcnt_select_rows[] = {
    {LOCAL_PORT},
    {NUMBERING},
    {PORT_HIGH_BITS},
    {26, 6, "Group", "grp", AS_HEX_ENUM(group_names), KEPT(page)},
    {32, 1, "Clear", "clr", AS_BOOL},
    END_OF_ROWS,
};

#define SINCE_CLEAR                                                                                \
    0, 64, "Time since the last clear", "time_since_last_clear", AS_DEC, .blurb = "In milliseconds"

static const field_row physical_rows[] = {
    {SINCE_CLEAR},
    {64, 64, "Symbol errors", "symbol_errors", AS_DEC},
    {128, 64, "Sync header errors", "sync_headers_errors", AS_DEC},
    {960, 64, "RS-FEC corrected blocks", "rs_fec_corrected_blocks", AS_DEC},
    {1024, 64, "RS-FEC uncorrectable blocks", "rs_fec_uncorrectable_blocks", AS_DEC},
    {1088, 64, "RS-FEC blocks with no errors", "rs_fec_no_errors_blocks", AS_DEC},
    {1216, 64, "RS-FEC corrected symbols", "rs_fec_corrected_symbols_total", AS_DEC},
    /* From the kernel's mlx5_ifc.h */
    {1536, 32, "Times that the link went down", "link_down_events", AS_DEC},
    {1568, 32, "Times that the link recovered", "successful_recovery_events", AS_DEC},
    END_OF_ROWS,
};

static const field_row statistics_rows[] = {
    {SINCE_CLEAR},
    {64, 64, "Bits received", "phy_received_bits", AS_DEC},
    {128, 64, "Symbol errors", "phy_symbol_errors", AS_DEC},
    {192, 64, "Bits corrected", "phy_corrected_bits", AS_DEC},
    {256, 64, "Raw errors", "phy_raw_errors", EACH_LANE},
    {784, 8, "Raw BER magnitude", "raw_ber_magnitude", AS_DEC, KEPT(magnitude[BER_RAW])},
    {796, 4, "Raw BER coefficient", "raw_ber_coef", AS_DEC, KEPT(coefficient[BER_RAW])},
    {816, 8, "Effective BER magnitude", "effective_ber_magnitude", AS_DEC,
     KEPT(magnitude[BER_EFFECTIVE])},
    {828, 4, "Effective BER coefficient", "effective_ber_coef", AS_DEC,
     KEPT(coefficient[BER_EFFECTIVE])},
    {848, 8, "Symbol BER magnitude", "symbol_ber_magnitude", AS_DEC, KEPT(magnitude[BER_SYMBOL])},
    {860, 4, "Symbol BER coefficient", "symbol_fec_ber_coef", AS_DEC,
     KEPT(coefficient[BER_SYMBOL])},
    {992, 64, "Effective errors", "phy_effective_errors", AS_DEC},
    END_OF_ROWS,
};

/* A page being decoded, and the Info column's words for it so far. */
typedef struct {
    field_span span;
    proto_tree *tree;
    register_values values;
    wmem_allocator_t *scope;
    wmem_strbuf_t *remark;
} register_page;

static void explain_troubleshooting(register_page *page)
{
    const field_span *span = &page->span;
    unsigned start = span->offset + MESSAGE_OFFSET;
    unsigned end = MIN(span->offset + span->length, tvb_captured_length(span->tvb));

    if (start >= end)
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

static void explain_module(register_page *page)
{
    const register_values *values = &page->values;

    if (values->serial.seen)
        wmem_strbuf_append_printf(page->remark, ": %s %s, serial number %s",
                                  trimmed(page, &values->vendor), trimmed(page, &values->part),
                                  trimmed(page, &values->serial));
}

static void explain_link_down(register_page *page)
{
    if (page->values.reason.seen)
        wmem_strbuf_append_printf(page->remark, ": %s",
                                  val_to_str(page->scope, (uint32_t)page->values.reason.number,
                                             down_reasons, "unknown reason %u"));
}

static void explain_statistics(register_page *page)
{
    static const char *const names[BER_KINDS] = {": raw", ", effective", ", symbol"};

    for (unsigned i = 0; i < BER_KINDS && page->values.coefficient[i].seen; i++) {
        unsigned coefficient = (unsigned)page->values.coefficient[i].number;
        unsigned magnitude = (unsigned)page->values.magnitude[i].number;

        /* Firmware that does not work out a rate leaves both numbers 0. */
        if (!coefficient && !magnitude)
            return;
        proto_item_set_generated(proto_tree_add_double(page->tree, hf_ber[i], page->span.tvb, 0, 0,
                                                       coefficient / pow(10, magnitude)));
        wmem_strbuf_append_printf(page->remark, "%s BER %uE-%u", names[i], coefficient, magnitude);
    }
}

static struct {
    unsigned id, page_offset;
    layout select;
} registers[] = {
    {PTYS, 0, {"ibmad.ptys", .rows = ptys_select_rows}},
    {PDDR, PAGE_OFFSET, {"ibmad.pddr", .rows = pddr_select_rows}},
    {PPCNT, PAGE_OFFSET, {"ibmad.ppcnt", .rows = ppcnt_select_rows}},
};

static struct {
    unsigned id, page;
    layout table;
    void (*explain)(register_page *page);
} pages[] = {
    {PTYS, 0, {"ibmad.ptys", .rows = ptys_rows}, NULL},
    {PDDR, PAGE_OPERATION, {"ibmad.pddr", .rows = operation_rows}, NULL},
    {PDDR,
     PAGE_TROUBLESHOOTING,
     {"ibmad.pddr", .rows = troubleshooting_rows},
     explain_troubleshooting},
    {PDDR, PAGE_MODULE, {"ibmad.pddr", .rows = module_rows}, explain_module},
    {PDDR, PAGE_LINK_DOWN, {"ibmad.pddr", .rows = link_down_rows}, explain_link_down},
    {PPCNT, GROUP_PHYSICAL, {"ibmad.ppcnt", .rows = physical_rows}, NULL},
    {PPCNT, GROUP_STATISTICS, {"ibmad.ppcnt", .rows = statistics_rows}, explain_statistics},
};

static bool add_page(unsigned id, register_page *page)
{
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++) {
        if (pages[i].id != id || pages[i].page != page->values.page.number)
            continue;
        layout_dissect(&pages[i].table, &page->span, page->tree, &page->values);
        if (pages[i].explain)
            pages[i].explain(page);
        return true;
    }
    return false;
}

bool port_register_add(mad_decoder *decoder, unsigned id, const field_span *span, proto_tree *tree,
                       bool whole)
{
    wmem_allocator_t *scope = decoder->pinfo->pool;
    register_page page = {*span, tree, .scope = scope,
                          .remark = wmem_strbuf_new(scope, decoder->remark)};
    size_t i = 0;

    while (i < G_N_ELEMENTS(registers) && registers[i].id != id)
        i++;
    if (i == G_N_ELEMENTS(registers) || span->length < PAGE_OFFSET)
        return false;
    if (layout_dissect(&registers[i].select, span, tree, &page.values) < registers[i].select.size)
        return true;
    wmem_strbuf_append_printf(page.remark, " local port %u", (unsigned)page.values.port.number);
    page.span.offset += registers[i].page_offset;
    page.span.length -= registers[i].page_offset;
    if (whole && !add_page(id, &page))
        mad_add_bytes(decoder, &page.span);
    decoder->remark = wmem_strbuf_get_str(page.remark);
    return true;
}

void port_registers_register(void)
{
    static hf_register_info hf[] = {
        {&hf_message,
         {"Message", "ibmad.pddr.status_message", FT_STRING, BASE_NONE, NULL, 0,
          "The firmware's words for the status, as far as the MAD holds them", HFILL}},
        {&hf_ber[BER_RAW],
         {"Raw BER", "ibmad.ppcnt.raw_ber", FT_DOUBLE, BASE_NONE, NULL, 0,
          "The bit error rate before FEC", HFILL}},
        {&hf_ber[BER_EFFECTIVE],
         {"Effective BER", "ibmad.ppcnt.effective_ber", FT_DOUBLE, BASE_NONE, NULL, 0,
          "The bit error rate after FEC", HFILL}},
        {&hf_ber[BER_SYMBOL],
         {"Symbol BER", "ibmad.ppcnt.symbol_ber", FT_DOUBLE, BASE_NONE, NULL, 0,
          "The bit error rate after FEC and the link's own retransmission", HFILL}},
    };

    proto_register_field_array(proto_ibmad, hf, G_N_ELEMENTS(hf));
    for (size_t i = 0; i < G_N_ELEMENTS(registers); i++)
        layout_register(proto_ibmad, &registers[i].select);
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        layout_register(proto_ibmad, &pages[i].table);
}
