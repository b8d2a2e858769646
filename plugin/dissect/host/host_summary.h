/* What the records of a host's state tell the rest of the plugin.
 *
 * A number that the record does not hold is not `seen`, and such a text is NULL. Texts and arrays
 * live in the scope that the decoder was given.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_HOST_SUMMARY_H
#define RDMASHARK_HOST_SUMMARY_H

#include "abi/record.h"
#include "dissect/uverbs/call_summary.h"

typedef struct {
    const char *moment; /* "start", "end" or "snapshot" */
    const char *kernel, *machine, *rdma_core;
    field_value adapters; /* how many the kernel has */
    field_value memlock;  /* the recorder's own limit, in bytes or RECORD_UNLIMITED */
    /* The most that the clock can be off, in microseconds. Absent unless it is synchronised. */
    field_value clock_error;
} system_facts;

typedef struct {
    const char *driver, *firmware, *board_id, *pci_address;
    const char *node; /* "/dev/infiniband/uverbs0" */
    /* 0 if that node can be opened, else an errno. Without it libibverbs leaves the adapter out. */
    field_value node_error;
    field_value open_error;                 /* the errno with which libibverbs failed to open it */
    field_value pcie_width, pcie_max_width; /* lanes */
    field_value pcie_speed, pcie_max_speed; /* megatransfers a second, for each lane */
    field_value numa_node;
    verbs_device_caps caps; /* the limits, as query_device gives them */
} adapter_facts;

typedef struct {
    uint32_t index;
    uint8_t gid[VERBS_GID_LENGTH];
    field_value type; /* enum ib_uverbs_gid_type */
    const char *interface;
    field_value prefix_length; /* of the interface's address, in that address's own family */
} gid_facts;

typedef struct {
    uint32_t index;
    uint16_t pkey; /* with its membership bit */
} pkey_facts;

typedef struct {
    enum record_counter_group group;
    const char *name; /* the kernel's: "rnr_nak_retry_err" */
    uint64_t value;
} counter_facts;

typedef struct {
    field_value number;
    verbs_port_caps caps; /* as query_port gives them */
    field_value lmc;
    const char *rate; /* "100 Gb/sec (4X EDR)" */

    const char *interface;
    field_value interface_mtu; /* bytes */
    field_value pfc_enabled;   /* a bit for each priority */
    field_value pause_rx, pause_tx;
    const char *dscp_map; /* "26:3 48:6", each a DSCP and its priority; "none" if PCP is trusted */

    /* The entries that are in use, by rising index. When a table is whole, the others are empty. */
    const gid_facts *gids;
    const pkey_facts *pkeys;
    unsigned gid_count, pkey_count;
    bool gids_whole, pkeys_whole;

    const counter_facts *counters;
    unsigned counter_count;
} port_facts;

typedef struct {
    field_value type; /* enum ib_event_type */
    field_value port; /* absent for an event of the whole adapter */
} event_facts;

/* A QP that the kernel lists. Its PSNs are those of the moment, which move with the traffic. */
typedef struct {
    field_value qpn, port, type, state; /* QPT_RC and so on, QPS_RTS and so on */
    field_value dest_qp_num, rq_psn, sq_psn;
    const char *kernel_owner; /* the module, if no process owns it */
    /* Only a QP that rdma_cm connected has addresses. IPv4 is given as ::ffff:192.0.2.1. */
    field_value source_port, destination_port;
    bool has_source, has_destination;
    uint8_t source[VERBS_GID_LENGTH], destination[VERBS_GID_LENGTH];
} live_qp_facts;

typedef struct {
    field_value rank;
    field_value memlock;      /* bytes, or RECORD_UNLIMITED */
    field_value cap_ipc_lock; /* 1: the limit does not bind it */
} process_facts;

/* With neither a status nor a signal, the recorder saw only that the process had gone. */
typedef struct {
    field_value status, signal;
    field_value is_command; /* 1: the process that rdmadump started */
} exit_facts;

/* One record. Only the member for its kind is filled. */
typedef struct {
    enum record_kind kind;
    const char *host, *device, *program; /* "" when the record does not say */
    uint32_t pid;
    uint64_t process;
    bool incomplete; /* cut short or malformed */

    system_facts system;
    adapter_facts adapter;
    port_facts port;
    struct {
        field_value gids, pkeys;
    } tables_whole; /* what the recorder says; `port` has what holds of this frame */
    event_facts event;
    live_qp_facts qp;
    process_facts started;
    exit_facts exit;
} host_record;

#endif
