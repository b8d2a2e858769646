/* The health report: a verdict, the findings, and what the capture did not cover.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

typedef struct {
    unsigned links, compared, one_ended, open_ended, assumed, read_again, waiting;
    unsigned ports, counted, counted_again;
    unsigned unidentified;
} coverage;

static void cover_link(coverage *covered, const shown_port *link)
{
    const fabric_port *peer = link->peer;
    bool both_read = link->read && peer && peer->read.frame;

    covered->links++;
    covered->compared += both_read;
    covered->one_ended += peer && !both_read;
    covered->open_ended +=
        !peer && link->status.up && !(link->worst && link->worst->kind == FINDING_UNRESPONSIVE);
    covered->assumed += link->status.assumed;
    covered->read_again += link->port->readings > 1 || (peer && peer->readings > 1);
    covered->waiting += (link->status.state == PORT_INIT || link->status.state == PORT_ARMED) &&
                        !finding_on_link(link->port, FINDING_STUCK);
}

static coverage measure_coverage(const fabric_picture *picture)
{
    coverage covered = {0};

    for (unsigned i = 0; i < picture->link_count; i++)
        cover_link(&covered, picture->links[i]);
    for (unsigned i = 0; i < picture->node_count; i++) {
        const fabric_node *node = picture->nodes[i].node;

        covered.unidentified += !node->identified;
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

static void add_link_gaps(wmem_array_t *gaps, wmem_allocator_t *scope, const coverage *covered)
{
    if (!covered->links)
        add_gap(gaps, scope, "Links: no PortInfo was read. Record ibnetdiscover.");
    if (covered->open_ended)
        add_gap(gaps, scope, "%s with an unknown far end: not compared.",
                counted(scope, covered->open_ended, "link"));
    if (covered->one_ended)
        add_gap(gaps, scope, "%s not read at both ends: not compared.",
                counted(scope, covered->one_ended, "link"));
    if (covered->assumed)
        add_gap(gaps, scope, "%s whose speed is assumed: the switch's port 0 was not read.",
                counted(scope, covered->assumed, "link"));
    if (covered->waiting)
        add_gap(gaps, scope, "%s last seen in Init or Armed, perhaps still being brought up.",
                counted(scope, covered->waiting, "link"));
    if (covered->read_again < covered->links)
        add_gap(gaps, scope, "%s read only once: a change would not show.",
                counted(scope, covered->links - covered->read_again, "link"));
    if (covered->unidentified)
        add_gap(gaps, scope, "%s known only by route or LID: the capture lacks their NodeInfo.",
                counted(scope, covered->unidentified, "node"));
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

static void add_capture_gaps(wmem_array_t *gaps, const fabric_picture *picture)
{
    wmem_allocator_t *scope = picture->scope;
    unsigned unanswered = 0;
    bool one_way = false;

    for (unsigned i = 0; i < picture->vantage_count; i++) {
        const vantage *place = picture->vantages[i].place;
        if (vantage_lacks_responses(place))
            one_way = true;
        else
            unanswered += place->unanswered;
    }
    if (!fabric.sm_answers)
        add_gap(gaps, scope, "No subnet manager gave its state. Record sminfo for each.");
    if (one_way)
        add_gap(gaps, scope, "The capture has requests but no responses: it lacks one direction.");
    if (unanswered)
        add_gap(gaps, scope, "%s had no response (tshark -2 -Y ibmad.no_response).",
                counted(scope, unanswered, "request"));
    if (fabric.cut_mads)
        add_gap(gaps, scope, "%s cut short (-Y ibmad.cut_short).",
                counted(scope, fabric.cut_mads, "MAD"));
    if (fabric.mixed_mads)
        add_gap(gaps, scope,
                "%s from two sweeps that cannot be told apart. Merge with mergecap -I none.",
                counted(scope, fabric.mixed_mads, "MAD"));
}

const char **ibmad_gaps(const fabric_picture *picture)
{
    wmem_array_t *gaps = wmem_array_new(picture->scope, sizeof(void *));
    coverage covered = measure_coverage(picture);
    const char *end = NULL;

    if (picture->mads) {
        add_link_gaps(gaps, picture->scope, &covered);
        add_counter_gaps(gaps, picture->scope, &covered);
        add_capture_gaps(gaps, picture);
    } else {
        add_gap(gaps, picture->scope, "%s", ibmad_nothing_seen(picture));
    }
    wmem_array_append(gaps, (const void *)&end, 1);
    return wmem_array_get_raw(gaps);
}

/* "3 degraded, 2 limited" */
static const char *tally(const fabric_picture *picture)
{
    wmem_strbuf_t *text = wmem_strbuf_new(picture->scope, "");
    unsigned counts[FABRIC_FINDING_KINDS] = {0};

    for (unsigned i = 0; i < picture->finding_count; i++)
        counts[picture->findings[i]->kind]++;
    for (unsigned kind = 0; kind < FABRIC_FINDING_KINDS; kind++) {
        if (counts[kind])
            wmem_strbuf_append_printf(text, ", %u %s", counts[kind], finding_types[kind].name);
    }
    return wmem_strbuf_get_str(text) + 2;
}

