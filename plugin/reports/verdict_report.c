/* -z rdma,verdict and -z rdma,json: picks the findings to show.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verdict_report.h"

#include "base/keymap.h"

#include <wsutil/report_message.h>

static const char *ignored_names = "";
static bool ignored_kinds[FINDING_KINDS];
static epan_bool use_colour;

/* The frames that passed the report's filter; NULL when it has none. */
static void *create(wmem_allocator_t *scope, bool filtered)
{
    return filtered ? keymap_new(scope) : NULL;
}

static void packet(void *passed, const packet_info *pinfo, const void *tapped _U_)
{
    if (!passed)
        return;

    void *word = keymap_get(passed, KEY(pinfo->num / 32));
    keymap_put(passed, KEY(pinfo->num / 32),
               GUINT_TO_POINTER(GPOINTER_TO_UINT(word) | 1U << pinfo->num % 32));
}

static bool has_frame_among(const finding *found, const keymap *passed)
{
    const uint32_t *frames = wmem_array_get_raw(found->frames);

    for (unsigned i = 0; i < wmem_array_get_count(found->frames); i++) {
        if (GPOINTER_TO_UINT(keymap_get(passed, KEY(frames[i] / 32))) >> frames[i] % 32 & 1)
            return true;
    }
    return wmem_array_get_count(found->frames) == 0;
}

static shown_verdict select_findings(const keymap *passed, wmem_allocator_t *scope)
{
    const verdict *whole = file_verdict();
    shown_verdict shown = {scope, whole, file_analysis.frames->frames > 0,
                           .findings =
                               wmem_alloc_array(scope, const finding *, whole->ranked_count + 1)};

    for (unsigned i = 0; i < whole->ranked_count; i++) {
        const finding *found = whole->ranked[i];

        if (ignored_kinds[found->kind]) {
            shown.ignored++;
        } else if (passed && !has_frame_among(found, passed)) {
            shown.filtered_out++;
        } else {
            shown.findings[shown.finding_count++] = found;
            if (found->severity > SEVERITY_NOTE)
                shown.status = MAX(shown.status, found->severity);
        }
    }
    return shown;
}

static void print_as(const keymap *passed, FILE *out, bool json)
{
    wmem_allocator_t *scope = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK);
    shown_verdict shown = select_findings(passed, scope);

    if (json)
        verdict_print_json(&shown, out);
    else
        verdict_print_text(&shown, out, use_colour);
    wmem_destroy_allocator(scope);
}

static void print_text(void *passed, FILE *out)
{
    print_as(passed, out, false);
}

static void print_json(void *passed, FILE *out)
{
    print_as(passed, out, true);
}

static void fill_window(void *passed, report_page *page)
{
    if (!file_analysis.frames)
        return;

    shown_verdict shown = select_findings(passed, report_scope(page));
    verdict_fill_window(&shown, page);
}

void verdict_report_apply_preferences(void)
{
    g_auto(GStrv) names = g_strsplit_set(ignored_names, ", ", -1);

    memset(ignored_kinds, 0, sizeof ignored_kinds);
    for (char **name = names; *name; name++) {
        finding_kind kind;

        if (finding_kind_named(*name, &kind))
            ignored_kinds[kind] = true;
        else if (**name)
            report_failure("rdma.ignore: there is no kind of finding called \"%s\".", *name);
    }
}

void verdict_report_register(module_t *preferences)
{
    static const report_definition text = {"rdma,verdict",
                                           "Verdict",
                                           RDMA_TAP,
                                           create,
                                           packet,
                                           fill_window,
                                           .print = print_text,
                                           .columns = verdict_columns};
    static const report_definition json = {"rdma,json", NULL,   RDMA_TAP,
                                           create,      packet, .print = print_json};

    prefs_register_string_preference(preferences, "ignore", "Findings to leave out of the verdict",
                                     "Kinds of finding, with commas between them", &ignored_names);
    prefs_register_bool_preference(preferences, "colour", "Colour the verdict in tshark",
                                   "Whether -z rdma,verdict uses a terminal's colours",
                                   &use_colour);
    report_register(&text);
    report_register(&json);
}
