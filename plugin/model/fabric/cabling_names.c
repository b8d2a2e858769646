/* Finds the ports of the fabric that the user's cabling file names.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "cabling_file.h"
#include "node_lookup.h"

#include <string.h>

/* No adapter has more ports than this, so in a table a higher number is a switch's. */
#define MAX_ADAPTER_PORTS 4

typedef struct {
    const fabric_node *node;
    unsigned count; /* of the nodes that have the name */
} name_holders;

typedef struct {
    const fabric_model *fabric;
    wmem_allocator_t *scope;
    cabling result;
    wmem_map_t *names;     /* in lower case: name_holders */
    wmem_map_t *phantoms;  /* by the file's word in lower case: fabric_node */
    keymap *phantom_ports; /* by node and number */
    keymap *listed;        /* by port: listed_cable, where it came first */
    keymap *peers;         /* by port: the other end there */
    keymap *led;           /* ports that have been the first of a line */
} resolver;

static char *lower_case(wmem_allocator_t *scope, const char *text, size_t length)
{
    return ascii_strdown_inplace(wmem_strndup(scope, text, length));
}

static void add_name(resolver *resolve, const fabric_node *node, const char *name, size_t length)
{
    char *key = lower_case(resolve->scope, name, length);
    name_holders *holders = wmem_map_lookup(resolve->names, key);

    if (!holders) {
        holders = wmem_new0(resolve->scope, name_holders);
        wmem_map_insert(resolve->names, key, holders);
    }
    holders->count += holders->node != node;
    holders->node = node;
}

static void index_names(resolver *resolve)
{
    for (unsigned id = 0; id < fabric_node_count(resolve->fabric); id++) {
        const fabric_node *node = fabric_node_at(resolve->fabric, id);
        const char *text = node->description;

        if (!node->identified)
            continue;
        if (node->name)
            add_name(resolve, node, node->name, strlen(node->name));
        if (!text || !text[0])
            continue;
        add_name(resolve, node, text, strlen(text));

        size_t length = node_short_name(node, &text);
        if (length)
            add_name(resolve, node, text, length);
    }
}

/* "0x2c90300a1b2c0", "0002:c903:00a1:b2c0" or "S-0002c90300a1b2c0"; 0 for anything else. */
static uint64_t guid_in(const char *text)
{
    bool has_0x = g_ascii_strncasecmp(text, "0x", 2) == 0;
    uint64_t guid = 0;
    unsigned digits = 0;

    if (has_0x || (text[0] && text[1] == '-'))
        text += 2;
    for (; g_ascii_isxdigit(*text) || *text == ':'; text++) {
        if (*text != ':') {
            guid = guid << 4 | (unsigned)g_ascii_xdigit_value(*text);
            digits++;
        }
    }
    return !*text && (digits == 16 || (has_0x && digits < 16)) ? guid : 0;
}

static const fabric_node *phantom_for(resolver *resolve, const listed_end *end)
{
    char *key = lower_case(resolve->scope, end->node, strlen(end->node));
    fabric_node *node = wmem_map_lookup(resolve->phantoms, key);

    if (!node) {
        node = wmem_new(resolve->scope, fabric_node);
        *node = (fabric_node){
            .id = PHANTOM_ID, .guid = guid_in(end->node), .type = NODE_CA, .label = end->node};
        node->identified = node->guid != 0;
        node->name = node->guid ? NULL : end->node;
        wmem_map_insert(resolve->phantoms, key, node);
    }
    if (end->description)
        node->name = node->label = end->description;
    if (end->type == NODE_SWITCH || end->port > MAX_ADAPTER_PORTS)
        node->type = NODE_SWITCH;
    return node;
}

/* NULL, with a complaint, if several nodes have the name. */
static const fabric_node *node_named(resolver *resolve, const listed_end *end, unsigned line)
{
    const map_key *guid = KEY(guid_in(end->node));
    const fabric_node *node = guid->words[0] ? keymap_get(resolve->fabric->by_guid, guid) : NULL;
    const fabric_port *port = keymap_get(resolve->fabric->by_port_guid, guid);

    if (node || port)
        return node ? node : port->node;

    const name_holders *holders =
        wmem_map_lookup(resolve->names, lower_case(resolve->scope, end->node, strlen(end->node)));
    if (!holders)
        return phantom_for(resolve, end);
    if (holders->count == 1)
        return holders->node;
    cabling_complain(resolve->result.complaints, resolve->scope, line,
                     "%u nodes have the name \"%s\"; write the whole description, or the GUID",
                     holders->count, end->node);
    return NULL;
}

