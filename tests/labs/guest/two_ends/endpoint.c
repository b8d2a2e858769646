/* One end of a connection, set up as a program would, but for the scenario's one mistake.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "scenario.h"

#include <byteswap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PORT 1
#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC)

static _Alignas(4096) char memory[2 * REGION_SIZE];

void require(bool succeeded, const char *what)
{
    if (!succeeded) {
        perror(what);
        exit(2);
    }
}

static bool requester_has(const endpoint *end, fault mistake)
{
    return end->is_requester && end->mistake == mistake;
}

static bool responder_has(const endpoint *end, fault mistake)
{
    return !end->is_requester && end->mistake == mistake;
}

static struct ibv_context *open_device(const char *name)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = NULL;

    for (int i = 0; devices && devices[i] && !context; i++) {
        if (strcmp(ibv_get_device_name(devices[i]), name) == 0)
            context = ibv_open_device(devices[i]);
    }
    require(context, name);
    ibv_free_device_list(devices);
    return context;
}

static void register_memory(endpoint *end)
{
    bool other_pd = requester_has(end, OTHER_PD_LKEY) || responder_has(end, OTHER_PD_RKEY);
    int access = IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS;

    if (responder_has(end, NO_REMOTE_WRITE))
        access &= ~IBV_ACCESS_REMOTE_WRITE;
    if (requester_has(end, NO_LOCAL_WRITE) || responder_has(end, READ_ONLY_RECEIVE))
        access = 0;
    end->mr =
        ibv_reg_mr(other_pd ? ibv_alloc_pd(end->context) : end->pd, memory, REGION_SIZE, access);
    require(end->mr, "ibv_reg_mr");
    end->own.rkey = end->mr->rkey;
    end->own.address = (uintptr_t)memory;
}

void open_endpoint(endpoint *end, const char *device)
{
    end->context = open_device(device);
    end->pd = ibv_alloc_pd(end->context);
    end->cq = ibv_create_cq(end->context, 16, NULL, NULL, 0);
    require(end->pd && end->cq, "ibv_alloc_pd and ibv_create_cq");
    register_memory(end);

    struct ibv_qp_init_attr attributes = {
        .send_cq = end->cq,
        .recv_cq = end->cq,
        .cap = {.max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1},
        .qp_type = responder_has(end, PEER_IS_UC) ? IBV_QPT_UC : IBV_QPT_RC};
    end->qp = ibv_create_qp(end->pd, &attributes);
    require(end->qp, "ibv_create_qp");
    require(!ibv_query_gid(end->context, PORT, end->gid_index, &end->own.gid), "ibv_query_gid");
    end->own.qpn = end->qp->qp_num;
    end->own.psn = end->is_requester ? 0x1000 : 0x2000;
    init_qp(end);

    greeting own = end->own;
    require(write(end->socket, &own, sizeof own) == sizeof own, "write");
    require(read(end->socket, &end->peer, sizeof end->peer) == sizeof end->peer, "read");
}

void init_qp(endpoint *end)
{
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_INIT,
        .port_num = PORT,
        .qp_access_flags = responder_has(end, PEER_ALLOWS_NO_ACCESS) ? 0 : REMOTE_ACCESS};

    require(!ibv_modify_qp(end->qp, &attributes,
                           IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
            "to INIT");
}

void connect_qp(endpoint *end)
{
    bool reliable = end->qp->qp_type == IBV_QPT_RC;
    struct ibv_qp_attr attributes = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = requester_has(end, LARGER_MTU) ? IBV_MTU_1024 : IBV_MTU_512,
        .dest_qp_num = end->peer.qpn + (requester_has(end, WRONG_QPN) ? 100 : 0),
        .rq_psn = end->peer.psn,
        .sq_psn = end->own.psn + (requester_has(end, WRONG_PSN) ? 0x500 : 0),
        .max_dest_rd_atomic = !responder_has(end, PEER_ACCEPTS_NO_READS),
        .max_rd_atomic = 1,
        .min_rnr_timer = end->mistake == LATE_RECEIVE ? 0 : 12,
        .rnr_retry = end->mistake == NO_RECEIVE ? 2 : 7,
        /* Soft-RoCE takes 7 retries as endless. */
        .retry_cnt = 2,
        .timeout = 14,
        .ah_attr = {.grh = {end->peer.gid, .sgid_index = end->gid_index, .hop_limit = 64},
                    .is_global = 1,
                    .port_num = PORT}};

    if (requester_has(end, SWAPPED_QPN))
        attributes.dest_qp_num = bswap_32(attributes.dest_qp_num);
    if (requester_has(end, WRONG_GID))
        attributes.ah_attr.grh.dgid.raw[15] += 76;
    require(!ibv_modify_qp(end->qp, &attributes,
                           IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                               IBV_QP_RQ_PSN |
                               (reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0)),
            "to RTR");
    attributes.qp_state = IBV_QPS_RTS;
    require(!ibv_modify_qp(end->qp, &attributes,
                           IBV_QP_STATE | IBV_QP_SQ_PSN |
                               (reliable ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                               IBV_QP_MAX_QP_RD_ATOMIC
                                         : 0)),
            "to RTS");
}

void move_qp(endpoint *end, enum ibv_qp_state state)
{
    require(!ibv_modify_qp(end->qp, &(struct ibv_qp_attr){.qp_state = state}, IBV_QP_STATE),
            "ibv_modify_qp");
}

void meet(const endpoint *end)
{
    char byte = 0;

    require(write(end->socket, &byte, 1) == 1 && read(end->socket, &byte, 1) == 1, "meet");
}

void post_receive(const endpoint *end)
{
    struct ibv_sge buffer = {(uintptr_t)memory, end->mistake == SHORT_RECEIVE ? 100 : MESSAGE_SIZE,
                             end->mr->lkey};
    struct ibv_recv_wr request = {.wr_id = 2, .sg_list = &buffer, .num_sge = 1}, *refused;

    require(!ibv_post_recv(end->qp, &request, &refused), "ibv_post_recv");
}

void post_request(const endpoint *end, enum ibv_wr_opcode opcode)
{
    struct ibv_sge buffer = {(uintptr_t)memory, MESSAGE_SIZE, end->mr->lkey};
    struct ibv_send_wr request = {.wr_id = 1,
                                  .sg_list = &buffer,
                                  .num_sge = 1,
                                  .opcode = opcode,
                                  .send_flags = IBV_SEND_SIGNALED,
                                  .wr.rdma = {end->peer.address, end->peer.rkey}},
                       *refused;

    if (end->mistake == UNKNOWN_RKEY)
        request.wr.rdma.rkey += 0x70000;
    if (end->mistake == SWAPPED_RKEY)
        request.wr.rdma.rkey = bswap_32(request.wr.rdma.rkey);
    if (end->mistake == BEYOND_REMOTE_REGION)
        request.wr.rdma.remote_addr += REGION_SIZE - 96;
    if (end->mistake == UNKNOWN_LKEY)
        buffer.lkey += 0x70000;
    if (end->mistake == BEYOND_LOCAL_REGION)
        buffer.addr += REGION_SIZE - 96;
    require(!ibv_post_send(end->qp, &request, &refused), "ibv_post_send");
}
