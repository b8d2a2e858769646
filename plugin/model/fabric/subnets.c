/* Sorts MADs by the place, the program and the fabric that they belong to.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include <string.h>

/* A reading holds for this long, and for as long as the sweep that made it goes on. */
#define SWEEP_TIME SECONDS(60)
/* Fewer unanswered requests than this may well be just that. */
#define ONE_WAY_REQUESTS 16
#define TID_BLOCK_BITS 8
/* The most that a requester's TID is expected to rise from one request to the next. */
#define TID_STEP 4
/* When two programs count through one range, the one that falls silent is taken to have finished
 * once the other has sent this many requests. */
#define RIVAL_PATIENCE 64

/* A wire frame does not name its program, but each program counts its TIDs upwards. Two may
 * count through the same range: every opensm starts at 0x1234. */
typedef struct tid_range {
    requester *current, *rival;
    unsigned rival_credit; /* requests left before the rival counts as finished */
    bool has_requests;
    bool mixed;
} tid_range;

typedef struct subnet_index {
    wmem_tree_t *hosts;
    keymap *interfaces, *processes, *ranges, *roots;
    keymap *swept; /* by host and process: the subnet that the process last swept */
    uint32_t last_id;
    map_key last_interface, last_block;
    capture_point *last_point;
    tid_range *last_range;
} subnet_index;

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

static bool same_key(const map_key *a, const map_key *b)
{
    return memcmp(a, b, sizeof *a) == 0;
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

/* A directed route seen beyond its first link started at another port than the capture's own.
 * The hops that it has already made tell such starting ports apart. */
static uint64_t hops_made(const mad_summary *mad)
{
    uint64_t made = mad->header.hop_pointer.number;

    return made > 1 && made <= mad->header.hop_count.number ? route_digest(mad, made) : 0;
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

static requester *requester_new(fabric_model *fabric, capture_point *point, const mad_summary *mad,
                                tid_range *range)
{
    requester *asker = wmem_new(fabric->scope, requester);

    *asker = (requester){.id = ++fabric->subnets->last_id,
                         .point = point,
                         .process = mad->origin.process,
                         .range = range,
                         .first_frame = mad->frame,
                         .last_tid = (uint32_t)mad->header.tid.number - 1};
    return asker;
}

static requester *process_requester(fabric_model *fabric, capture_point *point,
                                    const mad_summary *mad)
{
    const map_key *key = KEY(point->id, mad->origin.process);
    requester *asker = keymap_get(fabric->subnets->processes, key);

    if (!asker) {
        asker = requester_new(fabric, point, mad, NULL);
        keymap_put(fabric->subnets->processes, key, asker);
    }
    return asker;
}

static tid_range *range_of(fabric_model *fabric, capture_point *point, const mad_summary *mad)
{
    uint64_t block = mad->header.tid.number >> TID_BLOCK_BITS;
    uint64_t elsewhere = hops_made(mad);
    map_key key = {{point->id, block, elsewhere}};

    if (fabric->subnets->last_range && same_key(&key, &fabric->subnets->last_block))
        return fabric->subnets->last_range;

    tid_range *range = keymap_get(fabric->subnets->ranges, &key);
    if (!range) {
        range = keymap_get(fabric->subnets->ranges, KEY(point->id, block - 1, elsewhere));
        if (!range) {
            range = wmem_new0(fabric->scope, tid_range);
            range->current = requester_new(fabric, point, mad, range);
        }
        keymap_put(fabric->subnets->ranges, &key, range);
    }
    fabric->subnets->last_block = key;
    return fabric->subnets->last_range = range;
}

/* Wraps round, so that a TID already used is far away. */
static uint32_t distance(const requester *asker, const mad_summary *mad)
{
    return (uint32_t)mad->header.tid.number - asker->last_tid - 1;
}

static bool asks_for_root(const mad_summary *mad)
{
    return mad->kind == ATTRIBUTE_NODE_INFO && mad->path && mad->header.hop_count.number == 0;
}

static requester *choose_in_range(fabric_model *fabric, tid_range *range, const mad_summary *mad)
{
    requester *current = range->current;
    requester *rival = range->rival;

    if (asks_for_root(mad) && distance(current, mad) > 0 &&
        !(range->rival_credit && distance(rival, mad) == 0)) {
        range->mixed |= range->rival_credit > 0;
        range->rival = current;
        return range->current = requester_new(fabric, current->point, mad, range);
    }
    if (!rival || rival->subnet == current->subnet)
        return current;
    if (distance(rival, mad) < MIN(distance(current, mad), TID_STEP)) {
        range->rival_credit = RIVAL_PATIENCE;
        return rival;
    }
    if (range->rival_credit) {
        range->rival_credit--;
        range->mixed |= distance(rival, mad) == distance(current, mad);
    }
    return current;
}

static requester *wire_requester(fabric_model *fabric, capture_point *point, const mad_summary *mad)
{
    tid_range *range = range_of(fabric, point, mad);

    /* A stray response says nothing of where the count has got to. */
    if (mad->role != ROLE_REQUEST && range->has_requests)
        return range->current;
    range->has_requests = mad->role == ROLE_REQUEST;

    requester *asker = choose_in_range(fabric, range, mad);
    asker->last_tid = (uint32_t)mad->header.tid.number;
    asker->last_frame = mad->frame;
    return asker;
}

requester *requester_of(fabric_model *fabric, capture_point *point, const mad_summary *mad)
{
    return point->host ? process_requester(fabric, point, mad) : wire_requester(fabric, point, mad);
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
