/* The findings of the fabric's own reports: those of the first pass, each as it was raised, and the
 * warnings and errors that only the verdict finds.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include <string.h>

/* Whether the last that is known of this end passed the filter. */
static bool covers_end(const ibmad_selection *selection, finding_end end)
{
    const fabric_port *port = end.node ? node_find_port(node_resolve(end.node), end.port) : NULL;

    return port && ibmad_selection_has(selection, port->read.frame);
}

static bool covers_finding(const ibmad_selection *selection, const finding *found)
{
    if (found->withdrawn || !is_fabric_finding(found))
        return false;
    if (!ibmad_selection_is_partial(selection))
        return !subject_of(found)->ended_in;
    if (subject_of(found)->ended_in)
        return ibmad_selection_has(selection, found->frame) &&
               !ibmad_selection_has(selection, subject_of(found)->ended_in);
    return ibmad_selection_has(selection, found->frame) ||
           covers_end(selection, subject_of(found)->ends[0]) ||
           covers_end(selection, finding_far_end(found));
}

/* These reports list the kinds in this order, and after each run of one severity the other kinds
 * that have it. */
static unsigned kind_rank(finding_kind kind)
{
    static const finding_kind order[] = {FINDING_DUPLICATE_GUID,
                                         FINDING_DUPLICATE_LID,
                                         FINDING_MULTIPLE_MASTERS,
                                         FINDING_UNRESPONSIVE,
                                         FINDING_DOWN,
                                         FINDING_STUCK,
                                         FINDING_DEGRADED,
                                         FINDING_MTU_MISMATCH,
                                         FINDING_CHANGED,
                                         FINDING_RISING,
                                         FINDING_SATURATED,
                                         FINDING_LIMITED,
                                         FINDING_SPEED_NOT_ADVERTISED};
    unsigned last_as_bad = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(order); i++) {
        if (order[i] == kind)
            return i * (FINDING_KINDS + 1);
        if (i <= last_as_bad + 1 &&
            finding_kinds[order[i]].severity >= finding_kinds[kind].severity)
            last_as_bad = i;
    }
    return last_as_bad * (FINDING_KINDS + 1) + 1 + kind;
}

static int compare_findings(const void *a, const void *b)
{
    const finding *x = *(const finding *const *)a;
    const finding *y = *(const finding *const *)b;

    if (x->kind != y->kind)
        return COMPARE(kind_rank(x->kind), kind_rank(y->kind));
    if (x->frame != y->frame)
        return COMPARE(x->frame, y->frame);
    int order = g_strcmp0(subject_of(x)->ends[0].label, subject_of(y)->ends[0].label);
    return order ? order : (int)subject_of(x)->ends[0].port - (int)subject_of(y)->ends[0].port;
}

finding_end end_at_place(const finding *found, unsigned index)
{
    if (index >= wmem_array_get_count(found->places))
        return end_at_node(NULL);

    const finding_place *place = wmem_array_index(found->places, index);
    finding_end end = end_at_node(keymap_get(file_analysis.fabric->by_guid, KEY(place->guid)));
    if (end.node && place->port.known)
        end.port = place->port.value;
    return end;
}

/* Gives a judge's finding the two ends that these reports show: its first place, and its second
 * if that is the peer or the only other. */
static const finding *with_ends(wmem_allocator_t *scope, const finding *found)
{
    finding *copy = wmem_memdup(scope, found, sizeof *found);
    fabric_subject *subject = copy->subject = wmem_new(scope, fabric_subject);
    finding_end near = end_at_place(found, 0), far = end_at_place(found, 1);
    const fabric_port *port = near.node ? node_find_port(near.node, near.port) : NULL;
    bool is_link = port && port->peer && port->peer->node == far.node;

    if (!is_link && (wmem_array_get_count(found->places) > 2 || found->kind == FINDING_CUT_OFF))
        far = end_at_node(NULL);
    *subject = (fabric_subject){
        is_link ? ABOUT_LINK : ABOUT_PAIR,
        {near, far},
        .detail = wmem_strndup(scope, found->text,
                               strlen(found->text) - g_str_has_suffix(found->text, "."))};
    if (!copy->advice)
        copy->advice = "";
    return copy;
}

static bool is_about_fabric(const finding *found)
{
    finding_topic topic = finding_kinds[found->kind].topic;

    return topic >= TOPIC_LINKS && topic <= TOPIC_PARTITIONS;
}

void ibmad_list_findings(fabric_listing *listing, const ibmad_selection *selection)
{
    const finding_list *first_pass = file_analysis.findings, *judged = file_verdict()->findings;
    wmem_array_t *listed = wmem_array_new(listing->scope, sizeof(void *));
    keymap *excused = keymap_new(listing->scope);

    for (unsigned i = 0; i < finding_list_count(judged); i++) {
        const finding *found = finding_list_at(judged, i);

        if (is_fabric_finding(found) && found->kind == FINDING_DEGRADED &&
            found->severity == SEVERITY_NOTE)
            keymap_put(excused, KEY((uintptr_t)found->subject), found->subject);
        if (found->subject || found->withdrawn || found->severity < SEVERITY_WARNING ||
            !is_about_fabric(found) ||
            (ibmad_selection_is_partial(selection) &&
             !ibmad_selection_has(selection, found->frame)))
            continue;
        found = with_ends(listing->scope, found);
        wmem_array_append(listed, (const void *)&found, 1);
    }
    for (unsigned i = 0; i < finding_list_count(first_pass); i++) {
        const finding *found = finding_list_at(first_pass, i);

        if (!covers_finding(selection, found))
            continue;
        if (keymap_get(excused, KEY((uintptr_t)found->subject)))
            listing->excused++;
        else
            wmem_array_append(listed, (const void *)&found, 1);
    }
    wmem_array_sort(listed, compare_findings);
    listing->findings = wmem_array_get_raw(listed);
    listing->finding_count = wmem_array_get_count(listed);
}
