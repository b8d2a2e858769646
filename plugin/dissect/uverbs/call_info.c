/* Writes the columns: "modify_qp qp=0x11 INIT→RTR mtu=4096 dest_qpn=0x12 = EINVAL".
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "call_info.h"

#include "catalog.h"
#include "shared_rows.h"

#include <epan/to_str.h>
#include <string.h>
#include <wsutil/utf8_entities.h>

/* A kept value that the column shows wherever a call has it. */
typedef struct {
    const char *label;
    field_destination keep;
    field_format format;
    bool unless_zero, only_as_argument;
    const value_string *names;
    const field_flag *flags;
} info_value;

static const info_value values[] = {
    {"id", AS_DEC, CALL(handle[VERBS_CM_ID])},
    {"mr", AS_DEC, CALL(handle[VERBS_MR])},
    {"mw", AS_DEC, CALL(handle[VERBS_MW])},
    {"ah", AS_DEC, CALL(handle[VERBS_AH])},
    {"flow", AS_DEC, CALL(handle[VERBS_FLOW])},
    {"action", AS_DEC, CALL(handle[VERBS_FLOW_ACTION])},
    {"wq", AS_DEC, CALL(handle[VERBS_WQ])},
    {"pd", AS_DEC, CALL(handle[VERBS_PD])},
    {"xrcd", AS_DEC, CALL(handle[VERBS_XRCD])},
    {"cq", AS_DEC, CALL(handle[VERBS_CQ])},
    {"recv_cq", AS_DEC, CALL(recv_cq)},
    {"srq", AS_DEC, CALL(handle[VERBS_SRQ])},
    {"table", AS_DEC, CALL(handle[VERBS_RWQ_IND_TBL])},
    {"dm", AS_DEC, CALL(handle[VERBS_DM])},
    {"dmah", AS_DEC, CALL(handle[VERBS_DMAH])},
    {"dmabuf", AS_SIGNED, CALL(handle[VERBS_DMABUF])},
    {"counters", AS_DEC, CALL(handle[VERBS_COUNTERS])},
    {"comp_cntr", AS_DEC, CALL(handle[VERBS_COMP_CNTR])},
    {"umem", AS_DEC, CALL(handle[VERBS_UMEM])},
    {"object", AS_DEC, CALL(handle[VERBS_DEVX])},
    {"channel", AS_SIGNED, CALL(handle[VERBS_COMP_CHANNEL])},
    {"port", AS_DEC, CALL(port_num)},
    {"index", AS_DEC, CALL(gid_index)},
    {"fd", AS_SIGNED, CALL(mr.fd)},
    {"addr", AS_HEX, CALL(mr.start)},
    {"length", AS_DEC, CALL(mr.length)},
    {"length", AS_DEC, NOTE(dm_length)},
    {"access", AS_FLAGS(verbs_access_flags), CALL(mr.access_flags)},
    {"lkey", AS_HEX, CALL(mr.lkey)},
    {"rkey", AS_HEX, CALL(mr.rkey)},
    {"cqe", AS_DEC, CALL(cq.cqe)},
    {"cqe", AS_DEC, NOTE(granted_cqe)},
    {"max_wr", AS_DEC, CALL(srq.max_wr)},
    {"max_sge", AS_DEC, CALL(srq.max_sge)},
    {"type", AS_ENUM(verbs_qp_type_names), CALL(qp.qp_type)},
    {"send_wr", AS_DEC, CALL(qp.max_send_wr)},
    {"recv_wr", AS_DEC, CALL(qp.max_recv_wr)},
    {"send_sge", AS_DEC, CALL(qp.max_send_sge)},
    {"recv_sge", AS_DEC, CALL(qp.max_recv_sge)},
    {"inline", AS_DEC, CALL(qp.max_inline_data)},
    {"state", AS_ENUM(verbs_qp_state_names), CALL(qp.qp_state)},
    {"mtu", AS_ENUM(ib_mtu_names), CALL(qp.path_mtu)},
    {"dest_qpn", AS_HEX, CALL(qp.dest_qp_num)},
    {"rq_psn", AS_HEX, CALL(qp.rq_psn), .only_as_argument = true},
    {"sq_psn", AS_HEX, CALL(qp.sq_psn), .only_as_argument = true},
    {"wrs", AS_DEC, NOTE(work_requests)},
    {"completions", AS_DEC, NOTE(completions)},
    {"entries", AS_DEC, NOTE(entries)},
    {"comp_vectors", AS_DEC, CALL(device.num_comp_vectors)},
    {"ps", AS_ENUM(port_spaces), CALL(cm.port_space)},
    {"qp", AS_HEX, CALL(cm.qp_num), .unless_zero = true},
};

