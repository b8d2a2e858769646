/* mlx5: its parts of the verbs that make and change queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mlx5.h"

#include "dissect/uverbs/call_info.h"

#define QP_FLAGS_AT 28
#define DCT_BIT 4
#define DCI_BIT 5

static const field_flag cq_flags[] = {
    {0, "CQE_128B_PAD", "cqe_128b_pad"},
    {1, "UAR_PAGE_INDEX", "uar_page_index"},
    {2, "REAL_TIME_TS", "real_time_ts"},
    {0},
};

static const field_flag qp_flags[] = {
    {0, "SIGNATURE", "signature"},
    {1, "SCATTER_CQE", "scatter_cqe"},
    {2, "TUNNEL_OFFLOADS", "tunnel_offloads"},
    {3, "BFREG_INDEX", "bfreg_index"},
    {4, "TYPE_DCT", "type_dct"},
    {5, "TYPE_DCI", "type_dci"},
    {6, "TIR_ALLOW_SELF_LB_UC", "tir_allow_self_lb_uc"},
    {7, "TIR_ALLOW_SELF_LB_MC", "tir_allow_self_lb_mc"},
    {8, "ALLOW_SCATTER_CQE", "allow_scatter_cqe"},
    {9, "PACKET_BASED_CREDIT_MODE", "packet_based_credit_mode"},
    {10, "UAR_PAGE_INDEX", "uar_page_index"},
    {11, "DCI_STREAM", "dci_stream"},
    {0},
};

static const field_flag qp_response_mask[] = {
    {0, "TIRN", "tirn"},
    {1, "TISN", "tisn"},
    {2, "RQN", "rqn"},
    {3, "SQN", "sqn"},
    {4, "TIR_ICM_ADDR", "tir_icm_addr"},
    {0},
};

static const field_flag srq_flags[] = {
    {0, "SIGNATURE", "signature"},
    {0},
};

#define BUFFER "Buffer address", "buf_addr", AS_HEX
#define DOORBELL "Doorbell address", "db_addr", AS_HEX
#define CQE_SIZE "CQE size", "cqe_size", AS_DEC
#define USER_INDEX "User index", "uidx", AS_DEC
#define QP_FLAGS "Flags", "flags", AS_FLAGS(qp_flags)
#define BFREG_INDEX "BlueFlame register", "bfreg_index", AS_DEC
#define ECE_OPTIONS "ECE options", "ece_options", AS_HEX

static void derive_cq(decoding *d, const field_span *span, proto_tree *tree _U_)
{
    field_value format = span_number(span, 21, 1);
    const char *name = "unknown";

    for (const field_flag *flag = mlx5_cqe_formats; flag->name; flag++) {
        if (format.number == UINT64_C(1) << flag->bit)
            name = flag->name;
    }
    if (format.seen && span_number(span, 20, 1).number)
        info_add(d, "cqe_comp=%s", name);
}

/* clang-format off */
static payload create_cq = {32, "uverbs.mlx5.cq", .derive = derive_cq,
    ROWS(
        {AT(0, 8), BUFFER},
        {AT(8, 8), DOORBELL},
        {AT(16, 4), CQE_SIZE},
        {AT(20, 1), "CQE compression", "cqe_comp_en", AS_BOOL},
        {AT(21, 1), "Compression format", "cqe_comp_res_format", AS_FLAGS(mlx5_cqe_formats)},
        {AT(22, 2), "Flags", "flags", AS_FLAGS(cq_flags)}),
    PARTS({IF_BIT(22, 2, 1), ROW(AT(24, 2), "UAR page", "uar_page_index", AS_DEC)})};

static payload create_srq = {32, "uverbs.mlx5.srq", ROWS(
    {AT(0, 8), BUFFER},
    {AT(8, 8), DOORBELL},
    {AT(16, 4), "Flags", "flags", AS_FLAGS(srq_flags)},
    {AT(24, 4), USER_INDEX})};
/* clang-format on */

static void derive_qp(decoding *d, const field_span *span, proto_tree *tree _U_)
{
    uint64_t flags = span_number(span, QP_FLAGS_AT, 4).number;

    if (flags >> DCT_BIT & 1)
        info_add(d, "dc=DCT");
    if (flags >> DCI_BIT & 1)
        info_add(d, "dc=DCI");
}

/* clang-format off */
/* struct mlx5_ib_create_qp_rss, which a QP with an indirection table sends instead */
static payload create_rss_qp = {152, "uverbs.mlx5.qp", ROWS(
    {AT(0, 8), RX_HASH_FIELDS},
    {AT(8, 1), RX_HASH_FUNCTION},
    {AT(9, 1), "Hash key length", "rx_key_len", AS_DEC},
    {AT(16, 128), "Hash key", "rx_hash_key", AS_BYTES, .secret = true},
    {AT(144, 4), COMP_MASK},
    {AT(148, 4), QP_FLAGS})};
/* clang-format on */

