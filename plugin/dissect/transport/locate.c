/* Finds the packet in a frame. A postdissector is told which protocols the frame has, but not where
 * they were, and the stock dissector rewrites the frame's addresses and ports. So we look for the
 * header that leads to a BTH, which works behind any link header, VLAN tag or tunnel.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "transport.h"

#include <epan/etypes.h>
#include <epan/ipproto.h>
#include <wiretap/wtap.h>

/* Deeper than any stack of tunnels, and it bounds the search. */
#define MAX_DEPTH 256U

#define ETHERNET_SIZE 14U
#define IPV4_SIZE 20U
#define ECN_MASK 3
#define ECN_CE 3
#define LRH_NEXT_IS_BTH 2
#define LRH_NEXT_IS_GRH 3
#define GRH_NEXT_IS_BTH 0x1b
#define VCRC_SIZE 2U

#define PAUSE_WHOLE_LINK 0x0001
#define PAUSE_BY_PRIORITY 0x0101

static int proto_infiniband, proto_udp, proto_ethertype, proto_mac_control;
static int proto_icmp, proto_icmpv6, proto_sflow;
static dissector_table_t udp_ports;

void locate_handoff(void)
{
    proto_infiniband = proto_get_id_by_filter_name("infiniband");
    proto_udp = proto_get_id_by_filter_name("udp");
    proto_ethertype = proto_get_id_by_filter_name("ethertype");
    proto_mac_control = proto_get_id_by_filter_name("macc");
    proto_icmp = proto_get_id_by_filter_name("icmp");
    proto_icmpv6 = proto_get_id_by_filter_name("icmpv6");
    proto_sflow = proto_get_id_by_filter_name("sflow");
    udp_ports = find_dissector_table("udp.port");
}

frame_content locate_content(const packet_info *pinfo)
{
    int below = -1;

    for (wmem_list_frame_t *layer = wmem_list_head(pinfo->layers); layer;
         layer = wmem_list_frame_next(layer)) {
        int proto = GPOINTER_TO_INT(wmem_list_frame_data(layer));

        if (proto == proto_infiniband && below == proto_udp)
            return HOLDS_ROCE_V2;
        if (proto == proto_infiniband)
            return below == proto_ethertype ? HOLDS_ROCE_V1 : HOLDS_INFINIBAND;
        if (proto == proto_mac_control)
            return HOLDS_PAUSE;
        /* These quote a packet that was sent at another time. */
        if (proto == proto_icmp || proto == proto_icmpv6 || proto == proto_sflow)
            return HOLDS_NOTHING;
        below = proto;
    }
    /* Wireshark tries the lower port first, so a source port can hide RoCE from it. */
    return pinfo->ptype == PT_UDP && pinfo->destport == ROCE_PORT ? HOLDS_ROCE_V2 : HOLDS_NOTHING;
}

static void take_traffic_class(packet_summary *packet, unsigned traffic_class)
{
    packet->traffic_class = (uint8_t)(traffic_class >> 2);
    packet->congested = (traffic_class & ECN_MASK) == ECN_CE;
}

/* A GRH has the layout of an IPv6 header. */
static bool read_grh(packet_summary *packet, unsigned at, unsigned next_header)
{
    const uint8_t *grh = packet->bytes + at;

    if (at + GRH_SIZE > packet->captured || grh[0] >> 4 != 6 || grh[6] != next_header)
        return false;
    packet->has_network = true;
    packet->network = at;
    packet->source = grh + 8;
    packet->destination = grh + 8 + GID_SIZE;
    packet->bth = at + GRH_SIZE;
    packet->end = packet->bth + big_endian(grh + 4, 2);
    take_traffic_class(packet, big_endian(grh, 2) >> 4 & 0xff);
    return true;
}

static bool read_ipv4(packet_summary *packet, unsigned at)
{
    const uint8_t *ip = packet->bytes + at;

    /* RoCE allows neither options nor fragments. */
    if (ip[0] != 0x45 || ip[9] != IP_PROTO_UDP || big_endian(ip + 6, 2) & 0x3fff)
        return false;
    packet->has_network = true;
    packet->network = at;
    packet->source = ip + 12;
    packet->destination = ip + 16;
    packet->bth = at + IPV4_SIZE;
    packet->end = at + big_endian(ip + 2, 2);
    packet->ip_id = (uint16_t)big_endian(ip + 4, 2);
    take_traffic_class(packet, ip[1]);
    return true;
}

/* The stock dissector's preference, or Decode As, may have given RoCE another port. */
static bool is_roce_port(unsigned port)
{
    if (port == ROCE_PORT)
        return true;

    dissector_handle_t handle = dissector_get_uint_handle(udp_ports, port);
    return handle && dissector_handle_get_protocol_index(handle) == proto_infiniband;
}

