/* The facts that each record of a host's state may hold.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOST_TABLES_H
#define RDMASHARK_HOST_TABLES_H

#include "dissect/record/fact_table.h"
#include "host_summary.h"

void host_tables_register(int proto);

/* The table of a record's RECORD_FACTS, which keeps into a host_record. NULL for an unknown kind.
 */
const fact_table *host_table_for(unsigned kind);

/* Keeps into a gid_facts. */
extern fact_table gid_table;

/* With the two types that only the kernel has. */
extern const value_string live_qp_types[];

#endif
