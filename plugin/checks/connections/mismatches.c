/* Attributes of two QPs that do not fit together.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

#include "model/connections/regions.h"
#include "model/objects/verbs_text.h"

#define CANNOT_REACH "cannot reach its peer"

/* Words for an attribute of `whose`, as seen from `qp`. */
static const char *owned(const recorded_qp *qp, const recorded_qp *whose)
{
    return whose == qp ? "its" : "the peer's";
}

static bool sends(const recorded_qp *qp)
{
    return qp->rts_in && qp->type.value != QPT_XRC_TGT;
}

static bool is_reliable(const recorded_qp *qp)
{
    return qp_transport(qp) != TRANSPORT_UC;
}

/* A QP drops the packets of any other transport. */
bool check_types(const inquiry *in, const recorded_qp *qp, const recorded_qp *from,
                 diagnosis *found)
{
    const recorded_qp *peer = peer_of(in, qp);

    if (!peer || !qp->rtr_in || !peer->type.in || qp_transport(qp) == qp_transport(peer) ||
        from != (peer->rtr_in && peer->index > qp->index ? peer : qp))
        return false;
    *found =
        (diagnosis){FINDING_TYPE_MISMATCH,
                    say(in, "it is " V_TYPE " and the peer's QP " V_PEER_QPN " is " V_PEER_TYPE,
                        verbs_qp_type_name(in->scratch, qp->type.value), peer->qpn,
                        verbs_qp_type_name(in->scratch, peer->type.value)),
                    .outlook = CANNOT_REACH,
                    .culprit = from,
                    .in = from->type.in,
                    .also_in = peer_of(in, from)->type.in};
    return true;
}

/* A QP names one that exists, and that is connected to a third. */
static bool check_taken(const inquiry *in, const recorded_qp *qp, diagnosis *found)
{
    const recorded_qp *taken = in->pairing->taken[qp->index];

    if (!taken || qp->by_rdma_cm)
        return false;
    *found = (diagnosis){
        FINDING_WRONG_DEST_QPN,
        say(in,
            "dest_qp_num is " V_DEST_QP_NUM
            ", and that QP of %s is connected to another, " V_OTHER_QPN "%s",
            qp->dest_qpn.value, say_process(in, "peer", taken), peer_of(in, taken)->qpn,
            say_where(in, "set", qp->rtr_caller)),
        .outlook = CANNOT_REACH,
        /* The rails of a cluster may be separate subnets, which give out the same LIDs. */
        .only_note = qp->destination.lid != 0, .culprit = qp, .caller = qp->rtr_caller,
        .variant = "taken", .in = qp->rtr_in, .also_in = taken->rtr_in};
    return true;
}

/* A QP's dest_qp_num is not the number of its peer. */
bool check_dest_qpn(const inquiry *in, const recorded_qp *qp, const recorded_qp *from,
                    diagnosis *found)
{
    const recorded_qp *to = peer_of(in, from);

    if (!to)
        return check_taken(in, from, found);
    if (!from->dest_qpn.in || LOW_24_BITS(from->dest_qpn.value) == to->qpn)
        return false;

    const char *hint = qpn_is_swapped(from->dest_qpn.value, to->qpn) ? ", with the bytes swapped"
                       : from->dest_qpn.value == from->qpn ? ", so it names its own number"
                                                           : "";
    *found =
        (diagnosis){FINDING_WRONG_DEST_QPN,
                    say(in, "%sdest_qp_num is " V_DEST_QP_NUM " and %s QP is " V_EXPECTED "%s%s",
                        from == qp ? "" : "the peer's ", from->dest_qpn.value,
                        from == qp ? "the peer's" : "this", to->qpn, hint,
                        say_where(in, "set", from->rtr_caller)),
                    .outlook = CANNOT_REACH,
                    .culprit = from,
                    .caller = from->rtr_caller,
                    .variant = hint,
                    .in = from->rtr_in,
                    .also_in = to->first_in};
    return true;
}

/* A QP sends to another address than the one that its peer uses. Another LID of the peer's port
 * will do. Another of its GIDs does on some adapters, so that is a note until a request fails. */
