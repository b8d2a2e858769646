/* Completion queues and their channels.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

#define NO_CHANNEL UINT32_MAX

static const field_flag cq_flags[] = {
    {0, "TIMESTAMP_COMPLETION", "timestamp_completion"},
    {1, "IGNORE_OVERRUN", "ignore_overrun"},
    {0},
};

static const field_flag modify_flags[] = {
    {0, "MODERATE", "moderate"},
    {0},
};

#define CHANNEL "Completion channel", "comp_channel.fd", AS_SIGNED, CALL(handle[VERBS_COMP_CHANNEL])
#define CQE "Entries", "cq.cqe", AS_DEC, CALL(cq.cqe)
#define GRANTED_CQE "Entries granted", "cq.granted.cqe", AS_DEC, NOTE(granted_cqe)
#define COMP_VECTOR "Completion vector", "cq.comp_vector", AS_DEC, CALL(cq.comp_vector)
#define CQ_FLAGS "Flags", "cq.flags", AS_FLAGS(cq_flags)

/* clang-format off */
/* What struct ib_uverbs_create_cq and struct ib_uverbs_ex_create_cq share */
static payload create = {20,
    ROWS(
        {AT(0, 8), USER_HANDLE},
        {AT(8, 4), CQE},
        {AT(12, 4), COMP_VECTOR}),
    PARTS({UNLESS_IS(16, 4, NO_CHANNEL), ROW(AT(16, 4), CHANNEL)})};

static payload create_ex = {32, PARTS(
    {NESTED(0, &create)},
    {ROW(AT(20, 4), COMP_MASK)},
    {ROW(AT(24, 4), CQ_FLAGS)})};

static const field_row created_rows[] = {
    {AT(0, 4), CQ_HANDLE},
    {AT(4, 4), GRANTED_CQE},
    {AT(8, 4), COMP_MASK},
    {AT(12, 4), RESPONSE_LENGTH},
    END_OF_ROWS,
};

static payload modify = {16,
    ROWS(
        {AT(0, 4), CQ_HANDLE},
        {AT(4, 4), "Changes", "cq.attr_mask", AS_FLAGS(modify_flags)}),
    PARTS(
        {IF_BIT(4, 4, 0), ROW(AT(8, 2), "Moderation count", "cq.cq_count", AS_DEC)},
        {IF_BIT(4, 4, 0), ROW(AT(10, 2), "Moderation period (us)", "cq.cq_period", AS_DEC)})};

static payload destroyed = {8, ROWS(
    {AT(0, 4), "Completion events reported", "cq.comp_events_reported", AS_DEC},
    {AT(4, 4), "Asynchronous events reported", "cq.async_events_reported", AS_DEC})};

static const command commands[] = {
    {17, "CREATE_COMP_CHANNEL", CREATES("create_comp_channel", VERBS_COMP_CHANNEL), NO_ROWS(8),
        STRUCT(4, {AT(0, 4), CHANNEL})},
    {18, "CREATE_CQ", CREATES("create_cq", VERBS_CQ),
        &(payload){32, PARTS({NESTED(8, &create)})},
        &(payload){8, .rows = created_rows}},
    {EXTENDED | 18, "CREATE_CQ", CREATES("create_cq", VERBS_CQ), &create_ex,
        &(payload){16, .rows = created_rows, RESPONSE_LENGTH_AT(12)}},
    {19, "RESIZE_CQ", ROLE("resize_cq", VERB_RESIZE_CQ),
        STRUCT(16,
            {AT(8, 4), CQ_HANDLE},
            {AT(12, 4), CQE}),
        STRUCT(8, {AT(0, 4), GRANTED_CQE})},
    {20, "DESTROY_CQ", DESTROYS("destroy_cq", VERBS_CQ), STRUCT(16, {AT(8, 4), CQ_HANDLE}),
        &destroyed},
    {22, "PEEK_CQ", VERB("peek_cq")},
    {23, "REQ_NOTIFY_CQ", VERB("req_notify_cq"), STRUCT(8,
        {AT(0, 4), CQ_HANDLE},
        {AT(4, 4), "Solicited only", "cq.solicited_only", AS_BOOL})},
    {EXTENDED | 57, "MODIFY_CQ", VERB("modify_cq"), &modify},
    {0},
};

static const method methods[] = {
    {OBJECT_CQ, 0, "CQ_CREATE", CREATES("create_cq", VERBS_CQ), ATTRIBUTES(
        {0, "CREATE_CQ_HANDLE", NEW(CQ_HANDLE)},
        {1, "CREATE_CQ_CQE", IN(4, CQE)},
        {2, "CREATE_CQ_USER_HANDLE", IN(8, USER_HANDLE)},
        {3, "CREATE_CQ_COMP_CHANNEL", IN(4, CHANNEL)},
        {4, "CREATE_CQ_COMP_VECTOR", IN(4, COMP_VECTOR)},
        {5, "CREATE_CQ_FLAGS", IN(4, CQ_FLAGS)},
        {6, "CREATE_CQ_RESP_CQE", OUT(4, GRANTED_CQE)},
        {7, "CREATE_CQ_EVENT_FD", IN(4, EVENT_FD)},
        {8, "CREATE_CQ_BUFFER_VA", IN(8, "Buffer address", "cq.buffer_va", AS_HEX)},
        {9, "CREATE_CQ_BUFFER_LENGTH", IN(8, "Buffer length", "cq.buffer_length", AS_DEC)},
        {10, "CREATE_CQ_BUFFER_FD", IN(4, "Buffer descriptor", "cq.buffer_fd", AS_SIGNED)},
        {11, "CREATE_CQ_BUFFER_OFFSET", IN(8, "Buffer offset", "cq.buffer_offset", AS_DEC)},
        {12, "CREATE_CQ_BUF_UMEM", IN_STRUCT(&buffer_desc_struct)},
        DRIVER_PARTS)},
    {OBJECT_CQ, 1, "CQ_DESTROY", DESTROYS("destroy_cq", VERBS_CQ), ATTRIBUTES(
        {0, "DESTROY_CQ_HANDLE", IN(4, CQ_HANDLE)},
        {1, "DESTROY_CQ_RESP", OUT_STRUCT(&destroyed)})},
    {0},
};
/* clang-format on */

const family cq_family = {commands, .methods = methods};
