/* Makes findings of the cables that are missing, moved or new.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "link_judges.h"

#include "base/text.h"
#include "model/fabric/cabling_file.h"

#define V_ADAPTERS VALUE("adapters", "%u")
#define V_BEFORE_N VALUE_TEXT("before_%u", "%s")
#define V_CABLES VALUE("cables", "%u")
#define V_HOST VALUE_TEXT("host", "%s")
#define V_NOW_N VALUE_TEXT("now_%u", "%s")
#define V_PORT_N VALUE_TEXT("port_%u", "%s")
#define V_SWITCHES VALUE("switches", "%u")

/* In a finding's text. Its places and `-z ibmad,changes` have them all. */
#define MAX_TOLD 3

typedef struct {
    const link_judge *judge;
    const cabling *baseline;
    const cable_change *change;
    finding *found;
} change_wording;

finding_kind cable_change_finding(const cable_change *change)
{
    static const finding_kind kinds[] = {[CABLES_CUT_OFF] = FINDING_CUT_OFF,
                                         [CABLES_MISSING] = FINDING_LINK_MISSING,
                                         [CABLES_MOVED] = FINDING_LINK_MOVED,
                                         [CABLES_ADDED] = FINDING_LINK_ADDED};

    return kinds[change->kind];
}

static const char *port_text(const change_wording *word, const fabric_port *port)
{
    finding_end end = end_at_port(port);

    return finding_end_text(word->judge->scope, &end, NAMES_UNIQUE);
}

/* Says where the file has the cable, and whether its node is in the fabric at all. */
static void add_line(const change_wording *word, const cable *wire)
{
    if (!wire->line)
        return;
    finding_append(word->found, " See line " VALUE("line", "%u") " of the expected cabling",
                   wire->line);
    for (unsigned end = 0; end < 2; end++) {
        if (is_phantom(wire->ends[end]->node))
            finding_append(word->found, ", whose " VALUE_TEXT("absent", "%s") " matches no node",
                           wire->ends[end]->node->label);
    }
    finding_append(word->found, ".");
}

static void word_cut_off(const change_wording *word)
{
    const cable_change *change = word->change;
    fabric_node **nodes = wmem_array_get_raw(change->nodes);
    unsigned count = wmem_array_get_count(change->nodes),
             cables = wmem_array_get_count(change->gone);
    unsigned switches = 0, adapters = 0;

    for (unsigned i = 0; i < count; i++) {
        switches += nodes[i]->type == NODE_SWITCH;
        if (nodes[i]->type == NODE_SWITCH)
            finding_add_end(word->found, end_at_node(nodes[i]));
    }
    for (unsigned i = 0; i < count; i++) {
        if (nodes[i]->type != NODE_SWITCH && !is_aggregation_node(nodes[i])) {
            adapters++;
            if (!change->host)
                finding_add_end(word->found, end_at_node(nodes[i]));
        }
    }
    if (change->host)
        finding_append(word->found,
                       "Host " V_HOST " is off or unplugged: all " V_CABLES
                       " of its cables are down.",
                       change->host, cables);
    else
        finding_append(word->found,
                       V_SWITCHES " %s out of reach, with " V_ADAPTERS " %s behind: " V_CABLES
                                  " %s down, and there is no other way in.",
                       switches, plurality(switches, "switch is", "switches are"), adapters,
                       plurality(adapters, "adapter", "adapters"), cables,
                       plurality(cables, "cable is", "cables are"));
    if (cables == 1)
        word->found->advice = "Check that cable, and the switch's power.";
    add_line(word, wmem_array_index(change->gone, 0));
}

static void word_missing(const change_wording *word)
{
    const cable *wire = wmem_array_index(word->change->gone, 0);

    finding_append(word->found, "The link is down, and %s.",
                   wire->line ? "there should be a cable" : "was up in an earlier run");
    add_line(word, wire);
}

