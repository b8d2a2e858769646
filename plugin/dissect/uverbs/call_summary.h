/* What the uverbs decoder tells the rest of the plugin about one call.
 *
 * The decoder zeroes a verbs_call and fills it; the models, checks and reports only read it.
 * A verb fills the same members whether it came by ioctl or by write. A member that the record
 * does not hold stays absent: outputs are kept only when the kernel wrote them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CALL_SUMMARY_H
#define RDMASHARK_CALL_SUMMARY_H

#include "abi/verbs_abi.h"
#include "base/fields.h"
#include "library_summary.h"

/* The verbs that change state or can be explained. Legacy, extended and ioctl forms share one. */
typedef enum {
    VERB_OTHER, /* only uses the handles that it names */

    VERB_PROBE, /* the INVOKE_WRITE without buffers that libibverbs sends to test for ioctl */
    VERB_OPEN,  /* RECORD_OPEN */
    VERB_CLOSE, /* RECORD_CLOSE */
    VERB_LOST,  /* RECORD_LOST */
    VERB_ASYNC_EVENT,

    VERB_GET_CONTEXT,
    VERB_QUERY_DEVICE,
    VERB_QUERY_PORT,
    VERB_QUERY_GID_ENTRY,
    VERB_QUERY_GID_TABLE,

    VERB_CREATE,  /* makes handle[subject]: alloc_pd, create_cq, reg_dmabuf_mr, rdma_create_id... */
    VERB_DESTROY, /* destroys handle[subject] */
    VERB_REG_MR,  /* like VERB_CREATE, for the program's own pages: not dmabuf or device memory */
    VERB_REREG_MR,
    VERB_RESIZE_CQ,
    VERB_MODIFY_QP,
    VERB_QUERY_QP,
    VERB_MODIFY_SRQ,
    VERB_ATTACH_MCAST,
    VERB_DETACH_MCAST,
    VERB_POST_SEND,
    VERB_POST_RECV, /* to a QP or an SRQ */
    VERB_POLL_CQ,

    VERB_CM_BIND,    /* BIND and BIND_IP */
    VERB_CM_RESOLVE, /* RESOLVE_ADDR and RESOLVE_IP */
    VERB_CM_CONNECT,
    VERB_CM_LISTEN,
    VERB_CM_ACCEPT,
    VERB_CM_REJECT,
    VERB_CM_DISCONNECT,
    VERB_CM_QUERY,        /* QUERY and QUERY_ROUTE, which answer with addresses and paths */
    VERB_CM_INIT_QP_ATTR, /* fills `qp` and `address` with what the next modify_qp should set */
    VERB_CM_GET_EVENT,
} verbs_verb;

/* Kinds of object. The first ones are numbered as in enum uverbs_default_objects. */
typedef enum {
    VERBS_NONE,
    VERBS_PD,
    VERBS_COMP_CHANNEL, /* its handle is a descriptor; -1 is none */
    VERBS_CQ,
    VERBS_QP,
    VERBS_SRQ,
    VERBS_AH,
    VERBS_MR,
    VERBS_MW,
    VERBS_FLOW,
    VERBS_XRCD,
    VERBS_RWQ_IND_TBL,
    VERBS_WQ,
    VERBS_FLOW_ACTION,
    VERBS_DM,
    VERBS_COUNTERS,
    VERBS_ASYNC_EVENT, /* its handle is a descriptor */
    VERBS_DMAH,
    VERBS_DMABUF, /* its handle is a descriptor */
    VERBS_COMP_CNTR,
    VERBS_CM_ID,
    VERBS_UMEM, /* memory that mlx5 pins for DEVX objects */
    VERBS_DEVX, /* a DEVX object of another kind, or of a kind that the call does not tell */
    VERBS_TYPE_COUNT
} verbs_type;

#define VERBS_GID_LENGTH 16

/* The answer to query_device, under the uAPI's names, and what drivers add to it. */
typedef struct {
    field_value fw_ver, node_guid, sys_image_guid; /* GUIDs as big-endian numbers */
    field_value vendor_id, vendor_part_id, hw_ver, phys_port_cnt;
    field_value device_cap_flags, atomic_cap, max_mr_size, page_size_cap;
    field_value max_qp, max_qp_wr, max_sge, max_qp_rd_atom, max_qp_init_rd_atom;
    field_value max_cq, max_cqe, max_mr, max_mw, max_pd, max_ah;
    field_value max_srq, max_srq_wr, max_srq_sge, max_mcast_grp, max_pkeys, max_dm_size;
    field_value odp_general_caps, rc_odp_caps, uc_odp_caps, ud_odp_caps, xrc_odp_caps;
    field_value driver;           /* not the decoder's to fill */
    field_value num_comp_vectors; /* from get_context and query_context */
    /* From whichever call shows them. dc_odp_caps is in verbs bit order. */
    field_value dc_odp_caps, cqe_comp_max_num, cqe_comp_formats, vector_calc;
    /* The limits that some drivers give their own library, which are the ones that they apply. */
    field_value max_sq_wr, max_rq_wr, max_sq_sge, max_rq_sge;
    field_value max_inline_data, max_wide_inline_data; /* efa has two sizes of request */
    field_value max_sq_desc_sz, max_rq_desc_sz, max_send_wqebb;
} verbs_device_caps;

/* The answer to query_port. */
typedef struct {
    field_value state, phys_state, link_layer, flags, max_mtu, active_mtu;
    field_value lid, lmc, sm_lid, gid_tbl_len, pkey_tbl_len;
    field_value active_width, active_speed, active_speed_ex;
} verbs_port_caps;

