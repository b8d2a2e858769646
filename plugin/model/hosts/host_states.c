/* Keeps the records of each host's state, and finds them again by name.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_states.h"

#include "abi/signals.h"
#include "abi/verbs_abi.h"
#include "base/keymap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct host_state_model {
    wmem_allocator_t *scope;
    wmem_array_t *hosts; /* of host_state * */
    wmem_array_t *qps;   /* of live_qp * */
    wmem_map_t *hosts_by_name;
    wmem_map_t *device_numbers; /* numbers the names of adapters, for the keys below */
    keymap *adapters;           /* host, device name */
    keymap *ports;              /* adapter, port */
    keymap *processes;          /* host, pid, process */
};

host_state_model *host_states_new(wmem_allocator_t *scope)
{
    host_state_model *model = wmem_new(scope, host_state_model);

    *model = (host_state_model){
        .scope = scope,
        .hosts = wmem_array_new(scope, sizeof(host_state *)),
        .qps = wmem_array_new(scope, sizeof(live_qp *)),
        .hosts_by_name = wmem_map_new(scope, wmem_str_hash, g_str_equal),
        .device_numbers = wmem_map_new(scope, wmem_str_hash, g_str_equal),
        .adapters = keymap_new(scope),
        .ports = keymap_new(scope),
        .processes = keymap_new(scope),
    };
    return model;
}

unsigned host_states_count(const host_state_model *model)
{
    return wmem_array_get_count(model->hosts);
}

const host_state *host_states_at(const host_state_model *model, unsigned index)
{
    return *(host_state **)wmem_array_index(model->hosts, index);
}

unsigned host_states_qp_count(const host_state_model *model)
{
    return wmem_array_get_count(model->qps);
}

const live_qp *host_states_qp_at(const host_state_model *model, unsigned index)
{
    return *(live_qp **)wmem_array_index(model->qps, index);
}

const host_state *host_state_of(const host_state_model *model, const char *host)
{
    return wmem_map_lookup(model->hosts_by_name, host ? host : "");
}

/* 0 for a name that no adapter has. */
static unsigned device_number(const host_state_model *model, const char *device)
{
    return GPOINTER_TO_UINT(wmem_map_lookup(model->device_numbers, device ? device : ""));
}

const adapter_state *adapter_state_of(const host_state_model *model, const char *host,
                                      const char *device)
{
    const host_state *owner = host_state_of(model, host);

    return owner ? keymap_get(model->adapters, KEY(owner->number, device_number(model, device)))
                 : NULL;
}

const port_state *port_state_of(const host_state_model *model, const char *host, const char *device,
                                uint32_t port)
{
    return keymap_get(model->ports, KEY((uintptr_t)adapter_state_of(model, host, device), port));
}

const process_state *process_state_of(const host_state_model *model, const char *host, uint32_t pid,
                                      uint64_t id)
{
    const host_state *owner = host_state_of(model, host);

    return owner ? keymap_get(model->processes, KEY(owner->number, pid, id)) : NULL;
}

static host_state *need_host(host_state_model *model, const char *name)
{
    host_state *host = wmem_map_lookup(model->hosts_by_name, name);

    if (host)
        return host;
    host = wmem_new(model->scope, host_state);
    *host = (host_state){name, host_states_count(model),
                         .adapters = wmem_array_new(model->scope, sizeof(adapter_state *)),
                         .processes = wmem_array_new(model->scope, sizeof(process_state *))};
    wmem_map_insert(model->hosts_by_name, name, host);
    wmem_array_append_one(model->hosts, host);
    return host;
}

static adapter_state *need_adapter(host_state_model *model, host_state *host, const char *name)
{
    if (!device_number(model, name))
        wmem_map_insert(model->device_numbers, name,
                        GUINT_TO_POINTER(wmem_map_size(model->device_numbers) + 1));

    const map_key *key = KEY(host->number, device_number(model, name));
    adapter_state *adapter = keymap_get(model->adapters, key);
    if (adapter)
        return adapter;
    adapter = wmem_new(model->scope, adapter_state);
    *adapter =
        (adapter_state){host, name, .ports = wmem_array_new(model->scope, sizeof(port_state *))};
    keymap_put(model->adapters, key, adapter);
    wmem_array_append_one(host->adapters, adapter);
    return adapter;
}

static port_state *need_port(host_state_model *model, adapter_state *adapter, uint32_t number)
{
    const map_key *key = KEY((uintptr_t)adapter, number);
    port_state *port = keymap_get(model->ports, key);

    if (port)
        return port;
    port = wmem_new(model->scope, port_state);
    *port =
        (port_state){adapter, number, .events = wmem_array_new(model->scope, sizeof(port_event))};
    keymap_put(model->ports, key, port);
    wmem_array_append_one(adapter->ports, port);
    return port;
}

