/* Gives a QP its stream on the first pass, and pairs the QPs that name each other exactly.
 * pairing.c does the rest, once the whole capture is known.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "qps.h"

static map_key waiting_key(qp_model *model, const end_address *own, uint32_t qpn,
                           const end_address *destination, uint32_t dest_qpn)
{
    return (map_key){{address_enter(model->connections, own),
                      address_enter(model->connections, destination),
                      (uint64_t)LOW_24_BITS(qpn) << 32 | LOW_24_BITS(dest_qpn)}};
}

/* Several QPs wait under one key when numbers are reused, and one host's clock runs ahead. The
 * best is one whose PSN fits, and then one that was still in service. 0 means that it cannot be
 * the peer. */
static unsigned fitness(const qp_model *model, const recorded_qp *waiting, const recorded_qp *qp)
{
    uint32_t ended_in = qp_ending_of(model, waiting).in;
    bool gone_before = ended_in && ended_in < qp->first_in;
    bool psn_fits = waiting->sq_psn.in && qp->rq_psn.in &&
                    LOW_24_BITS(waiting->sq_psn.value) == LOW_24_BITS(qp->rq_psn.value);

    if (gone_before && waiting->process->host == qp->process->host && !psn_fits)
        return 0;
    return 1 + 2 * psn_fits + !gone_before;
}

/* Of those that fit equally well, the one that has waited longest. */
static recorded_qp *take_waiting(qp_model *model, const recorded_qp *qp)
{
    map_key key = waiting_key(model, &qp->destination, qp->dest_qpn.value, &qp->own, qp->qpn);
    recorded_qp *first = keymap_get(model->waiting, &key), **best = NULL;
    unsigned best_fitness = 1, seen = 0;

    for (recorded_qp **link = &first; *link && seen++ < MAX_REUSES; link = &(*link)->next_waiting) {
        if (fitness(model, *link, qp) >= best_fitness) {
            best_fitness = fitness(model, *link, qp);
            best = link;
        }
    }
    if (!best)
        return NULL;

    recorded_qp *taken = *best;
    *best = taken->next_waiting;
    if (first)
        keymap_put(model->waiting, &key, first);
    else
        keymap_remove(model->waiting, &key);
    return taken;
}

static void wait_for_peer(qp_model *model, recorded_qp *qp)
{
    map_key key = waiting_key(model, &qp->own, qp->qpn, &qp->destination, qp->dest_qpn.value);

    qp->next_waiting = keymap_get(model->waiting, &key);
    keymap_put(model->waiting, &key, qp);
}

static bool may_be(const connection_end *end, uint32_t qpn)
{
    return end->qpn == QPN_UNKNOWN || end->qpn == LOW_24_BITS(qpn);
}

/* Whether an end that packets, CM MADs or the peer's rdma_connect made can be this QP. */
static bool is_free_for(const connection_end *end, const recorded_qp *qp)
{
    const connection_end *peer = end_peer(end);
    const connection *whole = end_connection(end);

    return !end->qp && !(peer->qp && peer->qp->rtr_in) && !whole->rejected_in &&
           may_be(end, qp->qpn) && (!qp->dest_qpn.in || may_be(peer, qp->dest_qpn.value));
}

static connection_end *find_free_end(const qp_model *model, const recorded_qp *qp)
{
    connection_end *end = connections_find(model->connections, &qp->own, qp->qpn, &qp->destination);

    if (end && is_free_for(end, qp))
        return end;
    if (!qp->dest_qpn.in)
        return NULL;
    end = connections_find(model->connections, &qp->destination, LOW_24_BITS(qp->dest_qpn.value),
                           &qp->own);
    return end && is_free_for(end_peer(end), qp) ? end_peer(end) : NULL;
}

static void occupy(connection_end *end, recorded_qp *qp)
{
    qp->end = end = end_current(end);
    end->qp = qp;
    end->qpn = qp->qpn;
    if (address_is_known(&qp->own))
        end->address = qp->own;
    if (!end->connection->transport)
        end->connection->transport = qp_transport(qp);
}

void qps_pair(recorded_qp *a, recorded_qp *b)
{
    a->peer = b;
    b->peer = a;
    if (b->end)
        connections_join(a->end, b->end);
    occupy(end_peer(a->end), b);
}

void qps_enter_stream(qp_model *model, recorded_qp *qp, uint32_t now)
{
    bool exact = qp->dest_qpn.in && !qp->peer && address_is_known(&qp->own) &&
                 address_is_known(&qp->destination);
    recorded_qp *peer = exact ? take_waiting(model, qp) : NULL;

    if (peer)
        qps_pair(peer, qp);
    else if (exact)
        wait_for_peer(model, qp);

    connection_end *end = qp->end ? qp->end : find_free_end(model, qp);
    occupy(end ? end
               : connections_open(model->connections, &qp->own, qp->qpn, &qp->destination, now),
           qp);

    connection_end *other = end_peer(qp->end);
    if (!other->qp && address_is_known(&qp->destination))
        other->address = qp->destination;
    if (qp->dest_qpn.in)
        connections_name_end(model->connections, other,
                             other->qp ? other->qp->qpn : LOW_24_BITS(qp->dest_qpn.value));
    connections_name_end(model->connections, qp->end, qp->qpn);
}
