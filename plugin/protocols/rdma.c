/* The `rdma` protocol: opens and closes the file's analysis, and ends every frame of RDMA.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rdma.h"

#include "reports/finding_tree.h"
#include "reports/verdict_report.h"

#include <epan/tap.h>

int proto_rdma = UNREGISTERED;
module_t *rdma_preferences;

static int tap;
static bool first_pass_done;

static void open_file(void)
{
    file_analysis.frames = frame_log_new(wmem_file_scope());
    file_analysis.findings = finding_list_new(wmem_file_scope());
    first_pass_done = false;
}

static void end_first_pass(void)
{
    first_pass_done = true;
}

static void close_file(void)
{
    file_verdict_forget();
    if (file_analysis.frames)
        frame_log_free(file_analysis.frames);
    file_analysis.frames = NULL;
}

void rdma_note_record(tvbuff_t *tvb, packet_info *pinfo, const envelope *record)
{
    if (PINFO_FD_VISITED(pinfo))
        return;
    if (record->header.kind == RECORD_LOST)
        frame_log_note_loss(file_analysis.frames, pinfo->num, (uint64_t)record->header.result,
                            record->host);
    else if (tvb_captured_length(tvb) < tvb_reported_length(tvb))
        frame_log_note_cut(file_analysis.frames, pinfo->num);
}

void rdma_finish_frame(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root)
{
    bool visited = PINFO_FD_VISITED(pinfo);

    if (!visited)
        frame_log_note(file_analysis.frames, pinfo);
    /* During a live capture, frames are shown again while more arrive. A verdict for each would
     * cost too much, so they wait for the end. */
    finding_tree_add(tvb, pinfo, root, file_analysis.findings,
                     visited && first_pass_done ? file_verdict() : NULL);
    if (have_tap_listener(tap))
        tap_queue_packet(tap, pinfo, NULL);
}

void rdma_register(void)
{
    proto_rdma = proto_register_protocol("RDMA analysis", "RDMA", "rdma");
    rdma_preferences = prefs_register_protocol(proto_rdma, verdict_report_apply_preferences);
    file_analysis.cut_short = "";
    prefs_register_string_preference(rdma_preferences, "cut_short", "Files that are cut short",
                                     "For the verdict to warn of. The rdmashark command sets this",
                                     &file_analysis.cut_short);
    tap = register_tap(RDMA_TAP);
    register_init_routine(open_file);
    register_postseq_cleanup_routine(end_first_pass);
    register_cleanup_routine(close_file);
}

void rdma_register_verdict(void)
{
    finding_tree_register(proto_rdma);
    verdict_report_register(rdma_preferences);
}
