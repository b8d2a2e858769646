/* The `uverbs` protocol: hands a record to the decoder of its form, then to the state.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "uverbs.h"

#include "dissect/uverbs/call_info.h"
#include "dissect/uverbs/framing.h"
#include "rdma.h"

#include <epan/tap.h>
#include <string.h>

static int proto_uverbs = UNREGISTERED;
static int hf_verb = UNREGISTERED;
static int ett_uverbs = UNREGISTERED;
static int uverbs_tap;
static const envelope_fields *record_fields;

static const field_flag memlock_flags[] = {
    {0, "CAP_IPC_LOCK", "cap_ipc_lock"},
    {0},
};

static void describe_bytes(char *text, size_t size, uint64_t value)
{
    if (value >= RECORD_NOT_KNOWN)
        g_strlcpy(text, value == RECORD_UNLIMITED ? "unlimited" : "not known", size);
}

/* clang-format off */
/* struct record_memlock */
static layout memlock_layout = {"uverbs", ROWS(
    {AT(0, 24), "Locked memory", "memlock", KEEP_ROWS, GROUP(
        {AT(0, 8), "Limit", "limit", AS_DEC, .describe = describe_bytes, CALL(memlock.limit)},
        {AT(8, 8), "Pinned", "pinned", AS_DEC, .describe = describe_bytes, CALL(memlock.pinned)},
        {AT(16, 4), "Flags", "flags", AS_FLAGS(memlock_flags), CALL(memlock.flags)},
        {AT(20, 4), "Page size", "page_size", AS_DEC, CALL(memlock.page_size)})})};
/* clang-format on */

static void summarise_envelope(const envelope *record, verbs_call *call)
{
    const struct record_header *header = &record->header;

    call->host = record->host;
    call->device_name = record->device;
    call->program = record->program;
    call->pid = header->pid;
    call->process = header->process;
    call->context = header->context;
    call->call = header->call;
    call->duration = header->duration;
    call->error = header->error;
    call->result = header->result;
    call->unfinished = header->flags & RECORD_UNFINISHED;
    call->filtered = header->flags & RECORD_FILTERED;
    call->rdma_cm = header->kind == RECORD_CM;
    for (unsigned i = 0; i < record->section_count; i++)
        call->bad_pointer |= section_faulted(&record->sections[i]);
}

static void dissect_request(decoding *d, void (*form)(decoding *, const envelope_section *))
{
    const envelope_section *request = envelope_find(&d->record, RECORD_REQUEST, 0);

    if (request)
        form(d, request);
    else if (!d->record.incomplete)
        mark_malformed(d, NULL, "The record lacks the call's request");
}

static void dissect_call(decoding *d)
{
    static const verb open_verb = {"open", VERB_OPEN, VERBS_NONE};
    static const verb close_verb = {"close", VERB_CLOSE, VERBS_NONE};
    const envelope_section *memlock = envelope_find(&d->record, RECORD_MEMLOCK, 0);

    if (d->record.header.kind != RECORD_IOCTL)
        call_set_recorded_driver(d);
    switch (d->record.header.kind) {
    case RECORD_IOCTL:
        dissect_request(d, ioctl_dissect);
        break;
    case RECORD_WRITE:
        dissect_request(d, write_dissect);
        break;
    case RECORD_CM:
        dissect_request(d, cm_dissect);
        break;
    case RECORD_ASYNC_EVENT:
        event_dissect(d);
        break;
    case RECORD_OPEN:
        d->verb = &open_verb;
        break;
    case RECORD_CLOSE:
        d->verb = &close_verb;
        break;
    default:
        mark_malformed(d, NULL, "A record of kind %u is not a call", d->record.header.kind);
    }
    if (memlock)
        layout_dissect(&memlock_layout, &memlock->span, d->tree, &d->summary);
}

static bool copy_gid(uint8_t *gid, const field_value *value)
{
    if (value->seen)
        memcpy(gid, value->bytes, VERBS_GID_LENGTH);
    return value->seen;
}

static void summarise_verb(decoding *d)
{
    verbs_call *call = &d->summary.call;

    call->name = d->verb ? d->verb->name : "unknown";
    if (d->verb) {
        call->verb = d->verb->role;
        call->subject = d->verb->subject;
    }
    call->incomplete = d->record.incomplete || d->damage;
    call->address.has_dgid = copy_gid(call->address.dgid, &d->summary.dgid);
    call->mcast.has_gid = copy_gid(call->mcast.gid, &d->summary.mcast_gid);
}

static void add_verb(const decoding *d)
{
    field_span nothing = {.tvb = d->tvb};

    add_derived_string(d->tree, hf_verb, &nothing, d->verb->name);
    proto_item_append_text(d->tree, ": %s", d->verb->name);
}

static int dissect_uverbs(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, void *data _U_)
{
    static const verb lost = {"lost", VERB_LOST, VERBS_NONE};
    proto_item *item = proto_tree_add_item(root, proto_uverbs, tvb, 0, -1, ENC_NA);
    decoding d = {tvb, pinfo, proto_item_add_subtree(item, ett_uverbs),
                  .envelope_fields = record_fields,
                  .wants_text = pinfo->cinfo || have_tap_listener(uverbs_tap)};

    col_set_str(pinfo->cinfo, COL_PROTOCOL, "uverbs");
    col_clear(pinfo->cinfo, COL_INFO);

    bool readable = envelope_dissect(record_fields, tvb, pinfo, d.tree, &d.record);
    rdma_note_record(tvb, pinfo, &d.record);
    if (!readable && d.record.header.kind != RECORD_LOST) {
        rdma_finish_frame(tvb, pinfo, root);
        return (int)tvb_captured_length(tvb);
    }

    summarise_envelope(&d.record, &d.summary.call);
    if (readable)
        dissect_call(&d);
    else
        d.verb = &lost;
    summarise_verb(&d);
    if (readable && d.verb)
        add_verb(&d);

    const verbs_known *known = verbs_track(pinfo, &d.summary.call);
    if (readable)
        info_set_columns(&d, known);
    verbs_present(tvb, pinfo, d.tree, &d.summary.call);
    rdma_finish_frame(tvb, pinfo, root);
    return (int)tvb_captured_length(tvb);
}

void uverbs_register(void)
{
    static hf_register_info hf[] = {
        {&hf_verb,
         {"Verb", "uverbs.verb", FT_STRING, BASE_NONE, NULL, 0,
          "What the call does, whichever form carries it", HFILL}},
    };
    int *ett[] = {&ett_uverbs};

    proto_uverbs = proto_register_protocol("Linux RDMA user verbs", "uverbs", "uverbs");
    proto_register_field_array(proto_uverbs, hf, G_N_ELEMENTS(hf));
    proto_register_subtree_array(ett, G_N_ELEMENTS(ett));
    register_dissector("uverbs", dissect_uverbs, proto_uverbs);

    record_fields = envelope_register(proto_uverbs, "uverbs");
    layout_register(proto_uverbs, &memlock_layout);
    decoding_register(proto_uverbs);
    ioctl_register(proto_uverbs);
    write_register(proto_uverbs);
    catalog_register(proto_uverbs);
    cm_register(proto_uverbs);
    verbs_register(proto_uverbs);
}

void uverbs_handoff(void)
{
    /* A record names its dissector, so there is no table to join. */
    uverbs_tap = find_tap_id("uverbs");
}
