/* Remembers whose LIDs a forwarding block held, so that every pass names the same nodes.
 *
 * All switches have the same LIDs in a block, so their frames share one list of names.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "forwarding.h"

#include <string.h>

typedef struct {
    uint32_t from_frame;
    const block_names *names;
} naming;

struct block_history {
    wmem_array_t *namings; /* of naming, by frame */
    /* What the last look-up rested on */
    const fabric_subnet *subnet;
    uint64_t naming_revision;
};

static const naming *naming_at(const struct block_history *history, unsigned index)
{
    return wmem_array_index(history->namings, index);
}

void learn_block_names(const mad_update *update)
{
    fabric_model *fabric = update->fabric;
    uint64_t number = update->mad->header.attr_mod.number;
    block_names now = {0};

    if (number >= LINEAR_BLOCKS)
        return;
    if (!fabric->block_histories)
        fabric->block_histories =
            wmem_alloc0_array(fabric->scope, struct block_history, LINEAR_BLOCKS);

    struct block_history *history = &fabric->block_histories[number];
    if (history->subnet == update->subnet && history->naming_revision == fabric->naming_revision)
        return;
    history->subnet = update->subnet;
    history->naming_revision = fabric->naming_revision;
    if (!history->namings)
        history->namings = wmem_array_new(fabric->scope, sizeof(naming));

    for (unsigned i = 0; i < LIDS_IN_BLOCK; i++) {
        const fabric_port *owner = lid_owner(fabric, update->subnet, number * LIDS_IN_BLOCK + i);
        now.names[i] = owner && owner->node->identified ? owner->node->label : NULL;
    }

    unsigned count = wmem_array_get_count(history->namings);
    if (!count || memcmp(naming_at(history, count - 1)->names, &now, sizeof now) != 0) {
        naming added = {update->now.frame, wmem_memdup(fabric->scope, &now, sizeof now)};
        wmem_array_append_one(history->namings, added);
    }
}

const block_names *block_names_in(const fabric_model *fabric, unsigned number, uint32_t frame)
{
    if (!fabric->block_histories || number >= LINEAR_BLOCKS ||
        !fabric->block_histories[number].namings)
        return NULL;

    const struct block_history *history = &fabric->block_histories[number];
    unsigned low = 0, high = wmem_array_get_count(history->namings);
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (naming_at(history, middle)->from_frame <= frame)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? naming_at(history, low - 1)->names : NULL;
}
