/* Picks the nodes, links and findings that the frames passing a report's filter showed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include <string.h>

struct ibmad_selection {
    bool filtered;
    unsigned mads;
    wmem_array_t *mads_by_capture_point; /* of unsigned */
    /* Only with a filter */
    wmem_array_t *frames; /* of uint32_t, rising */
};

void *ibmad_selection_new(wmem_allocator_t *scope, bool filtered)
{
    ibmad_selection *selection = wmem_new(scope, ibmad_selection);

    *selection = (ibmad_selection){.filtered = filtered,
                                   .mads_by_capture_point = wmem_array_new(scope, sizeof(unsigned)),
                                   .frames = wmem_array_new(scope, sizeof(uint32_t))};
    return selection;
}

void ibmad_selection_add(void *state, const packet_info *pinfo, const void *tapped)
{
    static const unsigned none = 0;
    ibmad_selection *selection = state;
    unsigned point = ((const ibmad_tapped *)tapped)->frame->capture_point;

    selection->mads++;
    while (wmem_array_get_count(selection->mads_by_capture_point) <= point)
        wmem_array_append_one(selection->mads_by_capture_point, none);
    ++*(unsigned *)wmem_array_index(selection->mads_by_capture_point, point);
    if (selection->filtered)
        wmem_array_append_one(selection->frames, pinfo->num);
}

typedef struct {
    fabric_listing listing;
    const ibmad_selection *selection;
    bool partial;
    keymap *nodes; /* that a passing frame was about */
    keymap *ports; /* by node and number: the last passing frame about it */
    keymap *worst; /* by node and number */
    keymap *shown; /* by port */
} selector;

#define PORT_KEY(node, number) KEY((uintptr_t)(node), number)

static int compare_frames(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a;
    uint32_t y = *(const uint32_t *)b;

    return (x > y) - (x < y);
}

bool ibmad_selection_has(const ibmad_selection *selection, uint32_t frame)
{
    wmem_array_t *frames = selection->frames;

    return !selection->filtered ||
           bsearch(&frame, wmem_array_get_raw(frames), wmem_array_get_count(frames), sizeof frame,
                   compare_frames);
}

static bool passed(const selector *choice, uint32_t frame)
{
    return frame && ibmad_selection_has(choice->selection, frame);
}

static void index_frames(selector *choice)
{
    wmem_array_t *frames = choice->selection->frames;

    for (unsigned i = 0; i < wmem_array_get_count(frames); i++) {
        const mad_frame *frame =
            mad_frame_of(file_analysis.fabric, *(uint32_t *)wmem_array_index(frames, i));
        fabric_node *node = node_resolve(frame->node);

        if (!node)
            continue;
        keymap_put(choice->nodes, KEY((uintptr_t)node), node);
        if (frame->has_status)
            keymap_put(choice->ports, PORT_KEY(node, frame->port), (void *)frame);
    }
}

/* Whether the last that is known of this end passed the filter. */
static bool covers_end(const selector *choice, finding_end end)
{
    const fabric_port *port = end.node ? node_find_port(node_resolve(end.node), end.port) : NULL;

    return port && passed(choice, port->read.frame);
}

static bool covers_finding(const selector *choice, const finding *found)
{
    if (found->withdrawn || !is_fabric_finding(found))
        return false;
    if (!choice->partial)
        return !subject_of(found)->ended_in;
    if (subject_of(found)->ended_in)
        return passed(choice, found->frame) && !passed(choice, subject_of(found)->ended_in);
    return passed(choice, found->frame) || covers_end(choice, subject_of(found)->ends[0]) ||
           covers_end(choice, finding_far_end(found));
}

/* These reports list the kinds in this order, and after each run of one severity the other kinds
 * that have it. */
