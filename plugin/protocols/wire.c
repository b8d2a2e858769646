/* Finds the MAD in a frame from the wire. Wireshark's InfiniBand dissector has no hook for MADs, so
 * this is a postdissector, and runs on every frame of every capture.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire.h"

#include "ibmad.h"
#include "rdma.h"

#include <wiretap/wtap.h>

#define LRH_SIZE 8U
#define UDP_SIZE 8U
#define GRH_SIZE 40U
#define TRANSPORT_SIZE 20U /* BTH and DETH */
#define ICRC_SIZE 4U

#define UD_SEND_ONLY 0x64
#define NEXT_IS_BTH 2
#define NEXT_IS_GRH 3
#define GRH_NEXT_IS_BTH 0x1b

static dissector_handle_t gate_handle;

static unsigned number_at(const uint8_t *bytes, unsigned length)
{
    unsigned value = 0;

    while (length--)
        value = value << 8 | *bytes++;
    return value;
}

static void take_lids(mad_origin *origin, const uint8_t *lrh)
{
    origin->destination_lid = (uint16_t)number_at(lrh + 2, 2);
    origin->source_lid = (uint16_t)number_at(lrh + 6, 2);
}

static void take_addresses(mad_origin *origin, const packet_info *pinfo)
{
    origin->endpoints =
        (uint64_t)add_address_to_hash(0, &pinfo->src) + add_address_to_hash(0, &pinfo->dst);
}

/* Whether the header before `offset` is one that a BTH follows. */
static bool read_link_header(const uint8_t *frame, unsigned offset, const packet_info *pinfo,
                             mad_origin *origin)
{
    const uint8_t *bth = frame + offset;

    if (offset >= GRH_SIZE && bth[-(int)GRH_SIZE] >> 4 == 6 &&
        bth[6 - (int)GRH_SIZE] == GRH_NEXT_IS_BTH) {
        if (offset == LRH_SIZE + GRH_SIZE && (frame[1] & 3) == NEXT_IS_GRH &&
            pinfo->dl_src.type != AT_ETHER)
            take_lids(origin, frame);
        else
            take_addresses(origin, pinfo);
        return true;
    }
    if (pinfo->src.type == AT_IPv4 || pinfo->src.type == AT_IPv6) {
        take_addresses(origin, pinfo);
        return number_at(bth - 4, 2) == UDP_SIZE + TRANSPORT_SIZE + MAD_SIZE + ICRC_SIZE;
    }
    take_lids(origin, bth - LRH_SIZE);
    return (bth[1 - (int)LRH_SIZE] & 3) == NEXT_IS_BTH;
}

/* A postdissector is not told where the BTH was. It is the one that names the queue pairs which
 * the stock dissector found, so any stack of link headers, VLAN tags and tunnels will do.
 * Returns the MAD's offset, or 0. */
static unsigned find_mad(tvbuff_t *tvb, const packet_info *pinfo, mad_origin *origin)
{
    unsigned length = tvb_captured_length(tvb);
    const uint8_t *frame = tvb_get_ptr(tvb, 0, (int)length);

    for (unsigned offset = LRH_SIZE; offset + TRANSPORT_SIZE <= length; offset++) {
        const uint8_t *bth = frame + offset;

        if (bth[0] == UD_SEND_ONLY && number_at(bth + 5, 3) == pinfo->destport &&
            number_at(bth + 17, 3) == pinfo->srcport &&
            read_link_header(frame, offset, pinfo, origin))
            return offset + TRANSPORT_SIZE;
    }
    return 0;
}

static G_GNUC_NO_INLINE int dissect_management_frame(tvbuff_t *tvb, packet_info *pinfo,
                                                     proto_tree *tree)
{
    mad_origin origin = {.medium = SEEN_ON_WIRE};
    unsigned offset = find_mad(tvb, pinfo, &origin);

    if (!offset)
        return 0;
    if (pinfo->rec->presence_flags & WTAP_HAS_INTERFACE_ID)
        origin.interface = pinfo->rec->rec_header.packet_header.interface_id;

    unsigned captured = MIN(tvb_captured_length(tvb) - offset, MAD_SIZE);
    mad_dissect(tvb_new_subset_length(tvb, (int)offset, (int)captured), pinfo, tree, &origin,
                false);
    rdma_finish_frame(tvb, pinfo, tree);
    return (int)tvb_captured_length(tvb);
}

static int gate(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, void *data _U_)
{
    if (pinfo->ptype != PT_IBQP || (pinfo->destport > 1 && pinfo->srcport > 1))
        return 0;
    return dissect_management_frame(tvb, pinfo, tree);
}

void wire_register(void)
{
    /* For a protocol in name only, epan does not add a layer to each frame and take it off again.
     */
    int proto = proto_register_protocol_in_name_only("InfiniBand MAD on the wire", "IBMAD wire",
                                                     "ibmad_wire", proto_ibmad, FT_PROTOCOL);

    gate_handle = create_dissector_handle(gate, proto);
}

void wire_handoff(void)
{
    register_postdissector(gate_handle);
}
