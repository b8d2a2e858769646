/* Members of a JSON object, each in one call.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "json.h"

#include <inttypes.h>

void json_string(json_dumper *json, const char *key, const char *value)
{
    json_dumper_set_member_name(json, key);
    json_dumper_value_string(json, value);
}

void json_number(json_dumper *json, const char *key, uint64_t value)
{
    json_dumper_set_member_name(json, key);
    json_dumper_value_anyf(json, "%" PRIu64, value);
}

void json_number_or_null(json_dumper *json, const char *key, uint64_t value, bool known)
{
    if (known)
        json_number(json, key, value);
    else
        json_string(json, key, NULL);
}

void json_seconds(json_dumper *json, const char *key, int64_t nanoseconds, bool known)
{
    uint64_t size = nanoseconds < 0 ? -(uint64_t)nanoseconds : (uint64_t)nanoseconds;

    json_dumper_set_member_name(json, key);
    if (known)
        json_dumper_value_anyf(json, "%s%" PRIu64 ".%09" PRIu64, nanoseconds < 0 ? "-" : "",
                               size / SECONDS(1), size % SECONDS(1));
    else
        json_dumper_value_string(json, NULL);
}

void json_boolean(json_dumper *json, const char *key, bool value)
{
    json_dumper_set_member_name(json, key);
    json_dumper_value_anyf(json, "%s", value ? "true" : "false");
}

void json_guid(json_dumper *json, const char *key, uint64_t guid)
{
    char text[sizeof "0x0123456789abcdef"];

    g_snprintf(text, sizeof text, "0x%016" PRIx64, guid);
    json_string(json, key, guid ? text : NULL);
}

void json_begin_array(json_dumper *json, const char *key)
{
    json_dumper_set_member_name(json, key);
    json_dumper_begin_array(json);
}

void json_begin_object(json_dumper *json, const char *key)
{
    json_dumper_set_member_name(json, key);
    json_dumper_begin_object(json);
}
