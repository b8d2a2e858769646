/* The verdict on ports' counters, and how many of them it rests on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "counter_judges.h"

#include "model/fabric/partitions.h"

#define V_PARTITIONED VALUE("partitioned", "%u")

/* One lost MAD is nothing. */
#define LOST_TRIES 2
/* A node that gave its counters this recently has had a passing fault, such as new routes. */
#define RECENT_TIME SECONDS(600)

finding *counter_finding(const counter_judge *judge, const fabric_port *port, finding_kind kind)
{
    const finding *found = finding_on_port(judge->known->fabric_checks, port, kind);
    finding *copy = found ? keymap_get(judge->copies, KEY((uintptr_t)found->subject)) : NULL;

    return copy && !copy->withdrawn ? copy : NULL;
}

static void take_first_pass(counter_judge *judge)
{
    finding_list *findings = judge->result->findings;
    unsigned first = finding_list_count(findings);

    verdict_take_standing(judge->known, judge->result, TOPIC_COUNTERS);
    for (unsigned i = first; i < finding_list_count(findings); i++) {
        finding *copy = finding_list_at(findings, i);

        keymap_put(judge->copies, KEY((uintptr_t)copy->subject), copy);
    }
}

/* The port that has the node's LID, if that can be reached. Takes NULL. */
static const fabric_port *reachable_port(const fabric_node *node)
{
    const fabric_port *active = NULL;

    for (unsigned p = 0; node && !active && p < node->ports_used; p++) {
        const fabric_port *port = node->ports[p];

        if (port_physical_number(port) != NO_PORT && port->reading.state == PORT_ACTIVE)
            active = port;
    }
    return active && node->type == NODE_SWITCH ? node_find_port(node, 0) : active;
}

/* Whether the P_Key tables show why: counters are asked for in the default partition. */
static bool is_partitioned_off(const fabric_port *port, const fabric_subnet *subnet)
{
    const fabric_port *own = reachable_port(node_resolve(subnet->root));

    return port_has_whole_pkeys(own) && port_has_whole_pkeys(port) &&
           !members_can_talk(port_membership(own, DEFAULT_PARTITION),
                             port_membership(port, DEFAULT_PARTITION));
}

static bool keeps_failing(const counter_agent *agent)
{
    return (agent->status || agent->lost >= LOST_TRIES) &&
           (!agent->answered.frame || agent->failed.time - agent->answered.time > RECENT_TIME);
}

/* A node that answers SMPs, and has an Active port, has refused or ignored the queries of its
 * counters and answered none. The cause is nearly always at the asking end, so all are one finding.
 */
static void check_refusals(const fabric_model *fabric, verdict *result)
{
    finding *found = NULL;
    unsigned refusing = 0, partitioned = 0;

    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        fabric_node *node = fabric_node_at(fabric, id);
        const counter_agent *agent = node_counter_agent(fabric, node);
        const fabric_port *port = agent ? reachable_port(node) : NULL;

        if (!port || node->silent || !keeps_failing(agent))
            continue;
        if (found)
            finding_recurs(found, agent->failed.frame);
        else
            found = finding_raise(result->findings, FINDING_COUNTERS_REFUSED, agent->failed.frame,
                                  "%s", "");
        finding_add_end(found, end_at_node(node));
        refusing += agent->status != 0;
        partitioned += is_partitioned_off(port, agent->subnet);
    }
    if (!found)
        return;
    finding_reword(found,
                   VALUE("nodes", "%" PRIu64) " %s subnet management, and no query of %s counters.",
                   found->count, plurality(found->count, "node answers", "nodes answer"),
                   plurality(found->count, "its", "their"));
    if (refusing)
        finding_append(found, " " VALUE("refusing", "%u") " gave an error status.", refusing);
    if (partitioned)
        finding_append(found,
                       " The asking port cannot reach " V_PARTITIONED
                       " in the default partition, where one of the two must be a full member.",
                       partitioned);
    if (partitioned == found->count)
        found->advice = "Ask from a full member of the default partition, such as the subnet "
                        "manager's host.";
    found->count = 1;
    verdict_not_judged(result, TOPIC_COUNTERS, "No node gave them.", NULL);
}

typedef struct {
    unsigned read, read_once, unread, waits_stopped;
} counter_coverage;

static void cover_port(counter_coverage *covered, const fabric_port *port)
{
    unsigned readings = port_counter_readings(port);
    bool is_up = port_physical_number(port) != NO_PORT && port_status(port).up;

    /* A port whose state was not read counts if its counters were, a switch's sum among them. */
    if (!is_up && (port->read.frame || !readings))
        return;
    if (port->number == ALL_PORTS && port->node->ports_used > 2)
        return;
    covered->read += readings > 0;
    covered->read_once += readings == 1;
    covered->unread += !readings;
    covered->waits_stopped += port_wait(port).saturated && port->number != ALL_PORTS;
}

static void state_coverage(const counter_coverage *covered, verdict *result)
{
    wmem_allocator_t *scope = result->scope;

    if (!covered->read)
        return;
    verdict_judged(result, TOPIC_COUNTERS);
    if (covered->unread)
        verdict_add_caveat(result, TOPIC_COUNTERS, "The counters of %s were not read.",
                           text_count(scope, covered->unread, "port", "ports"));
    if (covered->read_once)
        verdict_add_caveat(result, TOPIC_COUNTERS,
                           "The counters of %s were read once, which shows no rise and no "
                           "congestion. Add --readings 2.",
                           text_count(scope, covered->read_once, "port", "ports"));
    if (covered->waits_stopped)
        verdict_add_caveat(result, TOPIC_COUNTERS,
                           "PortXmitWait is at its maximum on %s, which hides congestion there.",
                           text_count(scope, covered->waits_stopped, "port", "ports"));
}

void judge_counters(const analysis *known, verdict *result)
{
    const fabric_model *fabric = known->fabric;
    counter_judge judge = {known, result, wmem_array_new(result->scope, sizeof(void *)),
                           keymap_new(result->scope), keymap_new(result->scope)};
    counter_coverage covered = {0};

    if (!fabric)
        return;
    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);

        for (unsigned p = 0; p < node->ports_used; p++) {
            cover_port(&covered, node->ports[p]);
            if (node->ports[p]->counters)
                wmem_array_append(judge.ports, (const void *)&node->ports[p], 1);
        }
    }
    take_first_pass(&judge);
    judge_port_errors(&judge);
    judge_waiting(&judge);
    check_refusals(fabric, result);
    state_coverage(&covered, result);
}
