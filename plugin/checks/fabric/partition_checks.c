/* Finds adapters that their P_Key tables keep apart.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "manager_judges.h"

#include "model/fabric/partitions.h"

/* Each port is compared with this many that differ, which keeps the search for a pair linear. */
#define MAX_EXAMPLES 32

typedef struct {
    const fabric_model *fabric;
    verdict *result;
    partition_listing listing;
    const fabric_port **ports;
    unsigned count;
    keymap *managers; /* by the id of a port that a subnet manager runs on */
} partition_judge;

static void mark_manager(const partition_judge *judge, const fabric_port *port)
{
    if (port)
        keymap_put(judge->managers, KEY(port->id), (void *)port);
}

static void find_managers(const partition_judge *judge)
{
    for (unsigned i = 0; i < managed_subnet_count(judge->fabric); i++) {
        const subnet_managers *managers = managed_subnet_at(judge->fabric, i);

        mark_manager(judge, lid_owner(judge->fabric, managers->subnet, managers->named.lid));
        if (managers->master)
            mark_manager(judge, manager_port(judge->fabric, managers->master));
    }
}

/* Whether a member other than the port is listed. With `manager`, a subnet manager does not count,
 * and goes there instead. */
static bool has_other(const partition_judge *judge, wmem_array_t *members, const fabric_port *port,
                      const fabric_port **manager)
{
    for (unsigned i = 0; i < wmem_array_get_count(members); i++) {
        const fabric_port *other = ((partition_member *)wmem_array_index(members, i))->port;

        if (other == port)
            continue;
        if (!manager || !keymap_get(judge->managers, KEY(other->id)))
            return true;
        *manager = other;
    }
    return false;
}

static bool is_isolated(const partition_judge *judge, const fabric_port *port,
                        const fabric_port **manager)
{
    for (unsigned i = 0; i < port->pkeys->count; i++) {
        unsigned key = port->pkeys->entries[i].key;
        const partition *joined = keymap_get(judge->listing.by_number, KEY(key & PKEY_PARTITION));
        const fabric_port **aside = joined->number == DEFAULT_PARTITION ? manager : NULL;

        if (has_other(judge, joined->full, port, aside) ||
            (key & PKEY_FULL_MEMBER && has_other(judge, joined->limited, port, aside)))
            return false;
    }
    return true;
}

/* An adapter can reach no other but a subnet manager's, which opensm makes a full member of the
 * default partition. Any table that was not read might hold a partner, so all must have been. */
static bool check_isolated(const partition_judge *judge)
{
    const fabric_port *first = NULL, *reached = NULL;
    finding *found = NULL;
    unsigned count = 0;

    for (unsigned i = 0; i < judge->count && !judge->listing.unread; i++) {
        const fabric_port *port = judge->ports[i], *manager = NULL;

        /* With two adapters, the manager's is the only other that there is. */
        if (keymap_get(judge->managers, KEY(port->id)) || !is_isolated(judge, port, &manager) ||
            (manager && judge->count == 2))
            continue;
        if (!count++) {
            found = finding_raise(judge->result->findings, FINDING_NO_COMMON_PARTITION,
                                  port->pkeys->frame, "%s", "");
            first = port;
        }
        reached = reached ? reached : manager;
        finding_add_frame(found, port->pkeys->frame);
        finding_add_end(found, end_at_port(port));
    }
    if (!found)
        return false;
    finding_append(found, "%s", first->node->label);
    if (count > 1)
        finding_append(found, " and " VALUE("others", "%u") " more", count - 1);
    if (reached)
        finding_append(found,
                       " can reach only " VALUE_TEXT("reaches", "%s") ", where the subnet "
                                                                      "manager runs.",
                       reached->node->label);
    else
        finding_append(found, " can reach no other adapter.");
    finding_append(found,
                   " Two ports must share a partition, and one must be a full member of it.");
    finding_add_values(found, VALUE("adapters", "%u"), count);
    return true;
}

static bool same_keys(const pkey_table *a, const pkey_table *b)
{
    return a->count == b->count &&
           (!a->count || memcmp(a->entries, b->entries, a->count * sizeof *a->entries) == 0);
}

static void note_split(const partition_judge *judge, const fabric_port *a, const fabric_port *b)
{
    finding *found =
        finding_raise(judge->result->findings, FINDING_NO_COMMON_PARTITION, b->pkeys->frame,
                      "Not every adapter can reach every other. For example, %s and %s "
                      "share no partition in which one is a full member.",
                      a->node->label, b->node->label);

    found->severity = SEVERITY_NOTE;
    finding_add_frame(found, a->pkeys->frame);
    finding_add_end(found, end_at_port(a));
    finding_add_end(found, end_at_port(b));
}

/* Some two adapters cannot talk. Keeping tenants apart is what partitions are for, so it is a note.
 */
static void check_split(const partition_judge *judge)
{
    const fabric_port *examples[MAX_EXAMPLES];
    unsigned example_count = 0;

    for (unsigned i = 0; i < judge->count; i++) {
        const fabric_port *port = judge->ports[i];
        bool is_new = true;

        for (unsigned e = 0; e < example_count; e++) {
            if (!ports_share_partition(examples[e], port)) {
                note_split(judge, examples[e], port);
                return;
            }
            is_new &= !same_keys(examples[e]->pkeys, port->pkeys);
        }
        if (is_new && example_count < MAX_EXAMPLES)
            examples[example_count++] = port;
    }
}

void judge_partitions(const fabric_model *fabric, verdict *result)
{
    partition_judge judge = {fabric, result, partitions_list(result->scope, fabric),
                             .managers = keymap_new(result->scope)};

    judge.ports = wmem_array_get_raw(judge.listing.ports);
    judge.count = wmem_array_get_count(judge.listing.ports);
    if (judge.count == 1 && !result->topics[TOPIC_PARTITIONS].why)
        verdict_not_judged(result, TOPIC_PARTITIONS, "Only one adapter's P_Keys were read.", NULL);
    if (judge.count < 2)
        return;
    verdict_judged(result, TOPIC_PARTITIONS);
    if (judge.listing.unread)
        verdict_add_caveat(
            result, TOPIC_PARTITIONS, "The P_Keys of %s were not read in full.",
            text_count(result->scope, judge.listing.unread, "adapter's port", "adapters' ports"));
    find_managers(&judge);
    if (!check_isolated(&judge))
        check_split(&judge);
}
