/* Turns what a process left in its slot into a frame.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

#define OWN_BYTE_ORDER                                                                             \
    (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? RECORD_LITTLE_ENDIAN : RECORD_BIG_ENDIAN)

#define GID_TABLE METHOD(OBJECT_DEVICE, 5)
enum {
    GID_TABLE_ENTRY_SIZE = 0,
    GID_TABLE_ENTRIES = 2,
    GID_TABLE_COUNT = 3
};

#define INFO_HANDLES METHOD(OBJECT_DEVICE, 1)
enum {
    INFO_HANDLES_COUNT = 1,
    INFO_HANDLES_LIST = 2
};

struct span call_section(const struct call *call, enum record_tag tag, unsigned index)
{
    for (unsigned i = 0; i < call->section_count; i++) {
        struct record_section *section = call->sections[i];

        if (section && section->tag == tag && section->index == index)
            return (struct span){(uint8_t *)(section + 1), section->length, section};
    }
    return (struct span){0};
}

unsigned call_attribute(const struct call *call, unsigned id)
{
    unsigned i = 0;

    while (i < call->attribute_count && call->attributes[i].attr_id != id)
        i++;
    return i;
}

unsigned call_firmware_attribute(const struct call *call)
{
    if (call->verb->form != VERB_METHOD)
        return 0;
    if (call->code == METHOD(DRIVER_NAMESPACE, DRIVER_NAMESPACE))
        return DRIVER_NAMESPACE;
    /* An object's handle comes first. */
    return call->code >> 16 == DEVX_OBJECT ? DRIVER_NAMESPACE + 1 : 0;
}

unsigned call_firmware_opcode(const struct call *call)
{
    unsigned id = call_firmware_attribute(call);

    return id ? span_be16(call_section(call, RECORD_INPUT, call_attribute(call, id)), 0) : 0;
}

uint32_t call_cm_query(const struct call *call)
{
    return span_u32(call_section(call, RECORD_REQUEST, 0),
                    sizeof(struct rdma_ucm_cmd_hdr) + offsetof(struct rdma_ucm_query, option));
}

struct span span_from(struct span span, size_t offset)
{
    if (offset >= span.length)
        return (struct span){0};
    return (struct span){span.bytes + offset, span.length - offset, span.section};
}

uint32_t span_u32(struct span span, size_t offset)
{
    uint32_t value = 0;

    span = span_from(span, offset);
    if (span.length >= sizeof value)
        memcpy(&value, span.bytes, sizeof value);
    return value;
}

uint32_t span_be16(struct span span, size_t offset)
{
    span = span_from(span, offset);
    return span.length >= 2 ? (uint32_t)span.bytes[0] << 8 | span.bytes[1] : 0;
}

struct span span_slice(struct span span, size_t offset, size_t length)
{
    span = span_from(span, offset);
    span.length = length < span.length ? length : span.length;
    return span;
}

void span_blank(struct span span, size_t offset, size_t length)
{
    span = span_from(span, offset);
    if (span.length && length) {
        memset(span.bytes, 0, length < span.length ? length : span.length);
        span.section->flags |= RECORD_SECTION_REDACTED;
    }
}

static enum verb_form identify_ioctl(struct call *call, struct span request)
{
    const struct ib_uverbs_ioctl_hdr *header = (const void *)request.bytes;

    if (request.length < sizeof *header)
        return VERB_OTHER;
    if (header->driver_id)
        call->header->driver = header->driver_id;
    call->attributes = header->attrs;
    call->attribute_count = (unsigned)((request.length - sizeof *header) / sizeof *header->attrs);
    call->code = METHOD(header->object_id, header->method_id);

    unsigned command = call_attribute(call, ATTR_WRITE_CMD);
    call->wrapped =
        call->code == METHOD(OBJECT_DEVICE, METHOD_INVOKE_WRITE) && command < call->attribute_count;
    if (!call->wrapped)
        return VERB_METHOD;
    call->code = (uint32_t)call->attributes[command].data;
    if (call->code != IB_USER_VERBS_CMD_QUERY_DEVICE || call->attribute_count != 1)
        return VERB_COMMAND;
    call->code = VERB_PROBE;
    return VERB_OTHER;
}

void call_identify(struct call *call)
{
    struct span request = call_section(call, RECORD_REQUEST, 0);
    enum record_kind kind = call->header->kind;
    enum verb_form form = VERB_OTHER;

    call->code = kind;
    call->wrapped = false;
    call->attribute_count = 0;
    if (kind == RECORD_IOCTL) {
        form = identify_ioctl(call, request);
    } else if ((kind == RECORD_WRITE || kind == RECORD_CM) && request.length >= sizeof call->code) {
        form = kind == RECORD_CM ? VERB_CM : VERB_COMMAND;
        call->code = span_u32(request, 0);
    }
    call->verb = verb_find(form, call->code, call->header->driver);
}

