/* Mistakes in making, connecting and destroying queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <arpa/inet.h>
#include <errno.h>
#include <signal.h>

#include "mistakes.h"

#define TO_INIT (IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS)
#define TO_RTR                                                                                     \
    (IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |                \
     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define TO_RTS                                                                                     \
    (IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |         \
     IBV_QP_MAX_QP_RD_ATOMIC)
#define QUEUE_DEPTH 16

static struct ibv_qp_init_attr qp_request(struct setup *setup, enum ibv_qp_type type)
{
    return (struct ibv_qp_init_attr){
        .send_cq = setup->cq,
        .recv_cq = setup->cq,
        .cap = {QUEUE_DEPTH, QUEUE_DEPTH, 1, 1, 0},
        .qp_type = type,
    };
}

/* A QP with the attributes that would connect it to itself. */
struct loop {
    struct ibv_qp *qp;
    struct ibv_qp_attr attr;
};

static int move(struct loop *loop, enum ibv_qp_state state, int mask)
{
    loop->attr.qp_state = state;
    return ibv_modify_qp(loop->qp, &loop->attr, mask);
}

static struct loop loop_in(struct setup *setup, enum ibv_qp_type type, enum ibv_qp_state state)
{
    struct ibv_qp_init_attr request = qp_request(setup, type);
    struct loop loop = {.qp = ibv_create_qp(setup->pd, &request)};
    REQUIRE(loop.qp != NULL);
    loop.attr = (struct ibv_qp_attr){
        .port_num = 1,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = loop.qp->qp_num,
        .ah_attr = {.is_global = 1, .port_num = 1, .grh = {.sgid_index = 1, .hop_limit = 1}},
        .timeout = 14,
        .retry_cnt = 7,
    };
    struct ibv_gid_entry gids[4];
    REQUIRE(ibv_query_gid_table(setup->context, gids, 4, 0) >= 2);
    loop.attr.ah_attr.grh.dgid = gids[1].gid;
    REQUIRE(state < IBV_QPS_INIT || move(&loop, IBV_QPS_INIT, TO_INIT) == 0);
    REQUIRE(state < IBV_QPS_RTR || move(&loop, IBV_QPS_RTR, TO_RTR) == 0);
    REQUIRE(state < IBV_QPS_RTS || move(&loop, IBV_QPS_RTS, TO_RTS) == 0);
    return loop;
}

static int big_cq(struct setup *setup)
{
    return ibv_create_cq(setup->context, 65536, NULL, NULL, 0) ? 0 : errno;
}

static int many_sge(struct setup *setup)
{
    struct ibv_qp_init_attr request = qp_request(setup, IBV_QPT_RC);
    request.cap.max_send_sge = 64;
    return ibv_create_qp(setup->pd, &request) ? 0 : errno;
}

static int big_srq(struct setup *setup)
{
    struct ibv_srq_init_attr request = {.attr = {.max_wr = 1U << 24, .max_sge = 1}};
    return ibv_create_srq(setup->pd, &request) ? 0 : errno;
}

static int big_inline(struct setup *setup)
{
    struct ibv_qp_init_attr request = qp_request(setup, IBV_QPT_RC);
    request.cap.max_inline_data = 4096;
    return ibv_create_qp(setup->pd, &request) ? 0 : errno;
}

static int raw_packet(struct setup *setup)
{
    struct ibv_qp_init_attr request = qp_request(setup, IBV_QPT_RAW_PACKET);
    return ibv_create_qp(setup->pd, &request) ? 0 : errno;
}

static int skip_init(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_RESET);
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

static int reconnect(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_RTS);
    return move(&loop, IBV_QPS_INIT, TO_INIT);
}

static int missing_attr(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    return move(&loop, IBV_QPS_RTR, TO_RTR & ~IBV_QP_MIN_RNR_TIMER);
}

static int rc_mask_on_uc(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_UC, IBV_QPS_INIT);
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

