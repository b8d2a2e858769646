/* Records what programs ask of the RDMA devices, as the preloaded library does.
 *
 * Pages that were not in memory when a call began are there once the kernel has read them. Such a
 * request is copied again when the call returns, and rdmadump uses that copy.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_CALL_PROBES_H
#define RDMADUMP_CALL_PROBES_H

#include "calling_process.h"

#define MAX_ATTRIBUTES                                                                             \
    ((MAX_IOCTL_LENGTH - sizeof(struct ib_uverbs_ioctl_hdr)) / sizeof(struct ib_uverbs_attr))

static __always_inline bool records_now(void)
{
    return state.on && is_recorded();
}

/* A call that begins just before the recording does must not be counted as lost when it ends. */
static __always_inline bool begins_recorded_call(void)
{
    bool on = state.on;

    if (!on)
        leave_out_call();
    return on && is_recorded();
}

static __always_inline struct draft *start_verb(uint32_t slot, enum record_kind kind,
                                                struct ib_uverbs_file *file)
{
    return start_record(slot, kind, file, BPF_CORE_READ(file, device, ib_dev));
}

enum attribute_task {
    FIND_COMMAND,
    COPY_INPUT,
    COPY_INPUT_AGAIN,
    COPY_OUTPUT
};

/* Returns true if it finds a command of the data path. */
__noinline int visit_attribute(uint32_t slot, uint32_t task, uint64_t header, uint32_t index)
{
    struct ib_uverbs_attr attribute;
    uint64_t at = header + sizeof(struct ib_uverbs_ioctl_hdr) + index * sizeof attribute;

    if (bpf_probe_read_user(&attribute, sizeof attribute, (void *)at) < 0)
        return false;
    if (task == FIND_COMMAND)
        return attribute.attr_id == ATTR_WRITE_CMD && is_data_path((uint32_t)attribute.data);

    bool written = task != COPY_INPUT && (attribute.flags & UVERBS_ATTR_F_VALID_OUTPUT);
    if (task == COPY_OUTPUT ? written && attribute.len : !written && attribute.len > INLINE_LENGTH)
        add_user(slot, written ? RECORD_OUTPUT : RECORD_INPUT, index, attribute.data,
                 attribute.len);
    return false;
}

__noinline int visit_attributes(uint32_t slot, uint32_t task, uint64_t header, uint32_t count)
{
    for (uint32_t i = 0; i < MAX_ATTRIBUTES && i < count; i++)
        if (visit_attribute(slot, task, header, i))
            return true;
    return false;
}

static __always_inline struct ib_uverbs_ioctl_hdr read_ioctl_header(uint64_t argument)
{
    struct ib_uverbs_ioctl_hdr header;

    bpf_probe_read_user(&header, sizeof header, (void *)argument);
    if (!ioctl_is_well_formed(&header)) {
        header.length = sizeof header;
        header.num_attrs = 0;
    }
    return header;
}

SEC("fentry/ib_uverbs_ioctl")
int BPF_PROG(ioctl_begins, struct file *file, uint32_t request, uint64_t argument)
{
    if (request != (uint32_t)RDMA_VERBS_IOCTL || !begins_recorded_call())
        return 0;

    struct ib_uverbs_ioctl_hdr header = read_ioctl_header(argument);
    if (!state.data_path && ioctl_wraps_command(&header) &&
        visit_attributes(SLOT_IOCTL, FIND_COMMAND, argument, header.num_attrs)) {
        leave_out_call();
        return 0;
    }

    struct draft *draft = start_verb(SLOT_IOCTL, RECORD_IOCTL, file->private_data);
    if (draft) {
        add_user(SLOT_IOCTL, RECORD_REQUEST, 0, argument, header.length);
        visit_attributes(SLOT_IOCTL, COPY_INPUT, argument, header.num_attrs);
        make_call(draft);
    }
    return 0;
}

SEC("fexit/ib_uverbs_ioctl")
int BPF_PROG(ioctl_ends, struct file *file, uint32_t request, uint64_t argument, long result)
{
    struct draft *draft =
        request == (uint32_t)RDMA_VERBS_IOCTL ? resume_record(SLOT_IOCTL_END, result, true) : NULL;

    if (!draft)
        return 0;

    struct ib_uverbs_ioctl_hdr header = read_ioctl_header(argument);
    if (draft->faulted) {
        add_user(SLOT_IOCTL_END, RECORD_REQUEST, 0, argument, header.length);
        visit_attributes(SLOT_IOCTL_END, COPY_INPUT_AGAIN, argument, header.num_attrs);
    }
    add_user(SLOT_IOCTL_END, RECORD_REQUEST_AFTER, 0, argument, header.length);
    add_memlock(draft);
    visit_attributes(SLOT_IOCTL_END, COPY_OUTPUT, argument, header.num_attrs);
    return end_call(draft, 0);
}

/* Reads as much of a command's head as the program gave. */
#define READ_HEAD(head, buffer, count)                                                             \
    do {                                                                                           \
        uint64_t length = (count) < sizeof(head) ? (count) : sizeof(head);                         \
        barrier_var(length);                                                                       \
        __builtin_memset(&(head), 0, sizeof(head));                                                \
        if (length <= sizeof(head))                                                                \
            bpf_probe_read_user(&(head), length, (void *)(buffer));                                \
    } while (0)

