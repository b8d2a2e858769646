/* The MADs whose layout we know, and where their keys are. Offsets are those of chapters 12 to 16
 * of the InfiniBand specification, volume 1.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "safe_bytes.h"

enum {
    CLASS_SMP = 0x01,
    CLASS_PERFORMANCE = 0x04,
    CLASS_NVIDIA = 0x0a,
    CLASS_FIRST_WITH_OUI = 0x30,
    CLASS_LAST_WITH_OUI = 0x4f,
    CLASS_DIRECTED = 0x81,

    METHOD_GET = 0x01,
    METHOD_RESPONSE = 0x80,
    STATUS_REDIRECT = 1 << 1,
    STATUS_DIRECTION = 1 << 15,
    BASE_VERSION = 1, /* Omni-Path's is 0x80, and its layouts are others */
};

enum {
    METHOD_AT = 3,
    HOP_COUNT_AT = 7,
    MAD_HEADER = 24,
    DR_LIDS_AT = 32,
    DATA_AT = 64, /* of an SMP and of a performance MAD */
    SMP_DATA = 64,
    INITIAL_PATH_AT = 128,
    RETURN_PATH_AT = 192,
    PATH_SIZE = 64,
    PORT_SELECT = 4,

    RMPP_TYPE_AT = 25,
    RMPP_FLAGS_AT = 26,
    RMPP_SEGMENT_AT = 28,
    RMPP_END = 36,
    RMPP_DATA = 1,
    RMPP_ACTIVE = 1,
    OUI_END = 40,
    SA_SEGMENT = 200,
};

enum {
    CLASS_PORT_INFO = 0x0001,
    NOTICE = 0x0002,
    SM_INFO = 0x0020,
    GENERAL_INFO = 0x0017,
    CM_REQUEST = 0x0010,
};

struct known_attribute {
    uint16_t first, last;
    struct known data;
};

/* clang-format off */
#define PORT_INFO_OF_CLASS {72, {{36, 4}, {68, 4}}} /* RedirectQ_Key, TrapQ_Key */
/* clang-format on */

static const struct known_attribute smp_attributes[] = {
    {0x0010, 0x0010, {.size = SMP_DATA}},   /* NodeDescription */
    {0x0011, 0x0011, {.size = 40}},         /* NodeInfo */
    {0x0012, 0x0012, {.size = 20}},         /* SwitchInfo */
    {0x0014, 0x0014, {.size = SMP_DATA}},   /* GUIDInfo */
    {0x0015, 0x0015, {SMP_DATA, {{0, 8}}}}, /* PortInfo: M_Key */
    {0x0016, 0x0016, {.size = SMP_DATA}},   /* P_KeyTable */
    {0x0017, 0x0017, {.size = 8}},          /* SLtoVLMappingTable */
    {0x0018, 0x001c, {.size = SMP_DATA}},   /* VLArbitrationTable to LinkSpeedWidthPairsTable */
    {SM_INFO, SM_INFO, {21, {{8, 8}}}},     /* SM_Key */
    {0x0031, 0x0031, {.size = 4}},          /* LedInfo */
    {0x0032, 0x0033, {.size = SMP_DATA}},   /* CableInfo, PortInfoExtended */
    {0xff90, 0xff90, {.size = SMP_DATA}},   /* MlnxExtPortInfo */
    {0},
};

static const struct known_attribute performance_attributes[] = {
    {CLASS_PORT_INFO, CLASS_PORT_INFO, PORT_INFO_OF_CLASS},
    {0x0010, 0x0011, {.size = WHOLE}}, /* PortSamplesControl, PortSamplesResult */
    {0x0012, 0x0012, {.size = 44}},    /* PortCounters */
    {0x0015, 0x001f, {.size = WHOLE}}, /* PortRcvErrorDetails to PortExtendedSpeedsCounters */
    {0x0030, 0x0037, {.size = 68}},    /* the counters of congestion, and those for each SL */
    {0},
};

static const struct known_attribute sa_records[] = {
    {CLASS_PORT_INFO, CLASS_PORT_INFO, PORT_INFO_OF_CLASS},
    {0x0003, 0x0003, {.size = 36}},      /* InformInfo */
    {0x0011, 0x0011, {.size = 108}},     /* NodeRecord */
    {0x0012, 0x0012, {68, {{4, 8}}}},    /* PortInfoRecord: M_Key */
    {0x0013, 0x0013, {.size = 16}},      /* SLtoVLMappingTableRecord */
    {0x0014, 0x0014, {.size = 24}},      /* SwitchInfoRecord */
    {0x0015, 0x0017, {.size = 72}},      /* the forwarding tables' records */
    {0x0018, 0x0018, {25, {{12, 8}}}},   /* SMInfoRecord: SM_Key */
    {0x0020, 0x0020, {.size = 6}},       /* LinkRecord */
    {0x0030, 0x0030, {.size = 72}},      /* GUIDInfoRecord */
    {0x0031, 0x0031, {112, {{32, 16}}}}, /* ServiceRecord: ServiceKey; the service's data follows */
    {0x0033, 0x0033, {.size = 72}},      /* P_KeyTableRecord */
    {0x0035, 0x0035, {.size = 64}},      /* PathRecord */
    {0x0036, 0x0036, {.size = 72}},      /* VLArbitrationTableRecord */
    {0x0038, 0x0038, {52, {{32, 4}}}},   /* MCMemberRecord: Q_Key */
    {0x0039, 0x0039, {.size = 46}},      /* TraceRecord */
    {0x003a, 0x003a, {.size = 24}},      /* MultiPathRecord */
    {0x003b, 0x003b, {80, {{0, 16}}}},   /* ServiceAssociationRecord: ServiceKey */
    {0x00f3, 0x00f3, {.size = 60}},      /* InformInfoRecord */
    {0},
};

