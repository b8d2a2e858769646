/* Findings from a port's error counters and traps, as each frame shows them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

#include "model/fabric/counters.h"

#include <inttypes.h>

/* An error counter of PortCounters is at its highest value, and no wider one carries on from it. */
static void check_saturated(fabric_checks *checks, const fabric_port *port)
{
    finding *found = finding_on_port(checks, port, FINDING_SATURATED);
    g_autoptr(GString) text = NULL;

    for (unsigned i = 0; i < ERROR_COUNTERS; i++) {
        port_counter counter = port_error(port, i);
        const char *name = error_counter_name(i);

        if (!counter.saturated)
            continue;
        text = text ? g_string_append(text, ", ") : g_string_new(NULL);
        g_string_append_printf(text, "%s (" VALUE("%s", "%" PRIu64) ")", name, name,
                               counter.track->last);
    }
    if (text)
        fabric_raise(checks, FINDING_SATURATED, ABOUT_PORT, port, port->peer,
                     "at the maximum and no longer counting: %s", text->str);
    else if (checks->update->mad->kind == ATTRIBUTE_COUNTERS_EXTENDED)
        finding_withdraw(checks, found);
    else
        finding_end_here(checks, found);
}

/* An error counter is above its last reading. */
static void check_rising(fabric_checks *checks, const fabric_port *port)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool rose_now = false;

    for (unsigned i = 0; i < ALL_ERRORS; i++) {
        const counter_track *track = port_error(port, i).track;
        const char *name = error_counter_name(i);

        rose_now |= track->rose_in == checks->update->now.frame;
        if (track->rise)
            g_string_append_printf(text, "%s%s %s+" VALUE("%s", "%" PRIu64), text->len ? ", " : "",
                                   name, track->cleared ? "at least " : "", name, track->rise);
    }
    if (!rose_now)
        return;
    /* A port says more than the sum over its switch. */
    const fabric_port *sum = node_find_port(port->node, ALL_PORTS);
    if (sum != port)
        finding_end_here(checks, finding_on_port(checks, sum, FINDING_RISING));
    fabric_raise(checks, FINDING_RISING, ABOUT_PORT, port, port->peer, "errors rose: %s",
                 text->str);
}

/* The port sent trap 129, 130 or 131. */
static void raise_error_trap(fabric_checks *checks, const fabric_port *port)
{
    static const char *const meanings[] = {"too many link integrity errors",
                                           "too many buffer overruns",
                                           "no flow control updates from its peer"};
    unsigned number = (unsigned)checks->update->mad->values->notice.number.number;
    finding *found = finding_on_port(checks, port, FINDING_ERROR_TRAP);

    if (found)
        finding_recurs(found, checks->update->now.frame);
    else
        fabric_raise(checks, FINDING_ERROR_TRAP, ABOUT_PORT, port, port->peer,
                     "the port sent trap " VALUE("trap", "%u") ": it had %s", number,
                     meanings[number - TRAP_LINK_INTEGRITY]);
}

void check_counters(fabric_checks *checks, const fabric_change *change)
{
    if (change->kind == CHANGE_ERROR_TRAP)
        raise_error_trap(checks, change->port);
    if (change->kind != CHANGE_COUNTERS_READ)
        return;
    if (change->rose)
        check_rising(checks, change->port);
    if (change->port->number != ALL_PORTS)
        check_saturated(checks, change->port);
}
