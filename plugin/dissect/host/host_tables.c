/* The facts of a host, an adapter, a port, an event, a live QP and a process.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_tables.h"

#include "abi/signals.h"
#include "base/number_names.h"

#include <inttypes.h>

#define IN(member) KEEP(host_record, member)
#define LIMIT(name, member) FACT(32), name, #member, AS_DEC, IN(adapter.caps.member)
#define MASK(bits, name, member) FACT(bits), name, #member, AS_HEX, IN(adapter.caps.member)
#define MEMLOCK FACT(64), "Locked-memory limit", "memlock", AS_DEC, .describe = describe_limit

/* The kernel's enum ib_qp_type. */
const value_string live_qp_types[] = {{0, "SMI"}, {1, "GSI"}, VERBS_QP_TYPES(NAME_ROW){0, NULL}};

static void describe_limit(char *text, size_t size, uint64_t value)
{
    if (value == RECORD_UNLIMITED)
        g_strlcpy(text, "unlimited", size);
}

static void describe_errno(char *text, size_t size, uint64_t value)
{
    g_strlcpy(text, val_to_str_const((uint32_t)value, linux_errno_names, "unknown"), size);
}

static void describe_signal(char *text, size_t size, uint64_t value)
{
    g_strlcpy(text, signal_name(value) ? signal_name(value) : "", size);
}

static void describe_transfers(char *text, size_t size, uint64_t value)
{
    g_snprintf(text, size, "%" PRIu64 ".%" PRIu64 " GT/s", value / 1000, value % 1000 / 100);
}

/* clang-format off */
static fact_table system_table = {"rdmahost.system", FACTS(
    {FACT(0), "Read at", "moment", AS_TEXT, IN(system.moment),
        .blurb = "start, end or snapshot"},
    {FACT(0), "Kernel", "kernel", AS_TEXT, IN(system.kernel)},
    {FACT(0), "Machine", "machine", AS_TEXT, IN(system.machine)},
    {FACT(0), "rdma-core", "rdma_core", AS_TEXT, IN(system.rdma_core),
        .blurb = "The release that rdmadump loaded; a program may bring its own"},
    {FACT(32), "Adapters", "adapters", AS_DEC, IN(system.adapters)},
    {MEMLOCK, IN(system.memlock)},
    {FACT(32), "Clock error at most, in microseconds", "clock_error", AS_DEC, IN(system.clock_error),
        .blurb = "Present only while the clock is synchronised"})};

