/* What the decoders tell the fabric's model about one MAD.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_FABRIC_SUMMARY_H
#define RDMASHARK_FABRIC_SUMMARY_H

#include "base/number_names.h"
#include "cm_summary.h"
#include "counter_summary.h"
#include "manager_summary.h"

#define MAD_SIZE 256U
#define MAD_HEADER_SIZE 24U

/* The initial path has 64 bytes, of which the first is not a hop. */
#define MAX_HOPS 63
#define SMP_DATA_OFFSET 64U

/* A linear forwarding table has a port for each unicast LID. */
#define LIDS_IN_BLOCK 64U
#define LINEAR_BLOCKS (0xc000 / LIDS_IN_BLOCK)
#define NO_ROUTE 255

enum mad_class {
    CLASS_SMP_LID = 0x01,
    CLASS_SA = 0x03,
    CLASS_PERF = 0x04,
    CLASS_CM = 0x07,
    CLASS_NVIDIA = 0x0a,
    CLASS_CONGESTION = 0x21,
    CLASS_SMP_DIRECTED = 0x81,
};

enum mad_method {
    METHOD_GET = 0x01,
    METHOD_SET = 0x02,
    METHOD_SEND = 0x03,
    METHOD_TRAP = 0x05,
    METHOD_REPORT = 0x06,
    METHOD_TRAP_REPRESS = 0x07,
    METHOD_GET_TABLE = 0x12,
    METHOD_GET_TRACE_TABLE = 0x13,
    METHOD_GET_MULTI = 0x14,
    METHOD_DELETE = 0x15,
    METHOD_RESPONSE = 0x80,
};

enum node_type {
    NODE_UNKNOWN,
    NODE_CA,
    NODE_SWITCH,
    NODE_ROUTER
};

typedef enum {
    ROLE_NONE, /* expects no answer and is none: CM, or an RMPP acknowledgement */
    ROLE_REQUEST,
    ROLE_RESPONSE,
    ROLE_TIMEOUT, /* a request that the kernel handed back unanswered */
} mad_role;

typedef enum {
    SEEN_ON_WIRE,
    SEEN_SENT,
    SEEN_RECEIVED
} mad_medium;

/* The attributes that the model cares about, and so the member of attribute_values in use. */
typedef enum {
    ATTRIBUTE_OTHER,
    ATTRIBUTE_NODE_DESCRIPTION,
    ATTRIBUTE_NODE_INFO,
    ATTRIBUTE_SWITCH_INFO,
    ATTRIBUTE_LINEAR_TABLE,
    ATTRIBUTE_SL_TO_VL,
    ATTRIBUTE_PORT_INFO,
    ATTRIBUTE_PORT_INFO_EXTENDED,
    ATTRIBUTE_MLNX_PORT_INFO,
    ATTRIBUTE_PKEY_TABLE,
    ATTRIBUTE_SM_INFO,
    ATTRIBUTE_PERF_CLASS_INFO,
    ATTRIBUTE_COUNTERS,
    ATTRIBUTE_COUNTERS_EXTENDED,
    ATTRIBUTE_NODE_RECORD,
    ATTRIBUTE_PORT_RECORD,
    ATTRIBUTE_LINK_RECORD,
    ATTRIBUTE_NOTICE,
    ATTRIBUTE_FEC_COUNTERS,
    ATTRIBUTE_DISCARD_DETAILS,
    ATTRIBUTE_GENERAL_INFO,
    ATTRIBUTE_SM_RECORD,
    ATTRIBUTE_PKEY_RECORD,
    ATTRIBUTE_PATH_RECORD,
    ATTRIBUTE_MEMBER_RECORD,
    ATTRIBUTE_CM,
} attribute_kind;

typedef struct {
    field_value type, port_count, guid, port_guid, local_port, description, partition_cap;
    field_value vendor_id, device_id;
} node_values;

typedef struct {
    field_value linear_capacity, linear_top;
} switch_values;

typedef struct {
    field_value entries;
} table_values;

typedef struct {
    field_value lid, lmc, capability_mask, capability_mask2, local_port, state, phys_state, mtu;
    field_value width_active, width_enabled, width_supported;
    field_value speed_active, speed_enabled, speed_supported;
    field_value ext_active, ext_enabled, ext_supported;
    field_value ext2_active, ext2_enabled, ext2_supported;
    field_value master_lid, m_key_violations, p_key_violations, q_key_violations;
    field_value operational_vls;
} port_values;

typedef struct {
    field_value supported, enabled, active;
} mlnx_values;

