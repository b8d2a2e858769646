/* mlx5: the firmware commands that make and connect QPs, CQs and memory keys, which is how UCX
 * does it. Each is summarised as the verb that does the same, so the models treat them alike.
 *
 * Rows count bits as mlx5_ifc.h does. A command shows only the members that the firmware reads.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "mlx5.h"

#include <epan/tvbuff.h>

#define HEADER_BITS 128
/* Where a QP's context starts in a command, and the primary path in that. */
#define QPC(bit) (192 + (bit))
#define PATH(bit) QPC(192 + (bit))
#define CQC(bit) (128 + (bit))
#define MKC(bit) (128 + (bit))
/* In opt_param_mask: the command changes remote read, atomic or write access. */
#define CHANGES_ACCESS 0xe
#define KEY_VARIANT_BITS 8

static const value_string services[] = {
    {0, "RC"}, {1, "UC"}, {2, "UD"}, {3, "XRC"}, {5, "DCI"}, {0, NULL},
};

static const value_string states[] = {
    {0, "RST"}, {1, "INIT"}, {2, "RTR"},       {3, "RTS"}, {4, "SQER"},
    {6, "ERR"}, {7, "SQD"},  {9, "SUSPENDED"}, {0, NULL},
};

#define QPN                                                                                        \
    {                                                                                              \
        72, 24, "QP number", "qpn", AS_HEX, CALL(qp.qpn)                                           \
    }
#define OPTIONS                                                                                    \
    {                                                                                              \
        128, 32, "Optional parameters", "opt_param_mask", AS_HEX, NOTE(devx.options)               \
    }
#define PORT                                                                                       \
    {                                                                                              \
        PATH(296), 8, "Port", "qpc.vhca_port_num", AS_DEC, CALL(port_num)                          \
    }
#define ACCESS                                                                                     \
    {QPC(1168), 1, "Remote read", "qpc.rre", AS_BOOL, NOTE(devx.remote_read)},                     \
        {QPC(1169), 1, "Remote write", "qpc.rwe", AS_BOOL, NOTE(devx.remote_write)},               \
    {                                                                                              \
        QPC(1170), 1, "Remote atomics", "qpc.rae", AS_BOOL, NOTE(devx.remote_atomic)               \
    }
#define COMMAND(...) (&(layout){"uverbs.mlx5", ROWS(__VA_ARGS__)})
#define NUMBERED(name, abbrev) COMMAND({72, 24, name, abbrev, AS_HEX, CALL(devx.number)})

/* clang-format off */
static layout create_qp = {"uverbs.mlx5", ROWS(
    {QPC(8), 8, "Service type", "qpc.st", AS_ENUM(services), NOTE(devx.service)},
    {QPC(40), 24, "PD number", "qpc.pd", AS_DEC, CALL(devx.pd)},
    {QPC(73), 4, "Log2 of the receive queue's size", "qpc.log_rq_size", AS_DEC},
    {QPC(80), 1, "No send queue", "qpc.no_sq", AS_BOOL, NOTE(devx.no_entries)},
    {QPC(81), 4, "Log2 of the send queue's size", "qpc.log_sq_size", AS_DEC,
        NOTE(devx.log_entries)},
    {QPC(1000), 24, "Send CQ number", "qpc.cqn_snd", AS_DEC, CALL(devx.send_cq)},
    {QPC(1256), 24, "Receive CQ number", "qpc.cqn_rcv", AS_DEC, CALL(devx.recv_cq)},
    {QPC(1384), 24, "SRQ number", "qpc.srqn_rmpn_xrqn", AS_HEX, CALL(devx.srq)},
    {2112, 32, "Queue's umem", "wq_umem_id", AS_DEC, CALL(devx.umem)})};

static layout to_init = {"uverbs.mlx5", ROWS(
    QPN,
    {PATH(16), 16, "P_Key index", "qpc.pkey_index", AS_DEC, CALL(qp.pkey_index)},
    PORT,
    ACCESS)};

