/* The fields of the recorder's attaching, of the kernel's own QPs, and of failed firmware commands.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "kernel_fields.h"

#include "abi/record_kernel.h"
#include "base/number_names.h"
#include "base/text.h"
#include "dissect/uverbs/drivers/mlx5.h"

#include <epan/to_str.h>

#define MEMBER(type, member) AT(offsetof(struct type, member), sizeof((struct type){0}.member))
#define QP(member) MEMBER(record_kernel_qp, member)
#define FIRMWARE(member) MEMBER(record_firmware_failure, member)
#define CHANGE(member) KEEP(kernel_record, change.member)
#define ROWS_OF(...)                                                                               \
    .rows = (const field_row[])                                                                    \
    {                                                                                              \
        __VA_ARGS__, END_OF_ROWS                                                                   \
    }

static int hf_missing = UNREGISTERED;
static const field *pid_field;

static const field_row qp_rows[] = {
    {QP(qpn), "QP number", "qpn", AS_HEX, CHANGE(qp.qpn)},
    {QP(type), "Type", "type", AS_ENUM(verbs_qp_type_names), CHANGE(qp.qp_type)},
    {QP(port), "Port", "port", AS_DEC, CHANGE(port_num)},
    END_OF_ROWS,
};

static const field_row mask_rows[] = {
    {QP(attr_mask), "Attribute mask", "attr_mask", AS_FLAGS(verbs_qp_attribute_flags),
     CHANGE(qp.attr_mask)},
    END_OF_ROWS,
};

typedef struct {
    field_value sgid, dgid, sgid_index;
} gid_values;

static const field_row gid_rows[] = {
    {QP(sgid), "Source GID", "sgid", AS_GID, KEEP(gid_values, sgid)},
    {QP(dgid), "Destination GID", "dgid", AS_GID, KEEP(gid_values, dgid)},
    {QP(sgid_index), "Source GID index", "sgid_index", AS_DEC, KEEP(gid_values, sgid_index)},
    END_OF_ROWS,
};

static const field_row firmware_rows[] = {
    {FIRMWARE(opcode), "Opcode", "opcode", AS_HEX_ENUM(mlx5_opcodes),
     KEEP(firmware_failure, opcode)},
    {FIRMWARE(op_mod), "Modifier", "op_mod", AS_HEX, KEEP(firmware_failure, op_mod)},
    {FIRMWARE(status), "Status", "status", AS_HEX_ENUM(mlx5_statuses),
     KEEP(firmware_failure, status)},
    {FIRMWARE(syndrome), "Syndrome", "syndrome", AS_HEX, KEEP(firmware_failure, syndrome)},
    END_OF_ROWS,
};

static layout qp_layout = {KERNEL_PREFIX ".qp", .rows = qp_rows};
static layout mask_layout = {KERNEL_PREFIX ".qp", .rows = mask_rows};
static layout gid_layout = {KERNEL_PREFIX ".qp", .rows = gid_rows};
static layout firmware_layout = {KERNEL_PREFIX ".firmware", .rows = firmware_rows};

/* Each means something only if the mask has its bit. */
/* clang-format off */
#define ATTRIBUTE(bit, ...) {bit, {KERNEL_PREFIX ".qp", ROWS_OF(__VA_ARGS__)}}
static struct {
    uint32_t bit;
    layout table;
} attributes[] = {
    ATTRIBUTE(QP_STATE, {QP(state), "State", "state", AS_ENUM(verbs_qp_state_names), CHANGE(qp.qp_state)}),
    ATTRIBUTE(QP_ACCESS_FLAGS, {QP(access_flags), "Access", "access_flags", AS_FLAGS(verbs_access_flags), CHANGE(qp.access_flags)}),
    ATTRIBUTE(QP_PKEY_INDEX, {QP(pkey_index), "P_Key index", "pkey_index", AS_DEC, CHANGE(qp.pkey_index)}),
    ATTRIBUTE(QP_PATH_MTU, {QP(path_mtu), "Path MTU", "path_mtu", AS_ENUM(ib_mtu_names), CHANGE(qp.path_mtu)}),
    ATTRIBUTE(QP_DEST_QPN, {QP(dest_qp_num), "Destination QP", "dest_qp_num", AS_HEX, CHANGE(qp.dest_qp_num)}),
    ATTRIBUTE(QP_RQ_PSN, {QP(rq_psn), "Receive PSN", "rq_psn", AS_HEX, CHANGE(qp.rq_psn)}),
    ATTRIBUTE(QP_SQ_PSN, {QP(sq_psn), "Send PSN", "sq_psn", AS_HEX, CHANGE(qp.sq_psn)}),
    ATTRIBUTE(QP_TIMEOUT, {QP(timeout), "ACK timeout", "timeout", AS_DEC, CHANGE(qp.timeout)}),
    ATTRIBUTE(QP_RETRY_CNT, {QP(retry_cnt), "Retries", "retry_cnt", AS_DEC, CHANGE(qp.retry_cnt)}),
    ATTRIBUTE(QP_RNR_RETRY, {QP(rnr_retry), "RNR retries", "rnr_retry", AS_DEC, CHANGE(qp.rnr_retry)}),
    ATTRIBUTE(QP_MIN_RNR_TIMER, {QP(min_rnr_timer), "RNR timer", "min_rnr_timer", AS_DEC, CHANGE(qp.min_rnr_timer)}),
    ATTRIBUTE(QP_MAX_QP_RD_ATOMIC, {QP(max_rd_atomic), "Reads as requester", "max_rd_atomic", AS_DEC, CHANGE(qp.max_rd_atomic)}),
    ATTRIBUTE(QP_MAX_DEST_RD_ATOMIC, {QP(max_dest_rd_atomic), "Reads as responder", "max_dest_rd_atomic", AS_DEC, CHANGE(qp.max_dest_rd_atomic)}),
    ATTRIBUTE(QP_AV, {QP(dlid), "Destination LID", "dlid", AS_DEC, CHANGE(address.dlid)},
                     {QP(is_global), "Has a GRH", "is_global", AS_BOOL, CHANGE(address.is_global)}),
};
/* clang-format on */

