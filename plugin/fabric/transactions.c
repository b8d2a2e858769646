/* Pairs requests with responses. Only unanswered requests are kept, so a TID can be used again.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

/* The same request after this long is a new one. */
#define RETRY_TIME SECONDS(60)

static keymap *pending;
static transaction *finished;

void transactions_reset(void)
{
    pending = keymap_new(wmem_file_scope());
    finished = NULL;
}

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
    transaction *request = keymap_get(pending, key);
    uint64_t question = question_of(mad);

    if (!request) {
        request = wmem_new0(wmem_file_scope(), transaction);
        keymap_put(pending, key, request);
    }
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
    transaction *request = keymap_get(pending, key);

    for (int step = -1; !request && step <= 1; step += 2) {
        vantage *beside = vantage_beside(mad, step);
        if (!beside)
            continue;
        *key = key_of(mad, beside);
        request = keymap_get(pending, key);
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
        keymap_remove(pending, key);
        finished = request;
    }
    return request;
}

transaction *transaction_note(sighting *seen, vantage *place)
{
    const mad_summary *mad = seen->mad;
    map_key key = key_of(mad, place);

    wmem_free(wmem_file_scope(), finished);
    finished = NULL;

    transaction *request = mad->role == ROLE_REQUEST ? note_request(seen, place, &key)
                                                     : note_outcome(seen, place, &key);
    if (request) {
        seen->frame->first_try = request->first_frame;
        seen->frame->request_method = seen->method = request->method;
        seen->asked_state = request->asked_state;
    }
    return request;
}
