/* Moves records from the ring to the output, in the order in which things happened.
 *
 * A call takes its place when it returns, or if its verb is `early` when it starts. So a handle is
 * destroyed before another thread is given it again, and a request comes before its answer.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "drain.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "submit.h"

/* Tell waiting threads that we are alive after this many records. */
#define PROGRESS_EVERY 64

/* What we remember of a slot whose call outlasted a pass. */
static struct watch {
    uint64_t state; /* without the phase; 0 for none */
    uint64_t since, checked;
    bool written; /* as unfinished */
    unsigned rotations;
} watches[RING_SLOTS];

static struct ready {
    uint64_t place;
    uint32_t index;
    uint8_t size_class;
} ready[RING_SLOTS];

static struct pass {
    struct ring *ring;
    const struct options *options;
    uint64_t now;
    uint64_t horizon; /* records placed before this cannot have an unseen predecessor */
    size_t ready_count;
    bool freed[RING_CLASSES];
} pass;

static _Alignas(8) uint8_t copy[RING_LARGE_SIZE];
static struct call call;
static uint64_t lost_told;

/* The program can write to the ring at any time, so only our copy of a record is looked at. */
static bool load(unsigned size_class, uint32_t index, bool finished)
{
    const struct ring_slot *slot = &pass.ring->slots[index];
    const uint8_t *data = ring_slot_data(pass.ring, &ring_classes[size_class], index);
    uint32_t length =
        finished ? ((const struct record_header *)data)->length : slot->request_length;

    if (length > ring_classes[size_class].size)
        return false;
    memcpy(copy, data, length);
    if (!call_parse(&call, copy, length))
        return false;
    call.header->call = slot->begun + 1;
    call.header->flags &= RECORD_CONTINUED;
    return true;
}

static void release(unsigned size_class, uint32_t index)
{
    watches[index] = (struct watch){0};
    atomic_store_explicit(&pass.ring->slots[index].state, SLOT_FREE, memory_order_release);
    pass.freed[size_class] = true;
}

static struct watch *watch_of(uint32_t index, uint64_t state)
{
    struct watch *watch = &watches[index];
    /* The phase is never that of a free slot, so this is never 0. */
    uint64_t identity = SLOT_WITH_PHASE(state, SLOT_CALLING);

    if (watch->state != identity)
        *watch = (struct watch){.state = identity, .since = pass.now, .checked = pass.now};
    return watch;
}

static void write_finished(const struct ready *item)
{
    const struct watch *watch = &watches[item->index];
    uint64_t state = atomic_load(&pass.ring->slots[item->index].state);
    bool shown_hanging = watch->written && watch->state == SLOT_WITH_PHASE(state, SLOT_CALLING);

    if (!load(item->size_class, item->index, true))
        atomic_fetch_add(&pass.ring->lost, 1);
    else
        submit_call(&call, shown_hanging);
    release(item->size_class, item->index);
}

/* Rotation may have deleted the file that told of a call which is hanging still. */
static bool was_rotated_away(const struct watch *watch)
{
    unsigned keep = pass.options->file_count;

    return keep && watch->written &&
           output_for((pid_t)call.header->pid)->rotations - watch->rotations >= keep;
}

static void write_unfinished(unsigned size_class, uint32_t index, uint64_t state,
                             struct watch *watch)
{
    bool is_new = SLOT_PHASE(state) == SLOT_CALLING;

    if (!load(size_class, index, false) || !(is_new || was_rotated_away(watch)))
        return;
    /* If the state has not moved, neither has the request, and our copy of it is whole. */
    if (!atomic_compare_exchange_strong(&pass.ring->slots[index].state, &state,
                                        SLOT_WITH_PHASE(state, SLOT_HANGING)))
        return;
    call.header->flags |= RECORD_UNFINISHED;
    call.header->error = 0;
    call.header->result = 0;
    call.header->duration = 0;

    const struct capture *capture = submit_call(&call, watch->written);
    if (capture) {
        watch->rotations = capture->rotations;
        watch->written = true;
    }
}

static bool owner_is_gone(uint64_t state)
{
    return SLOT_OWNER(state) > 0 && kill(SLOT_OWNER(state), 0) != 0 && errno == ESRCH;
}

