/* Why packets had to be sent again on connections that went on: they were damaged, overtaken or
 * lost. A responder answers all three with the same NAK, so only a tap behind the place where it
 * happened can tell them apart. What neither damage nor reordering accounts for is loss.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire_checks.h"

#define V_BETWEEN_TAPS COUNTED("between_taps")

/* One gap in this many may be misjudged, since a late packet can outlast the capture, or pass for a
 * retransmission. */
#define UNEXPLAINED_SHARE 10
/* Damage to a packet's outer headers looks like loss, so each damaged one explains this many. */
#define RETRIES_FOR_EACH_DAMAGED 2

/* What one cause did, to one direction or to all. */
typedef struct {
    uint64_t requests, resent;
    uint64_t gaps, gaps_before_tap, lost_answers, timeouts;
    uint64_t blind_retries; /* whose NAKs, if there were any, the capture lacks */
    uint64_t never_came;    /* at the tap that saw the most packets overtaken */
    int64_t time_lost;
    event_count late, overtaken, damaged, damaged_resent;
    bool damaged_answers;
} harm;

typedef struct {
    wmem_array_t *sufferers;
    harm total;
    /* Where two taps saw the same connections */
    const wire_tap *taps[2];
    uint64_t between_taps;
    bool has_two_taps;
} cause;

static void keep_larger(event_count *kept, const event_count *other)
{
    if (other->count > kept->count)
        *kept = *other;
}

static harm harm_to(const direction *way)
{
    const flow *main = way->main;
    harm done = {main->requests, main->resent, .lost_answers = main->lost_answers.count,
                 .timeouts = main->timeouts.count, .time_lost = main->timeout_time};

    FOR_EACH_TAP (at_tap, way) {
        event_count overtaken = at_tap->overtaken;
        uint64_t late_answers = MIN(at_tap->late_answers.count, done.lost_answers);

        if (!overtaken.count)
            overtaken.first_in = at_tap->late_answers.first_in;
        overtaken.count += late_answers;
        if (at_tap->gaps.count > done.gaps) {
            done.gaps = at_tap->gaps.count;
            done.gaps_before_tap = at_tap->gaps_before_tap;
        }
        keep_larger(&done.late, &at_tap->late);
        if (overtaken.count > done.overtaken.count)
            done.never_came = at_tap->never_came + done.lost_answers - late_answers;
        keep_larger(&done.overtaken, &overtaken);
        if (at_tap->damaged.count > done.damaged.count)
            done.damaged_answers = at_tap->damaged_answers;
        keep_larger(&done.damaged, &at_tap->damaged);
        keep_larger(&done.damaged_resent, &at_tap->damaged_resent);
    }
    /* Another finding has the retries with which the connection ended. */
    if (way->failed && main->stall.retries) {
        done.timeouts -= main->stall.timeouts;
        done.time_lost -= main->stall.waited;
        done.gaps -= done.gaps && main->nak_in && psn_distance(main->nak_psn, main->acked_to) >= 0;
    }
    if (!main->responses) {
        done.blind_retries = done.timeouts;
        done.timeouts = 0;
        done.time_lost = 0;
    }
    return done;
}

/* The taps compare if both saw the connection from the same PSN to the same, and missed none. */
static void compare_taps(cause *loss, const direction *way)
{
    const flow *main = way->main;

    FOR_EACH_TAP (other, way) {
        if (other == main || !other->requests)
            continue;
        loss->has_two_taps = true;
        if (!loss->taps[0]) {
            loss->taps[0] = main->tap;
            loss->taps[1] = other->tap;
        }
        if ((main->tap != loss->taps[0] || other->tap != loss->taps[1]) &&
            (main->tap != loss->taps[1] || other->tap != loss->taps[0]))
            continue;
        if (other->first_psn - other->missed_at_start == main->first_psn - main->missed_at_start &&
            other->next_psn == main->next_psn && !other->unseen.count && !main->unseen.count)
            loss->between_taps +=
                main->requests - other->requests +
                (MAX(main->responses, other->responses) - MIN(main->responses, other->responses));
        else if (other->gaps_before_tap > main->gaps_before_tap)
            loss->between_taps += other->gaps_before_tap - main->gaps_before_tap;
    }
}

static void add_harm(cause *to, const harm *done)
{
    harm *total = &to->total;

    total->requests += done->requests;
    total->resent += done->resent;
    total->gaps += done->gaps;
    total->gaps_before_tap += done->gaps_before_tap;
    total->lost_answers += done->lost_answers;
    total->timeouts += done->timeouts;
    total->blind_retries += done->blind_retries;
    total->time_lost += done->time_lost;
    total->late.count += done->late.count;
    total->damaged.count += done->damaged.count;
}

static void add_sufferer(cause *to, sufferer one, const harm *done)
{
    wmem_array_append_one(to->sufferers, one);
    if (done)
        add_harm(to, done);
}

/* A NAK shows that a request was lost, and a repeated READ that a response was. A timeout could be
 * either, unless the tap saw the answer go by. */
static void add_loss(cause *loss, const direction *way, const harm *done)
{
    const flow *main = way->main;
    uint32_t gap_in = 0;

    FOR_EACH_TAP (at_tap, way)
        gap_in = gap_in ? gap_in : at_tap->gaps.first_in;
    if (done->gaps)
        add_sufferer(loss, sufferer_of(way, gap_in), NULL);
    if (done->lost_answers)
        add_sufferer(loss, sufferer_of_answers(way, main->lost_answers.first_in), NULL);
    if (done->timeouts || done->blind_retries) {
        sufferer one = sufferer_of_answers(way, main->timeouts.first_in);

        one.either_way = !main->answered_timeouts;
        add_sufferer(loss, one, NULL);
    }
    add_harm(loss, done);
    compare_taps(loss, way);
}

