/* What is known of ports' counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_COUNTERS_H
#define RDMASHARK_COUNTERS_H

#include "subnets.h"

/* One counter, from reading to reading. */
typedef struct {
    uint64_t last, peak;
    uint64_t rise;             /* over all readings, through clears */
    uint32_t peak_in, rose_in; /* the first frame with the peak, and the last with a rise */
    bool cleared;              /* it was seen to fall, so `rise` may be too low */
    bool was_zero;             /* at some reading */
} counter_track;

/* Counters that are read together. */
typedef struct {
    moment first, latest;
    unsigned readings;
    counter_track *tracks; /* NULL while every one has always been 0 */
} counter_series;

typedef enum {
    SERIES_ERRORS,      /* PortCounters, by error_counter */
    SERIES_WIDE_ERRORS, /* the same in PortCountersExtended */
    SERIES_WAIT,
    SERIES_WIDE_WAIT,
    SERIES_UNCORRECTABLE, /* blocks that FEC could not repair */
    SERIES_CORRECTED,     /* what it did repair, by lane */
    SERIES_DISCARDS,      /* by discard_reason */
    SERIES_KEYS,          /* by key_kind */
    SERIES_KINDS,
} series_kind;

typedef enum {
    KEY_M,
    KEY_P,
    KEY_Q,
    KEY_KINDS
} key_kind;

/* Those of PortCounters, and then one more. */
#define COUNTER_UNCORRECTABLE ERROR_COUNTERS
#define ALL_ERRORS (ERROR_COUNTERS + 1)

typedef struct port_counters {
    counter_series *series[SERIES_KINDS]; /* NULL until read */
    uint64_t packets;
    bool wide_advertised;
} port_counters;

/* A counter with its series. Both are all zeros for one that was not read. */
typedef struct {
    const counter_series *series;
    const counter_track *track;
    bool saturated; /* it has stopped at its highest value */
} port_counter;

/* A node's performance agent, which is what answers for its counters. */
typedef struct {
    const fabric_subnet *subnet; /* from which it was asked */
    unsigned lost;               /* tries that had no answer */
    moment failed;               /* the last sign of one, or the last refusal */
    uint16_t status;             /* of the last refusal */
    moment answered;             /* with counters */
} counter_agent;

/* Traps for packets with one kind of wrong key, from one sender to one port. */
typedef struct {
    key_kind kind;
    const fabric_subnet *subnet;
    uint16_t sender, reporter; /* LIDs */
    field_value key;           /* the last; only its number and `seen` hold */
    uint64_t count;
    uint32_t frame;
} key_trap;

/* "SymbolErrorCounter" */
const char *error_counter_name(unsigned which);

port_counter port_counter_of(const fabric_port *port, series_kind kind, unsigned index);
/* `which` is below ALL_ERRORS. These two choose between a counter's two widths. */
port_counter port_error(const fabric_port *port, unsigned which);
port_counter port_wait(const fabric_port *port);
/* From the first reading to the last. */
double counter_seconds(port_counter counter);

/* How often the error counters were read, on the port or as its switch's sum. */
unsigned port_counter_readings(const fabric_port *port);
/* How often LinkDownedCounter rose. `frame`, which may be NULL, gets the last that showed it. */
uint64_t port_link_downs(const fabric_port *port, uint32_t *frame);
/* NULL unless a query of the node's counters has failed. */
const counter_agent *node_counter_agent(const fabric_model *fabric, const fabric_node *node);

/* Of key_trap *. */
wmem_array_t *fabric_key_traps(const fabric_model *fabric);

#endif