static layout to_rtr = {"uverbs.mlx5", ROWS(
    QPN,
    OPTIONS,
    {QPC(64), 3, "Path MTU", "qpc.mtu", AS_ENUM(ib_mtu_names), CALL(qp.path_mtu)},
    {QPC(168), 24, "Destination QP number", "qpc.remote_qpn", AS_HEX, CALL(qp.dest_qp_num)},
    {PATH(40), 1, "Has a GRH", "qpc.grh", AS_BOOL, CALL(address.is_global)},
    {PATH(48), 16, "Destination LID", "qpc.rlid", AS_DEC, CALL(address.dlid)},
    {PATH(72), 8, "Source GID index", "qpc.src_addr_index", AS_DEC, CALL(address.sgid_index)},
    {PATH(88), 8, "Hop limit", "qpc.hop_limit", AS_DEC, CALL(address.hop_limit)},
    {PATH(100), 8, "Traffic class", "qpc.tclass", AS_DEC, CALL(address.traffic_class)},
    {PATH(108), 20, "Flow label", "qpc.flow_label", AS_HEX, CALL(address.flow_label)},
    {PATH(128), 128, "Destination GID", "qpc.rgid_rip", AS_GID, NOTE(dgid)},
    {PATH(266), 6, "DSCP", "qpc.dscp", AS_DEC},
    {PATH(272), 16, "UDP source port", "qpc.udp_sport", AS_DEC},
    {PATH(289), 3, "Ethernet priority", "qpc.eth_prio", AS_DEC},
    {PATH(292), 4, "Service level", "qpc.sl", AS_DEC, CALL(address.sl)},
    {PATH(296), 8, "Port", "qpc.vhca_port_num", AS_DEC, CALL(address.port_num)},
    {PATH(304), 48, "Destination MAC", "qpc.rmac", AS_MAC},
    {QPC(1160), 3, "Log2 of the reads and atomics received", "qpc.log_rra_max", AS_DEC,
        NOTE(devx.log_reads)},
    ACCESS,
    {QPC(1187), 5, "Min RNR timer", "qpc.min_rnr_nak", AS_DEC, CALL(qp.min_rnr_timer)},
    {QPC(1192), 24, "Receive PSN", "qpc.next_rcv_psn", AS_HEX, CALL(qp.rq_psn)})};

static layout to_rts = {"uverbs.mlx5", ROWS(
    QPN,
    OPTIONS,
    {PATH(64), 5, "ACK timeout", "qpc.ack_timeout", AS_DEC, CALL(qp.timeout)},
    {QPC(904), 3, "Log2 of the reads and atomics sent", "qpc.log_sra_max", AS_DEC,
        NOTE(devx.log_reads)},
    {QPC(909), 3, "Retries", "qpc.retry_count", AS_DEC, CALL(qp.retry_cnt)},
    {QPC(912), 3, "RNR retries", "qpc.rnr_retry", AS_DEC, CALL(qp.rnr_retry)},
    {QPC(968), 24, "Send PSN", "qpc.next_send_psn", AS_HEX, CALL(qp.sq_psn)},
    ACCESS)};

static layout names_qp = {"uverbs.mlx5", ROWS(QPN)};

static layout create_cq = {"uverbs.mlx5", ROWS(
    {CQC(99), 5, "Log2 of the size", "cqc.log_cq_size", AS_DEC, NOTE(devx.log_entries)},
    {704, 32, "Queue's umem", "cq_umem_id", AS_DEC, CALL(devx.umem)})};

static layout create_key = {"uverbs.mlx5", ROWS(
    {MKC(1), 1, "Free, to be set by a work request", "mkc.free", AS_BOOL, NOTE(devx.no_entries)},
    {MKC(17), 1, "Remote atomics", "mkc.a", AS_BOOL, NOTE(devx.remote_atomic)},
    {MKC(18), 1, "Remote write", "mkc.rw", AS_BOOL, NOTE(devx.remote_write)},
    {MKC(19), 1, "Remote read", "mkc.rr", AS_BOOL, NOTE(devx.remote_read)},
    {MKC(20), 1, "Local write", "mkc.lw", AS_BOOL, NOTE(devx.local_write)},
    {MKC(56), 8, "The key's low byte", "mkc.mkey_7_0", AS_HEX, .secret = true,
        NOTE(devx.key_variant)},
    {MKC(96), 1, "Covers all addresses", "mkc.length64", AS_BOOL, NOTE(devx.whole_space)},
    {MKC(104), 24, "PD number", "mkc.pd", AS_DEC, CALL(devx.pd)},
    {MKC(128), 64, "Address", "mkc.start_addr", AS_HEX, CALL(mr.start)},
    {MKC(192), 64, "Length", "mkc.len", AS_DEC, CALL(mr.length)})};

