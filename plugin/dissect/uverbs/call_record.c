/* A record of one call: hands it to the decoder of its form, and completes its summary.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_record.h"

#include "framing.h"
#include "library_records.h"

#include <string.h>

static int hf_verb = UNREGISTERED;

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
    call->tid = header->tid;
    call->process = header->process;
    call->context = header->context;
    call->call = header->call;
    call->duration = header->duration;
    call->error = header->error;
    call->result = header->result;
    call->unfinished = header->flags & RECORD_UNFINISHED;
    call->filtered = header->flags & RECORD_FILTERED;
    call->rdma_cm = header->kind == RECORD_CM;
    call->by_write = call->rdma_cm || header->kind == RECORD_WRITE;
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

static void dissect_by_kind(decoding *d)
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
    case RECORD_COMPLETION:
        failed_completion_dissect(d);
        break;
    case RECORD_REFUSED_POST:
        refused_post_dissect(d);
        break;
    case RECORD_REFUSED_CALL:
        refused_call_dissect(d);
        break;
    default:
        mark_malformed(d, NULL, "A record of kind %u is not a call", d->record.header.kind);
    }
    if (memlock)
        layout_dissect(&memlock_layout, &memlock->span, d->tree, &d->summary);
    library_sections_dissect(d);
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
    call->cm.has_path = copy_gid(call->cm.sgid, &d->summary.path_sgid) &&
                        copy_gid(call->cm.dgid, &d->summary.path_dgid);
}

static void add_verb(const decoding *d)
{
    field_span nothing = {.tvb = d->tvb};

    add_derived_string(d->tree, hf_verb, &nothing, d->verb->name);
    proto_item_append_text(d->tree, ": %s", d->verb->name);
}

void call_record_dissect(decoding *d)
{
    static const verb lost = {"lost", VERB_LOST, VERBS_NONE};
    bool is_call = d->record.header.kind != RECORD_LOST;

    summarise_envelope(&d->record, &d->summary.call);
    if (is_call)
        dissect_by_kind(d);
    else
        d->verb = &lost;
    summarise_verb(d);
    if (is_call && d->verb)
        add_verb(d);
}

void call_record_register(int proto)
{
    static hf_register_info hf[] = {
        {&hf_verb,
         {"Verb", "uverbs.verb", FT_STRING, BASE_NONE, NULL, 0,
          "What the call does, whichever form carries it", HFILL}},
    };

    proto_register_field_array(proto, hf, G_N_ELEMENTS(hf));
    layout_register(proto, &memlock_layout);
    decoding_register(proto);
    ioctl_register(proto);
    write_register(proto);
    catalog_register(proto);
    cm_register(proto);
    library_records_register(proto);
}
