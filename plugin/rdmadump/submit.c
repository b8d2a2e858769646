/* Takes a record from any source through the filter and the redaction to its capture.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "submit.h"

#include <string.h>

#include "filter.h"
#include "output.h"
#include "redact.h"
#include "source.h"

static const struct options *options;
static struct submit_counts counts;

void submit_configure(const struct options *chosen)
{
    options = chosen;
}

static void count(const struct call *call, bool shown)
{
    const struct record_header *header = call->header;
    /* A thread that waits for a connection is not hanging. */
    bool waits = call->verb->form == VERB_CM && call->code == RDMA_USER_CM_CMD_GET_EVENT;

    if (header->flags & RECORD_UNFINISHED) {
        counts.hanging += !shown && !waits;
        return;
    }
    counts.hanging -= shown && !waits && counts.hanging;
    counts.failed += (header->kind != RECORD_ASYNC_EVENT || header->error) &&
                     !(header->flags & RECORD_CONTINUED) && filter_is_failure(call);
}

static struct capture *write_call(struct call *call, bool shown, uint64_t time)
{
    static uint8_t frame[RECORD_MAX_FRAME];
    struct record_header *header = call->header;

    if (!shown && !filter_accepts(call)) {
        counts.filtered += !call->verb->background && !(header->flags & RECORD_UNFINISHED);
        return NULL;
    }
    count(call, shown);
    header->flags |= filter_is_active() ? RECORD_FILTERED : 0;
    call_drop_unwritten(call);
    if (options->redact)
        redact(call);

    struct capture *capture = output_for((pid_t)header->pid);
    capture_add(capture, frame, call_to_frame(call, frame), time);
    return capture;
}

struct capture *submit_call(struct call *call, bool shown)
{
    const struct record_header *header = call->header;
    bool at_start = call->verb->early || (header->flags & RECORD_UNFINISHED);

    if (sources_take(call)) {
        call_free_added(call);
        return NULL;
    }
    sources_observe(call);
    struct capture *capture =
        write_call(call, shown, header->start + (at_start ? 0 : header->duration));
    call_free_added(call);
    return capture;
}

bool submit_recorded(struct call *call, bool shown, uint64_t time)
{
    return write_call(call, shown, time) != NULL;
}

void draft_begin(struct call *call, struct record_header *header)
{
    static uint64_t drafts;

    if (!header->start)
        header->start = clock_ns(CLOCK_REALTIME);
    if (!header->call)
        header->call = ++drafts;
    call_parse(call, header, sizeof *header);
    call_add_section(call, RECORD_HOST, 0, options->host, strlen(options->host));
}

void draft_submit(struct call *call)
{
    call_identify(call);
    submit_call(call, false);
}

void submit_lost(uint64_t count)
{
    if (count)
        capture_add_lost(output_main(), count);
}

void submit_flush(void)
{
    output_flush();
}

struct submit_counts submit_counts(void)
{
    return counts;
}
