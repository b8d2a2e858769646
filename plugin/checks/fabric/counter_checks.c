/* Findings from a port's error counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

#include "model/fabric/counters.h"

#include <inttypes.h>

/* The widths are PortCounters', whose counters stop at their highest value. */
static const struct {
    const char *name;
    unsigned bits;
} counters[ERROR_COUNTERS] = {
    [COUNTER_SYMBOL_ERRORS] = {"SymbolErrorCounter", 16},
    [COUNTER_LINK_RECOVERIES] = {"LinkErrorRecoveryCounter", 8},
    [COUNTER_LINK_DOWNED] = {"LinkDownedCounter", 8},
    [COUNTER_RCV_ERRORS] = {"PortRcvErrors", 16},
    [COUNTER_REMOTE_PHYSICAL_ERRORS] = {"PortRcvRemotePhysicalErrors", 16},
    [COUNTER_RELAY_ERRORS] = {"PortRcvSwitchRelayErrors", 16},
    [COUNTER_XMIT_DISCARDS] = {"PortXmitDiscards", 16},
    [COUNTER_XMIT_CONSTRAINT_ERRORS] = {"PortXmitConstraintErrors", 8},
    [COUNTER_RCV_CONSTRAINT_ERRORS] = {"PortRcvConstraintErrors", 8},
    [COUNTER_LINK_INTEGRITY_ERRORS] = {"LocalLinkIntegrityErrors", 4},
    [COUNTER_BUFFER_OVERRUNS] = {"ExcessiveBufferOverrunErrors", 4},
    [COUNTER_VL15_DROPPED] = {"VL15Dropped", 16},
};

/* An error counter of PortCounters is at its highest value. */
static void check_saturated(fabric_checks *checks, const fabric_port *port)
{
    const counter_values *values = &checks->update->mad->values->counters;
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < ERROR_COUNTERS; i++) {
        if (values->errors[i].number == (1U << counters[i].bits) - 1)
            g_string_append_printf(text, "%s%s (" VALUE("%s", "%" PRIu64) ")",
                                   text->len ? ", " : "", counters[i].name, counters[i].name,
                                   values->errors[i].number);
    }
    if (text->len)
        fabric_raise(checks, FINDING_SATURATED, ABOUT_PORT, port, port->peer,
                     "at the maximum and no longer counting: %s", text->str);
    else
        finding_end_here(checks, finding_on_port(checks, port, FINDING_SATURATED));
}

/* An error counter is above its last reading. */
static void raise_rising(fabric_checks *checks, const fabric_port *port,
                         const counter_history *history)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < ERROR_COUNTERS; i++) {
        if (history->rise[i])
            g_string_append_printf(text, "%s%s +" VALUE("%s", "%" PRIu64), text->len ? ", " : "",
                                   counters[i].name, counters[i].name, history->rise[i]);
    }
    /* A port says more than the sum over its switch. */
    const fabric_port *sum = node_find_port(port->node, ALL_PORTS);
    if (sum != port)
        finding_end_here(checks, finding_on_port(checks, sum, FINDING_RISING));
    fabric_raise(checks, FINDING_RISING, ABOUT_PORT, port, port->peer, "errors rose: %s",
                 text->str);
}

void check_counters(fabric_checks *checks, const fabric_change *change)
{
    if (change->kind != CHANGE_COUNTERS_READ)
        return;

    bool extended = checks->update->mad->kind == ATTRIBUTE_COUNTERS_EXTENDED;
    if (change->rose)
        raise_rising(checks, change->port, change->port->counters[extended]);
    if (!extended && change->port->number != ALL_PORTS)
        check_saturated(checks, change->port);
}
