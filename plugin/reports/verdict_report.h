/* The verdict as text, as JSON and as a window.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_VERDICT_REPORT_H
#define RDMASHARK_VERDICT_REPORT_H

#include "checks/verdict.h"
#include "report.h"

#include <epan/prefs.h>

/* Every frame of RDMA is queued on this tap, with no data. */
#define RDMA_TAP "rdma"

void verdict_report_register(module_t *preferences);
void verdict_report_apply_preferences(void);

/* The part of the verdict that one run of a report shows. */
typedef struct {
    wmem_allocator_t *scope;
    const verdict *whole;
    bool has_rdma;
    finding_severity status;  /* none, warning or error */
    const finding **findings; /* worst first */
    unsigned finding_count;
    unsigned ignored, filtered_out; /* findings left out by rdma.ignore, and by the filter */
} shown_verdict;

/* "ERROR: 1 error and 2 warnings in 32 links and 20 nodes" */
const char *verdict_headline(const shown_verdict *shown);
/* The first of a finding's places, short enough for a table's cell. */
const char *verdict_places(wmem_allocator_t *scope, const finding *found);

void verdict_print_text(const shown_verdict *shown, FILE *out, bool colour);
void verdict_print_json(const shown_verdict *shown, FILE *out);

extern const report_column verdict_columns[];
void verdict_fill_window(const shown_verdict *shown, report_page *page);

#endif
