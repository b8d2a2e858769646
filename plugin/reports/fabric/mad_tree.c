/* Fields and expert infos that come from the model, not from the frame's own bytes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mad_tree.h"

#include "ibmad_reports.h"
#include "reports/finding_tree.h"

#include <epan/conversation_filter.h>

#include <inttypes.h>

static int hf_transaction = UNREGISTERED;
static int hf_response_in = UNREGISTERED;
static int hf_response_to = UNREGISTERED;
static int hf_timeout_of = UNREGISTERED;
static int hf_duplicate_of = UNREGISTERED;
static int hf_retry_of = UNREGISTERED;
static int hf_time = UNREGISTERED;
static int hf_node_guid = UNREGISTERED;
static int hf_node_name = UNREGISTERED;
static int hf_port = UNREGISTERED;
static int hf_link_speed = UNREGISTERED;
static int hf_link_width = UNREGISTERED;
static int hf_link_rate = UNREGISTERED;
static int hf_link_assumed = UNREGISTERED;
static int hf_finding = UNREGISTERED;
static expert_field ei_no_response = EI_INIT;
static expert_field ei_bad_status = EI_INIT;
static expert_field ei_retry = EI_INIT;

static proto_item *add_number(const mad_decoder *decoder, int hf, uint32_t value)
{
    return generated(proto_tree_add_uint(decoder->tree, hf, decoder->tvb, 0, 0, value));
}

static void add_request(const mad_decoder *decoder, const mad_frame *frame)
{
    const capture_point *point = capture_point_by_id(file_analysis.fabric, frame->capture_point);
    uint32_t response = frame_response(file_analysis.fabric, frame);

    if (frame->first_try != decoder->mad.frame && !frame->repeated)
        expert_add_info(decoder->pinfo, add_number(decoder, hf_retry_of, frame->first_try),
                        &ei_retry);
    if (!PINFO_FD_VISITED(decoder->pinfo))
        return;
    if (response)
        add_number(decoder, hf_response_in, response);
    else if (decoder->mad.header.method.number != METHOD_TRAP &&
             !capture_point_lacks_responses(point) &&
             !ibmad_answer_may_be_lost(point, decoder->mad.frame))
        expert_add_info(decoder->pinfo, decoder->tree, &ei_no_response);
}

static void add_response(const mad_decoder *decoder, const mad_frame *frame)
{
    const header_values *header = &decoder->mad.header;

    if (decoder->tree && frame->partner && !frame->repeated) {
        int64_t wait = frame_delay(file_analysis.frames, decoder->pinfo, frame);
        nstime_t delay = {(time_t)(wait / SECONDS(1)), (int)(wait % SECONDS(1))};

        add_number(decoder, hf_response_to, frame->partner);
        generated(proto_tree_add_time(decoder->tree, hf_time, decoder->tvb, 0, 0, &delay));
    }
    if (header->status.number)
        expert_add_info_format(decoder->pinfo, decoder->tree, &ei_bad_status, "Status 0x%04x: %s",
                               (unsigned)header->status.number,
                               status_text(decoder->pinfo->pool,
                                           (unsigned)header->mgmt_class.number,
                                           (unsigned)header->status.number));
}

static void add_timeout(const mad_decoder *decoder, const mad_frame *frame)
{
    if (frame->partner)
        add_number(decoder, hf_timeout_of, frame->partner);
    expert_add_info_format(decoder->pinfo, decoder->tree, &ei_no_response,
                           "No response: the request timed out");
}

static void add_link(tvbuff_t *tvb, proto_tree *tree, link_status link)
{
    double rate = link_rate(link.speed, link.lanes);

    if (!tree || !link.up)
        return;
    generated(proto_tree_add_string(tree, hf_link_speed, tvb, 0, 0, link_speed_name(link.speed)));
    if (link.lanes)
        generated(proto_tree_add_uint(tree, hf_link_width, tvb, 0, 0, link.lanes));
    if (rate > 0)
        generated(proto_tree_add_double(tree, hf_link_rate, tvb, 0, 0, rate));
    generated(proto_tree_add_boolean(tree, hf_link_assumed, tvb, 0, 0, link.assumed));
}

void mad_tree_add_record(const mad_decoder *decoder, proto_tree *tree, port_record_masks *last)
{
    if (decoder->mad.kind != ATTRIBUTE_PORT_RECORD)
        return;

    const port_record_values *record = &decoder->values->port_record;
    port_reading reading = port_reading_from(&record->port);
    bool governed = last->lid && last->lid == record->lid.number;
    if (record->number.number == 0)
        *last = (port_record_masks){record->lid.number, reading.own};
    else
        add_link(decoder->tvb, tree,
                 link_status_of(&reading, governed ? &last->masks : own_capabilities(&reading)));
}

/* The node that the frame is about, if its GUID was known then; or NULL. */
static const fabric_node *identified_subject(const mad_frame *frame)
{
    const fabric_node *node = frame_subject(file_analysis.fabric, frame).node;

    return node && node->identified ? node : NULL;
}

