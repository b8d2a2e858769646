/* Learns which nodes do not answer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "learn.h"

/* One lost MAD is nothing: management packets have no flow control. */
#define LOST_TRIES 2
/* For a requester that never retries. */
#define LOST_REQUESTS 3
#define PATIENCE SECONDS(2)

/* A node may ignore an optional attribute, and be well. */
static bool must_be_answered(attribute_kind kind)
{
    return kind == ATTRIBUTE_NODE_INFO || kind == ATTRIBUTE_NODE_DESCRIPTION ||
           kind == ATTRIBUTE_PORT_INFO || kind == ATTRIBUTE_SWITCH_INFO ||
           kind == ATTRIBUTE_COUNTERS || kind == ATTRIBUTE_PERF_CLASS_INFO;
}

static unsigned tries_lost(const mad_summary *mad, const transaction *request)
{
    if (mad->role == ROLE_TIMEOUT)
        return request->tries + MIN(request->kernel_retries, LOST_TRIES);
    return request->tries - 1;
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
           update->subnet->answered.time - node->first_asked > PATIENCE;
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
    if (!node->answered_in || node->answered_in > request->first_frame || node->silent)
        return;

    fabric_port *port = cabled_port(request);
    /* Out of reach is not silent: a directed route needs a link, and a LID an Active port. */
    if (port && port->read.frame && port->reading.state < (request->from ? PORT_INIT : PORT_ACTIVE))
        return;
    update->fabric->revision++;
    request->showed_silence = node->silent = true;
    change_add(update, &(fabric_change){CHANGE_UNANSWERED, port, .node = node});
}

static void learn_unknown_node(const mad_update *update, transaction *request)
{
    fabric_port *port = request->from;

    if (tries_lost(update->mad, request) < LOST_TRIES || port->peer ||
        port->reading.phys_state != PHYS_LINK_UP || port->silent_behind)
        return;
    request->showed_silence = port->silent_behind = true;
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
    if (request && request->showed_silence) {
        if (request->node)
            request->node->silent = false;
        else
            request->from->silent_behind = false;
        change_add(update, &(fabric_change){CHANGE_ANSWERED, request->from, .node = request->node});
    }
    update->subnet->answered = update->now;
    if (update->node) {
        update->node->answered_in = update->now.frame;
        update->node->unanswered = 0;
    }
}
