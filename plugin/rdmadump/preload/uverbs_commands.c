/* Records the calls on a uverbs device, in all three forms. It knows where their buffers are, and
 * no more: see ib_uverbs_ioctl and ib_uverbs_write in the kernel.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <errno.h>

#include "calls.h"
#include "entry.h"
#include "next.h"
#include "process.h"
#include "stack.h"
#include "system.h"
#include "watch.h"

/* What a first look at an ioctl tells. */
struct survey {
    struct ib_uverbs_ioctl_hdr *program; /* not to be dereferenced */
    size_t length;                       /* of the header and attributes */
    size_t room;
    unsigned attributes; /* 0 if the kernel will not look at them either */
    uint32_t driver;
    uint32_t command; /* of INVOKE_WRITE */
    bool makes_event_fd;
};

static bool left_out(uint32_t command)
{
    return is_data_path(command) && !process_ring()->data_path;
}

/* A wrong peer or PSN makes a send fail much later, and the user will want to know who set it. */
static bool always_has_caller(uint32_t command)
{
    return (command & ~IB_USER_VERBS_CMD_FLAG_EXTENDED) == IB_USER_VERBS_CMD_MODIFY_QP;
}

/* What a call's record may need besides its request and its answer. */
#define EXTRA_ROOM (entry_room(sizeof(struct record_memlock)) + STACK_ROOM + WATCH_ROOM)

static void add_memlock(struct entry *entry)
{
    if (may_be_memlock(entry->header->error)) {
        struct record_memlock memlock = system_memlock();

        entry_add(entry, RECORD_MEMLOCK, &memlock, sizeof memlock);
    }
}

/* `address` is where the kernel put the descriptor from which the context's events are read. */
static void follow_events(const struct device *context, uint64_t address, size_t size)
{
    struct device events = *context;
    struct peek peek;
    int32_t narrow = -1;
    int64_t wide = -1;

    peek_start(&peek);
    if (size == sizeof wide)
        peek_all(&peek, &wide, address, sizeof wide);
    else if (peek_all(&peek, &narrow, address, sizeof narrow))
        wide = narrow;
    events.kind = DEVICE_EVENTS;
    events.duplicated = false;
    descriptor_set((int)wide, &events);
}

static uint64_t attribute_address(const struct survey *survey, unsigned index)
{
    return (uintptr_t)survey->program + sizeof *survey->program +
           index * sizeof(struct ib_uverbs_attr);
}

static void survey_ioctl(struct peek *peek, struct survey *survey)
{
    struct ib_uverbs_ioctl_hdr header;
    struct ib_uverbs_attr attribute;

    if (!peek_all(peek, &header, (uintptr_t)survey->program, sizeof header))
        return;
    survey->driver = header.driver_id;
    if (!ioctl_is_well_formed(&header))
        return;
    survey->length = header.length;
    survey->makes_event_fd = header.object_id == OBJECT_ASYNC_EVENT && header.method_id == 0;

    bool wraps = ioctl_wraps_command(&header);
    for (; survey->attributes < header.num_attrs; survey->attributes++) {
        if (!peek_all(peek, &attribute, attribute_address(survey, survey->attributes),
                      sizeof attribute))
            break;
        if (wraps && attribute.attr_id == ATTR_WRITE_CMD)
            survey->command = (uint32_t)attribute.data;
        /* Only the kernel knows the direction, so a buffer may be copied both before and after. */
        if (attribute.len)
            survey->room += entry_room(attribute.len) * (attribute.len > INLINE_LENGTH ? 2 : 1);
    }
}

/* The attributes in our own copy, which no other thread can change. */
static const struct ib_uverbs_attr *attributes_of(const struct record_section *copy,
                                                  const struct survey *survey, unsigned *count)
{
    const struct ib_uverbs_ioctl_hdr *header = copy ? (const void *)(copy + 1) : NULL;

    *count = copy && copy->length == survey->length ? survey->attributes : 0;
    return *count ? header->attrs : NULL;
}

static const struct record_section *copy_header(struct entry *entry, enum record_tag tag,
                                                const struct survey *survey)
{
    return entry_copy(entry, tag, 0, (uintptr_t)survey->program, survey->length, SIZE_MAX);
}

static void add_inputs(struct entry *entry, const struct survey *survey)
{
    unsigned count;
    const struct ib_uverbs_attr *attributes =
        attributes_of(copy_header(entry, RECORD_REQUEST, survey), survey, &count);
    /* In a record too long for a frame, the inputs may not crowd out the answer. */
    size_t budget = RING_LARGE_SIZE / 2;

    for (unsigned i = 0; i < count; i++) {
        if (attributes[i].len <= INLINE_LENGTH)
            continue;
        const struct record_section *input =
            entry_copy(entry, RECORD_INPUT, i, attributes[i].data, attributes[i].len, budget);
        budget -= input ? input->length : 0;
    }
}

