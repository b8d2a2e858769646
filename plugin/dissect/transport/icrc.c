/* The invariant CRC (7.8.1, and annexes A16 and A17 for RoCE): Ethernet's CRC-32 over the packet,
 * with ones in place of each field that a switch or a router may change.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "transport.h"

#include <wsutil/crc32.h>

#define MAX_HEADERS (LRH_SIZE + GRH_SIZE + UDP_SIZE + BTH_SIZE)

static void mask_network_header(uint8_t *header, packet_carrier carrier)
{
    if (carrier == CARRIER_ROCE_IPV4) {
        header[1] = 0xff;             /* type of service */
        header[8] = 0xff;             /* time to live */
        memset(header + 10, 0xff, 2); /* checksum */
    } else {
        header[0] |= 0x0f; /* traffic class and flow label */
        memset(header + 1, 0xff, 3);
        header[7] = 0xff; /* hop limit */
    }
}

icrc_status icrc_check(const packet_summary *packet)
{
    unsigned body = packet->bth + BTH_SIZE;

    if (packet->end > packet->captured || packet->end < body + ICRC_SIZE)
        return ICRC_UNCHECKED;

    /* A packet that can cross a router counts an LRH of ones, even if it has none. */
    unsigned start = packet->has_network ? packet->network : packet->bth;
    uint8_t headers[MAX_HEADERS];
    uint8_t *bth = headers + LRH_SIZE + (packet->bth - start);

    memset(headers, 0xff, LRH_SIZE);
    memcpy(headers + LRH_SIZE, packet->bytes + start, body - start);
    if (packet->has_network) {
        mask_network_header(headers + LRH_SIZE, packet->carrier);
    } else {
        memcpy(headers, packet->bytes + packet->start, LRH_SIZE);
        headers[0] |= 0xf0; /* virtual lane */
    }
    if (is_roce_v2(packet))
        memset(bth - 2, 0xff, 2); /* UDP's checksum */
    bth[4] = 0xff;                /* FECN, BECN and reserved bits */

    unsigned icrc = packet->end - ICRC_SIZE;
    uint32_t crc = crc32_ccitt(headers, LRH_SIZE + body - start);
    crc = crc32_ccitt_seed(packet->bytes + body, icrc - body, ~crc);
    return GUINT32_SWAP_LE_BE(crc) == big_endian(packet->bytes + icrc, ICRC_SIZE) ? ICRC_GOOD
                                                                                  : ICRC_BAD;
}
