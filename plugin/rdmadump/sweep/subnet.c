/* Discovers the subnet with libibnetdisc, and lists the ports that can be asked for more.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "subnet.h"

#include <err.h>
#include <stdlib.h>

#include "progress.h"

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);

    if (!memory)
        err(EXIT_OWN_ERROR, "the sweep cannot go on");
    return memory;
}

/* An adapter answers for the port that an SMP arrives by, so each port needs a route of its own.
 * False if the port has none. */
static bool route_to(const ibnd_fabric_t *fabric, const ibnd_port_t *port, ib_portid_t *route)
{
    const ibnd_node_t *node = port->node;

    if (is_switch(node) || (node == fabric->from_node && port->portnum == fabric->from_portnum)) {
        *route = node->path_portid;
        return true;
    }
    if (!port->remoteport)
        return false;
    *route = port->remoteport->node->path_portid;
    if (route->drpath.cnt >= IB_SUBNET_PATH_HOPS_MAX - 1)
        return false;
    route->drpath.p[++route->drpath.cnt] = (uint8_t)port->remoteport->portnum;
    return true;
}

static int last_end_port(const ibnd_node_t *node)
{
    return is_switch(node) ? 0 : node->numports;
}

/* libibnetdisc lists the node that it found last first. */
static void list_end_ports(struct subnet *subnet)
{
    size_t room = 0;

    for (const ibnd_node_t *node = subnet->fabric->nodes; node; node = node->next)
        room += (size_t)last_end_port(node) + 1;
    subnet->ends = allocate(room, sizeof *subnet->ends);
    for (ibnd_node_t *node = subnet->fabric->nodes; node; node = node->next) {
        for (int number = last_end_port(node); number >= 0; number--) {
            struct end_port end = {node, .port = node->ports[number]};

            if (!end.port || !route_to(subnet->fabric, end.port, &end.sma.address))
                continue;
            subnet->ends[subnet->end_count++] = end;
            subnet->switch_count += is_switch(node);
        }
    }
    for (size_t i = 0; i < subnet->end_count / 2; i++) {
        struct end_port *far = &subnet->ends[subnet->end_count - 1 - i], near = *far;

        *far = subnet->ends[i];
        subnet->ends[i] = near;
    }
}

void subnet_discover(struct subnet *subnet)
{
    struct port_name smi = subnet->local->smi;
    ibnd_config_t config = {
        .max_smps = subnet->options->in_flight,
        .timeout_ms = TIMEOUT_MS,
        .retries = RETRIES,
        .flags = IBND_CONFIG_MLX_EPI, /* tells FDR10 from QDR, on the devices that have it */
        .mkey = subnet->options->m_key,
    };

    subnet_forget(subnet);
    progress_step("reading nodes and links through %s port %d", smi.ca, smi.number);
    subnet->fabric = ibnd_discover_fabric(smi.ca, smi.number, NULL, &config);
    if (!subnet->fabric || !subnet->fabric->nodes) {
        progress_clear();
        errx(EXIT_OWN_ERROR,
             "the discovery through %s port %d failed. If the subnet has an M_Key (m_key in "
             "opensm.conf), give it with --m-key",
             smi.ca, smi.number);
    }
    list_end_ports(subnet);
}

void subnet_forget(struct subnet *subnet)
{
    ibnd_destroy_fabric(subnet->fabric);
    free(subnet->ends);
    subnet->fabric = NULL;
    subnet->ends = NULL;
    subnet->end_count = subnet->switch_count = 0;
}