static void add_outputs(struct entry *entry, const struct survey *survey)
{
    unsigned count;
    const struct ib_uverbs_attr *attributes =
        attributes_of(copy_header(entry, RECORD_REQUEST_AFTER, survey), survey, &count);

    add_memlock(entry);
    for (unsigned i = 0; i < count; i++)
        if (attributes[i].len && (attributes[i].flags & UVERBS_ATTR_F_VALID_OUTPUT))
            entry_copy(entry, RECORD_OUTPUT, i, attributes[i].data, attributes[i].len, SIZE_MAX);
}

static void follow_ioctl_events(const struct device *device, const struct survey *survey)
{
    struct ib_uverbs_attr attribute;
    struct peek peek;

    peek_start(&peek);
    for (unsigned i = 0; i < survey->attributes; i++) {
        uint64_t address = attribute_address(survey, i);

        if (!peek_all(&peek, &attribute, address, sizeof attribute))
            return;
        if (survey->makes_event_fd && attribute.attr_id == 0)
            follow_events(device, address + offsetof(struct ib_uverbs_attr, data), sizeof(int64_t));
        else if (!survey->makes_event_fd && attribute.attr_id == ATTR_CORE_OUT)
            follow_events(device, attribute.data, sizeof(int32_t));
    }
}

/* A descriptor that came through exec or a socket is first seen when it is used. */
static struct device *adopt(int fd, struct device *unknown)
{
    *unknown = (struct device){0};
    if (!system_describe_descriptor(fd, unknown) || unknown->kind != DEVICE_UVERBS)
        return unknown;
    unknown->context = process_new_context();

    struct device *device = descriptor_set(fd, unknown);
    return device ? device : unknown;
}

int uverbs_ioctl(int fd, void *argument)
{
    int error = errno;
    struct survey survey = {argument, sizeof *survey.program, .command = UINT32_MAX};
    struct device unknown;
    struct device *device = descriptor_find(fd);
    struct entry entry;

    if (!device)
        device = adopt(fd, &unknown);
    peek_start(&entry.peek);
    survey_ioctl(&entry.peek, &survey);
    if (!device->driver)
        device->driver = survey.driver;

    size_t room = survey.room + 2 * entry_room(survey.length) + EXTRA_ROOM;
    bool recording =
        !left_out(survey.command) && entry_open(&entry, RECORD_IOCTL, fd, device, room);
    if (recording) {
        add_inputs(&entry, &survey);
        stack_add_before(&entry, always_has_caller(survey.command));
        entry_calling(&entry);
    }

    errno = error;
    int result = NEXT(ioctl)(fd, RDMA_VERBS_IOCTL, argument);
    error = errno;

    if (recording && entry_returned(&entry, result, error)) {
        add_outputs(&entry, &survey);
        watch_add_sections(&entry, device);
        stack_add_after(&entry);
        entry_close(&entry);
    }
    if (result == 0 && (survey.makes_event_fd || survey.command == IB_USER_VERBS_CMD_GET_CONTEXT))
        follow_ioctl_events(device, &survey);
    errno = error;
    return result;
}

ssize_t uverbs_write(int fd, struct device *device, const void *buffer, size_t count)
{
    int error = errno;
    struct write_head head = {0};
    struct entry entry;

    peek_start(&entry.peek);
    peek_some(&entry.peek, &head, (uintptr_t)buffer, count < sizeof head ? count : sizeof head);

    size_t in = write_copy_limit(count, write_request_length(&head));
    size_t out = write_response_length(&head);
    size_t room = entry_room(in) + entry_room(out) + EXTRA_ROOM;
    bool ours = !left_out(head.basic.command) && descriptor_verify(fd, device);
    bool recording = ours && entry_open(&entry, RECORD_WRITE, fd, device, room);
    if (recording) {
        entry_copy(&entry, RECORD_REQUEST, 0, (uintptr_t)buffer, count, in);
        stack_add_before(&entry, always_has_caller(head.basic.command));
        entry_calling(&entry);
    }

    errno = error;
    ssize_t result = NEXT(write)(fd, buffer, count);
    error = errno;

    if (recording && entry_returned(&entry, result, error)) {
        add_memlock(&entry);
        if (result >= 0 && out)
            entry_copy(&entry, RECORD_OUTPUT, 0, head.extended.response, out, SIZE_MAX);
        watch_add_sections(&entry, device);
        stack_add_after(&entry);
        entry_close(&entry);
    }
    if (ours && result >= 0 && head.basic.command == IB_USER_VERBS_CMD_GET_CONTEXT && out)
        follow_events(device, head.extended.response, sizeof(int32_t));
    errno = error;
    return result;
}
