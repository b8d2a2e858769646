/* Shows findings as the fields rdma.finding and rdma.severity, with expert info.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "finding_tree.h"

#include <epan/proto_data.h>

#include <string.h>

/* One SA table can show thousands. The verdict has them all. */
#define MAX_SHOWN_FINDINGS 1000

static int proto_rdma = UNREGISTERED;
static int hf_finding = UNREGISTERED;
static int hf_severity = UNREGISTERED;
static int hf_text = UNREGISTERED;
static int hf_advice = UNREGISTERED;
static int hf_shown_in = UNREGISTERED;
static int hf_verdict = UNREGISTERED;
static int ett_rdma = UNREGISTERED;
static int ett_finding = UNREGISTERED;
static expert_field ei_kinds[FINDING_KINDS];
/* An expert field has one level, so a finding below its kind's severity takes one of these. */
static expert_field ei_note = EI_INIT, ei_warning = EI_INIT;

expert_field *finding_expert(finding_kind kind)
{
    return &ei_kinds[kind];
}

proto_tree *rdma_subtree(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root)
{
    proto_tree *tree = root ? p_get_proto_data(pinfo->pool, pinfo, proto_rdma, 0) : NULL;

    if (root && !tree) {
        proto_item *item = proto_tree_add_item(root, proto_rdma, tvb, 0, 0, ENC_NA);
        tree = proto_item_add_subtree(generated(item), ett_rdma);
        p_add_proto_data(pinfo->pool, pinfo, proto_rdma, 0, tree);
    }
    return tree;
}

static expert_field *expert_of(const finding *found)
{
    if (found->severity == finding_kinds[found->kind].severity)
        return &ei_kinds[found->kind];
    return found->severity == SEVERITY_NOTE ? &ei_note : &ei_warning;
}

static void add_finding(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root, const finding *found,
                        bool with_expert)
{
    proto_item *item = generated(proto_tree_add_string(rdma_subtree(tvb, pinfo, root), hf_finding,
                                                       tvb, 0, 0, finding_kinds[found->kind].name));
    proto_tree *tree = proto_item_add_subtree(item, ett_finding);

    generated(proto_tree_add_string(tree, hf_severity, tvb, 0, 0, severity_name(found->severity)));
    generated(proto_tree_add_string(tree, hf_text, tvb, 0, 0, found->text));
    if (found->advice)
        generated(proto_tree_add_string(tree, hf_advice, tvb, 0, 0, found->advice));
    if (found->frame != pinfo->num)
        generated(proto_tree_add_uint(tree, hf_shown_in, tvb, 0, 0, found->frame));
    if (with_expert)
        expert_add_info_format(pinfo, item, expert_of(found), "%s", found->text);
}

/* Few frames have findings, so this is kept out of the way of the rest. */
static G_GNUC_NO_INLINE void add_findings(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                                          const finding_link *raised, const finding_link *judged)
{
    bool shown[FINDING_KINDS] = {0};
    for (unsigned i = 0; raised && i < MAX_SHOWN_FINDINGS; raised = raised->next, i++) {
        const finding *found = raised->found;
        if (found->withdrawn)
            continue;
        add_finding(tvb, pinfo, root, found, !finding_kinds[found->kind].expert);
        shown[found->kind] = true;
    }

    bool shows_best = false;
    /* The verdict holds copies of what the first pass raised, which need no second showing. */
    for (; judged; judged = judged->next) {
        const finding *found = judged->found;
        if (!found->withdrawn && found->frame == pinfo->num)
            shows_best = true;
        if (found->withdrawn || shown[found->kind])
            continue;
        add_finding(tvb, pinfo, root, found, found->frame == pinfo->num);
        shown[found->kind] = true;
    }
    if (shows_best)
        generated(
            proto_tree_add_item(rdma_subtree(tvb, pinfo, root), hf_verdict, tvb, 0, 0, ENC_NA));
}

void finding_tree_add(tvbuff_t *tvb, packet_info *pinfo, proto_tree *root,
                      const finding_list *first_pass, const verdict *whole)
{
    const finding_link *raised = findings_in_frame(first_pass, pinfo->num);
    const finding_link *judged = whole ? findings_in_frame(whole->findings, pinfo->num) : NULL;

    if (raised || judged)
        add_findings(tvb, pinfo, root, raised, judged);
}

static void register_kind(finding_kind kind)
{
    static const int levels[] = {
        [SEVERITY_NOTE] = PI_NOTE, [SEVERITY_WARNING] = PI_WARN, [SEVERITY_ERROR] = PI_ERROR};
    const kind_row *row = &finding_kinds[kind];
    wmem_allocator_t *scope = wmem_epan_scope();
    const char *name =
        row->expert ? row->expert : wmem_strconcat(scope, "rdma.finding.", row->name, NULL);
    g_autofree char *protocol = g_strndup(name, strcspn(name, "."));
    ei_register_info *info = wmem_new(scope, ei_register_info);

    ei_kinds[kind] = (expert_field)EI_INIT;
    *info = (ei_register_info){
        &ei_kinds[kind],
        {name, g_str_equal(protocol, "uverbs") ? PI_RESPONSE_CODE : PI_PROTOCOL,
         row->expert_level ? row->expert_level : levels[row->severity], row->summary, EXPFILL}};
    expert_register_field_array(expert_register_protocol(proto_get_id_by_filter_name(protocol)),
                                info, 1);
}

void finding_tree_register(int proto)
{
    static hf_register_info fields[] = {
        {&hf_finding,
         {"Finding", "rdma.finding", FT_STRING, BASE_NONE, NULL, 0,
          "The kind of a finding that this frame is evidence for", HFILL}},
        {&hf_severity,
         {"Severity", "rdma.severity", FT_STRING, BASE_NONE, NULL, 0, "note, warning or error",
          HFILL}},
        {&hf_text, {"Cause", "rdma.cause", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_advice, {"Advice", "rdma.advice", FT_STRING, BASE_NONE, NULL, 0, NULL, HFILL}},
        {&hf_verdict,
         {"The verdict cites this frame", "rdma.verdict", FT_NONE, BASE_NONE, NULL, 0,
          "This frame shows one of the verdict's findings best", HFILL}},
        {&hf_shown_in,
         {"Shown best in", "rdma.shown_in", FT_FRAMENUM, BASE_NONE, NULL, 0, NULL, HFILL}},
    };
    static ei_register_info lowered[] = {
        {&ei_note,
         {"rdma.note", PI_PROTOCOL, PI_NOTE, "A finding that is only a note here", EXPFILL}},
        {&ei_warning,
         {"rdma.warning", PI_PROTOCOL, PI_WARN, "A finding that is only a warning here", EXPFILL}},
    };
    static int *const subtrees[] = {&ett_rdma, &ett_finding};

    proto_rdma = proto;
    proto_register_field_array(proto, fields, G_N_ELEMENTS(fields));
    proto_register_subtree_array(subtrees, G_N_ELEMENTS(subtrees));
    expert_register_field_array(expert_register_protocol(proto), lowered, G_N_ELEMENTS(lowered));
    for (finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        register_kind(kind);
}
