/* Judges the capture itself: a verdict is never clean when part of the evidence is missing.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verdict.h"

#include <inttypes.h>
#include <string.h>

/* The recorder counts what it could not write, and says so in the file. */
static void check_losses(const frame_log *log, verdict *result)
{
    const record_loss *losses = wmem_array_get_raw(log->losses);
    uint64_t lost = frame_log_lost_records(log);

    if (!wmem_array_get_count(log->losses))
        return;

    finding *found = finding_raise(result->findings, FINDING_RECORDS_LOST, losses[0].frame,
                                   "The recorder lost " VALUE("records", "%" PRIu64) " record%s.",
                                   lost, plurality(lost, "", "s"));
    found->count = lost;
    for (unsigned i = 0; i < wmem_array_get_count(log->losses); i++) {
        finding_add_frame(found, losses[i].frame);
        if (losses[i].host[0])
            finding_add_place(found, &(finding_place){.host = losses[i].host});
    }
}

/* A data packet can be judged from its headers, but a call or a MAD cannot. */
static void check_cuts(const frame_log *log, verdict *result)
{
    if (!log->cut_frames)
        return;

    finding *found =
        finding_raise(result->findings, FINDING_RECORDS_LOST, log->first_cut,
                      "A snap length cut short " VALUE("cut_short", "%u") " %s.", log->cut_frames,
                      plurality(log->cut_frames, "call or MAD", "calls or MADs"));
    found->count = log->cut_frames;
    found->advice = "What was cut was not judged. A MAD on the wire needs a snap length of 400 "
                    "bytes, and a recording needs none at all.";
}

/* Wireshark does not tell a plugin that a file ended too soon, so the rdmashark command does. */
static void check_ending(const analysis *known, verdict *result)
{
    if (!known->cut_short || !known->cut_short[0])
        return;

    finding *found = finding_raise(
        result->findings, FINDING_RECORDS_LOST, known->frames->last_frame,
        "The end of " VALUE_TEXT("file", "%s") " is cut short or damaged, so it was judged as far "
                                               "as it goes.",
        format_text(result->scope, (const void *)known->cut_short, strlen(known->cut_short)));
    found->advice =
        "Copy the file again once its writer has ended, and check that its disk has room.";
}

void judge_capture(const analysis *known, verdict *result)
{
    check_losses(known->frames, result);
    check_cuts(known->frames, result);
    check_ending(known, result);
    if (known->frames->frames)
        verdict_judged(result, TOPIC_CAPTURE);
}
