/* The verdict on a capture: its findings, one for each cause, and what was not judged.
 *
 * Checks run at two times. Those that need only the frames so far run during the first pass, and
 * raise their findings in analysis.findings. Those that need the whole capture are judges: each
 * reads the models, takes over the first-pass findings of its topics, and says what it could judge.
 * A verdict changes nothing in the analysis, so it can be made again when more frames have come.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_VERDICT_H
#define RDMASHARK_VERDICT_H

#include "analysis.h"

typedef struct {
    bool judged;
    const char *why, *how; /* when not judged; either may be NULL */
} topic_coverage;

/* A limit to what was judged of a topic. */
typedef struct {
    finding_topic topic;
    const char *text;
} verdict_caveat;

typedef struct {
    wmem_allocator_t *scope;
    finding_list *findings;
    topic_coverage topics[TOPIC_COUNT];
    wmem_array_t *caveats; /* of verdict_caveat */
    wmem_array_t *extent;  /* of const char *: "32 links" */
    /* Set once the judges have run */
    const finding **ranked; /* those not withdrawn, worst first */
    unsigned ranked_count;
} verdict;

/* Everything that it makes is in `scope`, and points into the analysis. */
verdict *verdict_make(const analysis *known, wmem_allocator_t *scope);

/* The verdict on file_analysis, for entry points and reports. It lasts until another frame comes.
 */
const verdict *file_verdict(void);
void file_verdict_forget(void);

/* The capture holds enough for the topic's checks. Until this is said, it counts as not judged. */
void verdict_judged(verdict *result, finding_topic topic);
/* Gives a reason (a sentence) or a better command than the topic's own; either may be NULL. */
void verdict_not_judged(verdict *result, finding_topic topic, const char *why, const char *how);
/* One short sentence on what a judged topic leaves open. */
void verdict_add_caveat(verdict *result, finding_topic topic, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* Adds to the list of what the capture covers, unless `count` is 0. */
void verdict_add_extent(verdict *result, uint64_t count, const char *one, const char *many);

/* The judges, in the order in which they run. A later one may absorb an earlier one's findings. */
void judge_links(const analysis *known, verdict *result);
void judge_managers(const analysis *known, verdict *result);
void judge_counters(const analysis *known, verdict *result);
void judge_routes(const analysis *known, verdict *result);
void judge_calls(const analysis *known, verdict *result);
void judge_wire(const analysis *known, verdict *result);
void judge_connections(const analysis *known, verdict *result);
void judge_hosts(const analysis *known, verdict *result);
void judge_kernel(const analysis *known, verdict *result);
void judge_capture(const analysis *known, verdict *result);

#endif
