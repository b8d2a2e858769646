/* -z rdma,connections and its window: a row for each connection, and what its packets show.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "connection_report.h"

#include "base/text.h"
#include "connection_view.h"
#include "reports/report.h"

#define NOT_KNOWN "-"

static const report_column connection_columns[] = {
    {"Stream", true},     {"Type", false},   {"Process A", false},
    {"Address A", false}, {"QP A", false},   {"Process B", false},
    {"Address B", false}, {"QP B", false},   {"MTU", true},
    {"Timeout", true},    {"Retries", true}, {"RNR retries", true},
    {"State", false},     {"End", false},    {0},
};

static const report_column packet_columns[] = {
    {"Stream", true},
    {"From", false},
    {"QP", false},
    {"Packets", true},
    {"Bytes", true},
    {"Goodput", true},
    {"Round trip", true},
    {"Resent", true},
    {"Sequence NAKs", true},
    {"RNR NAKs", true},
    {"CE", true},
    {"CNP", true},
    {0},
};

/* The ends of the frames that passed the report's filter; NULL when it has none. */
static void *create(wmem_allocator_t *scope, bool filtered)
{
    return filtered ? wmem_map_new(scope, g_direct_hash, g_direct_equal) : NULL;
}

static void packet(void *passed, const packet_info *pinfo _U_, const void *end)
{
    if (passed)
        wmem_map_insert(passed, end, passed);
}

typedef struct {
    const qp_pairing *pairing;
    bool *shown; /* by stream number */
} stream_choice;

static void choose_stream(void *end, void *value _U_, void *choice)
{
    const stream_choice *chosen = choice;

    chosen->shown[pairing_stream(chosen->pairing, end)] = true;
}

static const char *or_unknown(const char *text)
{
    return text ? text : NOT_KNOWN;
}

static void add_end_cells(report_page *page, const end_view *end)
{
    report_cell(page, "%s", or_unknown(end_address_text(report_scope(page), &end->address)));
    if (end->qpn == QPN_UNKNOWN)
        report_cell(page, NOT_KNOWN);
    else
        report_cell(page, "0x%x", end->qpn);
}

static void add_process_cell(report_page *page, const end_view *end)
{
    const verbs_process *process = end->qp ? end->qp->process : NULL;

    if (!process)
        report_cell(page, NOT_KNOWN);
    else if (end->rank.seen)
        report_cell(page, "%s rank %" PRIu64, process->host->name, end->rank.number);
    else if (process->pid)
        report_cell(page, "%s %s[%u]", process->host->name, process->program, process->pid);
    else
        report_cell(page, "%s [%s]", process->host->name, process->program);
}

/* One value when the ends agree, and otherwise A's and B's. */
static void add_both(report_page *page, const char *a, const char *b)
{
    if (g_strcmp0(a, b) == 0)
        report_cell(page, "%s", or_unknown(a));
    else
        report_cell(page, "%s/%s", or_unknown(a), or_unknown(b));
}

static const char *number_text(report_page *page, verbs_fact fact)
{
    return fact.in ? wmem_strdup_printf(report_scope(page), "%u", fact.value) : NULL;
}

static const char *end_text(const connection *whole, const end_view *end)
{
    if (end->failure)
        return end->failure;
    if (whole->rejected_in)
        return "rejected";
    return end->ending ? end->ending : whole->disconnected_in ? "disconnected" : NULL;
}

static void add_connection_row(report_page *page, const connection_view *view)
{
    static const recorded_qp unrecorded;
    const end_view *a = &view->ends[0], *b = &view->ends[1];
    const recorded_qp *qp_a = a->qp ? a->qp : &unrecorded, *qp_b = b->qp ? b->qp : &unrecorded;

    report_cell(page, "%u", view->whole->stream);
    report_cell(page, "%s", or_unknown(transport_name(view->whole->transport)));
    add_process_cell(page, a);
    add_end_cells(page, a);
    add_process_cell(page, b);
    add_end_cells(page, b);
    add_both(page, number_text(page, (verbs_fact){a->mtu, a->mtu}),
             number_text(page, (verbs_fact){b->mtu, b->mtu}));
    add_both(page, number_text(page, qp_a->timeout), number_text(page, qp_b->timeout));
    add_both(page, number_text(page, qp_a->retry_cnt), number_text(page, qp_b->retry_cnt));
    add_both(page, number_text(page, qp_a->rnr_retry), number_text(page, qp_b->rnr_retry));
    add_both(page, a->state, b->state);
    add_both(page, end_text(view->whole, a), end_text(view->whole, b));
}

static const char *rate_text(wmem_allocator_t *scope, double bits_per_second)
{
    static const char *const units[] = {"b/s", "kb/s", "Mb/s", "Gb/s"};
    size_t unit = 0;

    if (bits_per_second <= 0)
        return NOT_KNOWN;
    for (; bits_per_second >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bits_per_second /= 1000;
    return wmem_strdup_printf(scope, "%.3g %s", bits_per_second, units[unit]);
}

static void add_packet_rows(report_page *page, const connection_view *view)
{
    wmem_allocator_t *scope = report_scope(page);

    for (const end_view *end = view->ends; end < view->ends + 2; end++) {
        const sent_counts *sent = &end->sent;

        if (!sent->packets)
            continue;
        report_cell(page, "%u", view->whole->stream);
        add_end_cells(page, end);
        report_cell(page, "%" PRIu64, sent->packets);
        report_cell(page, "%" PRIu64, sent->bytes);
        report_cell(page, "%s", rate_text(scope, sent_goodput(sent)));
        report_cell(page, "%s",
                    sent->round_trips ? text_duration(scope, sent_round_trip(sent)) : NOT_KNOWN);
        report_cell(page, "%" PRIu64, sent->resent);
        report_cell(page, "%" PRIu64, sent->sequence_naks);
        report_cell(page, "%" PRIu64, sent->rnr_naks);
        report_cell(page, "%" PRIu64, sent->ce);
        report_cell(page, "%" PRIu64, sent->cnp);
    }
}

static unsigned add_rows(report_page *page, const stream_choice *chosen,
                         void (*add)(report_page *, const connection_view *))
{
    connection_view view;
    unsigned count = 0;

    for (uint32_t stream = 0; stream < chosen->pairing->stream_count; stream++) {
        if ((!chosen->shown || chosen->shown[stream]) &&
            connection_view_make(file_analysis.connections->qps, chosen->pairing, stream,
                                 report_scope(page), &view)) {
            add(page, &view);
            count++;
        }
    }
    return count;
}

static void fill(void *passed, report_page *page)
{
    if (!file_analysis.frames)
        return;

    wmem_allocator_t *scope = report_scope(page);
    stream_choice chosen = {
        .pairing = pairing_make(file_analysis.connections->qps, file_analysis.frames, scope)};

    if (passed) {
        chosen.shown = wmem_alloc0_array(scope, bool, chosen.pairing->stream_count + 1);
        wmem_map_foreach(passed, choose_stream, &chosen);
    }
    report_table(page, "Connections", connection_columns);
    if (!add_rows(page, &chosen, add_connection_row))
        report_line(page, "No connections.");
    report_table(page, "Packets that each end sent", packet_columns);
    add_rows(page, &chosen, add_packet_rows);
}

void connection_report_register(void)
{
    static const report_definition definition = {
        "rdma,connections",           "Connections", CONNECTIONS_TAP, create, packet, fill,
        .columns = connection_columns};

    report_register(&definition);
}
