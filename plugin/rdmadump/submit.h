/* The one way into the capture: every source's records are filtered, redacted and written here.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_SUBMIT_H
#define RDMADUMP_SUBMIT_H

#include "call.h"
#include "capture.h"

void submit_configure(const struct options *options);

/* Writes a call unless the user's filter leaves it out, which it cannot do to one that is already
 * `shown` as unfinished. Returns the capture that it went to, or NULL. */
struct capture *submit_call(struct call *call, bool shown);

/* The same for a record of an earlier capture, which keeps its time and is not observed again. */
bool submit_recorded(struct call *call, bool shown, uint64_t time);

/* Starts a record of the recorder's own, with the host's name as its first section. The header's
 * kind must be set. Where they are zero, `start` becomes now and `call` the next number. */
void draft_begin(struct call *call, struct record_header *header);

/* Submits a record that draft_begin started and call_add_section filled, and frees its sections. */
void draft_submit(struct call *call);

/* Counts, in the capture and on standard error, records that a source had to drop. */
void submit_lost(uint64_t count);

/* Records are buffered. A source that is about to wait lets a live reader have them. */
void submit_flush(void);

struct submit_counts {
    uint64_t filtered; /* left out by the user's filter */
    uint64_t failed;
    uint64_t hanging; /* written as unfinished, and not heard of since */
};

struct submit_counts submit_counts(void);

#endif
