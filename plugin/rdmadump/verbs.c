/* The table of verbs. The names are those that the plugin gives to uverbs.verb.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verbs.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi/record.h"
#include "options.h"
#include "uapi.h"

static const struct verb built_in[] = {
    {VERB_COMMAND, IB_USER_VERBS_CMD_GET_CONTEXT, "get_context", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_QUERY_DEVICE, "query_device", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_QUERY_PORT, "query_port", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_ALLOC_PD, "alloc_pd", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_DEALLOC_PD, "dealloc_pd", true, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_CREATE_AH, "create_ah", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_MODIFY_AH, "modify_ah", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_QUERY_AH, "query_ah", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_DESTROY_AH, "destroy_ah", true, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_REG_MR, "reg_mr", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_REG_SMR, "reg_smr", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_REREG_MR, "rereg_mr", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_QUERY_MR, "query_mr", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_DEREG_MR, "dereg_mr", true, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_ALLOC_MW, "alloc_mw", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_BIND_MW, "bind_mw", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_DEALLOC_MW, "dealloc_mw", true, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, "create_comp_channel", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_CREATE_CQ, "create_cq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_RESIZE_CQ, "resize_cq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_DESTROY_CQ, "destroy_cq", true, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_POLL_CQ, "poll_cq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_PEEK_CQ, "peek_cq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, "req_notify_cq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_CREATE_QP, "create_qp", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_QUERY_QP, "query_qp", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_MODIFY_QP, "modify_qp", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_DESTROY_QP, "destroy_qp", true, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_POST_SEND, "post_send", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_POST_RECV, "post_recv", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_ATTACH_MCAST, "attach_mcast", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_DETACH_MCAST, "detach_mcast", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_CREATE_SRQ, "create_srq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_MODIFY_SRQ, "modify_srq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_QUERY_SRQ, "query_srq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_DESTROY_SRQ, "destroy_srq", true, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_POST_SRQ_RECV, "post_srq_recv", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_OPEN_XRCD, "open_xrcd", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_CLOSE_XRCD, "close_xrcd", true, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_CREATE_XSRQ, "create_srq", false, 0, false},
    {VERB_COMMAND, IB_USER_VERBS_CMD_OPEN_QP, "open_qp", false, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_QUERY_DEVICE), "query_device", false, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_CQ), "create_cq", false, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_QP), "create_qp", false, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_QP), "modify_qp", false, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_FLOW), "create_flow", false, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_DESTROY_FLOW), "destroy_flow", true, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_WQ), "create_wq", false, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_WQ), "modify_wq", false, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_DESTROY_WQ), "destroy_wq", true, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_CREATE_RWQ_IND_TBL), "create_rwq_ind_table", false,
     0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_DESTROY_RWQ_IND_TBL), "destroy_rwq_ind_table",
     true, 0, false},
    {VERB_COMMAND, EXTENDED(IB_USER_VERBS_EX_CMD_MODIFY_CQ), "modify_cq", false, 0, false},

    {VERB_METHOD, METHOD(OBJECT_DEVICE, 1), "info_handles", false, 2, false},
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 2), "query_port", false, 1, false},
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 3), "get_context", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 4), "query_context", false, 0x1000, false},
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 5), "query_gid_table", false, 2, false},
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 6), "query_gid_entry", false, 3, false},
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 7), "query_port_speed", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 8), "query_comp_cntr_caps", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_PD, 0), "dealloc_pd", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_CQ, 0), "create_cq", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_CQ, 1), "destroy_cq", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_QP, 0), "create_qp", false, 13, false},
    {VERB_METHOD, METHOD(OBJECT_QP, 1), "destroy_qp", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_QP, 2), "qp_attach_comp_cntr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_SRQ, 0), "create_srq", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_SRQ, 1), "destroy_srq", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_AH, 0), "destroy_ah", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_MR, 0), "reg_dm_mr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_MR, 1), "dereg_mr", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_MR, 2), "advise_mr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_MR, 3), "query_mr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_MR, 4), "reg_dmabuf_mr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_MR, 5), "reg_mr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_MW, 0), "dealloc_mw", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_FLOW, 0), "destroy_flow", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_XRCD, 0), "close_xrcd", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_RWQ_IND_TBL, 0), "destroy_rwq_ind_table", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_WQ, 0), "create_wq", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_WQ, 1), "destroy_wq", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_FLOW_ACTION, 0), "create_flow_action_esp", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_FLOW_ACTION, 1), "destroy_flow_action", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_FLOW_ACTION, 2), "modify_flow_action_esp", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_DM, 0), "alloc_dm", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_DM, 1), "free_dm", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_COUNTERS, 0), "create_counters", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_COUNTERS, 1), "destroy_counters", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_COUNTERS, 2), "read_counters", false, 1, false},
    {VERB_METHOD, METHOD(OBJECT_ASYNC_EVENT, 0), "alloc_async_event", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_DMAH, 0), "alloc_dmah", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_DMAH, 1), "dealloc_dmah", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_DMABUF, 0), "alloc_dmabuf", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_COMP_CNTR, 0), "create_comp_cntr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_COMP_CNTR, 1), "destroy_comp_cntr", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_COMP_CNTR, 2), "modify_comp_cntr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_COMP_CNTR, 3), "read_comp_cntr", false, 0, false},

    /* The rows in the driver namespace are those of mlx5. */
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 0x1000), "mlx5_query_port", false, 0x1001, false},
    {VERB_METHOD, METHOD(OBJECT_DEVICE, 0x1001), "mlx5_get_data_direct_sysfs_path", false, 0x1000,
     false},
    {VERB_METHOD, METHOD(OBJECT_PD, 0x1000), "mlx5_query_pd", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_FLOW, 0x1000), "mlx5_create_flow", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_FLOW, 0x1001), "mlx5_destroy_flow", true, 0, false},
    {VERB_METHOD, METHOD(OBJECT_FLOW_ACTION, 0x1000), "mlx5_create_modify_header", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_FLOW_ACTION, 0x1001), "mlx5_create_packet_reformat", false, 0,
     false},
    {VERB_METHOD, METHOD(OBJECT_DM, 0x1000), "mlx5_dm_map_op_addr", false, 0, false},
    {VERB_METHOD, METHOD(OBJECT_DM, 0x1001), "mlx5_query_dm", false, 0, false},
    {VERB_METHOD, METHOD(0x1000, 0x1000), "mlx5_devx_general_cmd", false, 0x1001, false},
    {VERB_METHOD, METHOD(0x1000, 0x1001), "mlx5_devx_query_uar", false, 0, false},
    {VERB_METHOD, METHOD(0x1000, 0x1002), "mlx5_devx_query_eqn", false, 0, false},
    {VERB_METHOD, METHOD(0x1000, 0x1003), "mlx5_devx_subscribe_event", false, 0, false},
    {VERB_METHOD, METHOD(0x1001, 0x1000), "mlx5_devx_obj_create", false, 0x1002, false},
    {VERB_METHOD, METHOD(0x1001, 0x1001), "mlx5_devx_obj_destroy", true, 0, false},
    {VERB_METHOD, METHOD(0x1001, 0x1002), "mlx5_devx_obj_modify", false, 0x1002, false},
    {VERB_METHOD, METHOD(0x1001, 0x1003), "mlx5_devx_obj_query", false, 0x1002, false},
    {VERB_METHOD, METHOD(0x1001, 0x1004), "mlx5_devx_obj_query_async", false, 0, false},
    {VERB_METHOD, METHOD(0x1002, 0x1000), "mlx5_devx_umem_reg", false, 0, false},
    {VERB_METHOD, METHOD(0x1002, 0x1001), "mlx5_devx_umem_dereg", true, 0, false},
    {VERB_METHOD, METHOD(0x1003, 0x1000), "mlx5_create_flow_matcher", false, 0, false},
    {VERB_METHOD, METHOD(0x1003, 0x1001), "mlx5_destroy_flow_matcher", true, 0, false},
    {VERB_METHOD, METHOD(0x1004, 0x1000), "mlx5_devx_create_cmd_comp", false, 0, false},
    {VERB_METHOD, METHOD(0x1005, 0x1000), "mlx5_devx_create_event_channel", false, 0, false},
    {VERB_METHOD, METHOD(0x1006, 0x1000), "mlx5_alloc_var", false, 0, false},
    {VERB_METHOD, METHOD(0x1006, 0x1001), "mlx5_free_var", true, 0, false},
    {VERB_METHOD, METHOD(0x1007, 0x1000), "mlx5_alloc_pp", false, 0, false},
    {VERB_METHOD, METHOD(0x1007, 0x1001), "mlx5_free_pp", true, 0, false},
    {VERB_METHOD, METHOD(0x1008, 0x1000), "mlx5_alloc_uar", false, 0, false},
    {VERB_METHOD, METHOD(0x1008, 0x1001), "mlx5_free_uar", true, 0, false},
    {VERB_METHOD, METHOD(0x1009, 0x1000), "mlx5_create_steering_anchor", false, 0, false},
    {VERB_METHOD, METHOD(0x1009, 0x1001), "mlx5_destroy_steering_anchor", true, 0, false},

    {VERB_CM, RDMA_USER_CM_CMD_CREATE_ID, "rdma_create_id", false, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_DESTROY_ID, "rdma_destroy_id", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_BIND_IP, "rdma_bind_addr", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_RESOLVE_IP, "rdma_resolve_addr", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_RESOLVE_ROUTE, "rdma_resolve_route", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_QUERY_ROUTE, "rdma_query_route", false, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_CONNECT, "rdma_connect", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_LISTEN, "rdma_listen", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_ACCEPT, "rdma_accept", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_REJECT, "rdma_reject", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_DISCONNECT, "rdma_disconnect", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_INIT_QP_ATTR, "rdma_init_qp_attr", false, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_GET_EVENT, "rdma_get_cm_event", false, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_GET_OPTION, "rdma_get_option", false, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_SET_OPTION, "rdma_set_option", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_NOTIFY, "rdma_notify", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_JOIN_IP_MCAST, "rdma_join_multicast", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_LEAVE_MCAST, "rdma_leave_multicast", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_MIGRATE_ID, "rdma_migrate_id", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_QUERY, "rdma_query", false, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_BIND, "rdma_bind_addr", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_RESOLVE_ADDR, "rdma_resolve_addr", true, 0, false},
    {VERB_CM, RDMA_USER_CM_CMD_JOIN_MCAST, "rdma_join_multicast", true, 0, false},
    {VERB_CM, CM_RESOLVE_IB_SERVICE, "rdma_resolve_addrinfo", true, 0, false},
    {VERB_CM, CM_WRITE_CM_EVENT, "rdma_write_cm_event", true, 0, false},

    {VERB_OTHER, RECORD_ASYNC_EVENT, "get_async_event", false, 0, false},
    {VERB_OTHER, RECORD_OPEN, "open", false, 0, false},
    {VERB_OTHER, RECORD_CLOSE, "close", true, 0, false},
    {VERB_OTHER, RECORD_UMAD_SEND, "umad_send", true, 0, false},
    {VERB_OTHER, RECORD_UMAD_RECV, "umad_recv", false, 0, false},
    {VERB_OTHER, VERB_PROBE, "probe", false, 0, false},
    {VERB_OTHER, 0, "unknown", false, 0, false},
};