static void word_cost(const wire_case *whole, finding *found, const harm *total)
{
    if (total->resent)
        finding_append(found, " Of " COUNTED("requests") ", " COUNTED("resent") " sent again.",
                       OF(total->requests, "request", "requests"),
                       OF(total->resent, "was", "were"));
    if (total->timeouts)
        finding_append(found, " " COUNTED("timeouts") " cost " TIME("time_lost") ".",
                       OF(total->timeouts, "timeout", "timeouts"),
                       LASTING(whole->scope, total->time_lost));
}

static void word_place(finding *found, const cause *loss)
{
    const harm *total = &loss->total;

    if (loss->between_taps)
        finding_append(found,
                       " " V_BETWEEN_TAPS " between the two taps (frame.interface_id " V_TAP
                       " and " V_OTHER_TAP ").",
                       OF(loss->between_taps, "packet vanished", "packets vanished"),
                       loss->taps[0]->interface, loss->taps[1]->interface);
    else if (loss->has_two_taps)
        finding_append(found, " None vanished between the taps.");
    else if (total->gaps && total->requests && 2 * total->gaps_before_tap > total->gaps)
        finding_append(found, " The missing requests never reached the point of capture.");
    else if (total->gaps && total->requests)
        finding_append(found, " The missing requests had passed the point of capture, so they may "
                              "also have been damaged or overtaken after it.");
}

static void raise_loss(const wire_case *whole, const cause *loss)
{
    const harm *total = &loss->total;
    finding *found = raise_for_sufferers(whole, FINDING_PACKET_LOSS, loss->sufferers, "Packets");

    found->count = total->gaps + total->lost_answers + total->timeouts + total->blind_retries;
    finding_append(found, " were lost " COUNTED("losses"), OF(found->count, "time", "times"));
    if (total->requests)
        finding_append(found, ", which is " VALUE("percent", "%.2g") "%% of the requests",
                       MIN(100.0 * (double)found->count / (double)total->requests, 99));
    finding_append(found, ".");
    finding_add_values(found, COUNT("sequence_naks"), total->gaps);
    word_cost(whole, found, total);
    word_place(found, loss);
    if (total->blind_retries)
        finding_append(found, " The capture lacks the answers, so a receiver that was not ready "
                              "would look the same.");
}

static void raise_reordering(const wire_case *whole, const cause *reordering, bool harmless)
{
    finding *found =
        raise_for_sufferers(whole, FINDING_REORDERING, reordering->sufferers, "Packets");

    found->count = reordering->total.late.count;
    finding_append(found, " came out of order: " COUNTED("late") " overtaken.",
                   OF(found->count, "was", "were"));
    if (harmless) {
        finding_append(
            found, " No receiver complained: they accept it, or the sniffer changed the order.");
        found->severity = SEVERITY_NOTE;
    } else {
        word_cost(whole, found, &reordering->total);
    }
}

static void raise_corruption(const wire_case *whole, const cause *corruption)
{
    finding *found =
        raise_for_sufferers(whole, FINDING_CORRUPTION, corruption->sufferers, "Packets");

    found->count = corruption->total.damaged.count;
    finding_append(
        found, " were damaged before the point of capture: " COUNTED("bad_icrc") " a wrong ICRC.",
        OF(found->count, "has", "have"));
    word_cost(whole, found, &corruption->total);
}

void check_delivery(const wire_case *whole)
{
    cause loss = {.sufferers = sufferers_new(whole)},
          corruption = {.sufferers = sufferers_new(whole)};
    cause reordering = {.sufferers = sufferers_new(whole)},
          shuffling = {.sufferers = sufferers_new(whole)};

    FOR_EACH_DIRECTION (way, whole) {
        harm done = harm_to(way);
        uint64_t reported = done.gaps + done.lost_answers;
        uint64_t retries = reported + done.timeouts + done.blind_retries;
        bool explained = retries == 0 || may_have_stray_answers(whole, way->main);

        if (done.damaged_resent.count) {
            sufferer one = done.damaged_answers ? sufferer_of_answers(way, done.damaged.first_in)
                                                : sufferer_of(way, done.damaged.first_in);
            add_sufferer(&corruption, one, &done);
            way->corrupted = true;
            explained |= retries <= RETRIES_FOR_EACH_DAMAGED * done.damaged.count;
        }
        if (done.overtaken.count > reported / UNEXPLAINED_SHARE) {
            add_sufferer(&reordering,
                         done.gaps ? sufferer_of(way, done.overtaken.first_in)
                                   : sufferer_of_answers(way, done.overtaken.first_in),
                         &done);
            explained |= done.never_came <= reported / UNEXPLAINED_SHARE;
        } else if (done.late.count && !retries) {
            add_sufferer(&shuffling, sufferer_of(way, done.late.first_in), &done);
        }
        if (!explained)
            add_loss(&loss, way, &done);
    }
    if (wmem_array_get_count(corruption.sufferers))
        raise_corruption(whole, &corruption);
    if (wmem_array_get_count(reordering.sufferers))
        raise_reordering(whole, &reordering, false);
    else if (wmem_array_get_count(shuffling.sufferers))
        raise_reordering(whole, &shuffling, true);
    if (wmem_array_get_count(loss.sufferers))
        raise_loss(whole, &loss);
}
