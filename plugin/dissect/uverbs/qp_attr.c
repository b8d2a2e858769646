/* A queue pair's attributes: modify_qp, query_qp, and what rdma_cm proposes for them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

#define NS_PER_MS 1e6

static const value_string migration_states[] = {
    {0, "MIGRATED"},
    {1, "REARM"},
    {2, "ARMED"},
    {0, NULL},
};

static void describe_timeout(char *text, size_t size, uint64_t exponent)
{
    if (exponent == 0)
        g_strlcpy(text, "infinite", size);
    else if (ack_timeout_ns(exponent))
        g_snprintf(text, size, "%.3f ms", (double)ack_timeout_ns(exponent) / NS_PER_MS);
}

static void describe_rnr_timer(char *text, size_t size, uint64_t code)
{
    if (code < 32)
        g_snprintf(text, size, "%.2f ms", (double)rnr_timer_ns(code) / NS_PER_MS);
}

static void describe_rnr_retry(char *text, size_t size, uint64_t count)
{
    if (count == 7)
        g_strlcpy(text, "infinite", size);
}

#define ATTR_MASK                                                                                  \
    "Attribute mask", "qp.attr_mask", AS_FLAGS(verbs_qp_attribute_flags), CALL(qp.attr_mask)
#define STATE "State", "qp.qp_state", AS_ENUM(verbs_qp_state_names), CALL(qp.qp_state)
#define CUR_STATE                                                                                  \
    "Current state", "qp.cur_qp_state", AS_ENUM(verbs_qp_state_names), CALL(qp.cur_qp_state)
#define PATH_MTU "Path MTU", "qp.path_mtu", AS_ENUM(ib_mtu_names), CALL(qp.path_mtu)
#define MIG_STATE "Path migration state", "qp.path_mig_state", AS_ENUM(migration_states)
#define QKEY "Q_Key", "qp.qkey", AS_HEX, .secret = true, CALL(qp.qkey)
#define RQ_PSN "Receive PSN", "qp.rq_psn", AS_HEX, CALL(qp.rq_psn)
#define SQ_PSN "Send PSN", "qp.sq_psn", AS_HEX, CALL(qp.sq_psn)
#define DEST_QPN "Destination QP number", "qp.dest_qp_num", AS_HEX, CALL(qp.dest_qp_num)
#define ACCESS "Access", "qp.qp_access_flags", AS_FLAGS(verbs_access_flags), CALL(qp.access_flags)
#define PKEY_INDEX "P_Key index", "qp.pkey_index", AS_DEC, CALL(qp.pkey_index)
#define SQD_NOTIFY "Notify when drained", "qp.en_sqd_async_notify", AS_BOOL
#define RD_ATOMIC "Max reads and atomics sent", "qp.max_rd_atomic", AS_DEC, CALL(qp.max_rd_atomic)
#define DEST_RD_ATOMIC                                                                             \
    "Max reads and atomics received", "qp.max_dest_rd_atomic", AS_DEC, CALL(qp.max_dest_rd_atomic)
#define RNR_TIMER                                                                                  \
    "Min RNR timer", "qp.min_rnr_timer", AS_DEC, .describe = describe_rnr_timer,                   \
                                                 CALL(qp.min_rnr_timer)
#define PORT "Port", "qp.port_num", AS_DEC, CALL(port_num)
#define TIMEOUT "ACK timeout", "qp.timeout", AS_DEC, .describe = describe_timeout, CALL(qp.timeout)
#define RETRY_CNT "Retries", "qp.retry_cnt", AS_DEC, CALL(qp.retry_cnt)
#define RNR_RETRY                                                                                  \
    "RNR retries", "qp.rnr_retry", AS_DEC, .describe = describe_rnr_retry, CALL(qp.rnr_retry)
#define ALT_PKEY_INDEX "Alternate P_Key index", "qp.alt_pkey_index", AS_DEC
#define ALT_PORT "Alternate port", "qp.alt_port_num", AS_DEC
#define ALT_TIMEOUT "Alternate ACK timeout", "qp.alt_timeout", AS_DEC, .describe = describe_timeout
#define DEST(rows) "Address", "qp.dest", AS_GROUP(rows)
#define ALT_DEST(rows) "Alternate address", "qp.alt_dest", AS_GROUP(rows)

/* The kernel reads only the attributes that the mask names, so only they are shown. */
#define GIVEN(bit) IF_BIT(68, 4, QP_BIT_##bit)

