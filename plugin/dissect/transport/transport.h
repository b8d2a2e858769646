/* Reads the transport headers of a frame that Wireshark's own dissectors have been through.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_TRANSPORT_H
#define RDMASHARK_TRANSPORT_H

#include "packet_summary.h"

#include <string.h>

#define ROCE_PORT 4791
#define LRH_SIZE 8U
#define GRH_SIZE 40U
#define UDP_SIZE 8U
#define BTH_SIZE 12U
#define ICRC_SIZE 4U

/* What the stock dissectors found in a frame. */
typedef enum {
    HOLDS_NOTHING,
    HOLDS_INFINIBAND,
    HOLDS_ROCE_V1,
    HOLDS_ROCE_V2,
    HOLDS_PAUSE,
} frame_content;

void locate_handoff(void);
frame_content locate_content(const packet_info *pinfo);
/* Fills in a summary that has `captured`, as far as the BTH's place. Returns false when no whole
 * BTH was captured. */
bool locate_packet(tvbuff_t *tvb, frame_content content, packet_summary *packet);
/* The same for the usual frame, RoCE v2 straight after the Ethernet header, without a search. */
bool locate_plain_roce(tvbuff_t *tvb, const packet_info *pinfo, packet_summary *packet);
bool locate_pause(tvbuff_t *tvb, const packet_info *pinfo, pause_summary *pause);

void headers_register(int proto);
/* Fills in the rest of a located packet's summary, all but `icrc`. */
void headers_read(packet_summary *packet);
/* Adds the fields that the stock dissector lacks. */
void headers_show(tvbuff_t *tvb, proto_tree *tree, const packet_summary *packet);
/* The opcode's name if the stock dissector's Info may lack it, and NULL otherwise. It has none for
 * the newer opcodes, and calls a packet whose payload was cut malformed. */
const char *headers_missing_name(const packet_summary *packet);

icrc_status icrc_check(const packet_summary *packet);

static inline uint32_t big_endian(const uint8_t *bytes, unsigned length)
{
    uint32_t value = 0;

    memcpy(&value, bytes, length);
    return GUINT32_FROM_BE(value) >> 8 * (4 - length);
}

#endif
