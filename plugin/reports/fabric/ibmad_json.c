/* The fabric as JSON. The keys are listed in docs/fabric.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include <wsutil/json_dumper.h>

#include <inttypes.h>

/* NULL is written as null. */
static void put_text(json_dumper *json, const char *key, const char *text)
{
    json_dumper_set_member_name(json, key);
    json_dumper_value_string(json, text);
}

static void put_number(json_dumper *json, const char *key, unsigned number, bool known)
{
    json_dumper_set_member_name(json, key);
    if (known)
        json_dumper_value_anyf(json, "%u", number);
    else
        json_dumper_value_string(json, NULL);
}

static void put_guid(json_dumper *json, const char *key, const fabric_node *node)
{
    char text[sizeof "0x0123456789abcdef"];

    snprintf(text, sizeof text, "0x%016" PRIx64, node ? node->guid : 0);
    put_text(json, key, node && node->identified ? text : NULL);
}

static void begin_array(json_dumper *json, const char *key)
{
    json_dumper_set_member_name(json, key);
    json_dumper_begin_array(json);
}

static void put_peer(json_dumper *json, const fabric_node *node, unsigned port)
{
    json_dumper_set_member_name(json, "peer");
    if (!node || !node->identified) {
        json_dumper_value_string(json, NULL);
        return;
    }
    json_dumper_begin_object(json);
    put_guid(json, "guid", node);
    put_number(json, "port", port, port != NO_PORT);
    json_dumper_end_object(json);
}

static const char *state_name(wmem_allocator_t *scope, unsigned state, const value_string *names)
{
    return state ? val_to_str(scope, state, names, "unknown (%u)") : NULL;
}

static void put_port(json_dumper *json, wmem_allocator_t *scope, const shown_port *shown)
{
    link_status status = shown->status;
    double rate = link_rate(status.speed, status.lanes);

    json_dumper_begin_object(json);
    put_number(json, "port", shown->number, true);
    put_number(json, "lid", status.lid, status.lid);
    put_text(json, "state", state_name(scope, status.state, port_state_names));
    put_text(json, "phys_state", state_name(scope, status.phys_state, phys_state_names));
    put_number(json, "width", status.lanes, status.lanes);
    put_text(json, "speed", status.up ? link_speed_name(status.speed) : NULL);
    json_dumper_set_member_name(json, "rate");
    if (rate > 0)
        json_dumper_value_double(json, rate);
    else
        json_dumper_value_string(json, NULL);
    json_dumper_set_member_name(json, "assumed");
    json_dumper_value_anyf(json, "%s", status.assumed ? "true" : "false");
    put_peer(json, shown->peer ? shown->peer->node : NULL,
             shown->peer ? shown->peer->number : NO_PORT);
    json_dumper_end_object(json);
}

static void put_nodes(json_dumper *json, const char *key, const fabric_picture *picture,
                      bool identified)
{
    begin_array(json, key);
    for (unsigned i = 0; i < picture->node_count; i++) {
        const shown_node *shown = &picture->nodes[i];
        const fabric_node *node = shown->node;

        if (node->identified != identified)
            continue;
        json_dumper_begin_object(json);
        put_guid(json, "guid", node);
        put_text(json, "name", identified ? node->name : node->label);
        put_text(json, "description", node->description);
        put_text(json, "type", ibmad_node_type(node));
        begin_array(json, "ports");
        for (unsigned p = 0; p < shown->port_count; p++)
            put_port(json, picture->scope, &shown->ports[p]);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);
}

static void put_findings(json_dumper *json, const fabric_picture *picture)
{
    begin_array(json, "findings");
    for (unsigned i = 0; i < picture->finding_count; i++) {
        const fabric_finding *found = picture->findings[i];
        finding_end far = finding_far_end(found);

        json_dumper_begin_object(json);
        put_text(json, "kind", finding_types[found->kind].name);
        put_guid(json, "node", node_resolve(found->ends[0].node));
        put_number(json, "port", found->ends[0].port, found->ends[0].port != NO_PORT);
        put_peer(json, node_resolve(far.node), far.port);
        put_number(json, "frame", found->frame, true);
        put_text(json, "text", finding_text(picture->scope, found, true));
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);
}

static void put_hosts(json_dumper *json, const fabric_picture *picture)
{
    begin_array(json, "hosts");
    for (unsigned i = 0; i < picture->vantage_count; i++) {
        const vantage *place = picture->vantages[i].place;

        if (!place->host)
            continue;
        json_dumper_begin_object(json);
        put_text(json, "host", place->host);
        put_text(json, "device", place->device);
        put_number(json, "port", place->port, place->port);
        put_number(json, "mads", picture->vantages[i].mads, true);
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);
}

static void print(void *state, FILE *out)
{
    wmem_allocator_t *scope = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK);
    fabric_picture picture = ibmad_picture(state, scope);
    json_dumper json = {.output_file = out, .flags = JSON_DUMPER_FLAGS_PRETTY_PRINT};

    json_dumper_begin_object(&json);
    put_text(&json, "verdict", ibmad_verdict(&picture));
    put_number(&json, "mads", picture.mads, true);
    put_hosts(&json, &picture);
    put_nodes(&json, "nodes", &picture, true);
    put_nodes(&json, "unidentified", &picture, false);
    put_findings(&json, &picture);
    begin_array(&json, "not_covered");
    for (const char **gap = ibmad_gaps(&picture); *gap; gap++)
        json_dumper_value_string(&json, *gap);
    json_dumper_end_array(&json);
    json_dumper_end_object(&json);
    json_dumper_finish(&json);
    wmem_destroy_allocator(scope);
}

const report_definition ibmad_json_report = {
    "ibmad,json", NULL, IBMAD_TAP, ibmad_selection_new, ibmad_selection_add, .print = print,
};
