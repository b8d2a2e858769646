/* What two readings of a port, one after the other, say of its link.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include <string.h>

/* The clocks of two hosts may differ by this much. */
#define CLOCK_SLACK SECONDS(1)

/* The other end is down too, though it may now be out of reach. */
static void take_peer_down(const mad_update *update, fabric_port *peer)
{
    if (!peer || peer->reading.state == PORT_DOWN)
        return;
    peer->reading.state = PORT_DOWN;
    peer->reading.phys_state = 0;
    peer->read = update->now;
    peer->lid_settled = false;
}

static bool is_surely_later(const mad_update *update, const fabric_port *port)
{
    return port->reader == update->asker->id || update->now.time - port->read.time > CLOCK_SLACK;
}

static void add_outage(const mad_update *update, fabric_port *port)
{
    const link_outage *far = port->peer ? port->peer->outages : NULL;

    /* The other end may have shown the same outage since this one was last read. */
    if (far && far->seen.frame > port->read.frame)
        return;

    link_outage *outage = wmem_new(update->fabric->scope, link_outage);
    *outage = (link_outage){
        update->now, port->node->link_trap_in > port->read.frame ? port->node->link_trap_in : 0,
        update->asker->point->host && port->reader != update->asker->id, port->outages};
    port->outages = outage;
}

static void learn_state(const mad_update *update, fabric_port *port, const port_reading *before)
{
    const port_reading *now = &port->reading;

    /* A subnet manager takes a link through Down to change its MTU or its VLs. */
    if (update->asked_state == PORT_DOWN && now->phys_state != PHYS_DISABLED) {
        if (port->peer && port->peer->reading.state == PORT_ACTIVE)
            port->peer->reading.state = PORT_INIT;
    } else if (now->state == PORT_DOWN && before->state > PORT_DOWN &&
               now->phys_state != PHYS_LINK_UP) {
        add_outage(update, port);
        take_peer_down(update, port->peer);
        change_add(update, &(fabric_change){CHANGE_WENT_DOWN, port, .before = *before});
    } else if (now->state == PORT_INIT && before->state == PORT_ACTIVE &&
               is_surely_later(update, port)) {
        add_outage(update, port);
        change_add(update, &(fabric_change){CHANGE_RESTARTED, port, .before = *before});
    }
}

static void learn_mode(const mad_update *update, fabric_port *port, const port_reading *before)
{
    if (memcmp(&before->active, &port->reading.active, sizeof before->active) == 0)
        return;

    const capabilities *masks = port_capabilities(port);
    link_status then = link_status_of(before, masks);
    link_status now = link_status_of(&port->reading, masks);
    if (!then.up || !now.up || (then.lanes == now.lanes && then.reported == now.reported))
        return;
    port->changed_in = update->now.frame;
    change_add(update, &(fabric_change){CHANGE_RETRAINED, port, .before = *before});
}

void learn_link_history(const mad_update *update, fabric_port *port, const port_reading *before)
{
    learn_state(update, port, before);
    learn_mode(update, port, before);
}

void learn_link_trap(const mad_update *update)
{
    const mad_summary *mad = update->mad;

    if (mad->header.method.number != METHOD_TRAP || mad->kind != ATTRIBUTE_NOTICE || !mad->values ||
        !update->node || update->frame->first_try != mad->frame ||
        mad->values->notice.number.number != TRAP_LINK_STATE)
        return;
    update->node->link_traps++;
    update->node->link_trap_in = mad->frame;
}
