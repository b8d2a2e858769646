/* What is wrong with the fabric, and the frames that show it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_FINDINGS_H
#define RDMASHARK_FABRIC_FINDINGS_H

#include "model/fabric/subnets.h"

typedef struct {
    fabric_node *node; /* NULL when there is no such end */
    const char *label; /* the node's, when the finding was made */
    unsigned port;     /* or NO_PORT */
} finding_end;

struct fabric_finding {
    fabric_finding_kind kind;
    uint32_t frame;
    uint32_t ended_in;         /* the frame that showed it to be over, or replaced it */
    bool mistaken;             /* that frame showed that it never was a fault */
    const requester *borrower; /* whose frames showed it, if only in a borrowed view */
    const requester *asker;    /* a stuck port: void if this turns out to be a subnet manager */
    finding_end ends[2];
    uint32_t modes; /* degraded or limited: stands for the speeds and widths in `detail` */
    const char *detail;
    fabric_finding *next_in_frame;
};

typedef struct {
    const char *name;   /* the last word of its expert field */
    const char *joiner; /* between its two ends */
    const char *advice;
} finding_type;

extern const finding_type finding_types[FABRIC_FINDING_KINDS];

/* Whether a later frame showed the finding to be a passing state or a misreading. */
bool finding_is_mistaken(const fabric_finding *found);
bool finding_stands(const fabric_finding *found);

/* The finding of this kind that stands at either end of the port's link. */
fabric_finding *finding_on_link(const fabric_port *port, fabric_finding_kind kind);

/* Each takes NULL. */
finding_end end_at_node(fabric_node *node);
finding_end end_at_port(const fabric_port *port);
/* The second end, which may have become known only after the finding was made. */
finding_end finding_far_end(const fabric_finding *found);
/* "leaf01 port 7", with the names known when the finding was made, or the latest. */
char *finding_end_text(wmem_allocator_t *scope, const finding_end *end, bool latest);
/* Both ends. */
char *fabric_finding_place(wmem_allocator_t *scope, const fabric_finding *found, bool latest);
/* Both ends, what was seen and what to check. */
char *finding_text(wmem_allocator_t *scope, const fabric_finding *found, bool latest);

#endif