/* NVIDIA's GeneralInfo. See firmware_version_of(). */
typedef struct {
    field_value device_id, psid, major, minor, sub_minor, ext_major, ext_minor, ext_sub_minor;
} general_values;

typedef struct {
    field_value lid;
    node_values node;
} node_record_values;

typedef struct {
    field_value lid, number;
    port_values port;
} port_record_values;

typedef struct {
    field_value from_lid, from_port, to_port, to_lid;
} link_record_values;

typedef union {
    node_values node;
    switch_values switch_info;
    table_values table;
    port_values port;
    mlnx_values mlnx;
    sm_values sm;
    counter_values counters;
    node_record_values node_record;
    port_record_values port_record;
    link_record_values link_record;
    notice_values notice;
    pkey_values pkeys;
    perf_class_values perf_class;
    fec_values fec;
    discard_values discards;
    general_values general;
    sm_record_values sm_record;
    pkey_record_values pkey_record;
    path_values path;
    member_values member;
    cm_values cm;
} attribute_values;

/* Where a MAD was seen. */
typedef struct {
    mad_medium medium;
    uint16_t source_lid, destination_lid; /* 0 when not known */
    /* On the wire */
    uint32_t interface;
    uint64_t endpoints;           /* RoCE: stands for the pair of addresses, in either order */
    const struct wire_path *path; /* of a CM MAD, on the first pass */
    /* On a host */
    const char *host, *device;
    uint32_t port;
    uint64_t process, context;
    uint32_t retries; /* that the kernel makes before it reports a timeout */
    uint32_t length;  /* as the program had it; a long SA answer comes whole */
    bool timed_out;
    int refusal; /* the errno with which the kernel refused to send it, or 0 */
    const char *refusal_name;
} mad_origin;

typedef struct {
    field_value mgmt_class, method, status, tid, attr_id, attr_mod;
    field_value hop_pointer, hop_count, dr_slid, dr_dlid;
    field_value record_words, component_mask; /* of the administrator's header */
} header_values;

typedef struct {
    uint32_t frame;
    int64_t time; /* nanoseconds */
    mad_origin origin;
    header_values header;
    mad_role role;
    const uint8_t *path; /* NULL unless a whole directed route was captured */
    uint64_t route;      /* the route_digest() of all its hops */
    attribute_kind kind;
    const attribute_values *values; /* NULL unless the MAD carries the whole attribute */
    field_value port_select;        /* PerfMgt names the port in a request too */
    uint16_t redirect_lid;          /* where an answer tells the requester to ask instead, or 0 */
    const uint8_t *bytes;           /* the MAD as captured */
    unsigned captured;
    bool cut_short;
} mad_summary;

typedef struct {
    uint32_t major, minor, sub_minor;
} firmware_version;

/* Versions outgrew their three bytes. Only InfiniScale III has other data where the long ones are.
 */
static inline firmware_version firmware_version_of(const general_values *info)
{
    const uint64_t infiniscale3 = 47396;

    if (info->device_id.number != infiniscale3 && info->ext_major.number)
        return (firmware_version){(uint32_t)info->ext_major.number,
                                  (uint32_t)info->ext_minor.number,
                                  (uint32_t)info->ext_sub_minor.number};
    return (firmware_version){(uint32_t)info->major.number, (uint32_t)info->minor.number,
                              (uint32_t)info->sub_minor.number};
}

static inline bool is_unicast_lid(uint64_t lid)
{
    return lid > 0 && lid < 0xc000;
}

/* Whether the recorded program is the one that was asked. */
static inline bool mad_is_served(const mad_summary *mad)
{
    return mad->origin.medium == (mad->role == ROLE_REQUEST ? SEEN_RECEIVED : SEEN_SENT);
}

/* Stands for the first `hops` hops of a directed route; 0 for none. No two routes of up to
 * EXACT_DIGEST_HOPS hops have the same digest. */
#define EXACT_DIGEST_HOPS 7
static inline uint64_t route_digest(const mad_summary *mad, uint64_t hops)
{
    uint64_t digest = 0;

    for (unsigned i = 1; mad->path && i <= hops; i++)
        digest = digest * 257 + mad->path[i] + 1;
    return digest;
}

/* The class of a MAD that has not been decoded yet, or 0. */
static inline unsigned mad_class_in(const uint8_t *bytes, unsigned captured)
{
    return captured > 1 ? bytes[1] : 0;
}

static inline bool is_smp_class(uint64_t mgmt_class)
{
    return mgmt_class == CLASS_SMP_LID || mgmt_class == CLASS_SMP_DIRECTED;
}

static inline bool is_smp(const mad_summary *mad)
{
    return is_smp_class(mad->header.mgmt_class.number);
}

#endif
