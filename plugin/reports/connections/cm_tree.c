/* The derived fields of ibmad.cm.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "cm_tree.h"

#include "reports/finding_tree.h"

static int hf_answers = UNREGISTERED, hf_time = UNREGISTERED, hf_connect_time = UNREGISTERED;
static int hf_retry_of = UNREGISTERED, hf_client = UNREGISTERED, hf_server = UNREGISTERED;
static expert_field ei_retry = EI_INIT;

static void add_fields(const mad_decoder *decoder, const frame_log *frames, const cm_note *note)
{
    const handshake *exchange = note->exchange;
    proto_tree *tree = decoder->tree;
    tvbuff_t *tvb = decoder->tvb;
    int64_t now = decoder->mad.time;

    if (exchange->server) {
        generated(proto_tree_add_string(tree, hf_client, tvb, 0, 0, exchange->client));
        generated(proto_tree_add_string(tree, hf_server, tvb, 0, 0, exchange->server));
    }
    if (note->answers) {
        generated(proto_tree_add_uint(tree, hf_answers, tvb, 0, 0, note->answers));
        add_nanoseconds(tree, hf_time, tvb, now - frame_log_time(frames, note->answers));
    }
    if (exchange->ready_in == decoder->mad.frame)
        add_nanoseconds(tree, hf_connect_time, tvb,
                        now - frame_log_time(frames, exchange->request.first_in));
}

static void add_to_info(const mad_decoder *decoder, const cm_note *note)
{
    packet_info *pinfo = decoder->pinfo;
    const cm_values *values = &decoder->values->cm;
    uint64_t message = decoder->mad.header.attr_id.number;

    if (note && note->exchange->server && (message == CM_REQ || message == CM_SIDR_REQ))
        col_append_fstr(pinfo->cinfo, COL_INFO, " to %s", note->exchange->server);
    if (values->qpn.seen && !values->reason.number)
        col_append_fstr(pinfo->cinfo, COL_INFO, ", QP 0x%x", (unsigned)values->qpn.number);
    if (values->reason.number)
        col_append_fstr(pinfo->cinfo, COL_INFO, ": %s",
                        val_to_str(pinfo->pool, (uint32_t)values->reason.number,
                                   message == CM_REJ ? cm_reject_reasons : cm_lookup_statuses,
                                   "unknown reason %u"));
    if (note && note->repeats)
        col_prepend_fence_fstr(pinfo->cinfo, COL_INFO, "[Retry] ");
}

void cm_tree_add(const mad_decoder *decoder, const frame_log *frames, const cm_note *note)
{
    if (note && decoder->tree)
        add_fields(decoder, frames, note);
    if (note && note->repeats)
        expert_add_info(decoder->pinfo,
                        generated(proto_tree_add_uint(decoder->tree, hf_retry_of, decoder->tvb, 0,
                                                      0, note->repeats)),
                        &ei_retry);
    if (decoder->pinfo->cinfo)
        add_to_info(decoder, note);
}

void cm_tree_register(void)
{
    static hf_register_info fields[] = {
        {&hf_client,
         {"Client", "ibmad.cm.client", FT_STRING, BASE_NONE, NULL, 0,
          "The address and port that rdma_cm's request came from", HFILL}},
        {&hf_server,
         {"Server", "ibmad.cm.server", FT_STRING, BASE_NONE, NULL, 0,
          "The address and port that rdma_cm's request asked for", HFILL}},
        {&hf_answers,
         {"Answers the message in", "ibmad.cm.response_to", FT_FRAMENUM, BASE_NONE,
          FRAMENUM_TYPE(FT_FRAMENUM_REQUEST), 0, NULL, HFILL}},
        {&hf_time,
         {"Time since that message was first sent", "ibmad.cm.time", FT_RELATIVE_TIME, BASE_NONE,
          NULL, 0, NULL, HFILL}},
        {&hf_connect_time,
         {"Time to connect", "ibmad.cm.connect_time", FT_RELATIVE_TIME, BASE_NONE, NULL, 0,
          "From the first REQ to the RTU, or from a look-up to its answer", HFILL}},
        {&hf_retry_of,
         {"First sent in", "ibmad.cm.retry_of", FT_FRAMENUM, BASE_NONE,
          FRAMENUM_TYPE(FT_FRAMENUM_RETRANS_PREV), 0, NULL, HFILL}},
    };
    static ei_register_info experts[] = {
        {&ei_retry,
         {"ibmad.cm.retry", PI_SEQUENCE, PI_NOTE,
          "This message was sent before, and got no answer in time", EXPFILL}},
    };

    proto_register_field_array(proto_ibmad, fields, G_N_ELEMENTS(fields));
    expert_register_field_array(expert_register_protocol(proto_ibmad), experts,
                                G_N_ELEMENTS(experts));
}
