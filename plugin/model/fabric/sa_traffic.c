/* Counts the requests to each subnet's administrator, and remembers those that it refused.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "managers.h"

#include "learn.h"

#include <string.h>

/* A GID's upper half is its subnet's prefix, and its lower half a port's GUID. */
static uint64_t gid_half(const uint8_t *gid, size_t half)
{
    uint64_t value;

    memcpy(&value, gid + half * sizeof value, sizeof value);
    return GUINT64_FROM_BE(value);
}

/* The group may have been listed on another host than the one that tried to join it. */
#define ANY_SUBNET 0
#define GID_KEY(owner, gid) KEY(owner, gid_half(gid, 0), gid_half(gid, 1))

const fabric_port *port_with_gid(const fabric_model *fabric, const uint8_t *gid)
{
    return keymap_get(fabric->by_port_guid, KEY(gid_half(gid, 1)));
}

const multicast_group *group_with_gid(const fabric_model *fabric, const fabric_subnet *subnet,
                                      const uint8_t *gid)
{
    const multicast_group *group = keymap_get(fabric->managers->groups, GID_KEY(subnet->id, gid));

    return group ? group : keymap_get(fabric->managers->groups, GID_KEY(ANY_SUBNET, gid));
}

const fabric_port *client_port(const fabric_model *fabric, const fabric_subnet *subnet,
                               const sa_client *client)
{
    const fabric_node *root = node_resolve(subnet->root);

    if (client->lid)
        return lid_owner(fabric, subnet, client->lid);
    return root && client->point->host ? node_find_port(root, client->point->port) : NULL;
}

const char *client_name(wmem_allocator_t *scope, const fabric_model *fabric,
                        const fabric_subnet *subnet, const sa_client *client)
{
    const fabric_port *port = client_port(fabric, subnet, client);

    if (port && port->node->identified)
        return port->node->label;
    if (client->lid || !client->point->host)
        return wmem_strdup_printf(scope, "LID %u", client->lid);
    return wmem_strdup_printf(scope, "%s %s", client->point->host, client->point->device);
}

static int compare_clients(const void *left, const void *right, void *unused _U_)
{
    const sa_client *a = *(const sa_client *const *)left, *b = *(const sa_client *const *)right;

    return COMPARE(b->load.requests, a->load.requests);
}

const sa_client **clients_ranked(wmem_allocator_t *scope, const subnet_managers *managers)
{
    unsigned count = wmem_array_get_count(managers->clients);
    const sa_client **ranked = wmem_alloc0_array(scope, const sa_client *, count + 1);

    memcpy((void *)ranked, wmem_array_get_raw(managers->clients), count * sizeof(void *));
    stable_sort((void *)ranked, count, sizeof(void *), compare_clients, NULL);
    return ranked;
}

/* A host's record of what it sent has no LID of its own. */
static sa_client *client_of(const mad_update *update)
{
    const mad_origin *origin = &update->mad->origin;
    const capture_point *point = update->asker->point;
    uint16_t lid = origin->medium == SEEN_SENT ? 0 : origin->source_lid;
    const map_key *key = KEY(update->subnet->id, lid, lid ? 0 : point->id);
    sa_client *client = keymap_get(update->fabric->managers->clients, key);

    if (!client) {
        client = wmem_new(update->fabric->scope, sa_client);
        *client = (sa_client){.lid = lid, .point = point};
        keymap_put(update->fabric->managers->clients, key, client);
        wmem_array_append(managers_of(update->fabric, update->subnet)->clients,
                          (const void *)&client, 1);
    }
    return client;
}

static void add_to_load(sa_load *load, moment now)
{
    if (!load->requests++ ||
        ABS(now.time - load->period_start.time) >= SECONDS(SA_PERIOD_SECONDS)) {
        load->period_start = now;
        load->in_period = 0;
    }
    if (++load->in_period > load->peak) {
        load->peak = load->in_period;
        load->peak_in = now.frame;
    }
    load->last_in = now.frame;
}

static bool is_join(const mad_update *update)
{
    return update->mad->kind == ATTRIBUTE_MEMBER_RECORD && update->method == METHOD_SET;
}

static void count_request(const mad_update *update)
{
    sa_client *client = client_of(update);

    client->paths += update->mad->kind == ATTRIBUTE_PATH_RECORD;
    client->joins += is_join(update);
    add_to_load(&client->load, update->now);
    add_to_load(&update->subnet->managers->load, update->now);
}

/* A question that waits for its answer. */
typedef struct {
    sa_question question;
    sa_client *client;
} open_question;

static sa_question path_question(const path_values *path, uint64_t mask)
{
    sa_question question = {.mask = mask};

    /* What the mask leaves out may hold anything. */
    if (question_gives(&question, PATH_SGID))
        memcpy(question.source, path->sgid.bytes, GID_SIZE);
    if (question_gives(&question, PATH_DGID))
        memcpy(question.destination, path->dgid.bytes, GID_SIZE);
    if (question_gives(&question, PATH_SLID))
        question.source_lid = (uint16_t)path->slid.number;
    if (question_gives(&question, PATH_DLID))
        question.destination_lid = (uint16_t)path->dlid.number;
    if (question_gives(&question, PATH_P_KEY))
        question.pkey = (uint16_t)path->pkey.number;
    return question;
}

