/* The list of verb families and drivers, and look-ups in their tables.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "catalog.h"

#include <string.h>

extern const family address_family, counters_family, cq_family, device_family, event_family,
    flow_family, gid_family, memory_family, port_family, qp_attr_family, qp_family, srq_family,
    work_family, wq_family, context_family;
extern const driver bnxt_re_driver, efa_driver, irdma_driver, mlx4_driver, mlx5_driver;

static const family *const families[] = {
    &context_family, &device_family, &port_family,     &gid_family,  &memory_family,
    &cq_family,      &qp_family,     &qp_attr_family,  &srq_family,  &wq_family,
    &address_family, &flow_family,   &counters_family, &work_family, &event_family,
};

/* The drivers whose own structures are decoded. The others are known by name only. */
static const driver *const drivers[] = {&mlx5_driver, &mlx4_driver, &bnxt_re_driver, &efa_driver,
                                        &irdma_driver};

static const value_string object_names[] = {
    {OBJECT_DEVICE, "DEVICE"},
    {OBJECT_PD, "PD"},
    {OBJECT_COMP_CHANNEL, "COMP_CHANNEL"},
    {OBJECT_CQ, "CQ"},
    {OBJECT_QP, "QP"},
    {OBJECT_SRQ, "SRQ"},
    {OBJECT_AH, "AH"},
    {OBJECT_MR, "MR"},
    {OBJECT_MW, "MW"},
    {OBJECT_FLOW, "FLOW"},
    {OBJECT_XRCD, "XRCD"},
    {OBJECT_RWQ_IND_TBL, "RWQ_IND_TBL"},
    {OBJECT_WQ, "WQ"},
    {OBJECT_FLOW_ACTION, "FLOW_ACTION"},
    {OBJECT_DM, "DM"},
    {OBJECT_COUNTERS, "COUNTERS"},
    {OBJECT_ASYNC_EVENT, "ASYNC_EVENT"},
    {OBJECT_DMAH, "DMAH"},
    {OBJECT_DMABUF, "DMABUF"},
    {OBJECT_COMP_CNTR, "COMP_CNTR"},
    {0, NULL},
};

static bool is_method(const method *entry)
{
    return entry && (entry->name || entry->attributes);
}

void catalog_register_commands(int proto, const command *commands)
{
    for (const command *entry = commands; entry && entry->name; entry++) {
        payload_register(proto, entry->request);
        payload_register(proto, entry->response);
    }
}

static void register_methods(int proto, const method *methods)
{
    for (const method *entry = methods; is_method(entry); entry++) {
        for (attribute *attr = entry->attributes; attr && attr->name; attr++) {
            payload_register(proto, attr->structure);
            if (attr->value.format != FIELD_END)
                attr->field = field_register(proto, "uverbs", &attr->value);
        }
    }
}

static void register_driver(int proto, const driver *vendor)
{
    for (const driver_part *part = vendor->parts; part && part->verb; part++) {
        payload_register(proto, part->request);
        payload_register(proto, part->response);
    }
    register_methods(proto, vendor->methods);
    if (vendor->register_more)
        vendor->register_more(proto);
}

void catalog_register(int proto)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        catalog_register_commands(proto, families[i]->commands);
        register_methods(proto, families[i]->methods);
        if (families[i]->register_more)
            families[i]->register_more(proto);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++)
        register_driver(proto, drivers[i]);
}

const command *catalog_command_in(const command *commands, uint32_t number)
{
    for (const command *entry = commands; entry && entry->name; entry++) {
        if (entry->number == number)
            return entry;
    }
    return NULL;
}

const command *catalog_command(uint32_t number)
{
    const command *found = NULL;

    for (size_t i = 0; !found && i < G_N_ELEMENTS(families); i++)
        found = catalog_command_in(families[i]->commands, number);
    return found;
}

const char *catalog_object_name(const driver *vendor, unsigned object)
{
    const char *name = try_val_to_str(object, object_names);

    return name || !vendor ? name : try_val_to_str(object, vendor->objects);
}

static const method *method_in(const method *methods, unsigned object, unsigned id)
{
    for (const method *entry = methods; is_method(entry); entry++) {
        if (entry->object == object && entry->id == id)
            return entry;
    }
    return NULL;
}

const method *catalog_method(const driver *vendor, unsigned object, unsigned id)
{
    const method *found = NULL;

    for (size_t i = 0; !found && i < G_N_ELEMENTS(families); i++)
        found = method_in(families[i]->methods, object, id);
    return found || !vendor ? found : method_in(vendor->methods, object, id);
}

static const attribute *attribute_in(const method *owner, unsigned id)
{
    for (const attribute *attr = owner ? owner->attributes : NULL; attr && attr->name; attr++) {
        if (attr->id == id)
            return attr;
    }
    return NULL;
}

const attribute *catalog_attribute(const driver *vendor, const method *owner, unsigned id)
{
    const attribute *found = attribute_in(owner, id);

    if (found || !vendor || !owner)
        return found;
    return attribute_in(method_in(vendor->methods, owner->object, owner->id), id);
}

const driver *catalog_driver(uint32_t id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        if (drivers[i]->id == id)
            return drivers[i];
    }
    return NULL;
}

const payload *catalog_driver_part(const driver *vendor, const verb *core, direction which)
{
    for (const driver_part *part = vendor && core ? vendor->parts : NULL; part && part->verb;
         part++) {
        if (strcmp(part->verb, core->name) == 0)
            return which == REQUEST ? part->request : part->response;
    }
    return NULL;
}
