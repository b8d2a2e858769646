/* Keeps the latest content of each forwarding table, and notices when it changes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "forwarding.h"
#include "learn.h"

#include <string.h>

#define SERVICE_LEVELS 16
#define ONLY_VL0 1         /* of PortInfo's OperationalVLs */
#define DATA_LANES 0x7fffU /* VL 15 in an SL-to-VL table drops the packet */
/* In SLtoVLMappingTable's modifier: the table is for every output port, or every input port. */
#define ANY_WILDCARD 0x30000U

static forwarding_table *table_of(const mad_update *update)
{
    fabric_node *node = update->node;

    if (!node->forwarding)
        node->forwarding = wmem_new0(update->fabric->scope, forwarding_table);
    return node->forwarding;
}

/* Returns `array` with room for element `index`. New elements are zero. */
static void *with_room(const mad_update *update, void *array, unsigned *room, unsigned index,
                       size_t size)
{
    unsigned old = *room;

    if (index < old)
        return array;
    *room = MAX(index + 1, 2 * old);
    array = wmem_realloc(update->fabric->scope, array, *room * size);
    memset((char *)array + old * size, 0, (*room - old) * size);
    return array;
}

static void learn_switch_info(const mad_update *update)
{
    const switch_values *info = &update->mad->values->switch_info;
    forwarding_table *table = table_of(update);

    /* A switch may have a random forwarding table in place of the linear one. */
    table->top_frame = info->linear_capacity.number ? update->now.frame : 0;
    table->top = (uint16_t)info->linear_top.number;
}

static void note_change(const mad_update *update, forwarding_table *table,
                        const forwarding_block *block)
{
    uint32_t started = update->asker->first_frame;
    bool was_running = started < block->frame;

    /* A subnet manager's own capture has all of its changes, so the other blocks still hold. */
    if (was_running && update->method == METHOD_SET) {
        table->rewritten = update->now;
        return;
    }
    /* A program that was running before the change may hold a mixture of old tables and new. One
     * that started later has seen only the new. */
    table->outdates = MAX(table->outdates, was_running ? update->now.frame : started - 1);
    table->changed_in = update->now.frame;
}

static void learn_block(const mad_update *update)
{
    const uint8_t *ports = update->mad->values->table.entries.bytes;
    uint64_t number = update->mad->header.attr_mod.number;
    uint32_t frame = update->now.frame;

    if (number >= LINEAR_BLOCKS)
        return;

    forwarding_table *table = table_of(update);
    table->blocks = with_room(update, (void *)table->blocks, &table->block_room, (unsigned)number,
                              sizeof(forwarding_block *));

    forwarding_block *block = table->blocks[number];
    if (!block) {
        block = table->blocks[number] = wmem_new(update->fabric->scope, forwarding_block);
        block->first_frame = frame;
    } else if (memcmp(block->ports, ports, LIDS_IN_BLOCK) != 0) {
        note_change(update, table, block);
        block->first_frame = frame;
    }
    memcpy(block->ports, ports, LIDS_IN_BLOCK);
    block->frame = table->last_frame = frame;

    if (!update->asker->first_block_frame)
        update->asker->first_block_frame = frame;
    table->fits_links_of = update->method == METHOD_SET ? frame : update->asker->first_block_frame;
}

static void learn_sl_to_vl(const mad_update *update)
{
    const field_value *entries = &update->mad->values->table.entries;
    uint64_t modifier = update->mad->header.attr_mod.number;
    uint8_t input = (uint8_t)(modifier >> 8), output = (uint8_t)modifier;
    unsigned lanes = 0;

    if (update->node->type != NODE_SWITCH)
        return;
    for (unsigned level = 0; level < SERVICE_LEVELS; level++)
        lanes |= 1U << field_element(entries, 4, level);

    forwarding_table *table = table_of(update);
    if (modifier & ANY_WILDCARD) {
        table->wildcard_lanes |= (uint16_t)lanes;
        return;
    }
    table->lane_uses =
        with_room(update, table->lane_uses, &table->lane_room, output, sizeof(lane_use));

    lane_use *use = &table->lane_uses[output];
    if (!use->lanes)
        memcpy(use->first_table, entries->bytes, SL_TO_VL_BYTES);
    use->depends_on_input |= memcmp(use->first_table, entries->bytes, SL_TO_VL_BYTES) != 0;
    use->lanes |= (uint16_t)lanes;
    use->inputs[input / 8] |= (uint8_t)(1U << input % 8);
}

/* A subnet manager makes ports Active after it has written the routes for them. */
static bool needs_new_routes(const mad_update *update, const fabric_change *change)
{
    unsigned before = change->before.state;

    if (change->kind == CHANGE_PORT_READ)
        return before && before != change->port->reading.state && update->method != METHOD_SET;
    return change->kind == CHANGE_UNPLUGGED || change->kind == CHANGE_LID_MOVED;
}

void learn_forwarding(const mad_update *update)
{
    const mad_summary *mad = update->mad;
    const fabric_change *change;

    for (unsigned i = 0; (change = update_change(update, i)); i++) {
        if (needs_new_routes(update, change))
            change->port->rerouted_in = update->now.frame;
    }
    if (mad->kind == ATTRIBUTE_LINEAR_TABLE && mad->values)
        learn_block_names(update);
    else if (mad->kind != ATTRIBUTE_LINEAR_TABLE)
        update->fabric->naming_revision++;

    if (!mad->values || mad->role != ROLE_RESPONSE || !update->node || update->served)
        return;
    if (mad->kind == ATTRIBUTE_LINEAR_TABLE)
        learn_block(update);
    else if (mad->kind == ATTRIBUTE_SWITCH_INFO)
        learn_switch_info(update);
    else if (mad->kind == ATTRIBUTE_SL_TO_VL)
        learn_sl_to_vl(update);
}

static bool has_every_input(const fabric_port *port, const lane_use *use)
{
    for (unsigned i = 0; i < port->node->ports_used; i++) {
        const fabric_port *input = port->node->ports[i];

        if (input != port && input->number < ALL_PORTS && port_peer(input) &&
            !(use->inputs[input->number / 8] & 1U << input->number % 8))
            return false;
    }
    return true;
}

port_lanes port_lanes_of(const fabric_port *port)
{
    const forwarding_table *table = port->node->forwarding;

    if (port->reading.operational_vls == ONLY_VL0)
        return LANES_ONE;
    if (!table || port->number >= table->lane_room ||
        !has_every_input(port, &table->lane_uses[port->number]))
        return LANES_UNKNOWN;

    const lane_use *use = &table->lane_uses[port->number];
    unsigned lanes = (use->lanes | table->wildcard_lanes) & DATA_LANES;
    if (!(lanes & (lanes - 1)))
        return lanes ? LANES_ONE : LANES_UNKNOWN;
    return use->depends_on_input ? LANES_BY_INPUT : LANES_BY_LEVEL;
}
