/* Makes one finding of what the packets or the asynchronous events show and the calls explain.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "diagnosis.h"

/* Whether a completion with this status is what a finding of the wire leads to. */
static bool leads_to(finding_kind kind, uint32_t status)
{
    switch (kind) {
    case FINDING_REMOTE_ACCESS:
        return status == WC_REM_ACCESS_ERR;
    case FINDING_REMOTE_ERROR:
        return status == WC_REM_INV_REQ_ERR || status == WC_REM_OP_ERR;
    case FINDING_RECEIVER_NOT_READY:
        return status == WC_RNR_RETRY_EXC_ERR;
    case FINDING_NO_ANSWER:
    case FINDING_MTU_BLACK_HOLE:
        return status == WC_RETRY_EXC_ERR;
    default:
        return false;
    }
}

static const char *place_key(wmem_allocator_t *scope, const char *address, uint32_t lid,
                             uint32_t qpn)
{
    return wmem_strdup_printf(scope, "%s %u %u", address && !lid ? address : "", lid, qpn);
}

/* The wire's findings know a QP by its address and number. */
static void index_senders(const inquiry *in)
{
    wmem_allocator_t *scope = in->result->scope;

    for (unsigned i = 0; i < qps_count(in->model); i++) {
        const recorded_qp *qp = qps_at(in->model, i);
        const connection_end *end = qp->end ? end_current(qp->end) : NULL;

        if (end && end->sent.packets)
            wmem_map_insert(in->senders,
                            place_key(scope, end_address_text(scope, &end->address),
                                      end->address.lid, end->qpn),
                            (void *)qp);
    }
}

static const recorded_qp *sender_at(const inquiry *in, const finding *found, unsigned index)
{
    const finding_place *place = wmem_array_index(found->places, index);

    if (!place->qpn.known || place->host)
        return NULL;
    return wmem_map_lookup(in->senders,
                           place_key(in->scratch, place->address, place->lid, place->qpn.value));
}

void take_wire_symptoms(const inquiry *in, unsigned earlier_findings)
{
    index_senders(in);
    for (unsigned i = 0; i < earlier_findings; i++) {
        const finding *found = finding_list_at(in->result->findings, i);
        unsigned places =
            found->kind == FINDING_NO_ANSWER ? wmem_array_get_count(found->places) : 0;

        for (unsigned place = 0; place < places; place++) {
            const recorded_qp *qp = sender_at(in, found, place);

            if (qp && end_current(qp->end)->sent.resent && !notes_on(in, qp)->trouble.source)
                notes_on(in, qp)->trouble =
                    (symptom){SHOWN_BY_PACKETS, found->frame, .status = WC_RETRY_EXC_ERR};
        }
        wmem_free_all(in->scratch);
    }
}

static void take_values(finding *into, const finding *from)
{
    const finding_value *values = wmem_array_get_raw(from->values);

    for (unsigned i = 0; i < wmem_array_get_count(from->values); i++) {
        if (values[i].is_number)
            finding_add_values(into, VALUE("%s", "%s"), values[i].name, values[i].text);
        else
            finding_add_values(into, VALUE_TEXT("%s", "%s"), values[i].name, values[i].text);
    }
}

/* The packets say more than the calls do of how requests went unanswered. */
static void add_to_wire(const inquiry *in, finding *wire, const recorded_qp *qp, bool first)
{
    finding *own = notes_on(in, qp)->finding;

    if (first && qp->failure)
        finding_append(wire, " %s.", say_symptom(in, qp));
    /* The calls name the same two QPs, with their processes. */
    if (first && wire->stream.known)
        wire->places = wmem_array_new(in->result->scope, sizeof(finding_place));
    finding_absorb(wire, own);
}

static void merge_wire_finding(const inquiry *in, finding *wire)
{
    const recorded_qp *first = NULL;
    uint64_t explained = 0, added = 0;

    for (unsigned place = 0; place < wmem_array_get_count(wire->places); place++) {
        const recorded_qp *qp = sender_at(in, wire, place);
        const qp_notes *notes = qp ? notes_on(in, qp) : NULL;

        if (!notes || !notes->finding || !leads_to(wire->kind, notes->trouble.status))
            continue;
        if (notes->finding->kind != FINDING_NO_ANSWER) {
            first = first ? first : qp;
            explained++;
        } else if (!notes->finding->withdrawn) {
            add_to_wire(in, wire, qp, added++ == 0);
        }
    }
    if (!first)
        return;

    /* The wire's finding stays when it is also about connections that may have another cause. */
    finding *cause = notes_on(in, first)->finding;
    if (explained < wire->count && cause->kind != wire->kind && cause->kind != FINDING_PEER_GONE &&
        cause->kind != FINDING_PORT_DOWN)
        return;
    take_values(cause, wire);
    if (explained == wire->count || wire->stream.known)
        wire->places = wmem_array_new(in->result->scope, sizeof(finding_place));
    finding_absorb(cause, wire);
}

/* An asynchronous error, of a QP or of a port, is another side of a request that failed. */
static void merge_event(const keymap *by_event, finding *event)
{
    const uint32_t *frames = wmem_array_get_raw(event->frames);
    finding *cause = keymap_get(by_event, KEY(event->frame));
    uint64_t explained = 0;

    for (unsigned i = 0; i < wmem_array_get_count(event->frames); i++)
        explained += keymap_get(by_event, KEY(frames[i])) != NULL;
    if (cause && !cause->withdrawn && explained >= event->count) {
        wmem_array_append(cause->frames, frames, wmem_array_get_count(event->frames));
        event->withdrawn = true;
    }
}

void merge_earlier_findings(const inquiry *in, unsigned earlier_findings)
{
    keymap *by_event = keymap_new(in->result->scope);

    for (unsigned i = 0; i < qps_count(in->model); i++) {
        if (in->notes[i].finding && qps_at(in->model, i)->error_event.in)
            keymap_put(by_event, KEY(qps_at(in->model, i)->error_event.in), in->notes[i].finding);
    }
    for (unsigned i = 0; i < wmem_array_get_count(in->model->port_errors); i++) {
        const port_error *event = wmem_array_index(in->model->port_errors, i);
        diagnosis cause = {FINDING_PORT_DOWN,
                           .variant = port_variant(in, event->device, event->port)};

        if (finding_for(in, &cause))
            keymap_put(by_event, KEY(event->in), finding_for(in, &cause));
    }
    for (unsigned i = 0; i < earlier_findings; i++) {
        finding *found = finding_list_at(in->result->findings, i);

        if (found->withdrawn)
            continue;
        if (found->kind == FINDING_ERROR_EVENT)
            merge_event(by_event, found);
        else if (finding_kinds[found->kind].topic >= TOPIC_COMPLETIONS)
            merge_wire_finding(in, found);
        wmem_free_all(in->scratch);
    }
}
