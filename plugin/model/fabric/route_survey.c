/* Follows all routes, one LID at a time.
 *
 * A switch forwards by the destination alone, so the routes to one LID form a tree. Each switch is
 * therefore visited once for each LID, however many pairs of adapters there are.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "route_survey.h"

#include <stdlib.h>

typedef struct {
    unsigned lid;
    const route_link *link; /* from its leaf */
} destination;

/* What one switch does with the LID that is being followed. */
typedef struct {
    unsigned lid; /* the rest is left over from another LID unless this is the one */
    route_step step;
    route_fate fate; /* in the end; ROUTE_GOES_ON until that is known */
    unsigned length; /* the switches from here on */
    uint64_t routes; /* that pass through */
    route_fault *fault;
    route_fault *earlier[ROUTE_FATES]; /* a fault of each fate that any LID has met here */
} visit;

typedef struct {
    route_survey *survey;
    wmem_allocator_t *scope;
    visit *visits; /* by switch */
    /* The switches visited for this LID. Each comes after the one that it forwards to. */
    const route_switch **order;
    unsigned visited;
    const route_switch **trail;
    const destination *to;
    route_fault *of_lid[ROUTE_FATES]; /* a fault of each fate that this LID has met */
    keymap *faults;
    GPtrArray *all_faults;
} walker;

static route_fault *leader_of(route_fault *fault)
{
    while (fault->leader != fault)
        fault = fault->leader = fault->leader->leader;
    return fault;
}

/* Joins the fault's group with that of `*other`, if there is one yet. */
static void join(route_fault **other, route_fault *fault)
{
    route_fault *a = leader_of(*other ? *other : fault), *b = leader_of(fault);

    a->leader = b->leader = a->id < b->id ? a : b;
    *other = fault;
}

static route_fault *note_fault(walker *walk, const route_switch *at, route_fate fate)
{
    visit *here = &walk->visits[at->id];
    const map_key *key = KEY(at->id, fate, here->step.port);
    route_fault *fault = keymap_get(walk->faults, key);

    if (!fault) {
        fault = wmem_new(walk->scope, route_fault);
        *fault = (route_fault){fate,
                               at,
                               here->step,
                               walk->to->lid,
                               walk->to->link->peer,
                               fault,
                               .id = walk->all_faults->len};
        keymap_put(walk->faults, key, fault);
        g_ptr_array_add(walk->all_faults, fault);
    }
    fault->lids += !walk->of_lid[fate];
    join(&walk->of_lid[fate], fault);
    /* Routes into dead ports have one cause wherever they are: nobody has routed around them. */
    if (fate == ROUTE_DEAD_PORT)
        here = &walk->visits[at->island->switches[0]->id];
    join(&here->earlier[fate], fault);
    return fault;
}

static route_fault *note_loop(walker *walk, const route_switch *first)
{
    route_fault *fault = note_fault(walk, first, ROUTE_LOOPS);

    for (const route_switch *at = walk->visits[first->id].step.link->to; at != first;
         at = walk->visits[at->id].step.link->to)
        note_fault(walk, at, ROUTE_LOOPS);
    return fault;
}

/* Follows the route until it ends, or meets a switch that has been visited. */
static void follow(walker *walk, const route_switch *at)
{
    unsigned lid = walk->to->lid, depth = 0, length = 0;
    route_fault *fault = NULL;
    route_fate fate = ROUTE_GOES_ON;

    while (fate == ROUTE_GOES_ON) {
        visit *here = &walk->visits[at->id];

        if (here->lid == lid) {
            bool loops = here->fate == ROUTE_GOES_ON;

            fate = loops ? ROUTE_LOOPS : here->fate;
            fault = loops ? note_loop(walk, at) : here->fault;
            length = here->length;
            break;
        }
        here->lid = lid;
        here->step = route_step_at(at, lid);
        here->fate = ROUTE_GOES_ON;
        here->routes = 0;
        walk->trail[depth++] = at;
        fate = here->step.fate;
        if (fate == ROUTE_GOES_ON)
            at = here->step.link->to;
        else if (is_route_fault(fate))
            fault = note_fault(walk, at, fate);
        else if (fate != ROUTE_ARRIVES && !walk->survey->first_unsure)
            walk->survey->first_unsure = at;
    }
    while (depth) {
        visit *here = &walk->visits[walk->trail[--depth]->id];

        here->fate = fate;
        here->fault = fault;
        here->length = ++length;
        walk->order[walk->visited++] = walk->trail[depth];
    }
}

static void start_from(walker *walk, const route_switch *leaf)
{
    unsigned senders = leaf->adapter_count - (leaf == walk->to->link->from);
    visit *start = &walk->visits[leaf->id];

    if (!senders)
        return;
    follow(walk, leaf);
    start->routes += senders;
    leaf->island->routes += senders;
    leaf->island->fates[start->fate] += senders;
    walk->survey->routes += senders;
    walk->survey->fates[start->fate] += senders;
    if (start->fate == ROUTE_ARRIVES)
        walk->survey->lengths[MIN(start->length, LONGEST_COUNTED)] += senders;
    if (start->fault)
        start->fault->routes += senders;
}

