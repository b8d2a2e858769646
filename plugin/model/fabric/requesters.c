/* Tells which program sent a MAD: by its process on a host, and by its TID on the wire.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "subnet_index.h"

#define TID_BLOCK_BITS 8
/* The most that a requester's TID is expected to rise from one request to the next. */
#define TID_STEP 4
/* When two programs count through one range, the one that falls silent is taken to have finished
 * once the other has sent this many requests. */
#define RIVAL_PATIENCE 64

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
