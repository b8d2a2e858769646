/* A flow's recent requests, in a table indexed by the low bits of the PSN. Each look-up is one
 * step, whatever the PSNs. The table grows while a new entry would displace one that is still of
 * use, but never beyond what the flow's own packets could fill.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "flow_steps.h"

#define FIRST_SIZE 2U
/* Nothing frees the entries of a flow whose answers are not captured. */
#define MAX_SIZE_UNANSWERED 128U
#define MAX_SIZE 16384U
/* Acknowledged requests are kept for a while, for copies and for packets that come late. */
#define HISTORY 8
#define HISTORY_AFTER_TROUBLE 256

static sent_packet *place_of(const flow *requests, uint32_t psn)
{
    return &requests->window[psn & (requests->window_size - 1)];
}

sent_packet *window_find(const flow *requests, uint32_t psn)
{
    sent_packet *entry = requests->window ? place_of(requests, psn) : NULL;

    return entry && entry->flags && entry->psn == psn ? entry : NULL;
}

static bool is_troubled(const flow *requests)
{
    return requests->nak_in || requests->resent || requests->late.count ||
           (requests->path && requests->path->copies.count);
}

static bool should_grow(const flow *requests, const sent_packet *displaced)
{
    int32_t age = psn_distance(requests->acked_to, displaced->psn);
    bool is_of_use = age < HISTORY || (age < HISTORY_AFTER_TROUBLE && is_troubled(requests));

    return is_of_use && displaced->flags &&
           requests->window_size < (requests->responses ? MAX_SIZE : MAX_SIZE_UNANSWERED) &&
           requests->window_size <= 2 * requests->requests;
}

static G_GNUC_NO_INLINE void resize(wmem_allocator_t *scope, flow *requests, uint32_t size)
{
    sent_packet *old = requests->window;
    uint32_t old_size = requests->window_size;

    requests->window = wmem_alloc0_array(scope, sent_packet, size);
    requests->window_size = size;
    for (uint32_t i = 0; i < old_size; i++) {
        if (old[i].flags)
            *place_of(requests, old[i].psn) = old[i];
    }
    wmem_free(scope, old);
}

sent_packet *window_enter(wmem_allocator_t *scope, flow *requests, uint32_t psn)
{
    sent_packet *entry = window_find(requests, psn);

    if (entry)
        return entry;
    if (!requests->window)
        resize(scope, requests, FIRST_SIZE);
    while (should_grow(requests, place_of(requests, psn)))
        resize(scope, requests, 2 * requests->window_size);
    entry = place_of(requests, psn);
    *entry = (sent_packet){.psn = psn, .flags = SENT_USED};
    return entry;
}

int flow_request_length(const flow *requests, uint32_t psn)
{
    const sent_packet *entry = window_find(requests, psn);

    return entry && entry->flags & SENT_SEEN ? entry->length : -1;
}
