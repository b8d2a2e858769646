/* The kinds of finding, and the topics that they belong to.
 *
 * A kind is one row in a .def file beside the checks that raise it:
 *
 *     KIND(DEGRADED, "degraded", LINKS, WARNING,
 *          "The link runs below what both ends enable",
 *          "Both ends enable a speed or a width above the active one.",
 *          "Reset the port. If it comes up slow again, reseat or replace the cable.")
 *
 * That is: FINDING_DEGRADED, its name for users, its topic and usual severity, a summary, the rule
 * and the advice. Its expert info, JSON, colour, line in the manual and part in the exit status all
 * follow from the row.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#ifndef RDMASHARK_KINDS_H
#define RDMASHARK_KINDS_H

#include <stdbool.h>

typedef enum {
    SEVERITY_NONE,
    SEVERITY_NOTE,    /* may well be intended, or is about the capture only */
    SEVERITY_WARNING, /* it works, but worse than it should */
    SEVERITY_ERROR,   /* something failed, or will as soon as it is used */
} finding_severity;

typedef enum {
    TOPIC_CAPTURE,
    TOPIC_LINKS,
    TOPIC_COUNTERS,
    TOPIC_MANAGERS,
    TOPIC_ROUTES,
    TOPIC_PARTITIONS,
    TOPIC_HOSTS,
    TOPIC_CALLS,
    TOPIC_CONNECTIONS,
    TOPIC_COMPLETIONS,
    TOPIC_WIRE,
    TOPIC_COUNT,
} finding_topic;

typedef enum {
#define KIND(id, ...) FINDING_##id,
#include "all_kinds.def"
#undef KIND
    FINDING_KINDS,
} finding_kind;

typedef struct {
    const char *name;
    finding_topic topic;
    finding_severity severity;
    const char *summary, *rule, *advice;
    /* Its expert field, when that is not rdma.finding.<name>. The protocol that the field belongs
     * to adds it to the tree. */
    const char *expert;
    /* That field's PI_ level, when users filter on another than the severity gives. */
    int expert_level;
} kind_row;

typedef struct {
    const char *name;
    const char *how; /* the command that records what the topic's checks need */
} topic_row;

extern const kind_row finding_kinds[FINDING_KINDS];
extern const topic_row finding_topics[TOPIC_COUNT];

/* "note", "warning" or "error"; "ok" for none. */
const char *severity_name(finding_severity severity);
/* Returns false when no kind has this name. */
bool finding_kind_named(const char *name, finding_kind *kind);

#endif
