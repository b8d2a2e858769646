/* Answers questions about a port's counters, whichever attribute they were read from.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "counters.h"

#define WAIT_BITS 32

/* The widths are PortCounters', whose counters stop at their highest value. */
static const struct {
    const char *name;
    unsigned bits;
} errors[ALL_ERRORS] = {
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
    [COUNTER_UNCORRECTABLE] = {"FECUncorrectableBlocks", 0},
};

const char *error_counter_name(unsigned which)
{
    return errors[which].name;
}

port_counter port_counter_of(const fabric_port *port, series_kind kind, unsigned index)
{
    static const counter_series unread;
    static const counter_track zero;
    const counter_series *series = port->counters ? port->counters->series[kind] : NULL;

    return (port_counter){series ? series : &unread,
                          series && series->tracks ? &series->tracks[index] : &zero, false};
}

/* A port that does not advertise the wide counters may have anything in their place. When its
 * ClassPortInfo is not in the capture, one is believed only if it carries on from a narrow one that
 * has stopped. */
static port_counter better_of(const fabric_port *port, port_counter narrow, port_counter wide,
                              unsigned bits)
{
    uint64_t highest = (UINT64_C(1) << bits) - 1;

    narrow.saturated = narrow.track->last == highest;
    if (!wide.series->readings)
        return narrow;
    if (narrow.saturated)
        return wide.track->last >= highest ? wide : narrow;
    return port->counters->wide_advertised && wide.series->readings >= narrow.series->readings
               ? wide
               : narrow;
}

port_counter port_error(const fabric_port *port, unsigned which)
{
    if (which == COUNTER_UNCORRECTABLE)
        return port_counter_of(port, SERIES_UNCORRECTABLE, 0);
    return better_of(port, port_counter_of(port, SERIES_ERRORS, which),
                     port_counter_of(port, SERIES_WIDE_ERRORS, which), errors[which].bits);
}

port_counter port_wait(const fabric_port *port)
{
    return better_of(port, port_counter_of(port, SERIES_WAIT, 0),
                     port_counter_of(port, SERIES_WIDE_WAIT, 0), WAIT_BITS);
}

double counter_seconds(port_counter counter)
{
    return (double)MAX(counter.series->latest.time - counter.series->first.time, 0) / SECONDS(1);
}

unsigned port_counter_readings(const fabric_port *port)
{
    const fabric_port *sum = node_find_port(port->node, ALL_PORTS);

    return MAX(port_error(port, 0).series->readings, sum ? port_error(sum, 0).series->readings : 0);
}

uint64_t port_link_downs(const fabric_port *port, uint32_t *frame)
{
    const counter_track *track = port_error(port, COUNTER_LINK_DOWNED).track;

    if (frame)
        *frame = track->rose_in;
    return track->rise;
}
