/* Makes one work request fail on the first adapter, and prints what the verbs told it, as
 * "name value" lines for a test to hold a capture against. Two QPs of one process are the peers.
 *
 *     failing WAY CASE      WAY: plain or extended, the two interfaces for posting and polling
 *
 * Built with OPEN_LIBRARY it finds libibverbs with dlopen and dlvsym, as NCCL does.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <inttypes.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEPTH 16
#define GID_INDEX 1
#define WR_ID 0x1122334455667788

#ifdef OPEN_LIBRARY
#define VERB_OF(name, version)                                                                     \
    ((__typeof__(name) *)dlvsym(dlopen("libibverbs.so.1", RTLD_NOW), #name, version))
#else
#define VERB_OF(name, version) (name)
#endif
#define VERB(name) VERB_OF(name, "IBVERBS_1.1")

/* Prints the line that it is on, for the test of callers. */
#define HERE(name, call) (printf(name " %d\n", __LINE__), call)

static bool extended;
static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct ibv_cq_ex *cq_ex;
static struct ibv_cq *cq;
static struct ibv_qp *requester, *responder;
static char buffer[4096];

static void need(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(3);
    }
}

static struct ibv_qp *make_qp(uint32_t sges)
{
    struct ibv_qp_init_attr_ex attr = {
        .send_cq = cq,
        .recv_cq = cq,
        .cap = {DEPTH, DEPTH, sges, 1, 0},
        .qp_type = IBV_QPT_RC,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
        .pd = pd,
        .send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE,
    };

    if (extended)
        return verbs_get_ctx(context)->create_qp_ex(context, &attr);
    return HERE("create_line", VERB(ibv_create_qp)(pd, (struct ibv_qp_init_attr *)&attr));
}

static int move_to_rtr(struct ibv_qp *qp, uint32_t peer, bool global)
{
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE};

    need(!VERB(ibv_modify_qp)(qp, &attr,
                              IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
         "INIT");
    attr = (struct ibv_qp_attr){
        .qp_state = IBV_QPS_RTR,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer,
        .min_rnr_timer = 1,
        .ah_attr = {.grh = {.sgid_index = GID_INDEX,
                            .hop_limit = 1,
                            .dgid.raw = {[10] = 0xff, 0xff, 192, 0, 2, 1}},
                    .is_global = global,
                    .port_num = 1},
    };

    int mask = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    return HERE("rtr_line", VERB(ibv_modify_qp)(qp, &attr, mask));
}

static void connect_qp(struct ibv_qp *qp, uint32_t peer)
{
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_RTS, .timeout = 10, .retry_cnt = 1};

    /* Only a peer that is really gone may time out, however busy the machine is. */
    if (peer == requester->qp_num || peer == responder->qp_num)
        attr.timeout = 20;
    need(!move_to_rtr(qp, peer, true), "RTR");
    need(!VERB(ibv_modify_qp)(qp, &attr,
                              IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                  IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC),
         "RTS");
}

static void open_adapter(void)
{
    struct ibv_device **devices = VERB(ibv_get_device_list)(NULL);

    need(devices && devices[0], "no adapter");
    need((context = VERB(ibv_open_device)(devices[0])), "open");
    need((pd = VERB(ibv_alloc_pd)(context)), "PD");
    if (extended) {
        cq_ex = ibv_create_cq_ex(
            context, &(struct ibv_cq_init_attr_ex){.cqe = 64, .wc_flags = IBV_WC_EX_WITH_QP_NUM});
        cq = ibv_cq_ex_to_cq(cq_ex);
    } else {
        cq = VERB(ibv_create_cq)(context, 64, NULL, NULL, 0);
    }
    need(cq, "CQ");
}

static void connect_pair(uint32_t wrong_by)
{
    need((mr = VERB(ibv_reg_mr)(pd, buffer, sizeof buffer,
                                IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)),
         "MR");
    need((requester = make_qp(1)) && (responder = make_qp(1)), "QP");
    connect_qp(requester, responder->qp_num + wrong_by);
    connect_qp(responder, requester->qp_num);
    printf("requester %u\nresponder %u\naddr %" PRIuPTR "\nlkey %u\n", requester->qp_num,
           responder->qp_num, (uintptr_t)buffer, mr->lkey);
}

/* Writes to the second half of the buffer. */
static int post_write(uint32_t rkey, uint32_t length)
{
    struct ibv_sge sge = {(uintptr_t)buffer, length, mr->lkey};
    struct ibv_send_wr *bad, wr = {WR_ID,
                                   NULL,
                                   &sge,
                                   1,
                                   IBV_WR_RDMA_WRITE,
                                   IBV_SEND_SIGNALED,
                                   .wr.rdma = {(uintptr_t)buffer + sizeof buffer / 2, rkey}};

    if (!extended)
        return ibv_post_send(requester, &wr, &bad);

    struct ibv_qp_ex *qp = VERB_OF(ibv_qp_to_qp_ex, "IBVERBS_1.6")(requester);
    ibv_wr_start(qp);
    qp->wr_id = wr.wr_id;
    qp->wr_flags = wr.send_flags;
    ibv_wr_rdma_write(qp, rkey, wr.wr.rdma.remote_addr);
    ibv_wr_set_sge(qp, sge.lkey, sge.addr, sge.length);
    return ibv_wr_complete(qp);
}

