/* The commands and events of the rdma_cm device.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "cm_address.h"
#include "framing.h"
#include "info.h"
#include "names.h"

#define HEADER_SIZE 8
#define EVENT_AT 12
#define PARAM_AT 20
#define UD_DATA_LENGTH_AT 296

enum {
    CONNECT_REQUEST = 4,
    ESTABLISHED = 9,
    MULTICAST_JOIN = 12,
    MULTICAST_ERROR = 13,
    USER_EVENT = 18,
    INTERNAL_EVENT = 19
};
enum {
    QUERY_ADDR,
    QUERY_PATH,
    QUERY_GID,
    QUERY_SERVICE
};
enum {
    LEVEL_ID,
    LEVEL_IB
};

static const value_string events[] = {
    {0, "ADDR_RESOLVED"},   {1, "ADDR_ERROR"},         {2, "ROUTE_RESOLVED"},
    {3, "ROUTE_ERROR"},     {4, "CONNECT_REQUEST"},    {5, "CONNECT_RESPONSE"},
    {6, "CONNECT_ERROR"},   {7, "UNREACHABLE"},        {8, "REJECTED"},
    {9, "ESTABLISHED"},     {10, "DISCONNECTED"},      {11, "DEVICE_REMOVAL"},
    {12, "MULTICAST_JOIN"}, {13, "MULTICAST_ERROR"},   {14, "ADDR_CHANGE"},
    {15, "TIMEWAIT_EXIT"},  {16, "ADDRINFO_RESOLVED"}, {17, "ADDRINFO_ERROR"},
    {18, "USER"},           {19, "INTERNAL"},          {0, NULL},
};

static const value_string queries[] = {
    {0, "ADDR"}, {1, "PATH"}, {2, "GID"}, {3, "IB_SERVICE"}, {0, NULL},
};

static const value_string levels[] = {
    {0, "ID"},
    {1, "IB"},
    {0, NULL},
};

static const value_string id_options[] = {
    {0, "TOS"}, {1, "REUSEADDR"}, {2, "AFONLY"}, {3, "ACK_TIMEOUT"}, {0, NULL},
};

static const value_string ib_options[] = {
    {1, "PATH"},
    {0, NULL},
};

static const value_string join_flags[] = {
    {0, "FULLMEMBER"},
    {1, "SENDONLY_FULLMEMBER"},
    {0, NULL},
};

static const value_string own_reasons[] = {
    {0, "Default"},
    {28, "CONSUMER_DEFINED"},
    {35, "VENDOR_OPTION_NOT_SUPPORTED"},
    {0, NULL},
};

static const field_flag service_flags[] = {
    {0, "ID", "id"},
    {1, "NAME", "name"},
    {0},
};

static int hf_cm = UNREGISTERED;
static int hf_command_name = UNREGISTERED;
static int hf_private_data = UNREGISTERED;
static int ett_cm = UNREGISTERED;

/* Only the first private_data_len of the 256 bytes are data. */
static void add_private_data(const field_span *span, proto_tree *tree, unsigned data_at,
                             unsigned length_at)
{
    field_span data = span_slice(span, data_at, span_number(span, length_at, 1).number);

    if (!data.length || span_captured(&data) < data.length)
        return;
    if (data.redacted)
        add_redacted(tree, &data, "Private data");
    else
        proto_tree_add_item(tree, hf_private_data, data.tvb, (int)data.offset, (int)data.length,
                            ENC_NA);
}

static void add_connection_data(decoding *d _U_, const field_span *span, proto_tree *tree)
{
    add_private_data(span, tree, 8, 264);
}

static void add_datagram_data(decoding *d _U_, const field_span *span, proto_tree *tree)
{
    add_private_data(span, tree, 40, UD_DATA_LENGTH_AT);
}

static void add_reject_data(decoding *d _U_, const field_span *span, proto_tree *tree)
{
    add_private_data(span, tree, 8, 4);
}

static void describe_status(char *text, size_t size, uint64_t status)
{
    const char *name = try_val_to_str(0U - (uint32_t)status, errno_names());

    if (name)
        g_strlcpy(text, name, size);
}

