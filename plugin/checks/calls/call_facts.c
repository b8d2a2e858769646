/* What is known of a call's adapter. The program's own queries tell some of it, and the state that
 * rdmadump read of the host tells the rest. Where both do, the later one counts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "explain.h"

#include <string.h>

static const char *host_name(const call_review *review)
{
    return review->frame->process->host->name;
}

known_limits limits_of(const call_review *review)
{
    const verbs_device *device = review->frame->context->device;
    const adapter_state *adapter =
        adapter_state_of(review->known->host_states, host_name(review), device->name);
    verbs_device_caps *caps = wmem_new0(review->scratch, verbs_device_caps);
    bool read = adapter && adapter->facts.caps.max_qp_wr.seen;

    if (adapter)
        verbs_merge_caps(caps, &adapter->facts.caps);
    if (device->caps)
        verbs_merge_caps(caps, device->caps);
    return (known_limits){caps, device->caps_in ? device->caps_in : read ? adapter->in : 0};
}

const port_state *recorded_port(const call_review *review, uint64_t port_num)
{
    return port_state_of(review->known->host_states, host_name(review), device_name(review),
                         (uint32_t)port_num);
}

static const verbs_port *queried_port(const call_review *review, uint64_t port_num)
{
    return hosts_port(review->known->hosts, review->frame->context->device, port_num);
}

/* The recorder writes an event ahead of calls that it has not collected yet, so the frames' times
 * decide. A frame of 0 is before any other, and the one that is being read has no time yet. */
static bool is_later(const call_review *review, uint32_t frame, uint32_t other)
{
    int64_t time = frame_log_time(review->known->frames, frame);
    int64_t other_time = frame_log_time(review->known->frames, other);

    return time && other_time && time != other_time ? time > other_time : frame > other;
}

static void take_later(const call_review *review, verbs_fact *known, verbs_fact other)
{
    if (is_later(review, other.in, known->in))
        *known = other;
}

/* Only the latest events are looked at, so that a port that flaps does not make each call slow. */
#define EVENTS_TO_LOOK_AT 64
/* Nor must a capture that lists ports without end. */
#define PORTS_TO_LOOK_AT 256

static const port_event *latest_events(const port_state *port, unsigned *count)
{
    unsigned all = port ? wmem_array_get_count(port->events) : 0;

    *count = MIN(all, EVENTS_TO_LOOK_AT);
    return all ? wmem_array_index(port->events, all - *count) : NULL;
}

static verbs_fact recorded_state(const call_review *review, const port_state *port)
{
    verbs_fact state = {0};
    unsigned count;
    const port_event *events = latest_events(port, &count);

    if (port->latest)
        state = verbs_fact_from(&port->latest->facts.caps.state, port->latest->in);
    for (unsigned i = 0; i < count; i++) {
        if (events[i].type == EVENT_PORT_ERR)
            take_later(review, &state, (verbs_fact){PORT_DOWN, events[i].in});
        if (events[i].type == EVENT_PORT_ACTIVE)
            take_later(review, &state, (verbs_fact){PORT_ACTIVE, events[i].in});
    }
    return state;
}

verbs_port port_of_call(const call_review *review, uint64_t port_num)
{
    const verbs_port *queried = queried_port(review, port_num);
    const port_state *recorded = recorded_port(review, port_num);
    verbs_port port = queried ? *queried : (verbs_port){0};

    if (recorded)
        take_later(review, &port.state, recorded_state(review, recorded));
    if (recorded && recorded->latest) {
        const verbs_port_caps *caps = &recorded->latest->facts.caps;
        uint32_t in = recorded->latest->in;

        take_later(review, &port.link_layer, verbs_fact_from(&caps->link_layer, in));
        take_later(review, &port.flags, verbs_fact_from(&caps->flags, in));
        take_later(review, &port.gid_tbl_len, verbs_fact_from(&caps->gid_tbl_len, in));
        if (!VALUE_IS(caps->state, PORT_DOWN))
            take_later(review, &port.active_mtu, verbs_fact_from(&caps->active_mtu, in));
    }
    return port;
}

wmem_array_t *gid_changes_since(const call_review *review, uint64_t port_num, uint32_t since)
{
    wmem_array_t *frames = wmem_array_new(review->scratch, sizeof(uint32_t));
    const verbs_port *queried = queried_port(review, port_num);
    unsigned count;
    const port_event *events = latest_events(recorded_port(review, port_num), &count);

    for (unsigned i = 0; i < count; i++) {
        if (events[i].type == EVENT_GID_CHANGE && is_later(review, events[i].in, since))
            wmem_array_append(frames, &events[i].in, 1);
    }
    /* The recorder hears each event that the program does. */
    if (wmem_array_get_count(frames) || !queried || !queried->gid_changes)
        return frames;
    count = wmem_array_get_count(queried->gid_changes);
    for (unsigned i = count - MIN(count, EVENTS_TO_LOOK_AT); i < count; i++) {
        const uint32_t *in = wmem_array_index(queried->gid_changes, i);
        if (is_later(review, *in, since))
            wmem_array_append(frames, in, 1);
    }
    return frames;
}

static uint32_t gids_changed_in(const call_review *review, const verbs_port *queried,
                                const port_state *recorded)
{
    uint32_t in = queried ? queried->gids_changed_in : 0;
    unsigned count;
    const port_event *events = latest_events(recorded, &count);

    for (unsigned i = 0; i < count; i++) {
        if (events[i].type == EVENT_GID_CHANGE && is_later(review, events[i].in, in))
            in = events[i].in;
    }
    return in;
}

verbs_gid_slot gid_of_call(const call_review *review, uint64_t port_num, uint64_t index)
{
    const verbs_port *queried = queried_port(review, port_num);
    const verbs_gid_slot *last = hosts_last_gid(review->known->hosts, queried, index);
    const port_state *recorded = recorded_port(review, port_num);
    const port_reading *reading = recorded ? recorded->latest : NULL;
    const gid_facts *entry = reading ? port_gid(&reading->facts, (uint32_t)index) : NULL;
    verbs_gid_slot slot = last ? *last : (verbs_gid_slot){0};

    if (entry && is_later(review, reading->in, slot.held_in)) {
        slot.held_in = reading->in;
        slot.type = (uint32_t)entry->type.number;
        memcpy(slot.gid, entry->gid, sizeof slot.gid);
    }
    if (reading && is_later(review, reading->in, slot.in) && (entry || reading->facts.gids_whole)) {
        slot.in = reading->in;
        slot.empty = !entry;
    }
    if (is_later(review, gids_changed_in(review, queried, recorded), slot.in))
        slot.in = 0;
    return slot;
}

uint32_t all_ports_down_in(const call_review *review)
{
    const host_state *host = host_state_of(review->known->host_states, host_name(review));
    uint32_t in = 0;
    unsigned seen = 0;

    for (unsigned i = 0; host && i < wmem_array_get_count(host->adapters); i++) {
        const adapter_state *adapter = *(adapter_state **)wmem_array_index(host->adapters, i);

        if (!wmem_array_get_count(adapter->ports))
            return 0;
        for (unsigned j = 0; j < wmem_array_get_count(adapter->ports); j++) {
            verbs_fact state =
                recorded_state(review, *(port_state **)wmem_array_index(adapter->ports, j));

            if (!state.in || state.value >= PORT_ACTIVE || ++seen > PORTS_TO_LOOK_AT)
                return 0;
            in = state.in;
        }
    }
    return in;
}