static unsigned kind_rank(finding_kind kind)
{
    static const finding_kind order[] = {FINDING_DUPLICATE_GUID,
                                         FINDING_DUPLICATE_LID,
                                         FINDING_MULTIPLE_MASTERS,
                                         FINDING_UNRESPONSIVE,
                                         FINDING_DOWN,
                                         FINDING_STUCK,
                                         FINDING_DEGRADED,
                                         FINDING_MTU_MISMATCH,
                                         FINDING_CHANGED,
                                         FINDING_RISING,
                                         FINDING_SATURATED,
                                         FINDING_LIMITED,
                                         FINDING_SPEED_NOT_ADVERTISED};
    unsigned last_as_bad = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(order); i++) {
        if (order[i] == kind)
            return i * (FINDING_KINDS + 1);
        if (i <= last_as_bad + 1 &&
            finding_kinds[order[i]].severity >= finding_kinds[kind].severity)
            last_as_bad = i;
    }
    return last_as_bad * (FINDING_KINDS + 1) + 1 + kind;
}

static int compare_findings(const void *a, const void *b)
{
    const finding *x = *(const finding *const *)a;
    const finding *y = *(const finding *const *)b;

    if (x->kind != y->kind)
        return COMPARE(kind_rank(x->kind), kind_rank(y->kind));
    if (x->frame != y->frame)
        return compare_frames(&x->frame, &y->frame);
    int order = g_strcmp0(subject_of(x)->ends[0].label, subject_of(y)->ends[0].label);
    return order ? order : (int)subject_of(x)->ends[0].port - (int)subject_of(y)->ends[0].port;
}

static void mark_end(const selector *choice, finding_end end, const finding *found)
{
    const map_key *key = PORT_KEY(node_resolve(end.node), end.port);

    if (end.node && !keymap_get(choice->worst, key))
        keymap_put(choice->worst, key, (void *)found);
}

static void pick_findings(selector *choice)
{
    fabric_listing *listing = &choice->listing;
    unsigned count = finding_list_count(file_analysis.findings);

    listing->findings = wmem_alloc(listing->scope, (count + 1) * sizeof(void *));
    for (unsigned i = 0; i < count; i++) {
        if (covers_finding(choice, finding_list_at(file_analysis.findings, i)))
            listing->findings[listing->finding_count++] =
                finding_list_at(file_analysis.findings, i);
    }
    qsort(listing->findings, listing->finding_count, sizeof(void *), compare_findings);
    for (unsigned i = 0; i < listing->finding_count; i++) {
        mark_end(choice, subject_of(listing->findings[i])->ends[0], listing->findings[i]);
        mark_end(choice, finding_far_end(listing->findings[i]), listing->findings[i]);
    }
}

/* Returns false when the port is not to be shown. */
static bool show_port(const selector *choice, const fabric_port *port, shown_port *shown)
{
    unsigned number = port_physical_number(port);
    const mad_frame *frame =
        choice->partial ? keymap_get(choice->ports, PORT_KEY(port->node, number)) : NULL;

    *shown =
        (shown_port){port, port_peer(port), number, port->read.frame != 0, port_status(port), NULL};
    if (number == NO_PORT || (!shown->read && !shown->peer))
        return false;
    if (frame) {
        /* PortInfo alone says QDR for FDR10, and the switch's masks may have come later. */
        if (frame->link.up != shown->status.up || frame->link.lanes != shown->status.lanes ||
            frame->link.state != shown->status.state ||
            coarse_speed(frame->link.reported) != coarse_speed(shown->status.reported))
            shown->status = frame->link;
        shown->read = true;
        shown->peer = frame->link.up ? port->peer : NULL;
    } else if (choice->partial && !passed(choice, port->read.frame)) {
        return false;
    }
    shown->worst = keymap_get(choice->worst, PORT_KEY(port->node, number));
    if (!shown->worst && port->peer)
        shown->worst = keymap_get(choice->worst, PORT_KEY(port->peer->node, port->peer->number));
    return true;
}

static int compare_nodes(const void *a, const void *b)
{
    const fabric_node *x = ((const shown_node *)a)->node;
    const fabric_node *y = ((const shown_node *)b)->node;
    int order = (y->type == NODE_SWITCH) - (x->type == NODE_SWITCH);

    if (!order)
        order = (int)y->identified - (int)x->identified;
    if (!order)
        order = strcmp(x->label, y->label);
    if (!order)
        order = (x->guid > y->guid) - (x->guid < y->guid);
    return order ? order : compare_frames(&x->id, &y->id);
}

