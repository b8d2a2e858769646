/* An adapter: its firmware, its PCIe link, its device node and its limits.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rdmadump/host/reader_protocol.h"
#include "reader.h"

/* sysfs has "16.0 GT/s PCIe", or "Unknown" for a virtual function. */
static void add_pcie_speed(struct facts *facts, const char *name, int folder, const char *path)
{
    char text[SYSFS_TEXT];
    double giga = sysfs_text(folder, path, text) ? strtod(text, NULL) : 0;

    if (giga > 0 && giga < 1e6)
        facts_number(facts, name, (uint64_t)(giga * 1000));
}

/* A link that the kernel cannot see has the width 0 or 255. */
static void add_pcie_width(struct facts *facts, const char *name, int folder, const char *path)
{
    uint64_t lanes;

    if (sysfs_number(folder, path, &lanes) && lanes > 0 && lanes <= 32)
        facts_number(facts, name, lanes);
}

static void add_bus(struct facts *facts, int folder)
{
    char text[SYSFS_TEXT];

    facts_text(facts, "driver", sysfs_link(folder, "device/driver", text));
    if (faccessat(folder, "device/subsystem_vendor", F_OK, 0) == 0)
        facts_text(facts, "pci_address", sysfs_link(folder, "device", text));
    add_pcie_width(facts, "pcie_width", folder, "device/current_link_width");
    add_pcie_width(facts, "pcie_max_width", folder, "device/max_link_width");
    add_pcie_speed(facts, "pcie_speed", folder, "device/current_link_speed");
    add_pcie_speed(facts, "pcie_max_speed", folder, "device/max_link_speed");
    sysfs_add_number(facts, "numa_node", folder, "device/numa_node");
}

/* No line at all means that the kernel has no uverbs device for it: ib_uverbs is not loaded. */
static void add_node(struct facts *facts, const struct adapter *adapter)
{
    char path[PATH_MAX], text[SYSFS_TEXT];
    struct dirent **nodes;

    snprintf(path, sizeof path, "%s/class/infiniband_verbs", sysfs_root());
    int folder = sysfs_folder(AT_FDCWD, path);
    int count = sysfs_list(folder, &nodes);
    for (int i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%s/ibdev", nodes[i]->d_name);
        if (!sysfs_text(folder, path, text) || strcmp(text, adapter->name) != 0)
            continue;
        snprintf(path, sizeof path, "/dev/infiniband/%s", nodes[i]->d_name);

        int fd = adapter->context ? -1 : open(path, O_RDWR | O_CLOEXEC);
        int error = adapter->context || fd >= 0 ? 0 : errno;
        facts_text(facts, "node", path);
        facts_number(facts, "node_error", (uint64_t)error);
        if (fd >= 0)
            close(fd);
    }
    sysfs_free_list(nodes, count);
    close(folder);
}

static void add_limits(struct facts *facts, struct ibv_context *context)
{
    struct ibv_device_attr_ex extended;
    const struct ibv_device_attr *device = &extended.orig_attr;

    if (ibv_query_device_ex(context, NULL, &extended) != 0)
        return;

#define LIMIT(member) facts_number(facts, #member, (uint64_t)device->member)
#define MASK(member) facts_hex(facts, #member, device->member)
    facts_hex(facts, "node_guid", be64toh(device->node_guid));
    facts_hex(facts, "sys_image_guid", be64toh(device->sys_image_guid));
    MASK(vendor_id);
    LIMIT(vendor_part_id);
    MASK(hw_ver);
    LIMIT(phys_port_cnt);
    MASK(device_cap_flags);
    LIMIT(atomic_cap);
    MASK(max_mr_size);
    MASK(page_size_cap);
    LIMIT(max_qp);
    LIMIT(max_qp_wr);
    LIMIT(max_sge);
    LIMIT(max_qp_rd_atom);
    LIMIT(max_qp_init_rd_atom);
    LIMIT(max_cq);
    LIMIT(max_cqe);
    LIMIT(max_mr);
    LIMIT(max_mw);
    LIMIT(max_pd);
    LIMIT(max_ah);
    LIMIT(max_srq);
    LIMIT(max_srq_wr);
    LIMIT(max_srq_sge);
    LIMIT(max_mcast_grp);
    LIMIT(max_pkeys);
    facts_number(facts, "max_dm_size", extended.max_dm_size);
    facts_number(facts, "num_comp_vectors", (uint64_t)context->num_comp_vectors);
    facts_hex(facts, "odp_general_caps", extended.odp_caps.general_caps);
    facts_hex(facts, "rc_odp_caps", extended.odp_caps.per_transport_caps.rc_odp_caps);
    facts_hex(facts, "uc_odp_caps", extended.odp_caps.per_transport_caps.uc_odp_caps);
    facts_hex(facts, "ud_odp_caps", extended.odp_caps.per_transport_caps.ud_odp_caps);
    facts_hex(facts, "xrc_odp_caps", extended.xrc_odp_caps);
}

void read_adapter(const struct adapter *adapter)
{
    struct facts facts = {0};

    sysfs_add_text(&facts, "firmware", adapter->folder, "fw_ver");
    sysfs_add_text(&facts, "board_id", adapter->folder, "board_id");
    add_bus(&facts, adapter->folder);
    add_node(&facts, adapter);
    if (adapter->context)
        add_limits(&facts, adapter->context);
    else
        facts_number(&facts, "open_error", (uint64_t)adapter->open_error);
    emit_begin(RECORD_ADAPTER, adapter->name, 0);
    emit_facts(RECORD_FACTS, 0, &facts);
    emit_end();
}
