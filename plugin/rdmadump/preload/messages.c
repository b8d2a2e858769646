/* Records what is a message more than a call: MADs in both directions, and asynchronous events.
 *
 * umad_send and umad_recv are each one write or read of the device. Recording there also sees a
 * libibumad that was linked statically or found with dlsym, and still comes before a simulator.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>
#include <string.h>

#include "calls.h"
#include "entry.h"
#include "next.h"

static bool open_message(struct entry *entry, enum record_kind kind, int fd, struct device *device,
                         size_t length)
{
    size_t room = entry_room(length) + entry_room(0) + entry_room(sizeof device->port);

    peek_start(&entry->peek);
    if (!descriptor_verify(fd, device) || !entry_open(entry, kind, fd, device, room))
        return false;
    if (device->kind == DEVICE_UMAD && device->port != UINT32_MAX)
        entry_add(entry, RECORD_PORT, &device->port, sizeof device->port);
    return true;
}

/* The program's buffer: an ib_user_mad header, then the MAD. */
struct message {
    enum record_kind kind;
    uint64_t address;
    size_t length, header_length;
    uint8_t sa_header[SA_HEADER_LENGTH];
    size_t part; /* for a table too long for a frame, the bytes of whole records in each; or 0 */
};

static struct message survey_message(enum record_kind kind, const struct device *device,
                                     const void *buffer, size_t length)
{
    struct message message = {kind, (uintptr_t)buffer, length,
                              .header_length = device->pkey_header
                                                   ? sizeof(struct ib_user_mad_hdr)
                                                   : sizeof(struct ib_user_mad_hdr_old)};
    uint8_t *sa = message.sa_header;
    struct peek peek;

    if (length <= message.header_length + SA_HEADER_LENGTH + SA_MAX_PART)
        return message;
    peek_start(&peek);
    if (peek_all(&peek, sa, message.address + message.header_length, SA_HEADER_LENGTH) &&
        sa[MAD_CLASS_AT] == MAD_CLASS_SA) {
        size_t record = ((size_t)sa[SA_RECORD_WORDS_AT] << 8 | sa[SA_RECORD_WORDS_AT + 1]) * 8;

        message.part = record ? SA_MAX_PART / record * record : 0;
    }
    return message;
}

/* Leaves out the first `skipped` bytes of a long table's records. */
static void add_mad(struct entry *entry, const struct message *message, size_t skipped)
{
    size_t header = message->header_length;

    entry_copy(entry, message->kind == RECORD_UMAD_SEND ? RECORD_REQUEST : RECORD_OUTPUT, 0,
               message->address, message->length < header ? message->length : header, header);
    if (message->length <= header)
        return;

    size_t length = message->length - header - skipped;
    if (message->part && length > SA_HEADER_LENGTH + message->part)
        length = SA_HEADER_LENGTH + message->part;
    const struct record_section *mad =
        entry_copy(entry, RECORD_MAD, 0, message->address + header + skipped, length, SIZE_MAX);

    /* The copy began with the end of the part before, where the table's header belongs. */
    if (skipped && mad && mad->length >= SA_HEADER_LENGTH)
        memcpy((void *)(mad + 1), message->sa_header, SA_HEADER_LENGTH);
}

/* Each further part of a long table is a table of its own, so that it decodes alone. */
static void record_rest(const struct message *message, int fd, struct device *device)
{
    size_t headers = message->header_length + SA_HEADER_LENGTH;
    struct entry entry;

    for (size_t done = message->part; done && headers + done < message->length;
         done += message->part) {
        if (!open_message(&entry, message->kind, fd, device, headers + message->part))
            continue;
        entry.header->flags |= RECORD_CONTINUED;
        add_mad(&entry, message, done);
        entry_instant(&entry, (int64_t)message->length, 0);
    }
}

ssize_t umad_write(int fd, struct device *device, const void *buffer, size_t count)
{
    int error = errno;
    struct entry entry;
    struct message message = survey_message(RECORD_UMAD_SEND, device, buffer, count);
    bool recording = open_message(&entry, RECORD_UMAD_SEND, fd, device, count);

    if (recording) {
        add_mad(&entry, &message, 0);
        entry_calling(&entry);
    }

    errno = error;
    ssize_t result = NEXT(write)(fd, buffer, count);
    error = errno;

    if (recording && entry_returned(&entry, result, error)) {
        entry_close(&entry);
        if (result >= 0)
            record_rest(&message, fd, device);
    }
    errno = error;
    return result;
}

/* Waiting for a message is what a healthy program does all day, so the record starts when one
 * arrives: an idle listener is not a hanging call. */
ssize_t message_read(int fd, struct device *device, void *buffer, size_t count)
{
    struct device source = *device; /* another thread may close it while we wait */
    ssize_t result = NEXT(read)(fd, buffer, count);
    int error = errno;
    size_t length = result > 0 ? (size_t)result : 0;
    bool is_mad = source.kind == DEVICE_UMAD;
    struct entry entry;

    if (read_found_nothing(result, error))
        return result;
    if (open_message(&entry, is_mad ? RECORD_UMAD_RECV : RECORD_ASYNC_EVENT, fd, &source, length)) {
        struct message message =
            survey_message(RECORD_UMAD_RECV, &source, buffer, is_mad ? length : 0);

        if (length && is_mad)
            add_mad(&entry, &message, 0);
        else if (length)
            entry_copy(&entry, RECORD_OUTPUT, 0, (uintptr_t)buffer, length, SIZE_MAX);
        entry_instant(&entry, result, error);
        record_rest(&message, fd, &source);
    }
    errno = error;
    return result;
}
