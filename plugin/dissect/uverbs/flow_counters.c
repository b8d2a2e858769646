/* Flow counters and completion counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

static const field_flag read_flags[] = {
    {0, "PREFER_CACHED", "prefer_cached"},
    {0},
};

static const field_flag operations[] = {
    {0, "SEND", "send"},
    {1, "RECV", "recv"},
    {2, "RDMA_READ", "rdma_read"},
    {3, "REMOTE_RDMA_READ", "remote_rdma_read"},
    {4, "RDMA_WRITE", "rdma_write"},
    {5, "REMOTE_RDMA_WRITE", "remote_rdma_write"},
    {0},
};

static const value_string entries[] = {
    {0, "COMP"},
    {1, "ERR"},
    {0, NULL},
};

static const value_string changes[] = {
    {0, "SET"},
    {1, "INC"},
    {0, NULL},
};

#define COMP_CNTR_HANDLE                                                                           \
    "Completion counter handle", "comp_cntr.handle", AS_DEC, CALL(handle[VERBS_COMP_CNTR])
#define ENTRY "Entry", "comp_cntr.entry", AS_ENUM(entries)
#define VALUE "Value", "comp_cntr.value", AS_DEC

/* clang-format off */
static const method methods[] = {
    {OBJECT_COUNTERS, 0, "COUNTERS_CREATE", CREATES("create_counters", VERBS_COUNTERS),
        ATTRIBUTES({0, "CREATE_COUNTERS_HANDLE", NEW(COUNTERS_HANDLE)})},
    {OBJECT_COUNTERS, 1, "COUNTERS_DESTROY", DESTROYS("destroy_counters", VERBS_COUNTERS),
        ATTRIBUTES({0, "DESTROY_COUNTERS_HANDLE", IN(4, COUNTERS_HANDLE)})},
    {OBJECT_COUNTERS, 2, "COUNTERS_READ", VERB("read_counters"), ATTRIBUTES(
        {0, "READ_COUNTERS_HANDLE", IN(4, COUNTERS_HANDLE)},
        {1, "READ_COUNTERS_BUFF", OUT_STRUCT(ARRAY_OF(8, "Value", "counters.value", AS_DEC))},
        {2, "READ_COUNTERS_FLAGS", IN(4, "Flags", "counters.flags", AS_FLAGS(read_flags))})},
    {OBJECT_DEVICE, 8, "QUERY_COMP_CNTR_CAPS", VERB("query_comp_cntr_caps"), ATTRIBUTES(
        {0, "QUERY_COMP_CNTR_CAPS_MAX_COUNTERS",
            OUT(4, "Max counters", "comp_cntr.max_counters", AS_DEC)},
        {1, "QUERY_COMP_CNTR_CAPS_MAX_VALUE", OUT(8, "Max value", "comp_cntr.max_value", AS_DEC)},
        {2, "QUERY_COMP_CNTR_CAPS_SUPPORTED_QP_ATTACH_OPS",
            OUT(4, "Operations that can be counted", "comp_cntr.supported_qp_attach_ops",
                AS_FLAGS(operations))})},
    {OBJECT_COMP_CNTR, 0, "COMP_CNTR_CREATE", CREATES("create_comp_cntr", VERBS_COMP_CNTR),
        ATTRIBUTES({0, "CREATE_COMP_CNTR_HANDLE", NEW(COMP_CNTR_HANDLE)})},
    {OBJECT_COMP_CNTR, 1, "COMP_CNTR_DESTROY", DESTROYS("destroy_comp_cntr", VERBS_COMP_CNTR),
        ATTRIBUTES({0, "DESTROY_COMP_CNTR_HANDLE", IN(4, COMP_CNTR_HANDLE)})},
    {OBJECT_COMP_CNTR, 2, "COMP_CNTR_MODIFY", VERB("modify_comp_cntr"), ATTRIBUTES(
        {0, "MODIFY_COMP_CNTR_HANDLE", IN(4, COMP_CNTR_HANDLE)},
        {1, "MODIFY_COMP_CNTR_ENTRY", IN(4, ENTRY)},
        {2, "MODIFY_COMP_CNTR_OP", IN(4, "Operation", "comp_cntr.op", AS_ENUM(changes))},
        {3, "MODIFY_COMP_CNTR_VALUE", IN(8, VALUE)})},
    {OBJECT_COMP_CNTR, 3, "COMP_CNTR_READ", VERB("read_comp_cntr"), ATTRIBUTES(
        {0, "READ_COMP_CNTR_HANDLE", IN(4, COMP_CNTR_HANDLE)},
        {1, "READ_COMP_CNTR_ENTRY", IN(4, ENTRY)},
        {2, "READ_COMP_CNTR_RESP_VALUE", OUT(8, VALUE)})},
    {OBJECT_QP, 2, "QP_ATTACH_COMP_CNTR", VERB("qp_attach_comp_cntr"), ATTRIBUTES(
        {0, "QP_ATTACH_COMP_CNTR_HANDLE", IN(4, QP_HANDLE)},
        {1, "QP_ATTACH_COMP_CNTR_CNTR_HANDLE", IN(4, COMP_CNTR_HANDLE)},
        {2, "QP_ATTACH_COMP_CNTR_OP_MASK",
            IN(4, "Operations to count", "comp_cntr.op_mask", AS_FLAGS(operations))})},
    {0},
};
/* clang-format on */

const family counters_family = {.methods = methods};
