/* What the files that judge counters share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_COUNTER_JUDGES_H
#define RDMASHARK_COUNTER_JUDGES_H

#include "fabric_findings.h"
#include "model/fabric/counters.h"
#include "thresholds.h"

#include "base/text.h"

typedef struct {
    const analysis *known;
    verdict *result;
    wmem_array_t *ports; /* of const fabric_port *: those that have counters */
    keymap *copies;      /* by its subject: the verdict's copy of a finding of the first pass */
    keymap *errors;      /* by the port's id: its `rising` or `errors_high` in the verdict */
} counter_judge;

static inline const fabric_port *judged_port(const counter_judge *judge, unsigned index)
{
    return *(const fabric_port **)wmem_array_index(judge->ports, index);
}

/* Adds the port and its peer. */
static inline void finding_add_link(finding *found, const fabric_port *port)
{
    finding_add_end(found, end_at_port(port));
    finding_add_end(found, end_at_port(port->peer));
}

/* "60 s", marked as a value. */
static inline const char *span_text(wmem_allocator_t *scope, double seconds)
{
    return wmem_strdup_printf(scope, VALUE_AS("milliseconds", "%.0f", "%s"), seconds * 1000,
                              text_duration(scope, (int64_t)(seconds * SECONDS(1))));
}

/* The verdict's copy of the first pass's finding of this kind at the port, or NULL. */
finding *counter_finding(const counter_judge *judge, const fabric_port *port, finding_kind kind);

/* port_errors.c */
void judge_port_errors(counter_judge *judge);
/* Whether all that rose on the port is PortXmitDiscards. */
bool only_discards_rose(const fabric_port *port);

/* optics.c: the finding for a link that leans too hard on FEC, or NULL. */
finding *judge_corrections(const counter_judge *judge, const fabric_port *port, finding *found);

/* waiting_ports.c */
void judge_waiting(counter_judge *judge);

#endif
