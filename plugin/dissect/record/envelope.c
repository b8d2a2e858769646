/* Decodes a record's header and walks its sections.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "envelope_private.h"

#include "base/text.h"

#define NS_PER_SECOND 1000000000

/* One record being decoded. */
typedef struct {
    const envelope_fields *fields;
    tvbuff_t *tvb;
    packet_info *pinfo;
    proto_item *item;
    proto_tree *tree;
    envelope *record;
} walk;

static void mark(packet_info *pinfo, proto_item *item, expert_field *kind, const char *format,
                 va_list arguments)
{
    expert_add_info_format(pinfo, item, kind, "%s",
                           wmem_strdup_vprintf(pinfo->pool, format, arguments));
}

void envelope_mark_malformed(const envelope_fields *fields, packet_info *pinfo, proto_item *item,
                             const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    mark(pinfo, item, &fields->ei[EI_MALFORMED], format, arguments);
    va_end(arguments);
}

void envelope_mark_over_limit(const envelope_fields *fields, packet_info *pinfo, proto_item *item,
                              const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    mark(pinfo, item, &fields->ei[EI_OVER_LIMIT], format, arguments);
    va_end(arguments);
}

/* Marks the record, and returns false for the caller to pass on. */
G_GNUC_PRINTF(3, 4) static bool give_up(const walk *state, int kind, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *why = wmem_strdup_vprintf(state->pinfo->pool, format, arguments);
    va_end(arguments);

    expert_add_info_format(state->pinfo, state->item, &state->fields->ei[kind], "%s", why);
    col_add_str(state->pinfo->cinfo, COL_INFO, why);
    state->record->incomplete = true;
    return false;
}

static void add_data(const walk *state, proto_tree *tree, unsigned offset, unsigned length)
{
    unsigned captured = tvb_captured_length(state->tvb);

    if (offset < captured && length > 0)
        proto_tree_add_item(tree, state->fields->hf[HF_DATA], state->tvb, (int)offset,
                            (int)MIN(length, captured - offset), ENC_NA);
}

static uint64_t add_time(const walk *state, int hf, int offset, bool show)
{
    uint64_t ns = tvb_get_uint64(state->tvb, offset, state->record->encoding);
    nstime_t time = {(time_t)(ns / NS_PER_SECOND), (int)(ns % NS_PER_SECOND)};

    if (show)
        proto_tree_add_time(state->tree, state->fields->hf[hf], state->tvb, offset, 8, &time);
    return ns;
}

static bool dissect_preamble(const walk *state, header_values *values)
{
    field_span span = {state->tvb, 0, UINT_MAX, .encoding = ENC_BIG_ENDIAN};

    layout_dissect(&state->fields->preamble, &span, state->tree, values);
    if (values->version.seen && values->version.number != RECORD_VERSION) {
        add_data(state, state->tree, state->fields->preamble.size, UINT_MAX);
        return give_up(state, EI_UNKNOWN_VERSION,
                       "Unknown record version %" PRIu64 ": this plugin reads version %d",
                       values->version.number, RECORD_VERSION);
    }
    if (values->byte_order.seen && !try_val_to_str(values->byte_order.number, record_byte_orders))
        return give_up(state, EI_MALFORMED, "Unknown byte order 0x%02" PRIx64,
                       values->byte_order.number);
    state->record->encoding =
        values->byte_order.number == RECORD_BIG_ENDIAN ? ENC_BIG_ENDIAN : ENC_LITTLE_ENDIAN;
    return true;
}

static bool dissect_header(const walk *state)
{
    header_values values = {0};

    if (!dissect_preamble(state, &values))
        return false;

    field_span span = {state->tvb, 0, UINT_MAX, .encoding = state->record->encoding};
    layout_dissect(&state->fields->header, &span, state->tree, &values);
    bool returned = !(values.flags.number & RECORD_UNFINISHED);
    if (returned)
        layout_dissect(&state->fields->outcome, &span, state->tree, &values);

    if (tvb_reported_length(state->tvb) < sizeof(struct record_header))
        return give_up(state, EI_MALFORMED, "The frame is shorter than a record's header");
    if (!values.call.seen)
        return give_up(state, EI_CUT_SHORT, "The capture cut this record short, in its header");

    proto_tree_add_boolean(state->tree, state->fields->hf[HF_UNFINISHED], state->tvb,
                           offsetof(struct record_header, flags), 2, !returned);
    state->record->header = (struct record_header){
        .version = values.version.number,
        .byte_order = values.byte_order.number,
        .header_length = values.header_length.number,
        .length = values.length.number,
        .kind = values.kind.number,
        .flags = values.flags.number,
        .driver = values.driver.number,
        .pid = values.pid.number,
        .tid = values.tid.number,
        .fd = (int32_t)values.fd.number,
        .error = (int32_t)values.error.number,
        .result = (int64_t)values.result.number,
        .start = add_time(state, HF_START, offsetof(struct record_header, start), true),
        .duration =
            add_time(state, HF_DURATION, offsetof(struct record_header, duration), returned),
        .process = values.process.number,
        .context = values.context.number,
        .call = values.call.number,
    };
    if (values.header_length.number < sizeof(struct record_header) ||
        values.header_length.number > values.length.number)
        return give_up(state, EI_MALFORMED, "A header of %" PRIu64 " bytes in a record of %" PRIu64,
                       values.header_length.number, values.length.number);
    return true;
}

/* Half a name would pass for another name, so only a whole one counts. */
static const char *add_text(const walk *state, int hf, const field_span *span)
{
    if (!tvb_bytes_exist(span->tvb, (int)span->offset, (int)span->length) || !span->length)
        return "";

    const uint8_t *bytes = tvb_get_ptr(span->tvb, (int)span->offset, (int)span->length);
    const char *text = text_from_bytes(state->pinfo->pool, bytes, span->length);
    proto_tree_add_string(state->tree, state->fields->hf[hf], span->tvb, (int)span->offset,
                          (int)span->length, text);
    return text;
}