static void add_subject(const mad_decoder *decoder, const mad_frame *frame)
{
    const fabric_node *node = identified_subject(frame);
    const char *name = frame_subject(file_analysis.fabric, frame).name;

    /* A later frame may have told it. */
    if (!name && node)
        name = node->name;
    if (node)
        generated(
            proto_tree_add_uint64(decoder->tree, hf_node_guid, decoder->tvb, 0, 0, node->guid));
    if (name)
        generated(proto_tree_add_string(decoder->tree, hf_node_name, decoder->tvb, 0, 0, name));
    if (frame->port != NO_PORT)
        add_number(decoder, hf_port, frame->port);
    add_link(decoder->tvb, decoder->tree, frame->link);
}

static proto_item *add_finding_kind(const mad_decoder *decoder, finding_kind kind)
{
    return generated(proto_tree_add_string(decoder->tree, hf_finding, decoder->tvb, 0, 0,
                                           finding_kinds[kind].name));
}

static void add_findings(const mad_decoder *decoder, const mad_frame *frame)
{
    packet_info *pinfo = decoder->pinfo;
    link_status link = frame->link;
    bool denied = link.speed != link.reported;

    for (const finding_link *shown = findings_in_frame(file_analysis.findings, pinfo->num); shown;
         shown = shown->next) {
        const finding *found = shown->found;

        if (found->withdrawn || !is_fabric_finding(found))
            continue;

        proto_item *item = add_finding_kind(decoder, found->kind);
        if (finding_kinds[found->kind].expert)
            expert_add_info_format(pinfo, item, finding_expert(found->kind), "%s",
                                   fabric_finding_text(pinfo->pool, found, NAMES_THEN));
        denied &= found->kind != FINDING_SPEED_NOT_ADVERTISED;
    }
    /* It explains this frame's own speed, so it is repeated where other findings are not. */
    if (denied)
        expert_add_info_format(pinfo, add_finding_kind(decoder, FINDING_SPEED_NOT_ADVERTISED),
                               finding_expert(FINDING_SPEED_NOT_ADVERTISED),
                               "The port reports %s, but by its capability masks the speed is %s",
                               link_speed_name(link.reported), link_speed_name(link.speed));
}

void mad_tree_add(const mad_decoder *decoder, const mad_frame *frame)
{
    if (decoder->tree) {
        forwarding_tree_add(decoder);
        add_subject(decoder, frame);
        if (frame->repeated)
            add_number(decoder, hf_duplicate_of, frame->partner);
        if (frame->first_try)
            add_number(decoder, hf_transaction, frame->first_try);
    }
    if (decoder->mad.role == ROLE_REQUEST)
        add_request(decoder, frame);
    else if (decoder->mad.role == ROLE_RESPONSE)
        add_response(decoder, frame);
    else if (decoder->mad.role == ROLE_TIMEOUT)
        add_timeout(decoder, frame);
    add_findings(decoder, frame);
    if (frame->over_limit)
        mad_mark_over_limit(decoder, "nodes without a GUID", MAX_UNIDENTIFIED_NODES);
}

static epan_bool has_node(CONVERSATION_FILTER_PARAMETERS)
{
    return identified_subject(mad_frame_of(file_analysis.fabric, pinfo->num)) != NULL;
}

static char *node_filter(CONVERSATION_FILTER_PARAMETERS)
{
    return g_strdup_printf(
        "ibmad.node.guid == 0x%016" PRIx64,
        identified_subject(mad_frame_of(file_analysis.fabric, pinfo->num))->guid);
}

static epan_bool has_transaction(CONVERSATION_FILTER_PARAMETERS)
{
    return mad_frame_of(file_analysis.fabric, pinfo->num)->first_try != 0;
}

