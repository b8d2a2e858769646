/* The report on cables that are missing, moved or new, each cable in a row.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include "base/text.h"
#include "checks/fabric/link_judges.h"

static const report_column columns[] = {
    {"Change", true}, {"Kind", false}, {"Cable", false},
    {"Node", false},  {"Port", true},  {"Peer", false},
    {"Port", true},   {"Frame", true}, {0},
};

static void end_cells(report_page *page, const fabric_port *port)
{
    const fabric_node *node = port->node;

    /* Names repeat, so a GUID goes with each. */
    if (node->name && node->guid)
        report_cell(page, "%s (0x%016" PRIx64 ")", node->name, node->guid);
    else
        report_cell(page, "%s", node->label);
    report_cell(page, "%u", port->number);
}

static void cable_rows(report_page *page, unsigned number, const cable_change *change,
                       wmem_array_t *cables, const char *word)
{
    EACH_CABLE (wire, cables) {
        bool swap = wire->ends[0]->node->type != NODE_SWITCH;

        report_cell(page, "%u", number);
        report_cell(page, "%s", finding_kinds[cable_change_finding(change)].name);
        report_cell(page, "%s", word);
        end_cells(page, wire->ends[swap]);
        end_cells(page, wire->ends[!swap]);
        report_cell(page, "%u", wire->frame);
    }
}

static void add_lost_nodes(report_page *page, wmem_array_t *changes)
{
    static const report_column lost_columns[] = {
        {"Change", true}, {"Type", false}, {"GUID", false}, {"Name", false}, {0}};

    report_table(page, "Out of reach", lost_columns);
    for (unsigned i = 0; i < wmem_array_get_count(changes); i++) {
        const cable_change *change = *(cable_change **)wmem_array_index(changes, i);

        for (unsigned n = 0; n < wmem_array_get_count(change->nodes); n++) {
            const fabric_node *node = *(const fabric_node **)wmem_array_index(change->nodes, n);

            report_cell(page, "%u", i + 1);
            report_cell(page, "%s", ibmad_node_type(node));
            report_cell(page, node->guid ? "0x%016" PRIx64 : "-", node->guid);
            report_cell(page, "%s", node->label);
        }
    }
}

static void add_complaints(report_page *page, const cabling *baseline)
{
    static const report_column complaint_columns[] = {{"Line", true}, {"Fault", false}, {0}};
    const cabling_complaint *complaints = wmem_array_get_raw(baseline->complaints);

    report_table(page, "Not used of the expected cabling", complaint_columns);
    for (unsigned i = 0; i < wmem_array_get_count(baseline->complaints); i++) {
        report_cell(page, complaints[i].line ? "%u" : "-", complaints[i].line);
        report_cell(page, "%s", complaints[i].text);
    }
}

static void add_survey(report_page *page)
{
    cabling_survey survey = survey_cabling(file_analysis.fabric, report_scope(page));

    report_line(page, "%u of %u switch ports %s down.", survey.down, survey.switch_ports,
                plurality(survey.down, "is", "are"));
    for (unsigned i = 0; i < wmem_array_get_count(survey.odd_leaves); i++)
        report_line(page, "%s", *(const char **)wmem_array_index(survey.odd_leaves, i));
}

static wmem_array_t *select_changes(const ibmad_selection *selection, wmem_allocator_t *scope,
                                    wmem_array_t *all)
{
    wmem_array_t *changes = wmem_array_new(scope, sizeof(void *));

    for (unsigned i = 0; i < wmem_array_get_count(all); i++) {
        const cable_change *change = *(cable_change **)wmem_array_index(all, i);

        if (!ibmad_selection_is_partial(selection) || ibmad_selection_has(selection, change->frame))
            wmem_array_append(changes, (const void *)&change, 1);
    }
    return changes;
}

static void fill(void *state, report_page *page)
{
    wmem_allocator_t *scope = report_scope(page);
    fabric_listing listing = ibmad_listing(state, scope);

    if (!ibmad_begin_page(page, &listing))
        return;

    cabling baseline = cabling_baseline(file_analysis.fabric, scope);
    cabling_comparison compared = cabling_compare(file_analysis.fabric, &baseline, scope);
    wmem_array_t *changes = select_changes(state, scope, compared.changes);
    report_line(page, "%s from the %s %s%s.",
                text_count(scope, wmem_array_get_count(changes), "change", "changes"),
                text_count(scope, wmem_array_get_count(baseline.cables), "cable", "cables"),
                baseline.path ? "in " : "that the capture first shows",
                baseline.path ? baseline.path : "");
    if (baseline.path && wmem_array_get_count(compared.unseen))
        report_line(page, "The capture does not show %u of them.",
                    wmem_array_get_count(compared.unseen));
    if (!baseline.path)
        add_survey(page);

    report_table(page, NULL, columns);
    for (unsigned i = 0; i < wmem_array_get_count(changes); i++) {
        const cable_change *change = *(cable_change **)wmem_array_index(changes, i);

        cable_rows(page, i + 1, change, change->gone, baseline.path ? "expected" : "before");
        cable_rows(page, i + 1, change, change->come, "now");
    }
    add_lost_nodes(page, changes);
    complain_of_unseen(&baseline, &compared, scope);
    add_complaints(page, &baseline);
}

const report_definition ibmad_changes_report = {
    "ibmad,changes",     "Cabling Changes", IBMAD_TAP,          ibmad_selection_new,
    ibmad_selection_add, .fill = fill,      .columns = columns,
};
