/* Pairs the QPs that the first pass left single, by rules from the surest to the least sure.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "pairing_steps.h"

/* Gives the key of a QP, or with `mirrored` the key that its peer has. False: the rule does not
 * apply to this QP. */
typedef bool key_rule(const matcher *m, const recorded_qp *qp, bool mirrored, map_key *key);

bool qpn_is_swapped(uint32_t to, uint32_t qpn)
{
    uint32_t swapped = GUINT32_SWAP_LE_BE(qpn);

    return to != qpn && (to == swapped || to == swapped >> 8);
}

static uint64_t both(uint32_t own, uint32_t peer, bool mirrored)
{
    return mirrored ? (uint64_t)peer << 32 | own : (uint64_t)own << 32 | peer;
}

static uint64_t numbers_of(const recorded_qp *qp, bool mirrored)
{
    return both(qp->qpn, LOW_24_BITS(qp->dest_qpn.value), mirrored);
}

static uint64_t psns_of(const recorded_qp *qp, bool mirrored)
{
    return both(LOW_24_BITS(qp->sq_psn.value), LOW_24_BITS(qp->rq_psn.value), mirrored);
}

static uint64_t addresses_of(const matcher *m, const recorded_qp *qp, bool mirrored)
{
    return both(address_number(m->model->connections, &qp->own),
                address_number(m->model->connections, &qp->destination), mirrored);
}

/* Many programs start every QP at one PSN, which then tells nothing. */
static bool has_own_psns(const recorded_qp *qp)
{
    return qp->sq_psn.in && qp->rq_psn.in && psns_of(qp, false) != psns_of(qp, true);
}

static bool has_addresses(const recorded_qp *qp)
{
    return address_is_known(&qp->own) && address_is_known(&qp->destination);
}

static bool by_numbers_and_psns(const matcher *m _U_, const recorded_qp *qp, bool mirrored,
                                map_key *key)
{
    *key = (map_key){{numbers_of(qp, mirrored), psns_of(qp, mirrored)}};
    return has_own_psns(qp);
}

static bool by_addresses_and_psns(const matcher *m, const recorded_qp *qp, bool mirrored,
                                  map_key *key)
{
    *key = (map_key){{addresses_of(m, qp, mirrored), psns_of(qp, mirrored)}};
    return has_own_psns(qp) && has_addresses(qp);
}

/* When both ends run the same code, both have the bytes of the other's number swapped. */
static bool by_swapped_numbers(const matcher *m, const recorded_qp *qp, bool mirrored, map_key *key)
{
    uint32_t meant = GUINT32_SWAP_LE_BE(qp->dest_qpn.value);

    *key = (map_key){{addresses_of(m, qp, mirrored),
                      both(qp->qpn, meant > LOW_24_BITS(meant) ? meant >> 8 : meant, mirrored)}};
    return has_addresses(qp);
}

static bool by_numbers(const matcher *m _U_, const recorded_qp *qp, bool mirrored, map_key *key)
{
    *key = (map_key){{numbers_of(qp, mirrored)}};
    return true;
}

static bool sends_elsewhere(const matcher *m, const recorded_qp *qp, const recorded_qp *peer)
{
    return addresses_compare(&qp->destination, &peer->own) &&
           !address_equal(&qp->destination, &peer->own) &&
           !qp_port_has(m->model, peer, &qp->destination);
}

static bool psn_fits(const recorded_qp *from, const recorded_qp *to)
{
    return from->sq_psn.in && to->rq_psn.in &&
           LOW_24_BITS(from->sq_psn.value) == LOW_24_BITS(to->rq_psn.value);
}

/* Hosts that run the same job give out the same QP numbers, so numbers alone pair two QPs only
 * when nothing speaks against it. */
static bool nothing_against(const matcher *m, const recorded_qp *a, const recorded_qp *b)
{
    bool both_name_a_third = a->process->host != b->process->host &&
                             address_is_known(&a->destination) &&
                             address_equal(&a->destination, &b->destination);
    bool psns_differ = a->sq_psn.in && b->sq_psn.in && !psn_fits(a, b) && !psn_fits(b, a);

    return !sends_elsewhere(m, a, b) && !sends_elsewhere(m, b, a) && !both_name_a_third &&
           !psns_differ;
}

