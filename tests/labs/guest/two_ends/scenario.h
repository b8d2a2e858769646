/* One way in which a connection between two processes goes wrong, or does not.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <infiniband/verbs.h>
#include <stdbool.h>

typedef enum {
    NO_FAULT,
    /* The requester's view of its peer */
    WRONG_QPN,
    SWAPPED_QPN,
    WRONG_PSN,
    WRONG_GID,
    LARGER_MTU,
    /* The responder's QP */
    PEER_IS_UC,
    PEER_STAYS_IN_INIT,
    PEER_CONNECTS_LATE,
    PEER_ALLOWS_NO_ACCESS,
    PEER_ACCEPTS_NO_READS,
    /* What happens after a first request has succeeded */
    PEER_EXITS,
    PEER_IS_KILLED,
    PEER_DESTROYS_QP,
    COMMAND_RUNS,
    BOTH_RECONNECT,
    /* The responder's receive */
    NO_RECEIVE,
    LATE_RECEIVE,
    SHORT_RECEIVE,
    READ_ONLY_RECEIVE,
    /* The responder's memory */
    UNKNOWN_RKEY,
    SWAPPED_RKEY,
    DEREGISTERED_RKEY,
    OTHER_PD_RKEY,
    BEYOND_REMOTE_REGION,
    NO_REMOTE_WRITE,
    /* The requester's memory */
    UNKNOWN_LKEY,
    OTHER_PD_LKEY,
    BEYOND_LOCAL_REGION,
    NO_LOCAL_WRITE,
} fault;

typedef struct {
    const char *name;
    fault mistake;
    enum ibv_wr_opcode opcode;
} scenario;

/* What the two processes tell each other. */
typedef struct {
    union ibv_gid gid;
    uint32_t qpn, psn, rkey;
    uint64_t address;
} greeting;

#define REGION_SIZE 8192
#define MESSAGE_SIZE 4096

typedef struct {
    fault mistake;
    bool is_requester;
    int socket;
    uint8_t gid_index;
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_mr *mr;
    struct ibv_cq *cq;
    struct ibv_qp *qp;
    greeting own, peer;
} endpoint;

/* Each of these ends the process when a call fails. */
void require(bool succeeded, const char *what);
void open_endpoint(endpoint *end, const char *device);
void init_qp(endpoint *end);
void connect_qp(endpoint *end);
void move_qp(endpoint *end, enum ibv_qp_state state);
/* Returns when the other process has called it too. */
void meet(const endpoint *end);
void post_receive(const endpoint *end);
void post_request(const endpoint *end, enum ibv_wr_opcode opcode);

#endif
