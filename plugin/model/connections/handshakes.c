/* Follows CM's handshakes, and opens and pairs the connections that they make.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "handshakes.h"

#include "abi/infiniband.h"

#include <epan/to_str.h>

/* No CM waits less for an answer, so a message that comes again sooner is a copy. */
#define MIN_RETRY_TIME (SECONDS(1) / 100)

typedef struct {
    handshake_model *model;
    flow_model *flows;
    const frame_log *frames;
    const mad_summary *mad;
    const cm_values *values;
    handshake *exchange;
    cm_note note;
} cm_step;

handshake_model *handshake_model_new(wmem_allocator_t *scope)
{
    handshake_model *model = wmem_new(scope, handshake_model);

    *model = (handshake_model){scope, keymap_new(scope), keymap_new(scope),
                               wmem_array_new(scope, sizeof(handshake *))};
    return model;
}

const cm_note *handshakes_note_of(const handshake_model *model, uint32_t frame)
{
    return keymap_get(model->notes, KEY(frame));
}

/* A handshake is known by the active side's ID and both addresses. A recording shows no address of
 * its own host, so there the ID, which Linux draws at random, must do. */
static map_key key_of(const mad_summary *mad, uint64_t active_id, bool from_active, bool is_lookup)
{
    const wire_path *path = mad->origin.path;
    map_key key = {{active_id << 1 | is_lookup}};

    if (path) {
        key.words[1] = from_active ? path->from_number : path->to_number;
        key.words[2] = from_active ? path->to_number : path->from_number;
    }
    return key;
}

static bool find(cm_step *step, const field_value *active_id, bool from_active, bool is_lookup)
{
    map_key key = key_of(step->mad, active_id->number, from_active, is_lookup);

    step->exchange = active_id->seen ? keymap_get(step->model->by_id, &key) : NULL;
    step->note.from_active = from_active;
    return step->exchange != NULL;
}

/* Either side may send a REJ, an MRA or a DREQ. */
static bool find_from_either(cm_step *step)
{
    return find(step, &step->values->remote_id, false, false) ||
           find(step, &step->values->local_id, true, false);
}

static void attempt(cm_step *step, cm_attempts *attempts)
{
    const mad_summary *mad = step->mad;
    bool is_same_source = mad->origin.interface == step->exchange->interface &&
                          g_strcmp0(mad->origin.host, step->exchange->host) == 0;

    if (!attempts->first_in) {
        attempts->first_in = attempts->last_in = mad->frame;
        attempts->medium = mad->origin.medium;
    } else if (is_same_source && mad->origin.medium == attempts->medium &&
               mad->time - frame_log_time(step->frames, attempts->last_in) >= MIN_RETRY_TIME) {
        attempts->retries++;
        attempts->last_in = mad->frame;
        step->note.repeats = attempts->first_in;
    }
}

static const char *socket_text(wmem_allocator_t *scope, const field_value *ip, unsigned port)
{
    bool is_ipv4 = ip->length == 4;
    char text[WS_INET6_ADDRSTRLEN];
    address where;

    if (!ip->seen)
        return NULL;
    set_address(&where, is_ipv4 ? AT_IPv4 : AT_IPv6, (int)ip->length, ip->bytes);
    address_to_str_buf(&where, text, sizeof text);
    return wmem_strdup_printf(scope, is_ipv4 ? "%s:%u" : "[%s]:%u", text, port);
}

/* RoCE has no LIDs, and puts 0 or the permissive LID in their place. */
static end_address address_in_path(const field_value *lid, const field_value *gid)
{
    if (is_unicast_lid(lid->number))
        return (end_address){.lid = (uint16_t)lid->number};
    return gid->seen ? address_of_gid(gid->bytes) : (end_address){0};
}

/* Recorded calls may have made the end already. One with packets, or with another handshake,
 * belongs to an earlier connection that had the same QP number. */
static connection_end *find_fresh_end(const cm_step *step, const end_address *own,
                                      const end_address *peer)
{
    connection_end *end =
        connections_find(step->flows->connections, own, (uint32_t)step->values->qpn.number, peer);

    if (end && end->connection->handshake)
        return end->connection->handshake->active_id == step->exchange->active_id &&
                       !end->connection->disconnected_in
                   ? end
                   : NULL;
    return end && !end->inbound && !end_peer(end)->inbound ? end : NULL;
}

static void open_connection(const cm_step *step)
{
    static const connection_transport transports[] = {[CM_TRANSPORT_RC] = TRANSPORT_RC,
                                                      [CM_TRANSPORT_UC] = TRANSPORT_UC,
                                                      [CM_TRANSPORT_EXTENDED] = TRANSPORT_XRC};
    handshake *exchange = step->exchange;
    const cm_values *values = step->values;

    exchange->end = find_fresh_end(step, &exchange->active, &exchange->passive);
    if (!exchange->end)
        exchange->end =
            connections_open(step->flows->connections, &exchange->active,
                             (uint32_t)values->qpn.number, &exchange->passive, step->mad->frame);

    connection *opened = exchange->end->connection;
    opened->handshake = exchange;
    opened->mtu = ib_mtu_bytes(values->mtu.number);
    if (!opened->transport && values->transport.seen)
        opened->transport = transports[values->transport.number];
}