bool call_parse(struct call *call, void *record, size_t length)
{
    size_t offset = sizeof *call->header;

    call->header = record;
    call->section_count = call->added_count = 0;
    if (length < offset || length != RECORD_ALIGN((uint32_t)length) || !call->header->kind)
        return false;
    while (offset < length) {
        struct record_section *section = (void *)((uint8_t *)record + offset);

        if (length - offset < sizeof *section || call->section_count == MAX_SECTIONS ||
            section->length > length - offset - sizeof *section)
            return false;
        call->sections[call->section_count++] = section;
        offset += sizeof *section + RECORD_ALIGN(section->length);
    }
    call_identify(call);
    return true;
}

bool call_from_frame(struct call *call, uint8_t *frame, size_t length)
{
    /* The length of the protocol's name and the tag that ends the list are the same for each. */
    static const uint8_t tags[] = RECORD_PDU_UVERBS;
    const struct record_header *header = (const void *)(frame + RECORD_PDU_LENGTH);

    return length >= RECORD_PDU_LENGTH + sizeof *header && memcmp(frame, tags, 4) == 0 &&
           header->version == RECORD_VERSION && header->byte_order == OWN_BYTE_ORDER &&
           header->header_length == sizeof *header &&
           header->length == length - RECORD_PDU_LENGTH &&
           call_parse(call, frame + RECORD_PDU_LENGTH, header->length);
}

void call_add_section(struct call *call, enum record_tag tag, unsigned index, const void *bytes,
                      size_t length)
{
    size_t used = RECORD_PDU_LENGTH + sizeof *call->header + sizeof(struct record_section);

    for (unsigned i = 0; i < call->section_count; i++)
        if (call->sections[i])
            used += sizeof(struct record_section) + RECORD_ALIGN(call->sections[i]->length);
    if (used > RECORD_MAX_FRAME || call->section_count == MAX_SECTIONS)
        return;

    size_t kept = length < RECORD_MAX_FRAME - used ? length : RECORD_MAX_FRAME - used;
    struct record_section *section = malloc(sizeof *section + kept);
    if (!section)
        err(EXIT_OWN_ERROR, NULL);
    *section = (struct record_section){tag, (uint16_t)index, 0, (uint32_t)kept, (uint32_t)length};
    if (kept)
        memcpy(section + 1, bytes, kept);
    call->sections[call->section_count++] = section;
    call->added_count++;
}

static void drop_at(struct call *call, unsigned place)
{
    if (place >= call->section_count - call->added_count)
        free(call->sections[place]);
    call->sections[place] = NULL;
}

void call_drop_section(struct call *call, const struct record_section *section)
{
    for (unsigned i = 0; section && i < call->section_count; i++)
        if (call->sections[i] == section)
            drop_at(call, i);
}

void call_free_added(struct call *call)
{
    for (; call->added_count; call->added_count--)
        free(call->sections[--call->section_count]);
}

/* The kernel marks the outputs that it wrote; those of a call that failed or hung must be known. */
static bool is_output(const struct call *call, struct span after, unsigned index)
{
    if (index >= call->attribute_count)
        return false;

    unsigned id = call->attributes[index].attr_id;
    const struct ib_uverbs_ioctl_hdr *marked = (const void *)after.bytes;
    bool core_method = call->wrapped || !(call->code & METHOD(DRIVER_NAMESPACE, DRIVER_NAMESPACE));

    return (marked && after.length >= sizeof *marked + (index + 1) * sizeof *marked->attrs &&
            (marked->attrs[index].flags & UVERBS_ATTR_F_VALID_OUTPUT)) ||
           (core_method && id == ATTR_UHW_OUT) || (call->wrapped && id == ATTR_CORE_OUT) ||
           (call->verb->output && id == call->verb->output);
}

/* The section is whole as far as a reader is concerned: nothing was written beyond it. */
static void end_output_at(struct span output, uint64_t length)
{
    if (output.section && length < output.length)
        output.section->length = output.section->full_length = (uint32_t)length;
}

static struct span output_of(const struct call *call, unsigned id)
{
    return call_section(call, RECORD_OUTPUT, call_attribute(call, id));
}

