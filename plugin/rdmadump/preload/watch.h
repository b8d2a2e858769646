/* Watches what passes between the program and the verbs library: completions, posts, and the calls
 * that a provider refuses. None of it reaches the kernel on an adapter that bypasses it.
 *
 * The library calls its provider through tables in the context, however the program found the
 * library. We learn of a context from the system call that makes its first CQ, and put wrappers in
 * those tables. See docs/recording.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMADUMP_WATCH_H
#define RDMADUMP_WATCH_H

#include "entry.h"
#include "wrappers.h"

/* watch.c */
/* The room that watch_add_sections needs. */
#define WATCH_ROOM (entry_room(sizeof(struct record_asked)) + entry_room(sizeof(uint32_t)))
/* Call with the record of every uverbs call that has returned, before it is closed. */
void watch_add_sections(struct entry *entry, struct device *device);
/* Starts a record about a context. False if it cannot be had. */
bool watch_open_entry(struct entry *entry, enum record_kind kind, const struct lib_context *context,
                      size_t room);
/* Adds the caller if `with_caller`, and ends the record. */
void watch_close_entry(struct entry *entry, int64_t count, int error, bool with_caller);
/* Whether the entry holds one of our wrappers or a function of a provider. */
bool watch_is_code(operation entry);

/* completions.c */
bool completions_watch_context(struct lib_context *context);
void completions_watch_cq(struct lib_cq *cq, const struct lib_context *context);

/* posts.c */
bool posts_watch_context(struct lib_context *context);
void posts_watch_qp(struct lib_qp *qp);

/* builders.c */
void builders_watch_qp(struct lib_qp *qp);
/* Leaves errno alone. */
void builders_end_batch(const struct lib_qp *qp, bool accepted);

/* refused_calls.c */
void refusals_watch_context(struct lib_extended_context *extended);
/* Tells the wrapped call that this thread is in, if any, how its system call ended. Returns the
 * sizes that the program asked for if that system call is the one that makes the object. */
const struct record_asked *refusals_note_system_call(uint32_t creates, int error);

/* Wraps an operation that the library keeps in its private table. */
bool wrap_private(struct wrappers *wrappers, struct lib_extended_context *extended, unsigned op);

#endif
