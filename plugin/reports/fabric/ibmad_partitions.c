/* The partitions report: each partition's members.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include "base/text.h"
#include "model/fabric/partitions.h"

static const report_column partition_columns[] = {
    {"Partition", false}, {"Full", true}, {"Limited", true}, {"Remark", false}, {0}};
static const report_column member_columns[] = {
    {"P_Key", false}, {"Member", false}, {"Index", true}, {"Node", false},
    {"Port", true},   {"GUID", false},   {"LID", true},   {0}};

static int compare_members(const void *left, const void *right)
{
    const fabric_port *a = ((const partition_member *)left)->port;
    const fabric_port *b = ((const partition_member *)right)->port;
    int order = strcmp(a->node->label, b->node->label);

    return order ? order : COMPARE(a->id, b->id);
}

static void add_members(report_page *page, const ibmad_selection *selection, unsigned key,
                        wmem_array_t *members)
{
    if (wmem_array_get_count(members))
        wmem_array_sort(members, compare_members);
    for (unsigned i = 0; i < wmem_array_get_count(members); i++) {
        const partition_member *member = wmem_array_index(members, i);
        const fabric_port *port = member->port;

        if (!ibmad_selection_has(selection, port->pkeys->frame))
            continue;
        report_cell(page, "0x%04x", key);
        report_cell(page, "%s", key & PKEY_FULL_MEMBER ? "full" : "limited");
        report_cell(page, "%u", member->index);
        report_cell(page, "%s", port->node->label);
        report_cell(page, "%u", port->number);
        report_cell(page, "0x%016" PRIx64, port->node->guid);
        report_cell(page, "%u", port->reading.lid);
    }
}

/* A program names a partition by its index, so one that differs from host to host breaks a job that
 * gives all hosts the same. */
static bool indexes_differ(const partition *listed)
{
    wmem_array_t *lists[] = {listed->full, listed->limited};
    const partition_member *first = NULL;

    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++) {
        for (unsigned i = 0; i < wmem_array_get_count(lists[l]); i++) {
            const partition_member *member = wmem_array_index(lists[l], i);

            first = first ? first : member;
            if (member->index != first->index)
                return true;
        }
    }
    return false;
}

static void add_partition(report_page *page, const partition *listed)
{
    unsigned full = wmem_array_get_count(listed->full);

    report_cell(page, "0x%04x%s", listed->number,
                listed->number == DEFAULT_PARTITION ? " (default)" : "");
    report_cell(page, "%u", full);
    report_cell(page, "%u", wmem_array_get_count(listed->limited));
    report_cell(page, "%s",
                !full                    ? "no adapter is a full member"
                : indexes_differ(listed) ? "its index differs between ports"
                                         : "");
}

static void fill(void *state, report_page *page)
{
    wmem_allocator_t *scope = report_scope(page);
    fabric_listing seen = ibmad_listing(state, scope);

    if (!ibmad_begin_page(page, &seen))
        return;

    partition_listing listing = partitions_list(scope, file_analysis.fabric);
    const partition **partitions = wmem_array_get_raw(listing.partitions);
    unsigned count = wmem_array_get_count(listing.partitions);
    if (!count) {
        report_line(page, "No adapter's P_Key table was read. To read them: rdmashark --sweep");
        return;
    }
    report_line(page,
                "%s. Two ports can talk if they share one, and either is a full member of it.",
                text_count(scope, count, "partition", "partitions"));
    if (listing.unread)
        report_line(page, "The P_Keys of %s were not read in full.",
                    text_count(scope, listing.unread, "adapter's port", "adapters' ports"));
    report_table(page, NULL, partition_columns);
    for (unsigned i = 0; i < count; i++)
        add_partition(page, partitions[i]);
    report_table(page, NULL, member_columns);
    for (unsigned i = 0; i < count; i++) {
        add_members(page, state, partitions[i]->number | PKEY_FULL_MEMBER, partitions[i]->full);
        add_members(page, state, partitions[i]->number, partitions[i]->limited);
    }
}

const report_definition ibmad_partitions_report = {
    "ibmad,partitions",        "Partitions",        IBMAD_TAP,
    ibmad_selection_new,       ibmad_selection_add, .fill = fill,
    .columns = member_columns,
};
