/* Which state changes the kernel allows a QP, and with which attributes: the rules that
 * ib_modify_qp_is_ok() applies, arranged by attribute.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qp_rules.h"

#include "abi/verbs_abi.h"

enum {
    RC = 1 << QPT_RC,
    UC = 1 << QPT_UC,
    UD = 1 << QPT_UD,
    RAW = 1 << QPT_RAW_PACKET,
    REQUESTERS = RC | 1 << QPT_XRC_INI, /* the reliable ones, by the role that they can take */
    RESPONDERS = RC | 1 << QPT_XRC_TGT,
    RELIABLE = REQUESTERS | RESPONDERS,
    CONNECTED = RELIABLE | UC,
};

/* Beside these, any state may go to RESET, and any but RESET to ERR, with no attributes. */
enum {
    RESET_INIT = 1 << 0,
    INIT_INIT = 1 << 1,
    INIT_RTR = 1 << 2,
    RTR_RTS = 1 << 3,
    RTS_RTS = 1 << 4,
    RTS_SQD = 1 << 5,
    SQD_RTS = 1 << 6,
    SQD_SQD = 1 << 7,
    SQE_RTS = 1 << 8,
    LIVE_RTS = RTR_RTS | RTS_RTS | SQD_RTS,
};

static const unsigned moves[QPS_COUNT][QPS_COUNT] = {
    [QPS_RESET] = {[QPS_INIT] = RESET_INIT},
    [QPS_INIT] = {[QPS_INIT] = INIT_INIT, [QPS_RTR] = INIT_RTR},
    [QPS_RTR] = {[QPS_RTS] = RTR_RTS},
    [QPS_RTS] = {[QPS_RTS] = RTS_RTS, [QPS_SQD] = RTS_SQD},
    [QPS_SQD] = {[QPS_RTS] = SQD_RTS, [QPS_SQD] = SQD_SQD},
    [QPS_SQE] = {[QPS_RTS] = SQE_RTS},
};

static const struct attribute_rule {
    uint32_t attributes;
    unsigned types, required_in, optional_in;
} rules[] = {
    {QP_PKEY_INDEX, CONNECTED | UD, RESET_INIT, INIT_INIT | INIT_RTR | SQD_SQD},
    {QP_PORT, CONNECTED | UD, RESET_INIT, INIT_INIT},
    {QP_PORT, RELIABLE, 0, SQD_SQD},
    {QP_PORT, RAW, RESET_INIT, 0},
    {QP_QKEY, UD, RESET_INIT, INIT_INIT | INIT_RTR | LIVE_RTS | SQD_SQD | SQE_RTS},
    {QP_ACCESS_FLAGS, CONNECTED, RESET_INIT, INIT_INIT | INIT_RTR | LIVE_RTS | SQD_SQD},
    {QP_ACCESS_FLAGS, UC, 0, SQE_RTS},
    {QP_AV, CONNECTED, INIT_RTR, 0},
    /* The kernel's table has UC here too, but uverbs adds QP_PORT, which UC then refuses. */
    {QP_AV, RELIABLE, 0, SQD_SQD},
    {QP_PATH_MTU | QP_DEST_QPN | QP_RQ_PSN, CONNECTED, INIT_RTR, 0},
    {QP_MAX_DEST_RD_ATOMIC, RESPONDERS, INIT_RTR, SQD_SQD},
    {QP_MIN_RNR_TIMER, RESPONDERS, INIT_RTR, LIVE_RTS | SQD_SQD},
    {QP_SQ_PSN, CONNECTED | UD, RTR_RTS, 0},
    {QP_TIMEOUT, RELIABLE, RTR_RTS, SQD_SQD},
    {QP_RETRY_CNT | QP_RNR_RETRY | QP_MAX_QP_RD_ATOMIC, REQUESTERS, RTR_RTS, SQD_SQD},
    {QP_ALT_PATH, CONNECTED, 0, INIT_RTR | LIVE_RTS | SQD_SQD},
    {QP_PATH_MIG_STATE, CONNECTED, 0, LIVE_RTS | SQD_SQD},
    {QP_CUR_STATE, CONNECTED | UD, 0, LIVE_RTS},
    {QP_CUR_STATE, UC | UD, 0, SQE_RTS},
    {QP_EN_SQD_ASYNC_NOTIFY, CONNECTED | UD, 0, RTS_SQD},
    {0},
};

bool qp_rules_cover(uint32_t type)
{
    return type < QPT_COUNT && ((1U << type) & (CONNECTED | UD | RAW));
}

qp_rule qp_rule_for(uint32_t type, uint32_t from, uint32_t to)
{
    unsigned move = moves[from][to];
    qp_rule rule = {.legal = move || to == QPS_RESET || (to == QPS_ERR && from != QPS_RESET),
                    .allowed = QP_STATE};

    for (const struct attribute_rule *row = rules; row->attributes; row++) {
        if (row->types & (1U << type)) {
            rule.required |= row->required_in & move ? row->attributes : 0;
            rule.allowed |= (row->required_in | row->optional_in) & move ? row->attributes : 0;
        }
    }
    /* uverbs drops the attributes of the role that an XRC QP does not take. */
    if (type == QPT_XRC_INI)
        rule.allowed |= QP_MAX_DEST_RD_ATOMIC | QP_MIN_RNR_TIMER;
    if (type == QPT_XRC_TGT)
        rule.allowed |= QP_MAX_QP_RD_ATOMIC | QP_RETRY_CNT | QP_RNR_RETRY;
    return rule;
}
