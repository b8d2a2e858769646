/* The report that sums up the routes between all adapters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "route_reports.h"

#include "base/text.h"
#include "model/fabric/route_survey.h"
#include "reports/verdict_report.h"

#define BUSIEST_SHOWN 5
#define LOAD_ROWS 12

/* The window has one table, so the columns of the widest serve for all. */
static const report_column leaf_columns[] = {
    {"Leaves", true},
    {"Such as", false},
    {"Adapters", true},
    {"Gb/s", true},
    {"Uplinks", true},
    {"Gb/s", true},
    {"Oversubscription", true},
    {"LIDs per uplink", true},
    {0},
};

typedef struct {
    const route_switch *example;
    unsigned leaves, adapters, uplinks, fewest, most;
    double down, up; /* Gb/s */
} leaf_kind;

static const char *number_text(report_page *page, const char *format, double number)
{
    return g_ascii_formatd(wmem_alloc(report_scope(page), G_ASCII_DTOSTR_BUF_SIZE),
                           G_ASCII_DTOSTR_BUF_SIZE, format, number);
}

static const char *range_text(report_page *page, unsigned low, unsigned high)
{
    return wmem_strdup_printf(report_scope(page), low == high ? "%u" : "%u-%u", low, high);
}

static void add_totals(report_page *page, const route_survey *survey)
{
    wmem_allocator_t *scope = report_scope(page);
    const uint64_t *fates = survey->fates;
    unsigned adapters = 0, switches = 0;

    for (unsigned i = 0; i < survey->graph->island_count; i++) {
        const route_island *island = &survey->graph->islands[i];

        adapters += island->lost ? 0 : island->adapter_count;
        switches += island->lost ? 0 : island->switch_count;
    }
    report_line(page,
                "%s between %s over %s: %" PRIu64 " arrive, %" PRIu64 " end in a hole, %" PRIu64
                " loop.",
                text_count(scope, survey->routes, "route", "routes"),
                text_count(scope, adapters, "adapter port", "adapter ports"),
                text_count(scope, switches, "switch", "switches"), fates[ROUTE_ARRIVES],
                survey->routes - fates[ROUTE_ARRIVES] - fates[ROUTE_LOOPS], fates[ROUTE_LOOPS]);
}

static void add_findings(report_page *page, const verdict *whole)
{
    static const report_column columns[] = {
        {"Finding", false}, {"Frame", true}, {"Where", false}, {0}};

    report_table(page, NULL, columns);
    for (unsigned i = 0; i < whole->ranked_count; i++) {
        const finding *found = whole->ranked[i];

        if (finding_kinds[found->kind].topic != TOPIC_ROUTES)
            continue;
        report_cell(page, "%s", finding_kinds[found->kind].name);
        report_cell(page, "%u", found->frame);
        report_cell(page, "%s", verdict_places(report_scope(page), found));
        report_detail(page, "%s", found->text);
    }
}

static void add_lengths(report_page *page, const route_survey *survey)
{
    static const report_column columns[] = {{"Switches crossed", true}, {"Routes", true}, {0}};

    report_table(page, NULL, columns);
    for (unsigned length = 1; length <= LONGEST_COUNTED; length++) {
        if (!survey->lengths[length])
            continue;
        report_cell(page, "%u%s", length, length == LONGEST_COUNTED ? " or more" : "");
        report_cell(page, "%" PRIu64, survey->lengths[length]);
    }
}

static leaf_kind kind_of_leaf(const route_switch *leaf)
{
    leaf_kind kind = {leaf, 1, leaf->adapter_count, leaf->trunk_count, .fewest = UINT_MAX};

    for (const route_link *link = leaf->links; link < leaf->links + leaf->link_count; link++) {
        if (link->to) {
            kind.up += link->rate;
            kind.fewest = MIN(kind.fewest, link->destinations);
            kind.most = MAX(kind.most, link->destinations);
        } else if (leads_to_adapter(link)) {
            kind.down += link->rate;
        }
    }
    return kind;
}

static double oversubscription(const leaf_kind *kind)
{
    return kind->up > 0 ? kind->down / kind->up : 0;
}

/* The most oversubscribed first. Leaves that compare equal share a row. */
static int compare_leaves(const void *left, const void *right, void *unused _U_)
{
    const leaf_kind *a = left, *b = right;
    double first[] = {oversubscription(a), a->down, a->up, a->adapters, a->uplinks};
    double second[] = {oversubscription(b), b->down, b->up, b->adapters, b->uplinks};

    for (size_t i = 0; i < G_N_ELEMENTS(first); i++) {
        if (first[i] != second[i])
            return COMPARE(second[i], first[i]);
    }
    return 0;
}

static void add_leaf_row(report_page *page, const leaf_kind *kind)
{
    report_cell(page, "%u", kind->leaves);
    report_cell(page, "%s", kind->example->node->label);
    report_cell(page, "%u", kind->adapters);
    report_cell(page, "%s", number_text(page, "%g", kind->down));
    report_cell(page, "%u", kind->uplinks);
    report_cell(page, "%s", number_text(page, "%g", kind->up));
    if (oversubscription(kind) > 0)
        report_cell(page, "%s:1", number_text(page, "%.2f", oversubscription(kind)));
    else
        report_cell(page, "-");
    report_cell(page, "%s", kind->uplinks ? range_text(page, kind->fewest, kind->most) : "-");
}

