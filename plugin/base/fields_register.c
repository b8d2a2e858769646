/* Turns table rows into registered Wireshark fields.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fields_private.h"

static wmem_map_t *names_by_abbrev;
static wmem_list_t *names_in_order;

static const char *join(const char *prefix, const char *abbrev)
{
    return abbrev ? wmem_strdup_printf(wmem_epan_scope(), "%s.%s", prefix, abbrev) : prefix;
}

static field_name *claim_name(int proto, const char *abbrev, const field_row *row)
{
    if (!names_by_abbrev) {
        names_by_abbrev = wmem_map_new(wmem_epan_scope(), g_str_hash, g_str_equal);
        names_in_order = wmem_list_new(wmem_epan_scope());
    }

    field_name *name = wmem_map_lookup(names_by_abbrev, abbrev);
    if (!name) {
        name = wmem_new(wmem_epan_scope(), field_name);
        *name = (field_name){proto, abbrev, row, .hf = UNREGISTERED, .ett = UNREGISTERED};
        wmem_map_insert(names_by_abbrev, abbrev, name);
        wmem_list_append(names_in_order, name);
    }
    if (name->row->format != row->format || name->row->names != row->names ||
        name->row->flags != row->flags)
        g_error("rdmashark: two rows give %s different formats", abbrev);
    name->bits = MAX(name->bits, row->bits);
    return name;
}

static const field *compile_rows(int proto, const char *prefix, const field_row *rows);

static void compile_row(field *target, int proto, const char *prefix, const field_row *row)
{
    const char *abbrev = join(prefix, row->abbrev);

    if (row->format <= FIELD_BOOL && (row->bits == 0 || row->offset % 8 + row->bits > 64))
        g_error("rdmashark: %s does not fit a number", abbrev);
    target->row = row;
    if (row->format == FIELD_GROUP)
        target->members = compile_rows(proto, abbrev, row->rows);
    if (row->name && row->abbrev)
        target->name = claim_name(proto, abbrev, row);
}

static const field *compile_rows(int proto, const char *prefix, const field_row *rows)
{
    size_t count = 0;
    while (rows[count].format != FIELD_END)
        count++;

    field *fields = wmem_alloc0_array(wmem_epan_scope(), field, count + 1);
    for (size_t i = 0; i < count; i++)
        compile_row(&fields[i], proto, prefix, &rows[i]);
    return fields;
}

static struct kept_row plan_kept_row(const field_row *row, unsigned bit_offset,
                                     size_t summary_offset)
{
    struct kept_row kept = {row, bit_offset, .summary_offset = summary_offset};

    if (row->format <= FIELD_BOOL && row->format != FIELD_SIGNED && !row->secret && !row->count) {
        kept.start = bit_offset / 8;
        kept.length = (bit_offset % 8 + row->bits + 7) / 8;
        kept.word = MAX(kept.start + kept.length, 8) - 8;
        kept.shift = (kept.word * 8 + 64 - bit_offset - row->bits) % 64;
        kept.mask = UINT64_MAX >> (64 - row->bits) % 64;
    }
    return kept;
}

static bool is_substructure(const field_row *row)
{
    return row->format == FIELD_GROUP && !row->count;
}

/* Checks what the compiler cannot: that the rows keep into one structure, and that each member
 * suits its row. `common` gets that structure, unless the caller's rows have already set it. */
static void check_destinations(const char *prefix, const field_row *rows, field_destination *common)
{
    for (const field_row *row = rows; row->format != FIELD_END; row++) {
        const field_destination *keep = &row->keep;
        const char *name = join(prefix, row->abbrev);
        field_destination inner = {0};

        if (!keep->offset)
            continue;
        if (!keep->structure) {
            check_destinations(name, row->rows, common);
            continue;
        }
        if (common->structure && !g_str_equal(common->structure, keep->structure))
            g_error("rdmashark: %s is kept in %s, and its neighbours in %s", name, keep->structure,
                    common->structure);
        *common = *keep;
        if (is_substructure(row))
            check_destinations(name, row->rows, &inner);
        if (keep->member_is_value == is_substructure(row) ||
            (inner.structure && inner.structure_size != keep->member_size))
            g_error("rdmashark: %s is kept in a member of the wrong type", name);
    }
}

/* Flattened, so that decoding without a tree touches only the rows that it needs. */
static void list_kept_rows(wmem_array_t *kept, const field_row *rows, unsigned bit_offset,
                           size_t summary_offset, bool plain)
{
    for (const field_row *row = rows; row->format != FIELD_END; row++) {
        if (!row->keep.offset)
            continue;
        struct kept_row entry =
            plan_kept_row(row, bit_offset + row->offset, summary_offset + row->keep.offset - 1);
        if (is_substructure(row))
            list_kept_rows(kept, row->rows, entry.bit_offset, entry.summary_offset, plain);
        else if (plain == (entry.length != 0))
            wmem_array_append_one(kept, entry);
    }
}

