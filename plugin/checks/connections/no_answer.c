/* Retries that ran out for no cause that the capture proves: what is left, and what they share.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

/* One side of a connection: its host, or only its address when it was not recorded. */
static map_key far_side(const inquiry *in, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(in, qp);

    if (peer)
        return (map_key){{peer->process->host->number}};
    return (map_key){{0, address_number(in->model->connections, &qp->destination)}};
}

static unsigned count_at(const inquiry *in, const map_key *side)
{
    return GPOINTER_TO_UINT(keymap_get(in->silent_ends, side));
}

void count_silent_ends(const inquiry *in)
{
    for (unsigned i = 0; i < qps_count(in->model); i++) {
        const recorded_qp *qp = qps_at(in->model, i);

        if (in->notes[i].trouble.status != WC_RETRY_EXC_ERR || in->notes[i].finding)
            continue;

        map_key near = {{qp->process->host->number}}, far = far_side(in, qp);
        keymap_put(in->silent_ends, &near, GUINT_TO_POINTER(count_at(in, &near) + 1));
        if (far.words[0] != near.words[0])
            keymap_put(in->silent_ends, &far, GUINT_TO_POINTER(count_at(in, &far) + 1));
    }
}

/* Whether packets are known to have reached the QP, or at least its port. */
static bool has_heard(const inquiry *in, const recorded_qp *qp)
{
    static const char *const counters[] = {"port_rcv_packets", "rcvd_pkts"};
    const port_state *port = qp_port_of(in->model, qp).state;
    uint64_t rise = 0;

    for (size_t i = 0; port && i < G_N_ELEMENTS(counters); i++) {
        if (port_counter_rise(port, counters[i], &rise) && rise)
            return true;
    }
    return qp->end && end_current(qp->end)->sent.round_trips;
}

int64_t retry_time(const recorded_qp *qp)
{
    return (int64_t)ack_timeout_ns(qp->timeout.value) * (qp->retry_cnt.value % 8 + 1);
}

static const char *say_candidates(const inquiry *in, const recorded_qp *qp, const char *doubt)
{
    const recorded_qp *peer = peer_of(in, qp);
    const char *text = "";
    diagnosis addresses = {0};

    if (retry_time(qp))
        text =
            say(in, "With timeout " V_TIMEOUT " and retry_cnt " V_RETRY_CNT " it waited about %s. ",
                qp->timeout.value, qp->retry_cnt.value,
                say_duration(in, "seconds_waited", retry_time(qp)));
    if (!peer && qp->dest_qpn.in && address_is_known(&qp->destination))
        text = say(in,
                   "%sIts peer, QP " V_DEST_QP_NUM
                   " at %s, is not in the capture: it may have gone or not been ready, or its "
                   "attributes may not fit. ",
                   text, qp->dest_qpn.value, say_address(in, "destination", &qp->destination));
    else if (!peer && qp->qpn != QPN_UNKNOWN)
        text = say(in, "%sIts peer is not in the capture. ", text);
    else if (peer && !qp->listed && !peer->listed)
        text = say(in, "%sThe two ends' attributes fit together. ", text);
    if (doubt)
        text = say(in, "%s%s ", text, doubt);
    if (explain_addresses(in, qp, &addresses))
        text = say(in, "%sIt may be that %s. ", text, addresses.reason);
    return say(in, "%s%s the path lost its packets: %s.%s", text,
               peer && !doubt && !addresses.reason ? "What remains is that" : "Or else",
               qp->destination.lid ? "a link that is down or has errors, or a missing route"
                                   : "a link or a route that is down, a switch with a smaller MTU, "
                                     "or congestion without PFC",
               say_counters(in, qp));
}

finding *record_no_answer(const inquiry *in, const recorded_qp *qp, const char *doubt)
{
    const recorded_qp *peer = peer_of(in, qp);
    const symptom *trouble = &notes_on(in, qp)->trouble;
    bool fits_one_packet =
        trouble->request.has_length && peer &&
        trouble->request.length <= ib_mtu_bytes(MIN(qp->path_mtu.value, peer->path_mtu.value));
    diagnosis cause;

    if ((peer && !fits_one_packet &&
         (check_path_mtu(in, qp, qp, &cause) || check_path_mtu(in, qp, peer, &cause))) ||
        (!has_heard(in, qp) && explain_addresses(in, qp, &cause)))
        return record_diagnosis(in, qp, &cause, true);

    /* Failures are one finding when they share the side that has the most of them. */
    map_key near = {{qp->process->host->number}}, far = far_side(in, qp);
    int order = COMPARE(count_at(in, &far), count_at(in, &near));
    bool is_far = order ? order > 0 : far.words[0] && far.words[0] < near.words[0];
    const map_key *shared = is_far ? &far : &near;

    cause = (diagnosis){
        FINDING_NO_ANSWER,
        .advice = !peer                 ? NULL
                  : qp->destination.lid ? "Judge the fabric with rdmashark --sweep."
                                        : "Try the path with ping -M do and a full-sized packet, "
                                          "and read the switches' counters of drops and pauses.",
        .variant = say(in, "%" PRIu64 " %" PRIu64, shared->words[0], shared->words[1])};
    if (!finding_for(in, &cause))
        cause.candidates = say_candidates(in, qp, doubt);

    finding *found = record_diagnosis(in, qp, &cause, true);
    if (found->count == 1 && order && (!is_far || peer || address_is_known(&qp->destination)))
        finding_append(found,
                       " Of the QPs that ran out of retries, " V_SHARING " have an end at " V_SHARED
                       ".",
                       count_at(in, shared),
                       !is_far ? qp->process->host->name
                       : peer  ? peer->process->host->name
                               : end_address_text(in->scratch, &qp->destination));
    return found;
}
