/* A hash table keyed by numbers from a capture. Its hash is drawn at random for each run, so no
 * choice of IDs makes look-ups slow. For the same reason it cannot be walked: keep a list beside
 * it for anything that a report shows.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_KEYMAP_H
#define RDMASHARK_KEYMAP_H

#include "compat.h"

typedef struct {
    uint64_t words[3];
} map_key;

/* One to three numbers. */
#define KEY(...) (&(const map_key){{__VA_ARGS__}})

typedef struct keymap keymap;

/* The table lasts as long as `scope`, which must not be NULL. */
keymap *keymap_new(wmem_allocator_t *scope);
void *keymap_get(const keymap *map, const map_key *key);
/* Replaces any value that the key had. */
void keymap_put(keymap *map, const map_key *key, void *value);
void keymap_remove(keymap *map, const map_key *key);

/* The size of a table for shortcut_place(). A fuzzer's captures are short and many, so its tables
 * are tiny: they are quick to clear, and a few frames are enough to share a place. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define SHORTCUT_BITS(usual) 2
#else
#define SHORTCUT_BITS(usual) (usual)
#endif

/* A place in a table of 2^bits recent results, which stands in front of a slower look-up. A capture
 * can choose numbers that share a place, so a miss must cost no more than that look-up. */
static inline size_t shortcut_place(uint64_t number, unsigned bits)
{
    /* Multiplying by the golden ratio spreads near numbers over the high bits. */
    return (size_t)(number * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits));
}

#endif