static void attend(unsigned size_class, uint32_t index, bool everything)
{
    struct ring_slot *slot = &pass.ring->slots[index];
    uint64_t state = atomic_load(&slot->state);
    enum slot_phase phase = SLOT_PHASE(state);

    if (phase == SLOT_FREE || phase == SLOT_DONE)
        return;
    struct watch *watch = watch_of(index, state);
    if (!everything && pass.now - watch->checked < HANG_NS)
        return;
    watch->checked = pass.now;

    /* Asked first: a thread that is gone now cannot finish its record after we have looked. */
    bool gone = owner_is_gone(state);
    if (phase != SLOT_FILLING)
        write_unfinished(size_class, index, state, watch);
    uint64_t after = atomic_load(&slot->state);
    if (gone && (after == state || after == SLOT_WITH_PHASE(state, SLOT_HANGING)))
        release(size_class, index);
}

static void note_finished(unsigned size_class, uint32_t index)
{
    const struct ring_slot *slot = &pass.ring->slots[index];
    /* With nothing between its start and its end, a call's verb makes no difference. */
    bool early =
        slot->ended != slot->begun + 1 && load(size_class, index, true) && call.verb->early;

    ready[pass.ready_count++] =
        (struct ready){early ? slot->begun : slot->ended, index, (uint8_t)size_class};
}

static void note_calling(unsigned size_class, uint32_t index, uint64_t state)
{
    uint64_t begun = pass.ring->slots[index].begun;

    if (pass.now - watch_of(index, state)->since < HOLD_NS && begun < pass.horizon &&
        load(size_class, index, false) && call.verb->early)
        pass.horizon = begun;
}

static int compare_places(const void *left, const void *right)
{
    uint64_t a = ((const struct ready *)left)->place;
    uint64_t b = ((const struct ready *)right)->place;

    return (a > b) - (a < b);
}

static void announce_progress(bool wake)
{
    for (unsigned size_class = 0; size_class < RING_CLASSES; size_class++) {
        if (!pass.freed[size_class])
            continue;
        atomic_fetch_add(&pass.ring->queues[size_class].freed, 1);
        if (wake)
            futex_wake(&pass.ring->queues[size_class].freed);
    }
}

static unsigned class_of(uint32_t index)
{
    return (index >= ring_classes[1].first) + (index >= ring_classes[2].first);
}

bool drain(const struct recording *recording, bool everything)
{
    static uint32_t open_slots[RING_SLOTS];
    static uint64_t empty_at; /* the clock when the ring was last found empty */
    struct ring *ring = recording->ring;
    size_t open_count = 0;

    pass = (struct pass){ring, recording->options, clock_ns(CLOCK_MONOTONIC),
                         .horizon = everything ? UINT64_MAX : atomic_load(&ring->clock)};

    /* Most of a job is data path. While the ring stays empty, do not even walk it. */
    bool idle = !everything && pass.horizon == empty_at;
    for (uint32_t index = 0; index < RING_SLOTS && !idle; index++) {
        uint64_t state = atomic_load_explicit(&ring->slots[index].state, memory_order_acquire);

        if (SLOT_PHASE(state) == SLOT_DONE)
            note_finished(class_of(index), index);
        else if (state != SLOT_FREE)
            open_slots[open_count++] = index;
        if (SLOT_PHASE(state) == SLOT_CALLING && !everything)
            note_calling(class_of(index), index, state);
    }
    if (!everything && !open_count && !pass.ready_count)
        empty_at = pass.horizon;

    /* Only now, so that a port's event goes ahead of every call that it may have made fail. */
    sources_poll(recording);

    qsort(ready, pass.ready_count, sizeof *ready, compare_places);
    for (size_t i = 0; i < pass.ready_count && ready[i].place < pass.horizon; i++) {
        write_finished(&ready[i]);
        if (i % PROGRESS_EVERY == 0)
            announce_progress(false);
    }
    for (size_t i = 0; i < open_count; i++)
        attend(class_of(open_slots[i]), open_slots[i], everything);
    announce_progress(true);

    uint64_t lost = atomic_load(&ring->lost);
    submit_lost(lost - lost_told);
    lost_told = lost;
    output_flush();
    return pass.ready_count > 0;
}
