/* What IPv4's Identification tells. Most adapters count it up with each packet that they send, and
 * give a retransmission a new one. It then tells a copy from a retransmission, and a late packet
 * from one that was sent again. Some adapters leave it constant, and only IPv4 has one, so each
 * flow learns from its own packets whether to trust it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

#define RISES_TO_TRUST 2
#define MAX_TRUST 16
/* The number has 16 bits and may be shared with other flows, so only near neighbours compare. */
#define MAX_ID_DISTANCE 2048
#define MAX_ID_AGE MILLISECONDS(500)

bool id_is_older(uint16_t id, uint16_t than)
{
    uint16_t distance = (uint16_t)(than - id);

    return distance > 0 && distance < MAX_ID_DISTANCE;
}

bool ids_show_copy(const flow *requests, uint16_t id, uint16_t earlier_id)
{
    return id == earlier_id && id != 0 && !requests->ids_repeat;
}

static bool is_recent(const flow *requests, const packet_summary *packet)
{
    return packet->time - requests->last_request_time < MAX_ID_AGE;
}

bool ids_tell_order(const flow *requests, const packet_summary *packet)
{
    return requests->id_trust >= RISES_TO_TRUST && !requests->ids_repeat &&
           is_recent(requests, packet);
}

/* Takes a request that goes beyond all before it, and so was nearly always sent after them. */
void ids_learn(flow *requests, const packet_summary *packet)
{
    if (packet->ip_id == requests->newest_id)
        requests->ids_repeat = true;
    else if (id_is_older(requests->newest_id, packet->ip_id))
        requests->id_trust = (uint8_t)MIN(requests->id_trust + 1, MAX_TRUST);
    else if (requests->id_trust && is_recent(requests, packet))
        requests->id_trust--;
}
