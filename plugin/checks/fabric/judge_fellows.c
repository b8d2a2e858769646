/* Compares nodes with their fellows: by rate, and by firmware.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "link_judges.h"

#include "model/fabric/node_models.h"

#define V_FIRMWARE VALUE_TEXT("firmware", "%s")
#define V_LIKE VALUE_TEXT("like", "%s")
#define V_LINKS VALUE("links", "%u")
#define V_MODEL VALUE_TEXT("model", "%s")
#define V_NODES VALUE("nodes", "%u")
#define V_PSID VALUE_TEXT("psid", "%s")
#define V_USUAL_FIRMWARE VALUE_TEXT("usual_firmware", "%s")
#define V_USUAL_NODES VALUE("usual_nodes", "%u")

#define MIN_FELLOWS 5

/* The adapter's port, if it is up at a rate that is known. */
static double adapter_rate(const link_judge *judge, const fabric_port *port)
{
    if (!port || port->node->type != NODE_CA || is_aggregation_node(port->node) ||
        !live_peer(port) || port_is_cut_off(judge->compared, port))
        return 0;

    link_status status = port_status(port);
    return status.up && status.speed == status.reported ? link_rate(status.speed, status.lanes) : 0;
}

typedef struct {
    unsigned links, at_half;
    finding *note;
} adapter_group;

/* A half-rate adapter has the DeviceID of the full-rate one, and only its PSID differs. Where that
 * was not read, adapters whose names differ only in their numbers are taken to be of one model. */
static adapter_group *group_of(const link_judge *judge, wmem_map_t *groups, const fabric_node *node)
{
    wmem_strbuf_t *key = wmem_strbuf_new(judge->scope, node->psid);

    for (const char *at = node->psid ? NULL : node->description; at && *at; at++) {
        if (!g_ascii_isdigit(*at))
            wmem_strbuf_append_c(key, *at);
    }
    wmem_strbuf_append_printf(key, " %x %x", node->vendor_id, node->device_id);

    adapter_group *group = wmem_map_lookup(groups, wmem_strbuf_get_str(key));
    if (!group) {
        group = wmem_new0(judge->scope, adapter_group);
        wmem_map_insert(groups, wmem_strbuf_get_str(key), group);
    }
    return group;
}

static void lower_to_note(const link_judge *judge, adapter_group *group, finding *found,
                          const fabric_node *node)
{
    const char *model = node_model(judge->scope, node);

    found->severity = SEVERITY_NOTE;
    if (group->note) {
        finding_absorb(group->note, found);
        return;
    }
    group->note = found;
    found->count = group->links;
    found->advice =
        "If they are meant to run at full rate, check the cables' type and the ports' settings.";
    finding_reword(found,
                   "All " V_LINKS " links of the " V_MODEL " %s " V_LIKE
                   " run at half of what both ends enable. They are probably half-rate adapters, "
                   "or have slower cables.",
                   group->links, model ? model : "same",
                   node->psid ? "adapters with PSID" : "adapters that are named like",
                   node->psid ? node->psid : node->label);
}

/* Every adapter of one model, and more than one, runs at exactly half of what it enables. */
void judge_half_rate(const link_judge *judge)
{
    wmem_map_t *groups = wmem_map_new(judge->scope, wmem_str_hash, g_str_equal);

    for (unsigned pass = 0; pass < 2; pass++) {
        for (unsigned id = 0; id < fabric_node_count(judge->fabric); id++) {
            const fabric_node *node = fabric_node_at(judge->fabric, id);

            for (unsigned i = 0; node->type == NODE_CA && i < node->ports_used; i++) {
                finding *found = judged_at(judge, node->ports[i], FINDING_DEGRADED);
                bool at_half = found && subject_of(found)->half_rate && !node->ports[i]->changed_in;

                if (adapter_rate(judge, node->ports[i]) == 0 || (pass && !at_half))
                    continue;

                adapter_group *group = group_of(judge, groups, node);
                group->links += !pass;
                group->at_half += !pass && at_half;
                if (pass && group->links > node->ports_used && group->at_half == group->links)
                    lower_to_note(judge, group, found, node);
            }
        }
    }
}

/* The rate of at least three quarters of the switch's adapters, or 0. */
static double usual_rate(const link_judge *judge, const fabric_node *node)
{
    unsigned adapters = 0, lead = 0, agreeing = 0;
    double usual = 0;

    /* Boyer and Moore's vote finds the majority, if there is one. */
    for (unsigned i = 0; i < node->ports_used; i++) {
        double rate = adapter_rate(judge, node->ports[i]->peer);

        if (rate == 0)
            continue;
        adapters++;
        usual = lead ? usual : rate;
        lead += rate == usual ? 1 : -1U;
    }
    for (unsigned i = 0; i < node->ports_used; i++)
        agreeing += adapter_rate(judge, node->ports[i]->peer) == usual;
    return adapters >= MIN_FELLOWS && 4 * agreeing >= 3 * adapters ? usual : 0;
}