const char *ibmad_verdict(const fabric_picture *picture)
{
    wmem_allocator_t *scope = picture->scope;
    coverage covered = measure_coverage(picture);
    const char *extent =
        wmem_strdup_printf(scope, "%s and %s", counted(scope, picture->link_count, "link"),
                           counted(scope, picture->node_count, "node"));

    if (!picture->mads)
        return ibmad_nothing_seen(picture);
    if (picture->finding_count)
        return wmem_strdup_printf(scope, "%s in %s: %s.",
                                  counted(scope, picture->finding_count, "finding"), extent,
                                  tally(picture));
    if (!covered.compared)
        return "No findings, but no link was read at both ends.";
    if (covered.compared < covered.links || covered.waiting)
        return wmem_strdup_printf(scope, "No findings in %s, but not every link could be judged.",
                                  extent);
    return wmem_strdup_printf(scope, "Healthy: no findings in %s.", extent);
}

static const report_column finding_columns[] = {
    {"Finding", false}, {"Frame", true}, {"Where", false}, {0}};
static const report_column gap_columns[] = {{"Not covered", false}, {0}};
static const report_column host_columns[] = {{"Recorded on", false}, {0}};

static void add_hosts(report_page *page, const fabric_picture *picture)
{
    report_table(page, NULL, host_columns);
    for (unsigned i = 0; i < picture->vantage_count; i++) {
        const vantage *place = picture->vantages[i].place;
        if (place->host)
            report_cell(page, "%s %s port %u", place->host, place->device, place->port);
    }
}

static void fill(void *state, report_page *page)
{
    wmem_allocator_t *scope = report_scope(page);
    fabric_picture picture = ibmad_picture(state, scope);

    report_line(page, "%s", ibmad_verdict(&picture));
    if (!picture.mads)
        return;

    report_table(page, NULL, finding_columns);
    for (unsigned i = 0; i < picture.finding_count; i++) {
        const fabric_finding *found = picture.findings[i];

        report_cell(page, "%s", finding_types[found->kind].name);
        report_cell(page, "%u", found->frame);
        report_cell(page, "%s", fabric_finding_place(scope, found, true));
        report_detail(page, "%c%s. %s", g_ascii_toupper(found->detail[0]), found->detail + 1,
                      finding_types[found->kind].advice);
    }

    report_table(page, NULL, gap_columns);
    for (const char **gap = ibmad_gaps(&picture); *gap; gap++)
        report_cell(page, "%s", *gap);
    add_hosts(page, &picture);
}

const report_definition ibmad_health_report = {
    "ibmad,health",
    "Fabric Health",
    IBMAD_TAP,
    ibmad_selection_new,
    ibmad_selection_add,
    .fill = fill,
    .columns = finding_columns,
};
