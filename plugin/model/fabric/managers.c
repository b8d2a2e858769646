/* Follows each subnet's managers, and which of them is master.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "managers.h"

#include "learn.h"

#define MODIFIER_HANDOVER 1
/* The quickest that one manager hands over to another. */
#define HANDOVER_TIME SECONDS(1)
/* A manager that is master again after this long may have had the subnet handed back. */
#define RETURN_TIME SECONDS(600)

#define LID_KEY(subnet, lid) KEY((subnet)->id, lid, 0)
#define NODE_KEY(subnet, node) KEY((subnet)->id, (node)->id, 1)

void managers_init(fabric_model *fabric)
{
    wmem_allocator_t *scope = fabric->scope;

    fabric->managers = wmem_new(scope, manager_model);
    *fabric->managers = (manager_model){.subnets = wmem_array_new(scope, sizeof(void *)),
                                        .by_guid = keymap_new(scope),
                                        .failures = keymap_new(scope),
                                        .clients = keymap_new(scope),
                                        .questions = keymap_new(scope),
                                        .refusals = keymap_new(scope),
                                        .groups = keymap_new(scope)};
}

subnet_managers *managers_of(fabric_model *fabric, fabric_subnet *subnet)
{
    wmem_allocator_t *scope = fabric->scope;

    if (!subnet->managers) {
        subnet->managers = wmem_new(scope, subnet_managers);
        *subnet->managers = (subnet_managers){subnet, wmem_array_new(scope, sizeof(void *)),
                                              wmem_array_new(scope, sizeof(takeover)),
                                              .clients = wmem_array_new(scope, sizeof(void *)),
                                              .refusals = wmem_array_new(scope, sizeof(void *))};
        wmem_array_append(fabric->managers->subnets, (const void *)&subnet->managers, 1);
    }
    return subnet->managers;
}

static subnet_manager *manager_with_guid(const mad_update *update, uint64_t guid)
{
    const map_key *key = KEY(update->subnet->id, guid);
    subnet_manager *manager = keymap_get(update->fabric->managers->by_guid, key);

    if (!manager) {
        manager = wmem_new0(update->fabric->scope, subnet_manager);
        manager->guid = guid;
        keymap_put(update->fabric->managers->by_guid, key, manager);
        wmem_array_append(managers_of(update->fabric, update->subnet)->managers,
                          (const void *)&manager, 1);
    }
    return manager;
}

static takeover *last_takeover(const subnet_managers *managers)
{
    unsigned count = wmem_array_get_count(managers->takeovers);

    return count ? wmem_array_index(managers->takeovers, count - 1) : NULL;
}

static void learn_not_master(const mad_update *update, const subnet_manager *manager, bool handover)
{
    subnet_managers *managers = update->subnet->managers;
    takeover *last = last_takeover(managers);
    bool was_replaced = last && last->from == manager;

    if (was_replaced) {
        last->gave_way = true;
        last->rivals = false;
    }
    if (handover || manager == managers->master)
        managers->master_gave_way = true;
    if (handover || manager == managers->master || was_replaced)
        change_add(update, &(fabric_change){.kind = CHANGE_MASTER_GAVE_WAY});
}

/* `manager` is as it was before this answer. One whose activity count has fallen was restarted. */
static void learn_new_master(const mad_update *update, const subnet_manager *manager,
                             const sm_values *info)
{
    subnet_managers *managers = update->subnet->managers;
    const subnet_manager *old = managers->master;
    takeover *last = last_takeover(managers);
    bool in_turn = last && last->from == manager && !last->gave_way &&
                   update->now.time - manager->seen.time < RETURN_TIME &&
                   info->activity.number >= manager->activity;
    bool at_once = ABS(update->now.time - old->seen.time) < HANDOVER_TIME;
    takeover next = {old,
                     manager,
                     old->seen,
                     update->now,
                     managers->master_gave_way,
                     !managers->master_gave_way && (in_turn || at_once)};

    if (next.rivals && in_turn)
        last->rivals = true;
    if (next.rivals)
        change_add(update,
                   &(fabric_change){CHANGE_SECOND_MASTER, .node = old->node, .guid = old->guid});
    wmem_array_append_one(managers->takeovers, next);
}

