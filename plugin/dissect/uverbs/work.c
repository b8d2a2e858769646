/* The data path, for drivers that send it through the kernel: posting work and polling.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "shared_rows.h"

#define REQUESTS_AT 24
#define OPCODE_AT 12

const field_flag send_flags[] = {
    {0, "FENCE", "fence"},   {1, "SIGNALED", "signaled"}, {2, "SOLICITED", "solicited"},
    {3, "INLINE", "inline"}, {4, "IP_CSUM", "ip_csum"},   {0},
};

const value_string completion_opcodes[] = {
    {0, "SEND"},      {1, "RDMA_WRITE"},   {2, "RDMA_READ"}, {3, "COMP_SWAP"},
    {4, "FETCH_ADD"}, {5, "BIND_MW"},      {6, "LOCAL_INV"}, {7, "TSO"},
    {8, "FLUSH"},     {9, "ATOMIC_WRITE"}, {128, "RECV"},    {129, "RECV_RDMA_WITH_IMM"},
    {0, NULL},
};

/* The kernel's enum ib_wc_flags, which is not numbered as libibverbs's is. */
static const field_flag completion_flags[] = {
    {0, "GRH", "grh"},
    {1, "WITH_IMM", "with_imm"},
    {2, "WITH_INVALIDATE", "with_invalidate"},
    {3, "IP_CSUM_OK", "ip_csum_ok"},
    {4, "WITH_SMAC", "with_smac"},
    {5, "WITH_VLAN", "with_vlan"},
    {6, "WITH_NETWORK_HDR_TYPE", "with_network_hdr_type"},
    {0},
};

#define WR_ID "Work request ID", "wr_id", AS_HEX
#define NUM_SGE "SGEs", "num_sge", AS_DEC
#define IMMEDIATE "Immediate data", "imm_data", AS_HEX, .network = true
#define INVALIDATE "R_Key to invalidate", "invalidate_rkey", AS_HEX
#define REMOTE_ADDR "Remote address", "remote_addr", AS_HEX
#define RKEY "R_Key", "rkey", AS_HEX

/* clang-format off */
static payload rdma = {12, "uverbs.wr", ROWS(
    {AT(0, 8), REMOTE_ADDR},
    {AT(8, 4), RKEY})};

static payload atomic = {28, "uverbs.wr", ROWS(
    {AT(0, 8), REMOTE_ADDR},
    {AT(8, 8), "Value to compare or add", "compare_add", AS_HEX},
    {AT(16, 8), "Value to swap in", "swap", AS_HEX},
    {AT(24, 4), RKEY})};

/* A send holds an address only on a UD QP, and the command does not say the QP's type. */
static payload datagram = {12, "uverbs.wr", ROWS(
    {AT(0, 12), "Address, if the QP is UD", "ud", GROUP(
        {AT(0, 4), "AH handle", "ah", AS_DEC},
        {AT(4, 4), "Remote QP number", "remote_qpn", AS_HEX},
        {AT(8, 4), "Remote Q_Key", "remote_qkey", AS_HEX})})};

static payload send_request = {56, "uverbs.wr", .title = "Send request", .secret = true,
    ROWS(
        {AT(0, 8), WR_ID},
        {AT(8, 4), NUM_SGE},
        {AT(OPCODE_AT, 4), "Opcode", "opcode", AS_ENUM(verbs_request_opcode_names)},
        {AT(16, 4), "Flags", "send_flags", AS_FLAGS(send_flags)}),
    PARTS(
        {IF_IS(OPCODE_AT, 4, WR_RDMA_WRITE_WITH_IMM), ROW(AT(20, 4), IMMEDIATE)},
        {IF_IS(OPCODE_AT, 4, WR_SEND_WITH_IMM), ROW(AT(20, 4), IMMEDIATE)},
        {IF_IS(OPCODE_AT, 4, WR_SEND_WITH_INV), ROW(AT(20, 4), INVALIDATE)},
        {IF_IN(OPCODE_AT, 4, WR_RDMA_WRITE, WR_RDMA_WRITE_WITH_IMM), NESTED(24, &rdma)},
        {IF_IS(OPCODE_AT, 4, WR_RDMA_READ), NESTED(24, &rdma)},
        {IF_IN(OPCODE_AT, 4, WR_ATOMIC_CMP_AND_SWP, WR_ATOMIC_FETCH_AND_ADD), NESTED(24, &atomic)},
        {IF_IN(OPCODE_AT, 4, WR_SEND, WR_SEND_WITH_IMM), NESTED(24, &datagram)})};

