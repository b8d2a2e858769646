/* The fabric as JSON. The keys are listed in docs/fabric.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "ibmad_reports.h"

#include "model/fabric/node_models.h"
#include "reports/json.h"

static void put_guid(json_dumper *json, const char *key, const fabric_node *node)
{
    json_guid(json, key, node ? node->guid : 0);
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
    json_number_or_null(json, "port", port, port != NO_PORT);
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
    json_number(json, "port", shown->number);
    json_number_or_null(json, "lid", status.lid, status.lid);
    json_string(json, "state", state_name(scope, status.state, ib_port_state_names));
    json_string(json, "phys_state", state_name(scope, status.phys_state, ib_phys_state_names));
    json_number_or_null(json, "width", status.lanes, status.lanes);
    json_string(json, "speed", status.up ? link_speed_name(status.speed) : NULL);
    json_dumper_set_member_name(json, "rate");
    if (rate > 0)
        json_dumper_value_double(json, rate);
    else
        json_dumper_value_string(json, NULL);
    json_boolean(json, "assumed", status.assumed);
    put_peer(json, shown->peer ? shown->peer->node : NULL,
             shown->peer ? shown->peer->number : NO_PORT);
    json_dumper_end_object(json);
}

static void put_nodes(json_dumper *json, const char *key, const fabric_listing *listing,
                      bool identified)
{
    json_begin_array(json, key);
    for (unsigned i = 0; i < listing->node_count; i++) {
        const shown_node *shown = &listing->nodes[i];
        const fabric_node *node = shown->node;

        if (node->identified != identified)
            continue;
        json_dumper_begin_object(json);
        put_guid(json, "guid", node);
        json_string(json, "name", identified ? node->name : node->label);
        json_string(json, "description", node->description);
        json_string(json, "type", ibmad_node_type(node));
        json_string(json, "model", node_model(listing->scope, node));
        json_string(json, "firmware", node->firmware);
        json_string(json, "psid", node->psid);
        json_begin_array(json, "ports");
        for (unsigned p = 0; p < shown->port_count; p++)
            put_port(json, listing->scope, &shown->ports[p]);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);
}

static void put_findings(json_dumper *json, const fabric_listing *listing)
{
    json_begin_array(json, "findings");
    for (unsigned i = 0; i < listing->finding_count; i++) {
        const finding *found = listing->findings[i];
        finding_end far = finding_far_end(found);

        json_dumper_begin_object(json);
        json_string(json, "kind", finding_kinds[found->kind].name);
        put_guid(json, "node", node_resolve(subject_of(found)->ends[0].node));
        json_number_or_null(json, "port", subject_of(found)->ends[0].port,
                            subject_of(found)->ends[0].port != NO_PORT);
        put_peer(json, node_resolve(far.node), far.port);
        json_number(json, "frame", found->frame);
        json_string(json, "text", fabric_finding_text(listing->scope, found, NAMES_LATEST));
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);
}

static void put_hosts(json_dumper *json, const fabric_listing *listing)
{
    json_begin_array(json, "hosts");
    for (unsigned i = 0; i < listing->capture_point_count; i++) {
        const capture_point *point = listing->capture_points[i].point;

        if (!point->host)
            continue;
        json_dumper_begin_object(json);
        json_string(json, "host", point->host);
        json_string(json, "device", point->device);
        json_number_or_null(json, "port", point->port, point->port);
        json_number(json, "mads", listing->capture_points[i].mads);
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);
}

static void print(void *state, FILE *out)
{
    wmem_allocator_t *scope = wmem_allocator_new(WMEM_ALLOCATOR_BLOCK);
    fabric_listing listing = ibmad_listing(state, scope);
    json_dumper json = {.output_file = out, .flags = JSON_DUMPER_FLAGS_PRETTY_PRINT};

    json_dumper_begin_object(&json);
    json_string(&json, "verdict", ibmad_verdict(&listing));
    json_number(&json, "mads", listing.mads);
    put_hosts(&json, &listing);
    put_nodes(&json, "nodes", &listing, true);
    put_nodes(&json, "unidentified", &listing, false);
    put_findings(&json, &listing);
    json_begin_array(&json, "not_covered");
    for (const char **gap = ibmad_gaps(&listing); *gap; gap++)
        json_dumper_value_string(&json, *gap);
    json_dumper_end_array(&json);
    json_dumper_end_object(&json);
    json_dumper_finish(&json);
    wmem_destroy_allocator(scope);
}

const report_definition ibmad_json_report = {
    "ibmad,json", NULL, IBMAD_TAP, ibmad_selection_new, ibmad_selection_add, .print = print,
};
