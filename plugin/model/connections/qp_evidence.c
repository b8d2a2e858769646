/* Takes in what shows a QP from outside its calls: failed completions, and snapshots.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qps.h"

static rdma_operation operation_of(const verbs_work_request *request)
{
    if (request->is_receive)
        return OPERATION_RECEIVE;
    switch (request->opcode.seen ? request->opcode.number : UINT64_MAX) {
    case WR_SEND:
    case WR_SEND_WITH_IMM:
    case WR_SEND_WITH_INV:
        return OPERATION_SEND;
    case WR_RDMA_WRITE:
    case WR_RDMA_WRITE_WITH_IMM:
    case WR_ATOMIC_WRITE:
        return OPERATION_WRITE;
    case WR_RDMA_READ:
        return OPERATION_READ;
    case WR_ATOMIC_CMP_AND_SWP:
    case WR_ATOMIC_FETCH_AND_ADD:
        return OPERATION_ATOMIC;
    case WR_FLUSH:
        return OPERATION_FLUSH;
    default:
        return OPERATION_UNKNOWN;
    }
}

static work_request keep_request(wmem_allocator_t *scope, const verbs_work_request *request)
{
    memory_range *local = wmem_alloc_array(scope, memory_range, request->sge_count + 1);
    work_request kept = {
        operation_of(request),
        request->ambiguous,
        request->rkey.seen && request->remote_addr.seen,
        {request->remote_addr.number, (uint32_t)request->length.number,
         (uint32_t)request->rkey.number},
        request->length.seen,
        request->length.number,
        .local = local,
    };

    for (const verbs_sge *sge = request->sges; sge < request->sges + request->sge_count; sge++) {
        if (sge->lkey.seen)
            local[kept.local_count++] = (memory_range){
                sge->addr.number, (uint32_t)sge->length.number, (uint32_t)sge->lkey.number};
    }
    return kept;
}

/* An extended CQ gives a QP's number only if the program asked for that. */
static uint32_t completed_qpn(const qp_model *model, const verbs_step *step)
{
    const field_value *given = &step->call->library.completion.qp_num;
    const verbs_object *cq = verbs_object_of(step->frame, VERBS_CQ);
    const verbs_object *only = cq ? keymap_get(model->by_cq, KEY(cq->life)) : NULL;

    if (given->seen)
        return (uint32_t)given->number;
    return only && only != cq ? only->qpn.value : QPN_UNKNOWN;
}

recorded_qp *qps_complete(qp_model *model, const verbs_step *step)
{
    const verbs_library *library = &step->call->library;
    const verbs_completion *completion = &library->completion;
    const verbs_context *context = step->frame->context;
    uint32_t qpn = completed_qpn(model, step);
    recorded_qp *qp = qps_find(model, context->device, qpn);

    if (!qp || (qp->context != context && qp->process->pid != step->frame->process->pid))
        qp = qps_add(model, step->frame->process, context->device, qpn, step->now);
    qp->watched = true;
    if (completion->status.number == WC_WR_FLUSH_ERR) {
        /* A QP that is reset may still have flushes of its earlier life in its CQ. */
        if (!qp->flushed_in && qp->rtr_in)
            qp->flushed_in = step->now;
    } else if (!qp->failure) {
        failed_completion *failure = wmem_new(model->scope, failed_completion);

        *failure = (failed_completion){step->now, (uint32_t)completion->status.number,
                                       (uint32_t)completion->vendor_err.number,
                                       .caller = qps_keep_caller(model, step->call->caller)};
        if (library->request.present)
            failure->request = keep_request(model->scope, &library->request);
        qp->failure = failure;
    }
    return qp;
}

static recorded_qp *add_listed(qp_model *model, const live_qp *listed, verbs_host *host,
                               const verbs_device *device)
{
    const live_qp_facts *facts = &listed->facts;
    const char *owner = facts->kernel_owner ? facts->kernel_owner : listed->program;
    recorded_qp *qp = qps_add(model, hosts_add_process(model->hosts, host, 0, listed->pid, owner),
                              device, (uint32_t)facts->qpn.number, listed->in);

    qp->listed = true;
    qp->type = verbs_fact_from(&facts->type, listed->in);
    qp->port = verbs_fact_from(&facts->port, listed->in);
    return qp;
}

void qps_list(qp_model *model, const live_qp *listed)
{
    const live_qp_facts *facts = &listed->facts;
    verbs_host *host = hosts_add_host(model->hosts, listed->adapter->host->name);
    const verbs_device *device = hosts_add_device(model->hosts, host, listed->adapter->name);
    recorded_qp *qp = qps_find(model, device, (uint32_t)facts->qpn.number);

    if (!facts->qpn.seen)
        return;
    if (!qp || qp->process->pid != listed->pid || qp->ending.how == ENDED_DESTROYED)
        qp = add_listed(model, listed, host, device);
    qps_link_frame(model, listed->in, qp);
    if (qp->listed)
        qp->state = verbs_fact_from(&facts->state, listed->in);
    if (VALUE_IS(facts->state, QPS_ERR) && !qp->ending.how && !qp->seen_in_error_in)
        qp->seen_in_error_in = listed->in;
    /* QP number 0 is the subnet manager's, so here it means that none has been set. */
    if (!qp->listed || qp->end || !qp_transport(qp) ||
        !(facts->dest_qp_num.number || facts->has_destination))
        return;

    if (facts->dest_qp_num.number)
        qp->dest_qpn = verbs_fact_from(&facts->dest_qp_num, listed->in);
    qp->rtr_in = listed->in;
    qp->by_rdma_cm = facts->has_source;
    if (facts->has_source && facts->has_destination) {
        qp->own = address_of_gid(facts->source);
        qp->destination = address_of_gid(facts->destination);
    }
    qps_enter_stream(model, qp, listed->in);
}