static payload receive_request = {16, "uverbs.wr", .title = "Receive request", .secret = true,
    ROWS(
        {AT(0, 8), WR_ID},
        {AT(8, 4), NUM_SGE})};

static payload completion = {48, "uverbs.wc", .title = "Completion", .secret = true,
    ROWS(
        {AT(0, 8), WR_ID},
        {AT(8, 4), "Status", "status", AS_ENUM(verbs_completion_status_names)},
        {AT(12, 4), "Opcode", "opcode", AS_ENUM(completion_opcodes)},
        {AT(16, 4), "Vendor's error", "vendor_err", AS_HEX},
        {AT(20, 4), "Length", "byte_len", AS_DEC},
        {AT(28, 4), "QP number", "qp_num", AS_DEC},
        {AT(32, 4), "Source QP number", "src_qp", AS_DEC},
        {AT(36, 4), "Flags", "wc_flags", AS_FLAGS(completion_flags)},
        {AT(40, 2), "P_Key index", "pkey_index", AS_DEC},
        {AT(42, 2), "Source LID", "slid", AS_DEC},
        {AT(44, 1), "Service level", "sl", AS_DEC},
        {AT(45, 1), "Destination path bits", "dlid_path_bits", AS_DEC},
        {AT(46, 1), "Port", "port_num", AS_DEC}),
    PARTS(
        {IF_BIT(36, 4, 1), ROW(AT(24, 4), IMMEDIATE)},
        {IF_BIT(36, 4, 2), ROW(AT(24, 4), INVALIDATE)})};
/* clang-format on */

/* All the requests come first, then all their scatter/gather entries. */
static void dissect_requests(decoding *d, const payload *request, const field_span *span,
                             proto_tree *tree)
{
    field_value size = span_number(span, 20, 4);
    field_span rest = span_from(span, REQUESTS_AT);

    if (!size.seen)
        return;
    rest = span_from(&rest, payload_dissect_array(d, request, span_number(span, 12, 4).number,
                                                  (unsigned)size.number, &rest, tree));
    payload_dissect_array(d, &sge_struct, span_number(span, 16, 4).number, sge_struct.size, &rest,
                          tree);
}

static void dissect_sends(decoding *d, const field_span *span, proto_tree *tree)
{
    dissect_requests(d, &send_request, span, tree);
}

static void dissect_receives(decoding *d, const field_span *span, proto_tree *tree)
{
    dissect_requests(d, &receive_request, span, tree);
}

static const field_row count_rows[] = {
    {AT(0, 4), "Work requests", "post.wr_count", AS_DEC, NOTE(work_requests)},
    {AT(4, 4), "Scatter/gather entries", "post.sge_count", AS_DEC},
    {AT(8, 4), "Size of a request", "post.wqe_size", AS_DEC},
    END_OF_ROWS,
};

/* clang-format off */
static payload post_send = {REQUESTS_AT,
    ROWS(
        {AT(8, 4), QP_HANDLE},
        {AT(12, 12), INLINE(count_rows)}),
    .element = &send_request, .tail = dissect_sends};
static payload post_recv = {REQUESTS_AT,
    ROWS(
        {AT(8, 4), QP_HANDLE},
        {AT(12, 12), INLINE(count_rows)}),
    .element = &receive_request, .tail = dissect_receives};
static payload post_srq_recv = {REQUESTS_AT,
    ROWS(
        {AT(8, 4), SRQ_HANDLE},
        {AT(12, 12), INLINE(count_rows)}),
    .tail = dissect_receives};
static payload posted = {4, ROWS({AT(0, 4), "Refused request", "post.bad_wr", AS_DEC})};

static payload polled = {8,
    ROWS({AT(0, 4), "Completions", "poll.count", AS_DEC, NOTE(completions)}),
    .element = &completion, COUNT_AT(0)};

static const command commands[] = {
    {21, "POLL_CQ", ROLE("poll_cq", VERB_POLL_CQ),
        STRUCT(16,
            {AT(8, 4), CQ_HANDLE},
            {AT(12, 4), "Max completions", "poll.ne", AS_DEC}),
        &polled},
    {28, "POST_SEND", ROLE("post_send", VERB_POST_SEND), &post_send, &posted},
    {29, "POST_RECV", ROLE("post_recv", VERB_POST_RECV), &post_recv, &posted},
    {36, "POST_SRQ_RECV", ROLE("post_srq_recv", VERB_POST_RECV), &post_srq_recv, &posted},
    {0},
};
/* clang-format on */

const family work_family = {.commands = commands};
