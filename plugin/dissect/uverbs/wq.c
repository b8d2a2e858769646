/* Work queues, and the indirection tables that spread traffic over them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

#define MAX_LOG_TABLE_SIZE 13

static const value_string wq_types[] = {
    {0, "RQ"},
    {0, NULL},
};

static const value_string wq_states[] = {
    {0, "RESET"},
    {1, "RDY"},
    {2, "ERR"},
    {0, NULL},
};

static const field_flag wq_flags[] = {
    {0, "CVLAN_STRIPPING", "cvlan_stripping"},
    {1, "SCATTER_FCS", "scatter_fcs"},
    {2, "DELAY_DROP", "delay_drop"},
    {3, "PCI_WRITE_END_PADDING", "pci_write_end_padding"},
    {0},
};

static const field_flag attr_mask[] = {
    {0, "STATE", "state"},
    {1, "CURR_STATE", "curr_state"},
    {2, "FLAGS", "flags"},
    {0},
};

#define WQ_HANDLE "WQ handle", "wq.handle", AS_DEC, CALL(handle[VERBS_WQ])
#define WQ_TYPE "Type", "wq.wq_type", AS_ENUM(wq_types)
#define MAX_WR "Max WRs", "wq.max_wr", AS_DEC
#define MAX_SGE "Max SGEs", "wq.max_sge", AS_DEC
#define CREATE_FLAGS "Flags", "wq.create_flags", AS_FLAGS(wq_flags)
#define GRANTED_WR "WRs granted", "wq.granted.max_wr", AS_DEC
#define GRANTED_SGE "SGEs granted", "wq.granted.max_sge", AS_DEC
#define WQN "WQ number", "wq.wqn", AS_DEC
#define RESPONSE_HEAD                                                                              \
    {AT(0, 4), COMP_MASK},                                                                         \
    {                                                                                              \
        AT(4, 4), RESPONSE_LENGTH                                                                  \
    }

/* clang-format off */
static payload create = {40, ROWS(
    {AT(0, 4), COMP_MASK},
    {AT(4, 4), WQ_TYPE},
    {AT(8, 8), USER_HANDLE},
    {AT(16, 4), PD_HANDLE},
    {AT(20, 4), CQ_HANDLE},
    {AT(24, 4), MAX_WR},
    {AT(28, 4), MAX_SGE},
    {AT(32, 4), CREATE_FLAGS})};

static payload created = {24, RESPONSE_LENGTH_AT(4), ROWS(
    RESPONSE_HEAD,
    {AT(8, 4), WQ_HANDLE},
    {AT(12, 4), GRANTED_WR},
    {AT(16, 4), GRANTED_SGE},
    {AT(20, 4), WQN})};

static payload modify = {24,
    ROWS(
        {AT(0, 4), "Changes", "wq.attr_mask", AS_FLAGS(attr_mask)},
        {AT(4, 4), WQ_HANDLE}),
    PARTS(
        {IF_BIT(0, 4, 0), ROW(AT(8, 4), "State", "wq.wq_state", AS_ENUM(wq_states))},
        {IF_BIT(0, 4, 1), ROW(AT(12, 4), "Current state", "wq.curr_wq_state", AS_ENUM(wq_states))},
        {IF_BIT(0, 4, 2), ROW(AT(16, 4), "Flags", "wq.flags", AS_FLAGS(wq_flags))},
        {IF_BIT(0, 4, 2), ROW(AT(20, 4), "Flags to change", "wq.flags_mask", AS_FLAGS(wq_flags))})};

static payload destroyed = {16, RESPONSE_LENGTH_AT(4), ROWS(
    RESPONSE_HEAD,
    {AT(8, 4), EVENTS_REPORTED})};

static payload_hook dissect_members;

static payload create_table = {8,
    ROWS(
        {AT(0, 4), COMP_MASK},
        {AT(4, 4), "Log2 of the size", "rwq_ind_tbl.log_ind_tbl_size", AS_DEC}),
    .element = STRUCT(4, {AT(0, 4), "WQ handle", "wq.handle", AS_DEC}), .tail = dissect_members};

