/* Tells whether a QP's peer had gone when its retries ran out, and words that.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "peer_departure.h"

uint32_t gone_in(const inquiry *in, const recorded_qp *qp)
{
    const process_state *state = qp_process_state(in->model, qp);
    uint32_t ended = qp_ending_of(in->model, qp).in, exited = state ? state->exit_in : 0;

    return ended && exited ? MIN(ended, exited) : ended + exited;
}

departure departure_of(const inquiry *in, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(in, qp);
    uint32_t frame = peer && peer != qp ? gone_in(in, peer) : 0;

    if (!frame)
        return PEER_STAYED;

    time_gap gap = gap_to_symptom(in, peer, frame, qp);
    bool by_call = frame == qp_ending_of(in->model, peer).in;
    /* A peer that made a call while the retries were well under way was there at the first try. An
     * exit is no such proof: a process loses its QPs before it is seen to have ended. */
    if (gap.bounded && gap.most < (!by_call      ? -EXIT_LATENESS
                                   : qp->failure ? retry_time(qp) / 2
                                                 : 0))
        return PEER_STAYED;
    return gap_is_positive(gap) ? PEER_HAD_GONE : PEER_MAY_HAVE_GONE;
}

const char *say_going(const inquiry *in, const recorded_qp *qp, uint32_t frame)
{
    static const char *const calls[] = {
        [ENDED_DESTROYED] = "destroyed its QP",
        [ENDED_RESET] = "reset its QP",
        [ENDED_MOVED_TO_ERROR] = "moved its QP to the error state",
        [ENDED_DISCONNECTED] = "disconnected",
        [ENDED_UNCONNECTED] = "failed to connect",
        [ENDED_DEVICE_CLOSED] = "closed its adapter",
    };
    const process_state *state = qp_process_state(in->model, qp);
    qp_ending ending = qp_ending_of(in->model, qp);

    if (ending.in == frame || !state)
        return calls[ending.how];
    return say(in, V_PEER_END, process_end_text(in->scratch, state));
}

const char *say_departure(const inquiry *in, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(in, qp);
    const process_state *state = qp_process_state(in->model, peer);
    uint32_t frame = gone_in(in, peer);
    time_gap gap = gap_to_symptom(in, peer, frame, qp);
    bool by_call = qp_ending_of(in->model, peer).in == frame;

    return say(in, "its peer had gone %s%s before: %s %s%s%s",
               gap.least < gap.most ? "at least " : "",
               say_duration(in, "seconds_before", gap.least), say_process(in, "peer", peer),
               say_going(in, peer, frame),
               by_call && state && process_failed(state)
                   ? say(in, ", and later %s", say_going(in, peer, state->exit_in))
                   : "",
               say_where(in, "called", by_call ? qp_ending_of(in->model, peer).caller : NULL));
}

const char *say_doubt(const inquiry *in, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(in, qp);
    const process_state *state = peer ? qp_process_state(in->model, peer) : NULL;

    if (departure_of(in, qp) == PEER_STAYED) {
        if (!state || gone_in(in, peer) || peer->process->host == qp->process->host)
            return NULL;
        return say(in, "The recording of %s stops without its end, as when a host crashes.",
                   say_process(in, "peer", peer));
    }

    time_gap gap = gap_to_symptom(in, peer, gone_in(in, peer), qp);
    const char *why = "an end is recorded a little late";

    if (!gap.bounded)
        why = "nothing shows how far the clocks are apart";
    else if (gap.least < gap.most)
        why = say(in, "the difference of the hosts' clocks is known only to within %s",
                  say_duration(in, "clock_uncertainty", gap.most - gap.least));
    return say(in, "The peer may have gone first: %s %s at about that time, and %s.",
               say_process(in, "peer", peer), say_going(in, peer, gone_in(in, peer)), why);
}
