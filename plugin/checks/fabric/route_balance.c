/* Finds leaves whose routes crowd onto some of several links that would serve equally well.
 *
 * Only leaves are judged. All LIDs pass through a leaf, so its links can share them evenly. Which
 * LIDs come to a spine is up to the leaves, and sound routing engines leave spines uneven.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "route_checks.h"

/* A link is crowded when it has this many times its share, and this many LIDs more than it must. */
#define CROWDED_FACTOR 1.5
#define CROWDED_EXCESS 2

#define FNV_PRIME 0x100000001b3U

typedef struct {
    const route_link *busiest;
    unsigned links, destinations, fewest;
} equal_links;

typedef struct {
    /* Stands for the switch's distances from all leaves. Two switches with the same position lead
     * equally near to every adapter. */
    uint64_t position;
    const route_switch *measured_from; /* the leaf that `distance` is from */
    unsigned distance;
} placing;

/* The search is breadth-first. */
static void add_distances(const route_switch *leaf, placing *placings, const route_switch **queue)
{
    unsigned queued = 0;

    queue[queued++] = leaf;
    placings[leaf->index].measured_from = leaf;
    placings[leaf->index].distance = 1;
    for (unsigned i = 0; i < queued; i++) {
        const route_switch *at = queue[i];
        placing *here = &placings[at->index];

        here->position = (here->position ^ here->distance) * FNV_PRIME;
        for (const route_link *link = at->links; link < at->links + at->trunk_count; link++) {
            placing *next = &placings[link->to->index];

            if (next->measured_from != leaf) {
                next->measured_from = leaf;
                next->distance = here->distance + 1;
                queue[queued++] = link->to;
            }
        }
    }
}

static bool are_equal(const route_link *a, const route_link *b, const placing *placings)
{
    return placings[a->to->index].position == placings[b->to->index].position && a->rate == b->rate;
}

static equal_links links_equal_to(const route_link *link, const placing *placings)
{
    const route_switch *leaf = link->from;
    equal_links equals = {link, .fewest = link->destinations};

    for (const route_link *other = leaf->links; other < leaf->links + leaf->trunk_count; other++) {
        if (!are_equal(link, other, placings))
            continue;
        equals.links++;
        equals.destinations += other->destinations;
        equals.fewest = MIN(equals.fewest, other->destinations);
    }
    return equals;
}

/* The least that the busiest of the links could carry. */
static unsigned share_of(const equal_links *equals)
{
    return (equals->destinations + equals->links - 1) / MAX(equals->links, 1);
}

static double crowding_of(const equal_links *equals)
{
    return equals->links ? (double)equals->busiest->destinations / MAX(share_of(equals), 1) : 0;
}

/* Of a leaf's equal links, one carries half as much again as its share. */
static equal_links most_crowded(const route_switch *leaf, const placing *placings)
{
    equal_links worst = {0};

    for (const route_link *link = leaf->links; link < leaf->links + leaf->trunk_count; link++) {
        equal_links equals = links_equal_to(link, placings);

        if (crowding_of(&equals) >= CROWDED_FACTOR &&
            link->destinations >= share_of(&equals) + CROWDED_EXCESS &&
            crowding_of(&equals) > crowding_of(&worst))
            worst = equals;
    }
    return worst;
}

static int worst_first(const void *a, const void *b, void *unused _U_)
{
    return COMPARE(crowding_of(b), crowding_of(a));
}

static finding *raise_imbalance(verdict *result, const GArray *crowded)
{
    const equal_links *worst = &g_array_index(crowded, equal_links, 0);
    const route_link *link = worst->busiest;
    finding *found = finding_raise(result->findings, FINDING_ROUTE_IMBALANCE, link->frame,
                                   VALUE_TEXT("switch", "%s"), link->from->node->label);

    finding_append(found, " sends " VALUE("lids", "%u") " LIDs", link->destinations);
    finding_append(found, " by port " VALUE("port", "%u"), link->port->number);
    finding_append(found, " and " VALUE("fewest", "%u") " by the idlest", worst->fewest);
    finding_append(found, " of its " VALUE("links", "%u") " equal links.", worst->links);
    finding_append(found, " An even share is " VALUE("share", "%u") ".", share_of(worst));
    if (crowded->len > 1)
        finding_append(found, " In all, " VALUE("leaves", "%u") " leaves are uneven.",
                       crowded->len);
    for (unsigned i = 0; i < crowded->len; i++) {
        link = g_array_index(crowded, equal_links, i).busiest;
        finding_add_end(found, end_at_port(link->port));
        finding_add_frame(found, link->frame);
    }
    return found;
}

finding *check_route_balance(verdict *result, const route_island *island)
{
    /* Routes that do not arrive are missing from the counts. */
    if (island->fates[ROUTE_ARRIVES] != island->routes)
        return NULL;

    placing *placings = wmem_alloc0_array(result->scope, placing, island->switch_count);
    const route_switch **queue =
        wmem_alloc0_array(result->scope, const route_switch *, island->switch_count);
    g_autoptr(GArray) crowded = g_array_new(false, false, sizeof(equal_links));

    for (unsigned i = 0; i < island->switch_count; i++) {
        if (island->switches[i]->adapter_count)
            add_distances(island->switches[i], placings, queue);
    }
    for (unsigned i = 0; i < island->switch_count; i++) {
        if (!island->switches[i]->adapter_count)
            continue;

        equal_links worst = most_crowded(island->switches[i], placings);
        if (worst.links)
            g_array_append_val(crowded, worst);
    }
    g_array_sort_with_data(crowded, worst_first, NULL);
    return crowded->len ? raise_imbalance(result, crowded) : NULL;
}
