/* The write() interface: its two headers, and commands with their core and driver parts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "framing.h"

#define HEADER_SIZE 8
#define EXTENDED_HEADER_SIZE 24

typedef struct {
    field_value in_words, out_words, provider_in_words, provider_out_words;
} write_header;

/* The length of each buffer, by direction. */
typedef struct {
    unsigned header, core[DIRECTIONS], total[DIRECTIONS];
} write_lengths;

/* clang-format off */
/* struct ib_uverbs_cmd_hdr after its command, then struct ib_uverbs_ex_cmd_hdr */
static layout header_layout = {"uverbs.write", ROWS(
    {AT(4, 2), "Words in", "in_words", AS_DEC, KEEP(write_header, in_words)},
    {AT(6, 2), "Words out", "out_words", AS_DEC, KEEP(write_header, out_words)},
    {AT(8, 8), "Response address", "response", AS_HEX},
    {AT(16, 2), "Driver's words in", "provider_in_words", AS_DEC,
        KEEP(write_header, provider_in_words)},
    {AT(18, 2), "Driver's words out", "provider_out_words", AS_DEC,
        KEEP(write_header, provider_out_words)})};

static const field *command_field, *extended_field;
static int hf_write = UNREGISTERED;
static int hf_command_name = UNREGISTERED;
static int hf_driver_parts[DIRECTIONS] = {
    UNREGISTERED,
    UNREGISTERED,
};
/* clang-format on */
static int ett_write = UNREGISTERED;
static int ett_driver_part = UNREGISTERED;

