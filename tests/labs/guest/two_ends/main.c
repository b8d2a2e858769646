/* Two processes connect a pair of QPs, with one mistake, and one sends the other a request.
 *
 *     two-ends SCENARIO [DEVICE GID_INDEX PEER_DEVICE PEER_GID_INDEX [COMMAND]]
 *     two-ends --list
 *
 * It prints the two QP numbers and the request's status, and exits 1 when the request failed.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "scenario.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLISECOND 1000

static const scenario scenarios[] = {
    {"send", NO_FAULT, IBV_WR_SEND},
    {"write", NO_FAULT, IBV_WR_RDMA_WRITE},
    {"reconnect", BOTH_RECONNECT, IBV_WR_RDMA_READ},
    {"wrong_qpn", WRONG_QPN, IBV_WR_SEND},
    {"swapped_qpn", SWAPPED_QPN, IBV_WR_SEND},
    {"wrong_psn", WRONG_PSN, IBV_WR_SEND},
    {"wrong_gid", WRONG_GID, IBV_WR_SEND},
    {"larger_mtu", LARGER_MTU, IBV_WR_RDMA_WRITE},
    {"peer_is_uc", PEER_IS_UC, IBV_WR_SEND},
    {"peer_in_init", PEER_STAYS_IN_INIT, IBV_WR_SEND},
    {"peer_late", PEER_CONNECTS_LATE, IBV_WR_SEND},
    {"no_qp_access", PEER_ALLOWS_NO_ACCESS, IBV_WR_RDMA_WRITE},
    {"unused_qp_access", PEER_ALLOWS_NO_ACCESS, IBV_WR_SEND},
    {"no_reads", PEER_ACCEPTS_NO_READS, IBV_WR_RDMA_READ},
    {"unused_reads", PEER_ACCEPTS_NO_READS, IBV_WR_SEND},
    {"peer_exits", PEER_EXITS, IBV_WR_RDMA_WRITE},
    {"peer_killed", PEER_IS_KILLED, IBV_WR_RDMA_WRITE},
    {"peer_destroys_qp", PEER_DESTROYS_QP, IBV_WR_RDMA_WRITE},
    {"command", COMMAND_RUNS, IBV_WR_RDMA_WRITE},
    {"no_receive", NO_RECEIVE, IBV_WR_SEND},
    {"late_receive", LATE_RECEIVE, IBV_WR_SEND},
    {"short_receive", SHORT_RECEIVE, IBV_WR_SEND},
    {"read_only_receive", READ_ONLY_RECEIVE, IBV_WR_SEND},
    {"unknown_rkey", UNKNOWN_RKEY, IBV_WR_RDMA_WRITE},
    {"swapped_rkey", SWAPPED_RKEY, IBV_WR_RDMA_WRITE},
    {"deregistered_rkey", DEREGISTERED_RKEY, IBV_WR_RDMA_READ},
    {"other_pd_rkey", OTHER_PD_RKEY, IBV_WR_RDMA_WRITE},
    {"beyond_remote", BEYOND_REMOTE_REGION, IBV_WR_RDMA_WRITE},
    {"no_remote_write", NO_REMOTE_WRITE, IBV_WR_RDMA_WRITE},
    {"unknown_lkey", UNKNOWN_LKEY, IBV_WR_SEND},
    {"other_pd_lkey", OTHER_PD_LKEY, IBV_WR_SEND},
    {"beyond_local", BEYOND_LOCAL_REGION, IBV_WR_SEND},
    {"no_local_write", NO_LOCAL_WRITE, IBV_WR_RDMA_READ},
};

static bool works_at_first(fault mistake)
{
    return mistake >= PEER_EXITS && mistake <= BOTH_RECONNECT;
}

static void reconnect(endpoint *end)
{
    move_qp(end, IBV_QPS_RESET);
    end->own.psn += 0x100;
    end->peer.psn += 0x100;
    init_qp(end);
    connect_qp(end);
}

/* As programs do, it flushes what is still posted before it destroys the QP. */
static void close_endpoint(endpoint *end)
{
    struct ibv_wc completions[4];

    if (end->qp) {
        move_qp(end, IBV_QPS_ERR);
        ibv_poll_cq(end->cq, 4, completions);
        ibv_destroy_qp(end->qp);
    }
    ibv_close_device(end->context);
}