/* Passes the routes that arrive down the tree, from its tips. */
static void load_links(walker *walk)
{
    while (walk->visited) {
        const visit *here = &walk->visits[walk->order[--walk->visited]->id];
        route_link *link = here->step.link;

        if (here->fate != ROUTE_ARRIVES)
            continue;
        link->destinations++;
        link->frame = here->step.frame;
        link->routes += here->routes;
        if (!link->to)
            continue;

        visit *next = &walk->visits[link->to->id];
        next->routes += here->routes;
        if (next->step.link->to)
            *route_turn(link->to, link->back, next->step.link->index) = (uint16_t)walk->to->lid;
    }
}

static int compare_destinations(const void *left, const void *right)
{
    const destination *a = left, *b = right;

    return a->lid != b->lid ? COMPARE(a->lid, b->lid)
                            : COMPARE(a->link->peer->id, b->link->peer->id);
}

/* By LID, which is also the order of the tables in memory. */
static GArray *list_destinations(const route_island *island)
{
    GArray *list = g_array_new(false, false, sizeof(destination));

    for (unsigned i = 0; i < island->switch_count; i++) {
        const route_switch *leaf = island->switches[i];

        for (const route_link *link = leaf->links; link < leaf->links + leaf->link_count; link++) {
            destination to = {link->peer->reading.lid, link};

            if (!leads_to_adapter(link))
                continue;
            for (; is_unicast_lid(to.lid) && port_has_lid(link->peer, to.lid); to.lid++)
                g_array_append_val(list, to);
        }
    }
    g_array_sort(list, compare_destinations);
    return list;
}

static void survey_island(walker *walk, const route_island *island)
{
    g_autoptr(GArray) list = list_destinations(island);
    g_autoptr(GPtrArray) leaves = g_ptr_array_new();

    for (unsigned i = 0; i < island->switch_count; i++) {
        route_switch *member = island->switches[i];

        member->turns =
            wmem_alloc0_array(walk->scope, uint16_t, member->trunk_count * member->trunk_count + 1);
        if (member->adapter_count)
            g_ptr_array_add(leaves, member);
    }
    for (unsigned i = 0; i < list->len; i++) {
        walk->to = &g_array_index(list, destination, i);
        /* The planes of a port share its LID, and so do two ports that have one by mistake. */
        if (i > 0 && walk->to->lid == walk->to[-1].lid)
            continue;
        memset((void *)walk->of_lid, 0, sizeof walk->of_lid);
        for (unsigned leaf = 0; leaf < leaves->len; leaf++)
            start_from(walk, g_ptr_array_index(leaves, leaf));
        load_links(walk);
    }
}

static bool is_over_limit(const route_graph *graph)
{
    uint64_t steps = 0;

    for (unsigned i = 0; i < graph->switch_count; i++) {
        const route_switch *leaf = &graph->switches[i];

        for (const route_link *link = leaf->links; link < leaf->links + leaf->link_count; link++) {
            if (!link->to && leaf->island->has_blocks)
                steps += (uint64_t)leaf->island->leaf_count << link->peer->reading.lmc;
        }
    }
    return steps > MAX_SURVEYED;
}

/* Going backwards leaves each group's list in the order in which its faults were met. */
static void gather_groups(walker *walk)
{
    for (unsigned i = walk->all_faults->len; i-- > 0;) {
        route_fault *fault = g_ptr_array_index(walk->all_faults, i), *leader = leader_of(fault);

        if (leader == fault)
            continue;
        leader->lids += fault->lids;
        leader->routes += fault->routes;
        fault->next = leader->next;
        leader->next = fault;
    }
    for (unsigned i = 0; i < walk->all_faults->len; i++) {
        route_fault *fault = g_ptr_array_index(walk->all_faults, i);

        if (fault->leader == fault)
            wmem_array_append(walk->survey->faults, (const void *)&fault, 1);
    }
}

route_survey *route_survey_make(const fabric_model *fabric, wmem_allocator_t *scope)
{
    route_survey *survey = wmem_new0(scope, route_survey);
    route_graph *graph = survey->graph = route_graph_make(fabric, scope);

    survey->faults = wmem_array_new(scope, sizeof(route_fault *));
    survey->over_limit = is_over_limit(graph);
    if (survey->over_limit)
        return survey;

    visit *visits = wmem_alloc0_array(scope, visit, graph->switch_count);
    const route_switch **order =
        wmem_alloc0_array(scope, const route_switch *, graph->switch_count);
    const route_switch **trail =
        wmem_alloc0_array(scope, const route_switch *, graph->switch_count);
    g_autoptr(GPtrArray) all_faults = g_ptr_array_new();
    walker walk = {survey,
                   scope,
                   visits,
                   order,
                   .trail = trail,
                   .faults = keymap_new(scope),
                   .all_faults = all_faults};

    for (unsigned i = 0; i < graph->island_count; i++) {
        if (graph->islands[i].has_blocks)
            survey_island(&walk, &graph->islands[i]);
    }
    gather_groups(&walk);
    return survey;
}
