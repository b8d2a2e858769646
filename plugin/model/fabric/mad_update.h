/* What one MAD told the model, and what changed because of it.
 *
 * The model fills this in, and the checks then read it. It lasts until the next MAD.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MAD_UPDATE_H
#define RDMASHARK_MAD_UPDATE_H

#include "mad_frames.h"
#include "subnets.h"

typedef enum {
    /* `port` is of a second node with the GUID of `node`, which is cabled to `other`, if known. */
    CHANGE_DUPLICATE_NODE,
    /* `port` and `other` are of different nodes, and gave the same port GUID in one sweep. */
    CHANGE_SHARED_PORT_GUID,
    /* `port` was of a node without a GUID, and has turned out to be `other`. */
    CHANGE_PORT_MERGED,
    /* The cable that `port` had is gone: another node answers at one of its ends. */
    CHANGE_UNPLUGGED,
    /* A route left by `other` and arrived by `port`, which had not been known to be one link. */
    CHANGE_LINKED,

    /* The next four have the port's reading `before`. The first three precede their PORT_READ. */
    CHANGE_WENT_DOWN, /* its link was up, and is not */
    CHANGE_RESTARTED, /* it was Active, and is back in Init */
    CHANGE_RETRAINED, /* it is up at another speed or width */
    CHANGE_PORT_READ, /* by PortInfo, MlnxExtPortInfo or PortInfoRecord */

    /* `port` has another LID or LMC than at its last reading. */
    CHANGE_LID_MOVED,
    /* `port` and `other` both had `lid` in one sweep. */
    CHANGE_LID_SHARED,

    /* `node` has stopped answering; `port` is its own, if known. With no `node`, nothing has ever
     * answered through `port`. */
    CHANGE_UNANSWERED,
    /* The request that made `node` or `port` count as unanswered has had its answer after all. */
    CHANGE_ANSWERED,
    /* `node`, whose `port` may be known, has stopped answering the SMPs that are sent to its LID.
     */
    CHANGE_LID_UNANSWERED,
    /* Such a node has answered: at its LID if the update has one, or else by a directed route. */
    CHANGE_LID_SILENT_ANSWERED,

    /* The requester has turned out to be a subnet manager. */
    CHANGE_MANAGER_FOUND,
    /* The requester's earlier MADs were taken for those of the wrong subnet. */
    CHANGE_MISPLACED,

    /* The counters of `port` were read; `rose` when one of them is above its last reading. */
    CHANGE_COUNTERS_READ,
    /* `port` has sent a trap for its errors. */
    CHANGE_ERROR_TRAP,
    /* A subnet manager said Master too soon after the one in `node`, whose port has `guid`. */
    CHANGE_SECOND_MASTER,
    /* A subnet manager that had said Master has given way. */
    CHANGE_MASTER_GAVE_WAY,
} fabric_change_kind;

typedef struct {
    fabric_change_kind kind;
    fabric_port *port, *other;
    fabric_node *node;
    port_reading before;
    uint64_t guid;
    uint16_t lid;
    bool rose;
} fabric_change;

typedef struct {
    fabric_model *fabric;
    const mad_summary *mad;
    const attribute_values *record; /* one record of an SA answer; NULL for the MAD itself */
    moment now;
    mad_frame *frame;
    requester *asker;      /* NULL when the MAD is a copy, or no part of a transaction */
    fabric_subnet *subnet; /* NULL then too, or when the MAD cannot be told from another sweep's */
    bool served;           /* the recorded program is the one that was asked */

    /* From the transaction */
    bool matched;        /* a response whose request was seen */
    uint8_t method;      /* the request's; 0 when not known */
    uint8_t asked_state; /* the PortState that a Set asked for */

    /* From the route. The subnet administrator answers for other nodes, so its MADs have none. */
    fabric_node *node; /* that the MAD is about */
    fabric_port *from; /* the last port that a directed route left by */
    unsigned entry;    /* the port of `node` that the MAD arrived by, or NO_PORT */
    uint16_t lid;      /* by which `node` was addressed; 0 for a directed route */
    bool cut_off;      /* the route crosses a link that is down or a node that is silent */
} mad_update;

/* The changes, in the order in which they happened. NULL past the last. */
static inline const fabric_change *update_change(const mad_update *update, unsigned index)
{
    const GArray *changes = update->fabric->changes;

    return index < changes->len ? &g_array_index(changes, fabric_change, index) : NULL;
}

/* The number of the port that the MAD describes, or NO_PORT. */
unsigned port_described(const mad_update *update);

#endif
