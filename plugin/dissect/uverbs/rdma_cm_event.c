/* rdma_cm's events, and the parameters that the two ends of a connection send each other.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_info.h"
#include "rdma_cm.h"
#include "shared_rows.h"

#define EVENT_AT 12
#define PARAM_AT 20
#define UD_DATA_LENGTH_AT 296

static const value_string own_reasons[] = {
    {0, "Default"},
    {28, "CONSUMER_DEFINED"},
    {35, "VENDOR_OPTION_NOT_SUPPORTED"},
    {0, NULL},
};

static int hf_private_data = UNREGISTERED;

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
    const char *name = try_val_to_str(0U - (uint32_t)status, linux_errno_names);

    if (name)
        g_strlcpy(text, name, size);
}

#define EVENT "Event", "event", AS_ENUM(verbs_cm_event_names)
#define STATUS "Status", "status", AS_SIGNED, .describe = describe_status
#define ARGUMENT "Argument", "arg", AS_HEX
#define QP_NUM "QP number", "qp_num", AS_DEC, CALL(cm.qp_num)
#define QKEY "Q_Key", "qkey", AS_HEX, .secret = true
#define DATA_LENGTH "Private data length", "private_data_len", AS_DEC, CALL(cm.private_data_len)

const field_row cm_ece_rows[] = {
    {AT(0, 4), "Vendor ID", "vendor_id", AS_HEX},
    {AT(4, 4), "Options", "attr_mod", AS_HEX},
    END_OF_ROWS,
};

/* clang-format off */
/* struct rdma_ucm_conn_param */
static payload connection = {272, "uverbs.cm", .derive = add_connection_data, ROWS(
    {AT(0, 4), QP_NUM},
    {AT(4, 4), QKEY},
    {AT(264, 1), DATA_LENGTH},
    {AT(265, 1), "Uses an SRQ", "srq", AS_BOOL, CALL(cm.srq)},
    {AT(266, 1), "Responder resources", "responder_resources", AS_DEC,
        CALL(cm.responder_resources)},
    {AT(267, 1), "Initiator depth", "initiator_depth", AS_DEC, CALL(cm.initiator_depth)},
    {AT(268, 1), "Flow control", "flow_control", AS_BOOL},
    {AT(269, 1), "Retries", "retry_count", AS_DEC, CALL(cm.retry_count)},
    {AT(270, 1), "RNR retries", "rnr_retry_count", AS_DEC, CALL(cm.rnr_retry_count)})};

/* A request's parameters count only when its last byte says so. */
payload cm_connection = {272, "uverbs.cm",
    ROWS({AT(271, 1), "Parameters given", "valid", AS_BOOL}),
    PARTS({UNLESS_IS(271, 1, 0), NESTED(0, &connection)})};

/* It lies where a connection's private data does, and is blanked with it. */
static payload datagram_address = {32, "uverbs.cm.ah_attr", ah_attr_rows, "Address",
                                   .secret = true};

/* struct rdma_ucm_ud_param */
static payload datagram = {304, "uverbs.cm", .derive = add_datagram_data,
    PARTS({NESTED(8, &datagram_address)}),
    ROWS(
        {AT(0, 4), QP_NUM},
        {AT(4, 4), QKEY},
        {AT(UD_DATA_LENGTH_AT, 1), DATA_LENGTH})};
/* clang-format on */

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
                 val_to_str(d->pinfo->pool, (uint32_t)d->summary.call.cm.event.number,
                            verbs_cm_event_names, "unknown(%u)"));
    if (status->number)
        info_add(d, "status=%" PRId64, (int64_t)status->number);
    status->number &= UINT32_MAX;
}

/* clang-format off */
/* struct rdma_ucm_event_resp */
payload cm_event = {336, "uverbs.cm", .derive = derive_event,
    ROWS(
        {AT(0, 8), UID},
        {AT(EVENT_AT, 4), EVENT, CALL(cm.event)},
        {AT(16, 4), STATUS, CALL(cm.status)}),
    PARTS(
        {UNLESS_IN(EVENT_AT, 4, CM_MULTICAST_JOIN, CM_MULTICAST_ERROR), ROW(AT(8, 4), ID)},
        {IF_IN(EVENT_AT, 4, CM_MULTICAST_JOIN, CM_MULTICAST_ERROR), ROW(AT(8, 4), MULTICAST_ID)},
        {IF_IN(EVENT_AT, 4, CM_CONNECT_REQUEST, CM_ESTABLISHED), NESTED(PARAM_AT, &parameters)},
        {IF_IN(EVENT_AT, 4, CM_CONNECT_REQUEST, CM_ESTABLISHED), ROW(AT(328, 8), ECE)},
        {IF_IS(EVENT_AT, 4, CM_MULTICAST_JOIN), NESTED(PARAM_AT, &datagram)},
        {IF_IN(EVENT_AT, 4, CM_USER_EVENT, CM_INTERNAL_EVENT), ROW(AT(PARAM_AT, 8), ARGUMENT)})};

payload cm_written_event = {320, "uverbs.cm", ROWS(
    {AT(0, 4), ID},
    {AT(8, 4), EVENT},
    {AT(12, 4), STATUS},
    {AT(16, 8), ARGUMENT})};

payload cm_reject = {264, "uverbs.cm", .derive = add_reject_data, ROWS(
    {AT(0, 4), ID},
    {AT(4, 1), DATA_LENGTH},
    {AT(5, 1), "Reason", "reason", AS_ENUM(own_reasons)})};
/* clang-format on */

void cm_event_register(int proto)
{
    static hf_register_info hf[] = {
        {&hf_private_data,
         {"Private data", "uverbs.cm.private_data", FT_BYTES, BASE_NONE, NULL, 0, NULL, HFILL}},
    };

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
}
