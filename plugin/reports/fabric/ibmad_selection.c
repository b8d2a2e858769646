/* Picks the nodes, links and findings that the frames passing a report's filter showed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include "base/text.h"
#include "model/fabric/cabling.h"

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
    cabling_comparison cabling;
    const finding *cut_off; /* the first of that kind */
} selector;

#define PORT_KEY(node, number) KEY((uintptr_t)(node), number)

static int compare_frames(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a;
    uint32_t y = *(const uint32_t *)b;

    return (x > y) - (x < y);
}

bool ibmad_selection_is_partial(const ibmad_selection *selection)
{
    return selection->filtered && file_analysis.fabric &&
           selection->mads < file_analysis.fabric->mads;
}

bool ibmad_selection_has(const ibmad_selection *selection, uint32_t frame)
{
    if (!selection->filtered)
        return true;
    return frame && bsearch(&frame, wmem_array_get_raw(selection->frames),
                            wmem_array_get_count(selection->frames), sizeof frame, compare_frames);
}

static void index_frames(selector *choice)
{
    wmem_array_t *frames = choice->selection->frames;

    for (unsigned i = 0; i < wmem_array_get_count(frames); i++) {
        const mad_frame *frame =
            mad_frame_of(file_analysis.fabric, *(uint32_t *)wmem_array_index(frames, i));
        fabric_node *node = node_resolve(frame_subject(file_analysis.fabric, frame).node);

        if (!node)
            continue;
        keymap_put(choice->nodes, KEY((uintptr_t)node), node);
        if (frame->has_status)
            keymap_put(choice->ports, PORT_KEY(node, frame->port), (void *)frame);
    }
}

static void mark_end(const selector *choice, finding_end end, const finding *found)
{
    const map_key *key = PORT_KEY(node_resolve(end.node), end.port);
    const fabric_port *port = end.node ? node_find_port(node_resolve(end.node), end.port) : NULL;

    if (end.node && !keymap_get(choice->worst, key) &&
        (!port || finding_is_about_cable(found, port)))
        keymap_put(choice->worst, key, (void *)found);
}

/* A judge's finding may be about many more ports than its two ends. */
static void mark_places(const selector *choice, const finding *found)
{
    for (unsigned i = 0; i < wmem_array_get_count(found->places); i++) {
        finding_end end = end_at_place(found, i);
        const map_key *key = PORT_KEY(end.node, end.port);

        if (end.node && !keymap_get(choice->worst, key))
            keymap_put(choice->worst, key, (void *)found);
    }
}

static void pick_findings(selector *choice)
{
    fabric_listing *listing = &choice->listing;

    ibmad_list_findings(listing, choice->selection);
    for (unsigned i = 0; i < listing->finding_count; i++) {
        if (!choice->cut_off && listing->findings[i]->kind == FINDING_CUT_OFF)
            choice->cut_off = listing->findings[i];
        mark_end(choice, subject_of(listing->findings[i])->ends[0], listing->findings[i]);
        mark_end(choice, finding_far_end(listing->findings[i]), listing->findings[i]);
    }
    for (unsigned i = 0; i < listing->finding_count; i++) {
        if (finding_kinds[listing->findings[i]->kind].topic == TOPIC_LINKS)
            mark_places(choice, listing->findings[i]);
    }
}

/* Returns false when the port is not to be shown. */
static bool show_port(const selector *choice, const fabric_port *port, shown_port *shown)
{
    unsigned number = port_physical_number(port);
    const mad_frame *frame =
        choice->partial ? keymap_get(choice->ports, PORT_KEY(port->node, number)) : NULL;

    *shown = (shown_port){port, port_peer(port), number, port->read.frame != 0,
                          .status = port_status(port)};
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
    } else if (choice->partial && !ibmad_selection_has(choice->selection, port->read.frame)) {
        return false;
    }
    shown->worst = keymap_get(choice->worst, PORT_KEY(port->node, number));
    if (!shown->worst && port->peer)
        shown->worst = keymap_get(choice->worst, PORT_KEY(port->peer->node, port->peer->number));
    shown->cut_off = !choice->partial && port_is_cut_off(&choice->cabling, port);
    if (shown->cut_off && shown->status.up)
        shown->status = (link_status){.lid = shown->status.lid};
    if (shown->cut_off && shown->peer && choice->cut_off)
        shown->worst = choice->cut_off;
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
    return shown->status.up || shown->peer ||
           (shown->worst && finding_kinds[shown->worst->kind].topic == TOPIC_LINKS);
}

/* Each link is listed at its first end that was read, so that it has a speed if it can. */
static void pick_links(selector *choice)
{
    fabric_listing *listing = &choice->listing;
    wmem_array_t *links = wmem_array_new(listing->scope, sizeof(void *));
    bool *listed = wmem_alloc0_array(listing->scope, bool, file_analysis.fabric->port_count);

    for (unsigned i = 0; i < listing->node_count; i++) {
        for (unsigned p = 0; p < listing->nodes[i].port_count; p++) {
            const shown_port *shown = &listing->nodes[i].ports[p];
            const fabric_port *peer = shown->port->peer;

            if (!is_link(shown) || (!shown->read && peer && peer->read.frame) ||
                (peer && listed[peer->id]))
                continue;
            listed[shown->port->id] = true;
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
        .partial = ibmad_selection_is_partial(selection),
    };

    if (!selection->mads || !all_mads)
        return choice.listing;
    choice.nodes = keymap_new(scope);
    choice.ports = keymap_new(scope);
    choice.worst = keymap_new(scope);
    if (choice.partial)
        index_frames(&choice);

    cabling first = cabling_first_seen(file_analysis.fabric, scope);
    choice.cabling = cabling_compare(file_analysis.fabric, &first, scope);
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
    if (file_analysis.frames && file_analysis.frames->cut_frames)
        return "A snap length cut every frame short of a whole MAD header. Capture again without "
               "one.";
    return "No MADs in this capture. To record a sweep: rdmadump -w sweep.pcap -- ibnetdiscover";
}

const char *ibmad_losses(wmem_allocator_t *scope)
{
    uint64_t lost = file_analysis.frames ? frame_log_lost_records(file_analysis.frames) : 0;

    if (!lost)
        return NULL;
    return wmem_strdup_printf(scope, "The recorder lost %s (records_lost), so this is incomplete.",
                              text_count(scope, lost, "record", "records"));
}

bool ibmad_begin_page(report_page *page, const fabric_listing *listing)
{
    const char *losses = ibmad_losses(report_scope(page));

    if (losses)
        report_line(page, "%s", losses);
    if (!listing->mads)
        report_line(page, "%s", ibmad_nothing_seen(listing));
    return listing->mads;
}

bool ibmad_answer_may_be_lost(const capture_point *point, uint32_t request)
{
    wmem_array_t *losses = file_analysis.frames->losses;
    unsigned count = wmem_array_get_count(losses);

    return point->host && count &&
           ((record_loss *)wmem_array_index(losses, count - 1))->frame > request;
}
