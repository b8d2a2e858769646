/* Flow steering: rules, their specifications, and flow actions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

#define SPECS_AT 24
#define SPEC_HEADER_SIZE 8
#define INNER 0x100

static const value_string rule_types[] = {
    {0, "NORMAL"}, {1, "ALL_DEFAULT"}, {2, "MC_DEFAULT"}, {3, "SNIFFER"}, {0, NULL},
};

static const field_flag rule_flags[] = {
    {1, "DONT_TRAP", "dont_trap"},
    {2, "EGRESS", "egress"},
    {0},
};

static const value_string spec_types[] = {
    {0x20, "ETH"},
    {0x22, "IB"},
    {0x30, "IPV4"},
    {0x31, "IPV6"},
    {0x34, "ESP"},
    {0x40, "TCP"},
    {0x41, "UDP"},
    {0x50, "VXLAN_TUNNEL"},
    {0x51, "GRE"},
    {0x60, "MPLS"},
    {0x120, "Inner ETH"},
    {0x130, "Inner IPV4"},
    {0x131, "Inner IPV6"},
    {0x134, "Inner ESP"},
    {0x140, "Inner TCP"},
    {0x141, "Inner UDP"},
    {0x160, "Inner MPLS"},
    {0x1000, "ACTION_TAG"},
    {0x1001, "ACTION_DROP"},
    {0x1002, "ACTION_HANDLE"},
    {0x1003, "ACTION_COUNT"},
    {0, NULL},
};

static const field_flag esp_flags[] = {
    {0, "FULL_OFFLOAD", "full_offload"},
    {1, "TRANSPORT", "transport"},
    {2, "ENCRYPT", "encrypt"},
    {3, "ESN_NEW_WINDOW", "esn_new_window"},
    {0},
};

static const value_string key_types[] = {
    {0, "AES_GCM"},
    {0, NULL},
};

static const value_string replay_types[] = {
    {0, "NONE"},
    {1, "BMP"},
    {0, NULL},
};

/* A filter is a value and then a mask, which are laid out alike. An action is neither. */
typedef struct {
    uint32_t type;
    bool is_action;
    const field_row *rows;
    layout value, mask;
} spec_kind;

static const field_row port_rows[] = {
    {AT(0, 2), "Destination port", "dst_port", AS_DEC, .network = true},
    {AT(2, 2), "Source port", "src_port", AS_DEC, .network = true},
    END_OF_ROWS,
};

/* clang-format off */
static spec_kind spec_kinds[] = {
    {0x20, ROWS(
        {AT(0, 6), "Destination", "eth.dst_mac", AS_MAC},
        {AT(6, 6), "Source", "eth.src_mac", AS_MAC},
        {AT(12, 2), "Ethertype", "eth.ether_type", AS_HEX, .network = true},
        {AT(14, 2), "VLAN tag", "eth.vlan_tag", AS_HEX, .network = true})},
    {0x30, ROWS(
        {AT(0, 4), "Source", "ipv4.src_ip", AS_IPV4},
        {AT(4, 4), "Destination", "ipv4.dst_ip", AS_IPV4},
        {AT(8, 1), "Protocol", "ipv4.proto", AS_DEC},
        {AT(9, 1), "Type of service", "ipv4.tos", AS_HEX},
        {AT(10, 1), "Time to live", "ipv4.ttl", AS_DEC},
        {AT(11, 1), "Flags", "ipv4.flags", AS_HEX})},
    {0x31, ROWS(
        {AT(0, 16), "Source", "ipv6.src_ip", AS_GID},
        {AT(16, 16), "Destination", "ipv6.dst_ip", AS_GID},
        {AT(32, 4), "Flow label", "ipv6.flow_label", AS_HEX, .network = true},
        {AT(36, 1), "Next header", "ipv6.next_hdr", AS_DEC},
        {AT(37, 1), "Traffic class", "ipv6.traffic_class", AS_HEX},
        {AT(38, 1), "Hop limit", "ipv6.hop_limit", AS_DEC})},
    {0x34, ROWS(
        {AT(0, 4), "SPI", "esp.spi", AS_HEX},
        {AT(4, 4), "Sequence number", "esp.seq", AS_DEC})},
    {0x40, ROWS({AT(0, 4), NULL, "tcp", AS_GROUP(port_rows)})},
    {0x41, ROWS({AT(0, 4), NULL, "udp", AS_GROUP(port_rows)})},
    {0x50, ROWS({AT(0, 4), "Tunnel ID", "tunnel.tunnel_id", AS_DEC, .network = true})},
    {0x51, ROWS(
        {AT(0, 2), "Flags and version", "gre.c_ks_res0_ver", AS_HEX, .network = true},
        {AT(2, 2), "Protocol", "gre.protocol", AS_HEX, .network = true},
        {AT(4, 4), "Key", "gre.key", AS_HEX, .network = true})},
    {0x60, ROWS({AT(0, 4), "Label", "mpls.label", AS_HEX, .network = true})},
    {0x1000, true, ROWS({AT(0, 4), "Tag", "flow.tag_id", AS_HEX})},
    {0x1002, true, ROWS({AT(0, 4), FLOW_ACTION_HANDLE})},
    {0x1003, true, ROWS({AT(0, 4), COUNTERS_HANDLE})},
};

