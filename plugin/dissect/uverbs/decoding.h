/* One call being decoded, and what every part of the decoder may do to it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_DECODING_H
#define RDMASHARK_UVERBS_DECODING_H

#include "call_summary.h"
#include "dissect/record/envelope.h"

/* Members of mlx5's firmware commands that the summary holds in another form. */
typedef struct {
    field_value op_mod, other_function, options, service, state;
    field_value log_entries, no_entries, log_reads, whole_space, key_variant;
    field_value local_write, remote_write, remote_read, remote_atomic;
} devx_notes;

/* What rows keep: the summary for the models, then values that only the decoder needs. */
typedef struct {
    verbs_call call;
    field_value dgid, mcast_gid, gid_entry_size, entries;
    field_value dm_length, path_sgid, path_dgid;
    field_value create_flags, granted_cqe;
    field_value work_requests, completions;
    field_value cm_query;
    devx_notes devx;
} call_summary;

#define CALL(member) KEEP(call_summary, call.member)
#define NOTE(member) KEEP(call_summary, member)

typedef enum {
    REQUEST,
    RESPONSE,
    DIRECTIONS
} direction;

typedef struct decoding {
    tvbuff_t *tvb;
    packet_info *pinfo;
    proto_tree *tree;
    const envelope_fields *envelope_fields;
    envelope record;
    const struct verb *verb;     /* NULL until the call is recognised */
    const struct driver *driver; /* NULL when unknown */
    call_summary summary;
    const char *damage; /* a word for the Info column, once the call has been marked */

    /* The request is decoded first, so a response may depend on what it held. */
    direction direction;
    proto_tree *parts[DIRECTIONS];
    bool wants_text;                  /* there are columns, or a report is listening */
    wmem_strbuf_t *words[DIRECTIONS]; /* for the Info column */
    uint64_t arguments;               /* which of the Info column's values the request held */
} decoding;

typedef enum {
    REMARK_UNKNOWN_CALL,
    REMARK_UNKNOWN_ATTRIBUTE,
    REMARK_UNKNOWN_DRIVER,
    REMARK_LAYOUT_INFERRED,
    REMARK_SIGN_EXTENSION,
    REMARK_COUNT,
} remark;

void decoding_register(int proto);

/* Whether the call returned without an error, which is when the kernel writes its outputs. */
bool call_succeeded(const decoding *d);
/* The subtree for the request's or the response's values, the same for every form of a call. */
proto_tree *call_part(decoding *d, direction which, const field_span *span);
/* `id` is an enum rdma_driver_id, and `source` the bytes that hold it. */
void call_set_driver(decoding *d, uint32_t id, const field_span *source);
/* For a call that does not name its driver, which the recorder may still have known. */
void call_set_recorded_driver(decoding *d);
/* For a call that no table lists. `name` says which, with its numbers. */
void call_set_unknown(decoding *d, proto_item *item, const char *name);

void add_remark(decoding *d, proto_item *item, remark kind, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void mark_malformed(decoding *d, proto_item *item, const char *format, ...) G_GNUC_PRINTF(3, 4);
void mark_over_limit(decoding *d, proto_item *item, const char *what, unsigned limit);

/* Spans never reach outside their parent, and reading one never throws. */
field_span span_slice(const field_span *span, uint64_t offset, uint64_t length);
field_span span_from(const field_span *span, uint64_t offset);
unsigned span_captured(const field_span *span);
/* A number of 1, 2, 4 or 8 bytes; not `seen` when it lies beyond the span or the capture. */
field_value span_number(const field_span *span, unsigned offset, unsigned length);

/* These highlight as much of the span as was captured. */
proto_tree *add_subtree(proto_tree *tree, int hf, int ett, const field_span *span);
proto_item *add_derived_string(proto_tree *tree, int hf, const field_span *span, const char *text);
proto_item *add_number(proto_tree *tree, const field *target, const field_span *span,
                       uint64_t value);
/* In place of a value that rdmadump --redact-keys blanked. */
void add_redacted(proto_tree *tree, const field_span *span, const char *name);
/* Bytes that no table describes. */
void add_undecoded(proto_tree *tree, const field_span *span);

#endif
