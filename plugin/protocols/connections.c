/* Connections: the entry point, with `rdma.stream` and its conversation filter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "connections.h"

#include "model/connections/pairing.h"
#include "rdma.h"
#include "reports/connections/connection_report.h"
#include "reports/finding_tree.h"
#include "wire.h"

#include <epan/conversation_filter.h>
#include <epan/proto_data.h>
#include <epan/tap.h>

/* Among the data that the `rdma` protocol keeps for a frame while it is dissected. */
#define STREAM_KEY 0x7374726d

static int hf_stream = UNREGISTERED;
static int tap;
/* Made when the first pass ends, so that later ones show the two halves of a pair as one stream. */
static const qp_pairing *final_pairing;

static uint32_t stream_of(const connection_end *end)
{
    return final_pairing ? pairing_stream(final_pairing, end) : end_connection(end)->stream;
}

void connections_show(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                      const connection_end *end)
{
    if (!end)
        return;

    if (root) {
        generated(proto_tree_add_uint(rdma_subtree(tvb, pinfo, root), hf_stream, tvb, 0, 0,
                                      stream_of(end)));
        p_add_proto_data(pinfo->pool, pinfo, proto_rdma, STREAM_KEY, (void *)end);
    }
    if (have_tap_listener(tap))
        tap_queue_packet(tap, pinfo, end);
}

void connections_show_qp(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root)
{
    if (!root && !have_tap_listener(tap))
        return;

    const recorded_qp *qp = qps_in_frame(file_analysis.connections->qps, pinfo->num);
    if (qp)
        connections_show(tvb, pinfo, root,
                         final_pairing ? pairing_end(final_pairing, qp) : qp->end);
}

/* Wireshark does not say in which order the protocols open a file, so this cannot be done then. */
qp_model *connections_qps(void)
{
    qp_model *model = file_analysis.connections->qps;

    model->hosts = file_analysis.hosts;
    model->states = file_analysis.host_states;
    return model;
}

static epan_bool has_stream(CONVERSATION_FILTER_PARAMETERS)
{
    return p_get_proto_data(pinfo->pool, pinfo, proto_rdma, STREAM_KEY) != NULL;
}

static char *stream_filter(CONVERSATION_FILTER_PARAMETERS)
{
    const connection_end *shown = p_get_proto_data(pinfo->pool, pinfo, proto_rdma, STREAM_KEY);

    return shown ? g_strdup_printf("rdma.stream eq %u", stream_of(shown)) : NULL;
}

static void open_file(void)
{
    file_analysis.connections = connection_model_new(wmem_file_scope());
    file_analysis.connections->qps = qp_model_new(file_analysis.connections);
    final_pairing = NULL;
    wire_open_file();
}

static void end_first_pass(void)
{
    if (file_analysis.frames)
        final_pairing =
            pairing_make(file_analysis.connections->qps, file_analysis.frames, wmem_file_scope());
}

void connections_register(void)
{
    static hf_register_info fields[] = {
        {&hf_stream,
         {"Stream index", "rdma.stream", FT_UINT32, BASE_DEC, NULL, 0,
          "The connection that this packet, CM MAD, call or completion belongs to", HFILL}},
    };

    proto_register_field_array(proto_rdma, fields, G_N_ELEMENTS(fields));
    tap = register_tap(CONNECTIONS_TAP);
    add_conversation_filter("rdma", "RDMA connection", has_stream, stream_filter);
    register_init_routine(open_file);
    register_postseq_cleanup_routine(end_first_pass);
    connection_report_register();
}
