/* Joins the segments of an RMPP message. epan's reassembly keeps fragments in a sorted list, which
 * takes quadratic time on the tens of thousands that a large SA table has.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "rmpp.h"

#include "learn.h"

#include <string.h>

/* A sender gives up on a transfer well within this time. */
#define TRANSFER_TIME SECONDS(60)

typedef struct {
    uint32_t frame;
    unsigned length;
    uint8_t *data; /* moves into the message when that is complete */
} stored_segment;

typedef struct rmpp_table {
    wmem_allocator_t *scope;
    keymap *messages, *segments, *arrivals;
    uint32_t last_id;
} rmpp_table;

void rmpp_init(fabric_model *fabric)
{
    wmem_allocator_t *scope = fabric->scope;

    fabric->rmpp = wmem_new(scope, rmpp_table);
    *fabric->rmpp = (rmpp_table){scope, keymap_new(scope), keymap_new(scope), keymap_new(scope), 0};
}

static bool starts_afresh(rmpp_table *table, const rmpp_message *message, const mad_summary *mad,
                          const mad_frame *frame, const rmpp_segment *segment)
{
    const stored_segment *old = keymap_get(table->segments, KEY(message->id, segment->number));
    bool answers_new_request = mad->role == ROLE_RESPONSE && frame->partner && !frame->repeated;

    if (answers_new_request || mad->time - message->latest_time > TRANSFER_TIME)
        return true;
    return old &&
           (old->length != segment->length || memcmp(old->data, segment->data, old->length) != 0);
}

static rmpp_message *message_of(rmpp_table *table, const mad_summary *mad, const mad_frame *frame,
                                const rmpp_segment *segment)
{
    const mad_origin *origin = &mad->origin;
    const map_key *key = KEY((uint64_t)frame->capture_point << 32 |
                                 mad->header.method.number << 16 | mad->header.attr_id.number,
                             mad->header.tid.number,
                             origin->endpoints ^ origin->process ^
                                 ((uint64_t)origin->source_lid << 16 | origin->destination_lid));
    rmpp_message *message = keymap_get(table->messages, key);

    if (!message || starts_afresh(table, message, mad, frame, segment)) {
        message = wmem_new0(table->scope, rmpp_message);
        message->id = ++table->last_id;
        keymap_put(table->messages, key, message);
    }
    return message;
}

static void complete(rmpp_table *table, rmpp_message *message, uint32_t frame)
{
    uint8_t *data = wmem_alloc(table->scope, (size_t)message->last * RMPP_SEGMENT_DATA);

    for (uint32_t number = 1; number <= message->last; number++) {
        stored_segment *part = keymap_get(table->segments, KEY(message->id, number));

        memcpy(data + message->length, part->data, part->length);
        wmem_free(table->scope, part->data);
        part->data = data + message->length;
        message->length += part->length;
    }
    message->data = data;
    message->completed_in = frame;
}

void rmpp_note(const mad_update *update, const rmpp_segment *segment)
{
    rmpp_table *table = update->fabric->rmpp;
    const mad_summary *mad = update->mad;
    mad_frame *frame = update->frame;
    rmpp_message *message = message_of(table, mad, frame, segment);
    const map_key *key = KEY(message->id, segment->number);
    stored_segment *part = keymap_get(table->segments, key);
    rmpp_arrival *arrival = wmem_new0(table->scope, rmpp_arrival);

    arrival->message = message;
    keymap_put(table->arrivals, KEY(mad->frame), arrival);
    if (frame->first_try)
        message->transaction = frame->first_try;
    frame->first_try = message->transaction;
    message->latest_frame = mad->frame;
    message->latest_time = mad->time;
    if (part) {
        arrival->repeats = part->frame;
        return;
    }

    part = wmem_new(table->scope, stored_segment);
    *part =
        (stored_segment){mad->frame, segment->length, wmem_alloc(table->scope, RMPP_SEGMENT_DATA)};
    memcpy(part->data, segment->data, segment->length);
    keymap_put(table->segments, key, part);
    if (segment->number > message->highest) {
        arrival->skipped = segment->number - message->highest - 1;
        message->highest = segment->number;
    }
    if (segment->last)
        message->last = segment->number;
    message->received++;
    if (!message->data && message->received == message->last && message->highest == message->last)
        complete(table, message, mad->frame);
}

const rmpp_arrival *rmpp_arrival_of(const fabric_model *fabric, uint32_t frame)
{
    return keymap_get(fabric->rmpp->arrivals, KEY(frame));
}
