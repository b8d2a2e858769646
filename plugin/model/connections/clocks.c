/* Bounds the differences between hosts' clocks.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "clocks.h"

/* Two clocks that nothing corrects part by up to about 100 µs in a second. */
#define DRIFT_DIVISOR 10000
#define NS_PER_US 1000
/* A greater difference, of about a year, is damage to the file. Sums of these cannot overflow. */
#define MAX_OFFSET SECONDS(1 << 25)

/* One clock minus another lay between these, at about this time of the first. */
typedef struct {
    int64_t least, most, at;
} clock_offset;

typedef struct neighbour {
    struct host_clock *clock;
    clock_offset offset; /* its clock minus that of the host that lists it */
    struct neighbour *next;
} neighbour;

typedef struct host_clock {
    neighbour *neighbours;
    /* Hosts that connections link, however indirectly, share one reference. */
    const struct host_clock *reference;
    clock_offset offset; /* its clock minus the reference's */
} host_clock;

struct host_clocks {
    wmem_allocator_t *scope;
    const frame_log *frames;
    const host_state_model *states;
    keymap *by_host;    /* host: host_clock */
    keymap *neighbours; /* host, host: neighbour */
    GPtrArray *all;     /* of host_clock; only while they are compared */
};

static host_clock *clock_of(host_clocks *clocks, const verbs_host *host)
{
    host_clock *clock = keymap_get(clocks->by_host, KEY(host->number));

    if (!clock) {
        clock = wmem_new0(clocks->scope, host_clock);
        keymap_put(clocks->by_host, KEY(host->number), clock);
        g_ptr_array_add(clocks->all, clock);
    }
    return clock;
}

static int64_t drift(int64_t from, int64_t to)
{
    return ABS(to - from) / DRIFT_DIVISOR;
}

static void measure(host_clocks *clocks, const recorded_qp *qp, const recorded_qp *peer)
{
    const verbs_host *here = qp->process->host, *there = peer->process->host;
    int64_t connected = frame_log_time(clocks->frames, qp->rtr_in);
    clock_offset offset = {frame_log_time(clocks->frames, peer->created_in) - connected,
                           frame_log_time(clocks->frames, peer->rtr_in) -
                               frame_log_time(clocks->frames, qp->created_in),
                           connected};
    neighbour *known = keymap_get(clocks->neighbours, KEY(here->number, there->number));

    if (offset.least < -MAX_OFFSET || offset.most > MAX_OFFSET || offset.least > offset.most)
        return;
    if (known) {
        int64_t slack = drift(known->offset.at, offset.at);
        clock_offset both = {MAX(offset.least, known->offset.least - slack),
                             MIN(offset.most, known->offset.most + slack), offset.at};

        /* Bounds that exclude each other mean that a clock was set in between. */
        known->offset = both.least <= both.most ? both : offset;
        return;
    }

    host_clock *clock = clock_of(clocks, here);
    known = wmem_new(clocks->scope, neighbour);
    *known = (neighbour){clock_of(clocks, there), offset, clock->neighbours};
    clock->neighbours = known;
    keymap_put(clocks->neighbours, KEY(here->number, there->number), known);
}

/* Breadth first, so that the bounds add up over the fewest hosts. */
static void spread_from(host_clock *reference)
{
    GQueue queue = G_QUEUE_INIT;

    reference->reference = reference;
    reference->offset.at = reference->neighbours ? reference->neighbours->offset.at : 0;
    for (const host_clock *clock = reference; clock; clock = g_queue_pop_head(&queue)) {
        for (const neighbour *next = clock->neighbours; next; next = next->next) {
            int64_t slack = drift(clock->offset.at, next->offset.at);
            clock_offset sum = {clock->offset.least + next->offset.least - slack,
                                clock->offset.most + next->offset.most + slack, next->offset.at};

            if (next->clock->reference || sum.least < -MAX_OFFSET || sum.most > MAX_OFFSET)
                continue;
            next->clock->reference = reference;
            next->clock->offset = sum;
            g_queue_push_tail(&queue, next->clock);
        }
    }
}

host_clocks *clocks_compare(const qp_model *model, const recorded_qp *const *peers,
                            const frame_log *frames, wmem_allocator_t *scope)
{
    host_clocks *clocks = wmem_new(scope, host_clocks);
    g_autoptr(GPtrArray) all = g_ptr_array_new();

    *clocks =
        (host_clocks){scope, frames, model->states, keymap_new(scope), keymap_new(scope), all};
    for (unsigned i = 0; i < qps_count(model); i++) {
        const recorded_qp *qp = qps_at(model, i), *peer = peers[i];

        if (peer && peer->process->host != qp->process->host && qp->created_in && qp->rtr_in &&
            peer->created_in && peer->rtr_in)
            measure(clocks, qp, peer);
    }
    for (unsigned i = 0; i < all->len; i++) {
        host_clock *clock = all->pdata[i];
        if (!clock->reference)
            spread_from(clock);
    }
    clocks->all = NULL;
    return clocks;
}

static time_gap gap_by_connections(const host_clocks *clocks, moment from, moment to)
{
    int64_t start = frame_log_time(clocks->frames, from.in);
    int64_t shown = frame_log_time(clocks->frames, to.in) - start;

    if (from.host == to.host)
        return (time_gap){shown, true, shown, shown};

    const neighbour *direct =
        keymap_get(clocks->neighbours, KEY(from.host->number, to.host->number));
    if (direct) {
        int64_t slack = drift(direct->offset.at, start);
        return (time_gap){shown, true, shown - direct->offset.most - slack,
                          shown - direct->offset.least + slack};
    }

    const host_clock *a = keymap_get(clocks->by_host, KEY(from.host->number));
    const host_clock *b = keymap_get(clocks->by_host, KEY(to.host->number));
    if (!a || !b || a->reference != b->reference)
        return (time_gap){.shown = shown};

    int64_t slack = drift(a->offset.at, start) + drift(b->offset.at, start);
    return (time_gap){shown, true, shown - (b->offset.most - a->offset.least) - slack,
                      shown - (b->offset.least - a->offset.most) + slack};
}

/* The most that the host's kernel says its clock can be off; -1 unless it is synchronised. */
static int64_t clock_error(const host_clocks *clocks, const verbs_host *host)
{
    const host_state *state = host_state_of(clocks->states, host->name);

    if (!state || !state->facts.clock_error.seen || state->facts.clock_error.number > UINT32_MAX)
        return -1;
    return (int64_t)state->facts.clock_error.number * NS_PER_US;
}

time_gap clocks_gap(const host_clocks *clocks, moment from, moment to)
{
    time_gap gap = gap_by_connections(clocks, from, to);
    int64_t a = clock_error(clocks, from.host), b = clock_error(clocks, to.host);
    time_gap synchronised = {gap.shown, true, gap.shown - a - b, gap.shown + a + b};

    if (a < 0 || b < 0)
        return gap;
    if (gap.bounded) {
        synchronised.least = MAX(synchronised.least, gap.least);
        synchronised.most = MIN(synchronised.most, gap.most);
    }
    /* Hosts may each be in step with a time server, and their servers not with each other. */
    return synchronised.least <= synchronised.most ? synchronised : gap;
}
