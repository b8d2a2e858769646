/* The checks of sizes that the kernel and the provider libraries both make.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_EXPLAIN_SIZES_H
#define RDMASHARK_EXPLAIN_SIZES_H

#include "explain.h"

typedef struct {
    call_review *review;
    finding_kind kind; /* to raise for a size above its limit */
    known_limits limits;
} size_check;

/* These two return true when the sizes are known to fit. */
bool check_size(size_check *check, const char *name, const field_value *size,
                const char *limit_name, const field_value *limit);
bool check_qp_sizes(size_check *check);
/* Of a CQ or an SRQ. */
void check_queue_sizes(size_check *check);
void check_empty_queue(call_review *review);

/* For a function that has `check`, `call` and `caps`. */
#define CHECK_SIZE(part, size, limit)                                                              \
    check_size(check, #size, &call->part.size, #limit, &caps->limit)

#endif
