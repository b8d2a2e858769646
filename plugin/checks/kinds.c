/* The tables of kinds and topics.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "kinds.h"

#include "base/compat.h"

#include <epan/expert.h>

#include <string.h>

const kind_row finding_kinds[FINDING_KINDS] = {
#define KIND(id, name, topic, severity, summary, rule, ...)                                        \
    {name, TOPIC_##topic, SEVERITY_##severity, summary, rule, .advice = __VA_ARGS__},
#include "all_kinds.def"
#undef KIND
};

#define SWEEP "rdmashark --sweep"
#define RECORD "rdmashark -- COMMAND"

const topic_row finding_topics[TOPIC_COUNT] = {
    [TOPIC_CAPTURE] = {"capture", NULL},
    [TOPIC_LINKS] = {"links", SWEEP},
    [TOPIC_COUNTERS] = {"counters", SWEEP},
    [TOPIC_MANAGERS] = {"managers", SWEEP},
    [TOPIC_ROUTES] = {"routes", SWEEP},
    [TOPIC_PARTITIONS] = {"partitions", SWEEP},
    [TOPIC_HOSTS] = {"hosts", RECORD},
    [TOPIC_CALLS] = {"calls", RECORD},
    [TOPIC_CONNECTIONS] = {"connections", RECORD},
    [TOPIC_COMPLETIONS] = {"completions", RECORD},
    [TOPIC_WIRE] = {"wire", "tcpdump -i mlx5_0 -w wire.pcap; rdmashark wire.pcap"},
};

const char *severity_name(finding_severity severity)
{
    static const char *const names[] = {"ok", "note", "warning", "error"};

    return names[severity];
}

bool finding_kind_named(const char *name, finding_kind *kind)
{
    for (*kind = 0; *kind < FINDING_KINDS; ++*kind) {
        if (strcmp(finding_kinds[*kind].name, name) == 0)
            return true;
    }
    return false;
}
