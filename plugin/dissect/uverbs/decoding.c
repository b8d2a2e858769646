/* What every part of the decoder may do to the call being decoded.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "decoding.h"

#include "base/number_names.h"
#include "call_info.h"
#include "catalog.h"

#include <epan/expert.h>

static int hf_parts[DIRECTIONS] = {UNREGISTERED, UNREGISTERED};
static int hf_data = UNREGISTERED;
static int ett_parts[DIRECTIONS] = {UNREGISTERED, UNREGISTERED};
static expert_field remarks[REMARK_COUNT];
static const field *driver_field;

void decoding_register(int proto)
{
    static hf_register_info hf[] = {
        {&hf_parts[REQUEST],
         {"Request", "uverbs.request", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_parts[RESPONSE],
         {"Response", "uverbs.response", FT_NONE, BASE_NONE, NULL, 0, "What the kernel wrote back",
          HFILL}},
        {&hf_data, {"Undecoded bytes", "uverbs.data", FT_BYTES, BASE_NONE, NULL, 0, NULL, HFILL}},
    };
    static ei_register_info ei[] = {
        {&remarks[REMARK_UNKNOWN_CALL],
         {"uverbs.unknown_call", PI_UNDECODED, PI_NOTE, "Unknown command or method", EXPFILL}},
        {&remarks[REMARK_UNKNOWN_ATTRIBUTE],
         {"uverbs.unknown_attribute", PI_UNDECODED, PI_NOTE, "Unknown attribute", EXPFILL}},
        {&remarks[REMARK_UNKNOWN_DRIVER],
         {"uverbs.unknown_driver", PI_UNDECODED, PI_NOTE, "Unknown driver", EXPFILL}},
        {&remarks[REMARK_LAYOUT_INFERRED],
         {"uverbs.layout_inferred", PI_ASSUMPTION, PI_NOTE, "The layout was told from its shape",
          EXPFILL}},
        {&remarks[REMARK_SIGN_EXTENSION],
         {"uverbs.sign_extension", PI_PROTOCOL, PI_NOTE,
          "These bits are sign extension, not capabilities", EXPFILL}},
    };
    static const field_row driver_row = {0, 32, "Driver", "driver", AS_ENUM(verbs_driver_names)};
    int *ett[] = {&ett_parts[REQUEST], &ett_parts[RESPONSE]};

    for (size_t i = 0; i < REMARK_COUNT; i++)
        remarks[i] = (expert_field)EI_INIT;
    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    expert_register_field_array(expert_register_protocol(proto), ei, G_N_ELEMENTS(ei));
    driver_field = field_register(proto, "uverbs", &driver_row);
}

bool call_succeeded(const decoding *d)
{
    return !(d->record.header.flags & RECORD_UNFINISHED) && d->record.header.error == 0;
}

proto_tree *call_part(decoding *d, direction which, const field_span *span)
{
    if (which == RESPONSE && d->direction == REQUEST) {
        info_end_request(d);
        d->direction = RESPONSE;
    }
    if (!d->parts[which] && span_captured(span))
        d->parts[which] = add_subtree(d->tree, hf_parts[which], ett_parts[which], span);
    return d->parts[which];
}

void call_set_driver(decoding *d, uint32_t id, const field_span *source)
{
    if (id == 0)
        return;

    proto_item *item = add_number(d->tree, driver_field, source, id);
    d->summary.call.driver = id;
    d->driver = catalog_driver(id);
    d->summary.call.driver_name = try_val_to_str(id, verbs_driver_names);
    if (!d->summary.call.driver_name)
        add_remark(d, item, REMARK_UNKNOWN_DRIVER, "Unknown driver %u", id);
}

void call_set_recorded_driver(decoding *d)
{
    field_span source = {d->tvb, offsetof(struct record_header, driver), 4,
                         .encoding = d->record.encoding};

    call_set_driver(d, d->record.header.driver, &source);
}

void call_set_unknown(decoding *d, proto_item *item, const char *name)
{
    static const verb unknown = {.name = "unknown"};

    d->verb = &unknown;
    info_add(d, "%s", name);
    add_remark(d, item, REMARK_UNKNOWN_CALL, "Unknown %s", name);
}

void add_remark(decoding *d, proto_item *item, remark kind, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = wmem_strdup_vprintf(d->pinfo->pool, format, arguments);
    va_end(arguments);
    expert_add_info_format(d->pinfo, item, &remarks[kind], "%s", text);
}

void mark_malformed(decoding *d, proto_item *item, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = wmem_strdup_vprintf(d->pinfo->pool, format, arguments);
    va_end(arguments);
    envelope_mark_malformed(d->envelope_fields, d->pinfo, item ? item : d->tree, "%s", text);
    d->damage = "Malformed";
}

void mark_over_limit(decoding *d, proto_item *item, const char *what, unsigned limit)
{
    envelope_mark_over_limit(d->envelope_fields, d->pinfo, item, "More than %u %s", limit, what);
    d->damage = "Over a limit";
}

field_span span_slice(const field_span *span, uint64_t offset, uint64_t length)
{
    field_span slice = *span;
    unsigned skipped = (unsigned)MIN(offset, span->length);

    slice.offset += skipped;
    slice.length = (unsigned)MIN(length, span->length - skipped);
    return slice;
}

field_span span_from(const field_span *span, uint64_t offset)
{
    return span_slice(span, offset, span->length);
}

unsigned span_captured(const field_span *span)
{
    unsigned captured = span->length ? tvb_captured_length(span->tvb) : 0;

    return span->offset < captured ? MIN(span->length, captured - span->offset) : 0;
}

field_value span_number(const field_span *span, unsigned offset, unsigned length)
{
    field_span slice = span_slice(span, offset, length);
    int at = (int)slice.offset;
    field_value value = {.length = length, .seen = true};

    if (span_captured(&slice) < length)
        return (field_value){0};
    switch (length) {
    case 1:
        value.number = tvb_get_uint8(span->tvb, at);
        return value;
    case 2:
        value.number = tvb_get_uint16(span->tvb, at, span->encoding);
        return value;
    case 4:
        value.number = tvb_get_uint32(span->tvb, at, span->encoding);
        return value;
    case 8:
        value.number = tvb_get_uint64(span->tvb, at, span->encoding);
        return value;
    default:
        return (field_value){0};
    }
}

/* Wireshark throws when even an empty item starts beyond the capture. */
static int safe_offset(const field_span *span)
{
    return span_captured(span) ? (int)span->offset : 0;
}

