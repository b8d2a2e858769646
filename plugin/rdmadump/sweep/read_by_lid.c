/* Reads what only a MAD that is routed by LID can ask for: counters and firmware versions.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <stdlib.h>

#include "advertised.h"
#include "progress.h"
#include "subnet.h"

/* From rdma-core's vendstat.c. */
#define VENDOR_MELLANOX 0x0002c9
#define MELLANOX_CLASS 0x0a
#define MELLANOX_GENERAL_INFO 0x17

struct counted_port {
    uint8_t counters[IB_SMP_DATA_SIZE];
};

/* The performance management agent of an end port. */
struct pma {
    struct agent agent;
    uint8_t class_info[IB_SMP_DATA_SIZE];
    bool answered;
    int first, last;            /* the ports that it counts for */
    struct counted_port *ports; /* from `first` */
};

static bool can_send_by_lid(const struct subnet *subnet)
{
    const ibnd_fabric_t *fabric = subnet->fabric;

    return is_active(fabric->from_node->ports[fabric->from_portnum]);
}

/* A switch's port 0 need not say Active, but no packet reaches it unless another port does. */
static bool can_be_reached(const struct subnet *subnet, const struct end_port *end)
{
    bool active = is_active(end->port);

    for (int number = 1; is_switch(end->node) && number <= end->node->numports; number++)
        active = active || is_active(end->node->ports[number]);
    return active && end->port->base_lid >= IB_MIN_UCAST_LID &&
           end->port->base_lid <= IB_MAX_UCAST_LID && !subnet->unrouted[end->port->base_lid];
}

static struct agent agent_at_lid(const struct end_port *end)
{
    return (struct agent){
        .address = {.lid = end->port->base_lid, .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY}};
}

static bool counts(struct pma *pma, unsigned bits)
{
    return mad_get_field(pma->class_info, 0, IB_CPI_CAPMASK_F) & bits;
}

/* Only the extended speeds have forward error correction. */
static bool has_fec_counters(const struct end_port *end, struct pma *pma, ibnd_port_t *port)
{
    return counts(pma, PERF_HAS_RS_FEC_COUNTERS) && advertises(end, PORT_HAS_EXTENDED_SPEEDS) &&
           port && port->remoteport;
}

static void get_counters(struct channel *channel, struct pma *pma, unsigned attribute, int number)
{
    channel_get(channel, (struct get){&pma->agent, attribute, .port_select = (unsigned)number});
}

static void read_class_info(struct channel *channel, const struct end_port *end, struct pma *pma)
{
    pma->agent = agent_at_lid(end);
    pma->first = is_switch(end->node) ? 1 : end->port->portnum;
    pma->last = is_switch(end->node) ? end->node->numports : end->port->portnum;
    pma->ports = allocate((size_t)(pma->last + 1 - pma->first), sizeof *pma->ports);
    channel_get(channel, (struct get){&pma->agent, CLASS_PORT_INFO, .answer = pma->class_info,
                                      .answered = &pma->answered});
}

/* The FEC mode decides which of two layouts the FEC counters have. */
static void read_fec_modes(struct channel *smi, struct end_port *end, struct pma *pma)
{
    if (!advertises(end, PORT_HAS_CAPABILITY_MASK2) ||
        !(mad_get_field(end->port->info, 0, IB_PORT_CAPMASK2_F) & PORT2_HAS_PORT_INFO_EXTENDED))
        return;
    for (int number = pma->first; number <= pma->last; number++)
        if (has_fec_counters(end, pma, end->node->ports[number]))
            channel_get(
                smi, (struct get){&end->sma, IB_ATTR_PORT_INFO_EXT, .modifier = (unsigned)number});
}

