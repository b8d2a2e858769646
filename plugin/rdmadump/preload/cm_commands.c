/* Records librdmacm's commands, with their responses: see ucma_write in the kernel.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>

#include "calls.h"
#include "entry.h"
#include "next.h"
#include "stack.h"

static bool begin(struct entry *entry, struct cm_head *head, int fd, struct device *device,
                  const void *buffer, size_t count, bool has_returned)
{
    peek_start(&entry->peek);
    peek_some(&entry->peek, head, (uintptr_t)buffer, count < sizeof *head ? count : sizeof *head);

    size_t in = write_copy_limit(count, sizeof head->header + head->header.in);
    size_t option = cm_option_length(head);
    size_t option_limit = option < MAX_OPTION_COPY ? option : MAX_OPTION_COPY;
    size_t room =
        entry_room(in) + entry_room(option_limit) + entry_room(head->header.out) + STACK_ROOM;
    bool waiting = head->header.cmd == RDMA_USER_CM_CMD_GET_EVENT && !has_returned;

    if (!descriptor_verify(fd, device) ||
        !(waiting ? entry_open_waiting : entry_open)(entry, RECORD_CM, fd, device, room))
        return false;
    entry_copy(entry, RECORD_REQUEST, 0, (uintptr_t)buffer, count, in);
    if (option)
        entry_copy(entry, RECORD_INPUT, 0, head->option.optval, option, option_limit);
    stack_add_before(entry, false);
    entry_calling(entry);
    return true;
}

static void finish(struct entry *entry, const struct cm_head *head)
{
    uint64_t response = cm_response_address(head);

    /* A program that polls for events would bury them under the polls that found none. */
    if (head->header.cmd == RDMA_USER_CM_CMD_GET_EVENT && entry->header->error == EAGAIN) {
        entry_discard(entry);
        return;
    }
    if (!entry->header->error && response && head->header.out)
        entry_copy(entry, RECORD_OUTPUT, 0, response, head->header.out, SIZE_MAX);
    stack_add_after(entry);
    entry_close(entry);
}

ssize_t cm_write(int fd, struct device *device, const void *buffer, size_t count)
{
    int error = errno;
    struct cm_head head = {0};
    struct entry entry;
    struct device channel = *device; /* another thread may close it while we wait */
    bool recording = begin(&entry, &head, fd, device, buffer, count, false);
    /* With thousands of threads waiting for events, a wait gets its slot only when it is over. */
    bool deferred = !recording && head.header.cmd == RDMA_USER_CM_CMD_GET_EVENT;
    uint64_t called = deferred ? clock_ns(CLOCK_MONOTONIC) : 0;

    errno = error;
    ssize_t result = NEXT(write)(fd, buffer, count);
    error = errno;

    if (deferred && !(result < 0 && error == EAGAIN)) {
        recording = begin(&entry, &head, fd, &channel, buffer, count, true);
        if (recording)
            entry_backdate(&entry, called);
    }
    if (recording && entry_returned(&entry, result, error))
        finish(&entry, &head);
    errno = error;
    return result;
}
