/* The health report: a verdict, the findings, and what the capture did not cover.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include "checks/fabric/link_coverage.h"
#include "model/fabric/counters.h"

typedef struct {
    link_coverage links;
    unsigned ports, counted, counted_again;
} coverage;

static coverage measure_coverage(const fabric_listing *listing)
{
    coverage covered = {0};

    for (unsigned i = 0; i < listing->link_count; i++) {
        const shown_port *link = listing->links[i];

        if (!link->cut_off)
            link_coverage_add(&covered.links, file_analysis.fabric_checks, link->port, link->peer,
                              link->status, link->read);
    }
    for (unsigned i = 0; i < listing->node_count; i++) {
        const fabric_node *node = listing->nodes[i].node;

        covered.links.unidentified += !node->identified;
        for (unsigned p = 0; p < node->ports_used; p++) {
            const fabric_port *port = node->ports[p];
            bool is_up = port_physical_number(port) != NO_PORT && port_status(port).up;
            unsigned readings = port_counter_readings(port);

            if (!is_up && (port->read.frame || !readings || port->number == ALL_PORTS))
                continue;
            covered.ports++;
            covered.counted += readings > 0;
            covered.counted_again += readings > 1;
        }
    }
    return covered;
}

static void G_GNUC_PRINTF(3, 4)
    add_gap(wmem_array_t *gaps, wmem_allocator_t *scope, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = wmem_strdup_vprintf(scope, format, arguments);
    va_end(arguments);
    wmem_array_append(gaps, (const void *)&text, 1);
}

/* "3 links" */
static const char *counted(wmem_allocator_t *scope, unsigned count, const char *noun)
{
    return wmem_strdup_printf(scope, "%u %s%s", count, noun, plurality(count, "", "s"));
}

static void add_link_gaps(wmem_array_t *gaps, const fabric_listing *listing,
                          const coverage *covered)
{
    if (!covered->links.links)
        add_gap(gaps, listing->scope, "Links: no PortInfo was read. Record ibnetdiscover.");
    link_coverage_gaps(&covered->links, listing->scope, gaps);
    if (listing->excused)
        add_gap(gaps, listing->scope,
                "%s at half rate, like every adapter of that model: not called degraded.",
                counted(listing->scope, listing->excused, "link"));
}

static void add_topic_gaps(wmem_array_t *gaps, wmem_allocator_t *scope)
{
    static const finding_topic topics[] = {TOPIC_ROUTES, TOPIC_PARTITIONS};

    for (size_t i = 0; i < G_N_ELEMENTS(topics); i++) {
        const topic_coverage *topic = &file_verdict()->topics[topics[i]];

        if (!topic->judged)
            add_gap(gaps, scope, "The %s were not judged. Run %s.", finding_topics[topics[i]].name,
                    topic->how);
    }
}

static void add_counter_gaps(wmem_array_t *gaps, wmem_allocator_t *scope, const coverage *covered)
{
    if (!covered->counted)
        add_gap(gaps, scope, "Error counters were not read. Record ibqueryerrors twice.");
    else if (covered->counted < covered->ports)
        add_gap(gaps, scope, "%s whose error counters were not read.",
                counted(scope, covered->ports - covered->counted, "port"));
    if (covered->counted_again < covered->counted)
        add_gap(gaps, scope, "%s whose error counters were read only once: a rise would not show.",
                counted(scope, covered->counted - covered->counted_again, "port"));
}

static void add_capture_gaps(wmem_array_t *gaps, const fabric_listing *listing)
{
    wmem_allocator_t *scope = listing->scope;
    unsigned unanswered = 0;
    bool one_way = false;

    for (unsigned i = 0; i < listing->capture_point_count; i++) {
        const capture_point *point = listing->capture_points[i].point;
        if (capture_point_lacks_responses(point))
            one_way = true;
        else if (!ibmad_answer_may_be_lost(point, 0))
            unanswered += point->unanswered;
    }
    if (!file_analysis.fabric->sm_answers)
        add_gap(gaps, scope, "No subnet manager gave its state. Record sminfo for each.");
    if (one_way)
        add_gap(gaps, scope, "The capture has requests but no responses: it lacks one direction.");
    if (unanswered)
        add_gap(gaps, scope, "%s had no response (tshark -2 -Y ibmad.no_response).",
                counted(scope, unanswered, "request"));
    if (file_analysis.fabric->cut_mads)
        add_gap(gaps, scope, "%s cut short (-Y ibmad.cut_short).",
                counted(scope, file_analysis.fabric->cut_mads, "MAD"));
    if (file_analysis.fabric->mixed_mads)
        add_gap(gaps, scope,
                "%s from two sweeps that cannot be told apart. Merge with mergecap -I none.",
                counted(scope, file_analysis.fabric->mixed_mads, "MAD"));
}

