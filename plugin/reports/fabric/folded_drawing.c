/* The drawing of a large fabric.
 *
 * A node with a fault has a box of its own, and so has each end of a sick link. Healthy adapters
 * are counted in their switch's box. If there are many switches, the healthy ones of each tier
 * share a box. Healthy links between two boxes are one line, and with shared boxes only the lines
 * to those are drawn.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "drawing.h"

#include "base/text.h"

#define MAX_DRAWN_SWITCHES 16

typedef struct {
    const fabric_node *node; /* the first in it, whose id names it */
    bool shared, cut_off;
    const finding *fault; /* about the node itself */
    unsigned switches, adapters;
} box;

typedef struct {
    const box *upper, *lower;
    unsigned links;
    wmem_strbuf_t *down; /* the ports at which a switch is cut off; NULL for links that are well */
} bundle;

typedef struct {
    const drawing *draw;
    wmem_allocator_t *scope;
    keymap *by_node, *by_tier, *by_ends;
    wmem_array_t *boxes, *bundles; /* of pointers */
    bool has_tier_boxes;
} folder;

static box *box_of(const folder *fold, const fabric_node *node)
{
    return keymap_get(fold->by_node, KEY(node->id));
}

static box *own_box(folder *fold, const fabric_node *node)
{
    box *own = box_of(fold, node);

    if (!own) {
        own = wmem_new(fold->scope, box);
        *own = (box){.node = node};
        keymap_put(fold->by_node, KEY(node->id), own);
        wmem_array_append(fold->boxes, (const void *)&own, 1);
    }
    return own;
}

static bool touches_cut_off(const folder *fold, const shown_port *link)
{
    const box *far = link->port->peer ? box_of(fold, link->port->peer->node) : NULL;

    return link->cut_off || (far && far->cut_off);
}

/* The links of a switch that is cut off are one fault, which its box shows. */
static bool is_drawn_alone(const folder *fold, const shown_port *link)
{
    return link->worst && !touches_cut_off(fold, link);
}

static void box_faults(folder *fold, const fabric_listing *listing)
{
    for (unsigned i = 0; i < listing->node_count; i++) {
        const shown_node *shown = &listing->nodes[i];

        if (shown->node->type == NODE_SWITCH && shown->port_count && shown->ports[0].cut_off)
            own_box(fold, shown->node)->cut_off = true;
    }
    for (unsigned i = 0; i < listing->finding_count; i++) {
        const finding_end *ends = subject_of(listing->findings[i])->ends;

        for (unsigned end = 0; end < 2; end++) {
            box *own = ends[end].node && ends[end].port == NO_PORT
                           ? own_box(fold, node_resolve(ends[end].node))
                           : NULL;

            if (own && !own->fault)
                own->fault = listing->findings[i];
        }
    }
    for (unsigned i = 0; i < listing->link_count; i++) {
        const shown_port *link = listing->links[i];

        if (is_drawn_alone(fold, link))
            own_box(fold, link->port->node);
        if (is_drawn_alone(fold, link) && link->port->peer)
            own_box(fold, link->port->peer->node);
    }
}

static box *tier_box(folder *fold, const fabric_node *node)
{
    const map_key *key = KEY(drawing_tier(fold->draw, node));
    box *shared = keymap_get(fold->by_tier, key);

    if (!shared) {
        shared = own_box(fold, node);
        shared->shared = true;
        keymap_put(fold->by_tier, key, shared);
    }
    return shared;
}

/* The box of the first switch that the adapter is cabled to, or else the one of all such adapters.
 */
static box *host_box(folder *fold, const shown_node *shown)
{
    for (unsigned i = 0; i < shown->port_count; i++) {
        const fabric_port *peer = shown->ports[i].port->peer;

        if (peer && peer->node->type == NODE_SWITCH && box_of(fold, peer->node))
            return box_of(fold, peer->node);
    }
    return tier_box(fold, shown->node);
}

/* The listing has its switches first. */
static void box_the_rest(folder *fold, const fabric_listing *listing)
{
    bool many = listing->node_count > MAX_DRAWN_SWITCHES &&
                listing->nodes[MAX_DRAWN_SWITCHES].node->type == NODE_SWITCH;

    for (unsigned i = 0; i < listing->node_count; i++) {
        const fabric_node *node = listing->nodes[i].node;
        bool is_switch = node->type == NODE_SWITCH;

        if (box_of(fold, node))
            continue;

        box *home = !is_switch ? host_box(fold, &listing->nodes[i])
                    : many     ? tier_box(fold, node)
                               : own_box(fold, node);
        fold->has_tier_boxes |= is_switch && many;
        home->switches += is_switch;
        home->adapters += !is_switch && !is_aggregation_node(node);
        if (is_switch)
            keymap_put(fold->by_node, KEY(node->id), home);
    }
}

