/* One record in the writer's hands: its own copy, checked and split into sections.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_CALL_H
#define RDMADUMP_CALL_H

#include "abi/record.h"
#include "uapi.h"
#include "verbs.h"

/* An input and an output for each of the most attributes that the kernel takes, and the rest. */
#define MAX_SECTIONS 528

/* Some bytes of a section. Empty, never invalid, when what was asked for is not there. */
struct span {
    uint8_t *bytes;
    size_t length;
    struct record_section *section;
};

struct call {
    struct record_header *header;
    const struct verb *verb;
    uint32_t code; /* as in struct verb, even for an unknown one */
    bool wrapped;  /* INVOKE_WRITE */
    const struct ib_uverbs_attr *attributes;
    unsigned attribute_count;
    unsigned section_count;
    unsigned added_count;                          /* the last so many sections are on the heap */
    struct record_section *sections[MAX_SECTIONS]; /* NULL for one that has been dropped */
};

/* False if the bytes are not a record: the program has written over the shared memory. */
bool call_parse(struct call *call, void *record, size_t length);

/* The same for a whole frame. False unless it is one that this rdmadump could have written. */
bool call_from_frame(struct call *call, uint8_t *frame, size_t length);

/* Finds the verb again, once sections have been added. */
void call_identify(struct call *call);

/* Appends a copy of the bytes. What the frame has no room for is cut, and the section says so. */
void call_add_section(struct call *call, enum record_tag tag, unsigned index, const void *bytes,
                      size_t length);
/* Does nothing for NULL. */
void call_drop_section(struct call *call, const struct record_section *section);
void call_free_added(struct call *call);

struct span call_section(const struct call *call, enum record_tag tag, unsigned index);

/* The place of an ioctl's attribute, or attribute_count if it has none with this ID. */
unsigned call_attribute(const struct call *call, unsigned id);

/* The ID of the attribute that holds a command to mlx5's firmware, and its opcode; 0 for none. */
unsigned call_firmware_attribute(const struct call *call);
unsigned call_firmware_opcode(const struct call *call);

/* What rdma_cm's QUERY asks for. */
uint32_t call_cm_query(const struct call *call);

struct span span_from(struct span span, size_t offset);
struct span span_slice(struct span span, size_t offset, size_t length);

/* In this machine's byte order, and in the network's. 0 if the span is too short. */
uint32_t span_u32(struct span span, size_t offset);
uint32_t span_be16(struct span span, size_t offset);

/* Writes zeros over as much of the range as the span has, and marks its section as redacted. */
void span_blank(struct span span, size_t offset, size_t length);

/* Drops the bytes that were only the program's uninitialised memory, as far as can be told. */
void call_drop_unwritten(struct call *call);

/* Writes the frame, at most RECORD_MAX_FRAME bytes, and returns its length. */
size_t call_to_frame(const struct call *call, uint8_t *frame);

/* Writes a frame that stands for `count` records. */
size_t lost_frame(uint8_t *frame, uint64_t count, uint64_t time, const char *host);

#endif
