/* The reports that list things: links and nodes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"
#include "route_reports.h"

#include <inttypes.h>

const char *ibmad_node_type(const fabric_node *node)
{
    static const char *const names[] = {[NODE_UNKNOWN] = "unknown",
                                        [NODE_CA] = "ca",
                                        [NODE_SWITCH] = "switch",
                                        [NODE_ROUTER] = "router"};

    return names[node->type];
}

unsigned ibmad_switch_lid(const fabric_node *node)
{
    const fabric_port *management = node->type == NODE_SWITCH ? node_find_port(node, 0) : NULL;

    return management ? management->reading.lid : 0;
}

const char *ibmad_capture_point_name(const capture_point *point)
{
    return point->host ? point->host : "wire";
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

    report_cell(page, "%s", link->port->node->label);
    report_cell(page, "%u", link->number);
    report_cell(page, "%s", peer ? peer->node->label : "-");
    number_cell(page, peer_number, peer_number != NO_PORT);
    mode_cells(page, link->status);
    report_cell(page, "%s",
                link->read ? val_to_str(report_scope(page), link->status.state, ib_port_state_names,
                                        "unknown (%u)")
                           : "-");
    report_cell(page, "%s", link->worst ? finding_kinds[link->worst->kind].name : "");
}

static void fill_links(void *state, report_page *page)
{
    fabric_listing listing = ibmad_listing(state, report_scope(page));

    if (!listing.mads) {
        report_line(page, "%s", ibmad_nothing_seen(&listing));
        return;
    }
    report_line(page, "%u link%s", listing.link_count, plurality(listing.link_count, "", "s"));
    report_table(page, NULL, link_columns);
    for (unsigned i = 0; i < listing.link_count; i++)
        link_row(page, listing.links[i]);
}

static const report_column node_columns[] = {
    {"GUID", false}, {"Type", false}, {"LID", true}, {"Ports", true},
    {"Up", true},    {"Name", false}, {0},
};

static const report_column capture_point_columns[] = {
    {"Host", false}, {"Device", false}, {"Port", true}, {"MADs", true}, {0},
};

static void node_row(report_page *page, const shown_node *shown)
{
    const fabric_node *node = shown->node;
    unsigned lid = ibmad_switch_lid(node);
    unsigned up = 0;

    for (unsigned i = 0; i < shown->port_count; i++)
        up += shown->ports[i].status.up;
    for (unsigned i = 0; !lid && node->type != NODE_SWITCH && i < node->ports_used; i++)
        lid = node->ports[i]->reading.lid;
    if (node->identified)
        report_cell(page, "0x%016" PRIx64, node->guid);
    else
        report_cell(page, "-");
    report_cell(page, "%s", ibmad_node_type(node));
    number_cell(page, lid, lid);
    number_cell(page, node->port_count, node->identified);
    report_cell(page, "%u", up);
    report_cell(page, "%s", node->identified && !node->name ? "-" : node->label);
}

static void fill_nodes(void *state, report_page *page)
{
    fabric_listing listing = ibmad_listing(state, report_scope(page));

    if (!listing.mads) {
        report_line(page, "%s", ibmad_nothing_seen(&listing));
        return;
    }
    report_line(page, "%u node%s", listing.node_count, plurality(listing.node_count, "", "s"));
    report_table(page, NULL, node_columns);
    for (unsigned i = 0; i < listing.node_count; i++)
        node_row(page, &listing.nodes[i]);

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
    report_register(&ibmad_managers_report);
    report_register(&ibmad_partitions_report);
    report_register(&ibmad_srt_report);
    report_register(&ibmad_json_report);
    report_register(&ibmad_dot_report);
}
