/* Learns the state of ports from PortInfo and its relatives.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

/* The top bits of PortInfo's modifier say what the subnet manager supports. */
#define MODIFIER_PORT 0x3fffffffU

static bool is_switch(const mad_update *update)
{
    return update->node && update->node->type == NODE_SWITCH;
}

static bool is_end_node(const mad_update *update)
{
    return update->node && update->node->type != NODE_UNKNOWN && !is_switch(update);
}

static unsigned port_asked_for(const mad_summary *mad)
{
    uint64_t number = mad->header.attr_mod.number & MODIFIER_PORT;

    switch (mad->kind) {
    case ATTRIBUTE_PORT_INFO:
    case ATTRIBUTE_PORT_INFO_EXTENDED:
    case ATTRIBUTE_MLNX_PORT_INFO:
        return number < ALL_PORTS ? (unsigned)number : NO_PORT;
    case ATTRIBUTE_COUNTERS:
    case ATTRIBUTE_COUNTERS_EXTENDED:
        return mad->port_select.seen ? (unsigned)mad->port_select.number : NO_PORT;
    default:
        return NO_PORT;
    }
}

unsigned port_described(const mad_update *update)
{
    unsigned number = port_asked_for(update->mad);

    if (number != 0 || is_switch(update))
        return number;
    /* On an adapter, 0 stands for the port that the MAD arrives by. */
    return is_end_node(update) ? update->entry : NO_PORT;
}

static void store_reading(const mad_update *update, fabric_port *port, port_reading reading)
{
    /* MlnxExtPortInfo holds until it is read again. */
    reading.active.mlnx = port->reading.active.mlnx;
    reading.enabled.mlnx = port->reading.enabled.mlnx;
    reading.supported.mlnx = port->reading.supported.mlnx;

    port_reading before = port->reading;
    bool is_link = port_physical_number(port) != NO_PORT;

    port->reading = reading;
    update->fabric->revision += reading.state == PORT_DOWN && port->peer;
    if (is_link && port->readings && !port->from_sa)
        learn_link_history(update, port, &before);
    port->read = update->now;
    port->reader = update->asker->id;
    port->readings++;
    if (port->node->type != NODE_SWITCH || port->number == 0)
        lid_claim(update, port, &before);
    change_add(update, &(fabric_change){CHANGE_PORT_READ, port, .before = before});
}

/* With no route in the frame, or past a limit, the attribute still says something by itself. */
static void describe_alone(const mad_update *update, const port_reading *reading, unsigned number)
{
    if (number == 0 && looks_like_switch_port0(reading))
        return;
    update->frame->port = (uint16_t)(number ? number : update->mad->values->port.local_port.number);
    update->frame->link = link_status_of(reading, own_capabilities(reading));
    update->frame->has_status = true;
}

/* PortInfo also says which port the route arrived by. */
static void learn_entry(mad_update *update, unsigned local_port)
{
    if (!update->from || local_port == 0 || local_port == ALL_PORTS || update->entry == local_port)
        return;
    if (update->entry != NO_PORT) {
        fabric_subnet *own = requester_disagrees(update->fabric, update->asker);
        if (!own)
            return;
        update->subnet = own;
        route_follow(update, true);
    }
    if (update->node && update->from)
        ports_link(update->fabric, update->from,
                   node_port(update->fabric, update->node, local_port), update->now);
    update->entry = local_port;
}

static fabric_port *port_answering(const mad_update *update, const port_reading *reading,
                                   unsigned number, unsigned local_port)
{
    fabric_node *node = update->node;

    if (node->type == NODE_UNKNOWN && (number ? !reading->own.mask : !local_port))
        node->type = NODE_SWITCH;
    if (number == 0 && is_end_node(update))
        return node_port(update->fabric, node, local_port);

    fabric_port *port = node_port(update->fabric, node, number);
    if (number == 0 && node->type == NODE_UNKNOWN)
        port->answered_as = looks_like_switch_port0(reading) ? 0 : (uint8_t)local_port;
    return port;
}

static void note_state(const mad_update *update, fabric_port *port)
{
    const port_reading *now = &port->reading;

    update->subnet->active_seen |= now->state == PORT_ACTIVE;
    if ((now->state != PORT_INIT && now->state != PORT_ARMED) || now->phys_state != PHYS_LINK_UP)
        port->waiting.frame = 0;
    else if (!port->waiting.frame)
        port->waiting = update->now;
    if (now->state > PORT_DOWN || now->phys_state == PHYS_DISABLED)
        port->training.frame = 0;
    else if (now->phys_state == PHYS_TRAINING && !port->training.frame)
        port->training = update->now;
    if (now->state == PORT_DOWN && !port->peer && !port->first_peer && !port->first_empty_in)
        port->first_empty_in = update->now.frame;
}

void learn_port_info(mad_update *update)
{
    const port_values *values = &update->mad->values->port;
    port_reading reading = port_reading_from(values);
    unsigned local_port = (unsigned)values->local_port.number;
    unsigned number = port_asked_for(update->mad);

    if (number == NO_PORT)
        return;
    if (update->node)
        learn_entry(update, local_port);
    if (!update->node) {
        describe_alone(update, &reading, number);
        return;
    }

    fabric_port *port = port_answering(update, &reading, number, local_port);
    store_reading(update, port, reading);
    port->from_sa = false;

    number = port_physical_number(port);
    if (number == NO_PORT) {
        update->frame->port = is_switch(update) ? 0 : NO_PORT;
        return;
    }
    note_state(update, port);
    update->frame->port = (uint16_t)number;
    update->frame->link = port_status(port);
    update->frame->has_status = true;
}

void learn_mlnx_port_info(const mad_update *update)
{
    const mlnx_values *values = &update->mad->values->mlnx;
    unsigned number = port_described(update);

    if (number == 0 || number == NO_PORT)
        return;

    fabric_port *port = node_port(update->fabric, update->node, number);
    port_reading before = port->reading;
    port->reading.active.mlnx = (uint8_t)values->active.number;
    port->reading.enabled.mlnx = (uint8_t)values->enabled.number;
    port->reading.supported.mlnx = (uint8_t)values->supported.number;
    if (port->read.frame) {
        if (port->mlnx_read)
            learn_link_history(update, port, &before);
        change_add(update, &(fabric_change){CHANGE_PORT_READ, port, .before = before});
        update->frame->link = port_status(port);
        update->frame->has_status = true;
    }
    port->mlnx_read = true;
}

void learn_port_record(const mad_update *update, const port_record_values *record)
{
    port_reading reading = port_reading_from(&record->port);
    unsigned number = (unsigned)record->number.number;

    if (!is_unicast_lid(record->lid.number) || number == ALL_PORTS)
        return;

    const fabric_port *owner = lid_owner_or_new(update, (unsigned)record->lid.number);
    if (!owner)
        return;
    if (number == 0 && owner->node->type == NODE_UNKNOWN)
        owner->node->type = NODE_SWITCH;

    /* The administrator's copy may be older than what the port itself has said. */
    fabric_port *port = node_port(update->fabric, owner->node, number);
    if (port->readings && !port->from_sa)
        return;
    port->from_sa = true;
    store_reading(update, port, reading);
}
