/* Follows each port's error counters from reading to reading.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "counters.h"

#include "learn.h"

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

static counter_history *sum_history(const fabric_node *node, bool extended)
{
    const fabric_port *sum = node_find_port(node, ALL_PORTS);

    return sum ? sum->counters[extended] : NULL;
}

/* ibqueryerrors reads a switch's ports one by one only when their sum shows errors. A counter
 * whose sum was 0 at the reading before was then 0 on this port too. */
static counter_history *start_history(wmem_allocator_t *scope, const fabric_port *port,
                                      const counter_values *values, bool extended)
{
    counter_history *history = wmem_new0(scope, counter_history);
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

static void learn_reading(const mad_update *update)
{
    const counter_values *values = &update->mad->values->counters;
    bool extended = update->mad->kind == ATTRIBUTE_COUNTERS_EXTENDED;
    unsigned number = port_described(update);
    fabric_port *port = node_port(update->fabric, update->node, number == NO_PORT ? 0 : number);

    if (!port->counters[extended])
        port->counters[extended] = start_history(update->fabric->scope, port, values, extended);

    counter_history *history = port->counters[extended];
    /* With no GUID, a packet count that fell may be another fabric's port at the same LID. */
    bool same_port = update->node->identified || values->xmit_packets.number >= history->packets;
    bool rose =
        history->readings && update->method != METHOD_SET && same_port && add_rise(history, values);

    remember(history, values);
    change_add(update, &(fabric_change){CHANGE_COUNTERS_READ, port, .rose = rose});
}

void learn_counters(const mad_update *update)
{
    const mad_summary *mad = update->mad;

    if ((mad->kind == ATTRIBUTE_COUNTERS || mad->kind == ATTRIBUTE_COUNTERS_EXTENDED) &&
        mad->role == ROLE_RESPONSE && mad->values && update->node && !update->served)
        learn_reading(update);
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
