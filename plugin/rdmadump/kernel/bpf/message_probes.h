/* Records programs' MADs and asynchronous events. Waiting for one is no hanging call, so a read's
 * record starts when it returns.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_MESSAGE_PROBES_H
#define RDMADUMP_MESSAGE_PROBES_H

#include "call_probes.h"

static __always_inline bool is_recorded_read(long result)
{
    return result != -ERESTARTSYS && !read_found_nothing(result, (int)-result) && records_now();
}

static __always_inline int end_read(struct draft *draft, long result)
{
    draft->event.result = result;
    draft->event.ended = draft->event.begun;
    end_record(draft, 0);
    note_cgroup_sent(draft);
    return 0;
}

SEC("fexit/ib_uverbs_async_event_read")
int BPF_PROG(event_read, struct file *file, uint64_t buffer, size_t count, void *at, long result)
{
    struct ib_uverbs_async_event_file *queue = file->private_data;
    struct draft *draft =
        is_recorded_read(result)
            ? start_verb(SLOT_ASYNC_EVENT, RECORD_ASYNC_EVENT, BPF_CORE_READ(queue, uobj.ufile))
            : NULL;

    if (!draft)
        return 0;
    if (result > 0)
        add_user(SLOT_ASYNC_EVENT, RECORD_OUTPUT, 0, buffer, result);
    return end_read(draft, result);
}

static __always_inline struct draft *start_mad(uint32_t slot, enum record_kind kind,
                                               struct ib_umad_file *file)
{
    struct draft *draft = start_record(slot, kind, file, BPF_CORE_READ(file, port, ib_dev));
    uint32_t port = BPF_CORE_READ(file, port, port_num);

    if (draft) {
        draft->event.driver = 0; /* which a program that sends MADs cannot know */
        add_value(draft, RECORD_PORT, &port, sizeof port);
    }
    return draft;
}

static __always_inline void add_mad(uint32_t slot, enum record_tag header_tag,
                                    struct ib_umad_file *file, uint64_t buffer, size_t length)
{
    size_t header = BPF_CORE_READ(file, use_pkey_index) ? sizeof(struct ib_user_mad_hdr)
                                                        : sizeof(struct ib_user_mad_hdr_old);

    add_user(slot, header_tag, 0, buffer, length < header ? length : header);
    if (length > header)
        add_user(slot, RECORD_MAD, 0, buffer + header, length - header);
}

SEC("fentry/ib_umad_write")
int BPF_PROG(umad_begins, struct file *file, uint64_t buffer, size_t count)
{
    struct draft *draft = begins_recorded_call()
                              ? start_mad(SLOT_UMAD_WRITE, RECORD_UMAD_SEND, file->private_data)
                              : NULL;

    if (draft) {
        add_mad(SLOT_UMAD_WRITE, RECORD_REQUEST, file->private_data, buffer, count);
        make_call(draft);
    }
    return 0;
}

SEC("fexit/ib_umad_write")
int BPF_PROG(umad_ends, struct file *file, uint64_t buffer, size_t count, void *at, long result)
{
    struct draft *draft = resume_record(SLOT_UMAD_WRITE_END, result, true);

    if (!draft)
        return 0;
    if (draft->faulted)
        add_mad(SLOT_UMAD_WRITE_END, RECORD_REQUEST, file->private_data, buffer, count);
    return end_call(draft, 0);
}

SEC("fexit/ib_umad_read")
int BPF_PROG(umad_read, struct file *file, uint64_t buffer, size_t count, void *at, long result)
{
    struct draft *draft = is_recorded_read(result)
                              ? start_mad(SLOT_UMAD_READ, RECORD_UMAD_RECV, file->private_data)
                              : NULL;

    if (!draft)
        return 0;
    if (result > 0)
        add_mad(SLOT_UMAD_READ, RECORD_OUTPUT, file->private_data, buffer, result);
    return end_read(draft, result);
}

SEC("fentry/ib_umad_close")
int BPF_PROG(umad_closes, void *inode, struct file *file)
{
    return forget_file(SLOT_UMAD_CLOSE, file->private_data);
}

#endif
