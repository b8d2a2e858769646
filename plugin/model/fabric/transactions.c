/* Pairs requests with responses. Only unanswered requests are kept, so a TID can be used again.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include <string.h>

/* The same request after this long is a new one. */
#define RETRY_TIME SECONDS(60)

#define RECENT_SLOTS 64

/* Nearly every request is answered within a few frames, so it waits in a slot chosen by its TID,
 * and moves to the map only if a later request needs the slot. */
typedef struct {
    bool used;
    map_key key;
    transaction request;
} recent_slot;

static recent_slot recent[RECENT_SLOTS];
static keymap *overdue;
static unsigned overdue_count;
static transaction finished;

void transactions_reset(void)
{
    memset(recent, 0, sizeof recent);
    overdue = keymap_new(wmem_file_scope());
    overdue_count = 0;
}

static recent_slot *slot_of(const map_key *key)
{
    return &recent[key->words[1] % RECENT_SLOTS];
}

static transaction *pending_find(const map_key *key)
{
    recent_slot *slot = slot_of(key);

    if (slot->used && memcmp(&slot->key, key, sizeof *key) == 0)
        return &slot->request;
    return overdue_count ? keymap_get(overdue, key) : NULL;
}

static transaction *pending_add(const map_key *key)
{
    recent_slot *slot = slot_of(key);

    if (slot->used) {
        keymap_put(overdue, &slot->key,
                   wmem_memdup(wmem_file_scope(), &slot->request, sizeof slot->request));
        overdue_count++;
    }
    slot->used = true;
    slot->key = *key;
    slot->request.tries = 0;
    return &slot->request;
}

static transaction *pending_finish(const map_key *key, transaction *request)
{
    finished = *request;
    if (request == &slot_of(key)->request) {
        slot_of(key)->used = false;
    } else {
        keymap_remove(overdue, key);
        wmem_free(wmem_file_scope(), request);
        overdue_count--;
    }
    return &finished;
}

/* The TID is the key's second word. */
static map_key key_of(const mad_summary *mad, const vantage *place)
{
    const mad_origin *origin = &mad->origin;
    const header_values *header = &mad->header;
    uint64_t subject =
        (uint64_t)place->id << 32 | header->mgmt_class.number << 16 | header->attr_id.number;

    /* The kernel puts its own number in the upper half of a TID that a program sends. */
    if (origin->medium != SEEN_ON_WIRE && !mad_is_served(mad))
        return (map_key){
            {subject, (uint32_t)header->tid.number, origin->process * 1000003 + origin->context}};
    if (header->mgmt_class.number == CLASS_SMP_DIRECTED)
        return (map_key){
            {subject | 1U << 24, header->tid.number,
             route_digest(mad, mad->header.hop_count.number) * 1000003 + header->attr_mod.number}};

    uint64_t low = MIN(origin->source_lid, origin->destination_lid);
    uint64_t high = MAX(origin->source_lid, origin->destination_lid);
    return (map_key){
        {subject | 1U << 24, header->tid.number, origin->endpoints ^ (low << 16 | high)}};
}

static uint64_t question_of(const mad_summary *mad)
{
    return (route_digest(mad, mad->header.hop_count.number) * 65537 + mad->origin.destination_lid) *
               1000003 +
           (mad->header.attr_mod.number << 8 | mad->header.method.number);
}

static transaction *note_request(sighting *seen, vantage *place, const map_key *key)
{
    const mad_summary *mad = seen->mad;
    transaction *request = pending_find(key);
    uint64_t question = question_of(mad);

    if (!request)
        request = pending_add(key);
    if (!request->tries || request->question != question ||
        mad->time - request->last_time > RETRY_TIME) {
        *request = (transaction){.first_frame = mad->frame,
                                 .question = question,
                                 .asker = requester_of(place, mad),
                                 .method = (uint8_t)mad->header.method.number,
                                 .port = NO_PORT};
        if (mad->kind == ATTRIBUTE_PORT_INFO && mad->values)
            request->asked_state = (uint8_t)mad->values->port.state.number;
        place->requests++;
        place->unanswered += request->method != METHOD_TRAP;
    }
    request->tries++;
    request->kernel_retries = mad->origin.retries;
    request->last_frame = mad->frame;
    request->last_time = mad->time;
    return request;
}

/* A tap may deliver each direction of a link on an interface of its own. */
static transaction *find_request(const mad_summary *mad, vantage **place, map_key *key)
{
    transaction *request = pending_find(key);

    for (int step = -1; !request && step <= 1; step += 2) {
        vantage *beside = vantage_beside(mad, step);
        if (!beside)
            continue;
        *key = key_of(mad, beside);
        request = pending_find(key);
        if (request)
            *place = beside;
    }
    return request;
}

static transaction *note_outcome(sighting *seen, vantage *place, map_key *key)
{
    transaction *request = find_request(seen->mad, &place, key);
    bool answered = seen->mad->role == ROLE_RESPONSE;

    place->responses += answered;
    place->timeouts += !answered;
    if (!request)
        return NULL;
    seen->matched = true;
    seen->frame->vantage = place->id;
    seen->frame->partner = request->last_frame;
    seen->frame->delay = seen->mad->time - request->last_time;
    if (answered) {
        frame_state_of(request->first_frame)->partner = seen->mad->frame;
        place->unanswered -= request->method != METHOD_TRAP;
        request = pending_finish(key, request);
    }
    return request;
}

transaction *transaction_note(sighting *seen, vantage *place)
{
    const mad_summary *mad = seen->mad;
    map_key key = key_of(mad, place);

    transaction *request = mad->role == ROLE_REQUEST ? note_request(seen, place, &key)
                                                     : note_outcome(seen, place, &key);
    if (request) {
        seen->frame->first_try = request->first_frame;
        seen->frame->request_method = seen->method = request->method;
        seen->asked_state = request->asked_state;
    }
    return request;
}
