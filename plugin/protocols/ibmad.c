/* The `ibmad` protocol: takes one management datagram, from the wire or from a record, through the
 * decoder, the model, the checks and the tree.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad.h"

#include "checks/fabric/fabric_checks.h"
#include "checks/fabric/thresholds.h"
#include "model/fabric/cabling_file.h"
#include "model/fabric/fabric_update.h"
#include "model/fabric/name_map.h"
#include "model/fabric/rmpp.h"
#include "rdma.h"
#include "reports/fabric/ibmad_reports.h"
#include "reports/fabric/mad_tree.h"
#include "wire.h"

#include <epan/prefs.h>
#include <epan/tap.h>

static int tap_id;
static const char *name_map_path = "", *expect_path = "";

/* The state of one MAD's dissection. The decoder comes first, so that its callbacks find the rest.
 */
typedef struct {
    mad_decoder decoder;
    proto_tree *root;
    mad_update *update;      /* on the first pass */
    port_record_masks masks; /* for the tree */
} mad_dissection;

static const rmpp_arrival *take_segment(mad_decoder *decoder, const rmpp_segment *segment)
{
    if (segment && !PINFO_FD_VISITED(decoder->pinfo))
        rmpp_note(((mad_dissection *)decoder)->update, segment);
    return rmpp_arrival_of(file_analysis.fabric, decoder->mad.frame);
}

static void take_record(mad_decoder *decoder, proto_tree *tree)
{
    mad_dissection *dissection = (mad_dissection *)decoder;

    if (!PINFO_FD_VISITED(decoder->pinfo)) {
        fabric_note_record(dissection->update, decoder->values);
        fabric_checks_run(file_analysis.fabric_checks, dissection->update, file_analysis.findings);
    }
    if (tree)
        mad_tree_add_record(decoder, tree, &dissection->masks);
}

static void queue_for_reports(const mad_decoder *decoder, const mad_frame *frame)
{
    const mad_summary *mad = &decoder->mad;
    ibmad_tapped *tapped = wmem_new(decoder->pinfo->pool, ibmad_tapped);

    *tapped = (ibmad_tapped){.frame = frame,
                             .role = mad->role,
                             .kind = mad->kind,
                             .mgmt_class = (uint8_t)mad->header.mgmt_class.number,
                             .status = (uint16_t)mad->header.status.number};
    tap_queue_packet(tap_id, decoder->pinfo, tapped);
}

static void analyse(mad_dissection *dissection)
{
    mad_decoder *decoder = &dissection->decoder;

    if (!PINFO_FD_VISITED(decoder->pinfo)) {
        fabric_note(file_analysis.fabric, &decoder->mad, dissection->update);
        fabric_checks_run(file_analysis.fabric_checks, dissection->update, file_analysis.findings);
    }
    if (decoder->class && decoder->class->finish)
        decoder->class->finish(decoder);

    const mad_frame *frame = mad_frame_of(file_analysis.fabric, decoder->mad.frame);
    if (frame->noted)
        mad_tree_add(decoder, frame);
    if (decoder->pinfo->cinfo)
        mad_info_set(decoder, frame);
    if (decoder->mad.kind == ATTRIBUTE_CM)
        wire_analyse_cm(decoder, dissection->root);
    if (frame->noted && have_tap_listener(tap_id))
        queue_for_reports(decoder, frame);
}

/* A snap length that leaves the attribute and the route costs the checks nothing. */
static bool is_cut_too_short(const mad_summary *mad)
{
    bool lacks_route = mad->header.mgmt_class.number == CLASS_SMP_DIRECTED && !mad->path;
    bool lacks_answer =
        mad->role == ROLE_RESPONSE && mad->kind && !mad->header.status.number && !mad->values;

    return mad->cut_short && (!mad->bytes || lacks_route || lacks_answer);
}

G_GNUC_NO_INLINE void mad_dissect(const field_span *span, packet_info *pinfo, proto_tree *tree,
                                  const mad_origin *origin)
{
    const uint8_t *bytes = span_bytes(span, span->length);
    /* A sweep is nearly all SMPs, and a tvb for each would add a tenth to our cost. */
    bool needs_tvb = tree || pinfo->cinfo || !is_smp_class(mad_class_in(bytes, span->length));
    attribute_values values;
    mad_update update;
    mad_dissection dissection = {
        .decoder = {.tvb = needs_tvb ? tvb_new_subset_length(span->tvb, (int)span->offset,
                                                             (int)span->length)
                                     : NULL,
                    .bytes = bytes,
                    .captured = span->length,
                    .pinfo = pinfo,
                    .redacted = span->redacted,
                    .values = &values,
                    .mad = {.frame = pinfo->num, .time = frame_time(pinfo), .origin = *origin},
                    .take_segment = take_segment,
                    .take_record = take_record},
        .root = tree,
        .update = &update};

    if (mad_decode(&dissection.decoder, tree))
        analyse(&dissection);
    mad_mark_if_cut_short(&dissection.decoder);
    /* A record that is cut short has been counted already. */
    if (!PINFO_FD_VISITED(pinfo) && origin->medium == SEEN_ON_WIRE &&
        is_cut_too_short(&dissection.decoder.mad))
        frame_log_note_cut(file_analysis.frames, pinfo->num);
}

static int dissect_bare_mad(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, void *data _U_)
{
    col_set_str(pinfo->cinfo, COL_PROTOCOL, "IBMAD");
    mad_dissect(&(field_span){tvb, .length = tvb_captured_length(tvb)}, pinfo, tree,
                &(mad_origin){.medium = SEEN_ON_WIRE});
    rdma_finish_frame(tvb, pinfo, tree);
    return (int)tvb_captured_length(tvb);
}

static void open_file(void)
{
    wmem_allocator_t *scope = wmem_file_scope();

    file_analysis.fabric = fabric_new(scope, name_map_load(scope, name_map_path));
    file_analysis.fabric->expected = cabling_file_load(scope, expect_path);
    file_analysis.fabric_checks = fabric_checks_new(scope);
}

static void close_file(void)
{
    if (file_analysis.fabric)
        fabric_free(file_analysis.fabric);
    file_analysis.fabric = NULL;
    file_analysis.fabric_checks = NULL;
}

void ibmad_register(void)
{
    mad_register(proto_register_protocol("InfiniBand Management Datagram", "IBMAD", "ibmad"));
    register_dissector("ibmad", dissect_bare_mad, proto_ibmad);
    mad_tree_register();
    umad_register();

    module_t *preferences = prefs_register_protocol(proto_ibmad, NULL);
    prefs_register_filename_preference(
        preferences, "node_name_map", "Node name map",
        "A file of GUIDs and names, as infiniband-diags takes with --node-name-map", &name_map_path,
        false);
    for (threshold *line = thresholds; line < thresholds + THRESHOLD_COUNT; line++)
        prefs_register_uint_preference(preferences, line->name, line->title, line->description, 10,
                                       &line->value);
    prefs_register_filename_preference(
        preferences, "expect", "Expected cabling",
        "The cabling to compare the fabric with: ibnetdiscover's output, or a table with the "
        "columns node, port, peer and peer port",
        &expect_path, false);
    register_init_routine(open_file);
    register_cleanup_routine(close_file);

    tap_id = register_tap(IBMAD_TAP);
    ibmad_reports_register();
}
