/* What a record tells of the program's side of the verbs library: a failed completion, a refused
 * post, a call that the library refused, and where a call came from. It is a part of verbs_call.
 *
 *     Record               verb and subject                      Filled
 *     a failed completion  VERB_POLL_CQ                          completion, count, perhaps request
 *     a refused post       VERB_POST_SEND or VERB_POST_RECV      error, request, count
 *     a refused call       VERB_CREATE of a QP, CQ, SRQ or AH    error, refused, and the arguments
 *
 * Each also has the handles that it names. A completion names its QP only by number.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_LIBRARY_SUMMARY_H
#define RDMASHARK_LIBRARY_SUMMARY_H

#include "base/fields.h"

/* `status` is seen only in the record of a failed completion. */
typedef struct {
    field_value status, vendor_err, wr_id, qp_num;
    field_value opcode; /* enum ibv_wc_opcode; only some providers set it after a failure */
} verbs_completion;

/* lkey is absent when the keys were redacted. */
typedef struct {
    field_value addr, length, lkey;
} verbs_sge;

/* The request that a post refused or, with --data-path, that a completion failed. */
typedef struct {
    bool present;
    bool is_receive;
    bool ambiguous; /* another request with the same wr_id may be the one that failed */
    field_value qp_num, wr_id, length, num_sge;
    field_value opcode, send_flags; /* of a send: WR_SEND and so on, and enum ibv_send_flags */
    /* The rest needs --data-path. */
    field_value remote_addr, rkey; /* of an RDMA or atomic operation */
    const verbs_sge *sges;         /* valid while the frame is dissected */
    unsigned sge_count;
} verbs_work_request;

typedef struct {
    /* The call did not reach the kernel: the library failed it. Its sizes are the program's own. */
    bool refused;
    /* The kernel got the call, with sizes that the provider may have rounded up from these. */
    struct {
        field_value max_send_wr, max_recv_wr, max_send_sge, max_recv_sge, max_inline_data, cqe;
    } asked;

    verbs_completion completion;
    verbs_work_request request;
    uint64_t count; /* how many completions or posts alike the record stands for */

    /* On a call that made a QP: whether the recorder would see its failures, and their requests. */
    bool watches_completions, watches_requests;
    /* rdmadump made the call, for --snapshot. It is not the program's, and its failure is no fault.
     */
    bool recorders_own;
} verbs_library;

#endif