void kernel_fields_register(int proto)
{
    static const field_row pid_row = {AT(0, 4), "Recorded process", "attached.pid", AS_DEC};
    static hf_register_info fields[] = {
        {&hf_missing,
         {"Not recorded", KERNEL_PREFIX ".attached.missing", FT_STRING, BASE_NONE, NULL, 0,
          "What this kernel did not let rdmadump record, and why", HFILL}},
    };

    proto_register_field_array(proto, fields, G_N_ELEMENTS(fields));
    pid_field = field_register(proto, KERNEL_PREFIX, &pid_row);
    layout_register(proto, &qp_layout);
    layout_register(proto, &mask_layout);
    layout_register(proto, &gid_layout);
    layout_register(proto, &firmware_layout);
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        layout_register(proto, &attributes[i].table);
}

static void dissect_attached(const envelope *record, packet_info *pinfo, proto_tree *tree,
                             kernel_record *summary)
{
    unsigned missing = 0;

    summary->missing = wmem_alloc0_array(pinfo->pool, const char *, record->section_count + 1);
    col_add_fstr(pinfo->cinfo, COL_INFO, "Recording %s through the kernel",
                 envelope_find(record, RECORD_PIDS, 0) ? "running processes" : "the whole host");
    for (unsigned i = 0; i < record->section_count; i++) {
        const field_span *span = &record->sections[i].span;
        unsigned tag = record->sections[i].header.tag;

        if (!span->length || !tvb_bytes_exist(span->tvb, (int)span->offset, (int)span->length))
            continue;
        for (unsigned at = span->offset;
             tag == RECORD_PIDS && at + sizeof(uint32_t) <= span->offset + span->length;
             at += sizeof(uint32_t))
            field_add_number(pid_field, tree, span->tvb, at, sizeof(uint32_t),
                             tvb_get_uint32(span->tvb, (int)at, span->encoding));
        if (tag != RECORD_MISSING)
            continue;
        summary->missing[missing] = text_from_bytes(
            pinfo->pool, tvb_get_ptr(span->tvb, (int)span->offset, (int)span->length),
            span->length);
        proto_tree_add_string(tree, hf_missing, span->tvb, (int)span->offset, (int)span->length,
                              summary->missing[missing++]);
    }
}

