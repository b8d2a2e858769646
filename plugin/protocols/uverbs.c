/* The `uverbs` protocol: passes a call to the dissector, the models, the checks and the tree.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs.h"

#include "checks/calls/call_checks.h"
#include "connections.h"
#include "dissect/uverbs/call_info.h"
#include "dissect/uverbs/call_record.h"
#include "rdma.h"
#include "reports/calls/call_tree.h"
#include "reports/calls/uverbs_reports.h"

#include <epan/tap.h>

static int proto_uverbs = UNREGISTERED;
static int ett_uverbs = UNREGISTERED;
static int tap;
static const envelope_fields *record_fields;

static void open_file(void)
{
    file_analysis.hosts = host_model_new(wmem_file_scope());
    file_analysis.objects = object_model_new(wmem_file_scope());
    file_analysis.call_checks = call_checks_new(wmem_file_scope());
}

/* The checks see the models as they were before the call. */
static const verbs_frame *analyse(const packet_info *pinfo, const verbs_call *call)
{
    verbs_step step = {call, .now = pinfo->num, .scratch = pinfo->pool,
                       .hosts = file_analysis.hosts, .objects = file_analysis.objects};

    call_begin(&step);
    call_check(&file_analysis, &step);
    call_end(&step);
    qps_learn(connections_qps(), &step);
    return step.frame;
}

static void dissect_call(decoding *d)
{
    const verbs_call *call = &d->summary.call;
    packet_info *pinfo = d->pinfo;

    call_record_dissect(d);

    const verbs_frame *frame = PINFO_FD_VISITED(pinfo)
                                   ? call_in_frame(file_analysis.objects, pinfo->num)
                                   : analyse(pinfo, call);
    if (!frame)
        return;

    const checked_call *checked = checked_call_in(file_analysis.call_checks, pinfo->num);
    if (call->verb != VERB_LOST)
        info_set_columns(d, &frame->known);
    call_tree_add(d->tvb, pinfo, d->tree, call, frame, checked);
    if (have_tap_listener(tap)) {
        verbs_tapped *tapped = wmem_new(pinfo->pool, verbs_tapped);
        *tapped = (verbs_tapped){frame, checked, *call};
        tap_queue_packet(tap, pinfo, tapped);
    }
}

static int dissect_uverbs(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, void *data _U_)
{
    proto_item *item = proto_tree_add_item(root, proto_uverbs, tvb, 0, -1, ENC_NA);
    decoding d = {tvb, pinfo, proto_item_add_subtree(item, ett_uverbs),
                  .envelope_fields = record_fields,
                  .wants_text = pinfo->cinfo || have_tap_listener(tap)};

    col_set_str(pinfo->cinfo, COL_PROTOCOL, "uverbs");
    col_clear(pinfo->cinfo, COL_INFO);

    bool readable = envelope_dissect(record_fields, tvb, pinfo, d.tree, &d.record);
    rdma_note_record(tvb, pinfo, &d.record);
    if (readable || d.record.header.kind == RECORD_LOST)
        dissect_call(&d);
    connections_show_qp(tvb, pinfo, root);
    rdma_finish_frame(tvb, pinfo, root);
    return (int)tvb_captured_length(tvb);
}

void uverbs_register(void)
{
    int *ett[] = {&ett_uverbs};

    proto_uverbs = proto_register_protocol("Linux RDMA user verbs", "uverbs", "uverbs");
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    register_dissector("uverbs", dissect_uverbs, proto_uverbs);
    register_init_routine(open_file);
    tap = register_tap(VERBS_TAP);

    record_fields = envelope_register(proto_uverbs, "uverbs");
    call_record_register(proto_uverbs);
    call_tree_register(proto_uverbs);
    uverbs_reports_register();
}

void uverbs_handoff(void)
{
    /* A record names its dissector, so there is no table to join. */
}
