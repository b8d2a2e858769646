/* Sorts MADs by the place where they were captured, and the subnet that they belong to.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "subnet_index.h"

#include <string.h>

/* A reading holds for this long, and for as long as the sweep that made it goes on. */
#define SWEEP_TIME SECONDS(60)
/* Fewer unanswered requests than this may well be just that. */
#define ONE_WAY_REQUESTS 16

void subnets_init(fabric_model *fabric)
{
    wmem_allocator_t *scope = fabric->scope;

    fabric->subnets = wmem_new(scope, subnet_index);
    *fabric->subnets = (subnet_index){.hosts = wmem_tree_new(scope),
                                      .interfaces = keymap_new(scope),
                                      .processes = keymap_new(scope),
                                      .ranges = keymap_new(scope),
                                      .roots = keymap_new(scope),
                                      .swept = keymap_new(scope)};
}

static fabric_subnet *subnet_new(fabric_model *fabric)
{
    fabric_subnet *subnet = wmem_new0(fabric->scope, fabric_subnet);

    subnet->id = ++fabric->subnets->last_id;
    return subnet;
}

static capture_point *capture_point_new(fabric_model *fabric, const mad_origin *origin)
{
    capture_point *point = wmem_new0(fabric->scope, capture_point);

    point->id = wmem_array_get_count(fabric->capture_points);
    point->current = subnet_new(fabric);
    if (origin->medium != SEEN_ON_WIRE) {
        point->host = wmem_strdup(fabric->scope, origin->host);
        point->device = wmem_strdup(fabric->scope, origin->device);
        point->port = origin->port;
    }
    wmem_array_append(fabric->capture_points, (const void *)&point, 1);
    return point;
}

const capture_point *capture_point_by_id(const fabric_model *fabric, unsigned id)
{
    return *(capture_point **)wmem_array_index(fabric->capture_points, id);
}

static capture_point *host_capture_point(fabric_model *fabric, const mad_origin *origin)
{
    capture_point *point = fabric->subnets->last_point;

    if (point && point->host && point->port == origin->port &&
        strcmp(point->host, origin->host) == 0 && strcmp(point->device, origin->device) == 0)
        return point;

    char *name = g_strdup_printf("%s\n%s\n%u", origin->host, origin->device, origin->port);
    point = wmem_tree_lookup_string(fabric->subnets->hosts, name, 0);
    if (!point) {
        point = capture_point_new(fabric, origin);
        wmem_tree_insert_string(fabric->subnets->hosts, name, point, 0);
    }
    g_free(name);
    return point;
}

static capture_point *wire_capture_point(fabric_model *fabric, const mad_origin *origin)
{
    map_key key = {{origin->interface}};

    if (fabric->subnets->last_point && !fabric->subnets->last_point->host &&
        same_key(&key, &fabric->subnets->last_interface))
        return fabric->subnets->last_point;

    capture_point *point = keymap_get(fabric->subnets->interfaces, &key);
    if (!point) {
        point = capture_point_new(fabric, origin);
        keymap_put(fabric->subnets->interfaces, &key, point);
    }
    fabric->subnets->last_interface = key;
    return point;
}

capture_point *capture_point_of(fabric_model *fabric, const mad_summary *mad)
{
    const mad_origin *origin = &mad->origin;

    fabric->subnets->last_point = origin->medium == SEEN_ON_WIRE
                                      ? wire_capture_point(fabric, origin)
                                      : host_capture_point(fabric, origin);
    return fabric->subnets->last_point;
}

capture_point *capture_point_beside(fabric_model *fabric, const mad_summary *mad, int step)
{
    if (mad->origin.medium != SEEN_ON_WIRE)
        return NULL;
    return keymap_get(fabric->subnets->interfaces, KEY(mad->origin.interface + (uint32_t)step));
}

static fabric_subnet *set_aside(fabric_model *fabric, requester *asker)
{
    asker->subnet = subnet_new(fabric);
    asker->subnet->aside = true;
    asker->subnet->owner = asker;
    return asker->subnet;
}

