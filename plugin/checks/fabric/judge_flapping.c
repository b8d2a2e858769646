/* Finds links that go down again and again.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "link_judges.h"

#include "model/fabric/counters.h"

#include <inttypes.h>

#define V_TRAPS VALUE("traps", "%u")

/* A host that restarts takes its link down twice: once itself, and once when its driver loads. */
#define FLAPS 3
/* Each flap is two changes of state, and so up to two traps. */
#define FLAP_TRAPS (2 * FLAPS)
#define MAX_TIMES 8

typedef struct {
    wmem_array_t *seen; /* of link_outage, earliest first */
    uint64_t counted;   /* by LinkDownedCounter, at the end that counted more */
    uint32_t counted_in;
} link_outages;

static int compare_outages(const void *a, const void *b)
{
    return COMPARE(((const link_outage *)a)->seen.frame, ((const link_outage *)b)->seen.frame);
}

static void add_end(link_outages *outages, const fabric_port *port)
{
    uint32_t frame = 0;
    uint64_t counted = port_link_downs(port, &frame);

    for (const link_outage *outage = port->outages; outage; outage = outage->earlier)
        wmem_array_append(outages->seen, outage, 1);
    if (counted > outages->counted) {
        outages->counted = counted;
        outages->counted_in = frame;
    }
}

/* A trap tells the time better than the reading that it led to. */
static void add_times(const link_judge *judge, finding *found, wmem_array_t *seen)
{
    const link_outage *outages = wmem_array_get_raw(seen);
    unsigned count = wmem_array_get_count(seen);

    for (unsigned i = 0; i < count; i++) {
        uint32_t frame = outages[i].trap_in ? outages[i].trap_in : outages[i].seen.frame;

        finding_add_frame(found, outages[i].seen.frame);
        finding_add_frame(found, outages[i].trap_in);
        if (i >= MAX_TIMES)
            continue;

        g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(
            frame_log_time(judge->known->frames, frame) / SECONDS(1));
        g_autofree char *text = g_date_time_format(time, "%T");
        finding_append(found, "%s" VALUE_TEXT("time_%u", "%s"),
                       i == 0          ? ", seen at "
                       : i + 1 < count ? ", "
                                       : " and ",
                       i + 1, text);
    }
    finding_append(found, "%s.", count > MAX_TIMES ? " and later" : "");
}

static void add_state_now(finding *found, const fabric_port *port)
{
    const fabric_port *end = link_latest_end(port);

    if (!end->read.frame)
        return;
    finding_append(found, " It is %s now: " VALUE_TEXT("state", "%s") ".",
                   end->reading.state > PORT_DOWN ? "up" : "down",
                   val_to_str_const(end->reading.state, ib_port_state_names, "unknown"));
    finding_add_frame(found, end->read.frame);
}

/* Readings of either end, or either end's LinkDownedCounter, show FLAPS outages. Returns how many
 * they show. */
static uint64_t judge_link(const link_judge *judge, const fabric_port *port, link_outages *outages)
{
    const fabric_port *peer = port->peer && port->peer->peer == port ? port->peer : NULL;

    add_end(outages, port);
    if (peer)
        add_end(outages, peer);

    unsigned seen = wmem_array_get_count(outages->seen);
    uint64_t count = MAX(seen, outages->counted);
    if (count < FLAPS || (peer && peer->id < port->id))
        return count;
    wmem_array_sort(outages->seen, compare_outages);

    uint32_t frame = seen ? ((link_outage *)wmem_array_index(outages->seen, 0))->seen.frame
                          : outages->counted_in;
    finding *found = finding_raise(judge->result->findings, FINDING_FLAPPING, frame,
                                   "The link went down " VALUE("times", "%" PRIu64) " times%s",
                                   count, count > seen ? " by its LinkDownedCounter" : "");
    found->count = count;
    finding_add_frame(found, outages->counted_in);
    finding_add_end(found, end_at_port(port));
    finding_add_end(found, end_at_port(peer));
    add_times(judge, found, outages->seen);
    add_state_now(found, port);
    absorb_at(judge, found, port, FINDING_DOWN);
    absorb_at(judge, found, port, FINDING_CHANGED);
    return count;
}

static bool has_outages(const fabric_port *port)
{
    return port && (port->outages || port_link_downs(port, NULL));
}

/* A switch sent many traps, and no reading accounts for them. Hosts that start do that too. */
static void judge_traps(const link_judge *judge, fabric_node *node)
{
    finding *found = finding_raise(judge->result->findings, FINDING_FLAPPING, node->link_trap_in,
                                   "The switch reported " V_TRAPS
                                   " changes of its links' states. The capture does not show "
                                   "whether one link flaps, or several came or went.",
                                   node->link_traps);

    found->severity = SEVERITY_NOTE;
    found->advice = "LinkDownedCounter names the port: rdmashark --sweep --readings 2";
    finding_add_end(found, end_at_node(node));
}

void judge_flapping(const link_judge *judge)
{
    for (unsigned id = 0; id < fabric_node_count(judge->fabric); id++) {
        fabric_node *node = fabric_node_at(judge->fabric, id);
        uint64_t explained = 0;

        for (unsigned i = 0; i < node->ports_used; i++) {
            const fabric_port *port = node->ports[i];

            explained += port->first_empty_in && port->peer;
            if (port_physical_number(port) != NO_PORT &&
                (has_outages(port) || has_outages(port->peer)))
                explained += judge_link(
                    judge, port,
                    &(link_outages){.seen = wmem_array_new(judge->scope, sizeof(link_outage))});
        }
        if (node->link_traps >= FLAP_TRAPS && !explained)
            judge_traps(judge, node);
    }
}
