/* The P_Key tables of adapters' ports and of switches' port 0, and the partitions that they make.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_PARTITIONS_H
#define RDMASHARK_PARTITIONS_H

#include "fabric.h"

#define DEFAULT_PARTITION PKEY_PARTITION
/* Hardware has 4 blocks or fewer. A table with more than this is never called whole. */
#define MAX_PKEY_BLOCKS 64

typedef struct {
    uint16_t index, key;
} pkey_entry;

typedef struct pkey_table {
    pkey_entry *entries; /* those that are not empty, in no order */
    unsigned count;
    uint64_t blocks; /* a bit for each that was read */
    uint32_t frame;  /* the last that showed its first block, or failing that any */
} pkey_table;

typedef enum {
    NOT_MEMBER,
    LIMITED_MEMBER,
    FULL_MEMBER
} membership;

/* Whether all of the port's table was read, so that what it lacks is known too. Takes NULL. */
bool port_has_whole_pkeys(const fabric_port *port);
/* As far as the table was read. Either form of the partition's key will do. */
membership port_membership(const fabric_port *port, unsigned pkey);

/* Two limited members cannot talk to each other. */
static inline bool members_can_talk(membership a, membership b)
{
    return a && b && (a == FULL_MEMBER || b == FULL_MEMBER);
}

bool ports_share_partition(const fabric_port *a, const fabric_port *b);

typedef struct {
    const fabric_port *port;
    uint16_t index;
} partition_member;

typedef struct {
    uint16_t number;              /* its P_Key without the top bit */
    wmem_array_t *full, *limited; /* of partition_member */
} partition;

/* The partitions of adapters and routers. Switches are left out, since they carry no jobs. */
typedef struct {
    wmem_array_t *partitions; /* of partition *, the default first and then by number */
    keymap *by_number;
    wmem_array_t *ports; /* of const fabric_port *: those whose whole table was read */
    unsigned unread;     /* ports that are up, and whose table was not, or only in part */
} partition_listing;

partition_listing partitions_list(wmem_allocator_t *scope, const fabric_model *fabric);

#endif
