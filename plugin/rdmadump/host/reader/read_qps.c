/* The QPs that the kernel lists, as `rdma resource show qp` gets them. It has addresses only for
 * those of rdma_cm, and does not list the QPs that were made with DEVX.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rdma/rdma_netlink.h>

#include "netlink_request.h"
#include "reader.h"

typedef struct nlattr *attributes[RDMA_NLDEV_ATTR_MAX];

/* An rdma_cm ID that has a QP. */
struct connection {
    uint32_t qpn;
    struct sockaddr_storage source, destination;
};

struct listing {
    const char *device;
    void *connections;
    void (*take)(struct listing *listing, attributes entry);
};

static int compare_qpns(const void *left, const void *right)
{
    uint32_t a = ((const struct connection *)left)->qpn;
    uint32_t b = ((const struct connection *)right)->qpn;

    return (a > b) - (a < b);
}

static void take_connection(struct listing *listing, attributes entry)
{
    struct connection *connection = calloc(1, sizeof *connection);

    if (!connection || !entry[RDMA_NLDEV_ATTR_RES_LQPN]) {
        free(connection);
        return;
    }
    connection->qpn = nla_get_u32(entry[RDMA_NLDEV_ATTR_RES_LQPN]);
    nla_memcpy(&connection->source, entry[RDMA_NLDEV_ATTR_RES_SRC_ADDR], sizeof connection->source);
    nla_memcpy(&connection->destination, entry[RDMA_NLDEV_ATTR_RES_DST_ADDR],
               sizeof connection->destination);

    struct connection **kept = tsearch(connection, &listing->connections, compare_qpns);
    if (!kept || *kept != connection)
        free(connection);
}

static void add_address(struct facts *facts, const char *name, const char *port_name,
                        const struct sockaddr_storage *address)
{
    const struct sockaddr_in *v4 = (const struct sockaddr_in *)address;
    struct sockaddr_in6 v6 = {.sin6_addr.s6_addr = {[10] = 0xff, 0xff}, .sin6_port = v4->sin_port};
    char text[INET6_ADDRSTRLEN];

    if (address->ss_family == AF_INET)
        memcpy(&v6.sin6_addr.s6_addr[12], &v4->sin_addr, sizeof v4->sin_addr);
    else if (address->ss_family == AF_INET6)
        memcpy(&v6, address, sizeof v6);
    else
        return;
    facts_text(facts, name, inet_ntop(AF_INET6, &v6.sin6_addr, text, sizeof text));
    facts_number(facts, port_name, ntohs(v6.sin6_port));
}

static void add_number(struct facts *facts, const char *name, const struct nlattr *attribute)
{
    if (attribute)
        facts_number(facts, name,
                     nla_len(attribute) == 1 ? nla_get_u8(attribute) : nla_get_u32(attribute));
}

static void take_qp(struct listing *listing, attributes entry)
{
    struct nlattr *owner = entry[RDMA_NLDEV_ATTR_RES_KERN_NAME];
    uint32_t pid = entry[RDMA_NLDEV_ATTR_RES_PID] ? nla_get_u32(entry[RDMA_NLDEV_ATTR_RES_PID]) : 0;
    char path[sizeof "/proc/4294967295/comm"], program[SYSFS_TEXT];
    struct facts facts = {0};

    if (!entry[RDMA_NLDEV_ATTR_RES_LQPN])
        return;
    add_number(&facts, "qpn", entry[RDMA_NLDEV_ATTR_RES_LQPN]);
    add_number(&facts, "port", entry[RDMA_NLDEV_ATTR_PORT_INDEX]);
    add_number(&facts, "type", entry[RDMA_NLDEV_ATTR_RES_TYPE]);
    add_number(&facts, "state", entry[RDMA_NLDEV_ATTR_RES_STATE]);
    add_number(&facts, "dest_qp_num", entry[RDMA_NLDEV_ATTR_RES_RQPN]);
    add_number(&facts, "rq_psn", entry[RDMA_NLDEV_ATTR_RES_RQ_PSN]);
    add_number(&facts, "sq_psn", entry[RDMA_NLDEV_ATTR_RES_SQ_PSN]);
    facts_text(&facts, "kernel_owner", owner ? nla_get_string(owner) : NULL);

    struct connection wanted = {.qpn = nla_get_u32(entry[RDMA_NLDEV_ATTR_RES_LQPN])};
    struct connection **found = tfind(&wanted, &listing->connections, compare_qpns);
    if (found && wanted.qpn) {
        add_address(&facts, "source", "source_port", &(*found)->source);
        add_address(&facts, "destination", "destination_port", &(*found)->destination);
    }
    snprintf(path, sizeof path, "/proc/%u/comm", pid);
    emit_begin(RECORD_LIVE_QP, listing->device, pid);
    emit_text(RECORD_PROGRAM, sysfs_text(AT_FDCWD, path, program));
    emit_facts(RECORD_FACTS, 0, &facts);
    emit_end();
}

static int take_table(struct nl_msg *message, void *argument)
{
    struct nlattr *qps = nlmsg_find_attr(nlmsg_hdr(message), 0, RDMA_NLDEV_ATTR_RES_QP);
    struct nlattr *table =
        qps ? qps : nlmsg_find_attr(nlmsg_hdr(message), 0, RDMA_NLDEV_ATTR_RES_CM_ID);
    struct listing *listing = argument;
    struct nlattr *row;
    attributes entry;
    int rest;

    if (!table)
        return NL_OK;
    nla_for_each_nested (row, table, rest) {
        if (nla_parse_nested(entry, RDMA_NLDEV_ATTR_MAX - 1, row, NULL) == 0)
            listing->take(listing, entry);
    }
    return NL_OK;
}

static void list(int command, uint32_t device, struct listing *listing)
{
    struct nl_msg *request = netlink_begin(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), NLM_F_DUMP);

    nla_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, device);
    netlink_ask(NETLINK_RDMA, request, take_table, listing);
}

static int take_device(struct nl_msg *message, void *unused)
{
    struct nlattr *index = nlmsg_find_attr(nlmsg_hdr(message), 0, RDMA_NLDEV_ATTR_DEV_INDEX);
    struct nlattr *name = nlmsg_find_attr(nlmsg_hdr(message), 0, RDMA_NLDEV_ATTR_DEV_NAME);

    (void)unused;
    if (!index || !name)
        return NL_OK;

    struct listing listing = {nla_get_string(name), .take = take_connection};
    list(RDMA_NLDEV_CMD_RES_CM_ID_GET, nla_get_u32(index), &listing);
    listing.take = take_qp;
    list(RDMA_NLDEV_CMD_RES_QP_GET, nla_get_u32(index), &listing);
    tdestroy(listing.connections, free);
    return NL_OK;
}

void read_live_qps(void)
{
    netlink_ask(NETLINK_RDMA,
                netlink_begin(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET), NLM_F_DUMP),
                take_device, NULL);
}
