/* Shows the entries of a forwarding block with their LIDs, and the nodes that have them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_tree.h"

#include "checks/analysis.h"
#include "model/fabric/forwarding.h"

static int hf_lid = UNREGISTERED, hf_port = UNREGISTERED, hf_node = UNREGISTERED;
static int ett_entries = UNREGISTERED, ett_entry = UNREGISTERED;

static void add_entry(const mad_decoder *decoder, proto_tree *tree, unsigned lid, unsigned port,
                      const char *name)
{
    int offset = (int)(SMP_DATA_OFFSET + lid % LIDS_IN_BLOCK);
    proto_item *item = proto_tree_add_uint(tree, hf_lid, decoder->tvb, offset, 1, lid);

    proto_item_set_generated(item);
    if (name)
        proto_item_append_text(item, " (%s)", name);
    if (port == NO_ROUTE)
        proto_item_append_text(item, ", no route");
    else
        proto_item_append_text(item, ", by port %u", port);

    tree = proto_item_add_subtree(item, ett_entry);
    proto_tree_add_uint(tree, hf_port, decoder->tvb, offset, 1, port);
    if (name)
        proto_item_set_generated(proto_tree_add_string(tree, hf_node, decoder->tvb, 0, 0, name));
}

void forwarding_tree_add(const mad_decoder *decoder)
{
    const mad_summary *mad = &decoder->mad;
    uint64_t number = mad->header.attr_mod.number;

    if (mad->kind != ATTRIBUTE_LINEAR_TABLE || !mad->values || number >= LINEAR_BLOCKS)
        return;

    const block_names *names = block_names_in(file_analysis.fabric, (unsigned)number, mad->frame);
    proto_tree *tree = proto_tree_add_subtree(decoder->tree, decoder->tvb, SMP_DATA_OFFSET,
                                              LIDS_IN_BLOCK, ett_entries, NULL, "Entries in use");
    for (unsigned i = 0; i < LIDS_IN_BLOCK; i++) {
        unsigned port = mad->values->table.entries.bytes[i];
        const char *name = names ? names->names[i] : NULL;

        if (name || port != NO_ROUTE)
            add_entry(decoder, tree, (unsigned)number * LIDS_IN_BLOCK + i, port, name);
    }
}

void forwarding_tree_register(void)
{
    static hf_register_info fields[] = {
        {&hf_lid,
         {"LID", "ibmad.lft.entry.lid", FT_UINT16, BASE_DEC, NULL, 0,
          "A LID of the block that has a route or belongs to a node", HFILL}},
        {&hf_port,
         {"Port", "ibmad.lft.entry.port", FT_UINT8, BASE_DEC, NULL, 0,
          "By which the switch sends that LID; 255 for no route", HFILL}},
        {&hf_node,
         {"Node", "ibmad.lft.entry.node", FT_STRING, BASE_NONE, NULL, 0,
          "The node that had that LID, as far as the capture had shown", HFILL}},
    };
    static int *subtrees[] = {&ett_entries, &ett_entry};

    proto_register_field_array(proto_ibmad, fields, G_N_ELEMENTS(fields));
    proto_register_subtree_array(subtrees, G_N_ELEMENTS(subtrees));
}
