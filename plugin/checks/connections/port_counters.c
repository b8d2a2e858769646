/* What an adapter's own counters say about its QPs' requests. They count for the whole port.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

typedef enum {
    COUNTS_RNR,     /* RNR NAKs that the port received */
    COUNTS_RESENDS, /* times that it had to send again */
    COUNTS_TROUBLE, /* anything else that bears on a request that failed */
} counter_meaning;

/* The names in sysfs, from the drivers in the kernel's drivers/infiniband. */
static const struct {
    const char *name;
    counter_meaning meaning;
} counters[] = {
    /* mlx5 */
    {"rnr_nak_retry_err", COUNTS_RNR},
    {"local_ack_timeout_err", COUNTS_RESENDS},
    {"packet_seq_err", COUNTS_RESENDS},
    {"implied_nak_seq_err", COUNTS_RESENDS},
    {"roce_adp_retrans", COUNTS_RESENDS},
    {"out_of_sequence", COUNTS_TROUBLE},
    {"duplicate_request", COUNTS_TROUBLE},
    {"out_of_buffer", COUNTS_TROUBLE},
    {"rx_icrc_encapsulated", COUNTS_TROUBLE},
    {"rp_cnp_handled", COUNTS_TROUBLE},
    /* bnxt_re */
    {"rnr_naks_rcvd", COUNTS_RNR},
    {"to_retransmits", COUNTS_RESENDS},
    {"seq_err_naks_rcvd", COUNTS_RESENDS},
    /* rxe */
    {"rcvd_rnr_err", COUNTS_RNR},
    {"completer_retry_err", COUNTS_RESENDS},
    {"rcvd_seq_err", COUNTS_TROUBLE},
    {"out_of_seq_request", COUNTS_TROUBLE},
    {"send_err", COUNTS_TROUBLE},
    /* Any port */
    {"link_downed", COUNTS_TROUBLE},
    {"link_error_recovery", COUNTS_TROUBLE},
    {"symbol_error", COUNTS_TROUBLE},
    {"port_rcv_errors", COUNTS_TROUBLE},
    {"port_xmit_discards", COUNTS_TROUBLE},
    {"port_rcv_constraint_errors", COUNTS_TROUBLE},
};

/* "local_ack_timeout_err by 8, packet_seq_err by 2", or NULL. `meanings` has a bit for each. */
static const char *say_rises(const inquiry *in, const port_state *port, unsigned meanings,
                             const char *prefix, uint64_t *total)
{
    const char *text = NULL;
    uint64_t rise;

    for (size_t i = 0; port && i < G_N_ELEMENTS(counters); i++) {
        if (!(meanings >> counters[i].meaning & 1) ||
            !port_counter_rise(port, counters[i].name, &rise) || !rise)
            continue;
        text = say(in, "%s%s%s by " VALUE("%s%s", "%" PRIu64), text ? text : "", text ? ", " : "",
                   counters[i].name, prefix, counters[i].name, rise);
        *total += rise;
    }
    return text;
}

const char *say_counters(const inquiry *in, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(in, qp);
    const port_state *port = qp_port_of(in->model, qp).state;
    const port_state *peer_port = peer ? qp_port_of(in->model, peer).state : NULL;
    uint64_t total = 0;
    const char *own = say_rises(in, port, ~0U, "", &total);
    const char *other = peer_port != port ? say_rises(in, peer_port, ~0U, "peer_", &total) : NULL;

    return say(in, "%s%s", own ? say(in, " Counters rose on its port: %s.", own) : "",
               other ? say(in, " Counters rose on the peer's port: %s.", other) : "");
}

/* The QPs of one port that could send. */
typedef struct {
    const recorded_qp *first;
    const recorded_qp *slowest_peer; /* the one that asks for the longest RNR wait */
    bool failed;
} port_senders;

