/* efa: its part of get_context and query_device, and its own methods.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "dissect/uverbs/shared_rows.h"

static const field_flag device_caps[] = {
    {0, "RDMA_READ", "rdma_read"},
    {1, "RNR_RETRY", "rnr_retry"},
    {2, "CQ_NOTIFICATIONS", "cq_notifications"},
    {3, "CQ_WITH_SGID", "cq_with_sgid"},
    {4, "DATA_POLLING_128", "data_polling_128"},
    {5, "RDMA_WRITE", "rdma_write"},
    {6, "UNSOLICITED_WRITE_RECV", "unsolicited_write_recv"},
    {7, "CQ_WITH_EXT_MEM", "cq_with_ext_mem"},
    {8, "COMP_CNTR", "comp_cntr"},
    {9, "SQ_64_BIT_REQ_ID", "sq_64_bit_req_id"},
    {0},
};

/* clang-format off */
/* struct efa_ibv_ex_query_device_resp */
static payload device = {24, "uverbs.efa", ROWS(
    {AT(0, 4), COMP_MASK},
    {AT(4, 4), "Max send WRs", "max_sq_wr", AS_DEC, CALL(device.max_sq_wr)},
    {AT(8, 4), "Max receive WRs", "max_rq_wr", AS_DEC, CALL(device.max_rq_wr)},
    {AT(12, 2), "Max send SGEs", "max_sq_sge", AS_DEC, CALL(device.max_sq_sge)},
    {AT(14, 2), "Max receive SGEs", "max_rq_sge", AS_DEC, CALL(device.max_rq_sge)},
    {AT(16, 4), "Max RDMA size", "max_rdma_size", AS_DEC},
    {AT(20, 4), "Capabilities", "device_caps", AS_FLAGS(device_caps)})};

/* struct efa_ibv_alloc_ucontext_resp */
static payload context = {24, "uverbs.efa.context", ROWS(
    {AT(8, 2), "Sub-CQs in a CQ", "sub_cqs_per_cq", AS_DEC},
    {AT(10, 2), "Max inline data", "inline_buf_size", AS_DEC, CALL(device.max_inline_data)},
    {AT(12, 4), "Max size of a send queue", "max_llq_size", AS_DEC},
    {AT(16, 2), "Max batch of sends", "max_tx_batch", AS_DEC},
    {AT(18, 2), "Min send WRs", "min_sq_wr", AS_DEC},
    {AT(20, 2), "Max inline data of a wide request", "inline_buf_size_ex", AS_DEC,
        CALL(device.max_wide_inline_data)})};

static const driver_part parts[] = {
    {"get_context", .response = &context},
    {"query_device", .response = &device},
    {0},
};

static const method methods[] = {
    {OBJECT_MR, 0x1000, "MR_QUERY", VERB("efa_query_mr"), ATTRIBUTES(
        {0x1000, "QUERY_MR_HANDLE", IN(4, MR_HANDLE)},
        {0x1001, "QUERY_MR_RESP_IC_ID_VALIDITY",
            OUT(2, "Valid interconnect IDs", "efa.ic_id_validity", AS_HEX)},
        {0x1002, "QUERY_MR_RESP_RECV_IC_ID",
            OUT(2, "Interconnect for receives", "efa.recv_ic_id", AS_DEC)},
        {0x1003, "QUERY_MR_RESP_RDMA_READ_IC_ID",
            OUT(2, "Interconnect for reads", "efa.rdma_read_ic_id", AS_DEC)},
        {0x1004, "QUERY_MR_RESP_RDMA_RECV_IC_ID",
            OUT(2, "Interconnect for incoming RDMA", "efa.rdma_recv_ic_id", AS_DEC)})},
    {OBJECT_COMP_CNTR, 0, ATTRIBUTES(
        {0x1000, "CREATE_COMP_CNTR_COMP_BUFFER", IN_STRUCT(&buffer_desc_struct)},
        {0x1001, "CREATE_COMP_CNTR_ERR_BUFFER", IN_STRUCT(&buffer_desc_struct)})},
    {0},
};
/* clang-format on */

const driver efa_driver = {DRIVER_ID_EFA, parts, .methods = methods};
