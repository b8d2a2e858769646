/* Sends RC traffic from rxeA to rxeB, with both QPs in this one process, and prints how it went.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <infiniband/verbs.h>

#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MESSAGE_SIZE 3000 /* two full packets and a short one */
#define MAX_REQUESTS 256
#define MAX_READS 16
/* Close to the wrap, so that every run crosses it. */
#define FIRST_PSN 0xfffff0
#define RNR_TIMER_123_MS 27
#define RNR_WAITS 3
#define RNR_NAKS "/sys/class/infiniband/rxeB/ports/1/hw_counters/send_rnr_err"
#define ACCESS                                                                                     \
    (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |                   \
     IBV_ACCESS_REMOTE_ATOMIC)

/* Without a timeout a QP waits for ever, so that a slow guest causes no retries. */
static struct {
    const char *operations; /* taken in turn: s(end), w(rite), r(ead) and a(tomic) */
    const char *command;    /* run before the request `before` */
    int count, depth, retries, timeout, traffic_class, bad_key, before;
    int late_receives, short_receives;
} settings = {"sw", .count = 1, .depth = 4, .retries = 7, .bad_key = -1, .before = -1};

typedef struct {
    struct ibv_cq *cq;
    struct ibv_qp *qp;
    struct ibv_mr *region;
    union ibv_gid gid;
    int gid_index;
} end;

static void *need(void *made, const char *what)
{
    if (!made)
        err(EXIT_FAILURE, "%s", what);
    return made;
}

static void check(int error, const char *what)
{
    if (error)
        errx(EXIT_FAILURE, "%s: %s", what, strerror(error));
}

static end open_end(const char *name)
{
    struct ibv_device **device = need(ibv_get_device_list(NULL), "devices");
    end own = {.gid_index = -1};

    while (strcmp(ibv_get_device_name(need(*device, name)), name) != 0)
        device++;

    struct ibv_context *context = need(ibv_open_device(*device), name);
    /* Wireshark takes a payload of zeros for RPC over RDMA. */
    void *memory = memset(need(malloc(MESSAGE_SIZE), "memory"), 'Z', MESSAGE_SIZE);
    struct ibv_pd *pd = need(ibv_alloc_pd(context), "PD");
    own.cq = need(ibv_create_cq(context, MAX_REQUESTS, NULL, NULL, 0), "CQ");
    own.region = need(ibv_reg_mr(pd, memory, MESSAGE_SIZE, ACCESS), "region");
    own.qp = need(
        ibv_create_qp(pd, &(struct ibv_qp_init_attr){.send_cq = own.cq,
                                                     .recv_cq = own.cq,
                                                     .cap = {MAX_REQUESTS, MAX_REQUESTS, 1, 1, 0},
                                                     .qp_type = IBV_QPT_RC,
                                                     .sq_sig_all = 1}),
        "QP");
    /* The first GID that holds an IPv4 address */
    while (own.gid.raw[0] != 0 || own.gid.raw[10] != 0xff)
        check(ibv_query_gid(context, 1, ++own.gid_index, &own.gid), "GID");
    return own;
}

