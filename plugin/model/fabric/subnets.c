/* Sorts MADs by the place, the program and the fabric that they belong to.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "subnets.h"

#include <string.h>

/* A large fabric takes this long to sweep. */
#define SWEEP_TIME SECONDS(60)
/* Fewer unanswered requests than this may well be just that. */
#define ONE_WAY_REQUESTS 16
#define TID_BLOCK_BITS 8
/* The most that a requester's TID is expected to rise from one request to the next. */
#define TID_STEP 4
#define RIVAL_PATIENCE 64

/* A wire frame does not name its program, but each program counts its TIDs upwards. Two may
 * count through the same range: every opensm starts at 0x1234. */
typedef struct tid_range {
    requester *current, *rival;
    unsigned rival_credit; /* requests left before the rival counts as finished */
    bool has_requests;
    bool mixed;
} tid_range;

static struct {
    wmem_tree_t *hosts;
    keymap *interfaces, *processes, *ranges, *roots;
    uint32_t last_id;
    map_key last_place, last_block;
    vantage *last_vantage;
    tid_range *last_range;
} all;

void views_reset(void)
{
    wmem_allocator_t *scope = wmem_file_scope();

    memset(&all, 0, sizeof all);
    all.hosts = wmem_tree_new(scope);
    all.interfaces = keymap_new(scope);
    all.processes = keymap_new(scope);
    all.ranges = keymap_new(scope);
    all.roots = keymap_new(scope);
}

