/* The part of a record that every protocol of records shares: its header and its list of sections.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ENVELOPE_H
#define RDMASHARK_ENVELOPE_H

#include "abi/record.h"
#include "base/fields.h"

/* The kernel takes at most 254 attributes in a call, and each needs at most two sections. */
#define ENVELOPE_MAX_SECTIONS 1024

typedef struct {
    struct record_section header; /* in the host's byte order */
    field_span span;              /* its data, which the capture may have cut short */
} envelope_section;

typedef struct {
    struct record_header header; /* in the host's byte order */
    unsigned encoding;
    /* Printable, and valid while the frame is dissected; "" when the record does not say. */
    const char *host;
    const char *device;
    const char *program;
    /* Cut short or malformed, and marked so: a section that is missing may have been there. */
    bool incomplete;
    const envelope_section *sections;
    unsigned section_count;
} envelope;

typedef struct envelope_fields envelope_fields;

/* Registers, under `prefix`: pid, tid, fd, errno, result, start, duration, host, device_name,
 * program, process, context, unfinished, lost, record.*, and the expert infos cut_short,
 * malformed, over_limit, unknown_version and records_lost. */
const envelope_fields *envelope_register(int proto, const char *prefix);

/* Never throws. Returns false, with the frame marked and the Info column set, when the record
 * holds no call or MAD that this version can read; `header.kind` may then be RECORD_LOST. */
bool envelope_dissect(const envelope_fields *fields, tvbuff_t *tvb, packet_info *pinfo,
                      proto_tree *tree, envelope *record);

/* NULL when the record has no such section. */
const envelope_section *envelope_find(const envelope *record, enum record_tag tag, unsigned index);

/* For a decoder that finds the same kinds of fault inside a section. */
void envelope_mark_malformed(const envelope_fields *fields, packet_info *pinfo, proto_item *item,
                             const char *format, ...) G_GNUC_PRINTF(4, 5);
void envelope_mark_over_limit(const envelope_fields *fields, packet_info *pinfo, proto_item *item,
                              const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Linux's error numbers by name, such as "EINVAL". */
const value_string *errno_names(void);

#endif
