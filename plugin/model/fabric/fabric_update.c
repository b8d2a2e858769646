/* Takes each MAD through its transaction and its route to the code that learns from it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_update.h"

#include "learn.h"
#include "name_map.h"
#include "rmpp.h"

static sighting latest;

void fabric_reset(const char *name_map_path)
{
    name_map_load(name_map_path);
    model_reset();
    frames_reset();
    views_reset();
    transactions_reset();
    routes_reset();
    lids_reset();
    rmpp_reset();
    latest = (sighting){0};
}

void fabric_close(void)
{
    model_close();
    frames_reset();
}

static void learn_from_node(sighting *seen)
{
    switch (seen->mad->kind) {
    case ATTRIBUTE_NODE_DESCRIPTION:
        node_describe(seen->node, &seen->mad->values->node.description);
        break;
    case ATTRIBUTE_MLNX_PORT_INFO:
        learn_mlnx_port_info(seen);
        break;
    case ATTRIBUTE_COUNTERS:
    case ATTRIBUTE_COUNTERS_EXTENDED:
        learn_counters(seen);
        break;
    default:
        break;
    }
}

/* Only these are worth a node that has no GUID. */
static bool teaches(const mad_summary *mad)
{
    return mad->values && mad->kind != ATTRIBUTE_OTHER && mad->kind != ATTRIBUTE_PKEY_TABLE &&
           mad->kind != ATTRIBUTE_PERF_CLASS_INFO;
}

static void note_response(sighting *seen, const transaction *request)
{
    const mad_summary *mad = seen->mad;

    if (mad->values && mad->kind == ATTRIBUTE_NODE_INFO)
        learn_node_info(seen);
    else
        route_follow(seen, teaches(mad));
    if (mad->values && mad->kind == ATTRIBUTE_SWITCH_INFO && seen->node && !seen->node->type)
        seen->node->type = NODE_SWITCH;
    seen->frame->port = (uint16_t)port_described(seen);

    if (mad->values && mad->kind == ATTRIBUTE_PORT_INFO)
        learn_port_info(seen);
    else if (mad->values && mad->kind == ATTRIBUTE_SM_INFO)
        learn_sm_info(seen);
    else if (mad->values && seen->node)
        learn_from_node(seen);
    note_answer(seen, request);
}

static void note_request(sighting *seen, transaction *request)
{
    route_follow(seen, false);
    request->node = seen->node;
    request->from = seen->from;
    request->entry = seen->entry;
    request->cut_off = seen->cut_off;
    seen->frame->port = (uint16_t)(request->port = port_described(seen));
    check_silence(seen, request);
}

static void note_timeout(sighting *seen, transaction *request)
{
    seen->node = node_resolve(request->node);
    seen->frame->port = (uint16_t)request->port;
    check_silence(seen, request);
}

/* Another port asked the recorded one, so the MAD's route says nothing of the fabric from here. */
static bool is_about_recorder(const mad_summary *mad)
{
    uint64_t method = mad->header.method.number;

    return mad_is_served(mad) && method != METHOD_TRAP && method != METHOD_TRAP_REPRESS;
}

/* Only a subnet manager writes to ports, or reads P_Key tables in the course of a sweep. */
static bool shows_manager(const sighting *seen)
{
    const mad_summary *mad = seen->mad;

    return is_smp(mad) &&
           (mad->header.method.number == METHOD_SET || mad->kind == ATTRIBUTE_PKEY_TABLE);
}

static void note_subject(sighting *seen, transaction *request)
{
    const mad_summary *mad = seen->mad;

    if (is_about_recorder(mad)) {
        seen->node = node_resolve(seen->view->root);
        if (mad->role == ROLE_RESPONSE && mad->kind == ATTRIBUTE_SM_INFO && mad->values)
            learn_sm_info(seen);
        return;
    }
    seen->asker->is_manager |= shows_manager(seen);
    if (mad->role == ROLE_RESPONSE)
        note_response(seen, request);
    else if (request && mad->role == ROLE_REQUEST)
        note_request(seen, request);
    else if (request)
        note_timeout(seen, request);
}

void fabric_note(const mad_summary *mad, frame_state *frame)
{
    sighting *seen = &latest;
    vantage *place = vantage_of(mad);

    *seen =
        (sighting){.mad = mad, .now = {mad->frame, mad->time}, .frame = frame, .entry = NO_PORT};
    fabric.mads += !frame->noted;
    *frame = (frame_state){.noted = true, .port = NO_PORT, .vantage = place->id};
    fabric.cut_mads += mad->cut_short;
    if (mad->role == ROLE_NONE)
        return;

    transaction *request = transaction_note(seen, place);
    seen->asker = request ? request->asker : requester_of(place, mad);
    seen->view = view_of(seen->asker, mad);
    if (!seen->view) {
        fabric.mixed_mads++;
        if (mad->role == ROLE_RESPONSE && mad->kind == ATTRIBUTE_PORT_INFO && mad->values)
            learn_port_info(seen);
        return;
    }
    /* The administrator answers for other nodes: its own would mislead. */
    if (mad->header.mgmt_class.number == CLASS_SA)
        return;

    note_subject(seen, request);
    if (seen->node) {
        frame->node = seen->node;
        frame->name = seen->node->name;
        frame->identified = seen->node->identified;
    }
}

void fabric_note_record(const mad_summary *mad, const attribute_values *record)
{
    if (!latest.view || latest.now.frame != mad->frame)
        return;
    if (mad->kind == ATTRIBUTE_NODE_RECORD)
        learn_node_record(&latest, &record->node_record);
    else if (mad->kind == ATTRIBUTE_PORT_RECORD)
        learn_port_record(&latest, &record->port_record);
    else if (mad->kind == ATTRIBUTE_LINK_RECORD)
        learn_link_record(&latest, &record->link_record);
}
