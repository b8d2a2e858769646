/* Requests to connect that were rejected, or that nobody answered.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire_checks.h"

#include "model/connections/handshakes.h"

#define V_NVME_STATUS VALUE_AS("nvme_status", "%u", "%s")

#define NVME_PORT 4420

/* What an NVMe over Fabrics target puts in its REJ; the kernel's enum nvme_rdma_cm_status. */
static const value_string nvme_statuses[] = {
    {1, "invalid length"},        {2, "invalid record format"},
    {3, "invalid queue ID"},      {4, "invalid host SQ size"},
    {5, "invalid host RQ size"},  {6, "no resources"},
    {7, "invalid IRD"},           {8, "invalid ORD"},
    {9, "invalid controller ID"}, {0, NULL},
};

typedef enum {
    FINE,
    REJECTED,
    REQUEST_UNANSWERED,
    REPLY_UNANSWERED
} outcome;

static bool has_packets(const handshake *exchange)
{
    return exchange->end &&
           (end_current(exchange->end)->inbound || end_peer(exchange->end)->inbound);
}

/* A redirect sends the client elsewhere, and a client's REJ for a timeout only says that it gave
 * up. Without either, a message is unanswered once it has had to be sent again. Packets on the
 * connection, or a DREQ, show that the answers merely escaped the capture. */
static outcome outcome_of(const handshake *exchange)
{
    bool redirected = exchange->is_lookup ? exchange->reason == LOOKUP_REDIRECT
                                          : exchange->reason == REJECT_REDIRECT_CM ||
                                                exchange->reason == REJECT_REDIRECT_PORT;
    bool gave_up = exchange->rejected_by_active && exchange->reason == REJECT_TIMEOUT;

    if (exchange->ready_in || redirected)
        return FINE;
    if (exchange->rejected_in && !gave_up)
        return REJECTED;
    if (has_packets(exchange) || exchange->disconnect.first_in)
        return FINE;
    if (exchange->reply.retries)
        return REPLY_UNANSWERED;
    return exchange->request.retries && !exchange->reply.first_in && !exchange->delayed_in
               ? REQUEST_UNANSWERED
               : FINE;
}

static map_key pair_key(const wire_case *whole, const end_address *from, const end_address *to,
                        uint64_t service_id)
{
    const connection_model *model = whole->known->connections;

    return (map_key){{address_number(model, from), address_number(model, to), service_id}};
}

/* A client that tries until its server listens gets past the failure. So do two peers that connect
 * to each other at once, of which one rejects the other and keeps its own. */
static bool was_got_past(const wire_case *whole, const keymap *made, const handshake *failed)
{
    map_key again = pair_key(whole, &failed->active, &failed->passive, failed->service_id);
    map_key opposite = pair_key(whole, &failed->passive, &failed->active, 0);
    const handshake *later = keymap_get(made, &again);

    return (later && later->request.first_in > failed->request.first_in) ||
           (failed->reason == REJECT_BY_CONSUMER && !failed->is_lookup &&
            keymap_get(made, &opposite));
}

static void word_rejection(const wire_case *whole, finding *found, const handshake *exchange)
{
    const uint8_t *data = exchange->reject_data;

    finding_append(found, " was rejected by the %s, with reason " VALUE("reason", "%u") ": %s.",
                   exchange->rejected_by_active ? "client" : "server", exchange->reason,
                   val_to_str(whole->scope, exchange->reason,
                              exchange->is_lookup ? cm_lookup_statuses : cm_reject_reasons,
                              "unknown"));
    if (exchange->server && SERVICE_PORT(exchange->service_id) == NVME_PORT &&
        exchange->reason == REJECT_BY_CONSUMER && !data[0] && !data[1] && data[2] && !data[3])
        finding_append(
            found,
            " If this is NVMe over Fabrics, as the port suggests, the target says: " V_NVME_STATUS
            ".",
            data[2], val_to_str(whole->scope, data[2], nvme_statuses, "unknown status %u"));
}

/* What a finding from MADs shares with one from rdma_cm's events, if both are about one failure. */
static char *event_key(const wire_case *whole, const finding *found)
{
    return wmem_strconcat(whole->scope, finding_value_named(found, "peer"), " ",
                          finding_value_named(found, "reason"), NULL);
}

/* The program that asked may have been recorded too, and got the same news as an event. */
static void absorb_events(const wire_case *whole, finding *found, wmem_map_t *events)
{
    const char *peer = finding_value_named(found, "peer");
    wmem_list_t *alike = peer ? wmem_map_lookup(events, event_key(whole, found)) : NULL;

    while (alike && wmem_list_count(alike))
        finding_absorb(found, wmem_stack_pop(alike));
}

