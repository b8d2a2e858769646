/* Findings about nodes that do not answer. model/fabric/silence.c decides when one does not.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

static void raise_unresponsive(fabric_checks *checks, const fabric_change *change)
{
    const fabric_port *port = change->port;

    if (!change->node) {
        fabric_raise(checks, FINDING_UNRESPONSIVE, ABOUT_LINK, port, NULL,
                     "the link is up, but the node behind this port does not answer");
        return;
    }
    keymap_put(checks->silent_nodes, KEY(change->node->id),
               fabric_raise_at(checks, FINDING_UNRESPONSIVE, ABOUT_LINK,
                               port ? end_at_port(port) : end_at_node(change->node),
                               end_at_port(port ? port->peer : NULL),
                               "the node stopped answering"));
}

void check_silence(fabric_checks *checks, const fabric_change *change)
{
    if (change->kind == CHANGE_UNANSWERED)
        raise_unresponsive(checks, change);
    else if (change->kind == CHANGE_ANSWERED && change->node)
        finding_withdraw(checks, keymap_get(checks->silent_nodes, KEY(change->node->id)));
    else if (change->kind == CHANGE_ANSWERED)
        finding_withdraw(checks, finding_on_port(checks, change->port, FINDING_UNRESPONSIVE));
    else if (change->kind == CHANGE_LINKED)
        finding_end_here(checks, finding_on_port(checks, change->other, FINDING_UNRESPONSIVE));
}
