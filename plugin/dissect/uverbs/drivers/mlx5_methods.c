/* mlx5: its own objects and methods, and the attributes that it adds to core methods.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mlx5.h"

enum {
    DEVX = 0x1000,
    DEVX_OBJ,
    DEVX_UMEM,
    FLOW_MATCHER,
    DEVX_ASYNC_CMD_FD,
    DEVX_ASYNC_EVENT_FD,
    VAR,
    PP,
    UAR,
    STEERING_ANCHOR
};

const value_string mlx5_objects[] = {
    {DEVX, "DEVX"},
    {DEVX_OBJ, "DEVX_OBJ"},
    {DEVX_UMEM, "DEVX_UMEM"},
    {FLOW_MATCHER, "FLOW_MATCHER"},
    {DEVX_ASYNC_CMD_FD, "DEVX_ASYNC_CMD_FD"},
    {DEVX_ASYNC_EVENT_FD, "DEVX_ASYNC_EVENT_FD"},
    {VAR, "VAR"},
    {PP, "PP"},
    {UAR, "UAR"},
    {STEERING_ANCHOR, "STEERING_ANCHOR"},
    {0, NULL},
};

static const value_string table_types[] = {
    {0, "NIC_RX"},
    {1, "NIC_TX"},
    {2, "FDB"},
    {3, "RDMA_RX"},
    {4, "RDMA_TX"},
    {5, "RDMA_TRANSPORT_RX"},
    {6, "RDMA_TRANSPORT_TX"},
    {0, NULL},
};

static const value_string flow_types[] = {
    {0, "NORMAL"}, {1, "SNIFFER"}, {2, "ALL_DEFAULT"}, {3, "MC_DEFAULT"}, {0, NULL},
};

static const value_string reformat_types[] = {
    {0, "L2_TUNNEL_TO_L2"},
    {1, "L2_TO_L2_TUNNEL"},
    {2, "L3_TUNNEL_TO_L2"},
    {3, "L2_TO_L3_TUNNEL"},
    {0, NULL},
};

static const value_string memory_types[] = {
    {0, "MEMIC"},
    {1, "STEERING_SW_ICM"},
    {2, "HEADER_MODIFY_SW_ICM"},
    {3, "HEADER_MODIFY_PATTERN_SW_ICM"},
    {4, "ENCAP_SW_ICM"},
    {0, NULL},
};

static const value_string uar_types[] = {
    {0, "BlueFlame"},
    {1, "Non-cached"},
    {0, NULL},
};

static const field_flag port_flags[] = {
    {0, "VPORT", "vport"},
    {1, "VPORT_VHCA_ID", "vport_vhca_id"},
    {2, "VPORT_STEERING_ICM_RX", "vport_steering_icm_rx"},
    {3, "VPORT_STEERING_ICM_TX", "vport_steering_icm_tx"},
    {4, "VPORT_REG_C0", "vport_reg_c0"},
    {5, "ESW_OWNER_VHCA_ID", "esw_owner_vhca_id"},
    {0},
};

#define HANDLE "Handle", "mlx5.handle", AS_DEC
#define OBJECT_HANDLE HANDLE, CALL(handle[VERBS_DEVX])
#define UMEM_HANDLE HANDLE, CALL(handle[VERBS_UMEM])
#define FD "Descriptor", "mlx5.fd", AS_SIGNED
#define FLAGS "Flags", "mlx5.method_flags", AS_HEX
#define MMAP_OFFSET "Offset to map", "mlx5.mmap_offset", AS_HEX
#define MMAP_LENGTH "Length to map", "mlx5.mmap_length", AS_DEC
#define PAGE_ID "Page ID", "mlx5.page_id", AS_DEC
#define DM_START "Start offset", "mlx5.dm.start_offset", AS_HEX
#define DM_PAGE "Page index", "mlx5.dm.page_index", AS_DEC
#define TABLE_TYPE "Flow table type", "mlx5.flow.ft_type", AS_ENUM(table_types)
#define PRIORITY "Priority", "mlx5.flow.priority", AS_DEC
#define CMD_IN IN_STRUCT(&mlx5_devx_request)
#define CMD_OUT OUT_STRUCT(&mlx5_devx_response)

/* clang-format off */
/* struct mlx5_ib_uapi_query_port */
static payload port = {40, "uverbs.mlx5.port",
    ROWS({AT(0, 8), "Flags", "flags", AS_FLAGS(port_flags)}),
    PARTS(
        {IF_BIT(0, 8, 0), ROW(AT(8, 2), "Virtual port", "vport", AS_DEC)},
        {IF_BIT(0, 8, 1), ROW(AT(10, 2), "Its vHCA", "vport_vhca_id", AS_DEC)},
        {IF_BIT(0, 8, 5), ROW(AT(12, 2), "E-switch owner's vHCA", "esw_owner_vhca_id", AS_DEC)},
        {IF_BIT(0, 8, 2), ROW(AT(16, 8), "Receive steering ICM", "vport_steering_icm_rx", AS_HEX)},
        {IF_BIT(0, 8, 3), ROW(AT(24, 8), "Send steering ICM", "vport_steering_icm_tx", AS_HEX)},
        {IF_BIT(0, 8, 4), ROW(AT(32, 4), "Register C0's value", "reg_c0.value", AS_HEX)},
        {IF_BIT(0, 8, 4), ROW(AT(36, 4), "Register C0's mask", "reg_c0.mask", AS_HEX)})};