static finding *raise_failure(const wire_case *whole, wmem_array_t *group)
{
    const handshake *exchange = ((const sufferer *)wmem_array_index(group, 0))->subject;
    outcome result = outcome_of(exchange);
    const cm_attempts *attempts =
        result == REPLY_UNANSWERED ? &exchange->reply : &exchange->request;
    finding *found =
        raise_for_sufferers(whole, result == REJECTED ? FINDING_REJECTED : FINDING_NO_ANSWER, group,
                            exchange->is_lookup ? "A look-up" : "A request to connect");

    if (exchange->server)
        finding_append(found, ", for " VALUE_TEXT("peer", "%s") ",", exchange->server);
    else
        finding_append(found, ", for service " VALUE_TEXT("service_id", "0x%016" PRIx64) ",",
                       exchange->service_id);
    if (result == REJECTED) {
        word_rejection(whole, found, exchange);
    } else {
        const frame_log *frames = whole->known->frames;

        finding_append(found, " %s in " COUNTED("retries") " and " TIME("waited") ".",
                       result == REPLY_UNANSWERED
                           ? "was accepted, but the server's reply got no answer"
                           : "got no answer",
                       OF(attempts->retries, "retry", "retries"),
                       LASTING(whole->scope, frame_log_time(frames, attempts->last_in) -
                                                 frame_log_time(frames, attempts->first_in)));
        found->advice = "Check that the peer is up, that its port has this address, and that the "
                        "path carries RDMA in both directions.";
    }
    finding_add_frame(found, exchange->request.first_in);
    if (exchange->host)
        finding_add_place(found, &(finding_place){.host = exchange->host});
    return found;
}

static keymap *index_successes(const wire_case *whole, handshake *const *all, unsigned count)
{
    keymap *made = keymap_new(whole->scope);

    for (unsigned i = 0; i < count; i++) {
        map_key service = pair_key(whole, &all[i]->active, &all[i]->passive, all[i]->service_id);
        map_key any = pair_key(whole, &all[i]->active, &all[i]->passive, 0);

        if (!all[i]->ready_in && !has_packets(all[i]))
            continue;
        keymap_put(made, &service, all[i]);
        keymap_put(made, &any, all[i]);
    }
    return made;
}

static wmem_map_t *index_events(const wire_case *whole)
{
    wmem_map_t *events = wmem_map_new(whole->scope, wmem_str_hash, g_str_equal);

    for (unsigned i = 0; i < finding_list_count(whole->result->findings); i++) {
        finding *found = finding_list_at(whole->result->findings, i);

        if ((found->kind != FINDING_REJECTED && found->kind != FINDING_UNREACHABLE) ||
            found->withdrawn || !finding_value_named(found, "peer"))
            continue;

        char *key = event_key(whole, found);
        if (!wmem_map_contains(events, key))
            wmem_map_insert(events, key, wmem_list_new(whole->scope));
        wmem_list_append(wmem_map_lookup(events, key), found);
    }
    return events;
}

/* Failures of one sort, at one service of one host, have one cause. */
void check_handshakes(const wire_case *whole)
{
    handshake *const *all = wmem_array_get_raw(whole->known->handshakes->all);
    unsigned count = wmem_array_get_count(whole->known->handshakes->all);
    const keymap *made = index_successes(whole, all, count);
    wmem_map_t *events = index_events(whole);
    sufferer_groups groups = groups_new(whole);

    for (unsigned i = 0; i < count; i++) {
        const handshake *exchange = all[i];
        outcome result = outcome_of(exchange);
        uint64_t sort = (uint64_t)exchange->reason << 8 | result << 2 |
                        exchange->rejected_by_active << 1 | was_got_past(whole, made, exchange);

        if (result != FINE)
            groups_add(&groups,
                       KEY(address_number(whole->known->connections, &exchange->passive),
                           exchange->service_id, sort),
                       (sufferer){&exchange->active, &exchange->passive,
                                  exchange->end ? end_current(exchange->end) : NULL,
                                  .frame = result == REJECTED           ? exchange->rejected_in
                                           : result == REPLY_UNANSWERED ? exchange->reply.last_in
                                                                        : exchange->request.last_in,
                                  .subject = exchange});
    }
    for (unsigned i = 0; i < wmem_array_get_count(groups.list); i++) {
        wmem_array_t *group = groups_at(&groups, i);
        const handshake *exchange = ((const sufferer *)wmem_array_index(group, 0))->subject;
        finding *found = raise_failure(whole, group);

        absorb_events(whole, found, events);
        if (was_got_past(whole, made, exchange)) {
            finding_append(found, " Another connection between them was made.");
            found->severity = SEVERITY_NOTE;
        }
    }
    verdict_add_extent(whole->result, count, "CM handshake", "CM handshakes");
}
