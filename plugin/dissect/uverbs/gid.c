/* Queries of the GID table.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_info.h"
#include "shared_rows.h"

#include <epan/to_str.h>

#define ENTRY_SIZE 32

/* clang-format off */
/* struct ib_uverbs_gid_entry */
static layout entry_layout = {"uverbs.gid", ROWS(
    {AT(0, ENTRY_SIZE), "GID entry", "entry", KEEP_ROWS, GROUP(
        {AT(0, 16), "GID", "gid", AS_GID},
        {AT(16, 4), "Index", "gid_index", AS_DEC, KEEP(verbs_gid, gid_index)},
        {AT(20, 4), "Port", "port_num", AS_DEC, KEEP(verbs_gid, port_num)},
        {AT(24, 4), "Type", "gid_type", AS_ENUM(verbs_gid_type_names),
            KEEP(verbs_gid, gid_type)},
        {AT(28, 4), "Interface index", "netdev_ifindex", AS_DEC})})};
/* clang-format on */

/* Returns how many entries were whole. */
static unsigned dissect_entries(decoding *d, const field_span *span, proto_tree *tree,
                                unsigned count, unsigned stride)
{
    verbs_gid *gids = wmem_alloc0_array(d->pinfo->pool, verbs_gid, count + 1);
    unsigned whole = 0;

    for (; whole < count; whole++) {
        field_span entry = span_slice(span, (uint64_t)whole * stride, stride);
        if (layout_dissect(&entry_layout, &entry, tree, &gids[whole]) < ENTRY_SIZE)
            break;
        tvb_memcpy(d->tvb, gids[whole].gid, (int)entry.offset, VERBS_GID_LENGTH);
    }
    /* Part of a table would pass for a table with empty slots. */
    if (whole == count) {
        d->summary.call.gids = gids;
        d->summary.call.gid_count = count;
    }
    return whole;
}

static void dissect_entry(decoding *d, const field_span *span, proto_tree *tree)
{
    if (dissect_entries(d, span, tree, 1, span->length))
        info_add(d, "gid=%s", tvb_ip6_to_str(d->pinfo->pool, d->tvb, (int)span->offset));
}

/* The kernel fills only as much of the buffer as there are entries. */
static void dissect_table(decoding *d, const field_span *span, proto_tree *tree)
{
    uint64_t count = d->summary.entries.number;
    uint64_t stride = d->summary.gid_entry_size.number;

    if (!d->summary.entries.seen || !d->summary.gid_entry_size.seen)
        return;
    if (stride < ENTRY_SIZE || count > span->length / stride)
        mark_malformed(d, tree, "%" PRIu64 " GID entries of %" PRIu64 " bytes, in a buffer of %u",
                       count, stride, span->length);
    else
        dissect_entries(d, span, tree, (unsigned)count, (unsigned)stride);
}

#define QUERY_FLAGS "Flags", "gid.flags", AS_HEX

/* clang-format off */
static const method methods[] = {
    {OBJECT_DEVICE, 5, "QUERY_GID_TABLE", ROLE("query_gid_table", VERB_QUERY_GID_TABLE),
        ATTRIBUTES(
            {0, "QUERY_GID_TABLE_ENTRY_SIZE",
                IN(4, "Entry size", "gid.entry_size", AS_DEC, NOTE(gid_entry_size))},
            {1, "QUERY_GID_TABLE_FLAGS", IN(4, QUERY_FLAGS)},
            {2, "QUERY_GID_TABLE_RESP_ENTRIES", OUT_STRUCT(&(payload){.tail = dissect_table})},
            {3, "QUERY_GID_TABLE_RESP_NUM_ENTRIES",
                OUT(8, "Entries", "gid.num_entries", AS_DEC, NOTE(entries))})},
    {OBJECT_DEVICE, 6, "QUERY_GID_ENTRY", ROLE("query_gid_entry", VERB_QUERY_GID_ENTRY),
        ATTRIBUTES(
            {0, "QUERY_GID_ENTRY_PORT", IN(4, PORT_NUM)},
            {1, "QUERY_GID_ENTRY_GID_INDEX",
                IN(4, "GID index", "gid.index", AS_DEC, CALL(gid_index))},
            {2, "QUERY_GID_ENTRY_FLAGS", IN(4, QUERY_FLAGS)},
            {3, "QUERY_GID_ENTRY_RESP_ENTRY", OUT_STRUCT(&(payload){.tail = dissect_entry})})},
    {0},
};
/* clang-format on */

static void register_entry(int proto)
{
    layout_register(proto, &entry_layout);
}

const family gid_family = {.methods = methods, .register_more = register_entry};
