/* Weighs each port's errors: those that rose, and those that were already high.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "counter_judges.h"

/* A high count that has stood still for this many seconds is history. */
#define QUIET_SECONDS 600
#define SECONDS_IN_HOUR 3600

/* What an error says, which decides how many of it matter. */
typedef enum {
    BIT_ERROR,  /* this link damaged something */
    LINK_EVENT, /* this link had to recover or restart */
    DROP,       /* a packet was dropped, for a reason that lies elsewhere */
    ERROR_CLASSES,
} error_class;

static const error_class class_of[ALL_ERRORS] = {
    [COUNTER_SYMBOL_ERRORS] = BIT_ERROR,     [COUNTER_RCV_ERRORS] = BIT_ERROR,
    [COUNTER_UNCORRECTABLE] = BIT_ERROR,     [COUNTER_LINK_RECOVERIES] = LINK_EVENT,
    [COUNTER_LINK_DOWNED] = LINK_EVENT,      [COUNTER_LINK_INTEGRITY_ERRORS] = LINK_EVENT,
    [COUNTER_BUFFER_OVERRUNS] = LINK_EVENT,  [COUNTER_REMOTE_PHYSICAL_ERRORS] = DROP,
    [COUNTER_RELAY_ERRORS] = DROP,           [COUNTER_XMIT_DISCARDS] = DROP,
    [COUNTER_XMIT_CONSTRAINT_ERRORS] = DROP, [COUNTER_RCV_CONSTRAINT_ERRORS] = DROP,
    [COUNTER_VL15_DROPPED] = DROP,
};

static const struct {
    threshold_name rising, high;
} limits[ERROR_CLASSES] = {
    [BIT_ERROR] = {THRESHOLD_BIT_ERRORS, THRESHOLD_HIGH_BIT_ERRORS},
    [LINK_EVENT] = {THRESHOLD_LINK_EVENTS, THRESHOLD_HIGH_LINK_EVENTS},
    [DROP] = {THRESHOLD_DROPS, THRESHOLD_HIGH_DROPS},
};

static const char cable_advice[] =
    "Clean, reseat or replace the cable or its optics. mstlink -m -c "
    "shows the module and the bit error rate.";
static const char *const drop_advice[ALL_ERRORS] = {
    [COUNTER_REMOTE_PHYSICAL_ERRORS] = "These packets were damaged before they reached this link. "
                                       "Look for a link with symbol or receive errors.",
    [COUNTER_RELAY_ERRORS] = "The switch had no route for these packets. Look for a program that "
                             "sends to a LID or a multicast group that is gone.",
    [COUNTER_XMIT_DISCARDS] = "The port was down, congested, or had too small an MTU: perfquery -D "
                              "tells which.",
    [COUNTER_XMIT_CONSTRAINT_ERRORS] = "The switch filtered these packets by P_Key. Compare the "
                                       "partitions (tshark -z ibmad,partitions) with the job's.",
    [COUNTER_RCV_CONSTRAINT_ERRORS] = "The switch filtered these packets by P_Key. Compare the "
                                      "partitions (tshark -z ibmad,partitions) with the job's.",
    [COUNTER_VL15_DROPPED] = "Something sends subnet management packets faster than the port takes "
                             "them. Look for tools that sweep the fabric at the same time.",
};

static unsigned limit_of(threshold_name name)
{
    return MAX(thresholds[name].value, 1);
}

/* The counter that is furthest past its threshold, those that matter first. */
typedef struct {
    unsigned which;
    double excess; /* in thresholds; 0 when there is no such counter */
    bool matters;
} worst_counter;

static void consider(worst_counter *worst, worst_counter next)
{
    if (next.matters != worst->matters ? next.matters : next.excess > worst->excess)
        *worst = next;
}

/* A rise matters when it is both large and fast enough. Link events are rare enough to matter at
 * any pace. */
static worst_counter worst_rise(const fabric_port *port)
{
    worst_counter worst = {0};

    for (unsigned i = 0; i < ALL_ERRORS; i++) {
        port_counter counter = port_error(port, i);
        double rise = (double)counter.track->rise;
        double excess = rise / limit_of(limits[class_of[i]].rising);
        bool fast =
            class_of[i] == LINK_EVENT ||
            rise * SECONDS_IN_HOUR >= counter_seconds(counter) * thresholds[THRESHOLD_HOURLY].value;

        consider(&worst, (worst_counter){i, excess, excess >= 1 && fast});
    }
    return worst;
}

