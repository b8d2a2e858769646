/* Prints what mlx5dv_query_device reports for each adapter, as "adapter member value" lines.
 * With "queues", goes on to make a compressed CQ and DC queue pairs, and to send a firmware
 * command that is refused.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <string.h>

static void print(struct ibv_context *context, const char *member, unsigned value)
{
    printf("%s %s %u\n", ibv_get_device_name(context->device), member, value);
}

static int query(struct ibv_context *context)
{
    struct mlx5dv_context dv = {
        .comp_mask = MLX5DV_CONTEXT_MASK_CQE_COMPRESION | MLX5DV_CONTEXT_MASK_SWP |
                     MLX5DV_CONTEXT_MASK_STRIDING_RQ | MLX5DV_CONTEXT_MASK_TUNNEL_OFFLOADS |
                     MLX5DV_CONTEXT_MASK_DC_ODP_CAPS | MLX5DV_CONTEXT_MASK_DCI_STREAMS,
    };

    if (mlx5dv_query_device(context, &dv))
        return 1;
#define PRINT(member) print(context, #member, dv.member)
    PRINT(cqe_comp_caps.max_num);
    PRINT(cqe_comp_caps.supported_format);
    PRINT(sw_parsing_caps.sw_parsing_offloads);
    PRINT(sw_parsing_caps.supported_qpts);
    PRINT(striding_rq_caps.min_single_stride_log_num_of_bytes);
    PRINT(striding_rq_caps.max_single_stride_log_num_of_bytes);
    PRINT(striding_rq_caps.min_single_wqe_log_num_of_strides);
    PRINT(striding_rq_caps.max_single_wqe_log_num_of_strides);
    PRINT(striding_rq_caps.supported_qpts);
    PRINT(tunnel_offloads_caps);
    PRINT(dci_streams_caps.max_log_num_concurent);
    PRINT(dci_streams_caps.max_log_num_errored);
    PRINT(dc_odp_caps);
    return 0;
}

static int dc_queue_pairs(struct ibv_pd *pd, struct ibv_cq *cq)
{
    struct ibv_srq *srq = ibv_create_srq(pd, &(struct ibv_srq_init_attr){.attr = {63, 1, 0}});
    struct ibv_qp_init_attr_ex attr = {
        .send_cq = cq,
        .recv_cq = cq,
        .srq = srq,
        .qp_type = IBV_QPT_DRIVER,
        .comp_mask = IBV_QP_INIT_ATTR_PD,
        .pd = pd,
    };
    struct mlx5dv_qp_init_attr dv = {
        .comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC,
        .dc_init_attr = {.dc_type = MLX5DV_DCTYPE_DCT, .dct_access_key = 0x1234abcd},
    };

    if (!srq)
        return 1;
    struct ibv_qp *target = mlx5dv_create_qp(pd->context, &attr, &dv);
    attr.srq = NULL;
    attr.cap = (struct ibv_qp_cap){.max_send_wr = 16, .max_send_sge = 1};
    dv.dc_init_attr = (struct mlx5dv_dc_init_attr){.dc_type = MLX5DV_DCTYPE_DCI};
    struct ibv_qp *initiator = mlx5dv_create_qp(pd->context, &attr, &dv);
    return !target || !initiator || ibv_destroy_qp(initiator) || ibv_destroy_qp(target) ||
           ibv_destroy_srq(srq);
}

static int queues(struct ibv_context *context)
{
    struct mlx5dv_cq_init_attr dv = {
        .comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_COMPRESSED_CQE,
        .cqe_comp_res_format = MLX5DV_CQE_RES_FORMAT_CSUM,
    };
    struct ibv_pd *pd = ibv_alloc_pd(context);
    struct ibv_cq_ex *cq =
        mlx5dv_create_cq(context, &(struct ibv_cq_init_attr_ex){.cqe = 255}, &dv);

    return !pd || !cq || dc_queue_pairs(pd, ibv_cq_ex_to_cq(cq)) ||
           ibv_destroy_cq(ibv_cq_ex_to_cq(cq)) || ibv_dealloc_pd(pd);
}

static int refused_command(struct ibv_context *context)
{
    const uint8_t query_vport_counter[32] = {0x07, 0x70};
    uint8_t out[16];

    return mlx5dv_devx_general_cmd(context, query_vport_counter, sizeof query_vport_counter, out,
                                   sizeof out) == 0;
}

int main(int argc, char **argv)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    bool with_queues = argc > 1 && strcmp(argv[1], "queues") == 0;

    for (int i = 0; devices && devices[i]; i++) {
        struct ibv_context *context = ibv_open_device(devices[i]);
        bool capable = strcmp(ibv_get_device_name(devices[i]), "mlx5_0") == 0;

        if (!context || query(context) ||
            (with_queues && capable && (queues(context) || refused_command(context)))) {
            perror(ibv_get_device_name(devices[i]));
            return 1;
        }
        ibv_close_device(context);
    }
    return !devices || !devices[0];
}
