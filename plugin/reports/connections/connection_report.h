/* The connections, as a report and as part of the verdict's JSON.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CONNECTION_REPORT_H
#define RDMASHARK_CONNECTION_REPORT_H

#include "checks/analysis.h"
#include "reports/json.h"

/* It carries a connection_end for each frame of a connection. */
#define CONNECTIONS_TAP "rdma.stream"

void connection_report_register(void);

/* The elements of the "connections" array. */
void connections_dump(json_dumper *json, const analysis *known, wmem_allocator_t *scratch);

#endif
