/* Learns which nodes do not answer, and which MADs the kernel would not send.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

/* One lost MAD is nothing: management packets have no flow control. */
#define LOST_TRIES 2
/* For a requester that never retries. */
#define LOST_REQUESTS 3
#define PATIENCE SECONDS(2)
/* More ways of being refused than a kernel has. Any beyond these are counted with the first. */
#define MAX_REFUSALS 64

/* A node may ignore an optional attribute, or a whole class other than SMPs, and be well. */
static bool must_be_answered(attribute_kind kind)
{
    return kind == ATTRIBUTE_NODE_INFO || kind == ATTRIBUTE_NODE_DESCRIPTION ||
           kind == ATTRIBUTE_PORT_INFO || kind == ATTRIBUTE_SWITCH_INFO;
}

/* The kernel tells a program of each timeout. Without one, a recording only lacks a record. */
static unsigned tries_lost(const mad_summary *mad, const transaction *request)
{
    if (mad->role == ROLE_TIMEOUT)
        return request->tries + MIN(request->kernel_retries, LOST_TRIES);
    return mad->origin.medium == SEEN_ON_WIRE ? request->tries - 1 : 0;
}

static bool is_ignoring_requests(const mad_update *update, const transaction *request)
{
    fabric_node *node = request->node;

    if (update->mad->role != ROLE_REQUEST || request->tries > 1)
        return false;
    if (!node->unanswered++) {
        node->first_asked = update->now.time;
        update->fabric->revision += node->silent;
    }
    return node->unanswered > LOST_REQUESTS &&
           update->subnet->answered.time - node->first_asked > PATIENCE &&
           (!update->asker->point->host || update->asker->point->timeouts);
}

static fabric_port *cabled_port(const transaction *request)
{
    if (request->from)
        return request->from->peer;
    return node_find_port(request->node, request->entry);
}

static void learn_known_node(const mad_update *update, transaction *request)
{
    fabric_node *node = request->node = node_resolve(request->node);
    bool ignoring = is_ignoring_requests(update, request);

    if (!ignoring && tries_lost(update->mad, request) < LOST_TRIES)
        return;
    if (!node->answered_in || node->answered_in > request->first_frame || node->silent ||
        (request->by_lid && node->lid_silent))
        return;

    fabric_port *port = cabled_port(request);
    /* Out of reach is not silent: a directed route needs a link, and a LID an Active port. */
    if (port && port->read.frame && port->reading.state < (request->from ? PORT_INIT : PORT_ACTIVE))
        return;
    if (request->by_lid) {
        node->lid_silent = true;
        change_add(update, &(fabric_change){CHANGE_LID_UNANSWERED, port, .node = node});
        return;
    }
    update->fabric->revision++;
    request->silent_node = node;
    node->silent = true;
    change_add(update, &(fabric_change){CHANGE_UNANSWERED, port, .node = node});
}

static void learn_unknown_node(const mad_update *update, transaction *request)
{
    fabric_port *port = request->from;

    if (tries_lost(update->mad, request) < LOST_TRIES || port->peer ||
        port->reading.phys_state != PHYS_LINK_UP || port->silent_behind)
        return;
    request->silent_port = port;
    port->silent_behind = true;
    change_add(update, &(fabric_change){CHANGE_UNANSWERED, .port = port});
}

void learn_silence(const mad_update *update, transaction *request)
{
    if (request->cut_off || !must_be_answered(update->mad->kind))
        return;
    if (request->node)
        learn_known_node(update, request);
    else if (request->from)
        learn_unknown_node(update, request);
}

void learn_answer(const mad_update *update, const transaction *request)
{
    if (request && request->silent_node) {
        request->silent_node->silent = false;
        change_add(update, &(fabric_change){CHANGE_ANSWERED, .node = request->silent_node});
    }
    if (request && request->silent_port) {
        request->silent_port->silent_behind = false;
        change_add(update, &(fabric_change){CHANGE_ANSWERED, .port = request->silent_port});
    }
    update->subnet->answered = update->now;
    update->asker->answered = true;

    fabric_node *node = update->node;
    if (!node)
        return;
    if (node->lid_silent)
        change_add(update, &(fabric_change){CHANGE_LID_SILENT_ANSWERED, .node = node});
    node->lid_silent &= !update->lid;
    if (!update->lid)
        node->answered_direct = update->now;
    node->answered_in = update->now.frame;
    node->unanswered = 0;
}

void learn_refusal(const mad_update *update, capture_point *point)
{
    const mad_summary *mad = update->mad;
    refused_send now = {mad->origin.refusal, mad->path != NULL,
                        .to_own_port = mad->path && !mad->header.hop_count.number};
    refused_send *known = point->refusals;
    unsigned kinds = 0;

    for (; known && ++kinds < MAX_REFUSALS; known = known->next) {
        if (known->error == now.error && known->directed == now.directed &&
            known->to_own_port == now.to_own_port)
            break;
    }
    if (!known) {
        now.asker = requester_of(update->fabric, point, mad);
        now.frames = wmem_array_new(update->fabric->scope, sizeof(uint32_t));
        now.error_name = wmem_strdup(update->fabric->scope, mad->origin.refusal_name);
        now.next = point->refusals;
        known = point->refusals = wmem_memdup(update->fabric->scope, &now, sizeof now);
    }
    wmem_array_append_one(known->frames, update->now.frame);
}
