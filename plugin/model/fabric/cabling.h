/* Two cablings of one fabric, and the differences between them, grouped by their cause.
 *
 * The earlier cabling is what the capture first showed, or what the user's file says. The later one
 * is what the capture last showed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CABLING_H
#define RDMASHARK_CABLING_H

#include "fabric.h"

typedef struct {
    /* An end that only the user's file has is no part of the model; see is_phantom(). */
    const fabric_port *ends[2];
    uint32_t frame; /* that shows it, or 0 */
    unsigned line;  /* of the user's file, or 0 */
} cable;

typedef struct {
    const char *path;         /* of the user's file; NULL for the capture's own cabling */
    wmem_array_t *cables;     /* of cable; no port has two */
    keymap *excused;          /* ports whose line of the file could not be used */
    wmem_array_t *complaints; /* of cabling_complaint */
} cabling;

typedef struct {
    unsigned line; /* 0 for the whole file */
    const char *text;
} cabling_complaint;

typedef enum {
    CABLES_CUT_OFF, /* switches, or all the adapters of a host, are out of reach */
    CABLES_MISSING,
    CABLES_MOVED,
    CABLES_ADDED,
} cable_change_kind;

typedef struct {
    cable_change_kind kind;
    uint32_t frame;
    wmem_array_t *gone, *come; /* of cable */
    wmem_array_t *nodes;       /* of const fabric_node *: those that are cut off */
    const char *host;          /* if they are the adapters of one host */
} cable_change;

typedef struct {
    wmem_array_t *changes; /* of cable_change * */
    wmem_array_t *unseen;  /* of cable: earlier ones of which the capture says nothing */
    keymap *earlier;       /* by port: its earlier cable */
    keymap *lost;          /* see port_is_cut_off() */
} cabling_comparison;

#define EACH_CABLE(wire, cables)                                                                   \
    for (const cable *(wire) = wmem_array_get_raw(cables),                                         \
                     *end_ = (wire) + wmem_array_get_count(cables);                                \
         (wire) < end_; (wire)++)

#define PHANTOM_ID UINT32_MAX

static inline bool is_phantom(const fabric_node *node)
{
    return node->id == PHANTOM_ID;
}

static inline const fabric_port *cable_far_end(const cable *wire, const fabric_port *port)
{
    return wire->ends[wire->ends[0] == port];
}

/* The port's peer, if both ends have a GUID and the link is not known to be down. */
const fabric_port *live_peer(const fabric_port *port);

cabling cabling_first_seen(const fabric_model *fabric, wmem_allocator_t *scope);
/* The user's file if there is one, and otherwise the above. */
cabling cabling_baseline(const fabric_model *fabric, wmem_allocator_t *scope);

cabling_comparison cabling_compare(const fabric_model *fabric, const cabling *earlier,
                                   wmem_allocator_t *scope);
/* Whether the port is of a switch that is out of reach, or is behind one. */
bool port_is_cut_off(const cabling_comparison *comparison, const fabric_port *port);

#endif
