/* The header that every MAD has, and what the decoders of the classes share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#include <string.h>

#define STATUS_REDIRECT 2
#define REDIRECT_LID_OFFSET 28

int proto_ibmad = UNREGISTERED;

static int hf_attribute = UNREGISTERED;
static int hf_data = UNREGISTERED;
static int ett_ibmad = UNREGISTERED;
static int ett_attribute = UNREGISTERED;
static expert_field ei_cut_short = EI_INIT;
static expert_field ei_malformed = EI_INIT;
static expert_field ei_over_limit = EI_INIT;
static expert_field ei_unknown_version = EI_INIT;

static const value_string directions[] = {{0, "Outbound"}, {1, "Returning"}, {0, NULL}};

static const field_row leading_rows[] = {
    {0, 8, "BaseVersion", "base_version", AS_DEC},
    {8, 8, "MgmtClass", "mgmt_class", AS_HEX_ENUM(class_names), KEEP(header_values, mgmt_class)},
    {16, 8, "ClassVersion", "class_version", AS_DEC},
    {24, 8, "Method", "method", AS_HEX_ENUM(method_names), KEEP(header_values, method)},
    END_OF_ROWS,
};

static const field_row trailing_rows[] = {
    {64, 64, "TransactionID", "tid", AS_HEX, KEEP(header_values, tid)},
    {128, 16, "AttributeID", "attr_id", AS_HEX, KEEP(header_values, attr_id)},
    {160, 32, "AttributeModifier", "attr_mod", AS_HEX, KEEP(header_values, attr_mod)},
    END_OF_ROWS,
};

static const field_row header_rows[] = {
    {0, 32, AS_GROUP(leading_rows), KEEP_ROWS},
    {32, 16, "Status", "status", AS_HEX, KEEP(header_values, status)},
    {48, 16, "ClassSpecific", "class_specific", AS_HEX},
    {0, 192, AS_GROUP(trailing_rows), KEEP_ROWS},
    END_OF_ROWS,
};

static const field_row directed_header_rows[] = {
    {0, 32, AS_GROUP(leading_rows), KEEP_ROWS},
    {32, 1, "Direction", "dr.direction", AS_ENUM(directions)},
    {33, 15, "Status", "status", AS_HEX, KEEP(header_values, status)},
    {48, 8, "HopPointer", "dr.hop_pointer", AS_DEC, KEEP(header_values, hop_pointer)},
    {56, 8, "HopCount", "dr.hop_count", AS_DEC, KEEP(header_values, hop_count)},
    {0, 192, AS_GROUP(trailing_rows), KEEP_ROWS},
    END_OF_ROWS,
};

static layout header_layout = {"ibmad", .rows = header_rows};
static layout directed_header_layout = {"ibmad", .rows = directed_header_rows};

field_span mad_span(const mad_decoder *decoder, unsigned offset, unsigned length)
{
    return (field_span){decoder->tvb,      offset,         length,           ENC_BIG_ENDIAN,
                        decoder->redacted, decoder->bytes, decoder->captured};
}

void mad_mark_malformed(const mad_decoder *decoder, const char *why)
{
    expert_add_info_format(decoder->pinfo, decoder->tree, &ei_malformed, "Malformed MAD: %s", why);
}

void mad_mark_over_limit(const mad_decoder *decoder, const char *what, unsigned limit)
{
    expert_add_info_format(decoder->pinfo, decoder->tree, &ei_over_limit, "Over the limit of %u %s",
                           limit, what);
}

static unsigned captured_part(const field_span *span)
{
    return span->offset < span->captured ? MIN(span->length, span->captured - span->offset) : 0;
}

void mad_add_bytes(mad_decoder *decoder, const field_span *span)
{
    if (decoder->tree && captured_part(span))
        proto_tree_add_item(decoder->tree, hf_data, span->tvb, (int)span->offset,
                            (int)captured_part(span), ENC_NA);
}

proto_tree *mad_add_attribute(mad_decoder *decoder, const field_span *span, proto_tree *tree)
{
    const mad_attribute *attribute = decoder->attribute;
    unsigned length = MIN(captured_part(span), attribute->table->size);

    if (!length)
        return NULL;
    if (tree)
        tree = proto_tree_add_subtree(tree, span->tvb, (int)span->offset, (int)length,
                                      ett_attribute, NULL, attribute->name);
    bool keeps = attribute->kind && attribute->table->kept_count;
    /* A whole attribute sets every value that it keeps, unless one is a redacted key. */
    if (keeps && (length < attribute->table->size || span->redacted))
        memset(decoder->values, 0, sizeof *decoder->values);
    if (keeps || tree)
        layout_dissect(attribute->table, span, tree, keeps ? decoder->values : NULL);
    if (attribute->explain && (tree || decoder->pinfo->cinfo))
        attribute->explain(decoder, span, tree);
    return tree;
}

