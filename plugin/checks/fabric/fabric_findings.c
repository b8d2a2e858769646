/* Words the ends of the fabric's findings, and gives them their places in the verdict.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_findings.h"

bool is_fabric_finding(const finding *found)
{
    finding_topic topic = finding_kinds[found->kind].topic;

    return found->subject && topic >= TOPIC_LINKS && topic <= TOPIC_PARTITIONS;
}

bool finding_stands(const finding *found)
{
    return found && !found->withdrawn && !subject_of(found)->ended_in;
}

finding_end end_at_node(fabric_node *node)
{
    return (finding_end){node, node ? node->label : NULL, NO_PORT};
}

finding_end end_at_port(const fabric_port *port)
{
    finding_end end = end_at_node(port ? port->node : NULL);

    if (port)
        end.port = port_physical_number(port);
    return end;
}

char *finding_end_text(wmem_allocator_t *scope, const finding_end *end, end_naming naming)
{
    if (!end->node)
        return wmem_strdup(scope, "unknown node");

    const fabric_node *node = node_resolve(end->node);
    char *label = naming == NAMES_UNIQUE
                      ? node_title(scope, node)
                      : wmem_strdup(scope, naming == NAMES_THEN ? end->label : node->label);
    if (end->port == NO_PORT)
        return label;

    char *text = wmem_strdup_printf(scope, "%s port %u", label, end->port);
    wmem_free(scope, label);
    return text;
}

finding_end finding_far_end(const finding *found)
{
    const fabric_subject *subject = subject_of(found);
    const finding_end *near = &subject->ends[0];

    if (subject->ends[1].node || !near->node || subject->about == ABOUT_PAIR)
        return subject->ends[1];

    const fabric_port *port = node_find_port(node_resolve(near->node), near->port);
    return end_at_port(port ? port->peer : NULL);
}

bool finding_is_about_cable(const finding *found, const fabric_port *port)
{
    const fabric_subject *subject = subject_of(found);
    const fabric_port *peer = port->peer;

    if (subject->about != ABOUT_LINK || !peer || !subject->ends[1].node)
        return true;
    for (unsigned i = 0; i < 2; i++) {
        const finding_end *end = &subject->ends[i];

        if (node_resolve(end->node) == peer->node &&
            (end->port == peer->number || end->port == NO_PORT))
            return true;
    }
    return false;
}

char *finding_ends_text(wmem_allocator_t *scope, const finding *found, end_naming naming)
{
    const fabric_subject *subject = subject_of(found);
    finding_end far = naming != NAMES_THEN ? finding_far_end(found) : subject->ends[1];
    char *near = finding_end_text(scope, &subject->ends[0], naming);

    if (!subject->ends[0].node && wmem_array_get_count(found->places))
        return (char *)finding_place_text(scope, wmem_array_index(found->places, 0));
    if (!subject->ends[0].node && !far.node)
        return wmem_strdup(scope, "the fabric");
    if (!far.node)
        return near;
    return wmem_strconcat(scope, near, subject->about == ABOUT_PAIR ? " and " : " <-> ",
                          finding_end_text(scope, &far, naming), NULL);
}

char *fabric_finding_text(wmem_allocator_t *scope, const finding *found, end_naming naming)
{
    return wmem_strconcat(scope, finding_ends_text(scope, found, naming), ": ",
                          subject_of(found)->detail, ". ", found->advice, NULL);
}

/* A switch has one LID for all its ports, and an adapter one for each. */
static unsigned lid_at(const fabric_node *node, unsigned number)
{
    const fabric_port *port = node->type == NODE_CA ? node_find_port(node, number) : NULL;

    if (!port)
        return node_lid(node);
    return is_unicast_lid(port->reading.lid) ? port->reading.lid : 0;
}

void finding_add_end(finding *found, finding_end end)
{
    const fabric_node *node = node_resolve(end.node);

    if (node)
        finding_add_place(found,
                          &(finding_place){.name = node->identified ? node->name : node->label,
                                           .guid = node->guid,
                                           .lid = lid_at(node, end.port),
                                           .port = {end.port, end.port != NO_PORT}});
}

/* A setting or a firmware that many ports share is one cause. */
static bool is_shared_cause(finding_kind kind)
{
    return kind == FINDING_LIMITED || kind == FINDING_SPEED_NOT_ADVERTISED;
}

void verdict_take_standing(const analysis *known, verdict *result, finding_topic topic)
{
    for (unsigned i = 0; i < finding_list_count(known->findings); i++) {
        const finding *found = finding_list_at(known->findings, i);

        if (finding_kinds[found->kind].topic != topic || !is_fabric_finding(found) ||
            !finding_stands(found))
            continue;

        finding *copy = is_shared_cause(found->kind)
                            ? finding_tally(result->findings, found, found->text)
                            : finding_copy(result->findings, found);
        finding_add_end(copy, subject_of(found)->ends[0]);
        finding_add_end(copy, finding_far_end(found));
    }
}
