/* Learns P_Key tables, and works out who is in each partition.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "partitions.h"

#include "learn.h"

static void learn_block(const mad_update *update, fabric_port *port, unsigned block,
                        const pkey_values *values)
{
    wmem_allocator_t *scope = update->fabric->scope;
    unsigned kept = 0;

    if (block >= MAX_PKEY_BLOCKS)
        return;
    if (!port->pkeys)
        port->pkeys = wmem_new0(scope, pkey_table);

    pkey_table *table = port->pkeys;
    for (unsigned i = 0; i < table->count; i++) {
        if (table->entries[i].index / PKEYS_IN_BLOCK != block)
            table->entries[kept++] = table->entries[i];
    }
    for (unsigned i = 0; i < PKEYS_IN_BLOCK; i++) {
        uint16_t key = (uint16_t)array_item(&values->keys, sizeof key, i);

        if (!(key & PKEY_PARTITION))
            continue;
        if (kept >= table->count)
            table->entries = wmem_realloc(scope, table->entries, (kept + 1) * sizeof(pkey_entry));
        table->entries[kept++] = (pkey_entry){(uint16_t)(block * PKEYS_IN_BLOCK + i), key};
    }
    table->count = kept;
    table->blocks |= UINT64_C(1) << block;
    if (block == 0 || !table->frame)
        table->frame = update->now.frame;
}

/* A route of no hops arrives by the port that it was sent from. */
static unsigned arrival_port(const mad_update *update)
{
    const capture_point *point = update->asker->point;

    if (update->entry != NO_PORT || update->node != node_resolve(update->subnet->root))
        return update->entry;
    if (point->host && node_find_port(update->node, point->port))
        return point->port;
    return update->node->ports_used == 1 ? update->node->ports[0]->number : NO_PORT;
}

/* The modifier holds the block, and above it a switch's port. An adapter answers for the port that
 * the MAD arrives by. A switch's other ports only filter, and are not members. */
static void learn_from_port(const mad_update *update)
{
    uint64_t modifier = update->mad->header.attr_mod.number;
    fabric_node *node = update->node;
    unsigned number = node->type == NODE_SWITCH ? modifier >> 16 & 0xff : arrival_port(update);

    if (node->type != NODE_UNKNOWN && number != NO_PORT && (node->type != NODE_SWITCH || !number))
        learn_block(update, node_port(update->fabric, node, number), modifier & 0xffff,
                    &update->mad->values->pkeys);
}

static void learn_from_record(const mad_update *update, const pkey_record_values *record)
{
    fabric_port *port = lid_owner(update->fabric, update->subnet, (unsigned)record->lid.number);

    if (port && port->node->type != NODE_UNKNOWN &&
        (port->node->type != NODE_SWITCH || !record->port.number))
        learn_block(update, port, (unsigned)record->block.number, &record->table);
}

void learn_partitions(const mad_update *update)
{
    const mad_summary *mad = update->mad;

    if (mad->kind == ATTRIBUTE_PKEY_RECORD && update->record)
        learn_from_record(update, &update->record->pkey_record);
    else if (mad->kind == ATTRIBUTE_PKEY_TABLE && mad->role == ROLE_RESPONSE && mad->values &&
             update->node && !update->served)
        learn_from_port(update);
}

bool port_has_whole_pkeys(const fabric_port *port)
{
    if (!port || !port->pkeys || !port->node->identified)
        return false;

    unsigned blocks = MAX((port->node->partition_cap + PKEYS_IN_BLOCK - 1) / PKEYS_IN_BLOCK, 1);
    return blocks <= MAX_PKEY_BLOCKS && !(~port->pkeys->blocks << (MAX_PKEY_BLOCKS - blocks));
}

membership port_membership(const fabric_port *port, unsigned pkey)
{
    membership best = NOT_MEMBER;

    for (unsigned i = 0; port->pkeys && i < port->pkeys->count; i++) {
        unsigned key = port->pkeys->entries[i].key;

        if (!((key ^ pkey) & PKEY_PARTITION))
            best = MAX(best, key & PKEY_FULL_MEMBER ? FULL_MEMBER : LIMITED_MEMBER);
    }
    return best;
}

bool ports_share_partition(const fabric_port *a, const fabric_port *b)
{
    for (unsigned i = 0; a->pkeys && i < a->pkeys->count; i++) {
        unsigned key = a->pkeys->entries[i].key;

        if (members_can_talk(key & PKEY_FULL_MEMBER ? FULL_MEMBER : LIMITED_MEMBER,
                             port_membership(b, key)))
            return true;
    }
    return false;
}

static void add_member(wmem_allocator_t *scope, partition_listing *listing, const fabric_port *port,
                       pkey_entry entry)
{
    uint16_t number = entry.key & PKEY_PARTITION;
    partition *joined = keymap_get(listing->by_number, KEY(number));
    partition_member member = {port, entry.index};

    if (!joined) {
        joined = wmem_new(scope, partition);
        *joined = (partition){number, wmem_array_new(scope, sizeof member),
                              wmem_array_new(scope, sizeof member)};
        keymap_put(listing->by_number, KEY(number), joined);
        wmem_array_append(listing->partitions, (const void *)&joined, 1);
    }
    wmem_array_append_one(entry.key & PKEY_FULL_MEMBER ? joined->full : joined->limited, member);
}

static int compare_partitions(const void *left, const void *right)
{
    const partition *a = *(const partition *const *)left, *b = *(const partition *const *)right;

    return COMPARE(a->number % DEFAULT_PARTITION, b->number % DEFAULT_PARTITION);
}

partition_listing partitions_list(wmem_allocator_t *scope, const fabric_model *fabric)
{
    partition_listing listing = {wmem_array_new(scope, sizeof(void *)), keymap_new(scope),
                                 wmem_array_new(scope, sizeof(void *)), 0};

    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);

        for (unsigned p = 0; node->identified && node->type != NODE_SWITCH && p < node->ports_used;
             p++) {
            const fabric_port *port = node->ports[p];

            if (port->read.frame && port->reading.state == PORT_DOWN)
                continue;
            if (port_has_whole_pkeys(port))
                wmem_array_append(listing.ports, (const void *)&port, 1);
            else
                listing.unread += port_physical_number(port) != NO_PORT;
            for (unsigned i = 0; port->pkeys && i < port->pkeys->count; i++)
                add_member(scope, &listing, port, port->pkeys->entries[i]);
        }
    }
    wmem_array_sort(listing.partitions, compare_partitions);
    return listing;
}