/* The end to tell a move from: one that had a cable, and an adapter's if both had. */
static const fabric_port *moved_end(const change_wording *word, const cable *wire)
{
    const keymap *earlier = word->judge->compared->earlier;
    bool had[] = {keymap_get(earlier, KEY((uintptr_t)wire->ends[0])),
                  keymap_get(earlier, KEY((uintptr_t)wire->ends[1]))};

    return wire->ends[had[0] == had[1] ? wire->ends[0]->node->type == NODE_SWITCH : had[1]];
}

static void word_moved(const change_wording *word)
{
    const cable *come = wmem_array_get_raw(word->change->come);
    unsigned count = wmem_array_get_count(word->change->come);

    for (unsigned i = 0; i < MIN(count, MAX_TOLD); i++) {
        const fabric_port *port = moved_end(word, &come[i]);
        const cable *earlier = keymap_get(word->judge->compared->earlier, KEY((uintptr_t)port));

        finding_append(word->found, "%s" V_PORT_N " leads to " V_NOW_N ", and %s " V_BEFORE_N ".",
                       i ? " " : "", i + 1, port_text(word, port), i + 1,
                       port_text(word, cable_far_end(&come[i], port)),
                       earlier->line ? "should lead to" : "led to", i + 1,
                       port_text(word, cable_far_end(earlier, port)));
    }
    if (count > MAX_TOLD)
        finding_append(word->found, " In all, " V_CABLES " cables differ.", count);
    add_line(word, wmem_array_index(word->change->gone, 0));
}

static void word_added(const change_wording *word)
{
    unsigned count = wmem_array_get_count(word->change->come);

    finding_append(word->found, V_CABLES " %s %s.", count,
                   plurality(count, "cable is", "cables are"),
                   word->baseline->path ? "not in the expected cabling" : "new");
    if (!word->baseline->path) {
        word->found->severity = SEVERITY_NOTE;
        word->found->advice = NULL;
    }
}

static void take_cables(const change_wording *word, wmem_array_t *cables)
{
    static const finding_kind effects[] = {FINDING_DOWN, FINDING_UNRESPONSIVE, FINDING_CHANGED};

    EACH_CABLE (wire, cables) {
        finding_add_frame(word->found, wire->frame);
        for (unsigned end = 0; end < 2; end++) {
            finding_add_end(word->found, end_at_port(wire->ends[end]));
            for (size_t i = 0; word->change->kind != CABLES_ADDED && i < G_N_ELEMENTS(effects);
                 i++) {
                if (effects[i] != FINDING_UNRESPONSIVE || word->change->kind != CABLES_MOVED)
                    absorb_at(word->judge, word->found, wire->ends[end], effects[i]);
            }
        }
    }
}

/* A link that was seen to go down keeps its `down`, and one that flaps or does not train has a
 * better finding than that it is missing. */
static bool is_told_otherwise(const link_judge *judge, const cable *wire)
{
    bool between_runs = wire->line != 0;

    for (unsigned end = 0; end < 2; end++) {
        const fabric_port *port = wire->ends[end];

        if (judged_at(judge, port, FINDING_NEVER_TRAINS) ||
            (port->outages && !judged_at(judge, port, FINDING_DOWN)))
            return true;
        between_runs |= port->outages && port->outages->between_runs;
    }
    return !between_runs;
}

/* What was wrong with a node that is now out of reach is no longer known to be. */
static void absorb_lost_nodes(const change_wording *word)
{
    static const finding_kind conditions[] = {FINDING_UNRESPONSIVE, FINDING_LID_UNREACHABLE,
                                              FINDING_STUCK, FINDING_DOWN};

    for (unsigned n = 0; n < wmem_array_get_count(word->change->nodes); n++) {
        const fabric_node *node = *(const fabric_node **)wmem_array_index(word->change->nodes, n);

        for (unsigned p = 0; p < node->ports_used; p++) {
            for (size_t i = 0; port_is_cut_off(word->judge->compared, node->ports[p]) &&
                               i < G_N_ELEMENTS(conditions);
                 i++)
                absorb_at(word->judge, word->found, node->ports[p], conditions[i]);
        }
    }
}

