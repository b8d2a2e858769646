/* Shows what the state knows of a frame: object links, explanations and the QP filter.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "model/objects/objects.h"
#include "model/objects/verbs_text.h"

#include "uverbs_reports.h"

#include "reports/finding_tree.h"

#include <epan/conversation_filter.h>
#include <epan/expert.h>
#include <epan/tap.h>

#include <string.h>

#define WHY_PREFIX "uverbs.why."

static const struct {
    const char *field, *summary;
} whys[WHY_COUNT] = {
    [WHY_MEMLOCK] = {WHY_PREFIX "memlock", "The locked-memory limit is too low"},
    [WHY_CANNOT_PIN] = {WHY_PREFIX "cannot_pin", "The memory cannot be pinned"},
    [WHY_BAD_RANGE] = {WHY_PREFIX "bad_range", "The range of memory is not valid"},
    [WHY_NEEDS_LOCAL_WRITE] = {WHY_PREFIX "needs_local_write", "Remote write needs local write"},
    [WHY_NO_ODP] = {WHY_PREFIX "no_odp", "The adapter has no on-demand paging"},
    [WHY_ABOVE_LIMIT] = {WHY_PREFIX "above_limit", "A size is above the adapter's limit"},
    [WHY_INLINE_SIZE] = {WHY_PREFIX "inline_size", "The inline size may be too large"},
    [WHY_NEEDS_PRIVILEGE] = {WHY_PREFIX "needs_privilege", "The call needs a capability"},
    [WHY_ILLEGAL_TRANSITION] = {WHY_PREFIX "illegal_transition", "A QP cannot make this move"},
    [WHY_MISSING_ATTRIBUTES] = {WHY_PREFIX "missing_attributes", "The move needs more attributes"},
    [WHY_FORBIDDEN_ATTRIBUTES] = {WHY_PREFIX "forbidden_attributes",
                                  "The move does not take these attributes"},
    [WHY_BAD_PORT] = {WHY_PREFIX "bad_port", "The port number is wrong"},
    [WHY_NO_GRH] = {WHY_PREFIX "no_grh", "The address needs a GRH"},
    [WHY_EMPTY_GID] = {WHY_PREFIX "empty_gid", "The GID index is empty"},
    [WHY_GID_FAMILY] = {WHY_PREFIX "gid_family", "One GID is IPv4 and the other IPv6"},
    [WHY_NO_ROUTE] = {WHY_PREFIX "no_route", "The destination GID cannot be reached"},
    [WHY_PATH_MTU] = {WHY_PREFIX "path_mtu", "The port cannot carry the path MTU"},
    [WHY_IN_USE] = {WHY_PREFIX "in_use", "The object is still in use"},
    [WHY_DESTROYED] = {WHY_PREFIX "destroyed", "The object had been destroyed"},
    [WHY_BAD_POINTER] = {WHY_PREFIX "bad_pointer", "The call holds a bad pointer"},
    [WHY_FIRMWARE] = {WHY_PREFIX "firmware", "The firmware refused the command"},
    [WHY_CANNOT_OPEN] = {WHY_PREFIX "cannot_open", "The device cannot be opened"},
    [WHY_CANNOT_BIND] = {WHY_PREFIX "cannot_bind", "The address cannot be bound"},
    [WHY_UNRESOLVED] = {WHY_PREFIX "unresolved", "The peer's address did not resolve"},
    [WHY_REJECTED] = {WHY_PREFIX "rejected", "The connection was rejected"},
    [WHY_UNREACHABLE] = {WHY_PREFIX "unreachable", "The peer is unreachable"},
    [WHY_ERROR_EVENT] = {WHY_PREFIX "error_event", "The kernel reported an error"},
    [WHY_UNANSWERED] = {WHY_PREFIX "unanswered", "A request had no answer yet"},
    [WHY_NOT_IN_CAPTURE] = {WHY_PREFIX "not_in_capture", "The evidence is not in this capture"},
};

static int hf_life[VERBS_TYPE_COUNT];
static int hf_qpn = UNREGISTERED, hf_qp_state = UNREGISTERED;
static int hf_created_in = UNREGISTERED, hf_destroyed_in = UNREGISTERED;
static int hf_not_in_capture = UNREGISTERED;
static int hf_started_in = UNREGISTERED, hf_returned_in = UNREGISTERED;
static int hf_routine = UNREGISTERED;
static int hf_why = UNREGISTERED, hf_evidence_in = UNREGISTERED;
static int ett_life = UNREGISTERED, ett_why = UNREGISTERED;
static expert_field ei_why[WHY_COUNT];
static expert_field ei_failed = EI_INIT, ei_unfinished = EI_INIT, ei_waiting = EI_INIT;
static int tap;

const char *verbs_why_name(verbs_why why)
{
    return whys[why].field + strlen(WHY_PREFIX);
}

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

static void add_outcome(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree,
                        const verbs_frame *frame, const verbs_call *call)
{
    const char *name = call->name ? call->name : "The call";

    add_link(tree, hf_started_in, tvb, frame->started_in);
    add_link(tree, hf_returned_in, tvb, frame->returned_in);
    if (frame->outcome == OUTCOME_ROUTINE)
        generated(proto_tree_add_item(tree, hf_routine, tvb, 0, 0, ENC_NA));
    /* What is left of a record may not show that its failure is routine. */
    if (frame->outcome == OUTCOME_FAILED && !call->incomplete)
        proto_tree_add_expert_format(tree, pinfo, &ei_failed, tvb, 0, 0, "%s failed with %s", name,
                                     verbs_errno_name(pinfo->pool, call->error));
    if (call->unfinished && verbs_waits_for_event(call))
        proto_tree_add_expert(tree, pinfo, &ei_waiting, tvb, 0, 0);
    else if (call->unfinished)
        proto_tree_add_expert_format(tree, pinfo, &ei_unfinished, tvb, 0, 0,
                                     "%s had not returned when it was recorded", name);
}

