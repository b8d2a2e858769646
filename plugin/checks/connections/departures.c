/* Retries that ran out because the peer had gone, traced back to whoever went first.
 *
 * One process that dies takes others with it: their requests to it fail, they exit, and requests
 * to them fail in turn. Each failure is followed back along that chain. It ends at a failure that
 * has a cause of its own, or at a process that went with no failure at all.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "peer_departure.h"

#include "abi/signals.h"

/* What launchers send to the ranks that are left, once one has failed. */
#define LAUNCHER_SIGNAL "SIGTERM"

/* Processes that connections link, however indirectly, are one job. */
typedef struct member {
    struct member *leader; /* leads to the one that stands for the job */
    const recorded_qp *any_qp;
    const recorded_qp *first_trouble;
    const recorded_qp *missed; /* a QP of it that had surely gone when its peer's request failed */
    uint32_t went_in;
    /* Of a leader: who went first, and how many others may have gone before that one. */
    struct member *first, *rival;
    unsigned rivals;
    const recorded_qp *any_missed;
    finding *finding;
} member;

typedef struct {
    const inquiry *in;
    keymap *by_process;
    GPtrArray *members;
    keymap *failed_calls; /* a hash of the host's name, and a pid: the first error of its calls */
} tracer;

static member *member_of(const tracer *t, const recorded_qp *qp)
{
    member *found = keymap_get(t->by_process, KEY(qp->process->number));

    if (!found) {
        found = wmem_new(t->in->result->scope, member);
        *found = (member){found, .any_qp = qp};
        keymap_put(t->by_process, KEY(qp->process->number), found);
        g_ptr_array_add(t->members, found);
    }
    return found;
}

static member *job_of(member *one)
{
    while (one->leader != one)
        one = one->leader = one->leader->leader;
    return one;
}

static bool is_open(const inquiry *in, const recorded_qp *qp)
{
    return notes_on(in, qp)->trouble.status == WC_RETRY_EXC_ERR && !notes_on(in, qp)->finding;
}

/* The failure that the QP's process met before the QP went, or NULL. */
static const recorded_qp *trouble_before(const tracer *t, const recorded_qp *qp)
{
    const recorded_qp *troubled = member_of(t, qp)->first_trouble;

    return troubled && troubled->failure->in < gone_in(t->in, qp) ? troubled : NULL;
}

static void gather_members(const tracer *t)
{
    const inquiry *in = t->in;

    for (unsigned i = 0; i < qps_count(in->model); i++) {
        const recorded_qp *qp = qps_at(in->model, i), *peer = peer_of(in, qp);
        member *own = member_of(t, qp);

        if (peer)
            job_of(own)->leader = job_of(member_of(t, peer));
        if (qp->failure &&
            (!own->first_trouble || qp->failure->in < own->first_trouble->failure->in))
            own->first_trouble = qp;
    }
    for (unsigned i = 0; i < qps_count(in->model); i++) {
        const recorded_qp *qp = qps_at(in->model, i), *peer = peer_of(in, qp);

        if (!is_open(in, qp) || departure_of(in, qp) != PEER_HAD_GONE || trouble_before(t, peer))
            continue;

        member *other = member_of(t, peer);
        if (!other->missed || gone_in(in, peer) < other->went_in) {
            other->missed = peer;
            other->went_in = gone_in(in, peer);
        }
    }
}

static time_gap gap_between(const inquiry *in, const member *from, const member *to)
{
    return clocks_gap(in->pairing->clocks, qp_moment(from->any_qp, from->went_in),
                      qp_moment(to->any_qp, to->went_in));
}

static bool surely_went_before(const inquiry *in, const member *first, const member *other)
{
    const process_state *state = qp_process_state(in->model, other->any_qp);
    time_gap gap = gap_between(in, first, other);

    return gap.bounded &&
           gap.least >= (state && state->exit_in == other->went_in ? EXIT_LATENESS : 0);
}

/* Of the processes that were missed, or that failed with no failed request of their own. */
static void find_first_to_go(const tracer *t)
{
    for (unsigned i = 0; i < t->members->len; i++) {
        member *one = t->members->pdata[i], *job = job_of(one);
        const process_state *state = qp_process_state(t->in->model, one->any_qp);

        if (!one->missed && !one->first_trouble && state && process_failed(state) &&
            g_strcmp0(signal_name(state->exit.signal.number), LAUNCHER_SIGNAL) != 0)
            one->went_in = state->exit_in;
        if (!one->went_in)
            continue;
        if (!job->any_missed)
            job->any_missed = one->missed;

        time_gap gap = job->first ? gap_between(t->in, one, job->first) : (time_gap){.shown = 1};
        if ((gap.bounded ? gap.least / 2 + gap.most / 2 : gap.shown) > 0)
            job->first = one;
    }
    for (unsigned i = 0; i < t->members->len; i++) {
        member *one = t->members->pdata[i], *job = job_of(one);

        if (one->went_in && one != job->first && !surely_went_before(t->in, job->first, one) &&
            job->rivals++ == 0)
            job->rival = one;
    }
}

