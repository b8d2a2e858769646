/* The network interface under a RoCE port: its MTU, its flow control and its pause counters. These
 * are what `ip link`, `dcb` and `ethtool` show, and none of them needs a privilege.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/dcbnl.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>

#include "netlink_request.h"
#include "reader.h"

#define DSCP_VALUES 64

static bool ask_interface(const char *interface, unsigned long command, struct ifreq *request)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    snprintf(request->ifr_name, sizeof request->ifr_name, "%s", interface);
    bool answered = fd >= 0 && ioctl(fd, command, request) == 0;
    if (fd >= 0)
        close(fd);
    return answered;
}

static bool ask_ethtool(const char *interface, void *command)
{
    return ask_interface(interface, SIOCETHTOOL, &(struct ifreq){.ifr_data = command});
}

/* An adapter that trusts DSCP has entries of that kind in its table of applications. */
static void add_dscp_map(struct facts *facts, struct nlattr *table)
{
    char text[DSCP_VALUES * sizeof "63:255 "] = "";
    size_t length = 0;
    struct nlattr *entry;
    int rest;

    nla_for_each_nested (entry, table, rest) {
        const struct dcb_app *app = nla_data(entry);

        if (nla_len(entry) >= (int)sizeof *app && app->selector == IEEE_8021QAZ_APP_SEL_DSCP &&
            app->protocol < DSCP_VALUES && length + sizeof " 63:255" <= sizeof text)
            length += (size_t)snprintf(text + length, sizeof text - length, "%s%u:%u",
                                       length ? " " : "", app->protocol, app->priority);
    }
    facts_text(facts, "dscp_map", length ? text : "none");
}

static int take_dcb(struct nl_msg *message, void *facts)
{
    struct nlattr *ieee = nlmsg_find_attr(nlmsg_hdr(message), sizeof(struct dcbmsg), DCB_ATTR_IEEE);
    struct nlattr *parts[DCB_ATTR_IEEE_MAX + 1];

    if (!ieee || nla_parse_nested(parts, DCB_ATTR_IEEE_MAX, ieee, NULL) != 0)
        return NL_OK;

    struct nlattr *pfc = parts[DCB_ATTR_IEEE_PFC];
    if (pfc && nla_len(pfc) > (int)offsetof(struct ieee_pfc, pfc_en))
        facts_hex(facts, "pfc_enabled",
                  ((uint8_t *)nla_data(pfc))[offsetof(struct ieee_pfc, pfc_en)]);
    if (parts[DCB_ATTR_IEEE_APP_TABLE])
        add_dscp_map(facts, parts[DCB_ATTR_IEEE_APP_TABLE]);
    return NL_OK;
}

static void add_dcb(struct facts *facts, const char *interface)
{
    struct dcbmsg header = {AF_UNSPEC, DCB_CMD_IEEE_GET, 0};
    struct nl_msg *request = netlink_begin(RTM_GETDCB, 0);

    nlmsg_append(request, &header, sizeof header, NLMSG_ALIGNTO);
    nla_put_string(request, DCB_ATTR_IFNAME, interface);
    netlink_ask(NETLINK_ROUTE, request, take_dcb, facts);
}

void interface_add_settings(struct facts *facts, const char *interface)
{
    struct ethtool_pauseparam pause = {.cmd = ETHTOOL_GPAUSEPARAM};
    struct ifreq request = {0};

    facts_text(facts, "interface", interface);
    if (ask_interface(interface, SIOCGIFMTU, &request))
        facts_number(facts, "interface_mtu", (uint64_t)request.ifr_mtu);
    if (ask_ethtool(interface, &pause)) {
        facts_number(facts, "pause_rx", pause.rx_pause);
        facts_number(facts, "pause_tx", pause.tx_pause);
    }
    add_dcb(facts, interface);
}

/* Drivers name their counters freely, and have thousands. Those of single queues, such as
 * rx12_xdp_drop and tx_queue_3_drops, only repeat the totals. */
static bool tells_of_trouble(const char *name)
{
    static const char *const words[] = {"pause",   "pfc",  "xoff",          "xon",
                                        "discard", "drop", "err",           "crc",
                                        "ecn",     "cong", "out_of_buffer", "link_down"};
    size_t letters = strspn(name, "abcdefghijklmnopqrstuvwxyz");

    if ((letters <= 2 && name[letters] && name[letters] != '_') || strstr(name, "queue"))
        return false;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

static uint32_t counter_count(const char *interface)
{
    struct ethtool_drvinfo driver = {.cmd = ETHTOOL_GDRVINFO};

    return ask_ethtool(interface, &driver) ? driver.n_stats : 0;
}

void interface_add_counters(struct facts *facts, const char *interface)
{
    uint32_t count = counter_count(interface);
    /* The kernel writes as many as there are by then, whatever room it is told of. */
    size_t room = (size_t)count * 2 + 1024;
    struct ethtool_gstrings *names = calloc(1, sizeof *names + room * ETH_GSTRING_LEN);
    struct ethtool_stats *values = calloc(1, sizeof *values + room * sizeof *values->data);

    if (count && names && values) {
        names->cmd = ETHTOOL_GSTRINGS;
        names->string_set = ETH_SS_STATS;
        values->cmd = ETHTOOL_GSTATS;
        if (!ask_ethtool(interface, names) || !ask_ethtool(interface, values) ||
            names->len != count || values->n_stats != count)
            count = 0;
        for (size_t i = 0; i < count; i++) {
            char name[ETH_GSTRING_LEN + 1] = "";

            memcpy(name, names->data + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
            if (tells_of_trouble(name))
                facts_number(facts, name, values->data[i]);
        }
    }
    free(names);
    free(values);
}

static const uint8_t *address_bytes(const struct sockaddr *address, size_t *length)
{
    if (address && address->sa_family == AF_INET) {
        *length = sizeof(struct in_addr);
        return (const uint8_t *)&((const struct sockaddr_in *)address)->sin_addr;
    }
    *length = sizeof(struct in6_addr);
    return address && address->sa_family == AF_INET6
               ? ((const struct sockaddr_in6 *)address)->sin6_addr.s6_addr
               : NULL;
}

void interface_add_prefix(struct facts *facts, const char *interface, const uint8_t *gid)
{
    static struct ifaddrs *addresses;
    struct in6_addr whole;

    memcpy(&whole, gid, sizeof whole);
    if (!addresses && getifaddrs(&addresses) != 0)
        return;
    for (const struct ifaddrs *one = addresses; one; one = one->ifa_next) {
        size_t length, mask_length;
        const uint8_t *address = address_bytes(one->ifa_addr, &length);
        const uint8_t *mask = address_bytes(one->ifa_netmask, &mask_length);
        unsigned bits = 0;

        if (!address || !mask || strcmp(one->ifa_name, interface) != 0 ||
            (length < sizeof whole) != IN6_IS_ADDR_V4MAPPED(&whole) ||
            memcmp(address, gid + sizeof whole - length, length) != 0)
            continue;
        for (size_t i = 0; i < mask_length; i++)
            bits += (unsigned)__builtin_popcount(mask[i]);
        facts_number(facts, "prefix_length", bits);
        return;
    }
}