#define CM(bytes, ...) (&(payload){bytes, "uverbs.cm", __VA_ARGS__})
#define ID "ID", "id", AS_DEC, CALL(handle[VERBS_CM_ID])
#define MULTICAST_ID "Multicast ID", "multicast_id", AS_DEC
#define UID "User ID", "uid", AS_HEX
#define TIMEOUT "Timeout (ms)", "timeout_ms", AS_DEC
#define ADDR_SIZE "Address's size", "addr_size", AS_DEC
#define EVENT "Event", "event", AS_ENUM(events)
#define STATUS "Status", "status", AS_SIGNED, .describe = describe_status
#define ARGUMENT "Argument", "arg", AS_HEX
#define QP_NUM "QP number", "qp_num", AS_DEC, CALL(cm.qp_num)
#define QKEY "Q_Key", "qkey", AS_HEX, .secret = true
#define DATA_LENGTH "Private data length", "private_data_len", AS_DEC
#define ECE "Enhanced connection establishment", "ece", AS_GROUP(ece_rows)

static const field_row ece_rows[] = {
    {AT(0, 4), "Vendor ID", "vendor_id", AS_HEX},
    {AT(4, 4), "Options", "attr_mod", AS_HEX},
    END_OF_ROWS,
};

/* struct rdma_ucm_conn_param */
static payload connection = {
    272, "uverbs.cm", .derive = add_connection_data,
    ROWS({AT(0, 4), QP_NUM}, {AT(4, 4), QKEY}, {AT(264, 1), DATA_LENGTH},
         {AT(265, 1), "Uses an SRQ", "srq", AS_BOOL},
         {AT(266, 1), "Responder resources", "responder_resources", AS_DEC},
         {AT(267, 1), "Initiator depth", "initiator_depth", AS_DEC},
         {AT(268, 1), "Flow control", "flow_control", AS_BOOL},
         {AT(269, 1), "Retries", "retry_count", AS_DEC},
         {AT(270, 1), "RNR retries", "rnr_retry_count", AS_DEC})};

/* A request's parameters count only when its last byte says so. */
static payload given_connection = {272, "uverbs.cm",
                                   ROWS({AT(271, 1), "Parameters given", "valid", AS_BOOL}),
                                   PARTS({UNLESS_IS(271, 1, 0), NESTED(0, &connection)})};

/* It lies where a connection's private data does, and is blanked with it. */
static payload datagram_address = {32, "uverbs.cm.ah_attr", ah_attr_rows, "Address",
                                   .secret = true};

/* struct rdma_ucm_ud_param */
static payload datagram = {304, "uverbs.cm", .derive = add_datagram_data,
                           PARTS({NESTED(8, &datagram_address)}),
                           ROWS({AT(0, 4), QP_NUM}, {AT(4, 4), QKEY},

                                {AT(UD_DATA_LENGTH_AT, 1), DATA_LENGTH})};

/* An event does not say which member of the union it holds. A connection's event has no Q_Key,
 * and leaves the end of the union zero. */
static void dissect_parameters(decoding *d, const field_span *span, proto_tree *tree)
{
    field_value data_length = span_number(span, UD_DATA_LENGTH_AT, 1);
    const payload *member =
        data_length.number || span_number(span, 4, 4).number ? &datagram : &connection;
    field_span bytes = span_slice(span, 0, member->size);

    if (data_length.seen)
        payload_dissect(d, member, &bytes, tree);
}

static payload parameters = {304, .tail = dissect_parameters};

static void derive_event(decoding *d, const field_span *span _U_, proto_tree *tree _U_)
{
    field_value *status = &d->summary.call.cm.status;

    if (d->summary.call.cm.event.seen)
        info_add(d, "%s",
                 val_to_str(d->pinfo->pool, (uint32_t)d->summary.call.cm.event.number, events,
                            "unknown(%u)"));
    if (status->number)
        info_add(d, "status=%" PRId64, (int64_t)status->number);
    status->number &= UINT32_MAX;
}

