/* What the fabric's checks know of a finding beyond its text: its two ends, and whether it is over.
 *
 * These checks run during the first pass, so that each finding shows in its frame. They raise their
 * findings in analysis.findings, and a judge then copies those that still stand into the verdict.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_FINDINGS_H
#define RDMASHARK_FABRIC_FINDINGS_H

#include "checks/verdict.h"
#include "model/fabric/subnets.h"

#define V_GUID VALUE_TEXT("guid", "0x%016" PRIx64)

typedef struct fabric_checks fabric_checks;

typedef struct {
    fabric_node *node; /* NULL when there is no such end */
    const char *label; /* the node's, when the finding was made */
    unsigned port;     /* or NO_PORT */
} finding_end;

typedef enum {
    ABOUT_PORT, /* the first end; the second is only its peer */
    ABOUT_LINK, /* the link between the ends */
    ABOUT_PAIR, /* two things that no cable need join */
} finding_about;

/* The `subject` of each finding of the topics that is_fabric_finding() names. */
typedef struct {
    finding_about about;
    finding_end ends[2];
    uint32_t ended_in;  /* the frame that showed it to be over, or replaced it */
    const char *detail; /* its text as a clause, to follow "leaf01 port 7: " */
    const char *marked; /* the same, with its values marked */
    bool half_rate;     /* degraded, to exactly half */
    uint32_t modes;     /* degraded or limited: stands for the speeds and widths in `detail` */
} fabric_subject;

/* Whether it has a fabric_subject. */
bool is_fabric_finding(const finding *found);

static inline fabric_subject *subject_of(const finding *found)
{
    return found->subject;
}

/* Neither over nor withdrawn. Takes NULL. */
bool finding_stands(const finding *found);

/* The finding of this kind that stands at the port, which may be NULL. */
finding *finding_on_port(const fabric_checks *checks, const fabric_port *port, finding_kind kind);
/* The same at either end of the port's link. */
finding *finding_on_link(const fabric_checks *checks, const fabric_port *port, finding_kind kind);

/* Each takes NULL. */
finding_end end_at_node(fabric_node *node);
finding_end end_at_port(const fabric_port *port);
/* The second end, which may have become known only after the finding was made. */
finding_end finding_far_end(const finding *found);
/* False when the finding is about a link of this port, which now leads elsewhere. */
bool finding_is_about_cable(const finding *found, const fabric_port *port);

typedef enum {
    NAMES_THEN, /* as known when the finding was made */
    NAMES_LATEST,
    NAMES_UNIQUE, /* the latest, with a GUID and a LID where a name repeats */
} end_naming;

/* "leaf01 port 7" */
char *finding_end_text(wmem_allocator_t *scope, const finding_end *end, end_naming naming);
/* Both ends. */
char *finding_ends_text(wmem_allocator_t *scope, const finding *found, end_naming naming);
/* Both ends, what was seen and what to check. */
char *fabric_finding_text(wmem_allocator_t *scope, const finding *found, end_naming naming);

/* For judges: adds the latest name, the GUID, the LID and the port. An end with no node is none. */
void finding_add_end(finding *found, finding_end end);
/* For judges: copies the first pass's findings of this topic that still stand, with their places.
 * Those that one setting causes on many ports become one. */
void verdict_take_standing(const analysis *known, verdict *result, finding_topic topic);

#endif
