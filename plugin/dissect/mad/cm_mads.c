/* The communication manager's MADs. The layouts are those of the kernel's ibta_vol1_c12.h, and
 * rdma_cm's header is its struct cma_hdr.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_attributes.h"

#include "base/number_names.h"
#include "base/text.h"

#define CM_SIZE (MAD_SIZE - MAD_HEADER_SIZE)
#define PATH_BITS 352
#define ID_BITS 32

const value_string cm_reject_reasons[] = {
    {1, "the peer has no QP available"},
    {2, "the peer has no EE context available"},
    {3, "the peer is out of resources"},
    {4, "the peer timed out, or gave up before the connection was made"},
    {5, "the peer does not support the request"},
    {6, "invalid communication ID"},
    {7, "invalid communication instance"},
    {8, "invalid service ID, so nothing listens on that address and port"},
    {9, "invalid transport type"},
    {10, "stale connection, so the peer still has a connection to this QP number"},
    {11, "the reliable datagram channel does not exist"},
    {12, "invalid GID"},
    {13, "invalid LID"},
    {14, "invalid service level"},
    {15, "invalid traffic class"},
    {16, "invalid hop limit"},
    {17, "invalid packet rate"},
    {18, "invalid alternate GID"},
    {19, "invalid alternate LID"},
    {20, "invalid alternate service level"},
    {21, "invalid alternate traffic class"},
    {22, "invalid alternate hop limit"},
    {23, "invalid alternate packet rate"},
    {24, "redirected to another port and CM"},
    {25, "redirected to another port"},
    {26, "invalid path MTU"},
    {27, "too few responder resources"},
    {28, "consumer defined, so the program there refused it or dropped the request"},
    {29, "invalid RNR retry count"},
    {30, "duplicate local communication ID"},
    {31, "unsupported class version"},
    {32, "invalid flow label"},
    {33, "invalid alternate flow label"},
    {35, "a vendor option is not supported"},
    {0, NULL},
};

const value_string cm_lookup_statuses[] = {
    {LOOKUP_SUCCESS, "success"},
    {1, "the service is not supported, so nothing listens on that address and port"},
    {2, "the program there refused it"},
    {3, "the peer has no QP available"},
    {4, "redirected"},
    {5, "unsupported class version"},
    {0, NULL},
};

static const value_string transports[] = {{CM_TRANSPORT_RC, "RC"},
                                          {CM_TRANSPORT_UC, "UC"},
                                          {CM_TRANSPORT_RD, "RD"},
                                          {CM_TRANSPORT_EXTENDED, "Extended"},
                                          {0, NULL}};
static const value_string extended_transports[] = {{0, "None"}, {1, "XRC"}, {0, NULL}};
static const value_string answered_messages[] = {{0, "REQ"}, {1, "REP"}, {2, "Another"}, {0, NULL}};

/* CM's timeouts are powers of two like the ACK timeout, but 0 is a time too. */
static void describe_timeout(char *text, size_t size, uint64_t exponent)
{
    char *words = (char *)text_duration(NULL, exponent ? (int64_t)ack_timeout_ns(exponent)
                                                       : (int64_t)ack_timeout_ns(1) / 2);

    g_strlcpy(text, words, size);
    wmem_free(NULL, words);
}

#define BITS(byte, bit, count) (byte) * 8 + (bit), count
#define CM(member) KEEP(cm_values, member)
#define AS_TIMEOUT AS_DEC, .describe = describe_timeout

#define LOCAL_ID                                                                                   \
    {                                                                                              \
        0, ID_BITS, "Local Communication ID", "local_comm_id", AS_HEX, CM(local_id)                \
    }
#define REMOTE_ID                                                                                  \
    {                                                                                              \
        32, ID_BITS, "Remote Communication ID", "remote_comm_id", AS_HEX, CM(remote_id)            \
    }
#define REQUEST_ID                                                                                 \
    {                                                                                              \
        0, ID_BITS, "RequestID", "request_id", AS_HEX, CM(local_id)                                \
    }
#define PRIVATE_DATA(offset)                                                                       \
    {                                                                                              \
        AT(offset, CM_SIZE - (offset)), "PrivateData", "private_data", AS_BYTES, CM(private_data)  \
    }