/* struct rdma_ucm_event_resp */
static payload event = {
    336, "uverbs.cm", .derive = derive_event,
    ROWS({AT(0, 8), UID}, {AT(EVENT_AT, 4), EVENT, CALL(cm.event)},
         {AT(16, 4), STATUS, CALL(cm.status)}),
    PARTS({UNLESS_IN(EVENT_AT, 4, MULTICAST_JOIN, MULTICAST_ERROR), ROW(AT(8, 4), ID)},
          {IF_IN(EVENT_AT, 4, MULTICAST_JOIN, MULTICAST_ERROR), ROW(AT(8, 4), MULTICAST_ID)},
          {IF_IN(EVENT_AT, 4, CONNECT_REQUEST, ESTABLISHED), NESTED(PARAM_AT, &parameters)},
          {IF_IN(EVENT_AT, 4, CONNECT_REQUEST, ESTABLISHED), ROW(AT(328, 8), ECE)},
          {IF_IS(EVENT_AT, 4, MULTICAST_JOIN), NESTED(PARAM_AT, &datagram)},
          {IF_IN(EVENT_AT, 4, USER_EVENT, INTERNAL_EVENT), ROW(AT(PARAM_AT, 8), ARGUMENT)})};

static const payload *choose_answer(const decoding *d, const field_span *span _U_)
{
    static const payload *const answers[] = {[QUERY_ADDR] = &cm_addresses,
                                             [QUERY_PATH] = &cm_paths,
                                             [QUERY_GID] = &cm_addresses,
                                             [QUERY_SERVICE] = &cm_services};
    const field_value *option = &d->summary.cm_query;

    return option->seen && option->number < G_N_ELEMENTS(answers) ? answers[option->number] : NULL;
}

static payload path_option = {.element = &cm_path_data};
static const field *option_value_field;

/* The value is a buffer of its own. */
static void add_option_value(decoding *d, const field_span *span, proto_tree *tree)
{
    const envelope_section *value = envelope_find(&d->record, RECORD_INPUT, 0);
    field_value level = span_number(span, 12, 4);

    if (!value || !level.seen)
        return;

    field_value number = span_number(&value->span, 0, value->span.length);
    if (level.number == LEVEL_ID && number.seen)
        add_number(tree, option_value_field, &value->span, number.number);
    else
        payload_dissect(d, level.number == LEVEL_IB ? &path_option : NULL, &value->span, tree);
}

static payload set_option = {
    24, "uverbs.cm", .derive = add_option_value,
    ROWS({AT(8, 4), ID}, {AT(12, 4), "Level", "level", AS_ENUM(levels)},
         {AT(20, 4), "Value's length", "optlen", AS_DEC}),
    PARTS({UNLESS_IS(12, 4, LEVEL_IB), ROW(AT(16, 4), "Option", "optname", AS_ENUM(id_options))},
          {IF_IS(12, 4, LEVEL_IB), ROW(AT(16, 4), "Option", "ib_optname", AS_ENUM(ib_options))})};

static payload resolve_service = {
    88, "uverbs.cm",
    ROWS({AT(0, 4), ID}, {AT(80, 4), "Flags", "service.flags", AS_FLAGS(service_flags)}),
    PARTS({IF_BIT(80, 4, 0), ROW(AT(8, 8), "Service ID", "service.id", AS_HEX)},
          {IF_BIT(80, 4, 1), ROW(AT(16, 64), "Name", "service.name", AS_TEXT)})};

static payload by_id = {16, "uverbs.cm", ROWS({AT(8, 4), ID})};
static payload reported = {4, "uverbs.cm", ROWS({AT(0, 4), EVENTS_REPORTED})};
static payload joined = {4, "uverbs.cm", ROWS({AT(0, 4), MULTICAST_ID})};