static bool read_roce_v2(packet_summary *packet, unsigned at)
{
    packet->ip_id = 0;
    if (read_ipv4(packet, at))
        packet->carrier = CARRIER_ROCE_IPV4;
    else if (read_grh(packet, at, IP_PROTO_UDP))
        packet->carrier = CARRIER_ROCE_IPV6;
    else
        return false;

    const uint8_t *udp = packet->bytes + packet->bth;
    if (packet->bth + UDP_SIZE > packet->captured ||
        packet->bth + big_endian(udp + 4, 2) != packet->end ||
        !is_roce_port(big_endian(udp + 2, 2)))
        return false;
    packet->source_port = (uint16_t)big_endian(udp, 2);
    packet->bth += UDP_SIZE;
    return true;
}

static bool read_roce_v1(packet_summary *packet, unsigned at)
{
    packet->carrier = CARRIER_ROCE_V1;
    packet->ip_id = 0;
    return at >= 2 && big_endian(packet->bytes + at - 2, 2) == ETHERTYPE_ROCE &&
           read_grh(packet, at, GRH_NEXT_IS_BTH);
}

static unsigned lrh_packet_length(const uint8_t *lrh)
{
    return (big_endian(lrh + 4, 2) & 0x7ff) * 4;
}

/* ERF and raw InfiniBand start with the LRH. Behind any other header, it is known by its length. */
static bool read_infiniband(packet_summary *packet, unsigned at, unsigned frame_length)
{
    const uint8_t *lrh = packet->bytes + at;
    unsigned next = lrh[1] & 3, end = at + lrh_packet_length(lrh);

    if (at > 0 && end != frame_length && end + VCRC_SIZE != frame_length)
        return false;
    packet->bth = at + LRH_SIZE;
    if (next != LRH_NEXT_IS_BTH &&
        !(next == LRH_NEXT_IS_GRH && read_grh(packet, at + LRH_SIZE, GRH_NEXT_IS_BTH)))
        return false;
    packet->carrier = CARRIER_INFINIBAND;
    packet->destination_lid = (uint16_t)big_endian(lrh + 2, 2);
    packet->source_lid = (uint16_t)big_endian(lrh + 6, 2);
    packet->traffic_class = lrh[1] >> 4;
    packet->congested = false;
    packet->end = end;
    return true;
}

bool locate_packet(tvbuff_t *tvb, frame_content content, packet_summary *packet)
{
    packet->bytes = tvb_get_ptr(tvb, 0, (int)packet->captured);

    for (unsigned at = 0; at < MAX_DEPTH && at + LRH_SIZE + BTH_SIZE <= packet->captured; at++) {
        unsigned version = packet->bytes[at] >> 4;

        if (content != HOLDS_INFINIBAND && version != 4 && version != 6)
            continue;
        if (content == HOLDS_ROCE_V2   ? read_roce_v2(packet, at)
            : content == HOLDS_ROCE_V1 ? read_roce_v1(packet, at)
                                       : read_infiniband(packet, at, tvb_reported_length(tvb))) {
            packet->start = at;
            return packet->bth + BTH_SIZE <= packet->captured;
        }
    }
    return false;
}

bool locate_plain_roce(tvbuff_t *tvb, const packet_info *pinfo, packet_summary *packet)
{
    if (pinfo->ptype != PT_IBQP ||
        pinfo->rec->rec_header.packet_header.pkt_encap != WTAP_ENCAP_ETHERNET)
        return false;
    packet->bytes = tvb_get_ptr(tvb, 0, (int)packet->captured);
    packet->start = ETHERNET_SIZE;
    return packet->captured >= ETHERNET_SIZE + IPV4_SIZE && read_roce_v2(packet, ETHERNET_SIZE) &&
           packet->bth + BTH_SIZE <= packet->captured;
}

bool locate_pause(tvbuff_t *tvb, const packet_info *pinfo, pause_summary *pause)
{
    unsigned captured = MIN(tvb_captured_length(tvb), MAX_DEPTH);
    const uint8_t *bytes = tvb_get_ptr(tvb, 0, (int)captured);

    if (pinfo->dl_src.type != AT_ETHER)
        return false;
    pause->sender = pinfo->dl_src.data;
    /* The Ethernet type, the opcode, and then a time, or the priorities and eight times. */
    for (unsigned at = 2 * MAC_SIZE; at + 6 <= captured; at++) {
        unsigned opcode = big_endian(bytes + at + 2, 2), first = big_endian(bytes + at + 4, 2);

        if (big_endian(bytes + at, 2) != ETHERTYPE_MAC_CONTROL)
            continue;
        if (opcode == PAUSE_WHOLE_LINK) {
            pause->whole_link = true;
            pause->priorities = 1;
            pause->quanta[0] = (uint16_t)first;
            return true;
        }
        if (opcode == PAUSE_BY_PRIORITY && at + 6 + 2 * PAUSE_PRIORITIES <= captured) {
            pause->priorities = (uint8_t)first;
            for (unsigned i = 0; i < PAUSE_PRIORITIES; i++)
                pause->quanta[i] = (uint16_t)big_endian(bytes + at + 6 + 2 * i, 2);
            return true;
        }
    }
    return false;
}