static void respond(endpoint *end)
{
    fault mistake = end->mistake;
    struct ibv_wc completion;

    if (mistake != PEER_STAYS_IN_INIT && mistake != PEER_CONNECTS_LATE)
        connect_qp(end);
    if (mistake != NO_RECEIVE && mistake != LATE_RECEIVE)
        post_receive(end);
    if (mistake == DEREGISTERED_RKEY)
        ibv_dereg_mr(end->mr);
    meet(end);

    if (works_at_first(mistake)) {
        meet(end);
        if (mistake == PEER_EXITS)
            exit(3);
        if (mistake == PEER_IS_KILLED)
            raise(SIGKILL);
        if (mistake == PEER_DESTROYS_QP && !ibv_destroy_qp(end->qp))
            end->qp = NULL;
        if (mistake == BOTH_RECONNECT)
            reconnect(end);
        meet(end);
    }
    if (mistake == LATE_RECEIVE) {
        meet(end);
        usleep(200 * MILLISECOND);
        post_receive(end);
    }

    meet(end);
    if (mistake == PEER_CONNECTS_LATE)
        connect_qp(end);
    ibv_poll_cq(end->cq, 1, &completion);
    close_endpoint(end);
}

static enum ibv_wc_status await_completion(const endpoint *end)
{
    struct ibv_wc completion;

    while (ibv_poll_cq(end->cq, 1, &completion) < 1)
        usleep(MILLISECOND);
    return completion.status;
}

static enum ibv_wc_status request(endpoint *end, enum ibv_wr_opcode opcode, const char *command)
{
    fault mistake = end->mistake;
    bool peer_ends = mistake == PEER_EXITS || mistake == PEER_IS_KILLED;

    connect_qp(end);
    meet(end);

    if (works_at_first(mistake)) {
        post_request(end, opcode);
        require(await_completion(end) == IBV_WC_SUCCESS, "the first request");
        meet(end);
        if (mistake == COMMAND_RUNS)
            require(system(command) == 0, command); /* NOLINT(cert-env33-c): the test's own */
        if (mistake == BOTH_RECONNECT)
            reconnect(end);
        if (peer_ends)
            wait(NULL);
        else
            meet(end);
    }
    post_request(end, opcode);
    if (mistake == LATE_RECEIVE)
        meet(end);

    enum ibv_wc_status status = await_completion(end);
    if (!peer_ends)
        meet(end);
    wait(NULL);
    close_endpoint(end);
    return status;
}

static const scenario *scenario_named(const char *name)
{
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(scenarios[i].name, name) == 0)
            return &scenarios[i];
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const scenario *chosen = argc > 1 ? scenario_named(argv[1]) : NULL;
    int sockets[2];

    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
            puts(scenarios[i].name);
        return 0;
    }
    if (!chosen) {
        fputs("usage: two-ends SCENARIO [DEVICE GID_INDEX DEVICE GID_INDEX [COMMAND]]\n", stderr);
        return 2;
    }
    require(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), "socketpair");

    pid_t child = fork();
    require(child >= 0, "fork");

    int device_at = child ? 2 : 4;
    endpoint end = {chosen->mistake, .is_requester = child, .socket = sockets[!child],
                    .gid_index = argc > 5 ? (uint8_t)strtoul(argv[device_at + 1], NULL, 10) : 1};
    close(sockets[child != 0]);
    open_endpoint(&end, argc > 5 ? argv[device_at] : "rxe0");
    if (!child) {
        respond(&end);
        return 0;
    }

    enum ibv_wc_status status = request(&end, chosen->opcode, argc > 6 ? argv[6] : "true");
    printf("%u\t%u\t%d\n", end.own.qpn, end.peer.qpn, status);
    return status != IBV_WC_SUCCESS;
}
