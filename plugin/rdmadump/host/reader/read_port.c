/* An adapter's ports: their state, their GIDs and P_Keys, and their counters.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <arpa/inet.h>
#include <endian.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader.h"

/* An address names its source GID in one byte, so no later entry can be used. */
#define MOST_GIDS 256
#define MOST_PKEYS 4096
#define PKEY_BASE 0x7fff

struct port {
    const struct adapter *adapter;
    uint32_t number;
    int folder;
    struct ibv_port_attr attributes; /* zero if they could not be asked for */
    char interface[IF_NAMESIZE];     /* that of its first GID */
};

static void add_attributes(struct facts *facts, const struct ibv_port_attr *attributes)
{
#define ATTRIBUTE(member) facts_number(facts, #member, (uint64_t)attributes->member)
    ATTRIBUTE(state);
    ATTRIBUTE(phys_state);
    ATTRIBUTE(link_layer);
    ATTRIBUTE(flags);
    ATTRIBUTE(max_mtu);
    ATTRIBUTE(active_mtu);
    ATTRIBUTE(lid);
    ATTRIBUTE(sm_lid);
    ATTRIBUTE(lmc);
    ATTRIBUTE(gid_tbl_len);
    ATTRIBUTE(pkey_tbl_len);
    ATTRIBUTE(active_width);
}

static void emit_gid(struct port *port, const struct ibv_gid_entry *entry)
{
    char address[INET6_ADDRSTRLEN], interface[IF_NAMESIZE];
    struct facts facts = {0};

    facts_text(&facts, "gid", inet_ntop(AF_INET6, entry->gid.raw, address, sizeof address));
    facts_number(&facts, "type", entry->gid_type);
    if (entry->ndev_ifindex && if_indextoname(entry->ndev_ifindex, interface)) {
        facts_text(&facts, "interface", interface);
        interface_add_prefix(&facts, interface, entry->gid.raw);
        if (!*port->interface)
            memcpy(port->interface, interface, sizeof interface);
    }
    emit_facts(RECORD_GID, entry->gid_index, &facts);
}

/* Returns whether every entry in use was written. */
static bool emit_gids(struct port *port)
{
    int length = port->attributes.gid_tbl_len;
    bool whole = length > 0;

    for (int index = 0; index < length && index < MOST_GIDS; index++) {
        struct ibv_gid_entry entry;
        int error =
            ibv_query_gid_ex(port->adapter->context, port->number, (uint32_t)index, &entry, 0);

        /* On InfiniBand an unused entry is the subnet's prefix with no GUID. */
        if (!error && (entry.gid.global.interface_id || entry.gid_type != IBV_GID_TYPE_IB))
            emit_gid(port, &entry);
        whole &= !error || error == ENODATA;
    }
    return whole;
}

static bool emit_pkeys(const struct port *port)
{
    unsigned length = port->attributes.pkey_tbl_len;
    struct facts facts = {0};
    bool whole = length > 0 && length <= MOST_PKEYS;

    for (unsigned index = 0; index < length && index < MOST_PKEYS; index++) {
        char path[sizeof "pkeys/65535"];
        uint64_t pkey = 0;

        snprintf(path, sizeof path, "pkeys/%u", index);
        whole &= sysfs_number(port->folder, path, &pkey);
        if (pkey & PKEY_BASE)
            facts_hex(&facts, basename(path), pkey);
    }
    emit_facts(RECORD_PKEYS, 0, &facts);
    return whole;
}

/* The kernel asks the firmware anew for each file of `counters`, so those of traffic, which tell of
 * no fault, are left out. */
static bool is_wanted(const char *name)
{
    return strcmp(name, "lifespan") != 0 && !strstr(name, "cast_") &&
           strcmp(name, "port_rcv_packets") != 0 && strcmp(name, "port_xmit_packets") != 0;
}

static void emit_counters(const struct port *port, const char *path,
                          enum record_counter_group group)
{
    int folder = sysfs_folder(port->folder, path);
    struct facts facts = {0};
    struct dirent **names;
    int count = sysfs_list(folder, &names);

    for (int i = 0; i < count; i++)
        if (is_wanted(names[i]->d_name))
            sysfs_add_number(&facts, names[i]->d_name, folder, names[i]->d_name);
    emit_facts(RECORD_COUNTERS, group, &facts);
    sysfs_free_list(names, count);
    close(folder);
}

static void read_port(struct port *port)
{
    struct ibv_context *context = port->adapter->context;
    struct facts facts = {0}, counters = {0};

    emit_begin(RECORD_PORT_STATE, port->adapter->name, 0);
    facts_number(&facts, "number", port->number);
    if (context && ibv_query_port(context, (uint8_t)port->number, &port->attributes) == 0) {
        add_attributes(&facts, &port->attributes);
        facts_number(&facts, "gids_whole", emit_gids(port));
        facts_number(&facts, "pkeys_whole", emit_pkeys(port));
    } else {
        sysfs_add_number(&facts, "state", port->folder, "state");
        sysfs_add_number(&facts, "phys_state", port->folder, "phys_state");
    }
    sysfs_add_text(&facts, "rate", port->folder, "rate");
    if (*port->interface) {
        interface_add_settings(&facts, port->interface);
        interface_add_counters(&counters, port->interface);
    }
    emit_facts(RECORD_FACTS, 0, &facts);
    emit_counters(port, "counters", RECORD_PORT_COUNTERS);
    emit_counters(port, "hw_counters", RECORD_DRIVER_COUNTERS);
    emit_facts(RECORD_COUNTERS, RECORD_INTERFACE_COUNTERS, &counters);
    emit_end();
}

void read_ports(const struct adapter *adapter)
{
    int folder = sysfs_folder(adapter->folder, "ports");
    struct dirent **names;
    int count = sysfs_list(folder, &names);

    for (int i = 0; i < count; i++) {
        struct port port = {adapter, (uint32_t)strtoul(names[i]->d_name, NULL, 10),
                            .folder = sysfs_folder(folder, names[i]->d_name)};

        read_port(&port);
        close(port.folder);
    }
    sysfs_free_list(names, count);
    close(folder);
}
