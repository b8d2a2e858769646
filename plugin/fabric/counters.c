/* Findings from a port's error counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include <inttypes.h>

typedef struct counter_history {
    uint64_t last[ERROR_COUNTERS];
    uint64_t rise[ERROR_COUNTERS]; /* over all readings, through resets */
    uint64_t packets;
    unsigned readings;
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

unsigned port_counter_readings(const fabric_port *port)
{
    return MAX(port->counters[0] ? port->counters[0]->readings : 0,
               port->counters[1] ? port->counters[1]->readings : 0);
}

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
        finding_raise(seen, FINDING_SATURATED, port, port->peer, wmem_strbuf_finalize(text));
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
    finding_raise(seen, FINDING_RISING, port, port->peer, wmem_strbuf_finalize(text));
}

void learn_counters(const sighting *seen)
{
    const counter_values *values = &seen->mad->values->counters;
    bool extended = seen->mad->kind == ATTRIBUTE_COUNTERS_EXTENDED;
    unsigned number = port_described(seen);
    fabric_port *port = node_port(seen->node, number == NO_PORT ? 0 : number);
    counter_history *history = port->counters[extended];

    if (!history)
        history = port->counters[extended] = wmem_new0(wmem_file_scope(), counter_history);
    /* With no GUID, a packet count that fell may be another fabric's port at the same LID. */
    bool same_port = seen->node->identified || values->xmit_packets.number >= history->packets;
    if (history->readings++ && seen->method != METHOD_SET && same_port && add_rise(history, values))
        report_rise(seen, port, history);
    for (unsigned i = 0; i < ERROR_COUNTERS; i++)
        history->last[i] = values->errors[i].number;
    history->packets = values->xmit_packets.number;
    if (!extended)
        check_saturated(seen, port, values);
}
