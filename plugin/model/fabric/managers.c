/* Follows which subnet manager is each subnet's master.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#define SM_STATE_MASTER 3
#define MODIFIER_HANDOVER 1
/* A standby takes longer than this to give up on a dead master and replace it. */
#define TAKEOVER_TIME SECONDS(10)

static void learn_sm_info(const mad_update *update)
{
    const sm_values *info = &update->mad->values->sm;
    fabric_subnet *subnet = update->subnet;
    uint64_t guid = info->guid.number;
    bool known = subnet->master.seen.frame != 0;
    bool handover =
        update->method == METHOD_SET && update->mad->header.attr_mod.number == MODIFIER_HANDOVER;

    update->fabric->sm_answers++;
    if (info->state.number != SM_STATE_MASTER || handover) {
        if (handover || guid == subnet->master.guid || guid == subnet->master.previous) {
            change_add(update, &(fabric_change){.kind = CHANGE_MASTER_GAVE_WAY});
            subnet->master.previous = 0;
        }
        if (handover || guid == subnet->master.guid)
            subnet->master.seen.frame = 0;
        return;
    }

    if (known && guid != subnet->master.guid) {
        bool at_once = guid == subnet->master.previous ||
                       update->now.time - subnet->master.seen.time < TAKEOVER_TIME;
        if (at_once)
            change_add(update, &(fabric_change){CHANGE_SECOND_MASTER, .node = subnet->master.node,
                                                .guid = subnet->master.guid});
        subnet->master.previous = subnet->master.guid;
    }
    subnet->master.guid = guid;
    subnet->master.node = update->node;
    subnet->master.seen = update->now;
}

void learn_managers(const mad_update *update)
{
    const mad_summary *mad = update->mad;

    if (mad->kind == ATTRIBUTE_SM_INFO && mad->role == ROLE_RESPONSE && mad->values)
        learn_sm_info(update);
}
