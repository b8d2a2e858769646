/* Posts and polls through the real libmlx5, over the stand-in for the kernel, and plays the
 * adapter's part by writing completions into the CQ's own buffer.
 *
 *     planted WAY poll COUNT             polls an empty CQ
 *     planted WAY post COUNT             posts a send and polls its completion, which succeeds
 *     planted WAY address PORT           makes an address on that port
 *     planted WAY fail COUNT THREADS     each thread has so many fail, numbered by their wr_id
 *     planted WAY crash COUNT THREADS    the same, while it forks; then it kills itself
 *
 * WAY is plain or extended, for the kind of CQ.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_THREADS 32
#define VENDOR_SYNDROME 0x81

struct queue {
    struct ibv_cq_ex *extended; /* NULL for a plain CQ */
    struct ibv_cq *cq;
    struct ibv_qp *qp;
    struct mlx5dv_cq ring;
    uint32_t number, posted;
};

static long count;

static void need(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(3);
    }
}

static struct queue make_queue(struct ibv_pd *pd, bool extended, uint32_t number)
{
    struct ibv_cq_init_attr_ex cq_attr = {.cqe = 15, .wc_flags = IBV_WC_EX_WITH_QP_NUM};
    struct queue made = {.number = number};

    made.extended = extended ? ibv_create_cq_ex(pd->context, &cq_attr) : NULL;
    made.cq =
        extended ? ibv_cq_ex_to_cq(made.extended) : ibv_create_cq(pd->context, 15, NULL, NULL, 0);
    need(made.cq, "CQ");
    made.qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){.send_cq = made.cq,
                                                           .recv_cq = made.cq,
                                                           .cap = {16, 1, 1, 1, 0},
                                                           .qp_type = IBV_QPT_RC});
    need(made.qp, "QP");
    /* The stand-in takes any move. */
    need(!ibv_modify_qp(made.qp, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RTS}, IBV_QP_STATE),
         "RTS");
    need(!mlx5dv_init_obj(&(struct mlx5dv_obj){.cq = {made.cq, &made.ring}}, MLX5DV_OBJ_CQ),
         "ring");
    return made;
}

static inline bool poll_one(const struct queue *queue, struct ibv_wc *wc)
{
    if (!queue->extended)
        return ibv_poll_cq(queue->cq, 1, wc) == 1;
    if (ibv_start_poll(queue->extended, &(struct ibv_poll_cq_attr){0}))
        return false;
    *wc = (struct ibv_wc){.wr_id = queue->extended->wr_id, .status = queue->extended->status};
    ibv_end_poll(queue->extended);
    return true;
}

/* libmlx5 numbers a context's QPs as they are made, and finds one by that number in the entry. */
static void plant(const struct queue *queue, bool failure)
{
    uint32_t index = queue->posted % queue->ring.cqe_cnt;
    struct mlx5_err_cqe *entry = (struct mlx5_err_cqe *)queue->ring.buf + index;

    *entry = (struct mlx5_err_cqe){
        .srqn = htobe32(queue->number),
        .vendor_err_synd = VENDOR_SYNDROME,
        .syndrome = MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR,
        .s_wqe_opcode_qpn = htobe32(MLX5_OPCODE_SEND << 24 | queue->qp->qp_num),
        .wqe_counter = htobe16((uint16_t)queue->posted),
        .op_own = (uint8_t)((failure ? MLX5_CQE_REQ_ERR : MLX5_CQE_REQ) << 4 |
                            (queue->posted / queue->ring.cqe_cnt & 1)),
    };
}

static void send_one(struct queue *queue, bool failure)
{
    struct ibv_sge sge = {0x1000, queue->posted + 1, 0x77};
    struct ibv_send_wr *bad,
        wr = {queue->posted, NULL, &sge, 1, IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED};
    struct ibv_wc wc;

    errno = EDOM;
    need(!ibv_post_send(queue->qp, &wr, &bad), "post");
    plant(queue, failure);
    need(poll_one(queue, &wc) && wc.wr_id == queue->posted++ &&
             wc.status == (failure ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS) && errno == EDOM,
         "the completion that was planted");
}

static void *fail_many(void *queue)
{
    for (long i = 0; i < count; i++)
        send_one(queue, true);
    return NULL;
}

/* A child whose parent held the loader's lock, to unwind a stack, would hang here. */
static void fork_and_load(void)
{
    int status = 0;
    pid_t child = fork();

    if (child == 0)
        _exit(!dlopen("libresolv.so.2", RTLD_NOW));
    need(child > 0 && waitpid(child, &status, 0) == child && status == 0, "child");
}

int main(int argc, char **argv)
{
    static struct queue queues[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    struct ibv_device **devices = ibv_get_device_list(NULL);
    long thread_count = argc > 4 ? strtol(argv[4], NULL, 10) : 0;
    struct ibv_wc wc;

    need(argc > 3 && thread_count <= MOST_THREADS && devices && devices[0], "usage");
    count = strtol(argv[3], NULL, 10);

    struct ibv_context *context = ibv_open_device(devices[0]);
    struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
    need(pd, "PD");
    for (uint32_t i = 0; i == 0 || i < thread_count; i++)
        queues[i] = make_queue(pd, strcmp(argv[1], "extended") == 0, i);

    if (strcmp(argv[2], "address") == 0)
        return !ibv_create_ah(pd, &(struct ibv_ah_attr){.dlid = 5, .port_num = (uint8_t)count});

    bool polls = strcmp(argv[2], "poll") == 0, crashes = strcmp(argv[2], "crash") == 0;
    for (long i = 0; !thread_count && i < count; i++) {
        if (polls)
            poll_one(queues, &wc);
        else
            send_one(queues, false);
    }
    for (long i = 0; i < thread_count; i++)
        need(!pthread_create(&threads[i], NULL, fail_many, &queues[i]), "thread");
    for (int i = 0; crashes && i < 30; i++)
        fork_and_load();
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    return crashes ? raise(SIGKILL) : 0;
}