/* Arrays, of which the kernel fills in only as many entries as it says. */
static void trim_arrays(const struct call *call)
{
    struct span response =
        call->wrapped ? output_of(call, ATTR_CORE_OUT) : call_section(call, RECORD_OUTPUT, 0);
    uint64_t count = span_u32(response, 0);
    enum verb_form form = call->verb->form;

    if (form == VERB_COMMAND && call->code == IB_USER_VERBS_CMD_POLL_CQ) {
        end_output_at(response,
                      sizeof(struct ib_uverbs_poll_cq_resp) + count * sizeof(struct ib_uverbs_wc));
    } else if (form == VERB_CM && call->code == RDMA_USER_CM_CMD_QUERY) {
        uint32_t asked = call_cm_query(call);

        if (asked == RDMA_USER_CM_QUERY_PATH)
            end_output_at(response, CM_LIST_HEADER + count * sizeof(struct ib_path_rec_data));
        else if (asked == CM_QUERY_IB_SERVICE)
            end_output_at(response, CM_LIST_HEADER + count * CM_SERVICE_RECORD);
    } else if (form == VERB_METHOD && call->code == INFO_HANDLES) {
        count = span_u32(output_of(call, INFO_HANDLES_COUNT), 0);
        end_output_at(output_of(call, INFO_HANDLES_LIST), count * sizeof(uint32_t));
    } else if (form == VERB_METHOD && call->code == GID_TABLE) {
        struct span counted = output_of(call, GID_TABLE_COUNT);
        unsigned size = call_attribute(call, GID_TABLE_ENTRY_SIZE);

        /* The count is a size_t, and small: one half is 0 in either byte order. */
        count = span_u32(counted, 0) | span_u32(counted, sizeof(uint32_t));
        if (size < call->attribute_count)
            end_output_at(output_of(call, GID_TABLE_ENTRIES), count * call->attributes[size].data);
    }
}

void call_drop_unwritten(struct call *call)
{
    struct span after = call_section(call, RECORD_REQUEST_AFTER, 0);

    for (unsigned i = 0; i < call->section_count; i++) {
        struct record_section *section = call->sections[i];

        if (!section || section->tag != RECORD_INPUT || !is_output(call, after, section->index))
            continue;
        /* That the buffer could not be reached is worth knowing; what it held is not. */
        if (section->flags & RECORD_SECTION_FAULT) {
            section->length = 0;
            continue;
        }
        drop_at(call, i);
    }
    trim_arrays(call);
}

static size_t put_section(uint8_t *to, const struct record_section *section, const void *bytes)
{
    memcpy(to, section, sizeof *section);
    to += sizeof *section;
    memcpy(to, bytes, section->length);
    memset(to + section->length, 0, RECORD_ALIGN(section->length) - section->length);
    return sizeof *section + RECORD_ALIGN(section->length);
}

/* They name the dissector. */
static const void *pdu_tags(enum record_kind kind)
{
    if (kind == RECORD_UMAD_SEND || kind == RECORD_UMAD_RECV)
        return RECORD_PDU_UMAD;
    if (RECORD_IS_KERNELS(kind))
        return RECORD_PDU_KERNEL;
    return RECORD_IS_HOST_STATE(kind) ? RECORD_PDU_HOST : RECORD_PDU_UVERBS;
}

static void put_header(uint8_t *frame, struct record_header header, size_t frame_length)
{
    header.version = RECORD_VERSION;
    header.byte_order = OWN_BYTE_ORDER;
    header.header_length = sizeof header;
    header.length = (uint32_t)(frame_length - RECORD_PDU_LENGTH);
    memcpy(frame, pdu_tags(header.kind), RECORD_PDU_LENGTH);
    memcpy(frame + RECORD_PDU_LENGTH, &header, sizeof header);
}

size_t call_to_frame(const struct call *call, uint8_t *frame)
{
    size_t length = RECORD_PDU_LENGTH + sizeof *call->header;

    for (unsigned i = 0; i < call->section_count; i++)
        if (call->sections[i])
            length += put_section(frame + length, call->sections[i], call->sections[i] + 1);
    put_header(frame, *call->header, length);
    return length;
}

size_t lost_frame(uint8_t *frame, uint64_t count, uint64_t time, const char *host)
{
    struct record_header header = {
        .kind = RECORD_LOST, .fd = -1, .result = (int64_t)count, .start = time};
    uint32_t host_length = (uint32_t)strlen(host);
    struct record_section section = {RECORD_HOST, 0, 0, host_length, host_length};
    size_t length = RECORD_PDU_LENGTH + sizeof header;

    length += put_section(frame + length, &section, host);
    put_header(frame, header, length);
    return length;
}