static fact_table adapter_table = {"rdmahost.adapter", FACTS(
    {FACT(0), "Driver", "driver", AS_TEXT, IN(adapter.driver)},
    {FACT(0), "Firmware", "firmware", AS_TEXT, IN(adapter.firmware)},
    {FACT(0), "Board ID", "board_id", AS_TEXT, IN(adapter.board_id)},
    {FACT(0), "PCI address", "pci_address", AS_TEXT, IN(adapter.pci_address)},
    {FACT(8), "PCIe lanes", "pcie_width", AS_DEC, IN(adapter.pcie_width)},
    {FACT(8), "PCIe lanes at best", "pcie_max_width", AS_DEC, IN(adapter.pcie_max_width)},
    {FACT(32), "PCIe speed in MT/s", "pcie_speed", AS_DEC, .describe = describe_transfers,
        IN(adapter.pcie_speed)},
    {FACT(32), "PCIe speed at best", "pcie_max_speed", AS_DEC, .describe = describe_transfers,
        IN(adapter.pcie_max_speed)},
    {FACT(32), "NUMA node", "numa_node", AS_DEC, IN(adapter.numa_node)},
    {FACT(0), "Device node", "node", AS_TEXT, IN(adapter.node)},
    {FACT(32), "Error in opening the node", "node_error", AS_DEC, .describe = describe_errno,
        IN(adapter.node_error)},
    {FACT(32), "Error from libibverbs", "open_error", AS_DEC, .describe = describe_errno,
        IN(adapter.open_error)},
    {MASK(64, "Node GUID", node_guid)},
    {MASK(64, "System image GUID", sys_image_guid)},
    {MASK(32, "Vendor ID", vendor_id)},
    {LIMIT("Part ID", vendor_part_id)},
    {MASK(32, "Hardware version", hw_ver)},
    {LIMIT("Ports", phys_port_cnt)},
    {MASK(32, "Capability flags", device_cap_flags)},
    {LIMIT("Atomic operations", atomic_cap)},
    {MASK(64, "Max MR size", max_mr_size)},
    {MASK(64, "Page sizes", page_size_cap)},
    {LIMIT("Max QPs", max_qp)},
    {LIMIT("Max WRs of a QP", max_qp_wr)},
    {LIMIT("Max SGEs", max_sge)},
    {LIMIT("Max reads and atomics as responder", max_qp_rd_atom)},
    {LIMIT("Max reads and atomics as requester", max_qp_init_rd_atom)},
    {LIMIT("Max CQs", max_cq)},
    {LIMIT("Max entries of a CQ", max_cqe)},
    {LIMIT("Max MRs", max_mr)},
    {LIMIT("Max MWs", max_mw)},
    {LIMIT("Max PDs", max_pd)},
    {LIMIT("Max AHs", max_ah)},
    {LIMIT("Max SRQs", max_srq)},
    {LIMIT("Max WRs of an SRQ", max_srq_wr)},
    {LIMIT("Max SGEs of an SRQ", max_srq_sge)},
    {LIMIT("Max multicast groups", max_mcast_grp)},
    {LIMIT("Max P_Keys", max_pkeys)},
    {FACT(64), "Max device memory", "max_dm_size", AS_DEC, IN(adapter.caps.max_dm_size)},
    {LIMIT("Completion vectors", num_comp_vectors)},
    {MASK(64, "On-demand paging", odp_general_caps)},
    {MASK(32, "On-demand paging for RC", rc_odp_caps)},
    {MASK(32, "On-demand paging for UC", uc_odp_caps)},
    {MASK(32, "On-demand paging for UD", ud_odp_caps)},
    {MASK(32, "On-demand paging for XRC", xrc_odp_caps)})};

static fact_table port_table = {"rdmahost.port", FACTS(
    {FACT(32), "Port", "number", AS_DEC, IN(port.number)},
    {FACT(8), "State", "state", AS_ENUM(verbs_port_state_names), IN(port.caps.state)},
    {FACT(8), "Physical state", "phys_state", AS_ENUM(ib_phys_state_names), IN(port.caps.phys_state)},
    {FACT(8), "Link layer", "link_layer", AS_ENUM(verbs_link_layer_names), IN(port.caps.link_layer)},
    {FACT(8), "Flags", "flags", AS_HEX, IN(port.caps.flags), .blurb = "1: a GRH is required"},
    {FACT(8), "Max MTU", "max_mtu", AS_ENUM(ib_mtu_names), IN(port.caps.max_mtu)},
    {FACT(8), "Active MTU", "active_mtu", AS_ENUM(ib_mtu_names), IN(port.caps.active_mtu)},
    {FACT(16), "LID", "lid", AS_DEC, IN(port.caps.lid)},
    {FACT(16), "Subnet manager's LID", "sm_lid", AS_DEC, IN(port.caps.sm_lid)},
    {FACT(8), "LMC", "lmc", AS_DEC, IN(port.lmc)},
    {FACT(32), "GID table length", "gid_tbl_len", AS_DEC, IN(port.caps.gid_tbl_len)},
    {FACT(16), "P_Key table length", "pkey_tbl_len", AS_DEC, IN(port.caps.pkey_tbl_len)},
    {FACT(8), "Active width, as a code", "active_width", AS_DEC, IN(port.caps.active_width)},
    {FACT(0), "Rate", "rate", AS_TEXT, IN(port.rate)},
    {FACT(1), "Every usable GID is listed", "gids_whole", AS_BOOL, IN(tables_whole.gids)},
    {FACT(1), "Every P_Key is listed", "pkeys_whole", AS_BOOL, IN(tables_whole.pkeys)},
    {FACT(0), "Interface", "interface", AS_TEXT, IN(port.interface)},
    {FACT(32), "Interface's MTU", "interface_mtu", AS_DEC, IN(port.interface_mtu)},
    {FACT(1), "Obeys pause frames", "pause_rx", AS_BOOL, IN(port.pause_rx)},
    {FACT(1), "Sends pause frames", "pause_tx", AS_BOOL, IN(port.pause_tx)},
    {FACT(8), "Priorities with PFC", "pfc_enabled", AS_HEX, IN(port.pfc_enabled),
        .blurb = "A bit for each priority"},
    {FACT(0), "DSCP to priority", "dscp_map", AS_TEXT, IN(port.dscp_map),
        .blurb = "\"none\" if the interface has no such entry, and so trusts PCP"})};

