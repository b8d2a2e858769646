/* The reports on routes. They read the model when they are drawn, and need nothing of each frame.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ROUTE_REPORTS_H
#define RDMASHARK_ROUTE_REPORTS_H

#include "ibmad_reports.h"

extern const report_definition ibmad_routes_report, ibmad_path_report;

/* Says why routes were not judged, or what limits their judgement. */
void route_report_coverage(report_page *page, const verdict *whole);

static inline void ignore_frame(void *state _U_, const packet_info *pinfo _U_,
                                const void *tapped _U_)
{
}

#endif
