/* -z uverbs,devices: gathers each adapter's latest answers, and gives them as JSON.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_devices.h"

static void *create(wmem_allocator_t *scope)
{
    device_report *report = wmem_new(scope, device_report);

    *report = (device_report){scope, wmem_tree_new(scope), .by_number = wmem_tree_new(scope)};
    return report;
}

static adapter *adapter_of(device_report *report, const char *host, const verbs_device *device)
{
    adapter *found = wmem_tree_lookup32(report->by_number, device->number);

    if (!found) {
        char *key = g_strconcat(host, "\n", device->name, NULL);
        found = wmem_new(report->scope, adapter);
        *found = (adapter){host, wmem_strdup(report->scope, device->name),
                           .ports = wmem_tree_new(report->scope)};
        wmem_tree_insert32(report->by_number, device->number, found);
        wmem_tree_insert_string(report->by_name, key, found, 0);
        g_free(key);
        report->count++;
    }
    return found;
}

static port_summary *port_of(device_report *report, adapter *device, const field_value *number)
{
    port_summary *port = wmem_tree_lookup32(device->ports, (uint32_t)number->number);

    if (!port) {
        port = wmem_new(report->scope, port_summary);
        *port = (port_summary){(uint32_t)number->number, .gids = wmem_tree_new(report->scope)};
        wmem_tree_insert32(device->ports, port->number, port);
    }
    return port;
}

static void keep_gid(device_report *report, adapter *device, const verbs_gid *entry)
{
    wmem_tree_t *gids = port_of(report, device, &entry->port_num)->gids;
    verbs_gid *kept = wmem_tree_lookup32(gids, (uint32_t)entry->gid_index.number);

    if (!kept) {
        kept = wmem_new(report->scope, verbs_gid);
        wmem_tree_insert32(gids, (uint32_t)entry->gid_index.number, kept);
    }
    *kept = *entry;
}

static void packet(void *state, const uverbs_origin *origin, uint32_t frame_number _U_,
                   const verbs_tapped *tapped)
{
    device_report *report = state;
    const verbs_call *call = &tapped->call;

    if (call->rdma_cm || call->verb == VERB_CLOSE || call->incomplete ||
        tapped->frame->outcome != OUTCOME_SUCCEEDED)
        return;

    adapter *device = adapter_of(report, origin->host, tapped->frame->context->device);
    if (!device->driver && call->driver) {
        device->driver = wmem_strdup(report->scope, call->driver_name ? call->driver_name : "");
        device->caps.driver = (field_value){call->driver, .seen = true};
    }
    report->described += call->device.fw_ver.seen && !device->caps.fw_ver.seen;
    verbs_merge_caps(&device->caps, &call->device);
    if (call->verb == VERB_QUERY_PORT && call->port_num.seen) {
        verbs_port_caps *caps = &port_of(report, device, &call->port_num)->caps;
        *caps = call->port;
        /* The older member cannot hold XDR. */
        if (caps->active_speed_ex.number)
            caps->active_speed = caps->active_speed_ex;
    }
    for (unsigned i = 0; i < call->gid_count; i++) {
        if (call->gids[i].port_num.seen && call->gids[i].gid_index.seen)
            keep_gid(report, device, &call->gids[i]);
    }
}

static wmem_bool append_value(const void *key _U_, void *value, void *list)
{
    wmem_list_append(list, value);
    return false;
}

wmem_list_frame_t *values_in_order(wmem_allocator_t *scope, wmem_tree_t *tree)
{
    wmem_list_t *list = wmem_list_new(scope);

    wmem_tree_foreach(tree, append_value, list);
    return wmem_list_head(list);
}

const char *gid_type_name(wmem_allocator_t *scope, const verbs_gid *entry)
{
    /* The report has room to spell it out. */
    if (entry->gid_type.number == GID_TYPE_IB)
        return "InfiniBand";
    return verbs_name_in(scope, entry->gid_type.number, verbs_gid_type_names);
}

static void dump_port(json_dumper *json, wmem_allocator_t *scratch, const port_summary *port)
{
    json_dumper_begin_object(json);
    uverbs_json_number(json, "port", port->number);
    uverbs_attributes_dump(json, scratch, uverbs_port_attributes, &port->caps);
    uverbs_json_begin_array(json, "gids");
    FOR_EACH(verbs_gid, entry, values_in_order(scratch, port->gids))
    {
        json_dumper_begin_object(json);
        uverbs_json_number(json, "index", entry->gid_index.number);
        uverbs_json_string(json, "type", gid_type_name(scratch, entry));
        uverbs_json_string(json, "gid", verbs_gid_text(scratch, entry->gid));
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);
    json_dumper_end_object(json);
}

static void dump_odp(json_dumper *json, const verbs_device_caps *caps)
{
    for (const uverbs_attribute *transport = uverbs_odp_transports; transport->name; transport++) {
        const field_value *mask = uverbs_attribute_value(transport, caps);
        if (!mask->seen) {
            uverbs_json_string(json, transport->name, NULL);
            continue;
        }
        uverbs_json_begin_array(json, transport->name);
        for (unsigned bit = 0; uverbs_odp_operations[bit]; bit++) {
            if (mask->number >> bit & 1)
                json_dumper_value_string(json, uverbs_odp_operations[bit]);
        }
        json_dumper_end_array(json);
    }
}

static void dump(void *state, wmem_allocator_t *scratch, json_dumper *json)
{
    const device_report *report = state;

    FOR_EACH(adapter, device, values_in_order(scratch, report->by_name))
    {
        json_dumper_begin_object(json);
        uverbs_json_string(json, "host", device->host);
        uverbs_json_string(json, "device", device->name);
        uverbs_json_string(json, "driver", device->driver);
        uverbs_attributes_dump(json, scratch, uverbs_device_attributes, &device->caps);
        dump_odp(json, &device->caps);
        uverbs_json_begin_array(json, "ports");
        FOR_EACH(port_summary, port, values_in_order(scratch, device->ports))
        dump_port(json, scratch, port);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
}

const uverbs_part uverbs_devices = {"devices", create, packet, uverbs_devices_fill, dump};
