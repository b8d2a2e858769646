/* The `rdmahost` protocol: passes a record of a host's state to the dissector and the model.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host.h"

#include "connections.h"
#include "dissect/host/host_record.h"
#include "model/connections/qps.h"
#include "model/hosts/host_states.h"
#include "rdma.h"
#include "reports/hosts/host_tree.h"

static int proto_host = UNREGISTERED;
static int ett_host = UNREGISTERED;
static const envelope_fields *record_fields;

static void open_file(void)
{
    file_analysis.host_states = host_states_new(wmem_file_scope());
}

static void learn(const host_record *record, uint32_t frame)
{
    host_state_model *model = file_analysis.host_states;
    unsigned qps = host_states_qp_count(model);

    host_states_learn(model, record, frame);
    if (host_states_qp_count(model) > qps)
        qps_list(connections_qps(), host_states_qp_at(model, qps));
}

static int dissect_host(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, void *data _U_)
{
    bool first_pass = !PINFO_FD_VISITED(pinfo);
    proto_item *item = proto_tree_add_item(root, proto_host, tvb, 0, -1, ENC_NA);
    host_decoding d = {tvb, pinfo, proto_item_add_subtree(item, ett_host), record_fields,
                       .scope = first_pass ? wmem_file_scope() : pinfo->pool};

    col_set_str(pinfo->cinfo, COL_PROTOCOL, "rdmahost");
    col_clear(pinfo->cinfo, COL_INFO);

    bool readable = envelope_dissect(record_fields, tvb, pinfo, d.tree, &d.record);
    rdma_note_record(tvb, pinfo, &d.record);
    if (readable && host_record_dissect(&d)) {
        if (first_pass)
            learn(&d.summary, pinfo->num);
        host_set_columns(&d);
        host_tree_add(tvb, pinfo, d.tree, file_analysis.host_states, &d.summary);
        connections_show_qp(tvb, pinfo, root);
    }
    rdma_finish_frame(tvb, pinfo, root);
    return (int)tvb_captured_length(tvb);
}

void host_register(void)
{
    int *ett[] = {&ett_host};

    proto_host = proto_register_protocol("RDMA host state", "rdmahost", "rdmahost");
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    register_dissector("rdmahost", dissect_host, proto_host);
    register_init_routine(open_file);

    record_fields = envelope_register(proto_host, "rdmahost");
    host_record_register(proto_host);
    host_tree_register(proto_host);
}
