/* The -z uverbs reports. Each is a part that keeps its own data for each host or process, and
 * shows it as text or as JSON. A window outlives the file, so between frames parts keep only
 * copies and frame numbers. They read the models while they fill or dump.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_REPORTS_H
#define RDMASHARK_UVERBS_REPORTS_H

#include "base/text.h"
#include "checks/calls/call_checks.h"
#include "model/objects/verbs_text.h"
#include "reports/report.h"

#include <wsutil/json_dumper.h>

#define VERBS_TAP "uverbs"

#define NS_PER_US 1e3
#define NS_PER_MS 1e6

/* What that tap carries. */
typedef struct {
    const verbs_frame *frame;
    const checked_call *checked; /* NULL for a call that has no findings */
    verbs_call call;
} verbs_tapped;

typedef struct {
    const char *host;
    const char *program;
    const char *label; /* "app[100]" */
    uint32_t pid;
    uint64_t id;
    uint32_t number; /* a key for this process, within the run */
} uverbs_origin;

/* What every report knows of the frames that it was given. */
typedef struct uverbs_totals uverbs_totals;

typedef struct {
    const char *json_key;
    void *(*create)(wmem_allocator_t *scope);
    void (*packet)(void *state, const uverbs_origin *origin, uint32_t frame_number,
                   const verbs_tapped *tapped);
    void (*fill)(void *state, const uverbs_totals *totals, report_page *page);
    void (*dump)(void *state, wmem_allocator_t *scratch, json_dumper *json); /* array elements */
} uverbs_part;

extern const uverbs_part uverbs_devices, uverbs_calls, uverbs_errors, uverbs_objects, uverbs_sites,
    uverbs_buffers, uverbs_leaks;
extern const report_column uverbs_device_columns[], uverbs_call_columns[], uverbs_error_columns[],
    uverbs_object_columns[];

void uverbs_reports_register(void);

/* "212 calls by 2 processes on 1 host". */
const char *uverbs_totals_text(const uverbs_totals *totals, wmem_allocator_t *scope);
/* Whether the capture may lack calls, from a filter or from lost records. */
bool uverbs_totals_has_gaps(const uverbs_totals *totals);
/* Whether the report was given a display filter. */
bool uverbs_totals_is_filtered(const uverbs_totals *totals);
/* Orders by host, then process. */
int uverbs_compare_origins(const uverbs_origin *a, const uverbs_origin *b);

/* The state of a part that needs only to know which calls passed the filter. */
typedef struct {
    const uverbs_origin *origin;
    uint32_t frame_number;
} kept_call;

void *uverbs_new_kept_calls(wmem_allocator_t *scope);
void uverbs_keep_call(wmem_array_t *kept, const uverbs_origin *origin, uint32_t frame_number);

void uverbs_json_string(json_dumper *json, const char *key, const char *value); /* NULL: null */
void uverbs_json_number(json_dumper *json, const char *key, uint64_t value);
void uverbs_json_begin_array(json_dumper *json, const char *key);
/* Begins an object with the members host, program, pid and process. */
void uverbs_json_begin_origin(json_dumper *json, const uverbs_origin *origin);

#endif
