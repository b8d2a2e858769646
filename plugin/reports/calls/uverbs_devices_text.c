/* -z uverbs,devices as text: the ports, how the adapters differ, and each kind's capabilities.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs_devices.h"

#include "abi/link_speed.h"

#include <string.h>

/* Lists of adapters name this many. */
#define ADAPTERS_TO_NAME 4

/* Adapters that have something in common. */
typedef struct {
    const adapter *first, *last;
    const char *shared;
    wmem_strbuf_t *names;
    unsigned count;
} adapter_group;

const report_column uverbs_device_columns[] = {
    {"Host", false},      {"Device", false}, {"Driver", false}, {"Firmware", false},
    {"Node GUID", false}, {"Port", true},    {"State", false},  {"Link layer", false},
    {"MTU", true},        {"LID", true},     {"Link", false},   {0},
};

static const char *link_text(wmem_allocator_t *scope, const verbs_port_caps *caps)
{
    double rate = link_rate(link_speed_from_verbs(caps->active_speed.number),
                            link_width_lanes(caps->active_width.number));

    if (!caps->active_speed.seen || VALUE_IS(caps->state, PORT_DOWN))
        return "-";
    return wmem_strdup_printf(
        scope, rate > 0 ? "%s %s %g Gb/s" : "%s %s",
        uverbs_attribute_cell(scope, uverbs_port_attributes, "active_width", caps),
        uverbs_attribute_cell(scope, uverbs_port_attributes, "active_speed", caps), rate);
}

static void fill_port_row(report_page *page, const adapter *device, const port_summary *port)
{
    static const char *const of_device[] = {"fw_ver", "node_guid"};
    static const char *const of_port[] = {"state", "link_layer", "active_mtu", "lid"};
    wmem_allocator_t *scope = report_scope(page);

    report_cell(page, "%s", device->host);
    report_cell(page, "%s", device->name);
    report_cell(page, "%s", device->driver ? device->driver : "-");
    for (unsigned i = 0; i < G_N_ELEMENTS(of_device); i++)
        report_cell(
            page, "%s",
            uverbs_attribute_cell(scope, uverbs_device_attributes, of_device[i], &device->caps));
    report_cell(page, port->number ? "%u" : "-", port->number);
    for (unsigned i = 0; i < G_N_ELEMENTS(of_port); i++)
        report_cell(page, "%s",
                    uverbs_attribute_cell(scope, uverbs_port_attributes, of_port[i], &port->caps));
    report_cell(page, "%s", link_text(scope, &port->caps));
}

static void fill_gids(report_page *page, wmem_list_frame_t *adapters)
{
    static const report_column columns[] = {
        {"Host", false},
        {"Device", false},
        {"Port", true},
        {"Index", true},
        {"Type", false},
        {"GID", false},
        {0},
    };
    wmem_allocator_t *scope = report_scope(page);

    report_table(page, "GIDs", columns);
    FOR_EACH(adapter, device, adapters)
    {
        FOR_EACH(port_summary, port, values_in_order(scope, device->ports))
        {
            FOR_EACH(verbs_gid, entry, values_in_order(scope, port->gids))
            {
                report_cell(page, "%s", device->host);
                report_cell(page, "%s", device->name);
                report_cell(page, "%u", port->number);
                report_cell(page, "%" PRIu64, entry->gid_index.number);
                report_cell(page, "%s", gid_type_name(scope, entry));
                report_cell(page, "%s", verbs_gid_text(scope, entry->gid));
            }
        }
    }
}

/* Counts an adapter, once, among those that share `text`. Returns the group if it is new. */
static adapter_group *join_group(wmem_allocator_t *scope, wmem_tree_t *groups, const char *text,
                                 const adapter *device)
{
    adapter_group *group = wmem_tree_lookup_string(groups, text, 0);
    bool fresh = !group;

    if (fresh) {
        group = wmem_new(scope, adapter_group);
        *group = (adapter_group){device, .shared = text, .names = wmem_strbuf_new(scope, "")};
        wmem_tree_insert_string(groups, text, group, 0);
    }
    if (group->last != device && group->count++ < ADAPTERS_TO_NAME)
        wmem_strbuf_append_printf(group->names, "%s%s %s", fresh ? "" : ", ", device->host,
                                  device->name);
    group->last = device;
    return fresh ? group : NULL;
}

static const char *group_text(wmem_allocator_t *scope, const adapter_group *group)
{
    const char *names = wmem_strbuf_get_str(group->names);

    if (group->count <= ADAPTERS_TO_NAME)
        return names;
    return wmem_strdup_printf(scope, "%s and %u more", names, group->count - ADAPTERS_TO_NAME);
}

static void fill_odp(report_page *page, const adapter_group *group)
{
    static const report_column columns[] = {
        {"Transport", false},    {"Send", false},
        {"Recv", false},         {"Write", false},
        {"Read", false},         {"Atomic", false},
        {"SRQ recv", false},     {"Flush", false},
        {"Atomic write", false}, {0},
    };
    wmem_allocator_t *scope = report_scope(page);

    report_table(page,
                 wmem_strdup_printf(scope, "On-demand paging of %s", group_text(scope, group)),
                 columns);
    for (const uverbs_attribute *transport = uverbs_odp_transports; transport->name; transport++) {
        const field_value *mask = uverbs_attribute_value(transport, &group->first->caps);
        if (!mask->seen)
            continue;
        report_cell(page, "%.*s", (int)strcspn(transport->name, "_"), transport->name);
        for (unsigned bit = 0; uverbs_odp_operations[bit]; bit++)
            report_cell(page, "%s", mask->number >> bit & 1 ? "yes" : "no");
    }
}

