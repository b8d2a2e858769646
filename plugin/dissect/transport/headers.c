/* The BTH and the headers that follow it. Wireshark shows most of their fields, so we add only
 * those that it leaves unnamed. The kernel's rxe_opcode.c and rxe_hdr.h have the same layouts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "transport.h"

#include "base/fields.h"

#define DETH_SIZE 8U
#define XRCETH_SIZE 4U
#define FETH_SIZE 4U
#define RETH_SIZE 16U
#define ATOMICETH_SIZE 28U
#define AETH_SIZE 4U
#define ATOMICACKETH_SIZE 8U
#define IMMEDIATE_SIZE 4U

#define ATOMIC_LENGTH 8U
#define OPERATION_CODES 32U
#define UD_SEND_ONLY 0x64
#define FLUSH 0x1c
#define BTH_FECN 0x80
/* QP 0 and QP 1 take MADs. */
#define LAST_MANAGEMENT_QP 1

#define FIRST STARTS_MESSAGE
#define MIDDLE 0
#define LAST ENDS_MESSAGE
#define ONLY (STARTS_MESSAGE | ENDS_MESSAGE)
#define REQUEST(operation, traits) OPERATION_##operation, IS_REQUEST | (traits)
#define RESPONSE(operation, traits) OPERATION_##operation, IS_RESPONSE | (traits)

/* By the low five bits of the opcode (9.2.1). */
static const struct {
    const char *name;
    rdma_operation operation;
    unsigned traits;
} operations[OPERATION_CODES] = {
    [0x00] = {"SEND First", REQUEST(SEND, FIRST)},
    [0x01] = {"SEND Middle", REQUEST(SEND, MIDDLE)},
    [0x02] = {"SEND Last", REQUEST(SEND, LAST)},
    [0x03] = {"SEND Last with Immediate", REQUEST(SEND, LAST | HAS_IMMEDIATE)},
    [0x04] = {"SEND Only", REQUEST(SEND, ONLY)},
    [0x05] = {"SEND Only with Immediate", REQUEST(SEND, ONLY | HAS_IMMEDIATE)},
    [0x06] = {"WRITE First", REQUEST(WRITE, FIRST | HAS_RETH)},
    [0x07] = {"WRITE Middle", REQUEST(WRITE, MIDDLE)},
    [0x08] = {"WRITE Last", REQUEST(WRITE, LAST)},
    [0x09] = {"WRITE Last with Immediate", REQUEST(WRITE, LAST | HAS_IMMEDIATE)},
    [0x0a] = {"WRITE Only", REQUEST(WRITE, ONLY | HAS_RETH)},
    [0x0b] = {"WRITE Only with Immediate", REQUEST(WRITE, ONLY | HAS_RETH | HAS_IMMEDIATE)},
    [0x0c] = {"READ Request", REQUEST(READ, ONLY | HAS_RETH)},
    [0x0d] = {"READ Response First", RESPONSE(READ, FIRST | HAS_AETH)},
    [0x0e] = {"READ Response Middle", RESPONSE(READ, MIDDLE)},
    [0x0f] = {"READ Response Last", RESPONSE(READ, LAST | HAS_AETH)},
    [0x10] = {"READ Response Only", RESPONSE(READ, ONLY | HAS_AETH)},
    [0x11] = {"Acknowledge", RESPONSE(UNKNOWN, ONLY | HAS_AETH)},
    [0x12] = {"ATOMIC Acknowledge", RESPONSE(ATOMIC, ONLY | HAS_AETH | HAS_ATOMICACKETH)},
    [0x13] = {"CmpSwap", REQUEST(ATOMIC, ONLY | HAS_ATOMICETH)},
    [0x14] = {"FetchAdd", REQUEST(ATOMIC, ONLY | HAS_ATOMICETH)},
    [0x16] = {"SEND Last with Invalidate", REQUEST(SEND, LAST | HAS_IMMEDIATE)},
    [0x17] = {"SEND Only with Invalidate", REQUEST(SEND, ONLY | HAS_IMMEDIATE)},
    [FLUSH] = {"FLUSH", REQUEST(FLUSH, ONLY | HAS_FETH | HAS_RETH)},
    [0x1d] = {"ATOMIC WRITE", REQUEST(ATOMIC, ONLY | HAS_RETH)},
};

