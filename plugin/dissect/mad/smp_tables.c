/* Attributes that are one block of a table: GUIDs, VLs and forwarding.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#define FIRST_MULTICAST_LID 0xc000

static void describe_out_port(char *text, size_t size, uint64_t value)
{
    if (value == NO_ROUTE)
        g_strlcpy(text, "no route", size);
}

static const field_row guid_info_rows[] = {{0, 64, "GUID", "guid", AS_HEX, .count = 8},
                                           END_OF_ROWS};

static const field_row sl_to_vl_rows[] = {
    {0, 4, "VL", "vl", AS_DEC, KEEP(table_values, entries), .count = 16,
     .blurb = "One for each SL, from 0 to 15"},
    END_OF_ROWS,
};

static const field_row arbitration_entry_rows[] = {
    {4, 4, "VL", "vl", AS_DEC},
    {8, 8, "Weight", "weight", AS_DEC},
    END_OF_ROWS,
};

static const field_row vl_arbitration_rows[] = {
    {0, 16, AS_GROUP(arbitration_entry_rows), .count = 32},
    END_OF_ROWS,
};

static const field_row linear_table_rows[] = {
    {0, 8, "Port", "port", AS_DEC, .describe = describe_out_port, KEEP(table_values, entries),
     .count = LIDS_IN_BLOCK, .blurb = "One for each LID, from the block's first"},
    END_OF_ROWS,
};

static const field_row random_entry_rows[] = {
    {0, 16, "LID", "lid", AS_DEC},
    {16, 1, "Valid", "valid", AS_BOOL},
    {17, 3, "LMC", "lmc", AS_DEC},
    {24, 8, "Port", "port", AS_DEC},
    END_OF_ROWS,
};

static const field_row random_table_rows[] = {
    {0, 32, AS_GROUP(random_entry_rows), .count = 16},
    END_OF_ROWS,
};

static const field_row multicast_table_rows[] = {
    {0, 16, "PortMask", "port_mask", AS_HEX, .count = 32,
     .blurb = "One for each LID, from the block's first; bit 0 is the block's first port"},
    END_OF_ROWS,
};

layout guid_info_layout = {"ibmad.guidinfo", .rows = guid_info_rows};
layout sl_to_vl_layout = {"ibmad.sltovl", .rows = sl_to_vl_rows};
layout vl_arbitration_layout = {"ibmad.vlarb", .rows = vl_arbitration_rows};
layout linear_table_layout = {"ibmad.lft", .rows = linear_table_rows};
layout random_table_layout = {"ibmad.rft", .rows = random_table_rows};
layout multicast_table_layout = {"ibmad.mft", .rows = multicast_table_rows};

static const field *linear_first_lid, *multicast_first_lid, *multicast_first_port;

static void add_from_modifier(const mad_decoder *decoder, proto_tree *tree, const field *target,
                              uint64_t value)
{
    proto_item_set_generated(field_add_number(target, tree, decoder->tvb, 20, 4, value));
}

void explain_linear_table(mad_decoder *decoder, const field_span *span _U_, proto_tree *tree)
{
    unsigned first = (decoder->mad.header.attr_mod.number & 0xffff) * LIDS_IN_BLOCK;

    add_from_modifier(decoder, tree, linear_first_lid, first);
    decoder->remark =
        wmem_strdup_printf(decoder->pinfo->pool, "LIDs %u to %u", first, first + LIDS_IN_BLOCK - 1);
}

void explain_multicast_table(mad_decoder *decoder, const field_span *span _U_, proto_tree *tree)
{
    uint64_t modifier = decoder->mad.header.attr_mod.number;

    add_from_modifier(decoder, tree, multicast_first_lid,
                      FIRST_MULTICAST_LID + (modifier & 0x1ff) * 32);
    add_from_modifier(decoder, tree, multicast_first_port, (modifier >> 28) * 16);
}

void smp_tables_register(void)
{
    static const field_row rows[] = {
        {0, 32, "First LID", "lft.first_lid", AS_DEC},
        {0, 16, "First LID", "mft.first_lid", AS_HEX},
        {0, 8, "First port", "mft.first_port", AS_DEC},
    };

    linear_first_lid = field_register(proto_ibmad, "ibmad", &rows[0]);
    multicast_first_lid = field_register(proto_ibmad, "ibmad", &rows[1]);
    multicast_first_port = field_register(proto_ibmad, "ibmad", &rows[2]);
}
