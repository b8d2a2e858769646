/* The verdict on routes: runs their checks, and decides whether the tables can be believed.
 *
 * Half of the old tables with half of the new look like holes and loops. So wherever the tables
 * may be such a mixture, or older than the links, nothing is found and the topic is not judged.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "route_checks.h"

#include "base/text.h"

/* A subnet manager that has written nothing for this long has finished. */
#define WRITING_PAUSE SECONDS(1)

typedef struct {
    verdict *result;
    int64_t capture_end;
    const char *doubt; /* the first reason not to call the routes judged */
} route_judge;

static const char *why_outdated(const route_judge *judge, const route_island *island)
{
    if (!island->fates[ROUTE_OUTDATED])
        return NULL;
    return wmem_strdup_printf(judge->result->scope,
                              "The forwarding tables changed (frame %u), and were not all read "
                              "again after that.",
                              island->changed_in);
}

static const char *why_unsettled(const route_judge *judge, const route_island *island)
{
    wmem_allocator_t *scope = judge->result->scope;

    if (island->links_changed > island->fits_links_of)
        return wmem_strdup_printf(scope,
                                  "A link or a LID changed (frame %u) after the forwarding "
                                  "tables were seen.",
                                  island->links_changed);
    if (island->rewritten.frame && judge->capture_end - island->rewritten.time < WRITING_PAUSE)
        return wmem_strdup_printf(scope,
                                  "The subnet manager was still changing the forwarding "
                                  "tables (frame %u) when the capture ended.",
                                  island->rewritten.frame);
    return why_outdated(judge, island);
}

static void doubt(route_judge *judge, const char *why)
{
    if (!judge->doubt)
        judge->doubt = why;
}

/* Routes that are sound are so whenever they were read. A fault must not be an artefact. */
static void weigh(route_judge *judge, const route_island *island, finding *found)
{
    const char *why = found ? why_unsettled(judge, island) : NULL;

    if (why)
        found->withdrawn = true;
    doubt(judge, why);
}

static const char *why_partial(const route_judge *judge, const route_survey *survey)
{
    uint64_t unread = survey->fates[ROUTE_UNREAD], unknown = survey->fates[ROUTE_UNKNOWN_LINK];
    wmem_allocator_t *scope = judge->result->scope;

    if (unread || unknown)
        return wmem_strdup_printf(
            scope, "The capture lacks %s for %" PRIu64 " of %" PRIu64 " routes, first at %s.",
            !unknown  ? "forwarding entries"
            : !unread ? "links"
                      : "forwarding entries or links",
            unread + unknown, survey->routes, survey->first_unsure->node->label);
    for (unsigned i = 0; i < survey->graph->island_count; i++) {
        const route_island *island = &survey->graph->islands[i];

        if (island->has_blocks && island->unread_ports)
            return wmem_strdup_printf(
                scope, "The capture lacks %s, so there may be more adapters.",
                text_count(scope, island->unread_ports, "switch port", "switch ports"));
        if (!island->has_blocks && !island->lost && island->adapter_count > 1)
            return wmem_strdup_printf(scope,
                                      "The capture has no forwarding table of %s or of the "
                                      "switches linked to it.",
                                      island->switches[0]->node->label);
    }
    return NULL;
}

static void add_caveats(verdict *result, const route_graph *graph)
{
    unsigned silent = 0, trunks = 0;

    for (unsigned i = 0; i < graph->island_count; i++) {
        if (!graph->islands[i].has_blocks)
            continue;
        silent += graph->islands[i].silent_ports;
        trunks += graph->islands[i].trunk_count;
    }
    if (silent)
        verdict_add_caveat(
            result, TOPIC_ROUTES,
            "Routes to what lies behind %s were not followed: it was not identified.",
            text_count(result->scope, silent, "Active port", "Active ports"));
    if (trunks)
        verdict_add_caveat(
            result, TOPIC_ROUTES,
            "Routes are those of the linear tables; adaptive routing may take others.");
}

void judge_routes(const analysis *known, verdict *result)
{
    if (!known->fabric->block_histories)
        return;

    const route_survey *survey = route_survey_make(known->fabric, result->scope);
    const route_graph *graph = survey->graph;
    route_judge judge = {result,
                         .capture_end = frame_log_time(known->frames, known->frames->last_frame)};

    if (survey->over_limit) {
        verdict_not_judged(result, TOPIC_ROUTES,
                           "There are more leaves and LIDs than one subnet can have.", NULL);
        return;
    }
    for (unsigned i = 0; i < wmem_array_get_count(survey->faults); i++) {
        const route_fault *leader = *(route_fault **)wmem_array_index(survey->faults, i);
        weigh(&judge, leader->at->island, check_route_fault(result, leader));
    }
    for (const route_island *island = graph->islands; island < graph->islands + graph->island_count;
         island++) {
        if (!island->has_blocks)
            continue;
        doubt(&judge, why_outdated(&judge, island));
        weigh(&judge, island, check_credit_loop(result, island));
        weigh(&judge, island, check_route_balance(result, island));
    }
    doubt(&judge, why_partial(&judge, survey));
    if (!survey->routes)
        doubt(&judge, "The capture shows no two Active adapters with switches between them.");
    if (judge.doubt) {
        verdict_not_judged(result, TOPIC_ROUTES, judge.doubt, NULL);
        return;
    }
    verdict_judged(result, TOPIC_ROUTES);
    verdict_add_extent(result, survey->routes, "route", "routes");
    add_caveats(result, graph);
}
