/* Findings from a port's error counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "model/fabric/learn.h"

#include <inttypes.h>

typedef struct counter_history {
    uint64_t last[ERROR_COUNTERS];
    uint64_t rise[ERROR_COUNTERS]; /* over all readings, through resets */
    uint64_t packets;
    unsigned readings;
    unsigned were_zero; /* a bit for each counter, at the reading before the last */
} counter_history;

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

static void check_saturated(const sighting *seen, fabric_port *port, const counter_values *values)
{
    wmem_strbuf_t *text = NULL;

    for (unsigned i = 0; i < ERROR_COUNTERS; i++) {
        if (values->errors[i].number != (1U << counters[i].bits) - 1)
            continue;
        if (text)
            wmem_strbuf_append(text, ", ");
        else
            text = wmem_strbuf_new(wmem_file_scope(), "at the maximum and no longer counting: ");
        wmem_strbuf_append_printf(text, "%s (%" PRIu64 ")", counters[i].name,
                                  values->errors[i].number);
    }
    if (text)
        fabric_finding_raise(seen, FINDING_SATURATED, port, port->peer, wmem_strbuf_finalize(text));
    else
        finding_end_here(seen, port->open[FINDING_SATURATED]);
}

/* Returns whether any counter rose. */
static bool add_rise(counter_history *history, const counter_values *values)
{
    bool rose = false;

    for (unsigned i = 0; i < ERROR_COUNTERS; i++) {
        if (values->errors[i].number > history->last[i]) {
            history->rise[i] += values->errors[i].number - history->last[i];
            rose = true;
        }
    }
    return rose;
}

static void report_rise(const sighting *seen, fabric_port *port, const counter_history *history)
{
    wmem_strbuf_t *text = wmem_strbuf_new(wmem_file_scope(), "errors rose:");
    const char *separator = " ";

    for (unsigned i = 0; i < ERROR_COUNTERS; i++) {
        if (history->rise[i]) {
            wmem_strbuf_append_printf(text, "%s%s +%" PRIu64, separator, counters[i].name,
                                      history->rise[i]);
            separator = ", ";
        }
    }
    /* A port says more than the sum over its switch. */
    const fabric_port *sum = node_find_port(port->node, ALL_PORTS);
    if (sum && sum != port)
        finding_end_here(seen, sum->open[FINDING_RISING]);
    fabric_finding_raise(seen, FINDING_RISING, port, port->peer, wmem_strbuf_finalize(text));
}

static counter_history *sum_history(const fabric_node *node, bool extended)
{
    const fabric_port *sum = node_find_port(node, ALL_PORTS);

    return sum ? sum->counters[extended] : NULL;
}

/* ibqueryerrors reads a switch's ports one by one only when their sum shows errors. A counter
 * whose sum was 0 at the reading before was then 0 on this port too. */
static counter_history *start_history(const fabric_port *port, const counter_values *values,
                                      bool extended)
{
    counter_history *history = wmem_new0(wmem_file_scope(), counter_history);
    const counter_history *sum = sum_history(port->node, extended);

    if (sum && sum->readings > 1) {
        history->readings = 1;
        for (unsigned i = 0; i < ERROR_COUNTERS; i++)
            history->last[i] = sum->were_zero >> i & 1 ? 0 : values->errors[i].number;
    }
    return history;
}

static void remember(counter_history *history, const counter_values *values)
{
    history->were_zero = 0;
    for (unsigned i = 0; i < ERROR_COUNTERS; i++) {
        history->were_zero |= (unsigned)!history->last[i] << i;
        history->last[i] = values->errors[i].number;
    }
    history->packets = values->xmit_packets.number;
    history->readings++;
}

void learn_counters(const sighting *seen)
{
    const counter_values *values = &seen->mad->values->counters;
    bool extended = seen->mad->kind == ATTRIBUTE_COUNTERS_EXTENDED;
    unsigned number = port_described(seen);
    fabric_port *port = node_port(seen->node, number == NO_PORT ? 0 : number);

    if (!port->counters[extended])
        port->counters[extended] = start_history(port, values, extended);

    counter_history *history = port->counters[extended];
    /* With no GUID, a packet count that fell may be another fabric's port at the same LID. */
    bool same_port = seen->node->identified || values->xmit_packets.number >= history->packets;
    if (history->readings && seen->method != METHOD_SET && same_port && add_rise(history, values))
        report_rise(seen, port, history);
    remember(history, values);
    if (!extended && number != ALL_PORTS)
        check_saturated(seen, port, values);
}

unsigned port_counter_readings(const fabric_port *port)
{
    unsigned most = 0;

    for (size_t extended = 0; extended < G_N_ELEMENTS(port->counters); extended++) {
        const counter_history *own = port->counters[extended];
        const counter_history *sum = sum_history(port->node, extended);
        most = MAX(most, MAX(own ? own->readings : 0, sum ? sum->readings : 0));
    }
    return most;
}