bool check_destination(const inquiry *in, const recorded_qp *qp, const recorded_qp *from,
                       diagnosis *found)
{
    const recorded_qp *to = peer_of(in, from);

    if (!to || from->by_rdma_cm || !addresses_compare(&from->destination, &to->own) ||
        address_equal(&from->destination, &to->own))
        return false;

    bool same_port = qp_port_has(in->model, to, &from->destination);
    if (same_port && to->own.lid)
        return false;

    const char *index =
        to->sgid_index.in ? say(in, ", at GID index " V_SGID_INDEX, to->sgid_index.value) : "";
    *found = (diagnosis){
        FINDING_GID_MISMATCH,
        say(in, "%s %s is %s and %s address is %s%s%s", owned(qp, from),
            to->own.lid ? "dlid" : "dgid", say_address(in, "destination", &from->destination),
            owned(qp, to), say_address(in, "expected", &to->own), index,
            say_where(in, "set", from->rtr_caller)),
        .outlook = same_port ? "may not reach its peer" : CANNOT_REACH,
        .only_note = same_port,
        .advice = to->own.lid ? "Each end must send the other the LID of the port that its QP uses."
                              : NULL,
        .culprit = from,
        .caller = from->rtr_caller,
        .variant = same_port ? "same port" : NULL,
        .in = from->rtr_in,
        .also_in = to->rtr_in};
    return true;
}

/* A reliable QP starts at another PSN than its peer expects. A UC responder takes any. */
bool check_psn(const inquiry *in, const recorded_qp *qp, const recorded_qp *from, diagnosis *found)
{
    const recorded_qp *to = peer_of(in, from);

    if (!to || from != qp || !sends(from) || !is_reliable(from) || !is_reliable(to) ||
        !from->sq_psn.in || !to->rq_psn.in ||
        LOW_24_BITS(from->sq_psn.value) == LOW_24_BITS(to->rq_psn.value))
        return false;
    *found =
        (diagnosis){FINDING_PSN_MISMATCH,
                    say(in, "its sq_psn is " V_SQ_PSN " and the peer's rq_psn is " V_RQ_PSN "%s",
                        LOW_24_BITS(from->sq_psn.value), LOW_24_BITS(to->rq_psn.value),
                        say_where(in, "set", from->rts_caller)),
                    .outlook = "will have no request carried out",
                    .culprit = from,
                    .caller = from->rts_caller,
                    .in = from->sq_psn.in,
                    .also_in = to->rq_psn.in};
    return true;
}

/* The two ends cut messages into packets of different sizes. The larger is taken as the culprit. */
bool check_path_mtu(const inquiry *in, const recorded_qp *qp, const recorded_qp *from,
                    diagnosis *found)
{
    const recorded_qp *to = peer_of(in, from);
    const symptom *trouble = &notes_on(in, qp)->trouble;

    if (!to || !from->path_mtu.in || !to->path_mtu.in)
        return false;

    unsigned larger = ib_mtu_bytes(from->path_mtu.value),
             smaller = ib_mtu_bytes(to->path_mtu.value);
    if (!smaller || larger <= smaller)
        return false;
    *found = (diagnosis){
        FINDING_PATH_MTU_MISMATCH,
        say(in, "its path_mtu is " V_PATH_MTU " and the peer's is " V_PEER_PATH_MTU "%s",
            from == qp ? larger : smaller, from == qp ? smaller : larger,
            say_where(in, "the larger is set", from->rtr_caller)),
        .likely = !trouble->request.has_length,
        .outlook = "will fail on a message longer than one packet",
        .culprit = from,
        .caller = from->rtr_caller,
        .variant = say(in, "%u %u", larger, smaller),
        .in = from->path_mtu.in,
        .also_in = to->path_mtu.in};
    return true;
}