const struct verb *verbs = built_in;
size_t verb_count = sizeof built_in / sizeof *built_in;

void verbs_add(const struct verb *rows)
{
    static struct verb *table;
    size_t count = 0;

    while (rows[count].name)
        count++;

    struct verb *longer = calloc(verb_count + count, sizeof *longer);
    if (!longer)
        err(EXIT_OWN_ERROR, NULL);
    /* The unknown verb stays last. */
    memcpy(longer, verbs, (verb_count - 1) * sizeof *verbs);
    memcpy(longer + verb_count - 1, rows, count * sizeof *rows);
    longer[verb_count - 1 + count] = verbs[verb_count - 1];
    free(table);
    verbs = table = longer;
    verb_count += count;
}

const struct verb *verb_find(enum verb_form form, uint32_t code, uint32_t driver)
{
    const struct verb *unknown = &verbs[verb_count - 1];

    if (form == VERB_METHOD && (code & METHOD(DRIVER_NAMESPACE, DRIVER_NAMESPACE)) &&
        driver != DRIVER_MLX5)
        return unknown;
    for (const struct verb *verb = verbs; verb < unknown; verb++)
        if (verb->code == code && verb->form == form)
            return verb;
    return unknown;
}

void verbs_print_names(void)
{
    for (size_t i = 0; i < verb_count; i++) {
        size_t first = 0;

        while (strcmp(verbs[first].name, verbs[i].name) != 0)
            first++;
        if (first == i)
            puts(verbs[i].name);
    }
}
