/* The verdict as JSON. The keys are listed in docs/verdict.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "verdict_report.h"

#include "json.h"
#include "reports/connections/connection_report.h"

/* A finding's count says how often it happened; a filter on rdma.finding gives every frame. */
#define MAX_FRAMES 1000

static void dump_place(json_dumper *json, const finding_place *place)
{
    json_dumper_begin_object(json);
    json_string(json, "name", place->name);
    json_guid(json, "guid", place->guid);
    json_number_or_null(json, "lid", place->lid, place->lid);
    json_number_or_null(json, "port", place->port.value, place->port.known);
    json_string(json, "host", place->host);
    json_string(json, "device", place->device);
    json_string(json, "program", place->program);
    json_number_or_null(json, "pid", place->pid, place->pid);
    json_number_or_null(json, "rank", place->rank.value, place->rank.known);
    json_number_or_null(json, "qpn", place->qpn.value, place->qpn.known);
    json_string(json, "address", place->address);
    json_string(json, "caller", place->caller);
    json_dumper_end_object(json);
}

static void dump_values(json_dumper *json, const finding *found)
{
    const finding_value *values = wmem_array_get_raw(found->values);

    json_begin_object(json, "values");
    for (unsigned i = 0; i < wmem_array_get_count(found->values); i++) {
        const char *digits = values[i].text + (values[i].text[0] == '-');

        json_dumper_set_member_name(json, values[i].name);
        if (!values[i].is_number)
            json_dumper_value_string(json, values[i].text);
        else /* JSON has no word for infinity or NaN. */
            json_dumper_value_anyf(json, "%s", g_ascii_isdigit(*digits) ? values[i].text : "null");
    }
    json_dumper_end_object(json);
}

static void dump_finding(json_dumper *json, const finding *found)
{
    const kind_row *row = &finding_kinds[found->kind];
    const uint32_t *frames = wmem_array_get_raw(found->frames);

    json_dumper_begin_object(json);
    json_string(json, "kind", row->name);
    json_string(json, "topic", finding_topics[row->topic].name);
    json_string(json, "severity", severity_name(found->severity));
    json_number(json, "count", found->count);
    json_number_or_null(json, "frame", found->frame, found->frame);
    json_begin_array(json, "frames");
    for (unsigned i = 0; i < MIN(wmem_array_get_count(found->frames), MAX_FRAMES); i++)
        json_dumper_value_anyf(json, "%u", frames[i]);
    json_dumper_end_array(json);
    json_seconds(json, "time", frame_log_time(file_analysis.frames, found->frame), found->frame);
    json_string(json, "text", found->text);
    json_string(json, "advice", found->advice);
    json_number_or_null(json, "stream", found->stream.value, found->stream.known);
    json_begin_array(json, "where");
    for (unsigned i = 0; i < wmem_array_get_count(found->places); i++)
        dump_place(json, wmem_array_index(found->places, i));
    json_dumper_end_array(json);
    dump_values(json, found);
    json_dumper_end_object(json);
}

static void dump_coverage(json_dumper *json, const verdict *whole)
{
    const verdict_caveat *caveats = wmem_array_get_raw(whole->caveats);

    json_begin_array(json, "judged");
    for (finding_topic topic = TOPIC_CAPTURE + 1; topic < TOPIC_COUNT; topic++) {
        if (whole->topics[topic].judged)
            json_dumper_value_string(json, finding_topics[topic].name);
    }
    json_dumper_end_array(json);

    json_begin_array(json, "not_judged");
    for (finding_topic topic = TOPIC_CAPTURE + 1; topic < TOPIC_COUNT; topic++) {
        if (whole->topics[topic].judged)
            continue;
        json_dumper_begin_object(json);
        json_string(json, "topic", finding_topics[topic].name);
        json_string(json, "why", whole->topics[topic].why);
        json_string(json, "how", whole->topics[topic].how);
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);

    json_begin_array(json, "caveats");
    for (unsigned i = 0; i < wmem_array_get_count(whole->caveats); i++) {
        json_dumper_begin_object(json);
        json_string(json, "topic", finding_topics[caveats[i].topic].name);
        json_string(json, "text", caveats[i].text);
        json_dumper_end_object(json);
    }
    json_dumper_end_array(json);
}

void verdict_print_json(const shown_verdict *shown, FILE *out)
{
    json_dumper json = {.output_file = out, .flags = JSON_DUMPER_FLAGS_PRETTY_PRINT};

    json_dumper_begin_object(&json);
    json_string(&json, "status", shown->has_rdma ? severity_name(shown->status) : NULL);
    dump_coverage(&json, shown->whole);
    json_number(&json, "ignored", shown->ignored);
    json_begin_array(&json, "findings");
    for (unsigned i = 0; i < shown->finding_count; i++)
        dump_finding(&json, shown->findings[i]);
    json_dumper_end_array(&json);
    json_begin_array(&json, "connections");
    connections_dump(&json, &file_analysis, shown->scope);
    json_dumper_end_array(&json);
    json_dumper_end_object(&json);
    json_dumper_finish(&json);
}