/* Each up to its private data. */
static const struct known_attribute cm_messages[] = {
    {CM_REQUEST, CM_REQUEST, {140, {{28, 4}}}}, /* Q_Key */
    {0x0011, 0x0011, {.size = 10}},             /* MRA */
    {CM_REJECT, CM_REJECT, {.size = 12}},
    {0x0013, 0x0013, {36, {{8, 4}}}}, /* REP: Q_Key */
    {0x0014, 0x0014, {.size = 8}},    /* RTU */
    {0x0015, 0x0015, {.size = 12}},   /* DREQ */
    {0x0016, 0x0016, {.size = 8}},    /* DREP */
    {0x0017, 0x0017, {.size = 16}},   /* SIDR_REQ */
    {0x0018, 0x0018, {.size = 20}},   /* SIDR_REP, up to its Q_Key */
    {0x0019, 0x0019, {.size = 64}},   /* LAP */
    {0x001a, 0x001a, {.size = 12}},   /* APR */
    {0},
};

/* From the start of the MAD: the device's ID and the firmware's version, without the vendor's key
 * and the reserved bytes between the two. */
static const struct known general_info = {112, {{MAD_HEADER, 8}, {36, 24}}};

/* By trap number. */
static const struct known_attribute notices[] = {
    {64, 69, {.size = 32}},
    {128, 131, {.size = 16}},
    {144, 145, {.size = 24}},
    {256, 256, {SMP_DATA, {{24, 8}}}}, /* the M_Key that was wrong */
    {257, 257, {.size = SMP_DATA}},
    {258, 258, {SMP_DATA, {{16, 4}}}}, /* the Q_Key */
    {259, 259, {.size = SMP_DATA}},
    {0},
};

static struct known find(const struct known_attribute *row, unsigned id)
{
    while (row->data.size && (id < row->first || id > row->last))
        row++;
    return row->data;
}

static unsigned byte_at(struct span span, size_t offset)
{
    return offset < span.length ? span.bytes[offset] : 0;
}

static void keep_notice(struct span notice)
{
    enum {
        IS_GENERIC = 0x80,
        TRAP_NUMBER_AT = 4,
        DETAILS_AT = 10
    };
    struct known known = find(notices, span_be16(notice, TRAP_NUMBER_AT));

    if (!(byte_at(notice, 0) & IS_GENERIC) || !known.size)
        known = (struct known){.size = DETAILS_AT};
    keep_known(span_slice(notice, 0, SMP_DATA), known);
}

/* Programs send a Get in a buffer that still holds an earlier answer, and a node that refuses it
 * sends those bytes back. */
static bool holds_attribute(struct span mad)
{
    unsigned method = byte_at(mad, METHOD_AT);

    return method != METHOD_GET &&
           !((method & METHOD_RESPONSE) && (span_be16(mad, MAD_STATUS_AT) & ~STATUS_DIRECTION));
}

static void keep_smp(struct span mad, bool directed)
{
    unsigned attribute = span_be16(mad, MAD_ATTRIBUTE_AT);
    struct span data = span_slice(mad, DATA_AT, SMP_DATA);
    size_t path = directed ? byte_at(mad, HOP_COUNT_AT) + 1 : 0;

    span_blank(mad, MAD_HEADER, DR_LIDS_AT - MAD_HEADER); /* M_Key */
    keep_first(span_slice(mad, DR_LIDS_AT, DATA_AT - DR_LIDS_AT), directed ? 4 : 0);
    if (!holds_attribute(mad) && attribute != SM_INFO) /* a manager's Get tells of itself */
        keep_first(data, 0);
    else if (attribute == NOTICE)
        keep_notice(data);
    else
        keep_known(data, find(smp_attributes, attribute));
    keep_first(span_slice(mad, INITIAL_PATH_AT, PATH_SIZE), path);
    keep_first(span_from(mad, RETURN_PATH_AT), path < PATH_SIZE ? path : PATH_SIZE);
}

static void keep_performance(struct span mad)
{
    unsigned attribute = span_be16(mad, MAD_ATTRIBUTE_AT);
    struct known known = find(performance_attributes, attribute);

    if (span_be16(mad, MAD_STATUS_AT) & STATUS_REDIRECT)
        known = find(performance_attributes, CLASS_PORT_INFO);
    else if (!holds_attribute(mad) && known.size)
        known = (struct known){.size = attribute == CLASS_PORT_INFO ? 0 : PORT_SELECT};
    span_blank(mad, MAD_HEADER, DATA_AT - MAD_HEADER);
    keep_known(span_from(mad, DATA_AT), known);
}

