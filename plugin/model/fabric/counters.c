/* Follows each port's counters from reading to reading.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "counters.h"

#include "learn.h"

static port_counters *counters_of(const mad_update *update, fabric_port *port)
{
    if (!port->counters)
        port->counters = wmem_new0(update->fabric->scope, port_counters);
    return port->counters;
}

/* The values of one series in one MAD. */
typedef struct {
    series_kind kind;
    unsigned count;
    uint64_t values[MAX(ERROR_COUNTERS, MAX_LANES)];
} counter_reading;

static counter_reading reading_from(series_kind kind, const field_value *values, unsigned count)
{
    counter_reading reading = {kind, count, {0}};

    for (unsigned i = 0; i < count; i++)
        reading.values[i] = values[i].number;
    return reading;
}

static bool is_all_zero(const counter_reading *reading)
{
    for (unsigned i = 0; i < reading->count; i++) {
        if (reading->values[i])
            return false;
    }
    return true;
}

/* ibqueryerrors reads a switch's ports one by one only when their sum shows errors. So a port that
 * is read for the first time may have a past: where the sum was once 0, so was the port. */
static void start_from_sum(counter_series *series, const fabric_port *port,
                           const counter_reading *reading)
{
    const fabric_port *sum = node_find_port(port->node, ALL_PORTS);
    const counter_series *sums = sum && sum->counters ? sum->counters->series[reading->kind] : NULL;

    if (sum == port || !sums || (sums->readings < 2 && sums->tracks))
        return;
    series->first = sums->first;
    series->readings = 1;
    for (unsigned i = 0; series->tracks && sums->tracks && i < reading->count; i++) {
        if (!sums->tracks[i].was_zero)
            series->tracks[i].last = reading->values[i];
    }
}

/* The same holds for a port that was read before, which is how a clear of the switch shows. */
static void spread_zeros(const fabric_node *node, const counter_reading *sum)
{
    for (unsigned p = 0; p < node->ports_used; p++) {
        const port_counters *counters = node->ports[p]->counters;
        const counter_series *series = counters ? counters->series[sum->kind] : NULL;

        for (unsigned i = 0; series && series->tracks && i < sum->count; i++) {
            if (!sum->values[i])
                series->tracks[i].last = 0;
        }
    }
}

/* A counter falls only when it is cleared, so all of a lower value is new. That does not hold for a
 * sum, which falls when any one port is cleared. */
static uint64_t rise_to(const counter_track *track, uint64_t value, bool is_sum)
{
    if (value >= track->last)
        return value - track->last;
    return is_sum ? 0 : value;
}

/* Returns whether any counter rose. Without `continues`, the last reading may be another port's. */
static bool add_reading(const mad_update *update, fabric_port *port, const counter_reading *reading,
                        bool continues)
{
    wmem_allocator_t *scope = update->fabric->scope;
    counter_series **slot = &counters_of(update, port)->series[reading->kind];
    counter_series *series = *slot ? *slot : (*slot = wmem_new0(scope, counter_series));
    bool is_sum = port->number == ALL_PORTS;
    bool rose = false;

    if (!series->tracks && !is_all_zero(reading)) {
        series->tracks = wmem_alloc0_array(scope, counter_track, reading->count);
        for (unsigned i = 0; i < reading->count; i++)
            series->tracks[i].was_zero = series->readings > 0;
    }
    if (!series->readings) {
        series->first = update->now;
        start_from_sum(series, port, reading);
    }
    for (unsigned i = 0; series->tracks && i < reading->count; i++) {
        counter_track *track = &series->tracks[i];
        uint64_t value = reading->values[i];
        uint64_t rise = series->readings && continues ? rise_to(track, value, is_sum) : 0;

        if (rise) {
            track->rise += MIN(rise, UINT64_MAX - track->rise);
            track->rose_in = update->now.frame;
            rose = true;
        }
        if (value > track->peak) {
            track->peak = value;
            track->peak_in = update->now.frame;
        }
        track->cleared |= rise && value < track->last;
        track->was_zero |= !value;
        track->last = value;
    }
    series->latest = update->now;
    series->readings++;
    if (is_sum)
        spread_zeros(port->node, reading);
    return rose;
}

