/* Packets on the wire: the entry point. Wireshark's InfiniBand dissector has no hook for MADs or
 * acknowledgements, so this is a postdissector, and runs on every frame of every capture.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire.h"

#include "connections.h"
#include "dissect/transport/transport.h"
#include "ibmad.h"
#include "rdma.h"
#include "reports/connections/cm_tree.h"
#include "reports/connections/packet_tree.h"
#include "reports/finding_tree.h"

#include <wiretap/wtap.h>

/* Ethernet, its type, IP, UDP, InfiniBand, and the type, IP and TCP or UDP inside that. */
#define LAYERS_OF_IP_OVER_ROCE 8

static dissector_handle_t gate_handle;

static epan_bool check_icrc;
static unsigned max_streams = 250000;
static unsigned link_gbps = 100;

static uint32_t tap_of(const packet_info *pinfo)
{
    return pinfo->rec->presence_flags & WTAP_HAS_INTERFACE_ID
               ? pinfo->rec->rec_header.packet_header.interface_id
               : 0;
}

static uint64_t hash_address(const packet_summary *packet, const uint8_t *bytes)
{
    address whole;

    set_address(&whole, AT_STRINGZ, packet->carrier == CARRIER_ROCE_IPV4 ? 4 : GID_SIZE, bytes);
    return add_address_to_hash(0, &whole);
}

static void dissect_mad(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                        const packet_summary *packet)
{
    mad_origin origin = {SEEN_ON_WIRE, packet->source_lid, packet->destination_lid,
                         .interface = packet->tap};
    unsigned start = MIN(packet->payload, packet->captured);
    unsigned captured = MIN(packet->captured - start, MAD_SIZE);

    if (packet->carrier != CARRIER_INFINIBAND)
        origin.endpoints =
            hash_address(packet, packet->source) + hash_address(packet, packet->destination);
    if (!PINFO_FD_VISITED(pinfo) && mad_class_in(packet->bytes + start, captured) == CLASS_CM)
        origin.path = flows_enter_path(file_analysis.flows, packet);
    mad_dissect(
        &(field_span){tvb, start, captured, .bytes = packet->bytes, .captured = packet->captured},
        pinfo, root, &origin);
}

void wire_analyse_cm(const mad_decoder *decoder, proto_tree *root)
{
    packet_info *pinfo = decoder->pinfo;

    if (!PINFO_FD_VISITED(pinfo))
        handshakes_note(file_analysis.handshakes, file_analysis.flows, file_analysis.frames,
                        &decoder->mad, &decoder->values->cm);

    const cm_note *note = handshakes_note_of(file_analysis.handshakes, pinfo->num);
    cm_tree_add(decoder, file_analysis.frames, note);
    if (note && note->exchange->end)
        connections_show(decoder->tvb, pinfo, root,
                         note->from_active ? end_peer(note->exchange->end) : note->exchange->end);
}

static void dissect_data(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                         packet_summary *packet)
{
    proto_tree *tree = root ? rdma_subtree(tvb, pinfo, root) : NULL;
    const packet_note *note;

    if (PINFO_FD_VISITED(pinfo)) {
        note = flows_note_of(file_analysis.flows, pinfo->num);
    } else {
        packet->icrc = check_icrc ? icrc_check(packet) : ICRC_UNCHECKED;
        note = flows_note_packet(file_analysis.flows, file_analysis.frames, packet);
    }

    connections_show(tvb, pinfo, root, note->end);
    if (tree)
        headers_show(tvb, tree, packet);
    if (pinfo->cinfo && headers_missing_name(packet))
        col_prepend_fence_fstr(pinfo->cinfo, COL_INFO, "[%s] ", headers_missing_name(packet));
    packet_tree_add(tvb, pinfo, tree, file_analysis.frames, packet, note);
}

static void dissect_packet(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                           packet_summary *packet)
{
    headers_read(packet);
    if (packet->is_mad && (!is_roce_v2(packet) || packet->payload_length == MAD_SIZE))
        dissect_mad(tvb, pinfo, root, packet);
    else
        dissect_data(tvb, pinfo, root, packet);
}