#define SERVICE_ID "ServiceID", "service_id", AS_HEX, CM(service_id)
#define LOCAL_QPN "Local QPN", "local_qpn", AS_HEX, CM(qpn)
#define REMOTE_QPN "Remote QPN", "remote_qpn", AS_HEX
#define CA_GUID "Local CA GUID", "local_ca_guid", AS_HEX
#define QKEY "Q_Key", "qkey", AS_HEX
#define PKEY "Partition Key", "pkey", AS_HEX
#define STARTING_PSN "Starting PSN", "starting_psn", AS_DEC
#define RESPONDER_RESOURCES "Responder Resources", "responder_resources", AS_DEC
#define INITIATOR_DEPTH "Initiator Depth", "initiator_depth", AS_DEC
#define FLOW_CONTROL "End-to-End Flow Control", "flow_control", AS_BOOL
#define RNR_RETRY_COUNT "RNR Retry Count", "rnr_retry_count", AS_DEC
#define SRQ "SRQ", "srq", AS_BOOL
#define REMOTE_TIMEOUT "Remote CM Response Timeout", "remote_cm_response_timeout", AS_TIMEOUT
#define INFO_LENGTH "Additional Information Length", "info_length", AS_DEC
#define INFO "Additional Information", "info", AS_BYTES

static const field_row path_rows[] = {
    {AT(0, 2), "Local Port LID", "local_lid", AS_DEC, KEEP(cm_path_values, local_lid)},
    {AT(2, 2), "Remote Port LID", "remote_lid", AS_DEC, KEEP(cm_path_values, remote_lid)},
    {AT(4, 16), "Local Port GID", "local_gid", AS_GID, KEEP(cm_path_values, local_gid)},
    {AT(20, 16), "Remote Port GID", "remote_gid", AS_GID, KEEP(cm_path_values, remote_gid)},
    {BITS(36, 0, 20), "Flow Label", "flow_label", AS_HEX},
    {BITS(39, 2, 6), "Packet Rate", "packet_rate", AS_ENUM(ib_rate_names)},
    {AT(40, 1), "Traffic Class", "traffic_class", AS_DEC},
    {AT(41, 1), "Hop Limit", "hop_limit", AS_DEC},
    {BITS(42, 0, 4), "SL", "sl", AS_DEC},
    {BITS(42, 4, 1), "Subnet Local", "subnet_local", AS_BOOL},
    {BITS(43, 0, 5), "Local ACK Timeout", "local_ack_timeout", AS_TIMEOUT},
    END_OF_ROWS,
};

static const field_row req_rows[] = {
    LOCAL_ID,
    {AT(8, 8), SERVICE_ID},
    {AT(16, 8), CA_GUID},
    {AT(28, 4), QKEY},
    {AT(32, 3), LOCAL_QPN},
    {AT(35, 1), RESPONDER_RESOURCES},
    {AT(39, 1), INITIATOR_DEPTH},
    {BITS(43, 0, 5), REMOTE_TIMEOUT},
    {BITS(43, 5, 2), "Transport Service Type", "transport", AS_ENUM(transports), CM(transport)},
    {BITS(43, 7, 1), FLOW_CONTROL},
    {AT(44, 3), STARTING_PSN},
    {BITS(47, 0, 5), "Local CM Response Timeout", "local_cm_response_timeout", AS_TIMEOUT},
    {BITS(47, 5, 3), "Retry Count", "retry_count", AS_DEC},
    {AT(48, 2), PKEY},
    {BITS(50, 0, 4), "Path Packet Payload MTU", "mtu", AS_ENUM(ib_mtu_names), CM(mtu)},
    {BITS(50, 5, 3), RNR_RETRY_COUNT},
    {BITS(51, 0, 4), "Max CM Retries", "max_cm_retries", AS_DEC},
    {BITS(51, 4, 1), SRQ},
    {BITS(51, 5, 3), "Extended Transport Type", "extended_transport", AS_ENUM(extended_transports)},
    {BITS(52, 0, PATH_BITS), "Primary Path", "primary", AS_GROUP(path_rows), CM(path)},
    {BITS(96, 0, PATH_BITS), "Alternate Path", "alternate", AS_GROUP(path_rows)},
    PRIVATE_DATA(140),
    END_OF_ROWS,
};