static void connect_to(const end *own, const end *peer)
{
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_INIT,
        .port_num = 1,
        .qp_access_flags = ACCESS,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer->qp->qp_num,
        .rq_psn = FIRST_PSN,
        .sq_psn = FIRST_PSN,
        .max_dest_rd_atomic = MAX_READS,
        .max_rd_atomic = MAX_READS,
        .min_rnr_timer = RNR_TIMER_123_MS,
        .timeout = (uint8_t)settings.timeout,
        .retry_cnt = (uint8_t)settings.retries,
        .rnr_retry = 7,
        .ah_attr = {.is_global = 1,
                    .port_num = 1,
                    .grh = {peer->gid, .sgid_index = (uint8_t)own->gid_index, .hop_limit = 64,
                            .traffic_class = (uint8_t)settings.traffic_class}},
    };

    check(ibv_modify_qp(own->qp, &attr,
                        IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
          "INIT");
    attr.qp_state = IBV_QPS_RTR;
    check(ibv_modify_qp(own->qp, &attr,
                        IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                            IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
          "RTR");
    attr.qp_state = IBV_QPS_RTS;
    check(ibv_modify_qp(own->qp, &attr,
                        IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                            IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC),
          "RTS");
}

static void post_receives(const end *own)
{
    struct ibv_sge buffer = {(uintptr_t)own->region->addr,
                             settings.short_receives ? 100 : MESSAGE_SIZE, own->region->lkey};
    struct ibv_recv_wr *refused;

    for (int i = 0; i < settings.count; i++)
        check(ibv_post_recv(own->qp, &(struct ibv_recv_wr){.sg_list = &buffer, .num_sge = 1},
                            &refused),
              "receive");
}

static void post_request(const end *own, const end *peer, int number)
{
    char operation = settings.operations[(size_t)number % strlen(settings.operations)];
    struct ibv_sge buffer = {(uintptr_t)own->region->addr, MESSAGE_SIZE, own->region->lkey};
    struct ibv_send_wr request = {.sg_list = &buffer, .num_sge = 1}, *refused;
    uint32_t key =
        number == settings.bad_key ? __builtin_bswap32(peer->region->rkey) : peer->region->rkey;

    if (operation == 'a') {
        buffer.length = sizeof(uint64_t);
        request.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
        request.wr.atomic.remote_addr = (uintptr_t)peer->region->addr;
        request.wr.atomic.rkey = key;
    } else {
        request.opcode = operation == 's'   ? IBV_WR_SEND
                         : operation == 'w' ? IBV_WR_RDMA_WRITE
                                            : IBV_WR_RDMA_READ;
        request.wr.rdma.remote_addr = (uintptr_t)peer->region->addr;
        request.wr.rdma.rkey = key;
    }
    if (number == settings.before && system(settings.command) != 0)
        errx(EXIT_FAILURE, "%s failed", settings.command);
    check(ibv_post_send(own->qp, &request, &refused), "send");
}

static long rnr_naks(void)
{
    FILE *counter = need(fopen(RNR_NAKS, "r"), RNR_NAKS);
    char text[32];

    need(fgets(text, sizeof text, counter), RNR_NAKS);
    fclose(counter);
    return strtol(text, NULL, 10);
}

static void read_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"count", required_argument, NULL, 0},
        {"depth", required_argument, NULL, 0},
        {"retries", required_argument, NULL, 0},
        {"timeout", required_argument, NULL, 0},
        {"traffic-class", required_argument, NULL, 0},
        {"bad-key", required_argument, NULL, 0},
        {"before", required_argument, NULL, 0},
        {"operations", required_argument, NULL, 'o'},
        {"run", required_argument, NULL, 'r'},
        {"late-receives", no_argument, &settings.late_receives, 1},
        {"short-receives", no_argument, &settings.short_receives, 1},
        {0},
    };
    int *const numbers[] = {&settings.count,   &settings.depth,         &settings.retries,
                            &settings.timeout, &settings.traffic_class, &settings.bad_key,
                            &settings.before};
    int index, option;

    while ((option = getopt_long(argc, argv, "", options, &index)) != -1) {
        if (option == '?')
            exit(EXIT_FAILURE);
        if (option == 'o')
            settings.operations = optarg;
        else if (option == 'r')
            settings.command = optarg;
        else if ((size_t)index < sizeof numbers / sizeof *numbers)
            *numbers[index] = (int)strtol(optarg, NULL, 10);
    }
}

int main(int argc, char **argv)
{
    read_options(argc, argv);

    end requester = open_end("rxeA"), responder = open_end("rxeB");
    long late_until = settings.late_receives ? rnr_naks() + RNR_WAITS : 0;
    struct ibv_wc completion = {.status = IBV_WC_SUCCESS};
    int posted = 0, completed = 0;

    connect_to(&requester, &responder);
    connect_to(&responder, &requester);
    if (!late_until)
        post_receives(&responder);
    while (completed < settings.count && completion.status == IBV_WC_SUCCESS) {
        if (posted < settings.count && posted - completed < settings.depth) {
            post_request(&requester, &responder, posted++);
        } else if (late_until && rnr_naks() >= late_until) {
            post_receives(&responder);
            late_until = 0;
        } else if (ibv_poll_cq(requester.cq, 1, &completion) == 1) {
            completed++;
        } else {
            usleep(1000);
        }
    }
    /* Packets that are still on their way should find their QP. */
    usleep(200000);
    printf("%d completed: %s\n", completed, ibv_wc_status_str(completion.status));
    return completion.status != IBV_WC_SUCCESS;
}
