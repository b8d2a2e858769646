/* Checks of one adapter: whether a program can open it, and whether its bus keeps up with it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_checks.h"

#include "model/objects/verbs_text.h"

#include <inttypes.h>

#define V_BUS_GBPS VALUE("bus_gbps", "%.0f")
#define V_LANES VALUE("lanes", "%" PRIu64)
#define V_MAX_LANES VALUE("max_lanes", "%" PRIu64)
#define V_MAX_SPEED VALUE("max_speed", "%" PRIu64)
#define V_PORT_GBPS VALUE("port_gbps", "%.0f")
#define V_SPEED VALUE("speed", "%" PRIu64)

static bool made_calls(const host_state *host)
{
    FOR_EACH_IN (const process_state, process, host->processes) {
        if (process->id)
            return true;
    }
    return false;
}

static const char *why_not_opened(wmem_allocator_t *scope, const adapter_facts *facts)
{
    if (!facts->node)
        return "The kernel has made no uverbs device for it: ib_uverbs is not loaded.";
    if (facts->node_error.number == ENOENT)
        return "Its node in /dev/infiniband is missing, as it is in a container that was not given "
               "it, so libibverbs does not list it.";
    if (facts->node_error.number)
        return wmem_strdup_printf(
            scope, "Opening its node in /dev/infiniband fails with " VALUE_TEXT("errno", "%s") ".",
            verbs_errno_name(scope, (int32_t)facts->node_error.number));
    if (facts->open_error.number == ENODEV)
        return "Its node can be opened, but libibverbs does not list it, as happens when its "
               "provider is not installed.";
    return wmem_strdup_printf(scope, "ibv_open_device fails with " VALUE_TEXT("errno", "%s") ".",
                              verbs_errno_name(scope, (int32_t)facts->open_error.number));
}

/* A container is often given one adapter of several, so only a host with none to open is at fault.
 * A process that made calls has found some way in, or has findings of its own. */
void check_adapters_open(const host_review *review, const host_state *host)
{
    wmem_allocator_t *scope = review->result->scope;
    bool in_trouble = host_is_in_trouble(host);

    if (made_calls(host) || (!in_trouble && !wmem_array_get_count(host->processes)))
        return;
    FOR_EACH_IN (const adapter_state, adapter, host->adapters) {
        if (!adapter->facts.open_error.seen)
            return;
    }
    FOR_EACH_IN (const adapter_state, adapter, host->adapters) {
        const char *why = why_not_opened(scope, &adapter->facts);
        const char *key = wmem_strdup_printf(scope, "unusable %d %s", in_trouble, why);
        finding_place place = adapter_place(adapter);

        if (host_finding_recurs(review, key, adapter->in, &place))
            continue;

        finding *found = finding_raise(review->result->findings, FINDING_NO_USABLE_ADAPTER,
                                       adapter->in, "The adapter cannot be used. %s", why);
        if (!in_trouble)
            found->severity = SEVERITY_WARNING;
        host_finding_keep(review, key, found, &place);
    }
}

/* Before protocol overhead. The first two generations spend a fifth of their bits on the line code,
 * and later ones 2 in 130 or less. */
static double pcie_gigabits(const adapter_facts *facts)
{
    double raw = (double)facts->pcie_speed.number / 1000 * (double)facts->pcie_width.number;

    return facts->pcie_speed.number <= 5000 ? raw * 8 / 10 : raw * 128 / 130;
}

/* 0 without an active port. sysfs gives a rate as "100 Gb/sec (4X EDR)". */
static double fastest_port(const adapter_state *adapter)
{
    double fastest = 0;

    FOR_EACH_IN (const port_state, port, adapter->ports) {
        double rate = port_is_active(port->latest) && port->latest->facts.rate
                          ? g_ascii_strtod(port->latest->facts.rate, NULL)
                          : 0;
        if (rate > fastest && rate < 1e6)
            fastest = rate;
    }
    return fastest;
}

/* An adapter in an older or narrower slot may be meant to be there. It costs something only when
 * the bus is then slower than the port. */
void check_pcie_link(const host_review *review, const adapter_state *adapter)
{
    const adapter_facts *facts = &adapter->facts;
    double port_rate = fastest_port(adapter);
    finding_place place = adapter_place(adapter);

    if (!facts->pcie_width.seen || !facts->pcie_speed.seen || !facts->pcie_max_width.seen ||
        !facts->pcie_max_speed.seen || port_rate <= 0 ||
        wmem_map_lookup(review->reported, adapter) ||
        (facts->pcie_width.number >= facts->pcie_max_width.number &&
         facts->pcie_speed.number >= facts->pcie_max_speed.number))
        return;

    const char *text = wmem_strdup_printf(
        review->result->scope,
        "The PCIe link has " V_LANES " lanes at " V_SPEED
        " MT/s, and the adapter can do " V_MAX_LANES " at " V_MAX_SPEED
        ". That carries at most " V_BUS_GBPS " Gb/s, and the port runs at " V_PORT_GBPS ".",
        facts->pcie_width.number, facts->pcie_speed.number, facts->pcie_max_width.number,
        facts->pcie_max_speed.number, pcie_gigabits(facts), port_rate);
    if (host_finding_recurs(review, text, adapter->in, &place))
        return;

    finding *found =
        finding_raise(review->result->findings, FINDING_PCIE_DEGRADED, adapter->in, "%s", text);
    if (pcie_gigabits(facts) >= port_rate)
        found->severity = SEVERITY_NOTE;
    host_finding_keep(review, text, found, &place);
}