/* Whatever attribute was asked for, a redirect holds a ClassPortInfo. */
bool mad_decode_redirect(mad_decoder *decoder, const field_span *span)
{
    mad_summary *mad = &decoder->mad;

    if (!(mad->header.status.number & STATUS_REDIRECT) || mad->role != ROLE_RESPONSE ||
        is_smp(mad) || !captured_part(span))
        return false;

    unsigned length = MIN(captured_part(span), class_port_info_layout.size);
    layout_dissect(&class_port_info_layout, span,
                   proto_tree_add_subtree(decoder->tree, span->tvb, (int)span->offset, (int)length,
                                          ett_attribute, NULL, "ClassPortInfo"),
                   NULL);
    if (length >= REDIRECT_LID_OFFSET + 2)
        mad->redirect_lid = tvb_get_ntohs(span->tvb, (int)span->offset + REDIRECT_LID_OFFSET);
    return true;
}

void mad_decode_attribute(mad_decoder *decoder, unsigned offset, unsigned length)
{
    const mad_attribute *attribute = decoder->attribute;
    mad_summary *mad = &decoder->mad;
    bool is_query = mad->header.method.number == METHOD_GET;
    field_span span = mad_span(decoder, offset, length);

    if (mad_decode_redirect(decoder, &span))
        return;
    /* An answer with an error holds whatever the request did. */
    if (!attribute || !attribute->table ||
        (mad->role == ROLE_RESPONSE && mad->header.status.number)) {
        mad_add_bytes(decoder, &span);
        return;
    }
    span.length = MIN(length, is_query ? attribute->query_length : attribute->table->size);
    if (!captured_part(&span))
        return;
    mad_add_attribute(decoder, &span, decoder->tree);
    if (!is_query && captured_part(&span) == span.length)
        mad->values = decoder->values;
    if (mad->kind == ATTRIBUTE_COUNTERS || mad->kind == ATTRIBUTE_COUNTERS_EXTENDED)
        mad->port_select = decoder->values->counters.port;
}

static mad_role role_of(const mad_summary *mad)
{
    if (mad->origin.refusal)
        return ROLE_NONE;
    switch (mad->header.method.number) {
    case METHOD_GET:
    case METHOD_SET:
    case METHOD_TRAP:
    case METHOD_REPORT:
        break;
    case METHOD_GET_TABLE:
    case METHOD_GET_TRACE_TABLE:
    case METHOD_GET_MULTI:
    case METHOD_DELETE:
        if (mad->header.mgmt_class.number == CLASS_SA)
            break;
        return ROLE_NONE;
    case METHOD_TRAP_REPRESS:
        return ROLE_RESPONSE;
    default:
        return mad->header.method.number & METHOD_RESPONSE && !mad->origin.timed_out ? ROLE_RESPONSE
                                                                                     : ROLE_NONE;
    }
    return mad->origin.timed_out ? ROLE_TIMEOUT : ROLE_REQUEST;
}

