/* What the decoders keep of subnet managers, traps, partitions and the administrator's records.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_MANAGER_SUMMARY_H
#define RDMASHARK_MANAGER_SUMMARY_H

#include "base/number_names.h"

#define PKEYS_IN_BLOCK 32
/* The rest of a P_Key names the partition, and is 0 in an empty entry. */
#define PKEY_FULL_MEMBER 0x8000U
#define PKEY_PARTITION 0x7fffU

enum sm_state {
    IB_SM_STATES(ABI_ENUMERATOR)
};

enum trap_number {
    TRAP_LINK_STATE = 128,
    TRAP_LINK_INTEGRITY = 129,
    TRAP_BUFFER_OVERRUN = 130,
    TRAP_FLOW_CONTROL = 131,
    TRAP_BAD_M_KEY = 256,
    TRAP_BAD_P_KEY = 257,
    TRAP_BAD_Q_KEY = 258,
    TRAP_SWITCH_BAD_P_KEY = 259,
};

enum sa_status {
    IB_SA_STATUSES(ABI_ENUMERATOR)
};

/* How a request's MTU or rate is to be compared. */
enum selector {
    SELECT_GREATER,
    SELECT_LESS,
    SELECT_EXACTLY,
    SELECT_BEST
};

/* The bits of ComponentMask that the checks read. */
enum path_component {
    PATH_DGID = 2,
    PATH_SGID = 3,
    PATH_DLID = 4,
    PATH_SLID = 5,
    PATH_P_KEY = 13,
};
enum member_component {
    MEMBER_MGID = 0,
    MEMBER_Q_KEY = 2,
    MEMBER_MTU_SELECTOR = 4,
    MEMBER_MTU = 5,
    MEMBER_P_KEY = 7,
    MEMBER_RATE_SELECTOR = 8,
    MEMBER_RATE = 9,
};

typedef struct {
    field_value guid, activity, priority, state;
} sm_values;

/* Of a generic trap. What its number does not provide is not `seen`. */
typedef struct {
    field_value generic, number, issuer_lid;
    field_value lid;       /* the port that it is about, or that sent the bad key */
    field_value other_lid; /* where a packet with a bad key was going */
    field_value port, gid, key;
} notice_values;

typedef struct {
    field_value keys; /* PKEYS_IN_BLOCK numbers of 16 bits */
} pkey_values;

typedef struct {
    field_value lid;
    sm_values sm;
} sm_record_values;

typedef struct {
    field_value lid, block, port;
    pkey_values table;
} pkey_record_values;

typedef struct {
    field_value dgid, sgid, dlid, slid, pkey;
} path_values;

typedef struct {
    field_value mgid, port_gid, qkey, pkey, mtu_selector, mtu, rate_selector, rate, join_state;
} member_values;

#endif