static sa_question join_question(const member_values *member, uint64_t mask)
{
    sa_question question = {true,
                            mask,
                            .qkey = (uint32_t)member->qkey.number,
                            .mtu_selector = (uint8_t)member->mtu_selector.number,
                            .mtu = (uint8_t)member->mtu.number,
                            .rate_selector = (uint8_t)member->rate_selector.number,
                            .rate = (uint8_t)member->rate.number,
                            .join_state = (uint8_t)member->join_state.number};

    if (!member->qkey.seen)
        question.mask &= ~(UINT64_C(1) << MEMBER_Q_KEY);
    memcpy(question.source, member->port_gid.bytes, GID_SIZE);
    memcpy(question.destination, member->mgid.bytes, GID_SIZE);
    if (question_gives(&question, MEMBER_P_KEY))
        question.pkey = (uint16_t)member->pkey.number;
    return question;
}

static void learn_question(const mad_update *update)
{
    uint64_t mask = update->mad->header.component_mask.number;
    keymap *questions = update->fabric->managers->questions;
    open_question open = {.client = client_of(update)};

    /* A query for all paths has no destination to be refused. */
    if (update->mad->kind == ATTRIBUTE_PATH_RECORD && mask & (1U << PATH_DGID | 1U << PATH_DLID))
        open.question = path_question(&update->record->path, mask);
    else if (is_join(update))
        open.question = join_question(&update->record->member, mask);
    else
        return;
    if (!keymap_get(questions, KEY(update->frame->first_try)))
        keymap_put(questions, KEY(update->frame->first_try),
                   wmem_memdup(update->fabric->scope, &open, sizeof open));
}

static map_key refusal_key(const open_question *open)
{
    const sa_question *asked = &open->question;
    uint64_t small = (uint64_t)asked->is_join << 48 | (uint64_t)asked->pkey << 32 |
                     (uint64_t)asked->source_lid << 16 | asked->destination_lid;

    return *KEY((uintptr_t)open->client * 1000003 + small,
                gid_half(asked->destination, 0) * 1000003 + gid_half(asked->source, 1),
                gid_half(asked->destination, 1));
}

static void add_refusal(const mad_update *update, const open_question *open, uint8_t status)
{
    keymap *refusals = update->fabric->managers->refusals;
    map_key key = refusal_key(open);
    sa_refusal *refusal = keymap_get(refusals, &key);

    if (!refusal) {
        keymap_put(refusals, &key, refusal = wmem_new0(update->fabric->scope, sa_refusal));
        wmem_array_append(managers_of(update->fabric, update->subnet)->refusals,
                          (const void *)&refusal, 1);
    }
    *refusal = (sa_refusal){open->question,         open->client,      status, refusal->count + 1,
                            update->frame->partner, update->now.frame, 0};
    open->client->refused++;
}

static void learn_reply(const mad_update *update)
{
    const header_values *header = &update->mad->header;
    manager_model *model = update->fabric->managers;
    open_question *open = keymap_get(model->questions, KEY(update->frame->first_try));
    /* A GetTable that matches nothing succeeds, with a table whose records have no size. */
    bool is_empty = update->method == METHOD_GET_TABLE && !header->status.number &&
                    header->record_words.seen && !header->record_words.number;
    uint8_t status = is_empty ? SA_NO_RECORDS : (uint8_t)(header->status.number >> 8);

    if (update->subnet->managers)
        update->subnet->managers->sa_timeouts = 0;
    if (!open)
        return;
    if (status) {
        add_refusal(update, open, status);
    } else if (!header->status.number) {
        map_key key = refusal_key(open);
        sa_refusal *refusal = keymap_get(model->refusals, &key);

        if (refusal && !refusal->granted_in)
            refusal->granted_in = update->now.frame;
    }
    keymap_remove(model->questions, KEY(update->frame->first_try));
    wmem_free(update->fabric->scope, open);
}

static void learn_group(const mad_update *update)
{
    const member_values *member = &update->record->member;
    const map_key *key = GID_KEY(update->subnet->id, member->mgid.bytes);
    multicast_group *group = keymap_get(update->fabric->managers->groups, key);

    if (!group)
        keymap_put(update->fabric->managers->groups, key,
                   group = wmem_new(update->fabric->scope, multicast_group));
    *group = (multicast_group){(uint32_t)member->qkey.number, update->now.frame,
                               (uint16_t)member->pkey.number, (uint8_t)member->mtu.number,
                               (uint8_t)member->rate.number,  member->qkey.seen};
    keymap_put(update->fabric->managers->groups, GID_KEY(ANY_SUBNET, member->mgid.bytes), group);
}

void learn_sa_traffic(const mad_update *update)
{
    const mad_summary *mad = update->mad;

    /* A Report goes the other way, from the administrator to a client. */
    if (mad->header.mgmt_class.number != CLASS_SA || mad->kind == ATTRIBUTE_NOTICE)
        return;
    if (update->record && mad->role == ROLE_REQUEST) {
        learn_question(update);
    } else if (update->record) {
        if (mad->kind == ATTRIBUTE_MEMBER_RECORD && update->method != METHOD_DELETE)
            learn_group(update);
    } else if (mad->role == ROLE_REQUEST) {
        count_request(update);
    } else if (mad->role == ROLE_RESPONSE) {
        learn_reply(update);
    } else {
        subnet_managers *managers = managers_of(update->fabric, update->subnet);

        managers->sa_timeouts++;
        managers->sa_timeout_in = update->now.frame;
    }
}
