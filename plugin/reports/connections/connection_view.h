/* A connection as reports show it: two halves that were paired after the first pass are one.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CONNECTION_VIEW_H
#define RDMASHARK_CONNECTION_VIEW_H

#include "model/connections/pairing.h"

typedef struct {
    end_address address;
    uint32_t qpn;
    const recorded_qp *qp; /* NULL when only packets or its peer tell of this end */
    field_value rank;
    sent_counts sent;
    /* These are 0 or NULL when not known. */
    unsigned mtu;
    const char *state;   /* before it was ended: "RTS" */
    const char *failure; /* of its first failed completion: "RETRY_EXC_ERR" */
    const char *ending;  /* "destroyed", "was killed by SIGKILL" */
} end_view;

typedef struct {
    const connection *whole;
    end_view ends[2];
} connection_view;

/* False for a stream that is shown under another's number. */
bool connection_view_make(const qp_model *model, const qp_pairing *pairing, uint32_t stream,
                          wmem_allocator_t *scope, connection_view *view);

#endif