static const command commands[] = {
    {0, "CREATE_ID", CREATES("rdma_create_id", VERBS_CM_ID),
     CM(24, ROWS({AT(0, 8), UID},
                 {AT(16, 2), "Port space", "ps", AS_HEX_ENUM(port_spaces), NOTE(cm_port_space)},
                 {AT(18, 1), "QP type", "qp_type", AS_ENUM(qp_types)})),
     CM(4, ROWS({AT(0, 4), ID}))},
    {1, "DESTROY_ID", DESTROYS("rdma_destroy_id", VERBS_CM_ID), &by_id, &reported},
    {2, "BIND_IP", ROLE("rdma_bind_addr", VERB_CM_BIND),
     CM(40, ROWS({AT(36, 4), ID}), PARTS({NESTED(8, &cm_source)}))},
    {3, "RESOLVE_IP", ROLE("rdma_resolve_addr", VERB_CM_RESOLVE),
     CM(64, ROWS({AT(56, 4), ID}, {AT(60, 4), TIMEOUT}),
        PARTS({NESTED(0, &cm_source)}, {NESTED(28, &cm_destination)}))},
    {4, "RESOLVE_ROUTE", VERB("rdma_resolve_route"),
     CM(8, ROWS({AT(0, 4), ID}, {AT(4, 4), TIMEOUT}))},
    {5, "QUERY_ROUTE", VERB("rdma_query_route"), &by_id, &cm_route},
    {6, "CONNECT", ROLE("rdma_connect", VERB_CM_CONNECT),
     CM(288, ROWS({AT(272, 4), ID}),
        PARTS({NESTED(0, &given_connection)}, {ROW(AT(280, 8), ECE)}))},
    {7, "LISTEN", VERB("rdma_listen"),
     CM(8, ROWS({AT(0, 4), ID}, {AT(4, 4), "Backlog", "backlog", AS_DEC}))},
    {8, "ACCEPT", ROLE("rdma_accept", VERB_CM_ACCEPT),
     CM(296, ROWS({AT(0, 8), UID}, {AT(280, 4), ID}),
        PARTS({NESTED(8, &given_connection)}, {ROW(AT(288, 8), ECE)}))},
    {9, "REJECT", VERB("rdma_reject"),
     CM(264, .derive = add_reject_data,
        ROWS({AT(0, 4), ID}, {AT(4, 1), DATA_LENGTH},
             {AT(5, 1), "Reason", "reason", AS_ENUM(own_reasons)}))},
    {10, "DISCONNECT", VERB("rdma_disconnect"), CM(4, ROWS({AT(0, 4), ID}))},
    {11, "INIT_QP_ATTR", VERB("rdma_init_qp_attr"),
     CM(16, ROWS({AT(8, 4), ID},
                 {AT(12, 4), "QP state", "qp_state", AS_ENUM(qp_states), CALL(qp.qp_state)})),
     &cm_qp_attr_struct},
    {12, "GET_EVENT", ROLE("rdma_get_cm_event", VERB_CM_GET_EVENT), NO_ROWS(8), &event},
    {13, "GET_OPTION", VERB("rdma_get_option")},
    {14, "SET_OPTION", VERB("rdma_set_option"), &set_option},
    {15, "NOTIFY", VERB("rdma_notify"),
     CM(8, ROWS({AT(0, 4), ID}, {AT(4, 4), "Event", "notify_event", AS_ENUM(async_events)}))},
    {16, "JOIN_IP_MCAST", VERB("rdma_join_multicast"),
     CM(48, ROWS({AT(8, 8), UID}, {AT(44, 4), ID}), PARTS({NESTED(16, &cm_destination)})), &joined},
    {17, "LEAVE_MCAST", VERB("rdma_leave_multicast"), CM(16, ROWS({AT(8, 4), MULTICAST_ID})),
     &reported},
    {18, "MIGRATE_ID", VERB("rdma_migrate_id"),
     CM(16, ROWS({AT(8, 4), ID}, {AT(12, 4), "Old channel", "fd", AS_SIGNED})), &reported},
    {19, "QUERY", VERB("rdma_query"),
     CM(16,
        ROWS({AT(8, 4), ID}, {AT(12, 4), "Option", "option", AS_ENUM(queries), NOTE(cm_query)})),
     &(payload){.choose = choose_answer}},
    {20, "BIND", ROLE("rdma_bind_addr", VERB_CM_BIND),
     CM(136, ROWS({AT(0, 4), ID}, {AT(4, 2), ADDR_SIZE}), PARTS({NESTED(8, &cm_any_source)}))},
    {21, "RESOLVE_ADDR", ROLE("rdma_resolve_addr", VERB_CM_RESOLVE),
     CM(272,
        ROWS({AT(0, 4), ID}, {AT(4, 4), TIMEOUT}, {AT(8, 2), CM_SRC_SIZE},
             {AT(10, 2), CM_DST_SIZE}),
        PARTS({NESTED(16, &cm_any_source)}, {NESTED(144, &cm_any_destination)}))},
    {22, "JOIN_MCAST", VERB("rdma_join_multicast"),
     CM(152,
        ROWS({AT(8, 8), UID}, {AT(16, 4), ID}, {AT(20, 2), ADDR_SIZE},
             {AT(22, 2), "Membership", "join_flags", AS_ENUM(join_flags)}),
        PARTS({NESTED(24, &cm_any_destination)})),
     &joined},
    {23, "RESOLVE_IB_SERVICE", VERB("rdma_resolve_addrinfo"), &resolve_service},
    {24, "WRITE_CM_EVENT", VERB("rdma_write_cm_event"),
     CM(320, ROWS({AT(0, 4), ID}, {AT(8, 4), EVENT}, {AT(12, 4), STATUS}, {AT(16, 8), ARGUMENT}))},
    {0},
};

