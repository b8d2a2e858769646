/* Shows which of a port's counters rose between its readings.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_tree.h"

#include <inttypes.h>

static int hf_first = UNREGISTERED, hf_rose = UNREGISTERED, hf_rise = UNREGISTERED;
static int ett_rose = UNREGISTERED;

void host_tree_add(tvbuff_t *tvb, const packet_info *pinfo, proto_tree *tree,
                   const host_state_model *model, const host_record *record)
{
    const port_facts *now = &record->port;

    if (!tree || !now->number.seen)
        return;

    const port_state *port =
        port_state_of(model, record->host, record->device, (uint32_t)now->number.number);
    if (!port || !port->first || port->first->in >= pinfo->num)
        return;
    proto_item_set_generated(proto_tree_add_uint(tree, hf_first, tvb, 0, 0, port->first->in));
    for (unsigned i = 0; i < now->counter_count; i++) {
        const counter_facts *after = &now->counters[i];
        const counter_facts *before = port_counter(&port->first->facts, after->name);

        if (!before || before->group != after->group || after->value <= before->value)
            continue;

        uint64_t rise = after->value - before->value;
        proto_item *item = proto_tree_add_string(tree, hf_rose, tvb, 0, 0, after->name);
        proto_item_append_text(item, ", by %" PRIu64, rise);
        proto_item_set_generated(item);
        proto_item_set_generated(proto_tree_add_uint64(proto_item_add_subtree(item, ett_rose),
                                                       hf_rise, tvb, 0, 0, rise));
    }
}

void host_tree_register(int proto)
{
    static hf_register_info hf[] = {
        {&hf_first,
         {"First read in", "rdmahost.port.first_in", FT_FRAMENUM, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_rose,
         {"Counter that rose", "rdmahost.counter.rose", FT_STRING, BASE_NONE, NULL, 0,
          "Since the port's first reading. Other programs move a port's counters too", HFILL}},
        {&hf_rise, {"Rise", "rdmahost.counter.rise", FT_UINT64, BASE_DEC, NULL, 0, NULL, HFILL}},
    };
    int *ett[] = {&ett_rose};

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
}
