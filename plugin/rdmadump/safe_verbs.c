/* The commands, methods and firmware commands whose layout we know, and where their keys are.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "safe_bytes.h"

#include <string.h>

#define COMMAND(name) VERB_COMMAND, IB_USER_VERBS_CMD_##name
#define EX_COMMAND(name) VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_##name)
#define CM(name) VERB_CM, RDMA_USER_CM_CMD_##name

/* clang-format off */
#define NOTHING {.size = 0}
#define ALL {.size = WHOLE}
#define UVERBS(name) {.size = sizeof(struct ib_uverbs_##name)}
#define UCM(name) {.size = sizeof(struct rdma_ucm_##name)}
#define WITH_KEYS(type, first, length) {sizeof(struct type), {{offsetof(struct type, first), length}}}
/* clang-format on */

enum {
    KEY = sizeof(uint32_t),
    /* Private data is how most programs hand each other their memory keys. */
    QKEY_AND_PRIVATE_DATA = KEY + RDMA_MAX_PRIVATE_DATA,
};

static const struct known_command commands[] = {
    {COMMAND(GET_CONTEXT), UVERBS(get_context), UVERBS(get_context_resp)},
    {COMMAND(QUERY_DEVICE), UVERBS(query_device), UVERBS(query_device_resp)},
    {COMMAND(QUERY_PORT), UVERBS(query_port), UVERBS(query_port_resp)},
    {COMMAND(ALLOC_PD), UVERBS(alloc_pd), UVERBS(alloc_pd_resp)},
    {COMMAND(DEALLOC_PD), UVERBS(dealloc_pd), NOTHING},
    {COMMAND(CREATE_AH), UVERBS(create_ah), UVERBS(create_ah_resp)},
    {COMMAND(DESTROY_AH), UVERBS(destroy_ah), NOTHING},
    {COMMAND(REG_MR), UVERBS(reg_mr), WITH_KEYS(ib_uverbs_reg_mr_resp, lkey, 2 * KEY)},
    {COMMAND(REREG_MR), UVERBS(rereg_mr), WITH_KEYS(ib_uverbs_rereg_mr_resp, lkey, 2 * KEY)},
    {COMMAND(DEREG_MR), UVERBS(dereg_mr), NOTHING},
    {COMMAND(ALLOC_MW), UVERBS(alloc_mw), WITH_KEYS(ib_uverbs_alloc_mw_resp, rkey, KEY)},
    {COMMAND(DEALLOC_MW), UVERBS(dealloc_mw), NOTHING},
    {COMMAND(CREATE_COMP_CHANNEL), UVERBS(create_comp_channel), UVERBS(create_comp_channel_resp)},
    {COMMAND(CREATE_CQ), UVERBS(create_cq), UVERBS(create_cq_resp)},
    {COMMAND(RESIZE_CQ), UVERBS(resize_cq), UVERBS(resize_cq_resp)},
    {COMMAND(DESTROY_CQ), UVERBS(destroy_cq), UVERBS(destroy_cq_resp)},
    {COMMAND(REQ_NOTIFY_CQ), UVERBS(req_notify_cq), NOTHING},
    {COMMAND(CREATE_QP), UVERBS(create_qp), UVERBS(create_qp_resp)},
    {COMMAND(OPEN_QP), UVERBS(open_qp), UVERBS(create_qp_resp)},
    {COMMAND(QUERY_QP), UVERBS(query_qp), WITH_KEYS(ib_uverbs_query_qp_resp, qkey, KEY)},
    {COMMAND(MODIFY_QP), WITH_KEYS(ib_uverbs_modify_qp, qkey, KEY), NOTHING},
    {COMMAND(DESTROY_QP), UVERBS(destroy_qp), UVERBS(destroy_qp_resp)},
    {COMMAND(ATTACH_MCAST), UVERBS(attach_mcast), NOTHING},
    {COMMAND(DETACH_MCAST), UVERBS(detach_mcast), NOTHING},
    {COMMAND(CREATE_SRQ), UVERBS(create_srq), UVERBS(create_srq_resp)},
    {COMMAND(CREATE_XSRQ), UVERBS(create_xsrq), UVERBS(create_srq_resp)},
    {COMMAND(MODIFY_SRQ), UVERBS(modify_srq), NOTHING},
    {COMMAND(QUERY_SRQ), UVERBS(query_srq), UVERBS(query_srq_resp)},
    {COMMAND(DESTROY_SRQ), UVERBS(destroy_srq), UVERBS(destroy_srq_resp)},
    {COMMAND(OPEN_XRCD), UVERBS(open_xrcd), UVERBS(open_xrcd_resp)},
    {COMMAND(CLOSE_XRCD), UVERBS(close_xrcd), NOTHING},
    /* The work requests and completions that follow these are full of keys. */
    {COMMAND(POST_SEND), UVERBS(post_send), UVERBS(post_send_resp)},
    {COMMAND(POST_RECV), UVERBS(post_recv), UVERBS(post_recv_resp)},
    {COMMAND(POST_SRQ_RECV), UVERBS(post_srq_recv), UVERBS(post_srq_recv_resp)},
    {COMMAND(POLL_CQ), UVERBS(poll_cq), UVERBS(poll_cq_resp)},

    {EX_COMMAND(QUERY_DEVICE), UVERBS(ex_query_device), ALL},
    {EX_COMMAND(CREATE_CQ), UVERBS(ex_create_cq), UVERBS(ex_create_cq_resp)},
    {EX_COMMAND(MODIFY_CQ), UVERBS(ex_modify_cq), NOTHING},
    {EX_COMMAND(CREATE_QP), UVERBS(ex_create_qp), UVERBS(ex_create_qp_resp)},
    {EX_COMMAND(MODIFY_QP), WITH_KEYS(ib_uverbs_ex_modify_qp, base.qkey, KEY),
     UVERBS(ex_modify_qp_resp)},
    {EX_COMMAND(CREATE_FLOW), ALL, UVERBS(create_flow_resp)},
    {EX_COMMAND(DESTROY_FLOW), UVERBS(destroy_flow), NOTHING},
    {EX_COMMAND(CREATE_WQ), UVERBS(ex_create_wq), UVERBS(ex_create_wq_resp)},
    {EX_COMMAND(MODIFY_WQ), UVERBS(ex_modify_wq), NOTHING},
    {EX_COMMAND(DESTROY_WQ), UVERBS(ex_destroy_wq), UVERBS(ex_destroy_wq_resp)},
    {EX_COMMAND(CREATE_RWQ_IND_TBL), ALL, UVERBS(ex_create_rwq_ind_table_resp)},
    {EX_COMMAND(DESTROY_RWQ_IND_TBL), UVERBS(ex_destroy_rwq_ind_table), NOTHING},

    {CM(CREATE_ID), UCM(create_id), UCM(create_id_resp)},
    {CM(DESTROY_ID), UCM(destroy_id), UCM(destroy_id_resp)},
    {CM(BIND_IP), UCM(bind_ip), NOTHING},
    {CM(BIND), UCM(bind), NOTHING},
    {CM(RESOLVE_IP), UCM(resolve_ip), NOTHING},
    {CM(RESOLVE_ADDR), UCM(resolve_addr), NOTHING},
    {CM(RESOLVE_ROUTE), UCM(resolve_route), NOTHING},
    {CM(QUERY_ROUTE), UCM(query), UCM(query_route_resp)},
    {CM(QUERY), UCM(query), ALL},
    {CM(CONNECT), WITH_KEYS(rdma_ucm_connect, conn_param.qkey, QKEY_AND_PRIVATE_DATA), NOTHING},
    {CM(LISTEN), UCM(listen), NOTHING},
    {CM(ACCEPT), WITH_KEYS(rdma_ucm_accept, conn_param.qkey, QKEY_AND_PRIVATE_DATA), NOTHING},
    {CM(REJECT), WITH_KEYS(rdma_ucm_reject, private_data, RDMA_MAX_PRIVATE_DATA), NOTHING},
    {CM(DISCONNECT), UCM(disconnect), NOTHING},
    {CM(INIT_QP_ATTR), UCM(init_qp_attr), WITH_KEYS(ib_uverbs_qp_attr, qkey, KEY)},
    {CM(GET_EVENT), UCM(get_event),
     WITH_KEYS(rdma_ucm_event_resp, param.conn.qkey, QKEY_AND_PRIVATE_DATA)},
    {CM(SET_OPTION), UCM(set_option), NOTHING},
    {CM(NOTIFY), UCM(notify), NOTHING},
    {CM(JOIN_IP_MCAST), UCM(join_ip_mcast), UCM(create_id_resp)},
    {CM(JOIN_MCAST), UCM(join_mcast), UCM(create_id_resp)},
    {CM(LEAVE_MCAST), UCM(destroy_id), UCM(destroy_id_resp)},
    {CM(MIGRATE_ID), UCM(migrate_id), UCM(migrate_resp)},
    {VERB_CM, CM_RESOLVE_IB_SERVICE, ALL, NOTHING},
    /* The ID, the event and its status, without the program's own argument. */
    {VERB_CM, CM_WRITE_CM_EVENT, {.size = 16}, NOTHING},
};

