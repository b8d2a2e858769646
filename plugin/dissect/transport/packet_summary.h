/* What the headers of one packet on the wire say. Sections are those of the InfiniBand Architecture
 * Specification, volume 1.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_PACKET_SUMMARY_H
#define RDMASHARK_PACKET_SUMMARY_H

#include "base/compat.h"

#define GID_SIZE 16U
#define MAC_SIZE 6U
#define PSN_BITS 24
#define PAUSE_PRIORITIES 8U

/* The top three bits of an opcode (9.2.1). */
typedef enum {
    SERVICE_RC,
    SERVICE_UC,
    SERVICE_RD, /* NVIDIA's DC has taken these opcodes over */
    SERVICE_UD,
    SERVICE_CNP,
    SERVICE_XRC,
} transport_service;

#define OPCODE_SERVICE(opcode) ((transport_service)((opcode) >> 5))

typedef enum {
    OPERATION_UNKNOWN,
    OPERATION_SEND,
    OPERATION_WRITE,
    OPERATION_READ,
    OPERATION_ATOMIC,
    OPERATION_RECEIVE,
    OPERATION_FLUSH,
} rdma_operation;

/* What an opcode says of its packet. */
enum {
    IS_REQUEST = 1 << 0,
    IS_RESPONSE = 1 << 1,
    STARTS_MESSAGE = 1 << 2,
    ENDS_MESSAGE = 1 << 3,
    /* The headers after the BTH, in their order. */
    HAS_DETH = 1 << 4,
    HAS_XRCETH = 1 << 5,
    HAS_FETH = 1 << 6,
    HAS_RETH = 1 << 7,
    HAS_ATOMICETH = 1 << 8,
    HAS_AETH = 1 << 9,
    HAS_ATOMICACKETH = 1 << 10,
    HAS_IMMEDIATE = 1 << 11, /* or a key to invalidate, which is as long */
};

/* The AETH's syndrome (9.7.5.2.4). */
#define SYNDROME_IS_ACK(syndrome) (((syndrome)&0x60) == 0)
#define SYNDROME_IS_RNR(syndrome) (((syndrome)&0x60) == 0x20)
#define SYNDROME_CODE(syndrome) ((syndrome)&0x1fU)

enum {
    NAK_SEQUENCE = 0x60,
    NAK_INVALID_REQUEST,
    NAK_REMOTE_ACCESS,
    NAK_REMOTE_OPERATION,
    NAK_INVALID_RD_REQUEST,
};

extern const value_string nak_names[];

typedef enum {
    CARRIER_INFINIBAND,
    CARRIER_ROCE_V1,
    CARRIER_ROCE_IPV4,
    CARRIER_ROCE_IPV6,
} packet_carrier;

typedef enum {
    ICRC_UNCHECKED,
    ICRC_GOOD,
    ICRC_BAD,
} icrc_status;

/* The memory that a RETH or an AtomicETH names. */
typedef struct {
    uint64_t address;
    uint32_t rkey, length;
} remote_range;

typedef struct {
    uint32_t frame;
    uint32_t tap; /* the capture's interface */
    int64_t time; /* nanoseconds */

    /* Places in the frame, whose bytes last until its dissection ends */
    const uint8_t *bytes;
    unsigned captured;
    unsigned start;   /* of the LRH, or on RoCE of the GRH or the IP header */
    unsigned network; /* of the GRH or the IP header, if has_network */
    unsigned bth;
    unsigned end; /* of the ICRC, as the headers give it; it may lie beyond the capture */

    packet_carrier carrier;
    bool has_network;
    const uint8_t *source, *destination; /* GIDs, or IPv4 addresses of four bytes */
    uint16_t source_lid, destination_lid;
    uint16_t ip_id, source_port; /* 0 when the packet has none */
    uint8_t traffic_class;       /* the DSCP; on InfiniBand, the service level */
    bool congested;              /* ECN's CE, or FECN */

    uint8_t opcode;
    unsigned traits; /* 0 when the opcode is not one that we know */
    rdma_operation operation;
    uint32_t qpn, psn;
    unsigned payload, payload_length;

    bool is_mad;
    bool has_range, has_syndrome; /* false too when a snap length has cut the header off */
    remote_range range;
    uint8_t syndrome;

    icrc_status icrc;
} packet_summary;

static inline bool is_roce_v2(const packet_summary *packet)
{
    return packet->carrier == CARRIER_ROCE_IPV4 || packet->carrier == CARRIER_ROCE_IPV6;
}

/* An Ethernet pause frame: IEEE 802.1Qbb, or 802.3x for all priorities at once. */
typedef struct {
    uint32_t frame, tap;
    int64_t time;
    const uint8_t *sender; /* a MAC address */
    bool whole_link;       /* 802.3x, whose time is in quanta[0] */
    uint8_t priorities;    /* a bit for each one whose time is given */
    uint16_t quanta[PAUSE_PRIORITIES];
} pause_summary;

#endif
