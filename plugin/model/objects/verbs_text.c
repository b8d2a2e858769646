/* How explanations and reports spell the kernel's numbers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verbs_text.h"

#include <epan/to_str.h>

static const struct {
    const char *name, *abbrev;
} types[VERBS_TYPE_COUNT] = {
    [VERBS_PD] = {"PD", "pd"},
    [VERBS_COMP_CHANNEL] = {"Completion channel", "comp_channel"},
    [VERBS_CQ] = {"CQ", "cq"},
    [VERBS_QP] = {"QP", "qp"},
    [VERBS_SRQ] = {"SRQ", "srq"},
    [VERBS_AH] = {"AH", "ah"},
    [VERBS_MR] = {"MR", "mr"},
    [VERBS_MW] = {"MW", "mw"},
    [VERBS_FLOW] = {"Flow", "flow"},
    [VERBS_XRCD] = {"XRCD", "xrcd"},
    [VERBS_RWQ_IND_TBL] = {"Indirection table", "rwq_ind_tbl"},
    [VERBS_WQ] = {"WQ", "wq"},
    [VERBS_FLOW_ACTION] = {"Flow action", "flow_action"},
    [VERBS_DM] = {"Device memory", "dm"},
    [VERBS_COUNTERS] = {"Counters", "counters"},
    [VERBS_ASYNC_EVENT] = {"Event descriptor", "async_event"},
    [VERBS_DMAH] = {"DMA handle", "dmah"},
    [VERBS_DMABUF] = {"DMA-BUF", "dmabuf"},
    [VERBS_COMP_CNTR] = {"Completion counter", "comp_cntr"},
    [VERBS_CM_ID] = {"CM ID", "cm_id"},
    [VERBS_UMEM] = {"DEVX umem", "umem"},
    [VERBS_DEVX] = {"DEVX object", "devx"},
};

const char *verbs_type_name(verbs_type type)
{
    return types[type].name;
}

const char *verbs_type_abbrev(verbs_type type)
{
    return types[type].abbrev;
}

const char *verbs_name_in(wmem_allocator_t *scope, uint64_t number, const value_string *names)
{
    const char *name = number <= UINT32_MAX ? try_val_to_str((uint32_t)number, names) : NULL;

    return name ? name : wmem_strdup_printf(scope, "unknown (%" PRIu64 ")", number);
}

const char *verbs_errno_name(wmem_allocator_t *scope, int32_t error)
{
    return verbs_name_in(scope, (uint32_t)error, linux_errno_names);
}

const char *verbs_failure_name(wmem_allocator_t *scope, int32_t error)
{
    return error ? verbs_errno_name(scope, error) : "no errno";
}

const char *verbs_qp_state_name(wmem_allocator_t *scope, uint64_t state)
{
    return verbs_name_in(scope, state, verbs_qp_state_names);
}

const char *verbs_qp_type_name(wmem_allocator_t *scope, uint64_t type)
{
    return verbs_name_in(scope, type, verbs_qp_type_names);
}

const char *verbs_mtu_name(wmem_allocator_t *scope, uint64_t code)
{
    return verbs_name_in(scope, code, ib_mtu_names);
}

const char *verbs_gid_text(wmem_allocator_t *scope, const uint8_t *gid)
{
    address as_ipv6 = ADDRESS_INIT(AT_IPv6, VERBS_GID_LENGTH, gid);

    return address_to_str(scope, &as_ipv6);
}

const char *verbs_function_name(wmem_allocator_t *scope, const verbs_call *call)
{
    static const struct {
        const char *verb, *function;
    } others[] = {
        {"open", "ibv_open_device"},        {"probe", "ibv_open_device"},
        {"get_context", "ibv_open_device"}, {"alloc_async_event", "ibv_open_device"},
        {"close", "ibv_close_device"},      {"query_gid_entry", "ibv_query_gid"},
    };

    if (call->rdma_cm)
        return call->name;
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (g_str_equal(others[i].verb, call->name))
            return others[i].function;
    }
    if (g_str_has_prefix(call->name, "mlx5_"))
        return wmem_strconcat(scope, "mlx5dv", call->name + sizeof "mlx5" - 1, NULL);
    if (call->driver_name && g_str_has_prefix(call->name, call->driver_name))
        return call->name;
    return wmem_strconcat(scope, "ibv_", call->name, NULL);
}

const char *verbs_size_text(wmem_allocator_t *scope, uint64_t bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    unsigned unit = 0;

    for (; bytes && bytes % 1024 == 0 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    return wmem_strdup_printf(scope, "%" PRIu64 " %s", bytes, units[unit]);
}

const char *verbs_object_text(wmem_allocator_t *scope, const verbs_object *object)
{
    if (object->qpn.in && object->qp_type.in)
        return wmem_strdup_printf(scope, "%s QP 0x%x",
                                  verbs_qp_type_name(scope, object->qp_type.value),
                                  object->qpn.value);
    if (object->qpn.in)
        return wmem_strdup_printf(scope, "QP 0x%x", object->qpn.value);
    if (object->length)
        return wmem_strdup_printf(scope, "%s %u (%s)", verbs_type_name(object->type),
                                  object->handle, verbs_size_text(scope, object->length));
    return wmem_strdup_printf(scope, "%s%s %u", verbs_type_name(object->type),
                              object->type == VERBS_QP ? " with handle" : "", object->handle);
}