static void raise_change(const link_judge *judge, const cabling *baseline,
                         const cable_change *change)
{
    static void (*const wordings[])(const change_wording *) = {[CABLES_CUT_OFF] = word_cut_off,
                                                               [CABLES_MISSING] = word_missing,
                                                               [CABLES_MOVED] = word_moved,
                                                               [CABLES_ADDED] = word_added};

    if (change->kind == CABLES_MISSING &&
        is_told_otherwise(judge, wmem_array_index(change->gone, 0)))
        return;

    change_wording word = {judge, baseline, change,
                           finding_raise(judge->result->findings, cable_change_finding(change),
                                         change->frame, "%s", "")};
    wordings[change->kind](&word);
    take_cables(&word, change->come);
    take_cables(&word, change->gone);
    absorb_lost_nodes(&word);
}

static int compare_complaints(const void *a, const void *b)
{
    return COMPARE(((const cabling_complaint *)a)->line, ((const cabling_complaint *)b)->line);
}

void complain_of_unseen(const cabling *baseline, const cabling_comparison *compared,
                        wmem_allocator_t *scope)
{
    EACH_CABLE (wire, compared->unseen) {
        const fabric_node *node = wire->ends[!is_phantom(wire->ends[0]->node)]->node;

        if (is_phantom(node))
            cabling_complain(baseline->complaints, scope, wire->line, "\"%s\" matches no node",
                             node->label);
    }
    wmem_array_sort(baseline->complaints, compare_complaints);
}

static void raise_complaints(const link_judge *judge, const cabling *baseline)
{
    const cabling_complaint *complaints = wmem_array_get_raw(baseline->complaints);
    unsigned count = wmem_array_get_count(baseline->complaints);

    if (!count)
        return;

    finding *found = finding_raise(judge->result->findings, FINDING_BAD_CABLING_FILE, 0,
                                   VALUE_TEXT("file", "%s") ":", judge->fabric->expected->path);
    found->count = count;
    for (unsigned i = 0; i < MIN(count, MAX_TOLD); i++) {
        if (complaints[i].line)
            finding_append(found, " line " VALUE("line_%u", "%u") ":", i + 1, complaints[i].line);
        finding_append(found, " " VALUE_TEXT("fault_%u", "%s") "%s", i + 1, complaints[i].text,
                       i + 1 < count ? ";" : ".");
    }
    if (count > MAX_TOLD)
        finding_append(found, " and " VALUE("more", "%u") " more.", count - MAX_TOLD);
}

static void add_survey(const link_judge *judge)
{
    cabling_survey survey = survey_cabling(judge->fabric, judge->scope);
    unsigned odd = wmem_array_get_count(survey.odd_leaves);

    if (survey.down)
        verdict_add_caveat(judge->result, TOPIC_LINKS,
                           "%u of %u switch ports %s down. Only an earlier sweep, or --expect, "
                           "tells a missing cable from a spare port.",
                           survey.down, survey.switch_ports, plurality(survey.down, "is", "are"));
    if (odd)
        verdict_add_caveat(
            judge->result, TOPIC_LINKS, "%s%s",
            *(const char **)wmem_array_index(survey.odd_leaves, 0),
            odd > 1 ? wmem_strdup_printf(judge->scope, " -z ibmad,changes lists %u more.", odd - 1)
                    : "");
}

void judge_cabling(link_judge *judge)
{
    cabling baseline = cabling_baseline(judge->fabric, judge->scope);

    judge->compared = wmem_new(judge->scope, cabling_comparison);
    *judge->compared = cabling_compare(judge->fabric, &baseline, judge->scope);

    unsigned changes = wmem_array_get_count(judge->compared->changes);
    unsigned unseen = wmem_array_get_count(judge->compared->unseen);
    for (unsigned i = 0; i < changes; i++)
        raise_change(judge, &baseline,
                     *(cable_change **)wmem_array_index(judge->compared->changes, i));
    complain_of_unseen(&baseline, judge->compared, judge->scope);
    raise_complaints(judge, &baseline);
    if (baseline.path && unseen)
        verdict_add_caveat(judge->result, TOPIC_LINKS, "The capture does not show %s.",
                           text_count(judge->scope, unseen, "expected cable", "expected cables"));
    if (!baseline.path && !changes)
        add_survey(judge);
}
