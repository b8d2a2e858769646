/* Finds a subnet with more than one master subnet manager.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "model/fabric/learn.h"

#include <inttypes.h>

#define SM_STATE_MASTER 3
#define MODIFIER_HANDOVER 1
/* A standby takes longer than this to give up on a dead master and replace it. */
#define TAKEOVER_TIME SECONDS(10)

void learn_sm_info(const sighting *seen)
{
    const sm_values *info = &seen->mad->values->sm;
    fabric_view *view = seen->view;
    uint64_t guid = info->guid.number;
    bool known = view->master.seen.frame != 0;
    bool handover =
        seen->method == METHOD_SET && seen->mad->header.attr_mod.number == MODIFIER_HANDOVER;

    fabric.sm_answers++;
    if (info->state.number != SM_STATE_MASTER || handover) {
        if (handover || guid == view->master.guid || guid == view->master.previous) {
            finding_withdraw(seen, view->master.rival);
            view->master.previous = 0;
        }
        if (handover || guid == view->master.guid)
            view->master.seen.frame = 0;
        return;
    }

    if (known && guid != view->master.guid) {
        bool at_once = guid == view->master.previous ||
                       seen->now.time - view->master.seen.time < TAKEOVER_TIME;
        if (at_once && !(view->master.rival && finding_stands(view->master.rival)))
            view->master.rival =
                finding_add(seen, FINDING_MULTIPLE_MASTERS, end_at_node(seen->node),
                            end_at_node(view->master.node),
                            DETAIL("the subnet managers at ports 0x%016" PRIx64 " and 0x%016" PRIx64
                                   " are both master",
                                   guid, view->master.guid));
        view->master.previous = view->master.guid;
    }
    view->master.guid = guid;
    view->master.node = seen->node;
    view->master.seen = seen->now;
}