static int no_grh(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    loop.attr.ah_attr = (struct ibv_ah_attr){.dlid = setup->port.lid, .port_num = 1};
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

static int ah_no_grh(struct setup *setup)
{
    return ibv_create_ah(setup->pd, &(struct ibv_ah_attr){.port_num = 1}) ? 0 : errno;
}

static int empty_gid(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    loop.attr.ah_attr.grh.sgid_index = 3;
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

static int port_zero(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    loop.attr.ah_attr.port_num = 0;
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

/* GID 0 is the link-local one. */
static int no_route(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    loop.attr.ah_attr.grh.sgid_index = 0;
    REQUIRE(inet_pton(AF_INET6, "2001:db8::7", loop.attr.ah_attr.grh.dgid.raw) == 1);
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

static int gid_family(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    loop.attr.ah_attr.grh.sgid_index = 0;
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

/* The kernel accepts this; the first full packet is what fails. */
static int big_mtu(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    loop.attr.path_mtu = IBV_MTU_4096;
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

static int many_reads(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_RTR);
    loop.attr.max_rd_atomic = 255;
    return move(&loop, IBV_QPS_RTS, TO_RTS);
}

static int cq_busy(struct setup *setup)
{
    loop_in(setup, IBV_QPT_RC, IBV_QPS_RESET);
    loop_in(setup, IBV_QPT_UD, IBV_QPS_RESET);
    return ibv_destroy_cq(setup->cq);
}

static int still_attached(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_UD, IBV_QPS_RESET);
    union ibv_gid group;
    REQUIRE(inet_pton(AF_INET6, "ff0e::1:2", group.raw) == 1);
    REQUIRE(ibv_attach_mcast(loop.qp, &group, 0xc001) == 0);
    return ibv_destroy_qp(loop.qp);
}

static int cq_overrun(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_RTS);
    struct ibv_send_wr write = {.opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED};
    struct ibv_send_wr *refused;
    for (int i = 0; i <= setup->cq->cqe; i++)
        REQUIRE(ibv_post_send(loop.qp, &write, &refused) == 0);
    struct ibv_async_event event;
    REQUIRE(ibv_get_async_event(setup->context, &event) == 0);
    REQUIRE(event.event_type == IBV_EVENT_CQ_ERR);
    return 0;
}

static int thousand_sges(struct setup *setup)
{
    struct ibv_qp_init_attr request = qp_request(setup, IBV_QPT_RC);
    request.cap.max_send_sge = 1000;
    return ibv_create_qp(setup->pd, &request) ? 0 : errno;
}

static int empty_cq(struct setup *setup)
{
    return ibv_create_cq(setup->context, 0, NULL, NULL, 0) ? 0 : errno;
}

/* The third CQ gets a handle that the first context has not used. */
static int other_context(struct setup *setup)
{
    struct ibv_context *other = ibv_open_device(setup->context->device);
    struct ibv_qp_init_attr request = qp_request(setup, IBV_QPT_RC);
    for (int i = 0; other && i < 3; i++)
        request.send_cq = ibv_create_cq(other, 1, NULL, NULL, 0);
    REQUIRE(other && request.send_cq);
    return ibv_create_qp(setup->pd, &request) ? 0 : errno;
}

static int alternate_path(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    loop.attr.alt_ah_attr = loop.attr.ah_attr;
    loop.attr.alt_port_num = 1;
    return move(&loop, IBV_QPS_RTR, TO_RTR | IBV_QP_ALT_PATH);
}

static int high_qkey(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_UD, IBV_QPS_RESET);
    loop.attr.qkey = 0x80010000;
    return move(&loop, IBV_QPS_INIT, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
}

static int early_send(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_RTR);
    struct ibv_send_wr *refused;
    return ibv_post_send(loop.qp, &(struct ibv_send_wr){.opcode = IBV_WR_SEND}, &refused);
}

static int full_queue(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    struct ibv_recv_wr *refused;
    int error = 0;
    while (!error)
        error = ibv_post_recv(loop.qp, &(struct ibv_recv_wr){0}, &refused);
    return error;
}

/* It stops with its GID in hand, so that the lab can change the host under it. */
static int stale_address(struct setup *setup)
{
    struct loop loop = loop_in(setup, IBV_QPT_RC, IBV_QPS_INIT);
    raise(SIGSTOP);
    return move(&loop, IBV_QPS_RTR, TO_RTR);
}

const struct mistake queue_mistakes[] = {
    {"blind_sges", thousand_sges},
    {"blind_grh", no_grh},
    {"empty_cq", empty_cq},
    {"other_context", other_context},
    {"alternate_path", alternate_path},
    {"high_qkey", high_qkey},
    {"early_send", early_send},
    {"full_queue", full_queue},
    {"gid_moved", stale_address},
    {"port_down", stale_address},
    {"big_cq", big_cq},
    {"many_sge", many_sge},
    {"big_srq", big_srq},
    {"big_inline", big_inline},
    {"raw_packet", raw_packet},
    {"skip_init", skip_init},
    {"reconnect", reconnect},
    {"missing_attr", missing_attr},
    {"rc_mask_on_uc", rc_mask_on_uc},
    {"no_grh", no_grh},
    {"ah_no_grh", ah_no_grh},
    {"empty_gid", empty_gid},
    {"port_zero", port_zero},
    {"no_route", no_route},
    {"gid_family", gid_family},
    {"big_mtu", big_mtu},
    {"many_reads", many_reads},
    {"cq_busy", cq_busy},
    {"still_attached", still_attached},
    {"cq_overrun", cq_overrun},
    {NULL, NULL},
};