/* Pairs two single QPs when each has the key that the other looks for, and no third QP has it. */
static void pair_unique(const matcher *m, key_rule *rule)
{
    typedef struct {
        const recorded_qp *qps[2];
        unsigned count;
    } holders;
    keymap *by_key = keymap_new(m->scratch);
    map_key key, mirrored;

    for (unsigned i = 0; i < m->singles->len; i++) {
        const recorded_qp *qp = m->singles->pdata[i];
        if (!is_single(m, qp) || !rule(m, qp, false, &key))
            continue;

        holders *found = keymap_get(by_key, &key);
        if (!found)
            keymap_put(by_key, &key, found = wmem_new0(m->scratch, holders));
        found->qps[found->count++ % 2] = qp;
    }
    for (unsigned i = 0; i < m->singles->len; i++) {
        const recorded_qp *qp = m->singles->pdata[i];
        if (!is_single(m, qp) || !rule(m, qp, false, &key) || !rule(m, qp, true, &mirrored))
            continue;

        const holders *own = keymap_get(by_key, &key), *others = keymap_get(by_key, &mirrored);
        unsigned wanted = own == others ? 2 : 1;
        if (!others || own->count != wanted || others->count != wanted)
            continue;

        const recorded_qp *peer = others->qps[others->qps[0] == qp];
        if (rule != by_numbers || nothing_against(m, qp, peer))
            pair_up(m, qp, peer);
    }
}

/* NCCL and UCX connect a QP to itself, to flush writes. */
static void pair_loopbacks(const matcher *m)
{
    for (unsigned i = 0; i < m->singles->len; i++) {
        const recorded_qp *qp = m->singles->pdata[i];

        if (is_single(m, qp) && LOW_24_BITS(qp->dest_qpn.value) == qp->qpn && has_addresses(qp) &&
            address_equal(&qp->own, &qp->destination))
            pair_up(m, qp, qp);
    }
}

static void pair_singles(matcher *m)
{
    m->scratch = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK);
    m->owners = keymap_new(m->scratch);
    find_address_owners(m);
    pair_unique(m, by_numbers_and_psns);
    pair_unique(m, by_addresses_and_psns);
    pair_named(m, NAMED_AND_ANSWERING);
    pair_unique(m, by_numbers);
    pair_unique(m, by_swapped_numbers);
    pair_named(m, NAMED_AND_SINGLE);
    pair_loopbacks(m);
    pair_named(m, NAMED_AND_TAKEN);
    wmem_destroy_allocator(m->scratch);
}

static void number_streams(qp_pairing *pairing, const qp_model *model, wmem_allocator_t *scope)
{
    pairing->stream_count = connections_count(model->connections);
    pairing->streams = wmem_alloc_array(scope, uint32_t, pairing->stream_count + 1);
    for (uint32_t stream = 0; stream < pairing->stream_count; stream++)
        pairing->streams[stream] = stream;
    for (unsigned i = 0; i < qps_count(model); i++) {
        const recorded_qp *qp = qps_at(model, i), *peer = pairing->peers[i];

        if (qp->end && peer && peer->end) {
            uint32_t *shown = &pairing->streams[end_connection(qp->end)->stream];
            *shown = MIN(*shown, end_connection(peer->end)->stream);
        }
    }
}

qp_pairing *pairing_make(const qp_model *model, const frame_log *frames, wmem_allocator_t *scope)
{
    qp_pairing *pairing = wmem_new(scope, qp_pairing);
    g_autoptr(GPtrArray) singles = g_ptr_array_new();

    pairing->qp_count = qps_count(model);
    pairing->peers = wmem_alloc0_array(scope, const recorded_qp *, qps_count(model) + 1);
    pairing->taken = wmem_alloc0_array(scope, const recorded_qp *, qps_count(model) + 1);
    for (unsigned i = 0; i < qps_count(model); i++) {
        const recorded_qp *qp = qps_at(model, i);

        pairing->peers[i] = qp->peer;
        if (!qp->peer && qp->dest_qpn.in && qp->end)
            g_ptr_array_add(singles, (void *)qp);
    }
    pairing->clocks = clocks_compare(model, pairing->peers, frames, scope);
    if (singles->len) {
        pair_singles(&(matcher){model, pairing, .singles = singles});
        pairing->clocks = clocks_compare(model, pairing->peers, frames, scope);
    }
    number_streams(pairing, model, scope);
    return pairing;
}

const connection_end *pairing_end(const qp_pairing *pairing, const recorded_qp *qp)
{
    const recorded_qp *peer = qp->index < pairing->qp_count ? pairing->peers[qp->index] : NULL;

    return !qp->end && peer ? end_peer(peer->end) : qp->end;
}

uint32_t pairing_stream(const qp_pairing *pairing, const connection_end *end)
{
    uint32_t stream = end_connection(end)->stream;

    return stream < pairing->stream_count ? pairing->streams[stream] : stream;
}