static void add_to_bundle(folder *fold, const shown_port *link)
{
    const fabric_port *port = link->port, *peer = port->peer;
    const box *near = box_of(fold, port->node), *far = peer ? box_of(fold, peer->node) : NULL;

    if (!near || !far || near == far)
        return;

    bool down = near->cut_off != far->cut_off;
    if (fold->has_tier_boxes && !down && !near->shared && !far->shared)
        return;

    unsigned near_tier = drawing_tier(fold->draw, near->node),
             far_tier = drawing_tier(fold->draw, far->node);
    bool near_is_upper =
        near_tier != far_tier ? near_tier > far_tier : near->node->id < far->node->id;
    bundle first = {near_is_upper ? near : far, .lower = near_is_upper ? far : near};
    const map_key *key = KEY((uintptr_t)first.upper, (uintptr_t)first.lower);
    bundle *line = keymap_get(fold->by_ends, key);
    if (!line) {
        first.down = down ? wmem_strbuf_new(fold->scope, "") : NULL;
        line = wmem_memdup(fold->scope, &first, sizeof first);
        keymap_put(fold->by_ends, key, line);
        wmem_array_append(fold->bundles, (const void *)&line, 1);
    }
    if (down)
        wmem_strbuf_append_printf(line->down, "%s%u",
                                  !line->links      ? ""
                                  : line->links % 8 ? " "
                                                    : "\\n",
                                  near->cut_off ? port->number : peer->number);
    line->links++;
}

static void print_box(const folder *fold, const box *each)
{
    FILE *out = fold->draw->out;
    const fabric_node *node = each->node;
    const char *fault = each->cut_off ? "cut_off"
                        : each->fault ? finding_kinds[each->fault->kind].name
                                      : NULL;

    fprintf(out, "  n%u [label=\"", node->id);
    if (!each->shared)
        draw_text(fold->draw, node->label);
    else if (each->switches)
        fprintf(out, "%s of tier %u", text_count(fold->scope, each->switches, "switch", "switches"),
                MAX(drawing_tier(fold->draw, node), 2) - 1);
    if (!each->shared && node_lid(node))
        fprintf(out, "\\nLID %u", node_lid(node));
    if (each->adapters)
        fprintf(out, "\\n%s", text_count(fold->scope, each->adapters, "adapter", "adapters"));
    if (fault)
        fprintf(out, "\\n%s", fault);
    fprintf(out, "\"%s%s%s];\n", node->type == NODE_SWITCH ? ", " SWITCH_STYLE : "",
            each->shared ? ", shape=box3d, style=filled" : "",
            fault ? ", color=\"" FAULT_COLOUR "\", penwidth=2.5" : "");
}

static void print_bundle(const folder *fold, const bundle *line)
{
    FILE *out = fold->draw->out;

    fprintf(out, "  n%u -- n%u [label=\"%s", line->upper->node->id, line->lower->node->id,
            text_count(fold->scope, line->links, "link", "links"));
    if (line->down)
        fprintf(out,
                " down, at port\\n%s\", color=\"" FAULT_COLOUR "\", fontcolor=\"" FAULT_COLOUR
                "\", fontsize=11, penwidth=2.5, style=dashed];\n",
                wmem_strbuf_get_str(line->down));
    else
        fputs("\"];\n", out);
}

void draw_folded(const drawing *draw)
{
    const fabric_listing *listing = draw->listing;
    wmem_allocator_t *scope = listing->scope;
    folder fold = {draw,
                   scope,
                   keymap_new(scope),
                   keymap_new(scope),
                   keymap_new(scope),
                   wmem_array_new(scope, sizeof(void *)),
                   wmem_array_new(scope, sizeof(void *)),
                   false};

    fputs("  graph [ranksep=0.35, nodesep=0.15];\n", draw->out);
    box_faults(&fold, listing);
    box_the_rest(&fold, listing);
    for (unsigned i = 0; i < wmem_array_get_count(fold.boxes); i++)
        print_box(&fold, *(box **)wmem_array_index(fold.boxes, i));
    for (unsigned i = 0; i < listing->link_count; i++) {
        if (is_drawn_alone(&fold, listing->links[i]))
            draw_link(draw, listing->links[i]);
        else
            add_to_bundle(&fold, listing->links[i]);
    }
    for (unsigned i = 0; i < wmem_array_get_count(fold.bundles); i++)
        print_bundle(&fold, *(bundle **)wmem_array_index(fold.bundles, i));
}
