/* Asynchronous events, and the descriptor that they are read from.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_info.h"
#include "framing.h"
#include "shared_rows.h"

#define EVENT_SIZE 16

static bool is_about_a_port(uint64_t type)
{
    return (type >= EVENT_PORT_ACTIVE && type <= EVENT_SM_CHANGE) ||
           type == EVENT_CLIENT_REREGISTER || type == EVENT_GID_CHANGE;
}

static void derive_event(decoding *d, const field_span *span _U_, proto_tree *tree _U_)
{
    const verbs_call *call = &d->summary.call;

    if (!call->async_event.seen)
        return;
    info_add(d, "%s",
             val_to_str(d->pinfo->pool, (uint32_t)call->async_event.number, verbs_async_event_names,
                        "unknown(%u)"));
    if (is_about_a_port(call->async_event.number))
        info_add(d, "port=%" PRIu64, call->user_handle.number);
}

/* clang-format off */
/* struct ib_uverbs_async_event_desc */
static payload event = {EVENT_SIZE, "uverbs.async", .derive = derive_event, ROWS(
    {AT(0, 8), "Element", "element", AS_HEX, CALL(user_handle),
        .blurb = "A port's number, or the user handle of a CQ, QP, SRQ or WQ"},
    {AT(8, 4), "Event", "event_type", AS_ENUM(verbs_async_event_names), CALL(async_event)})};
/* clang-format on */

void event_dissect(decoding *d)
{
    static const verb get_event = {"get_async_event", VERB_ASYNC_EVENT, VERBS_NONE};
    const envelope_section *bytes = written_response(d, EVENT_SIZE);

    d->verb = &get_event;
    if (!bytes)
        return;
    payload_dissect(d, &event, &bytes->span, call_part(d, RESPONSE, &bytes->span));
    if (bytes->span.length < EVENT_SIZE && !section_faulted(bytes))
        mark_malformed(d, NULL, "An event of %u bytes", bytes->span.length);
}

/* clang-format off */
static const method methods[] = {
    {OBJECT_ASYNC_EVENT, 0, "ASYNC_EVENT_ALLOC", CREATES("alloc_async_event", VERBS_ASYNC_EVENT),
        ATTRIBUTES({0, "ASYNC_EVENT_ALLOC_FD_HANDLE", NEW(EVENT_FD)})},
    {0},
};
/* clang-format on */

static void register_event(int proto)
{
    payload_register(proto, &event);
}

const family event_family = {.methods = methods, .register_more = register_event};
