/* What registering the envelope's fields leaves behind for decoding a record.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_ENVELOPE_PRIVATE_H
#define RDMASHARK_ENVELOPE_PRIVATE_H

#include "envelope.h"

#include <epan/expert.h>

typedef struct {
    field_value version, byte_order, header_length, length, kind, flags, driver, pid, tid, fd;
    field_value error, result, process, context, call;
} header_values;

typedef struct {
    field_value tag, index, flags, length, full_length;
} section_values;

enum {
    HF_RECORD,
    HF_SECTION,
    HF_DATA,
    HF_START,
    HF_DURATION,
    HF_UNFINISHED,
    HF_LOST,
    HF_HOST,
    HF_DEVICE,
    HF_CONTAINER,
    HF_PROGRAM,
    HF_COUNT,
};

enum {
    EI_CUT_SHORT,
    EI_MALFORMED,
    EI_OVER_LIMIT,
    EI_UNKNOWN_VERSION,
    EI_LOST,
    EI_COUNT
};

struct envelope_fields {
    layout preamble, header, outcome, section;
    int hf[HF_COUNT];
    expert_field *ei;
    int ett_record, ett_section;
};

extern const value_string record_byte_orders[], record_kinds[], record_tags[];

#endif
