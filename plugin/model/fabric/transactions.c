/* Pairs requests with responses. Only unanswered requests are kept, so a TID can be used again.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

#include <string.h>

/* The same request after this long is a new one. */
#define RETRY_TIME SECONDS(60)

/* The copies that a mirror port makes come within this time. No requester retries so soon. */
#define COPY_TIME (SECONDS(1) / 1000)

#define RECENT_SLOTS 64

/* Nearly every request is answered within a few frames, so it waits in a slot chosen by its TID,
 * and moves to the map only if a later request needs the slot. */
typedef struct {
    bool used;
    map_key key;
    transaction request;
} recent_slot;

/* The last answer whose TID chose this slot. */
typedef struct {
    map_key key;
    moment seen;
    unsigned copies, captured;
    uint8_t bytes[MAD_SIZE];
} recent_answer;

typedef struct transaction_table {
    recent_answer answers[RECENT_SLOTS];
    wmem_allocator_t *scope;
    recent_slot recent[RECENT_SLOTS];
    keymap *overdue;
    unsigned overdue_count;
    transaction finished; /* the one that was answered last */
} transaction_table;

void transactions_init(fabric_model *fabric)
{
    transaction_table *table = fabric->transactions = wmem_new0(fabric->scope, transaction_table);

    table->scope = fabric->scope;
    table->overdue = keymap_new(fabric->scope);
}

static recent_slot *slot_of(transaction_table *table, const map_key *key)
{
    return &table->recent[key->words[1] % RECENT_SLOTS];
}

static transaction *pending_find(transaction_table *table, const map_key *key)
{
    recent_slot *slot = slot_of(table, key);

    if (slot->used && memcmp(&slot->key, key, sizeof *key) == 0)
        return &slot->request;
    return table->overdue_count ? keymap_get(table->overdue, key) : NULL;
}

static transaction *pending_add(transaction_table *table, const map_key *key)
{
    recent_slot *slot = slot_of(table, key);

    if (slot->used) {
        keymap_put(table->overdue, &slot->key,
                   wmem_memdup(table->scope, &slot->request, sizeof slot->request));
        table->overdue_count++;
    }
    slot->used = true;
    slot->key = *key;
    slot->request.tries = 0;
    return &slot->request;
}

static transaction *pending_finish(transaction_table *table, const map_key *key,
                                   transaction *request)
{
    table->finished = *request;
    if (request == &slot_of(table, key)->request) {
        slot_of(table, key)->used = false;
    } else {
        keymap_remove(table->overdue, key);
        wmem_free(table->scope, request);
        table->overdue_count--;
    }
    return &table->finished;
}

/* The TID is the key's second word. */
static map_key key_of(const mad_summary *mad, const capture_point *point)
{
    const mad_origin *origin = &mad->origin;
    const header_values *header = &mad->header;
    /* The kernel matches by TID and class. An SMP's attribute only helps to tell two sweeps apart,
     * but a GetMulti or a redirect is answered under another one. */
    uint64_t subject = (uint64_t)point->id << 32 | header->mgmt_class.number << 16 |
                       (is_smp(mad) ? header->attr_id.number : 0);

    /* The kernel puts its own number in the upper half of a TID that a program sends. */
    if (origin->medium != SEEN_ON_WIRE && !mad_is_served(mad))
        return (map_key){
            {subject, (uint32_t)header->tid.number, origin->process * 1000003 + origin->context}};
    if (header->mgmt_class.number == CLASS_SMP_DIRECTED)
        return (map_key){{subject | 1U << 24, header->tid.number,
                          mad->route * 1000003 + header->attr_mod.number}};

    uint64_t low = MIN(origin->source_lid, origin->destination_lid);
    uint64_t high = MAX(origin->source_lid, origin->destination_lid);
    return (map_key){
        {subject | 1U << 24, header->tid.number, origin->endpoints ^ (low << 16 | high)}};
}

static uint64_t question_of(const mad_summary *mad)
{
    return (mad->route * 65537 + mad->origin.destination_lid) * 1000003 +
           (mad->header.attr_id.number << 40 | mad->header.attr_mod.number << 8 |
            mad->header.method.number);
}

static void mark_repeated(const mad_update *update, uint32_t original)
{
    fabric_model *fabric = update->fabric;

    *update->frame = *mad_frame_of(fabric, original);
    update->frame->repeated = true;
    update->frame->partner = original;
    if (!fabric->repeated_mads++)
        fabric->first_repeat = update->now.frame;
}

