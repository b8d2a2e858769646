/* Makes of the probes' events the same records that the preloaded library would have made.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "assemble.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "identities.h"
#include "rdmadump/ring.h"
#include "rdmadump/submit.h"

static const char *host;
static uint64_t epoch_offset, offset_age;
static uint64_t calls;
static struct call call;

void assembly_configure(const char *name)
{
    host = name;
}

/* The clock may be stepped, but is not read again for each call. */
static uint64_t since_epoch(uint64_t monotonic)
{
    if (!epoch_offset || monotonic > offset_age + NS_PER_S) {
        offset_age = clock_ns(CLOCK_MONOTONIC);
        epoch_offset = clock_ns(CLOCK_REALTIME) - offset_age;
    }
    return monotonic + epoch_offset;
}

static struct record_section *section_at(const struct assembly *record, size_t offset)
{
    return (struct record_section *)((uint8_t *)record->header + offset);
}

static void reserve(struct assembly *record, size_t length)
{
    if (record->header && length <= record->capacity)
        return;
    record->capacity = 2 * length < RING_SMALL_SIZE ? RING_SMALL_SIZE : 2 * length;
    record->header = realloc(record->header, record->capacity);
    if (!record->header)
        err(EXIT_OWN_ERROR, NULL);
}

/* What a frame has no room for is cut, as in the ring, where inputs may not crowd out the answer.
 * A long MAD is split when it is written. */
static size_t room_for(const struct assembly *record, unsigned tag)
{
    size_t limit = tag == RECORD_INPUT ? RING_LARGE_SIZE / 2 : RING_LARGE_SIZE;

    if (tag == RECORD_MAD)
        return SIZE_MAX;
    return record->length < limit ? limit - record->length : 0;
}

static void append(struct assembly *record, const struct record_section *piece, const void *bytes)
{
    if (!(piece->flags & PIECE_CONTINUES)) {
        bool fits = record->length + sizeof *piece <= RING_LARGE_SIZE;

        record->last_at = fits ? record->length : 0;
        if (!fits)
            return;
        reserve(record, record->length += sizeof *piece);
        *section_at(record, record->last_at) =
            (struct record_section){piece->tag, piece->index, 0, 0, piece->full_length};
    }
    if (!record->last_at)
        return;

    size_t room = room_for(record, piece->tag);
    uint32_t length = piece->length < room ? piece->length : (uint32_t)room;
    struct record_section section = *section_at(record, record->last_at);
    size_t end = record->last_at + sizeof section + section.length;

    section.length += length;
    section.flags |= piece->flags & RECORD_SECTION_FAULT;
    record->length = record->last_at + sizeof section + RECORD_ALIGN(section.length);
    reserve(record, record->length);
    *section_at(record, record->last_at) = section;
    memcpy((uint8_t *)record->header + end, bytes, length);
}

static void append_whole(struct assembly *record, enum record_tag tag, const void *bytes,
                         size_t length)
{
    append(record, &(struct record_section){tag, 0, 0, (uint32_t)length, (uint32_t)length}, bytes);
}

static void append_text(struct assembly *record, enum record_tag tag, const char *text)
{
    if (*text)
        append_whole(record, tag, text, strlen(text));
}

static void begin(struct assembly *record, const struct probe_event *event)
{
    bool is_mad = event->kind == RECORD_UMAD_SEND || event->kind == RECORD_UMAD_RECV;

    record->length = sizeof *record->header;
    record->begun = event->begun;
    reserve(record, record->length);
    *record->header = (struct record_header){
        .kind = event->kind,
        .flags = event->pid ? 0 : RECORD_BY_KERNEL,
        .driver = event->driver,
        .pid = event->pid,
        .tid = event->pid ? event->tid : 0,
        .fd = event->fd,
        .start = since_epoch(event->begun),
        .process = identity_of_process(event->process),
        .context = event->file ? identity_of_file(event->file) : 0,
        .call = ++calls,
    };
    append_text(record, RECORD_HOST, host);
    if (event->kind == RECORD_CM || (event->kind == RECORD_CLOSE && !event->driver))
        append_text(record, RECORD_DEVICE, "rdma_cm");
    if (!event->pid && is_mad)
        append_text(record, RECORD_PROGRAM, "kernel");
}

