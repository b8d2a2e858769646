/* Findings about one link: its speed, width, MTU and state, now and over time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "model/fabric/learn.h"

#include <string.h>

/* Longer than opensm waits between sweeps. */
#define STUCK_TIME SECONDS(10)
/* The clocks of two hosts may differ by this much. */
#define CLOCK_SLACK SECONDS(1)

typedef struct {
    unsigned lanes;
    link_speed speed;
} link_mode;

static bool is_below(link_mode actual, link_mode best)
{
    return actual.lanes < best.lanes || actual.speed < best.speed;
}

static bool is_judgeable(link_status status)
{
    return status.up && status.lanes && status.speed && status.speed == status.reported;
}

static void raise_below(const sighting *seen, fabric_finding_kind kind, fabric_port *port,
                        link_mode actual, link_mode best)
{
    uint32_t modes = actual.lanes << 24 | actual.speed << 16 | best.lanes << 8 | best.speed;
    const fabric_finding *old = finding_on_link(port, kind);

    /* A bring-up reads each port many times, and wording it afresh would dominate the cost. */
    if (old && old->modes == modes)
        return;

    char *is = link_text(NULL, actual.lanes, actual.speed);
    char *could = link_text(NULL, best.lanes, best.speed);
    fabric_finding_raise(
        seen, kind, port, port->peer,
        kind == FINDING_DEGRADED
            ? DETAIL("runs at %s, but both ends enable %s", is, could)
            : DETAIL("runs at %s, as enabled, but both ends support %s", is, could));
    port->open[kind]->modes = modes;
    wmem_free(NULL, is);
    wmem_free(NULL, could);
}

static link_mode best_enabled(const fabric_port *a, const fabric_port *b)
{
    const port_reading *x = &a->reading;
    const port_reading *y = &b->reading;

    return (link_mode){
        most_lanes(x->enabled.width & x->supported.width & y->enabled.width & y->supported.width),
        fastest_speed(speeds_enabled(x, port_capabilities(a)) &
                      speeds_enabled(y, port_capabilities(b)))};
}

static link_mode best_supported(const fabric_port *a, const fabric_port *b)
{
    return (link_mode){most_lanes(a->reading.supported.width & b->reading.supported.width),
                       fastest_speed(speeds_supported(&a->reading, port_capabilities(a)) &
                                     speeds_supported(&b->reading, port_capabilities(b)))};
}

static void check_mode(const sighting *seen, fabric_port *port, fabric_port *peer)
{
    link_status near = port_status(port);
    link_status far = port_status(peer);

    port->judged = peer->judged = false;
    if (!is_judgeable(near) || !is_judgeable(far))
        return;

    bool same_speed = coarse_speed(near.speed) == coarse_speed(far.speed);
    /* The link has retrained, and the other end's settings may have changed with it. */
    if ((!same_speed || near.lanes != far.lanes) && peer->read.frame < port->changed_in)
        return;

    port->judged = peer->judged = true;

    link_mode actual = {MIN(near.lanes, far.lanes),
                        same_speed ? MAX(near.speed, far.speed) : MIN(near.speed, far.speed)};
    link_mode enabled = best_enabled(port, peer);
    link_mode supported = best_supported(port, peer);
    bool degraded = is_below(actual, enabled);
    bool limited = !degraded && is_below(actual, supported);

    if (degraded)
        raise_below(seen, FINDING_DEGRADED, port, actual, enabled);
    else
        finding_end_here(seen, finding_on_link(port, FINDING_DEGRADED));
    if (limited)
        raise_below(seen, FINDING_LIMITED, port, actual, supported);
    else
        finding_end_here(seen, finding_on_link(port, FINDING_LIMITED));
}

/* The subnet manager sets one end and then the other, before it makes them Active. */
static void check_mtu(const sighting *seen, fabric_port *port, fabric_port *peer)
{
    const char *near = try_val_to_str(port->reading.mtu, mtu_names);
    const char *far = try_val_to_str(peer->reading.mtu, mtu_names);
    fabric_finding *found = finding_on_link(port, FINDING_MTU_MISMATCH);

    if (near == far)
        finding_withdraw(seen, found);
    else if (near && far && !found && port->reading.state == PORT_ACTIVE &&
             peer->reading.state == PORT_ACTIVE && in_this_sweep(seen->view, peer->read, seen->now))
        fabric_finding_raise(
            seen, FINDING_MTU_MISMATCH, port, peer,
            DETAIL("the MTU is %s at the first end and %s at the second", near, far));
}

static void check_advertised(const sighting *seen, fabric_port *port)
{
    link_status status = port_status(port);

    if (status.speed == status.reported)
        finding_end_here(seen, port->open[FINDING_SPEED_NOT_ADVERTISED]);
    else
        fabric_finding_raise(seen, FINDING_SPEED_NOT_ADVERTISED, port, port_peer(port),
                             DETAIL("reports %s, but by its capability masks the speed is %s",
                                    link_speed_name(status.reported),
                                    link_speed_name(status.speed)));
}

/* Both ends may have been found stuck before they were known to be one link. */
static void join_stuck(const sighting *seen, const fabric_port *port, const fabric_port *peer)
{
    fabric_finding *near = port->open[FINDING_STUCK];
    fabric_finding *far = peer->open[FINDING_STUCK];

    if (near && far && near != far && finding_stands(far))
        finding_end_here(seen, near);
}