static const field_row mra_rows[] = {
    LOCAL_ID,
    REMOTE_ID,
    {BITS(8, 0, 2), "Message MRAed", "message", AS_ENUM(answered_messages)},
    {BITS(9, 0, 5), "Service Timeout", "service_timeout", AS_TIMEOUT},
    PRIVATE_DATA(10),
    END_OF_ROWS,
};

static const field_row rej_rows[] = {
    LOCAL_ID,
    REMOTE_ID,
    {BITS(8, 0, 2), "Message REJected", "message", AS_ENUM(answered_messages)},
    {BITS(9, 0, 7), INFO_LENGTH},
    {AT(10, 2), "Reason", "reason", AS_ENUM(cm_reject_reasons), CM(reason)},
    {AT(12, 72), INFO},
    PRIVATE_DATA(84),
    END_OF_ROWS,
};

static const field_row rep_rows[] = {
    LOCAL_ID,
    REMOTE_ID,
    {AT(8, 4), QKEY},
    {AT(12, 3), LOCAL_QPN},
    {AT(20, 3), STARTING_PSN},
    {AT(24, 1), RESPONDER_RESOURCES},
    {AT(25, 1), INITIATOR_DEPTH},
    {BITS(26, 0, 5), "Target ACK Delay", "target_ack_delay", AS_TIMEOUT},
    {BITS(26, 5, 2), "Failover Accepted", "failover_accepted", AS_DEC},
    {BITS(26, 7, 1), FLOW_CONTROL},
    {BITS(27, 0, 3), RNR_RETRY_COUNT},
    {BITS(27, 3, 1), SRQ},
    {AT(28, 8), CA_GUID},
    PRIVATE_DATA(36),
    END_OF_ROWS,
};

/* RTU and DREP */
static const field_row closing_rows[] = {LOCAL_ID, REMOTE_ID, PRIVATE_DATA(8), END_OF_ROWS};
static const field_row dreq_rows[] = {
    LOCAL_ID, REMOTE_ID, {AT(8, 3), REMOTE_QPN}, PRIVATE_DATA(12), END_OF_ROWS};
static const field_row sidr_req_rows[] = {
    REQUEST_ID, {AT(4, 2), PKEY}, {AT(8, 8), SERVICE_ID}, PRIVATE_DATA(16), END_OF_ROWS};

static const field_row sidr_rep_rows[] = {
    REQUEST_ID,
    {AT(4, 1), "Status", "lookup_status", AS_ENUM(cm_lookup_statuses), CM(reason)},
    {AT(5, 1), INFO_LENGTH},
    {AT(8, 3), LOCAL_QPN},
    {AT(12, 8), SERVICE_ID},
    {AT(20, 4), QKEY},
    {AT(24, 72), INFO},
    PRIVATE_DATA(96),
    END_OF_ROWS,
};

static const field_row lap_rows[] = {
    LOCAL_ID,
    REMOTE_ID,
    {AT(12, 3), REMOTE_QPN},
    {BITS(15, 0, 5), REMOTE_TIMEOUT},
    {AT(20, 2), "Alternate Local Port LID", "alternate.local_lid", AS_DEC},
    {AT(22, 2), "Alternate Remote Port LID", "alternate.remote_lid", AS_DEC},
    {AT(24, 16), "Alternate Local Port GID", "alternate.local_gid", AS_GID},
    {AT(40, 16), "Alternate Remote Port GID", "alternate.remote_gid", AS_GID},
    PRIVATE_DATA(64),
    END_OF_ROWS,
};

static const field_row apr_rows[] = {
    LOCAL_ID,
    REMOTE_ID,
    {AT(8, 1), INFO_LENGTH},
    {AT(9, 1), "AP Status", "ap_status", AS_DEC},
    {AT(12, 72), INFO},
    PRIVATE_DATA(84),
    END_OF_ROWS,
};