static void dissect_change(const field_span *span, proto_tree *tree, kernel_record *summary)
{
    verbs_address *address = &summary->change.address;
    gid_values gids = {0};

    layout_dissect(&mask_layout, span, tree, summary);
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        if (summary->change.qp.attr_mask.number & attributes[i].bit)
            layout_dissect(&attributes[i].table, span, tree, summary);
    }
    if (address->is_global.number)
        layout_dissect(&gid_layout, span, tree, &gids);
    summary->sgid = gids.sgid;
    address->sgid_index = gids.sgid_index;
    address->has_dgid = gids.sgid_index.seen;
    if (address->has_dgid)
        memcpy(address->dgid, gids.dgid.bytes, sizeof address->dgid);
}

static void dissect_qp(const field_span *span, packet_info *pinfo, proto_tree *tree,
                       kernel_record *summary)
{
    const verbs_call *change = &summary->change;
    bool gone = summary->kind == RECORD_KERNEL_QP_GONE;

    layout_dissect(&qp_layout, span, tree, summary);
    if (!gone)
        dissect_change(span, tree, summary);
    col_add_fstr(pinfo->cinfo, COL_INFO, "%s: %s qpn=0x%" PRIx64, summary->owner,
                 gone ? "destroy_qp" : "modify_qp", change->qp.qpn.number);
    if (change->qp.qp_state.seen)
        col_append_fstr(pinfo->cinfo, COL_INFO, " state=%s",
                        val_to_str(pinfo->pool, (uint32_t)change->qp.qp_state.number,
                                   verbs_qp_state_names, "%u"));
    if (change->qp.dest_qp_num.seen)
        col_append_fstr(pinfo->cinfo, COL_INFO, " dest_qpn=0x%" PRIx64,
                        change->qp.dest_qp_num.number);
    if (summary->error)
        col_append_fstr(pinfo->cinfo, COL_INFO, " = %s", summary->error);
}

static void dissect_firmware(const field_span *span, packet_info *pinfo, proto_tree *tree,
                             firmware_failure *failure)
{
    layout_dissect(&firmware_layout, span, tree, failure);
    if (!failure->syndrome.seen)
        return;
    failure->opcode_name = try_val_to_str((uint32_t)failure->opcode.number, mlx5_opcodes);
    failure->status_name = try_val_to_str((uint32_t)failure->status.number, mlx5_statuses);
    col_add_fstr(
        pinfo->cinfo, COL_INFO, "Firmware command %s = %s syndrome=0x%" PRIx64,
        val_to_str(pinfo->pool, (uint32_t)failure->opcode.number, mlx5_opcodes, "0x%x"),
        val_to_str(pinfo->pool, (uint32_t)failure->status.number, mlx5_statuses, "status 0x%x"),
        failure->syndrome.number);
}

void kernel_fields_dissect(const envelope *record, packet_info *pinfo, proto_tree *tree,
                           kernel_record *summary)
{
    const envelope_section *qp = envelope_find(record, RECORD_QP_CHANGE, 0);
    const envelope_section *firmware = envelope_find(record, RECORD_FIRMWARE_STATUS, 0);
    uint32_t error = (uint32_t)record->header.error;

    *summary = (kernel_record){
        record->header.kind, record->host, record->device,
        .owner = record->program[0] ? record->program : "kernel",
        .error = error ? val_to_str(pinfo->pool, error, errno_names(), "error %u") : NULL};
    if (summary->kind == RECORD_ATTACHED)
        dissect_attached(record, pinfo, tree, summary);
    else if (qp && (summary->kind == RECORD_KERNEL_QP || summary->kind == RECORD_KERNEL_QP_GONE))
        dissect_qp(&qp->span, pinfo, tree, summary);
    else if (firmware && summary->kind == RECORD_FIRMWARE_FAILURE)
        dissect_firmware(&firmware->span, pinfo, tree, &summary->firmware);
}