void write_register(int proto)
{
    static const field_row command_row = {
        0,         32,     "Command",
        "command", AS_DEC, .blurb = "Without the flag that marks an extended command"};
    static const field_row extended_row = {0, 1, "Extended", "extended", AS_BOOL};
    static hf_register_info hf[] = {
        {&hf_write, {"write", "uverbs.write", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_command_name,
         {"Command name", "uverbs.command_name", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_driver_parts[REQUEST],
         {"Driver's part", "uverbs.request.driver", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_driver_parts[RESPONSE],
         {"Driver's part", "uverbs.response.driver", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
    };
    int *ett[] = {&ett_write, &ett_driver_part};

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    layout_register(proto, &header_layout);
    command_field = field_register(proto, "uverbs", &command_row);
    extended_field = field_register(proto, "uverbs", &extended_row);
}

const command *command_identify(decoding *d, const field_span *source, proto_tree *tree)
{
    field_value number = span_number(source, 0, source->length);
    const command *known = NULL;
    proto_item *item = tree;

    if (!number.seen)
        return NULL;
    if (number.number <= UINT32_MAX) {
        known = catalog_command((uint32_t)number.number);
        item = add_number(tree, command_field, source, number.number & ~EXTENDED);
        add_number(tree, extended_field, source, number.number & EXTENDED);
    }
    if (known) {
        add_derived_string(tree, hf_command_name, source, known->name);
        d->verb = &known->verb;
    } else {
        call_set_unknown(d, item,
                         wmem_strdup_printf(d->pinfo->pool, "command 0x%" PRIx64, number.number));
    }
    return known;
}

void command_dissect_core(decoding *d, const command *known, direction which,
                          const field_span *span)
{
    const payload *structure = NULL;

    if (known)
        structure = which == REQUEST ? known->request : known->response;
    payload_dissect(d, structure, span, call_part(d, which, span));
    /* Only an extended command may be shorter than today's structure. */
    if (structure && !(known->number & EXTENDED) && span->length < structure->size &&
        !d->summary.call.bad_pointer)
        mark_malformed(d, d->parts[which], "%s needs %u bytes here, and has %u", known->name,
                       structure->size, span->length);
}

void driver_dissect_part(decoding *d, direction which, const field_span *span)
{
    if (!span_captured(span))
        return;

    proto_tree *tree =
        add_subtree(call_part(d, which, span), hf_driver_parts[which], ett_driver_part, span);
    if (d->driver)
        proto_item_append_text(tree, ": %s", d->summary.call.driver_name);
    payload_dissect(d, catalog_driver_part(d->driver, d->verb, which), span, tree);
}

const envelope_section *written_response(decoding *d, unsigned expected_length)
{
    if (!call_succeeded(d) || expected_length == 0)
        return NULL;

    const envelope_section *response = envelope_find(&d->record, RECORD_OUTPUT, 0);
    if (!response && !d->record.incomplete)
        mark_malformed(d, NULL, "The record lacks the call's response");
    return response;
}

/* A legacy command counts 4-byte words and includes its header. Nothing says where the driver's
 * part starts: it is after the core structure, unless that ends in an array. */
static write_lengths legacy_lengths(const write_header *header, const command *known)
{
    write_lengths lengths = {.header = HEADER_SIZE};

    lengths.total[REQUEST] = MAX((unsigned)header->in_words.number * 4, HEADER_SIZE) - HEADER_SIZE;
    lengths.total[RESPONSE] = (unsigned)header->out_words.number * 4;
    for (direction which = REQUEST; which < DIRECTIONS; which++) {
        const payload *core = NULL;
        if (known)
            core = which == REQUEST ? known->request : known->response;
        bool fixed = core && !core->element && !core->tail;
        lengths.core[which] = fixed ? MIN(core->size, lengths.total[which]) : lengths.total[which];
    }
    return lengths;
}

/* An extended command counts 8-byte words, for each part on its own. */
static write_lengths extended_lengths(const write_header *header)
{
    unsigned in = (unsigned)header->in_words.number * 8;
    unsigned out = (unsigned)header->out_words.number * 8;

    return (write_lengths){EXTENDED_HEADER_SIZE,
                           {in, out},
                           {in + (unsigned)header->provider_in_words.number * 8,
                            out + (unsigned)header->provider_out_words.number * 8}};
}

static void dissect_buffer(decoding *d, const command *known, direction which,
                           const write_lengths *lengths, const field_span *buffer)
{
    field_span core = span_slice(buffer, 0, lengths->core[which]);
    field_span rest = span_slice(buffer, core.length, lengths->total[which] - core.length);

    command_dissect_core(d, known, which, &core);
    driver_dissect_part(d, which, &rest);
}

void write_dissect(decoding *d, const envelope_section *request)
{
    field_span number = span_slice(&request->span, 0, 4);
    bool extended = span_number(&number, 0, 4).number & EXTENDED;
    unsigned header_size = extended ? EXTENDED_HEADER_SIZE : HEADER_SIZE;
    field_span head = span_slice(&request->span, 0, header_size);
    proto_tree *tree = add_subtree(d->tree, hf_write, ett_write, &head);
    const command *known = number.length == 4 ? command_identify(d, &number, tree) : NULL;
    write_header header = {0};

    layout_dissect(&header_layout, &head, tree, &header);
    if (head.length < header_size && !section_faulted(request))
        mark_malformed(d, tree, "A write of %u bytes is shorter than its header", head.length);
    if (span_captured(&head) < header_size)
        return;

    write_lengths lengths = extended ? extended_lengths(&header) : legacy_lengths(&header, known);
    unsigned given = MAX(request->header.full_length, request->header.length);
    if (lengths.header + lengths.total[REQUEST] != given)
        mark_malformed(d, tree, "The header counts %u bytes in a write of %u",
                       lengths.header + lengths.total[REQUEST], given);

    field_span body = span_from(&request->span, lengths.header);
    dissect_buffer(d, known, REQUEST, &lengths, &body);

    bool answers = !known || known->response || extended;
    const envelope_section *response = written_response(d, answers ? lengths.total[RESPONSE] : 0);
    if (response)
        dissect_buffer(d, known, RESPONSE, &lengths, &response->span);
}
