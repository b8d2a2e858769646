/* Members of a JSON object, each in one call.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_JSON_H
#define RDMASHARK_JSON_H

#include "base/compat.h"

#include <wsutil/json_dumper.h>

/* NULL gives null. */
void json_string(json_dumper *json, const char *key, const char *value);
void json_number(json_dumper *json, const char *key, uint64_t value);
void json_number_or_null(json_dumper *json, const char *key, uint64_t value, bool known);
/* Nanoseconds as seconds. */
void json_seconds(json_dumper *json, const char *key, int64_t nanoseconds, bool known);
void json_boolean(json_dumper *json, const char *key, bool value);
/* "0x0002c90300a1b2c0", since a double cannot hold it; 0 gives null. */
void json_guid(json_dumper *json, const char *key, uint64_t guid);
void json_begin_array(json_dumper *json, const char *key);
void json_begin_object(json_dumper *json, const char *key);

#endif