const method mlx5_methods[] = {
    {OBJECT_DEVICE, 4,
        ATTRIBUTES({0x1000, "QUERY_CONTEXT_RESP_UCTX", OUT_STRUCT(&mlx5_context_response)})},
    {OBJECT_CQ, 0, ATTRIBUTES(
        {0x1002, "CREATE_CQ_UAR_INDEX", IN(4, "UAR page", "mlx5.cq.uar_page_index", AS_DEC)},
        {0x1003, "CREATE_CQ_DBR_BUF_UMEM", IN_STRUCT(&buffer_desc_struct)})},
    {OBJECT_QP, 0, ATTRIBUTES({0x1002, "CREATE_QP_DBR_BUF_UMEM", IN_STRUCT(&buffer_desc_struct)})},
    {OBJECT_MR, 4, ATTRIBUTES({0x1000, "REG_DMABUF_MR_ACCESS_FLAGS", IN(8, FLAGS)})},
    {OBJECT_FLOW_ACTION, 0, ATTRIBUTES({0x1000, "CREATE_FLOW_ACTION_FLAGS", IN(8, FLAGS)})},
    {OBJECT_DM, 0, ATTRIBUTES(
        {0x1000, "ALLOC_DM_RESP_START_OFFSET", OUT(8, DM_START)},
        {0x1001, "ALLOC_DM_RESP_PAGE_INDEX", OUT(2, DM_PAGE)},
        {0x1002, "ALLOC_DM_REQ_TYPE", IN(4, "Type", "mlx5.dm.type", AS_ENUM(memory_types))})},
    {OBJECT_DEVICE, 0x1000, "QUERY_PORT", VERB("mlx5_query_port"), ATTRIBUTES(
        {0x1000, "QUERY_PORT_PORT_NUM", IN(4, PORT_NUM)},
        {0x1001, "QUERY_PORT", OUT_STRUCT(&port)})},
    {OBJECT_DEVICE, 0x1001, "GET_DATA_DIRECT_SYSFS_PATH", VERB("mlx5_get_data_direct_sysfs_path"),
        ATTRIBUTES({0x1000, "GET_DATA_DIRECT_SYSFS_PATH", OUT_BYTES})},
    {OBJECT_PD, 0x1000, "PD_QUERY", VERB("mlx5_query_pd"), ATTRIBUTES(
        {0x1000, "QUERY_PD_HANDLE", IN(4, PD_HANDLE)},
        {0x1001, "QUERY_PD_RESP_PDN", OUT(4, MLX5_PDN)})},
    {OBJECT_DM, 0x1000, "DM_MAP_OP_ADDR", VERB("mlx5_dm_map_op_addr"), ATTRIBUTES(
        {0x1000, "DM_MAP_OP_ADDR_REQ_HANDLE", IN(4, DM_HANDLE)},
        {0x1001, "DM_MAP_OP_ADDR_REQ_OP", IN(1, "Operation", "mlx5.dm.op", AS_DEC)},
        {0x1002, "DM_MAP_OP_ADDR_RESP_START_OFFSET", OUT(8, DM_START)},
        {0x1003, "DM_MAP_OP_ADDR_RESP_PAGE_INDEX", OUT(2, DM_PAGE)})},
    {OBJECT_DM, 0x1001, "DM_QUERY", VERB("mlx5_query_dm"), ATTRIBUTES(
        {0x1000, "QUERY_DM_REQ_HANDLE", IN(4, DM_HANDLE)},
        {0x1001, "QUERY_DM_RESP_START_OFFSET", OUT(8, DM_START)},
        {0x1002, "QUERY_DM_RESP_PAGE_INDEX", OUT(2, DM_PAGE)},
        {0x1003, "QUERY_DM_RESP_LENGTH", OUT(8, DM_LENGTH)})},
    {OBJECT_FLOW, 0x1000, "CREATE_FLOW", CREATES("mlx5_create_flow", VERBS_FLOW), ATTRIBUTES(
        {0x1000, "CREATE_FLOW_HANDLE", NEW(FLOW_HANDLE)},
        {0x1001, "CREATE_FLOW_MATCH_VALUE", IN_BYTES},
        {0x1002, "CREATE_FLOW_DEST_QP", IN(4, QP_HANDLE)},
        {0x1003, "CREATE_FLOW_DEST_DEVX",
            IN(4, "Destination's handle", "mlx5.flow.dest_devx", AS_DEC)},
        {0x1004, "CREATE_FLOW_MATCHER", IN(4, "Matcher's handle", "mlx5.flow.matcher", AS_DEC)},
        {0x1005, "CREATE_FLOW_ARR_FLOW_ACTIONS",
            IN_STRUCT(ARRAY_OF(4, "Flow action handle", "flow_action.handle", AS_DEC))},
        {0x1006, "CREATE_FLOW_TAG", IN(4, "Tag", "flow.tag_id", AS_HEX)},
        {0x1007, "CREATE_FLOW_ARR_COUNTERS_DEVX",
            IN_STRUCT(ARRAY_OF(4, "Counter's handle", "mlx5.flow.counter", AS_DEC))},
        {0x1008, "CREATE_FLOW_ARR_COUNTERS_DEVX_OFFSET",
            IN_STRUCT(ARRAY_OF(4, "Counter's offset", "mlx5.flow.counter_offset", AS_DEC))},
        {0x1009, "CREATE_FLOW_FLAGS", IN(8, FLAGS)})},
    {OBJECT_FLOW, 0x1001, "DESTROY_FLOW", DESTROYS("mlx5_destroy_flow", VERBS_FLOW),
        ATTRIBUTES({0x1000, "DESTROY_FLOW_HANDLE", IN(4, FLOW_HANDLE)})},
    {OBJECT_FLOW_ACTION, 0x1000, "FLOW_ACTION_CREATE_MODIFY_HEADER",
        CREATES("mlx5_create_modify_header", VERBS_FLOW_ACTION),
        ATTRIBUTES(
            {0x1000, "CREATE_MODIFY_HEADER_HANDLE", NEW(FLOW_ACTION_HANDLE)},
            {0x1001, "CREATE_MODIFY_HEADER_ACTIONS_PRM", IN_BYTES},
            {0x1002, "CREATE_MODIFY_HEADER_FT_TYPE", IN(4, TABLE_TYPE)})},
    {OBJECT_FLOW_ACTION, 0x1001, "FLOW_ACTION_CREATE_PACKET_REFORMAT",
        CREATES("mlx5_create_packet_reformat", VERBS_FLOW_ACTION),
        ATTRIBUTES(
            {0x1000, "CREATE_PACKET_REFORMAT_HANDLE", NEW(FLOW_ACTION_HANDLE)},
            {0x1001, "CREATE_PACKET_REFORMAT_TYPE",
                IN(4, "Type", "mlx5.flow.reformat_type", AS_ENUM(reformat_types))},
            {0x1002, "CREATE_PACKET_REFORMAT_FT_TYPE", IN(4, TABLE_TYPE)},
            {0x1003, "CREATE_PACKET_REFORMAT_DATA_BUF", IN_BYTES})},
    {DEVX, 0x1000, "DEVX_OTHER", VERB("mlx5_devx_general_cmd"), ATTRIBUTES(
        {0x1000, "DEVX_OTHER_CMD_IN", CMD_IN},
        {0x1001, "DEVX_OTHER_CMD_OUT", CMD_OUT})},
    {DEVX, 0x1001, "DEVX_QUERY_UAR", VERB("mlx5_devx_query_uar"), ATTRIBUTES(
        {0x1000, "DEVX_QUERY_UAR_USER_IDX", IN(4, "UAR's user index", "mlx5.uar.user_idx", AS_DEC)},
        {0x1001, "DEVX_QUERY_UAR_DEV_IDX",
            OUT(4, "UAR's device index", "mlx5.uar.dev_idx", AS_DEC)})},
    {DEVX, 0x1002, "DEVX_QUERY_EQN", VERB("mlx5_devx_query_eqn"), ATTRIBUTES(
        {0x1000, "DEVX_QUERY_EQN_USER_VEC", IN(4, "Completion vector", "mlx5.devx.vector", AS_DEC)},
        {0x1001, "DEVX_QUERY_EQN_DEV_EQN", OUT(4, "EQ number", "mlx5.devx.eqn", AS_DEC)})},
    {DEVX, 0x1003, "DEVX_SUBSCRIBE_EVENT", VERB("mlx5_devx_subscribe_event"), ATTRIBUTES(
        {0x1000, "DEVX_SUBSCRIBE_EVENT_FD_HANDLE", IN(4, FD)},
        {0x1001, "DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE", IN(4, HANDLE)},
        {0x1002, "DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST",
            IN_STRUCT(ARRAY_OF(2, "Event type", "mlx5.devx.event_type", AS_HEX))},
        {0x1003, "DEVX_SUBSCRIBE_EVENT_FD_NUM",
            IN(4, "Descriptor to signal", "mlx5.devx.eventfd", AS_SIGNED)},
        {0x1004, "DEVX_SUBSCRIBE_EVENT_COOKIE", IN(8, "Cookie", "mlx5.devx.cookie", AS_HEX)})},
    {DEVX_OBJ, 0x1000, "DEVX_OBJ_CREATE", CREATES("mlx5_devx_obj_create", VERBS_DEVX),
        .derive = mlx5_object_summarise, ATTRIBUTES(
        {0x1000, "DEVX_OBJ_CREATE_HANDLE", NEW(OBJECT_HANDLE)},
        {0x1001, "DEVX_OBJ_CREATE_CMD_IN", CMD_IN},
        {0x1002, "DEVX_OBJ_CREATE_CMD_OUT", CMD_OUT})},
    {DEVX_OBJ, 0x1001, "DEVX_OBJ_DESTROY", DESTROYS("mlx5_devx_obj_destroy", VERBS_DEVX),
        ATTRIBUTES({0x1000, "DEVX_OBJ_DESTROY_HANDLE", IN(4, OBJECT_HANDLE)})},
    {DEVX_OBJ, 0x1002, "DEVX_OBJ_MODIFY", VERB("mlx5_devx_obj_modify"),
        .derive = mlx5_object_summarise, ATTRIBUTES(
        {0x1000, "DEVX_OBJ_MODIFY_HANDLE", IN(4, OBJECT_HANDLE)},
        {0x1001, "DEVX_OBJ_MODIFY_CMD_IN", CMD_IN},
        {0x1002, "DEVX_OBJ_MODIFY_CMD_OUT", CMD_OUT})},
    {DEVX_OBJ, 0x1003, "DEVX_OBJ_QUERY", VERB("mlx5_devx_obj_query"),
        .derive = mlx5_object_summarise, ATTRIBUTES(
        {0x1000, "DEVX_OBJ_QUERY_HANDLE", IN(4, OBJECT_HANDLE)},
        {0x1001, "DEVX_OBJ_QUERY_CMD_IN", CMD_IN},
        {0x1002, "DEVX_OBJ_QUERY_CMD_OUT", CMD_OUT})},
    {DEVX_OBJ, 0x1004, "DEVX_OBJ_ASYNC_QUERY", VERB("mlx5_devx_obj_query_async"), ATTRIBUTES(
        {0x1000, "DEVX_OBJ_QUERY_ASYNC_HANDLE", IN(4, OBJECT_HANDLE)},
        {0x1001, "DEVX_OBJ_QUERY_ASYNC_CMD_IN", CMD_IN},
        {0x1002, "DEVX_OBJ_QUERY_ASYNC_FD", IN(4, FD)},
        {0x1003, "DEVX_OBJ_QUERY_ASYNC_WR_ID", IN(8, "Request ID", "mlx5.devx.wr_id", AS_HEX)},
        {0x1004, "DEVX_OBJ_QUERY_ASYNC_OUT_LEN",
            IN(2, "Answer's length", "mlx5.devx.out_len", AS_DEC)})},
    {DEVX_UMEM, 0x1000, "DEVX_UMEM_REG", CREATES("mlx5_devx_umem_reg", VERBS_UMEM), ATTRIBUTES(
        {0x1000, "DEVX_UMEM_REG_HANDLE", NEW(UMEM_HANDLE)},
        {0x1001, "DEVX_UMEM_REG_ADDR", IN(8, "Address", "mlx5.umem.addr", AS_HEX, CALL(mr.start))},
        {0x1002, "DEVX_UMEM_REG_LEN", IN(8, "Length", "mlx5.umem.len", AS_DEC, CALL(mr.length))},
        {0x1003, "DEVX_UMEM_REG_ACCESS",
            IN(4, "Access", "mlx5.umem.access", AS_FLAGS(verbs_access_flags),
                CALL(mr.access_flags))},
        {0x1004, "DEVX_UMEM_REG_OUT_ID", OUT(4, "ID", "mlx5.umem.id", AS_DEC, CALL(devx.number))},
        {0x1005, "DEVX_UMEM_REG_PGSZ_BITMAP", IN(8, "Page sizes", "mlx5.umem.pgsz_bitmap", AS_HEX)},
        {0x1006, "DEVX_UMEM_REG_DMABUF_FD", IN(4, FD, CALL(mr.fd))})},
    {DEVX_UMEM, 0x1001, "DEVX_UMEM_DEREG", DESTROYS("mlx5_devx_umem_dereg", VERBS_UMEM),
        ATTRIBUTES({0x1000, "DEVX_UMEM_DEREG_HANDLE", IN(4, UMEM_HANDLE)})},
    {DEVX_ASYNC_CMD_FD, 0x1000, "DEVX_ASYNC_CMD_FD_ALLOC", VERB("mlx5_devx_create_cmd_comp"),
        ATTRIBUTES({0x1000, "DEVX_ASYNC_CMD_FD_ALLOC_HANDLE", NEW(FD)})},
    {DEVX_ASYNC_EVENT_FD, 0x1000, "DEVX_ASYNC_EVENT_FD_ALLOC",
        VERB("mlx5_devx_create_event_channel"),
        ATTRIBUTES(
            {0x1000, "DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE", NEW(FD)},
            {0x1001, "DEVX_ASYNC_EVENT_FD_ALLOC_FLAGS", IN(8, FLAGS)})},
    {FLOW_MATCHER, 0x1000, "FLOW_MATCHER_CREATE", VERB("mlx5_create_flow_matcher"),
        ATTRIBUTES(
            {0x1000, "FLOW_MATCHER_CREATE_HANDLE", NEW(HANDLE)},
            {0x1001, "FLOW_MATCHER_MATCH_MASK", IN_BYTES},
            {0x1002, "FLOW_MATCHER_FLOW_TYPE", .structure = STRUCT(2, {AT(0, 2), PRIORITY}),
                IN_ENUM("Flow type", "mlx5.flow.type", AS_ENUM(flow_types))},
            {0x1003, "FLOW_MATCHER_MATCH_CRITERIA",
                IN(1, "Match criteria", "mlx5.flow.match_criteria", AS_HEX)},
            {0x1004, "FLOW_MATCHER_FLOW_FLAGS", IN(8, FLAGS)},
            {0x1005, "FLOW_MATCHER_FT_TYPE", IN(4, TABLE_TYPE)},
            {0x1006, "FLOW_MATCHER_IB_PORT", IN(4, PORT_NUM)})},
    {FLOW_MATCHER, 0x1001, "FLOW_MATCHER_DESTROY", VERB("mlx5_destroy_flow_matcher"),
        ATTRIBUTES({0x1000, "FLOW_MATCHER_DESTROY_HANDLE", IN(4, HANDLE)})},
    {STEERING_ANCHOR, 0x1000, "STEERING_ANCHOR_CREATE", VERB("mlx5_create_steering_anchor"),
        ATTRIBUTES(
            {0x1000, "STEERING_ANCHOR_CREATE_HANDLE", NEW(HANDLE)},
            {0x1001, "STEERING_ANCHOR_FT_TYPE", IN(4, TABLE_TYPE)},
            {0x1002, "STEERING_ANCHOR_PRIORITY", IN(2, PRIORITY)},
            {0x1003, "STEERING_ANCHOR_FT_ID", OUT(4, "Flow table ID", "mlx5.flow.ft_id", AS_DEC)})},
    {STEERING_ANCHOR, 0x1001, "STEERING_ANCHOR_DESTROY", VERB("mlx5_destroy_steering_anchor"),
        ATTRIBUTES({0x1000, "STEERING_ANCHOR_DESTROY_HANDLE", IN(4, HANDLE)})},
    {VAR, 0x1000, "VAR_OBJ_ALLOC", VERB("mlx5_alloc_var"), ATTRIBUTES(
        {0x1000, "VAR_OBJ_ALLOC_HANDLE", NEW(HANDLE)},
        {0x1001, "VAR_OBJ_ALLOC_MMAP_OFFSET", OUT(8, MMAP_OFFSET)},
        {0x1002, "VAR_OBJ_ALLOC_MMAP_LENGTH", OUT(4, MMAP_LENGTH)},
        {0x1003, "VAR_OBJ_ALLOC_PAGE_ID", OUT(4, PAGE_ID)},
        {0x1004, "VAR_OBJ_ALLOC_FLAGS", IN(8, FLAGS)})},
    {VAR, 0x1001, "VAR_OBJ_DESTROY", VERB("mlx5_free_var"),
        ATTRIBUTES({0x1000, "VAR_OBJ_DESTROY_HANDLE", IN(4, HANDLE)})},
    {PP, 0x1000, "PP_OBJ_ALLOC", VERB("mlx5_alloc_pp"), ATTRIBUTES(
        {0x1000, "PP_OBJ_ALLOC_HANDLE", NEW(HANDLE)},
        {0x1001, "PP_OBJ_ALLOC_CTX", IN_BYTES},
        {0x1002, "PP_OBJ_ALLOC_FLAGS", IN(8, FLAGS)},
        {0x1003, "PP_OBJ_ALLOC_INDEX", OUT(2, "Rate index", "mlx5.pp.index", AS_DEC)})},
    {PP, 0x1001, "PP_OBJ_DESTROY", VERB("mlx5_free_pp"),
        ATTRIBUTES({0x1000, "PP_OBJ_DESTROY_HANDLE", IN(4, HANDLE)})},
    {UAR, 0x1000, "UAR_OBJ_ALLOC", VERB("mlx5_alloc_uar"), ATTRIBUTES(
        {0x1000, "UAR_OBJ_ALLOC_HANDLE", NEW(HANDLE)},
        {0x1001, "UAR_OBJ_ALLOC_TYPE", IN(4, "Type", "mlx5.uar.type", AS_ENUM(uar_types))},
        {0x1002, "UAR_OBJ_ALLOC_MMAP_OFFSET", OUT(8, MMAP_OFFSET)},
        {0x1003, "UAR_OBJ_ALLOC_MMAP_LENGTH", OUT(4, MMAP_LENGTH)},
        {0x1004, "UAR_OBJ_ALLOC_PAGE_ID", OUT(4, PAGE_ID)})},
    {UAR, 0x1001, "UAR_OBJ_DESTROY", VERB("mlx5_free_uar"),
        ATTRIBUTES({0x1000, "UAR_OBJ_DESTROY_HANDLE", IN(4, HANDLE)})},
    {0},
};
/* clang-format on */