static bool is_safe(struct known known, size_t offset)
{
    for (size_t i = 0; i < ROWS(known.keys); i++)
        if (offset >= known.keys[i].offset && offset - known.keys[i].offset < known.keys[i].length)
            return false;
    return offset < known.size;
}

static void keep_sa(struct span mad)
{
    enum {
        ISSUER_GID_END = 80
    };
    unsigned attribute = span_be16(mad, MAD_STATUS_AT) & STATUS_REDIRECT
                             ? CLASS_PORT_INFO
                             : span_be16(mad, MAD_ATTRIBUTE_AT);
    struct known known = find(sa_records, attribute);
    struct span data = span_from(mad, SA_HEADER_LENGTH);
    size_t stride = (size_t)span_be16(mad, SA_RECORD_WORDS_AT) * 8;
    uint64_t start = 0;

    span_blank(mad, RMPP_END, SA_RECORD_WORDS_AT - RMPP_END); /* SM_Key */
    if (attribute == NOTICE) {
        keep_notice(data);
        keep_first(data, ISSUER_GID_END);
        return;
    }
    /* A segment of a table starts in the middle of a record. Other RMPP packets carry nothing. */
    if (byte_at(mad, RMPP_FLAGS_AT) & RMPP_ACTIVE) {
        uint64_t segment =
            span_be16(mad, RMPP_SEGMENT_AT) << 16 | span_be16(mad, RMPP_SEGMENT_AT + 2);

        start = segment ? (segment - 1) * SA_SEGMENT : 0;
        if (byte_at(mad, RMPP_TYPE_AT) > RMPP_DATA)
            known.size = 0;
    }
    for (size_t i = 0; i < data.length; i++)
        if (!is_safe(known, stride && stride >= known.size ? (start + i) % stride : start + i))
            span_blank(data, i, 1);
}

static void keep_cm(struct span mad)
{
    enum {
        SERVICE_AT = 8,
        IP_HEADER = 36,
        REJECT_INFO_LENGTH_AT = 9,
        REJECT_INFO = 72
    };
    unsigned attribute = span_be16(mad, MAD_ATTRIBUTE_AT);
    struct span message = span_from(mad, MAD_HEADER);
    struct known known = find(cm_messages, attribute);
    unsigned reject_info = byte_at(message, REJECT_INFO_LENGTH_AT) >> 1;

    /* rdma_cm, whose service IDs start with 0x0000000001, puts the IP addresses first. */
    if (attribute == CM_REQUEST && !span_u32(message, SERVICE_AT) &&
        byte_at(message, SERVICE_AT + 4) == 1)
        known.size += IP_HEADER;
    if (attribute == CM_REJECT && reject_info <= REJECT_INFO)
        known.size += reject_info;
    keep_known(message, known);
}

void keep_safe_mad(struct span mad)
{
    unsigned class = byte_at(mad, 0) == BASE_VERSION ? byte_at(mad, MAD_CLASS_AT) : 0;

    if (class == CLASS_SMP || class == CLASS_DIRECTED)
        keep_smp(mad, class == CLASS_DIRECTED);
    else if (class == MAD_CLASS_SA)
        keep_sa(mad);
    else if (class == CLASS_PERFORMANCE)
        keep_performance(mad);
    else if (class == MAD_CLASS_CM)
        keep_cm(mad);
    else if (class == CLASS_NVIDIA && span_be16(mad, MAD_ATTRIBUTE_AT) == GENERAL_INFO &&
             holds_attribute(mad))
        keep_known(mad, general_info);
    else if (class >= CLASS_FIRST_WITH_OUI && class <= CLASS_LAST_WITH_OUI)
        keep_known(mad, (struct known){OUI_END, {{MAD_HEADER, RMPP_END - MAD_HEADER}}});
    else
        keep_first(mad, MAD_HEADER);
}

#define MEMBER(name)                                                                               \
    offsetof(struct ib_user_mad_hdr, name), sizeof((struct ib_user_mad_hdr){0}.name)

/* libibumad sets only the fields that the kernel will read, in a buffer that has been used before.
 */
void keep_safe_umad_header(struct span header, bool sent)
{
    size_t qkey_at = offsetof(struct ib_user_mad_hdr, qkey);
    size_t route_at = offsetof(struct ib_user_mad_hdr, gid_index);

    if (sent) {
        span_blank(header, MEMBER(status));
        span_blank(header, MEMBER(length));
    }
    if ((span_be16(header, qkey_at) << 16 | span_be16(header, qkey_at + 2)) != GSI_QKEY)
        span_blank(header, MEMBER(qkey));
    if (!byte_at(header, offsetof(struct ib_user_mad_hdr, grh_present)))
        span_blank(header, route_at, offsetof(struct ib_user_mad_hdr, pkey_index) - route_at);
    keep_first(header, offsetof(struct ib_user_mad_hdr, reserved));
}