static fabric_port *port_selected(const mad_update *update)
{
    unsigned number = (unsigned)update->mad->port_select.number;
    uint8_t type = update->node->type;

    /* On an adapter, 0 stands for the port that the MAD arrives by. */
    if (number == 0 && type != NODE_SWITCH && type != NODE_UNKNOWN && update->entry != NO_PORT)
        number = update->entry;
    return node_port(update->fabric, update->node, number);
}

static void learn_errors(const mad_update *update)
{
    const counter_values *values = &update->mad->values->counters;
    bool wide = update->mad->kind == ATTRIBUTE_COUNTERS_EXTENDED;
    const counter_support *support = counter_support_of(update);

    if (wide && support && !support->wide)
        return;

    fabric_port *port = port_selected(update);
    port_counters *counters = counters_of(update, port);
    /* With no GUID, a packet count that fell may be another fabric's port at the same LID. The
     * narrow count stops at its highest value, so the wide one is compared only that far. */
    uint64_t packets = MIN(values->xmit_packets.number, UINT32_MAX);
    bool continues = update->node->identified || packets >= counters->packets;
    counter_reading errors =
        reading_from(wide ? SERIES_WIDE_ERRORS : SERIES_ERRORS, values->errors, ERROR_COUNTERS);
    counter_reading wait =
        reading_from(wide ? SERIES_WIDE_WAIT : SERIES_WAIT, &values->xmit_wait, 1);

    counters->packets = packets;
    counters->wide_advertised |= support && support->wide;
    if (!support || support->xmit_wait)
        add_reading(update, port, &wait, continues);
    change_add(update, &(fabric_change){CHANGE_COUNTERS_READ, port,
                                        .rose = add_reading(update, port, &errors, continues)});
}

/* What one form of the attribute counts is reserved, and so 0, in the other. */
static void learn_fec(const mad_update *update)
{
    const fec_values *values = &update->mad->values->fec;
    fabric_port *port = port_selected(update);
    counter_reading corrected = {SERIES_CORRECTED, MAX_LANES, {0}};
    counter_reading lost = reading_from(SERIES_UNCORRECTABLE, &values->uncorrectable_blocks, 1);

    for (size_t lane = 0; lane < MAX_LANES; lane++) {
        corrected.values[lane] = array_item(&values->corrected_lanes, 4, lane);
        lost.values[0] += array_item(&values->uncorrectable_lanes, 4, lane);
    }
    add_reading(update, port, &corrected, true);
    change_add(update, &(fabric_change){CHANGE_COUNTERS_READ, port,
                                        .rose = add_reading(update, port, &lost, true)});
}

static void learn_discards(const mad_update *update)
{
    counter_reading reading =
        reading_from(SERIES_DISCARDS, update->mad->values->discards.discards, DISCARD_REASONS);

    add_reading(update, port_selected(update), &reading, true);
}

/* Nearly every PortInfo has no violations, so a port gets the series only with its first. */
static void learn_violations(const mad_update *update)
{
    const port_values *values = &update->mad->values->port;
    counter_reading reading = {SERIES_KEYS,
                               KEY_KINDS,
                               {[KEY_M] = values->m_key_violations.number,
                                [KEY_P] = values->p_key_violations.number,
                                [KEY_Q] = values->q_key_violations.number}};
    fabric_port *port = port_just_read(update);

    if (!port)
        return;
    if (!port_counter_of(port, SERIES_KEYS, 0).series->readings) {
        if (is_all_zero(&reading))
            return;
        if (port->readings > 1)
            add_reading(update, port, &(counter_reading){SERIES_KEYS, KEY_KINDS, {0}}, true);
    }
    add_reading(update, port, &reading, true);
}

void learn_counters(const mad_update *update)
{
    const mad_summary *mad = update->mad;

    if (update->record || update->served)
        return;
    learn_counter_agents(update);
    if (mad->role != ROLE_RESPONSE || !mad->values || !update->node)
        return;
    if (mad->kind == ATTRIBUTE_COUNTERS || mad->kind == ATTRIBUTE_COUNTERS_EXTENDED)
        learn_errors(update);
    else if (mad->kind == ATTRIBUTE_FEC_COUNTERS)
        learn_fec(update);
    else if (mad->kind == ATTRIBUTE_DISCARD_DETAILS)
        learn_discards(update);
    else if (mad->kind == ATTRIBUTE_PORT_INFO)
        learn_violations(update);
}
