/* Asks each adapter what it can do. rdmadump records these calls as it would a program's, and the
 * plugin reads the answers: see docs/capabilities.md. Nothing here changes an adapter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <endian.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <infiniband/umad_types.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_MLX5
#include <infiniband/mlx5dv.h>
#endif

#include "rdmadump/options.h"
#include "reader.h"

#define MAD_TIMEOUT_MS 500
#define PERMISSIVE_LID 0xffff

#ifdef HAVE_MLX5
/* QUERY_HCA_CAP, from the kernel's mlx5_ifc.h. Its op_mod is a type times two, plus one for the
 * current values. Only the firmware tells of VECTOR_CALC, and of ODP for DC. */
static void ask_firmware(struct ibv_context *context)
{
    enum {
        QUERY_HCA_CAP = 0x100,
        GENERAL = 0,
        ODP = 2
    };
    static const uint32_t types[] = {GENERAL, ODP};
    static uint8_t answer[16 + 4096];

    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        uint32_t command[4] = {htobe32(QUERY_HCA_CAP << 16), htobe32(types[i] * 2 + 1)};

        mlx5dv_devx_general_cmd(context, command, sizeof command, answer, sizeof answer);
    }
}
#endif

static void ask_adapter(struct ibv_device *device)
{
    struct ibv_context *context = ibv_open_device(device);
    struct ibv_device_attr_ex attributes;
    struct ibv_port_attr port;

    if (!context)
        return;
    if (ibv_query_device_ex(context, NULL, &attributes) == 0)
        for (unsigned number = 1; number <= attributes.orig_attr.phys_port_cnt; number++)
            ibv_query_port(context, (uint8_t)number, &port);
#ifdef HAVE_MLX5
    if (mlx5dv_is_supported(device))
        ask_firmware(context);
#endif
    ibv_close_device(context);
}

/* A Get with a directed route of no hops, which the port answers itself. */
static void ask_own_port(int link, int agent, uint16_t attribute, unsigned port)
{
    static uint32_t transactions;
    int length = sizeof(struct umad_smp);
    void *buffer = calloc(1, umad_size() + (size_t)length);

    if (!buffer)
        return;
    *(struct umad_smp *)umad_get_mad(buffer) = (struct umad_smp){
        .base_version = UMAD_BASE_VERSION,
        .mgmt_class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
        .class_version = 1,
        .method = UMAD_METHOD_GET,
        .tid = htobe64(++transactions),
        .attr_id = htobe16(attribute),
        .attr_mod = htobe32(port),
        .dr_slid = PERMISSIVE_LID,
        .dr_dlid = PERMISSIVE_LID,
    };
    umad_set_addr(buffer, PERMISSIVE_LID, 0, 0, 0);
    if (umad_send(link, agent, buffer, length, MAD_TIMEOUT_MS, 0) == 0)
        umad_recv(link, buffer, &length, 2 * MAD_TIMEOUT_MS);
    free(buffer);
}

/* PortInfo has the speeds that a port supports, where query_port has only the active one. It needs
 * the umad device, which is usually root's. Returns whether there was a port to ask. */
static bool ask_infiniband_ports(const char *name)
{
    bool found = false;
    umad_ca_t adapter;

    if (umad_get_ca(name, &adapter) != 0)
        return false;
    for (int number = 1; number <= adapter.numports && number < UMAD_CA_MAX_PORTS; number++) {
        const umad_port_t *port = adapter.ports[number];
        int link =
            port && strcmp(port->link_layer, "Ethernet") != 0 ? umad_open_port(name, number) : -1;
        int agent = link < 0 ? -1 : umad_register(link, UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, 0, NULL);

        if (agent >= 0) {
            ask_own_port(link, agent, UMAD_SM_ATTR_NODE_INFO, 0);
            ask_own_port(link, agent, UMAD_SM_ATTR_PORT_INFO, (unsigned)number);
            found = true;
        }
        if (link >= 0)
            umad_close_port(link);
    }
    umad_release_ca(&adapter);
    return found;
}

int ask_capabilities(bool has_adapters)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    char names[UMAD_MAX_DEVICES][UMAD_CA_NAME_LEN];

    for (size_t i = 0; devices && devices[i]; i++)
        ask_adapter(devices[i]);
    if (devices)
        ibv_free_device_list(devices);

    /* libibumad warns of each device that it may not open, which is no fault of a snapshot's. */
    FILE *messages = stderr;
    stderr = fopen("/dev/null", "we");
    int count = stderr ? umad_get_cas_names(names, UMAD_MAX_DEVICES) : 0;
    for (int i = 0; i < count; i++)
        has_adapters |= ask_infiniband_ports(names[i]);
    stderr = messages;

    if (has_adapters)
        return EXIT_SUCCESS;
    fputs("rdmadump: this host has no RDMA adapter; is its driver loaded?\n", stderr);
    return EXIT_OWN_ERROR;
}
