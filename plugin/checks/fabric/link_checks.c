/* Findings about a link's state and MTU.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

#define V_MTU VALUE("mtu", "%s")
#define V_PEER_MTU VALUE("peer_mtu", "%s")
#define V_SECONDS VALUE("seconds", "%" G_GINT64_FORMAT)

/* Longer than opensm waits between sweeps. */
#define STUCK_TIME SECONDS(10)
/* A link that is well has trained by then. */
#define TRAINING_TIME SECONDS(30)
#define CAP_IS_SM (1U << 1)

/* These say how a link is, so they are over when it goes down or is unplugged. */
static const finding_kind link_conditions[] = {FINDING_STUCK, FINDING_DEGRADED, FINDING_LIMITED,
                                               FINDING_MTU_MISMATCH};

/* Both ends are Active in one sweep, with different MTUs. The subnet manager sets one end and then
 * the other before it makes them Active, so earlier states do not count. */
static void check_mtu(fabric_checks *checks, const fabric_port *port, const fabric_port *peer)
{
    const mad_update *update = checks->update;
    finding *found = finding_on_link(checks, port, FINDING_MTU_MISMATCH);

    if (!found && port->reading.mtu == peer->reading.mtu)
        return;

    const char *near = try_val_to_str(port->reading.mtu, ib_mtu_names);
    const char *far = try_val_to_str(peer->reading.mtu, ib_mtu_names);
    if (near == far)
        finding_withdraw(checks, found);
    else if (near && far && !found && port->reading.state == PORT_ACTIVE &&
             peer->reading.state == PORT_ACTIVE &&
             in_this_sweep(update->subnet, peer->read, update->now))
        fabric_raise(checks, FINDING_MTU_MISMATCH, ABOUT_LINK, port, peer,
                     "the MTU is " V_MTU " at the first end and " V_PEER_MTU " at the second", near,
                     far);
}

static void check_both_ends(fabric_checks *checks, const fabric_port *port)
{
    const fabric_port *peer = port_peer(port);

    if (!port->read.frame || !peer || !peer->read.frame)
        return;
    check_mtu(checks, port, peer);

    /* Both ends may have been found stuck before they were known to be one link. */
    finding *near = finding_on_port(checks, port, FINDING_STUCK);
    const finding *far = finding_on_port(checks, peer, FINDING_STUCK);
    if (far && near != far)
        finding_end_here(checks, near);
}

static void raise_down(fabric_checks *checks, const fabric_port *port)
{
    fabric_raise(checks, FINDING_DOWN, ABOUT_LINK, port, port->peer,
                 "the link went down, and the port is " VALUE_TEXT("phys_state", "%s"),
                 val_to_str_const(port->reading.phys_state, ib_phys_state_names, "not up"));
    for (size_t i = 0; i < G_N_ELEMENTS(link_conditions); i++)
        finding_end_here(checks, finding_on_link(checks, port, link_conditions[i]));
}

/* Every port passes through Init and Armed, so a subnet manager's own readings count only once
 * it has tried to move the port on, or has left it there while others are Active. */
static bool manager_left_it(const mad_update *update, const fabric_port *port)
{
    if (update->method == METHOD_SET)
        return update->asked_state == PORT_ACTIVE;
    return update->method == METHOD_GET && update->subnet->active_seen &&
           update->now.time - port->waiting.time >= STUCK_TIME;
}

static bool observer_found_it(const mad_update *update, const fabric_port *port)
{
    /* A subnet manager reads its own port before it does anything that shows what it is. If this is
     * another program on the manager's host, the link's other end will show the fault. */
    if (port->node == update->subnet->root && port->reading.own.mask & CAP_IS_SM)
        return false;
    return !update->asker->is_manager && (update->matched || port->node->identified) &&
           (update->subnet->active_seen || update->asker->swept_from_root ||
            update->asker->point->host);
}

/* The link is up, and the port is in Init or Armed. */
static void check_stuck(fabric_checks *checks, const fabric_port *port)
{
    finding *found = finding_on_link(checks, port, FINDING_STUCK);

    if (!port->waiting.frame) {
        /* One end can be Active while the other stays Armed. */
        const finding_end *stuck = found ? &subject_of(found)->ends[0] : NULL;
        if (stuck && stuck->node == port->node && stuck->port == port->number)
            finding_withdraw(checks, found);
        return;
    }

    bool certain = manager_left_it(checks->update, port);
    if (found || !(certain || observer_found_it(checks->update, port)))
        return;
    found = fabric_raise(checks, FINDING_STUCK, ABOUT_LINK, port, port_peer(port),
                         "the link is up, but the port stays in " VALUE_TEXT("state", "%s"),
                         val_to_str_const(port->reading.state, ib_port_state_names, ""));
    if (!certain)
        finding_withdraw_on(checks, found, CHANGE_MANAGER_FOUND);
}

/* The port is still in training long after it was first seen to be. */
static void check_training(fabric_checks *checks, const fabric_port *port)
{
    finding *found = finding_on_link(checks, port, FINDING_NEVER_TRAINS);
    int64_t time = checks->update->now.time - port->training.time;

    if (!port->training.frame)
        finding_end_here(checks, found);
    if (found || !port->training.frame || port->reading.phys_state != PHYS_TRAINING ||
        time < TRAINING_TIME)
        return;
    found =
        fabric_raise(checks, FINDING_NEVER_TRAINS, ABOUT_LINK, port, port->peer,
                     "the port is in PortConfigurationTraining, as it was " V_SECONDS " s before",
                     time / SECONDS(1));
    finding_add_frame(found, port->training.frame);
}

/* That the port's old cable went down stays true, but says nothing of a new one. */
static void leave_old_outage(fabric_checks *checks, const fabric_port *port)
{
    const finding *found = finding_on_port(checks, port, FINDING_DOWN);

    if (found && !finding_is_about_cable(found, port))
        finding_take_off_port(checks, port, FINDING_DOWN);
}

void check_links(fabric_checks *checks, const fabric_change *change)
{
    const fabric_port *port = change->port;

    switch (change->kind) {
    case CHANGE_WENT_DOWN:
        raise_down(checks, port);
        break;
    case CHANGE_RESTARTED:
        if (!finding_on_link(checks, port, FINDING_DOWN))
            fabric_raise(checks, FINDING_DOWN, ABOUT_LINK, port, port->peer,
                         "the link went down between two readings: it was Active, then Init");
        break;
    case CHANGE_PORT_READ:
        if (port_physical_number(port) == NO_PORT)
            break;
        check_both_ends(checks, port);
        if (checks->update->mad->kind != ATTRIBUTE_PORT_INFO)
            break;
        check_stuck(checks, port);
        check_training(checks, port);
        break;
    case CHANGE_LINKED:
        leave_old_outage(checks, port);
        leave_old_outage(checks, change->other);
        check_both_ends(checks, port);
        break;
    case CHANGE_UNPLUGGED:
        for (size_t i = 0; i < G_N_ELEMENTS(link_conditions); i++)
            finding_end_here(checks, finding_on_port(checks, port, link_conditions[i]));
        break;
    default:
        break;
    }
}
