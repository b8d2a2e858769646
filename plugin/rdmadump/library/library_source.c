/* The source of what passes between the program and the verbs library, and of callers. The records
 * are made in the preloaded library; this has their options, and finishes them in the writer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <stdlib.h>

#include "callers.h"
#include "flushes.h"
#include "rdmadump/filter.h"
#include "rdmadump/source.h"

/* The kind of a record does not say which verb it stands for, so these have codes of their own. */
enum {
    CODE_FLUSHED = 0x100,
    CODE_POST_RECV,
    CODE_POST_SRQ_RECV,
    CODE_CREATE_CQ, /* from here on in the order of enum record_asked_verb */
    CODE_CREATE_SRQ,
    CODE_CREATE_AH,
};

static uint32_t switches = WATCH_LIBRARY | CALLERS_OF_FAILURES;
static const struct ring *ring;

static void take_no_completions(const char *argument)
{
    (void)argument;
    switches &= ~(uint32_t)WATCH_LIBRARY;
}

static void take_stacks(const char *argument)
{
    (void)argument;
    switches |= CALLERS_OF_ALL;
}

static void take_no_callers(const char *argument)
{
    (void)argument;
    switches &= ~(uint32_t)CALLERS_OF_FAILURES;
}

static bool settle(struct options *options)
{
    (void)options;
    if ((switches & CALLERS_OF_ALL) && !(switches & CALLERS_OF_FAILURES))
        usage_error("-k and --no-callers contradict each other");
    return false;
}

static bool prepare(const struct recording *recording)
{
    const struct options *options = recording->options;

    if (options->attached && (switches & CALLERS_OF_ALL))
        usage_error("-k needs a command: the callers of a running process are not recorded");
    ring = recording->ring;
    if (ring && !options->own_command)
        recording->ring->switches |= switches;
    return true;
}

static void start(const struct recording *recording)
{
    (void)recording;
    /* elfutils would otherwise ask a server for symbols, while the program waits for the writer. */
    unsetenv("DEBUGINFOD_URLS");
}

static uint32_t code_of(const struct call *call)
{
    struct span request = call_section(call, RECORD_WORK_REQUEST, 0);
    uint32_t asked = span_u32(call_section(call, RECORD_ASKED, 0), 0);
    uint32_t kind = call->header->kind;

    if (is_flush(call))
        return CODE_FLUSHED;
    if (kind == RECORD_REFUSED_CALL && asked >= RECORD_CREATE_CQ && asked <= RECORD_CREATE_AH)
        return CODE_CREATE_CQ + asked - RECORD_CREATE_CQ;
    if (kind != RECORD_REFUSED_POST ||
        !(span_u32(request, offsetof(struct record_work_request, flags)) & RECORD_REQUEST_RECEIVE))
        return kind;
    return span_u32(request, offsetof(struct record_work_request, srq_handle)) == RECORD_NO_NUMBER
               ? CODE_POST_RECV
               : CODE_POST_SRQ_RECV;
}

static void observe(struct call *call)
{
    if (call->header->kind >= RECORD_COMPLETION && call->header->kind <= RECORD_REFUSED_CALL)
        call->verb = verb_find(VERB_OTHER, code_of(call), 0);
    /* Naming a caller may load a large program's symbols, which a routine probe is not worth. */
    if (call->header->error && !(switches & CALLERS_OF_ALL) && !filter_is_failure(call))
        call_drop_section(call, call_section(call, HANDOVER_STACK, 0).section);
    if (ring)
        callers_name(call, ring);
}

static void write_flushes(const struct recording *recording)
{
    (void)recording;
    flushes_write();
}

/* A work request's ID is often a pointer, and says as much as an address does. Both stay. */
static void redact_keys(struct call *call)
{
    struct span request = call_section(call, RECORD_WORK_REQUEST, 0);

    span_blank(request, offsetof(struct record_work_request, rkey), sizeof(uint32_t));
    for (size_t at = sizeof(struct record_work_request); at < request.length;
         at += sizeof(struct record_sge))
        span_blank(request, at + offsetof(struct record_sge, lkey), sizeof(uint32_t));
}

const struct source library_source = {
    .help = "  -k, --stacks           record the call stack of every call, not only of failures\n"
            "      --no-callers       record no call stacks\n"
            "      --no-completions   do not watch the verbs library for failed completions,\n"
            "                         refused posts and refused calls\n",
    .options = (const struct source_option[]){{"stacks", 'k', false, take_stacks},
                                              {"no-callers", 0, false, take_no_callers},
                                              {"no-completions", 0, false, take_no_completions},
                                              {0}},
    .verbs = (const struct verb[]){{VERB_OTHER, RECORD_COMPLETION, .name = "poll_cq"},
                                   {VERB_OTHER, CODE_FLUSHED, "flushed", .background = true},
                                   {VERB_OTHER, RECORD_REFUSED_POST, .name = "post_send"},
                                   {VERB_OTHER, CODE_POST_RECV, .name = "post_recv"},
                                   {VERB_OTHER, CODE_POST_SRQ_RECV, .name = "post_srq_recv"},
                                   {VERB_OTHER, RECORD_REFUSED_CALL, .name = "create_qp"},
                                   {VERB_OTHER, CODE_CREATE_CQ, .name = "create_cq"},
                                   {VERB_OTHER, CODE_CREATE_SRQ, .name = "create_srq"},
                                   {VERB_OTHER, CODE_CREATE_AH, .name = "create_ah"},
                                   {0}},
    .tags = 1 << RECORD_WC | 1 << RECORD_WORK_REQUEST | 1 << RECORD_ASKED | 1 << RECORD_WATCHED |
            1 << RECORD_ADDRESS | 1 << RECORD_CALLER,
    .settle = settle,
    .prepare = prepare,
    .start = start,
    .poll = write_flushes,
    .observe = observe,
    .take = flushes_take,
    .redact = redact_keys,
    .stop = write_flushes,
};