static char *transaction_filter(CONVERSATION_FILTER_PARAMETERS)
{
    return g_strdup_printf("ibmad.transaction == %u",
                           mad_frame_of(file_analysis.fabric, pinfo->num)->first_try);
}

static hf_register_info fields[] = {
    {&hf_transaction,
     {"Transaction", "ibmad.transaction", FT_FRAMENUM, BASE_NONE, NULL, 0,
      "The first request of this transaction", HFILL}},
    {&hf_response_in,
     {"Response in", "ibmad.response_in", FT_FRAMENUM, BASE_NONE,
      FRAMENUM_TYPE(FT_FRAMENUM_RESPONSE), 0, NULL, HFILL}},
    {&hf_response_to,
     {"Response to", "ibmad.response_to", FT_FRAMENUM, BASE_NONE,
      FRAMENUM_TYPE(FT_FRAMENUM_REQUEST), 0, "The last try of the request", HFILL}},
    {&hf_timeout_of,
     {"Timeout of", "ibmad.timeout_of", FT_FRAMENUM, BASE_NONE, FRAMENUM_TYPE(FT_FRAMENUM_REQUEST),
      0, NULL, HFILL}},
    {&hf_retry_of, {"Retry of", "ibmad.retry_of", FT_FRAMENUM, BASE_NONE, NULL, 0, NULL, HFILL}},
    {&hf_duplicate_of,
     {"Duplicate of", "ibmad.duplicate_of", FT_FRAMENUM, BASE_NONE, NULL, 0,
      "The frame that this one is a sniffer's copy of", HFILL}},
    {&hf_time,
     {"Response time", "ibmad.time", FT_RELATIVE_TIME, BASE_NONE, NULL, 0,
      "Since the last try of the request", HFILL}},
    {&hf_node_guid,
     {"Node GUID", "ibmad.node.guid", FT_UINT64, BASE_HEX, NULL, 0,
      "The node that this MAD is about", HFILL}},
    {&hf_node_name,
     {"Node name", "ibmad.node.name", FT_STRING, BASE_NONE, NULL, 0,
      "From the node name map, or else the node's description", HFILL}},
    {&hf_port,
     {"Port", "ibmad.port", FT_UINT8, BASE_DEC, NULL, 0, "The port that this MAD is about", HFILL}},
    {&hf_link_speed,
     {"Link speed", "ibmad.link.speed", FT_STRING, BASE_NONE, NULL, 0, "SDR to XDR, or unknown",
      HFILL}},
    {&hf_link_width,
     {"Link width", "ibmad.link.width", FT_UINT8, BASE_DEC, NULL, 0, "In lanes", HFILL}},
    {&hf_link_rate,
     {"Link rate (Gb/s)", "ibmad.link.rate", FT_DOUBLE, BASE_NONE, NULL, 0, NULL, HFILL}},
    {&hf_link_assumed,
     {"Link speed is assumed", "ibmad.link.assumed", FT_BOOLEAN, BASE_NONE, NULL, 0,
      "The switch's capability masks had not been seen, so its extended speed is believed", HFILL}},
    {&hf_finding,
     {"Finding", "ibmad.finding", FT_STRING, BASE_NONE, NULL, 0,
      "The kind of a finding that this frame shows", HFILL}},
};

static ei_register_info experts[] = {
    {&ei_no_response, {"ibmad.no_response", PI_SEQUENCE, PI_WARN, "No response", EXPFILL}},
    {&ei_retry, {"ibmad.retry", PI_SEQUENCE, PI_NOTE, "The request is sent again", EXPFILL}},
    /* Only a note: sweeps routinely ask for attributes that nodes refuse. */
    {&ei_bad_status,
     {"ibmad.bad_status", PI_RESPONSE_CODE, PI_NOTE, "The response carries an error", EXPFILL}},
};

void mad_tree_register(void)
{
    proto_register_field_array(proto_ibmad, fields, G_N_ELEMENTS(fields));
    expert_register_field_array(expert_register_protocol(proto_ibmad), experts,
                                G_N_ELEMENTS(experts));
    forwarding_tree_register();
    add_conversation_filter("ibmad", "InfiniBand node", has_node, node_filter);
    add_conversation_filter("ibmad", "MAD transaction", has_transaction, transaction_filter);
}
