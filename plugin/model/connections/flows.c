/* Takes each packet to its path and its flow, and keeps what was found for later passes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

#include <string.h>

#define NOTES_IN_PAGE 128U
/* In the key of the path that any tap saw first. */
#define ANY_TAP UINT64_MAX

flow_model *flow_model_new(wmem_allocator_t *scope, connection_model *connections,
                           unsigned max_streams)
{
    flow_model *model = wmem_new(scope, flow_model);

    *model = (flow_model){scope,
                          connections,
                          max_streams,
                          .taps_by_interface = keymap_new(scope),
                          .paths_by_key = keymap_new(scope),
                          .unanswered = keymap_new(scope),
                          .taps = wmem_array_new(scope, sizeof(wire_tap *)),
                          .paths = wmem_array_new(scope, sizeof(wire_path *)),
                          .note_pages = wmem_array_new(scope, sizeof(packet_note *))};
    return model;
}

/* Notes are in pages by frame number, so that other traffic costs next to nothing. */
static packet_note *enter_note(flow_model *model, uint32_t frame)
{
    const packet_note *none = NULL;

    if (model->open_page && model->open_page_number == frame / NOTES_IN_PAGE)
        return &model->open_page[frame % NOTES_IN_PAGE];
    while (wmem_array_get_count(model->note_pages) <= frame / NOTES_IN_PAGE)
        wmem_array_append(model->note_pages, (const void *)&none, 1);

    packet_note **page = wmem_array_index(model->note_pages, frame / NOTES_IN_PAGE);
    if (!*page)
        *page = wmem_alloc0_array(model->scope, packet_note, NOTES_IN_PAGE);
    model->open_page = *page;
    model->open_page_number = frame / NOTES_IN_PAGE;
    return &(*page)[frame % NOTES_IN_PAGE];
}

const packet_note *flows_note_of(const flow_model *model, uint32_t frame)
{
    static const packet_note nothing;
    const packet_note *page = NULL;

    wmem_array_try_index(model->note_pages, frame / NOTES_IN_PAGE, (void *)&page);
    return page ? &page[frame % NOTES_IN_PAGE] : &nothing;
}

wire_tap *flows_enter_tap(flow_model *model, uint32_t interface, int64_t time)
{
    wire_tap *tap = keymap_get(model->taps_by_interface, KEY(interface));

    if (!tap) {
        tap = wmem_new(model->scope, wire_tap);
        *tap = (wire_tap){interface, time, time};
        keymap_put(model->taps_by_interface, KEY(interface), tap);
        wmem_array_append(model->taps, (const void *)&tap, 1);
    }
    tap->last_time = MAX(tap->last_time, time);
    return tap;
}

static end_address address_in(const packet_summary *packet, const uint8_t *bytes, uint16_t lid)
{
    if (packet->carrier == CARRIER_INFINIBAND)
        return (end_address){.lid = lid};
    return packet->carrier == CARRIER_ROCE_IPV4 ? address_of_ipv4(bytes) : address_of_gid(bytes);
}

static wire_path *new_path(flow_model *model, const end_address *from, const end_address *to,
                           const packet_summary *packet)
{
    wire_path *path = wmem_new(model->scope, wire_path);

    *path = (wire_path){*from,
                        *to,
                        address_enter(model->connections, from),
                        address_enter(model->connections, to),
                        flows_enter_tap(model, packet->tap, packet->time),
                        .is_roce_v2 = is_roce_v2(packet)};
    keymap_put(model->paths_by_key, KEY(path->from_number, path->to_number, packet->tap), path);
    if (!keymap_get(model->paths_by_key, KEY(path->from_number, path->to_number, ANY_TAP)))
        keymap_put(model->paths_by_key, KEY(path->from_number, path->to_number, ANY_TAP), path);
    wmem_array_append(model->paths, (const void *)&path, 1);
    return path;
}

static G_GNUC_NO_INLINE wire_path *find_path(flow_model *model, const packet_summary *packet)
{
    end_address from = address_in(packet, packet->source, packet->source_lid);
    end_address to = address_in(packet, packet->destination, packet->destination_lid);
    wire_path *path =
        keymap_get(model->paths_by_key, KEY(address_number(model->connections, &from),
                                            address_number(model->connections, &to), packet->tap));

    if (path || wmem_array_get_count(model->paths) >= model->max_streams)
        return path;
    return new_path(model, &from, &to, packet);
}

/* The last four bytes of an address, which differ the most. */
static uint32_t address_tail(const packet_summary *packet, const uint8_t *bytes, uint16_t lid)
{
    uint32_t tail = lid;

    if (packet->carrier != CARRIER_INFINIBAND)
        memcpy(&tail, bytes + (packet->carrier == CARRIER_ROCE_IPV4 ? 0 : GID_SIZE - sizeof tail),
               sizeof tail);
    return tail;
}

