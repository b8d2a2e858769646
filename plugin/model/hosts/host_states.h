/* What rdmadump read of each host from outside the program: adapters, ports, and processes.
 *
 * The state is read when a recording starts and when it ends, so a port has a first and a latest
 * reading. During the first pass, the latest is the latest so far. Everything lasts as long as the
 * file, and members named `in` or `..._in` are frame numbers, with 0 for "not in this capture".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOST_STATES_H
#define RDMASHARK_HOST_STATES_H

#include "dissect/host/host_summary.h"

typedef struct host_state_model host_state_model;
typedef struct host_state host_state;
typedef struct adapter_state adapter_state;

typedef struct {
    uint32_t in;
    port_facts facts;
} port_reading;

typedef struct {
    uint32_t in;
    uint32_t type; /* enum ib_event_type */
} port_event;

typedef struct {
    const adapter_state *adapter;
    uint32_t number;
    /* The same while there is one reading. Both are NULL if only events told of the port. */
    const port_reading *first, *latest;
    wmem_array_t *events; /* of port_event, in order */
} port_state;

struct adapter_state {
    const host_state *host;
    const char *name;
    uint32_t in;
    adapter_facts facts; /* from the first reading that has its limits, or else the first */
    uint32_t fatal_in;   /* its DEVICE_FATAL event */
    wmem_array_t *ports; /* of port_state * */
};

typedef struct {
    const host_state *host;
    const char *program;
    uint32_t pid;
    uint64_t id; /* as in verbs_call.process; 0 for a command that made no call */
    uint32_t in;
    process_facts facts;
    uint32_t exit_in; /* that frame's time is when the recorder noticed, which is a little late */
    exit_facts exit;
} process_state;

typedef struct {
    const adapter_state *adapter;
    const char *program; /* "" for the kernel's own */
    uint32_t pid;
    uint32_t in;
    live_qp_facts facts;
} live_qp;

struct host_state {
    const char *name;
    uint32_t number;
    uint32_t in; /* its first reading; 0 if only its processes were recorded */
    system_facts facts;
    wmem_array_t *adapters;  /* of adapter_state * */
    wmem_array_t *processes; /* of process_state * */
};

host_state_model *host_states_new(wmem_allocator_t *scope);
/* Takes in a record on the first pass. Its texts and arrays must be in the model's scope. */
void host_states_learn(host_state_model *model, const host_record *record, uint32_t frame);

/* In the order in which the capture shows them. */
unsigned host_states_count(const host_state_model *model);
const host_state *host_states_at(const host_state_model *model, unsigned index);
unsigned host_states_qp_count(const host_state_model *model);
const live_qp *host_states_qp_at(const host_state_model *model, unsigned index);

/* These take the names and numbers of a verbs_call, and return NULL for what was not recorded. */
const host_state *host_state_of(const host_state_model *model, const char *host);
const adapter_state *adapter_state_of(const host_state_model *model, const char *host,
                                      const char *device);
const port_state *port_state_of(const host_state_model *model, const char *host, const char *device,
                                uint32_t port);
const process_state *process_state_of(const host_state_model *model, const char *host, uint32_t pid,
                                      uint64_t id);

/* NULL for an entry that is not listed. */
const gid_facts *port_gid(const port_facts *port, uint32_t index);
const pkey_facts *port_pkey(const port_facts *port, uint32_t index);
const counter_facts *port_counter(const port_facts *port, const char *name);

/* By how much a counter rose from the first reading to the latest. Counters belong to the port, so
 * other programs move them too. False without two readings of it, or if it fell. */
bool port_counter_rise(const port_state *port, const char *name, uint64_t *rise);

/* "exited with status 1", "was killed by SIGKILL" or "ended". */
const char *process_end_text(wmem_allocator_t *scope, const process_state *process);

static inline bool process_failed(const process_state *process)
{
    return process->exit.signal.seen || process->exit.status.number != 0;
}

#endif
