/* Builds events and puts them in the ring buffer.
 *
 * The functions that are not static are verified once each, and not at every place that calls them,
 * which keeps loops over a call's attributes within the verifier's limits. They may take only
 * numbers, so they find their event by the number of its slot.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_EVENT_STREAM_H
#define RDMADUMP_EVENT_STREAM_H

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "../events.h"

#define PIECE 2048U
#define PIECES_IN_BLOCK 32U
#define MAX_BLOCKS 128U /* 8 MiB: an SA table of some 70,000 nodes */
#define MAX_TEXT 128U
#define SMALLEST_PAGE 4096U

/* A probe can be preempted or interrupted by another, though never by itself. So each has a place
 * of its own on each CPU. */
enum slot {
    SLOT_IOCTL,
    SLOT_IOCTL_END,
    SLOT_WRITE,
    SLOT_WRITE_END,
    SLOT_CM,
    SLOT_CM_END,
    SLOT_CLOSE,
    SLOT_CLOSE_END,
    SLOT_CM_CLOSE,
    SLOT_CM_CLOSE_END,
    SLOT_ASYNC_EVENT,
    SLOT_UMAD_WRITE,
    SLOT_UMAD_WRITE_END,
    SLOT_UMAD_READ,
    SLOT_UMAD_CLOSE,
    SLOT_MAD_SENT,
    SLOT_MAD_DEQUEUED,
    SLOT_MAD_ARRIVED,
    SLOT_MAD_CLAIMED,
    SLOT_MAD_UNCLAIMED,
    SLOT_QP_MODIFIED,
    SLOT_QP_DESTROYED,
    SLOT_FIRMWARE,
    SLOT_COUNT
};

struct draft {
    uint32_t used; /* of `sections`; above PIECE, it is sent before anything is added */
    bool lost, faulted, names_cgroup;
    struct probe_event event;
    uint8_t sections[PIECE + sizeof(struct record_section) + PIECE];
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SLOT_COUNT);
    __type(key, uint32_t);
    __type(value, struct draft);
} drafts SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, EVENT_RING_SIZE);
} events SEC(".maps");

struct probe_state state;

static __always_inline struct draft *draft_in(uint32_t slot)
{
    return bpf_map_lookup_elem(&drafts, &slot);
}

/* After one event of a record is lost, the others would be of no use. rdmadump looks by itself
 * often enough unless they come in a flood. */
static __always_inline void send(struct draft *draft, unsigned flags)
{
    uint64_t used = draft->used;
    bool flood =
        bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) - EVENT_RING_SIZE / 16 < sizeof *draft;

    draft->event.flags |= flags;
    if (!draft->lost && used <= sizeof draft->sections)
        draft->lost = bpf_ringbuf_output(&events, &draft->event, sizeof draft->event + used,
                                         flood ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) != 0;
    draft->event.flags &= EVENT_ASIDE;
    draft->used = 0;
}

/* Has room for a piece after it. */
static __always_inline struct record_section *next_section(struct draft *draft)
{
    if (draft->used > PIECE)
        send(draft, 0);

    uint64_t used = draft->used;
    return used <= PIECE ? (struct record_section *)(draft->sections + (used & ~7ULL)) : NULL;
}

/* How a section is asked for, in one number: its tag, its index, and these. */
#define SECTION(tag, index) ((uint64_t)(tag) | (uint64_t)(index) << 16)
#define IN_KERNEL (1ULL << 32)
#define CONTINUING (1ULL << 33)

/* Returns false after a fault. A probe may not wait for a page, so that can also mean one that the
 * program has never touched. */
