/* Claims a slot of the ring and builds one call's record in it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "entry.h"

#include <string.h>

#include "lifetime.h"
#include "process.h"

/* A call that waits may take only every slot whose number is a multiple of this. */
#define WAITING_STRIDE 4

/* Looks at every `stride`th slot; with 0, at only one. */
static bool try_claim(struct entry *entry, unsigned class_index, pid_t owner, uint32_t stride)
{
    const struct ring_class *class = &ring_classes[class_index];
    struct ring *ring = entry->ring;
    uint32_t ticket = atomic_fetch_add(&ring->queues[class_index].next, 1);
    uint32_t mask = class->count - 1; /* a power of two, less one */

    /* The writer looks by itself often enough unless calls come in a flood. */
    if ((ticket & mask >> 2) == mask >> 2)
        ring_wake_writer(ring);

    entry->state = SLOT_STATE(owner, ticket);
    uint32_t start = stride > 1 ? ticket - ticket % stride : ticket;
    for (uint32_t step = 0; step < class->count; step += stride ? stride : class->count) {
        uint32_t index = class->first + ((start + step) & mask);
        struct ring_slot *slot = &ring->slots[index];
        uint64_t state = atomic_load_explicit(&slot->state, memory_order_relaxed);

        if (state == SLOT_FREE &&
            atomic_compare_exchange_strong(&slot->state, &state, entry->state | SLOT_FILLING)) {
            entry->slot = slot;
            entry->header = (struct record_header *)ring_slot_data(ring, class, index);
            entry->capacity = class->size;
            return true;
        }
    }
    return false;
}

/* Waits for as long as the writer is seen to work. Once it has stood still for too long, nobody
 * waits for it again until it moves. */
static bool wait_for_writer(struct ring *ring, struct ring_queue *queue, uint32_t freed)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + ring->max_stall_ms * NS_PER_MS;

    ring_wake_writer(ring);
    while (atomic_load(&queue->freed) == freed) {
        if (ring->closed || clock_ns(CLOCK_MONOTONIC) >= deadline) {
            atomic_store(&queue->stalled, freed + 1);
            return false;
        }
        futex_wait(&queue->freed, freed, deadline);
    }
    return true;
}

static bool claim(struct entry *entry, size_t size, pid_t owner, bool waiting)
{
    unsigned fitting = 0;

    while (fitting < RING_CLASSES - 1 && size > ring_classes[fitting].size)
        fitting++;

    struct ring_queue *queue = &entry->ring->queues[fitting];
    for (;;) {
        uint32_t freed = atomic_load(&queue->freed);
        bool stalled = atomic_load(&queue->stalled) == freed + 1;

        if (entry->ring->closed)
            return false;
        if (waiting)
            return try_claim(entry, fitting, owner, WAITING_STRIDE);
        if (try_claim(entry, fitting, owner, stalled ? 0 : 1))
            return true;
        if (stalled || !wait_for_writer(entry->ring, queue, freed))
            return false;
    }
}

static bool open_slot(struct entry *entry, enum record_kind kind, int fd, struct device *device,
                      size_t room, bool waiting)
{
    const struct process *self = process_self();
    const char *program = process_name();
    size_t host_length = strlen(self->host);
    size_t program_length = strlen(program);
    size_t device_length = strlen(device->name);
    size_t introduction = kind == RECORD_EXIT ? 0 : lifetime_room();
    pid_t tid = process_thread();

    entry->ring = process_ring();
    entry->process = device->user = self->id;
    room += sizeof *entry->header + entry_room(host_length) + entry_room(program_length) +
            entry_room(device_length) + introduction;
    if (!claim(entry, room, self->visible ? tid : 0, waiting))
        return false;
    *entry->header = (struct record_header){
        .kind = (uint16_t)kind,
        .driver = device->driver,
        .pid = (uint32_t)self->pid,
        .tid = (uint32_t)tid,
        .fd = fd,
        .process = self->id,
        .context = device->context,
    };
    entry->length = sizeof *entry->header;
    entry_add(entry, RECORD_HOST, self->host, host_length);
    if (device_length)
        entry_add(entry, RECORD_DEVICE, device->name, device_length);
    entry_add(entry, RECORD_PROGRAM, program, program_length);
    if (introduction)
        lifetime_introduce(entry);
    entry->has_stack = false;
    return true;
}

