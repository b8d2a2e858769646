/* The checks of hosts, and what they share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOST_CHECKS_H
#define RDMASHARK_HOST_CHECKS_H

#include "checks/verdict.h"
#include "model/connections/qps.h"
#include "model/hosts/host_states.h"

typedef struct {
    const analysis *known;
    const host_state_model *states;
    verdict *result;
    wmem_map_t *qp_on_port; /* port_state: the first recorded_qp of a process that uses it */
    wmem_map_t *merged;     /* a text: the finding that stands for all that share it */
    wmem_map_t *reported;   /* the ports that are down, and the adapters with slow buses, so far */
} host_review;

/* The elements of an array of pointers, each in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it takes a type and a name */
#define FOR_EACH_IN(type, name, array)                                                             \
    for (type *const *name##_at = wmem_array_get_raw(array),                                       \
                     *const *name##_end = name##_at + wmem_array_get_count(array), *name;          \
         name##_at < name##_end && (name = *name##_at); name##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These are in the order in which they run. */
void check_adapters_open(const host_review *review, const host_state *host);
void check_host_ports(const host_review *review);
void check_odd_hosts(const host_review *review);
void check_pcie_link(const host_review *review, const adapter_state *adapter);
void check_exits(const host_review *review);

/* One cause is one finding. If one was kept under `key`, this adds the frame and the place to it
 * and returns true. Otherwise the caller raises one, and keeps it. */
bool host_finding_recurs(const host_review *review, const char *key, uint32_t frame,
                         const finding_place *place);
void host_finding_keep(const host_review *review, const char *key, finding *found,
                       const finding_place *place);

finding_place adapter_place(const adapter_state *adapter);
finding_place host_port_place(const port_state *port);

/* Whether a process of the host failed, or this is a snapshot, which is taken when something is
 * wrong. */
bool host_is_in_trouble(const host_state *host);

static inline bool port_is_active(const port_reading *reading)
{
    return reading && reading->facts.caps.state.number >= PORT_ACTIVE;
}

#endif
