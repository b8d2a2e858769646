/* Finds nodes that do not answer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "model/fabric/learn.h"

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

static bool is_ignoring_requests(const sighting *seen, const transaction *request)
{
    fabric_node *node = request->node;

    if (seen->mad->role != ROLE_REQUEST || request->tries > 1)
        return false;
    if (!node->unanswered++) {
        node->first_asked = seen->now.time;
        fabric.revision += node->silence != NULL;
    }
    return node->unanswered > LOST_REQUESTS &&
           seen->view->answered.time - node->first_asked > PATIENCE;
}

static fabric_port *cabled_port(const transaction *request)
{
    if (request->from)
        return request->from->peer;
    return node_find_port(request->node, request->entry);
}

static void check_known_node(const sighting *seen, transaction *request)
{
    fabric_node *node = request->node = node_resolve(request->node);
    bool ignoring = is_ignoring_requests(seen, request);

    if (!ignoring && tries_lost(seen->mad, request) < LOST_TRIES)
        return;
    if (!node->answered_in || node->answered_in > request->first_frame ||
        (node->silence && finding_stands(node->silence)))
        return;

    const fabric_port *port = cabled_port(request);
    /* Out of reach is not silent: a directed route needs a link, and a LID an Active port. */
    if (port && port->read.frame && port->reading.state < (request->from ? PORT_INIT : PORT_ACTIVE))
        return;
    fabric.revision++;
    request->silence = node->silence =
        finding_add(seen, FINDING_UNRESPONSIVE, port ? end_at_port(port) : end_at_node(node),
                    end_at_port(port ? port->peer : NULL), DETAIL("the node stopped answering"));
}

static void check_unknown_node(const sighting *seen, transaction *request)
{
    fabric_port *port = request->from;

    if (tries_lost(seen->mad, request) < LOST_TRIES || port->peer ||
        port->reading.phys_state != PHYS_LINK_UP || finding_on_link(port, FINDING_UNRESPONSIVE))
        return;
    fabric_finding_raise(seen, FINDING_UNRESPONSIVE, port, NULL,
                         DETAIL("the link is up, but the node behind this port does not answer"));
    request->silence = port->open[FINDING_UNRESPONSIVE];
}

void check_silence(const sighting *seen, transaction *request)
{
    if (request->cut_off || !must_be_answered(seen->mad->kind))
        return;
    if (request->node)
        check_known_node(seen, request);
    else if (request->from)
        check_unknown_node(seen, request);
}

void note_answer(const sighting *seen, const transaction *request)
{
    if (request)
        finding_withdraw(seen, request->silence);
    seen->view->answered = seen->now;
    if (seen->node) {
        seen->node->answered_in = seen->now.frame;
        seen->node->unanswered = 0;
    }
}
