/* The connections in the verdict's JSON. The keys are listed in docs/connections.md.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "connection_report.h"

#include "connection_view.h"

static void dump_fact(json_dumper *json, const char *key, verbs_fact fact)
{
    json_number_or_null(json, key, fact.value, fact.in);
}

static void dump_sent(json_dumper *json, const sent_counts *sent)
{
    json_begin_object(json, "sent");
    json_number(json, "packets", sent->packets);
    json_number(json, "bytes", sent->bytes);
    json_number(json, "resent", sent->resent);
    json_number(json, "sequence_naks", sent->sequence_naks);
    json_number(json, "rnr_naks", sent->rnr_naks);
    json_number(json, "ce", sent->ce);
    json_number(json, "cnp", sent->cnp);
    json_number(json, "bad_icrc", sent->bad_icrc);
    json_number_or_null(json, "goodput", (uint64_t)MIN(sent_goodput(sent), 0x1p62),
                        sent_goodput(sent) > 0);
    json_seconds(json, "round_trip", sent_round_trip(sent), sent->round_trips);
    json_dumper_end_object(json);
}

static void dump_end(json_dumper *json, const end_view *end, wmem_allocator_t *scratch)
{
    static const recorded_qp unrecorded;
    const recorded_qp *qp = end->qp ? end->qp : &unrecorded;
    const verbs_process *process = qp->process;

    json_dumper_begin_object(json);
    json_string(json, "address", end_address_text(scratch, &end->address));
    json_number_or_null(json, "lid", end->address.lid, end->address.lid);
    json_number_or_null(json, "qpn", end->qpn, end->qpn != QPN_UNKNOWN);
    json_string(json, "host", process ? process->host->name : NULL);
    json_string(json, "device", process ? qp->device->name : NULL);
    json_string(json, "program", process ? process->program : NULL);
    json_number_or_null(json, "pid", process ? process->pid : 0, process && process->pid);
    json_number_or_null(json, "rank", end->rank.number, end->rank.seen);
    dump_fact(json, "gid_index", qp->sgid_index);
    dump_fact(json, "dest_qpn", qp->dest_qpn);
    json_number_or_null(json, "mtu", end->mtu, end->mtu);
    dump_fact(json, "timeout", qp->timeout);
    dump_fact(json, "retry_cnt", qp->retry_cnt);
    dump_fact(json, "rnr_retry", qp->rnr_retry);
    json_string(json, "state", end->state);
    json_string(json, "failure", end->failure);
    json_string(json, "end", end->ending);
    dump_sent(json, &end->sent);
    json_dumper_end_object(json);
}

void connections_dump(json_dumper *json, const analysis *known, wmem_allocator_t *scratch)
{
    const qp_model *model = known->connections->qps;
    const qp_pairing *pairing = pairing_make(model, known->frames, scratch);
    connection_view view;

    for (uint32_t stream = 0; stream < pairing->stream_count; stream++) {
        if (!connection_view_make(model, pairing, stream, scratch, &view))
            continue;
        json_dumper_begin_object(json);
        json_number(json, "stream", stream);
        json_string(json, "type", transport_name(view.whole->transport));
        json_begin_array(json, "ends");
        dump_end(json, &view.ends[0], scratch);
        dump_end(json, &view.ends[1], scratch);
        json_dumper_end_array(json);
        json_dumper_end_object(json);
    }
}