static const fabric_port *port_named(resolver *resolve, const listed_end *end, unsigned line)
{
    const fabric_node *node = node_named(resolve, end, line);

    if (!node)
        return NULL;
    if (!is_phantom(node) && end->port > node->port_count) {
        cabling_complain(resolve->result.complaints, resolve->scope, line, "%s has no port %u",
                         node->label, end->port);
        return NULL;
    }

    const map_key *key = KEY((uintptr_t)node, end->port);
    fabric_port *port = node_find_port(node, end->port);
    if (!port)
        port = keymap_get(resolve->phantom_ports, key);
    if (!port) {
        port = wmem_new(resolve->scope, fabric_port);
        *port = (fabric_port){(fabric_node *)node, .number = (uint16_t)end->port, .id = PHANTOM_ID};
        keymap_put(resolve->phantom_ports, key, port);
    }
    return port;
}

/* A name that no node has is a missing node if the other end is down, and a slip if that is up. */
static bool is_misnamed(resolver *resolve, const cable *wire)
{
    for (unsigned end = 0; end < 2; end++) {
        const fabric_node *node = wire->ends[end]->node;
        const fabric_port *other = wire->ends[!end], *there = live_peer(other);

        if (is_phantom(node) && !node->guid && there) {
            cabling_complain(resolve->result.complaints, resolve->scope, wire->line,
                             "no node has the name \"%s\"; %s port %u leads to %s", node->label,
                             other->node->label, other->number, there->node->label);
            return true;
        }
    }
    return false;
}

/* A cable may be listed once from each of its ends. Returns true if it needs no more attention. */
static bool is_listed(resolver *resolve, const cable *wire)
{
    const map_key *first = KEY((uintptr_t)wire->ends[0]);
    bool has_led = keymap_get(resolve->led, first) != NULL;

    keymap_put(resolve->led, first, resolve);
    if (!has_led && keymap_get(resolve->peers, first) == wire->ends[1])
        return true;
    for (unsigned end = 0; end < 2; end++) {
        const fabric_port *port = wire->ends[end];
        const listed_cable *before = keymap_get(resolve->listed, KEY((uintptr_t)port));

        if (before || wire->ends[0] == wire->ends[1]) {
            cabling_complain(resolve->result.complaints, resolve->scope, wire->line,
                             "%s port %u is listed on line %u too", port->node->label, port->number,
                             before ? before->line : wire->line);
            return true;
        }
    }
    return false;
}

static void resolve_cable(resolver *resolve, const listed_cable *listed)
{
    cable wire = {.line = listed->line};

    for (unsigned end = 0; end < 2; end++)
        wire.ends[end] = port_named(resolve, &listed->ends[end], listed->line);

    bool usable =
        wire.ends[0] && wire.ends[1] && !is_misnamed(resolve, &wire) && !is_listed(resolve, &wire);
    for (unsigned end = 0; end < 2; end++) {
        const map_key *key = KEY((uintptr_t)wire.ends[end]);

        keymap_put(usable ? resolve->listed : resolve->result.excused, key, (void *)listed);
        if (usable)
            keymap_put(resolve->peers, key, (void *)wire.ends[!end]);
    }
    if (usable)
        wmem_array_append_one(resolve->result.cables, wire);
}

cabling cabling_baseline(const fabric_model *fabric, wmem_allocator_t *scope)
{
    const cabling_file *file = fabric->expected;

    if (!file)
        return cabling_first_seen(fabric, scope);

    resolver resolve = {
        fabric,
        scope,
        {file->path, wmem_array_new(scope, sizeof(cable)), keymap_new(scope),
         wmem_array_new(scope, sizeof(cabling_complaint))},
        wmem_map_new(scope, wmem_str_hash, g_str_equal),
        wmem_map_new(scope, wmem_str_hash, g_str_equal),
        keymap_new(scope),
        keymap_new(scope),
        keymap_new(scope),
        keymap_new(scope),
    };
    wmem_array_append(resolve.result.complaints, wmem_array_get_raw(file->complaints),
                      wmem_array_get_count(file->complaints));
    index_names(&resolve);
    for (unsigned i = 0; i < wmem_array_get_count(file->cables); i++)
        resolve_cable(&resolve, wmem_array_index(file->cables, i));
    /* A file that says nothing usable is no baseline: every cable would be unexpected. */
    if (!wmem_array_get_count(resolve.result.cables)) {
        cabling first = cabling_first_seen(fabric, scope);

        first.complaints = resolve.result.complaints;
        return first;
    }
    return resolve.result;
}
