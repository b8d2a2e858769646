/* Whether one QP's peer had gone when its retries ran out. departures.c follows that through a job.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_PEER_DEPARTURE_H
#define RDMASHARK_PEER_DEPARTURE_H

#include "diagnosis.h"

/* The recorder looks at its processes several times in this long, and stamps an end when it sees
 * it. */
#define EXIT_LATENESS (SECONDS(1) / 10)

typedef enum {
    PEER_STAYED,
    PEER_MAY_HAVE_GONE,
    PEER_HAD_GONE,
} departure;

departure departure_of(const inquiry *in, const recorded_qp *qp);
/* The first frame that shows the QP out of service, or 0. */
uint32_t gone_in(const inquiry *in, const recorded_qp *qp);

/* What that frame shows of the QP's process: "was killed by SIGKILL", or "destroyed its QP". */
const char *say_going(const inquiry *in, const recorded_qp *qp, uint32_t frame);
/* The reason for a QP whose peer had surely gone. */
const char *say_departure(const inquiry *in, const recorded_qp *qp);
/* A sentence on a peer that may have gone, or NULL. */
const char *say_doubt(const inquiry *in, const recorded_qp *qp);

#endif
