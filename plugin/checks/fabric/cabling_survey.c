/* What one sweep says of the cabling: the ports that are down, and the leaves that differ from
 * most.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "link_judges.h"

#include "base/text.h"

/* With fewer leaves of one model there is no telling which is the odd one. */
#define MIN_LEAVES 3

enum {
    TO_SWITCHES,
    TO_ADAPTERS,
    DIRECTIONS
};

typedef struct {
    const fabric_node *node;
    unsigned cables[DIRECTIONS];
} leaf_switch;

/* Leaves with one DeviceID and as many ports. */
typedef struct {
    unsigned leaves, usual[DIRECTIONS];
    unsigned with[DIRECTIONS][NO_PORT]; /* how many have each number of cables */
} leaf_model;

/* Returns false if the capture does not show where each of the switch's ports leads. */
static bool count_cables(leaf_switch *leaf, cabling_survey *survey)
{
    unsigned known = 0;

    for (unsigned i = 0; i < leaf->node->ports_used; i++) {
        const fabric_port *port = leaf->node->ports[i], *peer = live_peer(port);

        if (port_physical_number(port) == NO_PORT || (!peer && !port->read.frame))
            continue;
        known += peer || link_is_down(port);
        if (peer && is_aggregation_node(peer->node))
            continue;
        survey->switch_ports++;
        survey->down += link_is_down(port);
        if (peer)
            leaf->cables[peer->node->type == NODE_SWITCH ? TO_SWITCHES : TO_ADAPTERS]++;
    }
    return known >= leaf->node->port_count;
}

static leaf_model *model_of(keymap *models, wmem_allocator_t *scope, const fabric_node *node)
{
    const map_key *key = KEY(node->device_id, node->port_count);

    if (!keymap_get(models, key))
        keymap_put(models, key, wmem_new0(scope, leaf_model));
    return keymap_get(models, key);
}

/* Two thirds of its fellows have one number of cables, and it has fewer. */
static void compare_leaf(cabling_survey *survey, wmem_allocator_t *scope, const leaf_switch *leaf,
                         const leaf_model *model)
{
    static const char *const nouns[DIRECTIONS][2] = {{"uplink", "uplinks"},
                                                     {"adapter", "adapters"}};

    for (unsigned way = 0; way < DIRECTIONS && model->leaves >= MIN_LEAVES; way++) {
        unsigned usual = model->usual[way], fellows = model->with[way][usual];

        if (leaf->cables[way] >= usual || 3 * fellows < 2 * model->leaves)
            continue;

        const char *text =
            wmem_strdup_printf(scope, "%s (LID %u) has %s, where %u of %u leaves have %u.",
                               leaf->node->label, node_lid(leaf->node),
                               text_count(scope, leaf->cables[way], nouns[way][0], nouns[way][1]),
                               fellows, model->leaves, usual);
        wmem_array_append(survey->odd_leaves, (const void *)&text, 1);
    }
}

cabling_survey survey_cabling(const fabric_model *fabric, wmem_allocator_t *scope)
{
    cabling_survey survey = {.odd_leaves = wmem_array_new(scope, sizeof(const char *))};
    wmem_array_t *leaves = wmem_array_new(scope, sizeof(leaf_switch));
    keymap *models = keymap_new(scope);

    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        leaf_switch leaf = {.node = fabric_node_at(fabric, id)};

        if (leaf.node->type != NODE_SWITCH || !leaf.node->identified ||
            !count_cables(&leaf, &survey) || !leaf.cables[TO_ADAPTERS])
            continue;

        leaf_model *model = model_of(models, scope, leaf.node);
        model->leaves++;
        for (unsigned way = 0; way < DIRECTIONS; way++) {
            if (++model->with[way][leaf.cables[way]] > model->with[way][model->usual[way]])
                model->usual[way] = leaf.cables[way];
        }
        wmem_array_append_one(leaves, leaf);
    }
    for (unsigned i = 0; i < wmem_array_get_count(leaves); i++) {
        const leaf_switch *leaf = wmem_array_index(leaves, i);
        compare_leaf(&survey, scope, leaf, model_of(models, scope, leaf->node));
    }
    return survey;
}
