/* Findings about nodes that do not answer. model/fabric/silence.c decides when one does not.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

static finding *raise_on_node(fabric_checks *checks, finding_kind kind, fabric_node *node,
                              const fabric_port *port)
{
    return fabric_raise_at(checks, kind, ABOUT_LINK, port ? end_at_port(port) : end_at_node(node),
                           end_at_port(port ? port->peer : NULL), "%s",
                           kind == FINDING_UNRESPONSIVE
                               ? "the node stopped answering"
                               : "the node answers by a directed route, but not at its LID");
}

/* A node has one finding for each way of addressing it. */
static finding *silence_of(const fabric_checks *checks, const fabric_node *node, bool by_lid)
{
    return keymap_get(checks->silent_nodes, KEY(node->id, by_lid));
}

static void raise_silence(fabric_checks *checks, finding_kind kind, fabric_node *node,
                          const fabric_port *port, bool by_lid)
{
    keymap_put(checks->silent_nodes, KEY(node->id, by_lid),
               raise_on_node(checks, kind, node, port));
}

static void raise_unresponsive(fabric_checks *checks, const fabric_change *change)
{
    if (!change->node) {
        fabric_raise(checks, FINDING_UNRESPONSIVE, ABOUT_LINK, change->port, NULL,
                     "the link is up, but the node behind this port does not answer");
        return;
    }
    finding_end_here(checks, silence_of(checks, change->node, true));
    raise_silence(checks, FINDING_UNRESPONSIVE, change->node, change->port, false);
}

/* Silence at a LID may be the node's or the routes'. An answer by a directed route tells which. */
static void raise_lid_silence(fabric_checks *checks, const fabric_change *change)
{
    const mad_update *update = checks->update;
    bool alive = in_this_sweep(update->subnet, change->node->answered_direct, update->now);

    raise_silence(checks, alive ? FINDING_LID_UNREACHABLE : FINDING_UNRESPONSIVE, change->node,
                  change->port, true);
}

static void reconsider_lid_silence(fabric_checks *checks, fabric_node *node)
{
    const mad_update *update = checks->update;
    finding *found = silence_of(checks, node, true);

    if (!finding_stands(found))
        return;
    if (!update->lid && found->kind == FINDING_UNRESPONSIVE) {
        finding_withdraw(checks, found);
        raise_silence(checks, FINDING_LID_UNREACHABLE, node,
                      node_find_port(node, subject_of(found)->ends[0].port), true);
    } else if (update->lid && (found->kind == FINDING_LID_UNREACHABLE ||
                               update->frame->first_try <= found->frame)) {
        finding_withdraw(checks, found);
    }
}

void check_silence(fabric_checks *checks, const fabric_change *change)
{
    if (change->kind == CHANGE_UNANSWERED)
        raise_unresponsive(checks, change);
    else if (change->kind == CHANGE_LID_UNANSWERED)
        raise_lid_silence(checks, change);
    else if (change->kind == CHANGE_LID_SILENT_ANSWERED)
        reconsider_lid_silence(checks, change->node);
    else if (change->kind == CHANGE_ANSWERED && change->node)
        finding_withdraw(checks, silence_of(checks, change->node, false));
    else if (change->kind == CHANGE_ANSWERED)
        finding_withdraw(checks, finding_on_port(checks, change->port, FINDING_UNRESPONSIVE));
    else if (change->kind == CHANGE_LINKED)
        finding_end_here(checks, finding_on_port(checks, change->other, FINDING_UNRESPONSIVE));
}
