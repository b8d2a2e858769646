/* The report of the hops between two nodes, both ways.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "route_reports.h"

#include "base/text.h"
#include "model/fabric/counters.h"
#include "model/fabric/node_lookup.h"
#include "model/fabric/route_graph.h"

#define CANDIDATES_SHOWN 16

typedef struct {
    wmem_allocator_t *scope;
    const char *from, *to; /* NULL unless both were given */
} path_question;

static const report_column columns[] = {
    {"From", false},   {"Port", true},  {"To", false},
    {"Port", true},    {"Link", false}, {"Errors", true},
    {"Waiting", true}, {"Frame", true}, {0},
};

/* Returns the sum of the port's error counters, and names those that are not 0. */
static uint64_t sum_errors(const fabric_port *port, wmem_strbuf_t *text)
{
    uint64_t sum = 0;

    for (unsigned which = 0; which < ALL_ERRORS; which++) {
        const counter_track *track = port_error(port, which).track;

        if (!track->last)
            continue;
        if (sum)
            wmem_strbuf_append(text, ", ");
        else
            wmem_strbuf_append_printf(text, "%s%s port %u: ", wmem_strbuf_get_len(text) ? ". " : "",
                                      port->node->label, port->number);
        wmem_strbuf_append_printf(text, "%s %" PRIu64, error_counter_name(which), track->last);
        if (track->rise)
            wmem_strbuf_append_printf(text, " (rose by %" PRIu64 ")", track->rise);
        sum += MIN(track->last, UINT64_MAX / 2 - sum);
    }
    return sum;
}

static void add_waiting(report_page *page, const fabric_port *port)
{
    port_counter wait = port_wait(port);
    double seconds = counter_seconds(wait);

    if (!wait.series->readings)
        report_cell(page, "-");
    else if (seconds > 0 && !wait.saturated)
        report_cell(page, "%.0f/s", (double)wait.track->rise / seconds);
    else
        report_cell(page, "%" PRIu64 "%s", wait.track->last, wait.saturated ? "+" : "");
}

/* `frame` shows why the packet takes this hop. */
static void add_hop(report_page *page, const fabric_port *out, const fabric_port *in,
                    uint32_t frame)
{
    wmem_strbuf_t *named = wmem_strbuf_new(report_scope(page), "");
    link_status status = port_status(out->read.frame ? out : in);
    uint64_t errors = sum_errors(out, named);

    errors += sum_errors(in, named);
    report_cell(page, "%s", out->node->label);
    report_cell(page, "%u", out->number);
    report_cell(page, "%s", in->node->label);
    report_cell(page, "%u", in->number);
    report_cell(page, "%s",
                status.up ? link_text(report_scope(page), status.lanes, status.speed) : "-");
    if (errors || (port_counter_readings(out) && port_counter_readings(in)))
        report_cell(page, "%" PRIu64, errors);
    else
        report_cell(page, "-");
    add_waiting(page, out);
    report_cell(page, "%u", frame);
    if (errors)
        report_detail(page, "%s.", wmem_strbuf_get_str(named));
}

static void add_ending(report_page *page, const route_switch *at, route_step step)
{
    static const char *const endings[ROUTE_FATES] = {
        [ROUTE_NO_ENTRY] = "a hole. It has no entry for this LID",
        [ROUTE_ABOVE_TOP] = "a hole. This LID is above its LinearFDBTop",
        [ROUTE_DEAD_PORT] = "a hole. Its entry names a port with no Active link",
        [ROUTE_WRONG_PORT] = "a hole. Its entry leads to the wrong node",
        [ROUTE_LOOPS] = "a loop. The route has been here before",
        [ROUTE_UNREAD] = "not known. The capture lacks its entry",
        [ROUTE_OUTDATED] = "not known. The tables changed after its entry was read",
        [ROUTE_UNKNOWN_LINK] = "not known. The capture lacks the link that its entry names",
    };

    if (step.frame)
        report_line(page, "At %s: %s (frame %u).", at->node->label, endings[step.fate], step.frame);
    else
        report_line(page, "At %s: %s.", at->node->label, endings[step.fate]);
}