/* An answer that no request is waiting for, and that has just been seen, is a copy. */
static void note_answer(const mad_update *update, capture_point *point, const map_key *key)
{
    const mad_summary *mad = update->mad;
    recent_answer *last = &update->fabric->transactions->answers[key->words[1] % RECENT_SLOTS];
    unsigned compared = MIN(mad->captured, sizeof last->bytes);

    if (update->matched || !last->seen.frame || memcmp(&last->key, key, sizeof *key) != 0 ||
        last->captured != mad->captured || memcmp(last->bytes, mad->bytes, compared) != 0 ||
        llabs(update->now.time - last->seen.time) > COPY_TIME) {
        last->key = *key;
        last->seen = update->now;
        last->copies = 1;
        last->captured = mad->captured;
        memcpy(last->bytes, mad->bytes, compared);
        return;
    }
    last->copies++;
    point->copies = MAX(point->copies, last->copies);
    mark_repeated(update, last->seen.frame);
}

static transaction *note_request(mad_update *update, capture_point *point, const map_key *key)
{
    const mad_summary *mad = update->mad;
    transaction *request = pending_find(update->fabric->transactions, key);
    uint64_t question = question_of(mad);

    if (!request)
        request = pending_add(update->fabric->transactions, key);
    if (!request->tries || request->question != question ||
        mad->time - request->last_time > RETRY_TIME) {
        *request = (transaction){.first_frame = mad->frame,
                                 .question = question,
                                 .asker = requester_of(update->fabric, point, mad),
                                 .attribute = (uint16_t)mad->header.attr_id.number,
                                 .method = (uint8_t)mad->header.method.number,
                                 .port = NO_PORT};
        if (mad->kind == ATTRIBUTE_PORT_INFO && mad->values)
            request->asked_state = (uint8_t)mad->values->port.state.number;
        point->requests++;
        point->unanswered += request->method != METHOD_TRAP;
    } else if (request->copies < point->copies && mad->time - request->last_time <= COPY_TIME) {
        /* A request is taken to have as many copies as the answers here have had. */
        request->copies++;
        mark_repeated(update, request->last_frame);
        return NULL;
    }
    request->copies = 1;
    request->tries++;
    request->kernel_retries = mad->origin.retries;
    request->last_frame = mad->frame;
    request->last_time = mad->time;
    return request;
}

/* A tap may deliver each direction of a link on an interface of its own. */
static transaction *find_request(const mad_update *update, capture_point **point, map_key *key)
{
    const mad_summary *mad = update->mad;
    transaction *request = pending_find(update->fabric->transactions, key);

    for (int step = -1; !request && step <= 1; step += 2) {
        capture_point *beside = capture_point_beside(update->fabric, mad, step);
        if (!beside)
            continue;
        *key = key_of(mad, beside);
        request = pending_find(update->fabric->transactions, key);
        if (request)
            *point = beside;
    }
    return request;
}

static transaction *note_outcome(mad_update *update, capture_point *point, map_key *key)
{
    transaction *request = find_request(update, &point, key);
    bool answered = update->mad->role == ROLE_RESPONSE;

    point->responses += answered;
    point->timeouts += !answered;
    if (!request)
        return NULL;
    update->matched = true;
    update->frame->capture_point = point->id;
    update->frame->partner = request->last_frame;
    if (answered) {
        mad_frame_add(update->fabric, request->first_frame)->partner = update->mad->frame;
        point->unanswered -= request->method != METHOD_TRAP;
        request = pending_finish(update->fabric->transactions, key, request);
    }
    return request;
}

transaction *transaction_note(mad_update *update, capture_point *point)
{
    const mad_summary *mad = update->mad;
    const map_key own_key = key_of(mad, point);
    map_key key = own_key;

    transaction *request = mad->role == ROLE_REQUEST ? note_request(update, point, &key)
                                                     : note_outcome(update, point, &key);
    if (mad->role == ROLE_RESPONSE)
        note_answer(update, point, &own_key);
    if (request) {
        update->frame->first_try = request->first_frame;
        update->frame->request_attribute = request->attribute;
        update->frame->request_method = update->method = request->method;
        update->asked_state = request->asked_state;
    }
    return request;
}