typedef struct {
    field_value command, in, out;
} cm_header;

/* struct rdma_ucm_cmd_hdr */
static layout header_layout = {
    "uverbs.cm", ROWS({AT(0, 4), "Command", "command", AS_DEC, KEEP(cm_header, command)},
                      {AT(4, 2), "Bytes in", "in", AS_DEC, KEEP(cm_header, in)},
                      {AT(6, 2), "Bytes out", "out", AS_DEC, KEEP(cm_header, out)})};

void cm_register(int proto)
{
    static const field_row option_value = {0, 64, "Value", "optval", AS_DEC};
    static hf_register_info hf[] = {
        {&hf_cm, {"rdma_cm", "uverbs.cm", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_command_name,
         {"Command name", "uverbs.cm.command_name", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_private_data,
         {"Private data", "uverbs.cm.private_data", FT_BYTES, BASE_NONE, NULL, 0, NULL, HFILL}},
    };
    int *ett[] = {&ett_cm};

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    layout_register(proto, &header_layout);
    catalog_register_commands(proto, commands);
    payload_register(proto, &cm_addresses);
    payload_register(proto, &cm_paths);
    payload_register(proto, &cm_services);
    payload_register(proto, &path_option);
    option_value_field = field_register(proto, "uverbs.cm", &option_value);
}

static const command *identify(decoding *d, uint32_t number, const field_span *head,
                               proto_tree *tree)
{
    const command *known = catalog_command_in(commands, number);
    field_span number_bytes = span_slice(head, 0, 4);

    if (known) {
        add_derived_string(tree, hf_command_name, &number_bytes, known->name);
        proto_item_append_text(tree, ": %s", known->name);
        d->verb = &known->verb;
    } else {
        call_set_unknown(d, tree, wmem_strdup_printf(d->pinfo->pool, "rdma_cm command %u", number));
    }
    return known;
}

void cm_dissect(decoding *d, const envelope_section *request)
{
    field_span head = span_slice(&request->span, 0, HEADER_SIZE);
    proto_tree *tree = add_subtree(d->tree, hf_cm, ett_cm, &head);
    cm_header header = {0};

    layout_dissect(&header_layout, &head, tree, &header);
    const command *known =
        header.command.seen ? identify(d, (uint32_t)header.command.number, &head, tree) : NULL;
    if (HEADER_SIZE + header.in.number > request->span.length && !section_faulted(request))
        mark_malformed(d, tree, "The header counts %" PRIu64 " bytes in a write of %u",
                       HEADER_SIZE + header.in.number, request->span.length);

    field_span body = span_slice(&request->span, HEADER_SIZE, header.in.number);
    payload_dissect(d, known ? known->request : NULL, &body, call_part(d, REQUEST, &body));

    const envelope_section *response =
        written_response(d, known && known->response ? (unsigned)header.out.number : 0);
    if (known && response) {
        field_span answer = span_slice(&response->span, 0, header.out.number);
        payload_dissect(d, known->response, &answer, call_part(d, RESPONSE, &answer));
    }
}
