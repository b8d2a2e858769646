/* Puts the probes' events together into records, and writes those.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_ASSEMBLE_H
#define RDMADUMP_ASSEMBLE_H

#include "events.h"
#include "rdmadump/call.h"

/* A record as the capture has it, a header and sections, which grows as its events come. */
struct assembly {
    struct record_header *header;
    size_t length, capacity;
    size_t last_at; /* of the section that a piece may continue; 0 for none */
    uint64_t begun;
};

void assembly_configure(const char *host);

/* Takes in an event, with `length` bytes of sections after it. The first starts the record. */
void assembly_add(struct assembly *record, const struct probe_event *event, size_t length);

bool assembly_is_early(const struct assembly *record);

/* As submit_call. Writing an unfinished record leaves it as it was. */
bool assembly_write(struct assembly *record, bool shown);
bool assembly_write_unfinished(const struct assembly *record, bool shown);

#endif
