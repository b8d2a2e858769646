/* Decodes a record of a host's state.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOST_RECORD_H
#define RDMASHARK_HOST_RECORD_H

#include "dissect/record/envelope.h"
#include "host_summary.h"

typedef struct {
    tvbuff_t *tvb;
    packet_info *pinfo;
    proto_tree *tree;
    const envelope_fields *fields;
    wmem_allocator_t *scope; /* for the summary's texts and arrays */
    envelope record;
    host_record summary;
} host_decoding;

void host_record_register(int proto);

/* False, with the frame marked, if the record is of another kind. */
bool host_record_dissect(host_decoding *d);

/* host_info.c */
void host_set_columns(const host_decoding *d);

#endif
