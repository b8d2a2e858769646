/* Runs the judges, and ranks what they find.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verdict.h"

#include "base/text.h"

static void (*const judges[])(const analysis *known, verdict *result) = {
    judge_links, judge_managers,    judge_counters, judge_routes, judge_calls,
    judge_wire,  judge_connections, judge_hosts,    judge_kernel, judge_capture,
};

void verdict_judged(verdict *result, finding_topic topic)
{
    result->topics[topic].judged = true;
}

void verdict_not_judged(verdict *result, finding_topic topic, const char *why, const char *how)
{
    result->topics[topic].why = why;
    if (how)
        result->topics[topic].how = how;
}

void verdict_add_caveat(verdict *result, finding_topic topic, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    verdict_caveat caveat = {topic, wmem_strdup_vprintf(result->scope, format, arguments)};
    va_end(arguments);
    wmem_array_append_one(result->caveats, caveat);
}

void verdict_add_extent(verdict *result, uint64_t count, const char *one, const char *many)
{
    const char *text = text_count(result->scope, count, one, many);

    if (count)
        wmem_array_append(result->extent, (const void *)&text, 1);
}

static int compare_frames(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static int compare_findings(const void *left, const void *right, void *unused _U_)
{
    const finding *a = *(const finding *const *)left, *b = *(const finding *const *)right;

    if (a->severity != b->severity)
        return COMPARE(b->severity, a->severity);
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->frame, b->frame);
}

/* Sorts the finding's frames, drops those that are there twice, and makes each show it. */
static void settle_frames(verdict *result, finding *found)
{
    wmem_array_t *settled = wmem_array_new(result->scope, sizeof(uint32_t));
    const uint32_t *frames = wmem_array_get_raw(found->frames);

    wmem_array_sort(found->frames, compare_frames);
    for (unsigned i = 0; i < wmem_array_get_count(found->frames); i++) {
        if (i > 0 && frames[i] == frames[i - 1])
            continue;
        wmem_array_append(settled, &frames[i], 1);
        finding_show_in(found, frames[i]);
    }
    found->frames = settled;
}

verdict *verdict_make(const analysis *known, wmem_allocator_t *scope)
{
    verdict *result = wmem_new(scope, verdict);

    *result = (verdict){scope, finding_list_new(scope),
                        .caveats = wmem_array_new(scope, sizeof(verdict_caveat)),
                        .extent = wmem_array_new(scope, sizeof(const char *))};
    for (finding_topic topic = 0; topic < TOPIC_COUNT; topic++)
        result->topics[topic].how = finding_topics[topic].how;
    for (size_t i = 0; i < G_N_ELEMENTS(judges); i++)
        judges[i](known, result);

    unsigned count = finding_list_count(result->findings);
    result->ranked = wmem_alloc_array(scope, const finding *, count + 1);
    for (unsigned i = 0; i < count; i++) {
        finding *found = finding_list_at(result->findings, i);
        if (found->withdrawn)
            continue;
        settle_frames(result, found);
        result->ranked[result->ranked_count++] = found;
    }
    stable_sort((void *)result->ranked, result->ranked_count, sizeof(finding *), compare_findings,
                NULL);
    return result;
}
