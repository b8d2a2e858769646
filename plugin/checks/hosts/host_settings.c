/* One row for each setting that hosts are compared by.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_settings.h"

#include "model/objects/verbs_text.h"

#include <inttypes.h>
#include <string.h>

#define SCOPE(owner) ((owner)->review->result->scope)

static setting_value number_value(const setting_owner *owner, field_value number)
{
    if (!number.seen)
        return (setting_value){0};
    return (setting_value){wmem_strdup_printf(SCOPE(owner), "%" PRIu64, number.number),
                           .merit = number.number};
}

static setting_value kernel(const setting_owner *owner)
{
    return (setting_value){.text = owner->host->facts.kernel};
}

static setting_value rdma_core(const setting_owner *owner)
{
    return (setting_value){.text = owner->host->facts.rdma_core};
}

/* The lowest of the processes that made calls. A snapshot has only the limit of whoever took it. */
static setting_value memlock(const setting_owner *owner)
{
    setting_value lowest = {0};

    FOR_EACH_IN (const process_state, process, owner->host->processes) {
        const process_facts *facts = &process->facts;
        uint64_t limit = facts->cap_ipc_lock.number ? RECORD_UNLIMITED : facts->memlock.number;

        if (process->id && facts->memlock.seen && (!lowest.in || limit < lowest.merit))
            lowest = (setting_value){.merit = limit, .in = process->in};
    }
    if (!wmem_array_get_count(owner->host->processes) && owner->host->facts.memlock.seen)
        lowest = (setting_value){.merit = owner->host->facts.memlock.number, .in = owner->host->in};
    if (lowest.in)
        lowest.text = lowest.merit == RECORD_UNLIMITED
                          ? "unlimited"
                          : verbs_size_text(SCOPE(owner), lowest.merit);
    return lowest;
}

static setting_value firmware(const setting_owner *owner)
{
    return (setting_value){.text = owner->adapter->facts.firmware};
}

static setting_value pcie_width(const setting_owner *owner)
{
    return number_value(owner, owner->adapter->facts.pcie_width);
}

static setting_value pcie_speed(const setting_owner *owner)
{
    return number_value(owner, owner->adapter->facts.pcie_speed);
}

/* A port that is down and has a QP on it, or that is its host's last, has been judged by itself. */
static setting_value port_state_value(const setting_owner *owner)
{
    const port_reading *first = owner->port->first;

    if (!first->facts.caps.state.seen ||
        (!port_is_active(first) && (wmem_map_lookup(owner->review->qp_on_port, owner->port) ||
                                    wmem_map_lookup(owner->review->reported, owner->port))))
        return (setting_value){0};
    return (setting_value){
        verbs_name_in(SCOPE(owner), first->facts.caps.state.number, verbs_port_state_names),
        .merit = first->facts.caps.state.number};
}

/* A port that is down reports placeholders. */
static const port_facts *active_facts(const setting_owner *owner)
{
    static const port_facts nothing;

    return port_is_active(owner->port->first) ? &owner->port->first->facts : &nothing;
}

static setting_value active_mtu(const setting_owner *owner)
{
    field_value mtu = active_facts(owner)->caps.active_mtu;

    return (setting_value){mtu.seen ? verbs_mtu_name(SCOPE(owner), mtu.number) : NULL,
                           .merit = mtu.number};
}

static setting_value rate(const setting_owner *owner)
{
    const char *text = active_facts(owner)->rate;
    double gigabits = text ? g_ascii_strtod(text, NULL) : 0;

    return (setting_value){text, .merit = gigabits > 0 && gigabits < 1e6 ? (uint64_t)gigabits : 0};
}

static setting_value pfc(const setting_owner *owner)
{
    field_value mask = active_facts(owner)->pfc_enabled;
    wmem_strbuf_t *text = wmem_strbuf_new(SCOPE(owner), "");

    for (unsigned priority = 0; priority < 8; priority++) {
        if (mask.number >> priority & 1)
            wmem_strbuf_append_printf(text, "%s%u", wmem_strbuf_get_len(text) ? "," : "", priority);
    }
    return (setting_value){.text = !mask.seen    ? NULL
                                   : mask.number ? wmem_strbuf_get_str(text)
                                                 : "none"};
}

static setting_value trust(const setting_owner *owner)
{
    const char *map = active_facts(owner)->dscp_map;

    return (setting_value){.text = !map ? NULL : strcmp(map, "none") == 0 ? "PCP" : "DSCP"};
}