struct known_command known_command(const struct call *call)
{
    for (size_t i = 0; i < ROWS(commands); i++)
        if (commands[i].form == call->verb->form && commands[i].code == call->code)
            return commands[i];
    return (struct known_command){0};
}

#define UHW 2 /* the driver's request and response */
#define BITS(first, second) (1U << (first) | 1U << (second))

/* From ib_user_ioctl_cmds.h and mlx5_user_ioctl_cmds.h. A method that takes only a handle needs no
 * row. */
static const struct known_method methods[] = {
    {METHOD(OBJECT_DEVICE, 1), 3, 0, 0},
    {METHOD(OBJECT_DEVICE, 2), 2, 0, 0},
    {METHOD(OBJECT_DEVICE, 3), 3, UHW, 0},
    {METHOD(OBJECT_DEVICE, 4), 2, 1, 0},
    {METHOD(OBJECT_DEVICE, 5), 4, 0, 0},
    {METHOD(OBJECT_DEVICE, 6), 4, 0, 0},
    {METHOD(OBJECT_DEVICE, 7), 2, 0, 0},
    {METHOD(OBJECT_DEVICE, 8), 3, 0, 0},
    {METHOD(OBJECT_CQ, 0), 13, UHW + 2, 0},
    {METHOD(OBJECT_CQ, 1), 2, 0, 0},
    {METHOD(OBJECT_QP, 0), 18, UHW + 1, 0},
    {METHOD(OBJECT_QP, 1), 2, 0, 0},
    {METHOD(OBJECT_QP, 2), 3, 0, 0},
    {METHOD(OBJECT_SRQ, 0), 14, UHW, 0},
    {METHOD(OBJECT_SRQ, 1), 2, 0, 0},
    {METHOD(OBJECT_WQ, 0), 12, UHW, 0},
    {METHOD(OBJECT_WQ, 1), 2, 0, 0},
    {METHOD(OBJECT_MR, 0), 8, 0, BITS(6, 7)},
    {METHOD(OBJECT_MR, 2), 4, 0, 1U << 3}, /* advise_mr's scatter list */
    {METHOD(OBJECT_MR, 3), 5, 0, BITS(1, 2)},
    {METHOD(OBJECT_MR, 4), 9, 1, BITS(7, 8)},
    {METHOD(OBJECT_MR, 5), 11, UHW, BITS(9, 10)},
    {METHOD(OBJECT_FLOW_ACTION, 0), 6, 1, 1U << 3}, /* IPsec's key material */
    {METHOD(OBJECT_FLOW_ACTION, 2), 6, 0, 1U << 3},
    {METHOD(OBJECT_DM, 0), 3, 3, 0},
    {METHOD(OBJECT_COUNTERS, 2), 3, 0, 0},
    {METHOD(OBJECT_DMAH, 0), 4, 0, 0},
    {METHOD(OBJECT_DMABUF, 0), 2, 0, 0},
    {METHOD(OBJECT_COMP_CNTR, 2), 4, 0, 0},
    {METHOD(OBJECT_COMP_CNTR, 3), 3, 0, 0},

    {METHOD(OBJECT_DEVICE, 0x1000), 0, 2, 0},
    {METHOD(OBJECT_DEVICE, 0x1001), 0, 1, 0},
    {METHOD(OBJECT_PD, 0x1000), 0, 2, 0},
    {METHOD(OBJECT_FLOW, 0x1000), 0, 10, 0},
    {METHOD(OBJECT_FLOW_ACTION, 0x1000), 0, 3, 0},
    {METHOD(OBJECT_FLOW_ACTION, 0x1001), 0, 4, 0},
    {METHOD(OBJECT_DM, 0x1000), 0, 4, 0},
    {METHOD(OBJECT_DM, 0x1001), 0, 4, 0},
    {METHOD(0x1000, 0x1000), 0, 2, 0},
    {METHOD(0x1000, 0x1001), 0, 2, 0},
    {METHOD(0x1000, 0x1002), 0, 2, 0},
    {METHOD(0x1000, 0x1003), 0, 5, 0},
    {METHOD(0x1001, 0x1000), 0, 3, 0},
    {METHOD(0x1001, 0x1002), 0, 3, 0},
    {METHOD(0x1001, 0x1003), 0, 3, 0},
    {METHOD(0x1001, 0x1004), 0, 5, 0},
    {METHOD(0x1002, 0x1000), 0, 7, 0},
    {METHOD(0x1003, 0x1000), 0, 7, 0},
    {METHOD(0x1005, 0x1000), 0, 2, 0},
    {METHOD(0x1006, 0x1000), 0, 5, 0},
    {METHOD(0x1007, 0x1000), 0, 4, 0},
    {METHOD(0x1008, 0x1000), 0, 5, 0},
    {METHOD(0x1009, 0x1000), 0, 4, 0},
};