static void begin(cm_step *step, bool is_lookup)
{
    const cm_values *values = step->values;
    const mad_origin *origin = &step->mad->origin;
    wmem_allocator_t *scope = step->model->scope;
    handshake *exchange = step->exchange = wmem_new(scope, handshake);
    map_key key = key_of(step->mad, values->local_id.number, true, is_lookup);

    *exchange = (handshake){
        .is_lookup = is_lookup,
        .host = origin->host ? wmem_strdup(scope, origin->host) : NULL,
        .interface = origin->interface,
        .active = origin->path ? origin->path->from
                               : address_in_path(&values->path.local_lid, &values->path.local_gid),
        .passive = origin->path
                       ? origin->path->to
                       : address_in_path(&values->path.remote_lid, &values->path.remote_gid),
        .active_id = (uint32_t)values->local_id.number,
        .service_id = values->service_id.number,
        .client = socket_text(scope, &values->source_ip, (unsigned)values->source_port.number),
        .server =
            socket_text(scope, &values->destination_ip, SERVICE_PORT(values->service_id.number)),
    };
    keymap_put(step->model->by_id, &key, exchange);
    wmem_array_append(step->model->all, (const void *)&exchange, 1);
    if (!is_lookup && values->qpn.seen)
        open_connection(step);
}

/* An ID may be used again once its handshake is over. A second tap may show the old request that
 * late, so only the first tap can begin a new one. */
static bool is_id_reused(const cm_step *step)
{
    const handshake *old = step->exchange;

    if (step->mad->origin.interface != old->interface)
        return false;
    return old->disconnect.first_in || old->service_id != step->values->service_id.number ||
           (old->end && end_current(old->end)->qpn != step->values->qpn.number);
}

static void note_request(cm_step *step, bool is_lookup)
{
    if (!find(step, &step->values->local_id, true, is_lookup) || is_id_reused(step)) {
        step->exchange = NULL;
        if (MAX(wmem_array_get_count(step->model->all),
                connections_count(step->flows->connections)) >= step->flows->max_streams) {
            count_event(&step->flows->over_limit, step->mad->frame);
            return;
        }
        begin(step, is_lookup);
    }
    attempt(step, &step->exchange->request);
}

static void note_reply(cm_step *step)
{
    handshake *exchange = step->exchange;

    if (!exchange->reply.first_in && exchange->end && step->values->qpn.seen) {
        connection_end *passive = find_fresh_end(step, &exchange->passive, &exchange->active);

        if (passive && end_peer(exchange->end)->qpn == QPN_UNKNOWN)
            connections_join(exchange->end, passive);
        else
            connections_name_end(step->flows->connections, end_peer(exchange->end),
                                 (uint32_t)step->values->qpn.number);
    }
    attempt(step, &exchange->reply);
    step->note.answers = exchange->request.first_in;
}

static void keep_first(uint32_t *frame, uint32_t now)
{
    if (!*frame)
        *frame = now;
}

static void note_rejection(cm_step *step)
{
    handshake *exchange = step->exchange;
    const cm_values *values = step->values;

    step->note.answers =
        step->note.from_active ? exchange->reply.first_in : exchange->request.first_in;
    if (exchange->rejected_in || exchange->ready_in || !values->reason.seen)
        return;
    exchange->rejected_in = step->mad->frame;
    exchange->reason = (uint16_t)values->reason.number;
    exchange->rejected_by_active = step->note.from_active;
    if (values->private_data.seen)
        memcpy(exchange->reject_data, values->private_data.bytes, sizeof exchange->reject_data);
}

static void follow(cm_step *step, cm_message message)
{
    const cm_values *values = step->values;
    uint32_t frame = step->mad->frame;

    if (message == CM_REQ || message == CM_SIDR_REQ) {
        note_request(step, message == CM_SIDR_REQ);
    } else if (message == CM_SIDR_REP) {
        if (!find(step, &values->local_id, false, true))
            return;
        if (values->reason.seen && values->reason.number == LOOKUP_SUCCESS)
            keep_first(&step->exchange->ready_in, frame);
        note_rejection(step);
    } else if (!find_from_either(step)) {
        return;
    } else if (message == CM_REP) {
        note_reply(step);
    } else if (message == CM_REJ) {
        note_rejection(step);
    } else if (message == CM_MRA) {
        keep_first(&step->exchange->delayed_in, frame);
        step->note.answers = step->note.from_active ? step->exchange->reply.first_in
                                                    : step->exchange->request.first_in;
    } else if (message == CM_RTU) {
        keep_first(&step->exchange->ready_in, frame);
        step->note.answers = step->exchange->reply.first_in;
    } else if (message == CM_DREQ && (!step->exchange->disconnect.first_in ||
                                      step->exchange->parted_by_active == step->note.from_active)) {
        step->exchange->parted_by_active = step->note.from_active;
        attempt(step, &step->exchange->disconnect);
    } else if (message == CM_DREP && step->exchange->parted_by_active != step->note.from_active) {
        step->note.answers = step->exchange->disconnect.first_in;
    }
}

void handshakes_note(handshake_model *model, flow_model *flows, const frame_log *frames,
                     const mad_summary *mad, const cm_values *values)
{
    cm_step step = {model, flows, frames, mad, .values = values};

    if (!values->local_id.seen || mad->origin.refusal || mad->origin.timed_out)
        return;
    follow(&step, (cm_message)mad->header.attr_id.number);
    if (!step.exchange)
        return;
    if (step.exchange->end) {
        connection *both = end_connection(step.exchange->end);

        both->established_in = step.exchange->ready_in;
        both->rejected_in = step.exchange->rejected_in;
        both->disconnected_in = step.exchange->disconnect.first_in;
    }
    step.note.exchange = step.exchange;
    keymap_put(model->notes, KEY(mad->frame),
               wmem_memdup(model->scope, &step.note, sizeof step.note));
}
