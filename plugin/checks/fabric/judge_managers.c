/* The verdict on subnet managers and partitions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "manager_judges.h"

#include "thresholds.h"

#define V_CLIENT VALUE_TEXT("client", "%s")
#define V_CLIENT_PATHS VALUE("client_paths", "%" PRIu64)
#define V_CLIENT_REQUESTS VALUE("client_requests", "%" PRIu64)
#define V_MILLISECONDS VALUE_AS("milliseconds", "%" PRId64, "%s")
#define V_OLD_GUID VALUE_TEXT("old_guid", "0x%016" PRIx64)
#define V_PEAK VALUE("peak", "%u")
#define V_REQUESTS VALUE("requests", "%" PRIu64)
#define V_SECONDS VALUE("seconds", "%u")

/* How many clients' worth of requests make a storm of them all. */
#define STORM_OF_ALL 10
#define NAMED_CLIENTS 3

void finding_add_lid(finding *found, const fabric_model *fabric, const fabric_subnet *subnet,
                     unsigned lid)
{
    const fabric_port *port = lid_owner(fabric, subnet, lid);

    if (port)
        finding_add_end(found, end_at_port(port));
    else if (is_unicast_lid(lid))
        finding_add_place(found, &(finding_place){.lid = lid});
}

void finding_add_client(finding *found, const fabric_model *fabric, const fabric_subnet *subnet,
                        const sa_client *client)
{
    const fabric_port *port = client_port(fabric, subnet, client);
    const capture_point *point = client->point;

    if (port)
        finding_add_end(found, end_at_port(port));
    else if (client->lid)
        finding_add_lid(found, fabric, subnet, client->lid);
    else if (point->host)
        finding_add_place(found, &(finding_place){.host = point->host,
                                                  .device = point->device,
                                                  .port = {point->port, point->port != 0}});
}

static void add_manager(finding *found, const fabric_model *fabric, const subnet_manager *manager)
{
    const fabric_port *port = manager_port(fabric, manager);

    if (port || manager->node)
        finding_add_end(found, port ? end_at_port(port) : end_at_node(manager->node));
    else
        finding_add_place(found, &(finding_place){.guid = manager->guid});
}

static void word_takeover(finding *found, const takeover *last)
{
    finding_reword(found,
                   "The master was the subnet manager at port " V_OLD_GUID
                   ", and %s later it was the one at " V_GUID ".",
                   last->from->guid,
                   wmem_strdup_printf(finding_list_scope(found->list), V_MILLISECONDS,
                                      (last->after.time - last->before.time) / 1000000,
                                      text_duration(finding_list_scope(found->list),
                                                    last->after.time - last->before.time)),
                   last->to->guid);
    if (!last->gave_way)
        finding_append(found,
                       " The old one was not seen to step down: sminfo would show whether it did.");
}

/* Another manager has become master, as SMInfo shows, or failing that as MasterSMLID does. */
static void check_takeovers(const fabric_model *fabric, const subnet_managers *managers,
                            verdict *result)
{
    const takeover *takeovers = wmem_array_get_raw(managers->takeovers);
    unsigned count = wmem_array_get_count(managers->takeovers);
    const takeover *last = NULL;
    finding *found = NULL;

    for (const takeover *next = takeovers; next < takeovers + count; next++) {
        if (next->rivals)
            continue;
        if (found)
            finding_recurs(found, next->after.frame);
        else
            found = finding_raise(result->findings, FINDING_MANAGER_CHANGED, next->after.frame,
                                  "%s", "");
        finding_add_frame(found, next->before.frame);
        add_manager(found, fabric, next->to);
        add_manager(found, fabric, next->from);
        last = next;
    }
    if (last)
        word_takeover(found, last);

    /* A manager that hands out LIDs afresh may give itself another. */
    const fabric_port *before = managers->named.port_before;
    const fabric_port *now = lid_owner(fabric, managers->subnet, managers->named.lid);
    if (count || !before || !now || before->node == now->node)
        return;
    found = finding_raise(
        result->findings, FINDING_MANAGER_CHANGED, managers->named.changed_in,
        "MasterSMLID changed from " VALUE("old_lid", "%u") " to " VALUE("lid", "%u") ".",
        managers->named.lid_before, managers->named.lid);
    finding_add_end(found, end_at_port(now));
    finding_add_end(found, end_at_port(before));
}