static void follow(report_page *page, const route_graph *graph, const route_switch *at,
                   const fabric_port *to)
{
    bool *crossed = wmem_alloc0_array(report_scope(page), bool, graph->switch_count);

    while (at->node != to->node) {
        route_step step = route_step_at(at, to->reading.lid);

        if (crossed[at->id])
            step.fate = ROUTE_LOOPS;
        else if (step.link)
            add_hop(page, step.link->port, step.link->peer, step.frame);
        if (step.fate == ROUTE_ARRIVES)
            return;
        if (step.fate != ROUTE_GOES_ON) {
            add_ending(page, at, step);
            return;
        }
        crossed[at->id] = true;
        at = step.link->to;
    }
}

static void add_direction(report_page *page, const route_graph *graph, const fabric_port *from,
                          const fabric_port *to)
{
    const route_switch *first = graph->by_node[from->node->id];
    const fabric_port *peer = first ? NULL : port_peer(from);
    const char *title =
        wmem_strdup_printf(report_scope(page), "%s (LID %u) to %s (LID %u)", from->node->label,
                           from->reading.lid, to->node->label, to->reading.lid);

    if (peer && peer != to) {
        first = graph->by_node[peer->node->id];
        first = first && peer->number < ALL_PORTS && first->link_of[peer->number] ? first : NULL;
    }
    if (!first && peer != to) {
        report_line(page, "%s: the capture shows no Active link from the first to a switch.",
                    title);
        return;
    }
    report_table(page, title, columns);
    if (peer)
        add_hop(page, from, peer, from->linked.frame);
    if (first)
        follow(page, graph, first, to);
}

/* NULL, with the reason on the page, unless the word stands for one port. */
static const fabric_port *end_named(report_page *page, const char *word)
{
    g_autoptr(GPtrArray) ports = addressed_ports_named(file_analysis.fabric, word);

    if (ports->len == 1)
        return g_ptr_array_index(ports, 0);
    if (!ports->len) {
        report_line(page, "No port with a LID is known by \"%s\". -z ibmad,nodes lists the nodes.",
                    word);
        return NULL;
    }
    report_line(page, "\"%s\" stands for %u ports. Give a whole name, or a LID:", word, ports->len);
    for (unsigned i = 0; i < MIN(ports->len, CANDIDATES_SHOWN); i++) {
        const fabric_port *port = g_ptr_array_index(ports, i);

        report_line(page, "  LID %u: %s port %u", port->reading.lid, port->node->label,
                    port->number);
    }
    return NULL;
}

static void fill_path(void *state, report_page *page)
{
    const path_question *question = state;

    if (!question->from) {
        report_line(page, "Name the two ends, by name, GUID or LID: -z ibmad,path,FROM,TO");
        return;
    }

    const fabric_port *from = end_named(page, question->from), *to = end_named(page, question->to);
    if (from && from == to)
        report_line(page, "Both ends are one port, so a packet crosses no link.");
    if (from && to && from != to) {
        const route_graph *graph = route_graph_make(file_analysis.fabric, report_scope(page));

        add_direction(page, graph, from, to);
        add_direction(page, graph, to, from);
        report_line(page, "Errors are of both ends. Waiting is the sender's PortXmitWait.");
    }
    route_report_coverage(page, file_verdict());
}

static void *create(wmem_allocator_t *scope, bool filtered _U_)
{
    return wmem_memdup(scope, &(path_question){.scope = scope}, sizeof(path_question));
}

static void take_ends(void *state, const char *text)
{
    path_question *question = state;
    const char *comma = strchr(text, ',');

    if (!comma || comma == text || !comma[1])
        return;
    question->from =
        text_from_bytes(question->scope, (const uint8_t *)text, (size_t)(comma - text));
    question->to = text_from_bytes(question->scope, (const uint8_t *)comma + 1, strlen(comma + 1));
}

const report_definition ibmad_path_report = {
    "ibmad,path",
    NULL,
    IBMAD_TAP,
    create,
    ignore_frame,
    .fill = fill_path,
    .take_arguments = take_ends,
};