void assembly_add(struct assembly *record, const struct probe_event *event, size_t length)
{
    const uint8_t *at = (const uint8_t *)(event + 1), *end = at + length;

    if (event->flags & EVENT_FIRST)
        begin(record, event);
    while (at < end) {
        const struct record_section *piece = (const void *)at;

        if (piece->tag == PIECE_CGROUP)
            identity_learn_cgroup(event->cgroup, (const char *)(piece + 1), piece->length);
        else
            append(record, piece, piece + 1);
        at += sizeof *piece + RECORD_ALIGN(piece->length);
    }
    /* Only now is it sure not to part two pieces of one section. */
    if (event->pid && (event->flags & (EVENT_CALLING | EVENT_LAST)))
        append_text(record, RECORD_CONTAINER, identity_of_container(event));
    if (event->flags & EVENT_LAST) {
        record->header->duration = event->ended - event->begun;
        record->header->result = event->result < 0 ? -1 : event->result;
        record->header->error = event->result < 0 ? (int32_t)-event->result : 0;
    }
}

/* The later copy of a buffer takes the place of one that met a fault. A buffer that is still out of
 * reach, though the kernel did not complain, is an output that nobody has touched. */
static void settle_faults(void)
{
    for (unsigned i = 0; i < call.section_count; i++) {
        struct record_section **section = &call.sections[i];

        if (!*section || ((*section)->tag != RECORD_REQUEST && (*section)->tag != RECORD_INPUT &&
                          (*section)->tag != RECORD_MAD))
            continue;
        for (unsigned later = i + 1; later < call.section_count; later++) {
            struct record_section *again = call.sections[later];

            if (again && again->tag == (*section)->tag && again->index == (*section)->index) {
                *section = (*section)->flags & RECORD_SECTION_FAULT ? again : *section;
                call.sections[later] = NULL;
            }
        }
        if ((*section)->tag == RECORD_INPUT && ((*section)->flags & RECORD_SECTION_FAULT) &&
            !(*section)->length && call.header->error != EFAULT)
            *section = NULL;
    }
    call_identify(&call);
}

static void finish_memlock(void)
{
    struct span span = call_section(&call, RECORD_MEMLOCK, 0);
    struct record_memlock *memlock = (void *)span.bytes;

    if (span.length == sizeof *memlock) {
        memlock->page_size = (uint32_t)getpagesize();
        memlock->pinned *= memlock->page_size;
    }
}

/* Each further part of a long SA table is a table of its own, so that it decodes alone. It is made
 * in place, with the section's header and the table's over the end of the part before. */
static bool write_in_parts(struct span mad, bool shown)
{
    size_t size = (size_t)span_be16(mad, SA_RECORD_WORDS_AT) * 8;
    size_t part = size && mad.bytes[MAD_CLASS_AT] == MAD_CLASS_SA ? SA_MAX_PART / size * size : 0;
    struct record_header header = *call.header;
    struct record_section section = *mad.section;
    uint8_t table_header[SA_HEADER_LENGTH];
    unsigned place = 0;
    bool written = false;

    if (!part) {
        mad.section->length = SA_MAX_PART;
        return submit_call(&call, shown) != NULL;
    }
    while (call.sections[place] != mad.section)
        place++;
    memcpy(table_header, mad.bytes, sizeof table_header);
    for (size_t done = 0; sizeof table_header + done < mad.length; done += part) {
        size_t rest = mad.length - done;

        section.length = section.full_length =
            (uint32_t)(rest < sizeof table_header + part ? rest : sizeof table_header + part);
        call.sections[place] = memcpy(mad.bytes + done - sizeof section, &section, sizeof section);
        memcpy(mad.bytes + done, table_header, sizeof table_header);
        *call.header = header;
        call.header->flags |= done ? RECORD_CONTINUED : 0;
        call.header->call = done ? ++calls : header.call;
        written |= submit_call(&call, shown && !done) != NULL;
        if (header.error || (header.flags & RECORD_UNFINISHED))
            break;
    }
    return written;
}

bool assembly_is_early(const struct assembly *record)
{
    /* The kernel answers a MAD before it is known to be the kernel's. */
    return (record->header->flags & RECORD_BY_KERNEL) ||
           (call_parse(&call, record->header, record->length) && call.verb->early);
}

bool assembly_write(struct assembly *record, bool shown)
{
    if (!call_parse(&call, record->header, record->length)) {
        submit_lost(1);
        return false;
    }
    settle_faults();
    finish_memlock();

    struct span mad = call_section(&call, RECORD_MAD, 0);
    /* The upper half of a transaction's ID tells the kernel's agents apart. */
    if (call.header->flags & RECORD_BY_KERNEL)
        call.header->context = span_u32(mad, MAD_TID_AT);
    if (mad.length > SA_HEADER_LENGTH + SA_MAX_PART)
        return write_in_parts(mad, shown);
    return submit_call(&call, shown) != NULL;
}

bool assembly_write_unfinished(const struct assembly *record, bool shown)
{
    struct assembly copy = {.length = record->length};

    reserve(&copy, record->length);
    memcpy(copy.header, record->header, record->length);
    copy.header->flags |= RECORD_UNFINISHED;

    bool written = assembly_write(&copy, shown);
    free(copy.header);
    return written;
}