void layout_register(int proto, layout *table)
{
    if (table->fields)
        return;
    table->fields = compile_rows(proto, table->prefix, table->rows);

    for (const field_row *row = table->rows; row->format != FIELD_END; row++)
        table->size = MAX(table->size, (row->offset + row->bits * MAX(row->count, 1) + 7) / 8);

    field_destination summary = {0};
    check_destinations(table->prefix, table->rows, &summary);
    table->summary_size = summary.structure_size;

    wmem_array_t *kept = wmem_array_new(wmem_epan_scope(), sizeof(struct kept_row));
    list_kept_rows(kept, table->rows, 0, 0, true);
    table->plain_count = wmem_array_get_count(kept);
    list_kept_rows(kept, table->rows, 0, 0, false);
    table->kept = wmem_array_get_raw(kept);
    table->kept_count = wmem_array_get_count(kept);
    for (unsigned i = 0; i < table->plain_count; i++)
        table->plain_size = MAX(table->plain_size, table->kept[i].word + 8);
}

const field *field_register(int proto, const char *prefix, const field_row *row)
{
    field *target = wmem_new0(wmem_epan_scope(), field);

    compile_row(target, proto, prefix, row);
    return target;
}

/* 0 to 3 for the 8, 16, 32 and 64-bit types. */
static unsigned size_class(unsigned bits)
{
    return (bits > 8) + (bits > 16) + (bits > 32);
}

static const val64_string *widen_names(const value_string *names)
{
    wmem_array_t *wide = wmem_array_new(wmem_epan_scope(), sizeof(val64_string));

    do {
        val64_string entry = {names->value, names->strptr};
        wmem_array_append_one(wide, entry);
    } while ((names++)->strptr);
    return wmem_array_get_raw(wide);
}

static header_field_info describe_field(const field_name *name)
{
    static const enum ftenum unsigned_types[] = {FT_UINT8, FT_UINT16, FT_UINT32, FT_UINT64};
    static const enum ftenum signed_types[] = {FT_INT8, FT_INT16, FT_INT32, FT_INT64};
    static const enum ftenum other_types[] = {
        [FIELD_BOOL] = FT_BOOLEAN, [FIELD_BYTES] = FT_BYTES, [FIELD_TEXT] = FT_STRING,
        [FIELD_GID] = FT_IPv6,     [FIELD_IPV4] = FT_IPv4,   [FIELD_MAC] = FT_ETHER,
        [FIELD_GROUP] = FT_NONE,
    };
    const field_row *row = name->row;
    header_field_info info = {.name = row->name, .abbrev = name->abbrev, .blurb = row->blurb};

    if (row->format != FIELD_DEC && row->format != FIELD_HEX && row->format != FIELD_SIGNED) {
        info.type = other_types[row->format];
        return info;
    }
    info.type =
        (row->format == FIELD_SIGNED ? signed_types : unsigned_types)[size_class(name->bits)];
    info.display = row->format == FIELD_HEX ? BASE_HEX : BASE_DEC;
    info.strings = row->names;
    if (row->names && name->bits > 32) {
        info.display |= BASE_VAL64_STRING;
        info.strings = widen_names(row->names);
    }
    return info;
}

static void publish(int proto, int *hf, header_field_info info)
{
    hf_register_info *entry = wmem_new(wmem_epan_scope(), hf_register_info);

    *hf = UNREGISTERED;
    *entry = (hf_register_info){hf,
                                {info.name, info.abbrev, info.type, info.display, info.strings,
                                 info.bitmask, info.blurb, HFILL}};
    proto_register_field_array(proto, entry, 1);
}

static void publish_flags(field_name *name, header_field_info mask)
{
    wmem_array_t *hfs = wmem_array_new(wmem_epan_scope(), sizeof(int *));

    for (const field_flag *flag = name->row->flags; flag->name; flag++) {
        int *hf = wmem_new(wmem_epan_scope(), int);
        publish(name->proto, hf,
                (header_field_info){.name = flag->name,
                                    .abbrev = join(name->abbrev, flag->abbrev),
                                    .type = FT_BOOLEAN,
                                    .display = 8 << size_class(name->bits),
                                    .bitmask = UINT64_C(1) << flag->bit});
        wmem_array_append_one(hfs, hf);
        name->known_bits |= UINT64_C(1) << flag->bit;
    }
    name->flag_hfs = wmem_array_get_raw(hfs);

    mask.name = "Unknown bits";
    mask.abbrev = join(name->abbrev, "unknown");
    mask.blurb = NULL;
    publish(name->proto, &name->unknown_hf, mask);
}

static void publish_name(void *data, void *unused _U_)
{
    field_name *name = data;
    header_field_info info = describe_field(name);

    publish(name->proto, &name->hf, info);
    if (name->row->flags)
        publish_flags(name, info);
    if (name->row->flags || name->row->format == FIELD_GROUP) {
        int *ett = &name->ett;
        proto_register_subtree_array(&ett, 1);
    }
}

void fields_publish(void)
{
    if (names_in_order)
        wmem_list_foreach(names_in_order, publish_name, NULL);
}
