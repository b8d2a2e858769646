/* Makes one finding of many connections that suffer alike, and names what they share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire_checks.h"

typedef struct {
    const end_address *from, *to;
    const end_address *hosts[2]; /* at one end or the other of all */
    known_number traffic_class;
    unsigned connections, addresses;
    bool directed;
} common_ground;

wmem_array_t *sufferers_new(const wire_case *whole)
{
    return wmem_array_new(whole->scope, sizeof(sufferer));
}

sufferer_groups groups_new(const wire_case *whole)
{
    return (sufferer_groups){whole->scope, keymap_new(whole->scope),
                             wmem_array_new(whole->scope, sizeof(wmem_array_t *))};
}

void groups_add(sufferer_groups *groups, const map_key *cause, sufferer one)
{
    wmem_array_t *group = keymap_get(groups->by_cause, cause);

    if (!group) {
        group = wmem_array_new(groups->scope, sizeof one);
        keymap_put(groups->by_cause, cause, group);
        wmem_array_append(groups->list, (const void *)&group, 1);
    }
    wmem_array_append_one(group, one);
}

wmem_array_t *groups_at(const sufferer_groups *groups, unsigned index)
{
    return *(wmem_array_t **)wmem_array_index(groups->list, index);
}

sufferer sufferer_of(const direction *way, uint32_t frame)
{
    return (sufferer){&way->requester->address, &way->responder->address,
                      way->requester,           {way->main->traffic_class, way->main->requests > 0},
                      .frame = frame,           .subject = way};
}

sufferer sufferer_of_answers(const direction *way, uint32_t frame)
{
    sufferer answers = sufferer_of(way, frame);

    answers.from = &way->responder->address;
    answers.to = &way->requester->address;
    answers.sender = way->responder;
    return answers;
}

static void keep_if(const end_address **shared, bool holds)
{
    if (!holds)
        *shared = NULL;
}

static bool is_at(const end_address *shared, const end_address *where)
{
    return shared && address_equal(shared, where);
}

static common_ground find_common_ground(const wire_case *whole, wmem_array_t *sufferers)
{
    const connection_model *model = whole->known->connections;
    const sufferer *all = wmem_array_get_raw(sufferers);
    common_ground common = {
        all->from, all->to, {all->from, all->to}, .traffic_class = all->traffic_class};
    g_autoptr(GHashTable) connections = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) addresses = g_hash_table_new(NULL, NULL);

    for (const sufferer *one = all; one < all + wmem_array_get_count(sufferers); one++) {
        if (one->sender)
            g_hash_table_add(connections, end_connection(one->sender));
        g_hash_table_add(addresses, GUINT_TO_POINTER(address_number(model, one->from)));
        g_hash_table_add(addresses, GUINT_TO_POINTER(address_number(model, one->to)));
        for (unsigned i = 0; i < 2; i++)
            keep_if(&common.hosts[i],
                    is_at(common.hosts[i], one->from) || is_at(common.hosts[i], one->to));
        if (!one->traffic_class.known || one->traffic_class.value != common.traffic_class.value)
            common.traffic_class.known = false;
        if (one->either_way)
            continue;
        if (!common.directed) {
            common.directed = true;
            common.from = one->from;
            common.to = one->to;
        }
        keep_if(&common.from, is_at(common.from, one->from));
        keep_if(&common.to, is_at(common.to, one->to));
    }
    /* A direction is shared only if the traffic whose direction is open involves that host too. */
    keep_if(&common.from,
            common.directed && common.from &&
                (is_at(common.hosts[0], common.from) || is_at(common.hosts[1], common.from)));
    keep_if(&common.to,
            common.directed && common.to &&
                (is_at(common.hosts[0], common.to) || is_at(common.hosts[1], common.to)));
    common.connections = g_hash_table_size(connections);
    common.addresses = g_hash_table_size(addresses);
    return common;
}

/* A traffic class is worth naming when other traffic does not have it. */
static bool has_other_class(const wire_case *whole, unsigned traffic_class)
{
    return whole->traffic_classes & ~(UINT64_C(1) << traffic_class);
}

