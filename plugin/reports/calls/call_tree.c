/* Shows what is known of a frame: object links, explanations and the QP filter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_tree.h"

#include "model/objects/verbs_text.h"
#include "reports/finding_tree.h"

#include <epan/conversation_filter.h>

static int hf_life[VERBS_TYPE_COUNT];
static int hf_qpn = UNREGISTERED, hf_qp_state = UNREGISTERED;
static int hf_created_in = UNREGISTERED, hf_destroyed_in = UNREGISTERED;
static int hf_not_in_capture = UNREGISTERED;
static int hf_started_in = UNREGISTERED, hf_returned_in = UNREGISTERED;
static int hf_routine = UNREGISTERED, hf_got_past_in = UNREGISTERED;
static int hf_function = UNREGISTERED, hf_any_qpn = UNREGISTERED, hf_cm_port = UNREGISTERED;
static int hf_why = UNREGISTERED, hf_evidence_in = UNREGISTERED;
static int ett_life = UNREGISTERED, ett_why = UNREGISTERED;
static expert_field ei_lacking = EI_INIT, ei_waiting = EI_INIT;

static void add_link(proto_tree *tree, int hf, tvbuff_t *tvb, uint32_t frame_number)
{
    if (frame_number)
        generated(proto_tree_add_uint(tree, hf, tvb, 0, 0, frame_number));
}

static void add_object(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree,
                       const verbs_frame *frame, const verbs_object *object)
{
    proto_item *item =
        generated(proto_tree_add_uint(tree, hf_life[object->type], tvb, 0, 0, object->life));
    proto_tree *life = proto_item_add_subtree(item, ett_life);

    proto_item_append_text(item, ", %s", verbs_object_text(pinfo->pool, object));
    if (object->qpn.in)
        generated(proto_tree_add_uint(life, hf_qpn, tvb, 0, 0, object->qpn.value));
    if (object->type == VERBS_QP && frame->known.qp_state.seen)
        generated(
            proto_tree_add_string(life, hf_qp_state, tvb, 0, 0,
                                  verbs_qp_state_name(pinfo->pool, frame->known.qp_state.number)));
    if (!object->created_in)
        generated(proto_tree_add_item(life, hf_not_in_capture, tvb, 0, 0, ENC_NA));
    if (object != frame->made)
        add_link(life, hf_created_in, tvb, object->created_in);
    if (object != frame->destroyed)
        add_link(life, hf_destroyed_in, tvb, object->destroyed_in);
}

static void add_outcome(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, verbs_outcome outcome,
                        const verbs_call *call)
{
    const char *name = call->name ? call->name : "The call";

    if (outcome == OUTCOME_ROUTINE)
        generated(proto_tree_add_item(tree, hf_routine, tvb, 0, 0, ENC_NA));
    /* What is left of a record may not show that its failure is routine. */
    if (outcome == OUTCOME_FAILED && !call->incomplete)
        proto_tree_add_expert_format(tree, pinfo, finding_expert(FINDING_FAILED_CALL), tvb, 0, 0,
                                     "%s failed with %s", name,
                                     verbs_failure_name(pinfo->pool, call->error));
    if (call->unfinished && verbs_waits_for_event(call))
        proto_tree_add_expert(tree, pinfo, &ei_waiting, tvb, 0, 0);
    else if (call->unfinished)
        proto_tree_add_expert_format(tree, pinfo, finding_expert(FINDING_UNFINISHED_CALL), tvb, 0,
                                     0, "%s had not returned when it was recorded", name);
}

static void add_cause(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, const call_cause *cause)
{
    const finding *found = cause->found;
    proto_item *item = generated(proto_tree_add_string(tree, hf_why, tvb, 0, 0, cause->text));
    proto_tree *evidence = proto_item_add_subtree(item, ett_why);
    unsigned count;
    const uint32_t *frames = call_cause_evidence(cause, &count);

    expert_add_info_format(pinfo, item, found ? finding_expert(found->kind) : &ei_lacking, "%s",
                           cause->text);
    for (unsigned i = 0; i < count; i++)
        add_link(evidence, hf_evidence_in, tvb, frames[i]);
}

/* For those who think of the library's function, or who do not know which field holds a number. */
static void add_aliases(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, const verbs_call *call,
                        const verbs_frame *frame)
{
    const field_value *qpns[] = {&frame->known.qpn, &call->qp.qpn, &call->qp.dest_qp_num,
                                 &call->cm.qp_num, &call->library.completion.qp_num};
    const uint16_t ports[] = {call->cm.source.port, call->cm.destination.port};

    if (proto_field_is_referenced(tree, hf_function))
        proto_item_set_hidden(proto_tree_add_string(tree, hf_function, tvb, 0, 0,
                                                    verbs_function_name(pinfo->pool, call)));
    for (size_t i = 0; i < G_N_ELEMENTS(qpns); i++) {
        if (qpns[i]->number)
            proto_item_set_hidden(
                proto_tree_add_uint(tree, hf_any_qpn, tvb, 0, 0, (uint32_t)qpns[i]->number));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++) {
        if (ports[i])
            proto_item_set_hidden(proto_tree_add_uint(tree, hf_cm_port, tvb, 0, 0, ports[i]));
    }
    if (frame->cm_port && frame->cm_port != ports[0] && frame->cm_port != ports[1])
        proto_item_set_hidden(proto_tree_add_uint(tree, hf_cm_port, tvb, 0, 0, frame->cm_port));
}

