/* A record's call stack: uverbs.caller, and the functions that led there.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "caller.h"

#include "dissect/record/fact_table.h"

#include <string.h>

typedef struct {
    const char *function, *file, *object;
    field_value line, offset;
} caller_facts;

static int hf_caller = UNREGISTERED, hf_stack = UNREGISTERED;
static int ett_caller = UNREGISTERED, ett_stack = UNREGISTERED;

/* clang-format off */
static fact_table caller_table = {"uverbs.stack", FACTS(
    {FACT(0), "Function", "function", AS_TEXT, KEEP(caller_facts, function)},
    {FACT(0), "File", "file", AS_TEXT, KEEP(caller_facts, file)},
    {FACT(32), "Line", "line", AS_DEC, KEEP(caller_facts, line)},
    {FACT(0), "Program or library", "object", AS_TEXT, KEEP(caller_facts, object)},
    {FACT(64), "Offset", "offset", AS_HEX, KEEP(caller_facts, offset),
        .blurb = "The address of the call within its program or library, as addr2line takes it"})};
/* clang-format on */

/* "connect_qp (app.c:88)", "connect_qp (libapp.so+0x1a2b)" or "libapp.so+0x1a2b"; NULL if the
 * section says none of that. */
static const char *caller_text(wmem_allocator_t *scope, const caller_facts *caller)
{
    const char *slash = caller->file ? strrchr(caller->file, '/') : NULL;
    const char *place = NULL;

    if (caller->file && caller->line.seen)
        place = wmem_strdup_printf(scope, "%s:%" PRIu64, slash ? slash + 1 : caller->file,
                                   caller->line.number);
    else if (caller->object && caller->offset.seen)
        place = wmem_strdup_printf(scope, "%s+0x%" PRIx64, caller->object, caller->offset.number);
    return place && caller->function ? wmem_strdup_printf(scope, "%s (%s)", caller->function, place)
                                     : place;
}

/* A caller that the capture cut short would be named otherwise than the same one whole. */
static const char *read_caller(decoding *d, const envelope_section *section, bool quietly)
{
    fact_reader reader = {d->envelope_fields, d->pinfo, d->pinfo->pool, section->span,
                          .malformed = quietly};
    caller_facts caller = {0};

    if (span_captured(&section->span) < section->span.length)
        return NULL;
    fact_table_dissect(&caller_table, &reader, NULL, &caller);
    return caller_text(d->pinfo->pool, &caller);
}

static void add_function(decoding *d, const envelope_section *section, proto_tree *tree)
{
    fact_reader reader = {d->envelope_fields, d->pinfo, d->pinfo->pool, section->span,
                          .malformed = true};
    const char *text = read_caller(d, section, true);
    caller_facts caller;

    if (text)
        fact_table_dissect(&caller_table, &reader,
                           proto_item_add_subtree(
                               add_derived_string(tree, hf_stack, &section->span, text), ett_stack),
                           &caller);
}

void caller_dissect(decoding *d)
{
    const envelope_section *first = envelope_find(&d->record, RECORD_CALLER, 0);
    const char *text = first ? read_caller(d, first, false) : NULL;

    d->summary.call.caller = text;
    if (!text || !d->tree)
        return;

    proto_tree *tree = proto_item_add_subtree(
        add_derived_string(d->tree, hf_caller, &first->span, text), ett_caller);
    for (unsigned i = 0; i < d->record.section_count; i++) {
        if (d->record.sections[i].header.tag == RECORD_CALLER)
            add_function(d, &d->record.sections[i], tree);
    }
}

void caller_register(int proto)
{
    static hf_register_info hf[] = {
        {&hf_caller,
         {"Caller", "uverbs.caller", FT_STRING, BASE_NONE, NULL, 0,
          "The function, file and line that called the RDMA libraries", HFILL}},
        {&hf_stack,
         {"In", "uverbs.stack", FT_STRING, BASE_NONE, NULL, 0,
          "Each function of the call stack, from the caller outwards", HFILL}},
    };
    int *ett[] = {&ett_caller, &ett_stack};

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    fact_table_register(proto, &caller_table);
}