/* The operations that each service has, as a bit for each. */
static const struct {
    const char *name;
    uint32_t operations;
} services[] = {
    [SERVICE_RC] = {"RC", UINT32_MAX},
    [SERVICE_UC] = {"UC", 0xfff},
    [SERVICE_UD] = {"UD", 0x30},
    [SERVICE_XRC] = {"XRC", UINT32_MAX},
};

const value_string nak_names[] = {
    {NAK_SEQUENCE, "sequence error"},
    {NAK_INVALID_REQUEST, "invalid request"},
    {NAK_REMOTE_ACCESS, "remote access error"},
    {NAK_REMOTE_OPERATION, "remote operation error"},
    {NAK_INVALID_RD_REQUEST, "invalid RD request"},
    {0, NULL},
};

static value_string opcode_names[UINT8_MAX + 2];
static const char *name_by_opcode[UINT8_MAX + 1];
static unsigned traits_by_opcode[UINT8_MAX + 1];

static const field_row bth_rows[] = {
    {0, 8, "Opcode", "opcode", AS_HEX_ENUM(opcode_names)},
    {32, 1, "FECN", "fecn", AS_BOOL, .blurb = "An InfiniBand switch met congestion"},
    {33, 1, "BECN", "becn", AS_BOOL, .blurb = "The packet's sender saw congestion on the way in"},
    END_OF_ROWS,
};

static const field_row xrceth_rows[] = {{8, 24, "XRC SRQ", "xrc_srq", AS_HEX}, END_OF_ROWS};

static const field_flag placements[] = {
    {0, "Global visibility", "global"}, {1, "Persistence", "persistent"}, {0}};
static const value_string selectivities[] = {{0, "Range"}, {1, "Whole region"}, {0, NULL}};
static const field_row feth_rows[] = {
    {26, 2, "Selectivity level", "flush.selectivity", AS_ENUM(selectivities)},
    {28, 4, "Placement type", "flush.placement", AS_FLAGS(placements)},
    END_OF_ROWS,
};

static const field_row reth_rows[] = {
    {0, 64, "Virtual address", "remote.address", AS_HEX},
    {64, 32, "Remote key", "remote.key", AS_HEX},
    {96, 32, "Length", "remote.length", AS_DEC},
    END_OF_ROWS,
};

static layout bth_layout = {"rdma", .rows = bth_rows};
static layout xrceth_layout = {"rdma", .rows = xrceth_rows};
static layout feth_layout = {"rdma", .rows = feth_rows};
static layout reth_layout = {"rdma", .rows = reth_rows};

static void describe_opcode(unsigned opcode)
{
    transport_service service = OPCODE_SERVICE(opcode);
    unsigned code = opcode % OPERATION_CODES, traits = operations[code].traits;

    /* InfiniBand's CNP is the first opcode of its range, and RoCE's the second. */
    if (service == SERVICE_CNP && code <= 1)
        name_by_opcode[opcode] = "CNP";
    if (service == SERVICE_RD)
        name_by_opcode[opcode] = "RD or DC";
    if (service >= G_N_ELEMENTS(services) || !(services[service].operations >> code & 1) || !traits)
        return;
    name_by_opcode[opcode] =
        wmem_strconcat(wmem_epan_scope(), services[service].name, " ", operations[code].name, NULL);
    traits_by_opcode[opcode] = traits | (service == SERVICE_UD ? HAS_DETH : 0) |
                               (service == SERVICE_XRC && traits & IS_REQUEST ? HAS_XRCETH : 0);
}

void headers_register(int proto)
{
    value_string *next = opcode_names;

    for (unsigned opcode = 0; opcode <= UINT8_MAX; opcode++) {
        describe_opcode(opcode);
        if (name_by_opcode[opcode])
            *next++ = (value_string){opcode, name_by_opcode[opcode]};
    }
    layout_register(proto, &bth_layout);
    layout_register(proto, &xrceth_layout);
    layout_register(proto, &feth_layout);
    layout_register(proto, &reth_layout);
}

/* QP numbers and PSNs share a word with a byte of flags. */
static uint32_t low_24_bits(const uint8_t *word)
{
    return big_endian(word, 4) & 0xffffff;
}

