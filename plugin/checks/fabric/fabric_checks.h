/* The fabric's checks of the first pass: the way in, and what their files share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_CHECKS_H
#define RDMASHARK_FABRIC_CHECKS_H

#include "fabric_findings.h"
#include "model/fabric/mad_update.h"

struct fabric_checks {
    wmem_allocator_t *scope;
    finding_list *findings;
    const mad_update *update;      /* the MAD that is being checked */
    wmem_array_t *ports;           /* of port_checks, by the port's id */
    bool on_a_port[FINDING_KINDS]; /* whether any port has had a finding of the kind */
    keymap *silent_nodes;          /* by the node's id, and whether at its LID: its finding */
    keymap *provisional;   /* by requester and change: the findings that this would withdraw */
    keymap *rival_masters; /* by the subnet's id: its `multiple_masters` */
    wmem_map_t *wordings;  /* by its marked text: a finding that has it */
};

/* What the checks remember of a port. */
typedef struct {
    /* The peer that its speed and width were judged with, if nothing has changed since. */
    const fabric_port *judged_with;
    struct port_finding *findings; /* the latest of each kind */
} port_checks;

fabric_checks *fabric_checks_new(wmem_allocator_t *scope);
/* Runs the checks on a MAD or an SA record that the model has just taken in. */
void fabric_checks_run(fabric_checks *checks, const mad_update *update, finding_list *findings);

/* The pointer is good until the next call. */
port_checks *port_checks_of(fabric_checks *checks, const fabric_port *port);

/* In these two, `format` is a clause with no full stop, such as "both have LID 4". */
/* Raises a finding in the frame that is being checked. */
finding *fabric_raise_at(fabric_checks *checks, finding_kind kind, finding_about about,
                         finding_end first, finding_end second, const char *format, ...)
    G_GNUC_PRINTF(6, 7);
/* Raises a finding on a port and perhaps a second one, where finding_on_port() finds it. It
 * replaces the one of its kind that they have; if that says the same, it is returned instead. */
finding *fabric_raise(fabric_checks *checks, finding_kind kind, finding_about about,
                      const fabric_port *port, const fabric_port *other, const char *format, ...)
    G_GNUC_PRINTF(6, 7);
/* Makes finding_on_port() find it. */
void finding_put_on_port(fabric_checks *checks, finding *found, const fabric_port *port);

/* The finding stands, but is no longer about the cable that the port has. */
void finding_take_off_port(fabric_checks *checks, const fabric_port *port, finding_kind kind);

/* In these two, `found` may be NULL. */
/* It was true, and this frame shows that it is over. */
void finding_end_here(const fabric_checks *checks, finding *found);
/* This frame shows that it never was a fault. */
void finding_withdraw(const fabric_checks *checks, finding *found);
/* Withdraws the finding if the present requester ever has this change. */
void finding_withdraw_on(fabric_checks *checks, finding *found, fabric_change_kind change);

/* Each of these is called for every change. */
void check_duplicates(fabric_checks *checks, const fabric_change *change);
void check_links(fabric_checks *checks, const fabric_change *change);
void check_link_speeds(fabric_checks *checks, const fabric_change *change);
void check_silence(fabric_checks *checks, const fabric_change *change);
void check_counters(fabric_checks *checks, const fabric_change *change);
void check_managers(fabric_checks *checks, const fabric_change *change);

#endif