/* Every reboot of a host adds to its link's downs and discards, so those are only noted. */
static worst_counter worst_count(const fabric_port *port)
{
    worst_counter worst = {0};

    for (unsigned i = 0; i < ALL_ERRORS; i++) {
        port_counter counter = port_error(port, i);
        double excess = (double)counter.track->peak / limit_of(limits[class_of[i]].high);
        bool history = !counter.track->rise && counter_seconds(counter) >= QUIET_SECONDS;

        if (excess >= 1 && !counter.saturated)
            consider(&worst,
                     (worst_counter){i, excess,
                                     class_of[i] != DROP && i != COUNTER_LINK_DOWNED && !history});
    }
    return worst;
}

bool only_discards_rose(const fabric_port *port)
{
    for (unsigned i = 0; i < ALL_ERRORS; i++) {
        if (i != COUNTER_XMIT_DISCARDS && port_error(port, i).track->rise)
            return false;
    }
    return true;
}

/* "SymbolErrorCounter +9, PortRcvErrors +2", or with `totals` their highest readings. */
static void append_counters(finding *found, const fabric_port *port, const char *prefix,
                            bool totals)
{
    const char *separator = "";

    for (unsigned i = 0; i < ALL_ERRORS; i++) {
        const counter_track *track = port_error(port, i).track;
        const char *name = error_counter_name(i);
        uint64_t value = totals ? track->peak : track->rise;

        if (!value)
            continue;
        finding_append(found, "%s%s %s" VALUE("%s%s", "%" PRIu64), separator, name,
                       totals           ? ""
                       : track->cleared ? "at least +"
                                        : "+",
                       prefix, name, value);
        finding_add_frame(found, totals ? track->peak_in : track->rose_in);
        separator = ", ";
    }
    finding_append(found, ".");
}

static void append_discard_reasons(finding *found, const fabric_port *port)
{
    static const char *const reasons[DISCARD_REASONS][2] = {
        [DISCARD_INACTIVE] = {"inactive_discards", "the port was not Active"},
        [DISCARD_NEIGHBOR_MTU] = {"mtu_discards", "they were above the link's MTU"},
        [DISCARD_SWITCH_LIFETIME] = {"lifetime_discards", "they stayed too long in the switch"},
        [DISCARD_HEAD_OF_QUEUE] = {"queue_discards", "they waited too long to be sent"},
    };

    for (unsigned i = 0; i < DISCARD_REASONS; i++) {
        const counter_track *track = port_counter_of(port, SERIES_DISCARDS, i).track;

        if (track->rise)
            finding_append(found, " Discarded because %s: " VALUE("%s", "%" PRIu64) ".",
                           reasons[i][1], reasons[i][0], track->rise);
    }
}

static void word_rise(finding *found, const fabric_port *port, worst_counter worst)
{
    port_counter counter = port_error(port, worst.which);
    double seconds = counter_seconds(counter);
    bool still = counter.track->rose_in == counter.series->latest.frame;
    double pace = worst.excess / MAX(seconds, 1);

    finding_reword(found,
                   "Errors rose in %s: ", span_text(finding_list_scope(found->list), seconds));
    append_counters(found, port, "", false);
    if (seconds >= 1)
        finding_append(found, " For %s that is " VALUE("per_hour", "%.0f") " an hour.",
                       error_counter_name(worst.which),
                       (double)counter.track->rise * SECONDS_IN_HOUR / seconds);
    if (counter.track->cleared)
        finding_append(found, " The counters were cleared in between.");
    if (counter.series->readings > 2)
        finding_append(found, still ? " It was still rising at the last reading."
                                    : " It had stopped by the last reading.");
    finding_add_values(found, VALUE("still_rising", "%d"), still);
    append_discard_reasons(found, port);
    finding_add_frame(found, counter.series->first.frame);
    found->severity = worst.matters ? SEVERITY_WARNING : SEVERITY_NOTE;
    found->advice = class_of[worst.which] == DROP ? drop_advice[worst.which] : cable_advice;
    /* Any that still rises outweighs all that have stopped. */
    found->weight = still ? pace : -1 / pace;
}

static finding *raise_high(const counter_judge *judge, const fabric_port *port, worst_counter worst)
{
    port_counter counter = port_error(port, worst.which);
    finding *found = finding_raise(judge->result->findings, FINDING_ERRORS_HIGH,
                                   counter.track->peak_in, "Errors of unknown age: ");

    append_counters(found, port, "", true);
    if (counter.track->last < counter.track->peak)
        finding_append(found, " The counters have since been cleared.");
    if (counter.series->readings < 2)
        finding_append(found, " They were read once, so they may be old.");
    else
        finding_append(found, " %s rose by " VALUE("rise", "%" PRIu64) " in the %s that followed.",
                       error_counter_name(worst.which), counter.track->rise,
                       span_text(judge->result->scope, counter_seconds(counter)));
    finding_add_link(found, port);
    found->severity = worst.matters ? SEVERITY_WARNING : SEVERITY_NOTE;
    found->weight = worst.excess;
    if (class_of[worst.which] == DROP)
        found->advice = drop_advice[worst.which];
    return found;
}

