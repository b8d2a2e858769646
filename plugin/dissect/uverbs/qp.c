/* Making and destroying queue pairs.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

#define TYPE_AT 45
#define SOURCE_QPN_BIT 10
#define SQ_SIG_ALL_BIT 12

static const field_flag create_flags[] = {
    {1, "BLOCK_MULTICAST_LOOPBACK", "block_multicast_loopback"},
    {2, "CROSS_CHANNEL", "cross_channel"},
    {3, "MANAGED_SEND", "managed_send"},
    {4, "MANAGED_RECV", "managed_recv"},
    {8, "SCATTER_FCS", "scatter_fcs"},
    {9, "CVLAN_STRIPPING", "cvlan_stripping"},
    {10, "SOURCE_QPN", "source_qpn"},
    {11, "PCI_WRITE_END_PADDING", "pci_write_end_padding"},
    {12, "SQ_SIG_ALL", "sq_sig_all"},
    {0},
};

static const field_flag create_mask[] = {
    {0, "IND_TABLE", "ind_table"},
    {0},
};

#define SEND_CQ "Send CQ handle", "qp.send_cq_handle", AS_DEC, CALL(handle[VERBS_CQ])
#define RECV_CQ "Receive CQ handle", "qp.recv_cq_handle", AS_DEC, CALL(recv_cq)
#define QP_TYPE "Type", "qp.qp_type", AS_ENUM(verbs_qp_type_names), CALL(qp.qp_type)
#define QPN "QP number", "qp.qpn", AS_DEC, CALL(qp.qpn)
#define CREATE_FLAGS "Flags", "qp.create_flags", AS_FLAGS(create_flags), NOTE(create_flags)
#define SOURCE_QPN "Source QP number", "qp.source_qpn", AS_DEC
#define ASKED_QP_CAP NULL, "qp", AS_GROUP(qp_cap_rows), KEEP_ROWS

const field_row qp_cap_rows[] = {
    {AT(0, 4), "Max send WRs", "max_send_wr", AS_DEC, CALL(qp.max_send_wr)},
    {AT(4, 4), "Max receive WRs", "max_recv_wr", AS_DEC, CALL(qp.max_recv_wr)},
    {AT(8, 4), "Max send SGEs", "max_send_sge", AS_DEC, CALL(qp.max_send_sge)},
    {AT(12, 4), "Max receive SGEs", "max_recv_sge", AS_DEC, CALL(qp.max_recv_sge)},
    {AT(16, 4), "Max inline data", "max_inline_data", AS_DEC, CALL(qp.max_inline_data)},
    END_OF_ROWS,
};

/* clang-format off */
/* What struct ib_uverbs_create_qp and struct ib_uverbs_ex_create_qp share. The type says which
 * handles the kernel reads, and an XRC target's pd_handle is its XRC domain. */
static payload create = {48,
    ROWS(
        {AT(0, 8), USER_HANDLE},
        {AT(24, 20), ASKED_QP_CAP},
        {AT(44, 1), SQ_SIG_ALL},
        {AT(TYPE_AT, 1), QP_TYPE},
        {AT(46, 1), "Uses an SRQ", "qp.is_srq", AS_BOOL, CALL(qp.is_srq)}),
    PARTS(
        {UNLESS_IS(TYPE_AT, 1, QPT_XRC_TGT), ROW(AT(8, 4), PD_HANDLE)},
        {IF_IS(TYPE_AT, 1, QPT_XRC_TGT), ROW(AT(8, 4), XRCD_HANDLE)},
        {UNLESS_IS(TYPE_AT, 1, QPT_XRC_TGT), ROW(AT(12, 4), SEND_CQ)},
        {UNLESS_IN(TYPE_AT, 1, QPT_XRC_INI, QPT_XRC_TGT), ROW(AT(16, 4), RECV_CQ)},
        {UNLESS_IS(46, 1, 0), ROW(AT(20, 4), SRQ_HANDLE)})};

static payload create_ex = {64, PARTS(
    {NESTED(0, &create)},
    {ROW(AT(48, 4), "Compatibility mask", "qp.comp_mask", AS_FLAGS(create_mask),
        CALL(qp.comp_mask))},
    {ROW(AT(52, 4), CREATE_FLAGS)},
    {IF_BIT(48, 4, 0), ROW(AT(56, 4), TABLE_HANDLE)},
    {IF_BIT(52, 4, SOURCE_QPN_BIT), ROW(AT(60, 4), SOURCE_QPN)})};