void call_tree_add(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, const verbs_call *call,
                   const verbs_frame *frame, const checked_call *checked)
{
    bool probe = checked && checked->was_probe;

    add_outcome(tvb, pinfo, tree, probe ? OUTCOME_ROUTINE : frame->outcome, call);
    add_link(tree, hf_started_in, tvb, frame->started_in);
    add_link(tree, hf_returned_in, tvb, frame->returned_in);
    add_link(tree, hf_got_past_in, tvb, checked ? checked->got_past_in : 0);
    for (const call_cause *cause = checked && !probe ? checked->causes : NULL; cause;
         cause = cause->next)
        add_cause(tvb, pinfo, tree, cause);
    for (unsigned i = 0; tree && i < frame->object_count; i++)
        add_object(tvb, pinfo, tree, frame, frame->objects[i]);
    if (tree && frame->process)
        add_aliases(tvb, pinfo, tree, call, frame);
}

static const verbs_object *qp_of(packet_info *pinfo)
{
    const verbs_frame *frame = call_in_frame(file_analysis.objects, pinfo->num);

    return frame ? verbs_object_of(frame, VERBS_QP) : NULL;
}

static epan_bool names_qp(CONVERSATION_FILTER_PARAMETERS)
{
    return qp_of(pinfo) != NULL;
}

static char *qp_filter(CONVERSATION_FILTER_PARAMETERS)
{
    const verbs_object *qp = qp_of(pinfo);

    return qp ? g_strdup_printf("uverbs.life.qp == %u", qp->life) : NULL;
}

#define FIELD(hf, name, abbrev, type, display, blurb)                                              \
    {                                                                                              \
        hf,                                                                                        \
        {                                                                                          \
            name, abbrev, type, display, NULL, 0, blurb, HFILL                                     \
        }                                                                                          \
    }

static void register_fields(int proto)
{
    static hf_register_info fields[] = {
        FIELD(&hf_qpn, "QP number", "uverbs.life.qpn", FT_UINT32, BASE_DEC_HEX, NULL),
        FIELD(&hf_qp_state, "State before this call", "uverbs.life.qp_state", FT_STRING, BASE_NONE,
              "As last set or queried; an adapter can move a QP to ERR unseen"),
        FIELD(&hf_created_in, "Created in", "uverbs.life.created_in", FT_FRAMENUM, BASE_NONE, NULL),
        FIELD(&hf_destroyed_in, "Destroyed in", "uverbs.life.destroyed_in", FT_FRAMENUM, BASE_NONE,
              NULL),
        FIELD(&hf_not_in_capture, "Its creation is not in this capture",
              "uverbs.life.not_in_capture", FT_NONE, BASE_NONE, NULL),
        FIELD(&hf_started_in, "First recorded in", "uverbs.started_in", FT_FRAMENUM, BASE_NONE,
              "The record made while this call was still running"),
        FIELD(&hf_returned_in, "Returned in", "uverbs.returned_in", FT_FRAMENUM, BASE_NONE, NULL),
        FIELD(&hf_routine, "This failure is routine", "uverbs.routine", FT_NONE, BASE_NONE,
              "A probe, an empty GID slot or a poll, as in any healthy program"),
        FIELD(&hf_got_past_in, "Got past in", "uverbs.got_past_in", FT_FRAMENUM, BASE_NONE,
              "The call that did what this one failed to do"),
        FIELD(&hf_function, "Function", "uverbs.function", FT_STRING, BASE_NONE,
              "The library function that makes this call, such as ibv_reg_mr"),
        FIELD(&hf_any_qpn, "QP number or destination QP number", "uverbs.qpn", FT_UINT32,
              BASE_HEX_DEC, NULL),
        FIELD(&hf_cm_port, "Source or destination port", "uverbs.cm.port", FT_UINT16, BASE_DEC,
              "Also on the later calls of an ID that was bound or resolved to it"),
        FIELD(&hf_why, "Why", "uverbs.why", FT_STRING, BASE_NONE, NULL),
        FIELD(&hf_evidence_in, "Evidence in", "uverbs.why.evidence_in", FT_FRAMENUM, BASE_NONE,
              NULL),
    };
    static hf_register_info lives[VERBS_TYPE_COUNT];
    static int *const subtrees[] = {&ett_life, &ett_why};

    for (verbs_type type = VERBS_PD; type < VERBS_TYPE_COUNT; type++) {
        wmem_allocator_t *scope = wmem_epan_scope();
        hf_life[type] = UNREGISTERED;
        lives[type] = (hf_register_info)FIELD(
            &hf_life[type], wmem_strdup_printf(scope, "%s index", verbs_type_name(type)),
            wmem_strdup_printf(scope, "uverbs.life.%s", verbs_type_abbrev(type)), FT_UINT32,
            BASE_DEC, "The same in every frame about one object, and never reused");
    }
    proto_register_field_array(proto, fields, G_N_ELEMENTS(fields));
    proto_register_field_array(proto, &lives[VERBS_PD], VERBS_TYPE_COUNT - VERBS_PD);
    proto_register_subtree_array(subtrees, G_N_ELEMENTS(subtrees));
}

void call_tree_register(int proto)
{
    /* The other expert fields belong to kinds of finding. */
    static ei_register_info experts[] = {
        {&ei_lacking,
         {"uverbs.why.not_in_capture", PI_RESPONSE_CODE, PI_NOTE,
          "The evidence is not in this capture", EXPFILL}},
        {&ei_waiting,
         {"uverbs.waiting", PI_SEQUENCE, PI_CHAT, "A thread was waiting for an event", EXPFILL}},
    };

    register_fields(proto);
    expert_register_field_array(expert_register_protocol(proto), experts, G_N_ELEMENTS(experts));
    add_conversation_filter("uverbs", "Queue pair", names_qp, qp_filter);
}
