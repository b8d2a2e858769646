/* Decodes a record of a host's state: its facts and, for a port, its tables and counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_record.h"

#include "host_tables.h"

#include <epan/to_str.h>
#include <inttypes.h>
#include <string.h>

/* A port has some 50 counters of its own, and its interface some 100 that tell of trouble. */
#define MOST_COUNTERS 512

static int ett_list = UNREGISTERED, ett_entry = UNREGISTERED;

static const value_string counter_groups[] = {
    {RECORD_PORT_COUNTERS, "Port's counters"},
    {RECORD_DRIVER_COUNTERS, "Driver's counters"},
    {RECORD_INTERFACE_COUNTERS, "Interface's counters"},
    {0, NULL},
};

enum {
    GID_INDEX,
    PKEY,
    PKEY_INDEX,
    COUNTER,
    COUNTER_VALUE,
    LOOSE_FIELDS
};

static const field_row loose_rows[LOOSE_FIELDS] = {
    [GID_INDEX] = {FACT(16), "GID index", "gid.index", AS_DEC},
    [PKEY] = {FACT(16), "P_Key", "pkey", AS_HEX},
    [PKEY_INDEX] = {FACT(16), "Index", "pkey.index", AS_DEC},
    [COUNTER] = {FACT(0), "Counter", "counter", AS_TEXT},
    [COUNTER_VALUE] = {FACT(64), "Value", "counter.value", AS_DEC},
};

static const field *loose[LOOSE_FIELDS];

/* What the sections of one port have given so far. */
typedef struct {
    wmem_array_t *gids, *pkeys, *counters;
} port_lists;

static proto_tree *add_list(const host_decoding *d, const envelope_section *section,
                            const char *title)
{
    return proto_tree_add_subtree(d->tree, d->tvb, (int)section->span.offset, 0, ett_list, NULL,
                                  title);
}

static bool is_zero(const uint8_t *gid)
{
    return memcmp(gid, (uint8_t[VERBS_GID_LENGTH]){0}, VERBS_GID_LENGTH) == 0;
}

/* Entries are looked up by bisection, so their indexes must rise. Both kinds start with theirs. */
static bool comes_next(host_decoding *d, wmem_array_t *list, uint32_t index)
{
    unsigned count = wmem_array_get_count(list);

    if (!count || *(const uint32_t *)wmem_array_index(list, count - 1) < index)
        return true;
    if (!d->summary.incomplete)
        envelope_mark_malformed(d->fields, d->pinfo, d->tree, "A table's indexes do not rise");
    d->summary.incomplete = true;
    return false;
}

static void dissect_gid(host_decoding *d, const envelope_section *section, fact_reader *reader,
                        wmem_array_t *gids)
{
    gid_facts entry = {.index = section->header.index};
    proto_item *item = field_add_number(loose[GID_INDEX], d->tree, d->tvb,
                                        section->span.offset - sizeof section->header,
                                        sizeof section->header, entry.index);

    fact_table_dissect(&gid_table, reader, proto_item_add_subtree(item, ett_entry), &entry);
    if (is_zero(entry.gid) || !comes_next(d, gids, entry.index))
        return;
    wmem_array_append_one(gids, entry);
    if (item)
        proto_item_append_text(
            item, ", %s",
            address_to_str(d->pinfo->pool,
                           &(address)ADDRESS_INIT(AT_IPv6, VERBS_GID_LENGTH, entry.gid)));
}

static void dissect_pkeys(host_decoding *d, fact_reader *reader, proto_tree *tree,
                          wmem_array_t *pkeys)
{
    uint64_t index, pkey;

    for (fact line; fact_next(reader, tree, &line);) {
        if (!fact_number(reader, tree, &line, line.name, 16, &index) ||
            !fact_number(reader, tree, &line, line.value, 16, &pkey))
            continue;

        pkey_facts entry = {(uint32_t)index, (uint16_t)pkey};
        proto_item *item =
            field_add_number(loose[PKEY], tree, d->tvb, line.offset, line.length, pkey);
        proto_item_append_text(item, ", at index %" PRIu64, index);
        field_add_number(loose[PKEY_INDEX], proto_item_add_subtree(item, ett_entry), d->tvb,
                         line.offset, line.length, index);
        if (comes_next(d, pkeys, entry.index))
            wmem_array_append_one(pkeys, entry);
    }
}

