/* Connections: where packets, CM MADs, calls and completions meet.
 *
 * An end is found by its address, its QP number and its peer's address, which is all that a packet
 * shows. A connection may be known by one end only, and two such halves are joined when a later
 * frame shows that they belong together. Ends and connections last as long as the file, so keep a
 * pointer to an end, and read it through end_current(), end_peer() and end_connection().
 *
 * Streams are numbered on the first pass and never renumbered. A join keeps the lower number, and
 * leaves the higher one unused.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_STREAMS_H
#define RDMASHARK_STREAMS_H

#include "base/keymap.h"
#include "dissect/transport/packet_summary.h"

#define END_GID_LENGTH GID_SIZE
/* QP numbers have 24 bits. */
#define QPN_UNKNOWN UINT32_MAX

/* A LID within an InfiniBand subnet, with or without a GRH, and a GID anywhere else. An IPv4
 * address is the GID ::ffff:a.b.c.d. The other member is zero, and so are both when not known. */
typedef struct {
    uint8_t gid[END_GID_LENGTH];
    uint16_t lid;
} end_address;

typedef enum {
    TRANSPORT_UNKNOWN,
    TRANSPORT_RC,
    TRANSPORT_UC,
    TRANSPORT_XRC,
} connection_transport;

/* The packets that an end sent, as the capture shows them. */
typedef struct {
    uint64_t packets;
    uint64_t bytes;     /* of payload */
    uint64_t new_bytes; /* of payload that was not sent before */
    uint64_t resent, sequence_naks, rnr_naks, ce, cnp, bad_icrc;
    uint64_t round_trips;          /* its requests whose answers were timed */
    uint64_t round_trip_total;     /* in nanoseconds */
    int64_t first_time, last_time; /* as frame_time() gives them */
    uint32_t tap;                  /* the first that showed any; no other is counted */
} sent_counts;

/* A request that got a NAK for an invalid request, an access error or an operation error. */
typedef struct {
    uint32_t nak_in, request_in; /* frames; the request's is 0 when the capture lacks it */
    uint8_t syndrome;
    rdma_operation operation;
    bool has_key; /* the request's RETH or AtomicETH gave the next three */
    uint32_t rkey, length;
    uint64_t address;
} refused_request;

typedef struct connection connection;

typedef struct connection_end {
    connection *connection;
    struct connection_end *same_as; /* set when a join has replaced this end */
    end_address address;
    uint32_t qpn;
    struct recorded_qp *qp; /* NULL unless calls or a snapshot show the QP */

    /* From the wire. A join adds up the counts, and keeps the pointers that are set. */
    sent_counts sent;
    const refused_request *refused; /* the first of this end's requests that was refused */
    struct flow *inbound;           /* the requests addressed to this end, and its answers */
} connection_end;

struct connection {
    uint32_t stream;
    bool joined; /* it became part of a connection with a lower number */
    connection_transport transport;
    connection_end *ends[2];
    uint32_t first_in;                 /* the frame that opened it */
    uint32_t mtu;                      /* in bytes, as CM on the wire gave it, or 0 */
    const struct handshake *handshake; /* NULL unless CM MADs made it */
    /* CM frames on the wire, or 0: the RTU, the REJ, and the first DREQ. */
    uint32_t established_in, rejected_in, disconnected_in;
};

#define RECENT_END_BITS SHORTCUT_BITS(10)

typedef struct {
    uint32_t own, peer, qpn;
    const connection_end *end;
} recent_end;

typedef struct connection_model {
    wmem_allocator_t *scope;
    wmem_array_t *streams; /* of connection *, by stream number */
    keymap *addresses;     /* an address: its number */
    uint32_t address_count;
    keymap *ends; /* address, peer's address, QP number: the latest such end */
    struct qp_model *qps;
    /* Every packet looks for an end, so the latest entries of `ends` are kept here too. */
    recent_end recent_ends[1 << RECENT_END_BITS];
} connection_model;

connection_model *connection_model_new(wmem_allocator_t *scope);

/* The latest end at `own` that has this QP number and a peer at `peer`, or NULL. A packet is
 * addressed to connections_find(model, destination, its DestQP, source). */
connection_end *connections_find(const connection_model *model, const end_address *own,
                                 uint32_t qpn, const end_address *peer);
/* The same, with addresses as address_number() gives them. */
connection_end *connections_find_numbered(const connection_model *model, uint32_t own, uint32_t qpn,
                                          uint32_t peer);
/* Starts a stream, and returns its end at `own`. The other end's QP number is not known yet. An
 * end that was found under the same key, whose QP number has been reused, is found no more. */
connection_end *connections_open(connection_model *model, const end_address *own, uint32_t qpn,
                                 const end_address *peer, uint32_t frame);
/* Gives an end its QP number, and makes it the one that is found under it. */
void connections_name_end(connection_model *model, connection_end *end, uint32_t qpn);
/* The ends of two connections turn out to be each other's peers. Both stay current, and each
 * takes over what was known of it as the other's peer. */
void connections_join(connection_end *a, connection_end *b);

/* Joined ones included. */
unsigned connections_count(const connection_model *model);
connection *connections_at(const connection_model *model, unsigned stream);

connection_end *end_current(const connection_end *end);
connection_end *end_peer(const connection_end *end);
connection *end_connection(const connection_end *end);

void sent_counts_add(sent_counts *into, const sent_counts *from);
/* Bits of new payload in a second, from the first packet to the last; 0 when not known. */
double sent_goodput(const sent_counts *sent);
/* The mean, in nanoseconds. */
int64_t sent_round_trip(const sent_counts *sent);

end_address address_of_gid(const uint8_t *gid);
end_address address_of_ipv4(const uint8_t *four_bytes);
bool address_is_known(const end_address *where);
bool address_is_ipv4(const end_address *where);
bool address_equal(const end_address *a, const end_address *b);
/* The same small number for the same address, for use in keys. 0 when no end has it. */
uint32_t address_number(const connection_model *model, const end_address *where);
/* The same, but gives a number to an address that has none yet. */
uint32_t address_enter(connection_model *model, const end_address *where);
/* "192.0.2.1", "fe80::1" or "LID 4"; NULL when not known. */
const char *end_address_text(wmem_allocator_t *scope, const end_address *where);

/* "RC"; NULL when not known. */
const char *transport_name(connection_transport transport);

#endif
