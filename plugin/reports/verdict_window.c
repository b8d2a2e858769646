/* The verdict as a window: a row for each finding, and one for each topic that is left open.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verdict_report.h"

/* The places must leave room for the cause. */
#define MAX_PLACES 2

const report_column verdict_columns[] = {
    {"Severity", false}, {"Finding", false}, {"Frame", true},   {"Times", true},
    {"Place", false},    {"Cause", false},   {"Advice", false}, {0},
};

const char *verdict_places(wmem_allocator_t *scope, const finding *found)
{
    wmem_strbuf_t *text = wmem_strbuf_new(scope, "");
    unsigned count = wmem_array_get_count(found->places);

    for (unsigned i = 0; i < MIN(count, MAX_PLACES); i++) {
        finding_place place = *(const finding_place *)wmem_array_index(found->places, i);

        /* A name will do, with the LID for names that many nodes share. */
        if (place.name && place.lid)
            place.guid = 0;
        place.caller = NULL;
        wmem_strbuf_append_printf(text, "%s%s", i ? "; " : "", finding_place_text(scope, &place));
    }
    if (count > MAX_PLACES)
        wmem_strbuf_append_printf(text, "; %u more", count - MAX_PLACES);
    return wmem_strbuf_get_str(text);
}

static void add_finding(report_page *page, const finding *found)
{
    report_cell(page, "%s", severity_name(found->severity));
    report_cell(page, "%s", finding_kinds[found->kind].name);
    report_cell(page, "%u", found->frame);
    report_cell(page, "%" PRIu64, found->count);
    report_cell(page, "%s", verdict_places(report_scope(page), found));
    report_cell(page, "%s", found->text);
    report_cell(page, "%s", found->advice ? found->advice : "");
}

static void add_topic(report_page *page, const char *state, finding_topic topic, const char *text)
{
    const char *cells[] = {state, finding_topics[topic].name, "", "", "", text, ""};

    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        report_cell(page, "%s", cells[i]);
}

void verdict_fill_window(const shown_verdict *shown, report_page *page)
{
    const verdict *whole = shown->whole;
    const verdict_caveat *caveats = wmem_array_get_raw(whole->caveats);

    if (!shown->finding_count)
        report_line(page, "%s", verdict_headline(shown));
    report_table(page, verdict_headline(shown), verdict_columns);
    for (unsigned i = 0; i < shown->finding_count; i++)
        add_finding(page, shown->findings[i]);

    report_table(page, "Judged in part", verdict_columns);
    for (unsigned i = 0; i < wmem_array_get_count(whole->caveats); i++)
        add_topic(page, "partial", caveats[i].topic, caveats[i].text);

    report_table(page, "Not judged", verdict_columns);
    for (finding_topic topic = TOPIC_CAPTURE + 1; topic < TOPIC_COUNT; topic++) {
        const topic_coverage *coverage = &whole->topics[topic];

        if (!coverage->judged)
            add_topic(page, "unknown", topic,
                      wmem_strdup_printf(shown->scope, "%s%sRun: %s",
                                         coverage->why ? coverage->why : "",
                                         coverage->why ? " " : "", coverage->how));
    }
}
