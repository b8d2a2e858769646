/* Learns the state of ports from PortInfo and its relatives.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include <string.h>

#define CAP_IS_SM (1U << 1)
/* The top bits of PortInfo's modifier say what the subnet manager supports. */
#define MODIFIER_PORT 0x3fffffffU

static bool is_switch(const sighting *seen)
{
    return seen->node && seen->node->type == NODE_SWITCH;
}

static bool is_end_node(const sighting *seen)
{
    return seen->node && seen->node->type != NODE_UNKNOWN && !is_switch(seen);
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

unsigned port_described(const sighting *seen)
{
    unsigned number = port_asked_for(seen->mad);

    if (number != 0 || is_switch(seen))
        return number;
    /* On an adapter, 0 stands for the port that the MAD arrives by. */
    return is_end_node(seen) ? seen->entry : NO_PORT;
}

static bool same_codes(link_codes a, link_codes b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* A bring-up reads each port several times, and mostly only its state differs. */
static void reopen_judgement(fabric_port *port, const port_reading *before)
{
    const port_reading *now = &port->reading;
    const fabric_node *node = port->node;

    if (before->own.mask != now->own.mask || before->own.mask2 != now->own.mask2) {
        for (unsigned i = 0; i < node->ports_used; i++)
            node->ports[i]->judged = false;
    }
    port->judged &= before->state > PORT_DOWN && now->state > PORT_DOWN &&
                    same_codes(before->active, now->active) &&
                    same_codes(before->enabled, now->enabled) &&
                    same_codes(before->supported, now->supported);
}

static void store_reading(const sighting *seen, fabric_port *port, port_reading reading)
{
    /* MlnxExtPortInfo holds until it is read again. */
    reading.active.mlnx = port->reading.active.mlnx;
    reading.enabled.mlnx = port->reading.enabled.mlnx;
    reading.supported.mlnx = port->reading.supported.mlnx;

    port_reading before = port->reading;
    bool is_link = port_physical_number(port) != NO_PORT;

    port->reading = reading;
    reopen_judgement(port, &before);
    fabric.revision += reading.state == PORT_DOWN && port->peer;
    if (is_link && port->readings && !port->from_sa)
        check_port_history(seen, port, &before);
    port->read = seen->now;
    port->reader = seen->asker->id;
    port->readings++;
    if (port->node->type != NODE_SWITCH || port->number == 0)
        lid_claim(seen, port, &before);
    if (is_link)
        check_link(seen, port);
}

/* With no route in the frame, or past a limit, the attribute still says something by itself. */
static void describe_alone(const sighting *seen, const port_reading *reading, unsigned number)
{
    if (number == 0 && looks_like_switch_port0(reading))
        return;
    seen->frame->port = (uint16_t)(number ? number : seen->mad->values->port.local_port.number);
    seen->frame->link = link_status_of(reading, own_capabilities(reading));
    seen->frame->has_status = true;
}

/* PortInfo also says which port the route arrived by. */
static void learn_entry(sighting *seen, unsigned local_port)
{
    if (!seen->from || local_port == 0 || local_port == ALL_PORTS || seen->entry == local_port)
        return;
    if (seen->entry != NO_PORT) {
        fabric_view *own = requester_disagrees(seen->asker);
        if (!own)
            return;
        seen->view = own;
        route_follow(seen, true);
    }
    if (seen->node && seen->from)
        ports_link(seen->from, node_port(seen->node, local_port), seen->now);
    seen->entry = local_port;
}

static fabric_port *port_answering(const sighting *seen, const port_reading *reading,
                                   unsigned number, unsigned local_port)
{
    fabric_node *node = seen->node;

    if (node->type == NODE_UNKNOWN && (number ? !reading->own.mask : !local_port))
        node->type = NODE_SWITCH;
    if (number == 0 && is_end_node(seen))
        return node_port(node, local_port);

    fabric_port *port = node_port(node, number);
    if (number == 0 && node->type == NODE_UNKNOWN)
        port->answered_as = looks_like_switch_port0(reading) ? 0 : (uint8_t)local_port;
    return port;
}

void learn_port_info(sighting *seen)
{
    const port_values *values = &seen->mad->values->port;
    port_reading reading = port_reading_from(values);
    unsigned local_port = (unsigned)values->local_port.number;
    unsigned number = port_asked_for(seen->mad);

    if (number == NO_PORT)
        return;
    if (seen->node)
        learn_entry(seen, local_port);
    if (!seen->node) {
        describe_alone(seen, &reading, number);
        return;
    }

    fabric_port *port = port_answering(seen, &reading, number, local_port);
    /* A subnet manager's own port says so before the manager has done anything. */
    if (seen->node == seen->view->root && reading.own.mask & CAP_IS_SM &&
        reading.state == PORT_INIT)
        seen->asker->is_manager = true;
    store_reading(seen, port, reading);
    port->from_sa = false;

    number = port_physical_number(port);
    if (number == NO_PORT) {
        seen->frame->port = is_switch(seen) ? 0 : NO_PORT;
        return;
    }
    check_port_state(seen, port);
    seen->frame->port = (uint16_t)number;
    seen->frame->link = port_status(port);
    seen->frame->has_status = true;
}

void learn_mlnx_port_info(const sighting *seen)
{
    const mlnx_values *values = &seen->mad->values->mlnx;
    unsigned number = port_described(seen);

    if (number == 0 || number == NO_PORT)
        return;

    fabric_port *port = node_port(seen->node, number);
    port_reading before = port->reading;
    port->reading.active.mlnx = (uint8_t)values->active.number;
    port->reading.enabled.mlnx = (uint8_t)values->enabled.number;
    port->reading.supported.mlnx = (uint8_t)values->supported.number;
    if (port->read.frame) {
        reopen_judgement(port, &before);
        if (port->mlnx_read)
            check_port_history(seen, port, &before);
        check_link(seen, port);
        seen->frame->link = port_status(port);
        seen->frame->has_status = true;
    }
    port->mlnx_read = true;
}

void learn_port_record(const sighting *seen, const port_record_values *record)
{
    port_reading reading = port_reading_from(&record->port);
    unsigned number = (unsigned)record->number.number;

    if (!is_unicast_lid(record->lid.number) || number == ALL_PORTS)
        return;

    const fabric_port *owner = lid_owner_or_new(seen, (unsigned)record->lid.number);
    if (!owner)
        return;
    if (number == 0 && owner->node->type == NODE_UNKNOWN)
        owner->node->type = NODE_SWITCH;

    /* The administrator's copy may be older than what the port itself has said. */
    fabric_port *port = node_port(owner->node, number);
    if (port->readings && !port->from_sa)
        return;
    port->from_sa = true;
    store_reading(seen, port, reading);
}
