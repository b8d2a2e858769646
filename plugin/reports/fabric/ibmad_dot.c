/* The fabric as a Graphviz graph, with sick links in colour.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "drawing.h"

#include <string.h>

/* With more nodes than this, a drawing of each is not legible on one page. */
#define MAX_DRAWN_NODES 64
#define SETTING_COLOUR "#e08a00"

/* Graphviz reads backslash escapes and HTML entities inside a quoted string. */
void draw_text(const drawing *draw, const char *text)
{
    FILE *out = draw->out;

    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        if (*text == '&')
            fputs("&amp;", out);
        else
            fputc(*text, out);
    }
}

static void print_node(const drawing *draw, keymap *printed, const fabric_node *node)
{
    FILE *out = draw->out;

    if (keymap_get(printed, KEY(node->id)))
        return;
    keymap_put(printed, KEY(node->id), (void *)node);
    fprintf(out, "  n%u [label=\"", node->id);
    draw_text(draw, node->label);
    fprintf(out, "\"%s%s];\n", node->type == NODE_SWITCH ? ", " SWITCH_STYLE : "",
            node->identified ? "" : ", style=\"filled,rounded,dashed\"");
}

/* How far each node is from an adapter, so that links can all point down the tiers. */
static keymap *measure_tiers(const fabric_listing *listing)
{
    keymap *tiers = keymap_new(listing->scope);
    wmem_array_t *queue = wmem_array_new(listing->scope, sizeof(void *));

    for (unsigned i = 0; i < listing->node_count; i++) {
        const fabric_node *node = listing->nodes[i].node;
        if (node->type != NODE_SWITCH) {
            keymap_put(tiers, KEY(node->id), GUINT_TO_POINTER(1));
            wmem_array_append(queue, (const void *)&node, 1);
        }
    }
    for (unsigned i = 0; i < wmem_array_get_count(queue); i++) {
        const fabric_node *node = *(const fabric_node **)wmem_array_index(queue, i);
        unsigned tier = GPOINTER_TO_UINT(keymap_get(tiers, KEY(node->id)));

        for (unsigned p = 0; p < node->ports_used; p++) {
            const fabric_node *next = node->ports[p]->peer ? node->ports[p]->peer->node : NULL;
            if (next && !keymap_get(tiers, KEY(next->id))) {
                keymap_put(tiers, KEY(next->id), GUINT_TO_POINTER(tier + 1));
                wmem_array_append(queue, (const void *)&next, 1);
            }
        }
    }
    return tiers;
}

static void print_link_style(FILE *out, wmem_allocator_t *scope, const shown_port *link,
                             const char *ports)
{
    const char *mode =
        link->status.up ? link_text(scope, link->status.lanes, link->status.speed) : "";

    if (!link->worst) {
        fprintf(out, "label=\"%s\"", mode);
        return;
    }

    bool is_setting =
        link->worst->severity == SEVERITY_NOTE || link->worst->kind == FINDING_SPEED_NOT_ADVERTISED;
    const char *colour = is_setting ? SETTING_COLOUR : FAULT_COLOUR;
    fprintf(out, "label=\"%s%s%s%s\", color=\"%s\", fontcolor=\"%s\", fontsize=11, penwidth=2.5%s",
            mode, mode[0] ? " " : "", finding_kinds[link->worst->kind].name, ports, colour, colour,
            link->status.up ? "" : ", style=dashed");
}

static void print_cable(const drawing *draw, const shown_port *link)
{
    FILE *out = draw->out;
    wmem_allocator_t *scope = draw->listing->scope;
    const fabric_port *upper = link->port;
    const fabric_port *lower = link->port->peer;

    if (drawing_tier(draw, upper->node) < drawing_tier(draw, lower->node)) {
        upper = lower;
        lower = link->port;
    }
    fprintf(out, "  n%u -- n%u [", upper->node->id, lower->node->id);
    print_link_style(
        out, scope, link,
        lower->number == NO_PORT || upper->number == NO_PORT
            ? ""
            : wmem_strdup_printf(scope, "\\nports %u and %u", upper->number, lower->number));
    fputs(", tooltip=\"", out);
    finding_end ends[] = {end_at_port(upper), end_at_port(lower)};
    draw_text(draw,
              wmem_strdup_printf(scope, "%s to %s", finding_end_text(scope, &ends[0], NAMES_UNIQUE),
                                 finding_end_text(scope, &ends[1], NAMES_UNIQUE)));
    fputs("\"];\n", out);
}

/* A sick port with nothing known behind it still has to show. */
static void print_loose_end(FILE *out, wmem_allocator_t *scope, const shown_port *link)
{
    unsigned id = link->port->node->id;

    fprintf(out, "  n%u_%u [label=\"behind port %u\", style=\"rounded,dashed\"];\n", id,
            link->number, link->number);
    fprintf(out, "  n%u -- n%u_%u [", id, id, link->number);
    print_link_style(out, scope, link, "");
    fputs("];\n", out);
}

void draw_link(const drawing *draw, const shown_port *link)
{
    if (link->port->peer)
        print_cable(draw, link);
    else if (link->worst)
        print_loose_end(draw->out, draw->listing->scope, link);
}

static void draw_every_node(const drawing *draw)
{
    const fabric_listing *listing = draw->listing;
    keymap *printed = keymap_new(listing->scope);

    for (unsigned i = 0; i < listing->node_count; i++)
        print_node(draw, printed, listing->nodes[i].node);
    for (unsigned i = 0; i < listing->link_count; i++) {
        if (listing->links[i]->port->peer)
            print_node(draw, printed, listing->links[i]->port->peer->node);
        draw_link(draw, listing->links[i]);
    }
}

static void print(void *state, FILE *out)
{
    wmem_allocator_t *scope = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK);
    fabric_listing listing = ibmad_listing(state, scope);
    const drawing *draw = &(drawing){out, &listing, measure_tiers(&listing)};

    fputs("graph fabric {\n  graph [rankdir=LR, nodesep=0.25, ranksep=0.7, fontname=Helvetica, "
          "fontsize=11, label=\"",
          out);
    /* The links themselves show what the rest of the verdict would list. */
    char *caption = wmem_strdup(scope, ibmad_verdict(&listing));
    if (listing.finding_count)
        caption[strcspn(caption, ":")] = '\0';
    draw_text(draw, caption);
    if (listing.finding_count && ibmad_losses(scope))
        fprintf(out, "\\n%s", ibmad_losses(scope));
    fputs("\"];\n"
          "  node [shape=box, style=\"filled,rounded\", fillcolor=white, color=\"#555555\", "
          "height=0.28, fontname=Helvetica, fontsize=10];\n"
          "  edge [color=\"#aaaaaa\", fontcolor=\"#666666\", fontname=Helvetica, fontsize=8];\n",
          out);
    if (listing.node_count > MAX_DRAWN_NODES)
        draw_folded(draw);
    else
        draw_every_node(draw);
    fputs("}\n", out);
    wmem_destroy_allocator(scope);
}

const report_definition ibmad_dot_report = {
    "ibmad,dot", NULL, IBMAD_TAP, ibmad_selection_new, ibmad_selection_add, .print = print,
};