G_STATIC_ASSERT(G_N_ELEMENTS(values) <= 64);

static const field_value *value_of(const decoding *d, const info_value *entry)
{
    return (const field_value *)((const char *)&d->summary + entry->keep.offset - 1);
}

void info_add(decoding *d, const char *format, ...)
{
    va_list arguments;

    if (!d->wants_text)
        return;
    if (!d->words[d->direction])
        d->words[d->direction] = wmem_strbuf_new(d->pinfo->pool, "");
    wmem_strbuf_append_c(d->words[d->direction], ' ');
    va_start(arguments, format);
    wmem_strbuf_append_vprintf(d->words[d->direction], format, arguments);
    va_end(arguments);
}

void info_end_request(decoding *d)
{
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        d->arguments |= (uint64_t)value_of(d, &values[i])->seen << i;
}

static void append_name(wmem_strbuf_t *text, uint64_t value, const value_string *names)
{
    const char *name = try_val_to_str((uint32_t)value, names);

    if (name)
        wmem_strbuf_append(text, name);
    else
        wmem_strbuf_append_printf(text, "unknown(%" PRIu64 ")", value);
}

static void append_flags(wmem_strbuf_t *text, uint64_t value, const field_flag *flags)
{
    const char *separator = "";

    for (const field_flag *flag = flags; flag->name; flag++) {
        if (value >> flag->bit & 1) {
            wmem_strbuf_append_printf(text, "%s%s", separator, flag->name);
            value &= ~(UINT64_C(1) << flag->bit);
            separator = "|";
        }
    }
    if (value || !*separator)
        wmem_strbuf_append_printf(text, "%s%#" PRIx64, separator, value);
}

static void append_value(wmem_strbuf_t *text, const info_value *entry, uint64_t value)
{
    wmem_strbuf_append_printf(text, " %s=", entry->label);
    if (entry->names)
        append_name(text, value, entry->names);
    else if (entry->flags)
        append_flags(text, value, entry->flags);
    else if (entry->format == FIELD_HEX)
        wmem_strbuf_append_printf(text, "0x%" PRIx64, value);
    else if (entry->format == FIELD_SIGNED)
        wmem_strbuf_append_printf(text, "%" PRId64, (int64_t)value);
    else
        wmem_strbuf_append_printf(text, "%" PRIu64, value);
}

static void append_values(wmem_strbuf_t *text, const decoding *d, direction which)
{
    const verbs_call *call = &d->summary.call;

    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const field_value *value = value_of(d, &values[i]);
        bool is_argument = d->arguments >> i & 1;
        bool in_transition = value == &call->qp.qp_state && call->verb == VERB_MODIFY_QP;
        bool says_something = value->seen && (value->number || !values[i].unless_zero) &&
                              (is_argument || !values[i].only_as_argument);

        if (says_something && is_argument == (which == REQUEST) && !in_transition)
            append_value(text, &values[i], value->number);
    }
}

static void append_words(wmem_strbuf_t *text, const decoding *d, direction which)
{
    if (d->words[which])
        wmem_strbuf_append(text, wmem_strbuf_get_str(d->words[which]));
}

/* People know a QP by its number, which only the call that made it holds. */
static void append_qp(wmem_strbuf_t *text, const verbs_call *call, const verbs_known *known)
{
    const field_value *qpn = call->qp.qpn.seen ? &call->qp.qpn : &known->qpn;

    if (!call->handle[VERBS_QP].seen && !(call->handle[VERBS_DEVX].seen && qpn->seen))
        return;
    if (qpn->seen)
        wmem_strbuf_append_printf(text, " qp=0x%" PRIx64, qpn->number);
    else
        wmem_strbuf_append_printf(text, " qp_handle=%" PRIu64, call->handle[VERBS_QP].number);
    if (call->verb != VERB_MODIFY_QP || !call->qp.qp_state.seen)
        return;

    wmem_strbuf_append_c(text, ' ');
    if (known->qp_state.seen)
        append_name(text, known->qp_state.number, verbs_qp_state_names);
    wmem_strbuf_append(text, UTF8_RIGHTWARDS_ARROW);
    append_name(text, call->qp.qp_state.number, verbs_qp_state_names);
}