/* In one period, one client has sent the threshold's number of requests, or all ten times that. */
static void check_storm(const fabric_model *fabric, const subnet_managers *managers,
                        verdict *result)
{
    const sa_client **clients = clients_ranked(result->scope, managers);
    uint64_t limit = MAX(thresholds[THRESHOLD_SA_REQUESTS].value, 1);
    bool of_all = managers->load.peak >= limit * STORM_OF_ALL;
    finding *found = NULL;
    unsigned named = 0;

    for (const sa_client **client = clients; *client; client++) {
        const sa_load *load = &(*client)->load;

        if (load->peak < limit && !(of_all && named < NAMED_CLIENTS))
            continue;
        if (!found)
            found =
                finding_raise(result->findings, FINDING_SA_STORM, load->peak_in,
                              "The subnet administrator had " V_PEAK " requests within " V_SECONDS
                              " s, and " V_REQUESTS " in all. " V_CLIENT " sent " V_CLIENT_REQUESTS
                              ", of which " V_CLIENT_PATHS " were for paths.",
                              managers->load.peak, SA_PERIOD_SECONDS, managers->load.requests,
                              client_name(result->scope, fabric, managers->subnet, *client),
                              load->requests, (*client)->paths);
        finding_add_frame(found, load->peak_in);
        finding_add_client(found, fabric, managers->subnet, *client);
        named++;
    }
}

/* Counts the ports that say that they run a manager, and whose state was not asked for. */
static unsigned count_unasked(const fabric_model *fabric, wmem_allocator_t *scope)
{
    keymap *asked = keymap_new(scope);
    unsigned unasked = 0;

    for (unsigned i = 0; i < managed_subnet_count(fabric); i++) {
        wmem_array_t *managers = managed_subnet_at(fabric, i)->managers;

        for (unsigned m = 0; m < wmem_array_get_count(managers); m++) {
            fabric_node *node =
                node_resolve((*(subnet_manager **)wmem_array_index(managers, m))->node);

            if (node)
                keymap_put(asked, KEY(node->id), node);
        }
    }
    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);

        for (unsigned p = 0; node->identified && p < node->ports_used; p++)
            unasked += node->ports[p]->reading.own.mask & CAP_IS_SM && !keymap_get(asked, KEY(id));
    }
    return unasked;
}

/* A sweep is often recorded on one host, and the failing job on another. NULL unless just one
 * subnet was swept, since a LID means nothing in another. */
static const fabric_subnet *only_swept_subnet(const fabric_model *fabric)
{
    const fabric_subnet *swept = NULL;

    for (unsigned i = 0; i < managed_subnet_count(fabric); i++) {
        const subnet_managers *managers = managed_subnet_at(fabric, i);

        if (managers->named.witness && swept)
            return NULL;
        if (managers->named.witness)
            swept = managers->subnet;
    }
    return swept;
}

void judge_managers(const analysis *known, verdict *result)
{
    const fabric_model *fabric = known->fabric;
    bool has_master = false;

    if (!fabric)
        return;
    verdict_take_standing(known, result, TOPIC_MANAGERS);

    const fabric_subnet *swept = only_swept_subnet(fabric);
    bool missing = judge_missing_managers(known, result);
    for (unsigned i = 0; i < managed_subnet_count(fabric); i++) {
        const subnet_managers *managers = managed_subnet_at(fabric, i);

        has_master |= managers->master && managers->master->state == SM_MASTER;
        check_takeovers(fabric, managers, result);
        check_storm(fabric, managers, result);
        judge_refusals(fabric, managers, swept, result);
    }
    if (has_master || missing)
        verdict_judged(result, TOPIC_MANAGERS);
    else if (fabric->sm_answers)
        verdict_not_judged(result, TOPIC_MANAGERS, "None that was asked is master.", NULL);

    unsigned unasked = has_master && !missing ? count_unasked(fabric, result->scope) : 0;
    if (unasked)
        verdict_add_caveat(result, TOPIC_MANAGERS, "%s did not give %s state.",
                           text_count(result->scope, unasked, "subnet manager", "subnet managers"),
                           plurality(unasked, "its", "their"));
    judge_keys(fabric, result);
    judge_partitions(fabric, result);
}