/* A port without a link is read too: its counters tell how the link was lost. */
static void read_ports(struct channel *channel, const struct end_port *end, struct pma *pma)
{
    for (int number = pma->first; number <= pma->last; number++) {
        struct counted_port *counted = &pma->ports[number - pma->first];
        ibnd_port_t *port = end->node->ports[number];

        channel_get(channel,
                    (struct get){&pma->agent, IB_GSI_PORT_COUNTERS, .port_select = (unsigned)number,
                                 .answer = counted->counters});
        if (port && port->remoteport &&
            counts(pma, PERF_HAS_EXTENDED_WIDTH | PERF_HAS_EXTENDED_WIDTH_NO_IETF))
            get_counters(channel, pma, IB_GSI_PORT_COUNTERS_EXT, number);
        if (has_fec_counters(end, pma, port))
            get_counters(channel, pma, IB_GSI_PORT_EXT_SPEEDS_COUNTERS, number);
    }
}

/* ClassPortInfo has no bit for the details, so they are asked for only where there is something
 * to explain, as ibqueryerrors does. */
static void read_details(struct channel *channel, struct pma *pma)
{
    for (int number = pma->first; number <= pma->last; number++) {
        uint8_t *counters = pma->ports[number - pma->first].counters;

        if (mad_get_field(counters, 0, IB_PC_XMT_DISCARDS_F))
            get_counters(channel, pma, IB_GSI_PORT_XMIT_DISCARD_DETAILS, number);
        if (mad_get_field(counters, 0, IB_PC_ERR_RCV_F) ||
            mad_get_field(counters, 0, IB_PC_ERR_SWITCH_REL_F))
            get_counters(channel, pma, IB_GSI_PORT_RCV_ERROR_DETAILS, number);
    }
}

void read_counters(struct subnet *subnet, unsigned reading)
{
    size_t count = subnet->end_count;
    struct channel channel, smi;

    if (!can_send_by_lid(subnet)) {
        progress_step("this port is not Active, so counters and firmware cannot be read");
        return;
    }
    progress_step("reading counters (%u of %u)", reading, subnet->options->readings);

    struct pma *pmas = allocate(count, sizeof *pmas);
    channel_open(&channel, IB_PERFORMANCE_CLASS, subnet->local, subnet->options);
    for (size_t i = 0; i < count; i++)
        if (can_be_reached(subnet, &subnet->ends[i]))
            read_class_info(&channel, &subnet->ends[i], &pmas[i]);
    channel_wait(&channel);

    channel_open(&smi, IB_SMI_DIRECT_CLASS, subnet->local, subnet->options);
    for (size_t i = 0; i < count && reading == 1; i++)
        if (pmas[i].answered)
            read_fec_modes(&smi, &subnet->ends[i], &pmas[i]);
    channel_close(&smi);

    for (size_t i = 0; i < count; i++) {
        progress_part(i, count);
        if (pmas[i].answered)
            read_ports(&channel, &subnet->ends[i], &pmas[i]);
    }
    channel_wait(&channel);

    for (size_t i = 0; i < count; i++)
        if (pmas[i].answered)
            read_details(&channel, &pmas[i]);
    channel_close(&channel);

    for (size_t i = 0; i < count; i++)
        free(pmas[i].ports);
    free(pmas);
}

/* A subnet manager's port is spared. ibsim hands such a MAD to the manager's process, which dies of
 * it, and a version number is not worth any risk to a manager. */
static bool tells_firmware(const struct end_port *end)
{
    return mad_get_field(end->node->info, 0, IB_NODE_VENDORID_F) == VENDOR_MELLANOX &&
           advertises(end, PORT_HAS_VENDOR_CLASS) && !advertises(end, PORT_IS_SM);
}

void read_firmware(struct subnet *subnet)
{
    const ibnd_node_t *asked = NULL;
    struct channel channel;

    if (!can_send_by_lid(subnet))
        return;
    progress_step("reading firmware versions");

    struct agent *agents = allocate(subnet->end_count, sizeof *agents);
    channel_open(&channel, MELLANOX_CLASS, subnet->local, subnet->options);
    for (size_t i = 0; i < subnet->end_count; i++) {
        const struct end_port *end = &subnet->ends[i];

        progress_part(i, subnet->end_count);
        if (end->node == asked || !tells_firmware(end) || !can_be_reached(subnet, end))
            continue;
        asked = end->node;
        agents[i] = agent_at_lid(end);
        channel_get(&channel, (struct get){&agents[i], .attribute = MELLANOX_GENERAL_INFO});
    }
    channel_close(&channel);
    free(agents);
}