static void add_section(const walk *state, const envelope_section *section)
{
    const field_span *data = &section->span;

    if (section->header.tag == RECORD_HOST)
        state->record->host = add_text(state, HF_HOST, data);
    else if (section->header.tag == RECORD_DEVICE)
        state->record->device = add_text(state, HF_DEVICE, data);
    else if (section->header.tag == RECORD_PROGRAM)
        state->record->program = add_text(state, HF_PROGRAM, data);
    else if (section->header.tag == RECORD_CONTAINER)
        add_text(state, HF_CONTAINER, data);
    if (!state->tree)
        return;

    field_span header = {state->tvb, data->offset - sizeof section->header, sizeof section->header,
                         .encoding = data->encoding};
    proto_item *item =
        proto_tree_add_item(state->tree, state->fields->hf[HF_SECTION], state->tvb,
                            (int)header.offset, (int)(header.length + data->length), ENC_NA);
    proto_tree *tree = proto_item_add_subtree(item, state->fields->ett_section);
    proto_item_append_text(
        item, ": %s",
        val_to_str(state->pinfo->pool, section->header.tag, record_tags, "Unknown (%u)"));
    layout_dissect(&state->fields->section, &header, tree, NULL);
    if (!try_val_to_str(section->header.tag, record_tags))
        add_data(state, tree, data->offset, data->length);
}

/* Returns false at the end of what can be read. */
static bool read_section(const walk *state, unsigned offset, unsigned end,
                         envelope_section *section)
{
    section_values values = {0};
    field_span span = {state->tvb, offset, end - offset, .encoding = state->record->encoding};
    const unsigned size = sizeof section->header;

    if (span.length < size)
        return give_up(state, EI_MALFORMED, "%u stray bytes end the record", span.length);
    if (layout_dissect(&state->fields->section, &span, NULL, &values) < size)
        return false;
    if (values.length.number > span.length - size)
        return give_up(state, EI_MALFORMED, "A section of %" PRIu64 " bytes, where %u remain",
                       values.length.number, span.length - size);

    section->header =
        (struct record_section){values.tag.number, values.index.number, values.flags.number,
                                values.length.number, values.full_length.number};
    section->span =
        (field_span){state->tvb, offset + size, section->header.length, span.encoding,
                     .redacted = (section->header.flags & RECORD_SECTION_REDACTED) != 0};
    return true;
}

static void dissect_sections(const walk *state)
{
    envelope *record = state->record;
    unsigned reported = tvb_reported_length(state->tvb);
    unsigned end = MIN(record->header.length, reported);
    wmem_array_t *sections = wmem_array_sized_new(state->pinfo->pool, sizeof(envelope_section), 16);
    envelope_section section = {0};

    if (record->header.length != reported)
        give_up(state, EI_MALFORMED, "A record of %u bytes in a frame of %u", record->header.length,
                reported);
    if (tvb_captured_length(state->tvb) < end)
        give_up(state, EI_CUT_SHORT, "The capture cut this record short");

    for (unsigned offset = record->header.header_length;
         offset < end && read_section(state, offset, end, &section);
         offset = section.span.offset + RECORD_ALIGN(section.span.length)) {
        if (wmem_array_get_count(sections) == ENVELOPE_MAX_SECTIONS) {
            give_up(state, EI_OVER_LIMIT, "More than %d sections", ENVELOPE_MAX_SECTIONS);
            break;
        }
        add_section(state, &section);
        wmem_array_append_one(sections, section);
    }
    record->sections = wmem_array_get_raw(sections);
    record->section_count = wmem_array_get_count(sections);
}

bool envelope_dissect(const envelope_fields *fields, tvbuff_t *tvb, packet_info *pinfo,
                      proto_tree *tree, envelope *record)
{
    proto_item *item =
        proto_tree_add_item(tree, fields->hf[HF_RECORD], tvb, 0, (int)tvb_captured_length(tvb), 0);
    walk state = {fields, tvb, pinfo, item, proto_item_add_subtree(item, fields->ett_record),
                  record};

    *record = (envelope){.host = "", .device = "", .program = ""};
    if (tvb_reported_length(tvb) > RECORD_MAX_FRAME)
        return give_up(&state, EI_OVER_LIMIT, "A record of more than %d bytes", RECORD_MAX_FRAME);
    if (!dissect_header(&state))
        return false;
    dissect_sections(&state);
    if (RECORD_IS_HOST_STATE(record->header.kind) && !record->header.pid)
        proto_item_append_text(item, ": %s", record->host);
    else
        proto_item_append_text(item, ": %s, pid %u on %s", record->program, record->header.pid,
                               record->host);

    if (record->header.kind == RECORD_LOST) {
        uint64_t lost = (uint64_t)record->header.result;
        proto_tree_add_uint64(tree, fields->hf[HF_LOST], tvb,
                              offsetof(struct record_header, result), 8, lost);
        return give_up(&state, EI_LOST, "The recorder lost %" PRIu64 " records here", lost);
    }
    if (!try_val_to_str(record->header.kind, record_kinds))
        return give_up(&state, EI_UNKNOWN_VERSION, "Unknown record kind %u", record->header.kind);
    return true;
}

const envelope_section *envelope_find(const envelope *record, enum record_tag tag, unsigned index)
{
    for (unsigned i = 0; i < record->section_count; i++) {
        const envelope_section *section = &record->sections[i];
        if (section->header.tag == tag && section->header.index == index)
            return section;
    }
    return NULL;
}
