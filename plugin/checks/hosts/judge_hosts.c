/* The verdict on hosts: what their state shows, alone and beside that of their peers.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_checks.h"

#include <string.h>

bool host_finding_recurs(const host_review *review, const char *key, uint32_t frame,
                         const finding_place *place)
{
    finding *found = wmem_map_lookup(review->merged, key);

    if (found) {
        finding_recurs(found, frame);
        finding_add_place(found, place);
    }
    return found != NULL;
}

void host_finding_keep(const host_review *review, const char *key, finding *found,
                       const finding_place *place)
{
    finding_add_place(found, place);
    wmem_map_insert(review->merged, key, found);
}

finding_place adapter_place(const adapter_state *adapter)
{
    return (finding_place){.host = adapter->host->name, .device = adapter->name};
}

finding_place host_port_place(const port_state *port)
{
    finding_place place = adapter_place(port->adapter);

    place.port = KNOWN(port->number);
    return place;
}

bool host_is_in_trouble(const host_state *host)
{
    FOR_EACH_IN (const process_state, process, host->processes) {
        if (process_failed(process))
            return true;
    }
    return g_strcmp0(host->facts.moment, "snapshot") == 0;
}

/* The kernel's own QPs are on every port, whether anything uses it or not. */
static void find_ports_in_use(const host_review *review)
{
    const qp_model *qps = review->known->connections ? review->known->connections->qps : NULL;

    for (unsigned i = 0; qps && i < qps_count(qps); i++) {
        const recorded_qp *qp = qps_at(qps, i);

        if (!qp->port.in || !qp->process->pid)
            continue;

        const port_state *port = port_state_of(review->states, qp->process->host->name,
                                               qp->device->name, qp->port.value);
        const recorded_qp *known = port ? wmem_map_lookup(review->qp_on_port, port) : NULL;
        if (port && (!known || (!known->sgid_index.in && qp->sgid_index.in)))
            wmem_map_insert(review->qp_on_port, port, (void *)qp);
    }
}

void judge_hosts(const analysis *known, verdict *result)
{
    host_review review = {known,
                          known->host_states,
                          result,
                          wmem_map_new(result->scope, g_direct_hash, g_direct_equal),
                          wmem_map_new(result->scope, wmem_str_hash, g_str_equal),
                          wmem_map_new(result->scope, g_direct_hash, g_direct_equal)};
    unsigned hosts = host_states_count(review.states), read = 0;

    if (!hosts)
        return;
    find_ports_in_use(&review);
    check_host_ports(&review);
    check_odd_hosts(&review);
    for (unsigned i = 0; i < hosts; i++) {
        const host_state *host = host_states_at(review.states, i);

        read += host->in != 0;
        check_adapters_open(&review, host);
        FOR_EACH_IN (const adapter_state, adapter, host->adapters) {
            check_pcie_link(&review, adapter);
        }
    }
    check_exits(&review);

    if (read)
        verdict_judged(result, TOPIC_HOSTS);
    else
        verdict_not_judged(result, TOPIC_HOSTS, "The recorder read no adapter.",
                           "rdmadump --snapshot -w host.pcap; rdmashark host.pcap");
    verdict_add_extent(result, read, "host", "hosts");
}
