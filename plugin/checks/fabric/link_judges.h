/* What the files that make the verdict on links share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_LINK_JUDGES_H
#define RDMASHARK_LINK_JUDGES_H

#include "fabric_findings.h"
#include "model/fabric/cabling.h"

typedef struct {
    const analysis *known;
    const fabric_model *fabric;
    verdict *result;
    wmem_allocator_t *scope;
    keymap *copies; /* by node, port and kind: the verdict's copy of a first-pass finding */
    cabling_comparison *compared; /* set by judge_cabling() */
} link_judge;

/* The verdict's copy of the port's finding of this kind; NULL if there is none, or it is absorbed.
 */
finding *judged_at(const link_judge *judge, const fabric_port *port, finding_kind kind);
/* Makes `cause` account for that finding, if there is one. */
void absorb_at(const link_judge *judge, finding *cause, const fabric_port *port, finding_kind kind);

void judge_cabling(link_judge *judge);
void judge_flapping(const link_judge *judge);
void judge_refused_sends(const link_judge *judge);
void judge_half_rate(const link_judge *judge);
void judge_slow_adapters(const link_judge *judge);
void judge_firmware(const link_judge *judge);

/* What can be said of the cabling with nothing to compare it with. */
typedef struct {
    unsigned switch_ports, down;
    wmem_array_t *odd_leaves; /* of const char *: a sentence on each leaf that differs from most */
} cabling_survey;

cabling_survey survey_cabling(const fabric_model *fabric, wmem_allocator_t *scope);
/* Adds to the baseline's complaints the names that match no node, and that no change explains. */
void complain_of_unseen(const cabling *baseline, const cabling_comparison *compared,
                        wmem_allocator_t *scope);
/* The kind of finding that a change is. */
finding_kind cable_change_finding(const cable_change *change);

#endif