struct known_method known_method(const struct call *call)
{
    /* Another driver's method with one of mlx5's numbers has the verb "unknown". */
    for (size_t i = 0; i < ROWS(methods) && call->verb->form == VERB_METHOD; i++)
        if (methods[i].code == call->code)
            return methods[i];
    return (struct known_method){0};
}

/* From enum rdma_driver_id: the drivers whose header in the uAPI has no key but those below. mthca
 * and siw, for two, pass memory keys there. */
enum {
    DRIVER_MLX4 = 2,
    DRIVER_BNXT_RE = 6,
    DRIVER_IRDMA = 9,
    DRIVER_HNS = 12,
    DRIVER_RXE = 14,
    DRIVER_EFA = 17,
};

struct known known_driver_data(const struct call *call, bool response)
{
    static const struct known dc_key = {WHOLE, {{40, sizeof(uint64_t)}}}; /* mlx5_ib_create_qp */
    static const struct known dump_key = {WHOLE, {{68, KEY}}}; /* mlx5_ib_alloc_ucontext_resp */
    const char *verb = call->verb->name;

    /* What follows a post or a poll is not the driver's. */
    if (call->verb->form == VERB_OTHER || call->verb->form == VERB_CM ||
        (call->verb->form == VERB_COMMAND &&
         (is_data_path(call->code) || !known_command(call).request.size)))
        return (struct known)NOTHING;