static payload table_created = {16, RESPONSE_LENGTH_AT(4), ROWS(
    RESPONSE_HEAD,
    {AT(8, 4), TABLE_HANDLE},
    {AT(12, 4), "Table number", "rwq_ind_tbl.ind_tbl_num", AS_DEC})};
/* clang-format on */

static void dissect_members(decoding *d, const field_span *span, proto_tree *tree)
{
    field_value log_size = span_number(span, 4, 4);
    field_span members = span_from(span, create_table.size);
    verbs_call *call = &d->summary.call;

    if (!log_size.seen || log_size.number > MAX_LOG_TABLE_SIZE) {
        add_undecoded(tree, &members);
        return;
    }
    members.length =
        payload_dissect_array(d, create_table.element, 1U << log_size.number, 4, &members, tree);

    unsigned count = span_captured(&members) / 4;
    uint32_t *handles = wmem_alloc_array(d->pinfo->pool, uint32_t, count + 1);
    for (unsigned i = 0; i < count; i++)
        handles[i] = (uint32_t)span_number(&members, i * 4, 4).number;
    call->list_type = VERBS_WQ;
    call->list = handles;
    call->list_length = count;
}

/* clang-format off */
static const command commands[] = {
    {EXTENDED | 52, "CREATE_WQ", CREATES("create_wq", VERBS_WQ), &create, &created},
    {EXTENDED | 53, "MODIFY_WQ", VERB("modify_wq"), &modify},
    {EXTENDED | 54, "DESTROY_WQ", DESTROYS("destroy_wq", VERBS_WQ),
        STRUCT(8,
            {AT(0, 4), COMP_MASK},
            {AT(4, 4), WQ_HANDLE}),
        &destroyed},
    {EXTENDED | 55, "CREATE_RWQ_IND_TBL", CREATES("create_rwq_ind_table", VERBS_RWQ_IND_TBL),
        &create_table, &table_created},
    {EXTENDED | 56, "DESTROY_RWQ_IND_TBL", DESTROYS("destroy_rwq_ind_table", VERBS_RWQ_IND_TBL),
        STRUCT(8,
            {AT(0, 4), COMP_MASK},
            {AT(4, 4), TABLE_HANDLE})},
    {0},
};

static const method methods[] = {
    {OBJECT_WQ, 0, "WQ_CREATE", CREATES("create_wq", VERBS_WQ), ATTRIBUTES(
        {0, "CREATE_WQ_HANDLE", NEW(WQ_HANDLE)},
        {1, "CREATE_WQ_PD_HANDLE", IN(4, PD_HANDLE)},
        {2, "CREATE_WQ_CQ_HANDLE", IN(4, CQ_HANDLE)},
        {3, "CREATE_WQ_USER_HANDLE", IN(8, USER_HANDLE)},
        {4, "CREATE_WQ_TYPE", IN(4, WQ_TYPE)},
        {5, "CREATE_WQ_EVENT_FD", IN(4, EVENT_FD)},
        {6, "CREATE_WQ_MAX_WR", IN(4, MAX_WR)},
        {7, "CREATE_WQ_MAX_SGE", IN(4, MAX_SGE)},
        {8, "CREATE_WQ_FLAGS", IN(4, CREATE_FLAGS)},
        {9, "CREATE_WQ_RESP_MAX_WR", OUT(4, GRANTED_WR)},
        {10, "CREATE_WQ_RESP_MAX_SGE", OUT(4, GRANTED_SGE)},
        {11, "CREATE_WQ_RESP_WQ_NUM", OUT(4, WQN)},
        DRIVER_PARTS)},
    {OBJECT_WQ, 1, "WQ_DESTROY", DESTROYS("destroy_wq", VERBS_WQ), ATTRIBUTES(
        {0, "DESTROY_WQ_HANDLE", IN(4, WQ_HANDLE)},
        {1, "DESTROY_WQ_RESP", OUT(4, EVENTS_REPORTED)})},
    {OBJECT_RWQ_IND_TBL, 0, "RWQ_IND_TBL_DESTROY",
        DESTROYS("destroy_rwq_ind_table", VERBS_RWQ_IND_TBL),
        ATTRIBUTES({0, "DESTROY_RWQ_IND_TBL_HANDLE", IN(4, TABLE_HANDLE)})},
    {0},
};
/* clang-format on */

const family wq_family = {commands, .methods = methods};