#define MAKES(made) VERB_CREATE, .type = (made)
#define MOVES_TO(state, attributes) VERB_MODIFY_QP, VERBS_QP, state, QP_STATE | (attributes)

static const struct object_command {
    uint16_t opcode;
    layout *request, *response;
    verbs_verb role;
    verbs_type type;
    uint32_t state, attr_mask;
} commands[] = {
    {0x200, &create_key,
        COMMAND({72, 24, "Key's index", "mkey_index", AS_HEX, .secret = true, CALL(devx.number)}),
        MAKES(VERBS_MR)},
    {0x400, &create_cq, COMMAND({72, 24, "CQ number", "cq.cqn", AS_DEC, CALL(devx.number)}),
        MAKES(VERBS_CQ)},
    {0x500, &create_qp, &names_qp, MAKES(VERBS_QP)},
    {0x502, &to_init, NULL, MOVES_TO(QPS_INIT, QP_PKEY_INDEX | QP_PORT | QP_ACCESS_FLAGS)},
    {0x503, &to_rtr, NULL, MOVES_TO(QPS_RTR, QP_AV | QP_PATH_MTU | QP_DEST_QPN | QP_RQ_PSN |
        QP_MAX_DEST_RD_ATOMIC | QP_MIN_RNR_TIMER)},
    {0x504, &to_rts, NULL, MOVES_TO(QPS_RTS, QP_TIMEOUT | QP_RETRY_CNT | QP_RNR_RETRY | QP_SQ_PSN |
        QP_MAX_QP_RD_ATOMIC)},
    {0x505, &names_qp, NULL, MOVES_TO(QPS_RTS, 0)},
    {0x506, &names_qp, NULL, MOVES_TO(QPS_RTS, 0)},
    {0x507, &names_qp, NULL, MOVES_TO(QPS_ERR, 0)},
    {0x50a, &names_qp, NULL, MOVES_TO(QPS_RESET, 0)},
    {0x50b, &names_qp, COMMAND({QPC(0), 4, "State", "qpc.state", AS_ENUM(states), NOTE(devx.state)}),
        VERB_QUERY_QP, .type = VERBS_QP},
    {0x700, NULL, NUMBERED("SRQ number", "srqn"), MAKES(VERBS_SRQ)},
    {0x705, NULL, NUMBERED("SRQ number", "srqn"), MAKES(VERBS_SRQ)},
    {0x710, NULL, COMMAND({72, 24, "DC target's number", "dctn", AS_HEX, CALL(qp.qpn)}),
        MAKES(VERBS_QP)},
    {0x717, NULL, NUMBERED("SRQ number", "srqn"), MAKES(VERBS_SRQ)},
    {0x90c, NULL, NUMBERED("SRQ number", "srqn"), MAKES(VERBS_SRQ)},
};
/* clang-format on */

void mlx5_objects_register(int proto)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].request)
            layout_register(proto, commands[i].request);
        if (commands[i].response)
            layout_register(proto, commands[i].response);
    }
}

static const struct object_command *command_of(const decoding *d)
{
    const field_value *opcode = &d->summary.call.devx.opcode;

    for (size_t i = 0; opcode->seen && i < G_N_ELEMENTS(commands); i++) {
        if (commands[i].opcode == opcode->number)
            return &commands[i];
    }
    return NULL;
}

static bool is_zero(const uint8_t *bytes, unsigned length)
{
    while (length && !bytes[length - 1])
        length--;
    return length == 0;
}

/* What rdmadump --redact-keys has blanked must not be read as zeros that the program gave. */
static field_span without_blanks(const field_span *span)
{
    unsigned length = span_captured(span), header = HEADER_BITS / 8;
    const uint8_t *bytes = length ? tvb_get_ptr(span->tvb, (int)span->offset, (int)length) : NULL;

    if (!span->redacted || length < header || !is_zero(bytes + header, length - header))
        return *span;
    return span_slice(span, 0, is_zero(bytes + header / 2, header / 2) ? 0 : header);
}

