/* Asks the kernel for every state change of RC, UC and UD QPs, with each attribute in turn added
 * to or taken from the usual mask. Each is tried again with IBV_QP_CAP, which no change takes, so
 * that the masks that the kernel accepts are explained too.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>

static struct ibv_qp_attr attr = {
    .port_num = 1,
    .alt_port_num = 1,
    .path_mtu = IBV_MTU_1024,
    .ah_attr = {.is_global = 1, .port_num = 1, .grh = {.sgid_index = 1, .hop_limit = 1}},
};

static void require(int worked, const char *step)
{
    if (!worked) {
        perror(step);
        exit(EXIT_FAILURE);
    }
}

/* From the tables in ibv_modify_qp(3). */
static int usual_mask(enum ibv_qp_type type, int from, int to)
{
    int rc = type == IBV_QPT_RC, ud = type == IBV_QPT_UD;
    int mask = IBV_QP_STATE;

    if (from == IBV_QPS_RESET && to == IBV_QPS_INIT)
        mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
    if (from == IBV_QPS_INIT && to == IBV_QPS_RTR && !ud)
        mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                (rc ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
    if (from == IBV_QPS_RTR && to == IBV_QPS_RTS)
        mask |= IBV_QP_SQ_PSN |
                (rc ? IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT
                    : 0);
    return mask;
}

static int move(struct ibv_qp *qp, int from, int to, int mask)
{
    attr.cur_qp_state = from;
    attr.qp_state = to;
    int error = ibv_modify_qp(qp, &attr, mask);

    /* Soft-RoCE refuses to move a QP that is still draining. */
    struct ibv_qp_attr now = {.sq_draining = !error && to == IBV_QPS_SQD};
    struct ibv_qp_init_attr unused;
    while (now.sq_draining)
        require(ibv_query_qp(qp, &now, IBV_QP_STATE, &unused) == 0, "ibv_query_qp");
    return error;
}

static void bring_to(struct ibv_qp *qp, int state)
{
    require(move(qp, 0, IBV_QPS_RESET, IBV_QP_STATE) == 0, "reset");
    for (int from = IBV_QPS_RESET; from != state;) {
        int to = state == IBV_QPS_ERR && from == IBV_QPS_INIT ? state : from + 1;
        require(move(qp, from, to, usual_mask(qp->qp_type, from, to)) == 0, "move");
        from = to;
    }
}

static void try_masks(struct ibv_qp *qp, int from, int to)
{
    bring_to(qp, from);
    /* The first round, in place of IBV_QP_STATE, changes nothing. */
    for (int bit = IBV_QP_STATE; bit <= IBV_QP_DEST_QPN; bit <<= 1) {
        int mask = (usual_mask(qp->qp_type, from, to) ^ bit) | IBV_QP_STATE;
        /* RoCE has no alternate paths, whatever the state. */
        if (bit == IBV_QP_ALT_PATH || bit == IBV_QP_CAP)
            continue;
        require(move(qp, from, to, mask | IBV_QP_CAP) != 0, "IBV_QP_CAP was accepted");
        if (move(qp, from, to, mask) == 0)
            bring_to(qp, from);
        else if (bit == IBV_QP_STATE)
            return;
    }
}

int main(void)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    struct ibv_context *context = devices && devices[0] ? ibv_open_device(devices[0]) : NULL;
    require(context != NULL, "ibv_open_device");
    struct ibv_pd *pd = ibv_alloc_pd(context);
    struct ibv_cq *cq = ibv_create_cq(context, 1, NULL, NULL, 0);
    require(pd && cq && ibv_query_gid(context, 1, 1, &attr.ah_attr.grh.dgid) == 0, "set-up");

    for (enum ibv_qp_type type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
        struct ibv_qp_init_attr request = {
            .send_cq = cq, .recv_cq = cq, .cap = {1, 1, 1, 1, 0}, .qp_type = type};
        struct ibv_qp *qp = ibv_create_qp(pd, &request);
        require(qp != NULL, "ibv_create_qp");
        /* Only the adapter can put a QP in SQE. */
        for (int from = IBV_QPS_RESET; from <= IBV_QPS_ERR; from++) {
            for (int to = IBV_QPS_RESET; from != IBV_QPS_SQE && to <= IBV_QPS_ERR; to++)
                try_masks(qp, from, to);
        }
    }
    return EXIT_SUCCESS;
}
