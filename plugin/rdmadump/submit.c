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
static uint64_t filtered;

void submit_configure(const struct options *chosen)
{
    options = chosen;
}

static struct capture *write_call(struct call *call)
{
    static uint8_t frame[RECORD_MAX_FRAME];
    struct record_header *header = call->header;
    bool at_start = call->verb->early || (header->flags & RECORD_UNFINISHED);
    struct capture *capture = output_for((pid_t)header->pid);

    header->flags |= filter_is_active() ? RECORD_FILTERED : 0;
    call_drop_unwritten(call);
    if (options->redact) {
        redact(call);
        sources_redact(call);
    }
    capture_add(capture, frame, call_to_frame(call, frame),
                header->start + (at_start ? 0 : header->duration));
    return capture;
}

struct capture *submit_call(struct call *call, bool required)
{
    struct capture *capture = NULL;

    sources_observe(call);
    if (required || filter_accepts(call))
        capture = write_call(call);
    else if (!call->verb->background && !(call->header->flags & RECORD_UNFINISHED))
        filtered++;
    call_free_added(call);
    return capture;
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

uint64_t submit_filtered(void)
{
    return filtered;
}
