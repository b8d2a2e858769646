/* The commands of the rdma_cm device.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rdma_cm.h"
#include "call_info.h"
#include "framing.h"
#include "shared_rows.h"

#define HEADER_SIZE 8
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

static const field_flag service_flags[] = {
    {0, "ID", "id"},
    {1, "NAME", "name"},
    {0},
};

static int hf_cm = UNREGISTERED;
static int hf_command_name = UNREGISTERED;
static int ett_cm = UNREGISTERED;

#define CM(bytes, ...) (&(payload){bytes, "uverbs.cm", __VA_ARGS__})
#define TIMEOUT "Timeout (ms)", "timeout_ms", AS_DEC
#define ADDR_SIZE "Address's size", "addr_size", AS_DEC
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

/* clang-format off */
static payload set_option = {24, "uverbs.cm", .derive = add_option_value,
    ROWS(
        {AT(8, 4), ID},
        {AT(12, 4), "Level", "level", AS_ENUM(levels)},
        {AT(20, 4), "Value's length", "optlen", AS_DEC}),
    PARTS(
        {UNLESS_IS(12, 4, LEVEL_IB), ROW(AT(16, 4), "Option", "optname", AS_ENUM(id_options))},
        {IF_IS(12, 4, LEVEL_IB), ROW(AT(16, 4), "Option", "ib_optname", AS_ENUM(ib_options))})};

static payload resolve_service = {88, "uverbs.cm",
    ROWS(
        {AT(0, 4), ID},
        {AT(80, 4), "Flags", "service.flags", AS_FLAGS(service_flags)}),
    PARTS(
        {IF_BIT(80, 4, 0), ROW(AT(8, 8), "Service ID", "service.id", AS_HEX)},
        {IF_BIT(80, 4, 1), ROW(AT(16, 64), "Name", "service.name", AS_TEXT)})};

static payload by_id = {16, "uverbs.cm", ROWS({AT(8, 4), ID})};
static payload reported = {4, "uverbs.cm", ROWS({AT(0, 4), EVENTS_REPORTED})};
static payload joined = {4, "uverbs.cm", ROWS({AT(0, 4), MULTICAST_ID})};