static void dissect_counters(host_decoding *d, fact_reader *reader, proto_tree *tree,
                             unsigned group, wmem_array_t *counters)
{
    for (fact line; fact_next(reader, tree, &line);) {
        counter_facts entry = {.group = group};

        if (wmem_array_get_count(counters) == MOST_COUNTERS) {
            envelope_mark_over_limit(d->fields, d->pinfo, tree, "More than %d counters",
                                     MOST_COUNTERS);
            return;
        }
        if (!fact_number(reader, tree, &line, line.value, 64, &entry.value))
            continue;
        entry.name = wmem_strdup(d->scope, line.name);
        wmem_array_append_one(counters, entry);

        proto_item *item =
            field_add_text(loose[COUNTER], tree, d->tvb, line.offset, line.length, line.name);
        proto_item_append_text(item, " = %" PRIu64, entry.value);
        field_add_number(loose[COUNTER_VALUE], proto_item_add_subtree(item, ett_entry), d->tvb,
                         line.offset, line.length, entry.value);
    }
}

static void dissect_port_section(host_decoding *d, const envelope_section *section,
                                 const port_lists *lists)
{
    fact_reader reader = {d->fields, d->pinfo, d->scope, .rest = section->span};
    unsigned group = section->header.index;

    if (section->header.tag == RECORD_GID)
        dissect_gid(d, section, &reader, lists->gids);
    else if (section->header.tag == RECORD_PKEYS)
        dissect_pkeys(d, &reader, add_list(d, section, "P_Keys"), lists->pkeys);
    else if (section->header.tag == RECORD_COUNTERS)
        dissect_counters(d, &reader,
                         add_list(d, section, val_to_str_const(group, counter_groups, "Counters")),
                         group, lists->counters);
    d->summary.incomplete |= reader.malformed;
}

static void dissect_port(host_decoding *d)
{
    port_facts *port = &d->summary.port;
    port_lists lists = {wmem_array_new(d->scope, sizeof(gid_facts)),
                        wmem_array_new(d->scope, sizeof(pkey_facts)),
                        wmem_array_new(d->scope, sizeof(counter_facts))};

    for (unsigned i = 0; i < d->record.section_count; i++)
        dissect_port_section(d, &d->record.sections[i], &lists);
    port->gids = wmem_array_get_raw(lists.gids);
    port->gid_count = wmem_array_get_count(lists.gids);
    port->pkeys = wmem_array_get_raw(lists.pkeys);
    port->pkey_count = wmem_array_get_count(lists.pkeys);
    port->counters = wmem_array_get_raw(lists.counters);
    port->counter_count = wmem_array_get_count(lists.counters);
    port->gids_whole = d->summary.tables_whole.gids.number && !d->summary.incomplete;
    port->pkeys_whole = d->summary.tables_whole.pkeys.number && !d->summary.incomplete;
}

/* The kernel allows 64 bytes for a host, 63 for a device and 15 for a program. */
static const char *keep_name(const host_decoding *d, const char *name)
{
    enum {
        LONGEST_NAME = 255
    };
    const char *end = g_utf8_offset_to_pointer(name, MIN(g_utf8_strlen(name, -1), LONGEST_NAME));

    return wmem_strndup(d->scope, name, (size_t)(end - name));
}

bool host_record_dissect(host_decoding *d)
{
    const envelope *record = &d->record;
    const fact_table *table = host_table_for(record->header.kind);
    const envelope_section *facts = envelope_find(record, RECORD_FACTS, 0);
    host_record *summary = &d->summary;

    if (!table) {
        envelope_mark_malformed(d->fields, d->pinfo, d->tree,
                                "A record of kind %u is not of a host's state",
                                record->header.kind);
        return false;
    }
    *summary = (host_record){record->header.kind,
                             keep_name(d, record->host),
                             keep_name(d, record->device),
                             keep_name(d, record->program),
                             record->header.pid,
                             record->header.process,
                             .incomplete = record->incomplete};
    if (facts) {
        fact_reader reader = {d->fields, d->pinfo, d->scope, .rest = facts->span};

        fact_table_dissect(table, &reader, d->tree, summary);
        summary->incomplete |= reader.malformed;
    }
    if (summary->kind == RECORD_PORT_STATE)
        dissect_port(d);
    summary->qp.has_source = !is_zero(summary->qp.source);
    summary->qp.has_destination = !is_zero(summary->qp.destination);
    return true;
}

void host_record_register(int proto)
{
    int *ett[] = {&ett_list, &ett_entry};

    host_tables_register(proto);
    for (size_t i = 0; i < LOOSE_FIELDS; i++)
        loose[i] = field_register(proto, "rdmahost", &loose_rows[i]);
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
}
