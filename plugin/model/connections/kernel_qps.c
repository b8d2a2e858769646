/* The kernel's own QPs, such as those of NVMe-oF and NFS. Each appears when it is first modified.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "kernel_qps.h"

#include "qp_ports.h"

/* How many of the latest streams are looked through for a QP's request to connect. */
#define MAX_REQUESTS 64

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

static bool port_has(const qp_model *model, const recorded_qp *qp, const end_address *where)
{
    qp_port port = qp_port_of(model, qp);

    if (where->lid)
        return port.lid.in && port.lid.value == where->lid;
    for (unsigned index = 0; index < VERBS_GID_INDEXES; index++) {
        port_address entry = qp_port_gid(model, &port, index);

        if (entry.in && address_equal(&entry.address, where))
            return true;
    }
    return false;
}

/* A QP whose request was rejected, or never answered, gets no address. Its REQ has its number. */
static void find_request(qp_model *model, recorded_qp *qp)
{
    unsigned count = connections_count(model->connections);

    for (unsigned back = 1; back <= MIN(count, MAX_REQUESTS) && !qp->end; back++) {
        const connection *asked = connections_at(model->connections, count - back);
        connection_end *end = end_current(asked->ends[0]);

        if (asked->first_in > qp->first_in && !end->qp && end->qpn == qp->qpn &&
            port_has(model, qp, &end->address)) {
            qp->own = end->address;
            qp->destination = end_peer(end)->address;
            qp->end = end;
            end->qp = qp;
        }
    }
}

void qps_learn_from_kernel(qp_model *model, const kernel_record *record, uint32_t now)
{
    if (!record->change.qp.qpn.seen)
        return;

    recorded_qp *qp = find_or_add(model, record, now);
    if (record->kind == RECORD_KERNEL_QP_GONE) {
        find_request(model, qp);
        if (qp->end && end_connection(qp->end)->disconnected_in)
            qps_end(model, qp, ENDED_DISCONNECTED, NULL, now);
        qps_end(model, qp, ENDED_DESTROYED, NULL, now);
    } else if (!record->error) {
        if (record->sgid.seen && !record->change.address.dlid.number)
            qp->own = address_of_gid(record->sgid.bytes);
        qp = qps_modify(model, qp, &record->change, now);
    }
    qps_link_frame(model, now, qp);
}
