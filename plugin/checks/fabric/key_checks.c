/* Finds ports that drop packets for their M_Key, P_Key or Q_Key.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "manager_judges.h"

#include "model/fabric/counters.h"

#define V_PORTS VALUE("ports", "%u")
#define V_VIOLATIONS VALUE("violations", "%" PRIu64)

static const struct {
    const char *name, *advice;
} keys[KEY_KINDS] = {
    [KEY_M] = {"M_Key", "A tool or a subnet manager uses the wrong M_Key, or none. The subnet "
                        "manager's log has trap 256, which names its LID."},
    [KEY_P] = {"P_Key",
               "A program sends in a partition that these ports are not in, or both ends "
               "are limited members. Compare its pkey_index with tshark -z ibmad,partitions."},
    [KEY_Q] = {"Q_Key", "A program sends datagrams with another Q_Key than the receiving QP has. "
                        "Compare remote_qkey at the sender with qkey at the receiver."},
};

/* One kind of key, over the whole fabric: its sender hits many ports. */
typedef struct {
    finding *found;
    key_kind kind;
    unsigned ports;
    uint64_t violations;
} violation_count;

static void add_evidence(violation_count *count, verdict *result, uint32_t frame)
{
    if (!count->found)
        count->found = finding_raise(result->findings, FINDING_KEY_VIOLATIONS, frame, "%s", "");
    finding_add_frame(count->found, frame);
}

/* Takes the ports whose counter rose, or without `rises` those whose counter is above 0. */
static void count_ports(violation_count *count, const fabric_model *fabric, verdict *result,
                        bool rises)
{
    for (unsigned id = 0; id < fabric_node_count(fabric); id++) {
        const fabric_node *node = fabric_node_at(fabric, id);

        for (unsigned p = 0; p < node->ports_used; p++) {
            const counter_track *track =
                port_counter_of(node->ports[p], SERIES_KEYS, count->kind).track;
            uint64_t violations = rises ? track->rise : track->last;

            if (!violations)
                continue;
            add_evidence(count, result, rises ? track->rose_in : track->peak_in);
            finding_add_end(count->found, end_at_port(node->ports[p]));
            count->violations += violations;
            count->ports++;
        }
    }
}

static void add_traps(violation_count *count, const fabric_model *fabric, verdict *result)
{
    wmem_array_t *traps = fabric_key_traps(fabric);
    const key_trap *commonest = NULL;
    uint64_t total = 0;

    for (unsigned i = 0; i < wmem_array_get_count(traps); i++) {
        const key_trap *trap = *(key_trap **)wmem_array_index(traps, i);

        if (trap->kind != count->kind)
            continue;
        add_evidence(count, result, trap->frame);
        finding_add_lid(count->found, fabric, trap->subnet, trap->reporter);
        finding_add_lid(count->found, fabric, trap->subnet, trap->sender);
        total += trap->count;
        commonest = !commonest || trap->count > commonest->count ? trap : commonest;
    }
    if (!commonest)
        return;
    finding_append(count->found, "%sPorts sent " VALUE("traps", "%" PRIu64) " trap%s for a bad %s.",
                   count->ports ? " " : "", total, plurality(total, "", "s"),
                   keys[count->kind].name);
    if (!is_unicast_lid(commonest->sender))
        return;

    const fabric_port *sender = lid_owner(fabric, commonest->subnet, commonest->sender);
    finding_append(count->found, " The sender named most often is LID " VALUE("sender_lid", "%u"),
                   commonest->sender);
    if (sender && sender->node->identified)
        finding_append(count->found, ", " VALUE_TEXT("sender", "%s"), sender->node->label);
    if (commonest->key.seen && count->kind == KEY_P)
        finding_append(count->found, ", with the P_Key " VALUE("p_key", "0x%04" PRIx64),
                       commonest->key.number);
    finding_append(count->found, ".");
}

/* The counter in PortInfo rose, or a port sent a trap. A count that stood still is a note. */
static void check_key(const fabric_model *fabric, verdict *result, key_kind kind)
{
    violation_count count = {.kind = kind};

    count_ports(&count, fabric, result, true);
    if (count.found)
        finding_append(count.found, "%sViolations rose by " V_VIOLATIONS " on " V_PORTS " port%s.",
                       keys[kind].name, count.violations, count.ports,
                       plurality(count.ports, "", "s"));
    add_traps(&count, fabric, result);
    if (!count.found) {
        count_ports(&count, fabric, result, false);
        if (!count.found)
            return;
        finding_append(
            count.found,
            "%sViolations is " V_VIOLATIONS " over " V_PORTS " port%s, and was not seen to rise.",
            keys[kind].name, count.violations, count.ports, plurality(count.ports, "", "s"));
        count.found->severity = SEVERITY_NOTE;
    }
    finding_add_values(count.found, VALUE_TEXT("key", "%s"), keys[kind].name);
    count.found->advice = keys[kind].advice;
}

void judge_keys(const fabric_model *fabric, verdict *result)
{
    for (key_kind kind = 0; kind < KEY_KINDS; kind++)
        check_key(fabric, result, kind);
}