/* struct ib_uverbs_flow_spec_hdr */
static layout spec_header = {"uverbs.flow.spec", ROWS(
    {AT(0, 4), "Type", "type", AS_HEX_ENUM(spec_types)},
    {AT(4, 2), "Size", "size", AS_DEC})};
/* clang-format on */

static int hf_spec = UNREGISTERED;
static int hf_mask = UNREGISTERED;
static int ett_spec = UNREGISTERED;
static int ett_mask = UNREGISTERED;

static void register_specs(int proto)
{
    static hf_register_info hf[] = {
        {&hf_spec, {"Specification", "uverbs.flow.spec", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_mask, {"Mask", "uverbs.flow.mask", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
    };
    int *ett[] = {&ett_spec, &ett_mask};

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    layout_register(proto, &spec_header);
    for (spec_kind *kind = spec_kinds; kind < spec_kinds + G_N_ELEMENTS(spec_kinds); kind++) {
        kind->value = (layout){kind->is_action ? "uverbs" : "uverbs.flow", .rows = kind->rows};
        kind->mask = (layout){"uverbs.flow.mask", .rows = kind->rows};
        layout_register(proto, &kind->value);
        if (!kind->is_action)
            layout_register(proto, &kind->mask);
    }
}

static const spec_kind *find_kind(uint32_t type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spec_kinds); i++) {
        if (spec_kinds[i].type == (type & ~INNER))
            return &spec_kinds[i];
    }
    return NULL;
}

static void dissect_spec(decoding *d, const field_span *span, proto_tree *parent)
{
    uint32_t type = (uint32_t)span_number(span, 0, 4).number;
    const spec_kind *kind = find_kind(type);
    proto_tree *tree = add_subtree(parent, hf_spec, ett_spec, span);
    field_span body = span_from(span, SPEC_HEADER_SIZE);
    /* Filters have grown, so the kernel finds the mask by halving the size. */
    field_span value = span_slice(&body, 0, body.length / 2);
    field_span mask = span_from(&body, value.length);

    proto_item_append_text(tree, ": %s",
                           val_to_str(d->pinfo->pool, type, spec_types, "unknown (0x%x)"));
    layout_dissect(&spec_header, span, tree, NULL);
    if (!kind) {
        add_undecoded(tree, &body);
    } else if (kind->is_action) {
        layout_dissect(&kind->value, &body, tree, &d->summary);
    } else {
        layout_dissect(&kind->value, &value, tree, NULL);
        if (span_captured(&mask))
            layout_dissect(&kind->mask, &mask, add_subtree(tree, hf_mask, ett_mask, &mask), NULL);
    }
}

static void dissect_specs(decoding *d, const field_span *span, proto_tree *tree)
{
    field_span rest = span_from(span, SPECS_AT);

    for (uint64_t left = span_number(span, 16, 1).number; left > 0; left--) {
        field_value size = span_number(&rest, 4, 2);
        if (!size.seen && rest.length >= SPEC_HEADER_SIZE)
            return;
        if (size.number < SPEC_HEADER_SIZE || size.number > rest.length) {
            mark_malformed(d, tree, "A flow specification of %" PRIu64 " bytes, where %u remain",
                           size.number, rest.length);
            return;
        }
        field_span spec = span_slice(&rest, 0, size.number);
        dissect_spec(d, &spec, tree);
        rest = span_from(&rest, size.number);
    }
}

/* clang-format off */
static payload create = {SPECS_AT, .tail = dissect_specs, ROWS(
    {AT(0, 4), COMP_MASK},
    {AT(4, 4), QP_HANDLE},
    {AT(8, 4), "Type", "flow.type", AS_ENUM(rule_types)},
    {AT(12, 2), "Size of the specifications", "flow.size", AS_DEC},
    {AT(14, 2), "Priority", "flow.priority", AS_DEC},
    {AT(16, 1), "Specifications", "flow.num_of_specs", AS_DEC},
    {AT(19, 1), "Port", "flow.port", AS_DEC},
    {AT(20, 4), "Flags", "flow.flags", AS_FLAGS(rule_flags)})};

static payload by_handle = {8, ROWS(
    {AT(0, 4), COMP_MASK},
    {AT(4, 4), FLOW_HANDLE})};

static const command commands[] = {
    {EXTENDED | 50, "CREATE_FLOW", CREATES("create_flow", VERBS_FLOW), &create, &by_handle},
    {EXTENDED | 51, "DESTROY_FLOW", DESTROYS("destroy_flow", VERBS_FLOW), &by_handle},
    {0},
};

static payload esp = {24, "uverbs.flow_action.esp", ROWS(
    {AT(0, 4), "SPI", "spi", AS_HEX},
    {AT(4, 4), "Sequence number", "seq", AS_DEC},
    {AT(8, 4), "TFC padding", "tfc_pad", AS_DEC},
    {AT(12, 4), "Flags", "flags", AS_FLAGS(esp_flags)},
    {AT(16, 8), "Hard limit (packets)", "hard_limit_pkts", AS_DEC})};

static payload esp_key = {56, "uverbs.flow_action.esp", .title = "Key material", .secret = true,
    ROWS(
        {AT(0, 8), "IV", "iv", AS_HEX},
        {AT(8, 4), "IV algorithm", "iv_algo", AS_DEC},
        {AT(12, 4), "Salt", "salt", AS_HEX},
        {AT(16, 4), "ICV length", "icv_len", AS_DEC},
        {AT(20, 4), "Key length", "key_len", AS_DEC},
        {AT(24, 32), "AES key", "aes_key", AS_BYTES})};

static payload esp_encap = {24, "uverbs.flow_action.esp.encap", ROWS(
    {AT(0, 8), "Header's address", "val_ptr", AS_HEX},
    {AT(8, 8), "Next header's address", "next_ptr", AS_HEX},
    {AT(16, 2), "Header's length", "len", AS_DEC},
    {AT(18, 2), "Header's type", "type", AS_HEX})};

static payload esp_replay = {4, "uverbs.flow_action.esp",
    ROWS({AT(0, 4), "Replay window", "replay_size", AS_DEC})};

#define ESP_ATTRIBUTES                                                                             \
    {1, "FLOW_ACTION_ESP_ATTRS", IN_STRUCT(&esp)},                                                 \
        {2, "FLOW_ACTION_ESP_ESN",                                                                 \
         IN(4, "Extended sequence number", "flow_action.esp.esn", AS_DEC)},                        \
        {3, "FLOW_ACTION_ESP_KEYMAT", .structure = &esp_key,                                       \
         IN_ENUM("Key type", "flow_action.esp.keymat", AS_ENUM(key_types))},                       \
        {4, "FLOW_ACTION_ESP_REPLAY", .structure = &esp_replay,                                    \
         IN_ENUM("Replay protection", "flow_action.esp.replay", AS_ENUM(replay_types))},           \
    {                                                                                              \
        5, "FLOW_ACTION_ESP_ENCAP", IN_STRUCT(&esp_encap)                                          \
    }

static const method methods[] = {
    {OBJECT_FLOW, 0, "FLOW_DESTROY", DESTROYS("destroy_flow", VERBS_FLOW),
        ATTRIBUTES({0, "DESTROY_FLOW_HANDLE", IN(4, FLOW_HANDLE)})},
    {OBJECT_FLOW_ACTION, 0, "FLOW_ACTION_ESP_CREATE",
        CREATES("create_flow_action_esp", VERBS_FLOW_ACTION),
        ATTRIBUTES(
            {0, "CREATE_FLOW_ACTION_ESP_HANDLE", NEW(FLOW_ACTION_HANDLE)},
            ESP_ATTRIBUTES)},
    {OBJECT_FLOW_ACTION, 1, "FLOW_ACTION_DESTROY",
        DESTROYS("destroy_flow_action", VERBS_FLOW_ACTION),
        ATTRIBUTES({0, "DESTROY_FLOW_ACTION_HANDLE", IN(4, FLOW_ACTION_HANDLE)})},
    {OBJECT_FLOW_ACTION, 2, "FLOW_ACTION_ESP_MODIFY", VERB("modify_flow_action_esp"),
        ATTRIBUTES(
            {0, "MODIFY_FLOW_ACTION_ESP_HANDLE", IN(4, FLOW_ACTION_HANDLE)},
            ESP_ATTRIBUTES)},
    {0},
};
/* clang-format on */

const family flow_family = {commands, methods, register_specs};
