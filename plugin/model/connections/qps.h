/* The QPs that calls and snapshots show: how each was set up, how it failed, and how it ended.
 *
 * All of it lasts as long as the file, and changes only on the first pass. Members named `in` or
 * `..._in` are frame numbers, with 0 for "not in this capture".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_QPS_H
#define RDMASHARK_QPS_H

#include "model/hosts/host_states.h"
#include "model/objects/objects.h"
#include "streams.h"

/* Adapters keep the low 24 bits of a QP number or a PSN, whatever the program gives. */
#define LOW_24_BITS(number) ((number)&0xffffffU)
/* How many QPs or regions that had one number are looked through, latest first. */
#define MAX_REUSES 16

typedef struct {
    uint64_t address;
    uint32_t length, key;
} memory_range;

/* What is known of a work request. */
typedef struct {
    rdma_operation operation;
    bool ambiguous; /* another request with its wr_id may be the one that failed */
    bool has_remote;
    memory_range remote;
    bool has_length;
    uint64_t length; /* of the whole message, or of the whole receive */
    const memory_range *local;
    unsigned local_count;
} work_request;

typedef struct {
    uint32_t in, status, vendor_error;
    const char *caller;
    work_request request;
} failed_completion;

typedef enum {
    ENDED_NOT,
    ENDED_DESTROYED,
    ENDED_RESET,
    ENDED_MOVED_TO_ERROR, /* by its program */
    ENDED_DISCONNECTED,   /* through rdma_cm, by either end */
    ENDED_UNCONNECTED,    /* rdma_cm's request was rejected, or failed */
    ENDED_DEVICE_CLOSED,
} qp_ending_kind;

typedef struct {
    qp_ending_kind how;
    uint32_t in;
    const char *caller;
} qp_ending;

/* A QP that is reset and connected again is a new one of these each time. */
typedef struct recorded_qp {
    uint32_t index; /* in the model's list */
    const verbs_process *process;
    const verbs_device *device;
    const verbs_context *context; /* NULL for a QP that no call made */
    const verbs_object *pd;
    const struct recorded_qp *earlier; /* the one before it with its number on its adapter */
    uint32_t qpn; /* QPN_UNKNOWN for one that only a completion without a number shows */
    uint32_t first_in;
    uint32_t created_in; /* before any reset */
    verbs_fact state;    /* the last that it was given before it was ended */
    verbs_fact type, port, pkey_index, access;
    verbs_fact dest_qpn, path_mtu, rq_psn, sq_psn, max_rd_atomic, max_dest_rd_atomic;
    verbs_fact timeout, retry_cnt, rnr_retry, min_rnr_timer;

    /* Where it is, and where it sends, as packets show them. */
    end_address own, destination;
    verbs_fact sgid_index, gid_type, prefix_length;

    uint32_t rtr_in, rts_in;
    const char *init_caller, *rtr_caller, *rts_caller;
    bool listed;  /* only a snapshot shows it, so nothing is known of its past */
    bool watched; /* the recorder would have seen its completions fail */
    bool by_devx;
    bool by_rdma_cm;      /* the kernel chose its attributes */
    bool moved_by_kernel; /* as under iWARP, so calls do not show its states */

    const failed_completion *failure; /* the first that was not a flush */
    verbs_fact error_event;           /* the first asynchronous error */
    uint32_t seen_in_error_in;        /* a query or a snapshot, before its program ended it */
    uint32_t flushed_in;
    qp_ending ending;    /* the first thing that took it out of service */
    int64_t ending_took; /* that call's duration; its frame has the time at which it returned */

    connection_end *end;      /* NULL until it has a destination */
    struct recorded_qp *peer; /* set when two QPs name each other exactly */
    struct recorded_qp *next_waiting;
} recorded_qp;

/* A program's asynchronous event for a port that went down. */
typedef struct {
    const verbs_device *device;
    uint32_t port, in;
} port_error;

typedef struct qp_model {
    connection_model *connections;
    host_model *hosts;
    const host_state_model *states;
    wmem_allocator_t *scope;
    wmem_array_t *qps;       /* of recorded_qp * */
    keymap *by_number;       /* device, QP number: the latest */
    wmem_array_t *by_object; /* by the life of a verbs_object: the latest, or NULL */
    keymap *by_cq;   /* the life of a CQ: its one QP's object, or the CQ itself when it has more */
    keymap *waiting; /* QPs whose peers have not come yet */
    keymap *cm_ids;  /* the life of a verbs_object */
    keymap *proposing;         /* process, thread: the ID whose attributes it asked for last */
    keymap *by_sockets;        /* the addresses and ports of an rdma_cm connection */
    keymap *closed;            /* context: the frame that closed it */
    wmem_map_t *callers;       /* each text once */
    wmem_array_t *frames;      /* the QP that each frame is about, in order */
    wmem_array_t *port_errors; /* of port_error */
    struct region_model *regions;
} qp_model;

/* Its `hosts` and `states` must be set before it takes anything in. */
qp_model *qp_model_new(connection_model *connections);

/* Takes in a call that the object model has applied. */
void qps_learn(qp_model *model, const verbs_step *step);
/* Takes in a failed completion, and returns its QP. qps_learn() calls it. */
recorded_qp *qps_complete(qp_model *model, const verbs_step *step);
/* Takes in a QP that a snapshot lists. */
void qps_list(qp_model *model, const live_qp *listed);
/* The QP that the frame is about, or NULL. */
const recorded_qp *qps_in_frame(const qp_model *model, uint32_t frame);
/* Says that the frame, which must be the latest, is about this QP. */
void qps_link_frame(qp_model *model, uint32_t frame, const recorded_qp *qp);

/* For what has no handle, such as the kernel's own QPs: find or add the QP by its number, and
 * describe each change as modify_qp would. */
recorded_qp *qps_find(const qp_model *model, const verbs_device *device, uint32_t qpn);
recorded_qp *qps_add(qp_model *model, const verbs_process *process, const verbs_device *device,
                     uint32_t qpn, uint32_t now);
/* Reads the call's `qp`, `address`, `port_num` and `caller`. `qp->own` comes from the port's LID
 * or GID table, and stays as it is where those are not known. Returns the QP as it goes on, which a
 * reset makes anew. */
recorded_qp *qps_modify(qp_model *model, recorded_qp *qp, const verbs_call *call, uint32_t now);
void qps_end(qp_model *model, recorded_qp *qp, qp_ending_kind how, const char *caller,
             uint32_t now);

/* Puts a QP that has got its destination in a stream, with its peer if that has come. */
void qps_enter_stream(qp_model *model, recorded_qp *qp, uint32_t now);
/* Makes two QPs each other's peers, in one stream. `a` must have an end. */
void qps_pair(recorded_qp *a, recorded_qp *b);

/* A copy that lasts as long as the model; NULL for NULL. */
const char *qps_keep_caller(qp_model *model, const char *caller);

unsigned qps_count(const qp_model *model);
const recorded_qp *qps_at(const qp_model *model, unsigned index);
/* Its own ending, or else the closing of its device. */
qp_ending qp_ending_of(const qp_model *model, const recorded_qp *qp);
connection_transport qp_transport(const recorded_qp *qp);

#endif
