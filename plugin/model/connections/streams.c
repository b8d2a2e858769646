/* Finds, opens and joins connections.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "streams.h"

#include <epan/to_str.h>

#include <string.h>

static const uint8_t ipv4_prefix[12] = {[10] = 0xff, 0xff};

connection_model *connection_model_new(wmem_allocator_t *scope)
{
    connection_model *model = wmem_new(scope, connection_model);

    *model = (connection_model){scope, wmem_array_new(scope, sizeof(connection *)),
                                .addresses = keymap_new(scope), .ends = keymap_new(scope)};
    return model;
}

end_address address_of_gid(const uint8_t *gid)
{
    end_address where = {0};

    memcpy(where.gid, gid, sizeof where.gid);
    return where;
}

end_address address_of_ipv4(const uint8_t *four_bytes)
{
    end_address where = {0};

    memcpy(where.gid, ipv4_prefix, sizeof ipv4_prefix);
    memcpy(where.gid + sizeof ipv4_prefix, four_bytes, 4);
    return where;
}

bool address_equal(const end_address *a, const end_address *b)
{
    return a->lid == b->lid && memcmp(a->gid, b->gid, sizeof a->gid) == 0;
}

bool address_is_known(const end_address *where)
{
    return !address_equal(where, &(end_address){0});
}

bool address_is_ipv4(const end_address *where)
{
    return memcmp(where->gid, ipv4_prefix, sizeof ipv4_prefix) == 0;
}

const char *end_address_text(wmem_allocator_t *scope, const end_address *where)
{
    address shown;

    if (where->lid)
        return wmem_strdup_printf(scope, "LID %u", where->lid);
    if (!address_is_known(where))
        return NULL;
    if (address_is_ipv4(where))
        set_address(&shown, AT_IPv4, 4, where->gid + sizeof ipv4_prefix);
    else
        set_address(&shown, AT_IPv6, sizeof where->gid, where->gid);
    return address_to_str(scope, &shown);
}

static map_key address_key(const end_address *where)
{
    map_key key = {{where->lid}};

    memcpy(&key.words[1], where->gid, sizeof where->gid);
    return key;
}

uint32_t address_number(const connection_model *model, const end_address *where)
{
    map_key key = address_key(where);

    return GPOINTER_TO_UINT(keymap_get(model->addresses, &key));
}

uint32_t address_enter(connection_model *model, const end_address *where)
{
    map_key key = address_key(where);
    uint32_t number = address_number(model, where);

    if (!number) {
        number = ++model->address_count;
        keymap_put(model->addresses, &key, GUINT_TO_POINTER(number));
    }
    return number;
}

const char *transport_name(connection_transport transport)
{
    static const char *const names[] = {
        [TRANSPORT_RC] = "RC", [TRANSPORT_UC] = "UC", [TRANSPORT_XRC] = "XRC"};

    return names[transport];
}

connection_end *end_current(const connection_end *end)
{
    while (end->same_as)
        end = end->same_as;
    return (connection_end *)end;
}

connection *end_connection(const connection_end *end)
{
    return end_current(end)->connection;
}

connection_end *end_peer(const connection_end *end)
{
    end = end_current(end);
    return end->connection->ends[end->connection->ends[0] == end];
}

unsigned connections_count(const connection_model *model)
{
    return wmem_array_get_count(model->streams);
}

connection *connections_at(const connection_model *model, unsigned stream)
{
    return *(connection **)wmem_array_index(model->streams, stream);
}

static size_t recent_place(uint32_t own, uint32_t peer, uint32_t qpn)
{
    return shortcut_place(((uint64_t)own << 20 ^ peer) << 24 ^ qpn, RECENT_END_BITS);
}

connection_end *connections_find_numbered(const connection_model *model, uint32_t own, uint32_t qpn,
                                          uint32_t peer)
{
    const recent_end *recent = &model->recent_ends[recent_place(own, peer, qpn)];
    const connection_end *end = recent->qpn == qpn && recent->own == own && recent->peer == peer
                                    ? recent->end
                                    : keymap_get(model->ends, KEY(own, peer, qpn));

    return end ? end_current(end) : NULL;
}

connection_end *connections_find(const connection_model *model, const end_address *own,
                                 uint32_t qpn, const end_address *peer)
{
    return connections_find_numbered(model, address_number(model, own), qpn,
                                     address_number(model, peer));
}

void connections_name_end(connection_model *model, connection_end *end, uint32_t qpn)
{
    end = end_current(end);
    end->qpn = qpn;

    const end_address *peer = &end_peer(end)->address;
    if (qpn == QPN_UNKNOWN || !address_is_known(&end->address) || !address_is_known(peer))
        return;

    uint32_t own_number = address_enter(model, &end->address);
    uint32_t peer_number = address_enter(model, peer);
    keymap_put(model->ends, KEY(own_number, peer_number, qpn), end);
    model->recent_ends[recent_place(own_number, peer_number, qpn)] =
        (recent_end){own_number, peer_number, qpn, end};
}

connection_end *connections_open(connection_model *model, const end_address *own, uint32_t qpn,
                                 const end_address *peer, uint32_t frame)
{
    connection *opened = wmem_new(model->scope, connection);
    connection_end *ends = wmem_alloc_array(model->scope, connection_end, 2);

    *opened =
        (connection){connections_count(model), .ends = {&ends[0], &ends[1]}, .first_in = frame};
    ends[0] = (connection_end){opened, .address = *own};
    ends[1] = (connection_end){opened, .address = *peer, .qpn = QPN_UNKNOWN};
    wmem_array_append(model->streams, (const void *)&opened, 1);
    connections_name_end(model, &ends[0], qpn);
    return &ends[0];
}

void sent_counts_add(sent_counts *into, const sent_counts *from)
{
    if (from->packets && (!into->packets || from->first_time < into->first_time))
        into->first_time = from->first_time;
    if (!into->packets)
        into->tap = from->tap;
    into->last_time = MAX(into->last_time, from->last_time);
    into->packets += from->packets;
    into->bytes += from->bytes;
    into->new_bytes += from->new_bytes;
    into->resent += from->resent;
    into->sequence_naks += from->sequence_naks;
    into->rnr_naks += from->rnr_naks;
    into->ce += from->ce;
    into->cnp += from->cnp;
    into->bad_icrc += from->bad_icrc;
    into->round_trips += from->round_trips;
    into->round_trip_total += from->round_trip_total;
}

double sent_goodput(const sent_counts *sent)
{
    int64_t time = sent->last_time - sent->first_time;

    return time > 0 ? 8.0 * (double)sent->new_bytes * (double)SECONDS(1) / (double)time : 0;
}

int64_t sent_round_trip(const sent_counts *sent)
{
    return sent->round_trips ? (int64_t)(sent->round_trip_total / sent->round_trips) : 0;
}

static void replace_end(connection_end *old, connection_end *kept)
{
    sent_counts_add(&kept->sent, &old->sent);
    if (!address_is_known(&kept->address))
        kept->address = old->address;
    if (kept->qpn == QPN_UNKNOWN)
        kept->qpn = old->qpn;
    if (!kept->qp)
        kept->qp = old->qp;
    if (!kept->refused)
        kept->refused = old->refused;
    if (!kept->inbound)
        kept->inbound = old->inbound;
    old->same_as = kept;
}

void connections_join(connection_end *a, connection_end *b)
{
    a = end_current(a);
    b = end_current(b);
    if (a->connection == b->connection)
        return;

    connection_end *earlier = a->connection->stream < b->connection->stream ? a : b;
    connection_end *later = earlier == a ? b : a;
    connection *kept = earlier->connection, *joined = later->connection;

    replace_end(end_peer(later), earlier);
    replace_end(end_peer(earlier), later);
    kept->ends[kept->ends[0] == earlier] = later;
    later->connection = kept;
    joined->joined = true;
    if (!kept->transport)
        kept->transport = joined->transport;
    if (!kept->handshake)
        kept->handshake = joined->handshake;
    if (!kept->mtu)
        kept->mtu = joined->mtu;
    kept->established_in = MAX(kept->established_in, joined->established_in);
    kept->rejected_in = MAX(kept->rejected_in, joined->rejected_in);
    kept->disconnected_in = MAX(kept->disconnected_in, joined->disconnected_in);
}
