/* One call's record, built in place in a slot of the ring. All of these change errno.
 *
 * entry_open, add the request, entry_calling, make the call, entry_returned, add the answer,
 * entry_close.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_ENTRY_H
#define RDMADUMP_ENTRY_H

#include "descriptors.h"
#include "peek.h"
#include "rdmadump/ring.h"

struct entry {
    struct peek peek; /* the caller starts it, since it has to read the request to size it */
    struct ring *ring;
    struct ring_slot *slot;
    struct record_header *header;
    uint64_t state;
    uint64_t process;
    uint64_t called; /* on the monotonic clock */
    uint32_t length, capacity;
    bool has_stack;
};

/* The room that a section of this length takes. */
static inline size_t entry_room(uint64_t length)
{
    return sizeof(struct record_section) +
           (length < RING_LARGE_SIZE ? RECORD_ALIGN((uint32_t)length) : RING_LARGE_SIZE);
}

/* Claims a slot with `room` for sections. False, and the call is counted as lost, if there is
 * none to be had. */
bool entry_open(struct entry *entry, enum record_kind kind, int fd, struct device *device,
                size_t room);

/* The same for a call that may wait for ever in a healthy program. Such calls share a quarter of
 * the slots, so that they cannot crowd out the others. False, with nothing counted, if all are
 * taken. */
bool entry_open_waiting(struct entry *entry, enum record_kind kind, int fd, struct device *device,
                        size_t room);

void entry_add(struct entry *entry, enum record_tag tag, const void *bytes, size_t length);

/* Adds at most `limit` bytes of one of the program's buffers. Returns the section, or NULL if
 * the record is full. */
const struct record_section *entry_copy(struct entry *entry, enum record_tag tag, unsigned index,
                                        uint64_t address, uint64_t length, size_t limit);

void entry_calling(struct entry *entry);

/* After entry_calling, for a call that was made at this earlier time on the monotonic clock. */
void entry_backdate(struct entry *entry, uint64_t called);

/* False if the record is no longer ours to finish. */
bool entry_returned(struct entry *entry, int64_t result, int error);

void entry_close(struct entry *entry);

/* In place of entry_calling, entry_returned and entry_close, for what has already happened. */
void entry_instant(struct entry *entry, int64_t result, int error);

/* In place of entry_close, for a call that turned out to be of no interest. */
void entry_discard(struct entry *entry);

#endif
