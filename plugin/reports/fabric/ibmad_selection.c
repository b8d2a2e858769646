/* Picks the nodes, links and findings that the frames passing a report's filter showed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include <string.h>

struct ibmad_selection {
    bool filtered;
    unsigned mads;
    wmem_array_t *mads_by_vantage; /* of unsigned */
    /* Only with a filter */
    wmem_array_t *frames; /* of uint32_t, rising */
};

void *ibmad_selection_new(wmem_allocator_t *scope, bool filtered)
{
    ibmad_selection *selection = wmem_new(scope, ibmad_selection);

    *selection = (ibmad_selection){.filtered = filtered,
                                   .mads_by_vantage = wmem_array_new(scope, sizeof(unsigned)),
                                   .frames = wmem_array_new(scope, sizeof(uint32_t))};
    return selection;
}

void ibmad_selection_add(void *state, const packet_info *pinfo, const void *tapped)
{
    static const unsigned none = 0;
    ibmad_selection *selection = state;
    unsigned place = ((const ibmad_tapped *)tapped)->frame->vantage;

    selection->mads++;
    while (wmem_array_get_count(selection->mads_by_vantage) <= place)
        wmem_array_append_one(selection->mads_by_vantage, none);
    ++*(unsigned *)wmem_array_index(selection->mads_by_vantage, place);
    if (selection->filtered)
        wmem_array_append_one(selection->frames, pinfo->num);
}

typedef struct {
    fabric_picture picture;
    const ibmad_selection *selection;
    bool partial;
    keymap *nodes; /* that a passing frame was about */
    keymap *ports; /* by node and number: the last passing frame about it */
    keymap *worst; /* by node and number */
    keymap *shown; /* by port */
} painter;

#define PORT_KEY(node, number) KEY((uintptr_t)(node), number)

static int compare_frames(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a;
    uint32_t y = *(const uint32_t *)b;

    return (x > y) - (x < y);
}

static bool passed(const painter *paint, uint32_t frame)
{
    wmem_array_t *frames = paint->selection->frames;

    return frame && bsearch(&frame, wmem_array_get_raw(frames), wmem_array_get_count(frames),
                            sizeof frame, compare_frames);
}

static void index_frames(painter *paint)
{
    wmem_array_t *frames = paint->selection->frames;

    for (unsigned i = 0; i < wmem_array_get_count(frames); i++) {
        frame_state *frame = frame_state_of(*(uint32_t *)wmem_array_index(frames, i));
        fabric_node *node = node_resolve(frame->node);

        if (!node)
            continue;
        keymap_put(paint->nodes, KEY((uintptr_t)node), node);
        if (frame->has_status)
            keymap_put(paint->ports, PORT_KEY(node, frame->port), frame);
    }
}

/* Whether the last that is known of this end passed the filter. */
static bool covers_end(const painter *paint, finding_end end)
{
    const fabric_port *port = end.node ? node_find_port(node_resolve(end.node), end.port) : NULL;

    return port && passed(paint, port->read.frame);
}

static bool covers_finding(const painter *paint, const fabric_finding *found)
{
    if (finding_is_mistaken(found))
        return false;
    if (!paint->partial)
        return !found->ended_in;
    if (found->ended_in)
        return passed(paint, found->frame) && !passed(paint, found->ended_in);
    return passed(paint, found->frame) || covers_end(paint, found->ends[0]) ||
           covers_end(paint, finding_far_end(found));
}

static int compare_findings(const void *a, const void *b)
{
    const fabric_finding *x = *(const fabric_finding *const *)a;
    const fabric_finding *y = *(const fabric_finding *const *)b;

    if (x->kind != y->kind)
        return (int)x->kind - (int)y->kind;
    if (x->frame != y->frame)
        return compare_frames(&x->frame, &y->frame);
    int order = g_strcmp0(x->ends[0].label, y->ends[0].label);
    return order ? order : (int)x->ends[0].port - (int)y->ends[0].port;
}

static void mark_end(const painter *paint, finding_end end, const fabric_finding *found)
{
    const map_key *key = PORT_KEY(node_resolve(end.node), end.port);

    if (end.node && !keymap_get(paint->worst, key))
        keymap_put(paint->worst, key, (void *)found);
}

static void pick_findings(painter *paint)
{
    fabric_picture *picture = &paint->picture;
    unsigned count = wmem_array_get_count(fabric.findings);
    fabric_finding **all = wmem_array_get_raw(fabric.findings);

    picture->findings = wmem_alloc(picture->scope, (count + 1) * sizeof(void *));
    for (unsigned i = 0; i < count; i++) {
        if (covers_finding(paint, all[i]))
            picture->findings[picture->finding_count++] = all[i];
    }
    qsort(picture->findings, picture->finding_count, sizeof(void *), compare_findings);
    for (unsigned i = 0; i < picture->finding_count; i++) {
        mark_end(paint, picture->findings[i]->ends[0], picture->findings[i]);
        mark_end(paint, finding_far_end(picture->findings[i]), picture->findings[i]);
    }
}

