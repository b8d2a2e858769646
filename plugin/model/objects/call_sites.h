/* Calls that succeeded, grouped by where they came from and by size. Leaks and slow starts show as
 * one group that is far larger than the rest.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_CALL_SITES_H
#define RDMASHARK_CALL_SITES_H

#include "objects.h"

/* The calls of one verb that one process made from one place, with one size. */
struct call_site {
    const verbs_process *process;
    const char *verb;
    const char *caller; /* NULL unless rdmadump -k recorded it */
    verbs_type type;    /* of what the calls made, or VERBS_NONE */
    uint64_t bytes;     /* that each call registered */
    uint64_t entries;   /* of each queue */
    uint32_t number;    /* its place in object_model.sites */
    uint32_t first_in, last_in;
    uint64_t calls, nanoseconds;
    uint64_t live; /* objects that are neither destroyed nor freed with their context */
};

/* One range of addresses that one process registered. */
struct registered_buffer {
    const call_site *site; /* of its first registration */
    uint64_t start;
    uint32_t number; /* its place in object_model.buffers */
    uint32_t first_in, last_in;
    uint64_t times, nanoseconds;
};

/* The regions and umems that a process has now. */
typedef struct {
    uint64_t regions, bytes;
    const call_site *largest; /* a site that holds many of them; NULL if there never was one */
} registered_memory;

/* Counts a call that succeeded, once objects_apply() has set what it made. */
void sites_count_call(const verbs_step *step);
/* Counts the end of an object. */
void sites_release(const object_model *objects, verbs_object *object);
registered_memory sites_memory_of(const object_model *objects, const verbs_process *process);

#endif
