/* What the parts of the fabric's state share while they take in one MAD.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_LEARN_H
#define RDMASHARK_FABRIC_LEARN_H

#include "checks/fabric/fabric_findings.h"
#include "mad_frames.h"

/* A MAD, with all that has been worked out about it so far. */
typedef struct {
    const mad_summary *mad;
    moment now;
    frame_state *frame;
    requester *asker;
    fabric_view *view;
    /* From the transaction */
    bool matched;        /* a response whose request was seen */
    uint8_t method;      /* the request's; 0 when not known */
    uint8_t asked_state; /* the PortState that a Set asked for */
    /* From the route */
    fabric_node *node;
    fabric_port *from; /* the last port that a directed route left by */
    unsigned entry;    /* the port of `node` that the MAD arrived by, or NO_PORT */
    uint16_t lid;      /* by which `node` was addressed; 0 for a directed route */
    bool cut_off;      /* the route crosses a link that is down or a node that is silent */
} sighting;

/* transactions.c */
typedef struct {
    uint32_t first_frame, last_frame;
    int64_t last_time;
    uint64_t question; /* tells a retry from a new request with the same TID */
    unsigned tries, kernel_retries;
    requester *asker;
    uint8_t method, asked_state;
    /* Where the request went, since a timeout comes back without its route. */
    fabric_node *node;
    fabric_port *from;
    unsigned entry, port;
    bool cut_off;
    fabric_finding *silence;
} transaction;

void transactions_reset(void);
/* Links the frame to its transaction, and returns that, or NULL. The pointer is good until the next
 * call. */
transaction *transaction_note(sighting *seen, vantage *place);

/* route.c */
void routes_reset(void);
/* Sets the members that come from the route. With `create`, a node that is not yet
 * known is added as unidentified. */
void route_follow(sighting *seen, bool create);

/* lids.c */
void lids_reset(void);
/* The port that has the LID, whose number may be NO_PORT; NULL when unknown or ambiguous. */
fabric_port *lid_owner(const fabric_view *view, unsigned lid);
fabric_port *lid_owner_or_new(const sighting *seen, unsigned lid);
/* A node gave its GUID at this LID. */
void lid_identify(const sighting *seen, unsigned lid, fabric_port *port);
void lid_claim(const sighting *seen, fabric_port *port, const port_reading *before);

/* topology.c */
void learn_node_info(sighting *seen);
void learn_node_record(const sighting *seen, const node_record_values *record);
void learn_link_record(const sighting *seen, const link_record_values *record);

/* ports.c */
/* The port that the MAD describes, or NO_PORT. */
unsigned port_described(const sighting *seen);
void learn_port_info(sighting *seen);
void learn_mlnx_port_info(const sighting *seen);
void learn_port_record(const sighting *seen, const port_record_values *record);

/* link_checks.c */
void check_link(const sighting *seen, fabric_port *port);
void check_port_history(const sighting *seen, fabric_port *port, const port_reading *before);
void check_port_state(const sighting *seen, fabric_port *port);

/* counters.c, managers.c, silence.c */
void learn_counters(const sighting *seen);
void learn_sm_info(const sighting *seen);
void check_silence(const sighting *seen, transaction *request);
void note_answer(const sighting *seen, const transaction *request);

/* findings.c. Each takes over `detail`, which is in file scope. */
#define DETAIL(...) wmem_strdup_printf(wmem_file_scope(), __VA_ARGS__)
fabric_finding *finding_add(const sighting *seen, fabric_finding_kind kind, finding_end first,
                            finding_end second, char *detail);
/* A finding about a port and perhaps a second one. It replaces the one of its kind that they
 * have, unless that says the same. */
void fabric_finding_raise(const sighting *seen, fabric_finding_kind kind, fabric_port *port,
                          fabric_port *other, char *detail);
/* `found` may be NULL. */
void finding_end_here(const sighting *seen, fabric_finding *found);
void finding_withdraw(const sighting *seen, fabric_finding *found);

#endif
