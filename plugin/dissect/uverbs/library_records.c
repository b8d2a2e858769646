/* Failed completions, refused posts and calls that the library refused. Their fields are those of
 * the same structures on their way through the kernel, so that one filter finds both.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "library_records.h"

#include "call_info.h"
#include "caller.h"
#include "shared_rows.h"

#define IN_STRUCTURE(type, member)                                                                 \
    AT(offsetof(struct type, member), sizeof((struct type){0}.member))
#define WC(member) IN_STRUCTURE(record_completion, member)
#define REQUEST_AT(member) IN_STRUCTURE(record_work_request, member)
#define ASKED(member) IN_STRUCTURE(record_asked, member)
#define NUMBER_IN(span, type, member)                                                              \
    span_number(span, offsetof(struct type, member), sizeof((struct type){0}.member))
#define UNLESS_UNKNOWN(type, member) UNLESS_IS(offsetof(struct type, member), 4, RECORD_NO_NUMBER)
#define IF_FLAG(flag)                                                                              \
    .when = {offsetof(struct record_work_request, flags), 4, flag, 1, UINT64_MAX, false}
#define UNLESS_FLAG(flag)                                                                          \
    .when = {offsetof(struct record_work_request, flags), 4, flag, 0, 0, false}
#define IF_OPCODE(low, high) IF_IN(offsetof(struct record_work_request, opcode), 4, low, high)
#define IF_ASKED(asked) IF_IS(offsetof(struct record_asked, verb), 4, asked)

#define REQUEST_SIZE sizeof(struct record_work_request)
#define ASKED_SIZE sizeof(struct record_asked)
#define MOST_SGES 64

static const field_flag request_flags[] = {
    {0, "Receive", "receive"},
    {1, "With addresses", "addresses"},
    {2, "Another with this ID may have failed", "ambiguous"},
    {3, "Some request of a batch", "batch"},
    {0},
};

static const field_flag watched_flags[] = {
    {0, "Failed completions", "completions"},
    {1, "Their work requests", "requests"},
    {0},
};

/* clang-format off */
static payload completion = {sizeof(struct record_completion), .title = "Failed completion",
    ROWS(
        {WC(status), "Status", "wc.status", AS_ENUM(verbs_completion_status_names),
            CALL(library.completion.status)},
        {WC(vendor_err), "Vendor's error", "wc.vendor_err", AS_HEX,
            CALL(library.completion.vendor_err)},
        {WC(wr_id), "Work request ID", "wc.wr_id", AS_HEX, CALL(library.completion.wr_id)},
        {WC(cq_handle), CQ_HANDLE}),
    PARTS(
        {UNLESS_UNKNOWN(record_completion, qp_num),
            ROW(WC(qp_num), "QP number", "wc.qp_num", AS_DEC, CALL(library.completion.qp_num))},
        {UNLESS_UNKNOWN(record_completion, opcode),
            ROW(WC(opcode), "Opcode", "wc.opcode", AS_ENUM(completion_opcodes),
                CALL(library.completion.opcode))})};

static payload remote_buffer = {REQUEST_SIZE, ROWS(
    {REQUEST_AT(remote_addr), "Remote address", "wr.remote_addr", AS_HEX,
        CALL(library.request.remote_addr)},
    {REQUEST_AT(rkey), "R_Key", "wr.rkey", AS_HEX, .secret = true, CALL(library.request.rkey)})};

static payload send_addresses = {REQUEST_SIZE, PARTS(
    {IF_OPCODE(WR_RDMA_WRITE, WR_RDMA_WRITE_WITH_IMM), NESTED(0, &remote_buffer)},
    {IF_OPCODE(WR_RDMA_READ, WR_ATOMIC_FETCH_AND_ADD), NESTED(0, &remote_buffer)})};

static payload send_part = {REQUEST_SIZE,
    ROWS(
        {REQUEST_AT(opcode), "Opcode", "wr.opcode", AS_ENUM(verbs_request_opcode_names),
            CALL(library.request.opcode)},
        {REQUEST_AT(send_flags), "Flags", "wr.send_flags", AS_FLAGS(send_flags),
            CALL(library.request.send_flags)}),
    PARTS({IF_FLAG(RECORD_REQUEST_ADDRESSES), NESTED(0, &send_addresses)})};