/* One struct ib_uverbs_gid_entry. */
typedef struct {
    field_value port_num, gid_index, gid_type;
    uint8_t gid[VERBS_GID_LENGTH];
} verbs_gid;

/* The primary address of modify_qp or query_qp, or the address of create_ah. */
typedef struct {
    field_value is_global, port_num, sgid_index, dlid;
    field_value sl, traffic_class, hop_limit, flow_label;
    bool has_dgid;
    uint8_t dgid[VERBS_GID_LENGTH];
} verbs_address;

/* One end of an rdma_cm connection. */
typedef struct {
    uint16_t family;              /* FAMILY_UNSPECIFIED when the call has no such address */
    uint16_t port;                /* 0 for FAMILY_IB */
    uint8_t ip[VERBS_GID_LENGTH]; /* as a GID, so IPv4 is ::ffff:192.0.2.1 */
} verbs_socket_address;

typedef struct {
    /* The record's envelope. Strings may be NULL, and need only last for this packet. */
    const char *name; /* as in uverbs.verb */
    /* For the errors report: "qp=0x11 INIT→RTR mtu=1024". Set with the Info column. */
    const char *arguments;
    const char *host, *device_name, *program, *driver_name;
    const char *caller; /* where the program made the call: "connect_qp (app.c:88)" */
    uint32_t driver, pid, tid;
    uint64_t process, context, call, duration;
    int32_t error;
    int64_t result;
    bool unfinished, filtered; /* RECORD_UNFINISHED, RECORD_FILTERED */
    bool rdma_cm;              /* RECORD_CM */
    bool by_write;             /* RECORD_WRITE or RECORD_CM, not an ioctl */
    bool incomplete;           /* cut short or malformed */
    bool bad_pointer;          /* some section has RECORD_SECTION_FAULT */
    /* An mlx5 firmware query that libraries do without when it fails. */
    bool firmware_query;
    struct {
        field_value limit, pinned, flags, page_size;
    } memlock;

    verbs_verb verb;
    verbs_type subject; /* what VERB_CREATE makes or VERB_DESTROY destroys */

    /* Each handle that the call names or returns. handle[VERBS_CQ] is create_qp's send CQ. The
     * ID in an rdma_cm event goes in handle[VERBS_CM_ID]. Only those that the kernel
     * reads: write() commands have room for more. */
    field_value handle[VERBS_TYPE_COUNT];
    field_value recv_cq;
    field_value user_handle; /* of a new object; for an asynchronous event, its element */
    /* More handles of one kind: the WQs of an indirection table. */
    verbs_type list_type;
    const uint32_t *list;
    unsigned list_length;

    field_value port_num;  /* query_port, query_gid_entry, modify_qp */
    field_value gid_index; /* query_gid_entry */
    verbs_device_caps device;
    verbs_port_caps port;
    const verbs_gid *gids; /* the entries that query_gid_entry or query_gid_table returned */
    unsigned gid_count;
    verbs_address address;

    /* Sizes are those asked for, not those granted. */
    struct {
        field_value start, length, iova, access_flags; /* iova is also called hca_va */
        field_value rereg_flags;
        field_value fd;         /* of a DMA-BUF */
        field_value lkey, rkey; /* absent when the keys were redacted; rkey is a window's too */
    } mr;
    struct {
        field_value cqe, comp_vector;
    } cq;
    struct {
        field_value max_wr, max_sge, attr_mask;
        field_value srq_type; /* create_xsrq and the ioctl */
    } srq;
    struct {
        field_value qpn; /* the answer of create_qp and open_qp */
        field_value qp_type, max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data;
        field_value is_srq, comp_mask; /* write() forms only */
        field_value attr_mask, cur_qp_state, path_mtu, pkey_index, qkey;
        /* modify_qp has those that its mask names. query_qp has all, whatever it asked for. */
        field_value dest_qp_num, rq_psn, sq_psn, access_flags;
        field_value timeout, retry_cnt, rnr_retry, min_rnr_timer;
        field_value max_rd_atomic, max_dest_rd_atomic;
        field_value qp_state; /* asked for by modify_qp, or the answer of query_qp */
    } qp;
    struct {
        bool has_gid;
        uint8_t gid[VERBS_GID_LENGTH];
    } mcast;
    struct {
        field_value event, status; /* get_event; the status as its 32 unsigned bits */
        field_value port_space;    /* create_id */
        /* The conn_param of connect and accept, which is this end's, or of an event, which is
         * the peer's. */
        field_value qp_num, srq, responder_resources, initiator_depth;
        field_value retry_count, rnr_retry_count, private_data_len;
        /* What bind and resolve ask for, or what a query answers. */
        verbs_socket_address source, destination;
        field_value node_guid, port_num;
        bool has_path;
        uint8_t sgid[VERBS_GID_LENGTH], dgid[VERBS_GID_LENGTH];
        const char *address; /* bind's own or resolve's destination: "192.0.2.1:7174" */
    } cm;
    /* mlx5's firmware commands. Those that make or move a QP, a CQ or a key also fill the members
     * of the verb that does the same. They name other objects by number, not by handle. */
    struct {
        field_value opcode, status, syndrome;
        const char *command, *status_name; /* "INIT2RTR_QP" and "Bad parameter" */
        field_value number;                /* of what any mlx5 call made */
        field_value pd, send_cq, recv_cq, srq, umem;
    } devx;
    field_value async_event; /* event_type */
    verbs_library library;
} verbs_call;

/* What earlier frames tell about a call, for its Info column. */
typedef struct {
    field_value qpn;      /* of the QP that the call is about */
    field_value qp_state; /* of that QP, before the call */
    bool routine;         /* it failed, as it does in any healthy program */
} verbs_known;

#endif
