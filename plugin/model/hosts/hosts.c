/* Where calls happen: hosts, processes, contexts, and what is known of each adapter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "model/objects/objects.h"

#include "base/keymap.h"

#include <string.h>

#define MAX_NAME_LENGTH 255

static struct {
    wmem_tree_t *hosts;
    keymap *processes; /* host, process, pid */
    keymap *contexts;  /* process, context */
    keymap *opens;     /* host, context: finds what a child of fork() inherited */
    keymap *ports;     /* device, port number */
    keymap *gids;      /* port, index */
    uint32_t count;    /* gives each place its number */
} places;

void places_reset(void)
{
    wmem_allocator_t *scope = wmem_file_scope();

    places.hosts = wmem_tree_new(scope);
    places.processes = keymap_new(scope);
    places.contexts = keymap_new(scope);
    places.opens = keymap_new(scope);
    places.ports = keymap_new(scope);
    places.gids = keymap_new(scope);
    places.count = 0;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* One record's name is repeated for many later ones, so its length must not be the capture's
 * to choose. The kernel allows 63 bytes for a device and 15 for a program. */
static const char *keep_name(const char *name)
{
    const char *end = g_utf8_offset_to_pointer(name, MIN(g_utf8_strlen(name, -1), MAX_NAME_LENGTH));

    return wmem_strndup(wmem_file_scope(), name, (size_t)(end - name));
}

verbs_host *places_host(const verbs_call *call)
{
    wmem_allocator_t *scope = wmem_file_scope();
    const char *name = or_empty(call->host);
    verbs_host *host = wmem_tree_lookup_string(places.hosts, name, 0);

    if (!host) {
        host = wmem_new(scope, verbs_host);
        *host =
            (verbs_host){wmem_strdup(scope, name), ++places.count, .devices = wmem_tree_new(scope)};
        wmem_tree_insert_string(places.hosts, name, host, 0);
    }
    return host;
}

static verbs_process *process_of(verbs_host *host, const verbs_call *call)
{
    const map_key *key = KEY(host->number, call->process, call->pid);
    verbs_process *process = keymap_get(places.processes, key);

    if (!process) {
        process = wmem_new(wmem_file_scope(), verbs_process);
        *process = (verbs_process){host, keep_name(or_empty(call->program)), ++places.count,
                                   call->pid, call->process};
        keymap_put(places.processes, key, process);
    }
    return process;
}

static verbs_device *device_of(verbs_host *host, const verbs_call *call)
{
    const char *name = or_empty(call->device_name);
    verbs_device *device = wmem_tree_lookup_string(host->devices, name, 0);

    if (!device) {
        device = wmem_new(wmem_file_scope(), verbs_device);
        *device = (verbs_device){keep_name(name), .number = ++places.count};
        wmem_tree_insert_string(host->devices, name, device, 0);
    }
    return device;
}

static verbs_context *context_of(verbs_process *process, const verbs_call *call)
{
    const map_key *key = KEY(process->number, call->context);
    const map_key *open = KEY(process->host->number, call->context);
    verbs_context *context = keymap_get(places.contexts, key);

    if (context)
        return context;
    verbs_device *device = device_of(process->host, call);
    if (call->verb != VERB_PROBE && call->verb != VERB_GET_CONTEXT)
        context = keymap_get(places.opens, open);
    if (!context || context->device != device) {
        context = wmem_new(wmem_file_scope(), verbs_context);
        *context = (verbs_context){process, device, .number = ++places.count};
        keymap_put(places.opens, open, context);
    }
    keymap_put(places.contexts, key, context);
    return context;
}

void places_locate(const verbs_step *step)
{
    verbs_process *process = process_of(places_host(step->call), step->call);

    step->frame->process = process;
    step->frame->context = context_of(process, step->call);
    if (step->call->driver)
        step->frame->context->driver = step->call->driver;
}

const verbs_port *places_port(const verbs_device *device, uint64_t port_num)
{
    return keymap_get(places.ports, KEY(device->number, port_num));
}

static verbs_port *port_of(const verbs_device *device, uint64_t port_num)
{
    const map_key *key = KEY(device->number, port_num);
    verbs_port *port = keymap_get(places.ports, key);

    if (!port) {
        port = wmem_new0(wmem_file_scope(), verbs_port);
        port->number = ++places.count;
        keymap_put(places.ports, key, port);
    }
    return port;
}

const verbs_gid_slot *places_gid(const verbs_port *port, uint64_t index)
{
    const verbs_gid_slot *slot = port ? keymap_get(places.gids, KEY(port->number, index)) : NULL;

    return slot && slot->in > port->gids_changed_in ? slot : NULL;
}

/* With no entry, the slot is empty. */
static void learn_gid(const verbs_step *step, const field_value *port_num, const field_value *index,
                      const verbs_gid *entry)
{
    if (!port_num->seen || !index->seen || index->number >= VERBS_GID_INDEXES)
        return;

    const verbs_port *port = port_of(step->frame->context->device, port_num->number);
    const map_key *key = KEY(port->number, index->number);
    verbs_gid_slot *slot = keymap_get(places.gids, key);
    if (!slot) {
        slot = wmem_new(wmem_file_scope(), verbs_gid_slot);
        keymap_put(places.gids, key, slot);
    }
    *slot = (verbs_gid_slot){step->now, .empty = !entry};
    if (entry) {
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

static void learn_caps(const verbs_step *step, verbs_device *device)
{
    const verbs_device_caps *caps = &step->call->device;

    if (!caps->fw_ver.seen && !caps->num_comp_vectors.seen)
        return;
    if (!device->caps)
        device->caps = wmem_new0(wmem_file_scope(), verbs_device_caps);
    verbs_merge_caps(device->caps, caps);
    if (caps->fw_ver.seen)
        device->caps_in = step->now;
    if (caps->num_comp_vectors.seen)
        device->comp_vectors_in = step->now;
}

static void learn_port(const verbs_step *step, verbs_port *port)
{
    const verbs_port_caps *caps = &step->call->port;

    port->link_layer = verbs_fact_from(&caps->link_layer, step->now);
    port->flags = verbs_fact_from(&caps->flags, step->now);
    port->gid_tbl_len = verbs_fact_from(&caps->gid_tbl_len, step->now);
    /* A port that is down may report a placeholder. */
    port->active_mtu =
        verbs_fact_from(&caps->active_mtu, VALUE_IS(caps->state, PORT_DOWN) ? 0 : step->now);
}

void places_learn(const verbs_step *step)
{
    const verbs_call *call = step->call;
    verbs_device *device = step->frame->context->device;

    if (call->verb == VERB_QUERY_GID_ENTRY && call->error == ENODATA)
        learn_gid(step, &call->port_num, &call->gid_index, NULL);
    if (call->error)
        return;

    learn_caps(step, device);
    if (call->verb == VERB_QUERY_PORT && call->port_num.seen)
        learn_port(step, port_of(device, call->port_num.number));
    for (unsigned i = 0; i < call->gid_count; i++)
        learn_gid(step, &call->gids[i].port_num, &call->gids[i].gid_index, &call->gids[i]);
    if (VALUE_IS(call->async_event, EVENT_GID_CHANGE) && call->user_handle.seen)
        port_of(device, call->user_handle.number)->gids_changed_in = step->now;
    if (call->verb == VERB_CREATE && call->qp.qp_type.seen && call->qp.qp_type.number <= QPT_UD) {
        uint32_t *largest = &device->largest_inline[call->qp.qp_type.number];
        *largest = MAX(*largest, (uint32_t)call->qp.max_inline_data.number);
    }
}
