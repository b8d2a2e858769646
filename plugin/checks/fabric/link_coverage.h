/* How much of the fabric's links the capture allows to be judged.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_LINK_COVERAGE_H
#define RDMASHARK_LINK_COVERAGE_H

#include "fabric_findings.h"

typedef struct {
    unsigned links, compared, one_ended, open_ended, assumed, read_again, waiting;
    unsigned unidentified; /* nodes */
} link_coverage;

/* Counts the link at `port`, whose `status` counts only if it was `read`. `peer` may be NULL. */
void link_coverage_add(link_coverage *covered, const fabric_checks *checks, const fabric_port *port,
                       const fabric_port *peer, link_status status, bool read);
/* Appends a sentence (const char *) for each reason that links were judged only in part. */
void link_coverage_gaps(const link_coverage *covered, wmem_allocator_t *scope, wmem_array_t *gaps);

static inline bool link_coverage_is_whole(const link_coverage *covered)
{
    return covered->compared == covered->links && !covered->waiting;
}

#endif