/* Where modify_qp or create_ah points: InfiniBand routes by LID, and RoCE by GID. */
static void append_destination(wmem_strbuf_t *text, const decoding *d)
{
    const verbs_call *call = &d->summary.call;
    const verbs_address *target = &call->address;

    if (call->verb != VERB_MODIFY_QP && call->verb != VERB_CREATE)
        return;
    if (target->dlid.number || (target->is_global.seen && !target->is_global.number))
        wmem_strbuf_append_printf(text, " dlid=%" PRIu64, target->dlid.number);
    if (target->is_global.number && target->has_dgid) {
        address dgid = ADDRESS_INIT(AT_IPv6, VERBS_GID_LENGTH, target->dgid);

        wmem_strbuf_append_printf(text, " dgid=%s sgid_index=%" PRIu64,
                                  address_to_str(d->pinfo->pool, &dgid), target->sgid_index.number);
    }
}

static bool makes_qp(const verbs_call *call)
{
    return call->verb == VERB_CREATE && call->subject == VERBS_QP;
}

static void append_outcome(wmem_strbuf_t *text, const decoding *d, const verbs_known *known)
{
    const verbs_call *call = &d->summary.call;
    wmem_strbuf_t *results = wmem_strbuf_new(d->pinfo->pool, "");

    if (call->unfinished) {
        wmem_strbuf_append(text, " = ? (unfinished)");
        return;
    }
    wmem_strbuf_append(text, " = ");
    if (call->error)
        append_name(text, (uint32_t)call->error, linux_errno_names);
    else if (call->library.completion.status.seen)
        append_name(text, call->library.completion.status.number, verbs_completion_status_names);
    else if (call->library.refused)
        wmem_strbuf_append(text, "NULL");
    else
        wmem_strbuf_append(text, "OK");

    if (makes_qp(call))
        append_qp(results, call, known);
    append_words(results, d, RESPONSE);
    append_values(results, d, RESPONSE);
    if (call->library.completion.vendor_err.number)
        wmem_strbuf_append_printf(results, " vendor_err=0x%" PRIx64,
                                  call->library.completion.vendor_err.number);
    if (call->library.refused)
        wmem_strbuf_append(results, " by the library");
    if (known->routine)
        wmem_strbuf_append(results, " routine");
    if (wmem_strbuf_get_len(results))
        wmem_strbuf_append_printf(text, " (%s)", wmem_strbuf_get_str(results) + 1);
}

/* A call goes from a host to its device. */
static void set_addresses(const decoding *d)
{
    const envelope *record = &d->record;

    set_address(&d->pinfo->src, AT_STRINGZ, (int)strlen(record->host) + 1, record->host);
    set_address(&d->pinfo->dst, AT_STRINGZ, (int)strlen(record->device) + 1, record->device);
}

void info_set_columns(decoding *d, const verbs_known *known)
{
    verbs_call *call = &d->summary.call;

    set_addresses(d);
    if (!d->wants_text)
        return;
    if (d->direction == REQUEST)
        info_end_request(d);

    wmem_strbuf_t *text = wmem_strbuf_new(d->pinfo->pool, d->verb ? d->verb->name : "?");
    size_t name_length = wmem_strbuf_get_len(text);
    if (!makes_qp(call))
        append_qp(text, call, known);
    append_values(text, d, REQUEST);
    append_destination(text, d);
    append_words(text, d, REQUEST);
    call->arguments =
        g_strchug(wmem_strdup(d->pinfo->pool, wmem_strbuf_get_str(text) + name_length));

    append_outcome(text, d, known);
    if (tvb_captured_length(d->tvb) < tvb_reported_length(d->tvb))
        wmem_strbuf_append(text, " [Cut short]");
    else if (d->damage || d->record.incomplete)
        wmem_strbuf_append_printf(text, " [%s]", d->damage ? d->damage : "Malformed");
    col_add_str(d->pinfo->cinfo, COL_INFO, wmem_strbuf_get_str(text));
}
