/* Makes, ends and words findings.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "model/fabric/learn.h"

#include <string.h>

#define LINK " <-> "

const finding_type finding_types[FABRIC_FINDING_KINDS] = {
    [FINDING_DUPLICATE_GUID] = {"duplicate_guid", " and ",
                                "Burn a new GUID into one of the two devices."},
    [FINDING_DUPLICATE_LID] = {"duplicate_lid", " and ",
                               "Check for a second subnet manager or a stale guid2lid file."},
    [FINDING_MULTIPLE_MASTERS] = {"multiple_masters", " and ",
                                  "Stop one of them, or check that their SM_Keys match."},
    [FINDING_UNRESPONSIVE] = {"unresponsive", LINK,
                              "Check the node's power, driver and cable, and the M_Key."},
    [FINDING_DOWN] = {"down", LINK, "Check the cable, and whether either end was restarted."},
    [FINDING_STUCK] = {"stuck", LINK, "Check that a subnet manager runs, and read its log."},
    [FINDING_DEGRADED] = {"degraded", LINK, "Reseat or replace the cable."},
    [FINDING_MTU_MISMATCH] = {"mtu_mismatch", LINK,
                              "Have the subnet manager sweep again, and read its log."},
    [FINDING_CHANGED] = {"changed", LINK, "The link retrained: check the cable and its counters."},
    [FINDING_RISING] = {"rising", LINK,
                        "For symbol, receive or link errors check the cable; for discards, "
                        "congestion and routing."},
    [FINDING_SATURATED] = {"saturated", LINK, "Reset the counters and read them again."},
    [FINDING_LIMITED] = {"limited", LINK,
                         "Check the enabled speeds and widths at both ends (ibportstate)."},
    [FINDING_SPEED_NOT_ADVERTISED] = {"speed_not_advertised", LINK,
                                      "Update the firmware: programs may see the lower speed."},
};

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

fabric_finding *finding_add(const sighting *seen, fabric_finding_kind kind, finding_end first,
                            finding_end second, char *detail)
{
    fabric_finding *found = wmem_new(wmem_file_scope(), fabric_finding);

    *found = (fabric_finding){.kind = kind,
                              .frame = seen->now.frame,
                              .borrower = seen->asker->view ? NULL : seen->asker,
                              .asker = seen->asker,
                              .ends = {first, second},
                              .detail = detail,
                              .next_in_frame = seen->frame->findings};
    seen->frame->findings = found;
    wmem_array_append(fabric.findings, (const void *)&found, 1);
    return found;
}

static fabric_finding *standing(const fabric_port *port, fabric_finding_kind kind)
{
    fabric_finding *found = port ? port->open[kind] : NULL;

    return found && finding_stands(found) ? found : NULL;
}

fabric_finding *finding_on_link(const fabric_port *port, fabric_finding_kind kind)
{
    fabric_finding *found = standing(port, kind);

    return found ? found : standing(port->peer, kind);
}

/* These are about one end, though they name both. */
static bool is_one_sided(fabric_finding_kind kind)
{
    return kind == FINDING_RISING || kind == FINDING_SATURATED ||
           kind == FINDING_SPEED_NOT_ADVERTISED;
}

void fabric_finding_raise(const sighting *seen, fabric_finding_kind kind, fabric_port *port,
                          fabric_port *other, char *detail)
{
    fabric_port *sharer = is_one_sided(kind) ? NULL : other;
    fabric_finding *old = standing(port, kind) ? standing(port, kind) : standing(sharer, kind);

    if (old && strcmp(old->detail, detail) == 0) {
        wmem_free(wmem_file_scope(), detail);
        port->open[kind] = old;
    } else {
        finding_end_here(seen, old);
        port->open[kind] = finding_add(seen, kind, end_at_port(port), end_at_port(other), detail);
    }
    if (sharer)
        sharer->open[kind] = port->open[kind];
}

void finding_end_here(const sighting *seen, fabric_finding *found)
{
    if (found && !found->ended_in)
        found->ended_in = seen->now.frame;
}

void finding_withdraw(const sighting *seen, fabric_finding *found)
{
    if (found && !found->ended_in) {
        found->ended_in = seen->now.frame;
        found->mistaken = true;
    }
}

bool finding_is_mistaken(const fabric_finding *found)
{
    return found->mistaken || (found->borrower && found->borrower->doubtful) ||
           (found->asker && found->kind == FINDING_STUCK && found->asker->is_manager);
}

bool finding_stands(const fabric_finding *found)
{
    return !found->ended_in && !finding_is_mistaken(found);
}

char *finding_end_text(wmem_allocator_t *scope, const finding_end *end, bool latest)
{
    if (!end->node)
        return wmem_strdup(scope, "unknown node");

    const char *label = latest ? node_resolve(end->node)->label : end->label;
    if (end->port == NO_PORT)
        return wmem_strdup(scope, label);
    return wmem_strdup_printf(scope, "%s port %u", label, end->port);
}

finding_end finding_far_end(const fabric_finding *found)
{
    const finding_end *near = &found->ends[0];

    if (found->ends[1].node || !near->node || strcmp(finding_types[found->kind].joiner, LINK) != 0)
        return found->ends[1];

    const fabric_port *port = node_find_port(node_resolve(near->node), near->port);
    return end_at_port(port ? port->peer : NULL);
}

char *fabric_finding_place(wmem_allocator_t *scope, const fabric_finding *found, bool latest)
{
    finding_end far = latest ? finding_far_end(found) : found->ends[1];
    char *near = finding_end_text(scope, &found->ends[0], latest);

    if (!far.node)
        return near;
    return wmem_strconcat(scope, near, finding_types[found->kind].joiner,
                          finding_end_text(scope, &far, latest), NULL);
}

char *finding_text(wmem_allocator_t *scope, const fabric_finding *found, bool latest)
{
    return wmem_strconcat(scope, fabric_finding_place(scope, found, latest), ": ", found->detail,
                          ". ", finding_types[found->kind].advice, NULL);
}