static const payload *choose_qp(const decoding *d, const field_span *span _U_)
{
    return d->summary.call.handle[VERBS_RWQ_IND_TBL].seen ? &create_rss_qp : NULL;
}

/* clang-format off */
static payload create_qp = {56, "uverbs.mlx5.qp", .choose = choose_qp, .derive = derive_qp,
    ROWS(
        {AT(0, 8), BUFFER},
        {AT(8, 8), DOORBELL},
        {AT(16, 4), "Send WQEs", "sq_wqe_count", AS_DEC},
        {AT(20, 4), "Receive WQEs", "rq_wqe_count", AS_DEC},
        {AT(24, 4), "Log2 of a receive WQE", "rq_wqe_shift", AS_DEC},
        {AT(QP_FLAGS_AT, 4), QP_FLAGS},
        {AT(32, 4), USER_INDEX},
        {AT(36, 4), BFREG_INDEX},
        {AT(48, 4), ECE_OPTIONS}),
    PARTS(
        {IF_BIT(QP_FLAGS_AT, 4, DCT_BIT),
            ROW(AT(40, 8), "DC access key", "access_key", AS_HEX, .secret = true)},
        {UNLESS_BIT(QP_FLAGS_AT, 4, DCT_BIT),
            ROW(AT(40, 8), "Send buffer address", "sq_buf_addr", AS_HEX, .secret = true)},
        {IF_BIT(QP_FLAGS_AT, 4, 11),
            ROW(AT(52, 1), "Log2 of the concurrent DCI streams", "log_num_concurent", AS_DEC)},
        {IF_BIT(QP_FLAGS_AT, 4, 11),
            ROW(AT(53, 1), "Log2 of the DCI streams in error", "log_num_errored", AS_DEC)})};

static payload qp_created = {40, "uverbs.mlx5.qp.granted",
    ROWS(
        {AT(0, 4), BFREG_INDEX},
        {AT(4, 4), ECE_OPTIONS},
        {AT(8, 4), "Compatibility mask", "comp_mask", AS_FLAGS(qp_response_mask)}),
    PARTS(
        {IF_BIT(8, 4, 0), ROW(AT(12, 4), "TIR number", "tirn", AS_DEC)},
        {IF_BIT(8, 4, 1), ROW(AT(16, 4), "TIS number", "tisn", AS_DEC)},
        {IF_BIT(8, 4, 2), ROW(AT(20, 4), "RQ number", "rqn", AS_DEC)},
        {IF_BIT(8, 4, 3), ROW(AT(24, 4), "SQ number", "sqn", AS_DEC)},
        {IF_BIT(8, 4, 4), ROW(AT(32, 8), "TIR's ICM address", "tir_icm_addr", AS_HEX)})};

static payload modify_qp = {16, "uverbs.mlx5.qp", ROWS(
    {AT(0, 4), COMP_MASK},
    {AT(4, 4), "Max burst", "max_burst_sz", AS_DEC},
    {AT(8, 2), "Typical packet size", "typical_pkt_sz", AS_DEC},
    {AT(12, 4), ECE_OPTIONS})};

static payload qp_modified = {16, "uverbs.mlx5.qp.granted", RESPONSE_LENGTH_AT(0), ROWS(
    {AT(0, 4), RESPONSE_LENGTH},
    {AT(4, 4), "DCT number", "dctn", AS_DEC},
    {AT(8, 4), ECE_OPTIONS})};

static payload ah_created = {16, "uverbs.mlx5.ah", RESPONSE_LENGTH_AT(0), ROWS(
    {AT(0, 4), RESPONSE_LENGTH},
    {AT(4, 6), "Destination MAC", "dmac", AS_MAC})};

static const driver_part parts[] = {
    {"get_context", &mlx5_context_request, &mlx5_context_response},
    {"query_device", NULL, &mlx5_device_response},
    {"alloc_pd", NULL, STRUCT(4, {AT(0, 4), MLX5_PDN, CALL(devx.number)})},
    {"create_cq", &create_cq,
        STRUCT(8, {AT(0, 4), "CQ number", "mlx5.cq.cqn", AS_DEC, CALL(devx.number)})},
    {"resize_cq",
        &(payload){16, "uverbs.mlx5.cq", ROWS(
            {AT(0, 8), BUFFER},
            {AT(8, 2), CQE_SIZE})},
        NULL},
    {"create_srq", &create_srq, STRUCT(8, {AT(0, 4), "SRQ number", "mlx5.srq.srqn", AS_DEC})},
    {"create_qp", &create_qp, &qp_created},
    {"modify_qp", &modify_qp, &qp_modified},
    {"create_ah", NULL, &ah_created},
    {0},
};
/* clang-format on */

static void register_more(int proto)
{
    payload_register(proto, &create_rss_qp);
    mlx5_device_register(proto);
    mlx5_devx_register(proto);
}

const driver mlx5_driver = {DRIVER_ID_MLX5, parts, mlx5_objects, mlx5_methods, register_more};