proto_tree *add_subtree(proto_tree *tree, int hf, int ett, const field_span *span)
{
    return proto_item_add_subtree(proto_tree_add_item(tree, hf, span->tvb, safe_offset(span),
                                                      (int)span_captured(span), ENC_NA),
                                  ett);
}

proto_item *add_derived_string(proto_tree *tree, int hf, const field_span *span, const char *text)
{
    proto_item *item = proto_tree_add_string(tree, hf, span->tvb, safe_offset(span),
                                             (int)span_captured(span), text);

    proto_item_set_generated(item);
    return item;
}

proto_item *add_number(proto_tree *tree, const field *target, const field_span *span,
                       uint64_t value)
{
    return field_add_number(target, tree, span->tvb, (unsigned)safe_offset(span),
                            span_captured(span), value);
}

void add_redacted(proto_tree *tree, const field_span *span, const char *name)
{
    proto_tree_add_subtree_format(tree, span->tvb, safe_offset(span), (int)span_captured(span),
                                  ett_parts[REQUEST], NULL, "%s: redacted", name);
}

void add_undecoded(proto_tree *tree, const field_span *span)
{
    if (!span_captured(span))
        return;

    proto_item *item = proto_tree_add_item(tree, hf_data, span->tvb, (int)span->offset,
                                           (int)span_captured(span), ENC_NA);
    if (span->redacted)
        proto_item_append_text(item, " (keys redacted)");
}