/* Finding a path takes three look-ups, so recent ones are kept in a table that takes one step. */
wire_path *flows_enter_path(flow_model *model, const packet_summary *packet)
{
    uint64_t tails = (uint64_t)address_tail(packet, packet->source, packet->source_lid) << 32 |
                     address_tail(packet, packet->destination, packet->destination_lid);
    recent_path *recent =
        &model->recent_paths[shortcut_place(tails + packet->tap, RECENT_PATH_BITS)];
    wire_path *path = recent->path;
    bool tails_are_whole =
        packet->carrier == CARRIER_INFINIBAND || packet->carrier == CARRIER_ROCE_IPV4;

    if (!path || recent->tails != tails || recent->carrier != packet->carrier ||
        path->tap->interface != packet->tap ||
        (!tails_are_whole && (memcmp(path->from.gid, packet->source, GID_SIZE) != 0 ||
                              memcmp(path->to.gid, packet->destination, GID_SIZE) != 0))) {
        path = find_path(model, packet);
        *recent = (recent_path){path, tails, packet->carrier};
    }
    if (!path)
        return NULL;
    path->tap->last_time = MAX(path->tap->last_time, packet->time);
    path->packets++;
    path->last_in = packet->frame;
    return path;
}

const wire_path *flows_reverse_path(const flow_model *model, const wire_path *path)
{
    const wire_path *back = keymap_get(
        model->paths_by_key, KEY(path->to_number, path->from_number, path->tap->interface));

    return back ? back
                : keymap_get(model->paths_by_key, KEY(path->to_number, path->from_number, ANY_TAP));
}

/* A wrong ICRC means damage only if this tap shows right ones too. Some show none. */
static bool check_integrity(const flow_step *step)
{
    if (step->packet->icrc == ICRC_GOOD) {
        step->note->marks |= MARK_GOOD_ICRC;
        step->path->good_icrcs++;
    } else if (step->packet->icrc == ICRC_BAD) {
        step->note->marks |= MARK_BAD_ICRC;
        count_event(&step->path->bad_icrcs, step->packet->frame);
        return step->path->good_icrcs == 0;
    }
    return true;
}

/* Its receiver drops a damaged packet, and any of its fields may be wrong, so it moves nothing. */
static void note_damage(flow_step *step)
{
    const packet_summary *packet = step->packet;
    const connection_end *end = find_addressee(step);

    step->note->end = end;
    if (!end)
        return;

    flow *requests =
        flow_at_tap(packet->traits & IS_RESPONSE ? end_peer(end) : end, step->path->tap);
    if (!requests)
        return;
    if (!requests->damaged.count)
        requests->damaged_answers = packet->traits & IS_RESPONSE;
    count_event(&requests->damaged, packet->frame);

    uint32_t psn = psn_unwrap(requests, packet->psn);
    if (psn_distance(psn, requests->acked_to) >= 0 &&
        psn_distance(requests->next_psn + 1, psn) >= 0)
        window_enter(step->model->scope, requests, psn)->flags |= SENT_DAMAGED;
}

static void follow(flow_step *step)
{
    const packet_summary *packet = step->packet;
    transport_service service = OPCODE_SERVICE(packet->opcode);

    if (service == SERVICE_CNP) {
        count_event(&step->path->notifications, packet->frame);
        step->note->end = find_addressee(step);
    } else if (!packet->traits || service == SERVICE_UD) {
        step->path->unjudged++;
    } else if (packet->traits & IS_REQUEST) {
        if (find_request_flow(step))
            follow_request(step);
    } else if (find_response_flow(step)) {
        follow_response(step);
    }
}

static void count_mark(const flow_step *step)
{
    if (!step->packet->congested)
        return;
    count_event(&step->path->marked, step->packet->frame);
    step->path->traffic_class = step->packet->traffic_class;
}

static void count_sent(const flow_step *step)
{
    const packet_summary *packet = step->packet;
    sent_counts *sent = &end_peer(step->note->end)->sent;
    uint32_t marks = step->note->marks;

    if (!sent->packets) {
        sent->tap = packet->tap;
        sent->first_time = packet->time;
    } else if (sent->tap != packet->tap) {
        return;
    }
    sent->last_time = packet->time;
    sent->packets++;
    sent->bytes += packet->payload_length;
    sent->new_bytes += marks & MARK_NEW_DATA ? packet->payload_length : 0;
    if (marks & MARK_RETRANSMISSION)
        sent->resent++;
    if (packet->has_syndrome && step->flow) {
        sent->sequence_naks += packet->syndrome == NAK_SEQUENCE;
        sent->rnr_naks += SYNDROME_IS_RNR(packet->syndrome);
    }
    if (packet->congested)
        sent->ce++;
    if (OPCODE_SERVICE(packet->opcode) == SERVICE_CNP)
        sent->cnp++;
    if (marks & MARK_BAD_ICRC)
        sent->bad_icrc++;
}

const packet_note *flows_note_packet(flow_model *model, const frame_log *frames,
                                     const packet_summary *packet)
{
    flow_step step = {model, frames, packet, flows_enter_path(model, packet),
                      .note = enter_note(model, packet->frame)};

    count_event(&model->packets, packet->frame);
    if (!step.path)
        step.note->marks |= MARK_OVER_LIMIT;
    else if (check_integrity(&step))
        follow(&step);
    else
        note_damage(&step);

    if (!step.path || step.note->marks & MARK_OVER_LIMIT) {
        count_event(&model->over_limit, packet->frame);
    } else if (step.note->marks & MARK_COPY) {
        count_event(&step.path->copies, packet->frame);
    } else {
        count_mark(&step);
        if (step.note->end)
            count_sent(&step);
    }
    return step.note;
}
