/* The managers report: subnet managers, takeovers, and the clients of the subnet administrator.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include "base/text.h"
#include "model/fabric/managers.h"

static const report_column manager_columns[] = {
    {"Manager", false}, {"Port GUID", false}, {"LID", true},   {"State", false},
    {"Priority", true}, {"Activity", true},   {"Frame", true}, {0}};
static const report_column takeover_columns[] = {{"Old master", false}, {"New master", false},
                                                 {"Within", true},      {"Old one", false},
                                                 {"Frame", true},       {0}};
static const report_column client_columns[] = {
    {"Client", false}, {"LID", true},     {"Requests", true},     {"Paths", true},
    {"Joins", true},   {"Refused", true}, {"Most in 10 s", true}, {0}};

typedef struct {
    report_page *page;
    const ibmad_selection *selection;
    const fabric_model *fabric;
    const subnet_managers *managers;
} manager_page;

static const char *manager_name(const manager_page *to, const subnet_manager *manager)
{
    const fabric_port *port = manager_port(to->fabric, manager);
    const fabric_node *node = port ? port->node : node_resolve(manager->node);

    return node ? node->label
                : wmem_strdup_printf(report_scope(to->page), "0x%016" PRIx64, manager->guid);
}

static void add_lid(report_page *page, unsigned lid)
{
    if (lid)
        report_cell(page, "%u", lid);
    else
        report_cell(page, "%s", "");
}

static void add_managers(const manager_page *to)
{
    report_page *page = to->page;

    report_table(page, NULL, manager_columns);
    for (unsigned i = 0; i < wmem_array_get_count(to->managers->managers); i++) {
        const subnet_manager *manager =
            *(subnet_manager **)wmem_array_index(to->managers->managers, i);
        const fabric_port *port = manager_port(to->fabric, manager);

        if (!ibmad_selection_has(to->selection, manager->seen.frame))
            continue;
        report_cell(page, "%s", manager_name(to, manager));
        report_cell(page, "0x%016" PRIx64, manager->guid);
        add_lid(page, port ? port->reading.lid : 0);
        report_cell(
            page, "%s",
            val_to_str(report_scope(page), manager->state, ib_sm_state_names, "Unknown state %u"));
        report_cell(page, "%u", manager->priority);
        report_cell(page, "%u", manager->activity);
        report_cell(page, "%u", manager->seen.frame);
    }
}

static void add_takeovers(const manager_page *to)
{
    report_page *page = to->page;

    report_table(page, "Takeovers", takeover_columns);
    for (unsigned i = 0; i < wmem_array_get_count(to->managers->takeovers); i++) {
        const takeover *change = wmem_array_index(to->managers->takeovers, i);

        if (change->rivals || !ibmad_selection_has(to->selection, change->after.frame))
            continue;
        report_cell(page, "%s", manager_name(to, change->from));
        report_cell(page, "%s", manager_name(to, change->to));
        report_cell(page, "%s",
                    text_duration(report_scope(page), change->after.time - change->before.time));
        report_cell(page, "%s", change->gave_way ? "stepped down" : "not seen again");
        report_cell(page, "%u", change->after.frame);
    }
}

static void add_clients(const manager_page *to)
{
    report_page *page = to->page;
    const fabric_subnet *subnet = to->managers->subnet;

    report_table(page, "Clients of the subnet administrator", client_columns);
    for (const sa_client **next = clients_ranked(report_scope(page), to->managers); *next; next++) {
        const sa_client *client = *next;
        const fabric_port *port = client_port(to->fabric, subnet, client);

        if (!ibmad_selection_has(to->selection, client->load.last_in))
            continue;
        report_cell(page, "%s", client_name(report_scope(page), to->fabric, subnet, client));
        add_lid(page, port ? port->reading.lid : client->lid);
        report_cell(page, "%" PRIu64, client->load.requests);
        report_cell(page, "%" PRIu64, client->paths);
        report_cell(page, "%" PRIu64, client->joins);
        report_cell(page, "%" PRIu64, client->refused);
        report_cell(page, "%u", client->load.peak);
    }
}

static void fill(void *state, report_page *page)
{
    fabric_listing listing = ibmad_listing(state, report_scope(page));
    manager_page to = {page, state, file_analysis.fabric, NULL};

    if (!ibmad_begin_page(page, &listing))
        return;
    if (!to.fabric->sm_answers)
        report_line(page, "No subnet manager gave its state. To ask each: rdmashark --sweep");
    for (unsigned i = 0; i < managed_subnet_count(to.fabric); i++) {
        to.managers = managed_subnet_at(to.fabric, i);
        if (to.managers->named.lid)
            report_line(page, "%s takes LID %u for the master.",
                        to.managers->named.witness->node->label, to.managers->named.lid);
        add_managers(&to);
        add_takeovers(&to);
        add_clients(&to);
    }
}

const report_definition ibmad_managers_report = {
    "ibmad,managers",           "Subnet Managers",   IBMAD_TAP,
    ibmad_selection_new,        ibmad_selection_add, .fill = fill,
    .columns = manager_columns,
};
