/* Takes each MAD through its transaction and its route to the code that learns from it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_update.h"

#include "learn.h"

fabric_model *fabric_new(wmem_allocator_t *scope, keymap *names)
{
    fabric_model *fabric = wmem_new(scope, fabric_model);

    *fabric = (fabric_model){
        .scope = scope,
        .graph_scope = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK_FAST),
        .nodes = wmem_array_new(scope, sizeof(void *)),
        .namings = wmem_array_new(scope, sizeof(node_naming)),
        .capture_points = wmem_array_new(scope, sizeof(void *)),
        .by_guid = keymap_new(scope),
        .by_port_guid = keymap_new(scope),
        .by_description = wmem_map_new(scope, wmem_str_hash, g_str_equal),
        .names = names,
        .lid_owners = keymap_new(scope),
        .changes = g_array_new(false, false, sizeof(fabric_change)),
    };
    frames_init(fabric);
    subnets_init(fabric);
    transactions_init(fabric);
    routes_init(fabric);
    rmpp_init(fabric);
    counters_init(fabric);
    managers_init(fabric);
    return fabric;
}

void fabric_free(fabric_model *fabric)
{
    wmem_destroy_allocator(fabric->graph_scope);
    g_array_unref(fabric->changes);
}

/* What is known of the fabric beyond its nodes and links. */
static void learn_subjects(const mad_update *update)
{
    learn_link_trap(update);
    learn_counters(update);
    learn_forwarding(update);
    learn_managers(update);
    learn_sa_traffic(update);
    learn_partitions(update);
}

/* Whether the answer tells enough to be worth adding a node that has no GUID. */
static bool teaches(const mad_summary *mad)
{
    return mad->values && mad->kind != ATTRIBUTE_OTHER && mad->kind != ATTRIBUTE_PKEY_TABLE &&
           mad->kind != ATTRIBUTE_LINEAR_TABLE && mad->kind != ATTRIBUTE_SL_TO_VL &&
           mad->kind != ATTRIBUTE_PERF_CLASS_INFO;
}

static void note_response(mad_update *update, const transaction *request)
{
    const mad_summary *mad = update->mad;

    if (mad->values && mad->kind == ATTRIBUTE_NODE_INFO)
        learn_node_info(update);
    else
        route_follow(update, teaches(mad));
    if (mad->values && mad->kind == ATTRIBUTE_SWITCH_INFO && update->node && !update->node->type)
        update->node->type = NODE_SWITCH;
    update->frame->port = (uint16_t)port_described(update);

    if (mad->values && mad->kind == ATTRIBUTE_PORT_INFO)
        learn_port_info(update);
    else if (mad->values && update->node && mad->kind == ATTRIBUTE_NODE_DESCRIPTION)
        node_describe(update->fabric, update->node, &mad->values->node.description);
    else if (mad->values && update->node && mad->kind == ATTRIBUTE_MLNX_PORT_INFO)
        learn_mlnx_port_info(update);
    else if (mad->values && update->node && mad->kind == ATTRIBUTE_GENERAL_INFO)
        learn_general_info(update);
    learn_answer(update, request);
}

static void note_request(mad_update *update, transaction *request)
{
    route_follow(update, false);
    request->node = update->node;
    request->from = update->from;
    request->entry = update->entry;
    request->cut_off = update->cut_off;
    request->by_lid = update->lid != 0;
    update->frame->port = (uint16_t)(request->port = port_described(update));
    learn_silence(update, request);
}

static void note_timeout(mad_update *update, transaction *request)
{
    update->node = node_resolve(request->node);
    update->frame->port = (uint16_t)request->port;
    learn_silence(update, request);
}

/* Another port asked the recorded one, so the MAD's route says nothing of the fabric from here. */
static bool is_about_recorder(const mad_summary *mad)
{
    uint64_t method = mad->header.method.number;

    return mad_is_served(mad) && method != METHOD_TRAP && method != METHOD_TRAP_REPRESS;
}

static void note_subject(mad_update *update, transaction *request)
{
    const mad_summary *mad = update->mad;

    if (update->served) {
        update->node = node_resolve(update->subnet->root);
        return;
    }
    /* Only a subnet manager writes to ports. */
    update->asker->is_manager |= is_smp(mad) && mad->header.method.number == METHOD_SET;
    update->asker->read_pkeys |= mad->kind == ATTRIBUTE_PKEY_TABLE;
    if (mad->role == ROLE_RESPONSE)
        note_response(update, request);
    else if (request && mad->role == ROLE_REQUEST)
        note_request(update, request);
    else if (request)
        note_timeout(update, request);
}

static void note_in_subnet(mad_update *update, transaction *request)
{
    /* The administrator answers for other nodes, so naming its own would mislead. */
    if (update->mad->header.mgmt_class.number != CLASS_SA)
        note_subject(update, request);
    learn_subjects(update);
    if (update->node)
        update->frame->naming = update->node->naming;
}

void fabric_note(fabric_model *fabric, const mad_summary *mad, mad_update *update)
{
    mad_frame *frame = mad_frame_add(fabric, mad->frame);
    capture_point *point = capture_point_of(fabric, mad);

    *update = (mad_update){fabric,
                           mad,
                           .now = {mad->frame, mad->time},
                           .frame = frame,
                           .served = is_about_recorder(mad),
                           .entry = NO_PORT};
    if (fabric->changes->len)
        g_array_set_size(fabric->changes, 0);
    fabric->mads += !frame->noted;
    *frame = (mad_frame){.noted = true, .port = NO_PORT, .capture_point = point->id};
    fabric->cut_mads += mad->cut_short;
    if (mad->origin.refusal)
        learn_refusal(update, point);
    if (mad->role == ROLE_NONE)
        return;

    transaction *request = transaction_note(update, point);
    if (frame->repeated)
        return;

    requester *asker = update->asker = request ? request->asker : requester_of(fabric, point, mad);
    bool was_manager = asker->is_manager, was_misplaced = asker->misplaced;

    update->subnet = subnet_of(fabric, asker, mad);
    if (update->subnet) {
        note_in_subnet(update, request);
    } else {
        fabric->mixed_mads++;
        if (mad->role == ROLE_RESPONSE && mad->kind == ATTRIBUTE_PORT_INFO && mad->values)
            learn_port_info(update);
    }
    if (asker->is_manager && !was_manager)
        change_add(update, &(fabric_change){.kind = CHANGE_MANAGER_FOUND});
    if (asker->misplaced && !was_misplaced)
        change_add(update, &(fabric_change){.kind = CHANGE_MISPLACED});
}

void fabric_note_record(mad_update *update, const attribute_values *record)
{
    attribute_kind kind = update->mad->kind;

    g_array_set_size(update->fabric->changes, 0);
    update->record = record;
    if (!update->subnet)
        return;
    if (kind == ATTRIBUTE_NODE_RECORD)
        learn_node_record(update, &record->node_record);
    else if (kind == ATTRIBUTE_PORT_RECORD)
        learn_port_record(update, &record->port_record);
    else if (kind == ATTRIBUTE_LINK_RECORD)
        learn_link_record(update, &record->link_record);
    learn_subjects(update);
}