static int post_receive(struct ibv_qp *qp, uint64_t wr_id, uint32_t length)
{
    struct ibv_sge sge = {(uintptr_t)buffer, length, mr->lkey};
    struct ibv_recv_wr *bad, wr = {wr_id, NULL, &sge, 1};

    return ibv_post_recv(qp, &wr, &bad);
}

static struct ibv_wc next_completion(void)
{
    struct ibv_wc wc = {0};
    int line;

    if (extended) {
        while (line = __LINE__, ibv_start_poll(cq_ex, &(struct ibv_poll_cq_attr){0}))
            usleep(1000);
        wc = (struct ibv_wc){cq_ex->wr_id, cq_ex->status, .qp_num = ibv_wc_read_qp_num(cq_ex)};
        ibv_end_poll(cq_ex);
    } else {
        while (line = __LINE__, ibv_poll_cq(cq, 1, &wc) == 0)
            usleep(1000);
    }
    if (wc.status && wc.status != IBV_WC_WR_FLUSH_ERR)
        printf("status %d\nwr_id %" PRIu64 "\nqp_num %u\npoll_line %d\n", wc.status, wc.wr_id,
               wc.qp_num, line);
    return wc;
}

static int healthy(void)
{
    connect_pair(0);
    return post_write(mr->rkey, 64) || next_completion().status;
}

/* A write with the same wr_id succeeds first, and must not be taken for the one that fails. */
static int bad_key(void)
{
    need(!healthy(), "the first write");
    printf("rkey %u\n", mr->rkey + 0x1000);
    return post_write(mr->rkey + 0x1000, 100) || next_completion().status;
}

static int no_answer(void)
{
    connect_pair(100);
    return post_write(mr->rkey, 64) || next_completion().status;
}

static int short_receive(void)
{
    connect_pair(0);

    struct ibv_sge sge = {(uintptr_t)buffer, 200, mr->lkey};
    struct ibv_send_wr *bad,
        wr = {WR_ID, NULL, &sge, 1, IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED};
    need(!post_receive(responder, 7, 10) && !ibv_post_send(requester, &wr, &bad), "post");
    next_completion();
    return next_completion().status != IBV_WC_SUCCESS;
}

/* As at a healthy disconnect. */
static int flushes(void)
{
    connect_pair(0);
    for (unsigned i = 0; i < DEPTH; i++)
        need(!post_receive(responder, i, 64), "post");
    need(!VERB(ibv_modify_qp)(responder, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR},
                              IBV_QP_STATE),
         "ERR");
    for (unsigned i = 0; i < DEPTH; i++)
        need(next_completion().status == IBV_WC_WR_FLUSH_ERR, "a flush");
    printf("flushes %d\n", DEPTH);
    return 0;
}

static int full_queue(void)
{
    unsigned refused = 0;
    int error = 0;

    connect_pair(0);
    while (refused < 1024) {
        error = post_receive(responder, 7, 64);
        refused += error != 0;
    }
    printf("error %d\nrefused %u\n", abs(error), refused);
    return 1;
}

/* Only ibv_wr_complete can say that the data is too long. */
static int long_inline(void)
{
    connect_pair(0);

    struct ibv_qp_ex *qp = VERB_OF(ibv_qp_to_qp_ex, "IBVERBS_1.6")(requester);
    ibv_wr_start(qp);
    ibv_wr_send(qp);
    ibv_wr_set_inline_data(qp, buffer, sizeof buffer);
    printf("error %d\n", ibv_wr_complete(qp));
    return 1;
}

static int many_sges(void)
{
    return !make_qp(1000);
}

static int no_grh(void)
{
    need((requester = make_qp(1)), "QP");
    return move_to_rtr(requester, 1, false) != 0;
}

static int killed(void)
{
    connect_pair(0);
    fflush(stdout);
    return raise(SIGKILL);
}

/* Until its standard input ends. */
static int waits(void)
{
    connect_pair(0);
    printf("pid %d\n", getpid());
    fclose(stdout);
    return getchar() != EOF;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } cases[] = {
        {"healthy", healthy},
        {"bad-key", bad_key},
        {"no-answer", no_answer},
        {"short-receive", short_receive},
        {"flushes", flushes},
        {"full-queue", full_queue},
        {"long-inline", long_inline},
        {"many-sges", many_sges},
        {"no-grh", no_grh},
        {"killed", killed},
        {"waits", waits},
    };

    extended = argc == 3 && strcmp(argv[1], "extended") == 0;
    for (size_t i = 0; argc == 3 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[2], cases[i].name) == 0) {
            open_adapter();
            return cases[i].run();
        }
    }
    fputs("usage: failing plain|extended CASE\n", stderr);
    return 2;
}
