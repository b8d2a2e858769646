/* The forms that a call takes. Each finds the verb and its buffers, and decodes them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_FRAMING_H
#define RDMASHARK_UVERBS_FRAMING_H

#include "catalog.h"

/* With 4 KiB pages the kernel takes 254, and no method defines more than 20. */
#define UVERBS_MAX_ATTRIBUTES 256

void ioctl_register(int proto);
void ioctl_dissect(decoding *d, const envelope_section *request);

void write_register(int proto);
void write_dissect(decoding *d, const envelope_section *request);

void cm_register(int proto);
void cm_dissect(decoding *d, const envelope_section *request);

void event_dissect(decoding *d);

/* Shared by write() and INVOKE_WRITE: names the command whose number `source` holds, and makes
 * its verb the call's. Returns NULL for an unknown one. */
const command *command_identify(decoding *d, const field_span *source, proto_tree *tree);
void command_dissect_core(decoding *d, const command *known, direction which,
                          const field_span *span);
void driver_dissect_part(decoding *d, direction which, const field_span *span);

/* Whether the program's pointer could not be read, which is no fault of the record. */
static inline bool section_faulted(const envelope_section *section)
{
    return section->header.flags & RECORD_SECTION_FAULT;
}

/* The response buffer of a write() that succeeded, or NULL. Marks a record that lacks it. */
const envelope_section *written_response(decoding *d, unsigned expected_length);

#endif