static payload one_request = {REQUEST_SIZE,
    ROWS(
        {REQUEST_AT(wr_id), "Work request ID", "wr.wr_id", AS_HEX, CALL(library.request.wr_id)},
        {REQUEST_AT(num_sge), "SGEs", "wr.num_sge", AS_DEC, CALL(library.request.num_sge)}),
    PARTS(
        {UNLESS_IS(offsetof(struct record_work_request, length), 8, RECORD_NOT_KNOWN),
            ROW(REQUEST_AT(length), "Length", "wr.length", AS_DEC, CALL(library.request.length))},
        {UNLESS_FLAG(RECORD_REQUEST_RECEIVE), NESTED(0, &send_part)})};

static layout sge_layout = {"uverbs.sge", ROWS(
    {IN_STRUCTURE(record_sge, addr), "Address", "addr", AS_HEX, KEEP(verbs_sge, addr)},
    {IN_STRUCTURE(record_sge, length), "Length", "length", AS_DEC, KEEP(verbs_sge, length)},
    {IN_STRUCTURE(record_sge, lkey), "L_Key", "lkey", AS_HEX, .secret = true, KEEP(verbs_sge, lkey)})};

static payload_hook dissect_sges;

static payload work_request = {REQUEST_SIZE, .title = "Work request",
    .tail = dissect_sges,
    ROWS({REQUEST_AT(flags), "What is known", "wr.known", AS_FLAGS(request_flags)}),
    PARTS(
        {UNLESS_UNKNOWN(record_work_request, qp_handle), ROW(REQUEST_AT(qp_handle), QP_HANDLE)},
        {UNLESS_UNKNOWN(record_work_request, qp_num),
            ROW(REQUEST_AT(qp_num), "QP number", "wr.qp_num", AS_HEX, CALL(library.request.qp_num))},
        {UNLESS_UNKNOWN(record_work_request, srq_handle), ROW(REQUEST_AT(srq_handle), SRQ_HANDLE)},
        {UNLESS_FLAG(RECORD_REQUEST_BATCH), NESTED(0, &one_request)})};

static payload refused_qp = {ASKED_SIZE, ROWS(
    {ASKED(qp_type), "Type", "qp.asked_type", AS_ENUM(verbs_qp_type_names), CALL(qp.qp_type)},
    {AT(offsetof(struct record_asked, max_send_wr), 20), NULL, "qp", AS_GROUP(qp_cap_rows), KEEP_ROWS})};

static payload refused_cq = {ASKED_SIZE, ROWS(
    {ASKED(cqe), "Entries", "cq.cqe", AS_DEC, CALL(cq.cqe)},
    {ASKED(comp_vector), "Completion vector", "cq.comp_vector", AS_DEC, CALL(cq.comp_vector)})};

static payload refused_srq = {ASKED_SIZE, ROWS(
    {ASKED(max_recv_wr), "Max WRs", "srq.max_wr", AS_DEC, CALL(srq.max_wr)},
    {ASKED(max_recv_sge), "Max SGEs", "srq.max_sge", AS_DEC, CALL(srq.max_sge)})};

static payload refused = {ASKED_SIZE, PARTS(
    {UNLESS_UNKNOWN(record_asked, pd_handle), ROW(ASKED(pd_handle), PD_HANDLE)},
    {UNLESS_UNKNOWN(record_asked, srq_handle), ROW(ASKED(srq_handle), SRQ_HANDLE)},
    {IF_ASKED(RECORD_CREATE_QP), NESTED(0, &refused_qp)},
    {IF_ASKED(RECORD_CREATE_CQ), NESTED(0, &refused_cq)},
    {IF_ASKED(RECORD_CREATE_SRQ), NESTED(0, &refused_srq)})};

static payload refused_address = {32, "uverbs.ah", .rows = ah_attr_rows};

#define ASKED_ROW(member, name) ASKED(member), name, "asked." #member, AS_DEC, CALL(library.asked.member)

static payload asked_of_sends = {ASKED_SIZE, ROWS(
    {ASKED_ROW(max_send_wr, "Max send WRs")},
    {ASKED_ROW(max_send_sge, "Max send SGEs")},
    {ASKED_ROW(max_inline_data, "Max inline data")})};