static __always_inline void add_request(uint32_t slot, uint64_t buffer, size_t count, size_t stated)
{
    add_buffer(slot, SECTION(RECORD_REQUEST, 0), buffer, write_copy_limit(count, stated), count);
}

SEC("fentry/ib_uverbs_write")
int BPF_PROG(write_begins, struct file *file, uint64_t buffer, size_t count)
{
    struct write_head head;

    if (!begins_recorded_call())
        return 0;
    READ_HEAD(head, buffer, count);
    if (!state.data_path && is_data_path(head.basic.command)) {
        leave_out_call();
        return 0;
    }

    struct draft *draft = start_verb(SLOT_WRITE, RECORD_WRITE, file->private_data);
    if (draft) {
        add_request(SLOT_WRITE, buffer, count, write_request_length(&head));
        make_call(draft);
    }
    return 0;
}

SEC("fexit/ib_uverbs_write")
int BPF_PROG(write_ends, struct file *file, uint64_t buffer, size_t count, void *at, long result)
{
    struct draft *draft = resume_record(SLOT_WRITE_END, result, true);
    struct write_head head;

    if (!draft)
        return 0;
    READ_HEAD(head, buffer, count);
    if (draft->faulted)
        add_request(SLOT_WRITE_END, buffer, count, write_request_length(&head));
    add_memlock(draft);
    if (result >= 0 && write_response_length(&head))
        add_user(SLOT_WRITE_END, RECORD_OUTPUT, 0, head.extended.response,
                 write_response_length(&head));
    return end_call(draft, 0);
}

static __always_inline void add_cm_request(uint32_t slot, const struct cm_head *head,
                                           uint64_t buffer, size_t count)
{
    size_t option = cm_option_length(head);

    add_request(slot, buffer, count, sizeof head->header + head->header.in);
    if (option)
        add_buffer(slot, SECTION(RECORD_INPUT, 0), head->option.optval,
                   option < MAX_OPTION_COPY ? option : MAX_OPTION_COPY, option);
}

SEC("fentry/ucma_write")
int BPF_PROG(cm_begins, struct file *file, uint64_t buffer, size_t count)
{
    struct draft *draft =
        begins_recorded_call() ? start_record(SLOT_CM, RECORD_CM, file->private_data, NULL) : NULL;
    struct cm_head head;

    if (draft) {
        READ_HEAD(head, buffer, count);
        add_cm_request(SLOT_CM, &head, buffer, count);
        make_call(draft);
    }
    return 0;
}

SEC("fexit/ucma_write")
int BPF_PROG(cm_ends, struct file *file, uint64_t buffer, size_t count, void *at, long result)
{
    struct draft *draft = resume_record(SLOT_CM_END, result, true);
    struct cm_head head;

    if (!draft)
        return 0;
    READ_HEAD(head, buffer, count);
    if (draft->faulted)
        add_cm_request(SLOT_CM_END, &head, buffer, count);
    if (result >= 0 && cm_response_address(&head) && head.header.out)
        add_user(SLOT_CM_END, RECORD_OUTPUT, 0, cm_response_address(&head), head.header.out);
    /* A program that polls for events would bury them under the polls that found none. */
    bool idle = head.header.cmd == RDMA_USER_CM_CMD_GET_EVENT && result == -EAGAIN;
    return end_call(draft, idle ? EVENT_DISCARD : 0);
}

static __always_inline int forget_file(uint32_t slot, const void *file)
{
    struct draft *draft = state.on ? start_event(slot, 0, EVENT_FIRST | EVENT_ASIDE) : NULL;

    if (draft) {
        draft->event.file = (uint64_t)file;
        end_record(draft, EVENT_FORGET);
    }
    return 0;
}

/* What a process leaves open when it exits, it has not closed. */
static __always_inline bool closes_by_itself(void)
{
    return records_now() && !(bpf_get_current_task_btf()->flags & PF_EXITING);
}

static __always_inline int begin_close(struct draft *draft)
{
    if (draft)
        make_call(draft);
    return 0;
}

static __always_inline int end_close(uint32_t slot, struct file *file)
{
    struct draft *draft = resume_record(slot, 0, false);

    if (draft)
        end_call(draft, 0);
    return forget_file(slot, file->private_data);
}

SEC("fentry/ib_uverbs_close")
int BPF_PROG(close_begins, void *inode, struct file *file)
{
    return closes_by_itself()
               ? begin_close(start_verb(SLOT_CLOSE, RECORD_CLOSE, file->private_data))
               : 0;
}

SEC("fexit/ib_uverbs_close")
int BPF_PROG(close_ends, void *inode, struct file *file)
{
    return end_close(SLOT_CLOSE_END, file);
}

SEC("fentry/ucma_close")
int BPF_PROG(cm_close_begins, void *inode, struct file *file)
{
    return closes_by_itself()
               ? begin_close(start_record(SLOT_CM_CLOSE, RECORD_CLOSE, file->private_data, NULL))
               : 0;
}

SEC("fexit/ucma_close")
int BPF_PROG(cm_close_ends, void *inode, struct file *file)
{
    return end_close(SLOT_CM_CLOSE_END, file);
}

#endif