#define SOURCE_PORT                                                                                \
    {                                                                                              \
        AT(2, 2), "Source port", "source_port", AS_DEC, CM(source_port)                            \
    }

static const field_row ipv4_rows[] = {
    SOURCE_PORT,
    {AT(16, 4), "Source", "source", AS_IPV4, CM(source_ip)},
    {AT(32, 4), "Destination", "destination", AS_IPV4, CM(destination_ip)},
    END_OF_ROWS,
};

static const field_row ipv6_rows[] = {
    SOURCE_PORT,
    {AT(4, 16), "Source", "source6", AS_GID, CM(source_ip)},
    {AT(20, 16), "Destination", "destination6", AS_GID, CM(destination_ip)},
    END_OF_ROWS,
};

static const field_row port_row = {AT(0, 2), "Destination port", "destination_port", AS_DEC};
static const field *port_field;

static layout ipv4_layout = {"ibmad.cm.ip", .rows = ipv4_rows};
static layout ipv6_layout = {"ibmad.cm.ip", .rows = ipv6_rows};

#define MESSAGE(id, title, list)                                                                   \
    {                                                                                              \
        id, title, &(layout){"ibmad.cm", .rows = (list)}, .kind = ATTRIBUTE_CM                     \
    }

const mad_attribute cm_attributes[] = {
    {0x0001, .name = "ClassPortInfo"},
    MESSAGE(CM_REQ, "REQ", req_rows),
    MESSAGE(CM_MRA, "MRA", mra_rows),
    MESSAGE(CM_REJ, "REJ", rej_rows),
    MESSAGE(CM_REP, "REP", rep_rows),
    MESSAGE(CM_RTU, "RTU", closing_rows),
    MESSAGE(CM_DREQ, "DREQ", dreq_rows),
    MESSAGE(CM_DREP, "DREP", closing_rows),
    MESSAGE(CM_SIDR_REQ, "SIDR_REQ", sidr_req_rows),
    MESSAGE(CM_SIDR_REP, "SIDR_REP", sidr_rep_rows),
    MESSAGE(CM_LAP, "LAP", lap_rows),
    MESSAGE(CM_APR, "APR", apr_rows),
    {0},
};

void cm_mads_register(void)
{
    layout_register(proto_ibmad, &ipv4_layout);
    layout_register(proto_ibmad, &ipv6_layout);
    port_field = field_register(proto_ibmad, "ibmad.cm.ip", &port_row);
}

/* A request for one of rdma_cm's services starts its private data with a header: a version of 0,
 * the IP version, and the addresses. */
static void decode_ip_header(mad_decoder *decoder, proto_tree *tree, unsigned offset)
{
    cm_values *values = &decoder->values->cm;
    field_span span = mad_span(decoder, offset, MAD_SIZE - offset);

    if (!SERVICE_IS_RDMA_CM(values->service_id.number) || decoder->captured < offset + 2)
        return;

    unsigned versions = tvb_get_ntohs(decoder->tvb, (int)offset) >> 4;
    if (versions == 4 || versions == 6)
        layout_dissect(versions == 4 ? &ipv4_layout : &ipv6_layout, &span, tree, values);
    /* The port is the last two bytes of the ServiceID, which both requests have at byte 8. */
    field_add_number(port_field, tree, decoder->tvb, MAD_HEADER_SIZE + 14, 2,
                     SERVICE_PORT(values->service_id.number));
}

/* Unlike other attributes, one that is cut short is still handed on: its IDs come first. */
void cm_mads_decode(mad_decoder *decoder)
{
    field_span span = mad_span(decoder, MAD_HEADER_SIZE, CM_SIZE);
    uint64_t message = decoder->mad.header.attr_id.number;

    if (decoder->mad.kind != ATTRIBUTE_CM) {
        mad_add_bytes(decoder, &span);
        return;
    }
    decoder->values->cm = (cm_values){0};

    proto_tree *tree = mad_add_attribute(decoder, &span, decoder->tree);
    if (message == CM_REQ || message == CM_SIDR_REQ)
        decode_ip_header(decoder, tree, MAD_HEADER_SIZE + (message == CM_REQ ? 140 : 16));
}