static payload asked_of_receives = {ASKED_SIZE, ROWS(
    {ASKED_ROW(max_recv_wr, "Max receive WRs")},
    {ASKED_ROW(max_recv_sge, "Max receive SGEs")})};

static payload asked = {ASKED_SIZE, .title = "As the program asked the library",
    PARTS(
        {IF_ASKED(RECORD_CREATE_QP), NESTED(0, &asked_of_sends)},
        {IF_ASKED(RECORD_CREATE_QP), NESTED(0, &asked_of_receives)},
        {IF_ASKED(RECORD_CREATE_SRQ), NESTED(0, &asked_of_receives)},
        {IF_ASKED(RECORD_CREATE_CQ), ROW(ASKED_ROW(cqe, "Entries"))})};

static layout watched_layout = {"uverbs", ROWS(
    {AT(0, 4), "The recorder watches", "watched", AS_FLAGS(watched_flags)})};

static const field_row count_row = {AT(0, 8), "Count", "count", AS_DEC,
    .blurb = "How many flushed completions or refused posts the record stands for"};
static const field_row refused_row = {0, 1, "Refused by the library", "refused_by_library", AS_BOOL,
    .blurb = "The call did not reach the kernel"};
/* clang-format on */

static const field *count_field, *refused_field;

static void dissect_sges(decoding *d, const field_span *span, proto_tree *tree)
{
    verbs_work_request *request = &d->summary.call.library.request;
    field_span rest = span_from(span, sizeof(struct record_work_request));
    unsigned count = MIN(span_captured(&rest) / sge_layout.size, MOST_SGES);
    verbs_sge *sges = wmem_alloc0_array(d->pinfo->pool, verbs_sge, count + 1);

    for (unsigned i = 0; i < count; i++) {
        field_span one = span_slice(&rest, (uint64_t)i * sge_layout.size, sge_layout.size);
        layout_dissect(&sge_layout, &one,
                       proto_tree_add_subtree(tree, d->tvb, (int)one.offset, (int)one.length,
                                              sge_struct.ett, NULL, sge_struct.title),
                       &sges[i]);
    }
    request->sges = sges;
    request->sge_count = count;
}

/* NULL, and the record is marked, if it lacks the section or has too little of it. */
static const field_span *need_section(decoding *d, enum record_tag tag, const payload *structure)
{
    const envelope_section *section = envelope_find(&d->record, tag, 0);

    if (section && section->span.length >= structure->size)
        return &section->span;
    if (!d->record.incomplete)
        mark_malformed(d, NULL, "The record lacks its section of %u bytes", structure->size);
    return NULL;
}

static void dissect_request(decoding *d, const field_span *span)
{
    verbs_work_request *request = &d->summary.call.library.request;
    field_value flags = NUMBER_IN(span, record_work_request, flags);

    payload_dissect(d, &work_request, span, d->tree);
    request->present = flags.seen;
    request->is_receive = flags.number & RECORD_REQUEST_RECEIVE;
    request->ambiguous = flags.number & RECORD_REQUEST_AMBIGUOUS;
    if (request->opcode.seen)
        info_add(d, "%s",
                 val_to_str(d->pinfo->pool, (uint32_t)request->opcode.number,
                            verbs_request_opcode_names, "unknown(%u)"));
    else if (request->is_receive && d->record.header.kind == RECORD_COMPLETION)
        info_add(d, "RECV");
    if (request->length.seen)
        info_add(d, "length=%" PRIu64, request->length.number);
    if (request->rkey.seen)
        info_add(d, "remote_addr=0x%" PRIx64 " rkey=0x%" PRIx64, request->remote_addr.number,
                 request->rkey.number);
}

static void add_count(decoding *d)
{
    uint64_t count = (uint64_t)MAX(d->record.header.result, 1);

    d->summary.call.library.count = count;
    field_add_number(count_field, d->tree, d->tvb, offsetof(struct record_header, result), 8,
                     count);
    if (count > 1)
        info_add(d, "count=%" PRIu64, count);
}

