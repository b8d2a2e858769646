/* Finds GUIDs and LIDs that two ports have at once.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

#include <inttypes.h>

#define V_ALSO_BEHIND VALUE_TEXT("also_behind", "%s")
#define V_BEHIND VALUE_TEXT("behind", "%s")

/* In one sweep, one port of a node answers behind two cables, or the node is of two types. */
static void raise_duplicate_node(fabric_checks *checks, const fabric_change *change)
{
    finding_end cables[] = {end_at_port(checks->update->from), end_at_port(change->other)};
    char *here = finding_end_text(NULL, &cables[0], NAMES_LATEST);
    char *there = finding_end_text(NULL, &cables[1], NAMES_LATEST);

    fabric_raise_at(checks, FINDING_DUPLICATE_GUID, ABOUT_PAIR, end_at_port(change->port),
                    end_at_node(change->node),
                    "GUID " V_GUID " answers both behind " V_BEHIND " and behind " V_ALSO_BEHIND,
                    change->node->guid, here, there);
    wmem_free(NULL, here);
    wmem_free(NULL, there);
}

/* In one sweep, two ports that are in service have the same LID, LMC included. */
static void raise_duplicate_lid(fabric_checks *checks, const fabric_change *change)
{
    finding *found = fabric_raise_at(checks, FINDING_DUPLICATE_LID, ABOUT_PAIR,
                                     end_at_port(change->port), end_at_port(change->other),
                                     "both have LID " VALUE("lid", "%u"), change->lid);

    finding_put_on_port(checks, found, change->port);
    finding_put_on_port(checks, found, change->other);
}

/* A subnet manager that hands out LIDs afresh passes through states in which two are the same. */
static void end_duplicate_lid(const fabric_checks *checks, const fabric_port *port)
{
    finding *found = finding_on_port(checks, port, FINDING_DUPLICATE_LID);

    if (checks->update->asker->is_manager)
        finding_withdraw(checks, found);
    else
        finding_end_here(checks, found);
}

void check_duplicates(fabric_checks *checks, const fabric_change *change)
{
    if (change->kind == CHANGE_DUPLICATE_NODE)
        raise_duplicate_node(checks, change);
    else if (change->kind == CHANGE_SHARED_PORT_GUID)
        fabric_raise(checks, FINDING_DUPLICATE_GUID, ABOUT_PAIR, change->port, change->other,
                     "both have port GUID " V_GUID,
                     checks->update->mad->values->node.port_guid.number);
    else if (change->kind == CHANGE_LID_SHARED)
        raise_duplicate_lid(checks, change);
    else if (change->kind == CHANGE_LID_MOVED)
        end_duplicate_lid(checks, change->port);
}