static void learn_sm_info(const mad_update *update, const sm_values *info, fabric_node *node)
{
    subnet_manager *manager = manager_with_guid(update, info->guid.number);
    subnet_managers *managers = update->subnet->managers;
    bool handover = !update->record && update->method == METHOD_SET &&
                    update->mad->header.attr_mod.number == MODIFIER_HANDOVER;

    update->fabric->sm_answers++;
    /* The answer to a handover comes from the manager that takes over. */
    if (info->state.number != SM_MASTER || handover)
        learn_not_master(update, manager, handover);
    if (info->state.number == SM_MASTER) {
        if (managers->master && managers->master != manager)
            learn_new_master(update, manager, info);
        managers->master = manager;
        managers->master_gave_way = false;
    }
    *manager = (subnet_manager){manager->guid,
                                node ? node : manager->node,
                                (uint8_t)info->priority.number,
                                (uint8_t)info->state.number,
                                (uint32_t)info->activity.number,
                                update->now};
}

static void set_failure(const mad_update *update, const map_key *key, bool failed)
{
    keymap *failures = update->fabric->managers->failures;

    if (failed)
        keymap_put(failures, key, wmem_memdup(update->fabric->scope, &update->now, sizeof(moment)));
    else
        keymap_remove(failures, key);
}

/* A missing answer on the wire may be the sniffer's loss, so only a timeout or a refusal counts. */
static void learn_outcome(const mad_update *update)
{
    const mad_summary *mad = update->mad;
    unsigned lid = mad->role == ROLE_TIMEOUT ? mad->origin.destination_lid : mad->origin.source_lid;
    bool failed = mad->role == ROLE_TIMEOUT || mad->header.status.number ||
                  (mad->values && mad->values->sm.state.number != SM_MASTER);

    if (update->node)
        set_failure(update, NODE_KEY(update->subnet, update->node), failed);
    if (is_unicast_lid(lid))
        set_failure(update, LID_KEY(update->subnet, lid), failed);
}

moment manager_failure(const fabric_model *fabric, const fabric_subnet *subnet, unsigned lid)
{
    const fabric_port *port = lid_owner(fabric, subnet, lid);
    const keymap *failures = fabric->managers->failures;
    const moment *failed = port ? keymap_get(failures, NODE_KEY(subnet, port->node)) : NULL;

    if (!failed)
        failed = keymap_get(failures, LID_KEY(subnet, lid));
    return failed ? *failed : (moment){0};
}

const fabric_port *manager_port(const fabric_model *fabric, const subnet_manager *manager)
{
    return keymap_get(fabric->by_port_guid, KEY(manager->guid));
}

static void learn_master_lid(const mad_update *update)
{
    uint64_t lid = update->mad->values->port.master_lid.number;
    const fabric_port *port = is_unicast_lid(lid) ? port_just_read(update) : NULL;

    /* A switch keeps the LID in its port 0 only. */
    if (!port || !port->node->identified || (port->node->type == NODE_SWITCH && port->number))
        return;

    subnet_managers *managers = managers_of(update->fabric, update->subnet);
    if (managers->named.witness && managers->named.witness != port)
        return;
    if (managers->named.lid && managers->named.lid != lid) {
        managers->named.port_before =
            managers->named.port ? managers->named.port
                                 : lid_owner(update->fabric, update->subnet, managers->named.lid);
        managers->named.lid_before = managers->named.lid;
        managers->named.changed_in = update->now.frame;
    }
    managers->named.witness = port;
    managers->named.port = lid_owner(update->fabric, update->subnet, (unsigned)lid);
    managers->named.lid = (uint16_t)lid;
    managers->named.read_in = update->now.frame;
}

void learn_managers(const mad_update *update)
{
    const mad_summary *mad = update->mad;
    bool has_values = mad->role == ROLE_RESPONSE && mad->values;

    if (mad->kind == ATTRIBUTE_SM_INFO && has_values)
        learn_sm_info(update, &mad->values->sm, update->node);
    if (mad->kind == ATTRIBUTE_SM_INFO && mad->role != ROLE_REQUEST && !update->served)
        learn_outcome(update);
    if (mad->kind == ATTRIBUTE_PORT_INFO && has_values)
        learn_master_lid(update);
    if (mad->kind == ATTRIBUTE_SM_RECORD && update->record) {
        const sm_record_values *record = &update->record->sm_record;
        const fabric_port *port =
            lid_owner(update->fabric, update->subnet, (unsigned)record->lid.number);

        learn_sm_info(update, &record->sm, port ? port->node : NULL);
    }
}
