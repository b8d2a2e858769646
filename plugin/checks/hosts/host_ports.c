/* Ports that are down, or that went down, where no failed call or completion has shown it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_checks.h"

#include "model/objects/verbs_text.h"

static const char *adapter_key(wmem_allocator_t *scope, const char *host, const char *device)
{
    return wmem_strdup_printf(scope, "%s\n%s", host, device);
}

/* The adapters that an earlier judge has already found a port down on. A call of rdma_cm is on no
 * adapter, and its finding is about all of its host's. */
static wmem_map_t *find_blamed(const verdict *result)
{
    wmem_map_t *blamed = wmem_map_new(result->scope, wmem_str_hash, g_str_equal);

    for (unsigned i = 0; i < finding_list_count(result->findings); i++) {
        finding *found = finding_list_at(result->findings, i);
        const finding_place *places = wmem_array_get_raw(found->places);

        if (found->kind != FINDING_PORT_DOWN || found->withdrawn)
            continue;
        for (unsigned at = 0; at < wmem_array_get_count(found->places); at++) {
            if (places[at].host && places[at].device)
                wmem_map_insert(
                    blamed, adapter_key(result->scope, places[at].host, places[at].device), found);
        }
    }
    return blamed;
}

/* A recording that was killed has no reading after the port's last event. */
static bool ends_down(const port_state *port)
{
    unsigned count = wmem_array_get_count(port->events);
    const port_event *events = wmem_array_get_raw(port->events);

    if (!port->latest || !port->latest->facts.caps.state.seen || port_is_active(port->latest))
        return false;
    while (count > 0 && events[--count].in > port->latest->in) {
        if (events[count].type == EVENT_PORT_ACTIVE)
            return false;
    }
    return true;
}

static bool has_active_port(const host_state *host)
{
    FOR_EACH_IN (const adapter_state, adapter, host->adapters) {
        FOR_EACH_IN (const port_state, port, adapter->ports) {
            if (!ends_down(port) || port_is_active(port->first))
                return true;
        }
    }
    return false;
}

/* The frame that shows the port going down during the recording, or 0. */
static uint32_t went_down_in(const port_state *port)
{
    const port_event *events = wmem_array_get_raw(port->events);

    for (unsigned i = 0; i < wmem_array_get_count(port->events); i++) {
        if (events[i].type == EVENT_PORT_ERR)
            return events[i].in;
    }
    return port_is_active(port->first) && port->latest->facts.caps.state.seen &&
                   !port_is_active(port->latest)
               ? port->latest->in
               : 0;
}

static void raise_down(const host_review *review, const port_state *port, uint32_t frame,
                       finding_severity severity, const char *text)
{
    const char *key = wmem_strdup_printf(review->result->scope, "down %d %s", severity, text);
    finding_place place = host_port_place(port);

    wmem_map_insert(review->reported, port, (void *)port);
    if (host_finding_recurs(review, key, frame, &place))
        return;

    finding *found = finding_raise(review->result->findings, FINDING_PORT_DOWN, frame, "%s", text);
    found->severity = severity;
    host_finding_keep(review, key, found, &place);
}

static const char *state_text(wmem_allocator_t *scope, const port_facts *port)
{
    uint64_t state = port->caps.state.number;

    return wmem_strdup_printf(
        scope, "The port is " VALUE_TEXT("state", "%s") "%s",
        verbs_name_in(scope, state, verbs_port_state_names),
        state == PORT_INIT ? ": it has a link, and no subnet manager has set it up" : "");
}

/* Most hosts have ports that are not cabled. So a port that is down is a fault only if a QP is on
 * it, or the host has no other. One that goes down is always worth a note. */
static void check_port(const host_review *review, const port_state *port, bool none_active,
                       bool in_trouble)
{
    wmem_allocator_t *scope = review->result->scope;
    bool used = wmem_map_lookup(review->qp_on_port, port) != NULL;
    uint32_t fell_in = went_down_in(port);

    if (fell_in) {
        raise_down(review, port, fell_in, used ? SEVERITY_WARNING : SEVERITY_NOTE,
                   wmem_strdup_printf(scope, "The port went down during the recording%s. %s",
                                      port_is_active(port->latest) ? ", and came back" : "",
                                      used ? "No recorded request failed for it."
                                           : "No recorded QP was on it."));
    } else if (ends_down(port) && (used || none_active)) {
        raise_down(review, port, port->latest->in,
                   used || in_trouble ? SEVERITY_ERROR : SEVERITY_WARNING,
                   wmem_strdup_printf(scope, "%s. %s", state_text(scope, &port->latest->facts),
                                      used ? "A QP is on it." : "The host has no active port."));
    }
}

void check_host_ports(const host_review *review)
{
    wmem_allocator_t *scope = review->result->scope;
    wmem_map_t *blamed = find_blamed(review->result);

    for (unsigned i = 0; i < host_states_count(review->states); i++) {
        const host_state *host = host_states_at(review->states, i);
        bool none_active = !has_active_port(host), in_trouble = host_is_in_trouble(host);

        FOR_EACH_IN (const adapter_state, adapter, host->adapters) {
            bool known = wmem_map_lookup(blamed, adapter_key(scope, host->name, adapter->name)) ||
                         wmem_map_lookup(blamed, adapter_key(scope, host->name, "rdma_cm"));

            FOR_EACH_IN (const port_state, port, adapter->ports) {
                if (known)
                    wmem_map_insert(review->reported, port, (void *)port);
                else
                    check_port(review, port, none_active, in_trouble);
            }
        }
    }
}