static void add_finding(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree,
                        const verbs_finding *finding)
{
    proto_item *item = generated(proto_tree_add_string(tree, hf_why, tvb, 0, 0, finding->text));
    proto_tree *evidence = proto_item_add_subtree(item, ett_why);

    expert_add_info_format(pinfo, item, &ei_why[finding->why], "%s", finding->text);
    for (unsigned i = 0; i < VERBS_MAX_EVIDENCE; i++)
        add_link(evidence, hf_evidence_in, tvb, finding->evidence_in[i]);
}

void verbs_present(tvbuff_t *tvb, packet_info *pinfo, proto_tree *tree, const verbs_call *call)
{
    const verbs_frame *frame = verbs_frame_of(pinfo);

    if (!frame)
        return;
    add_outcome(tvb, pinfo, tree, frame, call);
    for (const verbs_finding *finding = frame->findings; finding; finding = finding->next)
        add_finding(tvb, pinfo, tree, finding);
    for (unsigned i = 0; tree && i < frame->object_count; i++)
        add_object(tvb, pinfo, tree, frame, frame->objects[i]);

    if (have_tap_listener(tap)) {
        verbs_tapped *tapped = wmem_new(pinfo->pool, verbs_tapped);
        *tapped = (verbs_tapped){frame, *call};
        tap_queue_packet(tap, pinfo, tapped);
    }
}

static const verbs_object *qp_of(packet_info *pinfo)
{
    const verbs_frame *frame = verbs_frame_of(pinfo);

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

static int severity_of(verbs_why why)
{
    /* A slow connection looks the same, until its answer comes. */
    if (why == WHY_UNANSWERED)
        return PI_CHAT;
    return why == WHY_NOT_IN_CAPTURE ? PI_NOTE : PI_WARN;
}

static void register_experts(int proto)
{
    static ei_register_info outcomes[] = {
        {&ei_failed, {"uverbs.failed", PI_RESPONSE_CODE, PI_WARN, "The call failed", EXPFILL}},
        {&ei_unfinished,
         {"uverbs.unfinished_call", PI_SEQUENCE, PI_WARN, "The call had not returned", EXPFILL}},
        {&ei_waiting,
         {"uverbs.waiting", PI_SEQUENCE, PI_CHAT, "A thread was waiting for an event", EXPFILL}},
    };
    static ei_register_info causes[WHY_COUNT];
    expert_module_t *module = expert_register_protocol(proto);

    for (verbs_why why = 0; why < WHY_COUNT; why++) {
        ei_why[why] = (expert_field)EI_INIT;
        causes[why] = (ei_register_info){
            &ei_why[why],
            {whys[why].field, PI_RESPONSE_CODE, severity_of(why), whys[why].summary, EXPFILL}};
    }
    expert_register_field_array(module, outcomes, G_N_ELEMENTS(outcomes));
    expert_register_field_array(module, causes, WHY_COUNT);
}

void verbs_register(int proto)
{
    register_fields(proto);
    register_experts(proto);
    verbs_track_register(proto);
    add_conversation_filter("uverbs", "Queue pair", names_qp, qp_filter);
    tap = register_tap(VERBS_TAP);
    uverbs_reports_register();
}