    switch (call->header->driver) {
    case DRIVER_MLX5:
        if (!response && strcmp(verb, "create_qp") == 0)
            return dc_key;
        if (response && (strcmp(verb, "get_context") == 0 || strcmp(verb, "query_context") == 0))
            return dump_key;
        return (struct known)ALL;
    case DRIVER_MLX4:
    case DRIVER_BNXT_RE:
    case DRIVER_IRDMA:
    case DRIVER_HNS:
    case DRIVER_RXE:
    case DRIVER_EFA:
        return (struct known)ALL;
    default:
        return (struct known)NOTHING;
    }
}

/* From the kernel's mlx5_ifc.h. A command starts with its opcode, and an answer with its status and
 * syndrome. An object's number comes next, which for a memory key is most of the key. */
enum {
    FIRMWARE_OPCODE = 8,
    FIRMWARE_HEADER = 16,
    FIRMWARE_CONTEXT = 272, /* the header and the object's context, without the list of pages */
};

/* clang-format off */
#define BARE {.size = FIRMWARE_OPCODE}
#define NUMBERED {.size = FIRMWARE_HEADER}
#define QP_CONTEXT {FIRMWARE_CONTEXT, {{192, KEY}, {224, sizeof(uint64_t)}}} /* q_key, dc_access_key */
#define KEY_CONTEXT {FIRMWARE_CONTEXT, {{8, KEY}, {23, 1}}} /* the index asked for, mkey_7_0 */
/* clang-format on */

static const struct {
    uint16_t first, last;
    struct known request, response;
} firmware_commands[] = {
    {DEVX_QUERY_HCA_CAP, DEVX_QUERY_HCA_CAP, NUMBERED, ALL},
    {0x200, 0x200, KEY_CONTEXT, BARE},                    /* CREATE_MKEY */
    {0x400, 0x400, {.size = FIRMWARE_CONTEXT}, NUMBERED}, /* CREATE_CQ */
    {0x401, 0x401, NUMBERED, BARE},                       /* DESTROY_CQ */
    {0x500, 0x50a, QP_CONTEXT, NUMBERED},                 /* CREATE_QP to 2RST_QP */
    {0x50b, 0x50b, NUMBERED, QP_CONTEXT},                 /* QUERY_QP */
    {0x50c, 0x50c, QP_CONTEXT, NUMBERED},                 /* SQD_RTS_QP */
    {0x50e, 0x50e, QP_CONTEXT, NUMBERED},                 /* INIT2INIT_QP */
    {0x800, 0x803, NUMBERED, NUMBERED},                   /* ALLOC_PD to DEALLOC_UAR */
};

struct known known_firmware_command(unsigned opcode, bool response)
{
    for (size_t i = 0; i < ROWS(firmware_commands); i++)
        if (opcode >= firmware_commands[i].first && opcode <= firmware_commands[i].last)
            return response ? firmware_commands[i].response : firmware_commands[i].request;
    return (struct known)BARE;
}
