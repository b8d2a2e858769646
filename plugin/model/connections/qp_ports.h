/* A QP's port and process, from the program's own queries or from the host's state.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_QP_PORTS_H
#define RDMASHARK_QP_PORTS_H

#include "qps.h"

typedef struct {
    const verbs_port *queried; /* either may be NULL */
    const port_state *state;
    verbs_fact link_layer, lid, lmc;
} qp_port;

typedef struct {
    uint32_t in; /* 0 when the entry is empty, or not known */
    end_address address;
    verbs_fact type, prefix_length;
} port_address;

qp_port qp_port_of(const qp_model *model, const recorded_qp *qp);
port_address qp_port_gid(const qp_model *model, const qp_port *port, unsigned index);
/* Whether the QP's port has this address: as one of its LIDs, or anywhere in its GID table. */
bool qp_port_has(const qp_model *model, const recorded_qp *qp, const end_address *where);

/* NULL when the recorder kept nothing of the process but its calls. */
const process_state *qp_process_state(const qp_model *model, const recorded_qp *qp);

/* Whether both are known, and both are LIDs or both GIDs. */
static inline bool addresses_compare(const end_address *a, const end_address *b)
{
    return address_is_known(a) && address_is_known(b) && !a->lid == !b->lid;
}

#endif
