/* Where the keys are in verbs, rdma_cm commands and MADs. docs/recording.md lists them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "redact.h"

#include <string.h>

#define REST SIZE_MAX
#define MEMBER(type, member) offsetof(struct type, member), sizeof(((struct type *)0)->member)
#define ROWS(table) (sizeof(table) / sizeof *(table))

/* A part is an attribute of a method, or one of these of a command. */
enum {
    REQUEST = ATTR_CORE_IN,
    RESPONSE = ATTR_CORE_OUT
};

struct secret {
    enum verb_form form;
    uint32_t code;
    unsigned part;
    size_t offset, length;
};

#define COMMAND(name) VERB_COMMAND, IB_USER_VERBS_CMD_##name
#define CM(name) VERB_CM, RDMA_USER_CM_CMD_##name
#define MR(method) VERB_METHOD, METHOD(OBJECT_MR, method)
#define ESP(method) VERB_METHOD, METHOD(OBJECT_FLOW_ACTION, method)

static const struct secret secrets[] = {
    {COMMAND(REG_MR), RESPONSE, MEMBER(ib_uverbs_reg_mr_resp, lkey)},
    {COMMAND(REG_MR), RESPONSE, MEMBER(ib_uverbs_reg_mr_resp, rkey)},
    {COMMAND(REREG_MR), RESPONSE, MEMBER(ib_uverbs_rereg_mr_resp, lkey)},
    {COMMAND(REREG_MR), RESPONSE, MEMBER(ib_uverbs_rereg_mr_resp, rkey)},
    {COMMAND(ALLOC_MW), RESPONSE, MEMBER(ib_uverbs_alloc_mw_resp, rkey)},
    {COMMAND(MODIFY_QP), REQUEST, MEMBER(ib_uverbs_modify_qp, qkey)},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_QP), REQUEST,
     MEMBER(ib_uverbs_modify_qp, qkey)},
    {COMMAND(QUERY_QP), RESPONSE, MEMBER(ib_uverbs_query_qp_resp, qkey)},
    /* Work requests and their scatter lists are full of keys. */
    {COMMAND(POST_SEND), REQUEST, sizeof(struct ib_uverbs_post_send), REST},
    {COMMAND(POST_RECV), REQUEST, sizeof(struct ib_uverbs_post_recv), REST},
    {COMMAND(POST_SRQ_RECV), REQUEST, sizeof(struct ib_uverbs_post_srq_recv), REST},
    {COMMAND(POLL_CQ), RESPONSE, sizeof(struct ib_uverbs_poll_cq_resp), REST},

    {MR(0), 6, 0, REST}, /* reg_dm_mr: lkey, rkey */
    {MR(0), 7, 0, REST},
    {MR(2), 3, 0, REST}, /* advise_mr: the scatter list */
    {MR(3), 1, 0, REST}, /* query_mr */
    {MR(3), 2, 0, REST},
    {MR(4), 7, 0, REST}, /* reg_dmabuf_mr */
    {MR(4), 8, 0, REST},
    {MR(5), 9, 0, REST}, /* reg_mr */
    {MR(5), 10, 0, REST},
    {ESP(0), 3, 0, REST}, /* IPsec key material */
    {ESP(2), 3, 0, REST},

    /* Private data is how most programs hand each other their memory keys. */
    {CM(CONNECT), REQUEST, MEMBER(rdma_ucm_connect, conn_param.qkey)},
    {CM(CONNECT), REQUEST, MEMBER(rdma_ucm_connect, conn_param.private_data)},
    {CM(ACCEPT), REQUEST, MEMBER(rdma_ucm_accept, conn_param.qkey)},
    {CM(ACCEPT), REQUEST, MEMBER(rdma_ucm_accept, conn_param.private_data)},
    {CM(REJECT), REQUEST, MEMBER(rdma_ucm_reject, private_data)},
    {CM(INIT_QP_ATTR), RESPONSE, MEMBER(ib_uverbs_qp_attr, qkey)},
    {CM(GET_EVENT), RESPONSE, MEMBER(rdma_ucm_event_resp, param.conn.qkey)},
    {CM(GET_EVENT), RESPONSE, MEMBER(rdma_ucm_event_resp, param.conn.private_data)},
};

enum {
    SMP = 0x01,
    SA = 0x03,
    PERF = 0x04,
    BASEBOARD = 0x05,
    CM_CLASS = 0x07,
    DIRECTED = 0x81
};
enum {
    MLX_VENDOR = 0x0a,
    CONGESTION = 0x21
};
enum {
    ANY = 0x10000,
    NOTICE = 0x0002,
    SMP_DATA = 64,
    SA_DATA = 56,
    CM_DATA = 24
};
enum {
    CLASS_AT = 1,
    ATTRIBUTE_AT = 16,
    SA_RECORD_WORDS_AT = 44,
    TRAP_NUMBER_AT = SMP_DATA + 4
};