void check_link(const sighting *seen, fabric_port *port)
{
    fabric_port *peer = port_peer(port);

    if (!port->read.frame)
        return;

    bool settled = port->judged && peer && peer->judged;
    if (!settled)
        check_advertised(seen, port);
    if (!peer || !peer->read.frame)
        return;
    if (!settled)
        check_mode(seen, port, peer);
    check_mtu(seen, port, peer);
    join_stuck(seen, port, peer);
}

static void note_down(const sighting *seen, fabric_port *port)
{
    static const fabric_finding_kind over[] = {FINDING_DEGRADED, FINDING_LIMITED, FINDING_STUCK,
                                               FINDING_MTU_MISMATCH};
    fabric_port *peer = port->peer;

    for (size_t i = 0; i < G_N_ELEMENTS(over); i++)
        finding_end_here(seen, finding_on_link(port, over[i]));
    /* The other end is down too, though it may now be out of reach. */
    if (peer && peer->reading.state != PORT_DOWN) {
        peer->reading.state = PORT_DOWN;
        peer->reading.phys_state = 0;
        peer->read = seen->now;
        peer->lid_settled = false;
    }
}

static bool is_later(const sighting *seen, const fabric_port *port)
{
    int64_t gap = seen->now.time - port->read.time;

    return port->reader == seen->asker->id || gap > CLOCK_SLACK;
}

static void check_went_down(const sighting *seen, fabric_port *port, const port_reading *before)
{
    const port_reading *now = &port->reading;
    bool lost = now->state == PORT_DOWN && before->state > PORT_DOWN;
    bool restarted = now->state == PORT_INIT && before->state == PORT_ACTIVE;

    /* A subnet manager takes a link through Down to change its MTU or its VLs. */
    if (seen->asked_state == PORT_DOWN && now->phys_state != PHYS_DISABLED) {
        if (port->peer && port->peer->reading.state == PORT_ACTIVE)
            port->peer->reading.state = PORT_INIT;
        return;
    }
    if (lost && now->phys_state != PHYS_LINK_UP) {
        fabric_finding_raise(seen, FINDING_DOWN, port, port->peer,
                             DETAIL("the link went down, and the port is %s",
                                    val_to_str_const(now->phys_state, phys_state_names, "not up")));
        note_down(seen, port);
    } else if (restarted && is_later(seen, port) && !finding_on_link(port, FINDING_DOWN)) {
        fabric_finding_raise(
            seen, FINDING_DOWN, port, port->peer,
            DETAIL("the link went down between two readings: it was Active, then Init"));
    }
}

void check_port_history(const sighting *seen, fabric_port *port, const port_reading *before)
{
    const capabilities *masks = port_capabilities(port);

    check_went_down(seen, port, before);
    if (memcmp(&before->active, &port->reading.active, sizeof before->active) == 0)
        return;

    link_status then = link_status_of(before, masks);
    link_status now = link_status_of(&port->reading, masks);
    if (!then.up || !now.up || (then.lanes == now.lanes && then.reported == now.reported))
        return;
    port->changed_in = seen->now.frame;

    char *old = link_text(NULL, then.lanes, then.reported);
    char *new = link_text(NULL, now.lanes, now.reported);
    fabric_finding_raise(seen, FINDING_CHANGED, port, port->peer,
                         DETAIL("changed from %s to %s", old, new));
    wmem_free(NULL, old);
    wmem_free(NULL, new);
}

/* Every port passes through Init and Armed, so a subnet manager's own readings count only once
 * it has tried to move the port on, or has left it there while others are Active. */
static bool manager_left_it(const sighting *seen, const fabric_port *port)
{
    if (seen->method == METHOD_SET)
        return seen->asked_state == PORT_ACTIVE;
    return seen->method == METHOD_GET && seen->view->active_seen &&
           seen->now.time - port->waiting.time >= STUCK_TIME;
}

static bool observer_found_it(const sighting *seen, const fabric_port *port)
{
    return !seen->asker->is_manager && (seen->matched || port->node->identified) &&
           (seen->view->active_seen || seen->asker->swept_from_root || seen->asker->place->host);
}

void check_port_state(const sighting *seen, fabric_port *port)
{
    const port_reading *now = &port->reading;
    fabric_finding *found = finding_on_link(port, FINDING_STUCK);

    if ((now->state != PORT_INIT && now->state != PORT_ARMED) || now->phys_state != PHYS_LINK_UP) {
        port->waiting.frame = 0;
        seen->view->active_seen |= now->state == PORT_ACTIVE;
        /* One end can be Active while the other stays Armed. */
        if (found && found->ends[0].node == port->node && found->ends[0].port == port->number)
            finding_withdraw(seen, found);
        return;
    }
    if (!port->waiting.frame)
        port->waiting = seen->now;

    bool certain = manager_left_it(seen, port);
    if (found || !(certain || observer_found_it(seen, port)))
        return;
    fabric_finding_raise(seen, FINDING_STUCK, port, port_peer(port),
                         DETAIL("the link is up, but the port stays in %s",
                                val_to_str_const(now->state, port_state_names, "")));
    if (certain)
        port->open[FINDING_STUCK]->asker = NULL;
}
