/* Why a provider library refused a call or a post, which then never reached the kernel. The rules
 * are those of rdma-core's providers, with the limits that the kernel gave them in get_context.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain_sizes.h"

#define V_QP_LIMIT VALUE("limit", "%u")
#define V_SIZE WORD("size")

/* The parts of an mlx5 send request, in bytes. */
#define MLX5_BLOCK 64
#define MLX5_SEGMENT 16
#define MLX5_INLINE_HEADER 4

#define SEND_INLINE 8 /* enum ibv_send_flags */

static bool check_provider_limit(call_review *review, const char *name, uint64_t size,
                                 uint64_t limit, const char *reason)
{
    const verbs_call *call = review->call;

    if (size > limit)
        explain_apart(explain(review, FINDING_REFUSED_BY_LIBRARY,
                              review->frame->context->device->comp_vectors_in,
                              V_SIZE " is " V_ASKED ", and lib%s allows at most " V_LIMIT
                                     " on %s%s.",
                              name, size, call->driver_name ? call->driver_name : "ibverbs", limit,
                              device_name(review), reason),
                      "%s", name);
    return size <= limit;
}

static uint64_t round_up(uint64_t number, uint64_t unit)
{
    return (number + unit - 1) / unit * unit;
}

/* What precedes the data in the longest request that ibv_create_qp makes room for, or 0. */
static uint64_t mlx5_overhead(uint64_t type)
{
    static const uint8_t overheads[QPT_COUNT] = {
        [QPT_RC] = 192, [QPT_UC] = 192, [QPT_UD] = 64, [QPT_XRC_INI] = 208};

    return type < QPT_COUNT ? overheads[type] : 0;
}

/* A request must fit one descriptor, and all the requests together must fit the queue. */
static void check_mlx5_qp(call_review *review, const verbs_device_caps *caps)
{
    const verbs_call *call = review->call;
    uint64_t overhead = mlx5_overhead(call->qp.qp_type.number);
    uint64_t inline_size = call->qp.max_inline_data.number, entries = call->qp.max_send_sge.number;

    if (caps->max_rq_desc_sz.seen && call->qp.max_recv_wr.number &&
        !verbs_object_of(review->frame, VERBS_SRQ))
        check_provider_limit(review, "max_recv_sge", call->qp.max_recv_sge.number,
                             caps->max_rq_desc_sz.number / MLX5_SEGMENT, "");
    if (!overhead || !call->qp.max_send_wr.number || !caps->max_send_wqebb.seen ||
        caps->max_sq_desc_sz.number < overhead + MLX5_SEGMENT)
        return;

    uint64_t room = caps->max_sq_desc_sz.number - overhead;
    const char *for_type =
        wmem_strdup_printf(review->scratch, " for a QP of type %s",
                           verbs_qp_type_name(review->scratch, call->qp.qp_type.number));
    bool fits = check_provider_limit(review, "max_inline_data", inline_size,
                                     room - MLX5_INLINE_HEADER, for_type);
    if (!check_provider_limit(review, "max_send_sge", entries, room / MLX5_SEGMENT, for_type) ||
        !fits)
        return;

    uint64_t data = MAX(entries * MLX5_SEGMENT, inline_size ? inline_size + MLX5_INLINE_HEADER : 0);
    uint64_t request = round_up(overhead + data, MLX5_BLOCK);
    check_provider_limit(
        review, "max_send_wr", call->qp.max_send_wr.number,
        caps->max_send_wqebb.number * MLX5_BLOCK / request,
        wmem_strdup_printf(review->scratch,
                           " when each request takes " NUMBER("request_bytes") " bytes", request));
}

static void check_qp(size_check *check)
{
    call_review *review = check->review;
    const verbs_device_caps *caps = check->limits.caps;

    if (driver_in(review, BY_MLX5))
        check_mlx5_qp(review, caps);
    else if (caps->max_inline_data.seen)
        check_provider_limit(review, "max_inline_data", review->call->qp.max_inline_data.number,
                             MAX(caps->max_inline_data.number, caps->max_wide_inline_data.number),
                             "");
    if (!has_cause(review))
        check_qp_sizes(check);
}