static void word_common_ground(const wire_case *whole, finding *found, const common_ground *common)
{
    wmem_allocator_t *scope = whole->scope;
    const end_address *host = common->hosts[0] ? common->hosts[0] : common->hosts[1];
    unsigned others = common->addresses - 1;

    /* A recorded look-up does not show its addresses. */
    if (host && !address_is_known(host))
        return;
    if (common->from && common->to)
        finding_append(found, " from " VALUE_TEXT("from", "%s") " to " VALUE_TEXT("to", "%s"),
                       end_address_text(scope, common->from), end_address_text(scope, common->to));
    else if (common->hosts[0] && common->hosts[1])
        finding_append(
            found, " between " VALUE_TEXT("host", "%s") " and " VALUE_TEXT("peer", "%s") "%s",
            end_address_text(scope, common->hosts[0]), end_address_text(scope, common->hosts[1]),
            common->directed ? " (both ways)" : "");
    else if (common->to)
        finding_append(found, " to " VALUE_TEXT("to", "%s") " from " COUNTED("peers"),
                       end_address_text(scope, common->to), OF(others, "host", "hosts"));
    else if (common->from)
        finding_append(found, " from " VALUE_TEXT("from", "%s") " to " COUNTED("peers"),
                       end_address_text(scope, common->from), OF(others, "host", "hosts"));
    else if (host)
        finding_append(found, " between " VALUE_TEXT("host", "%s") " and " COUNTED("peers"),
                       end_address_text(scope, host), OF(others, "other host", "other hosts"));
    else
        finding_append(found, " among " VALUE("hosts", "%u") " hosts", common->addresses);

    if (common->connections > 1)
        finding_append(found, " on " VALUE("connections", "%u") " connections",
                       common->connections);
    if (common->traffic_class.known && has_other_class(whole, common->traffic_class.value))
        finding_append(found, " in %s " VALUE("traffic_class", "%u"),
                       host && host->lid ? "service level" : "traffic class",
                       common->traffic_class.value);
}

static void add_place(const wire_case *whole, finding *found, const end_address *where,
                      const connection_end *end)
{
    finding_place place = {.lid = where->lid};

    if (!where->lid)
        place.address = end_address_text(whole->scope, where);
    if (end && end->qpn != QPN_UNKNOWN)
        place.qpn = KNOWN(end->qpn);
    if (address_is_known(where))
        finding_add_place(found, &place);
}

finding *raise_for_sufferers(const wire_case *whole, finding_kind kind, wmem_array_t *sufferers,
                             const char *lead)
{
    const sufferer *all = wmem_array_get_raw(sufferers);
    const sufferer *end = all + wmem_array_get_count(sufferers), *first = all;
    common_ground common = find_common_ground(whole, sufferers);

    for (const sufferer *one = all; one < end; one++) {
        if (one->frame < first->frame)
            first = one;
    }

    finding *found = finding_raise(whole->result->findings, kind, first->frame, "%s", lead);
    word_common_ground(whole, found, &common);
    if (common.connections == 1 && first->sender)
        found->stream = KNOWN(end_connection(first->sender)->stream);
    for (const sufferer *one = all; one < end; one++) {
        if (one->frame != first->frame)
            finding_recurs(found, one->frame);
        add_place(whole, found, one->from, one->sender);
        add_place(whole, found, one->to, one->sender ? end_peer(one->sender) : NULL);
    }
    return found;
}

void split_sufferers(const wire_case *whole, wmem_array_t *sufferers,
                     void (*raise)(const wire_case *whole, wmem_array_t *group))
{
    if (!wmem_array_get_count(sufferers))
        return;

    common_ground common = find_common_ground(whole, sufferers);
    if (common.hosts[0] || common.hosts[1]) {
        raise(whole, sufferers);
        return;
    }

    sufferer_groups groups = groups_new(whole);
    for (unsigned i = 0; i < wmem_array_get_count(sufferers); i++) {
        const sufferer *one = wmem_array_index(sufferers, i);

        groups_add(&groups, KEY(address_number(whole->known->connections, one->to)), *one);
    }
    for (unsigned i = 0; i < wmem_array_get_count(groups.list); i++)
        raise(whole, groups_at(&groups, i));
}
