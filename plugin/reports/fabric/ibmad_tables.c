/* The reports that list things: links and nodes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"
#include "route_reports.h"

#include "model/fabric/node_models.h"

#include <inttypes.h>

#define MAX_LANES 12

const char *ibmad_node_type(const fabric_node *node)
{
    static const char *const names[] = {[NODE_UNKNOWN] = "unknown",
                                        [NODE_CA] = "ca",
                                        [NODE_SWITCH] = "switch",
                                        [NODE_ROUTER] = "router"};

    return names[node->type];
}

const char *ibmad_capture_point_name(const capture_point *point)
{
    return point->host ? point->host : "wire";
}

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void number_cell(report_page *page, unsigned number, bool known)
{
    if (known)
        report_cell(page, "%u", number);
    else
        report_cell(page, "-");
}

static void mode_cells(report_page *page, link_status status)
{
    double rate = link_rate(status.speed, status.lanes);
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    if (status.lanes)
        report_cell(page, "%ux", status.lanes);
    else
        report_cell(page, "-");
    report_cell(page, "%s%s", status.up ? link_speed_name(status.speed) : "-",
                status.assumed ? " (assumed)" : "");
    report_cell(page, "%s", rate > 0 ? g_ascii_formatd(number, sizeof number, "%g", rate) : "-");
}

static const report_column link_columns[] = {
    {"Node", false},  {"Port", true}, {"Peer", false},  {"Port", true},     {"Width", true},
    {"Speed", false}, {"Gb/s", true}, {"State", false}, {"Finding", false}, {0},
};

static void link_row(report_page *page, const shown_port *link)
{
    const fabric_port *peer = link->port->peer;
    unsigned peer_number = peer ? port_physical_number(peer) : NO_PORT;

    report_cell(page, "%s", node_title(report_scope(page), link->port->node));
    report_cell(page, "%u", link->number);
    report_cell(page, "%s", peer ? node_title(report_scope(page), peer->node) : "-");
    number_cell(page, peer_number, peer_number != NO_PORT);
    mode_cells(page, link->status);
    report_cell(page, "%s",
                link->read && link->status.state
                    ? val_to_str(report_scope(page), link->status.state, ib_port_state_names,
                                 "unknown (%u)")
                    : "-");
    report_cell(page, "%s", link->worst ? finding_kinds[link->worst->kind].name : "");
}

static void add_speed_totals(report_page *page, const fabric_listing *listing)
{
    static const report_column columns[] = {
        {"Links", true}, {"Width", true}, {"Speed", false}, {"Gb/s", true}, {0}};
    unsigned counts[SPEED_COUNT][MAX_LANES + 1] = {0};

    for (unsigned i = 0; i < listing->link_count; i++) {
        link_status status = listing->links[i]->status;
        counts[status.speed][status.lanes] += status.up;
    }
    report_table(page, "Up, by speed", columns);
    for (unsigned speed = SPEED_COUNT; speed-- > 0;) {
        for (unsigned lanes = MAX_LANES + 1; lanes-- > 0;) {
            if (!counts[speed][lanes])
                continue;
            report_cell(page, "%u", counts[speed][lanes]);
            mode_cells(page,
                       (link_status){.speed = (uint8_t)speed, .lanes = (uint8_t)lanes, .up = true});
        }
    }
}

static void fill_links(void *state, report_page *page)
{
    fabric_listing listing = ibmad_listing(state, report_scope(page));

    if (!ibmad_begin_page(page, &listing))
        return;
    report_line(page, "%u link%s", listing.link_count, plurality(listing.link_count, "", "s"));
    report_table(page, NULL, link_columns);
    for (unsigned i = 0; i < listing.link_count; i++)
        link_row(page, listing.links[i]);
    add_speed_totals(page, &listing);
}

static const report_column node_columns[] = {
    {"GUID", false},  {"Type", false},     {"LID", true},
    {"Ports", true},  {"Up", true},        {"Name", false},
    {"Model", false}, {"Firmware", false}, {0},
};

static const report_column capture_point_columns[] = {
    {"Host", false}, {"Device", false}, {"Port", true}, {"MADs", true}, {0},
};

static void node_row(report_page *page, const shown_node *shown)
{
    const fabric_node *node = shown->node;
    unsigned lid = node_lid(node);
    unsigned up = 0;

    for (unsigned i = 0; i < shown->port_count; i++)
        up += shown->ports[i].status.up;
    if (node->identified)
        report_cell(page, "0x%016" PRIx64, node->guid);
    else
        report_cell(page, "-");
    report_cell(page, "%s", ibmad_node_type(node));
    number_cell(page, lid, lid);
    number_cell(page, node->port_count, node->identified);
    report_cell(page, "%u", up);
    report_cell(page, "%s", node->identified && !node->name ? "-" : node->label);
    report_cell(page, "%s", or_dash(node_model(report_scope(page), node)));
    report_cell(page, "%s", or_dash(node->firmware));
}

static int compare_models(const void *left, const void *right)
{
    const fabric_node *a = ((const shown_node *)left)->node, *b = ((const shown_node *)right)->node;

    if (a->vendor_id != b->vendor_id || a->device_id != b->device_id)
        return COMPARE((uint64_t)a->vendor_id << 16 | a->device_id,
                       (uint64_t)b->vendor_id << 16 | b->device_id);
    return g_strcmp0(a->psid, b->psid) ? g_strcmp0(a->psid, b->psid)
                                       : g_strcmp0(a->firmware, b->firmware);
}

static void add_model_totals(report_page *page, const fabric_listing *listing)
{
    static const report_column columns[] = {
        {"Nodes", true}, {"Model", false}, {"PSID", false}, {"Firmware", false}, {0}};
    shown_node *nodes =
        wmem_memdup(report_scope(page), listing->nodes, (listing->node_count + 1) * sizeof *nodes);

    qsort(nodes, listing->node_count, sizeof *nodes, compare_models);
    report_table(page, "By model", columns);
    for (unsigned first = 0, end = 0; first < listing->node_count; first = end) {
        const fabric_node *node = nodes[first].node;

        while (end < listing->node_count && compare_models(&nodes[first], &nodes[end]) == 0)
            end++;
        if (!node->device_id)
            continue;
        report_cell(page, "%u", end - first);
        report_cell(page, "%s", node_model(report_scope(page), node));
        report_cell(page, "%s", or_dash(node->psid));
        report_cell(page, "%s", or_dash(node->firmware));
    }
}

static void fill_nodes(void *state, report_page *page)
{
    fabric_listing listing = ibmad_listing(state, report_scope(page));

    if (!ibmad_begin_page(page, &listing))
        return;
    report_line(page, "%u node%s", listing.node_count, plurality(listing.node_count, "", "s"));
    report_table(page, NULL, node_columns);
    for (unsigned i = 0; i < listing.node_count; i++)
        node_row(page, &listing.nodes[i]);
    add_model_totals(page, &listing);

    report_table(page, "Recorded on", capture_point_columns);
    for (unsigned i = 0; i < listing.capture_point_count; i++) {
        const capture_point *point = listing.capture_points[i].point;
        if (!point->host)
            continue;
        report_cell(page, "%s", point->host);
        report_cell(page, "%s", point->device);
        number_cell(page, point->port, point->port);
        report_cell(page, "%u", listing.capture_points[i].mads);
    }
}

const report_definition ibmad_links_report = {
    "ibmad,links",
    "Links",
    IBMAD_TAP,
    ibmad_selection_new,
    ibmad_selection_add,
    .fill = fill_links,
    .columns = link_columns,
};

const report_definition ibmad_nodes_report = {
    "ibmad,nodes",
    "Nodes",
    IBMAD_TAP,
    ibmad_selection_new,
    ibmad_selection_add,
    .fill = fill_nodes,
    .columns = node_columns,
};

void ibmad_reports_register(void)
{
    report_register(&ibmad_links_report);
    report_register(&ibmad_nodes_report);
    report_register(&ibmad_health_report);
    report_register(&ibmad_routes_report);
    report_register(&ibmad_path_report);
    report_register(&ibmad_managers_report);
    report_register(&ibmad_partitions_report);
    report_register(&ibmad_changes_report);
    report_register(&ibmad_srt_report);
    report_register(&ibmad_json_report);
    report_register(&ibmad_dot_report);
}
