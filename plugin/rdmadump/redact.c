/* Takes a record apart as the kernel would, and keeps of each part only what is known to be safe.
 * docs/recording.md lists what stays.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "redact.h"

#include <string.h>

#include "safe_bytes.h"
#include "source.h"

#define TAG(tag) (UINT64_C(1) << (tag))
#define KEYLESS_TAGS                                                                               \
    (TAG(RECORD_HOST) | TAG(RECORD_DEVICE) | TAG(RECORD_PROGRAM) | TAG(RECORD_MEMLOCK) |           \
     TAG(RECORD_PORT))

static const struct known all = {.size = WHOLE};
static const struct known nothing = {.size = 0};

static struct known attribute_layout(const struct call *call, unsigned id, bool response)
{
    struct known_method method = known_method(call);
    unsigned firmware_command = call_firmware_attribute(call);

    if (call->wrapped) {
        if (id == ATTR_CORE_IN || id == ATTR_CORE_OUT)
            return id == ATTR_CORE_IN ? known_command(call).request : known_command(call).response;
        if (id == ATTR_UHW_IN || id == ATTR_UHW_OUT)
            return known_driver_data(call, id == ATTR_UHW_OUT);
        return id == ATTR_WRITE_CMD ? all : nothing;
    }
    if (id < method.core_count)
        return method.keys & 1U << id ? nothing : all;
    if (id < DRIVER_NAMESPACE || id - DRIVER_NAMESPACE >= method.driver_count)
        return nothing;
    /* The attribute after a firmware command is its answer. */
    if (firmware_command && (id == firmware_command || id == firmware_command + 1))
        return known_firmware_command(call_firmware_opcode(call), id != firmware_command);
    return known_driver_data(call, response);
}

/* An attribute of up to 8 bytes may be in the request itself, and a longer one leaves its address
 * there. One with no length is a handle or a descriptor. */
static void keep_ioctl_request(const struct call *call, struct span request)
{
    size_t offset = sizeof(struct ib_uverbs_ioctl_hdr);
    struct ib_uverbs_attr attribute;
    unsigned known_outputs = known_method(call).core_count;

    for (; offset + sizeof attribute <= request.length; offset += sizeof attribute) {
        memcpy(&attribute, request.bytes + offset, sizeof attribute);

        unsigned id = attribute.attr_id;
        bool is_address = call->wrapped ? id == ATTR_CORE_OUT : id < known_outputs;
        if (attribute.len && attribute.len <= INLINE_LENGTH && !is_address &&
            !attribute_layout(call, id, false).size)
            span_blank(request, offset + offsetof(struct ib_uverbs_attr, data), INLINE_LENGTH);
    }
    keep_first(request, offset);
}

static void keep_ioctl(const struct call *call, struct span part)
{
    unsigned tag = part.section->tag, index = part.section->index;

    if (tag == RECORD_REQUEST || tag == RECORD_REQUEST_AFTER)
        keep_ioctl_request(call, part);
    else if ((tag == RECORD_INPUT || tag == RECORD_OUTPUT) && index < call->attribute_count)
        keep_known(part,
                   attribute_layout(call, call->attributes[index].attr_id, tag == RECORD_OUTPUT));
    else
        keep_first(part, 0);
}

/* A written command and its response are each the core's structure and then the driver's. Only an
 * extended command says where the second starts. */
static void keep_written(const struct call *call, struct span part)
{
    struct span request = call_section(call, RECORD_REQUEST, 0);
    struct ib_uverbs_cmd_hdr header = {0};
    bool response = part.section->tag == RECORD_OUTPUT;
    bool extended = call->code & IB_USER_VERBS_CMD_FLAG_EXTENDED;
    struct known core = response ? known_command(call).response : known_command(call).request;
    size_t core_length = core.size;

    if (request.length >= sizeof header)
        memcpy(&header, request.bytes, sizeof header);
    if (extended)
        core_length = (size_t)(response ? header.out_words : header.in_words) * 8;
    if (!response)
        part =
            span_from(part, sizeof header + (extended ? sizeof(struct ib_uverbs_ex_cmd_hdr) : 0));
    keep_known(span_slice(part, 0, core_length), core);
    keep_known(span_from(part, core_length), known_driver_data(call, response));
}

