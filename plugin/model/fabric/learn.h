/* What the files of the fabric's model share while they take in one MAD. Checks do not include it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_LEARN_H
#define RDMASHARK_LEARN_H

#include "mad_update.h"

static inline void change_add(const mad_update *update, const fabric_change *change)
{
    g_array_append_vals(update->fabric->changes, change, 1);
}

/* fabric.c */
/* Moves what is known of an unidentified node to the node that it is. */
void node_merge(const mad_update *update, fabric_node *from, fabric_node *into);

/* mad_frames.c, rmpp.c, subnets.c */
void frames_init(fabric_model *fabric);
void rmpp_init(fabric_model *fabric);
void subnets_init(fabric_model *fabric);

/* transactions.c */
typedef struct {
    uint32_t first_frame, last_frame;
    int64_t last_time;
    uint64_t question; /* tells a retry from a new request with the same TID */
    unsigned tries, kernel_retries;
    requester *asker;
    unsigned copies; /* of the last try, the try itself included */
    uint16_t attribute;
    uint8_t method, asked_state;
    /* Where the request went, since a timeout comes back without its route. */
    fabric_node *node;
    fabric_port *from;
    unsigned entry, port;
    bool cut_off;
    bool by_lid;
    /* What its silence was held against. A retry that is cut short loses the members above. */
    fabric_node *silent_node;
    fabric_port *silent_port;
} transaction;

void transactions_init(fabric_model *fabric);
/* Links the frame to its transaction, and returns that, or NULL. The pointer is good until the next
 * call. It marks a frame that is only a copy of an earlier one as `repeated`. */
transaction *transaction_note(mad_update *update, capture_point *point);

/* directed_route.c */
void routes_init(fabric_model *fabric);
/* Sets the members that come from the route. With `create`, a node that is not yet
 * known is added as unidentified. */
void route_follow(mad_update *update, bool create);

/* lids.c */
fabric_port *lid_owner_or_new(const mad_update *update, unsigned lid);
/* A node gave its GUID at this LID. */
void lid_identify(const mad_update *update, unsigned lid, fabric_port *port);
void lid_claim(const mad_update *update, fabric_port *port, const port_reading *before);

/* topology.c */
void learn_node_info(mad_update *update);
void learn_general_info(const mad_update *update);
void learn_node_record(const mad_update *update, const node_record_values *record);
void learn_link_record(const mad_update *update, const link_record_values *record);

/* ports.c */
void learn_port_info(mad_update *update);
void learn_mlnx_port_info(const mad_update *update);
void learn_port_record(const mad_update *update, const port_record_values *record);

/* link_history.c */
/* Compares the port's new reading with the one before, whose `read` and `reader` it still has. */
void learn_link_history(const mad_update *update, fabric_port *port, const port_reading *before);
void learn_link_trap(const mad_update *update);

/* silence.c */
void learn_silence(const mad_update *update, transaction *request);
void learn_refusal(const mad_update *update, capture_point *point);
void learn_answer(const mad_update *update, const transaction *request);

/* Each of these is called for every MAD that has a subnet, whatever its role, once its node is
 * known, and again for every record of an SA answer. */
void learn_counters(const mad_update *update);
void learn_forwarding(const mad_update *update);
void learn_managers(const mad_update *update);
void learn_sa_traffic(const mad_update *update);
void learn_partitions(const mad_update *update);
void managers_init(fabric_model *fabric);

/* For those: the port whose reading the MAD has just given, or NULL. */
static inline fabric_port *port_just_read(const mad_update *update)
{
    const fabric_change *change;

    for (unsigned i = 0; (change = update_change(update, i)); i++) {
        if (change->kind == CHANGE_PORT_READ)
            return change->port;
    }
    return NULL;
}

/* counter_agents.c */
/* What performance management's ClassPortInfo said. */
typedef struct {
    bool xmit_wait, wide;
} counter_support;

void counters_init(fabric_model *fabric);
void learn_counter_agents(const mad_update *update);
/* Of the node that gave this answer; NULL when it is not known. */
const counter_support *counter_support_of(const mad_update *update);

#endif
