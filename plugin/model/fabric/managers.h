/* What is known of each subnet's managers, and of the requests to its administrator.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MANAGERS_H
#define RDMASHARK_MANAGERS_H

#include "subnets.h"

/* The bit of CapabilityMask by which a port says that a subnet manager runs on it. */
#define CAP_IS_SM (1U << 1)
#define GID_SIZE 16
/* Requests to the administrator are counted over periods of this length. */
#define SA_PERIOD_SECONDS 10

typedef struct {
    uint64_t guid;     /* of its port */
    fabric_node *node; /* NULL when not known */
    uint8_t priority, state;
    uint32_t activity;
    moment seen;
} subnet_manager;

typedef struct {
    const subnet_manager *from, *to;
    moment before, after; /* when each said Master */
    bool gave_way;        /* the old master was seen to step down */
    bool rivals;          /* both seem to have been master at once */
} takeover;

/* Requests to the administrator, of one client or of all. */
typedef struct {
    uint64_t requests;
    moment period_start;
    uint32_t in_period, peak;
    uint32_t peak_in, last_in; /* frames */
} sa_load;

/* A port, or a program on a host that was recorded. */
typedef struct {
    uint16_t lid;               /* 0 for a program */
    const capture_point *point; /* where a program was recorded */
    sa_load load;
    uint64_t paths, joins, refused;
} sa_client;

/* A request for a path, or to join a multicast group. `mask` says which members it gave. */
typedef struct {
    bool is_join;
    uint64_t mask;
    uint8_t source[GID_SIZE], destination[GID_SIZE]; /* of a join: the port and the group */
    uint16_t source_lid, destination_lid, pkey;
    uint32_t qkey;
    uint8_t mtu_selector, mtu, rate_selector, rate, join_state;
} sa_question;

/* The same question from the same client, however often it was refused. */
typedef struct {
    sa_question question;
    const sa_client *client;
    uint8_t status; /* an sa_status */
    uint64_t count;
    uint32_t asked_in, refused_in; /* the last time */
    uint32_t granted_in;           /* since then; 0 when it was not */
} sa_refusal;

typedef struct {
    uint32_t qkey, frame;
    uint16_t pkey;
    uint8_t mtu, rate;
    bool has_qkey; /* it was not redacted */
} multicast_group;

typedef struct subnet_managers {
    const fabric_subnet *subnet;
    wmem_array_t *managers;  /* of subnet_manager * */
    wmem_array_t *takeovers; /* of takeover */
    subnet_manager *master;  /* the last that said Master */
    bool master_gave_way;

    /* MasterSMLID, as one port has it. Following a single port keeps the others' lag out. */
    struct {
        const fabric_port *witness;
        const fabric_port *port, *port_before; /* that had each LID then; NULL when not known */
        uint16_t lid, lid_before;
        uint32_t read_in, changed_in;
    } named;

    wmem_array_t *clients;  /* of sa_client * */
    wmem_array_t *refusals; /* of sa_refusal * */
    sa_load load;
    unsigned sa_timeouts; /* since the administrator last answered */
    uint32_t sa_timeout_in;
} subnet_managers;

typedef struct manager_model {
    wmem_array_t *subnets; /* of subnet_managers * */
    keymap *by_guid;       /* by subnet and GUID */
    keymap *failures;      /* by subnet, and LID or node: the moment that SMInfo last failed */
    keymap *clients, *questions, *refusals, *groups;
} manager_model;

static inline unsigned managed_subnet_count(const fabric_model *fabric)
{
    return wmem_array_get_count(fabric->managers->subnets);
}

static inline const subnet_managers *managed_subnet_at(const fabric_model *fabric, unsigned index)
{
    return *(subnet_managers **)wmem_array_index(fabric->managers->subnets, index);
}

/* For the model. Adds the subnet to the list if it is not there. */
subnet_managers *managers_of(fabric_model *fabric, fabric_subnet *subnet);

/* When SMInfo was last asked of this LID, or of the node that has it, and no master answered. */
moment manager_failure(const fabric_model *fabric, const fabric_subnet *subnet, unsigned lid);
/* The port that it runs on, or NULL. */
const fabric_port *manager_port(const fabric_model *fabric, const subnet_manager *manager);

static inline bool question_gives(const sa_question *question, unsigned component)
{
    return question->mask >> component & 1;
}

/* Each is NULL when the capture does not show it. */
const fabric_port *port_with_gid(const fabric_model *fabric, const uint8_t *gid);
const fabric_port *client_port(const fabric_model *fabric, const fabric_subnet *subnet,
                               const sa_client *client);
const multicast_group *group_with_gid(const fabric_model *fabric, const fabric_subnet *subnet,
                                      const uint8_t *gid);
/* The subnet's clients, busiest first. The list ends with NULL. */
const sa_client **clients_ranked(wmem_allocator_t *scope, const subnet_managers *managers);
/* The name of its node or host, or failing that "LID 7". */
const char *client_name(wmem_allocator_t *scope, const fabric_model *fabric,
                        const fabric_subnet *subnet, const sa_client *client);

#endif
