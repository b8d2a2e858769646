/* The verdict on nodes and links: one finding for each cause, and what could not be judged.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "link_judges.h"

#include "base/text.h"
#include "link_coverage.h"

#define COPY_KEY(node, port, kind) KEY((uintptr_t)(node), port, kind)

finding *judged_at(const link_judge *judge, const fabric_port *port, finding_kind kind)
{
    finding *found = keymap_get(judge->copies, COPY_KEY(port->node, port->number, kind));

    return found && !found->withdrawn ? found : NULL;
}

void absorb_at(const link_judge *judge, finding *cause, const fabric_port *port, finding_kind kind)
{
    finding *effect = judged_at(judge, port, kind);

    if (effect)
        finding_absorb(cause, effect);
}

static void index_copy(const link_judge *judge, finding *found)
{
    finding_end ends[] = {subject_of(found)->ends[0], finding_far_end(found)};

    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        keymap_put(judge->copies, COPY_KEY(node_resolve(ends[i].node), ends[i].port, found->kind),
                   found);
}

/* The first pass said what happened. The verdict also says how things stand at the end. */
static void add_outcome(finding *found)
{
    finding_end end = subject_of(found)->ends[0];
    const fabric_node *node = node_resolve(end.node);
    const fabric_port *port = node ? node_find_port(node, end.port) : NULL;

    if (found->kind == FINDING_DOWN && port && finding_is_about_cable(found, port) &&
        link_latest_end(port)->reading.state == PORT_ACTIVE) {
        finding_append(found, " It is Active again.");
        finding_add_frame(found, link_latest_end(port)->read.frame);
    } else if (found->kind == FINDING_UNRESPONSIVE && node && node->answered_in > found->frame &&
               !(port && port->silent_behind)) {
        finding_append(found, " It answered again later.");
        finding_add_frame(found, node->answered_in);
        found->severity = SEVERITY_WARNING;
    }
}

/* A link that retrained to a lower rate has one fault. */
static void join_changes(const link_judge *judge, unsigned first, unsigned end)
{
    for (unsigned i = first; i < end; i++) {
        finding *change = finding_list_at(judge->result->findings, i);
        finding_end at = subject_of(change)->ends[0];
        finding *slow =
            keymap_get(judge->copies, COPY_KEY(node_resolve(at.node), at.port, FINDING_DEGRADED));

        if (change->kind == FINDING_CHANGED && !change->withdrawn && slow && !slow->withdrawn) {
            finding_append(slow, " It %s.", subject_of(change)->marked);
            finding_absorb(slow, change);
        }
    }
}

/* Each link counts at one end: the one that was read, or else the one seen first. */
static bool counts_link(const fabric_port *port, const fabric_port *peer)
{
    if (port_physical_number(port) == NO_PORT || (!peer && !port_status(port).up))
        return false;
    if (!peer || peer->peer != port || port_physical_number(peer) == NO_PORT)
        return true;
    return !port->read.frame == !peer->read.frame ? port->id < peer->id : port->read.frame != 0;
}

static void add_coverage(const link_judge *judge)
{
    const fabric_model *fabric = judge->fabric;
    wmem_array_t *gaps = wmem_array_new(judge->scope, sizeof(const char *));
    link_coverage covered = {0};
    unsigned nodes = 0;

    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);

        nodes += !node->same_as;
        covered.unidentified += !node->same_as && !node->identified;
        for (unsigned i = 0; i < node->ports_used; i++) {
            const fabric_port *port = node->ports[i],
                              *peer = link_is_down(port) ? NULL : port->peer;

            if (counts_link(port, peer) && !port_is_cut_off(judge->compared, port))
                link_coverage_add(&covered, judge->known->fabric_checks, port, peer,
                                  port_status(port), port->read.frame);
        }
    }
    verdict_add_extent(judge->result, nodes, "node", "nodes");
    verdict_add_extent(judge->result, covered.links, "link", "links");
    if (!covered.compared) {
        verdict_not_judged(judge->result, TOPIC_LINKS,
                           covered.links ? "No link was read at both ends." : NULL, NULL);
        return;
    }
    verdict_judged(judge->result, TOPIC_LINKS);
    /* The caveat on the cabling already says what one sweep cannot show. */
    covered.read_again = covered.links;
    link_coverage_gaps(&covered, judge->scope, gaps);
    for (unsigned i = 0; i < wmem_array_get_count(gaps); i++)
        verdict_add_caveat(judge->result, TOPIC_LINKS, "%s",
                           *(const char **)wmem_array_index(gaps, i));
    if (fabric->mixed_mads)
        verdict_add_caveat(judge->result, TOPIC_LINKS,
                           "%s from two sweeps that cannot be told apart.",
                           text_count(judge->scope, fabric->mixed_mads, "MAD is", "MADs are"));
}

static void note_copies(const link_judge *judge)
{
    unsigned copies = judge->fabric->repeated_mads;

    if (copies)
        finding_raise(judge->result->findings, FINDING_DUPLICATES, judge->fabric->first_repeat,
                      "The capture has " VALUE("copies", "%u") " extra %s.", copies,
                      plurality(copies, "copy of a MAD", "copies of MADs"));
}

void judge_links(const analysis *known, verdict *result)
{
    link_judge judge = {known, known->fabric, result, result->scope,
                        .copies = keymap_new(result->scope)};
    unsigned first = finding_list_count(result->findings);

    if (!known->fabric || !known->fabric->mads)
        return;
    verdict_take_standing(known, result, TOPIC_LINKS);

    unsigned end = finding_list_count(result->findings);
    for (unsigned i = first; i < end; i++) {
        index_copy(&judge, finding_list_at(result->findings, i));
        add_outcome(finding_list_at(result->findings, i));
    }
    judge_refused_sends(&judge);
    judge_flapping(&judge);
    judge_cabling(&judge);
    judge_half_rate(&judge);
    judge_slow_adapters(&judge);
    judge_firmware(&judge);
    join_changes(&judge, first, end);
    add_coverage(&judge);
    note_copies(&judge);
}