static void pick_nodes(selector *choice)
{
    fabric_listing *listing = &choice->listing;
    unsigned count = wmem_array_get_count(file_analysis.fabric->nodes);
    fabric_node **all = wmem_array_get_raw(file_analysis.fabric->nodes);

    listing->nodes = wmem_alloc_array(listing->scope, shown_node, count + 1);
    for (unsigned i = 0; i < count; i++) {
        const fabric_node *node = all[i];
        shown_node shown = {node,
                            wmem_alloc_array(listing->scope, shown_port, node->ports_used + 1), 0};

        for (unsigned p = 0; p < node->ports_used; p++)
            shown.port_count += show_port(choice, node->ports[p], &shown.ports[shown.port_count]);
        if (!node->same_as && (!choice->partial || shown.port_count ||
                               keymap_get(choice->nodes, KEY((uintptr_t)node))))
            listing->nodes[listing->node_count++] = shown;
    }
    qsort(listing->nodes, listing->node_count, sizeof *listing->nodes, compare_nodes);
}

static bool is_link(const shown_port *shown)
{
    return shown->status.up || shown->peer || (shown->worst && shown->worst->kind == FINDING_DOWN);
}

/* Each link is listed at its first end that was read, so that it has a speed if it can. */
static void pick_links(selector *choice)
{
    fabric_listing *listing = &choice->listing;
    wmem_array_t *links = wmem_array_new(listing->scope, sizeof(void *));

    for (unsigned i = 0; i < listing->node_count; i++) {
        for (unsigned p = 0; p < listing->nodes[i].port_count; p++) {
            const shown_port *shown = &listing->nodes[i].ports[p];
            const fabric_port *peer = shown->port->peer;

            if (!is_link(shown) || (!shown->read && peer && peer->read.frame) ||
                (peer && keymap_get(choice->shown, KEY((uintptr_t)peer))))
                continue;
            keymap_put(choice->shown, KEY((uintptr_t)shown->port), (void *)shown);
            wmem_array_append(links, (const void *)&shown, 1);
        }
    }
    listing->links = wmem_array_get_raw(links);
    listing->link_count = wmem_array_get_count(links);
}

static void pick_capture_points(selector *choice)
{
    fabric_listing *listing = &choice->listing;
    wmem_array_t *counts = choice->selection->mads_by_capture_point;

    listing->capture_points =
        wmem_alloc_array(listing->scope, shown_capture_point, wmem_array_get_count(counts));
    for (unsigned id = 0; id < wmem_array_get_count(counts); id++) {
        unsigned mads = *(unsigned *)wmem_array_index(counts, id);
        if (mads && id < wmem_array_get_count(file_analysis.fabric->capture_points))
            listing->capture_points[listing->capture_point_count++] =
                (shown_capture_point){capture_point_by_id(file_analysis.fabric, id), mads};
    }
}

fabric_listing ibmad_listing(const ibmad_selection *selection, wmem_allocator_t *scope)
{
    /* With no file open there is no fabric. */
    unsigned all_mads = file_analysis.fabric ? file_analysis.fabric->mads : 0;
    selector choice = {
        .listing = {.scope = scope,
                    .mads = selection->mads,
                    .left_out = !selection->mads && all_mads},
        .selection = selection,
        .partial = selection->filtered && selection->mads < all_mads,
    };

    if (!selection->mads || !all_mads)
        return choice.listing;
    choice.nodes = keymap_new(scope);
    choice.ports = keymap_new(scope);
    choice.worst = keymap_new(scope);
    choice.shown = keymap_new(scope);
    if (choice.partial)
        index_frames(&choice);
    pick_findings(&choice);
    pick_nodes(&choice);
    pick_links(&choice);
    pick_capture_points(&choice);
    return choice.listing;
}

const char *ibmad_nothing_seen(const fabric_listing *listing)
{
    if (listing->mads)
        return NULL;
    if (listing->left_out)
        return "No MADs match the filter.";
    return "No MADs in this capture. To record a sweep: rdmadump -w sweep.pcap -- ibnetdiscover";
}