/* A switch's sum says nothing more once one of its ports has been read. */
static bool is_explained_sum(const fabric_port *port)
{
    for (unsigned p = 0; port->number == ALL_PORTS && p < port->node->ports_used; p++) {
        const fabric_port *other = port->node->ports[p];

        if (other != port && port_error(other, 0).series->readings)
            return true;
    }
    return false;
}

/* A port has one finding: its rise, unless a count that is high says more. */
static finding *weigh_port(const counter_judge *judge, const fabric_port *port)
{
    finding *found = counter_finding(judge, port, FINDING_RISING);
    worst_counter rise = worst_rise(port), count = worst_count(port);

    if (found && rise.excess > 0)
        word_rise(found, port, rise);
    found = judge_corrections(judge, port, found);
    if (count.excess > 0 && !is_explained_sum(port) &&
        !counter_finding(judge, port, FINDING_SATURATED) &&
        (!found || (count.matters && found->severity == SEVERITY_NOTE))) {
        finding *high = raise_high(judge, port, count);

        if (found)
            finding_absorb(high, found);
        found = high;
    }
    if (found && port->number == ALL_PORTS)
        finding_append(found, " These are sums over the switch: ibqueryerrors finds the port.");
    return found;
}

static bool has_link_errors(const fabric_port *port, const finding *found)
{
    worst_counter worst = found->kind == FINDING_RISING ? worst_rise(port) : worst_count(port);

    return worst.excess > 0 && class_of[worst.which] != DROP;
}

/* A bad cable gives errors at both its ends, and is one finding. */
static void join_ends(const counter_judge *judge, const fabric_port *port)
{
    const fabric_port *peer = port->peer;
    finding *near = keymap_get(judge->errors, KEY(port->id));
    finding *far = peer && peer != port ? keymap_get(judge->errors, KEY(peer->id)) : NULL;

    if (!near || !far || near->withdrawn || far->withdrawn || !has_link_errors(port, near) ||
        !has_link_errors(peer, far))
        return;
    if (near->severity != far->severity ? near->severity < far->severity
        : near->kind != far->kind       ? near->kind != FINDING_RISING
                                        : near->weight < far->weight)
        return;
    finding_append(near, " At the other end: ");
    append_counters(near, peer, "peer_", far->kind == FINDING_ERRORS_HIGH);
    finding_absorb(near, far);
}

static bool is_outage(finding_kind kind)
{
    return kind == FINDING_DOWN || kind == FINDING_FLAPPING || kind == FINDING_CUT_OFF ||
           kind == FINDING_LINK_MISSING || kind == FINDING_LINK_MOVED;
}

/* A link that goes down counts it, and drops what was on its way. That is no second fault. */
static void yield_to_outages(const counter_judge *judge)
{
    keymap *outages = keymap_new(judge->result->scope);

    for (unsigned i = 0; i < finding_list_count(judge->result->findings); i++) {
        finding *found = finding_list_at(judge->result->findings, i);
        const finding_place *places = wmem_array_get_raw(found->places);

        if (found->withdrawn || !is_outage(found->kind))
            continue;
        for (unsigned p = 0; p < wmem_array_get_count(found->places); p++)
            keymap_put(outages, KEY(places[p].guid, places[p].port.value), found);
    }
    for (unsigned i = 0; i < wmem_array_get_count(judge->ports); i++) {
        const fabric_port *port = judged_port(judge, i);
        finding *found = counter_finding(judge, port, FINDING_RISING);
        finding *outage = keymap_get(outages, KEY(port->node->guid, port->number));
        unsigned which = worst_rise(port).which;

        if (found && outage && port->node->identified &&
            (which == COUNTER_LINK_DOWNED || which == COUNTER_XMIT_DISCARDS))
            finding_absorb(outage, found);
    }
}

/* A trap and the errors that it is about are one fault. */
static void take_trap(const counter_judge *judge, const fabric_port *port, finding *found)
{
    finding *trap = counter_finding(judge, port, FINDING_ERROR_TRAP);

    if (trap && has_link_errors(port, found)) {
        finding_append(found, " Also, %s.", subject_of(trap)->marked);
        finding_absorb(found, trap);
    }
}

void judge_port_errors(counter_judge *judge)
{
    unsigned count = wmem_array_get_count(judge->ports);

    yield_to_outages(judge);
    for (unsigned i = 0; i < count; i++) {
        const fabric_port *port = judged_port(judge, i);
        finding *found = weigh_port(judge, port);

        if (!found)
            continue;
        take_trap(judge, port, found);
        keymap_put(judge->errors, KEY(port->id), found);
    }
    for (unsigned i = 0; i < count; i++)
        join_ends(judge, judged_port(judge, i));
}