static const struct {
    uint8_t class;
    uint32_t attribute;
    size_t offset, length; /* an offset from SA_DATA on, in the SA class, is in every record */
} mad_secrets[] = {
    {SMP, ANY, 24, 8},              /* M_Key */
    {SMP, 0x0015, SMP_DATA, 8},     /* PortInfo: M_Key */
    {SMP, 0x0020, SMP_DATA + 8, 8}, /* SMInfo: SM_Key */
    {SA, ANY, 36, 8},               /* SM_Key */
    {SA, NOTICE, SA_DATA + 16, 16}, /* the key that a trap complains of */
    {SA, 0x0012, SA_DATA + 4, 8},   /* PortInfoRecord: M_Key */
    {SA, 0x0018, SA_DATA + 12, 8},  /* SMInfoRecord: SM_Key */
    {SA, 0x0031, SA_DATA + 32, 16}, /* ServiceRecord: ServiceKey */
    {SA, 0x0038, SA_DATA + 32, 4},  /* MCMemberRecord: Q_Key */
    {SA, 0x003b, SA_DATA, 16},      /* ServiceAssociationRecord: ServiceKey */
    {PERF, ANY, 24, 8},             /* each of these classes has its key where SMPs do */
    {BASEBOARD, ANY, 24, 8},
    {MLX_VENDOR, ANY, 24, 8},
    {CONGESTION, ANY, 24, 8},
    {CONGESTION, 0x0012, SMP_DATA, 8},  /* CongestionKeyInfo: CC_Key */
    {CM_CLASS, ANY, CM_DATA + 8, REST}, /* all but the communication IDs */
};

enum {
    TRAP_BAD_M_KEY = 256,
    TRAP_BAD_P_KEY,
    TRAP_BAD_Q_KEY
};
enum {
    BAD_M_KEY_AT = 24,
    BAD_KEY_AT = 16,
    SERVICE_KEY_AT = 32,
    SERVICE_KEY_LENGTH = 16,
};

enum {
    DEVX_OTHER = METHOD(0x1000, 0x1000),
    DEVX_HEADER = 16, /* the opcode, or the status and syndrome */
    DEVX_QUERY_HCA_CAP = 0x0100,
    MLX5_DC_KEY_AT = 40, /* mlx5_ib_create_qp.access_key */
};

static unsigned big_u16(struct span span, size_t offset)
{
    span = span_from(span, offset);
    return span.length >= 2 ? (unsigned)span.bytes[0] << 8 | span.bytes[1] : 0;
}

/* A command's request, after its headers. */
static struct span written_request(const struct call *call)
{
    size_t headers = sizeof(struct ib_uverbs_cmd_hdr); /* rdma_cm's is as long */

    if (call->header->kind == RECORD_WRITE && (call->code & IB_USER_VERBS_CMD_FLAG_EXTENDED))
        headers += sizeof(struct ib_uverbs_ex_cmd_hdr);
    return span_from(call_section(call, RECORD_REQUEST, 0), headers);
}

static void blank_part(const struct call *call, unsigned part, size_t offset, size_t length)
{
    if (call->header->kind != RECORD_IOCTL) {
        span_blank(part == REQUEST ? written_request(call) : call_section(call, RECORD_OUTPUT, 0),
                   offset, length);
        return;
    }
    /* A wrong call may give an attribute twice. */
    for (unsigned i = 0; i < call->attribute_count; i++) {
        if (call->attributes[i].attr_id == part) {
            span_blank(call_section(call, RECORD_INPUT, i), offset, length);
            span_blank(call_section(call, RECORD_OUTPUT, i), offset, length);
        }
    }
}

static void redact_trap(struct span mad)
{
    unsigned trap = big_u16(mad, TRAP_NUMBER_AT);

    if (trap == TRAP_BAD_M_KEY)
        span_blank(mad, SMP_DATA + BAD_M_KEY_AT, sizeof(uint64_t));
    else if (trap == TRAP_BAD_Q_KEY)
        span_blank(mad, SMP_DATA + BAD_KEY_AT, sizeof(uint32_t));
}

