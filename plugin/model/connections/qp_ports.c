/* Looks up a QP's port in both models of its host.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qp_ports.h"

#define MAX_LMC 7

static void take_later(verbs_fact *fact, const field_value *field, uint32_t in)
{
    if (field->seen && in > fact->in)
        *fact = verbs_fact_from(field, in);
}

qp_port qp_port_of(const qp_model *model, const recorded_qp *qp)
{
    /* A QP has no port before INIT, and most adapters have only one. */
    uint32_t number = qp->port.in ? qp->port.value : 1;
    qp_port port = {
        .queried = hosts_port(model->hosts, qp->device, number),
        .state = port_state_of(model->states, qp->process->host->name, qp->device->name, number)};

    if (port.queried) {
        port.link_layer = port.queried->link_layer;
        port.lid = port.queried->lid;
        port.lmc = port.queried->lmc;
    }
    if (port.state && port.state->latest) {
        const port_reading *reading = port.state->latest;

        take_later(&port.link_layer, &reading->facts.caps.link_layer, reading->in);
        take_later(&port.lid, &reading->facts.caps.lid, reading->in);
        take_later(&port.lmc, &reading->facts.lmc, reading->in);
    }
    return port;
}

port_address qp_port_gid(const qp_model *model, const qp_port *port, unsigned index)
{
    const verbs_gid_slot *slot = hosts_gid(model->hosts, port->queried, index);
    const port_reading *reading = port->state ? port->state->latest : NULL;
    const gid_facts *listed = reading ? port_gid(&reading->facts, index) : NULL;

    if (listed && (!slot || memcmp(slot->gid, listed->gid, sizeof slot->gid) == 0))
        return (port_address){reading->in, address_of_gid(listed->gid),
                              verbs_fact_from(&listed->type, reading->in),
                              verbs_fact_from(&listed->prefix_length, reading->in)};
    if (slot && !slot->empty)
        return (port_address){slot->in, address_of_gid(slot->gid), .type = {slot->type, slot->in}};
    return (port_address){0};
}

bool qp_port_has(const qp_model *model, const recorded_qp *qp, const end_address *where)
{
    qp_port port = qp_port_of(model, qp);

    if (where->lid)
        return port.lid.in && (where->lid ^ port.lid.value) >> MIN(port.lmc.value, MAX_LMC) == 0;
    for (unsigned index = 0; index < VERBS_GID_INDEXES; index++) {
        port_address entry = qp_port_gid(model, &port, index);
        if (entry.in && address_equal(&entry.address, where))
            return true;
    }
    return false;
}

const process_state *qp_process_state(const qp_model *model, const recorded_qp *qp)
{
    return process_state_of(model->states, qp->process->host->name, qp->process->pid,
                            qp->process->id);
}