static bool dissect_pause(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root)
{
    pause_summary pause = {pinfo->num, tap_of(pinfo), .time = frame_time(pinfo)};
    uint32_t first_packet_in = file_analysis.flows->packets.first_in;

    if (!locate_pause(tvb, pinfo, &pause))
        return false;
    /* Any Ethernet may pause a whole link, so that counts only where there is RDMA. */
    if (pause.whole_link && (!first_packet_in || first_packet_in > pinfo->num))
        return false;
    if (!PINFO_FD_VISITED(pinfo))
        pauses_note(file_analysis.pauses, file_analysis.flows, &pause);
    packet_tree_add_pause(tvb, rdma_subtree(tvb, pinfo, root), file_analysis.pauses, &pause);
    return true;
}

/* Every packet comes this way, so all that it calls is inlined, but for the rare steps that are
 * marked otherwise. It stays out of gate(), which other traffic must leave cheaply. */
static G_GNUC_NO_INLINE __attribute__((flatten)) int
dissect_frame(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root)
{
    packet_summary packet = {pinfo->num, tap_of(pinfo), .time = frame_time(pinfo),
                             .captured = tvb_captured_length(tvb)};
    bool is_plain = locate_plain_roce(tvb, pinfo, &packet);
    frame_content content = is_plain ? HOLDS_ROCE_V2 : locate_content(pinfo);

    if (content == HOLDS_NOTHING)
        return 0;
    if (content != HOLDS_PAUSE && (is_plain || locate_packet(tvb, content, &packet)))
        dissect_packet(tvb, pinfo, root, &packet);
    else if (content != HOLDS_PAUSE || !dissect_pause(tvb, pinfo, root))
        return 0;
    rdma_finish_frame(tvb, pinfo, root);
    return (int)packet.captured;
}

/* Plain TCP and UDP leave at once. IP that was carried over RDMA has the same ports, but no
 * Ethernet below it, or many more layers. */
static int gate(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, void *data _U_)
{
    if ((pinfo->ptype == PT_TCP || (pinfo->ptype == PT_UDP && pinfo->destport != ROCE_PORT)) &&
        pinfo->dl_src.type == AT_ETHER && pinfo->curr_layer_num < LAYERS_OF_IP_OVER_ROCE)
        return 0;
    return dissect_frame(tvb, pinfo, root);
}

void wire_open_file(void)
{
    file_analysis.flows = flow_model_new(wmem_file_scope(), file_analysis.connections, max_streams);
    file_analysis.handshakes = handshake_model_new(wmem_file_scope());
    file_analysis.pauses = pause_model_new(wmem_file_scope(), link_gbps);
}

void wire_register(void)
{
    /* For a protocol in name only, epan does not add a layer to each frame and take it off again.
     */
    int proto = proto_register_protocol_in_name_only("RDMA on the wire", "RDMA wire", "ibmad_wire",
                                                     proto_ibmad, FT_PROTOCOL);

    gate_handle = create_dissector_handle(gate, proto);
    headers_register(proto_rdma);
    packet_tree_register(proto_rdma);
    cm_tree_register();

    prefs_register_bool_preference(rdma_preferences, "check_icrc", "Check the ICRC",
                                   "Whether to check the invariant CRC of each whole packet",
                                   &check_icrc);
    prefs_register_uint_preference(
        rdma_preferences, "link_speed", "Ethernet link speed (Gb/s)",
        "Pause frames give their time in bits, and a capture does not say how fast the link is", 10,
        &link_gbps);
    prefs_register_uint_preference(
        rdma_preferences, "max_streams", "Most streams to follow",
        "Packets that would open more are marked, and not analysed. Each stream takes about 1.5 KB",
        10, &max_streams);
}

void wire_handoff(void)
{
    locate_handoff();
    register_postdissector(gate_handle);
}
