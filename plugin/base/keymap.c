/* A wmem map with a universal hash.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "keymap.h"

#include <string.h>

struct keymap {
    wmem_allocator_t *scope;
    wmem_map_t *map;
};

static uint64_t seeds[6];

/* Pair-multiply-shift. It costs a tenth of wmem_strong_hash(), and runs several times a MAD. */
static unsigned hash_key(const void *data)
{
    const map_key *key = data;
    uint64_t sum = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(key->words); i++)
        sum +=
            (seeds[2 * i] + (key->words[i] >> 32)) * (seeds[2 * i + 1] + (uint32_t)key->words[i]);
    return (unsigned)(sum >> 32);
}

static gboolean keys_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(map_key)) == 0;
}

keymap *keymap_new(wmem_allocator_t *scope)
{
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++) {
        while (!seeds[i])
            seeds[i] = (uint64_t)g_random_int() << 32 | g_random_int();
    }

    keymap *map = wmem_new(scope, keymap);
    map->scope = scope;
    map->map = wmem_map_new(scope, hash_key, keys_equal);
    return map;
}

void *keymap_get(const keymap *map, const map_key *key)
{
    return wmem_map_lookup(map->map, key);
}

void keymap_put(keymap *map, const map_key *key, void *value)
{
    /* wmem keeps the first copy of a key that it already has. */
    if (!wmem_map_contains(map->map, key))
        key = wmem_memdup(map->scope, key, sizeof *key);
    wmem_map_insert(map->map, key, value);
}

void keymap_remove(keymap *map, const map_key *key)
{
    const void *stored;

    if (wmem_map_lookup_extended(map->map, key, &stored, NULL)) {
        wmem_map_remove(map->map, key);
        wmem_free(map->scope, (void *)stored);
    }
}
