/* Follows each thread's call from its first event to its last.
 *
 * The order is that of drain.c: a call takes its place when it returns, or if its verb is `early`
 * when it starts.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "collect.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "assemble.h"
#include "identities.h"
#include "rdmadump/drain.h"
#include "rdmadump/output.h"
#include "rdmadump/submit.h"

#define BUCKETS 4096
/* Under a flood, the user's signal and the other sources get a turn after this many events. */
#define EVENTS_IN_PASS 20000
#define MAX_WAITING 8192

struct pending {
    struct assembly record;
    uint32_t tid;
    bool calling, done, queued;
    bool shown;    /* written as unfinished */
    bool vanished; /* the probes no longer knew of it when we last asked */
    uint64_t checked;
    unsigned rotations;
    LIST_ENTRY(pending) in_bucket;
    TAILQ_ENTRY(pending) in_queue;
};

static const struct probes *probes;
static const struct options *options;
static struct ring_buffer *ring;
static LIST_HEAD(, pending) open_calls[BUCKETS]; /* by thread */
static TAILQ_HEAD(, pending) queue = TAILQ_HEAD_INITIALIZER(queue);
static size_t waiting;      /* in the queue */
static size_t taken, young; /* in the last pass: events, and calls that had not lasted HANG_NS */
static uint64_t now, lost_told;

static void enqueue(struct pending *call)
{
    TAILQ_INSERT_TAIL(&queue, call, in_queue);
    call->queued = true;
    waiting++;
}

static void dequeue(struct pending *call)
{
    if (call->queued) {
        TAILQ_REMOVE(&queue, call, in_queue);
        waiting--;
    }
    call->queued = false;
}

static void release(struct pending *call)
{
    dequeue(call);
    free(call->record.header);
    free(call);
}

static void abandon(struct pending *call)
{
    LIST_REMOVE(call, in_bucket);
    release(call);
}

static void write_queue(void)
{
    for (struct pending *call = TAILQ_FIRST(&queue), *next; call; call = next) {
        next = TAILQ_NEXT(call, in_queue);
        if (call->done) {
            assembly_write(&call->record, call->shown);
            release(call);
        } else if (waiting > MAX_WAITING || now > call->record.begun + HOLD_NS) {
            dequeue(call);
        } else {
            return;
        }
    }
}

/* The record that an event belongs to; NULL if its start was never seen. */
static struct pending *record_of(const struct probe_event *event)
{
    uint32_t tid = event->flags & EVENT_ASIDE ? 0 : event->tid;
    struct pending *call;

    LIST_FOREACH(call, &open_calls[tid % BUCKETS], in_bucket)
    if (call->tid == tid)
        break;
    if (!(event->flags & EVENT_FIRST))
        return call && call->record.begun == event->begun ? call : NULL;
    /* The end of the thread's last call was dropped, and has been counted. */
    if (call)
        abandon(call);
    call = calloc(1, sizeof *call);
    if (!call)
        err(EXIT_OWN_ERROR, NULL);
    call->tid = tid;
    call->checked = event->begun;
    LIST_INSERT_HEAD(&open_calls[tid % BUCKETS], call, in_bucket);
    return call;
}

static void follow(const struct probe_event *event, size_t length)
{
    struct pending *call = record_of(event);

    if (!call) {
        submit_lost((event->flags & (EVENT_LAST | EVENT_DISCARD)) == EVENT_LAST);
        return;
    }
    assembly_add(&call->record, event, length);
    call->calling |= (event->flags & EVENT_CALLING) != 0;
    if ((event->flags & EVENT_CALLING) && assembly_is_early(&call->record))
        enqueue(call);
    if (!(event->flags & EVENT_LAST))
        return;
    /* If the capture already shows the call as hanging, it must also show that it returned. */
    if ((event->flags & EVENT_DISCARD) && !call->shown) {
        abandon(call);
        return;
    }
    LIST_REMOVE(call, in_bucket);
    call->done = true;
    if (!call->queued)
        enqueue(call);
}

static int take_event(void *unused, void *data, size_t size)
{
    const struct probe_event *event = data;

    (void)unused;
    /* The ring may be far behind, so a call is held for the time that passed there. */
    now = event->ended > event->begun ? event->ended : event->begun;
    if (event->flags & EVENT_FORGET)
        identity_forget_file(event->file);
    else
        follow(event, size - sizeof *event);
    write_queue();
    return ++taken < EVENTS_IN_PASS ? 0 : -EINTR;
}

static bool was_rotated_away(const struct pending *call, const struct capture *capture)
{
    return options->file_count && capture->rotations - call->rotations >= options->file_count;
}

static void attend(struct pending *call)
{
    struct call_state state;

    young += call->checked == call->record.begun;
    if (now < call->checked + HANG_NS)
        return;
    call->checked = now;
    /* Either its end is in the ring by now, or it was dropped, and has been counted. */
    if (bpf_map_lookup_elem(probes->calling, &call->tid, &state) != 0 ||
        state.begun != call->record.begun || !call->calling) {
        if (call->vanished)
            abandon(call);
        else
            call->vanished = true;
        return;
    }

    pid_t pid = (pid_t)call->record.header->pid;
    if (pid && (!call->shown || was_rotated_away(call, output_for(pid))) &&
        assembly_write_unfinished(&call->record, call->shown)) {
        call->shown = true;
        call->rotations = output_for(pid)->rotations;
    }
}

/* Returns true if the ring is empty. */
static bool pass(void)
{
    taken = young = 0;
    bool emptied = ring_buffer__consume(ring) >= 0;

    if (emptied) {
        now = clock_ns(CLOCK_MONOTONIC);
        write_queue();
    }
    for (size_t i = 0; emptied && i < BUCKETS; i++) {
        for (struct pending *call = LIST_FIRST(&open_calls[i]), *next; call; call = next) {
            next = LIST_NEXT(call, in_bucket);
            attend(call);
        }
    }

    uint64_t lost = probes_lost(probes);
    submit_lost(lost - lost_told);
    lost_told = lost;
    submit_flush();
    return emptied;
}

void collect_start(const struct probes *attached, const struct options *chosen)
{
    probes = attached;
    options = chosen;
    assembly_configure(options->host);
    ring = ring_buffer__new(probes->events, take_event, NULL, NULL);
    if (!ring)
        err(EXIT_OWN_ERROR, "cannot read the eBPF programs' buffer");
}

void collect_some(void)
{
    struct pollfd flood = {ring_buffer__epoll_fd(ring), POLLIN, 0};

    if (pass())
        poll(&flood, 1, (int)((taken ? BUSY_POLL_NS : IDLE_POLL_NS) / NS_PER_MS));
}

/* The processes go on, so a call that is being made at this moment is not one that hangs. */
void collect_finish(void)
{
    while (!pass() || young)
        poll(NULL, 0, (int)(BUSY_POLL_NS / NS_PER_MS));
}
