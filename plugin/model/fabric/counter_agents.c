/* What nodes say of their counters besides the values: which they have, whether they give them at
 * all, and the traps that they send when one rises.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "counters.h"

#include "learn.h"

#define STATUS_BUSY_OR_REDIRECTED 3U

typedef struct counter_model {
    /* By subnet and LID, since perfquery reads it before anything that would show the node. */
    keymap *support;
    keymap *agents; /* by the node's id */
    keymap *key_traps;
    wmem_array_t *key_traps_in_order;
} counter_model;

void counters_init(fabric_model *fabric)
{
    wmem_allocator_t *scope = fabric->scope;

    fabric->counters = wmem_new(scope, counter_model);
    *fabric->counters = (counter_model){keymap_new(scope), keymap_new(scope), keymap_new(scope),
                                        wmem_array_new(scope, sizeof(void *))};
}

#define SUPPORT_KEY(update) KEY((update)->subnet->id, (update)->mad->origin.source_lid)

static void learn_support(const mad_update *update)
{
    const perf_class_values *values = &update->mad->values->perf_class;
    keymap *known = update->fabric->counters->support;
    counter_support *support = keymap_get(known, SUPPORT_KEY(update));

    if (!support)
        keymap_put(known, SUPPORT_KEY(update),
                   support = wmem_new(update->fabric->scope, counter_support));
    *support = (counter_support){values->xmit_wait.number, values->additional_counters.number};
}

const counter_support *counter_support_of(const mad_update *update)
{
    return keymap_get(update->fabric->counters->support, SUPPORT_KEY(update));
}

/* Only PortCounters and ClassPortInfo must be answered. */
static void learn_agent(const mad_update *update)
{
    const mad_summary *mad = update->mad;
    unsigned status = mad->role == ROLE_RESPONSE ? (unsigned)mad->header.status.number : 0;
    bool is_retry = mad->role == ROLE_REQUEST && update->frame->first_try != update->now.frame;
    bool must_answer = mad->kind == ATTRIBUTE_COUNTERS || mad->kind == ATTRIBUTE_PERF_CLASS_INFO;
    keymap *agents = update->fabric->counters->agents;

    if (!must_answer || (mad->role == ROLE_REQUEST && !is_retry) ||
        status & STATUS_BUSY_OR_REDIRECTED)
        return;

    counter_agent *agent = keymap_get(agents, KEY(update->node->id));
    if (!agent)
        keymap_put(agents, KEY(update->node->id),
                   agent = wmem_new0(update->fabric->scope, counter_agent));
    if (mad->role == ROLE_RESPONSE && !status) {
        if (mad->kind == ATTRIBUTE_COUNTERS)
            agent->answered = update->now;
        agent->lost = 0;
        return;
    }
    agent->subnet = update->subnet;
    agent->failed = update->now;
    agent->status = (uint16_t)status;
    /* The kernel has tried again by itself before it reports a timeout. */
    agent->lost += status ? 0 : is_retry ? 1 : 2;
}

const counter_agent *node_counter_agent(const fabric_model *fabric, const fabric_node *node)
{
    const counter_agent *agent = keymap_get(fabric->counters->agents, KEY(node->id));

    return agent && agent->failed.frame ? agent : NULL;
}

static void learn_error_trap(const mad_update *update, const notice_values *notice)
{
    if (!is_unicast_lid(notice->lid.number) || notice->port.number == ALL_PORTS)
        return;

    const fabric_port *owner = lid_owner_or_new(update, (unsigned)notice->lid.number);
    if (owner)
        change_add(update, &(fabric_change){CHANGE_ERROR_TRAP,
                                            .port = node_port(update->fabric, owner->node,
                                                              (unsigned)notice->port.number)});
}

static void learn_key_trap(const mad_update *update, const notice_values *notice, key_kind kind)
{
    counter_model *model = update->fabric->counters;
    uint16_t sender = (uint16_t)notice->lid.number, reporter = (uint16_t)notice->issuer_lid.number;
    const map_key *key = KEY(update->subnet->id, kind, (uint32_t)sender << 16 | reporter);
    key_trap *trap = keymap_get(model->key_traps, key);

    if (!trap) {
        keymap_put(model->key_traps, key, trap = wmem_new0(update->fabric->scope, key_trap));
        wmem_array_append(model->key_traps_in_order, (const void *)&trap, 1);
    }
    *trap = (key_trap){kind,
                       update->subnet,
                       sender,
                       reporter,
                       {.number = notice->key.number, .seen = notice->key.seen},
                       trap->count + 1,
                       update->now.frame};
}

wmem_array_t *fabric_key_traps(const fabric_model *fabric)
{
    return fabric->counters->key_traps_in_order;
}

static void learn_trap(const mad_update *update)
{
    const notice_values *notice = &update->mad->values->notice;
    uint64_t number = notice->number.number;

    if (number >= TRAP_LINK_INTEGRITY && number <= TRAP_FLOW_CONTROL)
        learn_error_trap(update, notice);
    else if (number == TRAP_BAD_M_KEY)
        learn_key_trap(update, notice, KEY_M);
    else if (number == TRAP_BAD_P_KEY || number == TRAP_SWITCH_BAD_P_KEY)
        learn_key_trap(update, notice, KEY_P);
    else if (number == TRAP_BAD_Q_KEY)
        learn_key_trap(update, notice, KEY_Q);
}

void learn_counter_agents(const mad_update *update)
{
    const mad_summary *mad = update->mad;

    /* A port sends a trap again until it is repressed, so only the first try counts. */
    if (mad->kind == ATTRIBUTE_NOTICE && mad->values && update->frame->first_try == mad->frame)
        learn_trap(update);
    if (mad->kind == ATTRIBUTE_PERF_CLASS_INFO && mad->role == ROLE_RESPONSE && mad->values)
        learn_support(update);
    if (update->node)
        learn_agent(update);
}
