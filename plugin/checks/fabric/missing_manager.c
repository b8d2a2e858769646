/* Finds a subnet in which no subnet manager is working.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "manager_judges.h"

#define V_TIMEOUTS VALUE("timeouts", "%u")

/* What was read this long before a fault says nothing against it. */
#define STALE_TIME SECONDS(60)
#define SA_TIMEOUTS 2

/* The nodes that cables join to one another. */
typedef struct {
    finding *found; /* NULL when its ports are not all waiting */
    unsigned waiting_ends, whole_links;
    unsigned loose_ends; /* switches' ports that were not read, and links that were not followed */
    int64_t last_active, first_waiting;
    bool any_active;
} island;

static void count_port(island *group, const fabric_port *port)
{
    const fabric_port *peer = port_peer(port);

    if (port_physical_number(port) == NO_PORT || !port->read.frame)
        return;
    if (port->reading.state == PORT_ACTIVE) {
        group->last_active = MAX(group->last_active, port->read.time);
        group->any_active = true;
    } else if (port->reading.state > PORT_DOWN) {
        group->first_waiting = MIN(group->first_waiting, port->read.time);
        group->waiting_ends++;
        group->loose_ends += !peer || !peer->read.frame;
        group->whole_links += peer && peer->read.frame && port->id < peer->id;
    }
}

static island *explore(wmem_allocator_t *scope, keymap *islands, fabric_node *start)
{
    island *group = wmem_new(scope, island);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();

    *group = (island){.first_waiting = INT64_MAX};
    keymap_put(islands, KEY(start->id), group);
    g_ptr_array_add(queue, start);
    for (unsigned next = 0; next < queue->len; next++) {
        const fabric_node *node = queue->pdata[next];

        for (unsigned number = 1; node->type == NODE_SWITCH && number <= node->port_count;
             number++) {
            const fabric_port *port = node_find_port(node, number);

            group->loose_ends += !port || !port->read.frame;
        }
        group->loose_ends += !node->identified;
        for (unsigned p = 0; p < node->ports_used; p++) {
            const fabric_port *peer = port_peer(node->ports[p]);

            count_port(group, node->ports[p]);
            if (peer && !keymap_get(islands, KEY(peer->node->id))) {
                keymap_put(islands, KEY(peer->node->id), group);
                g_ptr_array_add(queue, peer->node);
            }
        }
    }
    return group;
}

/* Links were read at both ends, and none is Active. One link may be stuck for its own reasons, so
 * it takes two, unless that one is the whole fabric. */
static bool nothing_is_active(const island *group)
{
    return group->whole_links >= (group->loose_ends ? 2U : 1U) &&
           (!group->any_active || group->last_active < group->first_waiting - STALE_TIME);
}

/* A manager's own readings during a bring-up raise no `stuck`, so this starts from those findings.
 * Returns the last that it raised. */
static finding *check_islands(verdict *result, keymap *islands)
{
    unsigned count = finding_list_count(result->findings);
    finding *last = NULL;

    for (unsigned i = 0; i < count; i++) {
        finding *stuck = finding_list_at(result->findings, i);

        if (stuck->kind != FINDING_STUCK || stuck->withdrawn || !is_fabric_finding(stuck))
            continue;

        fabric_node *node = node_resolve(subject_of(stuck)->ends[0].node);
        island *group = keymap_get(islands, KEY(node->id));
        if (!group)
            group = explore(result->scope, islands, node);
        if (!nothing_is_active(group))
            continue;
        if (!group->found)
            last = group->found = finding_raise(
                result->findings, FINDING_NO_MANAGER, stuck->frame,
                "No subnet manager is working: " VALUE("ports", "%u") " ports have their link up, "
                                                                      "and none is Active.",
                group->waiting_ends);
        finding_absorb(group->found, stuck);
    }
    return last;
}