static const command commands[] = {
    {0, "CREATE_ID", CREATES("rdma_create_id", VERBS_CM_ID),
        CM(24, ROWS(
            {AT(0, 8), UID},
            {AT(16, 2), "Port space", "ps", AS_HEX_ENUM(port_spaces), CALL(cm.port_space)},
            {AT(18, 1), "QP type", "qp_type", AS_ENUM(verbs_qp_type_names)})),
        CM(4, ROWS({AT(0, 4), ID}))},
    {1, "DESTROY_ID", DESTROYS("rdma_destroy_id", VERBS_CM_ID), &by_id, &reported},
    {2, "BIND_IP", ROLE("rdma_bind_addr", VERB_CM_BIND),
        CM(40, ROWS({AT(36, 4), ID}), PARTS({NESTED(8, &cm_source)}))},
    {3, "RESOLVE_IP", ROLE("rdma_resolve_addr", VERB_CM_RESOLVE),
        CM(64,
            ROWS(
                {AT(56, 4), ID},
                {AT(60, 4), TIMEOUT}),
            PARTS(
                {NESTED(0, &cm_source)},
                {NESTED(28, &cm_destination)}))},
    {4, "RESOLVE_ROUTE", VERB("rdma_resolve_route"),
        CM(8, ROWS(
            {AT(0, 4), ID},
            {AT(4, 4), TIMEOUT}))},
    {5, "QUERY_ROUTE", ROLE("rdma_query_route", VERB_CM_QUERY), &by_id, &cm_route},
    {6, "CONNECT", ROLE("rdma_connect", VERB_CM_CONNECT),
        CM(288,
            ROWS({AT(272, 4), ID}),
            PARTS(
                {NESTED(0, &cm_connection)},
                {ROW(AT(280, 8), ECE)}))},
    {7, "LISTEN", ROLE("rdma_listen", VERB_CM_LISTEN),
        CM(8, ROWS(
            {AT(0, 4), ID},
            {AT(4, 4), "Backlog", "backlog", AS_DEC}))},
    {8, "ACCEPT", ROLE("rdma_accept", VERB_CM_ACCEPT),
        CM(296,
            ROWS(
                {AT(0, 8), UID},
                {AT(280, 4), ID}),
            PARTS(
                {NESTED(8, &cm_connection)},
                {ROW(AT(288, 8), ECE)}))},
    {9, "REJECT", ROLE("rdma_reject", VERB_CM_REJECT), &cm_reject},
    {10, "DISCONNECT", ROLE("rdma_disconnect", VERB_CM_DISCONNECT), CM(4, ROWS({AT(0, 4), ID}))},
    {11, "INIT_QP_ATTR", ROLE("rdma_init_qp_attr", VERB_CM_INIT_QP_ATTR),
        CM(16, ROWS(
            {AT(8, 4), ID},
            {AT(12, 4), "QP state", "qp_state", AS_ENUM(verbs_qp_state_names), CALL(qp.qp_state)})),
        &cm_qp_attr_struct},
    {12, "GET_EVENT", ROLE("rdma_get_cm_event", VERB_CM_GET_EVENT), NO_ROWS(8), &cm_event},
    {13, "GET_OPTION", VERB("rdma_get_option")},
    {14, "SET_OPTION", VERB("rdma_set_option"), &set_option},
    {15, "NOTIFY", VERB("rdma_notify"),
        CM(8, ROWS(
            {AT(0, 4), ID},
            {AT(4, 4), "Event", "notify_event", AS_ENUM(verbs_async_event_names)}))},
    {16, "JOIN_IP_MCAST", VERB("rdma_join_multicast"),
        CM(48,
            ROWS(
                {AT(8, 8), UID},
                {AT(44, 4), ID}),
            PARTS({NESTED(16, &cm_destination)})),
        &joined},
    {17, "LEAVE_MCAST", VERB("rdma_leave_multicast"), CM(16, ROWS({AT(8, 4), MULTICAST_ID})),
        &reported},
    {18, "MIGRATE_ID", VERB("rdma_migrate_id"),
        CM(16, ROWS(
            {AT(8, 4), ID},
            {AT(12, 4), "Old channel", "fd", AS_SIGNED})),
        &reported},
    {19, "QUERY", ROLE("rdma_query", VERB_CM_QUERY),
        CM(16, ROWS(
            {AT(8, 4), ID},
            {AT(12, 4), "Option", "option", AS_ENUM(queries), NOTE(cm_query)})),
        &(payload){.choose = choose_answer}},
    {20, "BIND", ROLE("rdma_bind_addr", VERB_CM_BIND),
        CM(136,
            ROWS(
                {AT(0, 4), ID},
                {AT(4, 2), ADDR_SIZE}),
            PARTS({NESTED(8, &cm_any_source)}))},
    {21, "RESOLVE_ADDR", ROLE("rdma_resolve_addr", VERB_CM_RESOLVE),
        CM(272,
            ROWS(
                {AT(0, 4), ID},
                {AT(4, 4), TIMEOUT},
                {AT(8, 2), CM_SRC_SIZE},
                {AT(10, 2), CM_DST_SIZE}),
            PARTS(
                {NESTED(16, &cm_any_source)},
                {NESTED(144, &cm_any_destination)}))},
    {22, "JOIN_MCAST", VERB("rdma_join_multicast"),
        CM(152,
            ROWS(
                {AT(8, 8), UID},
                {AT(16, 4), ID},
                {AT(20, 2), ADDR_SIZE},
                {AT(22, 2), "Membership", "join_flags", AS_ENUM(join_flags)}),
            PARTS({NESTED(24, &cm_any_destination)})),
        &joined},
    {23, "RESOLVE_IB_SERVICE", VERB("rdma_resolve_addrinfo"), &resolve_service},
    {24, "WRITE_CM_EVENT", VERB("rdma_write_cm_event"), &cm_written_event},
    {0},
};

typedef struct {
    field_value command, in, out;
} cm_header;

/* struct rdma_ucm_cmd_hdr */
static layout header_layout = {"uverbs.cm", ROWS(
    {AT(0, 4), "Command", "command", AS_DEC, KEEP(cm_header, command)},
    {AT(4, 2), "Bytes in", "in", AS_DEC, KEEP(cm_header, in)},
    {AT(6, 2), "Bytes out", "out", AS_DEC, KEEP(cm_header, out)})};
/* clang-format on */

void cm_register(int proto)
{
    static const field_row option_value = {0, 64, "Value", "optval", AS_DEC};
    static hf_register_info hf[] = {
        {&hf_cm, {"rdma_cm", "uverbs.cm", FT_NONE, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_command_name,
         {"Command name", "uverbs.cm.command_name", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
    };
    int *ett[] = {&ett_cm};

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    layout_register(proto, &header_layout);
    catalog_register_commands(proto, commands);
    cm_event_register(proto);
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