static bool is_ipv4(const gid_facts *entry)
{
    static const uint8_t prefix[12] = {[10] = 0xff, 0xff};

    return memcmp(entry->gid, prefix, sizeof prefix) == 0;
}

static bool is_link_local(const gid_facts *entry)
{
    return entry->gid[0] == 0xfe && (entry->gid[1] & 0xc0) == 0x80;
}

/* Jobs are given one GID index for every host. It is meant to be the first RoCE v2 address of IPv4,
 * or else of IPv6. */
static setting_value gid_index(const setting_owner *owner)
{
    const port_facts *port = active_facts(owner);
    const gid_facts *best = NULL;

    if (!port->gids_whole || port->caps.link_layer.number != LINK_LAYER_ETHERNET)
        return (setting_value){0};
    for (const gid_facts *entry = port->gids; entry < port->gids + port->gid_count; entry++) {
        if (entry->type.number == GID_TYPE_ROCE_V2 && !is_link_local(entry) &&
            (!best || (is_ipv4(entry) && !is_ipv4(best))))
            best = entry;
    }
    return (setting_value){.text =
                               best ? wmem_strdup_printf(SCOPE(owner), "%u", best->index) : "none"};
}

static setting_value gid_in_use(const setting_owner *owner)
{
    const recorded_qp *qp = wmem_map_lookup(owner->review->qp_on_port, owner->port);
    const gid_facts *entry =
        qp && qp->sgid_index.in ? port_gid(active_facts(owner), qp->sgid_index.value) : NULL;

    if (!entry || !entry->type.seen || entry->type.number == GID_TYPE_IB)
        return (setting_value){0};
    return (setting_value){
        wmem_strdup_printf(SCOPE(owner), "%s %s",
                           verbs_name_in(SCOPE(owner), entry->type.number, verbs_gid_type_names),
                           is_ipv4(entry)         ? "IPv4"
                           : is_link_local(entry) ? "link-local"
                                                  : "IPv6"),
        .in = qp->sgid_index.in};
}

/* clang-format off */
const host_setting host_settings[] = {
    {OF_PORT, SEVERITY_WARNING, "port_state", "The port's state", port_state_value,
     "Bring the port up: a library that picks its ports will use fewer on this host."},
    {OF_PORT, SEVERITY_WARNING, "rate", "The port's rate", rate,
     "Reset the port. If it comes up slow again, reseat or replace the cable."},
    {OF_PORT, SEVERITY_WARNING, "mtu", "The port's active MTU", active_mtu,
     "Give every host the same MTU. On RoCE it follows the interface's, which ip link sets."},
    {OF_PORT, SEVERITY_WARNING, "gid_in_use", "The GID that QPs use", gid_in_use,
     "Choose the GID by its type and address, since one index is not the same GID on every host."},
    {OF_PORT, SEVERITY_NOTE, "gid_index", "The index of the routable RoCE v2 GID", gid_index,
     "Do not give the job one fixed GID index, or give this host the same addresses as the others."},
    {OF_PORT, SEVERITY_WARNING, "pfc", "The list of priorities with PFC", pfc,
     "Enable PFC for the same priorities on every host and switch: see dcb pfc."},
    {OF_PORT, SEVERITY_WARNING, "trust", "What sets a packet's priority", trust,
     "Make every host trust the same field: see dcb app."},
    {OF_ADAPTER, SEVERITY_WARNING, "pcie_width", "The number of PCIe lanes", pcie_width,
     "Compare LnkCap and LnkSta in lspci -vv. Reseat the adapter, or move it to a wider slot."},
    {OF_ADAPTER, SEVERITY_WARNING, "pcie_speed", "The PCIe speed in MT/s", pcie_speed,
     "Compare LnkCap and LnkSta in lspci -vv. Reseat the adapter, and check the BIOS's settings."},
    {OF_HOST, SEVERITY_WARNING, "memlock", "The locked-memory limit", memlock,
     "Raise the limit for whatever starts the job there: LimitMEMLOCK for a daemon such as slurmd."},
    {OF_ADAPTER, SEVERITY_NOTE, "firmware", "The firmware", firmware, NULL},
    {OF_HOST, SEVERITY_NOTE, "kernel", "The kernel", kernel, NULL},
    {OF_HOST, SEVERITY_NOTE, "rdma_core", "The release of rdma-core", rdma_core, NULL},
    {0},
};
/* clang-format on */