/* Another manager is master, or one that the capture shows was not asked and so may be. */
static bool may_have_other_master(const fabric_model *fabric, const subnet_managers *managers,
                                  moment failure)
{
    const fabric_port *named = lid_owner(fabric, managers->subnet, managers->named.lid);
    const subnet_manager *master = managers->master;

    if (master && master->state == SM_MASTER && failure.time - master->seen.time < STALE_TIME &&
        (master->seen.frame > failure.frame ||
         (named && node_resolve(master->node) != named->node)))
        return true;
    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);

        for (unsigned p = 0; p < node->ports_used; p++) {
            const fabric_port *port = node->ports[p];

            if (port != named && port->reading.own.mask & CAP_IS_SM &&
                failure.time - port->read.time < STALE_TIME &&
                !manager_failure(fabric, managers->subnet, port->reading.lid).frame)
                return true;
        }
    }
    return false;
}

/* The port that MasterSMLID names was asked, and is not master; nor is any other. Ports stay Active
 * when their manager dies, so nothing else shows it until a link or a job starts. */
static finding *check_named_master(const fabric_model *fabric, const subnet_managers *managers,
                                   verdict *result, finding *found)
{
    unsigned lid = managers->named.lid;
    moment failure = lid ? manager_failure(fabric, managers->subnet, lid) : (moment){0};

    if (!failure.frame || failure.frame < managers->named.changed_in ||
        may_have_other_master(fabric, managers, failure))
        return found;
    if (!found)
        found = finding_raise(result->findings, FINDING_NO_MANAGER, failure.frame,
                              "No subnet manager is working, so no new link or connection can "
                              "come up.");
    finding_append(found,
                   " Ports take LID " VALUE("master_lid", "%u") " for the master, and no "
                                                                "master answers there.",
                   lid);
    finding_add_frame(found, failure.frame);
    finding_add_frame(found, managers->named.read_in);
    finding_add_lid(found, fabric, managers->subnet, lid);
    return found;
}

/* The last requests to the administrator, which is part of the master, all timed out. */
static finding *check_administrator(const subnet_managers *managers, verdict *result,
                                    finding *found)
{
    if (managers->sa_timeouts < SA_TIMEOUTS)
        return found;
    if (found) {
        finding_add_frame(found, managers->sa_timeout_in);
        return found;
    }
    found = finding_raise(
        result->findings, FINDING_NO_MANAGER, managers->sa_timeout_in,
        "The subnet administrator answered none of the last " V_TIMEOUTS
        " requests. The subnet manager is gone, hung or overloaded, or this port cannot reach it.",
        managers->sa_timeouts);
    found->advice = "Run sminfo. If no master answers, start one; if one does, read its log, and "
                    "check that this port is in the default partition (smpquery pkeys).";
    return found;
}

bool judge_missing_managers(const analysis *known, verdict *result)
{
    const fabric_model *fabric = known->fabric;
    keymap *islands = keymap_new(result->scope);
    bool missing = check_islands(result, islands) != NULL;
    static const finding_topic need_manager[] = {TOPIC_COUNTERS, TOPIC_ROUTES, TOPIC_PARTITIONS};

    for (size_t i = 0; missing && i < G_N_ELEMENTS(need_manager); i++)
        verdict_not_judged(result, need_manager[i],
                           "No port is Active: start a subnet manager first.", NULL);

    for (unsigned i = 0; i < managed_subnet_count(fabric); i++) {
        const subnet_managers *managers = managed_subnet_at(fabric, i);
        const fabric_node *root = node_resolve(managers->subnet->root);
        const island *group = root ? keymap_get(islands, KEY(root->id)) : NULL;
        finding *found = group ? group->found : NULL;

        if (found && managers->master && managers->master->state == SM_MASTER) {
            finding_append(found, " One has said that it is master, so it may be hung.");
            finding_add_frame(found, managers->master->seen.frame);
        }
        found = check_named_master(fabric, managers, result, found);
        missing |= check_administrator(managers, result, found) != NULL;
    }
    return missing;
}