/* An adapter with planes has one device for SMPs and another for all other MADs. So a program that
 * has swept through one device, and then uses LIDs on one that nothing has swept through, is still
 * in the same subnet. */
static void pair_devices(const fabric_model *fabric, capture_point *point, const mad_summary *mad)
{
    if (!point->host || point->current->root || is_smp(mad))
        return;

    fabric_subnet *swept =
        keymap_get(fabric->subnets->swept, KEY(g_str_hash(point->host), mad->origin.process));
    if (swept)
        point->current = swept;
}

/* A requester that has not shown where it is is taken to be in the latest subnet of its capture
 * point. */
static fabric_subnet *guess_subnet(fabric_model *fabric, requester *asker, const mad_summary *mad)
{
    pair_devices(fabric, asker->point, mad);

    fabric_subnet *subnet = asker->point->current;
    if (asker->point->interleaved || (asker->range && hops_made(mad)))
        return set_aside(fabric, asker);
    if (!mad->path)
        return subnet;
    if (!subnet->owner) {
        subnet->owner = asker;
        return asker->subnet = subnet;
    }
    /* Two sweeps at once on the wire may be of two fabrics. */
    if (asker->range && subnet->owner->last_frame > asker->first_frame &&
        asker->last_frame > asker->first_frame) {
        asker->misplaced = true;
        return set_aside(fabric, asker);
    }
    return subnet;
}

fabric_subnet *subnet_of(fabric_model *fabric, requester *asker, const mad_summary *mad)
{
    if (asker->range && asker->range->mixed)
        return NULL;
    if (!asker->subnet)
        return guess_subnet(fabric, asker, mad);
    if (asker->subnet != asker->point->current && !asker->subnet->aside &&
        mad->role == ROLE_REQUEST)
        asker->point->interleaved = true;
    return asker->subnet;
}

fabric_subnet *requester_finds_root(fabric_model *fabric, requester *asker, uint64_t guid,
                                    unsigned port, bool matched)
{
    capture_point *point = asker->point;
    const map_key *key = KEY(point->id, guid, port);
    fabric_subnet *subnet = keymap_get(fabric->subnets->roots, key);

    if (asker->swept_from_root && subnet != asker->subnet) {
        /* One request, answered by two different nodes. */
        if (asker->range && asker->range->has_requests && !matched) {
            asker->range->mixed = true;
            return NULL;
        }
        asker->is_manager = false;
    }
    if (!subnet) {
        subnet = asker->subnet ? asker->subnet : point->current;
        bool mine = !subnet->owner || subnet->owner == asker || point->host;
        if (!mine || (subnet->root && subnet->root->identified))
            subnet = subnet_new(fabric);
        subnet->owner = asker;
        subnet->aside = false;
        keymap_put(fabric->subnets->roots, key, subnet);
    }
    if (point->host)
        keymap_put(fabric->subnets->swept, KEY(g_str_hash(point->host), asker->process), subnet);
    asker->read_pkeys &= !asker->swept_from_root;
    asker->swept_from_root = true;
    return point->current = asker->subnet = subnet;
}

fabric_subnet *requester_disagrees(fabric_model *fabric, requester *asker)
{
    if (asker->subnet || !asker->range)
        return NULL;
    asker->misplaced = true;
    set_aside(fabric, asker)->aside = false;
    return asker->point->current = asker->subnet;
}

bool in_this_sweep(const fabric_subnet *subnet, moment then, moment now)
{
    if (!then.frame || then.frame < subnet->sweep_start)
        return false;
    /* A subnet manager's sweeps run into each other, and it changes what it has read. */
    return now.time - then.time < SWEEP_TIME || (subnet->sweeper && !subnet->sweeper->is_manager &&
                                                 now.time - subnet->last_discovery < SWEEP_TIME);
}

bool capture_point_lacks_responses(const capture_point *point)
{
    return !point->responses && !point->timeouts && point->requests >= ONE_WAY_REQUESTS;
}
