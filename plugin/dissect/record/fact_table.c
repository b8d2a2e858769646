/* Reads sections of facts into the tree and into a summary.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fact_table.h"

#include "base/text.h"

#include <wsutil/inet_addr.h>

/* A text is repeated in findings and reports, so its length must not be the capture's to choose. */
#define LONGEST_LINE 1024

void fact_table_register(int proto, fact_table *table)
{
    static const field_row unknown = {FACT(0), "Unknown fact", "unknown", AS_TEXT};
    size_t count = 0;

    while (table->rows[count].format != FIELD_END)
        count++;
    table->fields = wmem_alloc_array(wmem_epan_scope(), const field *, count);
    for (size_t i = 0; i < count; i++) {
        const field_row *row = &table->rows[i];
        size_t size = row->format == FIELD_TEXT  ? sizeof(const char *)
                      : row->format == FIELD_GID ? sizeof(ws_in6_addr)
                                                 : sizeof(field_value);

        if (row->keep.offset && row->keep.member_size != size)
            g_error("rdmashark: %s.%s is kept in a member of another type", table->prefix,
                    row->abbrev);
        table->fields[i] = field_register(proto, table->prefix, row);
    }
    table->unknown = field_register(proto, table->prefix, &unknown);
}

/* Only the first is marked: a section may hold a hundred thousand lines. */
static void mark_line(fact_reader *reader, proto_tree *tree, const char *what)
{
    if (!reader->malformed)
        envelope_mark_malformed(reader->fields, reader->pinfo, tree, "%s", what);
    reader->malformed = true;
}

bool fact_next(fact_reader *reader, proto_tree *tree, fact *line)
{
    field_span *rest = &reader->rest;
    unsigned captured = tvb_captured_length(rest->tvb);

    while (rest->length && rest->offset < captured) {
        unsigned there = MIN(rest->length, captured - rest->offset);
        const uint8_t *bytes = tvb_get_ptr(rest->tvb, (int)rest->offset, (int)there);
        const uint8_t *end = memchr(bytes, '\n', there);

        if (!end) {
            if (there == rest->length)
                mark_line(reader, tree, "A fact lacks its line feed");
            return false;
        }

        unsigned length = (unsigned)(end - bytes);
        const uint8_t *space = memchr(bytes, ' ', length);
        *line = (fact){.offset = rest->offset, .length = length + 1};
        rest->offset += length + 1;
        rest->length -= length + 1;
        if (!space || space == bytes || length > LONGEST_LINE || memchr(bytes, '\0', length)) {
            mark_line(reader, tree, "A fact is not a name and a value, of at most 1,024 bytes");
            continue;
        }
        line->name = text_from_bytes(reader->pinfo->pool, bytes, (size_t)(space - bytes));
        line->value = text_from_bytes(reader->pinfo->pool, space + 1, (size_t)(end - space - 1));
        return true;
    }
    return false;
}

bool fact_number(fact_reader *reader, proto_tree *tree, const fact *line, const char *text,
                 unsigned bits, uint64_t *number)
{
    bool hexadecimal = g_str_has_prefix(text, "0x");
    guint64 value;

    if (g_ascii_string_to_unsigned(text + (hexadecimal ? 2 : 0), hexadecimal ? 16 : 10, 0,
                                   UINT64_MAX >> (64 - bits), &value, NULL)) {
        *number = value;
        return true;
    }
    mark_line(reader, tree,
              wmem_strdup_printf(reader->pinfo->pool, "The fact %s has no number of %u bits",
                                 line->name, bits));
    return false;
}

/* `kept` may be NULL. */
static void add_fact(const field_row *row, const field *target, fact_reader *reader,
                     const fact *line, proto_tree *tree, void *kept)
{
    tvbuff_t *tvb = reader->rest.tvb;
    ws_in6_addr gid;
    uint64_t number;

    if (row->format == FIELD_TEXT) {
        field_add_text(target, tree, tvb, line->offset, line->length, line->value);
        if (kept)
            *(const char **)kept = wmem_strdup(reader->scope, line->value);
    } else if (row->format != FIELD_GID) {
        if (!fact_number(reader, tree, line, line->value, row->bits, &number))
            return;
        field_add_number(target, tree, tvb, line->offset, line->length, number);
        if (kept)
            *(field_value *)kept = (field_value){number, .seen = true};
    } else if (ws_inet_pton6(line->value, &gid)) {
        field_add_gid(target, tree, tvb, line->offset, line->length, gid.bytes);
        if (kept)
            memcpy(kept, gid.bytes, sizeof gid.bytes);
    } else {
        mark_line(reader, tree, "A GID is not written as an IPv6 address");
    }
}

void fact_table_dissect(const fact_table *table, fact_reader *reader, proto_tree *tree,
                        void *summary)
{
    for (fact line; fact_next(reader, tree, &line);) {
        const field_row *row = table->rows;

        while (row->format != FIELD_END && strcmp(row->abbrev, line.name) != 0)
            row++;
        if (row->format != FIELD_END)
            add_fact(row, table->fields[row - table->rows], reader, &line, tree,
                     row->keep.offset ? (char *)summary + row->keep.offset - 1 : NULL);
        else
            field_add_text(table->unknown, tree, reader->rest.tvb, line.offset, line.length,
                           wmem_strconcat(reader->pinfo->pool, line.name, " ", line.value, NULL));
    }
}
