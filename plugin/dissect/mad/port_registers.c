/* NVIDIA's registers that describe a port: its state and cable (PDDR), its bit errors (PPCNT) and
 * its speeds (PTYS). Fields have the names of mstflint's register_access_table.adb.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "register_pages.h"

#include <math.h>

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

#define LOCAL_PORT 8, 8, "Local port", "local_port", AS_DEC, KEPT(port)
#define PORT_HIGH_BITS 18, 2, "Local port, bits 9 and 8", "lp_msb", AS_DEC
#define NUMBERING 16, 2, "Port numbering", "pnat", AS_ENUM(numberings)

static int hf_ber[BER_KINDS] = {UNREGISTERED, UNREGISTERED, UNREGISTERED};

static const value_string numberings[] = {{0, "Local"}, {1, "InfiniBand"}, {0, NULL}};

static const field_flag speeds[] = {
    {0, "SDR", "sdr"},     {1, "DDR", "ddr"}, {2, "QDR", "qdr"},
    {3, "FDR10", "fdr10"}, {4, "FDR", "fdr"}, {5, "EDR", "edr"},
    {6, "HDR", "hdr"},     {7, "NDR", "ndr"}, {0},
};

static const field_flag widths[] = {{0, "1x", "x1"}, {1, "2x", "x2"},   {2, "4x", "x4"},
                                    {3, "8x", "x8"}, {4, "12x", "x12"}, {0}};

const field_flag register_protocols[] = {{0, "InfiniBand", "ib"}, {2, "Ethernet", "ethernet"}, {0}};

static const field_row ptys_select_rows[] = {
    {LOCAL_PORT},
    {PORT_HIGH_BITS},
    {29, 3, "Protocols", "proto_mask", AS_FLAGS(register_protocols)},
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
    pddr_pages_register();
    for (size_t i = 0; i < G_N_ELEMENTS(registers); i++)
        layout_register(proto_ibmad, &registers[i].select);
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        layout_register(proto_ibmad, &pages[i].table);
}