const char **ibmad_gaps(const fabric_listing *listing)
{
    wmem_array_t *gaps = wmem_array_new(listing->scope, sizeof(void *));
    coverage covered = measure_coverage(listing);
    const char *end = NULL;

    if (ibmad_losses(listing->scope))
        add_gap(gaps, listing->scope, "%s", ibmad_losses(listing->scope));
    if (listing->mads) {
        add_link_gaps(gaps, listing, &covered);
        add_counter_gaps(gaps, listing->scope, &covered);
        add_topic_gaps(gaps, listing->scope);
        add_capture_gaps(gaps, listing);
    } else {
        add_gap(gaps, listing->scope, "%s", ibmad_nothing_seen(listing));
    }
    wmem_array_append(gaps, (const void *)&end, 1);
    return wmem_array_get_raw(gaps);
}

/* "3 degraded, 2 limited" */
static const char *tally(const fabric_listing *listing)
{
    wmem_strbuf_t *text = wmem_strbuf_new(listing->scope, "");

    for (unsigned first = 0, end = 0; first < listing->finding_count; first = end) {
        finding_kind kind = listing->findings[first]->kind;

        while (end < listing->finding_count && listing->findings[end]->kind == kind)
            end++;
        wmem_strbuf_append_printf(text, ", %u %s", end - first, finding_kinds[kind].name);
    }
    return wmem_strbuf_get_str(text) + 2;
}

static const char *headline(const fabric_listing *listing)
{
    wmem_allocator_t *scope = listing->scope;
    coverage covered = measure_coverage(listing);
    const char *extent =
        wmem_strdup_printf(scope, "%s and %s", counted(scope, listing->link_count, "link"),
                           counted(scope, listing->node_count, "node"));

    if (!listing->mads)
        return ibmad_nothing_seen(listing);
    if (listing->finding_count)
        return wmem_strdup_printf(scope, "%s in %s: %s.",
                                  counted(scope, listing->finding_count, "finding"), extent,
                                  tally(listing));
    if (!covered.links.compared)
        return "No findings, but no link was read at both ends.";
    if (!link_coverage_is_whole(&covered.links))
        return wmem_strdup_printf(scope, "No findings in %s, but not every link could be judged.",
                                  extent);
    if (ibmad_losses(scope) || file_analysis.frames->cut_frames)
        return wmem_strdup_printf(scope, "No findings in %s, but the capture is not whole.",
                                  extent);
    return wmem_strdup_printf(scope, "Healthy: no findings in %s.", extent);
}

const char *ibmad_verdict(const fabric_listing *listing)
{
    const char *losses = ibmad_losses(listing->scope);

    return wmem_strconcat(listing->scope, headline(listing), losses ? " " : NULL, losses, NULL);
}

static const report_column finding_columns[] = {
    {"Finding", false}, {"Frame", true}, {"Where", false}, {0}};
static const report_column gap_columns[] = {{"Not covered", false}, {0}};
static const report_column host_columns[] = {{"Recorded on", false}, {0}};

static void add_hosts(report_page *page, const fabric_listing *listing)
{
    report_table(page, NULL, host_columns);
    for (unsigned i = 0; i < listing->capture_point_count; i++) {
        const capture_point *point = listing->capture_points[i].point;
        if (point->host)
            report_cell(page, "%s %s port %u", point->host, point->device, point->port);
    }
}

static void fill(void *state, report_page *page)
{
    wmem_allocator_t *scope = report_scope(page);
    fabric_listing listing = ibmad_listing(state, scope);

    report_line(page, "%s", ibmad_verdict(&listing));
    if (!listing.mads)
        return;

    report_table(page, NULL, finding_columns);
    for (unsigned i = 0; i < listing.finding_count; i++) {
        const finding *found = listing.findings[i];

        report_cell(page, "%s", finding_kinds[found->kind].name);
        report_cell(page, "%u", found->frame);
        report_cell(page, "%s", finding_ends_text(scope, found, NAMES_UNIQUE));
        report_detail(page, "%s %s", found->text, found->advice);
    }

    report_table(page, NULL, gap_columns);
    for (const char **gap = ibmad_gaps(&listing); *gap; gap++)
        report_cell(page, "%s", *gap);
    add_hosts(page, &listing);
}

const report_definition ibmad_health_report = {
    "ibmad,health",
    "Fabric Health",
    IBMAD_TAP,
    ibmad_selection_new,
    ibmad_selection_add,
    .fill = fill,
    .columns = finding_columns,
    .detail_column = "Cause and advice",
};