static process_state *need_process(host_state_model *model, host_state *host,
                                   const host_record *record)
{
    const map_key *key = KEY(host->number, record->pid, record->process);
    process_state *process = keymap_get(model->processes, key);

    if (process)
        return process;
    process = wmem_new(model->scope, process_state);
    *process = (process_state){host, record->program, record->pid, .id = record->process};
    keymap_put(model->processes, key, process);
    wmem_array_append_one(host->processes, process);
    return process;
}

static void learn_adapter(adapter_state *adapter, const adapter_facts *facts, uint32_t frame)
{
    if (adapter->in && (adapter->facts.caps.max_qp.seen || !facts->caps.max_qp.seen))
        return;
    adapter->in = frame;
    adapter->facts = *facts;
}

static void learn_port(host_state_model *model, adapter_state *adapter, const port_facts *facts,
                       uint32_t frame)
{
    if (!facts->number.seen)
        return;

    port_state *port = need_port(model, adapter, (uint32_t)facts->number.number);
    port_reading *reading = wmem_new(model->scope, port_reading);
    *reading = (port_reading){frame, *facts};
    port->latest = reading;
    if (!port->first)
        port->first = reading;
}

static void learn_event(host_state_model *model, adapter_state *adapter, const event_facts *facts,
                        uint32_t frame)
{
    port_event event = {frame, (uint32_t)facts->type.number};

    if (!facts->type.seen)
        return;
    if (facts->port.seen)
        wmem_array_append_one(need_port(model, adapter, (uint32_t)facts->port.number)->events,
                              event);
    else if (event.type == EVENT_DEVICE_FATAL && !adapter->fatal_in)
        adapter->fatal_in = frame;
}

static void learn_qp(host_state_model *model, const adapter_state *adapter,
                     const host_record *record, uint32_t frame)
{
    if (!record->qp.qpn.seen)
        return;

    live_qp *qp = wmem_new(model->scope, live_qp);
    *qp = (live_qp){adapter, record->program, record->pid, frame, record->qp};
    wmem_array_append_one(model->qps, qp);
}

void host_states_learn(host_state_model *model, const host_record *record, uint32_t frame)
{
    host_state *host = need_host(model, record->host);
    process_state *process;

    switch (record->kind) {
    case RECORD_SYSTEM:
        if (!host->in) {
            host->in = frame;
            host->facts = record->system;
        }
        break;
    case RECORD_ADAPTER:
        learn_adapter(need_adapter(model, host, record->device), &record->adapter, frame);
        break;
    case RECORD_PORT_STATE:
        learn_port(model, need_adapter(model, host, record->device), &record->port, frame);
        break;
    case RECORD_PORT_EVENT:
        learn_event(model, need_adapter(model, host, record->device), &record->event, frame);
        break;
    case RECORD_LIVE_QP:
        learn_qp(model, need_adapter(model, host, record->device), record, frame);
        break;
    case RECORD_PROCESS:
        process = need_process(model, host, record);
        process->in = frame;
        process->facts = record->started;
        break;
    case RECORD_EXIT:
        process = need_process(model, host, record);
        process->exit_in = frame;
        process->exit = record->exit;
        break;
    default:
        break;
    }
}

/* Both kinds of entry start with their index. */
static int compare_index(const void *wanted, const void *entry)
{
    uint32_t a = *(const uint32_t *)wanted;
    uint32_t b = *(const uint32_t *)entry;

    return (a > b) - (a < b);
}

const gid_facts *port_gid(const port_facts *port, uint32_t index)
{
    if (!port->gid_count)
        return NULL;
    return bsearch(&index, port->gids, port->gid_count, sizeof *port->gids, compare_index);
}

const pkey_facts *port_pkey(const port_facts *port, uint32_t index)
{
    if (!port->pkey_count)
        return NULL;
    return bsearch(&index, port->pkeys, port->pkey_count, sizeof *port->pkeys, compare_index);
}

const counter_facts *port_counter(const port_facts *port, const char *name)
{
    for (unsigned i = 0; i < port->counter_count; i++) {
        if (strcmp(port->counters[i].name, name) == 0)
            return &port->counters[i];
    }
    return NULL;
}

bool port_counter_rise(const port_state *port, const char *name, uint64_t *rise)
{
    if (!port || port->first == port->latest)
        return false;

    const counter_facts *before = port_counter(&port->first->facts, name);
    const counter_facts *after = port_counter(&port->latest->facts, name);
    if (!before || !after || after->value < before->value)
        return false;
    *rise = after->value - before->value;
    return true;
}

const char *process_end_text(wmem_allocator_t *scope, const process_state *process)
{
    const exit_facts *end = &process->exit;

    if (end->signal.seen && signal_name(end->signal.number))
        return wmem_strdup_printf(scope, "was killed by %s", signal_name(end->signal.number));
    if (end->signal.seen)
        return wmem_strdup_printf(scope, "was killed by signal %" PRIu64, end->signal.number);
    if (end->status.seen)
        return wmem_strdup_printf(scope, "exited with status %" PRIu64, end->status.number);
    return "ended";
}
