/* The kernel's own QPs, such as those of NVMe-oF and NFS. Each appears when it is first modified.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "kernel_qps.h"

static recorded_qp *find_or_add(qp_model *model, const kernel_record *record, uint32_t now)
{
    verbs_host *host = hosts_add_host(model->hosts, record->host);
    const verbs_device *device = hosts_add_device(model->hosts, host, record->device);
    uint32_t qpn = (uint32_t)record->change.qp.qpn.number;
    recorded_qp *qp = qps_find(model, device, qpn);

    /* INIT is also how a QP begins whose number an earlier one had. */
    if (qp && !qp->process->pid &&
        !(qp->ending.how && VALUE_IS(record->change.qp.qp_state, QPS_INIT)))
        return qp;
    qp = qps_add(model, hosts_add_process(model->hosts, host, 0, 0, record->owner), device, qpn,
                 now);
    qp->type = verbs_fact_from(&record->change.qp.qp_type, now);
    /* The kernel's connections are all made by its CM, which chooses their attributes. */
    qp->by_rdma_cm = true;
    return qp;
}

void qps_learn_from_kernel(qp_model *model, const kernel_record *record, uint32_t now)
{
    if (!record->change.qp.qpn.seen)
        return;

    recorded_qp *qp = find_or_add(model, record, now);
    if (record->kind == RECORD_KERNEL_QP_GONE) {
        qps_end(model, qp, ENDED_DESTROYED, NULL, now);
    } else if (!record->error) {
        if (record->sgid.seen && !record->change.address.dlid.number)
            qp->own = address_of_gid(record->sgid.bytes);
        qp = qps_modify(model, qp, &record->change, now);
    }
    qps_link_frame(model, now, qp);
}
