/* What the device report gathers, shared with the file that words it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_UVERBS_DEVICES_H
#define RDMASHARK_UVERBS_DEVICES_H

#include "uverbs_attributes.h"

typedef struct {
    uint32_t number;
    verbs_port_caps caps;
    wmem_tree_t *gids; /* by index: verbs_gid */
} port_summary;

typedef struct {
    const char *host, *name, *driver;
    verbs_device_caps caps;
    wmem_tree_t *ports; /* by number */
} adapter;

typedef struct {
    wmem_allocator_t *scope;
    wmem_tree_t *by_name; /* "host\ndevice" */
    wmem_tree_t *by_number;
    unsigned count, described;
} device_report;

/* Runs the next statement for each of a list's values. */
#define FOR_EACH(type, name, first)                                                                \
    for (wmem_list_frame_t *name##_at = (first); name##_at;                                        \
         name##_at = wmem_list_frame_next(name##_at))                                              \
        for (const type *(name) = wmem_list_frame_data(name##_at); (name); (name) = NULL)

wmem_list_frame_t *values_in_order(wmem_allocator_t *scope, wmem_tree_t *tree);
const char *gid_type_name(wmem_allocator_t *scope, const verbs_gid *entry);
void uverbs_devices_fill(void *state, const uverbs_totals *totals, report_page *page);

#endif
