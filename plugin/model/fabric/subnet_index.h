/* What subnets.c and requesters.c share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_SUBNET_INDEX_H
#define RDMASHARK_SUBNET_INDEX_H

#include "learn.h"

#include <string.h>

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

static inline bool same_key(const map_key *a, const map_key *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* A directed route seen beyond its first link started at another port than the capture's own.
 * The hops that it has already made tell such starting ports apart. */
static inline uint64_t hops_made(const mad_summary *mad)
{
    uint64_t made = mad->header.hop_pointer.number;

    return made > 1 && made <= mad->header.hop_count.number ? route_digest(mad, made) : 0;
}

#endif