static const field_row created_rows[] = {
    {AT(0, 4), QP_HANDLE},
    {AT(4, 4), QPN},
    {AT(8, 20), GRANTED_QP_CAP},
    {AT(32, 4), COMP_MASK},
    {AT(36, 4), RESPONSE_LENGTH},
    END_OF_ROWS,
};

static payload destroyed = {4, ROWS({AT(0, 4), EVENTS_REPORTED})};

static const command commands[] = {
    {24, "CREATE_QP", CREATES("create_qp", VERBS_QP),
        &(payload){56, PARTS({NESTED(8, &create)})},
        &(payload){32, .rows = created_rows}},
    {EXTENDED | 24, "CREATE_QP", CREATES("create_qp", VERBS_QP), &create_ex,
        &(payload){40, .rows = created_rows, RESPONSE_LENGTH_AT(36)}},
    {27, "DESTROY_QP", DESTROYS("destroy_qp", VERBS_QP), STRUCT(16, {AT(8, 4), QP_HANDLE}),
        &destroyed},
    {40, "OPEN_QP", CREATES("open_qp", VERBS_QP),
        STRUCT(32,
            {AT(8, 8), USER_HANDLE},
            {AT(16, 4), XRCD_HANDLE},
            {AT(20, 4), "QP number to open", "qp.open_qpn", AS_DEC},
            {AT(24, 1), QP_TYPE}),
        STRUCT(32,
            {AT(0, 4), QP_HANDLE},
            {AT(4, 4), QPN})},
    {0},
};
/* clang-format on */

static const field *sig_all_field;

static void register_sig_all(int proto)
{
    static const field_row row = {0, 8, SQ_SIG_ALL};

    sig_all_field = field_register(proto, "uverbs", &row);
}

/* The ioctl carries sq_sig_all among its flags, which it leaves out when none is set. */
static void derive_sig_all(decoding *d)
{
    field_span nothing = {.tvb = d->tvb};

    if (d->parts[REQUEST])
        proto_item_set_generated(add_number(d->parts[REQUEST], sig_all_field, &nothing,
                                            d->summary.create_flags.number >> SQ_SIG_ALL_BIT & 1));
}

/* clang-format off */
static const method methods[] = {
    {OBJECT_QP, 0, "QP_CREATE", CREATES("create_qp", VERBS_QP), .derive = derive_sig_all,
        ATTRIBUTES(
            {0, "CREATE_QP_HANDLE", NEW(QP_HANDLE)},
            {1, "CREATE_QP_XRCD_HANDLE", IN(4, XRCD_HANDLE)},
            {2, "CREATE_QP_PD_HANDLE", IN(4, PD_HANDLE)},
            {3, "CREATE_QP_SRQ_HANDLE", IN(4, SRQ_HANDLE)},
            {4, "CREATE_QP_SEND_CQ_HANDLE", IN(4, SEND_CQ)},
            {5, "CREATE_QP_RECV_CQ_HANDLE", IN(4, RECV_CQ)},
            {6, "CREATE_QP_IND_TABLE_HANDLE", IN(4, TABLE_HANDLE)},
            {7, "CREATE_QP_USER_HANDLE", IN(8, USER_HANDLE)},
            {8, "CREATE_QP_CAP", IN_STRUCT(STRUCT(20, {AT(0, 20), ASKED_QP_CAP}))},
            {9, "CREATE_QP_TYPE", IN(1, QP_TYPE)},
            {10, "CREATE_QP_FLAGS", IN(4, CREATE_FLAGS)},
            {11, "CREATE_QP_SOURCE_QPN", IN(4, SOURCE_QPN)},
            {12, "CREATE_QP_EVENT_FD", IN(4, EVENT_FD)},
            {13, "CREATE_QP_RESP_CAP", OUT_STRUCT(STRUCT(20, {AT(0, 20), GRANTED_QP_CAP}))},
            {14, "CREATE_QP_RESP_QP_NUM", OUT(4, QPN)},
            {15, "CREATE_QP_BUF_UMEM", IN_STRUCT(&buffer_desc_struct)},
            {16, "CREATE_QP_RQ_BUF_UMEM", IN_STRUCT(&buffer_desc_struct)},
            {17, "CREATE_QP_SQ_BUF_UMEM", IN_STRUCT(&buffer_desc_struct)},
            DRIVER_PARTS)},
    {OBJECT_QP, 1, "QP_DESTROY", DESTROYS("destroy_qp", VERBS_QP), ATTRIBUTES(
        {0, "DESTROY_QP_HANDLE", IN(4, QP_HANDLE)},
        {1, "DESTROY_QP_RESP", OUT_STRUCT(&destroyed)})},
    {0},
};
/* clang-format on */

const family qp_family = {commands, methods, register_sig_all};