fact_table gid_table = {"rdmahost.gid", FACTS(
    {FACT(0), "GID", "gid", AS_GID, KEEP(gid_facts, gid)},
    {FACT(8), "Type", "type", AS_ENUM(verbs_gid_type_names), KEEP(gid_facts, type)},
    {FACT(0), "Interface", "interface", AS_TEXT, KEEP(gid_facts, interface)},
    {FACT(8), "Prefix length", "prefix_length", AS_DEC, KEEP(gid_facts, prefix_length)})};

static fact_table event_table = {"rdmahost.event", FACTS(
    {FACT(32), "Event", "type", AS_ENUM(verbs_async_event_names), IN(event.type)},
    {FACT(32), "Port", "port", AS_DEC, IN(event.port)})};

static fact_table qp_table = {"rdmahost.qp", FACTS(
    {FACT(32), "QP number", "qpn", AS_HEX, IN(qp.qpn)},
    {FACT(32), "Port", "port", AS_DEC, IN(qp.port)},
    {FACT(32), "Type", "type", AS_ENUM(live_qp_types), IN(qp.type)},
    {FACT(8), "State", "state", AS_ENUM(verbs_qp_state_names), IN(qp.state)},
    {FACT(32), "Peer's QP number", "dest_qp_num", AS_HEX, IN(qp.dest_qp_num)},
    {FACT(32), "Receive PSN", "rq_psn", AS_HEX, IN(qp.rq_psn)},
    {FACT(32), "Send PSN", "sq_psn", AS_HEX, IN(qp.sq_psn)},
    {FACT(0), "Kernel module", "kernel_owner", AS_TEXT, IN(qp.kernel_owner)},
    {FACT(0), "Source address", "source", AS_GID, IN(qp.source)},
    {FACT(16), "Source port", "source_port", AS_DEC, IN(qp.source_port)},
    {FACT(0), "Destination address", "destination", AS_GID, IN(qp.destination)},
    {FACT(16), "Destination port", "destination_port", AS_DEC, IN(qp.destination_port)})};

static fact_table process_table = {"rdmahost", FACTS(
    {FACT(32), "Rank", "rank", AS_DEC, IN(started.rank)},
    {MEMLOCK, IN(started.memlock)},
    {FACT(1), "CAP_IPC_LOCK", "cap_ipc_lock", AS_BOOL, IN(started.cap_ipc_lock)})};

static fact_table exit_table = {"rdmahost.exit", FACTS(
    {FACT(8), "Exit status", "status", AS_DEC, IN(exit.status)},
    {FACT(8), "Signal", "signal", AS_DEC, .describe = describe_signal, IN(exit.signal)},
    {FACT(1), "The recorded command", "command", AS_BOOL, IN(exit.is_command)})};
/* clang-format on */

static fact_table *const tables[] = {
    [RECORD_SYSTEM] = &system_table,   [RECORD_ADAPTER] = &adapter_table,
    [RECORD_PORT_STATE] = &port_table, [RECORD_PORT_EVENT] = &event_table,
    [RECORD_LIVE_QP] = &qp_table,      [RECORD_PROCESS] = &process_table,
    [RECORD_EXIT] = &exit_table,
};

const fact_table *host_table_for(unsigned kind)
{
    return kind < G_N_ELEMENTS(tables) ? tables[kind] : NULL;
}

void host_tables_register(int proto)
{
    for (size_t kind = 0; kind < G_N_ELEMENTS(tables); kind++) {
        if (tables[kind])
            fact_table_register(proto, tables[kind]);
    }
    fact_table_register(proto, &gid_table);
}
