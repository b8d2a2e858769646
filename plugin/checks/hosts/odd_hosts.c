/* Names the odd host out. Like is compared with like: hosts have adapters for storage and for the
 * job, so an adapter is held only against those of the same name and model.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "host_settings.h"

#include <inttypes.h>
#include <string.h>

#define V_AGREEING VALUE("agreeing", "%u")
#define V_HOSTS VALUE("hosts", "%u")
#define V_USUAL VALUE_TEXT("usual", "%s")
#define V_VALUE VALUE_TEXT("value", "%s")

/* The hosts of a group that have one value. */
typedef struct {
    setting_value value;
    unsigned hosts;
    uint32_t in;
} camp;

typedef struct {
    wmem_map_t *camps; /* by their values' texts */
    const camp *usual;
    unsigned hosts;
} group;

typedef struct {
    setting_owner owner;
    const group *among;
    const camp *side;
    uint32_t in;
} sample;

typedef struct {
    wmem_allocator_t *scope;
    const host_setting *setting;
    wmem_map_t *groups;
    wmem_array_t *samples;
} comparison;

static const char *group_key(wmem_allocator_t *scope, const setting_owner *owner)
{
    const adapter_state *adapter = owner->adapter;

    if (!adapter)
        return "";
    return wmem_strdup_printf(scope, "%s\n%s\n%" PRIu64 " %" PRIu64 " %u", adapter->name,
                              adapter->facts.board_id ? adapter->facts.board_id : "",
                              adapter->facts.caps.vendor_id.number,
                              adapter->facts.caps.vendor_part_id.number,
                              owner->port ? owner->port->number : 0);
}

static uint32_t frame_of(const setting_owner *owner)
{
    if (owner->port)
        return owner->port->first->in;
    return owner->adapter ? owner->adapter->in : owner->host->in;
}

/* The usual value is the most common; of two as common, the better. */
static void take_sample(const comparison *all, setting_owner owner)
{
    setting_value value = all->setting->read(&owner);

    if (!value.text)
        return;

    const char *key = group_key(all->scope, &owner);
    uint32_t in = value.in ? value.in : frame_of(&owner);
    group *among = wmem_map_lookup(all->groups, key);
    if (!among) {
        among = wmem_new0(all->scope, group);
        among->camps = wmem_map_new(all->scope, wmem_str_hash, g_str_equal);
        wmem_map_insert(all->groups, key, among);
    }

    camp *side = wmem_map_lookup(among->camps, value.text);
    if (!side) {
        side = wmem_new(all->scope, camp);
        *side = (camp){value, .in = in};
        wmem_map_insert(among->camps, value.text, side);
    }
    among->hosts++;
    side->hosts++;
    if (!among->usual || side->hosts > among->usual->hosts ||
        (side->hosts == among->usual->hosts && value.merit > among->usual->value.merit))
        among->usual = side;
    wmem_array_append(all->samples, &(sample){owner, among, side, in}, 1);
}

static void sample_host(const comparison *all, const host_review *review, const host_state *host)
{
    if (all->setting->owner == OF_HOST) {
        take_sample(all, (setting_owner){review, .host = host});
        return;
    }
    FOR_EACH_IN (const adapter_state, adapter, host->adapters) {
        if (all->setting->owner == OF_ADAPTER) {
            take_sample(all, (setting_owner){review, host, .adapter = adapter});
            continue;
        }
        FOR_EACH_IN (const port_state, port, adapter->ports) {
            if (port->first)
                take_sample(all, (setting_owner){review, host, adapter, port});
        }
    }
}

/* A host is at fault only if most hosts agree on another value, and its own is no better. */
static void raise_odd(const host_review *review, const host_setting *setting, const sample *odd)
{
    const setting_owner *owner = &odd->owner;
    const camp *usual = odd->among->usual;
    bool at_fault =
        usual->hosts * 2 > odd->among->hosts && odd->side->value.merit <= usual->value.merit;
    const char *key = wmem_strdup_printf(review->result->scope, "odd %s %d\n%s\n%s", setting->name,
                                         at_fault, odd->side->value.text, usual->value.text);
    finding_place place = owner->port      ? host_port_place(owner->port)
                          : owner->adapter ? adapter_place(owner->adapter)
                                           : (finding_place){.host = owner->host->name};

    if (at_fault && g_str_has_prefix(setting->name, "pcie"))
        wmem_map_insert(review->reported, owner->adapter, (void *)owner->adapter);
    if (host_finding_recurs(review, key, odd->in, &place))
        return;

    finding *found = finding_raise(review->result->findings, FINDING_HOST_DIFFERS, odd->in,
                                   "%s is " V_VALUE " here, and " V_USUAL " on " V_AGREEING
                                   " of the " V_HOSTS " hosts.",
                                   setting->wording, odd->side->value.text, usual->value.text,
                                   usual->hosts, odd->among->hosts);
    finding_add_values(found, VALUE_TEXT("setting", "%s"), setting->name);
    finding_add_frame(found, usual->in);
    found->severity = at_fault ? setting->severity : SEVERITY_NOTE;
    if (setting->advice)
        found->advice = setting->advice;
    host_finding_keep(review, key, found, &place);
}

void check_odd_hosts(const host_review *review)
{
    wmem_allocator_t *scope = review->result->scope;
    unsigned hosts = host_states_count(review->states);

    for (const host_setting *setting = host_settings; hosts > 1 && setting->name; setting++) {
        comparison all = {scope, setting, wmem_map_new(scope, wmem_str_hash, g_str_equal),
                          wmem_array_new(scope, sizeof(sample))};

        for (unsigned i = 0; i < hosts; i++)
            sample_host(&all, review, host_states_at(review->states, i));

        const sample *samples = wmem_array_get_raw(all.samples);
        for (unsigned i = 0; i < wmem_array_get_count(all.samples); i++) {
            if (samples[i].side != samples[i].among->usual)
                raise_odd(review, setting, &samples[i]);
        }
    }
}