/* Returns false when there is nothing more to be made of the MAD. */
static bool decode_header(mad_decoder *decoder)
{
    mad_summary *mad = &decoder->mad;
    field_span span = mad_span(decoder, 0, MAD_HEADER_SIZE);
    bool directed = mad_class_in(decoder->bytes, decoder->captured) == CLASS_SMP_DIRECTED;
    const layout *table = directed ? &directed_header_layout : &header_layout;

    if (layout_dissect(table, &span, decoder->tree, &mad->header) < MAD_HEADER_SIZE)
        return false;
    /* Omni-Path's MADs have the same classes, with other layouts. */
    if (decoder->bytes[0] != 1) {
        expert_add_info_format(decoder->pinfo, decoder->tree, &ei_unknown_version,
                               "Unknown MAD base version %u", decoder->bytes[0]);
        span = mad_span(decoder, MAD_HEADER_SIZE, MAD_SIZE);
        mad_add_bytes(decoder, &span);
        return false;
    }

    mad->captured = decoder->captured;
    mad->bytes = decoder->bytes;
    mad->role = role_of(mad);
    decoder->class = class_find((unsigned)mad->header.mgmt_class.number);
    decoder->attribute = class_attribute(decoder->class, (unsigned)mad->header.attr_id.number);
    if (decoder->attribute) {
        mad->kind = decoder->attribute->kind;
        if (decoder->tree)
            proto_tree_add_string(decoder->tree, hf_attribute, decoder->tvb, 16, 2,
                                  decoder->attribute->name);
    }
    return true;
}

/* A host may be handed fewer bytes than the wire carries: only a header, after a timeout. */
unsigned mad_full_length(const mad_origin *origin)
{
    return origin->medium == SEEN_ON_WIRE ? MAD_SIZE : MAX(origin->length, MAD_HEADER_SIZE);
}

/* Every MAD comes this way, so all that it calls directly is inlined. */
__attribute__((flatten)) bool mad_decode(mad_decoder *decoder, proto_tree *root)
{
    unsigned captured = decoder->captured;

    decoder->mad.cut_short = captured < mad_full_length(&decoder->mad.origin);
    if (root)
        decoder->tree = proto_item_add_subtree(
            proto_tree_add_item(root, proto_ibmad, decoder->tvb, 0, (int)captured, ENC_NA),
            ett_ibmad);
    if (!decode_header(decoder))
        return false;
    if (decoder->class && decoder->class->decode) {
        decoder->class->decode(decoder);
    } else {
        field_span span = mad_span(decoder, MAD_HEADER_SIZE, MAD_SIZE - MAD_HEADER_SIZE);
        mad_add_bytes(decoder, &span);
    }
    return true;
}

void mad_mark_if_cut_short(const mad_decoder *decoder)
{
    if (decoder->mad.cut_short)
        expert_add_info_format(decoder->pinfo, decoder->tree, &ei_cut_short,
                               "Cut short: the capture holds %u of the MAD's %u bytes",
                               decoder->captured, mad_full_length(&decoder->mad.origin));
}

void mad_register(int proto)
{
    static hf_register_info hf[] = {
        {&hf_attribute,
         {"Attribute", "ibmad.attribute", FT_STRING, BASE_NONE, NULL, 0,
          "The name that AttributeID has in this class", HFILL}},
        {&hf_data,
         {"Data", "ibmad.data", FT_BYTES, BASE_NONE, NULL, 0, "Bytes that are not decoded", HFILL}},
    };
    static ei_register_info ei[] = {
        {&ei_cut_short,
         {"ibmad.cut_short", PI_UNDECODED, PI_NOTE, "The MAD is cut short", EXPFILL}},
        {&ei_malformed, {"ibmad.malformed", PI_MALFORMED, PI_ERROR, "Malformed MAD", EXPFILL}},
        {&ei_over_limit, {"ibmad.over_limit", PI_UNDECODED, PI_WARN, "Over a limit", EXPFILL}},
        {&ei_unknown_version,
         {"ibmad.unknown_version", PI_UNDECODED, PI_WARN, "Unknown MAD base version", EXPFILL}},
    };
    static int *ett[] = {&ett_ibmad, &ett_attribute};

    proto_ibmad = proto;
    proto_register_field_array(proto_ibmad, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    expert_register_field_array(expert_register_protocol(proto_ibmad), ei, G_N_ELEMENTS(ei));
    layout_register(proto_ibmad, &header_layout);
    layout_register(proto_ibmad, &directed_header_layout);
    classes_register();
}
