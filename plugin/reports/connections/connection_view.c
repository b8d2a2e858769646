/* Gathers what calls, completions and packets show of a connection's ends.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "connection_view.h"

#include "model/connections/qp_ports.h"
#include "model/objects/verbs_text.h"

static void describe_qp(const qp_model *model, wmem_allocator_t *scope, end_view *end)
{
    static const char *const endings[] = {
        [ENDED_DESTROYED] = "destroyed",         [ENDED_RESET] = "reset",
        [ENDED_MOVED_TO_ERROR] = "moved to ERR", [ENDED_DISCONNECTED] = "disconnected",
        [ENDED_UNCONNECTED] = "never connected", [ENDED_DEVICE_CLOSED] = "closed"};
    const recorded_qp *qp = end->qp;
    const process_state *process = qp_process_state(model, qp);

    end->qpn = qp->qpn;
    end->ending = endings[qp_ending_of(model, qp).how];
    if (!end->ending && process && process->exit_in)
        end->ending = process_end_text(scope, process);
    if (process)
        end->rank = process->facts.rank;
    if (qp->path_mtu.in)
        end->mtu = ib_mtu_bytes(qp->path_mtu.value);
    if (qp->failure)
        end->failure = verbs_name_in(scope, qp->failure->status, verbs_completion_status_names);
    if (qp->failure || qp->error_event.in || qp->seen_in_error_in)
        end->state = verbs_qp_state_name(scope, QPS_ERR);
    else if (qp->state.in)
        end->state = verbs_qp_state_name(scope, qp->state.value);
}

bool connection_view_make(const qp_model *model, const qp_pairing *pairing, uint32_t stream,
                          wmem_allocator_t *scope, connection_view *view)
{
    const connection *whole = connections_at(model->connections, stream);

    if (whole->joined || pairing->streams[stream] != stream)
        return false;
    view->whole = whole;
    for (unsigned side = 0; side < 2; side++) {
        const connection_end *end = whole->ends[side];

        view->ends[side] =
            (end_view){end->address, end->qpn, end->qp, .sent = end->sent, .mtu = whole->mtu};
    }
    for (unsigned side = 0; side < 2; side++) {
        const recorded_qp *qp = whole->ends[side]->qp;
        const recorded_qp *peer = qp ? pairing->peers[qp->index] : NULL;
        end_view *near = &view->ends[side], *far = &view->ends[!side];

        if (!peer || far->qp)
            continue;
        far->qp = peer;
        if (!peer->end || peer == qp)
            continue;
        if (address_is_known(&peer->own))
            far->address = peer->own;
        if (!address_is_known(&near->address))
            near->address = peer->destination;
        sent_counts_add(&far->sent, &end_current(peer->end)->sent);
        sent_counts_add(&near->sent, &end_peer(peer->end)->sent);
    }
    for (unsigned side = 0; side < 2; side++) {
        if (view->ends[side].qp)
            describe_qp(model, scope, &view->ends[side]);
    }
    return true;
}