void failed_completion_dissect(decoding *d)
{
    static const verb poll = {"poll_cq", VERB_POLL_CQ, VERBS_NONE};
    static const verb flushed = {"flushed", VERB_POLL_CQ, VERBS_NONE};
    const verbs_completion *wc = &d->summary.call.library.completion;
    const field_span *span = need_section(d, RECORD_WC, &completion);

    if (span)
        payload_dissect(d, &completion, span, d->tree);
    d->verb = wc->status.number == WC_WR_FLUSH_ERR ? &flushed : &poll;
    if (wc->qp_num.seen && !envelope_find(&d->record, RECORD_WORK_REQUEST, 0))
        info_add(d, "qp=0x%" PRIx64, wc->qp_num.number);
    if (envelope_find(&d->record, RECORD_WORK_REQUEST, 0) &&
        (span = need_section(d, RECORD_WORK_REQUEST, &work_request)))
        dissect_request(d, span);
    if (wc->wr_id.seen && d->verb == &poll)
        info_add(d, "wr_id=0x%" PRIx64, wc->wr_id.number);
    add_count(d);
}

void refused_post_dissect(decoding *d)
{
    static const verb send = {"post_send", VERB_POST_SEND, VERBS_NONE};
    static const verb receive = {"post_recv", VERB_POST_RECV, VERBS_NONE};
    static const verb shared = {"post_srq_recv", VERB_POST_RECV, VERBS_NONE};
    const verbs_call *call = &d->summary.call;
    const field_span *span = need_section(d, RECORD_WORK_REQUEST, &work_request);

    if (span)
        dissect_request(d, span);
    d->verb = !call->library.request.is_receive ? &send
              : call->handle[VERBS_SRQ].seen    ? &shared
                                                : &receive;
    add_count(d);
}

void refused_call_dissect(decoding *d)
{
    static const verb verbs[] = {
        [RECORD_CREATE_QP] = {"create_qp", VERB_CREATE, VERBS_QP},
        [RECORD_CREATE_CQ] = {"create_cq", VERB_CREATE, VERBS_CQ},
        [RECORD_CREATE_SRQ] = {"create_srq", VERB_CREATE, VERBS_SRQ},
        [RECORD_CREATE_AH] = {"create_ah", VERB_CREATE, VERBS_AH},
    };
    const field_span *span = need_section(d, RECORD_ASKED, &refused);
    field_value which = span ? NUMBER_IN(span, record_asked, verb) : (field_value){0};

    d->summary.call.library.refused = true;
    field_add_number(refused_field, d->tree, d->tvb, 0, 0, true);
    if (!which.seen)
        return;
    if (which.number >= G_N_ELEMENTS(verbs) || !verbs[which.number].name) {
        call_set_unknown(d, NULL,
                         wmem_strdup_printf(d->pinfo->pool, "verb_%" PRIu64, which.number));
        return;
    }
    d->verb = &verbs[which.number];
    payload_dissect(d, &refused, span, call_part(d, REQUEST, span));
    if (which.number == RECORD_CREATE_AH &&
        (span = need_section(d, RECORD_ADDRESS, &refused_address)))
        payload_dissect(d, &refused_address, span, call_part(d, REQUEST, span));
}

void library_sections_dissect(decoding *d)
{
    verbs_library *library = &d->summary.call.library;
    const envelope_section *sizes = envelope_find(&d->record, RECORD_ASKED, 0);
    const envelope_section *watched = envelope_find(&d->record, RECORD_WATCHED, 0);

    library->recorders_own = d->record.header.flags & RECORD_OWN;
    if (sizes && !library->refused)
        payload_dissect(d, &asked, &sizes->span, d->tree);
    if (watched) {
        uint64_t flags = span_number(&watched->span, 0, sizeof(uint32_t)).number;

        layout_dissect(&watched_layout, &watched->span, d->tree, NULL);
        library->watches_completions = flags & RECORD_WATCHES_COMPLETIONS;
        library->watches_requests = flags & RECORD_WATCHES_REQUESTS;
    }
    caller_dissect(d);
}

void library_records_register(int proto)
{
    payload_register(proto, &completion);
    payload_register(proto, &work_request);
    payload_register(proto, &refused);
    payload_register(proto, &refused_address);
    payload_register(proto, &asked);
    layout_register(proto, &sge_layout);
    layout_register(proto, &watched_layout);
    count_field = field_register(proto, "uverbs", &count_row);
    refused_field = field_register(proto, "uverbs", &refused_row);
    caller_register(proto);
}
