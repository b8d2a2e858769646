/* Shared receive queues.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

enum {
    BASIC,
    XRC,
    TAG_MATCHING
};

static const value_string srq_types[] = {
    {0, "BASIC"},
    {1, "XRC"},
    {2, "TM"},
    {0, NULL},
};

static const field_flag attr_mask[] = {
    {0, "MAX_WR", "max_wr"},
    {1, "LIMIT", "limit"},
    {0},
};

#define SRQ_TYPE "Type", "srq.srq_type", AS_ENUM(srq_types), CALL(srq.srq_type)
#define MAX_WR "Max WRs", "srq.max_wr", AS_DEC, CALL(srq.max_wr)
#define MAX_SGE "Max SGEs", "srq.max_sge", AS_DEC, CALL(srq.max_sge)
#define LIMIT "Limit", "srq.srq_limit", AS_DEC
#define MAX_TAGS "Max tags", "srq.max_num_tags", AS_DEC
#define GRANTED_WR "WRs granted", "srq.granted.max_wr", AS_DEC
#define GRANTED_SGE "SGEs granted", "srq.granted.max_sge", AS_DEC
#define SRQN "SRQ number", "srq.srqn", AS_DEC

/* clang-format off */
static payload create = {32, ROWS(
    {AT(8, 8), USER_HANDLE},
    {AT(16, 4), PD_HANDLE},
    {AT(20, 4), MAX_WR},
    {AT(24, 4), MAX_SGE},
    {AT(28, 4), LIMIT})};

static payload create_xsrq = {48,
    ROWS(
        {AT(8, 8), USER_HANDLE},
        {AT(16, 4), SRQ_TYPE},
        {AT(20, 4), PD_HANDLE},
        {AT(24, 4), MAX_WR},
        {AT(28, 4), MAX_SGE},
        {AT(32, 4), LIMIT}),
    PARTS(
        {IF_IS(16, 4, TAG_MATCHING), ROW(AT(36, 4), MAX_TAGS)},
        {IF_IS(16, 4, XRC), ROW(AT(40, 4), XRCD_HANDLE)},
        {IF_IN(16, 4, XRC, TAG_MATCHING), ROW(AT(44, 4), CQ_HANDLE)})};

/* Only an XRC SRQ has a number. */
static payload created = {16,
    ROWS(
        {AT(0, 4), SRQ_HANDLE},
        {AT(4, 4), GRANTED_WR},
        {AT(8, 4), GRANTED_SGE}),
    PARTS({UNLESS_IS(12, 4, 0), ROW(AT(12, 4), SRQN)})};

static payload modify = {16,
    ROWS(
        {AT(0, 4), SRQ_HANDLE},
        {AT(4, 4), "Changes", "srq.attr_mask", AS_FLAGS(attr_mask), CALL(srq.attr_mask)}),
    PARTS(
        {IF_BIT(4, 4, 0), ROW(AT(8, 4), MAX_WR)},
        {IF_BIT(4, 4, 1), ROW(AT(12, 4), LIMIT)})};

static payload by_handle = {16, ROWS({AT(8, 4), SRQ_HANDLE})};
static payload destroyed = {4, ROWS({AT(0, 4), EVENTS_REPORTED})};

static const command commands[] = {
    {32, "CREATE_SRQ", CREATES("create_srq", VERBS_SRQ), &create, &created},
    {33, "MODIFY_SRQ", ROLE("modify_srq", VERB_MODIFY_SRQ), &modify},
    {34, "QUERY_SRQ", VERB("query_srq"), &by_handle, STRUCT(16,
        {AT(0, 4), GRANTED_WR},
        {AT(4, 4), GRANTED_SGE},
        {AT(8, 4), LIMIT})},
    {35, "DESTROY_SRQ", DESTROYS("destroy_srq", VERBS_SRQ), &by_handle, &destroyed},
    {39, "CREATE_XSRQ", CREATES("create_srq", VERBS_SRQ), &create_xsrq, &created},
    {0},
};

static const method methods[] = {
    {OBJECT_SRQ, 0, "SRQ_CREATE", CREATES("create_srq", VERBS_SRQ), ATTRIBUTES(
        {0, "CREATE_SRQ_HANDLE", NEW(SRQ_HANDLE)},
        {1, "CREATE_SRQ_PD_HANDLE", IN(4, PD_HANDLE)},
        {2, "CREATE_SRQ_XRCD_HANDLE", IN(4, XRCD_HANDLE)},
        {3, "CREATE_SRQ_CQ_HANDLE", IN(4, CQ_HANDLE)},
        {4, "CREATE_SRQ_USER_HANDLE", IN(8, USER_HANDLE)},
        {5, "CREATE_SRQ_MAX_WR", IN(4, MAX_WR)},
        {6, "CREATE_SRQ_MAX_SGE", IN(4, MAX_SGE)},
        {7, "CREATE_SRQ_LIMIT", IN(4, LIMIT)},
        {8, "CREATE_SRQ_MAX_NUM_TAGS", IN(4, MAX_TAGS)},
        {9, "CREATE_SRQ_TYPE", IN(4, SRQ_TYPE)},
        {10, "CREATE_SRQ_EVENT_FD", IN(4, EVENT_FD)},
        {11, "CREATE_SRQ_RESP_MAX_WR", OUT(4, GRANTED_WR)},
        {12, "CREATE_SRQ_RESP_MAX_SGE", OUT(4, GRANTED_SGE)},
        {13, "CREATE_SRQ_RESP_SRQ_NUM", OUT(4, SRQN)},
        DRIVER_PARTS)},
    {OBJECT_SRQ, 1, "SRQ_DESTROY", DESTROYS("destroy_srq", VERBS_SRQ), ATTRIBUTES(
        {0, "DESTROY_SRQ_HANDLE", IN(4, SRQ_HANDLE)},
        {1, "DESTROY_SRQ_RESP", OUT_STRUCT(&destroyed)})},
    {0},
};
/* clang-format on */

const family srq_family = {commands, .methods = methods};
