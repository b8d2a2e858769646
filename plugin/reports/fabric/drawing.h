/* What the two drawings of a fabric share: that of every node, and the folded one.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_DRAWING_H
#define RDMASHARK_DRAWING_H

#include "ibmad_reports.h"

#define FAULT_COLOUR "#d62728"
#define SWITCH_STYLE "fillcolor=\"#d6e4f5\", height=0.6, fontsize=13"

typedef struct {
    FILE *out;
    const fabric_listing *listing;
    const keymap *tiers; /* by node id: 1 for an adapter, 2 for its switch, and so on */
} drawing;

static inline unsigned drawing_tier(const drawing *draw, const fabric_node *node)
{
    return GPOINTER_TO_UINT(keymap_get(draw->tiers, KEY(node->id)));
}

/* Prints text that goes between quotes. */
void draw_text(const drawing *draw, const char *text);
/* Draws one link between the boxes that are named for its nodes' ids. */
void draw_link(const drawing *draw, const shown_port *link);

/* Draws each fault, and the healthy rest as a few boxes. */
void draw_folded(const drawing *draw);

#endif
