/* Which port has each LID, and whether two have the same.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

/* Shared by the ports that have one LID, which then leads to neither. */
typedef struct lid_clash {
    bool over;
    const requester *guessed; /* who showed it, if that requester's subnet was only a guess */
} lid_clash;

static fabric_port *holder(const fabric_model *fabric, const fabric_subnet *subnet, unsigned lid)
{
    fabric_port *port = keymap_get(fabric->lid_owners, KEY(subnet->id, lid));

    return port && port_has_lid(port, lid) ? port : NULL;
}

static bool is_contested(const fabric_port *port)
{
    const lid_clash *clash = port->lid_clash;

    return clash && !clash->over && !(clash->guessed && clash->guessed->misplaced);
}

fabric_port *lid_owner(const fabric_model *fabric, const fabric_subnet *subnet, unsigned lid)
{
    fabric_port *port = holder(fabric, subnet, lid);

    return port && !is_contested(port) ? port : NULL;
}

fabric_port *lid_owner_or_new(const mad_update *update, unsigned lid)
{
    if (holder(update->fabric, update->subnet, lid))
        return lid_owner(update->fabric, update->subnet, lid);

    fabric_node *node = node_new_unidentified(
        update->fabric, wmem_strdup_printf(update->fabric->scope, "LID %u", lid));
    if (!node) {
        update->frame->over_limit = true;
        return NULL;
    }

    fabric_port *port = node_port(update->fabric, node, NO_PORT);
    port->reading.lid = (uint16_t)lid;
    keymap_put(update->fabric->lid_owners, KEY(update->subnet->id, lid), port);
    return port;
}

void lid_identify(const mad_update *update, unsigned lid, fabric_port *port)
{
    const fabric_port *old = holder(update->fabric, update->subnet, lid);

    if (old && !old->node->identified)
        node_merge(update, old->node, port->node);
    if (!port_has_lid(port, lid)) {
        port->reading.lid = (uint16_t)lid;
        port->reading.lmc = 0;
    }
    keymap_put(update->fabric->lid_owners, KEY(update->subnet->id, lid), port);
}

/* The planes of one XDR port are ports of one node that share a port GUID and a LID. */
static bool may_be_planes(const fabric_port *a, const fabric_port *b)
{
    return a->node == b->node && (a->guid == b->guid || !a->guid || !b->guid);
}

static void contest(const mad_update *update, fabric_port *port, fabric_port *old, unsigned lid)
{
    if (!old->node->identified) {
        if (old->number == NO_PORT && !update->asker->is_manager)
            node_merge(update, old->node, port->node);
        return;
    }
    /* A LID read in an earlier sweep may have been given to another port since. */
    if (!port->lid_settled || !old->lid_settled || is_contested(port) || may_be_planes(port, old) ||
        !in_this_sweep(update->subnet, old->read, update->now))
        return;
    port->lid_clash = old->lid_clash = wmem_new(update->fabric->scope, lid_clash);
    *port->lid_clash = (lid_clash){.guessed = update->asker->subnet ? NULL : update->asker};
    change_add(update, &(fabric_change){CHANGE_LID_SHARED, port, old, .lid = (uint16_t)lid});
}

void lid_claim(const mad_update *update, fabric_port *port, const port_reading *before)
{
    const port_reading *reading = &port->reading;
    bool moved = before->lid != reading->lid || before->lmc != reading->lmc;
    bool in_service = port->node->type == NODE_SWITCH || reading->state == PORT_ACTIVE;

    /* A subnet manager that hands out LIDs afresh gives away some that others still hold. */
    port->lid_settled = in_service && !(moved && before->lid && update->asker->is_manager) &&
                        !(moved && update->method == METHOD_SET);
    if (moved && port->lid_clash)
        port->lid_clash->over = true;
    if (moved)
        change_add(update, &(fabric_change){CHANGE_LID_MOVED, .port = port});
    if (!is_unicast_lid(reading->lid))
        return;

    for (unsigned lid = reading->lid; port_has_lid(port, lid); lid++) {
        fabric_port *old = holder(update->fabric, update->subnet, lid);

        /* An unidentified node may be the holder itself, reached by another route. */
        if (old == port || (old && !port->node->identified))
            continue;
        if (old && old->lid_settled && !in_service &&
            in_this_sweep(update->subnet, old->read, update->now))
            continue;
        if (old)
            contest(update, port, old, lid);
        keymap_put(update->fabric->lid_owners, KEY(update->subnet->id, lid), port);
    }
}