/* Moves past a header if the packet has one, and returns it if it was captured too. */
static const uint8_t *next_header(packet_summary *packet, unsigned trait, unsigned size)
{
    if (!(packet->traits & trait))
        return NULL;
    packet->payload += size;
    return packet->payload <= packet->captured ? packet->bytes + packet->payload - size : NULL;
}

static void take_range(packet_summary *packet, const uint8_t *header, uint32_t length)
{
    packet->has_range = true;
    packet->range =
        (remote_range){(uint64_t)big_endian(header, 4) << 32 | big_endian(header + 4, 4),
                       big_endian(header + 8, 4), length};
}

static void read_extended_headers(packet_summary *packet)
{
    const uint8_t *header = next_header(packet, HAS_DETH, DETH_SIZE);

    packet->is_mad = packet->opcode == UD_SEND_ONLY &&
                     (packet->qpn <= LAST_MANAGEMENT_QP ||
                      (header && low_24_bits(header + 4) <= LAST_MANAGEMENT_QP));
    next_header(packet, HAS_XRCETH, XRCETH_SIZE);
    next_header(packet, HAS_FETH, FETH_SIZE);
    if ((header = next_header(packet, HAS_RETH, RETH_SIZE)))
        take_range(packet, header, big_endian(header + 12, 4));
    if ((header = next_header(packet, HAS_ATOMICETH, ATOMICETH_SIZE)))
        take_range(packet, header, ATOMIC_LENGTH);
    if ((header = next_header(packet, HAS_AETH, AETH_SIZE))) {
        packet->has_syndrome = true;
        packet->syndrome = header[0] & 0x7f;
    }
    next_header(packet, HAS_ATOMICACKETH, ATOMICACKETH_SIZE);
    next_header(packet, HAS_IMMEDIATE, IMMEDIATE_SIZE);
}

void headers_read(packet_summary *packet)
{
    const uint8_t *bth = packet->bytes + packet->bth;

    packet->opcode = bth[0];
    packet->traits = traits_by_opcode[bth[0]];
    packet->operation = operations[bth[0] % OPERATION_CODES].operation;
    if (packet->carrier == CARRIER_INFINIBAND)
        packet->congested = bth[4] & BTH_FECN;
    packet->qpn = low_24_bits(bth + 4);
    packet->psn = low_24_bits(bth + 8);
    packet->payload = packet->bth + BTH_SIZE;
    if (packet->traits & ~(unsigned)(IS_REQUEST | IS_RESPONSE | ONLY))
        read_extended_headers(packet);

    unsigned overhead = packet->payload + (bth[1] >> 4 & 3U) + ICRC_SIZE;
    packet->payload_length = packet->traits && packet->end > overhead ? packet->end - overhead : 0;
}

static bool is_unknown_to_stock(uint8_t opcode)
{
    return OPCODE_SERVICE(opcode) == SERVICE_XRC ||
           (OPCODE_SERVICE(opcode) == SERVICE_RC && opcode >= FLUSH);
}

const char *headers_missing_name(const packet_summary *packet)
{
    bool is_cut = packet->payload_length && packet->end > packet->captured;

    return is_unknown_to_stock(packet->opcode) || is_cut ? name_by_opcode[packet->opcode] : NULL;
}

static unsigned show_header(layout *table, tvbuff_t *tvb, proto_tree *tree, unsigned offset)
{
    layout_dissect(table, (&(field_span){tvb, offset, table->size, .encoding = ENC_BIG_ENDIAN}),
                   tree, NULL);
    return offset + table->size;
}

void headers_show(tvbuff_t *tvb, proto_tree *tree, const packet_summary *packet)
{
    unsigned offset = packet->bth + BTH_SIZE;

    show_header(&bth_layout, tvb, tree, packet->bth);
    if (packet->traits & HAS_XRCETH)
        offset = show_header(&xrceth_layout, tvb, tree, offset);
    if (packet->traits & HAS_FETH)
        offset = show_header(&feth_layout, tvb, tree, offset);
    if (packet->traits & HAS_RETH && is_unknown_to_stock(packet->opcode))
        show_header(&reth_layout, tvb, tree, offset);
}
