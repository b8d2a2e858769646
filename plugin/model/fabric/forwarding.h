/* The switches' linear forwarding tables, and the virtual lanes that their ports send on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FORWARDING_H
#define RDMASHARK_FORWARDING_H

#include "mad_update.h"

#define SL_TO_VL_BYTES 8

typedef struct {
    uint8_t ports[LIDS_IN_BLOCK];
    uint32_t first_frame, frame; /* the first and the last that showed these ports */
} forwarding_block;

/* What the SL-to-VL tables say of one port that packets leave by. */
typedef struct {
    uint16_t lanes;                      /* 1 << VL for each VL that some SL is mapped to */
    uint8_t inputs[(UINT8_MAX + 1) / 8]; /* a bit for each port whose table to here was seen */
    uint8_t first_table[SL_TO_VL_BYTES];
    bool depends_on_input; /* some table differs from the first */
} lane_use;

typedef struct forwarding_table {
    forwarding_block **blocks; /* by number; NULL for one that was not seen */
    unsigned block_room;
    uint32_t top_frame; /* the SwitchInfo that gave `top`; 0 for none */
    uint16_t top;       /* LinearFDBTop: the switch drops packets for any higher LID */

    /* A subnet manager rewrites all switches together. So a change in this table outdates what was
     * seen of every table up to this frame. */
    uint32_t outdates;
    uint32_t changed_in; /* the frame that showed that change */
    /* Links that changed after this frame may be why the table does not fit them. */
    uint32_t fits_links_of;
    uint32_t last_frame;
    moment rewritten; /* the last Set that changed an entry */

    lane_use *lane_uses; /* by port */
    unsigned lane_room;
    uint16_t wildcard_lanes; /* from tables that were set for several ports at once */
} forwarding_table;

/* The names of the nodes that had the LIDs of one block, each NULL where none is known. */
typedef struct {
    const char *names[LIDS_IN_BLOCK];
} block_names;

/* NULL when the block that holds the LID was not seen. `table` may be NULL. */
static inline const forwarding_block *forwarding_block_of(const forwarding_table *table,
                                                          unsigned lid)
{
    unsigned number = lid / LIDS_IN_BLOCK;

    return table && number < table->block_room ? table->blocks[number] : NULL;
}

typedef enum {
    LANES_UNKNOWN,
    LANES_ONE,
    LANES_BY_LEVEL, /* several, and the SL of a packet chooses one */
    LANES_BY_INPUT, /* the port that it came in by also does, which takes a routing engine's plan */
} port_lanes;

/* The virtual lanes on which a switch's port sends data. */
port_lanes port_lanes_of(const fabric_port *port);

/* block_names.c */
void learn_block_names(const mad_update *update);
/* As they were known in that frame; NULL for none. */
const block_names *block_names_in(const fabric_model *fabric, unsigned number, uint32_t frame);

#endif