static void redact_mad(struct span mad)
{
    unsigned class = big_u16(mad, CLASS_AT) >> 8;
    unsigned attribute = big_u16(mad, ATTRIBUTE_AT);
    size_t stride = class == SA ? (size_t)big_u16(mad, SA_RECORD_WORDS_AT) * 8 : 0;

    class = class == DIRECTED ? SMP : class;
    for (size_t i = 0; i < ROWS(mad_secrets); i++) {
        size_t offset = mad_secrets[i].offset;

        if (mad_secrets[i].class != class ||
            (mad_secrets[i].attribute != ANY && mad_secrets[i].attribute != attribute))
            continue;
        /* Of SA's notices, only the traps about keys hold one. */
        unsigned trap = big_u16(mad, SA_DATA + 4);
        if (mad_secrets[i].attribute == NOTICE && trap != TRAP_BAD_M_KEY && trap != TRAP_BAD_Q_KEY)
            continue;
        do {
            span_blank(mad, offset, mad_secrets[i].length);
            offset += stride;
        } while (stride && mad_secrets[i].offset >= SA_DATA && offset < mad.length);
    }
    if (class == SMP && attribute == NOTICE)
        redact_trap(mad);
}

/* An event does not say whether its parameters are a connection's or a datagram service's, whose
 * private data ends later. Only the second has anything but zeros beyond the first. */
static void redact_datagram_event(const struct call *call)
{
    struct span event = call_section(call, RECORD_OUTPUT, 0);
    size_t start = offsetof(struct rdma_ucm_event_resp, param.conn.private_data_len);
    size_t end = offsetof(struct rdma_ucm_event_resp, param.ud.private_data_len);

    if (end < event.length && event.bytes[end])
        span_blank(event, start, end - start);
}

static void redact_services(const struct call *call)
{
    struct span records = span_from(call_section(call, RECORD_OUTPUT, 0), CM_LIST_HEADER);

    if (span_u32(written_request(call), offsetof(struct rdma_ucm_query, option)) !=
        CM_QUERY_IB_SERVICE)
        return;
    for (; records.length; records = span_from(records, CM_SERVICE_RECORD))
        span_blank(records, SERVICE_KEY_AT, SERVICE_KEY_LENGTH);
}

static bool asks_for_capabilities(const struct call *call)
{
    struct span command = call_section(call, RECORD_INPUT, call_attribute(call, DRIVER_NAMESPACE));

    return call->header->driver == DRIVER_MLX5 && call->code == DEVX_OTHER &&
           big_u16(command, 0) == DEVX_QUERY_HCA_CAP;
}

/* Firmware commands carry memory keys and encryption keys at places that only the firmware's
 * manual knows, and of an unknown verb we know nothing: their buffers go whole. */
static void redact_opaque(const struct call *call)
{
    bool is_devx = strncmp(call->verb->name, "mlx5_devx_", strlen("mlx5_devx_")) == 0;

    if (is_devx ? asks_for_capabilities(call) : strcmp(call->verb->name, "unknown") != 0)
        return;
    for (unsigned i = 0; i < call->section_count; i++) {
        struct record_section *section = call->sections[i];

        if (section && (section->tag == RECORD_INPUT || section->tag == RECORD_OUTPUT))
            span_blank((struct span){(uint8_t *)(section + 1), section->length, section},
                       is_devx ? DEVX_HEADER : 0, REST);
    }
    if (call->header->kind != RECORD_IOCTL)
        span_blank(written_request(call), 0, REST);
}

static void redact_dc_key(const struct call *call)
{
    struct span request = call_section(call, RECORD_REQUEST, 0);
    const struct ib_uverbs_cmd_hdr *header = (const void *)request.bytes;
    size_t core = sizeof(struct ib_uverbs_create_qp);

    if (call->header->kind == RECORD_IOCTL) {
        blank_part(call, ATTR_UHW_IN, MLX5_DC_KEY_AT, sizeof(uint64_t));
    } else if (request.length >= sizeof *header) {
        if (header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED)
            core = (size_t)header->in_words * 8;
        blank_part(call, REQUEST, core + MLX5_DC_KEY_AT, sizeof(uint64_t));
    }
}

void redact(struct call *call)
{
    const struct verb *verb = call->verb;

    call->header->flags |= RECORD_REDACTED;
    for (size_t i = 0; i < ROWS(secrets); i++)
        if (secrets[i].form == verb->form && secrets[i].code == verb->code)
            blank_part(call, secrets[i].part, secrets[i].offset, secrets[i].length);
    if (verb->form == VERB_CM && verb->code == RDMA_USER_CM_CMD_GET_EVENT)
        redact_datagram_event(call);
    if (verb->form == VERB_CM && verb->code == RDMA_USER_CM_CMD_QUERY)
        redact_services(call);
    if (call->header->driver == DRIVER_MLX5 && strcmp(verb->name, "create_qp") == 0)
        redact_dc_key(call);
    redact_opaque(call);
    redact_mad(call_section(call, RECORD_MAD, 0));
}
