/* Where calls happen: hosts, processes, contexts, and what is known of each adapter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "hosts.h"

#include "base/keymap.h"

#include <string.h>

#define MAX_NAME_LENGTH 255

struct host_model {
    wmem_allocator_t *scope;
    wmem_tree_t *by_name;
    keymap *processes; /* host, process, pid */
    keymap *contexts;  /* process, context */
    keymap *opens;     /* host, context: finds what a child of fork() inherited */
    keymap *ports;     /* device, port number */
    keymap *gids;      /* port, index */
    uint32_t count;    /* the last `number` given out */
};

host_model *host_model_new(wmem_allocator_t *scope)
{
    host_model *hosts = wmem_new(scope, host_model);

    *hosts = (host_model){scope,
                          wmem_tree_new(scope),
                          keymap_new(scope),
                          keymap_new(scope),
                          keymap_new(scope),
                          keymap_new(scope),
                          .gids = keymap_new(scope)};
    return hosts;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* One record's name is repeated for many later ones, so its length must not be the capture's
 * to choose. The kernel allows 63 bytes for a device and 15 for a program. */
static const char *keep_name(const host_model *hosts, const char *name)
{
    const char *end = g_utf8_offset_to_pointer(name, MIN(g_utf8_strlen(name, -1), MAX_NAME_LENGTH));

    return wmem_strndup(hosts->scope, name, (size_t)(end - name));
}

verbs_host *hosts_add_host(host_model *hosts, const char *given_name)
{
    wmem_allocator_t *scope = hosts->scope;
    const char *name = or_empty(given_name);
    verbs_host *host = wmem_tree_lookup_string(hosts->by_name, name, 0);

    if (!host) {
        host = wmem_new(scope, verbs_host);
        *host =
            (verbs_host){wmem_strdup(scope, name), ++hosts->count, .devices = wmem_tree_new(scope)};
        wmem_tree_insert_string(hosts->by_name, name, host, 0);
    }
    return host;
}

verbs_process *hosts_add_process(host_model *hosts, verbs_host *host, uint64_t id, uint32_t pid,
                                 const char *program)
{
    /* The kernel's modules have only their names. */
    const map_key *key = KEY(host->number, id || pid ? id : g_str_hash(or_empty(program)), pid);
    verbs_process *process = keymap_get(hosts->processes, key);

    if (!process) {
        process = wmem_new(hosts->scope, verbs_process);
        *process = (verbs_process){host, keep_name(hosts, or_empty(program)), ++hosts->count, pid,
                                   .id = id};
        keymap_put(hosts->processes, key, process);
    }
    return process;
}

verbs_device *hosts_add_device(host_model *hosts, verbs_host *host, const char *given_name)
{
    const char *name = or_empty(given_name);
    verbs_device *device = wmem_tree_lookup_string(host->devices, name, 0);

    if (!device) {
        device = wmem_new(hosts->scope, verbs_device);
        *device = (verbs_device){keep_name(hosts, name), .number = ++hosts->count};
        wmem_tree_insert_string(host->devices, name, device, 0);
    }
    return device;
}

verbs_context *hosts_add_context(host_model *hosts, verbs_process *process, const verbs_call *call)
{
    const map_key *key = KEY(process->number, call->context);
    const map_key *open = KEY(process->host->number, call->context);
    verbs_context *context = keymap_get(hosts->contexts, key);

    if (context)
        return context;
    verbs_device *device = hosts_add_device(hosts, process->host, call->device_name);
    if (call->verb != VERB_PROBE && call->verb != VERB_GET_CONTEXT)
        context = keymap_get(hosts->opens, open);
    if (!context || context->device != device) {
        context = wmem_new(hosts->scope, verbs_context);
        *context = (verbs_context){process, device, .number = ++hosts->count};
        keymap_put(hosts->opens, open, context);
    }
    keymap_put(hosts->contexts, key, context);
    return context;
}

const verbs_port *hosts_port(const host_model *hosts, const verbs_device *device, uint64_t port_num)
{
    return keymap_get(hosts->ports, KEY(device->number, port_num));
}

static verbs_port *port_of(host_model *hosts, const verbs_device *device, uint64_t port_num)
{
    const map_key *key = KEY(device->number, port_num);
    verbs_port *port = keymap_get(hosts->ports, key);

    if (!port) {
        port = wmem_new0(hosts->scope, verbs_port);
        port->number = ++hosts->count;
        keymap_put(hosts->ports, key, port);
    }
    return port;
}

const verbs_gid_slot *hosts_last_gid(const host_model *hosts, const verbs_port *port,
                                     uint64_t index)
{
    return port ? keymap_get(hosts->gids, KEY(port->number, index)) : NULL;
}

const verbs_gid_slot *hosts_gid(const host_model *hosts, const verbs_port *port, uint64_t index)
{
    const verbs_gid_slot *slot = hosts_last_gid(hosts, port, index);

    return slot && slot->in > port->gids_changed_in ? slot : NULL;
}

/* With no entry, the slot is empty. */
static void learn_gid(host_model *hosts, const verbs_device *device, uint32_t now,
                      const field_value *port_num, const field_value *index, const verbs_gid *entry)
{
    if (!port_num->seen || !index->seen || index->number >= VERBS_GID_INDEXES)
        return;

    const verbs_port *port = port_of(hosts, device, port_num->number);
    const map_key *key = KEY(port->number, index->number);
    verbs_gid_slot *slot = keymap_get(hosts->gids, key);
    if (!slot) {
        slot = wmem_new0(hosts->scope, verbs_gid_slot);
        keymap_put(hosts->gids, key, slot);
    }
    slot->in = now;
    slot->empty = !entry;
    if (entry) {
        slot->held_in = now;
        slot->type = (uint32_t)entry->gid_type.number;
        memcpy(slot->gid, entry->gid, sizeof slot->gid);
    }
}

bool verbs_merge_caps(verbs_device_caps *into, const verbs_device_caps *from)
{
    bool any = false;

    /* The structure holds nothing but values. */
    for (size_t at = 0; at < sizeof *from; at += sizeof(field_value)) {
        const field_value *value = (const void *)((const char *)from + at);
        if (value->seen) {
            field_value kept = {value->number, .seen = true};
            memcpy((char *)into + at, &kept, sizeof kept);
            any = true;
        }
    }
    return any;
}

static void learn_caps(host_model *hosts, verbs_device *device, const verbs_device_caps *caps,
                       uint32_t now)
{
    if (!caps->fw_ver.seen && !caps->num_comp_vectors.seen)
        return;
    if (!device->caps)
        device->caps = wmem_new0(hosts->scope, verbs_device_caps);
    verbs_merge_caps(device->caps, caps);
    if (caps->fw_ver.seen)
        device->caps_in = now;
    if (caps->num_comp_vectors.seen)
        device->comp_vectors_in = now;
}

static void learn_port(verbs_port *port, const verbs_port_caps *caps, uint32_t now)
{
    port->state = verbs_fact_from(&caps->state, now);
    port->link_layer = verbs_fact_from(&caps->link_layer, now);
    port->lid = verbs_fact_from(&caps->lid, now);
    port->lmc = verbs_fact_from(&caps->lmc, now);
    port->flags = verbs_fact_from(&caps->flags, now);
    port->gid_tbl_len = verbs_fact_from(&caps->gid_tbl_len, now);
    /* A port that is down may report a placeholder. */
    port->active_mtu =
        verbs_fact_from(&caps->active_mtu, VALUE_IS(caps->state, PORT_DOWN) ? 0 : now);
}

static void learn_event(host_model *hosts, const verbs_device *device, uint64_t event,
                        uint64_t port_num, uint32_t now)
{
    if (event != EVENT_GID_CHANGE && event != EVENT_PORT_ERR && event != EVENT_PORT_ACTIVE)
        return;

    verbs_port *port = port_of(hosts, device, port_num);
    if (event != EVENT_GID_CHANGE) {
        port->state = (verbs_fact){event == EVENT_PORT_ERR ? PORT_DOWN : PORT_ACTIVE, now};
        return;
    }
    if (!port->gid_changes)
        port->gid_changes = wmem_array_new(hosts->scope, sizeof now);
    wmem_array_append_one(port->gid_changes, now);
    port->gids_changed_in = now;
}

void hosts_learn(host_model *hosts, verbs_device *device, const verbs_call *call, uint32_t now)
{
    if (call->verb == VERB_QUERY_GID_ENTRY && call->error == ENODATA)
        learn_gid(hosts, device, now, &call->port_num, &call->gid_index, NULL);
    if (call->error)
        return;

    learn_caps(hosts, device, &call->device, now);
    if (call->verb == VERB_QUERY_PORT && call->port_num.seen)
        learn_port(port_of(hosts, device, call->port_num.number), &call->port, now);
    for (unsigned i = 0; i < call->gid_count; i++)
        learn_gid(hosts, device, now, &call->gids[i].port_num, &call->gids[i].gid_index,
                  &call->gids[i]);
    if (call->async_event.seen && call->user_handle.seen)
        learn_event(hosts, device, call->async_event.number, call->user_handle.number, now);
    if (call->verb == VERB_CREATE && call->qp.qp_type.seen && call->qp.qp_type.number <= QPT_UD) {
        uint32_t *largest = &device->largest_inline[call->qp.qp_type.number];
        *largest = MAX(*largest, (uint32_t)call->qp.max_inline_data.number);
    }
}
