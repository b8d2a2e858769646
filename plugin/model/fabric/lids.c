/* Which port has each LID, and whether two have the same.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

static keymap *owners;

void lids_reset(void)
{
    owners = keymap_new(wmem_file_scope());
}

static unsigned lid_count(const port_reading *reading)
{
    return 1U << reading->lmc;
}

static bool has_lid(const fabric_port *port, unsigned lid)
{
    return port->reading.lid && lid - port->reading.lid < lid_count(&port->reading);
}

static fabric_port *holder(const fabric_view *view, unsigned lid)
{
    fabric_port *port = keymap_get(owners, KEY(view->id, lid));

    return port && has_lid(port, lid) ? port : NULL;
}

static bool is_contested(const fabric_port *port)
{
    const fabric_finding *found = port->open[FINDING_DUPLICATE_LID];

    return found && finding_stands(found);
}

fabric_port *lid_owner(const fabric_view *view, unsigned lid)
{
    fabric_port *port = holder(view, lid);

    return port && !is_contested(port) ? port : NULL;
}

fabric_port *lid_owner_or_new(const sighting *seen, unsigned lid)
{
    if (holder(seen->view, lid))
        return lid_owner(seen->view, lid);

    fabric_node *node = node_new_unidentified(wmem_strdup_printf(wmem_file_scope(), "LID %u", lid));
    if (!node) {
        seen->frame->over_limit = true;
        return NULL;
    }

    fabric_port *port = node_port(node, NO_PORT);
    port->reading.lid = (uint16_t)lid;
    keymap_put(owners, KEY(seen->view->id, lid), port);
    return port;
}

void lid_identify(const sighting *seen, unsigned lid, fabric_port *port)
{
    const fabric_port *old = holder(seen->view, lid);

    if (old && !old->node->identified)
        node_merge(old->node, port->node);
    if (!has_lid(port, lid)) {
        port->reading.lid = (uint16_t)lid;
        port->reading.lmc = 0;
    }
    keymap_put(owners, KEY(seen->view->id, lid), port);
}

static void contest(const sighting *seen, fabric_port *port, fabric_port *old, unsigned lid)
{
    if (!old->node->identified) {
        if (old->number == NO_PORT && !seen->asker->is_manager)
            node_merge(old->node, port->node);
        return;
    }
    /* A LID read in an earlier sweep may have been given to another port since. */
    if (port->lid_settled && old->lid_settled && !is_contested(port) &&
        in_this_sweep(seen->view, old->read, seen->now))
        port->open[FINDING_DUPLICATE_LID] = old->open[FINDING_DUPLICATE_LID] =
            finding_add(seen, FINDING_DUPLICATE_LID, end_at_port(port), end_at_port(old),
                        DETAIL("both have LID %u", lid));
}

void lid_claim(const sighting *seen, fabric_port *port, const port_reading *before)
{
    const port_reading *reading = &port->reading;
    bool moved = before->lid != reading->lid || before->lmc != reading->lmc;
    bool in_service = port->node->type == NODE_SWITCH || reading->state == PORT_ACTIVE;

    /* A subnet manager that hands out LIDs afresh gives away some that others still hold. */
    port->lid_settled = in_service && !(moved && before->lid && seen->asker->is_manager) &&
                        !(moved && seen->method == METHOD_SET);
    if (moved && seen->asker->is_manager)
        finding_withdraw(seen, port->open[FINDING_DUPLICATE_LID]);
    else if (moved)
        finding_end_here(seen, port->open[FINDING_DUPLICATE_LID]);
    if (!is_unicast_lid(reading->lid))
        return;

    for (unsigned lid = reading->lid; has_lid(port, lid); lid++) {
        fabric_port *old = holder(seen->view, lid);

        /* An unidentified node may be the holder itself, reached by another route. */
        if (old == port || (old && !port->node->identified))
            continue;
        if (old && old->lid_settled && !in_service &&
            in_this_sweep(seen->view, old->read, seen->now))
            continue;
        if (old)
            contest(seen, port, old, lid);
        keymap_put(owners, KEY(seen->view->id, lid), port);
    }
}