__noinline int add_piece(uint32_t slot, uint64_t how, uint64_t from, uint64_t length,
                         uint32_t full_length)
{
    struct draft *draft = draft_in(slot);
    struct record_section *section = draft ? next_section(draft) : NULL;
    uint32_t flags = how & CONTINUING ? PIECE_CONTINUES : 0;
    long outcome;

    if (!section || length > PIECE || draft->lost)
        return false;
    if (how & IN_KERNEL)
        outcome = bpf_probe_read_kernel(section + 1, length, (void *)from);
    else
        outcome = bpf_probe_read_user(section + 1, length, (void *)from);
    if (outcome < 0) {
        uint64_t in_page = -from & (SMALLEST_PAGE - 1);

        barrier_var(in_page);
        if (in_page > PIECE || in_page >= length ||
            bpf_probe_read_user(section + 1, in_page, (void *)from) < 0)
            in_page = 0;
        length = in_page;
        flags |= RECORD_SECTION_FAULT;
        draft->faulted = true;
    }
    *section = (struct record_section){(uint16_t)how, (uint16_t)(how >> 16), flags,
                                       (uint32_t)length, full_length};
    draft->used += sizeof *section + RECORD_ALIGN((uint32_t)length);
    return outcome >= 0;
}

__noinline int add_block(uint32_t slot, uint64_t how, uint64_t from, uint64_t length,
                         uint32_t full_length)
{
    for (unsigned i = 0; i < PIECES_IN_BLOCK; i++) {
        if (!add_piece(slot, how, from, length < PIECE ? length : PIECE, full_length) ||
            length <= PIECE)
            return false;
        how |= CONTINUING;
        from += PIECE;
        length -= PIECE;
    }
    return true;
}

/* Adds a section with the first `length` bytes of a buffer of `full_length`. */
__noinline int add_buffer(uint32_t slot, uint64_t how, uint64_t from, uint64_t length,
                          uint64_t full_length)
{
    uint32_t full = full_length < UINT32_MAX ? (uint32_t)full_length : UINT32_MAX;

    for (unsigned i = 0; i < MAX_BLOCKS && add_block(slot, how, from, length, full); i++) {
        how |= CONTINUING;
        from += (uint64_t)PIECES_IN_BLOCK * PIECE;
        length -= (uint64_t)PIECES_IN_BLOCK * PIECE;
    }
    return 0;
}

static __always_inline void add_user(uint32_t slot, enum record_tag tag, unsigned index,
                                     uint64_t from, uint64_t length)
{
    add_buffer(slot, SECTION(tag, index), from, length, length);
}

static __always_inline void add_text(struct draft *draft, unsigned tag, const char *text)
{
    struct record_section *section = next_section(draft);
    long size = section ? bpf_probe_read_kernel_str(section + 1, MAX_TEXT, text) : 0;
    uint32_t length = (uint32_t)size - 1;

    if (size > 1) {
        *section = (struct record_section){tag, 0, 0, length, length};
        draft->used += sizeof *section + RECORD_ALIGN(length);
    }
}

/* The verifier lets a pointer that it follows pass for a number only once it has been copied. */
static __always_inline uint64_t as_number(const void *pointer)
{
    uint64_t number;

    bpf_probe_read_kernel(&number, sizeof number, &pointer);
    return number;
}

/* For a small value of the probe's own, whose length is a constant. */
static __always_inline void add_value(struct draft *draft, enum record_tag tag, const void *value,
                                      uint32_t length)
{
    struct record_section *section = next_section(draft);

    if (section) {
        *section = (struct record_section){tag, 0, 0, length, length};
        __builtin_memcpy(section + 1, value, length);
        draft->used += sizeof *section + RECORD_ALIGN(length);
    }
}

static __always_inline struct draft *start_event(uint32_t slot, enum record_kind kind,
                                                 unsigned flags)
{
    struct draft *draft = draft_in(slot);

    if (draft) {
        draft->used = 0;
        draft->lost = draft->faulted = draft->names_cgroup = false;
        draft->event =
            (struct probe_event){flags, kind, .fd = -1, .tid = (uint32_t)bpf_get_current_pid_tgid(),
                                 .begun = bpf_ktime_get_ns()};
    }
    return draft;
}

static __always_inline void count_lost(void)
{
    __sync_fetch_and_add(&state.lost, 1);
}

static __always_inline void end_record(struct draft *draft, unsigned flags)
{
    send(draft, EVENT_LAST | flags);
    if (draft->lost && !(flags & (EVENT_DISCARD | EVENT_FORGET)))
        count_lost();
}

#endif
