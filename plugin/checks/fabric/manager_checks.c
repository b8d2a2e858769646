/* Finds a subnet with more than one master subnet manager.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

#include "model/fabric/managers.h"

#include <inttypes.h>

#define V_OTHER_GUID VALUE_TEXT("other_guid", "0x%016" PRIx64)

void check_managers(fabric_checks *checks, const fabric_change *change)
{
    const mad_update *update = checks->update;

    if (change->kind != CHANGE_SECOND_MASTER && change->kind != CHANGE_MASTER_GAVE_WAY)
        return;

    const map_key *key = KEY(update->subnet->id);
    finding *found = keymap_get(checks->rival_masters, key);
    if (change->kind == CHANGE_MASTER_GAVE_WAY)
        finding_withdraw(checks, found);
    else if (!finding_stands(found))
        keymap_put(checks->rival_masters, key,
                   fabric_raise_at(checks, FINDING_MULTIPLE_MASTERS, ABOUT_PAIR,
                                   end_at_node(update->subnet->managers->master->node),
                                   end_at_node(change->node),
                                   "the subnet managers at ports " V_GUID " and " V_OTHER_GUID
                                   " are both master",
                                   update->subnet->managers->master->guid, change->guid));
}