static void fill_capabilities(report_page *page, const adapter_group *group)
{
    static const report_column columns[] = {{"Attribute", false}, {"Value", false}, {0}};
    wmem_allocator_t *scope = report_scope(page);

    report_table(page, wmem_strdup_printf(scope, "Capabilities of %s", group_text(scope, group)),
                 columns);
    for (const uverbs_attribute *attribute = uverbs_device_attributes; attribute->name;
         attribute++) {
        const char *text = uverbs_attribute_text(scope, attribute, &group->first->caps);
        if (text && !attribute->own) {
            report_cell(page, "%s", attribute->name);
            report_cell(page, "%s", text);
        }
    }
    if (group->first->caps.fw_ver.seen && !group->first->caps.odp_general_caps.seen) {
        report_cell(page, "on_demand_paging");
        report_cell(page, "not in this capture");
    }
    fill_odp(page, group);
}

static void append_values(wmem_strbuf_t *text, const uverbs_attribute *list, const void *caps)
{
    for (; list->name; list++) {
        const field_value *value = uverbs_attribute_value(list, caps);
        wmem_strbuf_append_printf(text, value->seen && !list->own ? "%" PRIx64 "," : ",",
                                  value->number);
    }
}

/* A cluster has many adapters and few kinds: each kind is shown once. */
static void fill_kinds(report_page *page, wmem_list_frame_t *adapters)
{
    wmem_allocator_t *scope = report_scope(page);
    wmem_tree_t *groups = wmem_tree_new(scope);
    wmem_list_t *kinds = wmem_list_new(scope);

    FOR_EACH(adapter, device, adapters)
    {
        wmem_strbuf_t *values = wmem_strbuf_new(scope, "");
        append_values(values, uverbs_device_attributes, &device->caps);
        append_values(values, uverbs_odp_transports, &device->caps);
        adapter_group *kind = join_group(scope, groups, wmem_strbuf_get_str(values), device);
        if (kind)
            wmem_list_append(kinds, kind);
    }
    FOR_EACH(adapter_group, kind, wmem_list_head(kinds))
    fill_capabilities(page, kind);
}

static void join_by_value(wmem_allocator_t *scope, wmem_tree_t *groups,
                          const uverbs_attribute *attribute, const adapter *device,
                          const void *caps)
{
    const char *text = uverbs_attribute_text(scope, attribute, caps);

    if (text)
        join_group(scope, groups, text, device);
}

/* Returns whether any attribute of the list differs. What a capture lacks is no difference. */
static bool fill_differences(report_page *page, wmem_list_frame_t *adapters,
                             const uverbs_attribute *list)
{
    wmem_allocator_t *scope = report_scope(page);
    bool any = false;

    for (const uverbs_attribute *attribute = list; attribute->name; attribute++) {
        wmem_tree_t *groups = wmem_tree_new(scope);
        FOR_EACH(adapter, device, attribute->own ? NULL : adapters)
        {
            if (list != uverbs_port_attributes) {
                join_by_value(scope, groups, attribute, device, &device->caps);
                continue;
            }
            FOR_EACH(port_summary, port, values_in_order(scope, device->ports))
            join_by_value(scope, groups, attribute, device, &port->caps);
        }

        wmem_list_frame_t *values = values_in_order(scope, groups);
        FOR_EACH(adapter_group, group, values && wmem_list_frame_next(values) ? values : NULL)
        {
            report_cell(page, "%s", attribute->name);
            report_cell(page, "%s", group->shared);
            report_cell(page, "%s", group_text(scope, group));
            any = true;
        }
    }
    return any;
}

static void fill_comparison(report_page *page, wmem_list_frame_t *adapters)
{
    static const report_column columns[] = {
        {"Attribute", false}, {"Value", false}, {"Adapters", false}, {0}};

    report_table(page, "Differences", columns);
    bool any = fill_differences(page, adapters, uverbs_device_attributes);
    any |= fill_differences(page, adapters, uverbs_odp_transports);
    any |= fill_differences(page, adapters, uverbs_port_attributes);
    if (!any)
        report_line(page, "The adapters agree in all that the capture shows of them.");
}

void uverbs_devices_fill(void *state, const uverbs_totals *totals, report_page *page)
{
    static const port_summary no_port;
    const device_report *report = state;
    wmem_allocator_t *scope = report_scope(page);
    wmem_list_frame_t *adapters = values_in_order(scope, report->by_name);

    report_line(page, "%s, seen in %s.", text_count(scope, report->count, "adapter", "adapters"),
                uverbs_totals_text(totals, scope));
    report_table(page, NULL, uverbs_device_columns);
    FOR_EACH(adapter, device, adapters)
    {
        FOR_EACH(port_summary, port, values_in_order(scope, device->ports))
        fill_port_row(page, device, port);
        if (wmem_tree_is_empty(device->ports))
            fill_port_row(page, device, &no_port);
    }
    if (report->count > 1)
        fill_comparison(page, adapters);
    fill_gids(page, adapters);
    fill_kinds(page, adapters);
    if (report->count > report->described)
        report_line(page, "Not in this capture: query_device for %s. Record ibv_devinfo -v too.",
                    text_count(scope, report->count - report->described, "adapter", "adapters"));
}
