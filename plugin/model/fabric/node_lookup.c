/* Finds the ports that a word of the user's stands for.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "node_lookup.h"

#include <string.h>

#define MANAGED_SWITCH "MF0;"

/* Worst first. Only the best that any port has counts, so a whole name is never ambiguous with the
 * start of another. */
typedef enum {
    MATCH_NONE,
    MATCH_SHORT_NAME,
    MATCH_NAME,
    MATCH_NUMBER
} match;

size_t node_short_name(const fabric_node *node, const char **name)
{
    *name = node->description;
    if (!*name)
        return 0;
    if (!g_str_has_prefix(*name, MANAGED_SWITCH))
        return node->type == NODE_SWITCH ? 0 : strcspn(*name, " ");
    *name += strlen(MANAGED_SWITCH);
    return strcspn(*name, ":");
}

static bool is_short_for(const char *word, const fabric_node *node)
{
    const char *name;
    size_t length = node_short_name(node, &name);

    return length && strlen(word) == length && g_ascii_strncasecmp(word, name, length) == 0;
}

static match match_of(const fabric_model *fabric, const fabric_port *port, const char *word)
{
    const fabric_node *node = port->node;
    bool is_hex = g_ascii_strncasecmp(word, "0x", 2) == 0;
    char *end;
    uint64_t number = g_ascii_strtoull(word, &end, is_hex ? 16 : 10);

    if (!*end && (number == port->reading.lid || number == node->guid ||
                  keymap_get(fabric->by_port_guid, KEY(number)) == port))
        return MATCH_NUMBER;
    if (g_ascii_strcasecmp(word, node->label) == 0 ||
        (node->description && g_ascii_strcasecmp(word, node->description) == 0))
        return MATCH_NAME;
    return is_short_for(word, node) ? MATCH_SHORT_NAME : MATCH_NONE;
}

GPtrArray *addressed_ports_named(const fabric_model *fabric, const char *word)
{
    GPtrArray *ports = g_ptr_array_new();
    match best = MATCH_SHORT_NAME;

    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);
        unsigned listed_lid = 0;

        for (unsigned i = 0; node->identified && i < node->ports_used; i++) {
            fabric_port *port = node->ports[i];

            /* The planes of a port share its LID, and the first stands for them all. */
            if (!is_unicast_lid(port->reading.lid) || port->reading.lid == listed_lid ||
                (node->type == NODE_SWITCH) != (port->number == 0))
                continue;
            listed_lid = port->reading.lid;

            match found = match_of(fabric, port, word);
            if (found > best)
                g_ptr_array_set_size(ports, 0);
            if (found >= best)
                g_ptr_array_add(ports, port);
            best = MAX(best, found);
        }
    }
    return ports;
}