bool entry_open(struct entry *entry, enum record_kind kind, int fd, struct device *device,
                size_t room)
{
    if (open_slot(entry, kind, fd, device, room, false))
        return true;
    atomic_fetch_add(&entry->ring->lost, 1);
    return false;
}

bool entry_open_waiting(struct entry *entry, enum record_kind kind, int fd, struct device *device,
                        size_t room)
{
    return open_slot(entry, kind, fd, device, room, true);
}

/* Starts a section, with `length` cut to what fits. */
static struct record_section *start_section(struct entry *entry, enum record_tag tag, size_t length)
{
    size_t room = entry->capacity - entry->length;
    struct record_section *section = (void *)((uint8_t *)entry->header + entry->length);

    if (room < sizeof *section)
        return NULL;
    room -= sizeof *section;
    *section = (struct record_section){.tag = (uint16_t)tag,
                                       .length = (uint32_t)(length < room ? length : room),
                                       .full_length = (uint32_t)length};
    return section;
}

void entry_add(struct entry *entry, enum record_tag tag, const void *bytes, size_t length)
{
    struct record_section *section = start_section(entry, tag, length);

    if (section) {
        memcpy(section + 1, bytes, section->length);
        entry->length += (uint32_t)entry_room(section->length);
    }
}

const struct record_section *entry_copy(struct entry *entry, enum record_tag tag, unsigned index,
                                        uint64_t address, uint64_t length, size_t limit)
{
    struct record_section *section = start_section(entry, tag, length < limit ? length : limit);

    if (!section)
        return NULL;
    size_t copied = peek_some(&entry->peek, section + 1, address, section->length);
    if (copied < section->length)
        section->flags = RECORD_SECTION_FAULT;
    section->index = (uint16_t)index;
    section->length = (uint32_t)copied;
    section->full_length = length < UINT32_MAX ? (uint32_t)length : UINT32_MAX;
    entry->length += (uint32_t)entry_room(copied);
    return section;
}

/* The coarse clocks give it exactly and never read the hardware, which on some hosts is a system
 * call. They must be from one tick. */
static uint64_t epoch_offset(void)
{
    uint64_t monotonic = clock_ns(CLOCK_MONOTONIC_COARSE);
    uint64_t real = clock_ns(CLOCK_REALTIME_COARSE);

    if (monotonic == clock_ns(CLOCK_MONOTONIC_COARSE))
        return real - monotonic;
    return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
}

void entry_calling(struct entry *entry)
{
    uint64_t offset = epoch_offset();

    entry->slot->request_length = entry->length;
    entry->slot->begun = atomic_fetch_add(&entry->ring->clock, 1);
    entry->called = clock_ns(CLOCK_MONOTONIC);
    entry->header->start = entry->called + offset;
    atomic_store_explicit(&entry->slot->state, entry->state | SLOT_CALLING, memory_order_release);
}

void entry_backdate(struct entry *entry, uint64_t called)
{
    entry->header->start -= entry->called - called;
    entry->called = called;
}

bool entry_returned(struct entry *entry, int64_t result, int error)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    /* A signal handler that forks makes the interrupted call return twice. */
    if (entry->process != process_self()->id)
        return false;
    entry->header->duration = now - entry->called;
    entry->header->result = result;
    entry->header->error = result < 0 ? error : 0;
    peek_start(&entry->peek);
    return true;
}

void entry_close(struct entry *entry)
{
    entry->header->length = entry->length;
    entry->slot->ended = atomic_fetch_add(&entry->ring->clock, 1);
    atomic_store_explicit(&entry->slot->state, entry->state | SLOT_DONE, memory_order_release);
}

void entry_instant(struct entry *entry, int64_t result, int error)
{
    entry->slot->begun = atomic_fetch_add(&entry->ring->clock, 1);
    entry->header->start = clock_ns(CLOCK_REALTIME);
    entry->header->result = result;
    entry->header->error = result < 0 ? error : 0;
    entry_close(entry);
}

void entry_discard(struct entry *entry)
{
    uint64_t calling = entry->state | SLOT_CALLING;

    /* If the capture already shows the call as hanging, it must also show that it returned. */
    if (!atomic_compare_exchange_strong(&entry->slot->state, &calling, SLOT_FREE))
        entry_close(entry);
}