static bool same_key(const map_key *a, const map_key *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static fabric_view *view_new(void)
{
    fabric_view *view = wmem_new0(wmem_file_scope(), fabric_view);

    view->id = ++all.last_id;
    return view;
}

static vantage *vantage_new(const mad_origin *origin)
{
    vantage *place = wmem_new0(wmem_file_scope(), vantage);

    place->id = wmem_array_get_count(fabric.vantages);
    place->current = view_new();
    if (origin->medium != SEEN_ON_WIRE) {
        place->host = wmem_strdup(wmem_file_scope(), origin->host);
        place->device = wmem_strdup(wmem_file_scope(), origin->device);
        place->port = origin->port;
    }
    wmem_array_append(fabric.vantages, (const void *)&place, 1);
    return place;
}

const vantage *vantage_by_id(unsigned id)
{
    return *(vantage **)wmem_array_index(fabric.vantages, id);
}

static vantage *host_vantage(const mad_origin *origin)
{
    vantage *place = all.last_vantage;

    if (place && place->host && place->port == origin->port &&
        strcmp(place->host, origin->host) == 0 && strcmp(place->device, origin->device) == 0)
        return place;

    char *name = g_strdup_printf("%s\n%s\n%u", origin->host, origin->device, origin->port);
    place = wmem_tree_lookup_string(all.hosts, name, 0);
    if (!place) {
        place = vantage_new(origin);
        wmem_tree_insert_string(all.hosts, name, place, 0);
    }
    g_free(name);
    return place;
}

/* A directed route seen beyond its first link started at another port than the capture's own.
 * The hops that it has already made tell such starting ports apart. */
static uint64_t hops_made(const mad_summary *mad)
{
    uint64_t made = mad->header.hop_pointer.number;

    return made > 1 && made <= mad->header.hop_count.number ? route_digest(mad, made) : 0;
}

static vantage *wire_vantage(const mad_origin *origin)
{
    map_key key = {{origin->interface}};

    if (all.last_vantage && !all.last_vantage->host && same_key(&key, &all.last_place))
        return all.last_vantage;

    vantage *place = keymap_get(all.interfaces, &key);
    if (!place) {
        place = vantage_new(origin);
        keymap_put(all.interfaces, &key, place);
    }
    all.last_place = key;
    return place;
}

vantage *vantage_of(const mad_summary *mad)
{
    const mad_origin *origin = &mad->origin;

    all.last_vantage = origin->medium == SEEN_ON_WIRE ? wire_vantage(origin) : host_vantage(origin);
    return all.last_vantage;
}

vantage *vantage_beside(const mad_summary *mad, int step)
{
    if (mad->origin.medium != SEEN_ON_WIRE)
        return NULL;
    return keymap_get(all.interfaces, KEY(mad->origin.interface + (uint32_t)step));
}

static requester *requester_new(vantage *place, const mad_summary *mad, tid_range *range)
{
    requester *asker = wmem_new(wmem_file_scope(), requester);

    *asker = (requester){.id = ++all.last_id,
                         .place = place,
                         .range = range,
                         .first_frame = mad->frame,
                         .last_tid = (uint32_t)mad->header.tid.number - 1};
    return asker;
}

static requester *process_requester(vantage *place, const mad_summary *mad)
{
    const map_key *key = KEY(place->id, mad->origin.process);
    requester *asker = keymap_get(all.processes, key);

    if (!asker) {
        asker = requester_new(place, mad, NULL);
        keymap_put(all.processes, key, asker);
    }
    return asker;
}

static tid_range *range_of(vantage *place, const mad_summary *mad)
{
    uint64_t block = mad->header.tid.number >> TID_BLOCK_BITS;
    uint64_t elsewhere = hops_made(mad);
    map_key key = {{place->id, block, elsewhere}};

    if (all.last_range && same_key(&key, &all.last_block))
        return all.last_range;

    tid_range *range = keymap_get(all.ranges, &key);
    if (!range) {
        range = keymap_get(all.ranges, KEY(place->id, block - 1, elsewhere));
        if (!range) {
            range = wmem_new0(wmem_file_scope(), tid_range);
            range->current = requester_new(place, mad, range);
        }
        keymap_put(all.ranges, &key, range);
    }
    all.last_block = key;
    return all.last_range = range;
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

static requester *choose_in_range(tid_range *range, const mad_summary *mad)
{
    requester *current = range->current;
    requester *rival = range->rival;

    if (asks_for_root(mad) && distance(current, mad) > 0 &&
        !(range->rival_credit && distance(rival, mad) == 0)) {
        range->mixed |= range->rival_credit > 0;
        range->rival = current;
        return range->current = requester_new(current->place, mad, range);
    }
    if (!rival || rival->view == current->view)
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

static requester *wire_requester(vantage *place, const mad_summary *mad)
{
    tid_range *range = range_of(place, mad);

    /* A stray response says nothing of where the count has got to. */
    if (mad->role != ROLE_REQUEST && range->has_requests)
        return range->current;
    range->has_requests = mad->role == ROLE_REQUEST;

    requester *asker = choose_in_range(range, mad);
    asker->last_tid = (uint32_t)mad->header.tid.number;
    asker->last_frame = mad->frame;
    return asker;
}

requester *requester_of(vantage *place, const mad_summary *mad)
{
    return place->host ? process_requester(place, mad) : wire_requester(place, mad);
}

static fabric_view *set_aside(requester *asker)
{
    asker->view = view_new();
    asker->view->aside = true;
    asker->view->owner = asker;
    return asker->view;
}

/* A requester that has not shown where it is borrows the latest view of its vantage. */
static fabric_view *borrow_view(requester *asker, const mad_summary *mad)
{
    fabric_view *view = asker->place->current;

    if (asker->place->interleaved || (asker->range && hops_made(mad)))
        return set_aside(asker);
    if (!mad->path)
        return view;
    if (!view->owner) {
        view->owner = asker;
        return asker->view = view;
    }
    /* Two sweeps at once on the wire may be of two fabrics. */
    if (asker->range && view->owner->last_frame > asker->first_frame &&
        asker->last_frame > asker->first_frame) {
        asker->doubtful = true;
        return set_aside(asker);
    }
    return view;
}

fabric_view *view_of(requester *asker, const mad_summary *mad)
{
    if (asker->range && asker->range->mixed)
        return NULL;
    if (!asker->view)
        return borrow_view(asker, mad);
    if (asker->view != asker->place->current && !asker->view->aside && mad->role == ROLE_REQUEST)
        asker->place->interleaved = true;
    return asker->view;
}

fabric_view *requester_finds_root(requester *asker, uint64_t guid, unsigned port, bool matched)
{
    vantage *place = asker->place;
    const map_key *key = KEY(place->id, guid, port);
    fabric_view *view = keymap_get(all.roots, key);

    if (asker->swept_from_root && view != asker->view) {
        /* One request, answered by two different nodes. */
        if (asker->range && asker->range->has_requests && !matched) {
            asker->range->mixed = true;
            return NULL;
        }
        asker->is_manager = false;
    }
    if (!view) {
        view = asker->view ? asker->view : place->current;
        bool mine = !view->owner || view->owner == asker || place->host;
        if (!mine || (view->root && view->root->identified))
            view = view_new();
        view->owner = asker;
        view->aside = false;
        keymap_put(all.roots, key, view);
    }
    asker->swept_from_root = true;
    return place->current = asker->view = view;
}

fabric_view *requester_disagrees(requester *asker)
{
    if (asker->view || !asker->range)
        return NULL;
    asker->doubtful = true;
    set_aside(asker)->aside = false;
    return asker->place->current = asker->view;
}

bool in_this_sweep(const fabric_view *view, moment then, moment now)
{
    return then.frame && then.frame >= view->sweep_start && now.time - then.time < SWEEP_TIME;
}

bool vantage_lacks_responses(const vantage *place)
{
    return !place->responses && !place->timeouts && place->requests >= ONE_WAY_REQUESTS;
}
