/* Chooses calls by verb and by outcome.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "filter.h"

#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "abi/routine_failures.h"
#include "options.h"

#define REG_DMABUF_MR METHOD(OBJECT_MR, 4)
enum {
    REG_DMABUF_MR_FD = 5,
    MAD_DIRECTION_BIT = 0x80
};

enum {
    WANTED = 1 << 0,
    EXCLUDED = 1 << 1
};

static uint8_t *choices; /* for each row of verbs[]; NULL until one is made */
static bool only_wanted, only_failures, with_data_path, active;

static bool on_data_path(const struct verb *verb)
{
    return verb->form == VERB_COMMAND && is_data_path(verb->code);
}

static void choose(const char *pattern, bool wanted)
{
    bool matched = false;

    for (size_t i = 0; i < verb_count; i++) {
        if (fnmatch(pattern, verbs[i].name, 0) != 0)
            continue;
        matched = true;
        active |= wanted || !(on_data_path(&verbs[i]) || verbs[i].background);
        /* '*_cq' is not a request for a flood of polls; 'poll_cq' is. */
        with_data_path |= wanted && on_data_path(&verbs[i]) && strcmp(pattern, verbs[i].name) == 0;
        choices[i] |= wanted ? WANTED : EXCLUDED;
    }
    if (!matched)
        errx(EXIT_OWN_ERROR, "no verb is called '%s'; --list-verbs prints them", pattern);
    only_wanted |= wanted;
}

void filter_add_verbs(const char *list, bool wanted)
{
    char *patterns = strdup(list);
    char *rest;

    if (!choices)
        choices = calloc(verb_count, sizeof *choices);
    if (!patterns || !choices)
        err(EXIT_OWN_ERROR, NULL);
    for (char *one = strtok_r(patterns, ", ", &rest); one; one = strtok_r(NULL, ", ", &rest))
        choose(one, wanted);
    free(patterns);
}

void filter_settle(bool failures_only, bool data_path)
{
    only_failures = failures_only;
    with_data_path |= data_path;
    active |= failures_only;
}

bool filter_wants_data_path(void)
{
    return with_data_path;
}

bool filter_is_active(void)
{
    return active;
}

static bool is_routine(const struct call *call)
{
    unsigned fd = call_attribute(call, REG_DMABUF_MR_FD);
    bool no_descriptor = call->code == REG_DMABUF_MR && fd < call->attribute_count &&
                         (uint32_t)call->attributes[fd].data == UINT32_MAX;
    unsigned traits =
        (no_descriptor ? TRAIT_NO_DESCRIPTOR : 0) |
        (firmware_query_is_optional(call_firmware_opcode(call)) ? TRAIT_FIRMWARE_QUERY : 0);

    return failure_is_routine(call->verb->name, call->header->error, traits);
}

bool filter_is_failure(const struct call *call)
{
    struct span output = call_section(call, RECORD_OUTPUT, 0);
    struct span mad = call_section(call, RECORD_MAD, 0);

    if (call->header->error)
        return !is_routine(call);
    if (call->header->kind == RECORD_KERNEL_QP || call->header->kind == RECORD_KERNEL_QP_GONE)
        return false;
    if (mad.length > MAD_CLASS_AT && mad.bytes[MAD_CLASS_AT] == MAD_CLASS_CM &&
        span_be16(mad, MAD_ATTRIBUTE_AT) == CM_REJECT)
        return true;
    if (call->header->kind == RECORD_UMAD_RECV) {
        struct span status = span_from(mad, MAD_STATUS_AT);

        return span_u32(output, offsetof(struct ib_user_mad_hdr, status)) ||
               (status.length >= 2 && ((status.bytes[0] & ~MAD_DIRECTION_BIT) || status.bytes[1]));
    }
    if (call->verb->form == VERB_CM && call->code == RDMA_USER_CM_CMD_GET_EVENT)
        return span_u32(output, offsetof(struct rdma_ucm_event_resp, status)) != 0;
    /* The other kinds that a source adds are all news of something that went wrong, or background.
     */
    if (call->header->kind > RECORD_UMAD_RECV)
        return !call->verb->background;
    return call->header->kind == RECORD_ASYNC_EVENT || (call->header->flags & RECORD_UNFINISHED);
}

bool filter_accepts(const struct call *call)
{
    uint8_t choice = choices ? choices[call->verb - verbs] : 0;

    if ((choice & EXCLUDED) || (only_wanted && !(choice & WANTED)))
        return false;
    return !only_failures || call->verb->background || filter_is_failure(call);
}