void mlx5_object_dissect(decoding *d, direction which, const field_span *span, proto_tree *tree)
{
    const struct object_command *known = command_of(d);
    const layout *rows = !known ? NULL : which == REQUEST ? known->request : known->response;
    field_span readable = without_blanks(span);

    if (rows)
        layout_dissect(rows, &readable, tree, &d->summary);
}

static field_value number_if(bool seen, uint64_t number)
{
    return (field_value){seen ? number : 0, .seen = seen};
}

static field_value power_of_two(const field_value *log2)
{
    return number_if(log2->seen, UINT64_C(1) << log2->number);
}

static field_value access_flags(const devx_notes *notes)
{
    return number_if(notes->remote_read.seen,
                     notes->local_write.number * ACCESS_LOCAL_WRITE |
                         notes->remote_write.number * ACCESS_REMOTE_WRITE |
                         notes->remote_read.number * ACCESS_REMOTE_READ |
                         notes->remote_atomic.number * ACCESS_REMOTE_ATOMIC);
}

static void summarise_new_qp(verbs_call *call, const devx_notes *notes)
{
    static const uint8_t types[] = {QPT_RC, QPT_UC, QPT_UD};
    uint64_t service = notes->service.number;

    call->qp.qp_type =
        number_if(notes->service.seen, service < G_N_ELEMENTS(types) ? types[service] : QPT_DRIVER);
    call->qp.max_send_wr =
        notes->no_entries.number ? number_if(true, 0) : power_of_two(&notes->log_entries);
}

static void summarise_new_key(verbs_call *call, const devx_notes *notes)
{
    call->mr.lkey = call->mr.rkey =
        number_if(call->devx.number.seen && notes->key_variant.seen,
                  call->devx.number.number << KEY_VARIANT_BITS | notes->key_variant.number);
    if (notes->no_entries.number || notes->whole_space.number)
        call->mr.start = call->mr.length = (field_value){0};
    else
        call->mr.access_flags = access_flags(notes);
    call->mr.iova = call->mr.start;
}

static void summarise_move(decoding *d, const struct object_command *known)
{
    verbs_call *call = &d->summary.call;
    const devx_notes *notes = &d->summary.devx;
    const field_value *dgid = &d->summary.dgid;

    call->qp.qp_state = number_if(true, known->state);
    call->qp.attr_mask = number_if(true, known->attr_mask);
    if (known->state == QPS_INIT || (notes->options.number & CHANGES_ACCESS))
        call->qp.access_flags = access_flags(notes);
    if (known->state == QPS_RTR)
        call->qp.max_dest_rd_atomic = power_of_two(&notes->log_reads);
    else
        call->qp.max_rd_atomic = power_of_two(&notes->log_reads);
    /* RoCE always has a GRH, so the bit that asks for one is left clear. */
    if (dgid->seen && !call->address.dlid.number && !is_zero(dgid->bytes, dgid->length))
        call->address.is_global.number = 1;
}

static void summarise_query(verbs_call *call, const field_value *state)
{
    /* The firmware numbers the states up to RTS, and ERR, as the verbs do. */
    bool same = state->seen && (state->number <= QPS_RTS || state->number == QPS_ERR);

    call->qp.qp_state = number_if(same, state->number);
    call->qp.attr_mask = number_if(true, same ? QP_STATE : 0);
}

void mlx5_object_summarise(decoding *d)
{
    const struct object_command *known = command_of(d);
    verbs_call *call = &d->summary.call;
    const devx_notes *notes = &d->summary.devx;

    if (!known || (known->role == VERB_CREATE) != (d->verb->role == VERB_CREATE))
        return;

    verb *alike = wmem_new(d->pinfo->pool, verb);
    *alike = (verb){d->verb->name, known->role, known->role == VERB_CREATE ? known->type : 0};
    d->verb = alike;
    call->handle[known->type] = call->handle[VERBS_DEVX];
    call->handle[VERBS_DEVX] = (field_value){0};

    if (known->role == VERB_MODIFY_QP)
        summarise_move(d, known);
    else if (known->role == VERB_QUERY_QP)
        summarise_query(call, &notes->state);
    else if (known->type == VERBS_QP)
        summarise_new_qp(call, notes);
    else if (known->type == VERBS_MR)
        summarise_new_key(call, notes);
    else if (known->type == VERBS_CQ)
        call->cq.cqe = power_of_two(&notes->log_entries);
}