/* clang-format off */
/* struct ib_uverbs_modify_qp */
static payload modify = {112,
    ROWS(
        {AT(64, 4), QP_HANDLE},
        {AT(68, 4), ATTR_MASK}),
    PARTS(
        {GIVEN(STATE), ROW(AT(96, 1), STATE)},
        {GIVEN(CUR_STATE), ROW(AT(97, 1), CUR_STATE)},
        {GIVEN(AV), ROW(AT(0, 32), DEST(qp_dest_rows), KEEP_ROWS)},
        {GIVEN(QKEY), ROW(AT(72, 4), QKEY)},
        {GIVEN(RQ_PSN), ROW(AT(76, 4), RQ_PSN)},
        {GIVEN(SQ_PSN), ROW(AT(80, 4), SQ_PSN)},
        {GIVEN(DEST_QPN), ROW(AT(84, 4), DEST_QPN)},
        {GIVEN(ACCESS_FLAGS), ROW(AT(88, 4), ACCESS)},
        {GIVEN(PKEY_INDEX), ROW(AT(92, 2), PKEY_INDEX)},
        {GIVEN(PATH_MTU), ROW(AT(98, 1), PATH_MTU)},
        {GIVEN(PATH_MIG_STATE), ROW(AT(99, 1), MIG_STATE)},
        {GIVEN(EN_SQD_ASYNC_NOTIFY), ROW(AT(100, 1), SQD_NOTIFY)},
        {GIVEN(MAX_QP_RD_ATOMIC), ROW(AT(101, 1), RD_ATOMIC)},
        {GIVEN(MAX_DEST_RD_ATOMIC), ROW(AT(102, 1), DEST_RD_ATOMIC)},
        {GIVEN(MIN_RNR_TIMER), ROW(AT(103, 1), RNR_TIMER)},
        {GIVEN(PORT), ROW(AT(104, 1), PORT)},
        {GIVEN(TIMEOUT), ROW(AT(105, 1), TIMEOUT)},
        {GIVEN(RETRY_CNT), ROW(AT(106, 1), RETRY_CNT)},
        {GIVEN(RNR_RETRY), ROW(AT(107, 1), RNR_RETRY)},
        {GIVEN(ALT_PATH), ROW(AT(32, 32), ALT_DEST(qp_dest_rows))},
        {GIVEN(ALT_PATH), ROW(AT(94, 2), ALT_PKEY_INDEX)},
        {GIVEN(ALT_PATH), ROW(AT(108, 1), ALT_PORT)},
        {GIVEN(ALT_PATH), ROW(AT(109, 1), ALT_TIMEOUT)})};

static payload modify_ex = {120, PARTS(
    {NESTED(0, &modify)},
    {GIVEN(RATE_LIMIT), ROW(AT(112, 4), "Rate limit (kb/s)", "qp.rate_limit", AS_DEC)})};

/* struct ib_uverbs_query_qp_resp */
static payload queried = {128, ROWS(
    {AT(0, 32), DEST(qp_dest_rows), KEEP_ROWS},
    {AT(32, 32), ALT_DEST(qp_dest_rows)},
    {AT(64, 20), GRANTED_QP_CAP},
    {AT(84, 4), QKEY},
    {AT(88, 4), RQ_PSN},
    {AT(92, 4), SQ_PSN},
    {AT(96, 4), DEST_QPN},
    {AT(100, 4), ACCESS},
    {AT(104, 2), PKEY_INDEX},
    {AT(106, 2), ALT_PKEY_INDEX},
    {AT(108, 1), STATE},
    {AT(109, 1), CUR_STATE},
    {AT(110, 1), PATH_MTU},
    {AT(111, 1), MIG_STATE},
    {AT(112, 1), "Send queue draining", "qp.sq_draining", AS_BOOL},
    {AT(113, 1), RD_ATOMIC},
    {AT(114, 1), DEST_RD_ATOMIC},
    {AT(115, 1), RNR_TIMER},
    {AT(116, 1), PORT},
    {AT(117, 1), TIMEOUT},
    {AT(118, 1), RETRY_CNT},
    {AT(119, 1), RNR_RETRY},
    {AT(120, 1), ALT_PORT},
    {AT(121, 1), ALT_TIMEOUT},
    {AT(122, 1), SQ_SIG_ALL})};

