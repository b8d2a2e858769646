/* Records what is a message more than a call: MADs in both directions, and asynchronous events.
 *
 * umad_send and umad_recv are each one write or read of the device. Recording there also sees a
 * libibumad that was linked statically or found with dlsym, and still comes before a simulator.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>

#include "../uapi.h"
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

static void add_mad(struct entry *entry, enum record_tag header_tag, const struct device *device,
                    const void *buffer, size_t length)
{
    size_t header =
        device->pkey_header ? sizeof(struct ib_user_mad_hdr) : sizeof(struct ib_user_mad_hdr_old);

    entry_copy(entry, header_tag, 0, (uintptr_t)buffer, length < header ? length : header, header);
    if (length > header)
        entry_copy(entry, RECORD_MAD, 0, (uintptr_t)buffer + header, length - header, SIZE_MAX);
}

ssize_t umad_write(int fd, struct device *device, const void *buffer, size_t count)
{
    int error = errno;
    struct entry entry;
    bool recording = open_message(&entry, RECORD_UMAD_SEND, fd, device, count);

    if (recording) {
        add_mad(&entry, RECORD_REQUEST, device, buffer, count);
        entry_calling(&entry);
    }

    errno = error;
    ssize_t result = NEXT(write)(fd, buffer, count);
    error = errno;

    if (recording && entry_returned(&entry, result, error))
        entry_close(&entry);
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

    /* ENOSPC asks for a larger buffer, and the same MAD then comes again. */
    if (result == 0 || (result < 0 && (error == EAGAIN || error == EINTR || error == ENOSPC)))
        return result;
    if (open_message(&entry, is_mad ? RECORD_UMAD_RECV : RECORD_ASYNC_EVENT, fd, &source, length)) {
        if (length && is_mad)
            add_mad(&entry, RECORD_OUTPUT, &source, buffer, length);
        else if (length)
            entry_copy(&entry, RECORD_OUTPUT, 0, (uintptr_t)buffer, length, SIZE_MAX);
        entry_instant(&entry, result, error);
    }
    errno = error;
    return result;
}