static void add_leaves(report_page *page, const route_graph *graph)
{
    g_autoptr(GArray) leaves = g_array_new(false, false, sizeof(leaf_kind));

    for (unsigned i = 0; i < graph->switch_count; i++) {
        leaf_kind kind = kind_of_leaf(&graph->switches[i]);

        if (kind.adapters && !kind.example->island->lost)
            g_array_append_val(leaves, kind);
    }
    g_array_sort_with_data(leaves, compare_leaves, NULL);
    report_table(page, NULL, leaf_columns);
    for (unsigned i = 0; i < leaves->len;) {
        leaf_kind row = g_array_index(leaves, leaf_kind, i++);

        for (; i < leaves->len; i++) {
            const leaf_kind *next = &g_array_index(leaves, leaf_kind, i);

            if (compare_leaves(&row, next, NULL) != 0)
                break;
            row.leaves++;
            row.fewest = MIN(row.fewest, next->fewest);
            row.most = MAX(row.most, next->most);
        }
        add_leaf_row(page, &row);
    }
}

static int busiest_first(const void *a, const void *b)
{
    return COMPARE((*(route_link *const *)b)->routes, (*(route_link *const *)a)->routes);
}

static void add_loads(report_page *page, const GPtrArray *trunks)
{
    static const report_column columns[] = {{"LIDs", true}, {"Ports between switches", true}, {0}};
    unsigned counts[LOAD_ROWS + 1] = {0}, most = 0;

    for (unsigned i = 0; i < trunks->len; i++)
        most = MAX(most, ((const route_link *)g_ptr_array_index(trunks, i))->destinations);

    /* Idle ports have a row to themselves. */
    unsigned step = MAX((most + LOAD_ROWS - 1) / LOAD_ROWS, 1);
    for (unsigned i = 0; i < trunks->len; i++)
        counts[(((const route_link *)g_ptr_array_index(trunks, i))->destinations + step - 1) /
               step]++;
    report_table(page, NULL, columns);
    for (unsigned row = 0; row <= LOAD_ROWS; row++) {
        if (!counts[row])
            continue;
        report_cell(page, "%s", range_text(page, row ? (row - 1) * step + 1 : 0, row * step));
        report_cell(page, "%u", counts[row]);
    }
}

static void add_trunks(report_page *page, const route_graph *graph)
{
    static const report_column columns[] = {{"Busiest", false}, {"Port", true},   {"To", false},
                                            {"LIDs", true},     {"Routes", true}, {0}};
    g_autoptr(GPtrArray) trunks = g_ptr_array_new();

    for (unsigned i = 0; i < graph->switch_count; i++) {
        const route_switch *from = &graph->switches[i];

        for (unsigned trunk = 0; trunk < from->trunk_count && !from->island->lost; trunk++)
            g_ptr_array_add(trunks, &from->links[trunk]);
    }
    add_loads(page, trunks);
    g_ptr_array_sort(trunks, busiest_first);
    report_table(page, NULL, columns);
    for (unsigned i = 0; i < MIN(trunks->len, BUSIEST_SHOWN); i++) {
        const route_link *link = g_ptr_array_index(trunks, i);

        report_cell(page, "%s", link->from->node->label);
        report_cell(page, "%u", link->port->number);
        report_cell(page, "%s", link->to->node->label);
        report_cell(page, "%u", link->destinations);
        report_cell(page, "%" PRIu64, link->routes);
    }
}

void route_report_coverage(report_page *page, const verdict *whole)
{
    const char *losses = ibmad_losses(report_scope(page));
    const topic_coverage *coverage = &whole->topics[TOPIC_ROUTES];
    const verdict_caveat *caveats = wmem_array_get_raw(whole->caveats);

    if (losses)
        report_line(page, "%s", losses);
    if (!coverage->judged)
        report_line(page, "Not judged: %s Run: %s",
                    coverage->why ? coverage->why : "The capture has no forwarding tables.",
                    coverage->how);
    for (unsigned i = 0; i < wmem_array_get_count(whole->caveats); i++) {
        if (caveats[i].topic == TOPIC_ROUTES)
            report_line(page, "%s", caveats[i].text);
    }
}

static void fill_routes(void *state, report_page *page)
{
    const verdict *whole = file_verdict();
    const route_survey *survey = route_survey_make(file_analysis.fabric, report_scope(page));

    /* Tables that cannot be believed would give a count of holes that are not there. */
    if (whole->topics[TOPIC_ROUTES].judged)
        add_totals(page, survey);
    route_report_coverage(page, whole);
    if (*(const bool *)state)
        report_line(page, "Routes are of the whole capture: the filter does not apply.");
    add_findings(page, whole);
    if (!whole->topics[TOPIC_ROUTES].judged)
        return;
    add_leaves(page, survey->graph);
    add_lengths(page, survey);
    add_trunks(page, survey->graph);
}

static void *create(wmem_allocator_t *scope, bool filtered)
{
    return wmem_memdup(scope, &filtered, sizeof filtered);
}

const report_definition ibmad_routes_report = {
    "ibmad,routes",          "Routes", IBMAD_TAP, create, ignore_frame, .fill = fill_routes,
    .columns = leaf_columns,
};