/* Returns false when the port is not to be shown. */
static bool show_port(const painter *paint, const fabric_port *port, shown_port *shown)
{
    unsigned number = port_physical_number(port);
    const frame_state *frame =
        paint->partial ? keymap_get(paint->ports, PORT_KEY(port->node, number)) : NULL;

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
    } else if (paint->partial && !passed(paint, port->read.frame)) {
        return false;
    }
    shown->worst = keymap_get(paint->worst, PORT_KEY(port->node, number));
    if (!shown->worst && port->peer)
        shown->worst = keymap_get(paint->worst, PORT_KEY(port->peer->node, port->peer->number));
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

static void pick_nodes(painter *paint)
{
    fabric_picture *picture = &paint->picture;
    unsigned count = wmem_array_get_count(fabric.nodes);
    fabric_node **all = wmem_array_get_raw(fabric.nodes);

    picture->nodes = wmem_alloc_array(picture->scope, shown_node, count + 1);
    for (unsigned i = 0; i < count; i++) {
        const fabric_node *node = all[i];
        shown_node shown = {node,
                            wmem_alloc_array(picture->scope, shown_port, node->ports_used + 1), 0};

        for (unsigned p = 0; p < node->ports_used; p++)
            shown.port_count += show_port(paint, node->ports[p], &shown.ports[shown.port_count]);
        if (!node->same_as &&
            (!paint->partial || shown.port_count || keymap_get(paint->nodes, KEY((uintptr_t)node))))
            picture->nodes[picture->node_count++] = shown;
    }
    qsort(picture->nodes, picture->node_count, sizeof *picture->nodes, compare_nodes);
}

static bool is_link(const shown_port *shown)
{
    return shown->status.up || shown->peer || (shown->worst && shown->worst->kind == FINDING_DOWN);
}

/* Each link is listed at its first end that was read, so that it has a speed if it can. */
static void pick_links(painter *paint)
{
    fabric_picture *picture = &paint->picture;
    wmem_array_t *links = wmem_array_new(picture->scope, sizeof(void *));

    for (unsigned i = 0; i < picture->node_count; i++) {
        for (unsigned p = 0; p < picture->nodes[i].port_count; p++) {
            const shown_port *shown = &picture->nodes[i].ports[p];
            const fabric_port *peer = shown->port->peer;

            if (!is_link(shown) || (!shown->read && peer && peer->read.frame) ||
                (peer && keymap_get(paint->shown, KEY((uintptr_t)peer))))
                continue;
            keymap_put(paint->shown, KEY((uintptr_t)shown->port), (void *)shown);
            wmem_array_append(links, (const void *)&shown, 1);
        }
    }
    picture->links = wmem_array_get_raw(links);
    picture->link_count = wmem_array_get_count(links);
}

static void pick_vantages(painter *paint)
{
    fabric_picture *picture = &paint->picture;
    wmem_array_t *counts = paint->selection->mads_by_vantage;

    picture->vantages =
        wmem_alloc_array(picture->scope, shown_vantage, wmem_array_get_count(counts));
    for (unsigned id = 0; id < wmem_array_get_count(counts); id++) {
        unsigned mads = *(unsigned *)wmem_array_index(counts, id);
        if (mads && id < wmem_array_get_count(fabric.vantages))
            picture->vantages[picture->vantage_count++] = (shown_vantage){vantage_by_id(id), mads};
    }
}

fabric_picture ibmad_picture(const ibmad_selection *selection, wmem_allocator_t *scope)
{
    painter paint = {
        .picture = {.scope = scope,
                    .mads = selection->mads,
                    .left_out = !selection->mads && fabric.mads},
        .selection = selection,
        .partial = selection->filtered && selection->mads < fabric.mads,
    };

    /* With no file open there is no fabric. */
    if (!selection->mads || !fabric.nodes)
        return paint.picture;
    paint.nodes = keymap_new(scope);
    paint.ports = keymap_new(scope);
    paint.worst = keymap_new(scope);
    paint.shown = keymap_new(scope);
    if (paint.partial)
        index_frames(&paint);
    pick_findings(&paint);
    pick_nodes(&paint);
    pick_links(&paint);
    pick_vantages(&paint);
    return paint.picture;
}

const char *ibmad_nothing_seen(const fabric_picture *picture)
{
    if (picture->mads)
        return NULL;
    if (picture->left_out)
        return "No MADs match the filter.";
    return "No MADs in this capture. To record a sweep: rdmadump -w sweep.pcap -- ibnetdiscover";
}
