/* What switches and adapters do to slow senders down: ECN's marks, CNPs and pause frames.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "wire_checks.h"

#include "model/connections/pauses.h"

#include <epan/to_str.h>

#define V_CE COUNT("ce")
#define V_LINK_GBPS VALUE("link_gbps", "%u")
#define V_PACKETS COUNTED("packets")
#define V_PAUSES COUNTED("pauses")
#define V_PERCENT VALUE("percent", "%.3g")
#define V_SENDS_NO_CNP VALUE_TEXT("sends_no_cnp", "%s")
#define V_SPAN TIME("span")

/* Congestion control marks some packets of any sender that fills its link. */
#define MARKED_PERCENT 1.0
/* A receiver answers the first mark at once, but a sniffer can miss a few CNPs. */
#define MARKS_WITHOUT_CNP 10

#define PAUSED_PERCENT_NOTE 1.0
#define PAUSED_PERCENT_WARNING 10.0
/* In a capture of a few frames, one pause would be most of the time. */
#define MIN_PAUSES 10

typedef struct {
    uint64_t packets, marks, cnps;
    int64_t span;
    const wire_path *silent; /* whose receiver sends no CNP */
    unsigned silent_count;
} congestion_total;

/* Marks add up along the way, so of several taps the one that saw the most speaks for the path. */
static GPtrArray *most_marked_paths(const wire_case *whole)
{
    keymap *positions = keymap_new(whole->scope);
    GPtrArray *paths = g_ptr_array_new();

    for (unsigned i = 0; i < wmem_array_get_count(whole->flows->paths); i++) {
        const wire_path *path = path_at(whole->flows, i);
        const wire_path *back = flows_reverse_path(whole->flows, path);
        const map_key *key = KEY(path->from_number, path->to_number);
        unsigned position = GPOINTER_TO_UINT(keymap_get(positions, key));

        if (!path->marked.count && !(back && back->notifications.count) &&
            !(!back && path->notifications.count))
            continue;
        if (!position) {
            g_ptr_array_add(paths, (void *)path);
            keymap_put(positions, key, GUINT_TO_POINTER(paths->len));
        } else if (path->marked.count > ((wire_path *)paths->pdata[position - 1])->marked.count) {
            paths->pdata[position - 1] = (void *)path;
        }
    }
    return paths;
}

static sufferer add_congested(const wire_case *whole, congestion_total *total,
                              const wire_path *path)
{
    const wire_path *back = flows_reverse_path(whole->flows, path);

    total->span = MAX(total->span, path->tap->last_time - path->tap->first_time);
    /* The capture holds only the CNPs, and not the traffic that they are about. */
    if (!back && !path->marked.count) {
        total->cnps += path->notifications.count;
        return (sufferer){&path->to, &path->from, .frame = path->notifications.first_in};
    }
    total->packets += path->packets;
    total->marks += path->marked.count;
    total->cnps += back ? back->notifications.count : 0;
    /* On InfiniBand an ACK with BECN does a CNP's work. */
    if (back && !back->notifications.count && path->is_roce_v2 &&
        path->marked.count >= MARKS_WITHOUT_CNP && !total->silent_count++)
        total->silent = path;
    if (!path->marked.count && back)
        return (sufferer){&path->from, &path->to, .frame = back->notifications.first_in};
    return (sufferer){&path->from, &path->to, NULL, KNOWN(path->traffic_class),
                      .frame = path->marked.first_in};
}

void check_congestion(const wire_case *whole)
{
    g_autoptr(GPtrArray) paths = most_marked_paths(whole);
    wmem_array_t *sufferers = sufferers_new(whole);
    congestion_total total = {0};

    if (!paths->len)
        return;
    for (unsigned i = 0; i < paths->len; i++) {
        sufferer one = add_congested(whole, &total, paths->pdata[i]);
        wmem_array_append_one(sufferers, one);
    }

    finding *found = raise_for_sufferers(whole, FINDING_CONGESTION, sufferers, "Packets");
    found->count = MAX(total.marks, total.cnps);
    double percent = total.packets ? 100.0 * (double)found->count / (double)total.packets : 0;

    finding_append(found, " met congestion");
    if (total.marks)
        finding_append(found, ": " V_CE " of " V_PACKETS " (" V_PERCENT "%%) carry a switch's mark",
                       total.marks, OF(total.packets, "packet", "packets"),
                       100.0 * (double)total.marks / (double)total.packets);
    finding_append(found, ".");
    if (total.cnps)
        finding_append(found, " " COUNTED("cnp") " back in " V_SPAN ".",
                       OF(total.cnps, "CNP came", "CNPs came"), LASTING(whole->scope, total.span));
    if (total.cnps && total.span)
        finding_add_values(found, VALUE("cnp_per_second", "%.1f"),
                           (double)total.cnps * 1e9 / (double)total.span);
    if (total.silent)
        finding_append(
            found, " " V_SENDS_NO_CNP " sent no CNP, so nothing tells its senders to slow down.",
            end_address_text(whole->scope, &total.silent->to));
    if (total.silent_count > 1)
        finding_append(found, " So it is on " VALUE("paths_without_cnp", "%u") " paths.",
                       total.silent_count);
    if (percent < MARKED_PERCENT && !total.silent)
        found->severity = SEVERITY_NOTE;
}

static void check_pauser(const wire_case *whole, const pause_model *pauses, const pauser *sender)
{
    int64_t span = sender->tap->last_time - sender->tap->first_time;
    finding *found = NULL;
    address mac;

    set_address(&mac, AT_ETHER, MAC_SIZE, sender->mac);
    for (unsigned i = 0; i < G_N_ELEMENTS(sender->priorities) && span > 0; i++) {
        const paused_priority *priority = &sender->priorities[i];
        int64_t paused = paused_time(priority, sender->tap->last_time);
        double percent = 100.0 * (double)paused / (double)span;

        if (percent < PAUSED_PERCENT_NOTE || priority->pauses.count < MIN_PAUSES)
            continue;
        if (found) {
            finding_append(found, ", and ");
            finding_add_frame(found, priority->pauses.first_in);
        } else {
            const char *text = address_to_str(whole->scope, &mac);

            found = finding_raise(whole->result->findings, FINDING_PAUSE_STORM,
                                  priority->pauses.first_in, VALUE_TEXT("sender", "%s") " paused ",
                                  text);
            finding_add_place(found, &(finding_place){.address = text});
            found->severity = SEVERITY_NOTE;
            found->count = 0;
        }
        if (i == WHOLE_LINK)
            finding_append(found, "its whole link for " V_PERCENT "%%", percent);
        else
            finding_append(
                found, "priority " VALUE("priority", "%u") " for " VALUE("percent_%u", "%.3g") "%%",
                i, i, percent);
        finding_add_values(found, V_PERCENT, percent);
        found->count += priority->pauses.count;
        if (percent >= PAUSED_PERCENT_WARNING)
            found->severity = SEVERITY_WARNING;
    }
    if (found)
        finding_append(found,
                       " of " V_SPAN ", with " V_PAUSES ". This assumes a link of " V_LINK_GBPS
                       " Gb/s; the preference rdma.link_speed sets that.",
                       LASTING(whole->scope, span), OF(found->count, "pause", "pauses"),
                       pauses->link_gbps);
}

void check_pauses(const wire_case *whole)
{
    const pause_model *pauses = whole->known->pauses;

    for (unsigned i = 0; i < wmem_array_get_count(pauses->senders); i++)
        check_pauser(whole, pauses, *(pauser **)wmem_array_index(pauses->senders, i));
    verdict_add_extent(whole->result, pauses->frames, "pause frame", "pause frames");
}
