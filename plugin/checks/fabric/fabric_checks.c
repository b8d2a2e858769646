/* Hands each change in the fabric to the checks, and keeps track of the findings that they raise.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "fabric_checks.h"

#include <string.h>

typedef struct port_finding {
    finding *found;
    struct port_finding *next;
} port_finding;

fabric_checks *fabric_checks_new(wmem_allocator_t *scope)
{
    fabric_checks *checks = wmem_new(scope, fabric_checks);

    *checks = (fabric_checks){scope,
                              .ports = wmem_array_new(scope, sizeof(port_checks)),
                              .silent_nodes = keymap_new(scope),
                              .provisional = keymap_new(scope),
                              .rival_masters = keymap_new(scope),
                              .wordings = wmem_map_new(scope, wmem_str_hash, g_str_equal)};
    return checks;
}

port_checks *port_checks_of(fabric_checks *checks, const fabric_port *port)
{
    static const port_checks nothing;

    while (wmem_array_get_count(checks->ports) <= port->id)
        wmem_array_append_one(checks->ports, nothing);
    return wmem_array_index(checks->ports, port->id);
}

static port_finding *entry_of(const fabric_checks *checks, const fabric_port *port,
                              finding_kind kind)
{
    if (!checks->on_a_port[kind] || !port || port->id >= wmem_array_get_count(checks->ports))
        return NULL;

    port_finding *entry = ((port_checks *)wmem_array_index(checks->ports, port->id))->findings;
    while (entry && entry->found->kind != kind)
        entry = entry->next;
    return entry;
}

finding *finding_on_port(const fabric_checks *checks, const fabric_port *port, finding_kind kind)
{
    const port_finding *entry = entry_of(checks, port, kind);

    return entry && finding_stands(entry->found) ? entry->found : NULL;
}

finding *finding_on_link(const fabric_checks *checks, const fabric_port *port, finding_kind kind)
{
    finding *found = finding_on_port(checks, port, kind);

    return found ? found : finding_on_port(checks, port->peer, kind);
}

void finding_put_on_port(fabric_checks *checks, finding *found, const fabric_port *port)
{
    port_finding *entry = entry_of(checks, port, found->kind);

    if (!entry) {
        port_checks *state = port_checks_of(checks, port);

        entry = wmem_new(checks->scope, port_finding);
        entry->next = state->findings;
        state->findings = entry;
        checks->on_a_port[found->kind] = true;
    }
    entry->found = found;
}

void finding_take_off_port(fabric_checks *checks, const fabric_port *port, finding_kind kind)
{
    port_finding **entry = &port_checks_of(checks, port)->findings;

    while (*entry && (*entry)->found->kind != kind)
        entry = &(*entry)->next;
    if (*entry)
        *entry = (*entry)->next;
}

void finding_end_here(const fabric_checks *checks, finding *found)
{
    if (found && !subject_of(found)->ended_in)
        subject_of(found)->ended_in = checks->update->now.frame;
}

void finding_withdraw(const fabric_checks *checks, finding *found)
{
    if (finding_stands(found)) {
        finding_end_here(checks, found);
        found->withdrawn = true;
    }
}

void finding_withdraw_on(fabric_checks *checks, finding *found, fabric_change_kind change)
{
    const map_key *key = KEY(checks->update->asker->id, change);
    port_finding *entry = wmem_new(checks->scope, port_finding);

    *entry = (port_finding){found, keymap_get(checks->provisional, key)};
    keymap_put(checks->provisional, key, entry);
}

/* One setting can give every link of a fabric the same finding, so equal texts are shared. */
static finding *raise_worded(fabric_checks *checks, finding_kind kind, const char *marked)
{
    const finding *like = wmem_map_lookup(checks->wordings, marked);
    fabric_subject *subject = wmem_new0(checks->scope, fabric_subject);
    uint32_t frame = checks->update->now.frame;
    finding *found;

    if (like && like->kind == kind) {
        found = finding_raise_like(checks->findings, like, frame);
        subject->detail = subject_of(like)->detail;
        subject->marked = subject_of(like)->marked;
    } else {
        found = finding_raise(checks->findings, kind, frame, "%s", marked);
        subject->detail = found->text;
        subject->marked = wmem_strdup(checks->scope, marked);

        char *sentence = wmem_strconcat(checks->scope, found->text, ".", NULL);
        sentence[0] = g_ascii_toupper(sentence[0]);
        found->text = sentence;
        wmem_map_insert(checks->wordings, subject->marked, found);
    }
    found->subject = subject;
    return found;
}

static finding *raise_marked(fabric_checks *checks, finding_kind kind, finding_about about,
                             finding_end first, finding_end second, const char *marked)
{
    finding *found = raise_worded(checks, kind, marked);
    fabric_subject *subject = subject_of(found);

    subject->about = about;
    subject->ends[0] = first;
    subject->ends[1] = second;
    /* Until a requester has shown where it is, its subnet is a guess. */
    if (!checks->update->asker->subnet)
        finding_withdraw_on(checks, found, CHANGE_MISPLACED);
    return found;
}

finding *fabric_raise_at(fabric_checks *checks, finding_kind kind, finding_about about,
                         finding_end first, finding_end second, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *marked = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return raise_marked(checks, kind, about, first, second, marked);
}

finding *fabric_raise(fabric_checks *checks, finding_kind kind, finding_about about,
                      const fabric_port *port, const fabric_port *other, const char *format, ...)
{
    const fabric_port *sharer = about == ABOUT_PORT ? NULL : other;
    finding *found = finding_on_port(checks, port, kind);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *marked = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!found)
        found = finding_on_port(checks, sharer, kind);
    if (!found || strcmp(subject_of(found)->marked, marked) != 0) {
        finding_end_here(checks, found);
        found = raise_marked(checks, kind, about, end_at_port(port), end_at_port(other), marked);
    }
    finding_put_on_port(checks, found, port);
    if (sharer)
        finding_put_on_port(checks, found, sharer);
    return found;
}

static void carry_findings_over(fabric_checks *checks, const fabric_port *from,
                                const fabric_port *into)
{
    for (port_finding *entry = port_checks_of(checks, from)->findings; entry; entry = entry->next) {
        if (!entry_of(checks, into, entry->found->kind))
            finding_put_on_port(checks, entry->found, into);
    }
}

static void withdraw_provisional(fabric_checks *checks, fabric_change_kind change)
{
    const map_key *key = KEY(checks->update->asker->id, change);

    for (port_finding *entry = keymap_get(checks->provisional, key); entry; entry = entry->next)
        entry->found->withdrawn = true;
    keymap_remove(checks->provisional, key);
}

void fabric_checks_run(fabric_checks *checks, const mad_update *update, finding_list *findings)
{
    const fabric_change *change;

    checks->update = update;
    checks->findings = findings;
    for (unsigned i = 0; (change = update_change(update, i)); i++) {
        if (change->kind == CHANGE_PORT_MERGED)
            carry_findings_over(checks, change->port, change->other);
        if (change->kind == CHANGE_MISPLACED || change->kind == CHANGE_MANAGER_FOUND)
            withdraw_provisional(checks, change->kind);
        check_duplicates(checks, change);
        check_link_speeds(checks, change);
        check_links(checks, change);
        check_silence(checks, change);
        check_counters(checks, change);
        check_managers(checks, change);
    }
    checks->update = NULL;
}