static void index_failed_calls(const tracer *t)
{
    const finding_list *findings = t->in->result->findings;

    for (unsigned i = finding_list_count(findings); i-- > 0;) {
        finding *found = finding_list_at(findings, i);
        const finding_place *places = wmem_array_get_raw(found->places);

        if (finding_kinds[found->kind].topic != TOPIC_CALLS || found->severity != SEVERITY_ERROR)
            continue;
        for (unsigned n = 0; n < wmem_array_get_count(found->places); n++) {
            if (places[n].host)
                keymap_put(t->failed_calls, KEY(g_str_hash(places[n].host), places[n].pid), found);
        }
    }
}

static finding *raise_departure(const tracer *t, member *job)
{
    const inquiry *in = t->in;
    const member *first = job->first;
    const recorded_qp *missed = first->missed ? first->missed : job->any_missed;
    const recorded_qp *qp = peer_of(in, missed);
    const char *opening = say(in, "%s because %s.", say_symptom(in, qp), say_departure(in, qp));
    finding *found =
        finding_raise(in->result->findings, FINDING_PEER_GONE, first->went_in, "%s", opening);

    if (!first->missed)
        finding_append(
            found, " %s %s %s.", job->rivals ? "At about that time or before," : "Before that,",
            say_process(in, "first", first->any_qp), say_going(in, first->any_qp, first->went_in));
    if (job->rivals)
        finding_append(
            found,
            " The times are too close, for how well the clocks are known, to tell whether that "
            "process went first, or %s%s.",
            say_process(in, "rival", job->rival->any_qp),
            job->rivals > 1 ? say(in, ", or one of " V_MORE_RIVALS " more", job->rivals - 1) : "");

    const verbs_process *process = first->any_qp->process;
    const finding *call =
        keymap_get(t->failed_calls, KEY(g_str_hash(process->host->name), process->pid));
    if (call)
        finding_append(found, " One of its calls had failed: see " V_FAILED_CALL ".",
                       finding_kinds[call->kind].name);
    found->count = 0;
    found->stream = KNOWN(pairing_stream(in->pairing, pairing_end(in->pairing, qp)));
    add_qp_place(in, found, first->missed ? missed : first->any_qp,
                 first->missed ? qp_ending_of(in->model, missed).caller : NULL);
    return found;
}

/* The failure that led to this QP's, or NULL. */
static const recorded_qp *earlier_failure(const tracer *t, const recorded_qp *qp)
{
    const recorded_qp *peer = peer_of(t->in, qp);

    /* A QP in the error state answers nothing. */
    if (peer && notes_on(t->in, peer)->finding && peer->failure &&
        peer->failure->status != WC_RETRY_EXC_ERR &&
        !gap_is_negative(gap_to_symptom(t->in, peer, peer->failure->in, qp)))
        return peer;

    const recorded_qp *earlier = peer && departure_of(t->in, qp) ? trouble_before(t, peer) : NULL;
    return earlier && !notes_on(t->in, earlier)->being_traced &&
                   (notes_on(t->in, earlier)->finding || is_open(t->in, earlier))
               ? earlier
               : NULL;
}

/* The finding for a failure that no earlier one led to. */
static finding *first_cause(const tracer *t, const recorded_qp *qp)
{
    const inquiry *in = t->in;
    const recorded_qp *peer = peer_of(in, qp);
    /* Where the clocks leave the order open, another QP's failure may have settled it. */
    bool missed = peer && departure_of(in, qp) && member_of(t, peer)->missed;
    const process_state *state = missed ? qp_process_state(in->model, peer) : NULL;
    diagnosis cause;

    if (!(state && process_failed(state)) && check_readiness(in, qp, qp, &cause))
        return record_diagnosis(in, qp, &cause, true);
    if (!missed)
        return record_no_answer(in, qp, say_doubt(in, qp));

    member *job = job_of(member_of(t, peer));
    if (!job->finding)
        job->finding = raise_departure(t, job);
    finding_add_frame(job->finding, gone_in(in, peer));
    notes_on(in, peer)->blamed |= kind_bit(FINDING_PEER_NOT_READY);
    return job->finding;
}

static void trace(const tracer *t, const recorded_qp *qp)
{
    const inquiry *in = t->in;
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    finding *found = NULL;

    while (!found) {
        notes_on(in, qp)->being_traced = true;
        g_ptr_array_add(chain, (void *)qp);

        const recorded_qp *earlier = earlier_failure(t, qp);
        found = earlier ? notes_on(in, earlier)->finding : first_cause(t, qp);
        qp = earlier;
    }
    for (unsigned i = chain->len; i-- > 0;) {
        qp = chain->pdata[i];
        notes_on(in, qp)->being_traced = false;
        if (!notes_on(in, qp)->finding) {
            found->count++;
            account_for(in, found, qp);
        }
    }
}

void trace_departures(const inquiry *in)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    tracer t = {in, keymap_new(in->result->scope), members, keymap_new(in->result->scope)};

    index_failed_calls(&t);
    gather_members(&t);
    find_first_to_go(&t);
    count_silent_ends(in);
    for (unsigned i = 0; i < qps_count(in->model); i++) {
        if (is_open(in, qps_at(in->model, i))) {
            trace(&t, qps_at(in->model, i));
            wmem_free_all(in->scratch);
        }
    }
}