/* An event does not say whether its parameters are a connection's or a datagram service's, whose
 * private data ends later. Only the second has anything but zeros beyond the first. */
static void keep_datagram_event(struct span event)
{
    size_t start = offsetof(struct rdma_ucm_event_resp, param.conn.private_data_len);
    size_t after = start + sizeof(uint64_t);
    size_t end = offsetof(struct rdma_ucm_event_resp, param.ud.private_data_len);

    for (size_t i = after; i <= end && i < event.length; i++)
        if (event.bytes[i])
            span_blank(event, start, end - start);
}

static void keep_query_answer(const struct call *call, struct span answer)
{
    static const struct known service = {CM_SERVICE_RECORD, {{32, 16}}};
    uint32_t asked = call_cm_query(call);

    if (asked > CM_QUERY_IB_SERVICE)
        keep_first(answer, 0);
    if (asked != CM_QUERY_IB_SERVICE)
        return;
    for (size_t at = CM_LIST_HEADER; at < answer.length; at += CM_SERVICE_RECORD)
        keep_known(span_slice(answer, at, CM_SERVICE_RECORD), service);
}

static void keep_cm_command(const struct call *call, struct span part)
{
    size_t header = sizeof(struct rdma_ucm_cmd_hdr);
    uint32_t level = span_u32(call_section(call, RECORD_REQUEST, 0),
                              header + offsetof(struct rdma_ucm_set_option, level));

    switch (part.section->tag) {
    case RECORD_REQUEST:
        keep_known(span_from(part, header), known_command(call).request);
        break;
    case RECORD_OUTPUT:
        keep_known(part, known_command(call).response);
        if (call->code == RDMA_USER_CM_CMD_GET_EVENT)
            keep_datagram_event(part);
        if (call->code == RDMA_USER_CM_CMD_QUERY)
            keep_query_answer(call, part);
        break;
    default:
        if (call->code != RDMA_USER_CM_CMD_SET_OPTION || level > RDMA_OPTION_IB)
            keep_first(part, 0);
    }
}

static void keep_part(const struct call *call, struct span part)
{
    enum record_kind kind = call->header->kind;
    bool is_mad = kind == RECORD_UMAD_SEND || kind == RECORD_UMAD_RECV;
    bool is_buffer = part.section->tag == RECORD_REQUEST || part.section->tag == RECORD_OUTPUT;

    if (kind == RECORD_IOCTL)
        keep_ioctl(call, part);
    else if (kind == RECORD_WRITE && is_buffer)
        keep_written(call, part);
    else if (kind == RECORD_CM && (is_buffer || part.section->tag == RECORD_INPUT))
        keep_cm_command(call, part);
    else if (kind == RECORD_ASYNC_EVENT && is_buffer)
        keep_first(part, sizeof(struct ib_uverbs_async_event_desc));
    else if (is_mad && is_buffer)
        keep_safe_umad_header(part, kind == RECORD_UMAD_SEND);
    else if (is_mad && part.section->tag == RECORD_MAD)
        keep_safe_mad(part);
    else
        keep_first(part, 0);
}

void redact(struct call *call)
{
    uint64_t safe_tags = KEYLESS_TAGS | sources_redact(call);

    call->header->flags |= RECORD_REDACTED;
    for (unsigned i = 0; i < call->section_count; i++) {
        struct record_section *section = call->sections[i];

        if (section && !(section->tag < 64 && safe_tags & TAG(section->tag)))
            keep_part(call, (struct span){(uint8_t *)(section + 1), section->length, section});
    }
}
