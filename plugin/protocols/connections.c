/* Connections: the entry point, with `rdma.stream` and its conversation filter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "connections.h"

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

void connections_show(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                      const connection_end *end)
{
    if (!end)
        return;

    connection *shown = end_connection(end);
    if (root) {
        generated(proto_tree_add_uint(rdma_subtree(tvb, pinfo, root), hf_stream, tvb, 0, 0,
                                      shown->stream));
        p_add_proto_data(pinfo->pool, pinfo, proto_rdma, STREAM_KEY, shown);
    }
    if (have_tap_listener(tap))
        tap_queue_packet(tap, pinfo, end);
}

static epan_bool has_stream(CONVERSATION_FILTER_PARAMETERS)
{
    return p_get_proto_data(pinfo->pool, pinfo, proto_rdma, STREAM_KEY) != NULL;
}

static char *stream_filter(CONVERSATION_FILTER_PARAMETERS)
{
    const connection *shown = p_get_proto_data(pinfo->pool, pinfo, proto_rdma, STREAM_KEY);

    return shown ? g_strdup_printf("rdma.stream eq %u", shown->stream) : NULL;
}

static void open_file(void)
{
    file_analysis.connections = connection_model_new(wmem_file_scope());
    wire_open_file();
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
}