/* A QP may have more READs and atomic operations outstanding than its peer has room for. */
bool check_read_depth(const inquiry *in, const recorded_qp *qp, const recorded_qp *from,
                      diagnosis *found)
{
    const recorded_qp *to = peer_of(in, from);

    if (!to || from != qp || !sends(from) || !from->max_rd_atomic.in ||
        !to->max_dest_rd_atomic.in || from->max_rd_atomic.value <= to->max_dest_rd_atomic.value)
        return false;
    *found = (diagnosis){FINDING_READ_DEPTH,
                         say(in,
                             "its max_rd_atomic is " V_MAX_RD_ATOMIC
                             " and the peer's max_dest_rd_atomic is " V_MAX_DEST_RD_ATOMIC "%s",
                             from->max_rd_atomic.value, to->max_dest_rd_atomic.value,
                             say_where(in, "the peer's is set", to->rtr_caller)),
                         .likely = !notes_on(in, qp)->trouble.request.operation ||
                                   to->max_dest_rd_atomic.value,
                         .outlook = "may have RDMA reads refused",
                         .only_note = true,
                         .culprit = to,
                         .caller = to->rtr_caller,
                         .in = to->max_dest_rd_atomic.in,
                         .also_in = from->max_rd_atomic.in};
    return true;
}

uint32_t access_needed(rdma_operation operation)
{
    return operation == OPERATION_WRITE    ? ACCESS_REMOTE_WRITE
           : operation == OPERATION_READ   ? ACCESS_REMOTE_READ
           : operation == OPERATION_ATOMIC ? ACCESS_REMOTE_ATOMIC
                                           : 0;
}

/* The peer's QP lacks the flag for the request that was refused. Or it allows no remote access at
 * all, though its memory was registered for some. */
bool check_qp_access(const inquiry *in, const recorded_qp *qp, const recorded_qp *from,
                     diagnosis *found)
{
    const recorded_qp *to = peer_of(in, from);
    const symptom *trouble = &notes_on(in, qp)->trouble;

    if (!to || from != qp || !sends(from) || !to->access.in || !to->rtr_in)
        return false;

    uint32_t lacking = access_needed(trouble->request.operation) & ~to->access.value;
    if (!lacking && !(to->access.value & ACCESS_ANY_REMOTE))
        lacking = regions_of_pd(in->model->regions, to->pd)->access & ACCESS_ANY_REMOTE;
    if (!lacking)
        return false;
    *found = (diagnosis){
        FINDING_QP_ACCESS,
        say(in, "the qp_access_flags of the peer's QP " V_PEER_QPN " lack " V_MISSING "%s", to->qpn,
            say_access(in, lacking), say_where(in, "set", to->init_caller)),
        .likely = !trouble->request.operation && trouble->status != WC_REM_ACCESS_ERR,
        .outlook = "cannot use the memory that its peer registered for remote access",
        .only_note = true,
        .culprit = to,
        .caller = to->init_caller,
        .in = to->access.in};
    return true;
}

/* A QP is ready to send, and its peer never reached RTR, or did so only after a request failed. */
bool check_readiness(const inquiry *in, const recorded_qp *qp, const recorded_qp *from,
                     diagnosis *found)
{
    const recorded_qp *to = peer_of(in, from);
    const symptom *trouble = &notes_on(in, qp)->trouble;

    if (!to || from != qp || !sends(from) || to->by_rdma_cm || !to->state.in ||
        !recorded_whole(in, to, to->first_in))
        return false;

    *found = (diagnosis){FINDING_PEER_NOT_READY, .outlook = "would get no answer",
                         .only_note = true, .culprit = to, .also_in = from->rts_in};
    if (!to->rtr_in) {
        found->reason = say(in, "the peer's QP " V_PEER_QPN " never left " V_PEER_STATE, to->qpn,
                            to->access.in ? "INIT" : "RESET");
        found->in = to->access.in ? to->access.in : to->first_in;
        return true;
    }
    if (trouble->status != WC_RETRY_EXC_ERR)
        return false;

    time_gap gap = gap_to_symptom(in, to, to->rtr_in, qp);
    if (!gap_is_negative(gap))
        return false;
    found->reason =
        say(in, "the peer's QP " V_PEER_QPN " reached RTR only %s%s after that%s", to->qpn,
            gap.least < gap.most ? "at least " : "", say_duration(in, "seconds_late", -gap.most),
            say_where(in, "moved", to->rtr_caller));
    found->caller = to->rtr_caller;
    found->in = to->rtr_in;
    return true;
}