static void quote_sizes(call_review *review)
{
    const verbs_call *call = review->call;
    const struct {
        const char *name;
        const field_value *value;
    } sizes[] = {
        {"max_send_wr", &call->qp.max_send_wr},
        {"max_recv_wr", &call->qp.max_recv_wr},
        {"max_send_sge", &call->qp.max_send_sge},
        {"max_recv_sge", &call->qp.max_recv_sge},
        {"max_inline_data", &call->qp.max_inline_data},
        {"cqe", &call->cq.cqe},
        {"max_wr", &call->srq.max_wr},
        {"max_sge", &call->srq.max_sge},
    };
    wmem_strbuf_t *asked = wmem_strbuf_new(review->scratch, "");

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        if (sizes[i].value->seen)
            wmem_strbuf_append_printf(asked, "%s %s " NUMBER("%s"),
                                      wmem_strbuf_get_len(asked) ? "," : " It asked for",
                                      sizes[i].name, sizes[i].name, sizes[i].value->number);
    }
    explain_advice(
        explain(review, FINDING_REFUSED_BY_LIBRARY, 0,
                "The library refused %s with %s, and did not call the kernel.%s%s", call->name,
                verbs_failure_name(review->scratch, call->error), wmem_strbuf_get_str(asked),
                wmem_strbuf_get_len(asked) ? "." : ""),
        "No known limit accounts for it. Check the type and the flags that it asks for.");
}

void explain_library_refusal(call_review *review)
{
    const verbs_call *call = review->call;
    size_check check = {review, FINDING_REFUSED_BY_LIBRARY, limits_of(review)};

    /* Some providers refuse without setting errno. */
    if (call->error == EINVAL || call->error == ENOMEM || !call->error) {
        if (call_creates(call, VERBS_QP))
            check_qp(&check);
        check_queue_sizes(&check);
        check_empty_queue(review);
    }
    explain_address(review);
    if (!has_cause(review))
        quote_sizes(review);
}

/* Drivers take receives from INIT on, and sends from RTS on. */
static bool explain_early_post(call_review *review, const verbs_object *qp)
{
    bool sends = review->call->verb == VERB_POST_SEND;
    uint32_t needed = sends ? QPS_RTS : QPS_INIT;

    if (review->call->error != EINVAL || !verbs_unbroken_since(review->step, qp->qp_state.in) ||
        qp->qp_state.value >= needed)
        return false;
    return explain(review, FINDING_POSTED_TOO_EARLY, qp->qp_state.in,
                   "%s was still in " WORD("state") ", and takes %s only once it is in %s.",
                   object_words(review, qp),
                   verbs_qp_state_name(review->scratch, qp->qp_state.value),
                   sends ? "sends" : "receives", verbs_qp_state_name(review->scratch, needed));
}

/* A request that is too large gives EINVAL, except that libmlx5 and libmlx4 answer ENOMEM to such a
 * send. They grant exactly what the kernel was asked for, where others may grant more. */
static bool explain_large_request(call_review *review, const verbs_object *qp)
{
    const verbs_work_request *request = &review->call->library.request;
    uint32_t entries = request->is_receive ? qp->max_recv_sge : qp->max_send_sge;
    bool may_be_size = review->call->error == EINVAL ||
                       (!request->is_receive && driver_in(review, BY_MLX5 | BY_MLX4));

    if (!may_be_size || !qp->created_in || verbs_object_of(review->frame, VERBS_SRQ))
        return false;
    if (request->num_sge.number > MAX(entries, 1))
        return explain(review, FINDING_REFUSED_BY_LIBRARY, qp->created_in,
                       "The request has " V_ASKED
                       " scatter/gather entries, and %s was made for " V_QP_LIMIT ".",
                       request->num_sge.number, object_words(review, qp), entries);
    if (HAS_BITS(request->send_flags, SEND_INLINE) && request->length.number > qp->max_inline_data)
        return explain(review, FINDING_REFUSED_BY_LIBRARY, qp->created_in,
                       "The request has " V_ASKED
                       " bytes inline, and %s was made with max_inline_data " V_QP_LIMIT ".",
                       request->length.number, object_words(review, qp), qp->max_inline_data);
    return false;
}

void explain_post(call_review *review)
{
    const verbs_call *call = review->call;
    const verbs_object *qp = verbs_object_of(review->frame, VERBS_QP);
    const verbs_object *queue = qp ? qp : verbs_object_of(review->frame, VERBS_SRQ);

    if (qp && (explain_early_post(review, qp) || explain_large_request(review, qp)))
        return;
    if (call->error != ENOMEM && call->error != ENOSPC)
        return;

    const char *name = queue ? object_words(review, queue) : "a QP";
    uint32_t made_in = queue ? queue->created_in : 0;
    if (call->library.request.num_sge.seen) {
        explain(review, FINDING_QUEUE_FULL, made_in, "The %s queue of %s was full.",
                call->verb == VERB_POST_SEND ? "send" : "receive", name);
        return;
    }

    /* ibv_wr_complete gives one errno for a whole batch. A program may post again after the first
     * of these causes. */
    call_cause *cause =
        explain(review, FINDING_REFUSED_BY_LIBRARY, made_in,
                "A batch for %s did not fit: the send queue was full, or a request had more "
                "scatter/gather entries or inline data than the QP was made for.",
                name);
    cause->found->severity = SEVERITY_WARNING;
    cause->found->advice = "Compare the requests with the sizes that ibv_create_qp granted.";
}