/* An adapter runs below the usual rate of its switch, and no other finding says so. */
void judge_slow_adapters(const link_judge *judge)
{
    const fabric_checks *checks = judge->known->fabric_checks;
    keymap *notes = keymap_new(judge->scope);

    for (unsigned id = 0; id < fabric_node_count(judge->fabric); id++) {
        const fabric_node *node = fabric_node_at(judge->fabric, id);
        double usual = node->type == NODE_SWITCH ? usual_rate(judge, node) : 0;

        for (unsigned i = 0; usual > 0 && i < node->ports_used; i++) {
            const fabric_port *port = node->ports[i]->peer;
            double rate = adapter_rate(judge, port);

            if (rate == 0 || rate >= usual || finding_on_link(checks, port, FINDING_DEGRADED) ||
                finding_on_link(checks, port, FINDING_LIMITED))
                continue;

            const map_key *key = KEY((uint64_t)rate, (uint64_t)usual);
            finding *found = keymap_get(notes, key);
            if (found)
                finding_recurs(found, port->read.frame);
            else
                found = finding_raise(
                    judge->result->findings, FINDING_SLOWER_THAN_PEERS, port->read.frame,
                    "Runs at " VALUE("rate", "%g") " Gb/s, where most adapters on the same switch "
                                                   "run at " VALUE("usual_rate", "%g") " Gb/s.",
                    rate, usual);
            keymap_put(notes, key, found);
            finding_add_end(found, end_at_port(port));
        }
    }
}

static int compare_boards(const fabric_node *a, const fabric_node *b)
{
    return a->device_id != b->device_id ? COMPARE(a->device_id, b->device_id)
                                        : g_strcmp0(a->psid, b->psid);
}

static int compare_firmware(const void *left, const void *right)
{
    const fabric_node *a = *(const fabric_node *const *)left,
                      *b = *(const fabric_node *const *)right;
    int order = compare_boards(a, b);

    order = order ? order : g_strcmp0(a->firmware, b->firmware);
    return order ? order : COMPARE(a->id, b->id);
}

/* `nodes` are of one model, sorted by version. Those without the commonest are its places. */
static void judge_model(const link_judge *judge, fabric_node **nodes, unsigned count)
{
    const char *usual = NULL;
    unsigned most = 0;
    finding *found = NULL;

    for (unsigned i = 0, run = 0; i < count; i++) {
        run = i && g_str_equal(nodes[i]->firmware, nodes[i - 1]->firmware) ? run + 1 : 1;
        usual = run >= most ? nodes[i]->firmware : usual;
        most = MAX(most, run);
    }
    for (unsigned i = 0; i < count; i++) {
        const char *model = node_model(judge->scope, nodes[i]);

        if (g_str_equal(nodes[i]->firmware, usual))
            continue;
        if (found)
            finding_recurs(found, nodes[i]->firmware_in);
        else
            found = finding_raise(
                judge->result->findings, FINDING_FIRMWARE_DIFFERS, nodes[i]->firmware_in,
                "Of " V_NODES " " V_MODEL " nodes with PSID " V_PSID ", " V_USUAL_NODES
                " %s firmware " V_USUAL_FIRMWARE ". The first of the others has " V_FIRMWARE ".",
                count, model ? model : "like", nodes[i]->psid, most, plurality(most, "has", "have"),
                usual, nodes[i]->firmware);
        finding_add_end(found, end_at_node(nodes[i]));
    }
}

void judge_firmware(const link_judge *judge)
{
    wmem_array_t *read = wmem_array_new(judge->scope, sizeof(void *));

    for (unsigned id = 0; id < fabric_node_count(judge->fabric); id++) {
        const fabric_node *node = fabric_node_at(judge->fabric, id);

        if (node->firmware && node->identified)
            wmem_array_append(read, (const void *)&node, 1);
    }
    wmem_array_sort(read, compare_firmware);

    fabric_node **nodes = wmem_array_get_raw(read);
    for (unsigned first = 0, end = 0; first < wmem_array_get_count(read); first = end) {
        while (end < wmem_array_get_count(read) && compare_boards(nodes[first], nodes[end]) == 0)
            end++;
        judge_model(judge, nodes + first, end - first);
    }
}
