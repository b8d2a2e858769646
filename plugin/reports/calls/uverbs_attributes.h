/* The attributes of an adapter and a port that the device report shows, and how it words them.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_ATTRIBUTES_H
#define RDMASHARK_UVERBS_ATTRIBUTES_H

#include "uverbs_reports.h"

/* A list ends with {0}. */
typedef struct {
    const char *name; /* also its JSON key */
    size_t offset;    /* of its field_value in the capabilities */
    /* NULL for a count. Anything else is text in JSON too. */
    const char *(*format)(wmem_allocator_t *scope, uint64_t value);
    /* In place of `format`, where the value alone does not tell. */
    const char *(*describe)(wmem_allocator_t *scope, const verbs_device_caps *caps);
    bool own; /* every adapter has its own, so a difference is no news */
} uverbs_attribute;

/* Of verbs_device_caps and verbs_port_caps. */
extern const uverbs_attribute uverbs_device_attributes[], uverbs_port_attributes[];
/* The ODP masks of verbs_device_caps, named by transport, and their bits from 0 to a NULL. */
extern const uverbs_attribute uverbs_odp_transports[];
extern const char *const uverbs_odp_operations[];

const field_value *uverbs_attribute_value(const uverbs_attribute *attribute, const void *caps);
/* NULL when the capture did not show it. */
const char *uverbs_attribute_text(wmem_allocator_t *scope, const uverbs_attribute *attribute,
                                  const void *caps);
/* By name; "-" when the capture did not show it. */
const char *uverbs_attribute_cell(wmem_allocator_t *scope, const uverbs_attribute *list,
                                  const char *name, const void *caps);
/* Adds a member for each, null when the capture did not show it. */
void uverbs_attributes_dump(json_dumper *json, wmem_allocator_t *scratch,
                            const uverbs_attribute *list, const void *caps);

#endif