static void raise_or_add(const inquiry *in, finding **found, finding_kind kind,
                         const recorded_qp *qp, const char *text)
{
    const port_state *port = qp_port_of(in->model, qp).state;

    if (*found) {
        finding_recurs(*found, port->latest->in);
    } else {
        *found =
            finding_raise(in->result->findings, kind, port->latest->in,
                          "%s The counters are the port's, so other programs move them too.", text);
        (*found)->severity = SEVERITY_WARNING;
    }
    finding_add_frame(*found, port->first->in);
    finding_add_place(*found, &(finding_place){.host = qp->process->host->name,
                                               .device = qp->device->name,
                                               .port = KNOWN(port->number)});
}

static const char *say_rnr_cost(const inquiry *in, const recorded_qp *peer, uint64_t waits)
{
    if (!peer)
        return "";

    int64_t wait = (int64_t)rnr_timer_ns(peer->min_rnr_timer.value);
    return say(in,
               " The peer's min_rnr_timer is " V_MIN_RNR_TIMER
               ", so each wait takes %s, and they cost up to %s%s.",
               peer->min_rnr_timer.value, say_duration(in, "rnr_wait", wait),
               say_duration(in, "seconds_waited", wait * (int64_t)MIN(waits, UINT32_MAX)),
               say_where(in, "set", peer->rtr_caller));
}

static void gather_senders(const inquiry *in, GPtrArray *ports)
{
    keymap *by_port = keymap_new(in->result->scope);

    for (unsigned i = 0; i < qps_count(in->model); i++) {
        const recorded_qp *qp = qps_at(in->model, i), *peer = peer_of(in, qp);
        const map_key *key = KEY(qp->device->number, qp->port.value);

        if (!qp->rts_in || !qp->end)
            continue;

        port_senders *senders = keymap_get(by_port, key);
        if (!senders) {
            senders = wmem_new(in->result->scope, port_senders);
            *senders = (port_senders){.first = qp};
            keymap_put(by_port, key, senders);
            g_ptr_array_add(ports, senders);
        }
        senders->failed |= in->notes[i].finding || (peer && notes_on(in, peer)->finding);
        if (peer && peer->min_rnr_timer.in &&
            (!senders->slowest_peer ||
             rnr_timer_ns(peer->min_rnr_timer.value) >
                 rnr_timer_ns(senders->slowest_peer->min_rnr_timer.value)))
            senders->slowest_peer = peer;
    }
}

void check_port_counters(const inquiry *in, unsigned earlier_findings)
{
    g_autoptr(GPtrArray) ports = g_ptr_array_new();
    finding *waits = NULL, *resends = NULL;

    gather_senders(in, ports);
    for (unsigned i = 0; i < ports->len; i++) {
        const port_senders *senders = ports->pdata[i];
        const recorded_qp *qp = senders->first;
        const port_state *port = senders->failed ? NULL : qp_port_of(in->model, qp).state;
        uint64_t count = 0;
        const char *rises = say_rises(in, port, 1 << COUNTS_RNR, "", &count);

        if (rises)
            raise_or_add(in, &waits, FINDING_RECEIVER_NOT_READY, qp,
                         say(in,
                             "Sends had to wait for their peers to post receives: the adapter's "
                             "counters rose, %s.%s",
                             rises, say_rnr_cost(in, senders->slowest_peer, count)));
        /* Soft-RoCE counts the send that follows an RNR wait as a retry too. */
        if (rises && qp->context && qp->context->driver == DRIVER_ID_RXE)
            continue;
        rises = say_rises(in, port, 1 << COUNTS_RESENDS, "", &count);
        if (rises)
            raise_or_add(
                in, &resends, FINDING_RETRANSMISSIONS, qp,
                say(in, "Requests had to be sent again: the adapter's counters rose, %s.", rises));
        wmem_free_all(in->scratch);
    }

    /* Packets that show the same say more of it. */
    for (unsigned i = 0; i < earlier_findings; i++) {
        finding *wire = finding_list_at(in->result->findings, i);
        finding *same = wire->kind == FINDING_RECEIVER_NOT_READY ? waits
                        : (wire->kind == FINDING_PACKET_LOSS || wire->kind == FINDING_REORDERING)
                            ? resends
                            : NULL;

        if (same && !same->withdrawn && !wire->withdrawn)
            finding_absorb(wire, same);
    }
}