#define PROPOSED(bit) IF_BIT(0, 4, QP_BIT_##bit)

payload cm_qp_attr_struct = {144, "uverbs.cm",
    ROWS({AT(0, 4), ATTR_MASK}),
    PARTS(
        {PROPOSED(STATE), ROW(AT(4, 4), STATE)},
        {PROPOSED(CUR_STATE), ROW(AT(8, 4), CUR_STATE)},
        {PROPOSED(PATH_MTU), ROW(AT(12, 4), PATH_MTU)},
        {PROPOSED(PATH_MIG_STATE), ROW(AT(16, 4), MIG_STATE)},
        {PROPOSED(QKEY), ROW(AT(20, 4), QKEY)},
        {PROPOSED(RQ_PSN), ROW(AT(24, 4), RQ_PSN)},
        {PROPOSED(SQ_PSN), ROW(AT(28, 4), SQ_PSN)},
        {PROPOSED(DEST_QPN), ROW(AT(32, 4), DEST_QPN)},
        {PROPOSED(ACCESS_FLAGS), ROW(AT(36, 4), ACCESS)},
        {PROPOSED(AV), ROW(AT(40, 32), DEST(ah_attr_rows), KEEP_ROWS)},
        {PROPOSED(ALT_PATH), ROW(AT(72, 32), ALT_DEST(ah_attr_rows))},
        {PROPOSED(CAP), ROW(AT(104, 20), NULL, "qp", AS_GROUP(qp_cap_rows))},
        {PROPOSED(PKEY_INDEX), ROW(AT(124, 2), PKEY_INDEX)},
        {PROPOSED(ALT_PATH), ROW(AT(126, 2), ALT_PKEY_INDEX)},
        {PROPOSED(EN_SQD_ASYNC_NOTIFY), ROW(AT(128, 1), SQD_NOTIFY)},
        {PROPOSED(MAX_QP_RD_ATOMIC), ROW(AT(130, 1), RD_ATOMIC)},
        {PROPOSED(MAX_DEST_RD_ATOMIC), ROW(AT(131, 1), DEST_RD_ATOMIC)},
        {PROPOSED(MIN_RNR_TIMER), ROW(AT(132, 1), RNR_TIMER)},
        {PROPOSED(PORT), ROW(AT(133, 1), PORT)},
        {PROPOSED(TIMEOUT), ROW(AT(134, 1), TIMEOUT)},
        {PROPOSED(RETRY_CNT), ROW(AT(135, 1), RETRY_CNT)},
        {PROPOSED(RNR_RETRY), ROW(AT(136, 1), RNR_RETRY)},
        {PROPOSED(ALT_PATH), ROW(AT(137, 1), ALT_PORT)},
        {PROPOSED(ALT_PATH), ROW(AT(138, 1), ALT_TIMEOUT)})};

static payload modified = {8,
    ROWS(
        {AT(0, 4), COMP_MASK},
        {AT(4, 4), RESPONSE_LENGTH}),
    RESPONSE_LENGTH_AT(4)};

static const command commands[] = {
    {25, "QUERY_QP", ROLE("query_qp", VERB_QUERY_QP),
        STRUCT(16,
            {AT(8, 4), QP_HANDLE},
            {AT(12, 4), ATTR_MASK}),
        &queried},
    {26, "MODIFY_QP", ROLE("modify_qp", VERB_MODIFY_QP), &modify},
    {EXTENDED | 26, "MODIFY_QP", ROLE("modify_qp", VERB_MODIFY_QP), &modify_ex, &modified},
    {0},
};
/* clang-format on */

const family qp_attr_family = {.commands = commands};
