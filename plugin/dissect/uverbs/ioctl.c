/* RDMA_VERBS_IOCTL: its header, and the walk over its attributes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "framing.h"

#include <string.h>

#define HEADER_SIZE 24
#define ATTR_SIZE 16
#define ELEM_ID_AT 6
#define DATA_AT 8
#define DATA_SIZE 8
#define VALID_OUTPUT 0x2
#define WRITE_CMD 2
#define LINUX_EREMOTEIO 121

typedef struct {
    field_value length, object, method, num_attrs, driver;
} ioctl_header;

/* One attribute of the call, as it was before and after. */
typedef struct {
    field_value id, length, flags;
    unsigned index;
    const attribute *known;
    field_span before, after;
    proto_tree *tree;
} call_attr;

static const field_flag attr_flags[] = {
    {0, "Mandatory", "mandatory"},
    {1, "Valid output", "valid_output"},
    {0},
};

/* clang-format off */
/* struct ib_uverbs_ioctl_hdr */
static layout header_layout = {"uverbs", ROWS(
    {AT(0, 2), "Length", "ioctl.length", AS_DEC, KEEP(ioctl_header, length)},
    {AT(2, 2), "Object", "object", AS_DEC, KEEP(ioctl_header, object)},
    {AT(4, 2), "Method", "method", AS_DEC, KEEP(ioctl_header, method)},
    {AT(6, 2), "Attributes", "ioctl.num_attrs", AS_DEC, KEEP(ioctl_header, num_attrs)},
    {AT(16, 4), "Driver ID", "ioctl.driver_id", AS_DEC, KEEP(ioctl_header, driver)})};

/* struct ib_uverbs_attr. The kernel changes the flags, so they are read from after the call. */
static layout attr_layout = {"uverbs.attr", ROWS(
    {AT(0, 2), "ID", "id", AS_HEX, KEEP(call_attr, id)},
    {AT(2, 2), "Length", "len", AS_DEC, KEEP(call_attr, length)},
    {AT(ELEM_ID_AT, 1), "Element ID", "elem_id", AS_DEC},
    {AT(DATA_AT, DATA_SIZE), "Data", "data", AS_HEX,
        .blurb = "A value or an address, as it was before the call"})};
static layout flags_layout = {"uverbs.attr",
    ROWS({AT(4, 2), "Flags", "flags", AS_FLAGS(attr_flags), KEEP(call_attr, flags)})};
/* clang-format on */

static int hf_ioctl = UNREGISTERED;
static int hf_object_name = UNREGISTERED;
static int hf_method_name = UNREGISTERED;
static int hf_attr = UNREGISTERED;
static int hf_attr_name = UNREGISTERED;
static int ett_ioctl = UNREGISTERED;
static int ett_attr = UNREGISTERED;

