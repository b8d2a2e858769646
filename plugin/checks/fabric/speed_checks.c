/* Findings about a link's speed and width.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

#include <string.h>

#define V_REPORTED VALUE_TEXT("reported", "%s")
#define V_SPEED VALUE_TEXT("speed", "%s")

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

static void raise_below(fabric_checks *checks, finding_kind kind, const fabric_port *port,
                        link_mode actual, link_mode best)
{
    uint32_t modes = actual.lanes << 24 | actual.speed << 16 | best.lanes << 8 | best.speed;
    const finding *old = finding_on_link(checks, port, kind);

    /* A bring-up reads each port many times, and wording it afresh would dominate the cost. */
    if (old && subject_of(old)->modes == modes)
        return;

    char *is = link_text(NULL, actual.lanes, actual.speed);
    char *could = link_text(NULL, best.lanes, best.speed);
    bool half_rate = kind == FINDING_DEGRADED &&
                     2 * link_rate(actual.speed, actual.lanes) == link_rate(best.speed, best.lanes);
    bool has_adapter = port->node->type == NODE_CA || port->peer->node->type == NODE_CA;
    /* HDR100 and NDR200 adapters enable every speed and width, and can use only half of the best.
     */
    const char *cause = !half_rate ? ""
                        : has_adapter
                            ? "; a half-rate adapter or a slower cable would give exactly this"
                            : "; a slower or a split cable would give exactly this";
    finding *found = fabric_raise(
        checks, kind, ABOUT_LINK, port, port->peer,
        "runs at " VALUE_TEXT("active", "%s") ", %s " VALUE_TEXT("possible", "%s") "%s", is,
        kind == FINDING_DEGRADED ? "but both ends enable" : "as enabled, but both ends support",
        could, cause);
    subject_of(found)->half_rate = half_rate;
    subject_of(found)->modes = modes;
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

static void set_judged(fabric_checks *checks, const fabric_port *port, const fabric_port *peer,
                       bool judged)
{
    port_checks_of(checks, port)->judged_with = judged ? peer : NULL;
    port_checks_of(checks, peer)->judged_with = judged ? port : NULL;
}

/* A link is degraded when its speed or width is below the best that both ends enable. Otherwise it
 * is limited when that is below the best that both support. */
static void check_mode(fabric_checks *checks, const fabric_port *port, const fabric_port *peer)
{
    link_status near = port_status(port);
    link_status far = port_status(peer);
    bool same_speed = coarse_speed(near.speed) == coarse_speed(far.speed);
    /* The link has retrained, and the other end's settings may have changed with it. */
    bool peer_is_stale =
        (!same_speed || near.lanes != far.lanes) && peer->read.frame < port->changed_in;
    bool judged = is_judgeable(near) && is_judgeable(far) && !peer_is_stale;

    set_judged(checks, port, peer, judged);
    if (!judged)
        return;

    link_mode actual = {MIN(near.lanes, far.lanes),
                        same_speed ? MAX(near.speed, far.speed) : MIN(near.speed, far.speed)};
    link_mode enabled = best_enabled(port, peer);
    link_mode supported = best_supported(port, peer);
    bool degraded = is_below(actual, enabled);
    bool limited = !degraded && is_below(actual, supported);

    if (degraded)
        raise_below(checks, FINDING_DEGRADED, port, actual, enabled);
    else
        finding_end_here(checks, finding_on_link(checks, port, FINDING_DEGRADED));
    if (limited)
        raise_below(checks, FINDING_LIMITED, port, actual, supported);
    else
        finding_end_here(checks, finding_on_link(checks, port, FINDING_LIMITED));
}

/* The port reports a speed that the capability masks say it does not have. */
static void check_advertised(fabric_checks *checks, const fabric_port *port)
{
    link_status status = port_status(port);

    if (status.speed == status.reported)
        finding_end_here(checks, finding_on_port(checks, port, FINDING_SPEED_NOT_ADVERTISED));
    else
        fabric_raise(checks, FINDING_SPEED_NOT_ADVERTISED, ABOUT_PORT, port, port_peer(port),
                     "reports " V_REPORTED ", but by its capability masks the speed is " V_SPEED,
                     link_speed_name(status.reported), link_speed_name(status.speed));
}

static void check_speed(fabric_checks *checks, const fabric_port *port)
{
    const fabric_port *peer = port_peer(port);

    if (!port->read.frame || (peer && port_checks_of(checks, port)->judged_with == peer &&
                              port_checks_of(checks, peer)->judged_with == port))
        return;
    check_advertised(checks, port);
    if (peer && peer->read.frame)
        check_mode(checks, port, peer);
}

static bool same_codes(link_codes a, link_codes b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* A bring-up reads each port several times, and mostly only its state differs. The link is judged
 * again only when something else does. */
static void reopen_judgement(fabric_checks *checks, const fabric_port *port,
                             const port_reading *before)
{
    const port_reading *now = &port->reading;
    const fabric_node *node = port->node;

    if (before->own.mask != now->own.mask || before->own.mask2 != now->own.mask2) {
        for (unsigned i = 0; i < node->ports_used; i++)
            port_checks_of(checks, node->ports[i])->judged_with = NULL;
    }
    if (before->state <= PORT_DOWN || now->state <= PORT_DOWN ||
        !same_codes(before->active, now->active) || !same_codes(before->enabled, now->enabled) ||
        !same_codes(before->supported, now->supported))
        port_checks_of(checks, port)->judged_with = NULL;
}

static void raise_changed(fabric_checks *checks, const fabric_port *port,
                          const port_reading *before)
{
    link_status then = link_status_of(before, port_capabilities(port));
    link_status now = port_status(port);
    char *old = link_text(NULL, then.lanes, then.reported);
    char *new = link_text(NULL, now.lanes, now.reported);

    fabric_raise(checks, FINDING_CHANGED, ABOUT_LINK, port, port->peer,
                 "changed from " VALUE_TEXT("before", "%s") " to " VALUE_TEXT("active", "%s"), old,
                 new);
    wmem_free(NULL, old);
    wmem_free(NULL, new);
}

void check_link_speeds(fabric_checks *checks, const fabric_change *change)
{
    const fabric_port *port = change->port;

    switch (change->kind) {
    case CHANGE_RETRAINED:
        raise_changed(checks, port, &change->before);
        break;
    case CHANGE_PORT_READ:
        reopen_judgement(checks, port, &change->before);
        if (port_physical_number(port) != NO_PORT)
            check_speed(checks, port);
        break;
    case CHANGE_LINKED:
        check_speed(checks, port);
        break;
    case CHANGE_UNPLUGGED:
        port_checks_of(checks, port)->judged_with = NULL;
        break;
    default:
        break;
    }
}