void ioctl_register(int proto)
{
    static hf_register_info hf[] = {
        {&hf_ioctl, {"ioctl", "uverbs.ioctl", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_object_name,
         {"Object name", "uverbs.object_name", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_method_name,
         {"Method name", "uverbs.method_name", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_attr, {"Attribute", "uverbs.attr", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_attr_name, {"Name", "uverbs.attr.name", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
    };
    int *ett[] = {&ett_ioctl, &ett_attr};

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    layout_register(proto, &header_layout);
    layout_register(proto, &attr_layout);
    layout_register(proto, &flags_layout);
}

/* A record may end an output where an array or a response_length says that the kernel did. */
static bool may_be_shorter(const attribute *known, enum record_tag tag)
{
    const payload *structure = known ? known->structure : NULL;

    if (tag == RECORD_INPUT || (known && known->field))
        return false;
    return !structure || structure->element || structure->tail || structure->length_end;
}

static field_span pointed_to(decoding *d, const call_attr *attr, enum record_tag tag)
{
    const envelope_section *section = envelope_find(&d->record, tag, attr->index);

    if (!section) {
        if (attr->known && call_succeeded(d) && !d->record.incomplete)
            mark_malformed(d, attr->tree, "The record lacks the buffer of %s", attr->known->name);
        return span_slice(&attr->before, 0, 0);
    }

    unsigned length = MAX(section->header.length, section->header.full_length);
    if (length > attr->length.number ||
        (length < attr->length.number && !may_be_shorter(attr->known, tag)))
        mark_malformed(d, attr->tree, "A buffer of %u bytes for an attribute of %" PRIu64, length,
                       attr->length.number);
    return span_slice(&section->span, 0, attr->length.number);
}

/* An input of up to 8 bytes lies in the attribute itself, and a handle has the length 0. */
static field_span input_of(decoding *d, const call_attr *attr)
{
    if (attr->length.number > DATA_SIZE)
        return pointed_to(d, attr, RECORD_INPUT);

    bool is_number = attr->known && attr->known->field && attr->known->kind == ATTR_IN;
    return span_slice(&attr->before, DATA_AT,
                      !attr->length.number && is_number ? DATA_SIZE : attr->length.number);
}

/* The one failure that leaves an answer is a command that the firmware refused. */
static bool has_output(const decoding *d, const call_attr *attr)
{
    return span_captured(&attr->after) == ATTR_SIZE && attr->flags.number & VALID_OUTPUT &&
           attr->length.number && (call_succeeded(d) || d->record.header.error == LINUX_EREMOTEIO);
}

static void dissect_number(decoding *d, const call_attr *attr, direction which,
                           const field_span *span)
{
    const field_row *row = &attr->known->value;
    proto_tree *tree = call_part(d, which, span);
    field_value value = span_number(span, 0, span->length);
    uint64_t sign = 0;

    if (!value.seen && span_captured(span) == span->length)
        mark_malformed(d, attr->tree, "A number of %u bytes", span->length);
    if (value.seen && row->format == FIELD_SIGNED) {
        uint64_t top_bit = UINT64_C(1) << (span->length * 8 - 1);
        value.number = (value.number ^ top_bit) - top_bit;
        sign = UINT64_C(1) << (row->bits - 1);
    }
    /* Constants and handles travel as 64 bits. One that does not fit its field is not cut down. */
    if (!value.seen || (row->bits < 64 && (value.number + sign) >> row->bits)) {
        add_undecoded(attr->tree, span);
    } else if (row->secret && span->redacted) {
        add_redacted(tree, span, row->name);
    } else {
        add_number(tree, attr->known->field, span, value.number);
        if (row->keep.offset)
            memcpy((char *)&d->summary + row->keep.offset - 1, &value, sizeof value);
    }
}

static void dissect_value(decoding *d, const call_attr *attr, const command *wrapped,
                          direction which, field_span span)
{
    const attribute *known = attr->known;
    bool whole = span.length >= attr->length.number;

    if (!span.length || known->source == FROM_FRAMING)
        return;
    if (known->source == FROM_DRIVER)
        driver_dissect_part(d, which, &span);
    else if (known->source == FROM_COMMAND)
        command_dissect_core(d, wrapped, which, &span);
    else if (known->structure)
        payload_dissect(d, known->structure, &span, call_part(d, which, &span));
    else if (known->field && known->kind != ATTR_ENUM && whole)
        dissect_number(d, attr, which, &span);
    else
        add_undecoded(attr->tree, &span);
}

static void dissect_known(decoding *d, const call_attr *attr, const command *wrapped)
{
    field_span elem_id = span_slice(&attr->before, ELEM_ID_AT, 1);

    switch (attr->known->kind) {
    case ATTR_ENUM:
        dissect_number(d, attr, REQUEST, &elem_id);
        dissect_value(d, attr, wrapped, REQUEST, input_of(d, attr));
        break;
    case ATTR_IN:
        dissect_value(d, attr, wrapped, REQUEST, input_of(d, attr));
        break;
    case ATTR_OUT:
        if (has_output(d, attr))
            dissect_value(d, attr, wrapped, RESPONSE, pointed_to(d, attr, RECORD_OUTPUT));
        break;
    case ATTR_NEW:
        /* The kernel writes the handle before it runs the method, so even a failure has one. */
        if (call_succeeded(d))
            dissect_value(d, attr, wrapped, RESPONSE, span_slice(&attr->after, DATA_AT, DATA_SIZE));
        break;
    }
}

static void dissect_unknown(decoding *d, const call_attr *attr)
{
    if (has_output(d, attr) || attr->length.number > DATA_SIZE) {
        field_span span = pointed_to(d, attr, has_output(d, attr) ? RECORD_OUTPUT : RECORD_INPUT);
        add_undecoded(attr->tree, &span);
    }
}

/* Attributes come in any order. Inputs are decoded before outputs, and in each, numbers before
 * the structures that they may describe, and the core before the driver. */
enum {
    STAGE_NUMBER,
    STAGE_STRUCTURE,
    STAGE_DRIVER,
    STAGES
};

static unsigned turn_of(const attribute *known)
{
    unsigned first = known->kind == ATTR_OUT || known->kind == ATTR_NEW ? STAGES : 0;

    if (known->source == FROM_DRIVER)
        return first + STAGE_DRIVER;
    return first + (known->field ? STAGE_NUMBER : STAGE_STRUCTURE);
}

static bool is_invoke_write(const method *known)
{
    return known && known->object == OBJECT_DEVICE && known->id == 0;
}

/* Finds the command that INVOKE_WRITE carries. */
static const command *unwrap(decoding *d, const call_attr *attrs, unsigned count, bool complete,
                             proto_tree *tree)
{
    static const verb probe = {"probe", VERB_PROBE, VERBS_NONE};

    for (unsigned i = 0; i < count; i++) {
        if (attrs[i].id.number != WRITE_CMD || attrs[i].length.number != DATA_SIZE)
            continue;
        field_span number = input_of(d, &attrs[i]);
        const command *wrapped = command_identify(d, &number, tree);
        if (complete && count == 1 && wrapped && wrapped->verb.role == VERB_QUERY_DEVICE)
            d->verb = &probe;
        return wrapped;
    }
    if (complete)
        mark_malformed(d, tree, "INVOKE_WRITE without a command");
    return NULL;
}

static void dissect_values(decoding *d, const call_attr *attrs, unsigned count,
                           const command *wrapped)
{
    for (unsigned turn = 0; turn < DIRECTIONS * STAGES; turn++) {
        for (const call_attr *attr = attrs; attr < attrs + count; attr++) {
            if (attr->known && turn_of(attr->known) == turn)
                dissect_known(d, attr, wrapped);
        }
    }
}

static void read_attr(decoding *d, const method *owner, call_attr *attr, proto_tree *parent)
{
    bool has_after = span_captured(&attr->after) == ATTR_SIZE;
    field_span id = span_slice(&attr->before, 0, 2);

    attr->tree = add_subtree(parent, hf_attr, ett_attr, &attr->before);
    layout_dissect(&attr_layout, &attr->before, attr->tree, attr);
    layout_dissect(&flags_layout, has_after ? &attr->after : &attr->before, attr->tree, attr);
    attr->known = catalog_attribute(d->driver, owner, (unsigned)attr->id.number);
    if (attr->known) {
        proto_item_append_text(attr->tree, ": %s", attr->known->name);
        add_derived_string(attr->tree, hf_attr_name, &id, attr->known->name);
        return;
    }
    proto_item_append_text(attr->tree, ": unknown (0x%04" PRIx64 ")", attr->id.number);
    if (owner)
        add_remark(d, attr->tree, REMARK_UNKNOWN_ATTRIBUTE,
                   "Unknown attribute 0x%04" PRIx64 " of %s", attr->id.number, owner->name);
    dissect_unknown(d, attr);
}

static const method *identify(decoding *d, const ioctl_header *header, const field_span *span,
                              proto_tree *tree)
{
    unsigned object = (unsigned)header->object.number;
    unsigned id = (unsigned)header->method.number;
    const char *object_name = catalog_object_name(d->driver, object);
    const method *known = catalog_method(d->driver, object, id);
    field_span object_bytes = span_slice(span, 2, 2);
    field_span method_bytes = span_slice(span, 4, 2);

    if (object_name)
        add_derived_string(tree, hf_object_name, &object_bytes, object_name);
    if (known) {
        add_derived_string(tree, hf_method_name, &method_bytes, known->name);
        proto_item_append_text(tree, ": %s", known->name);
        d->verb = known->verb.name ? &known->verb : NULL;
    } else {
        call_set_unknown(
            d, tree, wmem_strdup_printf(d->pinfo->pool, "method 0x%x of object 0x%x", id, object));
    }
    return known;
}

/* How many attributes can be read, after marking a count that disagrees with a length. */
static unsigned attr_count(decoding *d, const ioctl_header *header, const envelope_section *request,
                           proto_tree *tree)
{
    unsigned count = (unsigned)header->num_attrs.number;
    unsigned needed = HEADER_SIZE + count * ATTR_SIZE;
    field_span attrs = span_from(&request->span, HEADER_SIZE);

    if (header->length.number != needed)
        mark_malformed(d, tree, "A length of %" PRIu64 " for %u attributes, which take %u",
                       header->length.number, count, needed);
    else if (count <= UVERBS_MAX_ATTRIBUTES && request->span.length != needed &&
             !section_faulted(request))
        mark_malformed(d, tree, "A request of %u bytes for %u attributes, which take %u",
                       request->span.length, count, needed);
    if (count > UVERBS_MAX_ATTRIBUTES) {
        mark_over_limit(d, tree, "attributes", UVERBS_MAX_ATTRIBUTES);
        count = UVERBS_MAX_ATTRIBUTES;
    }
    return MIN(count, span_captured(&attrs) / ATTR_SIZE);
}

static void dissect_attrs(decoding *d, const method *known, const ioctl_header *header,
                          const envelope_section *request, proto_tree *tree)
{
    const envelope_section *after = envelope_find(&d->record, RECORD_REQUEST_AFTER, 0);
    unsigned count = attr_count(d, header, request, tree);
    bool complete = count == header->num_attrs.number;
    call_attr *attrs = wmem_alloc0_array(d->pinfo->pool, call_attr, count + 1);

    if (call_succeeded(d) && !d->record.incomplete &&
        (!after || after->span.length != request->span.length))
        mark_malformed(d, tree, "The record lacks the attributes from after the call");
    for (unsigned i = 0; i < count; i++) {
        unsigned offset = HEADER_SIZE + i * ATTR_SIZE;
        attrs[i].index = i;
        attrs[i].before = span_slice(&request->span, offset, ATTR_SIZE);
        attrs[i].after =
            span_slice(after ? &after->span : &request->span, offset, after ? ATTR_SIZE : 0);
        read_attr(d, known, &attrs[i], tree);
    }
    dissect_values(d, attrs, count,
                   is_invoke_write(known) ? unwrap(d, attrs, count, complete, tree) : NULL);
    if (known && known->derive && complete)
        known->derive(d);
}

void ioctl_dissect(decoding *d, const envelope_section *request)
{
    field_span driver_id = span_slice(&request->span, 16, 4);
    ioctl_header header = {0};

    layout_dissect(&header_layout, &request->span, NULL, &header);
    if (header.driver.number)
        call_set_driver(d, (uint32_t)header.driver.number, &driver_id);
    else
        call_set_recorded_driver(d);

    proto_tree *tree = add_subtree(d->tree, hf_ioctl, ett_ioctl, &request->span);
    layout_dissect(&header_layout, &request->span, tree, NULL);
    if (request->span.length < HEADER_SIZE && !section_faulted(request))
        mark_malformed(d, tree, "An ioctl of %u bytes is shorter than its header",
                       request->span.length);
    if (header.driver.seen)
        dissect_attrs(d, identify(d, &header, &request->span, tree), &header, request, tree);
}
